"""Take a fix out: build trees in which the defect is back and the tests are unchanged.

Only the program's files are reverted. `git revert` would also remove the regression test, and would
stop at a conflict in a changelog. Nothing here runs a test.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from failure_lessons.fixes.clues import Layout
from failure_lessons.fixes.defect import BadDefectError
from failure_lessons.fixes.fix import Fix
from failure_lessons.fixes.isolation import isolate
from failure_lessons.fixes.roles import (
    FileRole,
    Role,
    contents_of,
    paths_with,
    role_by_use,
    sort_changes,
)
from failure_lessons.git import history
from failure_lessons.git.files import SUBMODULE, SYMLINK, TreeEntry, read_blobs
from failure_lessons.git.history import FileChange
from failure_lessons.languages import (
    digest_of_doctest,
    graft_doctests,
    graft_inline_tests,
    may_have_tests_in_source,
)
from failure_lessons.languages.file_kinds import FileKind
from failure_lessons.languages.manifests import with_release_of
from failure_lessons.scratch.trees import ScratchTrees
from failure_lessons.testid import TestId


@dataclass(frozen=True)
class TreePair:
    """A tree with the fix, and the same tree with the defect back."""

    fixed: str
    broken: str


def source_changes(trees: ScratchTrees, old: str, new: str) -> list[FileChange]:
    """Return the changes between two trees that are to source files."""
    found = []
    for change in history.changes(trees.git, old, new):
        is_submodule = any(entry and entry.mode == SUBMODULE for entry in (change.old, change.new))
        if trees.kind_of(change.path, new) is FileKind.SOURCE and not is_submodule:
            found.append(change)
    return found


def trees_at_fix(
    trees: ScratchTrees, fix: Fix, roles: Sequence[FileRole] | None = None
) -> TreePair | None:
    """Return the code at the fix commit, with the fix and without; None if its base is unknown.

    Without the `roles` that a proof has found, each file has the role that it seems to have.
    """
    fix = isolate(trees, fix)
    if fix.base is None:
        return None
    if roles is None:
        layout = Layout(trees, history.tree_of(trees.git, fix.tip))
        roles = sort_changes(layout, history.changes(trees.git, fix.base, fix.tip))
    return trees_without_files(trees, fix, paths_with(roles, Role.PROGRAM))


def trees_without_files(trees: ScratchTrees, fix: Fix, paths: Collection[str]) -> TreePair:
    """Return the code at the fix commit, with the fix's changes to some files and without."""
    fix = isolate(trees, fix)
    assert fix.base is not None
    fixed = history.tree_of(trees.git, fix.tip)
    entries = {}
    for change in history.changes(trees.git, fix.base, fixed):
        if change.path in paths:
            old = _with_new_release(trees, change)
            entries[change.path] = with_inline_tests(trees, change.path, old, change.new)
    return TreePair(fixed, trees.objects.edited(fixed, entries))


def _with_new_release(trees: ScratchTrees, change: FileChange) -> TreeEntry | None:
    """Return a file as it was, but for a release bump. That is no fix, unless it is all of it."""
    if not (change.old and change.new):
        return change.old
    old, new = contents_of(trees, change)
    content = with_release_of(change.path, old, new)
    if content in (old, new):
        return change.old
    return TreeEntry(change.old.mode, trees.objects.blob(content))


def trees_from_patch(trees: ScratchTrees, commit: str, patch: bytes) -> TreePair | None:
    """Return the code at a commit, without a defect patch and with; None if that does not fit."""
    fixed = history.tree_of(trees.git, commit)
    broken = trees.objects.patched(fixed, patch)
    if broken is None:
        return None
    return TreePair(fixed, broken)


def with_inline_tests(
    trees: ScratchTrees, path: str, code: TreeEntry | None, tests: TreeEntry | None
) -> TreeEntry | None:
    """Return the version `code` of a file, with the inline tests and doctests of `tests`."""
    if not (code and tests and may_have_tests_in_source(path)):
        return code
    source, donor = contents_of(trees, FileChange(path, code, tests, path))
    grafted = graft_doctests(path, graft_inline_tests(path, source, donor), donor)
    if grafted == source:
        return code
    return TreeEntry(code.mode, trees.objects.blob(grafted))


def refuse_unsafe_patch(trees: ScratchTrees, patch: bytes, tests: Sequence[str]) -> None:
    """Raise `BadDefectError` unless a patch changes source files of the repository, and no more."""
    paths = trees.objects.paths_in(patch)
    if not paths:
        raise BadDefectError("it is not a patch that git can read")
    for path in paths:
        parts = path.lower().replace("\\", "/").split("/")
        if path.startswith("/") or ".." in parts or ".git" in parts:
            raise BadDefectError(f"it leaves the repository ({path})")
        if trees.kind_of(path) is not FileKind.SOURCE:
            _refuse_unless_program(trees, path)

    broken = trees.objects.patched(trees.today, patch)
    if broken is None:
        return
    for change in history.changes(trees.git, trees.today, broken):
        if change.new and _is_link_to_outside(trees, change.path, change.new):
            raise BadDefectError(f"it makes a link that leaves the repository ({change.path})")
        if _changes_tests_in_source(trees, change.path, broken, tests):
            raise BadDefectError(f"it touches the tests in {change.path}")


def _changes_tests_in_source(
    trees: ScratchTrees, path: str, broken: str, tests: Sequence[str]
) -> bool:
    """Return whether a broken tree alters a file's inline tests, or a doctest among `tests`."""
    if not may_have_tests_in_source(path):
        return False
    today, patched = trees.files().read(path), trees.files(broken).read(path)
    if today is None or patched is None:
        return False
    for test in map(TestId.parse, tests):
        if test.path != path:
            continue
        examples = digest_of_doctest(test, patched)
        if examples and examples != digest_of_doctest(test, today):
            return True
    return graft_inline_tests(path, patched, today) != patched


def _refuse_unless_program(trees: ScratchTrees, path: str) -> None:
    """Refuse a file that is not named like source, unless a proof could find that it is source."""
    file = role_by_use(Layout(trees, trees.today), path)
    if file.role is Role.TEST:
        raise BadDefectError(f"it touches a test ({path})")
    if file.role is Role.OTHER and not file.is_in_doubt:
        raise BadDefectError(f"it touches a file that is not source ({path})")


def _is_link_to_outside(trees: ScratchTrees, path: str, entry: TreeEntry) -> bool:
    if entry.mode not in (SYMLINK, SUBMODULE):
        return False
    # A submodule has no blob to read, and always counts as leading outside.
    target = read_blobs(trees.git, [entry.oid]).get(entry.oid, b"/")
    return target.startswith(b"/") or target.split(b"/").count(b"..") > path.count("/")
