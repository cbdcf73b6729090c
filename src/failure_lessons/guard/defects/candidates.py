"""Pick the defect patches that a change may bring back.

Rebuilding and parsing the files of a thousand patches is too slow for a commit hook. So a patch is
looked at closely only if it passes two quick tests, which compare nothing but words:

1. The change edits one of its files. Or the patch no longer fits its files, and one of its lines
   comes or goes in another file, to which the fix may have moved.
2. A statement that the change adds, removes or moves has half the words of one of its lines.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Sequence, Set
from dataclasses import dataclass
from itertools import product

from failure_lessons import limits
from failure_lessons.git import diffs
from failure_lessons.git.history import FileChange
from failure_lessons.git.process import encode
from failure_lessons.guard.defects.similarity import body_of, count_neighbours, statements_in
from failure_lessons.guard.difference import Difference
from failure_lessons.guard.lesson_changes import LessonChange
from failure_lessons.guard.patch_index import DefectPatch, patches_under, read_patches, words_of
from failure_lessons.guard.related_code import RelatedCode
from failure_lessons.languages.file_kinds import FileKind
from failure_lessons.languages.statements import is_text
from failure_lessons.store.defects import LinkedFix
from failure_lessons.store.lesson import Lesson

#: The words of a line or of a statement, in any order.
_Words = frozenset[bytes]
_NO_WORDS: _Words = frozenset()


@dataclass(frozen=True)
class ReturnedDefect:
    """Where a change brings a defect back."""

    path: str
    line: int
    #: If not, only part of the fix is undone, or something else may now do its job.
    is_certain: bool


class CandidatePatches:
    """The defect patches that one change may bring back."""

    def __init__(self, difference: Difference, related_code: RelatedCode) -> None:
        self._difference = difference
        self._related_code = related_code
        self._statements: dict[FileChange, set[_Words]] = {}
        self._stored: dict[str, list[DefectPatch]] = {}
        for patch in _patches_in_changed_code(difference):
            self._stored.setdefault(patch.path, []).append(patch)

    @property
    def paths(self) -> Collection[str]:
        """The paths of the stored patches that pass the first test."""
        return self._stored.keys()

    def of_lesson(self, change: LessonChange) -> list[DefectPatch]:
        """Return those of one lesson's patches that pass the first test and may pass the second."""
        difference = self._difference
        patches = []
        for fix in change.fixes():
            path = fix.patch_path
            if path in difference.before.entries or path in difference.after.entries:
                patches += self._stored.get(path, [])
            elif patch := self._patch_from_history(change.old or change.latest, fix):
                patches.append(patch)
        # A close look at a patch's own files costs less than to parse all the others for this test.
        if patches and len(difference.source_changes) > 1:
            return patches
        return list(filter(self.resembles_change, patches))

    def resembles_change(self, patch: DefectPatch) -> bool:
        """Return whether a patch passes the second test. Its own files are tried first."""
        lines = set()
        for file in patch.files:
            lines |= _word_sets(file.lines)
        own_paths = set(patch.file_paths)
        changes = sorted(
            self._difference.source_changes, key=lambda change: change.old_path not in own_paths
        )
        seen: set[_Words] = set()
        for change in self._difference.preloading(changes):
            statements = self._changed_statements(change) - seen
            for line, statement in product(lines, statements - {_NO_WORDS}):
                if 2 * len(line & statement) >= min(len(line), len(statement)):
                    return True
            seen |= statements
        # A statement without words matches anything, so it is a last resort.
        return bool(lines) and seen == {_NO_WORDS}

    def _changed_statements(self, change: FileChange) -> set[_Words]:
        """Return the words of each statement that comes, goes or gets a new neighbour in a file."""
        if change not in self._statements:
            found = self._statements[change] = set()
            for edit in self._difference.routine_edits_in(change):
                old = count_neighbours(body_of(edit.old))
                new = count_neighbours(body_of(edit.new))
                for statement in statements_in((old - new) + (new - old)):
                    found.add(_word_set(encode(" ".join(statement))))
        return self._statements[change]

    def _patch_from_history(self, lesson: Lesson, linked: LinkedFix) -> DefectPatch | None:
        """Return the reverse of a fix's commits, for a fix that has no stored patch."""
        if not linked.commits:
            return None
        # This takes several calls of git, so a lesson that is about other code is passed over.
        if lesson.code and not self._related_code.closest_edit(lesson):
            return None
        from failure_lessons.fixes.fix import recorded_fix
        from failure_lessons.fixes.patches import read_patch

        project = self._difference.project
        fix = recorded_fix(project, linked.commits)
        if fix is None or fix.base is None:
            return None
        ends = [(fix.tip, fix.base)]
        if fix.is_picked:  # other work lies between its commits
            ends = [(commit.oid, commit.parents[0]) for commit in fix.commits]
        files = []
        for fixed, broken in ends:
            files += read_patch(diffs.patch(project.repo.git, fixed, broken))
        sources = [file for file in files if project.kinds.of(file.path) is FileKind.SOURCE]
        return DefectPatch(linked.patch_path, sources)


def _patches_in_changed_code(difference: Difference) -> list[DefectPatch]:
    """Return the patches that pass the first test: as they were, and as the change writes them."""
    index = difference.patches
    in_edited_files = patches_under(index.by_file, difference.paths)
    found = index.load(in_edited_files)

    folder = f"{difference.project.directory}/defects/"
    written = [path for path in difference.new_paths if path.startswith(folder)]
    elsewhere = []
    for patch in read_patches(difference.after, written):
        if difference.paths.isdisjoint(patch.file_paths):
            elsewhere.append(patch)
        else:
            found.append(patch)
    others = index.pickled.keys() - in_edited_files
    return found + _moved_patches(difference, others, elsewhere)


def _moved_patches(
    difference: Difference, stored: Set[str], written: Sequence[DefectPatch]
) -> list[DefectPatch]:
    """Return the patches that no longer fit, and one of whose lines comes or goes in the change."""
    edited = [change for change in difference.source_changes if change.old]
    if not edited or not (stored or written):
        return []
    index = difference.patches
    # Either question can rule a patch out, so the one that takes less reading is asked first.
    if limits.CODE.allows(sum(difference.sizes[change] for change in edited)):
        lines = _changed_lines(difference, edited)
        sharing = stored & patches_under(index.by_line, lines)
        unfit = _unfit(difference, [*index.load(sharing), *written])
    else:
        unfit = _unfit(difference, [*index.load(stored), *written])
        if not unfit:
            return []
        lines = _changed_lines(difference, edited)
    return [patch for patch in unfit if _shares_a_line(patch, lines)]


def _shares_a_line(patch: DefectPatch, lines: Set[bytes]) -> bool:
    return any(not lines.isdisjoint(map(words_of, file.lines)) for file in patch.files)


def _unfit(difference: Difference, patches: Sequence[DefectPatch]) -> list[DefectPatch]:
    """Return the patches that do not apply before the change. The others' fixes have not moved."""
    paths = []
    for patch in patches:
        paths += patch.file_paths
    contents = difference.before.read_within(limits.DOCUMENT, paths)
    unfit = []
    for patch in patches:
        if not all(file.applied_to(contents.get(file.path, b"")) for file in patch.files):
            unfit.append(patch)
    return unfit


def _changed_lines(difference: Difference, edited: Sequence[FileChange]) -> set[bytes]:
    """Return the words of each line that comes or goes in these files."""
    found = set()
    for change in filter(difference.is_compared, difference.preloading(edited)):
        old = _count_lines(difference.before.read(change.old_path))
        new = _count_lines(difference.after.read(change.path))
        for line in (old - new) + (new - old):
            words = words_of(line)
            if b" " in words:  # a lone `else` or `return` is no sign of anything
                found.add(words)
    return found


def _word_sets(lines: Iterable[bytes]) -> set[_Words]:
    """Return the words of each line. One without words matches anything, so it is a last resort."""
    found = set(map(_word_set, lines))
    if len(found) > 1:
        found.discard(_NO_WORDS)
    return found


def _word_set(line: bytes) -> _Words:
    return frozenset(words_of(line).split())


def _count_lines(content: bytes | None) -> Counter[bytes]:
    if content and is_text(content):
        return Counter(content.splitlines())
    return Counter()
