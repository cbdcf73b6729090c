"""Sort the files that a fix changed: only those that the program runs or reads are reverted.

To revert a test's own fixture makes a useless test fail, and to keep a module because it is called
`setup.py` makes a good one pass. So a path only suggests a role. Where the clues leave a doubt, a
proof takes the file away, runs the tests, and sorts it again by whose code missed it.
"""

from __future__ import annotations

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from failure_lessons import limits
from failure_lessons.fixes.clues import Layout, Side
from failure_lessons.git.files import SUBMODULE, StoredFiles, TreeEntry
from failure_lessons.git.history import FileChange
from failure_lessons.languages import language_of, manifests, may_have_inline_tests
from failure_lessons.languages.file_kinds import (
    FileKind,
    is_auto_loaded,
    is_code,
    is_compiled,
    is_tooling,
)
from failure_lessons.scratch.trees import ScratchTrees

#: For each file that was taken away, whose code failed for want of it. None if no test failed.
MissedBy = Mapping[str, Side | None]
_NOTHING_ELSE = "the fix can only be here"


class Role(StrEnum):
    """The part that a changed file plays in a fix."""

    #: The program runs or reads it. Only these files are reverted.
    PROGRAM = "program"
    #: A test, or a helper, fixture or expected output of one.
    TEST = "test"
    #: It may be the program's or the tests'. No verdict may depend on which.
    UNSURE = "unsure"
    #: Only the number of the release changed in it.
    RELEASE = "release"
    #: It changes what is installed or checked out beside the project, which no revert undoes.
    DEPENDENCY = "dependency"
    #: Documentation and tooling.
    OTHER = "other"


@dataclass(frozen=True)
class FileRole:
    """The role of one file, with the reason as a phrase."""

    path: str
    role: Role
    why: str
    #: A run without the file may change its role.
    is_in_doubt: bool = False


def sort_changes(
    layout: Layout, changes: Sequence[FileChange], missed_by: MissedBy | None = None
) -> tuple[FileRole, ...]:
    """Return the role of each file that a fix changed. `layout` is that of the fixed tree."""
    read_ahead(layout.trees, changes)
    roles = {}
    loose_code = []
    for change in changes:
        if role := _role_by_content(layout.trees, change, changes):
            roles[change.path] = role
        elif _is_source_outside_a_package(layout, change.path):
            loose_code.append(change.path)
        else:
            roles[change.path] = role_by_use(layout, change.path, missed_by)
    # To see who imports a file, all the code is searched. With no rival, the answer cannot matter.
    rivals = paths_with(list(roles.values()), Role.PROGRAM, Role.UNSURE)
    for path in loose_code:
        if rivals or len(loose_code) > 1:
            roles[path] = role_by_use(layout, path, missed_by)
        else:
            roles[path] = FileRole(path, Role.PROGRAM, _NOTHING_ELSE)
    return tuple(_with_sole_changes_as_program(layout, [roles[each.path] for each in changes]))


def _is_source_outside_a_package(layout: Layout, path: str) -> bool:
    """Return whether a file is source code whose role neither a setting nor its place decides."""
    if layout.trees.project.kinds.declared(path) or not is_code(path):
        return False
    is_source = layout.trees.kind_of(path, layout.tree) is FileKind.SOURCE
    return is_source and not layout.is_shipped(path)


def paths_with(roles: Sequence[FileRole], *wanted: Role) -> list[str]:
    """Return the paths of the files that have one of some roles."""
    return [file.path for file in roles if file.role in wanted]


def contents_of(trees: ScratchTrees, change: FileChange) -> tuple[bytes, bytes]:
    """Return a file's content before a change and after it, to parse. An absent file is empty."""
    blobs = _blobs_of(trees, [change])
    read = blobs.read_to_parse
    if manifests.lists_dependencies(change.path) or may_have_inline_tests(change.path):
        read = blobs.read  # however large it is, what is reverted depends on what it holds

    def content(entry: TreeEntry | None) -> bytes:
        if entry is None:
            return b""
        return read(entry.oid) or b""

    return content(change.old), content(change.new)


def read_ahead(trees: ScratchTrees, changes: Sequence[FileChange]) -> None:
    """Read both sides of the changed files with two calls of git, rather than four for each."""
    blobs = _blobs_of(trees, changes)
    blobs.read_within(limits.CODE, blobs.paths())


def _blobs_of(trees: ScratchTrees, changes: Sequence[FileChange]) -> StoredFiles:
    """Return both sides of some changes, as files that are named by their hashes."""
    entries = {}
    for change in changes:
        for entry in filter(None, (change.old, change.new)):
            entries[entry.oid] = entry
    return trees.files().with_entries(entries)


def _role_by_content(
    trees: ScratchTrees, change: FileChange, changes: Sequence[FileChange]
) -> FileRole | None:
    """Return the role of a release bump or a change of dependency; None for any other change."""
    path = change.path
    if any(entry and entry.mode == SUBMODULE for entry in (change.old, change.new)):
        return FileRole(path, Role.DEPENDENCY, "it is a submodule")
    kinds = trees.project.kinds
    if kinds.of(path) is FileKind.TEST or kinds.declared(path) is FileKind.OTHER:
        return None
    old, new = contents_of(trees, change)
    is_manifest = not kinds.declared(path) and manifests.lists_dependencies(path)
    if is_manifest and manifests.changes_a_dependency(path, old, new, _releases(trees, changes)):
        return FileRole(path, Role.DEPENDENCY, "it changes a dependency")
    if old != new and manifests.with_release_of(path, old, new) == new:
        return FileRole(path, Role.RELEASE, "only the version changed")
    return None


def _releases(trees: ScratchTrees, changes: Sequence[FileChange]) -> set[bytes]:
    """Return the project's own versions that the changes put an end to."""
    releases: set[bytes] = set()
    for change in changes:
        if posixpath.basename(change.path) in manifests.MANIFESTS:
            old, new = contents_of(trees, change)
            releases |= manifests.releases_in(old) - manifests.releases_in(new)
    return releases


def role_by_use(layout: Layout, path: str, missed_by: MissedBy | None = None) -> FileRole:
    """Return the role of a file, going by where it lies and by who uses it."""
    match layout.trees.project.kinds.declared(path):
        case FileKind.SOURCE:
            return FileRole(path, Role.PROGRAM, "the `source` setting lists it")
        case FileKind.TEST:
            return FileRole(path, Role.TEST, "the `tests` setting lists it")
        case FileKind.OTHER:
            return FileRole(path, Role.OTHER, "it belongs to the lessons")
    kind = layout.trees.kind_of(path, layout.tree)
    is_doctest_page = kind is FileKind.OTHER and path in layout.test_files
    if is_doctest_page or (kind is FileKind.TEST and layout.is_test_itself(path)):
        return FileRole(path, Role.TEST, "it is part of the tests")

    missed_by = missed_by or {}
    if not _is_code(layout, path):
        return _role_of_data(layout, path, kind, missed_by)
    role = _role_of_code(layout, path, kind)
    if role.is_in_doubt and missed_by.get(path) is Side.PROGRAM:
        return FileRole(path, Role.PROGRAM, "the program fails without it")
    return role


def _is_code(layout: Layout, path: str) -> bool:
    files = layout.trees.files(layout.tree)
    return is_code(path) or is_code(path, files.read_to_parse(path) or b"")


def _role_of_code(layout: Layout, path: str, kind: FileKind) -> FileRole:
    """Code that is shipped, or that the program imports, is the program."""
    is_shipped = layout.is_shipped(path)
    if is_shipped and kind is FileKind.SOURCE:
        return FileRole(path, Role.PROGRAM, "it is code of the package")
    users = layout.sides_that_import(path)
    if Side.PROGRAM in users:
        return FileRole(path, Role.PROGRAM, "the program imports it")
    if is_shipped and (users or kind is FileKind.OTHER):
        return FileRole(path, Role.PROGRAM, "it is code of the package")
    if kind is FileKind.TEST and layout.is_in_test_suite(path):
        return FileRole(path, Role.TEST, "it is a helper among the tests")
    if kind is FileKind.SOURCE and not users:
        return FileRole(path, Role.PROGRAM, "it is code that no test imports")
    if kind is FileKind.OTHER and (is_auto_loaded(path) or not users):
        return FileRole(path, Role.OTHER, "it is tooling or documentation")
    return FileRole(path, Role.UNSURE, "only tests import it", is_in_doubt=True)


def _role_of_data(layout: Layout, path: str, kind: FileKind, missed_by: MissedBy) -> FileRole:
    """Data is the program's if the program reads it of its own accord."""
    is_shipped = layout.is_shipped(path)
    is_test_data = kind is FileKind.TEST and not is_shipped
    users = layout.sides_that_name(path, loosely=not is_test_data)
    if is_test_data and users != {Side.PROGRAM}:
        return FileRole(path, Role.TEST, "it is data among the tests")
    if kind is FileKind.OTHER and not is_shipped and Side.PROGRAM not in users:
        return FileRole(path, Role.OTHER, "it is tooling or documentation")
    if users == {Side.TESTS} and not is_shipped and layout.is_named_like_helper(path):
        return FileRole(path, Role.TEST, "it is a fixture that only tests name")

    # A test may hand its fixture to the program, so it is not enough that the program opens it.
    is_handed_over = users == {Side.TESTS} and (not is_shipped or layout.has_tests_beside(path))
    side = missed_by.get(path)
    if side is Side.PROGRAM and not is_handed_over:
        return FileRole(path, Role.PROGRAM, "the program fails without it")
    if side is Side.TESTS and Side.TESTS in users:
        return FileRole(path, Role.UNSURE, "the tests read it themselves")
    if is_handed_over:
        return FileRole(path, Role.UNSURE, "only tests name it")
    # An error may come to light in the test, as when a framework or another process reads a file.
    if side is Side.TESTS and (users or is_shipped) and not is_tooling(path):
        return FileRole(path, Role.PROGRAM, "the tests need it, and do not name it")
    if side is Side.TESTS:
        return FileRole(path, Role.UNSURE, "the program was not seen to read it")
    if kind is FileKind.SOURCE:
        return FileRole(path, Role.PROGRAM, "it is data", is_in_doubt=users != {Side.PROGRAM})
    return FileRole(path, Role.OTHER, "no run showed that the program reads it", is_in_doubt=True)


def _with_sole_changes_as_program(layout: Layout, roles: list[FileRole]) -> list[FileRole]:
    """Count a change as part of the program if the fix has nothing else that could be.

    Code that only tests import is a helper beside a fix in the package, and otherwise the fix.
    """
    program = paths_with(roles, Role.PROGRAM)
    unsure_code = []
    for path in paths_with(roles, Role.UNSURE):
        if _is_code(layout, path):
            unsure_code.append(path)
    sole = []
    for path in unsure_code:
        if layout.side_of(path) is Side.PROGRAM and not _may_help_to_test(layout, path, program):
            sole.append(path)
    if not (program or sole):
        sole = unsure_code
    if not (program or sole or paths_with(roles, Role.DEPENDENCY, Role.UNSURE)):
        for path in paths_with(roles, Role.RELEASE):
            if layout.trees.kind_of(path, layout.tree) is FileKind.SOURCE:
                sole.append(path)

    result = []
    for file in roles:
        if file.path in sole:
            result.append(FileRole(file.path, Role.PROGRAM, _NOTHING_ELSE))
        else:
            result.append(file)
    return result


def _may_help_to_test(layout: Layout, helper: str, program: Sequence[str]) -> bool:
    """Return whether some of the program is shipped code that a helper's language can load."""
    for path in program:
        can_load = is_compiled(path) or language_of(path) in (None, language_of(helper))
        if can_load and layout.is_shipped(path) and _is_code(layout, path):
            return True
    return False
