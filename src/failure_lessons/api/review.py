"""Finish a draft."""

from __future__ import annotations

from failure_lessons.api import edit
from failure_lessons.api.learn import Audience, Learned, learn
from failure_lessons.base.change import Mode, Saved
from failure_lessons.capture.answers import Answers
from failure_lessons.capture.drafts import Draft, Drafts
from failure_lessons.config.project import Project
from failure_lessons.errors import LessonsError


def amend(project: Project, draft: Draft, answers: Answers, mode: Mode) -> Draft:
    draft = draft.with_answers(answers)
    changed = (answers.values or answers.tests) and mode is not Mode.DRY_RUN
    return Drafts(project.repo).save(draft) if changed else draft


def approve(project: Project, draft: Draft, mode: Mode, audience: Audience) -> Learned | Saved:
    """The fix is proven again: the code may have moved since the draft was made."""
    if draft.fix is None:
        return edit.apply_draft(project, draft, mode)
    if not (draft.answers.rule or draft.lesson or audience.interview):
        raise LessonsError(
            f"the draft has no rule. Run `lessons review {draft.id} --rule '...' --approve`."
        )
    return learn(
        project,
        draft.fix,
        Answers(),
        mode,
        audience,
        update=draft.lesson,
        new=draft.new,
        draft=draft,
    )
