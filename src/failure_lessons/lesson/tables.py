"""Markdown tables, read so that one cell can be replaced and the rest of its line kept."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from failure_lessons.lesson.blocks import Page
from failure_lessons.lesson.inline import CODE_SPAN

_PIPE = re.compile(r"(?<!\\)\|")
_DIVIDER = re.compile(r"[\s|]*+:?-++:?(?:[\s|]++:?-++:?)*+[\s|]*+$")


@dataclass(frozen=True)
class Row:
    number: int
    line: str
    #: Where each cell is in the line, its padding included.
    spans: tuple[tuple[int, int], ...]
    #: A pipe inside a code span splits a cell when the table is shown.
    stray_pipe: bool = False
    #: A blank line above ends the table when it is shown.
    cut_off: bool = False

    @cached_property
    def cells(self) -> list[str]:
        return [self.line[start:end].strip().replace("\\|", "|") for start, end in self.spans]

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""

    def with_cells(self, changes: dict[int, str]) -> str:
        if any(column >= len(self.spans) for column in changes):
            return row_line(changes.get(n, self.cell(n)) for n in range(max(changes) + 1))
        line = self.line
        for column, text in sorted(changes.items(), reverse=True):
            start, end = self.spans[column]
            line = f"{line[:start]}{_padded(text)}{line[end:]}"
        return line.rstrip() if changes else line


@dataclass(frozen=True)
class Table:
    header: Row
    rows: tuple[Row, ...]

    @property
    def end(self) -> int:
        """The line after the last row that is shown as part of the table."""
        return (
            max((r.number for r in self.rows if not r.cut_off), default=self.header.number + 1) + 1
        )


def tables(page: Page, start: int = 0, end: int | None = None) -> Iterator[Table]:
    lines = page.lines
    end = len(lines) if end is None else end

    def is_header(n: int) -> bool:
        return (
            n + 1 < end
            and n not in page.hidden
            and "|" in lines[n]
            and "|" in lines[n + 1]
            and bool(_DIVIDER.match(lines[n + 1]))
        )

    number = start
    while number < end:
        if not is_header(number):
            number += 1
            continue
        header, rows, gap = _row(number, lines[number], None), [], False
        number += 2
        while number < end and number not in page.hidden and not is_header(number):
            line = lines[number]
            if not line.strip():
                gap = True
            elif line.lstrip().startswith("|") or ("|" in line and not gap and line[0] != "#"):
                rows.append(_row(number, line, len(header.spans), gap))
            else:
                break
            number += 1
        yield Table(header, tuple(rows))


def _row(number: int, line: str, columns: int | None, cut_off: bool = False) -> Row:
    pipes = [pipe.start() for pipe in _PIPE.finditer(line)]
    spans = _between(line, pipes)
    if columns is not None and len(spans) > columns:
        code = {at for span in CODE_SPAN.finditer(line) for at in range(*span.span())}
        outside = _between(line, [pipe for pipe in pipes if pipe not in code])
        return Row(number, line, outside if len(outside) >= columns else spans, True, cut_off)
    return Row(number, line, spans, cut_off=cut_off)


def _between(line: str, pipes: Sequence[int]) -> tuple[tuple[int, int], ...]:
    spans = list(zip([0, *(pipe + 1 for pipe in pipes)], [*pipes, len(line)], strict=True))
    for edge in (0, -1):
        if len(spans) > 1 and not line[slice(*spans[edge])].strip():
            del spans[edge]
    return tuple(spans)


def _padded(text: str) -> str:
    return " " + text.replace("|", "\\|") + " " if text else " "


def row_line(cells: Iterable[str]) -> str:
    return "|" + "|".join(map(_padded, cells)) + "|"


def table_lines(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    return [row_line(header), row_line("---" for _ in header), *map(row_line, rows)]
