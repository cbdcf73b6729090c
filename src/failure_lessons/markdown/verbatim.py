"""Turn text that people typed with no thought for Markdown into Markdown that shows it as typed.

In ``handlers[name](event)``, ``**/*.py``, ``\\d+\\.`` or ``&amp;`` nothing is meant as markup.
So only code spans and emphasis around words count here, and a backslash is an escape only in a word
that is escaped exactly as we, or a formatter, would escape it.
"""

from __future__ import annotations

import html
import re

from failure_lessons.markdown import inline
from failure_lessons.markdown.inline import SPAN_PLACEHOLDER

# The parts of emphasis around words. `[^\W_]` is a letter or a digit, and `\0` is a code span.
#: Before the opening mark: nothing, a space, a bracket, a quotation mark or a star.
_BEFORE = r"(?<![^\s(\"\u201c*])"
#: The emphasised text starts with a word, a code span, a quotation or more emphasis.
_FIRST = r"(?=[^\W_]|[\0\"\u201c]|[_*][^\W_])"
#: It ends in the same way, or with punctuation.
_LAST = r"(?:(?<=[^\W_])|(?<=[\0.,:;!?)\"\u201d])|(?<=[^\W_][_*]))"
#: After the closing mark: at most punctuation, and then a space or the end.
_AFTER = r"(?=[.,:;!?)\"\u201d]*(?:\s|$))"
_EMPHASIS = (
    # **bold**
    re.compile(rf"{_BEFORE}\*\*{_FIRST}((?:(?!\*\*).){{1,500}}?){_LAST}\*\*{_AFTER}"),
    # *italic*
    re.compile(rf"{_BEFORE}(?<!\*)\*(?=[^\W_]|\0)([^*]{{1,500}}?){_LAST}\*{_AFTER}"),
    # __two or more words__, but not __init__
    re.compile(rf"{_BEFORE}__(?=[^\s_]{{1,80}}\s)([^_]{{1,500}}?){_LAST}__{_AFTER}"),
    # _italic_
    re.compile(rf"{_BEFORE}_(?=[^\W_]|\0)([^_]{{1,500}}?){_LAST}_{_AFTER}"),
)
#: Format 1 wrote a character as `&#233;` when the page's encoding lacked it. None is ASCII, so the
#: number is 130 or more.
_NUMBERED_CHARACTER = re.compile(r"&(?<!\\&)#(?:1[3-9]\d|[2-9]\d\d|[1-9]\d{3,6});")
_WINDOWS_PATH = re.compile(r"\W*[A-Z]:\\(?!\\)")


def as_typed(text: str) -> str:
    """Return one line of Markdown that shows what the author of `text` typed."""
    line = inline.one_line(text).replace(SPAN_PLACEHOLDER, "\ufffd")
    prose = inline.CODE_SPAN.sub(SPAN_PLACEHOLDER, line)
    prose = _NUMBERED_CHARACTER.sub(_numbered_character, prose)
    if "*" in prose or "_" in prose:
        for emphasis in _EMPHASIS:
            prose = emphasis.sub(r"\1", prose)

    first_run, *later_runs = prose.split(SPAN_PLACEHOLDER)
    written = [_escaped_run(first_run)]
    for span, run in zip(inline.CODE_SPAN.finditer(line), later_runs, strict=True):
        written.append(inline.code(inline.span_text(span)))
        written.append(_escaped_run(run))
    return "".join(written)


def _numbered_character(reference: re.Match[str]) -> str:
    return html.unescape(reference[0])


def _escaped_run(run: str) -> str:
    """Escape the text between two code spans, without escaping again what already is."""
    if "\\" in run:
        run = re.sub(r"\S+", _typed_word, run)
    return inline.escaped(run)


def _typed_word(match: re.Match[str]) -> str:
    """Undo `_escaped_word`. Any other word was typed as it stands."""
    word = match[0]
    unescaped = inline.unescaped(word)
    if _escaped_word(unescaped) == word and not _WINDOWS_PATH.match(word):
        return unescaped
    return word


def _escaped_word(word: str) -> str:
    """Escape a word as a formatter does: if it needs any escape, all its backslashes are doubled.

    That tells an escaped word from a regular expression.
    """
    if inline.escaped(word) == word:
        return word
    return "\\\\".join(map(inline.escaped, word.split("\\")))
