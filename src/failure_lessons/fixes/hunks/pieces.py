"""Cut the change to one file into pieces, each of which leaves valid code when it is reverted."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from failure_lessons.fixes.hunks.edited_file import EditedFile, LineEdit
from failure_lessons.fixes.reverts import TreePair
from failure_lessons.git.history import FileChange
from failure_lessons.languages import language_of, read_outline, read_routines
from failure_lessons.languages.annotations import without_annotations
from failure_lessons.languages.statements import Statement, is_text
from failure_lessons.scratch.trees import ScratchTrees

WORD = re.compile(r"[A-Za-z_$][\w$]*")
#: Each edit is judged by parsing its file again. Past this many, those of a routine go together.
_MOST_EDITS = 40
#: A file with more changed routines than this was generated, or rewritten. It is one piece.
_MOST_PIECES = 40


@dataclass(eq=False)
class Piece:
    """Edits to one file that cannot be taken back separately."""

    change: FileChange
    #: None for a file that is taken as a whole: a binary one, a link, or one that came or went.
    file: EditedFile | None = None
    edits: list[LineEdit] = field(default_factory=list)
    #: For a file that came or went, the names by which other code may use it.
    file_names: frozenset[str] = frozenset()

    @cached_property
    def new_words(self) -> set[str]:
        """The words that its lines have more often with the fix."""
        fixed, broken = self._words
        return set(fixed - broken)

    @cached_property
    def old_words(self) -> set[str]:
        """The words that its lines have more often without the fix."""
        fixed, broken = self._words
        return set(broken - fixed)

    @cached_property
    def _words(self) -> tuple[Counter[str], Counter[str]]:
        fixed: Counter[str] = Counter()
        broken: Counter[str] = Counter()
        for edit in self.edits:
            assert self.file is not None
            fixed.update(WORD.findall(self.file.fixed.text(edit.fixed)))
            broken.update(WORD.findall(self.file.broken.text(edit.broken)))
        return fixed, broken

    @cached_property
    def is_cosmetic(self) -> bool:
        """Whether it changes only comments, docstrings, annotations or formatting."""
        return _is_cosmetic(self)

    def statements(self) -> tuple[list[Statement], list[Statement]]:
        """Return the statements that start in its lines: with the fix, and without it."""
        fixed: list[Statement] = []
        broken: list[Statement] = []
        for edit in self.edits:
            assert self.file is not None
            fixed += self.file.fixed.statements(edit.fixed)
            broken += self.file.broken.statements(edit.broken)
        return fixed, broken


def pieces_of(trees: ScratchTrees, pair: TreePair, change: FileChange) -> list[Piece]:
    """Return the pieces of one file. `change` leads from fixed to broken."""
    fixed = trees.files(pair.fixed).read_to_parse(change.path)
    broken = trees.files(pair.broken).read_to_parse(change.path)
    if change.old is None or change.new is None:
        return [Piece(change, file_names=_names_of_file(change.path, fixed or broken))]
    is_same_kind = change.old.mode == change.new.mode and change.old.mode.startswith("10")
    if not (is_same_kind and fixed and broken and is_text(fixed) and is_text(broken)):
        return [Piece(change)]

    file = EditedFile(change.path, fixed, broken)
    by_routine = defaultdict(list)
    for edit in file.edits:
        by_routine[outermost_new(file, edit.routine)].append(edit)
    pieces = []
    for edits in by_routine.values():
        for group in _groups_that_parse(file, edits):
            pieces.append(Piece(change, file, group))
    if len(pieces) > _MOST_PIECES and sum(not piece.is_cosmetic for piece in pieces) > _MOST_PIECES:
        return [Piece(change)]
    return sorted(pieces, key=lambda piece: piece.edits[0].fixed.start)


def _names_of_file(path: str, source: bytes | None) -> frozenset[str]:
    """Return the name by which a file is imported, and those of its functions and classes."""
    (routines,) = read_routines((path, source))
    stem = path.rpartition("/")[2].partition(".")[0]
    return frozenset({stem, *routines})


def outermost_new(file: EditedFile, routine: str) -> str:
    """Return the class in place of its method, if the whole class came or went."""
    parent = routine.rpartition(".")[0]
    is_known = parent in file.fixed.routines or parent in file.broken.routines
    if parent in file.shared or not is_known:
        return routine
    return outermost_new(file, parent)


def _groups_that_parse(file: EditedFile, edits: list[LineEdit]) -> list[list[LineEdit]]:
    """Join those of a routine's edits that need each other, as a `try` needs its `except`."""
    if len(edits) == 1 or len(file.edits) > _MOST_EDITS or is_whole_routine(file, edits):
        return [edits]
    groups = []
    incomplete = []
    for edit in edits:
        if _parses(file, [edit]):
            groups.append([edit])
        else:
            incomplete.append(edit)
    if not incomplete:
        return groups
    if _parses(file, incomplete):
        return [*groups, incomplete]
    return [edits]


def _parses(file: EditedFile, edits: list[LineEdit]) -> bool:
    reverted = file.reverted(edits)
    if _open_brackets(reverted) != _open_brackets(file.fixed.source):
        return False
    return language_of(file.path) is None or read_outline(file.path, reverted) is not None


def _open_brackets(source: bytes) -> int:
    return sum(map(source.count, b"([{")) - sum(map(source.count, b")]}"))


def is_whole_routine(file: EditedFile, edits: Sequence[LineEdit]) -> bool:
    """Return whether the edits only add a function or a class, or only remove one."""
    if edits[0].routine in file.shared:
        return False
    name = edits[0].routine
    changed_lines = 0
    for edit in edits:
        if name in file.fixed.routines:
            changed_lines += len(edit.fixed)
        else:
            changed_lines += len(edit.broken)
    # A routine that was only renamed keeps some of its lines.
    return changed_lines >= file.fixed.owners.count(name) + file.broken.owners.count(name)


def _is_cosmetic(piece: Piece) -> bool:
    file = piece.file
    if file is None:
        return False
    name = piece.edits[0].routine
    has_many_edits = len(file.edits) > _MOST_EDITS
    if name in file.shared and name in file.fixed.routines:
        is_unchanged = file.fixed.routines[name].has_same_code(file.broken.routines.get(name))
        if has_many_edits:
            return is_unchanged  # this piece holds all the edits of its routine
        if is_unchanged and not _moves_code(file):
            return True
    if has_many_edits and name:
        return False  # the routine came or went
    reverted = file.reverted(piece.edits)
    if _same_code(file.path, file.fixed.source, reverted):
        return True
    if has_many_edits:
        return False
    plain = without_annotations(file.path, file.fixed.source)
    return _same_code(file.path, plain, without_annotations(file.path, reverted))


def _moves_code(file: EditedFile) -> bool:
    """Return whether the routines that both versions have stand in another order."""
    orders = []
    for version in (file.fixed, file.broken):
        order = []
        for name in dict.fromkeys(version.owners):
            if name in file.shared:
                order.append(name)
        orders.append(order)
    return orders[0] != orders[1]


def _same_code(path: str, source: bytes, other: bytes) -> bool:
    routines, others = read_routines((path, source), (path, other))
    if routines.keys() != others.keys():
        return False
    return all(routine.has_same_code(others[name]) for name, routine in routines.items())
