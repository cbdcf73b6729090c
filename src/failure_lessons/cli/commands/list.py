"""The command line of `lessons list`."""

from __future__ import annotations

from collections.abc import Sequence

import click

from failure_lessons.cli import options
from failure_lessons.cli.output import counted, note, say, say_json, say_table
from failure_lessons.commands.list import LessonList, list_lessons
from failure_lessons.markdown.inline import join_as_sentence
from failure_lessons.store.lesson import Lesson
from failure_lessons.store.project import Project

_MOST_IDS_NAMED = 8


@click.command("list")
@click.option(
    "--drafts", is_flag=True, help="List the drafts that are waiting for `lessons review` instead."
)
@options.in_project
def command(project: Project, drafts: bool, as_json: bool) -> int:
    """List the lessons, with the ID, status and last recorded verdict of each.

    \b
    Examples:
      lessons list
      lessons list --drafts
    """
    if drafts:
        from failure_lessons.cli.drafts import list_drafts

        list_drafts(project, as_json)
        return 0
    result = list_lessons(project)
    for path, reason in result.unreadable.items():
        note(f"{path} cannot be read: {reason}.")
    if as_json:
        say_json(result.as_json())
    elif result.lessons:
        _print_table(result.lessons)
    elif not result.unreadable:
        say("No lessons yet. After a fix, run `lessons learn`.")
    if not as_json:
        _print_notes(result)
    if result.unreadable:
        return 1
    return 0


def _print_notes(result: LessonList) -> None:
    """Say how many rules have no lesson, and why any rule is held back."""
    if rules := result.hand_written_rules:
        note(f"{rules[0].path} also has {counted(len(rules), 'hand-written rule')}.")
    for reason, ids in result.held_back.items():
        note(f"{reason}: {join_as_sentence(ids, _MOST_IDS_NAMED)}.")


def _print_table(lessons: Sequence[Lesson]) -> None:
    rows: list[Sequence[object]] = [("ID", "Status", "Proof", "Title")]
    for lesson in lessons:
        rows.append((lesson.id, lesson.status or "-", lesson.proof or "-", lesson.title))
    say_table(rows)
