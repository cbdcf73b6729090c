"""Work out which commits a fix is.

A person may name a commit, a merge, a branch or a range such as ``main..HEAD``, or nothing at all.
Commits that are not adjacent are picked one by one, as in ``1a2b3c4+5d6e7f8``.
Commits that only change the lessons are never part of a fix.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from failure_lessons.errors import LessonsError
from failure_lessons.git import history
from failure_lessons.git.history import Commit, abbreviate
from failure_lessons.git.repository import branch_name
from failure_lessons.store.project import Project

#: What a person types for the fix that they have not yet committed.
WORKTREE = "WORKTREE"
_SHORTEST_HASH = 7


@dataclass(frozen=True)
class Fix:
    """The commits that fixed one bug."""

    #: The commit before the fix. None for a first commit, and at the edge of a shallow clone.
    base: str | None
    #: The last commit of the fix, or a tree when it is not committed.
    tip: str
    commits: tuple[Commit, ...] = ()
    #: Whether other work may lie between `base` and `tip`. `isolate` gives trees without it.
    is_picked: bool = False

    @property
    def span(self) -> str:
        """The fix in full hashes, which is how a draft stores it."""
        if self.is_picked:
            return "+".join(commit.oid for commit in self.commits)
        return f"{self.base or self.tip}..{self.tip}"

    def holds(self, stored: str) -> bool:
        """Return whether it has the last commit of a stored fix; of a picked one, every commit.

        Two picked fixes may end in the same commit, which holds the tests of both.
        """
        for part in stored.split("+"):
            if not any(commit.oid.startswith(tip_of(part)) for commit in self.commits):
                return False
        return True

    @property
    def label(self) -> str:
        """The shortest text that names this fix again."""
        if not self.commits:
            return WORKTREE
        if self.is_picked:
            return "+".join(commit.short for commit in self.commits)
        if self.base is None or self.commits[-1].parents[0] == self.base:
            return abbreviate(self.tip)
        return f"{abbreviate(self.base)}..{abbreviate(self.tip)}"


def find_fix(project: Project, named: str | None) -> Fix:
    """Return the fix that a commit, a merge, a branch or a range names; by default, this branch."""
    git = project.repo.git
    if named is None:
        return _fix_on_this_branch(project)

    tip = history.resolve(git, named)
    if tip is not None:
        is_hash = tip.startswith(named) and len(named) >= _SHORTEST_HASH
        if is_hash:
            return _fix_of_commit(project, tip)
        return _fix_of_branch(project, named, tip) or _fix_of_commit(project, tip)

    project.repo.require_head()
    if "+" in named and ".." not in named:
        return _picked_fix(project, named.split("+"))

    start, tip = ends_of(project, named)
    fix = _fix_of_range(project, history.merge_base(git, start, tip), tip)
    if fix is None:
        raise LessonsError(f"`{named}` holds no fix commit. Give a range as OLDER..NEWER.")
    return fix


def fix_of_commits(commits: Sequence[Commit]) -> Fix:
    """Return the fix that is just these commits. They are oldest first, and none is a merge."""
    return Fix(commits[0].parents[0], commits[-1].oid, tuple(commits), is_picked=len(commits) > 1)


def recorded_fix(project: Project, label: str | None) -> Fix | None:
    """Return the fix that a lesson records; None if this clone does not have it."""
    if not label:
        return None
    try:
        return find_fix(project, label)
    except LessonsError:
        return None


def fixes_of_hashes(project: Project, labels: Iterable[str]) -> dict[str, Fix]:
    """Return `recorded_fix` of those labels that name one ordinary commit, all at once."""
    found = {}
    for label, commit in history.commits_named(project.repo.git, labels).items():
        if len(commit.parents) == 1:
            found[label] = fix_of_commits([commit])
    return found


def tip_of(span: str) -> str:
    """Return the last commit of a stored fix, as it is written."""
    return re.split(r"[.+]", span)[-1]


def ends_of(project: Project, span: str) -> list[str]:
    """Return the two commits of a range. An error names the end that is not a commit."""
    if not span:
        raise _not_a_commit(project, span)
    commits = []
    for end in re.split(r"\.{2,3}", span, maxsplit=1):
        # As in git, an end that is left out means HEAD.
        revision = end or "HEAD"
        commit = history.resolve(project.repo.git, revision)
        if commit is None:
            raise _not_a_commit(project, revision)
        commits.append(commit)
    return commits


def _not_a_commit(project: Project, revision: str) -> LessonsError:
    step = "Check the name"
    if history.is_shallow(project.repo.git):
        step = "Fetch it (`git fetch --unshallow`)"
    shown = " ".join(revision.split())
    return LessonsError(f"`{shown}` is not a commit in this repository. {step} and try again.")


def _picked_fix(project: Project, revisions: Sequence[str]) -> Fix:
    """Return the fix that is made of these commits, in whatever order they were named."""
    git = project.repo.git
    commits: list[Commit] = []
    for revision in revisions:
        if not revision:
            raise LessonsError("a `+` has no commit beside it. Join commits as REV+REV.")
        oid = history.resolve(git, revision)
        if oid is None:
            raise _not_a_commit(project, revision)
        (commit,) = history.commits(git, "-n1", oid)
        if len(commit.parents) != 1:
            raise LessonsError(
                f"`{revision}` is a merge or has no parent here, so `+` cannot join it. "
                "Name its own commits instead."
            )
        if commit not in commits:
            older = []
            newer = []
            for other in commits:
                if history.is_ancestor(git, oid, other.oid):
                    newer.append(other)
                else:
                    older.append(other)
            commits = [*older, commit, *newer]
    return fix_of_commits(commits)


def _fix_on_this_branch(project: Project) -> Fix:
    """Return the commits since the default branch; on that branch itself, the last one."""
    repo = project.repo
    head = repo.require_head()
    default = repo.default_branch()
    if default is None:
        raise LessonsError(
            "there is no default branch (the remote's, main or master) to compare with. "
            "Name the fix: `lessons learn REV` or `lessons learn BASE..HEAD`."
        )
    branch = repo.current_branch()
    fork = _fork_point(project, default, head)
    if branch == branch_name(default) or (branch is None and fork == head):
        return _fix_of_commit(project, _last_change_to_code(project, head))
    fix = _fix_of_range(project, fork, head)
    if fix is None:
        raise LessonsError(
            f"this branch has no fix commit since {branch_name(default)}. "
            "Commit the fix, or name it: `lessons learn REV`."
        )
    return fix


def _last_change_to_code(project: Project, head: str) -> str:
    """Return the newest commit that changes more than the lessons, or else `head`."""
    recent = history.commits(project.repo.git, "--first-parent", "-n200", head)
    for commit in reversed(recent):
        if not _changes_only_lessons(project, commit):
            return commit.oid
    return head


def _fork_point(project: Project, default: str, tip: str) -> str | None:
    """Return where `tip` left the default branch, whose local and remote ends may differ."""
    git = project.repo.git
    name = branch_name(default)
    ends = []
    for ref in dict.fromkeys((default, f"refs/heads/{name}", f"refs/remotes/origin/{name}")):
        if commit := history.resolve(git, ref):
            ends.append(commit)
    return git.answer("merge-base", tip, *ends)


def _fix_of_branch(project: Project, named: str, tip: str) -> Fix | None:
    """Return the commits of a branch; None if `named` is the default branch, or no branch."""
    git = project.repo.git
    default = project.repo.default_branch()
    ref = git.answer("rev-parse", "--symbolic-full-name", named) or ""
    is_branch = ref.startswith(("refs/heads/", "refs/remotes/")) and named not in ("HEAD", "@")
    if not is_branch or default is None or branch_name(ref) == branch_name(default):
        return None
    fork = _fork_point(project, default, tip)
    if fork != tip:
        return _fix_of_range(project, fork, tip)
    # The branch has been merged, so only its merge commit shows where it began.
    for merge in history.commits(git, "--merges", "--ancestry-path", f"{tip}..HEAD"):
        if tip in merge.parents[1:]:
            return _fix_of_commit(project, merge.oid)
    return None


def _fix_of_commit(project: Project, oid: str) -> Fix:
    """Return one commit as a fix. A merge stands for all the commits that it brought in."""
    (commit,) = history.commits(project.repo.git, "-n1", oid)
    if not commit.parents:
        return Fix(None, oid, (commit,))
    base = commit.parents[0]
    if len(commit.parents) == 1:
        return Fix(base, oid, (commit,))
    merged = history.commits(project.repo.git, f"{base}..{oid}")
    return Fix(base, oid, _without_lesson_commits(project, merged))


def _fix_of_range(project: Project, base: str | None, tip: str) -> Fix | None:
    """Return the commits after `base` up to `tip`; None if they change only the lessons."""
    if base is None:
        raise LessonsError(
            "the fix shares no history with its base branch. Fetch more (`git fetch --unshallow`), "
            "or name a commit or a range."
        )
    in_range = history.commits(project.repo.git, f"{base}..{tip}")
    commits = _without_lesson_commits(project, in_range)
    if not commits:
        return None
    is_linear = all(len(commit.parents) == 1 for commit in in_range)
    if is_linear:
        base = commits[0].parents[0]
    return Fix(base, commits[-1].oid, commits)


def _without_lesson_commits(project: Project, commits: Iterable[Commit]) -> tuple[Commit, ...]:
    kept = []
    for commit in commits:
        if not _changes_only_lessons(project, commit):
            kept.append(commit)
    return tuple(kept)


def _changes_only_lessons(project: Project, commit: Commit) -> bool:
    if len(commit.parents) != 1:
        return False
    changes = history.changes(project.repo.git, commit.parents[0], commit.oid)
    lessons = project.directory + "/"
    return bool(changes) and all(change.path.startswith(lessons) for change in changes)
