"""Which files a change can affect, for ``verify --changed-since`` and to find a fix's tests.

A file depends on every file whose name it mentions anywhere. That finds too many, but it covers
imports, subprocesses and data files alike. Where something other than the project's own code may
load a file, such as the test runner or a framework, the answer is that it cannot be told.
"""

from __future__ import annotations

import posixpath
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple, Protocol

from failure_lessons import limits
from failure_lessons.languages import is_supported, language_of
from failure_lessons.languages.file_kinds import FileKind, FileKinds, is_auto_loaded, is_tooling
from failure_lessons.languages.language import Scope

_WORD = re.compile(rb"[A-Za-z_]\w*")
#: A string that is a dotted name or a path, as in ``INSTALLED_APPS = ["shop"]``.
_QUOTED_NAME = re.compile(rb"""["'`]([\w./-]{1,200})["'`]""")
#: Code with one of these can load or read a file that it does not name.
_LOADS_UNNAMED_FILES = re.compile(
    rb"""
    # Python's ways to import a computed name
      \b (?: import_module | __import__ | pkgutil | runpy | entry_points
           | spec_from_file_location | autodiscover\w* ) \b
    # JavaScript's: an argument that is no string, or a string with something added
    | \b (?: require | import ) \( \s* (?: [^\s"')] | ["'] [^"'\n]* ["'] \s* \+ )
    # ways to list a folder, in any language
    | \b (?: [ir]?glob | [gG]lobSync | listdir | scandir | iterdir | walk | Walk(?:Dir)? | walkdir
           | [rR]ead_?[dD]ir(?:Sync)? | include_dir ) \b
    | go:embed | require\.context | ls-files
    """,
    re.VERBOSE,
)
_PROSE_FILES = (".md", ".markdown", ".rst", ".adoc")
_LOCK_FILES = (".lock", "-lock.json", "-lock.yaml")


class ReadableFiles(Protocol):
    """The files of a repository at one commit."""

    def paths(self) -> Collection[str]:
        """Return the path of every file."""

    def read_within(self, limit: limits.Limit, paths: Iterable[str]) -> Mapping[str, bytes]:
        """Return the content of each of these files that is within the limit."""


def affected_by(
    changed: Collection[str], files: ReadableFiles, kinds: FileKinds
) -> set[str] | None:
    """Return the changed files and all that depend on them, or None if that cannot be told."""
    if not changed:
        return set()
    graph = _DependencyGraph(files, kinds)
    pending = [*changed, *graph.dynamic_loaders()]
    affected: set[str] = set()
    while pending:
        path = pending.pop()
        if path in affected:
            continue
        affected.add(path)
        if graph.may_have_hidden_users(path):
            return None
        pending.extend(graph.further_users_of(path))
    return affected


def users_nearest_first(
    changed: Collection[str], files: ReadableFiles, kinds: FileKinds
) -> Iterator[set[str]]:
    """Yield the code that uses the changed files, then the code that uses that, and so on.

    If any other code may be a user, as with a data file or a plugin, all of that comes last.
    """
    graph = _DependencyGraph(files, kinds)
    seen = set(changed)
    layer = set(changed)
    has_hidden_users = False
    while layer:
        further: set[str] = set()
        for path in layer:
            further |= graph.further_users_of(path)
            if path in changed or is_auto_loaded(path):
                has_hidden_users |= graph.may_have_hidden_users(path)
        layer = further - seen
        seen |= layer
        yield layer
    if has_hidden_users:
        yield set(filter(is_supported, files.paths())) - seen


class _Mention(NamedTuple):
    """A word by which code may refer to a file."""

    word: bytes
    #: A folder's name counts only in a string.
    is_quoted: bool = False


#: A way to use a file. Many files may share one, such as the name of their folder.
_Way = _Mention | Scope


class _DependencyGraph:
    """Which files use each other, judged by the words that they hold."""

    def __init__(self, files: ReadableFiles, kinds: FileKinds) -> None:
        self._kinds = kinds
        self._code_files = sorted(filter(is_supported, files.paths()))
        self._files_by_word: dict[bytes, set[str]] = defaultdict(set)
        self._files_by_quoted_word: dict[bytes, set[str]] = defaultdict(set)
        self._files_by_scope: dict[Scope, set[str]] = {}
        self._followed: set[_Way] = set()
        contents = files.read_within(limits.CODE, self._code_files)
        # Code that is too large to read may use any file.
        self._dynamic_loaders = [path for path in self._code_files if path not in contents]
        for path, content in contents.items():
            self._add_code(path, content)

        self._words_in_settings: set[bytes] = set()
        settings_files = list(filter(self._may_hold_settings, files.paths()))
        for content in files.read_within(limits.CODE, settings_files).values():
            if b"\0" not in content:
                self._words_in_settings.update(_WORD.findall(content))

    def _add_code(self, path: str, content: bytes) -> None:
        for word in set(_WORD.findall(content)):
            self._files_by_word[word].add(path)
        quoted_names = b" ".join(_QUOTED_NAME.findall(content))
        for word in set(_WORD.findall(quoted_names)):
            self._files_by_quoted_word[word].add(path)
        if _LOADS_UNNAMED_FILES.search(content):
            self._dynamic_loaders.append(path)

    def _may_hold_settings(self, path: str) -> bool:
        """Return whether a file may tell a runner or a framework what to load."""
        if is_supported(path) or path.endswith(_PROSE_FILES + _LOCK_FILES):
            return False
        return not path.startswith((self._kinds.lessons + "/", ".github/"))

    def dynamic_loaders(self) -> list[str]:
        """Return the code that may load any file while tests run. Every change affects it."""
        return list(filter(self._may_run_with_tests, self._dynamic_loaders))

    def further_users_of(self, path: str) -> set[str]:
        """Return the code that uses a file, except in a way that an earlier call has followed."""
        users: set[str] = set()
        for way in _ways_to_use(path):
            if way not in self._followed:
                self._followed.add(way)
                users |= self._users_by(way)
        return users

    def _has_users(self, path: str) -> bool:
        """Return whether any other code uses a file."""
        return any(user != path for way in _ways_to_use(path) for user in self._users_by(way))

    def _users_by(self, way: _Way) -> set[str]:
        if isinstance(way, Scope):
            if way not in self._files_by_scope:
                self._files_by_scope[way] = set(self._files_in(way))
            return self._files_by_scope[way]
        if way.is_quoted:
            return self._files_by_quoted_word[way.word]
        return self._files_by_word[way.word]

    def _files_in(self, scope: Scope) -> Iterator[str]:
        prefix = posixpath.join(scope.folder, "")
        # The paths are sorted, so those in one folder stand together.
        for position in range(bisect_left(self._code_files, prefix), len(self._code_files)):
            path = self._code_files[position]
            if not path.startswith(prefix):
                break
            is_near_enough = scope.includes_subfolders or "/" not in path.removeprefix(prefix)
            if is_near_enough and path.endswith(scope.extensions):
                yield path

    def may_have_hidden_users(self, path: str) -> bool:
        """Return whether a file can take part in a test's run although no code leads to it."""
        if is_tooling(path) or is_auto_loaded(path):
            return True
        if path.endswith(_PROSE_FILES) and self._kinds.of(path) is FileKind.OTHER:
            return False
        if not is_supported(path) or self._is_named_in_settings(path):
            return True
        # A test file runs only when it is asked for. Any other code that nothing names is a
        # plugin or an entry point.
        return not self._has_users(path) and not self._is_named_like_test(path)

    def _may_run_with_tests(self, path: str) -> bool:
        """Return whether a file is more than a script that stands by itself."""
        if self._is_named_like_test(path) or is_auto_loaded(path):
            return True
        if is_tooling(path):
            return False
        return self._has_users(path) or self._is_named_in_settings(path)

    def _is_named_like_test(self, path: str) -> bool:
        """Return whether the file's own name, and not only its folder, marks it as a test."""
        return self._kinds.of(posixpath.basename(path)) is FileKind.TEST

    def _is_named_in_settings(self, path: str) -> bool:
        return not self._words_in_settings.isdisjoint(_names_of(path))


def _ways_to_use(path: str) -> list[_Way]:
    """Return how code uses a file: it names it, quotes one of its folders, or sees it anyway."""
    ways: list[_Way] = [_Mention(name) for name in _names_of(path)]
    for folder in path.split("/")[:-1]:
        ways.append(_Mention(_longest_word(folder), is_quoted=True))
    language = language_of(path)
    if language and (scope := language.scope_of(path)):
        ways.append(scope)
    return ways


def _names_of(path: str) -> list[bytes]:
    """Return the words by which other files refer to a file."""
    folder, file_name = posixpath.split(path)
    stem = file_name.partition(".")[0]
    own_name = _longest_word(stem)
    language = language_of(path)
    if language is None or not folder:
        return [own_name]
    folder_name = _longest_word(posixpath.basename(folder))
    # `python -m shop` runs shop/__main__.py.
    if stem in (language.folder_module, "__main__"):
        return [folder_name]
    if language.imports_folders:
        return [own_name, folder_name]
    return [own_name]


def _longest_word(name: str) -> bytes:
    """Return the part of a file's name that is surest to occur in any reference to it."""
    words: list[bytes] = _WORD.findall(name.encode("utf-8", "replace"))
    return max(words, key=len, default=b"")
