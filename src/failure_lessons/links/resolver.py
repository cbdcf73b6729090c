"""Find the files and tests that a lesson names, however briefly it names them.

`stats.py` may stand for `src/report/stats.py`, and `test_empty` for
`tests/test_stats.py::TestMean::test_empty`. Only files are read: no test runner is asked.

`check` mostly finds its answers in the cache, so `languages` is imported only where it is used.
"""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from failure_lessons import limits
from failure_lessons.cache import Cache
from failure_lessons.git.files import Files
from failure_lessons.names import closest
from failure_lessons.store.by_content import cached_by_content
from failure_lessons.store.lesson import Reference
from failure_lessons.store.project import Project
from failure_lessons.testid import SEPARATOR, TestId

if TYPE_CHECKING:
    from failure_lessons.languages.outline import Outline

#: A test as unittest names it, such as `tests.test_stats.TestMean.test_empty`.
_UNITTEST_NAME = re.compile(r"\w+(?:\.\w+){2,}")
#: What most test files' names share.
_TEST_AFFIX = re.compile(r"[._-]?(?:test|spec)s?[._-]?")
#: Such files lie among the tests, and may quote their names, but hold none.
_DATA_EXTENSIONS = (".json", ".md", ".snap", ".txt")
#: A larger folder is not searched further for a mistyped name.
_MOST_NEIGHBOURS = 2000


@dataclass(frozen=True)
class Resolution:
    """What a reference stands for, or why it stands for nothing."""

    #: The full ids. There are none if there is a problem.
    ids: tuple[str, ...] = ()
    #: What is wrong, as a phrase.
    problem: str = ""
    #: Why the name was taken on trust, as a phrase, if its file is too large to parse.
    too_large: str = ""


class Resolver:
    """Looks up references in one view of a project's files."""

    def __init__(self, project: Project, files: Files) -> None:
        self._project = project
        self._files = files
        # Many lessons name the same few files.
        self._paths: dict[str, str | None] = {}
        self._outline = lru_cache(maxsize=256)(self._read_outline)
        #: The files whose answers `_problems` caches, so that their outlines need not be.
        self._answered_files: set[str] = set()

    def path(self, written: str) -> str | None:
        """Return the path in the repository of a file or a folder, or None if there is none.

        It may be written from the top, from the project's folder or from the lessons' directory.
        A bare name will do if only one file has it.
        """
        if written not in self._paths:
            self._paths[written] = self._find_path(written.replace("\\", "/"))
        return self._paths[written]

    def code(self, reference: Reference) -> Resolution:
        """Find a file, or a symbol in it."""
        path = self.path(reference.path)
        if path is None:
            return self._no_such_file(reference.path)
        too_large = ""
        if reference.name:
            outline = self._outline(path)
            if outline is None:
                too_large = self._why_too_large(path)
            elif not outline.defines(reference.name):
                hint = _hint(reference.name, outline.symbols)
                return Resolution(problem=f"{path} does not define `{reference.name}`{hint}")
        return Resolution((str(Reference(path, reference.name)),), too_large=too_large)

    def test(self, reference: Reference) -> Resolution:
        """Find a test, a group of tests or a file of them."""
        if not reference.path:
            return self._test_in_any_file(reference.name or "")
        path = self.path(reference.path)
        if path is None:
            return self._no_such_file(reference.path)
        if reference.name is None:
            return Resolution((path,))
        return self._test_in_file(path, reference.name)

    def tests(self, references: Iterable[Reference]) -> list[str]:
        """Return the full ids of those of these tests that exist."""
        ids: list[str] = []
        for reference in references:
            ids += self.test(reference).ids
        return ids

    def code_problems(self, references: Iterable[Reference]) -> dict[Reference, Resolution]:
        """Return what `code` gives for each reference that is wrong or in doubt, but sooner."""
        return self._problems("code-problems", references, self.code)

    def test_problems(self, references: Iterable[Reference]) -> dict[Reference, Resolution]:
        """Return what `test` gives for each reference that is wrong, but sooner."""
        return self._problems("test-problems", references, self.test)

    def _problems(
        self, kind: str, references: Iterable[Reference], find: Callable[[Reference], Resolution]
    ) -> dict[Reference, Resolution]:
        """Look up a name in a known file again only if that file has changed."""

        def problem_with(path: str, name: str | None) -> Resolution | None:
            found = find(Reference(path, name))
            if found.problem or found.too_large:
                return found
            return None

        problems = {}
        questions = {}
        for reference in references:
            if reference.name and reference.path and (path := self.path(reference.path)):
                questions[reference] = (path, reference.name)
            elif problem := problem_with(reference.path, reference.name):
                problems[reference] = problem

        distinct = sorted(set(questions.values()))  # by file, so that each is parsed once
        self._answered_files.update(path for path, _ in distinct)
        answers = cached_by_content(self._project, kind, self._files, distinct, problem_with)
        for reference, question in questions.items():
            if problem := answers[question]:
                problems[reference] = problem
        return problems

    def _find_path(self, written: str) -> str | None:
        for folder in dict.fromkeys(("", self._project.folder, self._project.directory + "/")):
            path = posixpath.normpath(folder + written)
            if not path.startswith(("../", "/")) and self._files.exists(path):
                return path
        same_name = self._paths_by_name.get(posixpath.basename(written), [])
        in_folders = [path for path in same_name if "/" in path]
        if "/" not in written and len(in_folders) == 1:
            return in_folders[0]
        return None

    def _test_in_file(self, path: str, name: str) -> Resolution:
        as_written = Resolution((str(TestId(path, name)),))
        problem = f"{path} has no test `{name}`"
        outline = self._outline(path)
        if outline is None:
            from failure_lessons.languages.successors import last_title

            # With no syntax tree to go by, the name must at least be in the file.
            source = self._files.read(path)
            own_name = TestId(path, last_title(name)).without_parameters().name
            if source is None or own_name.encode() in source:
                return as_written
            return Resolution(problem=problem)
        if ids := _matching_ids(path, outline, name):
            return Resolution(tuple(ids))
        if outline.may_have_test(name):
            return as_written
        return Resolution(problem=problem + _hint(name, outline.tests))

    def _test_in_any_file(self, name: str) -> Resolution:
        if _UNITTEST_NAME.fullmatch(name):
            class_and_method = name.split(".")[-2:]
            name = SEPARATOR.join(class_and_method)
        ids = self._defined_tests(name)
        if not ids:
            ids = self._inherited_tests(name)
        if not ids:
            return Resolution(problem=f"no test file has a test `{name}`")
        return Resolution(tuple(ids))

    def _defined_tests(self, name: str) -> list[str]:
        """Return the tests of this name in all test files."""
        # Only the files that hold the name of the test's function are worth parsing.
        last_part = TestId("", name.replace(".", SEPARATOR)).parts[-1]
        function = re.split(r"[\[/]", last_part)[0].encode()  # without parameters or subtests
        ids = []
        for path, source in self._test_sources.items():
            if function not in source:
                continue
            if outline := self._outline(path):
                ids += _matching_ids(path, outline, name)
            else:
                ids.append(str(TestId(path, name)))
        return ids

    def _inherited_tests(self, name: str) -> list[str]:
        """Return the tests that `Class::name` may stand for, where the class has a base class."""
        *groups, _ = TestId("", name).parts
        if not groups:
            return []
        group = SEPARATOR.join(groups)
        ids = []
        for path in self._test_sources:
            outline = self._outline(path)
            if outline and group in outline.symbols and outline.may_have_test(name):
                ids.append(str(TestId(path, name)))
        return ids

    def _no_such_file(self, path: str) -> Resolution:
        """Say that a file is missing. Suggest one of its name, or else a neighbour like it."""
        candidates = self._paths_by_name.get(posixpath.basename(path), [])
        folder = posixpath.dirname(path)
        if folder and not candidates:
            candidates = _spelled_alike(path, self._files.under(folder)[:_MOST_NEIGHBOURS])
        return Resolution(problem=f"{path} does not exist{_hint(path, candidates, cutoff=0)}")

    def _read_outline(self, path: str) -> Outline | None:
        from failure_lessons.languages import is_supported, read_outline

        if not is_supported(path):
            return None
        source = self._files.read_to_parse(path)
        if source is None:
            return None
        if path in self._answered_files:
            return read_outline(path, source)
        cache = Cache.of(self._project.repo)
        return cache.get("outline", path, [source], lambda: read_outline(path, source))

    def _why_too_large(self, path: str) -> str:
        """Return the phrase for code that a limit keeps from being parsed, or else nothing."""
        from failure_lessons.languages import is_supported
        from failure_lessons.languages.statements import limit_passed_by

        if not is_supported(path):
            return ""
        limit = limit_passed_by(self._files.read_to_parse(path) or b"")
        if limit is None:
            return ""
        return f"{path} is {limit.too_large(self._files.sizes([path])[path])}"

    @cached_property
    def _paths_by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in sorted(self._files.paths()):
            paths[posixpath.basename(path)].append(path)
        return paths

    @cached_property
    def _test_sources(self) -> dict[str, bytes]:
        """The content of every file that may hold tests."""
        from failure_lessons.languages import may_have_inline_tests
        from failure_lessons.languages.file_kinds import FileKind

        paths = []
        for path in sorted(self._files.paths()):
            if path.endswith(_DATA_EXTENSIONS):
                continue
            if self._project.kinds.of(path) is FileKind.TEST or may_have_inline_tests(path):
                paths.append(path)
        return self._files.read_within(limits.CODE, paths)


def _matching_ids(path: str, outline: Outline, name: str) -> list[str]:
    """Return the ids of the tests in a file that a name stands for.

    A name that the runner can take stays as written. One that lacks its group gains it.
    """
    from failure_lessons.languages.outline import TITLE_SEPARATOR

    for spelling in (name, name.replace(".", SEPARATOR), name.replace(SEPARATOR, TITLE_SEPARATOR)):
        tests = outline.tests_named(spelling)
        if not tests:
            continue
        if any(test.startswith(spelling) or spelling.startswith(test) for test in tests):
            tests = [spelling]
        return [str(TestId(path, test)) for test in tests]
    return []


def _spelled_alike(path: str, others: list[str]) -> list[str]:
    """Return the paths whose file names differ from this one's only by a slip."""
    stems = set(map(_stem, others))
    close_stems: set[str] = set()
    for _ in range(3):
        stem = closest(_stem(path), stems - close_stems, cutoff=0.8)
        if stem is None:
            break
        close_stems.add(stem)
    return [other for other in others if _stem(other) in close_stems]


def _stem(path: str) -> str:
    """Return the part of a file's name that tells it from others: `stats` for `test_stats.py`."""
    name = posixpath.basename(path).split(".")[0]
    return _TEST_AFFIX.sub("", name)


def _hint(wanted: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """Return a suggestion with which to end a problem, or nothing if no name is close."""
    name = closest(wanted, known, cutoff=cutoff)
    if name is None:
        return ""
    return f" (did you mean `{name}`?)"
