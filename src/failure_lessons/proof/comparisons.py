"""Compare what a runner reports on the same tests without a fix and with it.

Most tests pass either way. So all run without the fix, and only those that fail run with it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from failure_lessons.fixes.reverts import TreePair
from failure_lessons.git import history
from failure_lessons.languages import is_supported
from failure_lessons.markdown.inline import join_as_sentence
from failure_lessons.proof.candidates import WAYS_AT_HEAD, Candidate
from failure_lessons.proof.evidence import Evidence, failures_in, files_of
from failure_lessons.proof.failure_kinds import failed_to_load
from failure_lessons.proof.methods import Method
from failure_lessons.proof.new_names import mark_new_names
from failure_lessons.proof.runner import TestRunner
from failure_lessons.runners.results import TIMEOUT, Outcome, Run, Stage

#: No run of a search takes longer. The tests that it has not reached by then are left out.
_MOST_SECONDS = 120


@dataclass(frozen=True)
class Comparison:
    """What the reports on some tests show."""

    without_fix: Run
    #: The tests that pass with the fix and fail without it, other than for a name that it added.
    red: Sequence[str] = ()
    #: Whether the tests could run, so that an empty `red` can be trusted.
    is_conclusive: bool = False


class Comparer:
    """Compares tests for one fix. `evidence` is that of the tests which the fix changed."""

    def __init__(self, runner: TestRunner, evidence: Evidence) -> None:
        assert evidence.fix_trees is not None
        self._runner = runner
        self._trees = runner.trees
        self._evidence = evidence
        self._at_fix = evidence.fix_trees
        self._time_limit = min(self._trees.project.settings.timeout, _MOST_SECONDS)
        self._runs: dict[tuple[str, tuple[str, ...]], Run] = {}

    def today(self, tests: Sequence[str]) -> Comparison:
        """Compare on today's code, with the first way of taking the fix out that lets tests run."""
        if not tests:
            return Comparison(Run())
        for candidate in self._todays_code_without_fix():
            comparison = self._compare(TreePair(self._trees.today, candidate.tree), tests)
            if comparison.is_conclusive:
                # A forced revert may not have brought the bug back at all.
                return replace(comparison, is_conclusive=candidate.method is not Method.FORCED)
        return Comparison(Run())

    def at_fix_commit(self, tests: Sequence[str]) -> Comparison:
        """Compare on the code of the fix commit, with the tests as they were there."""
        return self._compare(self._at_fix, tests)

    def run(self, tree: str, tests: Sequence[str]) -> Run:
        """Run tests on a tree, unless that has been done."""
        if not tests:
            return Run()
        key = (tree, tuple(tests))
        if key not in self._runs:
            limit = self._time_limit
            where = f"in {join_as_sentence(files_of(tests), limit=2)}, for at most {limit:g} s"
            self._runner.report_step(f"looking for a test that needs the fix {where}")
            self._runs[key] = self._runner.run(tree, tests, timeout=limit)
        return self._runs[key]

    def files_with_tests(self, tree: str, files: Sequence[str]) -> list[str]:
        """Return the files in which the runner finds a test. Each gets a session of its own.

        pytest gives up a whole session if it cannot collect one of the files that it is given.
        """
        if not files:
            return []
        self._runner.report_step(f"looking for tests in {join_as_sentence(files, limit=2)}")
        groups = [[path] for path in files]
        runs = self._runner.run_groups(tree, groups, timeout=self._time_limit)
        found = []
        for path, run in zip(files, runs, strict=True):
            has_failed = any(failure.stage is Stage.CALL for failure in run.of(path).failures)
            if has_failed or reported(run, Outcome.PASSED):
                found.append(path)
        return found

    def tests_that_cannot_run(self) -> list[str]:
        """Return the tests that failed on today's code, if no test at all has passed anywhere."""
        failed = []
        for (tree, _), run in self._runs.items():
            if reported(run, Outcome.PASSED):
                return []
            if tree == self._trees.today:
                failed += reported(run, Outcome.FAILED)
        return failed

    def files_out_of_time(self) -> list[str]:
        """Return the files with a test that a run's time limit stopped, or kept from starting."""
        unfinished = []
        for run in self._runs.values():
            stopped = []
            for failed in failures_in(run, reported(run, Outcome.FAILED)):
                if failed.failure.kind == TIMEOUT:
                    stopped.append(failed.test)
            if stopped:
                unfinished += stopped + reported(run, Outcome.NOT_RUN)
        return files_of(unfinished)

    def _todays_code_without_fix(self) -> Iterator[Candidate]:
        tried = {self._trees.today}
        for way in WAYS_AT_HEAD:
            candidate = way(self._trees, replace(self._evidence, attempts=()))
            if candidate and candidate.tree not in tried:
                tried.add(candidate.tree)
                yield candidate

    def _compare(self, pair: TreePair, tests: Sequence[str]) -> Comparison:
        """Compare two trees. If no test is red, retry with the fix's data files left in."""
        comparison = self._compare_exactly(pair, tests)
        if comparison.red or not comparison.is_conclusive:
            return comparison
        data = {}
        for change in history.changes(self._trees.git, pair.broken, pair.fixed):
            if not is_supported(change.path):
                data[change.path] = change.new
        broken = self._trees.objects.edited(pair.broken, data)
        if broken in (pair.fixed, pair.broken):
            return comparison
        return self._compare_exactly(TreePair(pair.fixed, broken), tests)

    def _compare_exactly(self, pair: TreePair, tests: Sequence[str]) -> Comparison:
        without_fix = self.run(pair.broken, tests)
        with_fix = self.run(pair.fixed, reported(without_fix, Outcome.FAILED))
        pass_with_fix = reported(with_fix, Outcome.PASSED)
        if not pass_with_fix:
            has_run = bool(reported(without_fix, Outcome.PASSED))
            return Comparison(without_fix, is_conclusive=has_run)

        # A file that did not load has named its tests only now, and each must fail by itself.
        limit = self._runner.hang_limit(with_fix)
        again = self._runner.run(pair.broken, pass_with_fix, timeout=limit)
        red, unloaded = [], []
        for failed in mark_new_names(self._trees, pair, failures_in(again, pass_with_fix)):
            if failed.needs_new_name or failed.failure.stage is Stage.BUILD:
                continue
            if failed_to_load(failed.failure):
                unloaded.append(failed.test)
            else:
                red.append(failed.test)
        # Old code among newer code may not load. Where the revert is exact, that can be the bug.
        if pair.fixed == self._at_fix.fixed:
            red = red or unloaded
        return Comparison(without_fix, list(dict.fromkeys(red)), is_conclusive=bool(red))


def reported(run: Run, outcome: Outcome) -> list[str]:
    """Return the ids under which a run reported an outcome."""
    return [test for test, result in run.results.items() if result.outcome is outcome]
