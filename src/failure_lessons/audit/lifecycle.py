"""Find the lessons and drafts that wait for a person: to merge, retire, rewrite or review them."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from failure_lessons.audit.finding import AuditFinding
from failure_lessons.authoring.drafts import DraftStore
from failure_lessons.checks.duplicates import similar_pairs
from failure_lessons.findings import Finding
from failure_lessons.store.lesson import Field, Lesson, Section, Status
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.similarity import words
from failure_lessons.store.versions import versions

#: Two rules that have this share of their words in common overlap.
_OVERLAP_SIMILARITY = 0.6
_MAX_DAYS_SHOWN = 5


def overlapping_rules(store: LessonStore) -> Iterator[AuditFinding]:
    """Find the rules in force that say much the same as an earlier one."""
    lessons = [lesson for lesson in store.lessons if lesson.rule and lesson.in_force]
    word_sets = [words(lesson.rule or "") for lesson in lessons]
    for lesson, earlier in similar_pairs(lessons, word_sets, _OVERLAP_SIMILARITY):
        line = lesson.line_of(Section.RULE)
        message = f"its rule says nearly the same as the rule of {earlier.id}"
        command = ["lessons", "merge", earlier.id, lesson.id]
        yield AuditFinding.on(lesson, line, "rules-overlap", message, command)


def expired_lessons(store: LessonStore) -> Iterator[AuditFinding]:
    """Find the lessons whose last day has passed, and that nothing supersedes."""
    for lesson in store.lessons:
        if lesson.expired and not lesson.superseded:
            line = lesson.line_of(Field.EXPIRES)
            message = f"it expired on {lesson.expires}; supersede it, or if it still holds"
            command = ["lessons", "edit", lesson.id, "--set", "Expires="]
            yield AuditFinding.on(lesson, line, "expired", message, command)


def quarantined_lessons(store: LessonStore) -> Iterator[AuditFinding]:
    """Find the lessons that are set aside, and that nothing supersedes."""
    for lesson in store.lessons:
        if lesson.quarantined and not lesson.superseded:
            line = lesson.line_of(Field.QUARANTINED)
            message = f"it is quarantined ({lesson.fields[Field.QUARANTINED]})"
            command = ["lessons", "quarantine", lesson.id, "--release"]
            yield AuditFinding.on(lesson, line, "quarantined", message, command)


def recurrences(store: LessonStore) -> Iterator[AuditFinding]:
    """Find the failures that happened again, and have had no new fix or no better rule since."""
    for lesson in store.lessons:
        if not lesson.recurrences or lesson.superseded:
            continue
        line = lesson.line_of(Field.RECURRED)
        if lesson.status is not Status.RESOLVED:
            message = f"it recurred on {_latest(lesson.recurrences)}, and needs a new fix"
            command = ["lessons", "learn", "REV", "--update", lesson.id]
            yield AuditFinding.on(lesson, line, "recurred", message, command)
        elif days := _recurrences_under_present_rule(store, lesson):
            message = f"it recurred on {_latest(days)}, and its rule has not changed since"
            command = ["lessons", "edit", lesson.id, "--set", "Prevention rule=..."]
            yield AuditFinding.on(lesson, line, "recurred", message, command)


def _recurrences_under_present_rule(store: LessonStore, lesson: Lesson) -> list[str]:
    """Return the days of the recurrences that were recorded after the rule last changed."""
    oldest_with_this_rule = lesson
    for version in versions(store, lesson):  # newest first
        if version.lesson is None:
            continue
        if version.lesson.rule != lesson.rule:
            break
        oldest_with_this_rule = version.lesson
    known_by_then = len(oldest_with_this_rule.recurrences)
    return lesson.recurrences[known_by_then:]


def _latest(days: Sequence[str]) -> str:
    return ", ".join(days[-_MAX_DAYS_SHOWN:])


def waiting_drafts(store: LessonStore) -> Iterator[AuditFinding]:
    """Find the drafts in this clone that nobody has reviewed."""
    repo = store.project.repo
    for draft in DraftStore(repo).all():
        file = repo.state_dir / "drafts" / f"{draft.id}.json"
        path = Path(os.path.relpath(file, repo.top)).as_posix()
        if draft.recurrence_of:
            message = f"a transcript shows the failure of {draft.recurrence_of} again"
            finding = Finding(path, 1, "recurred", message, draft.recurrence_of)
        else:
            message = f'the draft "{draft.title}" waits for review'
            finding = Finding(path, 1, "draft-waiting", message)
        yield AuditFinding.of(finding, ["lessons", "review", draft.id])
