"""Whether a change touches the code that a lesson is about.

A lesson names its code under Related code, as ``stats.py::mean`` or ``stats.py``, and may widen
that with globs under Applies to. An edit to comments or formatting touches nothing.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import IntEnum, auto

from failure_lessons.git.history import FileChange
from failure_lessons.guard.defects.similarity import body_of, list_statements
from failure_lessons.guard.difference import Difference, RoutineEdit
from failure_lessons.languages import read_routines
from failure_lessons.languages.statements import Routine, Statement, is_text
from failure_lessons.links.scope import globs
from failure_lessons.recall.paths import PathMatcher
from failure_lessons.store.lesson import Field, Lesson


class Closeness(IntEnum):
    """What ties a change to a lesson. The closest sorts first."""

    FIX = auto()
    SYMBOL = auto()
    FILE = auto()
    GLOB = auto()


@dataclass(frozen=True, order=True)
class RelatedEdit:
    """An edit to code that a lesson names."""

    closeness: Closeness
    path: str
    line: int
    #: The symbol, or else the file.
    name: str


class RelatedCode:
    """Finds the edits in one change that a lesson is about."""

    def __init__(self, difference: Difference) -> None:
        self._difference = difference
        self._resolver = difference.resolver
        self._changes: dict[str, FileChange] = {}
        for change in difference.changes:
            if not difference.is_in_lessons(change.path):
                self._changes[change.old_path] = change
        self._changed_paths = PathMatcher(difference.project, self._changes)
        #: Many lessons give the same few globs.
        self._by_pattern: dict[str, RelatedEdit | None] = {}

    def closest_edit(self, lesson: Lesson) -> RelatedEdit | None:
        """Return the edit that a lesson names most exactly, if it names any."""
        found = []
        for reference in lesson.code:
            path = self._resolver.path(reference.path)
            if path and path in self._difference.by_old_path:
                found.append(self._edit_to(self._difference.by_old_path[path], reference.name))
        for pattern in self._patterns(lesson):
            if pattern not in self._by_pattern:
                self._by_pattern[pattern] = self._edit_matching(pattern)
            found.append(self._by_pattern[pattern])
        return min(filter(None, found), default=None)

    def _patterns(self, lesson: Lesson) -> list[str]:
        """Return the lesson's Applies to, or else those of its links that are not single files."""
        if Field.APPLIES_TO in lesson.fields and globs(lesson) != lesson.code_paths:
            return list(globs(lesson))
        patterns = []
        for path in lesson.code_paths:
            if self._resolver.path(path) not in self._difference.before.entries:
                patterns.append(path)
        return patterns

    def _edit_matching(self, pattern: str) -> RelatedEdit | None:
        """Return the first edit to a file that a glob or a folder covers."""
        if not self._changed_paths.match_pattern(pattern):
            return None
        covered = []
        for path, change in self._changes.items():
            if PathMatcher(self._difference.project, [path]).match_pattern(pattern):
                covered.append(change)
        for change in self._difference.preloading(covered):
            if edit := self._edit_to_file(change):
                return replace(edit, closeness=Closeness.GLOB)
        return None

    def _edit_to(self, change: FileChange, symbol: str | None) -> RelatedEdit | None:
        """Return the first edit to a symbol. Where symbols cannot be told, any edit counts."""
        name = (symbol or "").replace("::", ".").removesuffix("()")
        if not name or not self._difference.is_compared(change):
            return self._edit_to_file(change)
        routines, _ = read_routines(*self._difference.versions(change.old_path))
        edits = self._difference.routine_edits_in(change)
        if any(_is_within(routine, name) for routine in routines.values()):
            line = _first_edit_within(edits, name)
        elif len(routines) > 1:  # the file was parsed, so this is a constant, a type or a field
            line = _first_edit_mentioning(edits, name.rpartition(".")[2])
        else:
            return self._edit_to_file(change)
        if line is None:
            return None
        return RelatedEdit(Closeness.SYMBOL, change.path, line, name)

    def _edit_to_file(self, change: FileChange) -> RelatedEdit | None:
        """Return the first edit in a file. Any change to a file that is not text counts."""
        if change.old == change.new:  # it was only renamed
            return None
        if not self._difference.is_compared(change):
            line = 1
        elif edits := self._difference.routine_edits_in(change):
            line = _first_changed_line(edits[0])
        elif is_text(self._difference.before.read(change.old_path)):
            return None
        else:
            line = 1
        return RelatedEdit(Closeness.FILE, change.path, line, change.path)


def _is_within(routine: Routine, symbol: str) -> bool:
    """Return whether a symbol names the routine, or a class or function around it."""
    return f".{symbol}." in f".{routine.name}."


def _first_edit_within(edits: list[RoutineEdit], symbol: str) -> int | None:
    """Return the first line that changes in a function or a class."""
    for edit in edits:
        if _is_within(edit.latest, symbol):
            return _first_changed_line(edit)
    return None


def _first_edit_mentioning(edits: list[RoutineEdit], word: str) -> int | None:
    """Return the line of the first added or removed statement that has a word."""
    for edit in edits:
        added = _statements_only_in(edit.new, edit.old)
        removed = _statements_only_in(edit.old, edit.new)
        for statement in added + removed:
            if word in statement.tokens:
                return statement.line
    return None


def _statements_only_in(routine: Routine | None, other: Routine | None) -> list[Statement]:
    shared = set(list_statements(body_of(other)))
    statements = body_of(routine).statements
    return [statement for statement in statements if statement.tokens not in shared]


def _first_changed_line(edit: RoutineEdit) -> int:
    """Return the line of the first statement that differs, or else the routine's own line."""
    for old, new in zip(body_of(edit.old).statements, body_of(edit.new).statements, strict=False):
        if old.tokens != new.tokens:
            return new.line
    return edit.latest.line
