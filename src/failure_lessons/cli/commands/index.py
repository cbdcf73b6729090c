"""The options and the output of `lessons index`."""

from __future__ import annotations

import click

from failure_lessons.cli import options
from failure_lessons.cli.changes import print_saved
from failure_lessons.cli.findings import print_findings
from failure_lessons.cli.output import note, say
from failure_lessons.commands.index import check_index, index
from failure_lessons.store.index.after_merge import INDEX_WAITS, index_waits
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode

_UP_TO_DATE = "The index is up to date."


@click.command("index")
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if it is out of date.")
@options.in_project
@options.with_save_mode
def command(project: Project, check: bool, as_json: bool, mode: Mode) -> int:
    """Update the pages that are generated from the lessons.

    These are the index, its list of rules, the table of tests, and any exports. Run it after you
    edit a lesson by hand. It commits the result, except during a merge, in a hook, or if the
    lessons have uncommitted edits.

    \b
    Examples:
      lessons index
      lessons index --check
    """
    if check:
        return _check(project, as_json)
    saved = index(project, mode)
    if index_waits(saved.store) and not saved.files:
        print_saved(saved, as_json, INDEX_WAITS)
    elif saved.store.documents:
        print_saved(saved, as_json, _UP_TO_DATE)
        if saved.files and mode is Mode.COMMIT and saved.mode is Mode.WRITE:
            note("These changes belong with your uncommitted work. Commit them together.")
    else:
        print_saved(saved, as_json, "There are no lessons yet.")
    return 0


def _check(project: Project, as_json: bool) -> int:
    """Print what is out of date, and return the exit code."""
    findings = check_index(project)
    if as_json:
        print_findings(findings, "json")
    elif findings:
        print_findings(findings, "text")
    elif index_waits(LessonStore.on_disk(project)):
        say(INDEX_WAITS)
    else:
        say(_UP_TO_DATE)
    return int(bool(findings))
