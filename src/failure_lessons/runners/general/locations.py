"""Tell which file a reported case came from. When in doubt, it came from none.

JUnit XML has no agreed way to name a file. Tools put a path or a dotted name in a case's `file`,
`classname` or `name`, or in the name of its suite. Here any of these is called a label.
"""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from failure_lessons import limits
from failure_lessons.languages import is_supported, language_of
from failure_lessons.languages.file_kinds import looks_like_test
from failure_lessons.languages.python import PYTHON
from failure_lessons.paths import real_path_inside
from failure_lessons.runners.general.cases import ReportedCase
from failure_lessons.runners.general.test_files import TEST_EXTENSIONS
from failure_lessons.testid import SEPARATOR, TestId

_LABEL_SEPARATOR = re.compile(r"[./\\]|::")
#: As in ``adds_one``, ``adds one`` or ``addsOne``.
_SEVERAL_WORDS = re.compile(r"[^\W_][_ -]+[^\W_]|[a-z][A-Z]")
#: What JUnit calls a failure of a whole class.
_WHOLE_CLASS = ("initializationError", "classMethod")

#: The files that a label fits, each with the classes inside it that the label goes on to name.
_ClassesByFile = dict[str, tuple[str, ...]]


@dataclass(frozen=True)
class LocatedCase:
    """A case of a report, with its place in the repository."""

    path: str
    #: With the classes around it, as in a test id. Empty for a result of the whole file.
    name: str
    reported: ReportedCase


class CaseLocator:
    """Finds the files of cases among `paths`, for a command that ran in `folder`."""

    def __init__(
        self, root: Path, folder: str, paths: Collection[str], linked: Iterable[str]
    ) -> None:
        self._root = root
        self._folder = folder
        self._paths = paths
        self._texts: dict[str, str] = {}
        self._test_files = _possible_test_files(paths, set(linked))
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for path in self._test_files:
            self._by_stem[_dotted_parts(path)[-1]].append(path)

    def locate(self, cases: Sequence[ReportedCase]) -> list[LocatedCase]:
        """Return those of the cases that fit exactly one file."""
        located = []
        unlabelled = []
        labelled_files = set()
        for case in cases:
            candidates = self._by_labels(case)
            for candidate in candidates:
                labelled_files.add(candidate.path)
            if len(candidates) == 1:
                located += candidates
            elif not candidates:
                unlabelled.append(case)
        for case in unlabelled:
            files = self._files_mentioning(case.name)
            # A file whose other cases have labels would have labelled this one too.
            if len(files) == 1 and files[0] not in labelled_files:
                located.append(LocatedCase(files[0], case.name, case))
        return located

    def _by_labels(self, case: ReportedCase) -> list[LocatedCase]:
        """Return each place that fits the first of a case's labels that fits any."""
        name = case.name
        if name in _WHOLE_CLASS:
            name = ""
        classes = self._by_class(case.classname)
        files = list(classes)
        if case.file:
            files = self._by_path(case.file) or files
        if files:
            located = []
            for path in files:
                full_name = SEPARATOR.join((*classes.get(path, ()), name))
                located.append(LocatedCase(path, full_name, case))
            return located

        if SEPARATOR in case.name:
            test = TestId.parse(case.name)
            if files := self._by_path(test.path):
                return _in_each_file(files, test.name, case)
        # pytest reports a file that it could not load as a case with the file's dotted name.
        if not case.classname and "pytest" in case.suites:
            return _in_each_file(self._by_class(case.name), "", case)
        for suite in case.suites:
            if classes := self._by_class(suite):
                return _in_each_file(classes, name, case)
        return []

    def _by_path(self, label: str) -> list[str]:
        """Return the files that a label fits as a path, or as the end of one."""
        label = label.replace("\\", "/")
        if posixpath.isabs(label) or Path(label).is_absolute():
            path = real_path_inside(self._root, label)
            if path is None or path not in self._paths:
                return []
            return [path]
        label = posixpath.normpath(label)
        if "/" in label:
            for path in (posixpath.normpath(self._folder + label), label):
                if path in self._paths:
                    return [path]
        same_stem = self._by_stem[_dotted_parts(label)[-1]]
        files = []
        for path in same_stem:
            if f"/{path}".endswith(f"/{label}"):
                files.append(path)
        return files

    def _by_class(self, label: str) -> _ClassesByFile:
        """Return the files that a label fits as a path or a name like ``shop.CartTest$Full``."""
        if files := self._by_path(label):
            return dict.fromkeys(files, ())
        outer, *nested = label.split("$")
        parts = _LABEL_SEPARATOR.split(outer)
        for length in range(len(parts), 0, -1):
            module, classes = parts[:length], parts[length:]
            files = self._files_of_module(module)
            if classes:  # only Python puts a class after the name of its file
                files = [path for path in files if language_of(path) is PYTHON]
            if files:
                return dict.fromkeys(self._closest(files, module), (*classes, *nested))
        return dict.fromkeys(self._by_package_line(parts), tuple(nested))

    def _files_of_module(self, module: list[str]) -> list[str]:
        """Return the files whose paths end in the parts of a dotted name."""
        same_stem = self._by_stem[module[-1]]
        files = []
        for path in same_stem:
            last_parts = _dotted_parts(path)[-len(module) :]
            if last_parts == module:
                files.append(path)
        return files

    def _closest(self, files: list[str], module: list[str]) -> list[str]:
        """Prefer the files that a dotted name spells in full, from where the command ran."""
        exact = []
        for path in files:
            if len(module) > 1 and _dotted_parts(path.removeprefix(self._folder)) == module:
                exact.append(path)
        return exact or files

    def _by_package_line(self, parts: Sequence[str]) -> list[str]:
        """Return the files that declare a class's package. In Kotlin and C# it is not a folder."""
        *package, stem = parts
        if not package:
            return []
        name = re.escape(".".join(package))
        declaration = re.compile(rf"^\s*(?:package|namespace)\s+{name}(?![\w.])", re.MULTILINE)
        files = []
        for path in self._by_stem[stem]:
            if declaration.search(self._text(path)):
                files.append(path)
        return files

    def _files_mentioning(self, name: str) -> list[str]:
        """Return the test files that spell a name out. One plain word could be there by chance."""
        if not _SEVERAL_WORDS.search(name):
            return []
        whole_name = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")
        files = []
        for path in self._test_files:
            text = self._text(path)
            if name in text and whole_name.search(text):  # the plain search is much quicker
                files.append(path)
        return files

    def _text(self, path: str) -> str:
        """Return a file's text, which is read only once."""
        if path not in self._texts:
            file = self._root / path
            if not file.is_file() or not limits.CODE.allows(file.stat().st_size):
                return ""
            self._texts[path] = file.read_text("utf-8", "replace")
        return self._texts[path]


def _in_each_file(paths: Iterable[str], name: str, case: ReportedCase) -> list[LocatedCase]:
    """Return a case as it would be located in each of the files."""
    return [LocatedCase(path, name, case) for path in paths]


def _possible_test_files(paths: Iterable[str], linked: Collection[str]) -> list[str]:
    """Return the files that hold code, and are linked to the lesson or named like tests."""
    linked_extensions = {posixpath.splitext(path)[1] for path in linked}
    files = []
    for path in paths:
        is_code = is_supported(path) or path.endswith(TEST_EXTENSIONS)
        if not is_code and posixpath.splitext(path)[1] not in linked_extensions:
            continue
        if path in linked or looks_like_test(path) or re.search("(?i)test|spec", path):
            files.append(path)
    return files


def _dotted_parts(path: str) -> list[str]:
    """Return a path as the parts of a dotted name: ``shop/Cart.java`` is ``shop`` and ``Cart``."""
    return _LABEL_SEPARATOR.split(posixpath.splitext(path)[0])
