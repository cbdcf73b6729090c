"""Check that each page can be read in full, so that no lesson is left out in silence."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from failure_lessons.findings import WHOLE_PAGE, Finding
from failure_lessons.store.index.conflicts import conflict_lines
from failure_lessons.store.lesson import FORMAT
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.pages.document import Document
from failure_lessons.store.pages.unread import holds_no_lesson, prose_outside_lessons, unread_lesson

NOT_A_LESSON = "not-a-lesson"
_UNRESOLVED_CONFLICT = "a merge conflict is unresolved"


def unreadable(store: LessonStore) -> Iterator[Finding]:
    """Find the pages of which all or a part cannot be read. `verify` and `audit` ask this too."""
    for path, problem in store.problems.items():
        if problem.is_conflict:
            code, message = "conflict-marker", _UNRESOLVED_CONFLICT
        else:
            code, message = "unreadable", f"cannot be read: {problem.why}"
        yield Finding(path, problem.line, code, message, subject=WHOLE_PAGE)
    for page in store.documents.values():
        yield from _unreadable_parts(page)


def _unreadable_parts(page: Document) -> Iterator[Finding]:
    if cause := page.front_matter.problem:
        message = f"the front matter cannot be read, so the page counts as sensitive: {cause}"
        yield Finding(page.path, 1, "unreadable", message, subject=WHOLE_PAGE)
    if page.page.unclosed:
        line = page.page.unclosed[0] + 1
        yield Finding(page.path, line, "unclosed-block", "this fence or comment never closes")
    if page.is_topic:
        if _is_empty(page):
            yield Finding(page.path, 1, "empty-file", "is empty; write a lesson or delete it")
        if unread := unread_lesson(page):
            message = f"this looks like a lesson, but {unread.cause}"
            yield Finding(page.path, unread.line, "unreadable", message)
    for lesson in page.lessons:
        if lesson.format > FORMAT:
            step = "upgrade failure-lessons to change it"
            message = f"{lesson.id} is in format {lesson.format}; {step}"
            yield Finding.on(lesson, lesson.line, "newer-format", message)


def _is_empty(page: Document) -> bool:
    """Return whether a page shows nothing, or nothing but one heading."""
    blocks = page.page
    if blocks.fences or len(blocks.headings) > 1:
        return False
    lines = [line for _, line in blocks.prose(page.front_matter.lines) if line.strip()]
    if blocks.headings:
        return len(lines) <= 1
    return not lines


def text_without_lesson(store: LessonStore) -> Iterator[Finding]:
    """Find the prose that is read as no lesson, and so is never listed, recalled or exported."""
    step = "give it sections such as Root cause and Prevention rule"
    for path, page in store.documents.items():
        if not page.is_topic:
            continue
        if holds_no_lesson(page) and not unread_lesson(page):
            message = f"holds no lesson; {step}, or run `lessons import {shlex.quote(path)}`"
            yield Finding(path, 1, NOT_A_LESSON, message)
        for heading in prose_outside_lessons(page):
            message = f'"{heading.text}" is not read as a lesson; {step}'
            yield Finding(path, heading.start + 1, NOT_A_LESSON, message, subject=heading.text)


def conflict_markers(store: LessonStore) -> Iterator[Finding]:
    """Find the merge conflicts on pages that can be read in spite of them, such as the index."""
    for path, page in store.documents.items():
        for line in conflict_lines(page):
            yield Finding(path, line, "conflict-marker", _UNRESOLVED_CONFLICT)
