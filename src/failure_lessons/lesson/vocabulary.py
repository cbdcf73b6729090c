"""The names that people give to sections, fields and values."""

from __future__ import annotations

import re
from collections.abc import Mapping
from enum import StrEnum
from functools import lru_cache
from typing import TypeVar

from failure_lessons.lesson.inline import plain
from failure_lessons.lesson.model import Confidence, Field, Section, Status

_Word = TypeVar("_Word", bound=StrEnum)

_SECTIONS = {
    Section.CONTEXT: "background, incident trigger",
    Section.WHAT_HAPPENED: "problem statement, problem description, executive summary, "
    "observation, observed, observed sequence, failure mode, controlled reproduction, "
    "what went wrong",
    Section.SYMPTOM: "symptom, error signature, observed symptom",
    Section.IMPACT: "why it mattered, why it matters",
    Section.ASSUMPTION: "initial assumption, wrong assumption, false assumption, assumption",
    Section.ROOT_CAUSE: "root cause analysis, cause, root contributor",
    Section.ARCHITECTURE: "why the system allowed it, why architecture allowed it, "
    "architectural vulnerability, architecture",
    Section.FIX: "resolution, mitigation, remediation, solution, smart solution, bounded repair, "
    "the fix",
    Section.VERIFICATION: "verification proof, evidence",
    Section.RULE: "prevention, rule, durable invariant, prevention invariant, "
    "preventive invariant, invariants established, architectural invariants established, "
    "reusable rule",
    Section.REUSABLE: "lesson, lessons learned",
    Section.CODE: "component, primary source, code",
    Section.TESTS: "test, regression test",
    Section.LESSONS: "related failure",
}
# Beside another name, as in "Executive Summary & Context", this one only introduces it.
_ONLY_ALONE = frozenset({"executive summary", "architecture", "code", "test", "lesson", "rule"})
_FIELDS = {
    Field.ID: "lesson id",
    Field.FAILURE_CLASS: "class, category",
    Field.SYSTEM: "subsystem",
    Field.CONFIDENCE: "truth state",
    Field.APPROVER: "approver",
    Field.SENSITIVITY: "sensitive",
}
_STATUSES = {
    Status.RESOLVED: "fixed, verified, closed",
    Status.PARTIALLY_MITIGATED: "mitigated, partially resolved, partially fixed, partly resolved, "
    "partly mitigated, partial",
    Status.UNRESOLVED: "open, reopened, recurred, not resolved, not fixed",
    Status.SUPERSEDED: "obsolete",
}


def _key(name: str) -> str:
    """A name without its number, emoji, remark in brackets, letter case or plural."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"\([^()]*\)", "", name).lower())
    return " ".join(words).removesuffix("s")


def _names(kind: type[_Word], synonyms: Mapping[_Word, str]) -> dict[str, _Word]:
    return {
        name: word
        for word in kind
        for name in (word.lower(), *synonyms.get(word, "").split(", "))
        if name
    }


_SECTION_KEYS = {_key(name): section for name, section in _names(Section, _SECTIONS).items()}
_FIELD_KEYS = {_key(name): field for name, field in _names(Field, _FIELDS).items()}
_STATUS_NAMES = _names(Status, _STATUSES)
_STATUS = re.compile(r"\W*(" + "|".join(sorted(_STATUS_NAMES, key=len, reverse=True)) + r")\b")
# "Confirmed orders were charged twice" states a cause, not a confidence.
CONFIDENCE_LEAD = re.compile(
    r"(?i)\W{0,12}(?:(?:status|confidence|truth state)\W{1,8})?(?P<word>"
    + "|".join(Confidence)
    + r")(?= *(?:$|[^\w\s'-]|-\s)|\s*\n| (?:root cause|by|through|via|with|from|in)\b)"
)


def section_named(name: str) -> Section | None:
    return _SECTION_KEYS.get(_key(name))


def field_named(name: str) -> Field | None:
    return _FIELD_KEYS.get(_key(name))


@lru_cache(maxsize=1024)
def sections_in(heading: str) -> tuple[tuple[Section, ...], bool]:
    """The sections that a heading stands for, and whether it joins several names."""
    text = plain(heading[:200])
    if whole := section_named(text):
        return (whole,), False
    keys = [_key(part) for part in re.split(r"&|/|\band\b", text, flags=re.I)]
    named = (_SECTION_KEYS[key] for key in keys if key in _SECTION_KEYS and key not in _ONLY_ALONE)
    return tuple(dict.fromkeys(named)), True


def read_status(text: str) -> Status | None:
    """The status in the leading phrase. What follows it is the author's remark."""
    said = re.sub(r"^\W*status\b", "", plain(_standing(text)[:200]).lower())
    found = _STATUS.match(said)
    if not found or said[found.end() :].startswith("?"):
        return None
    choices = re.match(r" *[/|] *(?:partially|unresolved|superseded)", said[found.end() :])
    return None if choices else _STATUS_NAMES[found[1]]


def read_confidence(text: str) -> Confidence | None:
    text = _standing(text)
    found = CONFIDENCE_LEAD.match(text)
    if not found or re.match(
        r"[*_]*(?:\?| *[/|] *(?i:strongly|open|unknown))", text[found.end() :]
    ):
        return None
    return Confidence(found["word"].capitalize())


def _standing(text: str) -> str:
    """The start of `text`, without what is struck out or left unticked."""
    return re.sub(
        r"(?m)~~[^~]{1,200}~~|^ *[-*] \[ \] .*\n?|(?<=[-*] )\[[xX]\]", "", text[:1000]
    ).strip()
