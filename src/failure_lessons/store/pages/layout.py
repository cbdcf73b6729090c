"""Find the lessons on a page, and the lines of their sections and fields.

People put lessons at any heading level, so a lesson is known by what it contains. A heading is a
lesson's title if it has our stamp, an ID field, or sections that tell of a failure:

    ## Two boats in one berth          ## Two boats in one berth

    ### Root cause                     **Root cause:** ...
    ### Fix                            **Fix:** ...
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from failure_lessons.markdown.blocks import Heading, Page
from failure_lessons.store.lesson import Field, Layout, Section, Slot
from failure_lessons.store.pages.labels import labels
from failure_lessons.store.pages.stamp import STAMP
from failure_lessons.store.pages.titles import split_title
from failure_lessons.store.pages.vocabulary import field_named, section_named, sections_in

#: "Context" and "Status" also head design notes. One of these makes it an account of a failure.
_FAILURE_SECTIONS = frozenset(
    {
        Section.WHAT_HAPPENED,
        Section.SYMPTOM,
        Section.ASSUMPTION,
        Section.ROOT_CAUSE,
        Section.FIX,
        Section.RULE,
    }
)
_ABOUT_THE_FORMAT = re.compile(r"(?i)\b(?:template|schema|sections|format|structure|how to)\b")


@dataclass(frozen=True)
class LessonPlace:
    """A lesson's title, and where its parts are."""

    heading: Heading
    layout: Layout


@dataclass
class OutlineNode:
    """A heading with the headings below it."""

    heading: Heading
    #: The line after everything below it.
    end: int
    children: list[OutlineNode] = field(default_factory=list)

    @property
    def own_lines(self) -> range:
        """The lines between the heading and its first sub-heading."""
        if self.children:
            return range(self.heading.end, self.children[0].heading.start)
        return range(self.heading.end, self.end)


def find_lessons(page: Page, *, is_topic: bool) -> list[LessonPlace]:
    """Return where each lesson of a page is. `is_topic` is false for the README and the indexes."""
    return _lessons_among(page, outline(page), is_topic)


def outline(page: Page) -> list[OutlineNode]:
    """Return the page's headings as trees."""
    roots: list[OutlineNode] = []
    ancestors: list[OutlineNode] = []
    for heading in page.headings:
        while ancestors and ancestors[-1].heading.level >= heading.level:
            ancestors.pop().end = heading.start
        node = OutlineNode(heading, len(page.lines))
        if ancestors:
            ancestors[-1].children.append(node)
        else:
            roots.append(node)
        ancestors.append(node)
    return roots


def _lessons_among(page: Page, nodes: list[OutlineNode], is_topic: bool) -> list[LessonPlace]:
    """Return the lessons at or below these headings. In doubt, the deeper heading is the title."""
    lessons = []
    for node in nodes:
        layout = _read_layout(page, node)
        if _is_surely_lesson(page, node, layout):
            lessons.append(LessonPlace(node.heading, layout))
        elif deeper := _lessons_among(page, node.children, is_topic):
            lessons += deeper
        elif _passes_for_lesson(page, node, layout, is_topic):
            lessons.append(LessonPlace(node.heading, layout))
    return lessons


def _is_surely_lesson(page: Page, node: OutlineNode, layout: Layout) -> bool:
    """Return whether a heading is a lesson's title, whatever else stands below it."""
    if layout.stamp is not None:
        return True
    if page.comments and any(_stamp_line(page, child) is not None for child in node.children):
        return False  # it is the page's title, over a lesson called "Speed and impact" or the like
    if _is_declared(layout):
        return True
    headed_sections = [slot for slot in layout.sections.values() if not slot.label]
    if len(headed_sections) < 3 or not _tells_of_failure(layout):
        return False
    # A title such as "Fix #12" reads like a section, but a section has no ID of its own.
    for child in node.children:
        if child.children and _is_declared(_read_layout(page, child)):
            return False
    return True


def _passes_for_lesson(page: Page, node: OutlineNode, layout: Layout, is_topic: bool) -> bool:
    """Return whether a heading with no lesson below it is a lesson's title."""
    title = node.heading.text
    named = sections_in(title)
    if named.sections and not named.is_shared:
        return False
    if _tells_of_failure(layout):
        return is_topic or not _ABOUT_THE_FORMAT.search(title)
    # Outside a topic file, a heading such as "FL-007: ..." with no sections is only a summary.
    body = page.lines[node.heading.end : node.end]
    has_body = any(map(str.strip, body))
    return is_topic and has_body and split_title(title).declared


def _is_declared(layout: Layout) -> bool:
    """Return whether it has our stamp, or an ID and a section."""
    if layout.stamp is not None:
        return True
    return Field.ID in layout.fields and bool(layout.sections)


def _tells_of_failure(layout: Layout) -> bool:
    return len(layout.sections) >= 2 and not _FAILURE_SECTIONS.isdisjoint(layout.sections)


def _read_layout(page: Page, node: OutlineNode) -> Layout:
    """Return the parts that stand below a heading, as if it were a lesson's title."""
    section_level = _section_level(node)
    fields: dict[Field, Slot] = {}
    labelled_sections: dict[Section, Slot] = {}
    for lines in _lines_with_labels(node, has_section_headings=section_level is not None):
        for label, slot in labels(page, lines.start, lines.stop):
            if name := field_named(label):
                fields.setdefault(name, slot)
            elif section := section_named(label):
                labelled_sections.setdefault(section, slot)
    # A section's own heading counts before a label, and a label before a shared heading.
    sections = _shared_headings(node) | labelled_sections | _own_headings(page, node)
    return Layout(
        start=node.heading.start,
        body=node.heading.end,
        end=node.end,
        level=node.heading.level,
        section_level=section_level,
        sections=sections,
        fields=fields,
        stamp=_stamp_line(page, node),
    )


def _section_level(node: OutlineNode) -> int | None:
    """Return the level of the first sub-heading that names a section."""
    for child in node.children:
        if sections_in(child.heading.text).sections:
            return child.heading.level
    return None


def _lines_with_labels(node: OutlineNode, *, has_section_headings: bool) -> list[range]:
    """Return where labels count: below the title, and below headings such as "Metadata"."""
    ranges = [node.own_lines]
    if not has_section_headings:
        return ranges  # labels under its sub-headings belong to lessons further down
    for child in node.children:
        if sections_in(child.heading.text).is_shared:
            ranges.append(child.own_lines)
    return ranges


def _own_headings(page: Page, node: OutlineNode) -> dict[Section, Slot]:
    """Return the sections that have a heading to themselves.

    Of two headings for one section the first counts, unless only the second has our name for it.
    """
    slots: dict[Section, Slot] = {}
    for child in node.children:
        heading = child.heading
        named = sections_in(heading.text)
        if named.is_shared:
            continue
        (section,) = named.sections
        first = slots.get(section)
        if first is None or (heading.text == section and section not in page.lines[first.start]):
            slots[section] = Slot(heading.start, child.end, heading.end)
    return slots


def _shared_headings(node: OutlineNode) -> dict[Section, Slot]:
    """Return the sections under headings such as "Fix and verification"."""
    slots: dict[Section, Slot] = {}
    for child in node.children:
        heading = child.heading
        named = sections_in(heading.text)
        if not named.is_shared:
            continue
        for section in named.sections:
            slots.setdefault(section, Slot(heading.start, child.end, heading.end, shared=True))
    return slots


def _stamp_line(page: Page, node: OutlineNode) -> int | None:
    for number in node.own_lines:
        if STAMP.match(page.lines[number]) and number not in page.fenced:
            return number
    return None
