"""`lessons quarantine`: take a doubtful lesson out of force, and put it back once it is sound."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from failure_lessons import checks
from failure_lessons.checks.baseline import new_findings
from failure_lessons.commands.saving import transaction
from failure_lessons.commands.selection import Selection
from failure_lessons.commands.verdict_records import record_verdicts
from failure_lessons.commands.verified import Verified
from failure_lessons.commands.verify import VerifyOptions, verify_lessons
from failure_lessons.errors import LessonsError
from failure_lessons.findings import ERROR, Finding
from failure_lessons.markdown.inline import literal
from failure_lessons.markdown.text import tidy
from failure_lessons.redact import redact
from failure_lessons.store.lesson import Field, Lesson
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.pages.splice import Edit
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode, Saved
from failure_lessons.store.transaction import require_ready


@dataclass(frozen=True)
class Release:
    """How an attempt to release a lesson ended."""

    #: None if the lesson stays in quarantine.
    saved: Saved | None
    #: The lesson's verdict. It is empty if the lesson has no fix and no test.
    results: Sequence[Verified]
    #: The errors that `check` would find in the released lesson.
    errors: Sequence[Finding]


def quarantine(project: Project, name: str, reason: str | None, mode: Mode) -> Saved:
    """Put a lesson in quarantine. One that is already there changes only for a new reason."""
    value = f"since {date.today()}"
    reason = tidy(reason or "")
    if reason:
        value += f": {literal(redact(reason))}"
    with transaction(project, mode) as tx:
        lesson = tx.store.find(name)
        tx.subject = f'docs: quarantine failure lesson "{lesson.title}"'
        if reason or not lesson.quarantined:
            tx.edit(lesson, Edit(fields={Field.QUARANTINED: value}))
    return tx.saved


def release(project: Project, name: str, mode: Mode) -> Release:
    """Put a lesson back in force, if it passes a fresh proof and `check`."""
    lesson = LessonStore.on_disk(project).find(name)
    if not lesson.quarantined:
        raise LessonsError(f"{lesson.id} is not in quarantine. See `lessons audit`.")
    require_ready(project, mode)

    results: Sequence[Verified] = []
    if lesson.tests or lesson.fix:
        options = VerifyOptions(use_cache=False, for_record=True)
        results = verify_lessons(project, Selection([lesson.id]), options, None).results

    # `check` asks more of a lesson that is in force, so it must see the lesson as it would be.
    rehearsal = _save_release(project, lesson, results, Mode.DRY_RUN)
    errors = _errors_in(rehearsal.store, lesson)
    if errors or any(result.fails for result in results):
        return Release(None, results, errors)
    return Release(_save_release(project, lesson, results, mode), results, errors)


def _save_release(
    project: Project, lesson: Lesson, results: Sequence[Verified], mode: Mode
) -> Saved:
    """Record the new verdict and remove the Quarantined field, in one change."""
    with transaction(project, mode) as tx:
        if results:
            record_verdicts(tx, results)
        released = tx.edit(tx.store.find(lesson.id), Edit(fields={Field.QUARANTINED: ""}))
        tx.subject = f'docs: release failure lesson "{released.title}"'
    return tx.saved


def _errors_in(store: LessonStore, lesson: Lesson) -> list[Finding]:
    errors = []
    for finding in new_findings(store, checks.run_checks(store)):
        if finding.lesson == lesson.id and finding.severity == ERROR:
            errors.append(finding)
    return errors
