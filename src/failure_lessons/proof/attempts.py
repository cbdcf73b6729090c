"""Put the defect back in each possible way, at HEAD or at the fix commit, and run the tests."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from failure_lessons.fixes import reverts
from failure_lessons.fixes.later_code import carry_forward
from failure_lessons.fixes.later_code.transplant import transplant_fix
from failure_lessons.fixes.reverts import TreePair
from failure_lessons.git import diffs, history
from failure_lessons.git.files import Files
from failure_lessons.languages import is_supported, read_outline, read_tests
from failure_lessons.languages.outline import Outline, digest
from failure_lessons.languages.successors import successor_of_test
from failure_lessons.proof.candidates import WAYS_AT_HEAD, Candidate, with_names_kept
from failure_lessons.proof.evidence import AtFixCommit, Attempt, Evidence, all_pass, failures_in
from failure_lessons.proof.methods import Method
from failure_lessons.proof.new_names import mark_misfits, mark_new_names, words_in_test_files
from failure_lessons.proof.reproduction import (
    certain_reproduction,
    green_attempt,
    is_failure_known,
    is_stale_patch,
    reproduction_of,
)
from failure_lessons.proof.runner import TestRunner
from failure_lessons.runners.results import Outcome, Run
from failure_lessons.scratch.trees import ScratchTrees
from failure_lessons.testid import TestId


def put_defect_back_at_head(runner: TestRunner, evidence: Evidence) -> Evidence:
    """Try each way of putting the defect into today's code, until one settles the verdict."""
    tried = {runner.trees.today}
    for way in WAYS_AT_HEAD:
        candidate = way(runner.trees, evidence)
        if candidate is None or candidate.tree in tried:
            continue
        if candidate.method in (Method.FOLLOWED, Method.FORCED):
            # A carried defect is compared with how the bug fails, so look for that first.
            evidence = _find_how_bug_fails(runner, evidence)
            if candidate.method is Method.FORCED and not is_failure_known(evidence):
                continue
        tried.add(candidate.tree)
        evidence = _attempt_at_head(runner, evidence, candidate)
        if is_settled_at_head(evidence):
            break
    return evidence


def is_settled_at_head(evidence: Evidence) -> bool:
    """Return whether an attempt has shown so much that no further one is needed."""
    for attempt in evidence.attempts:
        if reproduction_of(evidence, attempt) or is_stale_patch(evidence, attempt):
            return True
    return False


def _attempt_at_head(runner: TestRunner, evidence: Evidence, candidate: Candidate) -> Evidence:
    """Run the tests on one tree with the defect, and find out whether a failure is the bug's."""
    assert evidence.first_run is not None
    trees = runner.trees
    attempt = _run_candidate(runner, candidate, trees.today, evidence.tests, evidence.first_run)
    if evidence.fix_trees and not evidence.source_has_changed:
        differences = reverts.source_changes(trees, evidence.fix_trees.broken, candidate.tree)
        is_original = not differences or candidate.method in (Method.NAMES, Method.DEFINITIONS)
        attempt = replace(attempt, is_original_code=is_original)
    evidence = replace(evidence, attempts=(*evidence.attempts, attempt))

    if candidate.keeps_imports and reproduction_of(evidence, attempt):
        return evidence
    if attempt.red and not certain_reproduction(evidence, attempt):
        evidence = _run_todays_tests_at_fix(runner, evidence)
    if attempt.red and not certain_reproduction(evidence, attempt):
        evidence = _run_original_tests(runner, evidence)
    return evidence


def _run_candidate(
    runner: TestRunner, candidate: Candidate, fixed: str, tests: Sequence[str], with_fix: Run
) -> Attempt:
    attempt = run_attempt(
        runner, candidate.method, TreePair(fixed, candidate.tree), tests, with_fix
    )
    if candidate.kept is None:
        return attempt
    failures = mark_misfits(runner.trees, fixed, candidate.kept, attempt.failures)
    return replace(attempt, failures=failures)


def _find_how_bug_fails(runner: TestRunner, evidence: Evidence) -> Evidence:
    """Look for a failure of the bug at the fix commit, unless one is known already."""
    if not is_failure_known(evidence):
        evidence = _run_todays_tests_at_fix(runner, evidence)
    if not is_failure_known(evidence):
        evidence = _run_original_tests(runner, evidence)
    return evidence


def put_defect_back_at_fix_commit(runner: TestRunner, evidence: Evidence) -> Evidence:
    """Answer for the fix commit: with today's tests if they can run there, or else with its own."""
    if green_attempt(evidence) and evidence.at_fix_commit is None:
        # Today's tests have met the defect, so the old ones have nothing to add.
        return _run_todays_tests_at_fix(runner, evidence)
    evidence = _run_todays_tests_at_fix(runner, evidence)
    if _todays_tests_answer(evidence):
        return evidence
    return _run_original_tests(runner, evidence)


def put_removed_code_back(runner: TestRunner, evidence: Evidence) -> Evidence:
    """Answer for the fix commit, if the fix's files have been deleted together with its tests."""
    trees, fix_trees, tests = runner.trees, evidence.fix_trees, evidence.case.deleted
    if evidence.tests or not (tests and evidence.case.may_run_deleted):
        return evidence
    if fix_trees is None or fix_trees.fixed == fix_trees.broken:
        return evidence
    for change in history.changes(trees.git, fix_trees.broken, fix_trees.fixed):
        if trees.files().exists(change.path):
            return evidence
    if transplant_fix(trees, fix_trees, trees.today, frozenset()).tree != trees.today:
        return evidence  # The code has only moved, so it has lost its tests.
    runner.report_step("running the tests as they were at the fix commit")
    with_fix = runner.run(fix_trees.fixed, tests)
    if not all_pass(with_fix, tests):
        return evidence
    attempt = _revert_at_fix_commit(runner, Method.ORIGINAL_TESTS, fix_trees, tests, with_fix)
    return replace(
        evidence,
        case=replace(evidence.case, deleted=()),
        tests=tests,
        digests={test: digest_of_test(test, trees.files(fix_trees.fixed)) for test in tests},
        first_run=with_fix,
        at_fix_commit=AtFixCommit(attempt),
    )


def _todays_tests_answer(evidence: Evidence) -> bool:
    """Return whether today's tests caught the defect at the fix commit, or all ran there."""
    if evidence.at_fix_commit is None or evidence.at_fix_commit.attempt is None:
        return False
    attempt = evidence.at_fix_commit.attempt
    return bool(attempt.red) or not attempt.with_fix.having(Outcome.FAILED, evidence.tests)


def _run_todays_tests_at_fix(runner: TestRunner, evidence: Evidence) -> Evidence:
    """Run today's tests on the code of the fix commit, with the fix and without. Once is enough."""
    fix_trees, first_run = evidence.fix_trees, evidence.first_run
    if fix_trees is None or first_run is None or evidence.at_fix_commit is not None:
        return evidence
    passing = first_run.having(Outcome.PASSED, evidence.tests)
    found = _attempt_at_fix_commit(runner, evidence, passing, old_files=())
    if found.attempt and found.attempt.red:
        return replace(evidence, at_fix_commit=found)

    # A test file may have come to import newer code, while a test in it stayed the same. Such a
    # test can still run in the file as it was.
    files_then = runner.trees.files(fix_trees.fixed)
    unchanged = []
    for test in passing:
        if digest_of_test(test, files_then) == evidence.digests[test]:
            unchanged.append(test)
    have_run = found.attempt is not None and set(unchanged) <= set(found.attempt.tests)
    if unchanged and not have_run:
        old_files = [TestId.parse(test).path for test in unchanged]
        second = _attempt_at_fix_commit(runner, evidence, unchanged, old_files)
        best = found.attempt
        if best is None or (second.attempt and second.attempt.red):
            best = second.attempt
        found = AtFixCommit(best, second.error or found.error)
    return replace(evidence, at_fix_commit=found)


def _attempt_at_fix_commit(
    runner: TestRunner, evidence: Evidence, tests: Sequence[str], old_files: Sequence[str]
) -> AtFixCommit:
    """Run some tests at the fix commit, with today's test files except for `old_files`."""
    trees, fix_trees, first_run = runner.trees, evidence.fix_trees, evidence.first_run
    assert fix_trees is not None and first_run is not None
    runner.report_step("running today's tests at the fix commit")
    fixed = carry_forward.with_todays_tests(trees, fix_trees.fixed, except_in=old_files)
    broken = carry_forward.revert_onto(trees, fix_trees, fixed)
    if broken is None or broken == fixed:
        return AtFixCommit(None)

    with_fix = runner.run(fixed, tests)
    error = ""
    if failures := failures_in(with_fix, tests):
        error = failures[0].failure.headline
    # A test that is skipped today was not run here, and is still reported as skipped.
    results = {}
    for test in evidence.tests:
        if first_run.of(test).outcome is not Outcome.PASSED:
            results[test] = first_run.of(test)
    with_fix = replace(with_fix, results={**results, **with_fix.results})
    if not with_fix.having(Outcome.PASSED, evidence.tests):
        return AtFixCommit(None, error)
    pair = TreePair(fixed, broken)
    attempt = _revert_at_fix_commit(runner, Method.FIX_COMMIT, pair, evidence.tests, with_fix)
    return AtFixCommit(attempt, error)


def _run_original_tests(runner: TestRunner, evidence: Evidence) -> Evidence:
    """Run the tests as they were at the fix commit, with the fix and without. Once is enough."""
    fix_trees, at_fix = evidence.fix_trees, evidence.at_fix_commit
    if fix_trees is None or at_fix is None or evidence.original_failures is not None:
        return evidence
    if at_fix.attempt and at_fix.attempt.trees.fixed == fix_trees.fixed:
        return evidence  # No test file has changed since, so these runs have been made.
    runner.report_step("running the tests as they were at the fix commit")
    pair, todays_ids = _original_tests(runner.trees, evidence)
    tests = list(todays_ids)
    with_fix = runner.run(pair.fixed, tests)
    if not with_fix.having(Outcome.PASSED, tests):
        return replace(evidence, original_failures=())
    attempt = _revert_at_fix_commit(runner, Method.ORIGINAL_TESTS, pair, tests, with_fix)
    failures = [replace(failure, test=todays_ids[failure.test]) for failure in attempt.signatures]
    evidence = replace(evidence, original_failures=tuple(failures))

    # The old tests never speak for one that can run there as it is today, or that was renamed.
    can_run_today = set()
    if at_fix.attempt:
        can_run_today = set(at_fix.attempt.tests)
    speak_for_others = any(failure.test not in can_run_today for failure in failures)
    is_better = at_fix.attempt is None or (speak_for_others and not at_fix.attempt.red)
    if is_better and tuple(tests) == evidence.tests:
        return replace(evidence, at_fix_commit=replace(at_fix, attempt=attempt))
    return evidence


def _original_tests(trees: ScratchTrees, evidence: Evidence) -> tuple[TreePair, dict[str, str]]:
    """Return the trees in which the fix's own tests run, and today's id for each one's id there.

    A test file that has moved since is copied to today's path, so that its tests keep their ids.
    """
    assert evidence.fix_trees is not None
    fixed, broken = evidence.fix_trees.fixed, evidence.fix_trees.broken
    files = trees.files(fixed)
    touched = {TestId.parse(test).path for test in evidence.tests}
    if (fix := evidence.case.fix) and fix.base:
        touched.update(change.path for change in history.changes(trees.git, fix.base, fix.tip))
    gone = {}
    for path in filter(is_supported, touched):
        still_there = read_tests(path, trees.files().read(path))
        for test, case in read_tests(path, files.read(path)).items():
            if test not in still_there:
                gone[test] = case

    moved = {}
    todays_ids = {}
    for test in evidence.tests:
        path = TestId.parse(test).path
        todays_case = read_tests(path, trees.files().read(path)).get(test)
        old_id = test
        if test not in read_tests(path, files.read(path)):
            old_id = successor_of_test(test, todays_case, gone) or test
        old = TestId.parse(old_id)
        if old.path != path and not files.exists(path):
            moved[path] = files.entries[old.path]
            old_id = str(TestId(path, old.name))
        todays_ids[old_id] = test
    pair = TreePair(trees.objects.edited(fixed, moved), trees.objects.edited(broken, moved))
    return pair, todays_ids


def _revert_at_fix_commit(
    runner: TestRunner,
    method: Method,
    pair: TreePair,
    tests: Sequence[str],
    with_fix: Run,
) -> Attempt:
    """Run tests on the reverted fix; again with its new names kept, if that is all they miss."""
    attempt = run_attempt(runner, method, pair, tests, with_fix)
    if attempt.red or not attempt.failures:
        return attempt
    words = words_in_test_files(runner.trees, pair.fixed, tests)
    candidate = with_names_kept(runner.trees, pair, pair.fixed, tests, words)
    if candidate.tree in (pair.fixed, pair.broken):
        return attempt
    second = _run_candidate(runner, replace(candidate, method=method), pair.fixed, tests, with_fix)
    if second.red or (candidate.method is Method.NAMES and not second.failures):
        return second
    return attempt


def run_attempt(
    runner: TestRunner,
    method: Method,
    pair: TreePair,
    tests: Sequence[str],
    with_fix: Run,
    step: str = "",
) -> Attempt:
    """Run on the broken tree those of the tests that passed on the fixed one."""
    trees = runner.trees
    passing = with_fix.having(Outcome.PASSED, tests)
    time_limit = runner.hang_limit(with_fix)
    runner.report_step(step or f"running the tests with the defect back {method.at.phrase}")
    with_defect = runner.run(pair.broken, passing, timeout=time_limit)

    failures = mark_new_names(trees, pair, failures_in(with_defect, passing))
    changes = history.changes(trees.git, pair.fixed, pair.broken)
    return Attempt(
        method=method,
        trees=pair,
        tests=tuple(passing),
        with_fix=with_fix,
        with_defect=with_defect,
        time_limit=time_limit,
        failures=tuple(failures),
        files=tuple(change.path for change in changes),
        patch=diffs.patch(trees.git, pair.fixed, pair.broken),
    )


def digest_of_test(test: str, files: Files) -> str:
    """Return a digest of a test and of what it uses in its file. A new name does not change it."""
    path, name = TestId.parse(test)
    source = files.read(path)
    outline = read_outline(path, source) or Outline()
    if examples := outline.doctest_named(name):
        return examples
    names = list(outline.tests)
    if name:
        names = outline.tests_named(name)
    if not names:
        return digest((source or b"").decode("latin-1"))
    return digest(*sorted(outline.tests[selected].full_digest for selected in names))
