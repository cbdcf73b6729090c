"""`lessons verify`: prove lessons, or a fix that has none, and record what was found."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain, islice

from failure_lessons import limits
from failure_lessons.checks.baseline import new_findings
from failure_lessons.checks.registry import load_check
from failure_lessons.checks.severity import apply_severities
from failure_lessons.commands.selection import Selection, select
from failure_lessons.commands.verified import CaseProof, FixProof, Verification, Verified
from failure_lessons.errors import LessonsError
from failure_lessons.findings import ERROR
from failure_lessons.fixes.fix import WORKTREE, Fix, find_fix, fixes_of_hashes
from failure_lessons.links.resolver import Resolver
from failure_lessons.proof.cases import Case, case_of_lesson, named_tests
from failure_lessons.proof.discovery import case_of_fix
from failure_lessons.proof.explanation import explain
from failure_lessons.proof.kept_copy import keep_copy
from failure_lessons.proof.prove import prove_all
from failure_lessons.proof.result import Result
from failure_lessons.proof.runner import TestRunner, open_runner
from failure_lessons.proof.verdict import combine_results
from failure_lessons.scratch.trees import ScratchTrees, open_trees
from failure_lessons.store.defects import (
    fixes_of,
    tests_that_failed,
)
from failure_lessons.store.lesson import Lesson, ProofSite, Verdict
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode


@dataclass(frozen=True)
class VerifyOptions:
    """How to verify."""

    #: Also fail on a lesson that is unlinked, or that is proven only at the fix commit.
    strict: bool = False
    #: Try every part of each fix, however many runs that takes.
    hunks: bool = False
    jobs: int = 1
    use_cache: bool = True
    #: Also work out the patches and fix commits that `record_verdicts` would store.
    for_record: bool = False
    #: Tell what was reverted, and each command with its output.
    explain: bool = False
    #: Leave a scratch copy with the defect in it.
    keep: bool = False


def verify_fix(
    project: Project,
    revision: str,
    tests: Sequence[str],
    options: VerifyOptions,
) -> Verification:
    """Prove each fix that a revision names, with the given tests or else with its own."""
    from failure_lessons.fixes.commits.ranges import shown_subject, split_range

    if revision == WORKTREE:
        with open_trees(project) as committed:
            trees = committed.with_work_tree()
            if trees.today == committed.today:
                raise LessonsError(
                    "the work tree has no uncommitted change. Name the fix: --fix HEAD."
                )
            fix = Fix(trees.head, trees.today)
            return Verification(_prove_fixes(trees, [fix], tests, options))

    split = split_range(project, find_fix(project, revision))
    with ThreadPoolExecutor(1) as meanwhile, open_trees(project) as trees:
        uncommitted = meanwhile.submit(uncommitted_code, project)  # It looks at every file.
        fixes = [change.fix for change in split.fixes]
        proven = _prove_fixes(trees, fixes, tests, options)
    results = []
    for change, verified in zip(split.fixes, proven, strict=True):
        name = verified.name
        if len(fixes) > 1 or split.left_out:
            name += f" {shown_subject(change.main)}"
        results.append(replace(verified, name=name, change=change))
    return Verification(results, uncommitted.result(), left_out=split.left_out)


def _prove_fixes(
    trees: ScratchTrees,
    fixes: Sequence[Fix],
    tests: Sequence[str],
    options: VerifyOptions,
) -> list[Verified]:
    """Prove fixes that have no lesson. Each is taken out by itself, while the others stay."""
    verified = []
    with open_runner(trees, jobs=options.jobs) as runner:
        named = named_tests(trees, tests)
        # Finding a fix's tests may run some. Done lazily, those runs are explained with that fix.
        cases = (replace(case_of_fix(runner, fix, named), may_run_deleted=True) for fix in fixes)
        for fix, proof in zip(fixes, _prove(runner, cases, options), strict=True):
            fails = _fails(proof.result, options, needs_links=True)
            judged = Verified(fix.label, proof.result, None, fails)
            verified.append(_with_details(judged, [proof], options))
    return verified


def verify_lessons(
    project: Project,
    selection: Selection,
    options: VerifyOptions,
    record: Mode | None,
) -> Verification:
    """Prove every fix of the selected lessons. With `record`, write the verdicts into them."""
    project.repo.require_head()
    store = LessonStore.judged(project)
    lessons = select(store, selection)
    if record:
        from failure_lessons.store.transaction import require_ready

        store.require_readable()
        require_ready(project, record)
        options = replace(options, for_record=True)

    with (
        open_trees(project) as trees,
        open_runner(trees, jobs=options.jobs) as runner,
    ):
        results = _prove_lessons(runner, store, lessons, options, by_name=bool(selection.names))

    uncommitted = []
    if results and project.repo.is_at_head:
        uncommitted = uncommitted_code(project)
    verification = Verification(
        results, uncommitted, _unreadable_pages(store), is_empty=not store.lessons
    )
    if not (record and results):
        return verification
    from failure_lessons.commands.saving import transaction
    from failure_lessons.commands.verdict_records import record_verdicts

    try:
        with transaction(project, record) as tx:
            record_verdicts(tx, results)
    except LessonsError as error:
        return replace(verification, unrecorded=error)
    return replace(verification, saved=tx.saved)


def _prove_lessons(
    runner: TestRunner,
    store: LessonStore,
    lessons: Sequence[Lesson],
    options: VerifyOptions,
    *,
    by_name: bool,
) -> list[Verified]:
    """Prove the fixes of all the lessons in one batch, then judge each lesson by its own."""
    files = runner.trees.files()
    # One call of git reads all the test files.
    files.read_within(limits.CODE, {test.path for lesson in lessons for test in lesson.tests})
    resolver = Resolver(store.project, files)
    found_fixes = fixes_of_hashes(store.project, filter(None, (lesson.fix for lesson in lessons)))
    cases_of_lessons = [_cases_of(resolver, store, lesson, found_fixes) for lesson in lessons]
    all_proofs = iter(_prove(runner, chain.from_iterable(cases_of_lessons), options))

    verified = []
    for lesson, cases in zip(lessons, cases_of_lessons, strict=True):
        case_proofs = list(islice(all_proofs, len(cases)))
        fixes = fixes_of(store.project, lesson)
        proofs = []
        for fix, case, case_proof in zip(fixes, cases, case_proofs, strict=True):
            proof = FixProof(fix, case_proof.result)
            if options.for_record:
                from failure_lessons.commands.verdict_records import with_new_record

                proof = with_new_record(runner, case, proof)
            proofs.append(proof)
        needs_links = by_name or cases[-1].was_proven
        judged = _judge_lesson(lesson, proofs, options, needs_links=needs_links)
        verified.append(_with_details(judged, case_proofs, options))
    return verified


def _cases_of(
    resolver: Resolver, store: LessonStore, lesson: Lesson, found_fixes: Mapping[str, Fix]
) -> list[Case]:
    """Return a case for each of a lesson's fixes. There is always a first."""
    cases = []
    was_proven = lesson.proven
    for fix in fixes_of(store.project, lesson):
        case = case_of_lesson(resolver, store, lesson, fix, found_fixes.get(fix.commits or ""))
        # The defect file shows an earlier proof even after a worse verdict has been recorded.
        if case.patch and tests_that_failed(case.patch):
            was_proven = True
        cases.append(replace(case, was_proven=was_proven))
    return cases


def _prove(runner: TestRunner, cases: Iterable[Case], options: VerifyOptions) -> list[CaseProof]:
    """Return the proof of each case."""
    if options.explain or options.keep:
        return _prove_in_the_open(runner, cases, options)
    results = prove_all(runner, list(cases), use_cache=options.use_cache, all_parts=options.hunks)
    return list(map(CaseProof, results))


def _prove_in_the_open(
    runner: TestRunner, cases: Iterable[Case], options: VerifyOptions
) -> list[CaseProof]:
    """Prove one case after another, without the cache, so that each has runs of its own to show."""
    proofs = []
    if options.explain:
        runner.log = []
    for case in cases:
        (result,) = prove_all(runner, [case], use_cache=False, all_parts=options.hunks)
        proof = CaseProof(result)
        if runner.log is not None:
            proof = replace(proof, explanation=explain(runner, result, runner.log))
            runner.log.clear()
        if options.keep:
            proof = replace(proof, kept=keep_copy(runner, result))
        proofs.append(proof)
    return proofs


def _with_details(
    verified: Verified, proofs: Sequence[CaseProof], options: VerifyOptions
) -> Verified:
    """Give a verdict the parts of all its fixes, and whatever else the options ask for."""
    parts = tuple(chain.from_iterable(proof.result.parts for proof in proofs))
    verified = replace(verified, result=replace(verified.result, parts=parts))
    if options.hunks:
        verified = replace(verified, hunks=parts)
    explanations = [proof.explanation for proof in proofs if proof.explanation]
    kept = [proof.kept for proof in proofs if proof.kept]
    return replace(verified, explanations=explanations, kept=kept)


def _judge_lesson(
    lesson: Lesson,
    proofs: Sequence[FixProof],
    options: VerifyOptions,
    *,
    needs_links: bool,
) -> Verified:
    """Sum up a lesson's proofs. It fails if any of them does, unless it accepts the reason."""
    failing = []
    for proof in proofs:
        fails = _fails(proof.result, options, needs_links=needs_links)
        if fails and not _is_accepted(lesson, proof.result):
            failing.append(proof)
    # Among equal verdicts the first is shown, and that should be one that fails.
    result = combine_results({proof.fix.name: proof.result for proof in (*failing, *proofs)})
    return Verified(
        name=lesson.id,
        result=result,
        lesson=lesson,
        fails=bool(failing),
        accepted=not failing and _is_accepted(lesson, result),
        fixes=proofs,
    )


def _fails(result: Result, options: VerifyOptions, *, needs_links: bool) -> bool:
    """Return whether a verdict fails the run."""
    if result.verdict is Verdict.PROVEN:
        return options.strict and result.at is ProofSite.FIX
    if result.verdict is Verdict.UNLINKED:
        return options.strict or needs_links
    return True


def _is_accepted(lesson: Lesson, result: Result) -> bool:
    """Return whether a lesson's Accepted field excuses a result. Only one with a reason can be."""
    if result.reason is None:
        return False
    return lesson.accepts(result.reason) or lesson.accepts(result.verdict)


def uncommitted_code(project: Project) -> list[str]:
    """Return the files, apart from the lessons, with changes that HEAD does not have."""
    lessons = project.directory + "/"
    return sorted(path for path in project.repo.uncommitted() if not path.startswith(lessons))


def _unreadable_pages(store: LessonStore) -> dict[str, str]:
    """Return the pages on which `check` finds that it may have missed a lesson, and why."""
    if not store.page_files.paths:
        return {}
    unread = store.page_files.cached_for_all(
        "unread", lambda: list(load_check("pages.unreadable")(store))
    )
    findings = apply_severities(store, unread)
    errors = [finding for finding in findings if finding.severity == ERROR]
    if not errors:
        return {}
    return {finding.path: finding.message for finding in new_findings(store, errors)}
