"""Merge two versions of a page where git's lines cannot: lessons or rows added at one place."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from failure_lessons.base.index.conflicts import conflicts, without_generated_conflicts
from failure_lessons.base.store import load
from failure_lessons.lesson.document import Document
from failure_lessons.lesson.escaping import RULER
from failure_lessons.lesson.splice import insert_lesson

#: Ours, base and theirs, to the merged text and whether it is clean.
LineMerge = Callable[[bytes, bytes, bytes], tuple[bytes, bool]]


def merge_page(
    path: str, ours: bytes, base: bytes, theirs: bytes, by_lines: LineMerge
) -> tuple[bytes, bool]:
    plain, clean = by_lines(ours, base, theirs)
    pages = [load(path, data) for data in (ours, base, theirs, plain)]
    documents = [page for page in pages if isinstance(page, Document)]
    if clean or len(documents) < len(pages):
        return plain, clean
    if not documents[0].is_topic:
        resolved = without_generated_conflicts(documents[3])
        return resolved.text.encode(), not any(conflicts(resolved.text.lines))
    merged = _with_their_lessons(documents[0], documents[1], documents[2], by_lines)
    return (merged.text.encode(), True) if merged else (plain, False)


def _with_their_lessons(
    ours: Document, base: Document, theirs: Document, by_lines: LineMerge
) -> Document | None:
    """Take the lessons that they added out, merge the rest, and put those lessons in."""
    old = {lesson.id for lesson in base.lessons}
    added = [lesson for lesson in theirs.lessons if lesson.id not in old]
    if not added or {lesson.id for lesson in added} & {lesson.id for lesson in ours.lessons}:
        return None
    rest = theirs.text
    for lesson in reversed(added):
        start, end = lesson.layout.start, lesson.layout.end
        if end >= len(rest.lines):
            start = replace(theirs, text=rest).content_end(0, start)
        rest = rest.splice(start, min(end, len(rest.lines)), [])
    said = [line for line in rest.lines if line.strip() and not RULER.match(line)]
    if base.text.lines:
        data, clean = by_lines(ours.text.encode(), base.text.encode(), rest.encode())
    else:  # both sides created the file
        data, clean = ours.text.encode(), set(said) <= set(ours.text.lines)
    merged = load(ours.path, data)
    if not clean or not isinstance(merged, Document):
        return None
    expected = len(merged.lessons) + len(added)
    for lesson in added:
        merged = insert_lesson(merged, lesson.id, theirs.source(lesson).split("\n"))
    return merged if len(merged.lessons) == expected else None
