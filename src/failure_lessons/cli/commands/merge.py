"""The options and the output of `lessons merge`."""

from __future__ import annotations

import click

from failure_lessons.cli import options
from failure_lessons.cli.changes import print_saved
from failure_lessons.cli.completion import lesson_ids
from failure_lessons.cli.output import note
from failure_lessons.commands.merge import merge
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode


@click.command("merge")
@click.argument("kept", metavar="ID", shell_complete=lesson_ids)
@click.argument("other", metavar="OTHER", shell_complete=lesson_ids)
@options.in_project
@options.with_save_mode
def command(project: Project, kept: str, other: str, as_json: bool, mode: Mode) -> None:
    """Merge the lesson OTHER into the lesson ID, keeping the text of both.

    The result has the ID, title and rule of the first.

    \b
    Example:
      lessons merge empty-input empty-list --dry-run
    """
    merged = merge(project, kept, other, mode)
    print_saved(merged.saved, as_json, removed=merged.saved.removed, notes=merged.notes)
    if not as_json:
        for line in merged.notes:
            note(line)
