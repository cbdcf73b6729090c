"""The command line of `lessons show`."""

from __future__ import annotations

from collections.abc import Sequence

import click

from failure_lessons.cli import options
from failure_lessons.cli.completion import lesson_ids
from failure_lessons.cli.output import say, say_json, say_table
from failure_lessons.commands.show import show
from failure_lessons.git.history import DirectoryCommit, abbreviate
from failure_lessons.store.project import Project


@click.command("show")
@click.argument("name", metavar="ID", shell_complete=lesson_ids)
@click.option("--history", is_flag=True, help="List the commits that changed it instead.")
@options.in_project
def command(project: Project, name: str, history: bool, as_json: bool) -> None:
    """Print one lesson.

    `lessons list` shows the IDs. The start of an ID is enough, if only one lesson has it.

    \b
    Example:
      lessons show empty-input
    """
    shown = show(project, name, with_history=history)
    if as_json:
        say_json(shown.as_json())
    elif shown.history is not None:
        _print_history(shown.history)
    else:
        say(shown.markdown)


def _print_history(commits: Sequence[DirectoryCommit]) -> None:
    if not commits:
        say("It is not committed yet.")
        return
    rows = []
    for commit in commits:
        rows.append((abbreviate(commit.oid), commit.day, commit.author, commit.subject))
    say_table(rows)
