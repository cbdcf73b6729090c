"""What a proof found. `verdict.decide` makes these records, and the commands show them."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from failure_lessons.fixes.defect import Defect
from failure_lessons.fixes.hunks.parts import JudgedHunk
from failure_lessons.fixes.reverts import TreePair
from failure_lessons.fixes.roles import FileRole
from failure_lessons.proof.methods import Method
from failure_lessons.runners.results import Failure, Outcome
from failure_lessons.store.lesson import Proof, ProofSite, Verdict


class Reason(StrEnum):
    """Why a verdict is `inconclusive` or `unlinked`."""

    BAD_DEFECT = "bad-defect"
    DEFECT_STALE = "defect-stale"
    EMPTY_REVERT = "empty-revert"
    ENVIRONMENT = "environment"
    FLAKY = "flaky"
    IMPORT_ONLY = "import-only"
    NO_HISTORY = "no-history"
    SKIPPED = "skipped"
    SOURCE_TEXT = "source-text"
    TEST_CHANGED = "test-changed"
    TEST_MISSING = "test-missing"
    TIMEOUT = "timeout"
    UNNOTICED = "unnoticed"
    # For `unlinked`:
    NO_FIX = "no-fix"
    NO_TEST = "no-test"


class Cause(StrEnum):
    """What lies behind a verdict, where that calls for another next step than its reason does."""

    COPY_GAP = "copy-gap"
    DEPENDENCY = "dependency"
    DOUBTFUL_FILE = "doubtful-file"
    OLD_BUILD = "old-build"
    OLD_CODE = "old-code"
    REMOVED_ROWS = "removed-rows"
    TEST_ORDER = "test-order"


@dataclass(frozen=True)
class Ruling:
    """What a rule concludes."""

    verdict: Verdict
    reason: Reason | None = None
    detail: str = ""
    cause: Cause | None = None


@dataclass(frozen=True)
class TestRow:
    """The outcomes of one test in the three runs. None where a run was not made."""

    id: str
    fixed: Outcome | None = None
    reverted: Outcome | None = None
    restored: Outcome | None = None
    failure: Failure | None = None


@dataclass(frozen=True)
class Result:
    """A verdict, and what it rests on."""

    verdict: Verdict
    at: ProofSite | None = None
    reason: Reason | None = None
    method: Method | None = None
    #: What was seen, where the verdict and the reason do not say it all.
    detail: str = ""
    cause: Cause | None = None
    tests: tuple[TestRow, ...] = ()
    #: The role of each file that the fix changed. Empty if a proven defect was stored.
    roles: tuple[FileRole, ...] = ()
    #: The files that were reverted.
    files: tuple[str, ...] = ()
    #: Those of them whose change the tests were seen to need. Empty if the runs did not tell.
    needed_files: tuple[str, ...] = ()
    #: The defect as it was put back, ready to store.
    defect: Defect | None = None
    #: The trees that were compared. They exist only as long as their `ScratchTrees` is open.
    trees: TreePair | None = None
    #: Each part of the fix, and whether a test guards it. Empty if they were not tried.
    parts: tuple[JudgedHunk, ...] = ()
    #: The tests wrote no report, so an exit code is all that the verdict rests on.
    exit_code_only: bool = False
    #: The names of the ignored files and folders that were too large for the scratch copy.
    not_copied: tuple[str, ...] = ()
    #: A search for other tests ran out of time, so another try may find one.
    is_search_unfinished: bool = False
    cached: bool = False
    #: How many fixes it is the result of.
    fixes: int = 1

    @property
    def proof(self) -> Proof:
        """The verdict as a lesson records it."""
        return Proof(self.verdict, self.at, self.reason)

    @property
    def red(self) -> list[TestRow]:
        """The tests that caught the defect."""
        if self.verdict is not Verdict.PROVEN:
            return []
        return [row for row in self.tests if row.reverted is Outcome.FAILED and row.failure]
