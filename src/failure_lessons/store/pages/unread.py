"""Notice text that looks like a lesson but was not read as one, so that `check` can say why."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable
from typing import NamedTuple

from failure_lessons.markdown.blocks import Heading
from failure_lessons.store.lesson import Layout, Section
from failure_lessons.store.pages.document import Document
from failure_lessons.store.pages.vocabulary import section_named

_LINE_WITH_NAME = re.compile(
    r"""
    [\s#*_>|\d.-]*+ (?:<h\d>)?    # any markup or number
    (?P<name>[A-Za-z ]{3,40})
    (?: [:*_<|] | \s*$ )          # the name is a label, or all that the line says
    """,
    re.VERBOSE,
)
_ABOUT_THE_FORMAT = re.compile(
    r"(?i)\b(?:template|schema|sections|structure|how to|(?:lesson|entry) format)\b"
)
#: Design notes also have a Context and a Status. One of these tells of a failure.
_FAILURE_SECTIONS = {Section.ROOT_CAUSE, Section.RULE, Section.SYMPTOM, Section.WHAT_HAPPENED}
_MIN_SECTIONS = 3
_MIN_TITLE_WORDS = 4


class UnreadLesson(NamedTuple):
    """Where such text starts, counted from 1, and why it was not read."""

    line: int
    cause: str


def unread_lesson(document: Document) -> UnreadLesson | None:
    """Return the first place outside the lessons where three or more sections are named."""
    page = document.page
    in_lessons: set[int] = set()
    for lesson in document.lessons:
        in_lessons.update(range(lesson.layout.start, lesson.layout.end))
    for heading in page.headings:
        if heading.start not in in_lessons and _ABOUT_THE_FORMAT.search(heading.text):
            return None

    # Sections in a fence are a template, unless the fence is all that the page holds.
    is_all_fenced = not _has_prose(document)
    if is_all_fenced:
        lines = list(enumerate(page.lines))
    else:
        lines = page.prose(document.front_matter.lines)
    named = _named_sections(lines, skipped=in_lessons)
    if len(named) < _MIN_SECTIONS or _FAILURE_SECTIONS.isdisjoint(named):
        return None

    first_line = min(named.values())
    if is_all_fenced:
        cause = "it is inside a code fence"
    elif _has_title_above(first_line, page.headings):
        cause = "its sections are not headings below its title, or bold labels"
    else:
        cause = "it has no title"
    return UnreadLesson(first_line + 1, cause)


def prose_outside_lessons(document: Document) -> list[Heading]:
    """Return the headings over text that may have been meant as a lesson, and is none.

    Beside lessons, that is a heading on their level with as many words as a title has.
    """
    levels = {lesson.layout.level for lesson in document.lessons}
    titles = {lesson.layout.start for lesson in document.lessons}
    found = []
    for heading in document.page.headings:
        if heading.start in titles or heading.level not in levels:
            continue
        is_like_title = len(heading.text.split()) >= _MIN_TITLE_WORDS
        if not is_like_title or _ABOUT_THE_FORMAT.search(heading.text):
            continue
        end = document.page.end_of(heading)
        if any(_overlaps(lesson.layout, heading.start, end) for lesson in document.lessons):
            continue
        if any(line.strip() for _, line in document.page.prose(heading.end, end)):
            found.append(heading)
    return found


def holds_no_lesson(document: Document) -> bool:
    """Return whether a topic file has text, and no lesson. A template is not expected to."""
    if document.lessons or not document.is_topic or not _has_prose(document):
        return False
    titles = [heading.text for heading in document.page.headings[:1]]
    return not _ABOUT_THE_FORMAT.search(" ".join([posixpath.basename(document.path), *titles]))


def _overlaps(layout: Layout, start: int, end: int) -> bool:
    return layout.start < end and start < layout.end


def _has_prose(document: Document) -> bool:
    return document.page.has_prose(document.front_matter.lines)


def _named_sections(lines: Iterable[tuple[int, str]], skipped: set[int]) -> dict[Section, int]:
    """Return the sections that these lines name, each with the first line that does."""
    named: dict[Section, int] = {}
    for number, line in lines:
        if number in skipped:
            continue
        found = _LINE_WITH_NAME.match(line)
        if found and (section := section_named(found["name"])):
            named.setdefault(section, number)
    return named


def _has_title_above(line: int, headings: Iterable[Heading]) -> bool:
    """Return whether a heading above the line is something other than a section's name."""
    return any(heading.start < line and not section_named(heading.text) for heading in headings)
