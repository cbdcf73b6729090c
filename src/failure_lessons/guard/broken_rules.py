"""Run the lessons' detectors on the code that a change adds."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

from failure_lessons import limits
from failure_lessons.git import history
from failure_lessons.git.files import SUBMODULE, SYMLINK, TreeEntry, read_blobs
from failure_lessons.git.history import FileChange
from failure_lessons.guard.difference import Difference
from failure_lessons.guard.lesson_changes import LessonChange
from failure_lessons.languages.statements import is_minified
from failure_lessons.markdown.inline import code
from failure_lessons.store.lesson import Detector, Lesson
from failure_lessons.store.pages.detectors import on_one_line
from failure_lessons.syntax.grammars import grammar_of

if TYPE_CHECKING:
    from failure_lessons.detectors.violations import ReadOldFiles, Violation
    from failure_lessons.syntax.tree import SourceFile


class BrokenRules:
    """Finds the violations in one change. It reads only files in a language that has a detector."""

    def __init__(
        self, difference: Difference, lessons: Sequence[LessonChange], *, is_push: bool = False
    ) -> None:
        self._difference = difference
        self._is_push = is_push
        self._languages: set[str] = set()
        for change in lessons:
            for detector in _version_to_enforce(change).detectors:
                self._languages.add(detector.language)

    def of_lesson(self, change: LessonChange) -> list[Violation]:
        """Return the new code that one lesson's detectors match."""
        lesson = _version_to_enforce(change)
        if not lesson.detectors:
            return []
        if change.new is None and self._was_merged(lesson):
            return []
        from failure_lessons.detectors.violations import find_violations

        store = self._difference.lessons_before
        if lesson is change.new:
            store = self._difference.lessons_after
        violations = find_violations(store, lesson, self._new_files, self._parents)
        if not self._is_push:
            return violations
        # A push may hold any amount of history. What is older than a detector is an old place.
        for detector in {violation.detector for violation in violations}:
            if later := self._since_added(change, detector):
                newer = BrokenRules(later, [change]).of_lesson(change)
                violations = [one for one in violations if one.detector != detector or one in newer]
        return violations

    def _since_added(self, change: LessonChange, detector: Detector) -> Difference | None:
        """Return the part of the range from the commit that added a detector, if one of it did."""
        difference = self._difference
        if difference.end is None or (change.old and detector in change.old.detectors):
            return None
        git = difference.project.repo.git
        written = on_one_line(detector.pattern)
        commit = history.first_to_mention(git, difference.end, change.latest.path, code(written))
        if commit is None or not commit.parents:
            return None
        if history.is_ancestor(git, commit.oid, difference.start):
            return None
        return difference.since(commit.parents[0])

    def _was_merged(self, deleted: Lesson) -> bool:
        """Return whether another lesson now has a deleted one's detectors, and speaks for it."""
        lessons = self._difference.lessons_after.lessons
        return any(set(deleted.detectors) <= set(lesson.detectors) for lesson in lessons)

    @cached_property
    def _new_files(self) -> list[SourceFile]:
        changes = self._readable(self._difference.changes)
        files = self._read({change.path: change.new for change in changes})
        # Nobody writes a bundle, or can put a comment into one.
        return [file for file in files if not is_minified(file.text.encode())]

    @cached_property
    def _parents(self) -> list[ReadOldFiles]:
        """The code before the change. What a staged merge brings in is not new either."""
        repo = self._difference.project.repo
        parents: list[ReadOldFiles] = [cache(partial(self._old_files, self._difference.changes))]
        if self._difference.end is None and repo.operation() == "merge":
            parents.append(cache(self._files_being_merged))
        return parents

    def _files_being_merged(self) -> list[SourceFile]:
        repo = self._difference.project.repo
        changes = history.staged_changes(repo.git, "MERGE_HEAD", repo.index_env)
        differing = {change.path for change in changes}
        same = [file for file in self._new_files if file.path not in differing]
        paths = {file.path for file in self._new_files}
        return same + self._old_files([change for change in changes if change.path in paths])

    def _old_files(self, changes: Sequence[FileChange]) -> list[SourceFile]:
        return self._read({change.path: change.old for change in self._readable(changes)})

    def applies_to(self, change: FileChange) -> bool:
        """Return whether a file is in a detector's language, and is not plainly a bundle."""
        is_large = not limits.MINIFIED_CODE.allows(self._difference.sizes.get(change, 0))
        if is_large and ".min." in posixpath.basename(change.path):
            return False
        grammar = grammar_of(change.path)
        return grammar is not None and grammar.language in self._languages

    def _readable(self, changes: Iterable[FileChange]) -> list[FileChange]:
        """Return the edits that a detector can match, unless they are too large."""
        readable = []
        for change in changes:
            size = self._difference.sizes.get(change, 0)
            if self.applies_to(change) and limits.CODE.allows(size):
                readable.append(change)
        return readable

    def _read(self, entries: dict[str, TreeEntry | None]) -> list[SourceFile]:
        from failure_lessons.syntax.tree import SourceFile

        oids = {}
        for path, entry in entries.items():
            if entry and entry.mode not in (SUBMODULE, SYMLINK):
                oids[path] = entry.oid
        blobs = read_blobs(self._difference.project.repo.git, set(oids.values()))

        files = []
        for path, oid in oids.items():
            grammar = grammar_of(path)
            if grammar and oid in blobs:
                files.append(SourceFile.of_bytes(path, blobs[oid], grammar))
        return files


def _version_to_enforce(change: LessonChange) -> Lesson:
    """Return the latest lesson, unless it lost all its detectors: that must hide nothing."""
    if change.old and change.old.in_force and not change.latest.detectors:
        return change.old
    return change.latest
