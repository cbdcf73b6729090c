"""Run a regression test on old commits, within a limit on the time for all of them."""

from __future__ import annotations

import re
import time
from enum import Enum

from failure_lessons import limits
from failure_lessons.fixes import reverts
from failure_lessons.fixes.fix import Fix
from failure_lessons.fixes.signature import Signature
from failure_lessons.git import history
from failure_lessons.git.files import TreeEntry
from failure_lessons.languages import read_tests
from failure_lessons.languages.file_kinds import FileKind
from failure_lessons.proof.failure_kinds import failed_to_load
from failure_lessons.proof.result import Result
from failure_lessons.proof.runner import TestRunner
from failure_lessons.runners.results import TIMEOUT, Outcome, Run, Stage
from failure_lessons.testid import TestId

#: A run may be expected to end this long after the deadline.
_SLACK_SECONDS = 0.3
_MISSING_MODULE = re.compile(r"ModuleNotFoundError.*?No module named '([\w.]{1,100})'")


class OldOutcome(Enum):
    """What the test did at one commit. Each value completes "the test ..."."""

    PASSES = "passes"
    SHOWS_BUG = "fails as the bug does"
    #: It raises what the bug raises, in other words.
    FAILS_ALIKE = "fails with another message"
    FAILS_OTHERWISE = "fails for another reason"
    CANNOT_RUN = "cannot run"
    #: The code of that time imports what is not installed, or the test what did not exist yet.
    LACKS_MODULE = "cannot run, since a module is missing"
    OUT_OF_TIME = "was not run to its end in the time allowed"


class OldRuns:
    """Runs the first test that caught a proven bug. No commit is tried twice."""

    def __init__(self, runner: TestRunner, fix: Fix, proof: Result, seconds: float) -> None:
        assert proof.defect and proof.trees and fix.base
        self._runner = runner
        self._trees = runner.trees
        self._deadline = time.monotonic() + seconds
        #: A run that is under way at the deadline may go on until then.
        self._cut_off = self._deadline + seconds / 2
        self._proven_trees = proof.trees
        self._fixed = self._trees.files(proof.trees.fixed)
        self._fixed_files = [path for path in proof.files if path in self._fixed.entries]
        self._test = proof.red[0].id
        self._known = [failure for failure in proof.defect.failures if failure.test == self._test]
        self._outcomes: dict[str, OldOutcome] = {}
        #: The module that the test could not import, by the commit.
        self._missing_modules: dict[str, str] = {}
        #: How many seconds each run took.
        self._durations: list[float] = []

        # The older a test's file is, the less it needs of code that the old commits lack.
        path = TestId.parse(self._test).path
        self._tests_from = proof.trees.fixed
        if self._test in read_tests(path, self._trees.files(fix.tip).read(path)):
            self._tests_from = fix.tip
        changes = history.changes(self._trees.git, fix.base, fix.tip)
        self._own_files = {path, *(change.path for change in changes)}
        self._needs_all_test_files = False

    def at(self, commit: str) -> OldOutcome:
        """Return what the test does on the code of a commit."""
        if commit not in self._outcomes:
            self._outcomes[commit] = self._try(commit)
        return self._outcomes[commit]

    def describe(self, commit: str) -> str:
        """Return the same as the end of a sentence that starts with "the test"."""
        outcome = self.at(commit)
        if outcome is OldOutcome.LACKS_MODULE and commit in self._missing_modules:
            return f"cannot run without the module `{self._missing_modules[commit]}`"
        return outcome.value

    def _try(self, commit: str) -> OldOutcome:
        if self._was_run_by_proof(commit):
            return OldOutcome.SHOWS_BUG
        self._runner.report_step(f"looking for the bug at {history.abbreviate(commit)}")
        tree = self._with_test(commit, all_files=self._needs_all_test_files)
        outcome = self._run(commit, tree)
        if outcome is not OldOutcome.CANNOT_RUN or self._needs_all_test_files:
            return outcome
        # The test may need a newer fixture, or today's runner may refuse the old ones.
        fuller_tree = self._with_test(commit, all_files=True)
        if fuller_tree == tree:
            return outcome
        self._needs_all_test_files = True
        self._durations.pop()  # That run ended early, and says nothing of the next one.
        return self._run(commit, fuller_tree)

    def _was_run_by_proof(self, commit: str) -> bool:
        """Return whether a commit differs from the proof's broken code in nothing but tests."""
        lessons = self._trees.project.directory + "/"
        for change in history.changes(self._trees.git, commit, self._proven_trees.broken):
            is_test = self._trees.kind_of(change.path) is FileKind.TEST
            if change.path in self._fixed_files or not (is_test or change.path.startswith(lessons)):
                return False
        return True

    def _with_test(self, commit: str, *, all_files: bool) -> str:
        """Return a commit's tree with the test, the fix's other test files, and those it lacks."""
        trees = self._trees
        entries: dict[str, TreeEntry | None] = {}
        for change in history.changes(trees.git, commit, self._tests_from):
            is_own = change.path in self._own_files
            if trees.kind_of(change.path, self._tests_from) is FileKind.TEST:
                if all_files or is_own or change.old is None:
                    entries[change.path] = change.new
            elif is_own and change.old and change.new:
                with_tests = reverts.with_inline_tests(trees, change.path, change.old, change.new)
                entries[change.path] = with_tests
        return trees.objects.edited(history.tree_of(trees.git, commit), entries)

    def _run(self, commit: str, tree: str) -> OldOutcome:
        started = time.monotonic()
        if not self._has_time_for_a_run():
            return OldOutcome.OUT_OF_TIME
        seconds = min(self._cut_off - started, self._trees.project.settings.timeout)
        # The proof showed that the tests use the copy's files. For one that the old commit lacks,
        # they may fall back on the checkout's. To watch for that makes a run slower.
        watched = None
        if not all(map(self._trees.files(tree).exists, self._fixed_files)):
            watched = self._fixed.read_within(limits.DOCUMENT, self._fixed_files)
        run = self._runner.run(tree, [self._test], timeout=seconds, watched=watched)
        self._durations.append(time.monotonic() - started)
        for failure in run.of(self._test).failures:
            if missing := _MISSING_MODULE.search(failure.headline):
                self._missing_modules[commit] = missing[1]
        return self._outcome_of(run)

    def _has_time_for_a_run(self) -> bool:
        now = time.monotonic()
        # A confirmation takes two runs, which is half of the four that a proof takes at least.
        if len(self._durations) < 2:
            return now + min(self._durations, default=0) / 2 < self._cut_off
        return now + max(0, min(self._durations) - _SLACK_SECONDS) < self._deadline

    def _outcome_of(self, run: Run) -> OldOutcome:
        result = run.of(self._test)
        if any(failure.kind == TIMEOUT for failure in result.failures):
            return OldOutcome.OUT_OF_TIME
        # A test that reached today's code, outside the scratch copy, says nothing of the old.
        if run.escape:
            return OldOutcome.CANNOT_RUN
        if result.outcome is Outcome.PASSED and result.skipped is None:
            return OldOutcome.PASSES

        signatures = [Signature.of(self._test, failure) for failure in result.failures]
        if any(signature.among(self._known) for signature in signatures):
            return OldOutcome.SHOWS_BUG
        kinds = set()
        for failure in result.failures:
            if failure.stage is Stage.CALL and not failed_to_load(failure):
                kinds.add(failure.kind)
        if any(known.kind in kinds for known in self._known):
            return OldOutcome.FAILS_ALIKE
        if kinds:
            return OldOutcome.FAILS_OTHERWISE
        if any("ModuleNotFoundError" in failure.headline for failure in result.failures):
            return OldOutcome.LACKS_MODULE
        return OldOutcome.CANNOT_RUN
