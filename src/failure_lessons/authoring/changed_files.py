"""List the source files and definitions that a fix changed, and find them in today's code."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from failure_lessons.fixes.reverts import TreePair
from failure_lessons.git import diffs, history
from failure_lessons.languages import read_outline
from failure_lessons.languages.outline import Outline
from failure_lessons.scratch.trees import ScratchTrees
from failure_lessons.testid import TestId

_MAX_REFERENCES = 6


@dataclass(frozen=True)
class FixedFile:
    """A source file that a fix changed."""

    #: Where it was at the time of the fix.
    path: str
    #: Where it is now. None if it is gone.
    path_today: str | None
    lines_added: int
    lines_removed: int
    #: The definitions that changed. Those that the fix added come last.
    symbols: tuple[str, ...]
    #: Those of `symbols` that still exist.
    symbols_today: tuple[str, ...]

    @property
    def symbol_references(self) -> list[str]:
        """The changed definitions as a lesson names them, such as ``stats.py::mean``."""
        if self.path_today is None:
            return []
        symbols = self.symbols_today[:_MAX_REFERENCES]
        return [str(TestId(self.path_today, symbol)) for symbol in symbols]

    @property
    def references(self) -> list[str]:
        """What Related code lists: the changed definitions, or else the whole file."""
        if self.path_today is None:
            return []
        return self.symbol_references or [self.path_today]


def fixed_files(trees: ScratchTrees, at_fix: TreePair) -> list[FixedFile]:
    """Return the files that a fix changed, with the one that tells most first."""
    line_counts = diffs.line_counts(trees.git, at_fix.broken, at_fix.fixed)
    paths_today = _paths_today(trees, at_fix, line_counts)
    files = []
    for path, (added, removed) in line_counts.items():
        before = _outline(path, trees.files(at_fix.broken).read_to_parse(path))
        after = _outline(path, trees.files(at_fix.fixed).read_to_parse(path))
        symbols = _changed_symbols(before, after)

        path_today = paths_today.get(path)
        today = Outline()
        if path_today:
            today = _outline(path, trees.files().read_to_parse(path_today))
        symbols_today = tuple(name for name in symbols if name in today.symbols)
        files.append(FixedFile(path, path_today, added, removed, symbols, symbols_today))
    return sorted(files, key=_importance)


def _paths_today(trees: ScratchTrees, at_fix: TreePair, paths: Collection[str]) -> dict[str, str]:
    """Return where each of these files is now. One that is gone is left out."""
    present = trees.files().entries
    paths_today = {path: path for path in paths if path in present}
    if len(paths_today) == len(paths):
        return paths_today  # looking for renames is slow
    for change in history.changes(trees.git, at_fix.fixed, trees.today, renames=True):
        if change.new and change.old_path not in present:
            paths_today[change.old_path] = change.path
    return paths_today


def _outline(path: str, source: bytes | None) -> Outline:
    return read_outline(path, source) or Outline()


def _changed_symbols(before: Outline, after: Outline) -> tuple[str, ...]:
    """Return the definitions that were edited, and then those that were added."""
    edited = []
    added = []
    for name, digest in after.symbols.items():
        if name.startswith("__") or before.symbols.get(name) == digest:
            continue
        if name in before.symbols:
            edited.append(name)
        else:
            added.append(name)
    # The name of a new class stands for its members.
    new_names = set(added)
    return tuple(name for name in edited + added if name.rpartition(".")[0] not in new_names)


def _importance(file: FixedFile) -> tuple[bool, int, str]:
    """Sort files with a changed definition first, and then by the size of the change."""
    return not file.symbols, -(file.lines_added + file.lines_removed), file.path
