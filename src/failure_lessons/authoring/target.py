"""The first step of `learn`: find the fix, its lesson if it has one, and the answers so far."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from failure_lessons.authoring.answers import TITLE, TOPIC, Answers
from failure_lessons.authoring.autosave import DraftAutosave
from failure_lessons.authoring.drafts import DraftStore, LessonDraft
from failure_lessons.authoring.fix_commits import FixCommits
from failure_lessons.authoring.known_fixes import (
    describes_another_bug,
    lesson_of,
    lessons_ending_at,
)
from failure_lessons.authoring.recurrence import is_reopened
from failure_lessons.errors import LessonsError
from failure_lessons.fixes.commits.messages import Claim
from failure_lessons.fixes.commits.ranges import (
    Change,
    LeftOut,
    SeveralFixesError,
    SplitRange,
    only_fix,
    split_range,
)
from failure_lessons.fixes.fix import Fix, find_fix, recorded_fix
from failure_lessons.git import history
from failure_lessons.scratch.trees import open_trees
from failure_lessons.store.lesson import Lesson, is_blank
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode


@dataclass(frozen=True)
class LearnRequest:
    """What the user asked `learn` to do."""

    #: A commit, a merge, a branch or a range. None means this branch.
    revision: str | None
    answers: Answers
    #: The name of the lesson to update.
    update: str | None = None
    #: Whether to add a lesson even if the fix has one.
    new: bool = False
    #: The draft that is being approved.
    draft: LessonDraft | None = None


@dataclass(frozen=True)
class LearnTarget:
    """The fix to learn from, and what is already known of it."""

    #: The lessons as they were when the command began.
    store: LessonStore
    fix: Fix
    commits: FixCommits
    #: The lesson to update. None if a new one is to be added.
    lesson: Lesson | None
    #: The fix's draft as an earlier command left it.
    earlier_draft: LessonDraft | None
    #: The draft with all answers so far. It is not stored yet.
    draft: LessonDraft
    #: The commits of the range that belong to no fix.
    left_out: Sequence[LeftOut]


def find_target(project: Project, request: LearnRequest, mode: Mode) -> LearnTarget:
    """Work out what `learn` is to be about. This runs no test.

    If that is one of several fixes, it keeps the answers as a draft and raises `SeveralFixesError`.
    """
    repo = project.repo
    store = LessonStore.on_disk(project)
    whole = find_fix(project, request.revision)
    if whole.base is None:
        raise LessonsError(
            f"{whole.label} has no parent to compare with. Name a later commit, or in a shallow "
            "clone run `git fetch --unshallow`."
        )
    if mode is Mode.COMMIT:
        repo.require_identity()

    lesson = None
    if request.update:
        lesson = store.find(request.update)

    split = split_range(project, whole)
    try:
        fix = only_fix(_choices(store, split, request, lesson))
    except SeveralFixesError as error:
        _keep_answers(project, whole, request, mode, error)
        raise
    # A pull request's trailers are on its merge. They can only be for its one fix.
    merges = []
    if len(split.fixes) == 1 and fix != whole:
        merges = [commit for commit in whole.commits if len(commit.parents) > 1]
    commits = FixCommits.of(repo.git, [*fix.commits, *merges])

    if lesson and request.revision is None:
        _require_fix_of(lesson, store, fix)
    if not lesson and not request.new:
        with open_trees(project) as trees:
            lesson, own_part = lesson_of(trees, store, fix, commits.trailers() | request.answers)
        if own_part != fix:
            fix = own_part
            commits = FixCommits.of(repo.git, fix.commits)

    earlier_draft = request.draft or _draft_of(project, fix)
    draft = earlier_draft or LessonDraft("", "")
    # Flags beat the draft, which beats the trailers.
    answers = _trailers_for(lesson, commits) | draft.answers | request.answers.stated()
    draft = replace(draft, answers=answers, fix=fix.span, new=request.new)
    if lesson:
        draft = replace(draft, lesson=lesson.id, title=answers.title or lesson.title)
    else:
        title = answers.title or draft.model_drafted.title or commits.title() or fix.label
        draft = replace(draft, lesson=None, title=title)
    left_out = [left for left in split.left_out if left.commit not in fix.commits]
    return LearnTarget(store, fix, commits, lesson, earlier_draft, draft, left_out)


def _choices(
    store: LessonStore, split: SplitRange, request: LearnRequest, updated: Lesson | None
) -> Sequence[Change]:
    """Return the changes of a range that can be meant, given the lessons that some of them have."""
    changes = [*split.fixes, *split.others]
    if len(changes) == 1 or request.new or not store.lessons:
        return split.fixes
    with open_trees(store.project) as trees:
        lessons = {change: lesson_of(trees, store, change.fix, Answers())[0] for change in changes}

    answers = request.answers
    named = []
    for change, lesson in lessons.items():
        if lesson and not updated and answers.title and not describes_another_bug(answers, lesson):
            return [change]
        if lesson and lesson == updated:
            named.append(change)
    if unlearned := [change for change in split.fixes if lessons[change] is None]:
        return unlearned

    # Every fix has its lesson. Answers about another bug must not overwrite one of those.
    rest = [change for change in split.others if lessons[change] is None]
    mended = [change for change in rest if change.mend]
    possible = mended + [change for change in rest if change.claim in (Claim.HINT, Claim.NONE)]
    if updated and is_reopened(updated) and possible:
        return possible
    if updated:
        return mended or named or possible or split.fixes
    if answers.title:
        return possible or [*split.fixes, *rest]
    return split.fixes


def _keep_answers(
    project: Project, whole: Fix, request: LearnRequest, mode: Mode, error: SeveralFixesError
) -> None:
    """Store the answers as a draft of the whole range, where the fix that is chosen finds them."""
    answers = request.answers.stated()
    if request.draft or not answers.values or mode is Mode.DRY_RUN:
        return
    draft = (_draft_of(project, whole) or LessonDraft("", "")).with_answers(answers)
    title = draft.answers.title or whole.label
    draft = replace(draft, title=title, fix=whole.span, lesson=request.update, proof=None)
    autosave = DraftAutosave(DraftStore(project.repo), draft, mode)
    with autosave.on_failure():
        autosave.save()
    error.add_note("Your answers are kept for it.")


def _require_fix_of(lesson: Lesson, store: LessonStore, latest_fix: Fix) -> None:
    """Stop if the latest fix, which nobody named, is about another bug than this lesson's."""
    step = f"Name the fix: `lessons learn REV --update {lesson.id}`."
    owners = lessons_ending_at(store, latest_fix, latest_fix.tip)
    if owners and lesson not in owners:
        raise LessonsError(f"the latest fix, {latest_fix.label}, belongs to {owners[0].id}. {step}")
    if not is_reopened(lesson):
        return
    git = store.project.repo.git
    last_edits = history.commits(git, "-n1", "HEAD", paths=[lesson.path])
    if last_edits and history.is_ancestor(git, latest_fix.tip, last_edits[0].oid):
        raise LessonsError(f"nothing was fixed since {lesson.id} recurred. {step}")


def _draft_of(project: Project, fix: Fix) -> LessonDraft | None:
    """Return the draft of this fix. One of an earlier commit counts only while it has no title."""
    for draft in DraftStore(project.repo).all():
        if draft.proposed or not draft.fix:
            continue
        if _awaits_choice(project, draft, fix):
            return draft
        if fix.holds(draft.fix) and (draft.fix.endswith(fix.tip) or not draft.answers.title):
            return draft
    return None


def _awaits_choice(project: Project, draft: LessonDraft, fix: Fix) -> bool:
    """Return whether a draft is of a range around this fix, and no proof has narrowed it down."""
    if draft.proof:
        return False
    drafted = recorded_fix(project, draft.fix)
    return drafted is not None and drafted.holds(fix.span)


def _trailers_for(lesson: Lesson | None, commits: FixCommits) -> Answers:
    """Return the answers in the commits' trailers, except for parts that the lesson has.

    Those were taken in when the lesson was written, and may have been edited there since.
    """
    return unless_written(commits.trailers(), lesson)


def unless_written(answers: Answers, lesson: Lesson | None) -> Answers:
    """Return the answers for the parts that a lesson, if there is one, leaves open."""
    if lesson is None:
        return answers
    written = [TITLE, TOPIC]
    for name, text in (*lesson.fields.items(), *lesson.sections.items()):
        if not is_blank(text):
            written.append(name)
    answers = answers.without(written)
    if not answers.values:
        return replace(answers, sources=())
    return answers
