"""Check that a lesson is worth reading: a real title, one specific rule, and no leftovers."""

from __future__ import annotations

import re
from collections.abc import Iterator

from failure_lessons.findings import Finding
from failure_lessons.markdown.inline import CODE_SPAN
from failure_lessons.store.lesson import Lesson, Section
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.pages.titles import is_ticket
from failure_lessons.store.similarity import has_only, words

#: A rule made only of these words would fit any bug in any project.
_GENERIC_WORDS = words(
    "add again all always attention aware avoid best better bugs care careful carefully cases "
    "cautious changes check code common correct correctly coverage deploying do don double edge "
    "enough ensure error errors everything extra follow future good happen happening harder here "
    "like make making mind mindful mistake mistakes more much need next pay please practice "
    "practices proper properly remember repeat review right sense sure t test tested testing tests "
    "thing things think thorough thoroughly time try twice very vigilant watch out we well work "
    "works write you your"
)

#: The start of a list item, unless the item is a labelled reason or example.
_LIST_ITEM = re.compile(r"(?m)^>? ?(?:[-*+]|\d+[.)]) +(?!\*\*(?i:why|reason|example))")
#: A semicolon or the end of a sentence. "e.g." and "i.e." end none.
_CLAUSE_BREAK = re.compile(r"; |[.!](?<!\be\.g.)(?<!\bi\.e.) (?=[A-Z])")
_AND_ALSO = re.compile(r"(?i)(?:[,;.] |\band )also\b|\b(?:additionally|in addition),")
_ALWAYS_OR_NEVER = re.compile(r"(?:always(?<!\walways)|never(?<!\wnever))\b")

_PLACEHOLDER = re.compile(
    r"""
    \{\{ [ ]? [\w. |]{1,60} \}\}    # {{ impact }}
    | \{% .{1,80} %\}               # {% if impact %}
    """,
    re.VERBOSE,
)
_FILLER_TEXT = re.compile(r"\blorem ipsum\b")
_PLACEHOLDER_LINE = re.compile(
    r"""
    [\s>*_-]*+                                          # marks of a quote, a list or emphasis
    (?: (?:TODO|TBD|FIXME|XXX) \b
      | (?: \[ [A-Za-z] [^\]]{3,200} \]                 # [Describe the impact]
          | < [A-Za-z]+ (?: [ ] [\w,'/?.-]+ ){1,30} >   # <describe the impact>
        ) [\s*_.]* $
    )
    """,
    re.VERBOSE,
)

#: Each of the three patterns above needs one of these, so most lessons need not be searched.
_SIGNS_OF_PLACEHOLDERS = ("{", "lorem", "todo", "tbd", "fixme", "xxx", "[", "<")

#: The first line of a fence that names a programming language, and so holds no log.
_SOURCE_CODE_FENCE = re.compile(r"\s*[`~]+ *(?!text|txt|log|console|output|shell|plain)\w")
_MAX_LOG_LINES = 40
_MAX_LOG_CHARACTERS = 6000


def ticket_titles(store: LessonStore) -> Iterator[Finding]:
    """Find the titles that are only a ticket number, such as JIRA-1234."""
    for lesson in store.lessons_as_written:
        if is_ticket(lesson.title):
            message = f'the title "{lesson.title}" is a ticket number; name the kind of failure'
            yield Finding.on(lesson, lesson.line, "ticket-title", message)


def weak_rules(store: LessonStore) -> Iterator[Finding]:
    """Find the prevention rules that say nothing specific, or that are several rules."""
    for lesson in store.lessons_as_written:
        if not lesson.rule:
            continue
        line = lesson.line_of(Section.RULE)
        if has_only(_GENERIC_WORDS, lesson.rule):
            message = "the rule would fit any bug; give one condition and one action"
            yield Finding.on(lesson, line, "generic-rule", message)
        elif _has_several_rules(lesson):
            message = "this is several rules; keep one, and give the others their own lessons"
            yield Finding.on(lesson, line, "bundled-rule", message)


def _has_several_rules(lesson: Lesson) -> bool:
    if len(_LIST_ITEM.findall(lesson.sections[Section.RULE])) > 1:
        return True
    prose = _without_code(lesson.rule_markdown or "")
    lowered = prose.lower()
    if ("also" in lowered or "addition" in lowered) and _AND_ALSO.search(prose):
        return True
    # Two are fine, as in "Always lock the berth; never book it first."
    clauses = _CLAUSE_BREAK.split(prose)
    orders = _ALWAYS_OR_NEVER.findall(lowered)
    return len(clauses) > 2 or len(orders) > 2


def template_text(store: LessonStore) -> Iterator[Finding]:
    """Find the placeholders and TODOs that were left in a lesson."""
    for lesson in store.lessons_as_written:
        layout = lesson.layout
        we_wrote_it = layout.stamp is not None
        page = store.documents[lesson.path].page
        text = "\n".join(page.lines[layout.start : layout.end]).lower()
        if not any(sign in text for sign in _SIGNS_OF_PLACEHOLDERS):
            continue
        for number, line in page.prose(layout.start, layout.end):
            if not line or (we_wrote_it and line.startswith(">")):
                continue  # we quote commit messages, which may say anything
            if number == layout.start:
                line = line.lstrip("# ")
            if _is_template_text(_without_code(line)):
                yield Finding.on(lesson, number + 1, "template-text", "template text is left here")


def _is_template_text(line: str) -> bool:
    if _PLACEHOLDER_LINE.match(line) or _PLACEHOLDER.search(line):
        return True
    lowered = line.lower()
    return "lorem" in lowered and bool(_FILLER_TEXT.search(lowered))


def raw_logs(store: LessonStore) -> Iterator[Finding]:
    """Find the long logs that were pasted into a lesson."""
    for lesson in store.lessons_as_written:
        page = store.documents[lesson.path].page
        for fence in page.fences:
            is_in_lesson = lesson.layout.start < fence.start < lesson.layout.end
            if not is_in_lesson or _SOURCE_CODE_FENCE.match(page.lines[fence.start]):
                continue
            line_count = len(fence) - 2  # without the fence's own lines
            size = sum(map(len, page.lines[fence.start : fence.stop]))
            if line_count > _MAX_LOG_LINES or size > _MAX_LOG_CHARACTERS:
                message = f"a raw log of {line_count} lines; keep the lines that matter"
                yield Finding.on(lesson, fence.start + 1, "raw-log", message)


def _without_code(markdown: str) -> str:
    """Return the text with a plain word in place of each code span."""
    return CODE_SPAN.sub("x", markdown)
