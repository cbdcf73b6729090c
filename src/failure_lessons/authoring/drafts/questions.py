"""The questions that a draft still leaves open. The answers so far decide which come next."""

from __future__ import annotations

from dataclasses import dataclass

from failure_lessons.authoring.answers import TITLE, TOPIC
from failure_lessons.authoring.drafts import LessonDraft
from failure_lessons.store.lesson import Confidence, Field, Section, Status
from failure_lessons.transcripts.proposals import Destination

# The answers to these two change the draft, and are no part of the lesson's text.
RECURRENCE = "Recurrence"
FIX = "Fix commit"


@dataclass(frozen=True)
class Question:
    """One question of an interview."""

    #: The section or field that the answer fills, or `TITLE`, `TOPIC`, `FIX` or `RECURRENCE`.
    name: str
    text: str
    default: str = ""
    #: Whether a model drafted the default.
    is_model_drafted: bool = False


#: In the order in which they are asked.
_TEXTS: dict[str, str] = {
    TITLE: "Title: what kind of failure was it?",
    Section.RULE: "Prevention rule: when ..., do ...",
    Field.FAILURE_CLASS: "Failure class, in a word or two",
    FIX: "Which commit fixed it? Its test will be proven",
    Section.IMPACT: "Impact: why did it matter?",
    Section.ASSUMPTION: "Incorrect assumption: what was taken for granted?",
    Section.ROOT_CAUSE: "Root cause",
    Field.CONFIDENCE: (
        "How sure is that cause? "
        f"{Confidence.CONFIRMED}, {Confidence.STRONGLY_INDICATED} or {Confidence.OPEN_HYPOTHESIS}"
    ),
    Section.STATUS: (
        f"Status? {Status.RESOLVED} enforces the rule; "
        f"otherwise {Status.PARTIALLY_MITIGATED} or {Status.UNRESOLVED}"
    ),
    Section.ARCHITECTURE: "Why did the architecture allow it?",
    Section.REUSABLE: "Reusable lesson: where else does it apply?",
    TOPIC: "Topic: which page does it go on?",
}


def open_questions(draft: LessonDraft) -> list[Question]:
    """Return the questions that apply to a draft and have no answer yet, in the order to ask."""
    if draft.recurrence_of:
        return [Question(RECURRENCE, f"Is this {draft.recurrence_of} happening again? y or n")]
    if draft.lesson:
        return []
    needless = _needless_questions(draft)
    unanswered = []
    for name, text in _TEXTS.items():
        if name not in draft.answers.values and name not in needless:
            default = draft.suggestions.get(name) or _default_answer(draft, name)
            unanswered.append(Question(name, text, default, name in draft.suggestions))
    return unanswered


def _needless_questions(draft: LessonDraft) -> set[str]:
    """Return the names of the questions that make no sense for a draft, as it now is."""
    observed = draft.sighting
    needless: set[str] = set()
    has_cause = Section.ROOT_CAUSE in draft.answers.values
    if observed:
        needless.add(Field.FAILURE_CLASS)  # its category is the class
        has_cause = has_cause or Section.ROOT_CAUSE in observed.sections
    if not (draft.evidence and draft.evidence.topic):
        needless.add(TOPIC)
    if has_cause:
        needless.add(Section.ROOT_CAUSE)
    if draft.answers.confidence is not Confidence.CONFIRMED:
        needless.add(Section.STATUS)

    if draft.fix:
        # The proof of the fix gives the confidence and the status.
        needless.update([FIX, Field.CONFIDENCE, Section.STATUS])
    elif observed and observed.home != Destination.LESSON:
        # It is no bug in the code, but a matter of how to work, such as a convention.
        needless.update([FIX, Section.ASSUMPTION, Section.ARCHITECTURE])
    elif not has_cause:
        needless.add(Field.CONFIDENCE)
    return needless


def _default_answer(draft: LessonDraft, name: str) -> str:
    if name == TITLE:
        return draft.title
    if name == TOPIC and draft.evidence:
        return draft.evidence.topic or ""
    if name == Section.RULE and draft.sighting and draft.sighting.rule:
        return draft.sighting.rule
    return ""
