"""The records of what the experiments of one proof showed.

They are plain and frozen, and their properties only read their fields. A field that is None stands
for an experiment that was not made, because the verdict did not need it.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from failure_lessons.fixes.defect import Defect
from failure_lessons.fixes.reverts import TreePair
from failure_lessons.fixes.roles import FileRole
from failure_lessons.fixes.signature import Signature
from failure_lessons.proof.cases import Case
from failure_lessons.proof.methods import Method
from failure_lessons.runners.results import Failure, Outcome, Run, Stage
from failure_lessons.testid import TestId


@dataclass(frozen=True)
class TestFailure:
    """One failure of one test."""

    test: str
    failure: Failure
    #: The test only missed a name that the fix added, which says nothing of the bug.
    needs_new_name: bool = False

    @property
    def signature(self) -> Signature:
        """The failure in the form in which runs are compared."""
        return Signature.of(self.test, self.failure)


@dataclass(frozen=True)
class Attempt:
    """One way of putting the defect back, and how the tests fared with it."""

    method: Method
    trees: TreePair
    #: The tests that passed with the fix. Only these were run with the defect.
    tests: tuple[str, ...]
    with_fix: Run
    with_defect: Run
    #: The seconds that the run with the defect was given.
    time_limit: float
    #: The failures of the run with the defect.
    failures: tuple[TestFailure, ...] = ()
    #: The files in which the two trees differ, and the patch from the fixed one to the broken one.
    files: tuple[str, ...] = ()
    patch: bytes = b""
    #: No source has changed since the fix, and this is exactly the source from before it.
    is_original_code: bool = False

    @property
    def red(self) -> list[TestFailure]:
        """The failures that may be the bug: the code was built, and no new name was missed."""
        red = []
        for failed in self.failures:
            if failed.failure.stage is not Stage.BUILD and not failed.needs_new_name:
                red.append(failed)
        return red

    @property
    def signatures(self) -> list[Signature]:
        """The signatures of the failures that may be the bug."""
        return [failed.signature for failed in self.red]

    def passes_in(self, run: Run | None) -> bool:
        """Return whether a run was made, and all the tests of this attempt passed in it."""
        return run is not None and all_pass(run, self.tests)


@dataclass(frozen=True)
class AtFixCommit:
    """What came of running today's tests on the code of the fix commit."""

    #: None if no test can pass there, even with the fix.
    attempt: Attempt | None
    #: The error of a test that failed there with the fix.
    error: str = ""


@dataclass(frozen=True)
class DisguisedRuns:
    """Runs on each version of the code while it also holds the text of the other."""

    broken_as_fixed: Run
    fixed_as_broken: Run


@dataclass(frozen=True)
class Controls:
    """The checks that an attempt showed what it seems to show."""

    #: A second run with the defect.
    repeated: Run | None = None
    #: A last run, with the fix restored.
    restored: Run | None = None
    #: Before `proven`, if a red test may read the source as text.
    disguised: DisguisedRuns | None = None
    #: Before `vacuous`: the tests notice the defect only without the checkout's ignored files.
    old_build: bool = False
    #: A reverted file that the tests do not read, although they may use something built from it.
    unread_file: str | None = None
    #: Files that were not reverted. A test goes red when they are.
    needed_files: tuple[str, ...] = ()


@dataclass(frozen=True)
class Evidence:
    """All that a verdict rests on, in the order in which it is gathered."""

    case: Case
    #: The tests of the case, less those found in the diff that the runner does not know.
    tests: tuple[str, ...]
    #: A digest of each test as it is today.
    digests: Mapping[str, str] = field(default_factory=dict)
    #: The lesson's stored defect, or else why it was refused.
    stored: Defect | None = None
    refusal: str | None = None
    #: The code at the fix commit, with the fix and without. None if this clone lacks it.
    fix_trees: TreePair | None = None

    #: The run on today's code, and a second one if a test failed in it.
    first_run: Run | None = None
    second_run: Run | None = None
    #: The tests that cannot run here even with the fix. They have been taken out of `tests`.
    cannot_run: tuple[TestFailure, ...] = ()
    #: A run of the whole files of the tests that failed both times.
    whole_files_run: Run | None = None

    #: The role of each file that the fix changed. Empty if a proven defect is stored.
    roles: tuple[FileRole, ...] = ()
    #: The tests that are not as they were at the fix commit.
    changed_tests: tuple[str, ...] = ()
    #: The rows that the fix added to the tests' tables or data, and that are gone today.
    removed_rows: tuple[str, ...] = ()

    #: Whether any source has changed since the fix, or may have because the fix is not here.
    source_has_changed: bool = True
    is_shallow_clone: bool = False
    #: The attempts on today's code.
    attempts: tuple[Attempt, ...] = ()
    at_fix_commit: AtFixCommit | None = None
    #: How the tests failed without the fix, as they were written at the fix commit.
    original_failures: tuple[Signature, ...] | None = None

    #: The controls of the attempt that the verdict rests on.
    controls: Controls = field(default_factory=Controls)
    #: The test files that a search for other tests had no time to finish.
    unsearched: tuple[str, ...] = ()


def failures_in(run: Run, tests: Sequence[str]) -> list[TestFailure]:
    """Return every failure of some tests in a run."""
    found = []
    for test in tests:
        for failure in run.of(test).failures:
            found.append(TestFailure(test, failure))
    return found


def files_of(tests: Sequence[str]) -> list[str]:
    """Return the files that hold some tests, each once."""
    return list(dict.fromkeys(TestId.parse(test).path for test in tests))


def all_pass(run: Run, tests: Sequence[str]) -> bool:
    """Return whether each of the tests passed in a run."""
    return run.having(Outcome.PASSED, tests) == list(tests)
