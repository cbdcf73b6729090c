"""Follow the staged renames of the files, symbols and tests that lessons link."""

from __future__ import annotations

from functools import cached_property

from failure_lessons.base.references import Resolver
from failure_lessons.base.store import Base
from failure_lessons.code import succession
from failure_lessons.code.outline import TestCase, has_outline, outline
from failure_lessons.git import history
from failure_lessons.git.files import StoredFiles
from failure_lessons.lesson import relinking
from failure_lessons.lesson.document import Document
from failure_lessons.lesson.model import Field, Lesson, Reference
from failure_lessons.lesson.splice import Edit, apply_edit


def follow_renames(base: Base) -> dict[str, Document]:
    head = base.project.repo.head()
    if head is None:
        return {}
    renames, pages = _Renames(base, head), dict(base.documents)
    for lesson in reversed(base.lessons):
        page, same_tests = pages[lesson.path], True
        for reference in lesson.code:
            if new := renames.of_code(reference):
                page = relinking.rename(page, lesson, reference, new)
        for reference in lesson.tests:
            if found := renames.of_test(reference):
                page = relinking.rename(page, lesson, reference, found[0])
                same_tests &= found[1]
        pages[lesson.path] = page if same_tests else _without_proof(page, lesson)
    return pages


def _without_proof(page: Document, lesson: Lesson) -> Document:
    """A verdict on one test says nothing of another that merely took its place."""
    return apply_edit(page, relinking.again(page, lesson), Edit(fields={Field.PROOF: ""}))


class _Renames:
    def __init__(self, base: Base, head: str) -> None:
        repo = base.project.repo
        self._old = StoredFiles.of_tree(repo.git, head)
        self._new = base.files
        self._then = Resolver(base.project, self._old)
        self._now = Resolver(base.project, self._new)
        self._changes = history.staged_changes(repo.git, head, repo.index_env)
        self._moved = {c.old_path: c.path for c in self._changes if c.old_path != c.path}
        self._unstaged = repo.uncommitted()

    @cached_property
    def _fresh(self) -> dict[str, TestCase]:
        paths = sorted(path for path in self._unstaged if has_outline(path))
        return succession.new_tests((p, self._old.read(p), self._new.read(p)) for p in paths)

    def _path(self, written: str) -> tuple[str, str] | None:
        """Where a file or a folder was, and where it is."""
        old = self._then.path(written)
        if old is None or old in self._moved:
            return (old, self._moved[old]) if old else None
        inside = {
            new.removesuffix(was[len(old) :])
            for was, new in self._moved.items()
            if was.startswith(old + "/") and not self._new.exists(old)
        }
        return old, inside.pop() if len(inside) == 1 else old

    def of_code(self, reference: Reference) -> Reference | None:
        paths = self._path(reference.path) if self._now.code(reference).problem else None
        if paths is None:
            return None
        old, new = paths
        outlines = outline(old, self._old.read(old)), outline(new, self._new.read(new))
        name = succession.renamed_symbol(reference.name or "", *outlines) or reference.name
        slash = "/" * reference.path.endswith("/")
        return Reference(reference.path if new == old else new + slash, name)

    def of_test(self, reference: Reference) -> tuple[Reference, bool] | None:
        """Today's reference, and whether the test itself is unchanged."""
        ids = self._then.test(reference).ids if self._now.test(reference).problem else ()
        if len(ids) != 1:
            return None
        path, _, name = ids[0].partition("::")
        was = succession.tests_in(path, self._old.read(path)).get(ids[0])
        if was is None:  # a whole file, a group, or a language that we cannot outline
            new = self._moved.get(path)
            return (Reference(new, reference.name), True) if new else None
        found = succession.successor(ids[0], was, self._fresh)
        if found is None:
            return None
        new_path, _, new_name = found.partition("::")
        now = Reference(
            reference.path if new_path == path else new_path,
            reference.name if new_name == name else new_name,
        )
        return now, self._fresh[found].reach == was.reach
