"""Prove one case, or many.

For many, the cache answers first. Then the cases with a stored defect share their first and third
runs, which are on the same code: N + 2 runs in place of 3 N. A shared run is trusted only when the
defect fails exactly as recorded. Any other case starts again by itself, so that it gets the verdict
that it would get alone.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from failure_lessons.fixes.reverts import TreePair
from failure_lessons.proof.attempts import run_attempt
from failure_lessons.proof.cache import VerdictCache
from failure_lessons.proof.cases import Case
from failure_lessons.proof.evidence import Controls, Evidence, all_pass
from failure_lessons.proof.experiments import read_case
from failure_lessons.proof.hunks import Effort, with_parts
from failure_lessons.proof.methods import Method
from failure_lessons.proof.reproduction import recorded_failures, recorded_reproduction
from failure_lessons.proof.result import Result
from failure_lessons.proof.runner import TestRunner
from failure_lessons.proof.verdict import decide
from failure_lessons.proof.widening import gather_evidence_widely
from failure_lessons.runners.results import TIMEOUT, Run
from failure_lessons.scratch.trees import ScratchTrees
from failure_lessons.store.lesson import Verdict


def prove_whole(runner: TestRunner, case: Case) -> Result:
    """Return the verdict on one case, from runs of its own. Its parts are not tried."""
    return _with_what_was_left_out(runner, decide(gather_evidence_widely(runner, case)))


def prove(runner: TestRunner, case: Case, effort: Effort = Effort.IF_UNKNOWN) -> Result:
    """Return the verdict on one case, and which parts of its fix are guarded."""
    evidence = gather_evidence_widely(runner, case)
    result = with_parts(runner, evidence, decide(evidence), effort)
    return _with_what_was_left_out(runner, result)


def _with_what_was_left_out(runner: TestRunner, result: Result) -> Result:
    """Add to a result what its tests had to do without, if any ran."""
    if not any(row.fixed for row in result.tests):
        return result
    return replace(result, not_copied=tuple(sorted({each.name for each in runner.left_out()})))


def prove_all(
    runner: TestRunner, cases: Sequence[Case], *, use_cache: bool, all_parts: bool = False
) -> list[Result]:
    """Return the verdict on each case, with as few runs as will give the same verdicts.

    With `all_parts`, every part of every fix is tried anew, however many runs that takes.
    """
    if all_parts:
        return runner.map(partial(prove, runner, effort=Effort.ALL), cases)
    cache = VerdictCache(runner)
    if use_cache:
        cache.look_up_fixes(cases)
    # These three are by the number of the case.
    keys: dict[int, str | None] = {}
    results: dict[int, Result] = {}
    uncached = {}
    for number, case in enumerate(cases):
        if use_cache and case.tests:
            keys[number] = cache.key(case)
        if cached := cache.get(keys.get(number)):
            results[number] = cached
        else:
            uncached[number] = case

    def finish(number: int, result: Result) -> None:
        # Each verdict is saved as it comes, so that an interrupted command loses little.
        results[number] = result
        cache.put(keys.get(number), result)
        if len(cases) > 1:
            runner.report_done(len(results), len(cases))

    def prove_alone(number: int) -> None:
        finish(number, prove(runner, cases[number], Effort.IF_CHANGED))

    batches = _batches(uncached, runner.jobs)
    for proven in runner.map(partial(_prove_together, runner), batches):
        for number, result in proven.items():
            finish(number, result)
    runner.map(prove_alone, [number for number in uncached if number not in results])

    if use_cache and uncached:
        cache.prune()
    return [results[number] for number in range(len(cases))]


def _batches(cases: Mapping[int, Case], jobs: int) -> list[dict[int, Case]]:
    """Deal out the cases that can share runs, one batch to a job; none if that saves no run."""
    sharing = []
    for number, case in cases.items():
        if case.patch and case.tests:
            sharing.append((number, case))
    if len(sharing) <= jobs:
        return []
    return [dict(sharing[start::jobs]) for start in range(jobs)]


def _prove_together(runner: TestRunner, cases: Mapping[int, Case]) -> dict[int, Result]:
    """Return the results of those cases that shared runs are enough to prove."""
    candidates = {}
    broken_trees = {}
    for number, case in cases.items():
        evidence = read_case(runner.trees, case)
        if tree := _tree_with_recorded_defect(runner.trees, evidence):
            candidates[number] = evidence
            broken_trees[number] = tree

    runner.report_step("running the tests with the fixes")
    caught = {}
    for number, first_run in _shared_run(runner, candidates).items():
        evidence = candidates[number]
        if not all_pass(first_run, evidence.tests):
            continue
        pair = TreePair(runner.trees.today, broken_trees[number])
        attempt = run_attempt(runner, Method.PATCH, pair, evidence.tests, first_run)
        if recorded_reproduction(evidence, attempt):
            caught[number] = replace(evidence, first_run=first_run, attempts=(attempt,))

    runner.report_step("running the tests with the fixes restored")
    proven = {}
    for number, restored in _shared_run(runner, caught).items():
        evidence = replace(caught[number], controls=Controls(restored=restored))
        result = decide(evidence)
        if result.verdict is Verdict.PROVEN:
            result = with_parts(runner, evidence, result, Effort.IF_CHANGED)
            proven[number] = _with_what_was_left_out(runner, result)
    return proven


def _tree_with_recorded_defect(trees: ScratchTrees, evidence: Evidence) -> str | None:
    """Return today's code with the stored defect, if that fits and its failure is on record."""
    recorded = recorded_failures(evidence)
    if evidence.stored is None or not recorded:
        return None
    # A hang is judged against the time of the first run, and a shared run takes longer.
    if any(failure.kind == TIMEOUT for failure in recorded):
        return None
    return trees.objects.patched(trees.today, evidence.stored.patch)


def _shared_run(runner: TestRunner, batch: Mapping[int, Evidence]) -> dict[int, Run]:
    """Run the tests of all the cases on today's code, and return each case's part of that."""
    if not batch:
        return {}
    groups = [evidence.tests for evidence in batch.values()]
    return dict(zip(batch, runner.run_groups(runner.trees.today, groups), strict=True))
