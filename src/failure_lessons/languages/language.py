"""The record that describes one language, and the parser that each language supplies."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from failure_lessons.languages.doctests import Documentation
from failure_lessons.languages.outline import Declaration, Outline
from failure_lessons.languages.statements import Routines

#: Returns the content of a file in the repository, or None if there is no such file.
ReadFile = Callable[[str], bytes | None]

#: Regular expressions for the usual styles of comment.
HASH_COMMENT = r"(?<!\S)#[^\n]*"
SLASH_COMMENT = r"//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)"
DASH_COMMENT = r"--[^\n]*"


class Scope(NamedTuple):
    """The code in a folder, which can use a file without mentioning its name."""

    #: The top of the repository is empty.
    folder: str = ""
    #: The extensions of that code. The empty one stands for any.
    extensions: tuple[str, ...] = ("",)
    includes_subfolders: bool = True


class SourceParser(ABC):
    """Reads the files of one language. The caller handles a RecursionError from deep nesting."""

    @abstractmethod
    def outline(self, path: str, source: bytes) -> Outline | None:
        """Return a file's definitions and tests, or None if it does not parse."""

    @abstractmethod
    def declarations(self, path: str, source: bytes) -> dict[str, Declaration]:
        """Return where each test is written and what skips it, by the outline's name for it."""

    @abstractmethod
    def routines(self, path: str, source: bytes) -> Routines | None:
        """Return a file's functions as statements, or None if it does not parse."""

    def documentation(self, path: str, source: bytes) -> dict[str, Documentation]:
        """Return where each definition is documented, by the name that its doctest would have."""
        return {}

    # Only a language with inline tests needs to override the next two.

    def graft_inline_tests(self, source: bytes, donor: bytes) -> bytes:
        """Return the code of `source` with the inline tests of `donor` in place of its own."""
        return source

    def is_only_for_tests(self, path: str, read: ReadFile) -> bool:
        """Return whether other code declares a file to be part of the tests."""
        return False


@dataclass(frozen=True)
class Language:
    """All that the rest of the program knows about one language."""

    name: str
    #: Each with its dot.
    extensions: tuple[str, ...]
    #: Imports the parser when it is first needed, because grammars are slow to load.
    load_parser: Callable[[], SourceParser]
    #: A regular expression for a comment, for when a file has to be read line by line.
    comment: str
    #: Regular expressions for the names of test files, without their folders.
    test_files: tuple[str, ...]
    #: Likewise for manifests and for the settings of the language's build and test tools.
    tooling_files: tuple[str, ...]
    #: What can follow a test's id in the id of a test inside it, such as ``/`` for a Go subtest.
    nested_test_separators: tuple[str, ...]
    #: Returns the scope in which a file is visible, or None if all its users must name it.
    scope_of: Callable[[str], Scope | None]
    #: Regular expressions for the names of files that the language's tools load by themselves.
    auto_loaded_files: tuple[str, ...] = ()
    #: Whether an import names a folder and gets every file in it, as in Go.
    imports_folders: bool = False
    #: The name, without extension, of the file that is imported by its folder's name.
    folder_module: str | None = None
    #: Whether tests may stand in the same file as the code that they test.
    has_inline_tests: bool = False
    #: What every file with a doctest holds; None if the language has no doctests.
    doctest_mark: bytes | None = None
    #: Whether an edit takes effect only after a build.
    is_compiled: bool = False
