"""What can be seen of a file's role without a run: where it lies, and which code names it."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from enum import Enum, auto

from failure_lessons import limits
from failure_lessons.languages import language_of, read_tests
from failure_lessons.languages.file_kinds import (
    FileKind,
    is_auto_loaded,
    is_code,
    is_named_like_test,
    looks_like_test,
)
from failure_lessons.languages.manifests import MANIFESTS
from failure_lessons.languages.statements import limit_passed_by
from failure_lessons.scratch.trees import ScratchTrees

#: The folders beside a manifest that hold what a project ships.
_PACKAGE_FOLDERS = ("src", "lib", "app", "bin", "dist")
_HELPER_NAME = re.compile(
    r"""
    (?: ^ | [/_.-] )
    (?: test | (?: helper | support | fixture | fake | mock | stub | factory | factories | sample
                 | golden | expected | snapshot | harness ) s? (?![a-z]) )
    """,
    re.VERBOSE | re.IGNORECASE,
)
#: Test tools give a meaning to these folders, so what is in them is never the program.
_FOLDER_OF_A_TEST_TOOL = re.compile(r"(?:^|/)(?:__\w+__|test[_-]?data)/")
_COMMENT_LINE = re.compile(r"^[ \t]*(?:#(?![\[a-z])|//(?!go:)|/?\*).*", re.MULTILINE)


class Side(Enum):
    """Whose code something is."""

    PROGRAM = auto()
    TESTS = auto()


@dataclass(frozen=True)
class Layout:
    """The files of one tree, and the paths of the tests that are being judged, if known."""

    trees: ScratchTrees
    tree: str
    test_files: Collection[str] = ()

    def package_of(self, path: str) -> str | None:
        """Return the folder of the shipped package that a file lies in; None if it is outside."""
        files = self.trees.files(self.tree)
        parent = ""
        for name in path.split("/")[:-1]:
            folder = f"{parent}{name}/"
            if looks_like_test(folder.removeprefix(self.trees.project.folder)):
                return None
            if name in _PACKAGE_FOLDERS and self._is_top_of_a_project(parent):
                return folder
            if files.exists(folder + "__init__.py"):
                # Beside `src/`, or under such a name, a Python package is one for the tests.
                if _HELPER_NAME.search(name) or files.exists(parent + "src"):
                    return None
                return folder
            parent = folder
        return None

    def _is_top_of_a_project(self, folder: str) -> bool:
        files = self.trees.files(self.tree)
        has_manifest = any(files.exists(folder + name) for name in (*MANIFESTS, "setup.py"))
        return has_manifest or folder in ("", self.trees.project.folder)

    def is_shipped(self, path: str) -> bool:
        """Return whether a file is in the package, and is not there for tests that are in it."""
        package = self.package_of(path)
        if package is None or _FOLDER_OF_A_TEST_TOOL.search(path):
            return False
        inner_path = path.removeprefix(package)
        if looks_like_test(inner_path) or _HELPER_NAME.search(inner_path):
            return not self._tests_under(package, path)
        return True

    def is_named_like_helper(self, path: str) -> bool:
        """Return whether a file's path in the project suggests that it serves the tests."""
        in_project = path.removeprefix(self.trees.project.folder)
        return looks_like_test(in_project) or _HELPER_NAME.search(in_project) is not None

    def is_test_itself(self, path: str) -> bool:
        """Return whether a file that is named like a test holds tests, or is the test tool's."""
        if path in self.test_files or is_auto_loaded(path) or _FOLDER_OF_A_TEST_TOOL.search(path):
            return True
        # Go and Rust compile these for tests only, by their names or by their declarations.
        is_declared_so = self.trees.project.kinds.of(path) is FileKind.SOURCE
        if is_declared_so or path.endswith("_test.go"):
            return True
        return bool(read_tests(path, self.trees.files(self.tree).read_to_parse(path)))

    def is_in_test_suite(self, path: str) -> bool:
        """Return whether a file is in a test folder at the top, or in one that holds tests."""
        top = self.trees.project.folder
        folder = ""
        for name in path.removeprefix(top).split("/")[:-1]:
            folder += name + "/"
            if looks_like_test(folder):
                return folder == name + "/" or self._tests_under(top + folder, path)
        return False

    def has_tests_beside(self, path: str) -> bool:
        """Return whether a file shares its folder with a test file."""
        folder = posixpath.dirname(path)
        return any(posixpath.dirname(test) == folder for test in self._all_test_files())

    def _tests_under(self, folder: str, path: str) -> bool:
        """Return whether a folder holds test files, other than `path` and the tests of `path`."""
        own_tests = posixpath.splitext(path)[0] + "_test.go"
        for test in self._all_test_files():
            if test.startswith(folder) and test not in (path, own_tests):
                return True
        return False

    def _all_test_files(self) -> Iterator[str]:
        yield from self.test_files
        yield from filter(is_named_like_test, self.trees.files(self.tree).paths())

    def side_of(self, code: str) -> Side:
        """Return whose a file of code seems to be. Tooling counts for the tests."""
        is_source = self.trees.kind_of(code, self.tree) is FileKind.SOURCE
        if is_source and (self.is_shipped(code) or not self.is_named_like_helper(code)):
            return Side.PROGRAM
        return Side.TESTS

    def sides_that_import(self, path: str) -> set[Side]:
        """Return whose code imports or starts a file of code."""
        folder, name = _import_name(path)
        word = re.escape(name)
        parent = re.escape(posixpath.basename(folder))
        with_folder = rf"\b{parent}\W{{1,8}}(?:import\b.*\b)?{word}\b"
        after_keyword = r"""\b(?:from|import|mod|require|source)\b[\s("'./]*(?:import\b.*\b)?"""
        end_of_path = r"""["'][\w./-]*/"""
        alone = rf"(?:{after_keyword}|{end_of_path}){word}\b"
        # A name alone may be that of another module.
        is_unmistakable = self._has_unique_name(path)

        sides = set()
        for user, text in self._code_with(name, path).items():
            is_neighbour = posixpath.dirname(user) == folder
            names_folder = folder and re.search(with_folder, text)
            names_file = (is_neighbour or is_unmistakable) and re.search(alone, text)
            if not (names_folder or names_file):
                continue
            # Helpers import each other, so outside the package a neighbour shows nothing.
            if is_neighbour and folder and not self.package_of(user):
                sides.add(Side.TESTS)
            else:
                sides.add(self.side_of(user))
        return sides

    def _has_unique_name(self, path: str) -> bool:
        if self.is_in_test_suite(path):
            return False
        ending = "/" + posixpath.basename(path)
        paths = self.trees.files(self.tree).paths()
        for other in paths:
            has_same_name = f"/{other}".endswith(ending)
            if other != path and has_same_name:
                return False
        return True

    def sides_that_name(self, path: str, *, loosely: bool) -> set[Side]:
        """Return whose code names a data file; `loosely`, by its stem, folder or extension too."""
        *folders, name = path.split("/")
        stem, extension = posixpath.splitext(name)
        patterns = {name: rf"(?<![\w.-]){re.escape(name)}\b"}
        if loosely:
            package = self.package_of(path) or ""
            for word in (stem, *reversed(folders[package.count("/") :])):
                patterns.setdefault(word, rf"""(?:["'`/]|go:embed ){re.escape(word)}["'`/\n]""")
            if extension:
                patterns[extension] = rf"""["'`*}}]{re.escape(extension)}["'`\n]"""
        # The most exact name that any code uses decides.
        for word, pattern in patterns.items():
            sides = set()
            for user, text in self._code_with(word, path).items():
                if re.search(pattern, text):
                    sides.add(self.side_of(user))
            if sides:
                return sides
        return set()

    def _code_with(self, word: str, path: str) -> dict[str, str]:
        """Return the other code that holds a word, without its comments. Tooling is left out."""
        found = {}
        users = self.trees.search.files_with(self.tree, [word])
        may_be_code = []
        for user in users:
            if is_code(user) or "." not in user:
                may_be_code.append(user)
        contents = self.trees.files(self.tree).read_within(limits.CODE, may_be_code)
        for user, content in contents.items():
            if limit_passed_by(content):
                continue
            is_tooling = self.trees.project.kinds.of(user) is FileKind.OTHER
            if user != path and is_code(user, content) and (is_auto_loaded(user) or not is_tooling):
                found[user] = _COMMENT_LINE.sub("", content.decode("utf-8", "replace"))
        return found


def _import_name(path: str) -> tuple[str, str]:
    """Return the name by which a file is imported, after the folder in which that name is found."""
    folder, file_name = posixpath.split(path)
    stem = posixpath.splitext(file_name)[0]
    language = language_of(path)
    if folder and language and (language.imports_folders or stem == language.folder_module):
        return posixpath.split(folder)
    return folder, stem
