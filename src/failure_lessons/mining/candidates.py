"""Find the changes in a history that look like bug fixes. No test is run.

A change is judged by what its message claims and by the shape of its diff. The less the message
claims, the smaller the diff must be, and the more it must keep to code that was there before.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from failure_lessons.fixes.commits import messages
from failure_lessons.fixes.commits.code_commits import CodeCommit, read_code_commits, with_origins
from failure_lessons.fixes.commits.commit_group import CommitGroup
from failure_lessons.fixes.commits.groups import group_commits
from failure_lessons.fixes.commits.messages import Claim
from failure_lessons.fixes.fix import Fix
from failure_lessons.git.log import LogEntry
from failure_lessons.mining.branches import Branch, split_into_branches
from failure_lessons.store.project import Project

#: A longer branch is a line of development, whose commits have no common purpose.
_MAX_TOPIC_COMMITS = 20
#: How many lines of code, and how many commits, a fix may have for what its message claims.
_MAX_LINES = {Claim.FIX: 300, Claim.HINT: 100, Claim.NONE: 60}
_MAX_COMMITS = {Claim.FIX: 10, Claim.HINT: 5, Claim.NONE: 3}
#: The fewest digits to which git abbreviates a hash by default.
SHORT_HASH = 7


class Clue(StrEnum):
    """What shows a change to be a fix."""

    MESSAGE = "message"
    DIFF = "diff"


@dataclass(frozen=True, eq=False)
class Candidate:
    """A change that looks like a bug fix."""

    #: Oldest first. If the last is a merge, the fix is all that it brought in.
    records: Sequence[LogEntry]
    #: The commit whose message says what the change is.
    main_record: LogEntry
    clue: Clue
    test_files: Sequence[str]
    #: The merge that brought it in.
    merge: LogEntry | None
    #: The same for a change and its cherry-pick.
    digest: str
    #: Whether other work lies between its commits, so that no range can name it.
    is_picked: bool = False

    @property
    def fix(self) -> Fix:
        """The change, in the form that a proof takes."""
        commits = tuple(record.commit for record in self.records)
        return Fix(self._start.commit.parents[0], commits[-1].oid, commits, self.is_picked)

    @property
    def revision(self) -> str:
        """The commits, as `verify --fix` and `learn` take it."""
        if self._start is self.records[-1]:
            return self.fix.tip
        return self.fix.span

    @property
    def label(self) -> str:
        """The revision, with short hashes."""
        if self.is_picked:
            return "+".join(record.short for record in self.records)
        last = self.records[-1]
        if self._start is last:
            return last.short
        return f"{self._start.short_parent}..{last.short}"

    @property
    def _start(self) -> LogEntry:
        """The commit whose first parent holds the code before the fix."""
        if self.records[-1] is self.merge:
            return self.records[-1]
        return self.records[0]


def find_candidates(project: Project, records: Sequence[LogEntry]) -> list[Candidate]:
    """Return the likely fixes among these commits, newest first and each once."""
    reverted = _reverted_commits(records)
    in_force = [record for record in records if record.commit.oid not in reverted]
    code_commits = read_code_commits(project, in_force)
    candidates = []
    for branch in split_into_branches(records):
        if branch.merge is None or branch.merge.commit.oid not in reverted:
            candidates += _candidates_on(project, branch, code_commits)

    position = {record: number for number, record in enumerate(records)}
    candidates.sort(key=lambda candidate: position[candidate.records[-1]])
    # Of a fix and its cherry-picks, the oldest is kept.
    originals: dict[str, Candidate] = {}
    for candidate in reversed(candidates):
        originals.setdefault(candidate.digest, candidate)
    return list(reversed(originals.values()))


def _reverted_commits(records: Sequence[LogEntry]) -> set[str]:
    """Return the hashes of the commits that a later one reverts, unless that was reverted too."""
    full_hashes = {record.commit.oid[:SHORT_HASH]: record.commit.oid for record in records}
    reverted = set()
    # A rebase changes the hash, so a revert is also known by the subject that it quotes.
    reverted_subjects: set[str] = set()
    for record in records:
        commit = record.commit
        if commit.subject in reverted_subjects:
            reverted_subjects.remove(commit.subject)
            reverted.add(commit.oid)
        if commit.oid in reverted:
            continue

        named = []
        for oid in messages.reverted_hashes(commit):
            if full_hash := full_hashes.get(oid[:SHORT_HASH]):
                named.append(full_hash)
        reverted.update(named)
        subject = messages.reverted_subject(commit)
        if not named and subject is not None:
            reverted_subjects.add(subject)
    return reverted


def _candidates_on(
    project: Project, branch: Branch, code_commits: Mapping[LogEntry, CodeCommit]
) -> list[Candidate]:
    """Return the likely fixes on one branch."""
    merge = None
    commits = [code_commits[record] for record in branch.records if record in code_commits]
    if branch.merge and len(branch.records) <= _MAX_TOPIC_COMMITS:
        merge = branch.merge
        commits = with_origins(project, commits)
    groups = group_commits(commits, on_topic_branch=merge is not None)
    branch_claim = _branch_claim(merge, len(groups))

    position = {record: number for number, record in enumerate(branch.records)}
    candidates = []
    for group in groups:
        clue = _clue_to_fix(group, branch_claim)
        if clue is None:
            continue
        own = [commit.record for commit in group.commits]
        records = branch.records[position[own[0]] : position[own[-1]] + 1]
        is_picked = _holds_other_work(records, own, code_commits)
        if is_picked and merge and len(groups) == 1 and len(merge.commit.parents) == 2:
            # The branch's own merge names all of it, without the work that it merged in.
            records, is_picked = [*branch.records, merge], False
        elif is_picked:
            records = own
        main, files, digest = group.main.record, group.test_files, group.edits.digest
        candidates.append(Candidate(records, main, clue, files, merge, digest, is_picked))
    return candidates


def _holds_other_work(
    span: Sequence[LogEntry], own: Sequence[LogEntry], code_commits: Mapping[LogEntry, CodeCommit]
) -> bool:
    """Return whether a stretch of a branch has a merge, or code that is not the change's own."""
    for record in span:
        if len(record.commit.parents) > 1 or (record in code_commits and record not in own):
            return True
    return False


def _branch_claim(merge: LogEntry | None, change_count: int) -> Claim:
    """Return what a merge claims of each change on its branch.

    All the changes for a feature are part of it. Any other title may be about just one of them.
    """
    if merge is None:
        return Claim.NONE
    claim = messages.merge_claim(merge.commit)
    if change_count > 1 and claim is not Claim.FEATURE:
        return Claim.NONE
    return claim


def _clue_to_fix(group: CommitGroup, branch_claim: Claim) -> Clue | None:
    """Return what shows a group to be a fix; None if it does not look like one."""
    edits = group.edits
    if not edits.source_lines:
        return None
    claim = group.claim
    if claim in (Claim.NONE, Claim.HINT) and branch_claim is not Claim.NONE:
        claim = branch_claim
    if claim in (Claim.FEATURE, Claim.CHORE):
        return None
    if edits.source_lines > _MAX_LINES[claim] or len(group.commits) > _MAX_COMMITS[claim]:
        return None

    if claim is Claim.FIX:
        if edits.existing_lines or group.main.edits.test_lines:
            return Clue.MESSAGE
        return None

    if not edits.existing_lines or not edits.test_lines:
        return None
    if edits.is_mostly_new or (edits.changes_public_names and claim is Claim.NONE):
        return None
    return Clue.DIFF
