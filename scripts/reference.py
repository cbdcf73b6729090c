"""Write docs/reference.md: python scripts/reference.py

The prose is in reference.md.j2. This script gives it what the code knows: each command's help, the
settings in their schema, the severity of each finding, and the inputs of the GitHub action.
"""

import inspect
from collections import Counter
from pathlib import Path

import click
import jinja2
import yaml

from failure_lessons.checks.registry import CODES
from failure_lessons.cli.main import GROUPS, lessons
from failure_lessons.findings import AUDIT_CODES, GUARD_CODES
from failure_lessons.schemas import schema

ROOT = Path(__file__).parent.parent
FILE = ROOT / "docs" / "reference.md"
TEMPLATE = ROOT / "scripts" / "reference.md.j2"

#: An option that at least this many commands have is described once, for all of them.
SHARED_BY = 6


def options_of(name):
    """Return a command's options, each as its flag and its meaning."""
    command = lessons.get_command(None, name)
    context = click.Context(command, info_name=name)
    options = []
    for parameter in command.params:
        if isinstance(parameter, click.Option) and not parameter.hidden:
            flag, _ = parameter.get_help_record(context)
            options.append((flag, parameter.help))
    return options


def shared_options():
    """Return the options that many commands have."""
    counts = Counter()
    for name in lessons.list_commands(click.Context(lessons)):
        counts.update(options_of(name))
    return [option for option, count in counts.items() if count >= SHARED_BY]


def option_table(options):
    """Return the options as a Markdown table."""
    rows = ["| Option | Meaning |", "|---|---|"]
    for option in options:
        flag, meaning = (text.replace("|", "\\|") for text in option)
        rows.append(f"| `{flag}` | {meaning} |")
    return "\n".join(rows)


def paragraphs(help_text):
    """Yield a help text's paragraphs. One that click would not wrap becomes a code block."""
    for paragraph in inspect.cleandoc(help_text or "").split("\n\n"):
        if paragraph.startswith("\b\n"):
            yield "```text\n" + paragraph.removeprefix("\b\n") + "\n```"
        elif paragraph:
            yield paragraph


def command_entry(name, shared):
    """Return a command's usage, its help, its own options and the names of the shared ones."""
    command = lessons.get_command(None, name)
    arguments = command.collect_usage_pieces(click.Context(command, info_name=name))[1:]
    usage = " ".join(["lessons", name, *arguments])
    parts = [f"`{usage}`", *paragraphs(command.help), *paragraphs(command.epilog)]

    options = options_of(name)
    if own := [option for option in options if option not in shared]:
        parts.append(option_table(own))
    if flags := [f"`{flag.split()[0]}`" for flag, meaning in options if (flag, meaning) in shared]:
        parts.append(f"Shared options: {', '.join(flags)}.")
    return "\n\n".join(parts)


def finding_cells(code):
    """Return the first two cells of a finding's row: its code and its default severity."""
    severities = CODES | GUARD_CODES | AUDIT_CODES
    return f"`{code}` | {severities[code]}"


def reference():
    """Return the text of the page."""
    environment = jinja2.Environment(
        undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    settings = schema("settings")
    action = yaml.safe_load((ROOT / "action.yml").read_text(encoding="utf-8"))
    return environment.from_string(TEMPLATE.read_text(encoding="utf-8")).render(
        groups=GROUPS,
        shared=shared_options(),
        option_table=option_table,
        command_entry=command_entry,
        settings=settings["properties"],
        suite_keys=settings["$defs"]["suite"]["properties"],
        finding=finding_cells,
        action_inputs=action["inputs"],
    )


if __name__ == "__main__":
    FILE.write_text(reference(), encoding="utf-8", newline="\n")
