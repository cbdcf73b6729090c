"""Decide whether each finding of `check`, `guard` or `audit` is an error, a warning or left out.

The first of these that applies decides:

1. The `severity` setting says `off`, or a `<!-- lessons:ignore CODE -->` comment names the code.
2. The lesson's Accepted field names the code. That makes it a warning, unless it is a secret.
3. The `severity` setting.
4. The severity that the finding came with, or else the default for its code.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from operator import attrgetter

from failure_lessons.checks.registry import CODES
from failure_lessons.errors import LessonsError
from failure_lessons.findings import AUDIT_CODES, GUARD_CODES, WARNING, Finding
from failure_lessons.names import did_you_mean
from failure_lessons.redact import SECRET, redact
from failure_lessons.store.lesson import Lesson
from failure_lessons.store.lesson_store import LessonStore

_DEFAULT_SEVERITIES = CODES | GUARD_CODES | AUDIT_CODES
_IGNORE_COMMENT = re.compile(r"<!-- *lessons:ignore +([a-z][a-z, -]*)")
_LONGEST_MESSAGE = 500


def apply_severities(store: LessonStore, findings: Iterable[Finding]) -> Iterator[Finding]:
    """Yield the findings that are not silenced, with a severity and a message that can be shown."""
    configured = store.project.settings.severity
    _require_known_codes(configured)
    for finding in findings:
        code = finding.code
        lesson = _lesson_at(store, finding.path, finding.line)
        severity = configured.get(code, finding.severity or _DEFAULT_SEVERITIES[code])
        if severity == "off" or code in _ignored_codes(store, finding.path, lesson):
            continue

        message = _safe_to_show(finding.message)
        if lesson and lesson.accepts(code) and code != SECRET:
            severity = WARNING
            message += " (accepted)"

        lesson_id = finding.lesson
        if lesson and not lesson_id:
            lesson_id = lesson.id
        if lesson_id:
            lesson_id = _safe_to_show(lesson_id)
        yield replace(finding, severity=severity, message=message, lesson=lesson_id or None)


def _require_known_codes(codes: Iterable[str]) -> None:
    for code in codes:
        if code not in _DEFAULT_SEVERITIES:
            step = did_you_mean(code, _DEFAULT_SEVERITIES, otherwise="Remove it.")
            raise LessonsError(
                f"the `severity` setting names `{code}`, which is not a finding code. {step}"
            )


def _lesson_at(store: LessonStore, path: str, line: int) -> Lesson | None:
    """Return the lesson that holds a line, counted from 1."""
    if path not in store.documents:
        return None
    lessons = store.documents[path].lessons
    starting_above = bisect_left(lessons, line, key=attrgetter("layout.start"))
    if starting_above and line <= lessons[starting_above - 1].layout.end:
        return lessons[starting_above - 1]
    return None


def _ignored_codes(store: LessonStore, path: str, lesson: Lesson | None) -> set[str]:
    """Return the codes that comments silence. A comment outside lessons covers the whole page."""
    codes: set[str] = set()
    if path not in store.documents:
        return codes
    for number, line in store.documents[path].ignore_lines:
        if _lesson_at(store, path, number + 1) in (None, lesson):
            for listed in _IGNORE_COMMENT.findall(line):
                codes.update(re.split(r"[, ]+", listed))
    return codes


@lru_cache(maxsize=256)
def _safe_to_show(text: str) -> str:
    """Return text that came from a page, shortened and without secrets."""
    # Redacting a huge title is slow, so it is cut first, but generously: half a secret is not
    # recognised, and must lie beyond what is shown.
    return redact(text[: 3 * _LONGEST_MESSAGE])[:_LONGEST_MESSAGE]
