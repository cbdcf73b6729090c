"""Lessons as data."""

from __future__ import annotations

from failure_lessons.base.store import Base
from failure_lessons.lesson.model import Field, Lesson


def summary(lesson: Lesson) -> dict[str, object]:
    return {
        "id": lesson.id,
        "title": lesson.title,
        "path": lesson.path,
        "line": lesson.line,
        "status": lesson.status,
        "confidence": lesson.confidence,
        "failure_class": lesson.fields.get(Field.FAILURE_CLASS),
        "system": lesson.fields.get(Field.SYSTEM),
        "rule": lesson.rule,
        "code": lesson.code_paths,
        "tests": lesson.test_ids,
        "missing": lesson.missing,
        "enforced": lesson.enforced,
    }


def whole(base: Base, lesson: Lesson) -> dict[str, object]:
    return {
        **summary(lesson),
        "fields": dict(lesson.fields),
        "sections": dict(lesson.sections),
        "markdown": base.documents[lesson.path].source(lesson),
    }
