"""`lessons review`: amend a draft, and then approve or reject it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from getpass import getuser

from failure_lessons.authoring.answers import TITLE, Answers
from failure_lessons.authoring.autosave import rescue
from failure_lessons.authoring.drafts import DraftStore, LessonDraft
from failure_lessons.authoring.drafts.log import DraftEvent, DraftLog
from failure_lessons.authoring.drafts.writer import write_new_lesson, write_recurrence
from failure_lessons.authoring.target import LearnRequest, find_target, unless_written
from failure_lessons.commands.edit import save_edit
from failure_lessons.commands.learn import Learned, Prompter, learn, run_proof, with_evidence
from failure_lessons.commands.saving import transaction
from failure_lessons.errors import LessonsError
from failure_lessons.fixes.commits.ranges import SeveralFixesError, only_fix, split_range
from failure_lessons.fixes.fix import find_fix, recorded_fix
from failure_lessons.fixes.reverts import trees_at_fix
from failure_lessons.git import diffs
from failure_lessons.redact.private_values import redact_output
from failure_lessons.scratch.trees import open_trees
from failure_lessons.store.lesson import Field, Lesson
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode, Saved


@dataclass(frozen=True)
class Amendment:
    """What a reviewer adds to a draft, or changes in it."""

    answers: Answers
    #: A revision or a range, as it was typed.
    fix: str | None = None
    #: The lesson whose failure this is, by its ID or the start of it.
    recurrence_of: str | None = None
    #: Whether it is a lesson of its own, and no recurrence.
    new: bool = False

    @property
    def is_empty(self) -> bool:
        """Whether the reviewer gave nothing."""
        return self == Amendment(Answers())


@dataclass(frozen=True)
class Approved:
    """A lesson that was written or reopened with no proof to run."""

    lesson: Lesson
    saved: Saved


def is_complete(draft: LessonDraft) -> bool:
    """Return whether a draft has a rule: its own, or that of the lesson which it changes."""
    return bool(draft.rule or draft.lesson or draft.recurrence_of)


def diff_of(project: Project, draft: LessonDraft) -> str:
    """Return what a draft's fix changed in the source; nothing if this clone lacks the fix."""
    fix = recorded_fix(project, draft.fix)
    if fix is None:
        return ""
    with open_trees(project) as trees:
        at_fix = trees_at_fix(trees, fix)
        if at_fix is None:
            return ""
        diff = diffs.patch(trees.git, at_fix.broken, at_fix.fixed, context=2)
    return redact_output(diff.decode("utf-8", "replace"))


def with_failure(project: Project, draft: LessonDraft) -> LessonDraft:
    """Return a draft with how its tests fail. One that `learn` did not make needs a proof first."""
    if draft.evidence or draft.sighting or not draft.fix:
        return draft
    request = LearnRequest(draft.fix, Answers(), draft.lesson, draft.new, draft)
    target = find_target(project, request, Mode.DRY_RUN)
    return with_evidence(draft, target, run_proof(target))


def amend(project: Project, draft: LessonDraft, amendment: Amendment, mode: Mode) -> LessonDraft:
    """Return the draft with an amendment, and store it so unless this is a dry run."""
    try:
        resolved = _resolve(project, draft, amendment)
    except SeveralFixesError:
        amend(project, draft, replace(amendment, fix=None), mode)  # the answers wait for the choice
        raise
    amended = _with_amendment(draft, resolved)
    if mode is Mode.DRY_RUN or amended == draft:
        return amended
    drafts = DraftStore(project.repo)
    try:
        with drafts.locked():
            current = drafts.find(draft.id)  # a hook may have added to it meanwhile
            current = replace(current, evidence=draft.evidence)
            return drafts.save(_with_amendment(current, resolved))
    except OSError as error:
        if amendment.answers.values:
            error.add_note(rescue(LessonDraft("", draft.title, amendment.answers)))
        raise


def reject(project: Project, draft: LessonDraft, reason: str | None, mode: Mode) -> None:
    """Delete a draft, and log that, so that it is not offered again."""
    if mode is Mode.DRY_RUN:
        return
    drafts = DraftStore(project.repo)
    with drafts.locked():
        DraftLog(project.repo).add(
            DraftEvent.REJECTED, draft, lesson=draft.recurrence_of, reason=reason
        )
        drafts.remove(draft)


def approve(
    project: Project,
    draft: LessonDraft,
    mode: Mode,
    prompter: Prompter,
    *,
    by: str | None = None,
    override: str | None = None,
) -> Learned | Approved | Saved:
    """Write a draft into the lessons. `override` is the reason to do so although it has no rule.

    The result is `Saved` for an edit, `Learned` for a draft with a fix, and otherwise `Approved`.
    """
    if draft.lesson and not draft.fix:
        return save_edit(project, draft, mode)

    override_note = _override_note(draft, override)
    approver = by or _default_approver(project, draft)
    approval = Answers.given(
        "the review", [(Field.APPROVER, approver), (Field.OVERRIDE, override_note)]
    )
    # Approval is what makes answers of a model's suggestions. They replace nobody's words.
    lesson = None
    if draft.lesson:
        lesson = LessonStore.on_disk(project).find(draft.lesson)
    approval = unless_written(draft.model_drafted, lesson) | approval
    result: Learned | Approved
    if draft.fix:
        result = _approve_with_fix(project, draft, approval, mode, prompter)
    else:
        result = _approve_without_fix(project, draft.with_answers(approval), mode)

    if result.lesson and mode is not Mode.DRY_RUN:
        event = _approval_event(draft)
        log = DraftLog(project.repo)
        log.add(event, draft, lesson=result.lesson.id, by=approver, reason=override_note)
        DraftStore(project.repo).remove(draft)
    return result


def _resolve(project: Project, draft: LessonDraft, amendment: Amendment) -> Amendment:
    """Return an amendment with full IDs and hashes, and the draft's values where it gives none."""
    recurrence_of = draft.recurrence_of
    if amendment.recurrence_of:
        recurrence_of = LessonStore.on_disk(project).find(amendment.recurrence_of).id
    elif amendment.new:
        recurrence_of = None
    fix = draft.fix
    if amendment.fix:
        split = split_range(project, find_fix(project, amendment.fix))
        fix = only_fix(split.fixes).span

    if not recurrence_of:
        return Amendment(amendment.answers, fix, new=amendment.new or draft.new)
    if fix or draft.lesson:
        raise LessonsError(
            "a recurrence is approved without its fix. Afterwards, run "
            f"`lessons learn REV --update {recurrence_of}`."
        )
    return Amendment(amendment.answers, recurrence_of=recurrence_of)


def _with_amendment(draft: LessonDraft, resolved: Amendment) -> LessonDraft:
    draft = draft.with_answers(resolved.answers)
    if resolved.fix != draft.fix:
        draft = replace(draft, evidence=None)
    return replace(draft, fix=resolved.fix, recurrence_of=resolved.recurrence_of, new=resolved.new)


def _override_note(draft: LessonDraft, override: str | None) -> str | None:
    """Return what the lesson will say of its missing rule. Stop if nobody gave a reason."""
    if is_complete(draft):
        return None
    if not override:
        raise LessonsError(
            f"the draft has no rule. Run `lessons review {draft.id} --rule '...' --approve`, "
            "or approve it as it is with --override REASON."
        )
    return f"Approved with no rule: {override}"


def _default_approver(project: Project, draft: LessonDraft) -> str:
    return draft.answers.values.get(Field.APPROVER) or project.repo.user_name() or getuser()


def _approve_with_fix(
    project: Project, draft: LessonDraft, approval: Answers, mode: Mode, prompter: Prompter
) -> Learned:
    """Learn from the draft's fix. That proves it again, as the code may have changed since."""
    if draft.sighting and not draft.lesson:
        # The lesson gets the title that the reviewer saw, and not one made from the commit.
        approval = Answers({TITLE: draft.title}) | approval
    return learn(
        project,
        draft.fix,
        approval,
        mode,
        prompter,
        update=draft.lesson,
        new=draft.new,
        draft=draft,
    )


def _approve_without_fix(project: Project, draft: LessonDraft, mode: Mode) -> Approved:
    with transaction(project, mode, spent=DraftStore(project.repo).file(draft.id)) as tx:
        if draft.recurrence_of:
            lesson = write_recurrence(tx, draft)
        else:
            lesson = write_new_lesson(tx, draft)
    return Approved(tx.saved.store.find(lesson.id), tx.saved)


def _approval_event(draft: LessonDraft) -> DraftEvent:
    if draft.recurrence_of:
        return DraftEvent.RECURRED
    if is_complete(draft):
        return DraftEvent.APPROVED
    return DraftEvent.OVERRIDDEN
