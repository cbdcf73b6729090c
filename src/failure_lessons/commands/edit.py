"""`lessons edit`: change a lesson's text, by flags or in an editor.

The change is stored as a draft first. So if it cannot be committed, the text is not lost.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from failure_lessons.authoring.answers import Answers
from failure_lessons.authoring.autosave import rescue
from failure_lessons.authoring.drafts import DraftStore, LessonDraft
from failure_lessons.authoring.drafts.writer import write_edit
from failure_lessons.commands.saving import transaction
from failure_lessons.errors import LessonsError
from failure_lessons.store.lesson import Lesson
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode, Saved


def edit(project: Project, name: str, answers: Answers, mode: Mode) -> Saved:
    """Give a lesson's title, sections or fields the text in `answers`."""
    lesson = LessonStore.on_disk(project).find(name)
    if answers.topic:
        raise LessonsError(
            "`edit` does not move a lesson. Move it by hand, then run `lessons index`."
        )
    return save_edit(project, LessonDraft("", lesson.title, answers, lesson=lesson.id), mode)


def edit_in_editor(project: Project, name: str, editor: Callable[[str], str], mode: Mode) -> Saved:
    """Replace a lesson's Markdown with what `editor` makes of it."""
    store = LessonStore.on_disk(project)
    draft = _draft_to_open(store, store.find(name))
    text = editor(f"{draft.text}\n").rstrip("\r\n")
    if not text.strip():
        raise LessonsError("the edited lesson is empty, so nothing was changed. Edit it again.")
    return save_edit(project, replace(draft, text=text), mode)


def save_edit(project: Project, draft: LessonDraft, mode: Mode) -> Saved:
    """Make the edit that a draft holds. If that fails, the draft stays, and the error says so."""
    if mode is Mode.DRY_RUN:
        return _write(project, draft, mode)

    drafts = DraftStore(project.repo)
    try:
        draft = drafts.save(draft)
    except OSError as error:
        error.add_note(rescue(draft))
        raise
    draft_file = drafts.file(draft.id)
    try:
        saved = _write(project, draft, mode, draft_file)
    except BaseException as error:
        if draft_file.exists():  # it is gone if the commit was made
            error.add_note(f"Your text is kept: `{_command_to_resume(draft)}`.")
        raise
    drafts.remove(draft)
    return saved


def _draft_to_open(store: LessonStore, lesson: Lesson) -> LessonDraft:
    """Return the draft of an earlier edit of this very text, which failed; or else a new one."""
    original = store.documents[lesson.path].source(lesson)
    for draft in DraftStore(store.project.repo).all():
        if draft.lesson == lesson.id and draft.original == original:
            return draft
    return LessonDraft("", lesson.title, lesson=lesson.id, text=original, original=original)


def _write(
    project: Project, draft: LessonDraft, mode: Mode, draft_file: Path | None = None
) -> Saved:
    with transaction(project, mode, spent=draft_file) as tx:
        write_edit(tx, draft)
    return tx.saved


def _command_to_resume(draft: LessonDraft) -> str:
    if draft.text:
        return f"lessons edit {draft.lesson}"
    return f"lessons review {draft.id} --approve"
