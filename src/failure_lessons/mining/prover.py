"""Prove past fixes as `verify --fix` would, and keep what is known if that is cut short.

Proving a long history takes minutes. So each verdict is saved as it comes, and the work is given up
early when no test can start at all.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence

from failure_lessons.errors import LessonsError
from failure_lessons.fixes.fix import find_fix
from failure_lessons.git import history
from failure_lessons.mining.candidates import Candidate
from failure_lessons.mining.results import MinedFix
from failure_lessons.proof.advice import advice
from failure_lessons.proof.cache import MinedVerdict, VerdictCache
from failure_lessons.proof.discovery import case_of_fix
from failure_lessons.proof.prove import prove_whole
from failure_lessons.proof.result import Reason, Result
from failure_lessons.proof.runner import TestRunner
from failure_lessons.redact import redact
from failure_lessons.runners.contract import UnavailableError
from failure_lessons.store.lesson import Verdict
from failure_lessons.testid import TestId

#: When so many fixes, in so many test files, have failed to start, the rest are given up.
_MAX_FAILED_STARTS = 3
_MAX_CAUSE_LENGTH = 300
#: Any one of these shows that tests can run here.
_OUTCOMES_OF_A_RUN = (
    Verdict.PROVEN,
    Verdict.VACUOUS,
    Verdict.FAILING,
    Reason.FLAKY,
    Reason.IMPORT_ONLY,
    Reason.TEST_CHANGED,
    Reason.TIMEOUT,
    Reason.UNNOTICED,
)


class NoTestRunsError(LessonsError):
    """The environment is broken, so that every verdict would be the same."""


class CandidateProver:
    """Proves candidates, given newest first. What it has found survives an interrupt."""

    def __init__(
        self,
        runner: TestRunner,
        candidates: Sequence[Candidate],
        *,
        use_cache: bool,
        on_result: Callable[[MinedFix], None],
    ) -> None:
        self._runner = runner
        self._candidates = candidates
        self._use_cache = use_cache
        self._on_result = on_result
        self._cache = VerdictCache(runner)
        self._lock = threading.Lock()
        self._stopped = False
        self._fixes: dict[Candidate, MinedFix] = {}
        self._results: dict[Candidate, Result] = {}

    @property
    def fixes(self) -> list[MinedFix]:
        """The fixes that have a verdict so far, newest first."""
        return [self._fixes[each] for each in self._candidates if each in self._fixes]

    def load_saved(self) -> None:
        """Take over the verdicts of earlier runs that still hold."""
        if not self._use_cache:
            return
        for candidate in self._candidates:
            if saved := self._cache.get_mined(candidate.fix):
                self._fixes[candidate] = self._mined_fix(candidate, saved)
                self._results[candidate] = saved.result

    def prove_rest(self) -> None:
        """Prove the candidates that have no verdict. Raise `NoTestRunsError` if no test starts."""
        remaining = [each for each in self._candidates if each not in self._fixes]
        try:
            self._runner.map(self._prove_and_report, remaining)
        finally:
            self._stopped = True
        self._cache.prune()
        if failed := self._failed_starts():
            raise _no_test_runs(self._results[failed[0]])

    def _prove_and_report(self, candidate: Candidate) -> None:
        """Do the work for one candidate. Several threads may be in here at once."""
        if self._stopped:
            return
        verdict = self._prove(candidate)
        mined = self._mined_fix(candidate, verdict)
        with self._lock:
            # Ctrl-C also ends the git commands of other threads, whose answers are then wrong.
            if not self._stopped:
                self._fixes[candidate] = mined
                self._results[candidate] = verdict.result
                self._runner.report_done(len(self._fixes), len(self._candidates))
                self._on_result(mined)
                self._give_up_if_nothing_starts()

    def _prove(self, candidate: Candidate) -> MinedVerdict:
        """Find a candidate's tests, and get its verdict. One that `verify` saved will do."""
        fix = find_fix(self._runner.trees.project, candidate.revision)
        case = case_of_fix(self._runner, fix)
        key = None
        if self._use_cache and case.tests:
            key = self._cache.key(case)
        result = self._cache.get(key)
        if result is None:
            result = prove_whole(self._runner, case)

        # The proof may have found other tests than those that the fix changed.
        tests = tuple(row.id for row in result.tests if row.id not in case.deleted)
        verdict = MinedVerdict(tests, case.deleted, result)
        if not self._stopped:
            # It is not saved for `verify`, whose result would also have the fix's parts.
            self._cache.put_mined(candidate.fix, verdict)
        return verdict

    def _mined_fix(self, candidate: Candidate, verdict: MinedVerdict) -> MinedFix:
        trees = self._runner.trees
        result = verdict.result
        return MinedFix(
            candidate,
            verdict=result.verdict,
            at=result.at,
            reason=result.reason,
            detail=redact(result.detail),
            tests=verdict.tests,
            deleted=verdict.deleted,
            is_merged=history.is_ancestor(trees.git, candidate.fix.tip, trees.head),
            cached=result.cached,
        )

    def _give_up_if_nothing_starts(self) -> None:
        failed = self._failed_starts()
        if len(failed) < _MAX_FAILED_STARTS:
            return
        # One test file that needs a missing package says little of the others.
        files_needed = min(_MAX_FAILED_STARTS, _count_test_files(self._candidates))
        if _count_test_files(failed) >= files_needed:
            self._stopped = True
            raise _no_test_runs(self._results[failed[0]])

    def _failed_starts(self) -> list[Candidate]:
        """Return the newest candidates whose tests could not start; none once any test has run."""
        for result in self._results.values():
            if result.verdict in _OUTCOMES_OF_A_RUN or result.reason in _OUTCOMES_OF_A_RUN:
                return []
        failed = []
        for candidate in self._candidates:
            # Failing to start is quick, so a newer fix that is still being proven is waited for.
            if candidate not in self._results:
                break
            if self._results[candidate].reason is Reason.ENVIRONMENT:
                failed.append(candidate)
        return failed


def _count_test_files(candidates: Sequence[Candidate]) -> int:
    return len({candidate.test_files[0] for candidate in candidates})


def _no_test_runs(result: Result) -> NoTestRunsError:
    """Return the error for a broken environment, with the test file that shows it if one does."""
    place = ""
    cause = result.detail
    failed_rows = [row for row in result.tests if row.failure]
    # With a method, the tests did start, and the trouble came when the defect was put back.
    if failed_rows and result.method is None:
        row = failed_rows[0]
        # A missing tool is not the fault of any one file.
        if row.failure and row.failure.kind != UnavailableError.__name__:
            place = f"{TestId.parse(row.id).path}: "
            cause = row.failure.headline
    cause = redact(cause)[:_MAX_CAUSE_LENGTH].rstrip(".")
    return NoTestRunsError(
        f"no test runs in a clean checkout ({place}{cause}). {advice(result, None)}"
    )
