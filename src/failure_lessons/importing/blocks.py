"""Divide the lines between two headings into paragraphs, list items, tables and the like."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from failure_lessons.importing.headings import LEADING_DATE
from failure_lessons.markdown.blocks import Page
from failure_lessons.markdown.tables import Table, tables
from failure_lessons.markdown.text import RULER
from failure_lessons.store.pages.labels import NoteLabel, note_label

_ITEM = re.compile(r"(?P<indent>[ ]{0,3})(?:[-*+\u2022]|\d{1,3}[.)])[ \t]+(?=\S)")


class Kind(Enum):
    """What a block is."""

    PARAGRAPH = auto()
    ITEM = auto()
    QUOTE = auto()
    TABLE = auto()
    FENCE = auto()
    COMMENT = auto()
    RULER = auto()


@dataclass(frozen=True)
class Block:
    """Some lines of a page. A list item includes all that is nested in it."""

    kind: Kind
    #: Its first line, counted from 0, and the line after it.
    start: int
    end: int
    lines: Sequence[str]
    table: Table | None = None

    @property
    def content(self) -> list[str]:
        """Its lines, without a list item's bullet and indent."""
        first, *others = self.lines
        if item := _ITEM.match(first):
            return [first[item.end() :], *dedented(others)]
        return list(self.lines)

    @property
    def label(self) -> NoteLabel | None:
        """The label that it starts with."""
        if self.kind in (Kind.PARAGRAPH, Kind.ITEM, Kind.QUOTE):
            return note_label(self.lines[0])
        return None


def blocks_in(page: Page, lines: range) -> list[Block]:
    """Return the blocks in some lines of a page."""
    whole: dict[int, Block] = {}
    for kind, spans in ((Kind.FENCE, page.fences), (Kind.COMMENT, page.comments)):
        for span in spans:
            if span.start in lines:
                whole[span.start] = _block(page, kind, span.start, span.stop)
    for table in tables(page, lines.start, lines.stop):
        start = table.header.number
        end = max([start + 2, *(row.number + 1 for row in table.rows)])
        whole[start] = Block(Kind.TABLE, start, end, page.lines[start:end], table)

    blocks = []
    number = lines.start
    while number < lines.stop:
        line = page.lines[number]
        if not line.strip():
            number += 1
            continue
        if RULER.match(line):
            block = _block(page, Kind.RULER, number, number + 1)
        elif item := _ITEM.match(line):
            end = _item_end(page, range(number, lines.stop), len(item["indent"]), whole)
            block = _block(page, Kind.ITEM, number, end)
        elif number in whole:
            block = whole[number]
        else:
            block = _paragraph(page, range(number, lines.stop), whole)
        blocks.append(block)
        number = block.end
    return blocks


def dedented(lines: Sequence[str]) -> list[str]:
    """Return lines without the indent that they share."""
    if not lines:
        return []
    return textwrap.dedent("\n".join(lines)).split("\n")


def _block(page: Page, kind: Kind, start: int, end: int) -> Block:
    return Block(kind, start, end, page.lines[start:end])


def _item_end(page: Page, lines: range, indent: int, whole: dict[int, Block]) -> int:
    """Return the line after a list item. It runs on while its lines are indented or wrapped."""
    end = lines.start + 1
    for number in lines[1:]:
        line = page.lines[number]
        if not line.strip():
            continue
        is_inside_fence = number in page.hidden and number not in whole
        is_nested = len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip()) > indent + 1
        is_wrapped = number == end and not _starts_block(line) and number not in whole
        if not (is_inside_fence or is_nested or is_wrapped):
            break
        end = number + 1
    return end


def _paragraph(page: Page, lines: range, whole: dict[int, Block]) -> Block:
    kind = Kind.PARAGRAPH
    if page.lines[lines.start].lstrip().startswith(">"):
        kind = Kind.QUOTE
    for number in lines[1:]:
        line = page.lines[number]
        if not line.strip() or number in whole or _starts_block(line):
            return _block(page, kind, lines.start, number)
    return _block(page, kind, lines.start, lines.stop)


def _starts_block(line: str) -> bool:
    """Return whether a line starts something new, even with no blank line above it."""
    if _ITEM.match(line) or RULER.match(line) or note_label(line):
        return True
    # A wrapped line may happen to start with a date, but no mark would follow that.
    date = LEADING_DATE.match(line)
    return date is not None and bool(re.search(r"[]*|:\u2013\u2014-]\s*$", date[0]))
