"""The options and the output of `lessons supersede`."""

from __future__ import annotations

import click

from failure_lessons.cli import options
from failure_lessons.cli.changes import print_saved
from failure_lessons.cli.completion import lesson_ids
from failure_lessons.cli.output import note
from failure_lessons.commands.supersede import supersede
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode


@click.command("supersede")
@click.argument("name", metavar="OLD", shell_complete=lesson_ids)
@click.option(
    "--by",
    "successor",
    required=True,
    metavar="NEW",
    shell_complete=lesson_ids,
    help="The lesson that replaces it.",
)
@click.option(
    "--reason", metavar="TEXT", help="Why it is replaced. This goes in its Status section."
)
@options.in_project
@options.with_save_mode
def command(
    project: Project, name: str, successor: str, reason: str | None, as_json: bool, mode: Mode
) -> None:
    """Replace an old lesson with a newer one.

    The old lesson's text stays, but its rule is no longer enforced and its test no longer proven.

    \b
    Example:
      lessons supersede local-times --by naive-datetimes
    """
    saved = supersede(project, name, successor, reason, mode)
    if saved.files and saved.store.find(name).detectors:
        note(
            "Its detectors no longer run. To keep one, prove it for the new lesson: "
            f"lessons link {saved.store.find(successor).id} --detector PATTERN"
        )
    print_saved(saved, as_json)
