"""The whole files that a fix changed, with the defect and without it.

A hunk alone cannot be parsed, so whatever works on syntax starts here. Only files that have a
grammar are read. Nothing is run or written.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from failure_lessons import limits
from failure_lessons.fixes.file_patch import FilePatch, stripped_lines
from failure_lessons.fixes.fix import Fix, recorded_fix
from failure_lessons.fixes.hunks.edited_file import EditedFile
from failure_lessons.fixes.hunks.parts import Guard
from failure_lessons.fixes.patches import read_parts, read_patch
from failure_lessons.git import history
from failure_lessons.git.files import Files, TreeEntry, read_blobs_to_parse
from failure_lessons.git.process import Git
from failure_lessons.languages.file_kinds import FileKind
from failure_lessons.languages.statements import limit_passed_by
from failure_lessons.store.defects import LinkedFix
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.project import Project
from failure_lessons.syntax.grammars import grammar_of
from failure_lessons.syntax.tree import SourceFile


@dataclass(frozen=True)
class FilePair:
    """One file before a fix and after it. It is empty on a side where it does not exist."""

    broken: SourceFile
    fixed: SourceFile


def file_pair(path: str, broken: bytes, fixed: bytes) -> FilePair | None:
    """Return two versions of a file, or None if it has no grammar or is too large to parse."""
    grammar = grammar_of(path)
    if grammar is None or limit_passed_by(broken) or limit_passed_by(fixed):
        return None
    return FilePair(
        SourceFile.of_bytes(path, broken, grammar), SourceFile.of_bytes(path, fixed, grammar)
    )


def files_of_fix(project: Project, fix: Fix, git: Git | None = None) -> list[FilePair]:
    """Return what a fix's commits changed, apart from tests. `git` may see further trees."""
    git = git or project.repo.git
    if fix.base is None:
        return []
    ends = [(fix.base, fix.tip)]
    if fix.is_picked:  # other work lies between its commits
        ends = [(commit.parents[0], commit.oid) for commit in fix.commits]

    changes = []
    oids: set[str] = set()
    for start, end in ends:
        for change in history.changes(git, start, end, renames=True):
            is_test = project.kinds.of(change.path) is FileKind.TEST
            if grammar_of(change.path) and not is_test and change.old != change.new:
                changes.append(change)
                oids.update(entry.oid for entry in (change.old, change.new) if entry)
    blobs = read_blobs_to_parse(git, oids)

    pairs = []
    for change in changes:
        broken, fixed = _content(change.old, blobs), _content(change.new, blobs)
        if broken is not None and fixed is not None:
            pairs.append(file_pair(change.path, broken, fixed))
    return list(filter(None, pairs))


def _content(entry: TreeEntry | None, blobs: Mapping[str, bytes]) -> bytes | None:
    """Return one side of a change. It is empty for no file, and None if it was not read."""
    if entry is None:
        return b""
    return blobs.get(entry.oid)


def files_of_patch(git: Git, today: Files, defect_file: bytes) -> list[FilePair]:
    """Return what a stored defect changes, without the parts that no test was seen to need."""
    unneeded: set[str] = set()
    for part in read_parts(defect_file):
        if part.guard is Guard.UNGUARDED:
            unneeded.update(part.edits)

    pairs = []
    for patch in read_patch(defect_file):
        if not grammar_of(patch.path):
            continue
        for content in _fixed_versions(git, today, patch):
            if limit_passed_by(content):
                break
            broken = patch.applied_to(content)
            if broken is None:
                continue
            # Applying the patch strips the lines, which must not show as a difference.
            fixed = b"\n".join(stripped_lines(content))
            if unneeded:
                edited = EditedFile(patch.path, fixed, broken)
                needed = [edit for edit in edited.edits if edit.digest not in unneeded]
                broken = edited.reverted(needed)
            pairs.append(file_pair(patch.path, broken, fixed))
            break
    return list(filter(None, pairs))


def versions_of(store: LessonStore, linked: LinkedFix) -> Iterator[list[FilePair]]:
    """Yield the files of a lesson's fix: by its stored defect, and then by its commits.

    What this clone cannot rebuild is left out.
    """
    project = store.project
    defect_file = store.files.read(linked.patch_path)
    if defect_file and (pairs := files_of_patch(project.repo.git, store.files, defect_file)):
        yield pairs
    fix = recorded_fix(project, linked.commits)
    if fix and (pairs := files_of_fix(project, fix)):
        yield pairs


def _fixed_versions(git: Git, today: Files, patch: FilePatch) -> Iterator[bytes]:
    """Yield the versions of a file that its patch may fit, the most exact first."""
    if patch.creates_file:
        yield b""
    if patch.blob:  # a squash, a rebase or a shallow clone may lack it
        yield from read_blobs_to_parse(git, [patch.blob]).values()
    yield from today.read_within(limits.CODE, [patch.path]).values()
