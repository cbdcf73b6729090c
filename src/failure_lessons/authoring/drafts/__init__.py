"""Drafts: lessons, and changes to lessons, that wait for a person's review.

Each draft is a JSON file in `.git/failure-lessons/drafts/`, so it is never committed. This module
has the draft and its storage. In the order of a draft's life, the others are:

- `observations`: what a transcript shows of a failure; `signatures`: whether two are the same
- `intake`: whether an offered draft is new, adds to one that waits, or was reviewed before
- `exchange`: the file that takes drafts to another clone
- `questions`: what a reviewer is still asked
- `writer`: how an approved draft goes into the lessons
- `log`: what became of each draft
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from failure_lessons.authoring.answers import Answers
from failure_lessons.authoring.drafts.observations import ObservedFailure
from failure_lessons.errors import LessonsError
from failure_lessons.git.atomic import write_file
from failure_lessons.git.repository import Repository
from failure_lessons.markdown.inline import slug
from failure_lessons.names import ids_matching
from failure_lessons.store.lesson import FORMAT

#: What `json.loads` and `msgspec.convert` raise for data that is not as we wrote it.
DAMAGE_ERRORS = (ValueError, RecursionError, msgspec.ValidationError)


@dataclass(frozen=True)
class DraftEvidence:
    """What the proof of a draft's fix showed, kept for its reviewer. Approval proves it anew."""

    #: The Markdown of Observable symptom, and of the paragraph on where the bug came from.
    symptom: str
    origin: str
    #: The topic that its code suggests. None if each lesson has a page of its own.
    topic: str | None = None


@dataclass(frozen=True)
class LessonDraft:
    """A new lesson, an edit of one or a recurrence of one, which nobody has approved yet."""

    #: Empty until the draft is saved.
    id: str
    title: str
    answers: Answers = field(default_factory=Answers)
    #: The fix to learn from, as a range of full hashes.
    fix: str | None = None
    #: The ID of the lesson to change, if it is not a new one.
    lesson: str | None = None
    #: Whether to write a new lesson even if the fix or the failure has one.
    new: bool = False
    #: A whole lesson as it was left in the editor, and as it was before.
    text: str | None = None
    original: str | None = None
    #: The verdict when it was drafted. Approval proves the fix again.
    proof: str | None = None
    #: What transcripts showed, and the ID of the lesson whose failure it seems to be.
    sighting: ObservedFailure | None = None
    recurrence_of: str | None = None
    #: Whether its answers came from an agent or another machine. Only `review` may use those.
    proposed: bool = False
    evidence: DraftEvidence | None = None
    #: What a model drafted, by the names that `Answers` uses. Only approval makes answers of these.
    suggestions: Mapping[str, str] = field(default_factory=dict)

    @property
    def model_drafted(self) -> Answers:
        """The suggestions that no answer of a person's has replaced."""
        suggested = Answers(self.suggestions, sources=("a model's draft",))
        unanswered = suggested.without(self.answers.values)
        if not unanswered.values:
            return Answers()
        return unanswered

    @property
    def rule(self) -> str | None:
        """The rule that approval would give the lesson."""
        return (self.model_drafted | self.answers).rule

    def with_answers(self, later: Answers) -> LessonDraft:
        """Return the draft with more answers, which win over those that it has."""
        answers = self.answers | later
        return replace(self, answers=answers, title=answers.title or self.title)


@dataclass(frozen=True, kw_only=True)
class _DraftRecord:
    """A draft as JSON holds it, with the keys in their order. Its answers are two plain keys."""

    id: str
    title: str
    answers: Mapping[str, str]
    fix: str | None = None
    lesson: str | None = None
    new: bool = False
    text: str | None = None
    original: str | None = None
    proof: str | None = None
    sighting: ObservedFailure | None = None
    recurrence_of: str | None = None
    proposed: bool = False
    evidence: DraftEvidence | None = None
    suggestions: Mapping[str, str] = field(default_factory=dict)
    tests: tuple[str, ...]


@dataclass(frozen=True)
class _FormatRecord:
    """The one key that a draft's file has in every version."""

    format: int


def draft_to_json(draft: LessonDraft) -> dict[str, Any]:
    """Return the JSON object in which a draft is stored and exported."""
    fields = vars(draft).copy()
    fields["answers"] = draft.answers.values
    fields["tests"] = draft.answers.tests
    return dict(msgspec.to_builtins(_DraftRecord(**fields)))


def draft_from_json(draft_id: str, parsed: Mapping[str, object]) -> LessonDraft:
    """Return the draft in a JSON object, under a new ID. Bad data raises one of `DAMAGE_ERRORS`."""
    record = msgspec.convert({**parsed, "id": draft_id}, _DraftRecord)
    answers = Answers(record.answers, record.tests)
    if record.answers:
        answers = replace(answers, sources=("a draft",))
    fields = vars(record).copy()
    fields["answers"] = answers
    del fields["tests"]
    return LessonDraft(**fields)


class UnreadableDraftError(LessonsError):
    """A draft's file is damaged, or from a newer version. It is left as it is."""


class DraftStore:
    """The drafts of one clone."""

    def __init__(self, repo: Repository) -> None:
        self._directory = repo.state_dir / "drafts"
        self._shown_directory = f"{repo.common_dir.name}/{repo.state_dir.name}/drafts"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other writers away during a change that depends on what is stored.

        The hooks of several agents' sessions can run at once.
        """
        from filelock import FileLock  # slow to import

        self._directory.parent.mkdir(exist_ok=True)
        with FileLock(self._directory.with_suffix(".lock")):
            yield

    def all(self) -> list[LessonDraft]:
        """Return the drafts that can be read. `problems` names the others."""
        drafts = []
        for draft_id in self._ids():
            with suppress(UnreadableDraftError):
                if draft := self._read(draft_id):
                    drafts.append(draft)
        return drafts

    def problems(self) -> list[str]:
        """Return a message for each draft that cannot be read."""
        problems = []
        for draft_id in self._ids():
            try:
                self._read(draft_id)
            except UnreadableDraftError as error:
                problems.append(str(error))
        return problems

    def find(self, name: str) -> LessonDraft:
        """Return the draft with this ID, or the only one whose ID starts with it."""
        ids = ids_matching(name, self._ids())
        if name in ids:
            ids = [name]  # "maße" and "masse" are two IDs, though they match each other
        if len(ids) > 1:
            raise LessonsError(f"`{name}` could be {', '.join(ids[:5])}. Give more of the ID.")
        if not ids:
            raise LessonsError(f"there is no draft `{name}`. See `lessons list --drafts`.")
        draft = self._read(ids[0])
        if draft is None:
            raise LessonsError(f"the draft `{name}` is empty. Run `lessons learn` again.")
        return draft

    def save(self, draft: LessonDraft) -> LessonDraft:
        """Store a draft, and return it. One that has no ID gets a free one, made of its title."""
        if draft.id:
            self._write(draft)
            return draft
        named = replace(draft, id=self._claim_id(slug(draft.title) or "draft"))
        try:
            self._write(named)
        except OSError:
            self.remove(named)
            raise
        return named

    def remove(self, draft: LessonDraft) -> None:
        """Delete a draft, if it is still there."""
        self.file(draft.id).unlink(missing_ok=True)

    def file(self, draft_id: str) -> Path:
        """Return the path of a draft's file."""
        return self._directory / f"{draft_id}.json"

    def _ids(self) -> list[str]:
        return [file.stem for file in sorted(self._directory.glob("*.json"))]

    def _claim_id(self, stem: str) -> str:
        """Take the first free ID of `stem`, `stem-2` and so on, by creating its file empty."""
        self._directory.mkdir(parents=True, exist_ok=True)
        draft_id = stem
        number = 1
        while True:
            with suppress(FileExistsError):
                self.file(draft_id).touch(exist_ok=False)
                return draft_id
            number += 1
            draft_id = f"{stem}-{number}"

    def _write(self, draft: LessonDraft) -> None:
        text = json.dumps({"format": FORMAT, **draft_to_json(draft)}, indent=2)
        write_file(self.file(draft.id), text.encode() + b"\n", shared=True)

    def _read(self, draft_id: str) -> LessonDraft | None:
        """Return a draft; None if another process has just removed it, or has yet to write it."""
        try:
            data = self.file(draft_id).read_bytes()
        except FileNotFoundError:
            return None
        if not data:
            return None
        try:
            parsed = json.loads(data)
            if msgspec.convert(parsed, _FormatRecord).format <= FORMAT:
                return draft_from_json(draft_id, parsed)
            problem = "is from a newer version. Upgrade failure-lessons."
        except DAMAGE_ERRORS:
            problem = "is damaged. Repair it or delete it."
        raise UnreadableDraftError(f"the draft {self._shown_directory}/{draft_id}.json {problem}")
