"""The options and the output of `lessons import`."""

from __future__ import annotations

import click

from failure_lessons.cli import options
from failure_lessons.cli.changes import REDACTION_NOTE, print_saved_text
from failure_lessons.cli.output import counted, note, say, say_json, say_table
from failure_lessons.commands.import_ import ImportResult, import_notes
from failure_lessons.importing.importer import IMPORTED_BEFORE
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode


@click.command("import")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@options.in_project
@options.with_save_mode
def command(project: Project, paths: tuple[str, ...], as_json: bool, mode: Mode) -> None:
    """Turn notes that you keep in another format into lessons.

    PATH is a file or a folder, and is not changed. It reads tasks/lessons.md, LESSONS.md,
    .learnings/, docs/solutions/, incident reports and mulch's JSONL. A second import adds only what
    is new.

    \b
    Example:
      lessons import tasks/lessons.md --dry-run
    """
    result = import_notes(project, paths, mode)
    if result.redacted:
        note(REDACTION_NOTE, " The source still holds it.")
    if as_json:
        say_json(result.as_json())
    elif mode is Mode.DRY_RUN:
        # The diff is long, so the summary goes last, where it stays in view.
        print_saved_text(result.saved, "Nothing new to import.")
        _print_summary(result, "Would import", "Would add to")
    else:
        _print_summary(result, "Imported", "Added to")
        print_saved_text(result.saved, "Nothing new to import.")
        if result.lessons:
            say("Next: `lessons link ID` suggests the fix that would prove a lesson.")


def _print_summary(result: ImportResult, imported: str, added_to: str) -> None:
    for verb, lessons in ((imported, result.lessons), (added_to, result.extended)):
        if lessons:
            say(f"{verb} {counted(len(lessons), 'lesson')}:")
            say_table([(lesson.id, lesson.title) for lesson in lessons], indent="  ")
    others = [item for item in result.skipped if not item.reason.startswith(IMPORTED_BEFORE)]
    if others:
        say("Skipped:")
    for item in others:
        say(f"  {item.path}:{item.line}: {item.reason}")
    if known := len(result.skipped) - len(others):
        say(f"Skipped {counted(known, 'note')} from an earlier import.")
