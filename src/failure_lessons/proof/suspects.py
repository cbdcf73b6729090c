"""Where else the test of a fix may be, when the tests that it changed prove nothing.

Names and syntax make these suggestions, nearest first. Nothing here runs a test.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import filterfalse

from failure_lessons import limits
from failure_lessons.fixes.fix import Fix
from failure_lessons.git import history
from failure_lessons.languages import is_supported, language_of, read_doctests, read_outline
from failure_lessons.languages.dependencies import users_nearest_first
from failure_lessons.languages.doctests import TEXT_EXTENSIONS, is_doctest_text
from failure_lessons.languages.file_kinds import FileKind, is_auto_loaded, looks_like_test
from failure_lessons.languages.outline import Outline
from failure_lessons.languages.rust import RUST
from failure_lessons.proof.discovery import (
    TestMoves,
    is_for_pytest,
    is_unparsed_test_file,
    may_hold_tests,
    suite_changes,
    tests_in,
)
from failure_lessons.runners.python.plugins import may_be_collected
from failure_lessons.runners.results import stem_of
from failure_lessons.scratch.trees import ScratchTrees
from failure_lessons.testid import TestId

#: At most so many test files are tried beside those that the fix touched. The nearest go first.
_MOST_FILES = 20
_NEAREST_FILES = 5
_MOST_DATA_FILES = 10
#: These names are too common to show which files a test uses.
_COMMON_NAMES = frozenset({"__init__", "conftest", "index", "mod", "test", "tests"})
#: A project that runs Python's doctests has one of these in its settings, its scripts or its tests.
_SIGNS_OF_DOCTESTS = (
    *("--doctest", "doctest_optionflags", "-m doctest", "-b doctest"),
    *("import doctest", "from doctest import"),
)


class Suspects:
    """The tests that may need one fix. Their ids are those of the fix commit, unless noted."""

    def __init__(self, trees: ScratchTrees, fix: Fix) -> None:
        assert fix.base is not None
        self._trees = trees
        self._base = fix.base
        self._tip = fix.tip
        self._suite = suite_changes(trees, fix)
        #: The files that the fix added or edited.
        self._touched: list[str] = []
        for change in history.changes(trees.git, fix.base, fix.tip, renames=True):
            if change.new:
                self._touched.append(change.path)

    @property
    def support(self) -> list[str]:
        """The helpers, data and other files of the suite in which the fix changed no known test."""
        return self._suite.support

    def changed_indirectly(self) -> list[str]:
        """Return the tests whose tables, helpers or data the fix changed."""
        return list(dict.fromkeys(self._suite.indirect + self._users_of_support))

    def surely_changed(self) -> list[str]:
        """Return the tests that changed inside their own files. Other links are only guessed."""
        return self._suite.indirect + self.changed_doctests

    @cached_property
    def changed_doctests(self) -> list[str]:
        """The doctests that the fix added or edited."""
        changed = []
        for path in self._touched:
            before = read_doctests(path, self._trees.files(self._base).read_to_parse(path))
            after = read_doctests(path, self._trees.files(self._tip).read_to_parse(path))
            for test in self._doctests(path, self._tip):
                name = TestId.parse(test).name
                if not name or before.get(name) != after[name]:
                    changed.append(test)
        return changed

    def data_files(self) -> list[str]:
        """Return the first few of the changed files that hold no test of their own."""
        without_tests = []
        for path in self.support[:_MOST_DATA_FILES]:
            if not tests_in(self._trees, self._tip, path):
                without_tests.append(path)
        return without_tests

    def files_for_plugins(self) -> list[str]:
        """Return the changed files of the suite that a pytest plugin may collect as tests.

        The expected output of `sample.c` may be in `sample.c.out`, so namesakes count too.
        """
        trees = self._trees
        files = trees.files(self._tip)
        found = []
        for changed in self.support[:_MOST_DATA_FILES]:
            if not may_be_collected(changed, files):
                continue
            start = posixpath.join(posixpath.dirname(changed), stem_of(changed) + ".")
            found += [changed, *(path for path in files.paths() if path.startswith(start))]
        for_pytest = [
            path for path in dict.fromkeys(found) if is_for_pytest(trees, self._tip, path)
        ]
        return for_pytest[:_MOST_FILES]

    def touched_files(self) -> list[str]:
        """Return the test files that the fix touched, and the doctests in any file that it did."""
        return self._tests_of(self._touched, self._tip)

    def files_naming_support(self) -> list[str]:
        """Return the test files that spell the name of a helper or of data that the fix changed."""
        found = []
        for path in self.support:
            found += self._files_naming(path)[1]
        return list(dict.fromkeys(found))[:_MOST_FILES]

    def users(self) -> Iterator[list[str]]:
        """Yield the test files that use what the fix touched: the nearest few, then the others."""
        files = self._users_in(self._tip, self._touched)
        yield self._tests_of(files[:_NEAREST_FILES], self._tip)
        yield self._tests_of(files[_NEAREST_FILES:], self._tip)

    def successors_of(self, lost: Collection[str], since_fix: TestMoves) -> Iterator[list[str]]:
        """Yield today's files in which tests whose ids are gone may now be."""
        today = self._trees.today
        own_files = []
        for test in lost:
            if path := since_fix.follow_file(TestId.parse(test).path):
                own_files.append(path)
        yield self._tests_of(dict.fromkeys(own_files), today)

        touched = list(filter(None, map(since_fix.follow_file, self._touched)))
        edited = {change.path for change in since_fix.changes}
        others = []
        for path in self._users_in(today, touched):
            if path in edited:
                others.append(path)
        yield self._tests_of(others, today)

    # What there is to run in a file

    def _tests_of(self, paths: Iterable[str], tree: str) -> list[str]:
        """Return the ids to ask a runner for: each test file as a whole, and each doctest."""
        tests = []
        for path in paths:
            if self._is_test_file(path, tree):
                tests.append(path)
            tests += self._doctests(path, tree)
        return tests

    def _is_test_file(self, path: str, tree: str) -> bool:
        if not may_hold_tests(self._trees, path) or is_auto_loaded(path):
            return False
        if not is_supported(path):
            return is_unparsed_test_file(self._trees, tree, path)
        outline = read_outline(path, self._trees.files(tree).read_to_parse(path)) or Outline()
        # It may make its tests in a way that its syntax does not show.
        is_named_like_one = looks_like_test(posixpath.basename(path))
        is_changed_test_code = path in self.support
        return bool(
            outline.tests or outline.open_prefixes or is_named_like_one or is_changed_test_code
        )

    def _doctests(self, path: str, tree: str) -> list[str]:
        """Return the doctests in a file. An example that the project never runs is not a test."""
        if self._is_in_lessons(path) or not (is_supported(path) or path.endswith(TEXT_EXTENSIONS)):
            return []
        source = self._trees.files(tree).read_to_parse(path)
        tests = [str(TestId(path, name)) for name in read_doctests(path, source)]
        if is_doctest_text(path, source):
            tests = [path]
        name = posixpath.basename(path)
        runs_by_default = language_of(path) is RUST or re.fullmatch(r"test.*\.txt", name)
        if tests and (runs_by_default or self._runs_doctests):
            return tests
        return []

    @cached_property
    def _runs_doctests(self) -> bool:
        paths = self._trees.search.files_with(self._trees.today, _SIGNS_OF_DOCTESTS)
        return any(not path.endswith(TEXT_EXTENSIONS) for path in paths)

    def _is_in_lessons(self, path: str) -> bool:
        return path.startswith(self._trees.project.directory + "/")

    # Who uses a file

    @cached_property
    def _users_of_support(self) -> list[str]:
        """The tests that mention changed helpers or data, or else all in the files that do."""
        allowed = self.files_naming_support()
        users: list[str] = []
        for path in self.support:
            word, files = self._files_naming(path)
            tests = {}
            for file in files:
                if file in allowed:
                    tests.update(tests_in(self._trees, self._tip, file))
            mentioning = []
            for test_id, test in tests.items():
                if any(word in used for used in test.words):
                    mentioning.append(test_id)
            users += mentioning or tests
        return list(dict.fromkeys(users))

    def _files_naming(self, path: str) -> tuple[str, list[str]]:
        """Return a file's name or else its nearest folder's, with the test files that spell it."""
        for word in (stem_of(path), *reversed(path.split("/")[1:-1])):
            if word in _COMMON_NAMES or len(word) < 3:
                continue
            files = self._trees.search.files_with(self._tip, [word])
            test_files = []
            for file in files:
                if self._is_test_file(file, self._tip):
                    test_files.append(file)
            if test_files:
                return word, test_files
        return "", []

    def _users_in(self, tree: str, touched: Collection[str]) -> list[str]:
        """Return the files with tests that use some files, directly or not, nearest first."""
        trees = self._trees
        used = []
        for path in touched:
            if trees.kind_of(path, tree) is not FileKind.OTHER:
                used.append(path)
        found: list[str] = []
        for layer in self._layers_of_users(tree, used):
            trees.files(tree).read_within(limits.CODE, layer)  # with one call of git
            for path in self._likeliest_first(layer - {*touched, *found}, tree, used):
                if self._tests_of([path], tree):
                    found.append(path)
                if len(found) == _MOST_FILES:
                    return found
        return found

    def _layers_of_users(self, tree: str, used: Collection[str]) -> Iterator[set[str]]:
        """Yield the code that uses some files, and then the tests whose uses cannot be read."""
        trees = self._trees
        files = trees.files(tree)
        yield from users_nearest_first(used, files, trees.project.kinds)
        unreadable = set()
        for path in filterfalse(is_supported, files.paths()):
            is_prose = path.endswith(TEXT_EXTENSIONS) and not self._is_in_lessons(path)
            if is_prose or self._is_test_file(path, tree):
                unreadable.add(path)
        yield unreadable

    def _likeliest_first(self, paths: set[str], tree: str, used: Collection[str]) -> list[str]:
        """Sort files by how many of the fix's names they hold, and then by how near they lie."""
        ranks = {}
        sources = self._trees.files(tree).read_within(limits.CODE, paths)
        for path in paths:
            text = path + sources.get(path, b"").decode("utf-8", "replace")
            mentions = sum(name in text for name in self._names_in_fix)
            nearness = 0
            for other in used:
                shared_folder = posixpath.commonpath([path, other])
                nearness = max(nearness, len(shared_folder))
            ranks[path] = (-mentions, -nearness, path)
        return sorted(ranks, key=ranks.__getitem__)

    @cached_property
    def _names_in_fix(self) -> set[str]:
        """The names of the files that the fix touched, and of the definitions that it changed."""
        names = set(map(stem_of, self._touched))
        for path in filter(is_supported, self._touched):
            old = read_outline(path, self._trees.files(self._base).read_to_parse(path)) or Outline()
            new = read_outline(path, self._trees.files(self._tip).read_to_parse(path)) or Outline()
            for symbol, digest in new.symbols.items():
                if old.symbols.get(symbol) != digest:
                    names.update(symbol.split("."))
        return names - _COMMON_NAMES
