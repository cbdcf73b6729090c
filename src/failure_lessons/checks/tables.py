"""Check that the tables of the index, the test map and the README show as intended."""

from __future__ import annotations

from collections.abc import Iterator

from failure_lessons.findings import Finding
from failure_lessons.markdown.tables import Row
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.pages.document import Document


def broken_tables(store: LessonStore) -> Iterator[Finding]:
    """Find the rows that a stray pipe or a blank line breaks, on the pages that are no topics."""
    for page in store.documents.values():
        if page.is_topic:
            continue
        for table in page.tables:
            for row in table.rows:
                yield from _broken_row(page, row)


def _broken_row(page: Document, row: Row) -> Iterator[Finding]:
    line = row.number + 1
    if row.stray_pipe:
        message = r"this row has more cells than its table; write a pipe as \|"
        yield Finding(page.path, line, "index-table", message, subject="pipe")
    line_above = page.text.lines[row.number - 1]
    if row.cut_off and not line_above.strip():
        message = "a blank line cuts this row off from its table"
        yield Finding(page.path, line, "index-table", message, subject="blank")
