"""Recognise the words that people use for sections, fields, statuses and confidence.

"2. Root Cause Analysis" is the section Root cause, and "Fixed in 3.1" is the status Resolved.
"Fixed, but it came back" is no status at all: a lesson is Resolved only if it says so clearly.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import TypeVar

from failure_lessons.markdown.inline import plain
from failure_lessons.store.lesson import Confidence, Field, Section, Status

_Word = TypeVar("_Word", bound=StrEnum)

# Each table gives the other names of a word, with commas between them.
_SECTION_SYNONYMS = {
    Section.CONTEXT: "background, incident trigger",
    Section.WHAT_HAPPENED: "problem statement, problem description, executive summary, "
    "observation, observed, observed sequence, failure mode, controlled reproduction, "
    "what went wrong",
    Section.SYMPTOM: "symptom, error signature, observed symptom, error manifestation",
    Section.IMPACT: "why it mattered, why it matters, why this matters, blast radius",
    Section.ASSUMPTION: "initial assumption, wrong assumption, false assumption, assumption",
    Section.ROOT_CAUSE: "root cause analysis, cause, root contributor, technical root cause",
    Section.ARCHITECTURE: "why the system allowed it, why architecture allowed it, "
    "architectural vulnerability, architecture",
    Section.FIX: "resolution, mitigation, remediation, solution, smart solution, bounded repair, "
    "the fix",
    Section.VERIFICATION: "verification proof, evidence",
    Section.RULE: "prevention, rule, durable invariant, prevention invariant, "
    "preventive invariant, invariants established, architectural invariants established, "
    "reusable rule, prevention pattern, rule to prevent it, rule from now on",
    Section.REUSABLE: "lesson, lessons learned",
    Section.CODE: "component, primary source, code",
    Section.TESTS: "test, regression test",
    Section.LESSONS: "related failure",
}
#: Looser names, and those of other languages. They count only in a note that is being imported.
#: On any page, words such as "Why" or "Summary" would make lessons of design notes.
_NOTE_SYNONYMS = {
    Section.CONTEXT: "metadata, incident metadata, situation, trigger, when, task, environment, "
    "kontext, contexto, contexte, 상황, 맥락, 배경, 背景, 场景, 状況, контекст",
    Section.WHAT_HAPPENED: "problem, the problem, issue, bug, the bug, mistake, the mistake, "
    "failure, incident, summary, overview, description, details, discovery, finding, gotcha, "
    "pitfall, trap, pattern, anti pattern, correction, user correction, before, wrong, "
    "what i did wrong, what broke, what failed, timeline, what went well, action items, "
    "fehler, was ist passiert, was passiert ist, "
    "problema, problème, erreur, erro, 문제, 실수, 问题, 問題, "
    "错误, 概要, проблема, ошибка",
    Section.SYMPTOM: "error, error message, detection, symptome, síntoma, sintoma, symptôme, "
    "증상, 现象, 症状, 現象, симптом",
    Section.IMPACT: "cost, consequence, effect, auswirkung, impacto, 영향, 影响, 影響",
    Section.ASSUMPTION: "what didn t work, what did not work, failed fixes, failed attempts",
    Section.ROOT_CAUSE: "why, reason, why it happened, why it failed, why this works, diagnosis, "
    "contributing factors, the cause, ursache, causa, causa raíz, causa raiz, cause racine, "
    "원인, 근본 원인, 原因, 根因, 根本原因, причина",
    Section.FIX: "fixes, fix pattern, fix applied, suggested fix, the solution, workaround, after, "
    "recovery, what worked, lösung, korrektur, "
    "solución, solução, correção, 해결, 해결책, 수정, 解决, "
    "解决方案, 修复, 解決, 対処, 修正, решение",
    Section.VERIFICATION: "verified, validation, testing, 검증, 验证",
    Section.RULE: "the rule, new rule, rule now, "
    "general rule, general form, rule of thumb, takeaway, key takeaway, guidance, "
    "guideline, suggested action, recommendation, next time, going forward, do instead, "
    "how to avoid, how to prevent, what could be improved, regel, regla, regra, règle, "
    "prevención, 규칙, 예방, 재발 방지, 规则, 预防, ルール, 再発防止, 対策, правило",
    Section.REUSABLE: "corollary, how to apply, when to apply, applies when, example",
    Section.CODE: "file, related files, files changed, affected files, files affected",
    Section.TESTS: "tests added",
    Section.LESSONS: "related, related issues, see also, references",
}
#: What a note concludes. That is its rule, unless it states one apart.
_CONCLUSIONS = frozenset(
    {"lesson", "the lesson", "key lesson", "lesson learned", "lessons learned", "reusable lesson"}
    | {"lessons and review question", "learning", "key learning", "learned", "insight"}
    | {"key insight", "principle", "best practice", "correct approach", "correct pattern"}
    | {"lektion", "erkenntni", "lehre", "lección", "lição", "leçon", "교훈", "教训", "教訓"}
    | {"经验", "学び", "урок"}
)
#: Such as "What the team should do differently", or "Rule to prevent a repeat".
_LONG_NAME_OF_RULE = re.compile(
    r"what .*do different\w*(?: next time)?|rules? (?:to|for|from|going) .*"
)
#: Labels of facts about a note, for which a lesson has no field.
_NOTE_METADATA = (
    "date, logged, added, created, updated, last updated, priority, severity, tag, source, type, "
    "author, session, commit, pr, ticket, datum, fecha, 날짜, 日期, 日付, дата"
)
_NOTE_FIELD_SYNONYMS = {Field.FAILURE_CLASS: "problem type", Field.SYSTEM: "area, module"}
#: These name a section only on their own, and not in "Executive Summary & Context".
_ONLY_ALONE = frozenset({"executive summary", "architecture", "code", "test", "lesson", "rule"})
_FIELD_SYNONYMS = {
    Field.ID: "lesson id",
    Field.FAILURE_CLASS: "class, category",
    Field.SYSTEM: "subsystem",
    Field.CONFIDENCE: "truth state",
    Field.APPROVER: "approver",
    Field.SENSITIVITY: "sensitive",
}
_STATUS_SYNONYMS = {
    Status.RESOLVED: "fixed, verified, closed",
    Status.PARTIALLY_MITIGATED: "mitigated, partially resolved, partially fixed, partly resolved, "
    "partly mitigated, partial",
    Status.UNRESOLVED: "open, reopened, recurred, not resolved, not fixed",
    Status.SUPERSEDED: "obsolete",
}


def _key(name: str) -> str:
    """Return a name without its number, emoji, remark in brackets, letter case or plural."""
    without_remark = re.sub(r"\([^()]*\)", "", name)
    words = re.findall(r"[^\W\d_]+", without_remark.lower())
    return " ".join(words).removesuffix("s")


def _by_name(kind: type[_Word], synonyms: Mapping[_Word, str]) -> dict[str, _Word]:
    """Return the members of an enum by each of their names, in lower case."""
    members = {}
    for member in kind:
        members[member.lower()] = member
        if member in synonyms:
            members.update(dict.fromkeys(synonyms[member].split(", "), member))
    return members


def _by_key(kind: type[_Word], synonyms: Mapping[_Word, str]) -> dict[str, _Word]:
    return {_key(name): member for name, member in _by_name(kind, synonyms).items()}


_SECTION_KEYS = _by_key(Section, _SECTION_SYNONYMS)
_FIELD_KEYS = _by_key(Field, _FIELD_SYNONYMS)
_NOTE_SECTION_KEYS = _by_key(Section, _NOTE_SYNONYMS) | _SECTION_KEYS
_NOTE_FIELD_KEYS = _by_key(Field, _NOTE_FIELD_SYNONYMS) | _FIELD_KEYS
_NOTE_METADATA_KEYS = frozenset(map(_key, _NOTE_METADATA.split(", ")))
_JOINS_NAMES = re.compile(r"(?i)&|/|\band\b")

_STATUS_NAMES = _by_name(Status, _STATUS_SYNONYMS)
_LONGEST_FIRST = sorted(_STATUS_NAMES, key=len, reverse=True)
_LEADING_STATUS = re.compile(rf"\W*(?P<name>{'|'.join(_LONGEST_FIRST)})\b")
#: Introduces what a Status section said before a command changed it.
EARLIER_STATUS = "Before that:"
#: After a status: a question mark, or the rest of a template's list of choices.
_STATUS_LEFT_OPEN = re.compile(r" *\(?\?| *[/|] *(?:partially|unresolved|superseded|open)")
#: A later paragraph such as "Update in May: reopened."
_ANOTHER_STATUS = re.compile(
    r"\W*(?:(?:update|edit|status)\b[^:]{0,30}:\W*)?"
    r"(?:unresolved|re-?opened|partially mitigated|not (?:fixed|resolved)|still broken)\b"
)
_CLAUSE_END = re.compile(r"[.;,()\u2013\u2014]| - |(?=\b(?:but|however|although|though)\b)")
_EARLIER_IN_BRACKETS = re.compile(r"\(was\b.*")


def _any_of(*phrases: str) -> re.Pattern[str]:
    """Return a pattern that finds any of these, as whole words."""
    return re.compile(r"\b(?:" + "|".join(phrases) + r")\b")


#: The report was closed without a fix, or the fix was undone.
_NOT_FIXED = _any_of(
    r"won'?t ?(?:fix|do)",
    r"not (?:planned|a bug|reproducible)",
    r"(?:can ?not|can't|could not|unable to) reproduce",
    r"as (?:an? )?(?:duplicate|stale|invalid|intended|designed)",
    r"(?:fix|it) (?:was|has been|is|got) (?:\w+ )?(?:reverted|rolled back|undone)",
    r"(?:but|then) (?:\w+ ){0,3}(?:reverted|rolled back|re-?opened|came back|recurred|regressed)",
)
#: Some of the defect remains, or the author is not sure.
_REMAINS = _any_of(
    r"still(?! (?:pass|hold|guard|catch|work|green|proven|true|fixed|resolved|valid|in place))",
    r"(?:(?:is|are|does|has|have|ca)n't|not|never) (?:\w+ ){0,2}"
    r"(?:fixed|resolved|solved|work|working|verified|confirmed|merged|done|gone|complete)",
    r"not (?:yet|really|quite|fully|entirely|completely|everywhere|for|on|in)",
    r"in part|part(?:ly|ial|ially)|mostly|half|incomplete|except|apart from",
    r"remains?(?! (?:green|fixed|resolved|in place))|remaining|persists?|outstanding|pending",
    r"unresolved|unfixed|unverified|open(?![ -]source)|re-?opened|reverted|rolled back",
    r"recurr(?:ed|ing)|recurs|regressed|(?:is|came|comes) back|(?:seen|happens|fails) again",
    r"broken|failing(?! tests?)|workaround|worked around|for now|temporar(?:y|ily)",
    r"maybe|probably|possibly|hopefully|apparently|supposedly|in theory|(?:i|we) (?:think|hope)",
)
#: Earlier in a clause, these take the force out of `_REMAINS`: "it has not recurred".
_PAST_OR_DENIED = _any_of(
    "was|were|had|previously|formerly|originally|earlier|once|used to",
    r"after|before|until|by|when|if|replac\w+|remov\w+",
    "no|not|none|never|nothing|without|hasn't|haven't",
)

#: The confidence at the start of a root cause. "Confirmed orders were charged twice" has none.
CONFIDENCE_LEAD = re.compile(
    r"(?i)\W{0,12}(?:(?:status|confidence|truth state)\W{1,8})?"  # markup, and perhaps a label
    rf"(?P<word>{'|'.join(Confidence)})"
    r"(?= *(?:$|[^\w\s'-]|-\s)|\s*\n"  # then punctuation or the line's end,
    r"| (?:root cause|by|through|via|with|from|in)\b)"  # or how it was found
)
_CONFIDENCE_LEFT_OPEN = re.compile(r"[*_]*(?:\?| *[/|] *(?i:strongly|open|unknown))")
_NOT_CHOSEN = re.compile(
    r"""
    ~~[^~]{1,200}~~                 # struck out
    | ^[ ]*[-*][ ]\[[ ]\][ ].*\n?   # a list item that is not ticked
    | (?<=[-*][ ])\[[xX]\]          # the tick of one that is
    """,
    re.VERBOSE | re.MULTILINE,
)


@dataclass(frozen=True)
class HeadingMeaning:
    """The sections that a heading stands for."""

    sections: tuple[Section, ...]
    #: It is not just one section's name: it joins several names, or names no section.
    is_shared: bool


@lru_cache(maxsize=1024)
def section_named(name: str) -> Section | None:
    """Return the section that people mean by this name."""
    return _SECTION_KEYS.get(_key(name))


@lru_cache(maxsize=1024)
def field_named(name: str) -> Field | None:
    """Return the field that people mean by this name."""
    return _FIELD_KEYS.get(_key(name))


@lru_cache(maxsize=1024)
def sections_in(heading: str) -> HeadingMeaning:
    """Return the sections that a heading such as "Fix and verification" stands for."""
    text = plain(heading[:200])
    if section := section_named(text):
        return HeadingMeaning((section,), is_shared=False)
    sections = []
    for name in _JOINS_NAMES.split(text):
        section = section_named(name)
        if section and section not in sections and _key(name) not in _ONLY_ALONE:
            sections.append(section)
    return HeadingMeaning(tuple(sections), is_shared=True)


def section_in_note(name: str) -> Section | None:
    """Return the section that a name stands for in a note. Of joined names, the first counts."""
    if is_conclusion(name):
        return Section.REUSABLE
    if _LONG_NAME_OF_RULE.fullmatch(_key(name)):
        return Section.RULE
    if section := _NOTE_SECTION_KEYS.get(_key(name)):
        return section
    joined = [_NOTE_SECTION_KEYS.get(_key(part)) for part in _JOINS_NAMES.split(name)]
    if all(joined):
        return joined[0]
    return None


def field_in_note(name: str) -> Field | None:
    """Return the field that a name stands for in a note."""
    return _NOTE_FIELD_KEYS.get(_key(name))


def is_conclusion(name: str) -> bool:
    """Return whether a name, such as "Lesson", heads what a note concludes."""
    return _key(name) in _CONCLUSIONS


def is_metadata(name: str) -> bool:
    """Return whether a name labels a fact about a note, such as its date or its status."""
    if field_in_note(name) or section_named(name) is Section.STATUS:
        return True
    return _key(name) in _NOTE_METADATA_KEYS


@lru_cache(maxsize=256)  # most texts are just the name of a status
def read_status(text: str) -> Status | None:
    """Return the status that a text starts with, or None if it has none or takes it back."""
    first_paragraph, *notes = _chosen_text(text).split("\n\n")
    status, remark = _status_and_remark(first_paragraph)
    if status is Status.RESOLVED and (_says_defect_remains(remark) or _is_reopened(notes)):
        return None
    return status


def is_only_a_status(line: str) -> bool:
    """Return whether a line gives a status and no remark."""
    status, remark = _status_and_remark(line)
    return status is not None and not re.search(r"\w", remark)


def read_confidence(text: str) -> Confidence | None:
    """Return the confidence that a text starts with, unless it leaves the choice open."""
    text = _chosen_text(text)
    found = CONFIDENCE_LEAD.match(text)
    if not found or _CONFIDENCE_LEFT_OPEN.match(text, found.end()):
        return None
    return Confidence(found["word"].capitalize())


def _chosen_text(text: str) -> str:
    """Return the start of `text`, without what is struck out or left unticked."""
    return _NOT_CHOSEN.sub("", text[:1000]).strip()


def _status_and_remark(paragraph: str) -> tuple[Status | None, str]:
    """Return the status that a paragraph starts with, and the author's remark after it."""
    text = plain(paragraph).lower().replace("\u2019", "'")
    text = re.sub(r"^\W*status\b", "", text)
    found = _LEADING_STATUS.match(text)
    if not found or _STATUS_LEFT_OPEN.match(text, found.end()):
        return None, ""
    return _STATUS_NAMES[found["name"]], text[found.end() :]


def _is_reopened(notes: list[str]) -> bool:
    """Return whether a paragraph below "Resolved" gives another status, other than as history."""
    for note in notes:
        if note.startswith(EARLIER_STATUS):
            break
        if _ANOTHER_STATUS.match(plain(note).lower()):
            return True
    return False


def _says_defect_remains(remark: str) -> bool:
    """Return whether any clause says so. One about the past, or one that denies it, does not."""
    for clause in _CLAUSE_END.split(_EARLIER_IN_BRACKETS.sub("", remark)):
        if _NOT_FIXED.search(clause):
            return True
        remains = _REMAINS.search(clause)
        if remains and not _PAST_OR_DENIED.search(clause[: remains.start()]):
            return True
    return False
