"""What a lesson's recorded verdict is worth."""

from __future__ import annotations

from enum import Enum

from failure_lessons.lesson.model import At, Lesson, Verdict


class Standing(Enum):
    HEAD = "Proven at HEAD", "The bug was put back, and its test caught it."
    FIX = "Proven at the fix commit", "Shown on the code of that time, not on HEAD."
    UNPLACED = "Proof incomplete", "It reads \u201cproven\u201d, and does not say where."
    INCONCLUSIVE = "Inconclusive", "The run gave no honest answer."
    VACUOUS = "Vacuous", "The bug was put back, and its test missed it."
    FAILING = "Failing", "A linked test failed on the fixed code."
    UNVERIFIED = "Not verified", "A test is linked, and no verdict is recorded."
    UNLINKED = "Unlinked", "No test, or no fix, is recorded."

    def __init__(self, label: str, meaning: str) -> None:
        self.label = label
        self.meaning = meaning
        self.key = self.name.lower()

    @property
    def proven(self) -> bool:
        return self in (Standing.HEAD, Standing.FIX)


_PLACES = {At.HEAD: Standing.HEAD, At.FIX: Standing.FIX, None: Standing.UNPLACED}


def standing_of(lesson: Lesson) -> Standing:
    proof = lesson.proof
    if proof and proof.verdict is not Verdict.PROVEN:
        return Standing[proof.verdict.name]
    if not lesson.tests:
        return Standing.UNLINKED
    return _PLACES[proof.at] if proof else Standing.UNVERIFIED
