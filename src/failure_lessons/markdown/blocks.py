"""Find the headings, code fences and comments of a Markdown page, by line number.

Mistune's block grammar finds them. Its tokens carry no position, so a subclass of its parser notes
the lines of each block as it goes. We depart from CommonMark where that would lose a lesson:

- A fence or a comment that never closes is read as prose, and does not swallow the page.
- Quotes, lists and HTML other than comments are not entered. A heading inside one never starts a
  lesson, and mistune 3.4.0 would pull a heading that directly follows a quote into the quote.
- An underline makes a heading only of a single line that looks like a title.

Lines are counted from 0 throughout.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import ClassVar, NamedTuple

from mistune import BlockParser, BlockState

#: A fence that opens on the line of its list item, as in "1. ```sh".
_FENCE_IN_ITEM = (
    r"^(?P<item> {0,3}(?:[-*+]|\d{1,9}[.)]) {1,4})"
    r"(?P<item_fence>`{3,}+(?=[^`\n]*$)|~{3,}+).*$"
)
#: CommonMark lets a closing fence be indented this far.
_MAX_FENCE_INDENT = 3
_NOT_A_TITLE = re.compile(
    r"""
    [ ]{4} | \t                  # indented code
    | \s* [-*+][ ]               # a list item
    | \s* [>|#<\\]               # a quote, a table, a heading, HTML or an escape
    | \s* (?:[-*_=][ ]*){3,} $   # a ruler
    """,
    re.VERBOSE,
)


class Heading(NamedTuple):
    """A heading. It takes one line, or two if it is underlined."""

    start: int
    #: The line after it.
    end: int
    level: int
    text: str


@dataclass
class Page:
    """The lines of a page, and where its blocks are."""

    lines: Sequence[str]
    headings: list[Heading] = field(default_factory=list)
    fences: list[range] = field(default_factory=list)
    comments: list[range] = field(default_factory=list)
    #: Lines that open a fence or a comment which never closes.
    unclosed: list[int] = field(default_factory=list)

    @cached_property
    def fenced(self) -> frozenset[int]:
        """The lines of all code fences."""
        return frozenset().union(*self.fences)

    @cached_property
    def hidden(self) -> frozenset[int]:
        """The lines of all code fences and comments."""
        return self.fenced.union(*self.comments)

    def end_of(self, heading: Heading) -> int:
        """Return the line after everything that stands under a heading."""
        for other in self.headings:
            if other.start > heading.start and other.level <= heading.level:
                return other.start
        return len(self.lines)

    def has_prose(self, start: int) -> bool:
        """Return whether there is any text besides headings, fences and comments."""
        headings = {heading.start for heading in self.headings}
        for number in range(start, len(self.lines)):
            if self.lines[number].strip() and number not in self.hidden and number not in headings:
                return True
        return False

    def prose(self, start: int = 0, end: int | None = None) -> list[tuple[int, str]]:
        """Return the numbered lines that are outside fences and comments."""
        if end is None:
            end = len(self.lines)
        lines, hidden = self.lines, self.hidden
        return [(number, lines[number]) for number in range(start, end) if number not in hidden]


def scan(lines: Sequence[str], skip: int = 0) -> Page:
    """Find the blocks of `lines`, leaving out the first `skip` (the front matter)."""
    page = Page(lines)
    # Most prevention rules are one plain line, which is not worth starting a parser for.
    is_one_plain_line = len(lines) == 1 and lines[0][:1].isalpha()
    if not is_one_plain_line:
        _PageParser(page, skip).run()
    return page


class _PageParser(BlockParser):
    """Mistune's block parser, which adds each block that it meets to a `Page`.

    Mistune calls `parse_NAME` when the rule NAME matches. The method returns the offset after the
    block, or None if the line is only prose.
    """

    SPECIFICATION: ClassVar[dict[str, str]] = {
        **BlockParser.SPECIFICATION,
        "fence_in_item": _FENCE_IN_ITEM,
    }
    DEFAULT_RULES = (  # type: ignore[assignment]
        "fenced_code",
        "fence_in_item",
        "atx_heading",
        "setex_heading",
        "raw_html",
    )

    def __init__(self, page: Page, first_line: int) -> None:
        super().__init__()
        self._page = page
        self._after_last_block = first_line
        self._line_offsets = [0, *accumulate(len(line) + 1 for line in page.lines)]
        # A search for a closer that failed once will fail again further down. Remembering that
        # keeps a page full of unclosed openers from taking quadratic time.
        self._shortest_unclosed_fence: dict[tuple[str, int], int] = {}
        self._has_unclosed_comment = False

    def run(self) -> None:
        """Try the rules at the start of each line that is in no block.

        Mistune's own loop also searches through every paragraph, which takes most of its time.
        """
        state = BlockState()
        # Mistune ends an unclosed block at the end of the text. With an extra blank line there,
        # no closed block ends at that offset.
        state.process("\n".join([*self._page.lines, "", ""]))
        rules = self.compile_sc()
        for number, line in enumerate(self._page.lines):
            if not line or line[0].isalpha() or number < self._after_last_block:
                continue  # no block starts with a letter
            state.cursor = self._line_offsets[number]
            if match := rules.match(state.src, state.cursor):
                self.parse_method(match, state)

    def parse_fenced_code(self, match: re.Match[str], state: BlockState) -> int | None:
        """Record a code fence."""
        fence = match["fenced_2"]
        if fence[0] == "`" and "`" in match["fenced_3"]:
            return None  # a code span, such as ```code```
        end = None
        if self._may_close(fence, _MAX_FENCE_INDENT):
            end = super().parse_fenced_code(match, state)
        if end is None or end == state.cursor_max:
            return self._add_unclosed_fence(match, fence, _MAX_FENCE_INDENT)
        return self._add_block(self._page.fences, match, end)

    def parse_fence_in_item(self, match: re.Match[str], state: BlockState) -> int:
        """Record a fence that opens a list item. Its closer is indented with the item's text."""
        fence = match["item_fence"]
        indent = len(match["item"]) + _MAX_FENCE_INDENT
        closer = None
        if self._may_close(fence, indent):
            pattern = rf"(?m)^ {{0,{indent}}}{fence[0]}{{{len(fence)},}}+[ \t]*$"
            closer = re.compile(pattern).search(state.src, match.end())
        if closer is None:
            return self._add_unclosed_fence(match, fence, indent)
        return self._add_block(self._page.fences, match, closer.end())

    def parse_raw_html(self, match: re.Match[str], state: BlockState) -> int | None:
        """Record a comment. Other HTML is prose."""
        if match[0].strip() != "<!--":
            return None
        number = self._line_at(match.start())
        if "-->" in self._page.lines[number]:  # mistune would miss the end of `<!-->`
            return self._add_block(self._page.comments, match, match.end())
        end = None
        if not self._has_unclosed_comment:
            end = super().parse_raw_html(match, state)
        if end is None or end == state.cursor_max:
            self._has_unclosed_comment = True
            return self._add_unclosed(match)
        return self._add_block(self._page.comments, match, end)

    def parse_atx_heading(self, match: re.Match[str], state: BlockState) -> int:
        """Record a heading that starts with hashes."""
        number = self._line_at(match.start())
        title = _without_closing_hashes(match["atx_2"])
        heading = Heading(number, number + 1, len(match["atx_1"]), title)
        self._page.headings.append(heading)
        return self._end_block(number)

    def parse_setex_heading(self, match: re.Match[str], state: BlockState) -> int | None:
        """Record a heading that is underlined with `=` or `-`."""
        number = self._line_at(match.start())
        underline = match[0].strip()
        is_mixed = len(set(underline)) > 1
        if is_mixed or not self._may_be_title(number - 1):
            return None
        # Under a section's only line, `---` is meant as the ruler between two lessons.
        if underline == "---" and self._opens_section(number - 1):
            return None
        level = {"=": 1, "-": 2}[underline[0]]
        title = self._page.lines[number - 1].strip()
        self._page.headings.append(Heading(number - 1, number + 1, level, title))
        return self._end_block(number)

    def _may_be_title(self, number: int) -> bool:
        """Return whether a line is plain text that starts a paragraph."""
        lines = self._page.lines
        if number < self._after_last_block:
            return False
        if not lines[number].strip() or _NOT_A_TITLE.match(lines[number]):
            return False
        return number == self._after_last_block or not lines[number - 1].strip()

    def _opens_section(self, number: int) -> bool:
        """Return whether a line is the first text below a heading of level 2 or deeper."""
        if not self._page.headings:
            return False
        above = self._page.headings[-1]
        lines_between = self._page.lines[above.end : min(number, above.end + 3)]
        return above.level > 1 and not any(lines_between)

    def _may_close(self, fence: str, indent: int) -> bool:
        shortest = self._shortest_unclosed_fence.get((fence[0], indent))
        return shortest is None or len(fence) < shortest

    def _add_unclosed_fence(self, opener: re.Match[str], fence: str, indent: int) -> int:
        if self._may_close(fence, indent):
            self._shortest_unclosed_fence[fence[0], indent] = len(fence)
        return self._add_unclosed(opener)

    def _add_unclosed(self, opener: re.Match[str]) -> int:
        number = self._line_at(opener.start())
        self._page.unclosed.append(number)
        return self._line_offsets[number + 1]

    def _add_block(self, blocks: list[range], opener: re.Match[str], end: int) -> int:
        """Add the lines from `opener` up to the offset `end` to `blocks`."""
        first = self._line_at(opener.start())
        last = self._line_at(end - 1)
        blocks.append(range(first, last + 1))
        return self._end_block(last)

    def _end_block(self, last_line: int) -> int:
        """Note where a block ends, and return the offset of the next line."""
        self._after_last_block = last_line + 1
        return self._line_offsets[last_line + 1]

    def _line_at(self, offset: int) -> int:
        return bisect_right(self._line_offsets, offset) - 1


@lru_cache(maxsize=1024)  # the same few section names head every lesson, and share one string
def _without_closing_hashes(title: str) -> str:
    """Return `Title` for ` Title ##`. Mistune's own way is quadratic on a long run of spaces."""
    title = title.rstrip()
    without_hashes = title.rstrip("#")
    if without_hashes.endswith((" ", "\t")):
        return without_hashes.strip()
    return title.strip()
