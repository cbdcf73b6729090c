"""The trees of a repository: those that it holds, and those that a proof builds from them.

A tree is git's snapshot of all files, named by its hash. New trees are written to a temporary
object store, so the user's repository is only ever read. Nothing here runs the project's code.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from failure_lessons.git.files import StoredFiles
from failure_lessons.git.history import tree_of
from failure_lessons.git.process import Git
from failure_lessons.languages import is_only_for_tests
from failure_lessons.languages.file_kinds import FileKind
from failure_lessons.scratch.objects import ScratchObjects
from failure_lessons.scratch.search import TreeSearch
from failure_lessons.scratch.temporary import scratch_directory
from failure_lessons.store.project import Project


@dataclass(frozen=True)
class ScratchTrees:
    """A project's trees, and the place where new ones are built."""

    project: Project
    #: The commit that is being judged.
    head: str
    #: The tree of today's code: that of `head`, or the work tree's for an uncommitted fix.
    today: str
    objects: ScratchObjects
    search: TreeSearch

    @property
    def git(self) -> Git:
        """A git that sees the new trees as well as the repository's own."""
        return self.objects.git

    def files(self, tree: str | None = None) -> StoredFiles:
        """Return the files of a tree; by default, today's."""
        return self.objects.files(tree or self.today)

    def kind_of(self, path: str, tree: str | None = None) -> FileKind:
        """Return whether a file is source, a test or neither, in a tree; by default, today's."""
        kind = self.project.kinds.of(path)
        if kind is not FileKind.SOURCE:
            return kind

        def read(other_path: str) -> bytes | None:
            return self.files(tree).read(other_path)

        # Rust can declare a module with any name to be for tests only.
        if is_only_for_tests(path, read):
            return FileKind.TEST
        return kind

    def with_work_tree(self) -> ScratchTrees:
        """Return these trees with the user's uncommitted changes as part of today's code."""
        return replace(self, today=self.objects.snapshot())


@contextmanager
def open_trees(project: Project) -> Iterator[ScratchTrees]:
    """Yield a project's trees. Those that were built are gone afterwards."""
    head = project.repo.require_head()
    with scratch_directory() as directory:
        objects = ScratchObjects(project.repo, directory)
        search = TreeSearch(project.repo, objects)
        yield ScratchTrees(project, head, tree_of(objects.git, head), objects, search)
