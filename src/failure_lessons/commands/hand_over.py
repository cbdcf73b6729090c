"""Get a lesson out of a sandbox, such as Codex's, that lets no command write to the git directory.

There `learn` can neither commit nor store a draft. So it writes the draft to a temporary file, as
`review --export` would. Our hook runs outside the sandbox, and takes that file in as a proposal.
"""

from __future__ import annotations

import os
import tempfile
from pathlib import Path

from failure_lessons import limits
from failure_lessons.authoring.drafts import LessonDraft, exchange
from failure_lessons.authoring.target import LearnRequest, find_target
from failure_lessons.commands.new_drafts import offer_drafts
from failure_lessons.errors import LessonsError
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode


def is_sandboxed(project: Project) -> bool:
    """Return whether the files may be changed here, and the git directory may not."""
    return os.access(project.top, os.W_OK) and not os.access(project.repo.common_dir, os.W_OK)


def hand_over(project: Project, request: LearnRequest) -> tuple[LessonDraft, Path]:
    """Write what `learn` was given to a file for `review --import`. Return the draft and file."""
    if request.revision is None and project.repo.uncommitted(untracked=False):
        # Nothing can be committed here, so the last commit is not the fix. The reviewer names it.
        draft = _draft_without_fix(project, request)
    else:
        draft = find_target(project, request, Mode.DRY_RUN).draft
    with tempfile.NamedTemporaryFile(prefix="lessons-draft-", suffix=".json", delete=False) as file:
        file.write(exchange.encode([draft]))
    return draft, Path(file.name)


def take_over(project: Project, file: Path) -> list[LessonDraft]:
    """Store the drafts in a file that `hand_over` wrote, and return those that now wait."""
    data = limits.DOCUMENT.read(file, file.name, exchange.EXPORT_FEWER)
    offers = exchange.decode(data, file.name)
    drafted = offer_drafts(project, offers, by="proposal", dry_run=False)
    return drafted.drafts + drafted.waiting


def _draft_without_fix(project: Project, request: LearnRequest) -> LessonDraft:
    answers = request.answers.stated()
    if request.update:
        lesson = LessonStore.on_disk(project).find(request.update)
        return LessonDraft("", lesson.title, answers, lesson=lesson.id)
    if not answers.title:
        raise LessonsError("the fix is not committed, so it cannot give a title. Pass --title.")
    return LessonDraft("", answers.title, answers, new=request.new)
