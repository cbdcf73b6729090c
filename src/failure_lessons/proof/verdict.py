"""Turn the evidence of a proof into a verdict. This is the only place that makes one.

Nothing here runs a test or git. The rules stand in the order in which they are tried, and the first
that applies wins. A control that was not made counts as failed, so a gap in the evidence can never
give `proven` or `vacuous`. tests/proof/test_decide.py has a row for each rule.
"""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

from failure_lessons.fixes.roles import Role, paths_with
from failure_lessons.markdown.inline import join_as_sentence
from failure_lessons.proof.evidence import (
    Attempt,
    DisguisedRuns,
    Evidence,
    TestFailure,
    all_pass,
    failures_in,
)
from failure_lessons.proof.failure_kinds import comes_from_environment, may_come_from_revert
from failure_lessons.proof.reproduction import (
    Reproduction,
    attempt_at_fix_commit,
    confirmed_failures,
    deciding_attempt,
    is_hang,
    is_stale_patch,
    reproduction_of,
)
from failure_lessons.proof.result import Cause, Reason, Result, Ruling, TestRow
from failure_lessons.proof.write_up import result_of_attempt, result_without_attempt
from failure_lessons.runners.contract import UnavailableError
from failure_lessons.runners.results import TIMEOUT, Failure, Outcome, Run
from failure_lessons.store.lesson import Verdict
from failure_lessons.testid import TestId


def _inconclusive(reason: Reason, detail: str, cause: Cause | None = None) -> Ruling:
    return Ruling(Verdict.INCONCLUSIVE, reason, detail, cause)


_LONGEST_COMMAND = 120
_DEFECT_RUNS_DISAGREE = _inconclusive(Reason.FLAKY, "two runs with the defect disagreed")
_FIX_RUNS_DISAGREE = _inconclusive(Reason.FLAKY, "a test passed, then failed on the same code")


def decide(evidence: Evidence) -> Result:
    """Return the verdict that the evidence supports."""
    result = _apply_rules(evidence)
    if result.verdict is Verdict.PROVEN or not evidence.unsearched:
        return result
    files = join_as_sentence(evidence.unsearched)
    unfinished = f"the search for a test that needs the fix ran out of time in {files}"
    detail = "; ".join(filter(None, [result.detail, unfinished]))
    return replace(result, detail=detail, is_search_unfinished=True)


def _apply_rules(evidence: Evidence) -> Result:
    ruling = rule_on_case(evidence) or rule_on_first_run(evidence) or rule_on_empty_revert(evidence)
    if ruling:
        return result_without_attempt(evidence, ruling)

    attempt = deciding_attempt(evidence)
    if attempt is None:
        return result_without_attempt(evidence, _rule_on_no_attempt(evidence))

    if reproduction := reproduction_of(evidence, attempt):
        ruling = rule_on_reproduction(evidence, attempt, reproduction)
        reproduction = _through_behaviour(reproduction, evidence.controls.disguised)
        ruling = ruling or _rule_on_controls_for_proven(evidence, attempt, reproduction)
        return result_of_attempt(evidence, attempt, ruling, reproduction)

    ruling = rule_on_no_reproduction(evidence, attempt) or rule_on_dependencies(evidence)
    ruling = ruling or _rule_on_controls_for_vacuous(evidence, attempt)
    return result_of_attempt(evidence, attempt, ruling)


def rule_on_case(evidence: Evidence) -> Ruling | None:
    """Rule on a case that cannot be tried: it needs a test, and a defect to put back."""
    case = evidence.case
    if evidence.refusal is not None:
        return _inconclusive(Reason.BAD_DEFECT, f"the defect patch is refused: {evidence.refusal}")
    if not evidence.stored and case.fix and case.fix.base is None:
        return _inconclusive(Reason.NO_HISTORY, "the code before the fix is not in this clone")
    if not evidence.tests:
        return _absent_test(evidence) or _unlinked(evidence, Reason.NO_TEST)
    if evidence.stored:
        return None
    if not (case.fix or case.fix_label):
        return _absent_test(evidence) or _unlinked(evidence, Reason.NO_FIX)
    if evidence.fix_trees is None:
        return _inconclusive(Reason.NO_HISTORY, f"{case.fix_label} is not in this clone")
    return None


def rule_on_first_run(evidence: Evidence) -> Ruling | None:
    """Rule on tests that do not simply pass on today's code."""
    run = evidence.first_run or Run()
    tests = evidence.tests
    failures = failures_in(run, tests)
    if missing := run.having(Outcome.MISSING, tests):
        return _missing(missing[0])
    for failed in failures:
        if failed.failure.kind == TIMEOUT:
            detail = f"{failed.test} did not finish with the fix present"
            return _inconclusive(Reason.TIMEOUT, detail)
    if failures and run.copy_gap:
        return _inconclusive(Reason.ENVIRONMENT, run.copy_gap, Cause.COPY_GAP)
    genuine = [failed for failed in failures if not comes_from_environment(failed.failure)]
    if genuine:
        return _rule_on_failing_tests(evidence, genuine)
    if failures:
        return _inconclusive(Reason.ENVIRONMENT, _describe_environment(failures[0].failure))
    if run.having(Outcome.NOT_RUN, tests):
        return _inconclusive(Reason.ENVIRONMENT, "the runner stopped before the tests had run")
    if not run.having(Outcome.PASSED, tests):
        return _skipped(tests[0], run)
    return None


def _rule_on_failing_tests(evidence: Evidence, failures: Sequence[TestFailure]) -> Ruling:
    """Rule on tests that fail with the fix present: `failing`, unless by chance or by order."""
    tests = [failed.test for failed in failures]
    if evidence.second_run and not evidence.second_run.having(Outcome.FAILED, tests):
        return _inconclusive(Reason.FLAKY, f"{tests[0]} failed, then passed on the same code")
    if evidence.whole_files_run and all_pass(evidence.whole_files_run, tests):
        detail = f"{tests[0]} fails alone, and passes after the earlier tests of its file"
        return _inconclusive(Reason.FLAKY, detail, Cause.TEST_ORDER)
    return Ruling(Verdict.FAILING, detail=failures[0].failure.headline)


def rule_on_empty_revert(evidence: Evidence) -> Ruling | None:
    """Rule on a fix that changes nothing which the program runs or reads."""
    fix_trees = evidence.fix_trees
    if evidence.stored or fix_trees is None or fix_trees.broken != fix_trees.fixed:
        return None
    if unsure := paths_with(evidence.roles, Role.UNSURE):
        detail = f"the fix changes no source file, only {_with_reasons(evidence, unsure)}"
        return _inconclusive(Reason.EMPTY_REVERT, detail, Cause.DOUBTFUL_FILE)
    if ruling := rule_on_dependencies(evidence):
        return replace(ruling, reason=Reason.EMPTY_REVERT)
    return _inconclusive(Reason.EMPTY_REVERT, "the fix changes no source file")


def _rule_on_no_attempt(evidence: Evidence) -> Ruling:
    """Rule on a defect that could not be put back, at HEAD or at the fix commit."""
    if evidence.fix_trees and evidence.source_has_changed:
        return _cannot_pass_at_fix(evidence, evidence.tests)
    detail = "the defect patch no longer fits, and the fix is not here"
    if evidence.is_shallow_clone:
        return _inconclusive(Reason.NO_HISTORY, detail)
    return _inconclusive(Reason.DEFECT_STALE, detail)


def rule_on_reproduction(
    evidence: Evidence, attempt: Attempt, reproduction: Reproduction
) -> Ruling | None:
    """Rule on failures that look like the bug, but may be chance."""
    if is_hang(attempt, reproduction) and attempt.time_limit < 2 * attempt.with_fix.seconds:
        return _inconclusive(
            Reason.TIMEOUT, "the time limit is too close to the time of a normal run"
        )
    if not confirmed_failures(attempt, reproduction, evidence.controls.repeated):
        return _DEFECT_RUNS_DISAGREE
    return None


def _through_behaviour(reproduction: Reproduction, runs: DisguisedRuns | None) -> Reproduction:
    """Leave out each failure that checks the text of the source, not what the code does."""
    if runs is None:
        return reproduction
    failures = []
    for failed in reproduction.failures:
        passes_on_bug = all_pass(runs.broken_as_fixed, [failed.test])
        on_fix = runs.fixed_as_broken.of(failed.test).failures
        fails_alike_on_fix = any(other.place == failed.failure.place for other in on_fix)
        if not (passes_on_bug or fails_alike_on_fix):
            failures.append(failed)
    return replace(reproduction, failures=failures)


def _rule_on_controls_for_proven(
    evidence: Evidence, attempt: Attempt, reproduction: Reproduction
) -> Ruling:
    """Rule `proven`, if the program's behaviour made a test red, and the fix makes it green."""
    if not reproduction.failures:
        detail = f"{attempt.red[0].test} checks the text of the source, not what the code does"
        return _inconclusive(Reason.SOURCE_TEXT, detail)
    if all(_is_misfit_of_helper(evidence, failed.failure) for failed in reproduction.failures):
        return _inconclusive(Reason.IMPORT_ONLY, _with_place(reproduction.failures[0].failure))
    if not attempt.passes_in(evidence.controls.restored):
        return _FIX_RUNS_DISAGREE
    return Ruling(Verdict.PROVEN, detail=_describe_set_aside(evidence))


def _is_misfit_of_helper(evidence: Evidence, failure: Failure) -> bool:
    """Return whether a file that was not reverted only missed something that the fix added."""
    was_left_in = failure.origin in paths_with(evidence.roles, Role.UNSURE)
    return was_left_in and may_come_from_revert(failure)


def rule_on_no_reproduction(evidence: Evidence, attempt: Attempt) -> Ruling | None:
    """Rule on an attempt that did not show the bug, and in which not all tests simply passed."""
    if attempt.red:
        detail = f"it now fails in a different way: {attempt.red[0].failure.headline}"
        return _inconclusive(Reason.DEFECT_STALE, detail)
    # Later code may guard the same case twice, so green at HEAD does not make these `vacuous`.
    at_fix = attempt_at_fix_commit(evidence)
    if at_fix and at_fix.red:
        detail = "the tests caught the defect at the fix commit, and pass with it back at HEAD"
        return _inconclusive(Reason.UNNOTICED, detail)
    for failed in attempt.failures:
        if failed.needs_new_name:
            return _inconclusive(Reason.IMPORT_ONLY, failed.failure.headline)
    if attempt.failures:
        detail = f"with the defect back: {_with_place(attempt.failures[0].failure)}"
        return _inconclusive(Reason.ENVIRONMENT, detail)
    for test in evidence.tests:
        for run in (attempt.with_fix, attempt.with_defect):
            if run.of(test).skipped is not None:
                return _skipped(test, run)
        if test not in attempt.tests:
            return _cannot_pass_at_fix(evidence, [test])
        if attempt.with_defect.of(test).outcome is not Outcome.PASSED:
            return _inconclusive(Reason.IMPORT_ONLY, f"{test} is gone without the fix")
    return None


def rule_on_dependencies(evidence: Evidence) -> Ruling | None:
    """Rule on green tests when a part of the fix lies in something that no revert undoes."""
    if paths := paths_with(evidence.roles, Role.DEPENDENCY):
        detail = f"a revert cannot undo the fix's change to {_with_reasons(evidence, paths)}"
        return _inconclusive(Reason.ENVIRONMENT, detail, Cause.DEPENDENCY)
    return None


def _rule_on_controls_for_vacuous(evidence: Evidence, attempt: Attempt) -> Ruling:
    """Rule `vacuous`, if it is sure that all of the tests met all of the defect."""
    controls = evidence.controls
    if not attempt.passes_in(controls.repeated):
        return _DEFECT_RUNS_DISAGREE
    if controls.repeated and controls.repeated.copy_gap:
        return _inconclusive(Reason.ENVIRONMENT, controls.repeated.copy_gap, Cause.COPY_GAP)
    if controls.repeated and controls.repeated.escape:
        return _inconclusive(Reason.ENVIRONMENT, controls.repeated.escape)
    if controls.old_build:
        detail = "an ignored file still holds the fix: the tests notice the defect only without it"
        return _inconclusive(Reason.ENVIRONMENT, detail, Cause.OLD_BUILD)
    if path := controls.unread_file:
        detail = f"the tests do not read {path}; if they use a build of it, set `build`"
        return _inconclusive(Reason.ENVIRONMENT, detail, Cause.OLD_BUILD)
    if not attempt.passes_in(controls.restored):
        return _FIX_RUNS_DISAGREE
    if paths := controls.needed_files:
        detail = f"the tests fail only if the revert also includes {_with_reasons(evidence, paths)}"
        return _inconclusive(Reason.EMPTY_REVERT, detail, Cause.DOUBTFUL_FILE)
    if ruling := _absent_test(evidence):
        return ruling
    if evidence.removed_rows:
        rows = "; ".join(evidence.removed_rows)
        detail = f"rows that the fix gave to the tests have since been removed: {rows}"
        return Ruling(Verdict.VACUOUS, detail=detail, cause=Cause.REMOVED_ROWS)
    if is_stale_patch(evidence, attempt):
        detail = "an unchanged test that caught this patch now passes on it"
        return _inconclusive(Reason.DEFECT_STALE, detail)
    return Ruling(Verdict.VACUOUS)


def _cannot_pass_at_fix(evidence: Evidence, tests: Sequence[str]) -> Ruling:
    """Rule on tests that cannot pass at the fix commit, when the defect does not fit HEAD."""
    error = ""
    if evidence.at_fix_commit and evidence.at_fix_commit.error:
        error = f" ({evidence.at_fix_commit.error})"
    start = "the defect does not fit today's code, and"
    for test in tests:
        if test in evidence.changed_tests:
            detail = f"{start} {test} has changed and does not pass at the fix{error}"
            return _inconclusive(Reason.TEST_CHANGED, detail)
    detail = f"{start} {tests[0]}, though unchanged, does not pass at the fix{error}"
    return _inconclusive(Reason.ENVIRONMENT, detail, Cause.OLD_CODE)


def _missing(test: str) -> Ruling:
    """Rule on a test that the runner does not know, or on a row of one."""
    test_id = TestId.parse(test)
    function = str(test_id.without_parameters())
    if test_id.path.endswith(".py") and function != test:
        detail = f"{function} has no row {test.removeprefix(function)}"
        return _inconclusive(Reason.TEST_MISSING, detail)
    return _inconclusive(Reason.TEST_MISSING, f"the runner found no {test}")


def _with_reasons(evidence: Evidence, paths: Sequence[str]) -> str:
    """Return some files, each with the reason for its role."""
    return ", ".join(f"{file.path} ({file.why})" for file in evidence.roles if file.path in paths)


def _absent_test(evidence: Evidence) -> Ruling | None:
    """Rule on a test of the fix that did not run. It may be the one that catches the bug."""
    if evidence.cannot_run:
        return _inconclusive(Reason.ENVIRONMENT, _describe_set_aside(evidence))
    if evidence.case.deleted:
        detail = f"{evidence.case.deleted[0]} came with the fix, and is not at HEAD"
        return _inconclusive(Reason.TEST_MISSING, detail)
    for test in evidence.case.tests:
        if test not in evidence.tests:
            return _inconclusive(Reason.TEST_MISSING, f"the runner found no {test}")
    return None


def _unlinked(evidence: Evidence, reason: Reason) -> Ruling:
    if evidence.case.was_proven:
        return Ruling(Verdict.UNLINKED, reason, "the lesson was proven once, and has lost a link")
    return Ruling(Verdict.UNLINKED, reason)


def _skipped(test: str, run: Run) -> Ruling:
    if why := run.of(test).skipped:
        return _inconclusive(Reason.SKIPPED, f"{test} was skipped: {why}")
    return _inconclusive(Reason.SKIPPED, f"{test} was skipped")


def _describe_environment(failure: Failure, subject: str = "the tests") -> str:
    """Return why tests cannot run: the command that was tried, and the line that failed."""
    cause = _with_place(failure)
    if failure.kind == UnavailableError.__name__:
        cause = failure.message
    if failure.command:
        command = textwrap.shorten(failure.command, _LONGEST_COMMAND, placeholder=" ...")
        return f"{subject} cannot run with the fix present (`{command}`): {cause}"
    return f"{subject} cannot run with the fix present: {cause}"


def _describe_set_aside(evidence: Evidence) -> str:
    """Return why the first of the tests that were set aside cannot run; empty if none was."""
    if not evidence.cannot_run:
        return ""
    first = evidence.cannot_run[0]
    return _describe_environment(first.failure, first.test)


def _with_place(failure: Failure) -> str:
    """Return a failure's headline after its file and line, which a long message would push out."""
    if failure.place:
        return f"{failure.place}: {failure.headline}"
    return failure.headline


def combine_results(results: Mapping[str, Result]) -> Result:
    """Return the one result of a lesson with several fixes, given the result of each by its name.

    That is the worst of them. If all are proven, it shows every test that caught a defect.
    """
    name = min(results, key=lambda fix: results[fix].proof.strength)
    worst = results[name]
    if len(results) == 1:
        return worst
    cached = all(result.cached for result in results.values())
    if worst.verdict is not Verdict.PROVEN:
        detail = f"for the fix {name}"
        if worst.detail:
            detail += f", {worst.detail}"
        return replace(worst, detail=detail, cached=cached)

    rows: dict[str, TestRow] = {}
    files: list[str] = []
    needed_files: list[str] = []
    for result in results.values():
        files += result.files
        needed_files += result.needed_files
        for row in result.tests:
            shown = rows.get(row.id)
            if shown is None or (row in result.red and shown.reverted is not Outcome.FAILED):
                rows[row.id] = row
    return replace(
        worst,
        tests=tuple(rows.values()),
        files=tuple(dict.fromkeys(files)),
        needed_files=tuple(dict.fromkeys(needed_files)),
        cached=cached,
        parts=tuple(chain.from_iterable(result.parts for result in results.values())),
        exit_code_only=any(result.exit_code_only for result in results.values()),
        fixes=len(results),
    )
