"""Split a fix into the parts that can be reverted one at a time.

    +import math                    serves the guard clause, and goes with it
     def mean(values):
    +    # Nothing to add up.       means nothing, and is left out
    +    if not values:             a part
    +        return math.nan
         return sum(values) / len(values)
     def top(values):
    -    return max(values)         another part
    +    return max(values, default=0)

Syntax only suggests the parts. `proof/hunks.py` runs the tests to see what each is worth.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

from failure_lessons.fixes.hunks.edited_file import EditedFile, FileVersion, LineEdit
from failure_lessons.fixes.hunks.pieces import (
    WORD,
    Piece,
    is_whole_routine,
    outermost_new,
    pieces_of,
)
from failure_lessons.fixes.reverts import TreePair
from failure_lessons.git import history
from failure_lessons.git.files import TreeEntry
from failure_lessons.languages import language_of
from failure_lessons.languages.go import GO
from failure_lessons.languages.go.unused_imports import without_unused_imports
from failure_lessons.languages.outline import digest
from failure_lessons.languages.statements import Statement, Tokens
from failure_lessons.scratch.trees import ScratchTrees

#: The start of a statement that only brings names in or passes them on, as its tokens are joined.
_IMPORT = re.compile(
    r"""
      (?: import | from | (?:pub\ )? (?:use|mod) | __all__ | export\ [{*] ) (?:\ |$)
    | module\ \.\ exports\ =\ \{ [\w$\ ,]* \} $
    | (?: const | let | var ) [^=]* =\ require\ \(
    """,
    re.VERBOSE,
)
_IMPORT_KEYWORDS = frozenset({"import", "from", "as", "use", "mod", "pub", "const", "export"})
#: The start of a statement that gives a value a name, which is its group.
_ASSIGNMENT = re.compile(r"(?:(?:export|pub|const|static|let|var|type|struct|enum) )*([\w$]+) ")
#: Each piece is compared with every other. Past this many, each file is one part.
_MOST_PIECES = 200


@dataclass(eq=False)
class Part:
    """One change that a fix made."""

    pieces: list[Piece]
    #: If there are any, it is an import, a helper or a constant that is there for these parts.
    users: list[Part] = field(default_factory=list)

    @property
    def digests(self) -> tuple[str, ...]:
        """What it is known by in a defect file."""
        digests = []
        for piece in self.pieces:
            if piece.file is None:
                digests.append(digest(piece.change.path))
            for edit in piece.edits:
                digests.append(edit.digest)
        return tuple(digests)

    @property
    def paths(self) -> set[str]:
        """The files that it changes."""
        return {piece.change.path for piece in self.pieces}

    @property
    def new_words(self) -> set[str]:
        """The words that it brought in."""
        words: set[str] = set()
        for piece in self.pieces:
            words.update(piece.new_words)
        return words

    @property
    def old_words(self) -> set[str]:
        """The words that it took out."""
        words: set[str] = set()
        for piece in self.pieces:
            words.update(piece.old_words)
        return words

    def calls(self, other: Part) -> bool:
        """Return whether one of its statements names a function that the other part changes."""
        names = set()
        for piece in other.pieces:
            for edit in piece.edits:
                names.add(edit.routine.rpartition(".")[2])
        for piece in self.pieces:
            for edit in piece.edits:
                assert piece.file is not None
                for statement in _statements_around(piece.file.fixed, edit.fixed, edit.routine):
                    if not names.isdisjoint(statement.split()):
                        return True
        return False

    @property
    def is_import(self) -> bool:
        """Whether it only changes what a file imports or exports."""
        return _is_import(self)

    @property
    def is_outside_functions(self) -> bool:
        """Whether it only changes what a file or a class holds, such as a table."""
        for piece in self.pieces:
            for edit in piece.edits:
                if piece.file and _is_function(piece.file, edit.routine):
                    return False
        return True


class SplitFix:
    """The parts of the difference between a fixed tree and a broken one."""

    def __init__(self, trees: ScratchTrees, pair: TreePair) -> None:
        self._trees = trees
        self._pair = pair
        pieces: list[Piece] = []
        cosmetic: list[Piece] = []
        for change in history.changes(trees.git, pair.fixed, pair.broken):
            for piece in pieces_of(trees, pair, change):
                if piece.is_cosmetic:
                    cosmetic.append(piece)
                else:
                    pieces.append(piece)
        if len(pieces) > _MOST_PIECES:
            changes = dict.fromkeys(piece.change for piece in pieces)
            self.parts = [Part([Piece(change)]) for change in changes]
            return
        self.parts = _join_pieces(pieces)
        for part in self.parts:
            part.users = _users_of(part, self.parts)
        # An import may be there only for an annotation.
        annotations = []
        for piece in cosmetic:
            if any(piece.statements()):
                annotations.append(Part([piece]))
        for part in self.parts.copy():
            if not part.users and _is_import(part) and _users_of(part, annotations):
                self.parts.remove(part)

    def tree_without(self, parts: Collection[Part]) -> str:
        """Return the fixed tree with some parts reverted, and with what their old code needs."""
        reverted = list(parts)
        # One pass finds the helpers, and the next the imports of those.
        for _ in range(2):
            for part in self.parts:
                if part not in reverted and _must_follow(part, reverted):
                    reverted.append(part)

        entries: dict[str, TreeEntry | None] = {}
        edits: dict[EditedFile, list[LineEdit]] = defaultdict(list)
        for part in reverted:
            for piece in part.pieces:
                entries[piece.change.path] = piece.change.new
                if piece.file:
                    edits[piece.file] += piece.edits
        for file, its_edits in edits.items():
            mode = self._trees.files(self._pair.fixed).entries[file.path].mode
            content = file.reverted(its_edits)
            if language_of(file.path) is GO:
                content = without_unused_imports(content, file.fixed.source)
            entries[file.path] = TreeEntry(mode, self._trees.objects.blob(content))
        return self._trees.objects.edited(self._pair.fixed, entries)


def _join_pieces(pieces: Sequence[Piece]) -> list[Part]:
    """Make one part of the pieces that are one change."""
    groups: list[list[Piece]] = []
    for piece in pieces:
        joined = [piece]
        for group in groups.copy():
            if _belongs_in(group, piece):
                groups.remove(group)
                joined += group
        groups.append(sorted(joined, key=pieces.index))
    groups.sort(key=lambda group: pieces.index(group[0]))
    return list(map(Part, groups))


def _belongs_in(group: Iterable[Piece], piece: Piece) -> bool:
    for other in group:
        if _shares_name(piece, other) or _shares_name(other, piece) or _is_move(piece, other):
            return True
    return False


def _is_move(piece: Piece, other: Piece) -> bool:
    """Return whether one piece takes a statement out of a routine, and the other puts it back."""
    if piece.file is None or piece.file is not other.file:
        return False
    if piece.edits[0].routine != other.edits[0].routine:
        return False
    gains, other_gains = _gains(piece), _gains(other)
    for tokens, count in gains.items():
        if len(tokens) > 1 and count * other_gains[tokens] < 0:
            return True
    return False


def _gains(piece: Piece) -> Counter[Tokens]:
    """Return how many of each statement a piece adds. It is negative for those that it removes."""
    fixed, broken = piece.statements()
    gains = Counter(map(attrgetter("tokens"), fixed))
    gains.subtract(map(attrgetter("tokens"), broken))
    return gains


def _shares_name(piece: Piece, other: Piece) -> bool:
    """Return whether both pieces use a variable, or a function's name, that came or went."""
    file = piece.file
    if file is None or other.file is None:
        return False
    name = piece.edits[0].routine
    common = (piece.new_words & other.new_words) | (piece.old_words & other.old_words)
    if name not in file.shared:
        return not is_whole_routine(file, piece.edits) and name.rpartition(".")[2] in common
    if other.file is not file or other.edits[0].routine != name or not name:
        return False
    variables = file.fixed.routines[name].body.locals ^ file.broken.routines[name].body.locals
    return not variables.isdisjoint(common)


def _users_of(part: Part, others: Iterable[Part]) -> list[Part]:
    """Return the parts that use what an import, a helper or a constant provides."""
    names = _provided_names(part)
    if not names:
        return []
    users = []
    for other in others:
        if other is part or names.isdisjoint(other.new_words | other.old_words):
            continue
        # To import a helper is not yet to use it.
        if _is_import(other):
            continue
        # An import serves its own file, or passes on what another part defines.
        is_near = not _is_import(part) or not part.paths.isdisjoint(other.paths)
        if is_near or names & _provided_names(other):
            users.append(other)
    return users


def _provided_names(part: Part) -> set[str]:
    """Return the names that a part adds or removes, if it does nothing else."""
    piece = part.pieces[0]
    file = piece.file
    if file is None:
        return set(piece.file_names)
    if len(part.pieces) > 1:
        return set()
    if _is_import(part):
        return (piece.new_words | piece.old_words) - _IMPORT_KEYWORDS
    if is_whole_routine(file, piece.edits):
        return {outermost_new(file, piece.edits[0].routine).rpartition(".")[2]}
    fixed, broken = piece.statements()
    if not part.is_outside_functions or (fixed and broken):
        return set()
    other_version = file.broken
    if broken:
        other_version = file.fixed
    return _assigned_names(fixed + broken, other_version)


def _assigned_names(statements: Sequence[Statement], other_version: FileVersion) -> set[str]:
    """Return the names that some statements define, if each defines one that is new."""
    known = set(WORD.findall(other_version.source.decode("utf-8", "replace")))
    names: set[str] = set()
    for statement in statements:
        text = " ".join(statement.tokens)
        if _IMPORT.match(text):
            names |= set(WORD.findall(text)) - known - _IMPORT_KEYWORDS
        elif (match := _ASSIGNMENT.match(text)) and match[1] not in known:
            names.add(match[1])
        else:
            return set()
    return names


def _is_import(part: Part) -> bool:
    """Return whether every line of code that a part changes is in an import or an export."""
    texts = []
    for piece in part.pieces:
        if piece.file is None or language_of(piece.file.path) is None:
            return False
        for edit in piece.edits:
            texts += _statements_around(piece.file.fixed, edit.fixed, edit.routine)
            texts += _statements_around(piece.file.broken, edit.broken, edit.routine)
    return bool(texts) and all(map(_IMPORT.match, texts))


def _statements_around(version: FileVersion, lines: range, routine: str) -> list[str]:
    """Return the statements that start in some lines, or else the one that they continue."""
    statements = version.statements(lines)
    if not statements and version.text(lines).strip() and routine in version.routines:
        statements = version.statements(range(lines.start))[-1:]
    return [" ".join(statement.tokens) for statement in statements]


def _is_function(file: EditedFile, name: str) -> bool:
    """Return whether a routine is a function, rather than a file or a class."""
    routine = file.fixed.routines.get(name) or file.broken.routines.get(name)
    return bool(name and routine and routine.tokens and "class" not in routine.tokens[0])


def _must_follow(part: Part, reverted: Collection[Part]) -> bool:
    """Return whether an import, a helper or a constant has to be reverted with its users."""
    reverted_users = set(part.users).intersection(reverted)
    if not reverted_users:
        return False
    # The old code needs back what the fix removed.
    for user in reverted_users:
        if user.old_words & _provided_names(part):
            return True
    # What it added stays, since a test may use it. But a compiler may refuse an unused import.
    language = language_of(part.pieces[0].change.path)
    is_compiled = language is not None and language.is_compiled
    return is_compiled and _is_import(part) and reverted_users == set(part.users)
