"""Read a prevention rule out of the paragraph, quote, list or fence that holds it."""

from __future__ import annotations

import re

from failure_lessons.lesson.blocks import scan
from failure_lessons.lesson.inline import flatten, literal

_ITEM = re.compile(r"\s*(?:[-*+]|\d{1,3}[.)])\s+")
_QUOTE = re.compile(r"\s*(?:> ?)+")
_ALERT = re.compile(r"\s*\[![A-Za-z]+\]\s*$")
_RULE_LABEL = re.compile(
    r"(?i)(?:\*\*|__)?(?:prevention )?(?:rule|invariant)[*_]{0,2}:[*_]{0,2}\s*"
)
_OTHER_LABEL = re.compile(r"\*\*[^*]{1,60}(?::\*\*|\*\*:)")


def read_rule(section: str) -> str | None:
    """The rule as one line of Markdown. Beside prose, a fence is an example and is left out."""
    lines = [
        _QUOTE.sub("", line, count=1) if _QUOTE.match(line) else line
        for line in section.split("\n")
    ]
    page = scan(lines)
    headings = {heading.start for heading in page.headings if heading.end == heading.start + 1}
    prose = [
        _ITEM.sub("", line, count=1) if _ITEM.match(line) else line.strip()
        for number, line in page.prose()
        if line.strip() and not _ALERT.match(line) and number not in headings
    ]
    labelled = next((n for n, line in enumerate(prose) if _RULE_LABEL.match(line)), None)
    if labelled is not None:
        rest = prose[labelled + 1 :]
        remarks = (n for n, line in enumerate(rest) if _is_remark(line))
        prose = [_RULE_LABEL.sub("", prose[labelled], count=1), *rest[: next(remarks, len(rest))]]
    rule = flatten(" ".join(prose))
    if not rule:
        fenced = (lines[number] for fence in page.fences for number in fence[1:-1])
        rule = literal(" ".join(line.removeprefix("[LEARN] ") for line in fenced))
    quoted = re.fullmatch(r'["\u201c]([^"\u201c\u201d]+)["\u201d]', rule)
    return (quoted[1] if quoted else rule) or None


def _is_remark(line: str) -> bool:
    return bool(_OTHER_LABEL.match(line)) and not _RULE_LABEL.match(line)
