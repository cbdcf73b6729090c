"""Check that a lesson has every section, and a valid status, confidence and fields."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from failure_lessons import schemas
from failure_lessons.findings import Finding
from failure_lessons.markdown.inline import join_as_sentence
from failure_lessons.store.lesson import (
    NO_CONFIDENCE,
    Confidence,
    Field,
    Lesson,
    Section,
    Status,
    is_blank,
)
from failure_lessons.store.lesson_store import LessonStore

_COMMENT = re.compile(r"<!--.{0,2000}?-->", re.DOTALL)


def missing_sections(store: LessonStore) -> Iterator[Finding]:
    """Find the sections that a lesson lacks."""
    for lesson in store.lessons_as_written:
        for section in lesson.missing:
            message = f'{lesson.id} has no "{section}" section'
            yield Finding.on(lesson, lesson.line, "missing-section", message, section)


def blank_sections(store: LessonStore) -> Iterator[Finding]:
    """Find the sections that show no text, or only "Not recorded."."""
    for lesson in store.lessons_as_written:
        for section, text in lesson.sections.items():
            is_empty = not _COMMENT.sub("", text).strip()
            if not (is_empty or is_blank(text)):
                continue
            line = lesson.line_of(section)
            if is_empty:
                message = f'"{section}" is empty; fill it, or write "Not recorded."'
                yield Finding.on(lesson, line, "empty-section", message, section)
            elif Field.IMPORTED_FROM not in lesson.fields:
                # An imported note never had most sections, and would bury every other finding.
                message = f'"{section}" is not recorded'
                yield Finding.on(lesson, line, "not-recorded", message, section)


def one_for_each_lesson(findings: Sequence[Finding]) -> list[Finding]:
    """Join a lesson's findings of missing sections into one, and those of unrecorded ones.

    They are found one by one, because a baseline excuses each section by itself.
    """
    groups: dict[object, list[Finding]] = {}
    for number, finding in enumerate(findings):
        key: object = number
        if finding.code in ("missing-section", "not-recorded"):
            key = (finding.path, finding.lesson, finding.code)
        groups.setdefault(key, []).append(finding)

    joined = []
    for first, *others in groups.values():
        if others:
            names = [f'"{finding.subject}"' for finding in (first, *others)]
            first = replace(first, message=_message_for_several(first, names))
        joined.append(first)
    return joined


def _message_for_several(first: Finding, names: Sequence[str]) -> str:
    """Put the names of several sections where a finding's message has one."""
    listed = join_as_sentence(names, limit=len(Section))
    message = first.message.replace(f"{names[0]} is ", f"{listed} are ")
    return message.replace(f"{names[0]} section", f"{listed} sections")


def unclear_statuses(store: LessonStore) -> Iterator[Finding]:
    """Find the statuses that are none of ours, or several at once."""
    message = f"the status is unclear or contradicts itself; give one of: {', '.join(Status)}"
    for lesson in store.lessons_as_written:
        if lesson.unclear_status_line:
            yield Finding.on(lesson, lesson.unclear_status_line, "bad-status", message)


def missing_confidences(store: LessonStore) -> Iterator[Finding]:
    """Find the root causes that do not say how sure their author is."""
    message = f"Root cause must begin with one of: {', '.join(Confidence)}"
    for lesson in store.lessons_as_written:
        root_cause = lesson.sections.get(Section.ROOT_CAUSE, "")
        if is_blank(root_cause) or root_cause.startswith(NO_CONFIDENCE):
            continue
        if not lesson.confidence:
            yield Finding.on(lesson, lesson.line_of(Section.ROOT_CAUSE), "bad-confidence", message)


def invalid_fields(store: LessonStore) -> Iterator[Finding]:
    """Find the fields that break schemas/lesson.json.

    Validating imports jsonschema, which is slow, so it is done only when a field has changed.
    """
    lessons = [lesson for lesson in store.lessons_as_written if lesson.fields]
    if not lessons:
        return
    fields = ascii([lesson.fields for lesson in lessons]).encode()
    cache = store.page_files.cache
    violations = cache.get("fields", lessons[0].path, [fields], partial(_validate, lessons))
    for lesson, own_violations in zip(lessons, violations, strict=True):
        for name, explanation in own_violations:
            line = lesson.line_of(Field(name))
            yield Finding.on(lesson, line, "bad-field", f"{name} {explanation}", name)


def _validate(lessons: Sequence[Lesson]) -> list[list[schemas.SchemaViolation]]:
    return [list(schemas.problems("lesson", lesson.fields)) for lesson in lessons]
