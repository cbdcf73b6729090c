"""Read inline Markdown as plain text, and write text so that Markdown shows it unchanged.

We use patterns of our own, all bounded in length, because mistune's inline parser takes quadratic
time on nested emphasis. Unlike CommonMark, they leave ``__init__`` and ``a*b*c`` alone, which in a
lesson are code.
"""

from __future__ import annotations

import html
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache

# A pattern that starts with a character, and only then looks behind, is searched for much faster.
CODE_SPAN = re.compile(
    r"(?P<ticks>`(?<![`\\]`)`{0,7})(?!`)"  # a whole run of backticks that is not escaped
    r"(?P<code>.{1,2000}?)"
    r"(?<!`)(?P=ticks)(?!`)"  # a run of the same length
)
#: Stands in for a code span while the text around it is changed.
SPAN_PLACEHOLDER = "\0"

_ANY_LINK = re.compile(
    r"(?<!\\)!?"  # the mark of an image
    r"\[(?P<text>(?:[^\[\]\\]|\\.|\[[^\[\]]{0,100}\]){0,500}+)\]"  # [text], which may hold [this]
    r"\((?:<(?P<angled>[^<>]{0,1000})>"  # (<a target with spaces>
    r"|(?P<target>(?:[^\s()]|\([^\s()]{0,200}\)){0,1000}+))"  # or (target, which may hold (this)
    r"(?: +\"[^\"]{0,300}\")?\)"  # "a title")
)
#: Code such as ``handlers[name](event)``: it follows a word, and its "target" is no address.
_CALL = r"(?<=[A-Za-z0-9_\])])\[[^\[\]]{0,100}\]\((?![^\s()]{0,1000}(?:[/#]|\.md))"
#: A link or an image, with the groups `text`, and `target` or `angled`.
LINK = re.compile(f"(?!{_CALL}){_ANY_LINK.pattern}")

_EMPHASIS = (
    # **bold**
    re.compile(r"(?<![*\\\w])\*\*(?=[^\s*]|\*[^\s*])(.{1,500}?)(?<=[^\s\\])\*\*(?![*A-Za-z0-9])"),
    # *italic*, but not the stars of a glob such as src/*.py
    re.compile(r"(?<![*\\\w/.])\*(?=[^\s*.,/])([^*]{1,500}?)(?<=[^\s\\])\*(?![*\w])"),
    # __two or more words__, but not __init__
    re.compile(r"(?<![\w\\])__(?=[^\s_]{1,80}\s)([^_]{1,500}?)(?<=[^\s\\])__(?!\w)"),
    # _italic_, but not the middle of snake_case_names
    re.compile(r"(?<![\w\\])_(?=[^\s_])([^_]{1,500}?)(?<=[^\s\\])_(?!\w)"),
)
_PUNCTUATION = r"[!-/:-@\[-`{-~]"
_ESCAPE_OR_ENTITY = re.compile(rf"\\(?P<escaped>{_PUNCTUATION})|&#?\w{{1,32}};")
_NEEDS_ESCAPE = re.compile(
    rf"""
    \\ (?={_PUNCTUATION}|$)        # a backslash that would escape something
    | [*`\[\]<~]
    | & (?=\#?\w{{1,32}};)         # the start of an entity
    | (?<![^\W_]) _ | _ (?![^\W_]) # an underscore, except inside a word
    | (?<=[ ]) \# (?=\#*$)         # the closing hashes of a heading
    """,
    re.VERBOSE,
)
_MAY_NEED_ESCAPE = re.compile(r"[\\*`\[\]<~&_#]")
#: Text without any of these needs no parsing.
_MAY_BE_MARKUP = re.compile(r"[*_`\[\\&]")
#: A code span, or a word. A call or an index, as in ``mean([1, 2])``, is one word with its spaces.
_WORD_OR_SPAN = re.compile(
    rf"{CODE_SPAN.pattern}"
    r"|(?:(?<=\w)\([^()`]{0,80}\)|\[[^\[\]`]{0,80}\]|<\w[^<>`]{0,80}>|[^\s`])++"
    r"|`+"
)
_PUNCTUATED_WORD = re.compile(r"""([("']*+)(.+?)((?:[)"']{1,3})?(?:[.,;:!?]{1,3}[)"']?)?)""")
_CLOSING_HASHES = re.compile(r"(?<= )#+$")
_BACKTICKS = re.compile("`+")

_NOT_ASCII_WORD = re.compile(r"[^a-z0-9 ]")
_APOSTROPHE = re.compile("['\u2019]")
_ACCENT_ON_LATIN_LETTER = re.compile("(?<=[a-z])[\u0300-\u036f]+")


# Reading


def plain(markdown: str) -> str:
    """Return the text that `markdown` shows, on one line."""
    line = one_line(markdown)
    if not _MAY_BE_MARKUP.search(line):
        return line
    return one_line("".join(text for text, _is_code in pieces(line)))


def pieces(markdown: str) -> Iterator[tuple[str, bool]]:
    """Yield the runs of `markdown` without their markup, each with whether it is a code span."""
    spans = CODE_SPAN.finditer(markdown)
    text = markdown.replace(SPAN_PLACEHOLDER, "\ufffd")
    text = CODE_SPAN.sub(SPAN_PLACEHOLDER, text)
    if "](" in text:
        text = _ANY_LINK.sub(_link_text, text)
    if "*" in text or "_" in text:
        for emphasis in _EMPHASIS:
            text = emphasis.sub(r"\1", text)
    first_run, *later_runs = text.split(SPAN_PLACEHOLDER)
    yield unescaped(first_run), False
    for span, run in zip(spans, later_runs, strict=False):
        yield span_text(span), True
        yield unescaped(run), False


def _link_text(link: re.Match[str]) -> str:
    """Return a link's text, or the whole link if a code span in its target would be lost."""
    if link[0].count(SPAN_PLACEHOLDER) == link["text"].count(SPAN_PLACEHOLDER):
        return link["text"]
    return link[0]


def unescaped(text: str) -> str:
    """Replace each backslash escape and entity with the character that it stands for."""
    return _ESCAPE_OR_ENTITY.sub(_character_of, text)


def _character_of(escape: re.Match[str]) -> str:
    if escape["escaped"]:
        return escape["escaped"]
    return html.unescape(escape[0])


def span_text(span: re.Match[str]) -> str:
    """Return the code in a match of `CODE_SPAN`."""
    text = span["code"]
    if _is_padded(text):
        return text[1:-1]
    return text


def mask_code(line: str) -> str:
    """Return a line with filler in place of each code span, so that its columns stay the same."""
    return CODE_SPAN.sub(_filler, line)


def _filler(span: re.Match[str]) -> str:
    return "x" * len(span[0])


def _is_padded(code: str) -> bool:
    """Return whether Markdown drops a space from each end of this code span."""
    return code.startswith(" ") and code.endswith(" ") and not code.isspace()


# Writing


def flatten(markdown: str) -> str:
    """Return one line of Markdown that keeps its code spans and has no other markup."""
    line = one_line(markdown)
    if not _MAY_BE_MARKUP.search(line) and SPAN_PLACEHOLDER not in line:
        return escaped(line)
    written = []
    for text, is_code in pieces(line):
        if is_code:
            written.append(code(text))
        else:
            written.append(escaped(text))
    return "".join(written).strip()


def literal(text: str) -> str:
    """Return one line of Markdown that shows `text` as typed. Only backticks keep their meaning."""
    line = one_line(text)
    written = []
    position = 0
    for span in CODE_SPAN.finditer(line):
        written.append(escaped(line[position : span.start()]))
        written.append(code(span_text(span)))
        position = span.end()
    written.append(escaped(line[position:]))
    return "".join(written)


def quoted(text: str) -> str:
    """Like `literal`, but a word that would need a backslash, such as `rows[0]`, becomes code."""
    line = one_line(text)
    written = ""
    position = 0
    for word in _WORD_OR_SPAN.finditer(line):
        written += line[position : word.start()]
        if word["code"] is None:
            markdown = _as_code_if_needed(word[0])
        else:
            markdown = code(span_text(word))
        # Two code spans that touched would read as one run of backticks.
        if written.endswith("`") and markdown.startswith("`"):
            written += " "
        written += markdown
        position = word.end()
    return _CLOSING_HASHES.sub(r"\\\g<0>", written)


def _as_code_if_needed(word: str) -> str:
    """Return a word as it is, or as a code span without the sentence's punctuation around it."""
    if not _NEEDS_ESCAPE.search(word):
        return word
    parts = _PUNCTUATED_WORD.fullmatch(word)
    assert parts is not None
    before, core, after = parts.groups()
    while core.count("(") > core.count(")") and after.startswith(")"):
        core, after = core + ")", after[1:]
    return f"{before}{code(core)}{after}"


def escaped(text: str) -> str:
    """Put a backslash before everything that could be markup, backticks included."""
    if not _MAY_NEED_ESCAPE.search(text):
        return text
    return _NEEDS_ESCAPE.sub(r"\\\g<0>", text)


def code(text: str) -> str:
    """Return a code span, between the fewest backticks that will do, as Prettier writes it."""
    runs_in_text = set(_BACKTICKS.findall(text))
    ticks = "`"
    while ticks in runs_in_text:
        ticks += "`"
    if text.startswith("`") or text.endswith("`") or _is_padded(text):
        return f"{ticks} {text} {ticks}"
    return f"{ticks}{text}{ticks}"


def fence(text: str, language: str = "text") -> str:
    """Return a fenced code block that no backticks in `text` can close."""
    longest_run = max(map(len, _BACKTICKS.findall(text)), default=0)
    ticks = "`" * max(3, longest_run + 1)
    return f"{ticks}{language}\n{text}\n{ticks}"


def block_quote(markdown: str) -> str:
    """Return blocks as a quotation."""
    return "\n".join(f"> {line}".rstrip() for line in markdown.split("\n"))


def folded(summary: str, markdown: str) -> str:
    """Return blocks that a forge shows only once the reader opens the plain text `summary`."""
    return f"<details>\n<summary>{html.escape(summary)}</summary>\n\n{markdown}\n\n</details>"


def one_line(text: str) -> str:
    """Return the words of `text` with one space between them."""
    return " ".join(text.split())


def join_as_sentence(items: Sequence[str], limit: int = 4) -> str:
    """Join items as in a sentence: "a, b and c", or past the limit "a, b and 3 more"."""
    if len(items) > limit + 1:
        items = [*items[:limit], f"{len(items) - limit} more"]
    if not items:
        return ""
    all_but_last = ", ".join(items[:-1])
    if all_but_last and items[-1]:
        return f"{all_but_last} and {items[-1]}"
    return all_but_last + items[-1]


# Names made from titles


@lru_cache(maxsize=1024)  # most headings are a section's name
def anchor(heading: str) -> str:
    """Return the fragment with which GitHub links to a heading."""
    kept = _NOT_ASCII_WORD.sub(_in_anchor, plain(heading).lower())
    return kept.replace(" ", "-")


def _in_anchor(match: re.Match[str]) -> str:
    character = match[0]
    if character in "-_" or _is_word_character(character):
        return character
    return ""


def slug(title: str, limit: int = 60) -> str:
    """Return lower-case words joined by hyphens, in the title's own script, cut at a word's end."""
    decomposed = unicodedata.normalize("NFKD", _APOSTROPHE.sub("", title)).lower()
    unaccented = unicodedata.normalize("NFC", _ACCENT_ON_LATIN_LETTER.sub("", decomposed))
    words = _NOT_ASCII_WORD.sub(_in_slug, unaccented).split()
    whole = "-".join(words)
    if len(whole) <= limit:
        return whole
    words_that_fit = whole[: limit + 1].rpartition("-")[0]
    if words_that_fit:
        return words_that_fit
    return whole[:limit]


def _in_slug(match: re.Match[str]) -> str:
    character = match[0]
    if _is_word_character(character):
        return character
    return " "


def _is_word_character(character: str) -> bool:
    """Return whether Unicode counts it as a letter, a combining mark or a number."""
    return unicodedata.category(character)[0] in "LMN"
