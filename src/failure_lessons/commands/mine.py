"""`lessons mine`: find past fixes, prove them, and draft lessons. The work tree is not touched."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from failure_lessons.authoring.drafts import DraftStore, LessonDraft
from failure_lessons.authoring.fix_commits import FixCommits
from failure_lessons.commands.new_drafts import DraftResults, offer_drafts
from failure_lessons.fixes.fix import ends_of
from failure_lessons.git import history, log
from failure_lessons.mining.candidates import Candidate, find_candidates
from failure_lessons.mining.known_lessons import KnownLessons
from failure_lessons.mining.prover import CandidateProver, NoTestRunsError
from failure_lessons.mining.results import MinedFix
from failure_lessons.progress import report_step
from failure_lessons.proof.runner import open_runner
from failure_lessons.scratch.trees import open_trees
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.project import Project


@dataclass(frozen=True)
class MineOptions:
    """Which fixes to look for, and how to prove them."""

    #: A range, or a revision for its history. The default is HEAD.
    revision: str | None = None
    #: How many of the newest fixes to take; None for all.
    limit: int | None = None
    prove: bool = True
    #: Whether to include the fixes that came with no test.
    untested: bool = False
    jobs: int = 1
    use_cache: bool = True


class MineProgress(Protocol):
    """Whoever is told how the work goes."""

    def start_proofs(self, total: int, saved: int) -> None:
        """Take the number of fixes to prove, and how many of them an earlier run has proven."""

    def finish_proof(self, mined: MinedFix) -> None:
        """Take a fix that has just got its verdict."""


@dataclass
class MineResult:
    """What was found in the history."""

    #: By status, and among equals newest first.
    fixes: list[MinedFix] = field(default_factory=list)
    #: Changes that only look like fixes, and that no test confirms as such. Most are none.
    doubtful: list[MinedFix] = field(default_factory=list)
    #: In the whole range: the commits, and the fixes with tests and without.
    commit_count: int = 0
    tested_count: int = 0
    untested_count: int = 0
    is_shallow: bool = False
    #: What cut the proofs short.
    stopped_by: KeyboardInterrupt | NoTestRunsError | None = None

    @property
    def left(self) -> int:
        """How many fixes with tests were not reached."""
        shown = sum(1 for mined in self.fixes if mined.candidate.test_files)
        return self.tested_count - shown - len(self.doubtful)


def mine(project: Project, options: MineOptions, progress: MineProgress) -> MineResult:
    """Find the past fixes, and prove those that came with tests."""
    git = project.repo.git
    if options.revision is None and project.repo.head() is None:
        return MineResult()
    selection = _select_commits(project, options.revision)
    report_step("reading the history")
    records = log.records(git, selection)

    tested, untested = [], []
    for candidate in find_candidates(project, records):
        if candidate.test_files:
            tested.append(candidate)
        else:
            untested.append(candidate)
    result = MineResult(
        commit_count=len(records),
        tested_count=len(tested),
        untested_count=len(untested),
        is_shallow=history.is_shallow(git),
    )

    lessons = KnownLessons(LessonStore.on_disk(project))
    chosen = tested[: options.limit]
    fixes: list[MinedFix] = []
    if options.prove and chosen:
        fixes, result.stopped_by = _prove(project, chosen, options, progress, lessons)
    else:
        for candidate in chosen:
            fixes.append(MinedFix(candidate, lesson=lessons.find_by_commits(candidate)))
    if options.untested:
        for candidate in untested[: options.limit]:
            lesson = lessons.find_by_commits(candidate)
            fixes.append(replace(MinedFix.untested(candidate), lesson=lesson))

    for mined in fixes:
        if mined.is_doubtful:
            result.doubtful.append(mined)
        else:
            result.fixes.append(mined)
    result.fixes.sort(key=lambda mined: mined.status.value)
    return result


def draft_lessons(project: Project, fixes: Sequence[MinedFix]) -> DraftResults:
    """Save a draft of each fix that has no lesson."""
    # `learn` may have drafted the same fix under a wider range.
    drafted_ranges = [draft.fix for draft in DraftStore(project.repo).all() if draft.fix]
    drafts = [_draft_of(project, mined, drafted_ranges) for mined in fixes if not mined.lesson]
    return offer_drafts(project, drafts, by="mine", dry_run=False)


def _select_commits(project: Project, revision: str | None) -> str:
    """Return a typed revision or range in full hashes, which git cannot take for an option."""
    if revision is None:
        revision = "HEAD"
    if oid := history.resolve(project.repo.git, revision):
        return oid
    return "..".join(ends_of(project, revision))


def _prove(
    project: Project,
    candidates: Sequence[Candidate],
    options: MineOptions,
    progress: MineProgress,
    lessons: KnownLessons,
) -> tuple[list[MinedFix], KeyboardInterrupt | NoTestRunsError | None]:
    """Return the fixes that got a verdict, and what kept the others from getting one."""
    stopped_by = None
    with open_trees(project) as trees, open_runner(trees, jobs=options.jobs) as runner:
        prover = CandidateProver(
            runner, candidates, use_cache=options.use_cache, on_result=progress.finish_proof
        )
        try:
            prover.load_saved()
            progress.start_proofs(len(candidates), len(prover.fixes))
            prover.prove_rest()
        except (KeyboardInterrupt, NoTestRunsError) as error:
            stopped_by = error

        fixes = []
        for mined in prover.fixes:
            lesson = lessons.find_by_commits(mined.candidate)
            if lesson is None:
                lesson = lessons.find_by_tests(trees, mined)
            fixes.append(replace(mined, lesson=lesson))
    return fixes, stopped_by


def _draft_of(project: Project, mined: MinedFix, drafted_ranges: Sequence[str]) -> LessonDraft:
    """Return the draft of a fix. `drafted_ranges` has those of the drafts that wait."""
    fix = mined.candidate.fix
    title = FixCommits.of(project.repo.git, fix.commits).title() or mined.subject or fix.label
    span = next(filter(fix.holds, drafted_ranges), fix.span)
    proof = None
    if mined.proof:
        proof = str(mined.proof)
    return LessonDraft("", title, fix=span, proof=proof)
