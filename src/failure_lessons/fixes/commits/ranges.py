"""Separate the fixes in a range from the features, releases and refactorings beside them.

groups.py gathers the commits into changes. This module says which of those are fixes, and
why each other commit is left out. It runs no test.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from failure_lessons.errors import LessonsError
from failure_lessons.fixes.commits import messages
from failure_lessons.fixes.commits.code_commits import CodeCommit, read_code_commits, with_origins
from failure_lessons.fixes.commits.commit_group import CommitGroup
from failure_lessons.fixes.commits.groups import group_commits
from failure_lessons.fixes.commits.messages import Claim
from failure_lessons.fixes.fix import Fix, fix_of_commits
from failure_lessons.git import log
from failure_lessons.git.history import Commit
from failure_lessons.git.log import LogEntry
from failure_lessons.languages.file_kinds import FileKind
from failure_lessons.redact import redact
from failure_lessons.store.project import Project


class Why(StrEnum):
    """Why a commit is no part of any fix."""

    FEATURE = "a feature"
    RELEASE = "a release"
    UPKEEP = "a refactoring or other maintenance"
    NO_CLAIM = "it does not say that it is a fix"
    OWN_MEND = "it only corrects what this range added"
    OTHER_TEST = "it tests a change that is not a fix"
    NO_CODE = "it changes no code"
    OTHER_PROJECT = "it belongs to another project of this repository"
    TITLE = "the title says that this is not a fix"


_WHY_NOT_A_FIX = {Claim.FEATURE: Why.FEATURE, Claim.CHORE: Why.UPKEEP}
_LONGEST_SUBJECT = 72
_MOST_CHOICES = 8


@dataclass(frozen=True)
class LeftOut:
    """A commit of the range that belongs to no fix."""

    commit: Commit
    why: Why

    def __str__(self) -> str:
        return f"{self.commit.short} {shown_subject(self.commit)} ({self.why})"

    def as_json(self) -> dict[str, str]:
        """Return the data that `--json` gives."""
        return {"commit": self.commit.oid, "subject": redact(self.commit.subject), "why": self.why}


@dataclass(frozen=True)
class Change:
    """One piece of work in a range, with its tests and its follow-ups."""

    fix: Fix
    #: The commit whose message says what it is, and what that message claims.
    main: Commit
    claim: Claim
    #: For a feature, the commits that call themselves a fix of it, with their tests.
    mend: Fix | None = None


@dataclass(frozen=True)
class SplitRange:
    """A range, sorted into its fixes and the rest. Everything is oldest first."""

    #: Never empty: whoever names a range calls it a fix, even if none of its commits does.
    fixes: Sequence[Change]
    #: The other changes to the source.
    others: Sequence[Change] = ()
    left_out: Sequence[LeftOut] = ()


class SeveralFixesError(LessonsError):
    """A command takes one fix, and the range holds several changes that could be it."""

    def __init__(self, choices: Sequence[Change]) -> None:
        self.choices = choices
        super().__init__(self.describe(str))

    def describe(self, command_for: Callable[[str], str]) -> str:
        """Return the message, with what to type for each choice, given the name of its fix."""
        offers = []
        for change in self.choices[-_MOST_CHOICES:]:
            subject = shown_subject(change.main).replace("`", "'")
            offers.append(f"`{command_for(change.fix.label)}` for {subject}")
        step = "Choose one"
        if len(offers) < len(self.choices):
            step = "Name a shorter range, or choose one of the latest"
        return (
            f"these commits hold {len(self.choices)} separate changes that could be the fix. "
            f"{step}: {'; '.join(offers)}. If some are one fix, join their commits with +."
        )


def only_fix(choices: Sequence[Change]) -> Fix:
    """Return the one fix that a lesson can be about, or raise `SeveralFixesError`.

    A feature is no failure. If one was corrected on its own branch, the correction is returned.
    """
    if len(choices) > 1:
        raise SeveralFixesError(choices)
    return choices[0].mend or choices[0].fix


def split_range(project: Project, whole: Fix) -> SplitRange:
    """Return the fixes in what a person named. One that fills the range keeps its name."""
    ordinary = [commit for commit in whole.commits if len(commit.parents) == 1]
    if whole.is_picked or len(ordinary) < 2:
        return _undivided(whole)
    changes = changes_in(project, ordinary)
    groups = list(changes)
    if not groups:
        return _undivided(whole)

    fix_groups = _likeliest_fixes(groups)
    judged: set[Commit] = set()
    for group in fix_groups:
        judged.update(changes[group].fix.commits)
    left_out = []
    for commit in ordinary:
        if commit not in judged:
            left_out.append(LeftOut(commit, why_left_out(commit, groups)))

    if len(groups) == 1 and not left_out:
        return SplitRange([replace(changes[groups[0]], fix=whole)])
    fixes = [changes.pop(group) for group in fix_groups]
    return SplitRange(fixes, list(changes.values()), left_out)


def changes_in(project: Project, commits: Sequence[Commit]) -> dict[CommitGroup, Change]:
    """Return the changes to the source that a branch's commits make. None of those is a merge."""
    records = log.records_of(project.repo.git, commits)
    code_commits = with_origins(project, list(read_code_commits(project, records).values()))
    all_groups = group_commits(code_commits, on_topic_branch=True)
    groups = [group for group in all_groups if group.with_source]
    if not groups:
        return {}
    members = _members_of(project, groups, records)
    changes = {}
    for group in groups:
        fix = fix_of_commits(sorted(members[group], key=commits.index))
        changes[group] = Change(fix, group.main.commit, group.claim, _mend_of(group))
    return changes


def shown_subject(commit: Commit) -> str:
    """Return a commit's subject as part of a line of output."""
    subject = " ".join(redact(commit.subject).split())
    if len(subject) > _LONGEST_SUBJECT:
        subject = subject[: _LONGEST_SUBJECT - 3] + "..."
    return f'"{subject}"'


def _undivided(whole: Fix) -> SplitRange:
    main = min(whole.commits, key=messages.fix_rank)
    return SplitRange([Change(whole, main, messages.claim_of(main))])


def _mend_of(group: CommitGroup) -> Fix | None:
    if group.claim is not Claim.FEATURE:
        return None
    for position, member in enumerate(group.commits):
        if member.mends and not member.only_tests and messages.is_fix(member.commit):
            return fix_of_commits(group.git_commits[position:])
    return None


def _likeliest_fixes(groups: Sequence[CommitGroup]) -> list[CommitGroup]:
    """Return the changes that say they are fixes; if none does, those that may be."""
    if any(group.claim is Claim.FIX for group in groups):
        return list(filter(suggests_a_bug, groups))
    if possible := [group for group in groups if group.may_be_fix]:
        return possible
    if not_releases := [group for group in groups if not group.main.is_release]:
        return not_releases
    return list(groups)


def suggests_a_bug(group: CommitGroup) -> bool:
    """Return whether a change calls itself a fix, or hints at one and changes existing code."""
    if group.claim is Claim.HINT:
        return group.main.edits.existing_lines > 0 and not group.main.edits.is_mostly_new
    return group.claim is Claim.FIX


def _members_of(
    project: Project, groups: Sequence[CommitGroup], records: Sequence[LogEntry]
) -> dict[CommitGroup, set[Commit]]:
    """Return the commits of each change, with those that change no code but come with it."""
    members = {}
    group_of = {}
    for group in groups:
        members[group] = set(group.git_commits)
        group_of.update(dict.fromkeys(group.git_commits, group))
    latest = groups[0]
    for record in records:
        if record.commit in group_of:
            latest = group_of[record.commit]
            continue
        for group in (latest, *groups):
            if _comes_with(project, record, group, is_latest=group is latest):
                members[group].add(record.commit)
                break
    return members


def _comes_with(project: Project, record: LogEntry, group: CommitGroup, *, is_latest: bool) -> bool:
    """Return whether a commit with no code, such as a changelog entry, is about a change."""
    commit = record.commit
    if any(messages.amends(commit, member.commit) for member in group.commits):
        return True
    if is_latest and messages.LESSON_TRAILER.search(commit.body):
        return True
    source = set()
    for path in record.paths:
        if project.kinds.of(path) is FileKind.SOURCE:
            source.add(path)
    if source:
        return source <= group.paths
    if messages.tickets(commit) & group.tickets or messages.topics(commit) & group.topics:
        return True
    return is_latest and (messages.is_follow_up(commit) or messages.is_release_note(commit))


def why_left_out(commit: Commit, groups: Sequence[CommitGroup]) -> Why:
    """Return why a commit is in no fix, given the changes of its range."""
    for group in groups:
        for member in group.commits:
            if member.commit == commit:
                return _why_not_a_fix(member, group)
    return Why.NO_CODE


def _why_not_a_fix(member: CodeCommit, group: CommitGroup) -> Why:
    if member.only_tests:
        return Why.OTHER_TEST
    if member.is_release:
        return Why.RELEASE
    if member.mends and member is not group.main:
        return Why.OWN_MEND
    return _WHY_NOT_A_FIX.get(group.claim, Why.NO_CLAIM)
