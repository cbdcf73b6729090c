"""The records in which every runner reports what one run of some tests showed."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

from failure_lessons.languages import language_of
from failure_lessons.languages.outline import TITLE_SEPARATOR
from failure_lessons.testid import SEPARATOR, TestId

#: The kinds of failure that leave no report.
TIMEOUT = "Timeout"
CRASH = "Crash"
EXIT_STATUS = "ExitCode"


class Outcome(StrEnum):
    """What became of a test in one run."""

    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    #: The runner finished and knew no such test.
    MISSING = "missing"
    #: A hang or a crash ended the run before this test's turn.
    NOT_RUN = "not-run"


#: A group of tests has the first of these outcomes that any test in it has.
_PRECEDENCE = (Outcome.FAILED, Outcome.NOT_RUN, Outcome.PASSED, Outcome.SKIPPED, Outcome.MISSING)


class Stage(StrEnum):
    """How far a test got before it failed."""

    #: The code did not compile, or the runner did not start. Never proof.
    BUILD = "build"
    #: The test's file, or something that it imports, raised on loading.
    LOAD = "load"
    #: A fixture or a hook around the test failed.
    SETUP = "setup"
    #: The test itself ran.
    CALL = "call"


@dataclass(frozen=True)
class Place:
    """A line of one of the repository's files."""

    path: str
    line: int

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


def place_in(path: str | None, line: int | str | None) -> Place | None:
    """Return the place that a tool names, unless it gives no file of the repository or no line."""
    if not (path and line):
        return None
    return Place(path, int(line))


@dataclass(frozen=True)
class Failure:
    """One way in which a test failed.

    Defect files store the kind and the message and compare later failures with them, so a runner
    must not change how it words either.
    """

    #: The exception's class, or the runner's nearest equivalent.
    kind: str
    #: The first line should tell this failure from another, and hold no line number or timing.
    message: str
    #: A few lines for a reader: where it failed and what it said.
    detail: str = ""
    stage: Stage = Stage.CALL
    #: The innermost file of the repository on the stack, when the runner knows it.
    origin: str | None = None
    #: The file and line to send a reader to. It is no part of the failure's signature.
    place: Place | None = None
    #: The command that was tried, to be shown if the test could not run.
    command: str = field(default="", compare=False)
    #: For one case of a parametrized test: its arguments, one to a line, or else its name.
    inputs: str = field(default="", compare=False)

    @property
    def headline(self) -> str:
        """The failure in one line, such as ``KeyError: 'name'``."""
        first_line = self.message.strip().partition("\n")[0]
        return ": ".join(filter(None, (self.kind, first_line)))


@dataclass(frozen=True)
class TestResult:
    """The outcome of a test or of a group of tests, with the reasons for it."""

    outcome: Outcome
    #: One for each failing case or subtest.
    failures: tuple[Failure, ...] = ()
    #: Why the test, or a case of it, was skipped; None if nothing was.
    skipped: str | None = None
    #: There was no report, so the outcome is that of a whole command.
    exit_code_only: bool = False

    @classmethod
    def failing(cls, failure: Failure) -> TestResult:
        """Return the result of a test that failed in one way."""
        return cls(Outcome.FAILED, (failure,))

    @classmethod
    def skipping(cls, reason: str) -> TestResult:
        """Return the result of a test that was skipped."""
        return cls(Outcome.SKIPPED, skipped=reason)

    def with_inputs(self, inputs: str) -> TestResult:
        """Return this result of one case, with failures that say which case it is."""
        failures = [replace(failure, inputs=inputs) for failure in self.failures]
        return replace(self, failures=tuple(failures))

    @classmethod
    def of_cases(cls, cases: Iterable[TestResult]) -> TestResult:
        """Return one result for the cases of a test, or for the tests of a group."""
        outcome = Outcome.MISSING
        failures: list[Failure] = []
        skipped = None
        exit_code_only = False
        for case in cases:
            exit_code_only = exit_code_only or case.exit_code_only
            outcome = min(outcome, case.outcome, key=_PRECEDENCE.index)
            failures += case.failures
            if skipped is None:
                skipped = case.skipped
        return cls(outcome, tuple(dict.fromkeys(failures)), skipped, exit_code_only)


@dataclass(frozen=True)
class Run:
    """The results of one run of some tests."""

    #: By the id that was asked for, or by the ids of the tests inside it. Absent means missing.
    results: Mapping[str, TestResult] = field(default_factory=dict)
    #: How the tests reached a watched file other than through the scratch copy, as a phrase.
    escape: str | None = None
    seconds: float = 0
    #: How the scratch copy differs from the checkout, if that may be why a test failed.
    copy_gap: str | None = None

    @classmethod
    def broken(cls, tests: Iterable[str], failure: Failure) -> Run:
        """Return a run in which one failure stopped all of the tests."""
        return cls(dict.fromkeys(tests, TestResult.failing(failure)))

    def of(self, test: str) -> TestResult:
        """Return one result for all that an id selects."""
        return TestResult.of_cases(self.results[found] for found in self.ids_selected_by(test))

    def ids_selected_by(self, selector: str) -> list[str]:
        """Return the ids among the results that another id selects, in the order of the run."""
        ids = self._sorted_ids
        selected = []
        # What starts with the selector follows it directly, so thousands of others are not tried.
        for position in range(bisect_left(ids, (selector, 0)), len(ids)):
            found, place = ids[position]
            if not found.startswith(selector):
                break
            if selects(selector, found):
                selected.append((place, found))
        return [found for _, found in sorted(selected)]

    @cached_property
    def _sorted_ids(self) -> list[tuple[str, int]]:
        """Each id with its place in the run."""
        return sorted((found, place) for place, found in enumerate(self.results))

    def having(self, outcome: Outcome, tests: Iterable[str]) -> list[str]:
        """Return those of `tests` that had an outcome."""
        return [test for test in tests if self.of(test).outcome is outcome]


def merge_cases(cases: Mapping[str, Iterable[TestResult]]) -> dict[str, TestResult]:
    """Return one result for each id, given the results of its cases."""
    return {test: TestResult.of_cases(results) for test, results in cases.items()}


def selects(selector: str, test: str) -> bool:
    """Return whether `test` is `selector`, or lies inside that folder, file, group or test."""
    if test == selector:
        return True
    if not test.startswith(selector):
        return False
    rest = test.removeprefix(selector)
    path = TestId.parse(selector).path
    if path == selector:
        return rest.startswith((SEPARATOR, "/"))
    if language := language_of(path):
        return rest.startswith(language.nested_test_separators)
    return rest.startswith(TITLE_SEPARATOR)


def stem_of(path: str) -> str:
    """Return a file's name up to its first dot, which its builds and its bytecode share."""
    return path.rpartition("/")[2].partition(".")[0]
