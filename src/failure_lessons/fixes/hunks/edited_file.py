"""The edits that a fix made to one file: runs of changed lines, each within one routine.

They are git's hunks, except that a new function and the change next to it are never one edit.
Defect files store their digests, so a change to how they are found makes those records unknown.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from failure_lessons.languages import read_routines
from failure_lessons.languages.outline import digest
from failure_lessons.languages.statements import END, Routines, Statement
from failure_lessons.matching import SequenceMatcher

# A line as git sees it: only a line feed ends it.
_LINE = re.compile(rb"[^\n]*\n|[^\n]+")


@dataclass(frozen=True)
class LineEdit:
    """Some lines of the fixed file, and the lines that the broken file has in their place."""

    #: Both are counted from 0, and either may be empty.
    fixed: range
    broken: range
    #: The name of the routine that it is in.
    routine: str
    digest: str


class FileVersion:
    """The fixed or the broken version of a file."""

    def __init__(self, source: bytes, routines: Routines) -> None:
        self.source = source
        self.routines = routines
        self.lines: list[bytes] = _LINE.findall(source)
        #: The name of the routine that each line is in.
        self.owners = _owners(routines, len(self.lines))

    def text(self, lines: range) -> str:
        """Return some lines, without the whitespace around each."""
        stripped = []
        for number in lines:
            line = self.lines[number].strip()
            stripped.append(line.decode("utf-8", "replace"))
        return "\n".join(stripped)

    def statements(self, lines: range) -> list[Statement]:
        """Return the statements that start in some lines."""
        found = []
        for name in dict.fromkeys(self.owners[lines.start : lines.stop]):
            if name not in self.routines:
                continue
            for statement in self.routines[name].body.statements:
                if statement.line - 1 in lines and statement.tokens != END:
                    found.append(statement)
        return found


class EditedFile:
    """A text file with a fix and without it."""

    def __init__(self, path: str, fixed: bytes, broken: bytes) -> None:
        self.path = path
        in_fixed, in_broken = read_routines((path, fixed), (path, broken))
        self.fixed = FileVersion(fixed, in_fixed)
        self.broken = FileVersion(broken, in_broken)
        #: The routines that both versions have.
        self.shared = {"", *(in_fixed.keys() & in_broken.keys())}
        self.edits = self._find_edits()

    def reverted(self, edits: Iterable[LineEdit]) -> bytes:
        """Return the fixed file with some of its edits taken back."""
        lines = _with_line_ends(self.fixed.lines)
        broken_lines = _with_line_ends(self.broken.lines)
        # Work upwards, so that no edit moves the lines of the next.
        places = {edit: place for place, edit in enumerate(self.edits)}
        for edit in sorted(edits, key=places.__getitem__, reverse=True):
            old = broken_lines[edit.broken.start : edit.broken.stop]
            lines[edit.fixed.start : edit.fixed.stop] = old
        content = b"".join(lines)
        if self.fixed.source.endswith(b"\n"):
            return content
        return content.removesuffix(b"\n")

    def edits_with(self, digests: Collection[str]) -> list[LineEdit]:
        """Return the edits that have any of these digests."""
        return [edit for edit in self.edits if edit.digest in digests]

    def _find_edits(self) -> list[LineEdit]:
        matcher = SequenceMatcher(self._keys(self.fixed), self._keys(self.broken))
        edits = []
        seen: Counter[tuple[str, str]] = Counter()
        for tag, start, end, old_start, old_end in matcher.get_opcodes():
            if tag == "equal":
                continue
            for fixed, broken in self._by_routine(range(start, end), range(old_start, old_end)):
                if fixed:
                    routine = self.fixed.owners[fixed.start]
                else:
                    routine = self.broken.owners[broken.start]
                # A fix may make the very same edit in two places.
                texts = (self.fixed.text(fixed), self.broken.text(broken))
                seen[texts] += 1
                name = digest(self.path, *texts, str(seen[texts]))
                edits.append(LineEdit(fixed, broken, routine, name))
        return edits

    def _keys(self, version: FileVersion) -> list[tuple[str | None, bytes]]:
        """Return the lines as they are compared: each matches only one of the same routine."""
        keys = []
        for owner, line in zip(version.owners, version.lines, strict=True):
            keys.append((self._tag(owner), line.rstrip()))
        return keys

    def _tag(self, routine: str) -> str | None:
        """Return None for any routine that came or went, since it may only have been renamed."""
        if routine in self.shared:
            return routine
        return None

    def _tags(self, version: FileVersion, runs: Iterable[range]) -> list[str | None]:
        tags = []
        for run in runs:
            owner = version.owners[run.start]
            tags.append(self._tag(owner))
        return tags

    def _by_routine(self, fixed: range, broken: range) -> Iterator[tuple[range, range]]:
        """Cut one run of changed lines wherever another routine starts."""
        fixed_runs = _runs(self.fixed.owners, fixed)
        broken_runs = _runs(self.broken.owners, broken)
        fixed_tags = self._tags(self.fixed, fixed_runs)
        broken_tags = self._tags(self.broken, broken_runs)
        at_fixed, at_broken = fixed.start, broken.start
        matcher = SequenceMatcher(fixed_tags, broken_tags, autojunk=False)
        for tag, start, end, old_start, old_end in matcher.get_opcodes():
            new_runs, old_runs = fixed_runs[start:end], broken_runs[old_start:old_end]
            if tag == "equal":
                yield from zip(new_runs, old_runs, strict=True)
                at_fixed, at_broken = new_runs[-1].stop, old_runs[-1].stop
                continue
            for run in new_runs:
                yield run, range(at_broken, at_broken)
                at_fixed = run.stop
            for run in old_runs:
                yield range(at_fixed, at_fixed), run
                at_broken = run.stop


def _owners(routines: Routines, line_count: int) -> list[str]:
    """Return the innermost routine of each line. One without a statement goes with the last."""
    starts = {}
    for name in sorted(routines, key=len):
        for statement in routines[name].body.statements:
            starts[statement.line] = name
    owners = []
    owner = ""
    for line in range(1, line_count + 1):
        owner = starts.get(line, owner)
        owners.append(owner)
    return owners


def _runs(owners: list[str], lines: range) -> list[range]:
    """Return each run of lines that are in one routine."""
    runs = []
    for _, group in groupby(lines, key=owners.__getitem__):
        numbers = list(group)
        runs.append(range(numbers[0], numbers[-1] + 1))
    return runs


def _with_line_ends(lines: list[bytes]) -> list[bytes]:
    """Return a copy in which the last line is ended too, so that another can follow it."""
    if lines and not lines[-1].endswith(b"\n"):
        return [*lines[:-1], lines[-1] + b"\n"]
    return lines.copy()
