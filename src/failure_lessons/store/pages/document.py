"""A Markdown file in the directory of lessons.

Most commands find all that they need of a page in the cache, so each parser is imported only when
a page must really be parsed.
"""

from __future__ import annotations

import posixpath
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from failure_lessons.markdown.text import RULER, Text
from failure_lessons.store.lesson import Lesson

if TYPE_CHECKING:
    from failure_lessons.markdown.blocks import Page
    from failure_lessons.markdown.tables import Table
    from failure_lessons.store.pages.front_matter import FrontMatter

README = "README.md"
INDEX = "lessons-index.md"
TEST_MAP = "testing-and-verification.md"
#: The files that every lessons folder has. They may hold lessons, but new ones go elsewhere.
STANDARD_FILES = (README, INDEX, TEST_MAP)


@dataclass(frozen=True)
class Document:
    """A Markdown file. It is parsed on first use, and an edit gives a new `Document`."""

    #: From the repository's root.
    path: str
    text: Text

    @cached_property
    def front_matter(self) -> FrontMatter:
        """What the top of the page says about its lessons."""
        from failure_lessons.store.pages.front_matter import read_front_matter

        return read_front_matter(self.text.lines)

    @cached_property
    def page(self) -> Page:
        """The headings, fences and comments below the front matter."""
        from failure_lessons.markdown.blocks import scan

        return scan(self.text.lines, self.front_matter.lines)

    @cached_property
    def lessons(self) -> tuple[Lesson, ...]:
        """The lessons, from the top of the page down."""
        from failure_lessons.store.pages.lesson_reader import read_lessons

        return read_lessons(self)

    @cached_property
    def tables(self) -> list[Table]:
        """The tables, from the top of the page down."""
        from failure_lessons.markdown.tables import tables

        return list(tables(self.page))

    @cached_property
    def anchors(self) -> Mapping[int, str]:
        """Each heading's fragment on GitHub, by line. Repeats are numbered: `fix`, `fix-1`."""
        from failure_lessons.markdown import inline

        seen: dict[str, int] = {}
        anchors = {}
        for heading in self.page.headings:
            name = inline.anchor(heading.text)
            repeats = seen.get(name, 0)
            seen[name] = repeats + 1
            if repeats:
                name = sys.intern(f"{name}-{repeats}")
            anchors[heading.start] = name
        return anchors

    @cached_property
    def ignore_lines(self) -> list[tuple[int, str]]:
        """The numbered lines that may hold a comment which silences a finding."""
        found = []
        for number, line in self.text.lines_with("lessons:ignore"):
            if number not in self.page.fenced:
                found.append((number, line))
        return found

    @property
    def is_topic(self) -> bool:
        """Whether it is a file for lessons, as opposed to the README or an index."""
        name = posixpath.basename(self.path).lower()
        return name not in map(str.lower, STANDARD_FILES)

    @cached_property
    def lost_lesson_line(self) -> int | None:
        """The line, from 1, of a lesson that we wrote and that the page no longer shows as one.

        A broken title or a stray fence above it does that. The lesson's stamp is still there.
        """
        from failure_lessons.store.pages.stamp import STAMP

        claimed = {lesson.layout.stamp for lesson in self.lessons}
        for number, line in self.text.lines_with("<!-- lessons:format"):
            stamp = STAMP.match(line)
            if stamp and stamp["prints"] and number not in claimed:
                return number + 1
        return None

    def source(self, lesson: Lesson) -> str:
        """Return a lesson's own Markdown."""
        start = lesson.layout.start
        end = self.content_end(start, lesson.layout.end)
        return "\n".join(self.text.lines[start:end])

    def content_end(self, start: int, end: int) -> int:
        """Return `end`, moved up past blank lines and the rulers that divide lessons."""
        while end > start:
            last_line = self.text.lines[end - 1]
            if last_line.strip() and not RULER.match(last_line):
                break
            end -= 1
        return end

    def splice(self, start: int, end: int, lines: Sequence[str]) -> Document:
        """Return the document with `lines` in place of its lines from `start` up to `end`."""
        return replace(self, text=self.text.splice(start, end, lines))
