"""Whether a stated cause is the cause of this failure. An agent explains other things too."""

from __future__ import annotations

import re
from collections.abc import Sequence

from failure_lessons.transcripts.commands import Check
from failure_lessons.transcripts.speech import Remark
from failure_lessons.transcripts.symptoms import Symptom, gist

_ELSEWHERE = re.compile(
    r"\b(?:other|another|unrelated|pre-?existing|separate|also|note|remaining)\b"
)
#: A subject that can only mean the failure at hand.
_AT_HAND = re.compile(
    r"(?:^\W*|[-:,\u2014] +|\b(?:so|now|see|that) )(?:it|this|that|they|the (?:\w+ )?"
    r"(?:tests?|error|failure|issue|problem|bug|cause|check|call|request)|root cause)\b"
)
_TEST_NAME = re.compile(r"\b(?:test_\w+|Test[A-Z_]\w+)")


def explains(remark: Remark, check: Check, symptoms: Sequence[Symptom | None]) -> bool:
    """`symptoms` are those of the first failure, which names the lesson, and of the last."""
    first, last = symptoms
    if first and last and not _same_failure(first, last):
        return False
    subject = remark.text.partition(remark.reason or "\0")[0]
    failing = " ".join(last.tests) if last else ""
    if _ELSEWHERE.search(subject.lower()):
        return False
    if (named := _TEST_NAME.findall(subject)) and failing:
        return any(name in failing for name in named)
    own = {*check.program.split(), check.job.value, *(last.headline.split(":")[:1] if last else ())}
    return bool(_AT_HAND.search(subject.lower())) or any(
        re.search(rf"(?i)^\W*(?:the )?`?{re.escape(word)}", subject) for word in own
    )


def _same_failure(first: Symptom, last: Symptom) -> bool:
    if first.tests and last.tests:
        return not set(first.tests).isdisjoint(last.tests)
    return gist(first.headline) == gist(last.headline)
