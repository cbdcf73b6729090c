"""Find the merge conflicts in a page, and resolve those that lie wholly in what we generate."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from failure_lessons.store.index.marks import BLOCKS
from failure_lessons.store.pages.document import Document

_MARKER = re.compile(r"(?:<{7}|\|{7}|>{7})(?: |$)|={7}$")
# Each marker is known by its first character. Only git's diff3 style has the one for the base.
_OURS, _BASE, _THEIRS, _END = "<", "|", "=", ">"


@dataclass(frozen=True)
class _Conflict:
    """Lines `start` to `end` of a page, markers included, and what each side has there."""

    start: int
    end: int
    ours: Sequence[str]
    theirs: Sequence[str]


def conflict_lines(document: Document) -> list[int]:
    """Return the first line of each unresolved conflict, counted from 1.

    A conflict that a code fence holds whole is an example, and does not count.
    """
    source = document.text.source
    if "<<<<<<<" not in source and ">>>>>>>" not in source:
        return []
    first_lines = []
    start = None
    is_listed = False
    for number, marker in _markers(document.text.lines):
        # An end with no start is what is left when someone took out only the other markers.
        if marker == _OURS or (marker == _END and start is None):
            start = number
            is_listed = False
        if start is not None and not is_listed and number not in document.page.fenced:
            first_lines.append(start + 1)
            is_listed = True
        if marker == _END:
            start = None
    return first_lines


def without_generated_conflicts(document: Document) -> Document:
    """Keep both sides of each conflict that is between our marks, or between unrelated rows.

    Between our marks, what this repeats is then put right by generating the block again.
    If there is no such conflict, `document` itself is returned.
    """
    text = document.text
    for conflict in reversed(_conflicts(text.lines)):
        both_sides = list(dict.fromkeys([*conflict.ours, *conflict.theirs]))
        if _is_between_marks(conflict, document) or _are_different_rows(both_sides):
            text = text.splice(conflict.start, conflict.end, both_sides)
    if text is document.text:
        return document
    return replace(document, text=text)


def _markers(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Yield the number and the first character of each line that is a conflict marker."""
    for number, line in enumerate(lines):
        if _MARKER.match(line):
            yield number, line[0]


def _conflicts(lines: Sequence[str]) -> list[_Conflict]:
    """Return the conflicts that still have all their markers."""
    conflicts = []
    line_of: dict[str, int] = {}
    for number, marker in _markers(lines):
        if marker == _OURS:
            line_of = {_OURS: number}
        elif marker == _END and _THEIRS in line_of:
            start = line_of[_OURS]
            our_end = line_of.get(_BASE, line_of[_THEIRS])
            ours = lines[start + 1 : our_end]
            theirs = lines[line_of[_THEIRS] + 1 : number]
            conflicts.append(_Conflict(start, number + 1, ours, theirs))
            line_of = {}
        elif line_of:
            line_of.setdefault(marker, number)
    return conflicts


def _is_between_marks(conflict: _Conflict, document: Document) -> bool:
    for block in BLOCKS:
        inside = block.find(document.page)
        if inside and conflict.start in inside and conflict.end - 1 in inside:
            return True
    return False


def _are_different_rows(lines: Sequence[str]) -> bool:
    """Whether every line is a table's row, and no two have the same first cell."""
    first_cells = {line.split("|")[1].strip() for line in lines if line.startswith("|")}
    return len(first_cells) == len(lines)
