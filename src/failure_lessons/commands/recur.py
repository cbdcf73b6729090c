"""`lessons recur`: record that a lesson's failure has happened again."""

from __future__ import annotations

from datetime import date

from failure_lessons.authoring.drafts.log import DraftEvent, DraftLog
from failure_lessons.authoring.recurrence import record_recurrence
from failure_lessons.commands.saving import transaction
from failure_lessons.errors import LessonsError
from failure_lessons.markdown.text import tidy
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode, Saved


def recur(project: Project, name: str, day: date, account: str, mode: Mode) -> Saved:
    """Add a recurrence to a lesson and to the log. `account` says what happened this time."""
    if day > date.today():
        raise LessonsError(f"{day} is in the future. Give the day on which it happened.")
    with transaction(project, mode) as tx:
        lesson = tx.store.find(name)
        if lesson.superseded:
            raise LessonsError(f"{lesson.id} is superseded. Name the lesson that replaced it.")
        record_recurrence(tx, lesson, day.isoformat(), tidy(account))
    if mode is not Mode.DRY_RUN:
        DraftLog(project.repo).add(DraftEvent.RECURRED, lesson=lesson.id)
    return tx.saved
