"""Look further for the test of a fix, when the tests that it changed prove nothing.

Ever wider groups of tests (`suspects.py`) are run without the fix and with it, and the reports are
compared (`comparisons.py`). That finds tests which no syntax shows, and an old test that the fix
turned green. What is found then gets a proof of its own, so the search decides no verdict.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from failure_lessons.fixes.isolation import isolate
from failure_lessons.fixes.reverts import TreePair
from failure_lessons.fixes.roles import contents_of
from failure_lessons.git import history
from failure_lessons.git.files import TreeEntry
from failure_lessons.languages import manifests
from failure_lessons.links.resolver import Resolver
from failure_lessons.proof.cases import Case
from failure_lessons.proof.comparisons import Comparer, reported
from failure_lessons.proof.data_cases import find_cases
from failure_lessons.proof.discovery import TestMoves
from failure_lessons.proof.evidence import Evidence, all_pass, failures_in
from failure_lessons.proof.experiments import gather_evidence
from failure_lessons.proof.result import Reason
from failure_lessons.proof.runner import TestRunner
from failure_lessons.proof.suspects import Suspects
from failure_lessons.proof.verdict import decide
from failure_lessons.runners.results import Outcome, Run, selects
from failure_lessons.scratch.trees import ScratchTrees
from failure_lessons.store.lesson import Reference, Verdict
from failure_lessons.testid import TestId

#: At most so many of the tests that are found become the fix's.
_MOST_TESTS = 10
#: No text, and no data in any format.
_GARBAGE = b"\xff\0{"
#: With these, the fault is not in the choice of tests, and other tests would only hide it.
_FINAL_REASONS = (
    Reason.BAD_DEFECT,
    Reason.DEFECT_STALE,
    Reason.FLAKY,
    Reason.NO_HISTORY,
    Reason.TEST_CHANGED,
    Reason.TIMEOUT,
)
#: With these, a test was red for something other than what the program does.
_NOT_THE_BUG = (Reason.EMPTY_REVERT, Reason.IMPORT_ONLY, Reason.SOURCE_TEXT)


def gather_evidence_widely(runner: TestRunner, case: Case) -> Evidence:
    """Return the evidence on a case; on a wider one, if its tests were found and prove nothing."""
    own = gather_evidence(runner, case)
    if not _is_worth_widening(runner.trees, own):
        return own
    search = _Search(runner, own)
    for found in search.tests_that_need_fix():
        wider = gather_evidence(runner, search.case_with(found))
        result = decide(wider)
        if result.verdict is Verdict.PROVEN:
            return wider
        # These are the only tests that the fix has, so what stops their proof is the true reason.
        if not search.own_tests and result.reason and result.reason not in _NOT_THE_BUG:
            return wider
    # A fix that only added a row of data still has a test, and that test gets the verdict.
    if not (search.own_tests or case.deleted) and (other := search.case_of_changed_data()):
        own = gather_evidence(runner, other)
    return replace(own, unsearched=search.files_out_of_time())


def _is_worth_widening(trees: ScratchTrees, own: Evidence) -> bool:
    """Return whether other tests could still prove the fix."""
    fix_trees = own.fix_trees
    if not own.case.discovered or fix_trees is None:
        return False
    if own.first_run and failures_in(own.first_run, own.tests):
        return False
    result = decide(own)
    if result.verdict is Verdict.PROVEN or result.reason in _FINAL_REASONS:
        return False
    return _changes_more_than_release(trees, fix_trees)


def _changes_more_than_release(trees: ScratchTrees, fix_trees: TreePair) -> bool:
    """Return whether a fix changes more than the version number of a release."""
    for change in history.changes(trees.git, fix_trees.broken, fix_trees.fixed):
        old, new = contents_of(trees, change)
        if old == new or manifests.with_release_of(change.path, old, new) != new:
            return True
    return False


class _Search:
    """The search for the tests of one fix."""

    def __init__(self, runner: TestRunner, own: Evidence) -> None:
        assert own.case.fix and own.fix_trees
        trees = runner.trees
        self._runner = runner
        self._trees = trees
        self._case = own.case
        self._fix = isolate(trees, own.case.fix)
        self._at_fix = own.fix_trees
        self._suspects = Suspects(trees, self._fix)
        self._since_fix = TestMoves(trees, self._fix.tip, trees.today)
        self._back_to_fix = TestMoves(trees, trees.today, self._fix.tip)
        self._comparer = Comparer(runner, own)

        unknown = (own.first_run or Run()).having(Outcome.MISSING, own.case.tests)
        #: The tests that the fix changed, less those that today's runner does not know.
        self.own_tests = [test for test in own.case.tests if test not in unknown]
        self._lost_tests = [*own.case.deleted, *unknown]

    def tests_that_need_fix(self) -> Iterator[list[str]]:
        """Yield, by today's ids, the tests of each group that fail without the fix."""
        seen = set(self.own_tests)
        for found in self._red_tests_by_group():
            new = [test for test in found if test not in seen]
            seen.update(new)
            if new:
                yield new[:_MOST_TESTS]

    def _red_tests_by_group(self) -> Iterator[Sequence[str]]:
        suspects = self._suspects
        self._runner.report_step("no changed test proves the fix, so choosing others to try")
        if self._lost_tests and not self._were_lost_tests_weak():
            for files in suspects.successors_of(self._lost_tests, self._since_fix):
                yield self._comparer.today(files).red
        yield self._red_among(self._collected_files)
        yield self._red_among(self._data_cases)
        yield self._red_among(self._changed_indirectly())
        yield self._red_among(suspects.touched_files())
        for files in suspects.users():
            yield self._red_among(files)

    def case_of_changed_data(self) -> Case | None:
        """Return the case for the tests that the fix changed in no way that syntax shows."""
        if collected := self._collected_files:
            if present := self._todays_ids(collected):
                return self.case_with(present[:_MOST_TESTS])
            return replace(self._case, deleted=tuple(collected))
        if changed := self._cases_of_data() or self._tests_changed_indirectly():
            return self.case_with(changed)
        return None

    def _cases_of_data(self) -> list[str]:
        """Return a few cases of the changed data. Any that show the bug to be back come first."""
        cases = self._todays_ids(self._data_cases)
        today = self._comparer.run(self._trees.today, cases)
        if today.having(Outcome.FAILED, cases):
            caught_the_bug = self._todays_ids(self._comparer.at_fix_commit(self._data_cases).red)
            if red_again := today.having(Outcome.FAILED, caught_the_bug):
                return red_again[:_MOST_TESTS]
        for outcome in (Outcome.PASSED, Outcome.FAILED, Outcome.SKIPPED):
            if found := self._without_bystanders(today.having(outcome, cases)[:_MOST_TESTS]):
                return found
        return []

    def _tests_changed_indirectly(self) -> list[str]:
        """Return the few tests that the fix changed through data, a helper or a docstring."""
        generated = self._generated_by_fix()
        changed = generated or self._changed_indirectly()
        today = self._comparer.run(self._trees.today, self._todays_ids(changed))
        passing = reported(today, Outcome.PASSED)
        if not generated:
            passing = self._without_bystanders(passing)
        if 0 < len(passing) <= _MOST_TESTS:
            return passing
        if self._suspects.support:
            # One is enough for the verdict to say that they cannot run, and not "no test".
            return self._comparer.tests_that_cannot_run()[:1]
        return []

    def files_out_of_time(self) -> tuple[str, ...]:
        """Return the files whose tests were not all tried within the time limit."""
        return tuple(self._comparer.files_out_of_time())

    def case_with(self, found: Sequence[str]) -> Case:
        """Return the case for the tests that the fix changed, and those that were found."""
        resolver = Resolver(self._trees.project, self._trees.files())
        tests = list(self.own_tests)
        for test in found:
            tests.append(_id_to_store(resolver, test))
        # A lesson cannot link both a file and a test in it.
        kept = []
        for test in tests:
            others = set(tests) - {test}
            if TestId.parse(test).path not in others:
                kept.append(test)
        return replace(self._case, tests=tuple(dict.fromkeys(kept)))

    @cached_property
    def _collected_files(self) -> list[str]:
        """The changed files that a pytest plugin makes tests of, by the fix commit's paths."""
        by_todays_path = {}
        gone = []
        for path in self._suspects.files_for_plugins():
            if todays_path := self._since_fix.follow_file(path):
                by_todays_path[todays_path] = path
            else:
                gone.append(path)
        today = self._comparer.files_with_tests(self._trees.today, list(by_todays_path))
        then = self._comparer.files_with_tests(self._at_fix.fixed, gone)
        return [by_todays_path[path] for path in today] + then

    @cached_property
    def _data_cases(self) -> list[str]:
        """The cases that are named after changed data, by the fix commit's ids."""
        return find_cases(self._runner, self._at_fix.fixed, self._suspects.data_files())

    def _changed_indirectly(self) -> list[str]:
        """Return the tests whose data, helpers or examples changed, by the fix commit's ids."""
        suspects = self._suspects
        corpus_tests = set()
        for case in self._data_cases:
            corpus_tests.add(str(TestId.parse(case).without_parameters()))
        others = [test for test in suspects.changed_indirectly() if test not in corpus_tests]
        return others + suspects.changed_doctests

    def _without_bystanders(self, tests: Sequence[str]) -> list[str]:
        """Leave out those of today's tests that only seem to use the changed helpers or data.

        A test that really does will not pass once those files are garbage.
        """
        sure = self._todays_ids(self._suspects.surely_changed())
        guessed = [test for test in tests if not any(selects(other, test) for other in sure)]
        if not guessed:
            return list(tests)
        trees = self._trees
        garbage = TreeEntry("100644", trees.objects.blob(_GARBAGE))
        changed = filter(None, map(self._since_fix.follow_file, self._suspects.support))
        damaged = trees.objects.edited(trees.today, dict.fromkeys(changed, garbage))
        bystanders = self._comparer.run(damaged, guessed).having(Outcome.PASSED, guessed)
        return [test for test in tests if test not in bystanders]

    def _generated_by_fix(self) -> list[str]:
        """Return the tests that the runner knows only with the fix's helpers and data."""
        trees, suspects = self._trees, self._suspects
        assert self._fix.base is not None
        lost_files = [TestId.parse(test).path for test in self._lost_tests]
        changed = suspects.support + lost_files
        if not changed:
            return []
        touched = [path for path in suspects.touched_files() if path in changed]
        files = list(dict.fromkeys(touched + suspects.files_naming_support()))
        old_entries = trees.files(self._fix.base).entries
        old_files = {path: old_entries.get(path) for path in changed}
        before = self._comparer.run(trees.objects.edited(self._at_fix.fixed, old_files), files)
        after = self._comparer.run(self._at_fix.fixed, files)
        return [test for test in after.results if test not in before.results]

    def _were_lost_tests_weak(self) -> bool:
        """Return whether the lost tests passed without the fix, so that none need replace them."""
        then = self._comparer.at_fix_commit(self._lost_tests)
        return all_pass(then.without_fix, self._lost_tests)

    def _todays_ids(self, tests: Sequence[str]) -> list[str]:
        """Return today's ids of the fix commit's tests, without those that are gone."""
        return list(dict.fromkeys(filter(None, map(self._since_fix.follow, tests))))

    def _red_among(self, tests: Sequence[str]) -> Sequence[str]:
        """Return today's ids of those of the fix commit's tests that need the fix.

        Today's code is tried first, since an old commit often cannot run with today's packages.
        """
        if not tests:
            return []
        todays_ids = self._todays_ids(tests)
        today = self._comparer.today(todays_ids)
        if self._trees.today == self._at_fix.fixed:
            return today.red
        if today.red:
            return self._without_later_tests(today.red)
        if today.is_conclusive and len(todays_ids) == len(tests):
            return []
        return self._todays_ids(self._comparer.at_fix_commit(tests).red)

    def _without_later_tests(self, red: Sequence[str]) -> list[str]:
        """Leave out the tests that came, or came to need the fix, only with later work."""
        old_ids = {}
        for test in red:
            if old_id := self._back_to_fix.follow(test):
                old_ids[test] = old_id
        then = self._comparer.at_fix_commit(list(old_ids.values())).without_fix
        # A test that cannot run there any more is kept, since nothing speaks against it.
        not_red = (Outcome.PASSED, Outcome.MISSING)
        kept = []
        for test, old_id in old_ids.items():
            if then.of(old_id).outcome not in not_red:
                kept.append(test)
        return kept


def _id_to_store(resolver: Resolver, test: str) -> str:
    """Return a reported id if a lesson can link it and `check` will find it; or else its file."""
    path, name = TestId.parse(test)
    is_plain = name.isprintable() and name == name.strip()
    if name and is_plain and resolver.test(Reference(path, name)).ids == (test,):
        return test
    return path
