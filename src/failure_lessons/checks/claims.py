"""Check that a lesson backs what it claims: Confirmed, Resolved or Superseded."""

from __future__ import annotations

import re
from collections.abc import Iterator

from failure_lessons.findings import Finding
from failure_lessons.store.lesson import Confidence, Lesson, Section, Status, Verdict, is_blank
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.pages.vocabulary import CONFIDENCE_LEAD

_CITATION = re.compile(
    r"""
    `           # quoted code
    | \]\(      # a link
    | \b (?: by | reproduc | evidence | logs?\b | shows?\b )
    """,
    re.VERBOSE | re.IGNORECASE,
)


def confirmed_without_evidence(store: LessonStore) -> Iterator[Finding]:
    """Find the root causes that are called Confirmed with nothing to show for it."""
    message = "the cause is Confirmed, but no evidence is given; add it, or lower the confidence"
    for lesson in store.lessons:
        if lesson.confidence is Confidence.CONFIRMED and not _has_evidence(lesson):
            yield Finding.on(lesson, lesson.line_of(Section.ROOT_CAUSE), "no-evidence", message)


def _has_evidence(lesson: Lesson) -> bool:
    """Return whether the lesson is proven, or explains its cause and says how that is known."""
    if lesson.proven:
        return True
    explanation = lesson.sections.get(Section.ROOT_CAUSE, "")
    if confidence := CONFIDENCE_LEAD.match(explanation):
        explanation = explanation[confidence.end() :]
    if is_blank(explanation.strip(" :-")):
        return False
    if lesson.tests or _CITATION.search(explanation):
        return True
    return not is_blank(lesson.sections.get(Section.VERIFICATION, ""))


def resolved_without_test(store: LessonStore) -> Iterator[Finding]:
    """Find the Resolved lessons that have no test, or whose test does not catch the bug."""
    for lesson in store.lessons:
        if lesson.status is not Status.RESOLVED:
            continue
        line = lesson.line_of(Section.STATUS)
        proof = lesson.proof
        if proof and proof.verdict in (Verdict.VACUOUS, Verdict.FAILING):
            step = "fix the test, or change the status"
            message = f"Resolved, but its proof is {proof.verdict}; {step}"
            yield Finding.on(lesson, line, "resolved-vacuous", message)
        elif not lesson.tests:
            step = f"`lessons link {lesson.id} --test ID` adds one"
            message = f"Resolved, with no regression test; {step}"
            yield Finding.on(lesson, line, "resolved-untested", message)


def superseded_without_successor(store: LessonStore) -> Iterator[Finding]:
    """Find the Superseded lessons that do not say what replaces them."""
    message = "Superseded, with no successor; link the lesson that replaces it under Status"
    for lesson in store.lessons:
        if lesson.superseded and not _names_successor(store, lesson):
            yield Finding.on(lesson, lesson.line_of(Section.STATUS), "no-successor", message)


def _names_successor(store: LessonStore, lesson: Lesson) -> bool:
    """Return whether Status or Related lessons has a link, or another lesson's ID or title."""
    status = lesson.sections.get(Section.STATUS, "")
    related = lesson.sections.get(Section.LESSONS, "")
    text = f"{status} {related}"
    if "](" in text:
        return True
    for other in store.lessons:
        if other is not lesson and (other.id in text or other.title in text):
            return True
    return False
