"""Keep an author's answers as a draft, whatever happens to the command that took them."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from failure_lessons.authoring.drafts import DraftStore, LessonDraft
from failure_lessons.errors import LessonsError, NoSpaceError
from failure_lessons.store.saved import Mode


class DraftAutosave:
    """Holds the draft of a running `learn`, and stores it. In a dry run it stores nothing."""

    def __init__(self, drafts: DraftStore, draft: LessonDraft, mode: Mode) -> None:
        self.draft = draft
        self._drafts = drafts
        self._is_dry_run = mode is Mode.DRY_RUN
        #: The title that the draft's ID was made from. None unless this command created the draft.
        self._title_of_id: str | None = None

    @property
    def file(self) -> Path:
        """Where the draft is stored."""
        return self._drafts.file(self.draft.id)

    def save(self) -> LessonDraft:
        """Store the draft, and return it with its ID."""
        if self._is_dry_run:
            return self.draft
        before = self.draft
        # Nobody has been told a new draft's ID yet, so the ID can still follow the title.
        is_retitled = self._title_of_id is not None and self._title_of_id != before.title
        if before.id and not is_retitled:
            self._drafts.save(before)
            return before
        self.draft = self._drafts.save(replace(before, id=""))
        self._title_of_id = before.title
        if before.id:
            self._drafts.remove(before)
        return self.draft

    def try_to_save(self) -> None:
        """Store any answers, in case this process is killed. A later step reports a failure."""
        if self.draft.answers.values:
            with suppress(OSError):
                self.save()

    def remove(self) -> None:
        """Remove the draft, whose answers are now in a lesson."""
        self._drafts.remove(self.draft)

    @contextmanager
    def on_failure(self) -> Iterator[None]:
        """Store the answers if the block fails or is interrupted, and say so in the error."""
        try:
            yield
        except BaseException as error:
            self._save_after(error)
            raise

    @contextmanager
    def unless_refused(self, earlier_draft: LessonDraft | None) -> Iterator[None]:
        """Act like `on_failure`, except that bad input puts the drafts back as they were.

        A draft that kept a mistyped test, for example, would make every later try fail too.
        """
        self.try_to_save()
        try:
            yield
        except BaseException as error:
            is_bad_input = isinstance(error, LessonsError) and not isinstance(error, NoSpaceError)
            if is_bad_input:
                self._restore(earlier_draft)
            else:
                self._save_after(error)
            raise

    def _restore(self, earlier_draft: LessonDraft | None) -> None:
        if self._is_dry_run:
            return
        if earlier_draft:
            self._drafts.save(earlier_draft)
        elif self._title_of_id is not None:
            self.remove()

    def _save_after(self, error: BaseException) -> None:
        # The transaction removes the draft as soon as its commit is made.
        is_committed = self.draft.id and not self.file.exists()
        if self._is_dry_run or is_committed:
            return
        if not (self.draft.answers.values or self.draft.suggestions):
            if self.draft.id and self.draft.lesson:
                self.remove()  # an update with no answers leaves nothing to review
            return
        try:
            draft_id = self.save().id
        except OSError:
            error.add_note(rescue(self.draft))
        else:
            error.add_note(f"Your answers are kept: `lessons review {draft_id} --approve`.")


def rescue(draft: LessonDraft) -> str:
    """Put a draft that cannot be stored in a temporary file. Return a message that says where."""
    answers = {"sections": draft.answers.unsigned().values, "tests": draft.answers.tests}
    content, suffix = json.dumps(answers), ".json"
    if draft.text:
        content, suffix = draft.text, ".md"
    try:
        with tempfile.NamedTemporaryFile(prefix="lesson-", suffix=suffix, delete=False) as file:
            file.write(content.encode("utf-8", "replace"))
    except OSError:
        return f"No draft could be stored. You wrote: {json.dumps(draft.text or answers)}"
    return f"No draft could be stored, so what you wrote is in {file.name}."
