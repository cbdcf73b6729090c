"""The options and the output of `lessons recur`."""

from __future__ import annotations

from datetime import date, datetime

import click

from failure_lessons.cli import options
from failure_lessons.cli.changes import print_saved
from failure_lessons.cli.completion import lesson_ids
from failure_lessons.commands.recur import recur
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode


@click.command("recur")
@click.argument("name", metavar="ID", shell_complete=lesson_ids)
@click.option("--note", "account", default="", metavar="TEXT", help="What happened this time.")
@click.option(
    "--on",
    "when",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="DATE",
    help="The day it happened, as YYYY-MM-DD. Default: today.",
)
@options.in_project
@options.with_save_mode
def command(
    project: Project, name: str, account: str, when: datetime | None, as_json: bool, mode: Mode
) -> None:
    """Record that a lesson's bug happened again.

    A Resolved lesson is reopened. After the new fix, `lessons learn REV --update ID` proves it and
    resolves the lesson again.

    \b
    Example:
      lessons recur empty-input --note 'median() had the same bug.'
    """
    day = date.today()
    if when:
        day = when.date()
    saved = recur(project, name, day, account, mode)
    print_saved(saved, as_json)
