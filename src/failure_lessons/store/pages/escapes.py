"""Escape a section's text so that it stays inside its section, whatever it holds.

A line that would end the section or swallow what follows, such as `## Title` or an unclosed fence,
gains a backslash on the way in and loses it on the way out. A line that already starts with such a
backslash gains one more, which makes the change reversible.
"""

from __future__ import annotations

import re

from failure_lessons.markdown.blocks import Page, scan
from failure_lessons.markdown.text import RULER
from failure_lessons.store.pages.labels import LABEL

_UNDERLINE = re.compile(r" {0,3}(?:=++|-++)[ \t]*$")
_BLOCK_START = re.compile(
    r"""
    (?P<indent>
        [ ]{0,3}
        (?: (?:[-*+]|\d{1,9}[.)]) [ ]{1,4} (?=\\*(?:```|~~~)) )?  # a list item that opens a fence
    )
    (?P<backslashes>\\*+)
    (?=
        \#{1,6} (?:[ \t]|$)            # a heading
        | ``` | ~~~ | <!--             # a fence or a comment
        | [-=_* \t]+ $                 # a ruler or an underline
        | (?:[-*+][ ]+)? (?:\*\*|__)   # a label
    )
    """,
    re.VERBOSE,
)
_DEEPEST_LEVEL = 6


def escape(text: str, level: int | None) -> list[str]:
    """Return the lines of `text`, safe under a heading of `level`, or after a label if None."""
    if not text:
        return []
    page = scan(text.split("\n"))
    unsafe = _unsafe_lines(page, level)
    lines = list(page.lines)
    for number, line in page.prose():
        start = _BLOCK_START.match(line)
        if start and (start["backslashes"] or number in unsafe):
            lines[number] = start["indent"] + "\\" + line[start.end("indent") :]
    return lines


def unescape(line: str) -> str:
    """Undo `escape` for a line that is outside fences and comments."""
    if "\\" not in line:
        return line
    start = _BLOCK_START.match(line)
    if start is None or not start["backslashes"]:
        return line
    return start["indent"] + line[start.end("indent") + 1 :]


def _unsafe_lines(page: Page, level: int | None) -> set[int]:
    """Return the lines that would end the section, or change how the page is read."""
    unsafe = set(page.unclosed)
    last_line = len(page.lines) - 1
    for number, line in page.prose():
        follows_text = number > 0 and bool(page.lines[number - 1].strip())
        if follows_text and _UNDERLINE.match(line):
            unsafe.add(number)
        elif number == last_line and RULER.match(line):
            unsafe.add(number)  # it would be taken for the ruler between two lessons
        elif level is None and LABEL.match(line):
            unsafe.add(number)
    for heading in page.headings:
        is_underlined = heading.end - heading.start == 2
        if is_underlined:
            unsafe.discard(heading.start)  # harmless once its underline is escaped
        elif heading.level <= (level or _DEEPEST_LEVEL):
            unsafe.add(heading.start)
    return unsafe
