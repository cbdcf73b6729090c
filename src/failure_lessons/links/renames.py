"""Follow the renames of the files, symbols and tests that lessons link.

`Renames` knows what one commit, or the staged change, did to them. `relinked` writes the new names
into the lessons' pages.
"""

from __future__ import annotations

from collections.abc import Sequence, Set
from functools import cached_property
from typing import Protocol

from failure_lessons.git import history
from failure_lessons.git.files import Files, StoredFiles
from failure_lessons.git.history import FileChange
from failure_lessons.languages import (
    is_supported,
    read_outline,
    read_routines,
    read_tests,
    successors,
)
from failure_lessons.languages.outline import TestCase
from failure_lessons.languages.statements import END
from failure_lessons.links.resolver import Resolver
from failure_lessons.store.lesson import Field, Lesson, Reference
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.pages import reference_edits
from failure_lessons.store.pages.document import Document
from failure_lessons.store.pages.splice import Edit, apply_edit
from failure_lessons.store.project import Project
from failure_lessons.testid import TestId

#: A shorter body, such as ``return None``, does not tell one function from another.
_FEWEST_TOKENS = 6


class RenameSource(Protocol):
    """Knows what broken references have become. It answers None for the others."""

    def of_code(self, reference: Reference) -> Reference | None:
        """Return the new reference to a file or a symbol."""

    def of_test(self, reference: Reference) -> tuple[Reference, bool] | None:
        """Return the new reference to a test, and whether the test itself is unchanged."""


def follow_renames(store: LessonStore) -> dict[str, Document]:
    """Return every page, with its links following the renames that are staged."""
    head = store.project.repo.head()
    if not head:
        return {}
    return relinked(store, Renames.staged(store, head))


def relinked(store: LessonStore, renames: RenameSource) -> dict[str, Document]:
    """Return every page, with its links following these renames."""
    pages = dict(store.documents)
    # From the bottom up, so that an edit moves no lesson that is still to come.
    for lesson in reversed(store.lessons):
        pages[lesson.path] = _relink_lesson(pages[lesson.path], lesson, renames)
    return pages


def _relink_lesson(page: Document, lesson: Lesson, renames: RenameSource) -> Document:
    for reference in lesson.code:
        if new_code := renames.of_code(reference):
            page = reference_edits.rename(page, lesson, reference, new_code)
    keeps_proof = True
    for reference in lesson.tests:
        if renamed := renames.of_test(reference):
            new_test, is_unchanged = renamed
            page = reference_edits.rename(page, lesson, reference, new_test)
            if not is_unchanged:
                keeps_proof = False
    if keeps_proof:
        return page
    # A verdict on one test says nothing of another that merely took its place.
    return apply_edit(
        page, reference_edits.reread_lesson(page, lesson), Edit(fields={Field.PROOF: ""})
    )


class Renames:
    """The renames that one change made."""

    def __init__(
        self,
        project: Project,
        old: Files,
        new: Files,
        changes: Sequence[FileChange],
        touched: Set[str],
    ) -> None:
        """`touched` names the files to which a symbol or a test may have moved."""
        self._old_files = old
        self._new_files = new
        self._before = Resolver(project, old)
        self._after = Resolver(project, new)
        self._touched = sorted(filter(is_supported, touched))
        self._new_paths = {}
        for change in changes:
            if change.old_path != change.path:
                self._new_paths[change.old_path] = change.path

    @classmethod
    def staged(cls, store: LessonStore, head: str) -> Renames:
        """Return the renames that are not committed yet. Git sees a file's only once staged."""
        repo = store.project.repo
        changes = history.staged_changes(repo.git, head, repo.index_env)
        old = StoredFiles.of_tree(repo.git, head)
        return cls(store.project, old, store.files, changes, repo.uncommitted())

    @classmethod
    def in_commit(cls, project: Project, commit: str) -> Renames:
        """Return the renames that a commit made."""
        git = project.repo.git
        parent = f"{commit}^"
        changes = history.changes(git, parent, commit, renames=True)
        old = StoredFiles.of_tree(git, parent)
        new = StoredFiles.of_tree(git, commit)
        return cls(project, old, new, changes, {change.path for change in changes})

    def of_code(self, reference: Reference) -> Reference | None:
        """Return the likeliest new reference to a file or a symbol, if the change broke it."""
        if not self._after.code(reference).problem:
            return None
        old_path = self._before.path(reference.path)
        if not old_path:
            return None
        new_path = self._new_path(old_path)
        name = reference.name
        if name:
            name = self._new_symbol_name(name, old_path, new_path)
            if self._after.code(Reference(new_path, name)).problem:
                new_path, name = self._new_home(old_path, name) or (new_path, name)

        if new_path == old_path:
            return Reference(reference.path, name)  # as briefly as its author wrote it
        if reference.path.endswith("/"):
            return Reference(new_path + "/", name)
        return Reference(new_path, name)

    def of_test(self, reference: Reference) -> tuple[Reference, bool] | None:
        """Return the new reference to a test, and whether the test itself is unchanged."""
        if not self._after.test(reference).problem:
            return None
        old_ids = self._before.test(reference).ids
        if len(old_ids) != 1:
            return None
        old = TestId.parse(old_ids[0])
        old_test = read_tests(old.path, self._old_files.read(old.path)).get(old_ids[0])
        if old_test is None:
            # It is a whole file, a group, or in a language that we cannot parse.
            if old.path in self._new_paths:
                return Reference(self._new_paths[old.path], reference.name), True
            return None

        new_id = successors.successor_of_test(old_ids[0], old_test, self._new_tests)
        if new_id is None:
            return None
        # The part that did not change stays as its author wrote it.
        new = TestId.parse(new_id)
        path, name = reference.path, reference.name
        if new.path != old.path:
            path = new.path
        if new.name != old.name:
            name = new.name
        is_unchanged = self._new_tests[new_id].full_digest == old_test.full_digest
        return Reference(path, name), is_unchanged

    @cached_property
    def _new_tests(self) -> dict[str, TestCase]:
        """The tests that the change added, by their full ids."""
        files = []
        for path in filter(is_supported, self._touched):
            old, new = self._old_files.read_to_parse(path), self._new_files.read_to_parse(path)
            files.append((path, old, new))
        return successors.new_tests(files)

    def _new_path(self, old_path: str) -> str:
        """Return where a file or a folder now is. A folder moved if its files went to one place."""
        if old_path in self._new_paths:
            return self._new_paths[old_path]
        new_folders = set()
        for old_file, new_file in self._new_paths.items():
            if old_file.startswith(old_path + "/"):
                new_folders.add(new_file.removesuffix(old_file.removeprefix(old_path)))
        if len(new_folders) == 1 and not self._new_files.exists(old_path):
            return new_folders.pop()
        return old_path

    def _new_symbol_name(self, symbol: str, old_path: str, new_path: str) -> str:
        old = read_outline(old_path, self._old_files.read(old_path))
        new = read_outline(new_path, self._new_files.read(new_path))
        if successor := successors.successor_of_symbol(symbol, old, new):
            return successor
        return symbol

    def _new_home(self, old_path: str, symbol: str) -> tuple[str, str] | None:
        """Return the file and the name of the one new definition that a symbol has become.

        It has the same name, or that name in another class, or the same statements.
        """
        old_body = _body(self._old_files, old_path, symbol)
        same_name, same_last_name, same_body = [], [], []
        for path in filter(is_supported, self._touched):
            for name in _symbols(self._new_files, path) - _symbols(self._old_files, path):
                if name == symbol:
                    same_name.append((path, name))
                if name.rpartition(".")[2] == symbol.rpartition(".")[2]:
                    same_last_name.append((path, name))
                if old_body and _body(self._new_files, path, name) == old_body:
                    same_body.append((path, name))
        for homes in (same_name, same_last_name, same_body):
            if len(homes) == 1:
                return homes[0]
        return None


def _symbols(files: Files, path: str) -> set[str]:
    outline = read_outline(path, files.read_to_parse(path))
    if outline is None:
        return set()
    return set(outline.symbols)


def _body(files: Files, path: str, symbol: str) -> list[str]:
    """Return the tokens of a function's statements, with its variables numbered, not named."""
    (routines,) = read_routines((path, files.read(path)))
    if symbol not in routines:
        return []
    body = routines[symbol].body
    numbers: dict[str, str] = {}
    tokens = []
    for statement in body.statements:
        if statement.declares or statement.tokens == END or statement.tokens[0] == "@":
            continue
        for token in statement.tokens:
            if token in body.locals:
                numbers.setdefault(token, f"${len(numbers)}")
            tokens.append(numbers.get(token, token))
    if len(tokens) < _FEWEST_TOKENS:
        return []
    return tokens
