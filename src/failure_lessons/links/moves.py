"""Follow a reference to where its code or test is today, through one move after another."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache, partial
from pathlib import PurePosixPath

from failure_lessons.git import history
from failure_lessons.git.files import Files, StoredFiles
from failure_lessons.git.process import decode
from failure_lessons.languages import language_of, read_outline
from failure_lessons.languages.logical_lines import read_code
from failure_lessons.languages.statements import limit_passed_by
from failure_lessons.links.renames import Renames
from failure_lessons.links.resolver import Resolver
from failure_lessons.store.lesson import Reference
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.testid import TestId

#: Stands for a change that is in no commit yet.
UNCOMMITTED = "uncommitted"
_MAX_MOVES = 9
#: What people and JavaScript runners write between the parts of a name, besides `::`.
_NAME_SEPARATOR = re.compile(r" > |\.")
_IMPORT_WORDS = frozenset(("import", "from", "require", "use"))


class MoveHistory:
    """Follows broken references to where they are today. It is a `RenameSource`."""

    def __init__(self, store: LessonStore) -> None:
        self._store = store
        self._today = Resolver(store.project, store.files)
        # Many references were broken by the same few changes.
        self._head = cache(store.project.repo.head)
        self._staged_renames = cache(partial(Renames.staged, store))
        self._renames_in_commit = cache(partial(Renames.in_commit, store.project))

    def of_code(self, reference: Reference) -> Reference | None:
        """Return where a file or a symbol is today, or None if it has not moved or is gone."""
        if not self._today.code(reference).problem:
            return self._behind_re_export(reference)
        for _ in range(_MAX_MOVES):
            moved = self._next_code_move(reference)
            if moved is None:
                return None
            reference = moved
            if not self._today.code(reference).problem:
                return self._behind_re_export(reference) or reference
        return None

    def of_test(self, reference: Reference) -> tuple[Reference, bool] | None:
        """Like `of_code`, for a test. Also return whether it stayed unchanged all the way."""
        if not self._today.test(reference).problem:
            return None
        never_changed = True
        for _ in range(_MAX_MOVES):
            moved = self._next_test_move(reference)
            if moved is None:
                return None
            reference, is_unchanged = moved
            if not is_unchanged:
                never_changed = False
            if not self._today.test(reference).problem:
                return reference, never_changed
        return None

    def removal_of(self, path: str) -> str | None:
        """Return the commit that deleted a missing file, `UNCOMMITTED`, or None if git has none."""
        head = self._head()
        if not head or not path or self._today.path(path):
            return None
        git = self._store.project.repo.git
        if StoredFiles.of_tree(git, head).exists(path):
            return UNCOMMITTED
        return next(iter(history.last_to_change(git, [path], "")), None)

    def _behind_re_export(self, reference: Reference) -> Reference | None:
        """Return where a symbol is defined, if the linked file only passes it on."""
        path = self._today.path(reference.path)
        if not (path and reference.name):
            return None
        if home := _file_behind_import(self._store.files, path, reference.name):
            return Reference(home, reference.name)
        return None

    def _next_code_move(self, reference: Reference) -> Reference | None:
        for renames in self._changes_that_may_have_moved(reference):
            new = renames.of_code(reference)
            if new and new != reference:
                return new
        return None

    def _next_test_move(self, reference: Reference) -> tuple[Reference, bool] | None:
        for renames in self._changes_that_may_have_moved(reference):
            if moved := renames.of_test(reference):
                new, _ = moved
                if new != reference:
                    return moved
        return None

    def _changes_that_may_have_moved(self, reference: Reference) -> Iterator[Renames]:
        """Yield what is staged, and then the last commits that removed the name or its file."""
        head = self._head()
        if not head or not reference.path:
            return
        yield self._staged_renames(head)
        project = self._store.project
        paths = {reference.path, project.folder + reference.path}
        for word in _search_words(reference):
            for commit in history.last_to_change(project.repo.git, paths, word):
                yield self._renames_in_commit(commit)


def _search_words(reference: Reference) -> list[str]:
    """Return the parts of a reference's name, innermost first, and then "" for its file."""
    words = []
    for part in TestId(reference.path, reference.name or "").without_parameters().parts:
        words += _NAME_SEPARATOR.split(part)
    return list(dict.fromkeys([*reversed(words), ""]))


def _file_behind_import(files: Files, path: str, symbol: str) -> str | None:
    """Return the file that defines a symbol which `path` only imports, if exactly one does."""
    language = language_of(path)
    if language is None or _has_symbol(files, path, symbol):
        return None
    outermost = symbol.replace("::", ".").partition(".")[0]
    mentioned = set()
    source = files.read_to_parse(path) or b""
    if limit_passed_by(source):
        return None
    for line in read_code(path, decode(source)).lines:
        if outermost in line.tokens and not _IMPORT_WORDS.isdisjoint(line.tokens):
            mentioned.update(re.findall(r"[\w-]+", line.text))
    homes = []
    for other in files.paths():
        place = PurePosixPath(other)
        is_mentioned = place.stem in mentioned or place.parent.name in mentioned
        if is_mentioned and language_of(other) is language and _has_symbol(files, other, symbol):
            homes.append(other)
    if len(homes) == 1:
        return homes[0]
    return None


def _has_symbol(files: Files, path: str, symbol: str) -> bool:
    outline = read_outline(path, files.read_to_parse(path))
    if outline is None:
        return False
    ending = "." + symbol.replace("::", ".")
    return any(f".{name}".endswith(ending) for name in outline.symbols)
