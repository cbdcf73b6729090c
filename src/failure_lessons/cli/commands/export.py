"""The options and the output of `lessons export`."""

from __future__ import annotations

import shlex

import click

from failure_lessons.cli import options
from failure_lessons.cli.changes import print_saved_text
from failure_lessons.cli.completion import lesson_ids
from failure_lessons.cli.output import note, say, say_json
from failure_lessons.commands.export import Exported, export
from failure_lessons.errors import LessonsError
from failure_lessons.exports.registry import TARGETS
from failure_lessons.exports.selection import ROLES
from failure_lessons.exports.targets.memory_systems import CallOutcome
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode


class _ExportCommand(click.Command):
    """A command whose help ends with the list of targets."""

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List each target with its summary."""
        with formatter.section("Targets"):
            formatter.write_dl([(name, target.summary) for name, target in TARGETS.items()])


def _complete_target(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    return [name for name in TARGETS if name.startswith(typed)]


@click.command("export", cls=_ExportCommand)
@click.argument("target", required=False, shell_complete=_complete_target)
@click.argument("ids", nargs=-1, metavar="[ID]...", shell_complete=lesson_ids)
@click.option("--topic", metavar="NAME", help="Export only the lessons of this topic.")
@click.option(
    "--role",
    type=click.Choice(ROLES),
    help="Export only the lessons about tests, the build, or anything else.",
)
@click.option(
    "--output", metavar="PATH", help="Write to this file or folder instead of the usual one."
)
@click.option(
    "--as", "variant", metavar="VARIANT", help="Choose a variant, for a target that has several."
)
@click.option("--write", is_flag=True, help="Make the change, and commit it.")
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if it is out of date.")
@options.in_project
@options.with_save_mode
def command(
    project: Project,
    target: str | None,
    ids: tuple[str, ...],
    write: bool,
    check: bool,
    as_json: bool,
    mode: Mode,
    **choices: str | None,
) -> int:
    """Copy the lessons' rules to files that coding agents read, or to other formats.

    It only shows a diff, unless you pass --write. Once written, an export is updated whenever the
    lessons change. With no TARGET, it works on all the exports that the project already has.

    \b
    Example:
      lessons export agents-md --write
    """
    if write and check:
        raise click.UsageError("--check writes nothing, so it cannot be used with --write")
    if not write:
        mode = Mode.DRY_RUN
    exported = export(project, target, ids, mode=mode, checking=check, **choices)
    if check and exported.text is not None:
        raise LessonsError(f"{target} has no file to check. Pass --output PATH.")
    if check and exported.calls:
        raise LessonsError(f"{target} has no file to check. Leave out --check.")

    if as_json:
        say_json(_as_json(exported))
    else:
        closing_note = _print_result(exported, write=write)
        for line in exported.notes:
            note(line)
        if closing_note:
            note(closing_note)

    is_stale = check and bool(exported.saved.files)
    all_were_sent = all(outcome.ok for outcome in exported.sent)
    return int(is_stale or not all_were_sent)


def _as_json(exported: Exported) -> dict[str, object]:
    calls = []
    for call in exported.calls:
        calls.append({"lesson": call.lesson, "arguments": call.arguments})
    sent = []
    for outcome in exported.sent:
        sent.append({"lesson": outcome.lesson, "ok": outcome.ok, "said": outcome.message})
    return {
        **exported.saved.as_json(),
        "removed": exported.saved.removed,
        "diff": exported.saved.diff,
        "text": exported.text,
        "calls": calls,
        "sent": sent,
        "notes": exported.notes,
    }


def _print_result(exported: Exported, *, write: bool) -> str | None:
    """Print the text, the calls or the changes. Return a note on what was not done, if any."""
    if exported.text is not None:
        if exported.text:
            say(exported.text.removesuffix("\n"))
        if write:
            return "Nothing was written: pass --output PATH for a file."
    elif exported.sent:
        for outcome in exported.sent:
            _print_outcome(outcome)
    elif exported.calls:
        for call in exported.calls:
            say(shlex.join(call.arguments))
        if write:
            return "A dry run: nothing was sent."
        return "Nothing was sent: pass --write."
    elif exported.saved.files and not write:
        say(exported.saved.diff)
        return "Nothing was written: pass --write."
    else:
        print_saved_text(exported.saved, "Nothing to change.")
    return None


def _print_outcome(outcome: CallOutcome) -> None:
    line = f"Failed {outcome.lesson}"
    if outcome.ok:
        line = f"Sent {outcome.lesson}"
    if outcome.message:
        line += f": {outcome.message}"
    say(line)
