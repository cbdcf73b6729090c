"""The change that is judged: what is staged, or what a branch did since it forked.

Both sides are read from git's objects, so what is in the work tree makes no difference.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from failure_lessons import limits
from failure_lessons.errors import LessonsError
from failure_lessons.git import history
from failure_lessons.git.files import StoredFiles, TreeEntry, blob_sizes
from failure_lessons.git.history import FileChange
from failure_lessons.git.process import Git, literal
from failure_lessons.guard.lesson_index import LessonIndex
from failure_lessons.guard.patch_index import PatchIndex
from failure_lessons.languages import may_have_inline_tests, read_routines
from failure_lessons.languages.file_kinds import FileKind, is_code, looks_like_test
from failure_lessons.languages.statements import Routine, is_minified, limit_passed_by
from failure_lessons.links.resolver import Resolver
from failure_lessons.store.lesson import Lesson
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.project import DIRECTORY, Project

#: So many files are read with one call of git.
_BATCH = 200


class RoutineEdit(NamedTuple):
    """A routine before and after the change. It is None on a side where it does not exist."""

    old: Routine | None
    new: Routine | None

    @property
    def latest(self) -> Routine:
        """The new routine, or the old one if it was deleted."""
        if self.new:
            return self.new
        assert self.old is not None
        return self.old


class Difference:
    """The files and the lessons on both sides of a change, and the routines that it edits."""

    def __init__(
        self, project: Project, start: str, end: str | None, changes: Sequence[FileChange]
    ) -> None:
        self.project = project
        #: The commit that the change starts from.
        self.start = start
        #: The commit that it ends at, or None if it is only staged.
        self.end = end
        self.changes = changes
        self.new_paths = [change.path for change in changes]
        #: Every path that the change touches. A file that moves has two.
        self.paths = {*_old_paths(changes), *self.new_paths}
        #: The changes to files that were there before, apart from the lessons.
        self.by_old_path: dict[str, FileChange] = {}
        for change in changes:
            if change.old and not self.is_in_lessons(change.old_path):
                self.by_old_path[change.old_path] = change

        git = project.repo.git
        self.before = StoredFiles.of_tree(git, start)
        self.after = StoredFiles(git, _entries_after(self.before, changes))
        #: Finds what the lessons link, as it was before the change.
        self.resolver = Resolver(project, self.before)
        self.lessons_before = LessonStore(project, self.before)
        self.lessons_after = self.lessons_before
        #: Whether the change touches the directory of lessons.
        self.changes_lessons = any(map(self.is_in_lessons, self.paths))
        if self.changes_lessons:
            self.lessons_after = LessonStore(project, self.after)

        #: The size of each edited file, on the side where it is larger.
        self.sizes = _sizes_of_edits(git, changes)
        self._edits_by_file: dict[FileChange, list[RoutineEdit]] = {}

    @cached_property
    def patches(self) -> PatchIndex:
        """The defect patches as they were before the change."""
        return PatchIndex.of_commit(self.project, self.before)

    @cached_property
    def lesson_index(self) -> LessonIndex:
        """The lessons as they were before the change."""
        return LessonIndex.of_commit(self.project, self.before)

    def store_of(self, pages: Collection[str]) -> LessonStore:
        """Return a store of a few pages as they are after the change, which reads no other."""
        return LessonStore(self.project, self.after, sorted(pages))

    @cached_property
    def source_changes(self) -> list[FileChange]:
        """The edits to source that a fix may be in, or move to. None of them is read for this.

        A file with a stored defect counts as source. So does data, unless there is too much of it.
        """
        sources = []
        data = set()
        for change in self.sizes:
            is_source = self.project.kinds.of(change.path) is FileKind.SOURCE
            is_patched = change.old and change.old_path in self.patches.by_named_file
            if (is_source or is_patched) and self._is_within_limits(change):
                sources.append(change)
                if not (is_code(change.path) or _extension(change.path) in self._fixed_extensions):
                    data.add(change)
        if limits.CODE.allows(sum(map(self.sizes.__getitem__, data))):
            return sources
        return [one for one in sources if one not in data or self.is_named_by_a_lesson(one)]

    @cached_property
    def _fixed_extensions(self) -> set[str]:
        """The extensions of the files in which the stored defects change lines."""
        return set(map(_extension, self.patches.by_file))

    def _is_within_limits(self, change: FileChange) -> bool:
        """Return whether a file may be compared, going by its size alone."""
        size = self.sizes.get(change, 0)
        if limits.UNNAMED_CODE.allows(size):
            return True
        return limits.CODE.allows(size) and self.is_named_by_a_lesson(change)

    def is_compared(self, change: FileChange) -> bool:
        """Return whether a file's statements are read, which is slow for bundles and the like."""
        if not self._is_within_limits(change) or self.limit_passed_by(change):
            return False
        content = self.after.read(change.path) or self.before.read(change.old_path)
        return not is_minified(content or b"") or self.is_named_by_a_lesson(change)

    def limit_passed_by(self, change: FileChange) -> limits.Limit | None:
        """Return the limit that keeps either version of a file from being parsed, if one does."""
        size = self.sizes.get(change, 0)
        if limits.MINIFIED_CODE.allows(size):
            return None
        if not limits.CODE.allows(size):
            return limits.CODE
        old = self.before.read(change.old_path) or b""
        new = self.after.read(change.path) or b""
        return limit_passed_by(old) or limit_passed_by(new)

    def is_named_by_a_lesson(self, change: FileChange) -> bool:
        """Return whether a stored defect changes a file, or a lesson links it or a test in it."""
        path = change.old_path
        return path in self.patches.by_named_file or path in self._linked_paths

    @cached_property
    def _linked_paths(self) -> set[str]:
        """Every changed file that a lesson links, and some others."""
        paths = set()
        for lesson in self.lesson_index.linking(self.paths):
            paths |= self.paths_linked_by(lesson)
        return paths

    def paths_linked_by(self, lesson: Lesson) -> set[str]:
        """Return the files and folders of a lesson's code and tests, from before the change."""
        paths = set()
        for reference in (*lesson.code, *lesson.tests):
            if path := self.resolver.path(reference.path):
                paths.add(path)
        return paths

    @classmethod
    def staged(cls, project: Project, head: str) -> Difference:
        """Return what the next commit would change."""
        git, env = project.repo.git, project.repo.index_env
        # Git lists a file with an unresolved conflict as if it were deleted.
        unmerged = set()
        for row in git.fields("ls-files", "-uz", env=env):
            _, path = row.split("\t", maxsplit=1)
            unmerged.add(path)
        staged = history.staged_changes(git, head, env)
        changes = [change for change in staged if change.path not in unmerged]
        if not _knows_lessons_directory(project):
            project = _locate_lessons(project, _old_paths(changes))
        return cls(project, head, None, changes)

    @classmethod
    def of_range(cls, project: Project, span: str) -> Difference:
        """Return what B did since it forked from A, given ``A..B``. A missing end means HEAD."""
        if not span:
            raise LessonsError("the range is empty. Give it as BASE..HEAD.")
        git = project.repo.git
        base_name, _, end_name = span.partition("..")
        base = _resolve_commit(project, base_name or "HEAD")
        end = _resolve_commit(project, end_name.removeprefix(".") or "HEAD")
        start = history.merge_base(git, base, end)
        if start is None:
            raise LessonsError(
                "the ends of the range share no history. Fetch more (`git fetch --unshallow`), "
                "or give another range."
            )
        changes = history.changes(git, start, end, renames=True)
        if not _knows_lessons_directory(project):
            files_at_end = StoredFiles.of_tree(git, end)
            project = _locate_lessons(project, [*files_at_end.entries, *_old_paths(changes)])
        return cls(project, start, end, changes)

    def since(self, commit: str) -> Difference:
        """Return the part of a range that follows one of its commits."""
        assert self.end is not None
        changes = history.changes(self.project.repo.git, commit, self.end, renames=True)
        return Difference(self.project, commit, self.end, changes)

    def new_patches_by_commit(self) -> dict[str, list[str]]:
        """Return the defect patches that a range adds, under the commit that first added each."""
        if self.end is None:
            return {}
        git = self.project.repo.git
        span = f"{self.start}..{self.end}"
        patches: dict[str, list[str]] = {}
        for change in self.changes:
            if change.old or not change.path.startswith(f"{self.project.directory}/defects/"):
                continue
            commits = git.text("rev-list", span, "--", *literal([change.path])).split()
            if commits:
                patches.setdefault(commits[-1], []).append(change.path)
        return patches

    def is_in_lessons(self, path: str) -> bool:
        """Return whether a path is in the directory of lessons."""
        return path.startswith(self.project.directory + "/")

    def test_changes(self) -> list[FileChange]:
        """Return the changes to files that may hold tests, and are not too large to parse."""
        found = []
        for change in self.changes:
            is_test_file = self.project.kinds.of(change.path) is FileKind.TEST
            is_small = limits.CODE.allows(self.sizes.get(change, 0))
            if is_small and (is_test_file or may_have_inline_tests(change.path)):
                found.append(change)
        return found

    def preload(self, changes: Sequence[FileChange]) -> None:
        """Read both sides of these files with two calls of git, rather than two for each."""
        self.before.read_all(_old_paths(changes))
        self.after.read_all(change.path for change in changes)

    def preload_linked(self) -> None:
        """Read the changed files that lessons name, if there are enough for that to save time."""
        if len(self.by_old_path) > 1:
            named = filter(self.is_named_by_a_lesson, self.by_old_path.values())
            self.preload(list(filter(self._is_within_limits, named)))

    def preloading(self, changes: Sequence[FileChange]) -> Iterator[FileChange]:
        """Yield some changes, and read those that may be compared a little ahead of their use."""
        for start in range(0, len(changes), _BATCH):
            batch = changes[start : start + _BATCH]
            self.preload(list(filter(self._is_within_limits, batch)))
            yield from batch

    def versions(self, old_path: str) -> list[tuple[str, bytes | None]]:
        """Return a file's path and content before the change and after it, following a rename."""
        new_path = old_path
        if old_path in self.by_old_path:
            new_path = self.by_old_path[old_path].path
        old, new = self.before.read_to_parse(old_path), self.after.read_to_parse(new_path)
        return [(old_path, old), (new_path, new)]

    def routine_edits(self) -> Iterator[RoutineEdit]:
        """Yield the routines that change in all source files. Each file is parsed in its turn."""
        for change in self.preloading(self.source_changes):
            yield from self.routine_edits_in(change)

    def routine_edits_in(self, change: FileChange) -> list[RoutineEdit]:
        """Return the routines of one file that change in more than comments and formatting."""
        if change not in self._edits_by_file:
            self._edits_by_file[change] = self._compare_routines(change)
        return self._edits_by_file[change]

    def _compare_routines(self, change: FileChange) -> list[RoutineEdit]:
        if change not in self.sizes or not self.is_compared(change):
            return []
        old, new = read_routines(
            (change.old_path, self.before.read(change.old_path)),
            (change.path, self.after.read(change.path)),
        )
        edits = []
        for name in {**new, **old}:
            if name not in old or not old[name].has_same_code(new.get(name)):
                edits.append(RoutineEdit(old.get(name), new.get(name)))
        return edits


def _sizes_of_edits(git: Git, changes: Sequence[FileChange]) -> dict[FileChange, int]:
    oids = {}
    for change in changes:
        if change.old != change.new:  # otherwise it was only renamed
            oids[change] = [entry.oid for entry in (change.old, change.new) if entry]
    sizes = blob_sizes(git, set(chain.from_iterable(oids.values())))
    return {change: max(sizes.get(oid, 0) for oid in sides) for change, sides in oids.items()}


def _extension(path: str) -> str:
    return posixpath.splitext(path)[1]


def _old_paths(changes: Sequence[FileChange]) -> list[str]:
    return [change.old_path for change in changes]


def _entries_after(before: StoredFiles, changes: Sequence[FileChange]) -> dict[str, TreeEntry]:
    """Return the tree that results from the changes."""
    entries = dict(before.entries)
    for change in changes:
        entries.pop(change.old_path, None)
    for change in changes:
        if change.new:
            entries[change.path] = change.new
    return entries


def _resolve_commit(project: Project, name: str) -> str:
    git = project.repo.git
    if commit := history.resolve(git, name):
        return commit
    step = "Check the name"
    if history.is_shallow(git):
        step = "Fetch it (`git fetch --unshallow`)"
    shown = " ".join(name.split())
    raise LessonsError(f"`{shown}` is not a commit in this repository. {step} and try again.")


def _knows_lessons_directory(project: Project) -> bool:
    """Return whether the work tree or the settings show where the lessons are."""
    return (project.top / project.directory).exists() or bool(project.settings.directory)


def _locate_lessons(project: Project, paths: Sequence[str]) -> Project:
    """Return the project with the directory of lessons that is among `paths`, if one is.

    This finds the lessons that a change deletes, or that only another branch has.
    """
    folder = rf"(?P<folder>{re.escape(project.folder)}(?:.*/)?)"
    index = re.compile(rf"(?P<directory>{folder}{DIRECTORY})/lessons-index\.md$", re.IGNORECASE)
    for path in sorted(paths, key=len):
        match = index.match(path)
        if match and not looks_like_test(match["directory"] + "/"):
            return project._replace(folder=match["folder"], directory=match["directory"])
    return project
