"""The file of `review --export` and `--import`, which takes drafts from CI to a person's clone.

    {"format": 1, "drafts": [{"title": "Mean of nothing", "answers": {}, "tests": []}]}

The file is someone else's work. So it must pass a schema, its answers are checked as typed ones
are, and it cannot say who approved it.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace

from failure_lessons import limits
from failure_lessons.authoring.answers import Answers, parse_json
from failure_lessons.authoring.assist import checked_suggestions
from failure_lessons.authoring.drafts import (
    DAMAGE_ERRORS,
    LessonDraft,
    draft_from_json,
    draft_to_json,
)
from failure_lessons.errors import LessonsError
from failure_lessons.schemas import first_problem
from failure_lessons.store.lesson import FORMAT

#: What to do about a file that is too large.
EXPORT_FEWER = "Export fewer drafts at a time."
_NEXT_STEP = "Give a file from `lessons review --export`."


def encode(drafts: Sequence[LessonDraft]) -> bytes:
    """Return the content of a file that holds these drafts."""
    records = [draft_to_json(draft) for draft in drafts]
    text = json.dumps({"format": FORMAT, "drafts": records}, indent=2)
    return text.encode() + b"\n"


def decode(data: bytes, name: str) -> list[LessonDraft]:
    """Return the drafts in a file, as proposals without IDs. `name` is the file's, for errors."""
    limits.DOCUMENT.require(len(data), name, EXPORT_FEWER)
    parsed = parse_json(data, name)
    if _is_from_newer_version(parsed):
        raise LessonsError(f"{name} is from a newer version. Upgrade failure-lessons.")
    if problem := first_problem("drafts", parsed, _NEXT_STEP):
        raise LessonsError(f"{name}: {problem}")

    drafts = []
    for record in parsed["drafts"]:
        try:
            draft = draft_from_json("", {**record, "proposed": True})
        except DAMAGE_ERRORS:
            raise LessonsError(f"{name} has a damaged draft. {_NEXT_STEP}") from None
        checked = Answers.given("a draft", draft.answers.values.items(), draft.answers.tests)
        suggestions = checked_suggestions(draft.suggestions.items()).values
        drafts.append(replace(draft, answers=checked.unsigned(), suggestions=suggestions))
    return drafts


def _is_from_newer_version(parsed: object) -> bool:
    if not isinstance(parsed, dict):
        return False
    version = parsed.get("format")
    return isinstance(version, int) and version > FORMAT
