"""Work out a lesson's status from every place in which it states one.

Besides the Status section, that may be a `Status: Open` line, a second heading, a table or the
page's front matter. If they disagree, or one of them is unclear, the lesson has no status.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from failure_lessons.markdown.blocks import Page, scan
from failure_lessons.markdown.inline import plain
from failure_lessons.markdown.tables import Table, tables
from failure_lessons.store.lesson import Layout, Section, Status, is_blank
from failure_lessons.store.pages.vocabulary import read_status, section_named

_STATUS_LINE = re.compile(
    r"""
    [ ]{0,3} (?:[-*+][ ]+)?                       # perhaps a bullet
    [*_]{0,2} status [*_]{0,2} [ ]?: [*_]{0,2}    # "Status:", perhaps in bold
    [ ]* (?P<text>\S.*)
    """,
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True)
class StatusReading:
    """What a lesson says of its status."""

    status: Status | None = None
    #: The line, from 1, of a status that is unclear or that another one contradicts.
    unclear_line: int | None = None


@dataclass(frozen=True)
class _StatusText:
    """Text that is labelled as a status."""

    #: Counted from 0.
    line: int
    text: str


def read_lesson_status(
    page: Page, layout: Layout, sections: Mapping[Section, str], page_status: str
) -> StatusReading:
    """Return the status that all of a lesson's statements, and its front matter, agree on."""
    statements = _statements(page, layout, sections.get(Section.STATUS, ""))
    # Front matter often describes the document, so it can never make a lesson Resolved.
    if read_status(page_status) not in (None, Status.RESOLVED):
        statements.append(_StatusText(0, page_status))
    agreed = None
    for statement in statements:
        status = read_status(statement.text)
        if status is None or agreed not in (None, status):
            return StatusReading(unclear_line=statement.line + 1)
        agreed = status
    return StatusReading(agreed)


def mentions_a_status(text: str) -> bool:
    """Return whether a section's text would give its status to a lesson that states none."""
    page = scan(text.split("\n"))
    whole = Layout(0, 0, len(page.lines), 1, None, sections={}, fields={}, stamp=None)
    return any(read_status(stated.text) for stated in _other_status_texts(page, whole))


def _statements(page: Page, layout: Layout, section_text: str) -> list[_StatusText]:
    """Return the Status section, and then the other texts that are about the lesson's status."""
    statements = []
    has_section = not is_blank(section_text)
    if has_section:
        statements.append(_StatusText(layout.sections[Section.STATUS].start, section_text))
    for other in _other_status_texts(page, layout):
        if _is_about_lesson(other, layout, has_section=has_section):
            statements.append(other)
    return statements


def _is_about_lesson(stated: _StatusText, layout: Layout, *, has_section: bool) -> bool:
    """Return whether a text gives the lesson's status, and not that of a ticket or a server."""
    section = _section_at(stated.line, layout)
    # Under Root cause, a "status" is the confidence.
    if section in (Section.ROOT_CAUSE, Section.STATUS) or is_blank(stated.text):
        return False
    is_clear = read_status(stated.text) is not None
    if section is None:
        return is_clear or not has_section
    return is_clear and not has_section


def _section_at(line: int, layout: Layout) -> Section | None:
    """Return the section that a line is in. Where two overlap, the later one counts."""
    found = None
    for section, slot in layout.sections.items():
        if slot.start <= line < slot.end:
            found = section
    return found


def _other_status_texts(page: Page, layout: Layout) -> Iterator[_StatusText]:
    """Yield each text that is labelled "status" on a line, under a heading or in a table."""
    mentions = _lines_mentioning_status(page, layout)
    if not mentions:
        return
    for number in mentions:
        if labelled := _STATUS_LINE.match(page.lines[number]):
            yield _StatusText(number, labelled["text"])
    for heading in page.headings:
        if heading.start in mentions and section_named(plain(heading.text)) is Section.STATUS:
            end = min(page.end_of(heading), layout.end)
            yield _StatusText(heading.start, "\n".join(page.lines[heading.end : end]).strip())
    for table in tables(page, layout.body, layout.end):
        yield from _status_cells(table)


def _lines_mentioning_status(page: Page, layout: Layout) -> list[int]:
    """Return the lesson's lines with the word in them, except the Status section's first."""
    section = layout.sections.get(Section.STATUS)
    numbers = []
    for number, line in enumerate(page.lines[layout.body : layout.end], layout.body):
        if not line or "status" not in line.lower() or number in page.hidden:
            continue
        if section is None or number != section.start:
            numbers.append(number)
    return numbers


def _status_cells(table: Table) -> Iterator[_StatusText]:
    """Yield the value of a `| Status | Open |` row, and of a Status column with a single row."""
    for row in table.rows:
        if len(row.cells) == 2 and _is_status_label(row.cells[0]):
            yield _StatusText(row.number, row.cells[1])
    if len(table.rows) != 1:
        return
    only_row = table.rows[0]
    for column, name in enumerate(table.header.cells):
        if _is_status_label(name):
            yield _StatusText(only_row.number, only_row.cell(column))


def _is_status_label(cell: str) -> bool:
    return plain(cell).rstrip(":").lower() == "status"
