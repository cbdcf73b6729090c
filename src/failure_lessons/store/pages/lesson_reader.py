"""Read the lessons of a page. `layout` finds where their parts are, and this module reads them."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping, Sequence

from failure_lessons.languages.file_kinds import looks_like_test
from failure_lessons.markdown import inline
from failure_lessons.store.lesson import (
    Confidence,
    Detector,
    Field,
    Layout,
    Lesson,
    Reference,
    Section,
    Slot,
    is_blank,
)
from failure_lessons.store.pages.detectors import read_detectors
from failure_lessons.store.pages.document import Document
from failure_lessons.store.pages.escapes import unescape
from failure_lessons.store.pages.labels import bullet_of
from failure_lessons.store.pages.layout import LessonPlace, find_lessons
from failure_lessons.store.pages.references import read_code, read_tests
from failure_lessons.store.pages.rule import read_rule
from failure_lessons.store.pages.stamp import STAMP, read_stamp
from failure_lessons.store.pages.status import read_lesson_status
from failure_lessons.store.pages.titles import Title, split_title
from failure_lessons.store.pages.vocabulary import read_confidence


def read_lessons(document: Document) -> tuple[Lesson, ...]:
    """Return the lessons, from the top of the page down."""
    places = find_lessons(document.page, is_topic=document.is_topic)
    is_alone = len(places) == 1
    return tuple(_read_lesson(document, place, is_alone=is_alone) for place in places)


def _read_lesson(document: Document, place: LessonPlace, *, is_alone: bool) -> Lesson:
    layout = place.layout
    sections = {name: _slot_text(document, slot) for name, slot in layout.sections.items()}
    fields = _read_fields(document, layout)
    title = split_title(place.heading.text, fields.get(Field.ID))

    rule_markdown = None
    rule = None
    if not is_blank(sections.get(Section.RULE, "")):
        rule_markdown = read_rule(sections[Section.RULE])
    if rule_markdown:
        rule = inline.plain(rule_markdown)

    # On a page of several lessons, front matter speaks only for those that give no status.
    page_status = ""
    if is_alone or Section.STATUS not in sections:
        page_status = document.front_matter.status
    status = read_lesson_status(document.page, layout, sections, page_status)

    stamp_line = ""
    if layout.stamp is not None:
        stamp_line = document.text.lines[layout.stamp]
    format_version, fingerprints = read_stamp(stamp_line)

    folder = posixpath.dirname(document.path)
    code = read_code(_section_prose(document, layout, Section.CODE), folder)
    detectors: tuple[Detector, ...] = ()
    if Field.DETECTOR in fields:
        detectors = read_detectors(_field_markdown(document, layout.fields[Field.DETECTOR]), code)
    return Lesson(
        id=_lesson_id(fields, title),
        title=inline.plain(title.text),
        path=document.path,
        anchor=document.anchors[place.heading.start],
        heading=title.text,
        sections=sections,
        fields=fields,
        status=status.status,
        unclear_status_line=status.unclear_line,
        confidence=_confidence(sections, fields),
        rule_markdown=rule_markdown,
        rule=rule,
        code=code,
        tests=_linked_tests(document, layout, code),
        fingerprints=fingerprints,
        format=format_version,
        layout=layout,
        detectors=detectors,
    )


def _slot_text(document: Document, slot: Slot) -> str:
    """Return the Markdown of a section or a field, without its heading or label."""
    end = document.content_end(slot.body, slot.end)
    if not slot.label:
        text = "\n".join(map(str.rstrip, document.text.lines[slot.body : end]))
        if "\\" not in text:  # nothing in it is escaped
            return text.strip("\n")

    is_list_item = bool(bullet_of(slot.label))
    lines = []
    for number in range(slot.body, end):
        line = document.text.lines[number]
        if slot.label and number == slot.body:
            lines.append(line.removeprefix(slot.label).strip())
            continue
        if slot.label and STAMP.match(line):
            continue
        if number not in document.page.hidden:
            line = unescape(line)
        if is_list_item:
            line = line.removeprefix("  ")
        lines.append(line.rstrip())
    return "\n".join(lines).strip("\n")


def _field_markdown(document: Document, slot: Slot) -> str:
    """Return a field's value, which is the first paragraph after its label."""
    return _slot_text(document, slot).partition("\n\n")[0]


def _read_fields(document: Document, layout: Layout) -> dict[Field, str]:
    """Return a lesson's own fields as plain text, on top of the front matter's defaults."""
    fields = dict(document.front_matter.defaults)
    for name, slot in layout.fields.items():
        first_paragraph = _field_markdown(document, slot)
        if not is_blank(first_paragraph):
            fields[name] = inline.plain(first_paragraph)
            if name is Field.APPLIES_TO:
                fields[name] = _with_spaced_paths_quoted(first_paragraph)
    if document.front_matter.problem:  # it may have said that the page is sensitive
        fields[Field.SENSITIVITY] = "unknown"
    return fields


def _with_spaced_paths_quoted(markdown: str) -> str:
    """Return plain text in which a code span with a space keeps its backticks, to stay one path."""
    line = ""
    for text, is_code in inline.pieces(inline.one_line(markdown)):
        if is_code and " " in text and ", " not in text:
            text = inline.code(text)
        line += text
    return inline.one_line(line)


def _lesson_id(fields: Mapping[Field, str], title: Title) -> str:
    """Return the ID field, or else the ID in the heading, or else one made from the title."""
    if stated := fields.get(Field.ID):
        return stated
    if title.id:
        return title.id
    return inline.slug(inline.plain(title.text)) or "untitled"


def _confidence(sections: Mapping[Section, str], fields: Mapping[Field, str]) -> Confidence | None:
    """Return the confidence that opens the root cause, or else the one in the field."""
    if confidence := read_confidence(sections.get(Section.ROOT_CAUSE, "")):
        return confidence
    return read_confidence(fields.get(Field.CONFIDENCE, ""))


def _section_prose(document: Document, layout: Layout, section: Section) -> list[tuple[int, str]]:
    """Return a section's numbered lines, without fences, comments and its label."""
    slot = layout.sections.get(section)
    if slot is None:
        return []
    lines = document.page.prose(slot.body, slot.end)
    if slot.label:
        number, first_line = lines[0]
        lines[0] = (number, first_line.removeprefix(slot.label))
    return lines


def _linked_tests(
    document: Document, layout: Layout, code: Sequence[Reference]
) -> tuple[Reference, ...]:
    """Return the tests under Related tests. A hand-written lesson may name them elsewhere."""
    if Section.TESTS not in layout.sections:
        if mentioned := _mentioned_tests(document, layout):
            return mentioned
        return tuple(file for file in code if looks_like_test(file.path))

    folder = posixpath.dirname(document.path)
    listed = read_tests(_section_prose(document, layout, Section.TESTS), folder)
    is_ours = layout.stamp is not None
    if is_ours or all(test.name for test in listed):
        return listed

    # Where the list gives only a file, the prose may name the tests in it.
    mentioned = _mentioned_tests(document, layout)
    tests = []
    for entry in listed:
        in_file = [test for test in mentioned if test.name and test.path == entry.path]
        if in_file and not entry.name:
            tests += in_file
        else:
            tests.append(entry)
    return tuple(tests)


def _mentioned_tests(document: Document, layout: Layout) -> tuple[Reference, ...]:
    """Return the tests that the prose of Verification and Status names."""
    prose = _section_prose(document, layout, Section.VERIFICATION)
    prose += _section_prose(document, layout, Section.STATUS)
    return read_tests(prose, posixpath.dirname(document.path), strict=True)
