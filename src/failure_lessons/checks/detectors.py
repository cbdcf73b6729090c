"""Check that each detector still works. `guard` passes over one that does not."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from failure_lessons.findings import WARNING, Finding
from failure_lessons.store.lesson import Field, Lesson
from failure_lessons.store.lesson_store import LessonStore

_BAD_DETECTOR = "bad-detector"
_LONGEST_SHOWN = 120


def damaged_detectors(store: LessonStore) -> Iterator[Finding]:
    """Find the detectors that are no patterns, or that do not tell the defect from its fix."""
    for lesson in store.page_files.cached_for_all("with-detectors", partial(_with_one, store)):
        if lesson.in_force:
            yield from _findings_on(store, lesson)


def _with_one(store: LessonStore) -> list[Lesson]:
    return [lesson for lesson in store.lessons_as_written if Field.DETECTOR in lesson.fields]


def _findings_on(store: LessonStore, lesson: Lesson) -> Iterator[Finding]:
    from failure_lessons.detectors.proof import damage_to
    from failure_lessons.store.pages.detectors import on_one_line

    line = lesson.line_of(Field.DETECTOR)
    step = f"store one with `lessons link {lesson.id} --detector PATTERN`"
    if not lesson.detectors:
        # It may be prose, such as the name of the alert that went off.
        message = f"Detector holds no pattern in backticks, so it enforces nothing; {step}"
        yield Finding(lesson.path, line, _BAD_DETECTOR, message, lesson.id, severity=WARNING)
    for detector in lesson.detectors:
        if damage := damage_to(store, lesson, detector):
            shown = on_one_line(detector.pattern)[:_LONGEST_SHOWN]
            message = f"the detector `{shown}` {damage}; correct it, or delete it and {step}"
            yield Finding.on(lesson, line, _BAD_DETECTOR, message, shown)
