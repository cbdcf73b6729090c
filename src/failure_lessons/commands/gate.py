"""`lessons gate`: judge a pull request. It commits nothing, and leaves the checkout as it is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from failure_lessons.authoring.answers import Answers
from failure_lessons.authoring.known_fixes import lesson_of
from failure_lessons.checks import run_checks
from failure_lessons.checks.baseline import added_since
from failure_lessons.commands.check import check
from failure_lessons.commands.gate_result import GateResult, JudgedFix, Place
from failure_lessons.commands.guard import guard
from failure_lessons.commands.recall import Recall, recall
from failure_lessons.commands.selection import Selection
from failure_lessons.commands.verified import Verified
from failure_lessons.commands.verify import VerifyOptions, uncommitted_code, verify_lessons
from failure_lessons.findings import ERROR, Finding
from failure_lessons.fixes.commits.messages import Claim
from failure_lessons.fixes.hunks.parts import Guard
from failure_lessons.gate.claims import ClaimedFix, find_claims
from failure_lessons.gate.proofs import prove_fixes
from failure_lessons.gate.pull_request import PullRequest, find_pull_request
from failure_lessons.git import history, log
from failure_lessons.git.files import StoredFiles
from failure_lessons.proof.result import Result
from failure_lessons.proof.runner import open_runner
from failure_lessons.redact import redact
from failure_lessons.scratch.trees import ScratchTrees, open_trees
from failure_lessons.store.lesson import ProofSite, Verdict
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.project import Project

_MOST_RULES = 10
#: In characters. It is ample, so that the number of rules is what limits them.
_RULES_BUDGET = 20_000


@dataclass(frozen=True)
class GateOptions:
    """What to judge, and how."""

    #: The pull request's title, if its commits will be squashed into one.
    title: str | None = None
    #: Judge every change to the source, whatever it calls itself.
    every_change: bool = False
    #: Also fail a fix that is only partly guarded.
    strict: bool = False
    jobs: int = 1
    #: This share of the proofs, counted from 1, and the number of shares.
    shard: tuple[int, int] = (1, 1)


def gate(project: Project, named: str | None, options: GateOptions) -> GateResult:
    """Prove the fixes of a range, and judge it against the lessons if there are any."""
    request = find_pull_request(project, named)
    uncommitted = []
    if request.result == project.repo.head():
        uncommitted = uncommitted_code(project)
    else:
        project = _at_commit(project, request.result)
    before = LessonStore(project, StoredFiles.of_tree(project.repo.git, request.base))
    after = LessonStore.judged(project)
    findings = _findings(project, request, before)

    share, shares = options.shard
    with open_trees(project) as trees:
        claims = find_claims(trees, request, options.title, every_change=options.every_change)
        claimed = claims.fixes[share - 1 :: shares]
        results = _prove(trees, request, claimed, options)
        fixes = []
        for fix, result in zip(claimed, results, strict=True):
            fixes.append(_judge(trees, request, after, fix, result, strict=options.strict))

    lesson_results: Sequence[Verified] = ()
    rules = Recall(results=(), dropped=0, text="")
    if after.lessons:
        selection = Selection(changed_since=request.base, shard=options.shard)
        how = VerifyOptions(jobs=options.jobs)
        lesson_results = verify_lessons(project, selection, how, None).results
        rules = _rules_on_changed_files(project, request)
    return GateResult(
        span=request.label,
        fixes=fixes,
        left_out=claims.left_out,
        findings=findings,
        results=lesson_results,
        rules=rules.results,
        more_rules=rules.dropped,
        stores=(before, after),
        uncommitted=uncommitted,
    )


def _at_commit(project: Project, commit: str) -> Project:
    """Return the project as a commit has it, with the interpreter and time limit as given."""
    there = project.at_commit(commit)
    given = project.settings
    settings = there.settings._replace(python=given.python, timeout=given.timeout)
    return there._replace(settings=settings)


def _findings(project: Project, request: PullRequest, before: LessonStore) -> list[Finding]:
    """Return the findings of `guard` and `check`, errors first, without the base's old warnings."""
    checked = []
    warnings = []
    for finding in check(project, (), staged=False, strict=False).findings:
        if finding.severity == ERROR:
            checked.append(finding)
        else:
            warnings.append(finding)
    if warnings:
        checked += added_since(run_checks(before), warnings)

    places = {(finding.path, finding.line, finding.code) for finding in checked}
    findings = []
    for finding in guard(project, f"{request.base}..{request.result}").findings:
        if (finding.path, finding.line, finding.code) not in places:
            findings.append(finding)
    findings += checked
    return sorted(findings, key=lambda finding: finding.severity != ERROR)


def _prove(
    trees: ScratchTrees,
    request: PullRequest,
    claimed: Sequence[ClaimedFix],
    options: GateOptions,
) -> list[Result]:
    if not claimed:
        return []
    fixes = [fix.change.fix for fix in claimed]
    with open_runner(trees, jobs=options.jobs) as runner:
        return prove_fixes(runner, request, fixes, all_parts=options.strict)


def _judge(
    trees: ScratchTrees,
    request: PullRequest,
    store: LessonStore,
    claimed: ClaimedFix,
    result: Result,
    *,
    strict: bool,
) -> JudgedFix:
    """Say whether a fix fails the gate. A trailer excuses anything but a test that fails."""
    change = claimed.change
    is_proven = result.verdict is Verdict.PROVEN
    fails = not is_proven or (strict and _is_partly_guarded(result))
    excused = None
    if fails and claimed.no_test and result.verdict is not Verdict.FAILING:
        fails = False
        excused = redact(claimed.no_test)

    learn = None
    if is_proven and change.claim not in (Claim.FEATURE, Claim.CHORE):
        lesson, _ = lesson_of(trees, store, change.fix, Answers())
        if lesson is None:
            learn = f"lessons learn {change.fix.label}"
    place = _first_line(trees, request, claimed)
    return JudgedFix(change, redact(change.main.subject), place, result, fails, excused, learn)


def _is_partly_guarded(result: Result) -> bool:
    """Return whether some of a proven fix could be taken out of today's code unnoticed."""
    if result.at is ProofSite.FIX:
        return True
    return any(part.guard is Guard.UNGUARDED for part in result.parts)


def _first_line(trees: ScratchTrees, request: PullRequest, claimed: ClaimedFix) -> Place:
    """Return the first line that a fix wrote and that is still there; or else its file's first."""
    oids = {commit.oid for commit in claimed.change.fix.commits}
    for path in claimed.paths:
        authors = log.blame(trees.git, request.fork, request.tip, path)
        for line, oid in enumerate(authors, start=1):
            if oid in oids:
                return Place(path, line)
    return Place(claimed.paths[0], 1)


def _rules_on_changed_files(project: Project, request: PullRequest) -> Recall:
    paths = []
    for change in history.changes(project.repo.git, request.base, request.result):
        if not change.path.startswith(project.directory + "/"):
            paths.append(str(project.top / change.path))
    return recall(project, paths=paths, limit=_MOST_RULES, budget=_RULES_BUDGET, sensitive=False)
