"""Read a fix's commits: which stayed, which were undone, and what their messages offer a lesson.

A message can suggest the lesson's title, and can give answers in trailers:

    Fix a crash on the mean of nothing (#12)

    Lesson-Rule: When averaging, handle the empty case.
    Lesson-Test: tests/test_stats.py::test_empty
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from failure_lessons.authoring.answers import MAX_TITLE, Answers
from failure_lessons.authoring.tickets import tickets_in
from failure_lessons.errors import LessonsError
from failure_lessons.fixes.commits.messages import LESSON_TRAILER, fix_rank, is_revert_of
from failure_lessons.git import diffs, history
from failure_lessons.git.history import Commit
from failure_lessons.git.process import Git
from failure_lessons.markdown.inline import one_line, slug
from failure_lessons.redact import redact
from failure_lessons.store.pages.titles import STANDARD_NAME, is_ticket

_BOOKKEEPING_LINE = re.compile(
    r"""^(?:
        (?:[\w-]+-(?:by|to|session|with|on)|Change-Id|Cc):[ ].*     # Signed-off-by: and its like
      | \(cherry[ ]picked[ ]from[ ].*
      | This[ ]reverts[ ]commit[ ]\w+[.,]?
      | -{5,}$                                              # a forge's line in a squash
      | (?:\W+[ ])?Generated[ ]with[ ]\[.*                  # a coding agent's footer
      | (?:fix(?:e[sd])?|close[sd]?|resolve[sd]?|refs?):?[ ](?:\#\d+[, ]*)+\.?$
    )\n?""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_LEADING_TAGS = re.compile(
    rf"""^(?:
        (?:fix|bug|bugfix|hotfix|feat|perf|refactor|chore)(?:\([^)]*\))?!?:[ ]*  # fix(io):
      | \[[^\]]{{1,20}}\][ ]*                                                    # [stats]
      | (?-i:(?!{STANDARD_NAME})[A-Z]+-\d+):?[ ]+                                # PROJ-12
      | (?:(?:fix|close|resolve)(?:e?[sd])?[ ])?(?:issue[ ])?\#?\d+:[ ]*         # Fixes #11:
    )+""",
    re.IGNORECASE | re.VERBOSE,
)
_TRAILING_TICKET = re.compile(r"(?i)[ ,.]*\(?(?:(?:fixes|closes|for|issue|gh)[ -])?#\d+\)?\.?$")
#: "Fix a crash on empty input" names the failure once this is gone.
_LEADING_VERB = re.compile(r"(?i)^fix(?:e[sd])? (?!(?:and|or|up|&) )(?:(?:for|an?|the) )*(?=\S+ )")
#: Comparing patches takes four git calls for each commit, so a longer fix goes by its messages.
_MAX_COMPARED_COMMITS = 30


@dataclass(frozen=True)
class FailedApproach:
    """A commit that a later commit of the same fix undid."""

    tried: Commit
    undone_by: Commit


@dataclass(frozen=True)
class _PatchIds:
    """Git's patch IDs for a commit's change, and for the change that would undo it."""

    change: str
    inverse: str


@dataclass(frozen=True)
class FixCommits:
    """The commits of a fix, sorted into those that stayed and those that were undone."""

    steps: tuple[Commit, ...]
    failed_approaches: tuple[FailedApproach, ...]
    #: The issues and pull requests that any of the messages name, a merge's among them.
    tickets: tuple[str, ...]

    @classmethod
    def of(cls, git: Git, commits: Sequence[Commit]) -> FixCommits:
        """Sort a fix's commits, which are given oldest first."""
        ordinary = [commit for commit in commits if len(commit.parents) < 2]
        patch_ids = _patch_ids(git, ordinary)
        steps = list(ordinary)
        approaches: dict[Commit, FailedApproach] = {}  # by the commit that undid each
        for position, commit in enumerate(ordinary):
            undone = _commit_undone_by(commit, ordinary[:position], patch_ids)
            if undone in approaches:
                # The revert of a revert puts the first commit back.
                steps[steps.index(commit)] = approaches.pop(undone).tried
            elif undone in steps:
                steps.remove(commit)
                steps.remove(undone)
                approaches[commit] = FailedApproach(undone, commit)

        for commit in commits:
            if len(commit.parents) > 1 and LESSON_TRAILER.search(commit.body):
                steps.append(commit)
        if not steps:
            steps = list(commits[-1:])
        tickets = []
        for commit in commits:
            tickets += tickets_in(f"{commit.subject}\n\n{commit.body}")
        return cls(tuple(steps), tuple(approaches.values()), tuple(dict.fromkeys(tickets)))

    def trailers(self) -> Answers:
        """Return the answers in ``Lesson-`` trailers, even in the middle of a squashed message."""
        answers = Answers()
        tests = []
        for commit in self.steps:
            for name, text in LESSON_TRAILER.findall(commit.body):
                if name.lower() == "test":
                    tests.append(one_line(text))
                    continue
                # History cannot be corrected, so a bad trailer must not stop the command.
                with suppress(LessonsError):
                    answers |= Answers.given("commit trailers", [(name, one_line(text))])
        return answers.stated() | Answers(tests=tuple(tests))

    def title(self) -> str | None:
        """Return a title from the subject that most looks like the fix; of equals, the latest."""
        latest_first = reversed(self.steps)
        for commit in sorted(latest_first, key=fix_rank):
            if title := _title_from(commit.subject):
                return title
        return None


def explanation(commit: Commit) -> str:
    """Return a commit's body without its trailers and other bookkeeping."""
    body = commit.body.replace("\r\n", "\n")
    body = LESSON_TRAILER.sub("", body)
    body = _BOOKKEEPING_LINE.sub("", body)
    return re.sub(r"\n{3,}", "\n\n", body).strip("\n")


def _title_from(subject: str) -> str | None:
    """Return a subject without its tags and tickets; None if what is left names no failure."""
    title = _LEADING_TAGS.sub("", redact(subject)[:MAX_TITLE])
    while _TRAILING_TICKET.search(title):
        title = _TRAILING_TICKET.sub("", title)
    title = _LEADING_VERB.sub("", title.strip(" ."))
    if " " not in title or not slug(title) or is_ticket(title):
        return None
    # A name from the code, such as `parse_date`, keeps its case.
    first_word = title.split()[0]
    if first_word.isalpha() and first_word.islower():
        return title[0].upper() + title[1:]
    return title


def _patch_ids(git: Git, commits: Sequence[Commit]) -> dict[Commit, _PatchIds]:
    """Return each commit's patch IDs, by which we know a revert that was made by hand."""
    # It takes three commits to try something, undo it, and still fix the bug.
    if not 3 <= len(commits) <= _MAX_COMPARED_COMMITS:
        return {}
    patch_ids = {}
    for commit in commits:
        if not commit.parents:
            continue  # the first commit of an unrelated history that the fix merged in
        parent = commit.parents[0]
        change = diffs.patch(git, parent, commit.oid, context=0)
        inverse = diffs.patch(git, commit.oid, parent, context=0)
        patch_ids[commit] = _PatchIds(history.patch_id(git, change), history.patch_id(git, inverse))
    return patch_ids


def _commit_undone_by(
    commit: Commit, earlier_commits: Sequence[Commit], patch_ids: Mapping[Commit, _PatchIds]
) -> Commit | None:
    """Return the latest of the earlier commits that `commit` undoes, by its word or its patch."""
    for earlier in reversed(earlier_commits):
        if is_revert_of(commit, earlier):
            return earlier
        if commit in patch_ids and earlier in patch_ids:
            change = patch_ids[commit].change
            if change and change == patch_ids[earlier].inverse:
                return earlier
    return None
