"""Find the tests that a fix added or changed, and what they are called today. Nothing is run.

The syntax can only suggest them. A proof starts with these, and if they prove nothing,
`widening.py` lets the runner's reports name others.
"""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from failure_lessons.fixes.fix import Fix
from failure_lessons.fixes.isolation import isolate
from failure_lessons.git import history
from failure_lessons.git.history import FileChange
from failure_lessons.languages import (
    is_supported,
    may_have_inline_tests,
    read_outline,
    read_tests,
    successors,
)
from failure_lessons.languages.file_kinds import FileKind
from failure_lessons.languages.outline import Outline, TestCase
from failure_lessons.proof.cases import Case
from failure_lessons.proof.runner import TestRunner
from failure_lessons.runners import suite_for, written_suite
from failure_lessons.runners.general.test_files import is_helper, is_named_like_test, may_be_test
from failure_lessons.scratch.trees import ScratchTrees
from failure_lessons.testid import TestId


@dataclass
class SuiteChanges:
    """What a fix changed in the test suite."""

    #: Tests that the fix added, or whose own text it changed.
    direct: list[str] = field(default_factory=list)
    #: Tests whose helpers or tables, in the same file, it changed.
    indirect: list[str] = field(default_factory=list)
    #: Other changed files of the test suite, such as helpers and data.
    support: list[str] = field(default_factory=list)


def case_of_fix(runner: TestRunner, fix: Fix, named: Sequence[str] = ()) -> Case:
    """Return the case for a fix, with the `named` tests or else with those that it changed."""
    if named or fix.base is None:
        return Case(tuple(named), fix)
    runner.report_step("finding the tests")
    trees = runner.trees
    isolated = isolate(trees, fix)
    since_fix = TestMoves(trees, isolated.tip, trees.today)
    present, deleted = [], []
    for test in suite_changes(trees, isolated).direct:
        if todays_id := since_fix.follow(test):
            present.append(todays_id)
        else:
            deleted.append(test)
    return Case(tuple(dict.fromkeys(present)), fix, discovered=True, deleted=tuple(deleted))


def changed_tests(trees: ScratchTrees, fix: Fix) -> list[str]:
    """Return the tests whose own text the fix added or changed."""
    return suite_changes(trees, isolate(trees, fix)).direct


def suite_changes(trees: ScratchTrees, fix: Fix) -> SuiteChanges:
    """Compare the tests before an isolated fix with those after it."""
    found = SuiteChanges()
    if fix.base is None:
        return found
    changes = history.changes(trees.git, fix.base, fix.tip, renames=True)
    changes = [change for change in changes if may_hold_tests(trees, change.path)]
    before: dict[str, TestCase] = {}
    after: dict[str, TestCase] = {}
    old_paths = {}
    for change in changes:
        before.update(tests_in(trees, fix.base, change.old_path))
        after.update(tests_in(trees, fix.tip, change.path))
        old_paths[change.path] = change.old_path
    # A new test with the code of one that went away was only moved or renamed.
    gone = set()
    for test in before.keys() - after.keys():
        gone.add(before[test].full_digest)

    for test, new in after.items():
        test_id = TestId.parse(test)
        old = before.get(str(test_id.moved_to(old_paths[test_id.path])))
        if old is None:
            if new.full_digest not in gone:
                found.direct.append(test)
        elif old.own_digest != new.own_digest:
            found.direct.append(test)
        elif old.full_digest != new.full_digest:
            found.indirect.append(test)

    files_with_tests = set()
    for test in found.direct + found.indirect:
        files_with_tests.add(TestId.parse(test).path)
    for change in changes:
        if change.new is None or change.new == change.old or change.path in files_with_tests:
            continue
        if is_unparsed_test_file(trees, fix.tip, change.path):
            found.direct.append(change.path)
        elif trees.kind_of(change.path, fix.tip) is FileKind.TEST:
            found.support.append(change.path)
    if not found.direct and not found.indirect:
        # The verdict can then say how to make it run, and not that the fix has no test.
        for path in found.support:
            if _has_no_runner(trees, fix.tip, path):
                found.direct.append(path)
    return found


def may_hold_tests(trees: ScratchTrees, path: str) -> bool:
    """Return whether a file belongs to the tests, or is source that can have tests inside it."""
    kind = trees.project.kinds.of(path)
    return kind is FileKind.TEST or (kind is FileKind.SOURCE and may_have_inline_tests(path))


def tests_in(trees: ScratchTrees, tree: str, path: str) -> dict[str, TestCase]:
    """Return the tests that the syntax of a file shows, by their ids."""
    if not is_supported(path):
        return {}
    return read_tests(path, trees.files(tree).read(path))


def is_unparsed_test_file(trees: ScratchTrees, tree: str, path: str) -> bool:
    """Return whether this is a test file that we cannot read, and that a suite can run whole."""
    if tests_in(trees, tree, path):
        return False
    suite = suite_for(path, trees.files(tree), trees.project)
    if suite is None or not (suite.command or suite.name == "ctest"):
        return False
    # A preset is chosen only for test files. The settings' command is given every file.
    written = written_suite(path, trees.project)
    if not written.command:
        return True
    extension = posixpath.splitext(path)[1]
    matches_extension = extension and any(glob.endswith(extension) for glob in written.match)
    is_in_suite = written in trees.project.settings.suite and may_be_test(path)
    if is_named_like_test(path) or is_in_suite:
        return True
    return bool(matches_extension and not is_helper(path))


def is_for_pytest(trees: ScratchTrees, tree: str, path: str) -> bool:
    """Return whether a file would be given to pytest, and not to another runner or a command."""
    suite = suite_for(path, trees.files(tree), trees.project)
    return suite is not None and suite.format == "pytest"


def _has_no_runner(trees: ScratchTrees, tree: str, path: str) -> bool:
    """Return whether a file is plainly a test, in a language that we know no way to run."""
    if is_supported(path) or not (may_be_test(path) and is_named_like_test(path)):
        return False
    suite = suite_for(path, trees.files(tree), trees.project)
    return suite is None or suite.name == "pytest"  # which runs it only if a plugin does


class TestMoves:
    """Follows tests from one tree to another, which may be the earlier of the two."""

    def __init__(self, trees: ScratchTrees, start: str, end: str) -> None:
        self._trees = trees
        self._start = start
        self._end = end

    def follow(self, test: str) -> str | None:
        """Return the id that a test or a file has in the other tree; None if it has none."""
        test_id = TestId.parse(test)
        if self._is_in_end_tree(test_id):
            return test
        whole_test = test_id.without_parameters()
        for known in (test_id, whole_test):
            if old := tests_in(self._trees, self._start, test_id.path).get(str(known)):
                successor = successors.successor_of_test(str(known), old, self._added_tests)
                return successor and successor + test.removeprefix(str(known))
        # No syntax shows this test, so it goes with its file, and the runner will tell.
        path = self.follow_file(test_id.path)
        return path and str(test_id.moved_to(path))

    def follow_file(self, path: str) -> str | None:
        """Return the path that a file has in the other tree; None if it is not there."""
        if self._trees.files(self._end).exists(path):
            return path
        for change in self.changes:
            if change.new and change.old_path == path:
                return change.path
        return None

    @cached_property
    def changes(self) -> list[FileChange]:
        """The files that differ between the two trees."""
        return history.changes(self._trees.git, self._start, self._end, renames=True)

    @cached_property
    def _added_tests(self) -> dict[str, TestCase]:
        old_files, new_files = self._trees.files(self._start), self._trees.files(self._end)
        versions = []
        for change in self.changes:
            path = change.path
            if change.new and is_supported(path) and may_hold_tests(self._trees, path):
                versions.append((path, old_files.read(path), new_files.read(path)))
        return successors.new_tests(versions)

    def _is_in_end_tree(self, test: TestId) -> bool:
        """Return whether the other tree has a test, or may have it in a way that we cannot read."""
        source = self._trees.files(self._end).read(test.path)
        if source is None:
            return False
        outline = read_outline(test.path, source) or Outline()
        if not test.name or test.name in outline.tests:
            return True
        if test.without_parameters().name in outline.tests:
            return True
        # The name now selects other ids, as when the test has moved into a class.
        if outline.tests_named(test.name):
            return False
        return not outline.tests or outline.may_have_test(test.name)
