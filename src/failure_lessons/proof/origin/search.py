"""Find the commit that brought a bug in. Blame suggests one, and the regression test decides.

If the test already fails at the suspect's parent, the next older suspect is tried. If it passes at
the suspect itself, the bug came later, and the commits between are bisected.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from failure_lessons.fixes.fix import Fix
from failure_lessons.fixes.reverts import TreePair
from failure_lessons.git import history
from failure_lessons.git.blame import day_of
from failure_lessons.git.history import Commit
from failure_lessons.proof.fix_core import FixCore
from failure_lessons.proof.origin import Certainty, Origin, UnknownOrigin
from failure_lessons.proof.origin.old_runs import OldOutcome, OldRuns
from failure_lessons.proof.origin.releases import releases_with_bug
from failure_lessons.proof.origin.suspects import suspects
from failure_lessons.proof.result import Result
from failure_lessons.proof.runner import TestRunner
from failure_lessons.runners.results import TIMEOUT
from failure_lessons.scratch.trees import ScratchTrees

_CUT_HISTORY = UnknownOrigin("this shallow clone does not reach back to it")
_NOTHING_TO_BLAME = UnknownOrigin("the fix changes no line that blame could follow")
_OUT_OF_TIME = "the time allowed for the search ran out"


class _Finding(NamedTuple):
    """A commit, and how far the runs bear it out."""

    commit: Commit
    certainty: Certainty
    doubt: str = ""


def find_origin(
    runner: TestRunner, fix: Fix, at_fix: TreePair, core: FixCore, proof: Result, seconds: float
) -> Origin | UnknownOrigin:
    """Return where a fix's bug came from, as far as can be found in about so many seconds.

    `core` holds the changes between the trees `at_fix` that mattered.
    """
    assert fix.base is not None
    trees = runner.trees
    runner.report_step("looking for the commit that brought the bug in")
    blamed = suspects(trees, fix.base, at_fix.broken, core.parts)
    if obstacle := _why_no_runs(proof):
        found = _by_blame_alone(trees, blamed, obstacle)
    else:
        runs = OldRuns(runner, fix, proof, seconds)
        found = _search(trees, runs, blamed, fix.base, core.paths)
    if isinstance(found, UnknownOrigin):
        return found

    day = day_of(trees.git, found.commit.oid)
    days = max(0, (day_of(trees.git, fix.tip) - day).days)
    releases = releases_with_bug(trees, found.commit.oid, fix, core.trees)
    return Origin(found.commit, found.certainty, found.doubt, day, days, releases)


def _why_no_runs(proof: Result) -> str | None:
    """Return why no test can tell whether an old commit has the bug; None if one can."""
    if not proof.red:
        return "no test is proven to catch the bug"
    failure = proof.red[0].failure
    if failure and failure.kind == TIMEOUT:
        return "the bug is a hang, which takes too long to show"
    return None


def _by_blame_alone(
    trees: ScratchTrees, blamed: Iterator[Commit], obstacle: str
) -> _Finding | UnknownOrigin:
    suspect = next(blamed, None)
    if suspect is None:
        return _NOTHING_TO_BLAME
    if _is_edge_of_clone(trees, suspect):
        return _CUT_HISTORY
    return _Finding(suspect, Certainty.SUGGESTED, obstacle)


def _search(
    trees: ScratchTrees, runs: OldRuns, blamed: Iterator[Commit], base: str, paths: Sequence[str]
) -> _Finding | UnknownOrigin:
    """Try one suspect after another. `bad` has the bug, and the commits in `good` have not."""
    bad = base
    good: list[str] = []
    best: _Finding | UnknownOrigin = _NOTHING_TO_BLAME
    while suspect := _next_suspect(trees, blamed, bad, good, paths):
        if _is_edge_of_clone(trees, suspect):
            return _CUT_HISTORY
        before = None
        if suspect.parents:
            before = runs.at(suspect.parents[0])
        if before is OldOutcome.SHOWS_BUG:
            bad = suspect.parents[0]
            (parent,) = history.commits(trees.git, "-n1", bad)
            best = _Finding(parent, Certainty.PRESENT, "no earlier commit could be singled out")
            continue

        there = runs.at(suspect.oid)
        if there is OldOutcome.PASSES:
            good.append(suspect.oid)
            best = UnknownOrigin(f"the test passes at `{suspect.short}`, so it came later")
            continue
        finding = _weigh(runs, suspect, there, before)
        if finding.certainty is not Certainty.SUGGESTED:
            return finding
        if good:
            return best  # What the bisection picked is no suggestion of blame's.
        if isinstance(best, _Finding):
            return best._replace(doubt=f"blame suggests `{suspect.short}`, but {finding.doubt}")
        return finding
    return best


def _next_suspect(
    trees: ScratchTrees,
    blamed: Iterator[Commit],
    bad: str,
    good: Sequence[str],
    paths: Sequence[str],
) -> Commit | None:
    """Return blame's next commit or, once one is good, the middle of those that are left.

    Commits that changed the fix's files come first, since it may put back what one took out.
    """
    if not good:
        for suspect in blamed:
            if history.is_ancestor(trees.git, suspect.oid, bad):
                return suspect
        return None
    span = ("--no-merges", bad, *(f"^{commit}" for commit in good))
    left = history.commits(trees.git, *span, paths=paths) or history.commits(trees.git, *span)
    if not left:
        return None
    return history.commits(trees.git, "-n1", left[len(left) // 2].oid)[0]


def _weigh(
    runs: OldRuns, suspect: Commit, there: OldOutcome, before: OldOutcome | None
) -> _Finding:
    """Return what a run at a commit and one at its parent, if it has one, add up to."""
    if there in (OldOutcome.SHOWS_BUG, OldOutcome.FAILS_ALIKE) and before is OldOutcome.PASSES:
        return _Finding(suspect, Certainty.CONFIRMED)
    if there is OldOutcome.OUT_OF_TIME:
        return _Finding(suspect, Certainty.SUGGESTED, _OUT_OF_TIME)
    if there is not OldOutcome.SHOWS_BUG:
        return _Finding(
            suspect, Certainty.SUGGESTED, f"there the test {runs.describe(suspect.oid)}"
        )
    if before is None:
        return _Finding(suspect, Certainty.CONFIRMED)
    doubt = f"at its parent the test {runs.describe(suspect.parents[0])}"
    return _Finding(suspect, Certainty.PRESENT, doubt)


def _is_edge_of_clone(trees: ScratchTrees, commit: Commit) -> bool:
    """Return whether a shallow clone ends at a commit, which then seems to add every line."""
    return not commit.parents and history.is_shallow(trees.git)
