"""What a defect patch does to one file, and how it is applied in memory.

A defect patch leads from the fixed code to the broken code, so its ``-`` lines are the fix:

     def mean(values):
    -    if not values:
    -        return 0
         return sum(values) / len(values)

Lines are compared without their trailing whitespace, so CRLF and LF files are read alike.
"""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

#: How many lines git shows on each side of a change.
CONTEXT = 3


class PatchBlock(NamedTuple):
    """One run of changed lines, with the lines around it in the fixed file."""

    #: Where it starts in the fixed file, counted from 0.
    start: int
    above: tuple[bytes, ...]
    fixed: tuple[bytes, ...]
    broken: tuple[bytes, ...]
    below: tuple[bytes, ...]

    def find_in(self, lines: list[bytes]) -> int | None:
        """Return where the block starts in a file that may have changed since, if it is there."""
        if not (self.above or self.fixed or self.below):
            return self.start
        whole = [*self.above, *self.fixed, *self.below]
        first = self.start - len(self.above)
        if first >= 0 and lines[first : first + len(whole)] == whole:
            return self.start
        if places := self._places(lines, CONTEXT):
            return min(places, key=lambda place: abs(place - self.start))
        # With less than its whole context, a block must fit in one place only.
        for context in reversed(range(CONTEXT)):
            places = self._places(lines, context)
            if len(places) == 1:
                return places[0]
        return None

    def _places(self, lines: list[bytes], context: int) -> list[int]:
        """Return each place where the block fits, with so many lines of context on each side."""
        above = self.above[max(len(self.above) - context, 0) :]
        wanted = [*above, *self.fixed, *self.below[:context]]
        if not wanted:
            return []
        places = []
        number = -1
        with suppress(ValueError):  # no further line is like the first
            while True:
                number = lines.index(wanted[0], number + 1)
                if lines[number : number + len(wanted)] == wanted:
                    places.append(number + len(above))
        return places


class FilePatch(NamedTuple):
    """What a defect patch does to one text file."""

    path: str
    #: The fixed file's blob, if the patch names it.
    blob: str | None
    blocks: tuple[PatchBlock, ...]

    @property
    def lines(self) -> list[bytes]:
        """The lines that the patch removes or adds."""
        lines: list[bytes] = []
        for block in self.blocks:
            lines += block.fixed + block.broken
        return lines

    @property
    def creates_file(self) -> bool:
        """Whether the patch starts from nothing, as it does when the fix deleted the file."""
        for block in self.blocks:
            if block.start or block.above or block.fixed or block.below:
                return False
        return True

    def applied_to(self, fixed: bytes) -> bytes | None:
        """Return the broken file, or None if the patch does not fit."""
        lines = stripped_lines(fixed)
        placed = []
        for block in self.blocks:
            start = block.find_in(lines)
            if start is None:
                return None
            placed.append((start, block))
        # Work upwards, so that no edit moves the lines of the next.
        for start, block in sorted(placed, key=lambda pair: pair[0], reverse=True):
            lines[start : start + len(block.fixed)] = block.broken
        return b"\n".join(lines)


def stripped_lines(content: bytes) -> list[bytes]:
    """Return a file's lines as they are compared with a patch."""
    return [line.rstrip() for line in content.split(b"\n")]
