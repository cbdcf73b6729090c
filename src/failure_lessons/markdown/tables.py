"""Read and write Markdown tables, so that one cell can be replaced and the rest of its line kept.

    | Lesson    | Status   |
    | --------- | -------- |
    | Two boats | Resolved |

Mistune's table plugin does not say where a cell is in its line, so it cannot serve for edits.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from unicodedata import combining, east_asian_width

from failure_lessons.markdown.blocks import Page
from failure_lessons.markdown.inline import CODE_SPAN

#: Where a cell starts and ends in its line, its padding included.
CellSpan = tuple[int, int]

_PIPE = re.compile(r"\|(?<!\\\|)")
#: The line under the header, such as `| --- | :-: |`.
_DIVIDER = re.compile(r"[\s|]*+:?-++:?(?:[\s|]++:?-++:?)*+[\s|]*+$")
_MIN_COLUMN_WIDTH = 3


@dataclass(frozen=True)
class Row:
    """One line of a table."""

    #: The number of the line, counted from 0.
    number: int
    line: str
    spans: tuple[CellSpan, ...]
    #: It has too many cells, as when a pipe inside a code span splits one.
    stray_pipe: bool = False
    #: A blank line above it ends the table when the page is shown.
    cut_off: bool = False

    @cached_property
    def cells(self) -> list[str]:
        """The text of each cell, with its pipes unescaped."""
        return [self.line[start:end].strip().replace("\\|", "|") for start, end in self.spans]

    def cell(self, column: int | None) -> str:
        """Return the text in a column, or nothing if the row has no such column."""
        if column is None or column >= len(self.cells):
            return ""
        return self.cells[column]

    def with_cells(self, changes: dict[int, str]) -> str:
        """Return the row's line with new text in these columns. A short row is written anew."""
        if not changes:
            return self.line
        last_column = max(changes)
        if last_column >= len(self.spans):
            cells = []
            for column in range(last_column + 1):
                cells.append(changes.get(column, self.cell(column)))
            return row_line(cells)
        line = self.line
        for column, text in sorted(changes.items(), reverse=True):
            start, end = self.spans[column]
            line = line[:start] + _written_cell(text) + line[end:]
        return line.rstrip()


@dataclass(frozen=True)
class Table:
    """A header and the rows below its divider."""

    header: Row
    rows: tuple[Row, ...]

    @property
    def end(self) -> int:
        """The line after the last row that is shown as part of the table."""
        for row in reversed(self.rows):
            if not row.cut_off:
                return row.number + 1
        return self.header.number + 2


# Reading


def tables(page: Page, start: int = 0, end: int | None = None) -> Iterator[Table]:
    """Yield the tables between two lines of a page, outside fences and comments."""
    if end is None:
        end = len(page.lines)
    number = start
    while number < end:
        if _is_header(page, number, end):
            yield _read_table(page, number, end)
            number += 1  # the divider is not the header of another table
        number += 1


def _is_header(page: Page, number: int, end: int) -> bool:
    if number + 1 >= end or "|" not in page.lines[number] or number in page.hidden:
        return False
    below = page.lines[number + 1]
    return "|" in below and bool(_DIVIDER.match(below))


def _read_table(page: Page, start: int, end: int) -> Table:
    """Read the table whose header is at `start`, with any rows that a blank line cut off."""
    header_line = page.lines[start]
    header = Row(start, header_line, _cell_spans(header_line, _pipes(header_line)))
    rows = []
    cut_off = False
    for number in range(start + 2, end):
        if number in page.hidden or _is_header(page, number, end):
            break
        line = page.lines[number]
        if not line.strip():
            cut_off = True
        elif _is_row(line, cut_off):
            rows.append(_read_row(number, line, len(header.spans), cut_off))
        else:
            break
    return Table(header, tuple(rows))


def _is_row(line: str, cut_off: bool) -> bool:
    """Return whether a line continues a table. After a blank line it must start with a pipe."""
    if line.lstrip().startswith("|"):
        return True
    return "|" in line and not cut_off and not line.startswith("#")


def _read_row(number: int, line: str, columns: int, cut_off: bool) -> Row:
    spans = _cell_spans(line, _pipes(line))
    if len(spans) <= columns:
        return Row(number, line, spans, cut_off=cut_off)
    spans_as_meant = _cell_spans(line, _pipes_outside_code(line))
    if len(spans_as_meant) >= columns:
        spans = spans_as_meant
    return Row(number, line, spans, stray_pipe=True, cut_off=cut_off)


def _pipes(line: str) -> list[int]:
    """Return the positions of the pipes that are not escaped."""
    return [pipe.start() for pipe in _PIPE.finditer(line)]


def _pipes_outside_code(line: str) -> list[int]:
    in_code: set[int] = set()
    for span in CODE_SPAN.finditer(line):
        in_code.update(range(span.start(), span.end()))
    return [pipe for pipe in _pipes(line) if pipe not in in_code]


def _cell_spans(line: str, pipes: Sequence[int]) -> tuple[CellSpan, ...]:
    """Return the stretches between pipes. What is blank outside the outer pipes is no cell."""
    spans = []
    start = 0
    for end in [*pipes, len(line)]:
        spans.append((start, end))
        start = end + 1
    for edge in (0, -1):
        start, end = spans[edge]
        if len(spans) > 1 and not line[start:end].strip():
            del spans[edge]
    return tuple(spans)


# Writing


def row_line(cells: Iterable[str]) -> str:
    """Return the line of a row, with one space on each side of a cell's text."""
    return "|" + "|".join(map(_written_cell, cells)) + "|"


def _written_cell(text: str) -> str:
    if not text:
        return " "
    return " " + text.replace("|", "\\|") + " "


def compact_lines(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    """Return a table in which a new row changes no other line, so that branches merge."""
    divider = ["---"] * len(header)
    return [row_line(row) for row in (header, divider, *rows)]


def table_lines(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    """Return a table with its columns lined up."""
    return aligned(compact_lines(header, rows))


def is_aligned(lines: Sequence[str]) -> bool:
    """Return whether a person or a formatter has lined a table up."""
    return len(lines) >= 2 and aligned(lines) == list(lines)


def aligned(lines: Sequence[str]) -> list[str]:
    """Return a table's lines, padded as Prettier pads them. A ragged table is left as it is."""
    rows = [_raw_cells(line) for line in lines]
    divider = rows[1]
    is_ragged = len(set(map(len, rows))) > 1
    if is_ragged or not all(divider):
        return list(lines)
    columns = [_aligned_column(column) for column in zip(*rows, strict=True)]
    return ["| " + " | ".join(row) + " |" for row in zip(*columns, strict=True)]


def _raw_cells(line: str) -> list[str]:
    """Return a line's cells with their escapes."""
    return [line[start:end].strip() for start, end in _cell_spans(line, _pipes(line))]


def _aligned_column(column: Sequence[str]) -> list[str]:
    """Bring the header, the divider and the other cells of one column to one width."""
    header, divider, *body = column
    width = max(_MIN_COLUMN_WIDTH, _width(header), *map(_width, body))
    wide_divider = divider[0] + "-" * (width - 2) + divider[-1]
    wide_body = [_pad(cell, width, divider) for cell in body]
    return [_pad(header, width, divider), wide_divider, *wide_body]


def _pad(cell: str, width: int, divider: str) -> str:
    """Return a cell as wide as its column. The divider's colons say which side it keeps to."""
    room = width - _width(cell)
    if not divider.endswith(":"):
        before = 0
    elif divider.startswith(":"):
        before = room // 2
    else:
        before = room
    return " " * before + cell + " " * (room - before)


def _width(text: str) -> int:
    """Return how many columns a text takes. Chinese and Japanese characters take two each.

    `rich.cells` counts some emoji and marks otherwise, which would re-pad people's tables.
    """
    if text.isascii():
        return len(text)
    width = 0
    for character in text:
        if combining(character):
            continue
        width += 1
        if east_asian_width(character) in ("W", "F"):
            width += 1
    return width
