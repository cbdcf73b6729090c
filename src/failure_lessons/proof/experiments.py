"""The experiments of a proof: run tests and git, and write down what happened.

Each function takes the evidence so far and returns it with more filled in. None of them makes a
verdict. They look at the rules only to leave out the runs that could not change it.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from failure_lessons.fixes import reverts
from failure_lessons.fixes.defect import BadDefectError, Defect
from failure_lessons.fixes.fix import Fix
from failure_lessons.fixes.isolation import isolate
from failure_lessons.fixes.reverts import TreePair
from failure_lessons.fixes.roles import contents_of
from failure_lessons.git import history
from failure_lessons.languages.file_kinds import FileKind, is_code
from failure_lessons.languages.rows import removed_rows
from failure_lessons.proof.attempts import (
    digest_of_test,
    is_settled_at_head,
    put_defect_back_at_fix_commit,
    put_defect_back_at_head,
    put_removed_code_back,
)
from failure_lessons.proof.cases import Case
from failure_lessons.proof.controls import run_controls
from failure_lessons.proof.evidence import Evidence, TestFailure, files_of
from failure_lessons.proof.failure_kinds import comes_from_environment
from failure_lessons.proof.file_roles import find_roles
from failure_lessons.proof.reproduction import (
    fix_commit_matters,
)
from failure_lessons.proof.runner import TestRunner
from failure_lessons.proof.verdict import (
    decide,
    rule_on_case,
    rule_on_empty_revert,
    rule_on_first_run,
)
from failure_lessons.runners.results import Outcome, Run
from failure_lessons.scratch.trees import ScratchTrees
from failure_lessons.store.lesson import Verdict


def gather_evidence(runner: TestRunner, case: Case) -> Evidence:
    """Make the experiments that the verdict on a case needs, and no others."""
    evidence = read_case(runner.trees, case)
    evidence = replace(evidence, fix_trees=_find_fix_trees(runner.trees, evidence))
    if rule_on_case(evidence):
        return run_controls(runner, put_removed_code_back(runner, evidence))

    evidence = _run_with_fix(runner, evidence)
    if rule_on_first_run(evidence):
        return evidence

    evidence = find_roles(runner, evidence)
    if rule_on_case(evidence) or rule_on_empty_revert(evidence):
        return evidence

    evidence = _look_at_history(runner.trees, evidence)
    evidence = put_defect_back_at_head(runner, evidence)
    if not is_settled_at_head(evidence) and fix_commit_matters(evidence):
        evidence = put_defect_back_at_fix_commit(runner, evidence)
    evidence = run_controls(runner, evidence)
    return _look_at_changed_tests(runner.trees, evidence)


def read_case(trees: ScratchTrees, case: Case) -> Evidence:
    """Return the first evidence on a case: today's tests, and the stored defect if it is safe."""
    digests = {test: digest_of_test(test, trees.files()) for test in case.tests}
    evidence = Evidence(case, case.tests, digests)
    if case.patch is None:
        return evidence
    try:
        stored = Defect.decode(case.patch)
        reverts.refuse_unsafe_patch(trees, stored.patch, case.tests)
    except BadDefectError as error:
        return replace(evidence, refusal=str(error))
    return replace(evidence, stored=stored)


def _find_fix_trees(trees: ScratchTrees, evidence: Evidence) -> TreePair | None:
    """Return the code as it was when the bug was fixed, with the fix and without."""
    fix, stored = evidence.case.fix, evidence.stored
    from_commits = None
    if fix:
        from_commits = reverts.trees_at_fix(trees, fix)
    if stored is None:
        return from_commits

    if fix and from_commits and history.is_ancestor(trees.git, fix.tip, trees.head):
        # After a rebase the lesson may name only the last of the commits that the patch undoes.
        if stored.failures and (whole := reverts.trees_from_patch(trees, fix.tip, stored.patch)):
            return whole
        if from_commits.broken != from_commits.fixed:
            return from_commits
    # A squash or a rebase has replaced the fix's commits. The patch fitted where it was committed.
    if commit := _commit_that_stored_patch(trees, evidence.case):
        return reverts.trees_from_patch(trees, commit, stored.patch) or from_commits
    return from_commits


def _commit_that_stored_patch(trees: ScratchTrees, case: Case) -> str | None:
    """Return the commit that wrote the case's defect file as it now is, if there is one."""
    if not (case.patch and case.patch_path):
        return None
    committed = trees.files().read(case.patch_path) or b""
    if committed.splitlines() != case.patch.splitlines():
        return None
    commits = history.commits(trees.git, "-n1", trees.head, paths=[case.patch_path])
    # At the edge of a shallow clone a commit has no parents, and every file looks new in it.
    if not commits or not commits[0].parents:
        return None
    return commits[0].oid


def _run_with_fix(runner: TestRunner, evidence: Evidence) -> Evidence:
    """Run the tests on today's code; again if they fail, since that may be chance or order."""
    today = runner.trees.today
    runner.report_step("running the tests with the fix")
    run = runner.run(today, evidence.tests)
    evidence = replace(evidence, first_run=run)

    missing = run.having(Outcome.MISSING, evidence.tests)
    present = tuple(test for test in evidence.tests if test not in missing)
    if evidence.case.discovered and present:
        evidence = replace(evidence, tests=present)

    evidence = _set_aside_what_cannot_run(evidence, run)
    if _seems_failing(evidence):
        evidence = replace(evidence, second_run=runner.run(today, evidence.tests))
    if _seems_failing(evidence):
        runner.report_step("running the failing tests with the others in their files")
        failed = run.having(Outcome.FAILED, evidence.tests)
        files = files_of(failed)
        if files != failed:
            evidence = replace(evidence, whole_files_run=runner.run(today, files))
    return evidence


def _set_aside_what_cannot_run(evidence: Evidence, run: Run) -> Evidence:
    """Go on without the tests that cannot run here, if another passes. That may still be proof."""
    if not run.having(Outcome.PASSED, evidence.tests):
        return evidence
    cannot_run = []
    for test in run.having(Outcome.FAILED, evidence.tests):
        failures = run.of(test).failures
        if all(map(comes_from_environment, failures)):
            cannot_run.append(TestFailure(test, failures[0]))
    set_aside = {failed.test for failed in cannot_run}
    tests = tuple(test for test in evidence.tests if test not in set_aside)
    return replace(evidence, tests=tests, cannot_run=tuple(cannot_run))


def _seems_failing(evidence: Evidence) -> bool:
    ruling = rule_on_first_run(evidence)
    return ruling is not None and ruling.verdict is Verdict.FAILING


def _look_at_history(trees: ScratchTrees, evidence: Evidence) -> Evidence:
    """Note whether the clone is shallow, and whether any source has changed since the fix."""
    evidence = replace(evidence, is_shallow_clone=history.is_shallow(trees.git))
    if evidence.fix_trees is None:
        return evidence
    fixed, broken = evidence.fix_trees.fixed, evidence.fix_trees.broken
    changes = reverts.source_changes(trees, fixed, trees.today)
    # A file of the fix need not be named like source.
    then, now = trees.files(fixed).entries, trees.files().entries
    for change in history.changes(trees.git, fixed, broken):
        if then.get(change.path) != now.get(change.path):
            changes.append(change)
    return replace(evidence, source_has_changed=bool(changes))


def _look_at_changed_tests(trees: ScratchTrees, evidence: Evidence) -> Evidence:
    """Note how the tests have changed since the fix, which may be why they prove nothing."""
    fix, fix_trees = evidence.case.fix, evidence.fix_trees
    if fix_trees is None or decide(evidence).verdict is Verdict.PROVEN:
        return evidence
    changed = []
    for test in evidence.tests:
        if digest_of_test(test, trees.files(fix_trees.fixed)) != evidence.digests[test]:
            changed.append(test)
    evidence = replace(evidence, changed_tests=tuple(changed))
    if fix is None:
        return evidence
    return replace(evidence, removed_rows=_rows_removed_since(trees, fix, files_of(changed)))


def _rows_removed_since(trees: ScratchTrees, fix: Fix, files: Collection[str]) -> tuple[str, ...]:
    """Return the rows that a fix added to these test files or to test data, and that are gone."""
    fix = isolate(trees, fix)
    if fix.base is None:
        return ()
    rows = []
    for change in history.changes(trees.git, fix.base, fix.tip):
        is_test_data = trees.kind_of(change.path) is FileKind.TEST and not is_code(change.path)
        today = trees.files().read_to_parse(change.path)
        if today is None or not (is_test_data or change.path in files):
            continue
        before, at_fix = contents_of(trees, change)
        old_text = " ".join(before.decode("utf-8", "replace").split())
        rows += [row for row in removed_rows(change.path, at_fix, today) if row not in old_text]
    return tuple(rows)
