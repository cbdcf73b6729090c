"""The help of `lessons hook`. Running a hook never reaches click: see `agents.hooks.usage`."""

from __future__ import annotations

import click

from failure_lessons.agents.hooks.usage import PIPELINE_FLAGS

_HELP = """Record what fails in an agent's session or a pipeline, and draft lessons from it.

Coding agents call this for you after `lessons init --agent`. EVENT is then an event of Claude Code,
Codex or Gemini CLI, such as PostToolUse or AfterTool, with its JSON on standard input. For the git
commit hook, see `lessons init --hooks` instead.

In a pipeline, call `lessons hook pipeline` once at the end of a run, with the options below.

It always exits 0, gives up after 5 seconds, and writes only to the git directory. It logs its own
problems in failure-lessons/hooks.log there.

\b
Example:
  lessons hook pipeline --outcome failure --stages test:failed --error "$(tail test.log)"
"""


def _parameters() -> list[click.Parameter]:
    parameters: list[click.Parameter] = [click.Argument(["event"], required=False)]
    for name, (metavar, help_text) in PIPELINE_FLAGS.items():
        parameters.append(click.Option([f"--{name}"], metavar=metavar, help=help_text))
    parameters += [
        click.Option(["-C", "directory"], metavar="DIR", help="Run as if started in DIR."),
        click.Option(["--json"], is_flag=True, help="Print the result of `pipeline` as JSON."),
    ]
    return parameters


command = click.Command("hook", help=_HELP, params=_parameters())
