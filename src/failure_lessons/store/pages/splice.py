"""Edit a lesson by replacing its own lines. Every other byte of the file stays as it was.

    document = apply_edit(document, lesson, Edit(fields={Field.PROOF: "proven at HEAD"}))

A new section or field is written in the style of those that the lesson has, in the usual order.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from failure_lessons.errors import LessonsError
from failure_lessons.markdown.blocks import Heading
from failure_lessons.markdown.inline import one_line
from failure_lessons.markdown.text import RULER, tidy
from failure_lessons.store.lesson import FORMAT, Field, Lesson, Section, Slot
from failure_lessons.store.pages.block_edits import insert_block, section_level
from failure_lessons.store.pages.document import Document
from failure_lessons.store.pages.escapes import escape
from failure_lessons.store.pages.labels import LABEL, bullet_of
from failure_lessons.store.pages.stamp import stamp
from failure_lessons.store.pages.titles import split_title

_Part = TypeVar("_Part", Section, Field)
_SUBHEADING = re.compile(r" {0,3}#{2,6} ")
#: The definition of a link or a footnote, or a comment that silences a finding.
_SERVES_THE_PAGE = re.compile(r" {0,3}(?:\[[^\]]+\]: |<!-- *lessons:ignore)")
#: Indented code, a fence, a list or a quote, none of which can start after a label on its line.
_NEEDS_OWN_LINE = re.compile(r"\s|```|~~~|[-*+>] |\d+\. ")


@dataclass(frozen=True)
class Edit:
    """New Markdown for parts of a lesson. An empty field is removed."""

    title: str | None = None
    fields: Mapping[Field, str] = field(default_factory=dict)
    sections: Mapping[Section, str] = field(default_factory=dict)
    #: The fingerprints for the lesson's stamp; None leaves it as it is.
    generated: frozenset[str] | None = None


def apply_edit(document: Document, lesson: Lesson, edit: Edit) -> Document:
    """Return the document with one of its lessons edited."""
    if lesson.format > FORMAT:
        raise LessonsError(
            f"{lesson.id} is in format {lesson.format}, which this version cannot write. "
            "Upgrade failure-lessons."
        )
    editor = _LessonEditor(document, lesson)
    fields = dict(edit.fields)
    if edit.title is not None and edit.title != lesson.heading:
        editor.set_title(edit.title)
        if editor.lesson.id != lesson.id:
            fields[Field.ID] = lesson.id  # it came from the old title, and must not change
    for name, value in fields.items():
        editor.set_field(name, one_line(tidy(value)))
    for section, text in edit.sections.items():
        editor.set_section(section, tidy(text))
    if edit.generated is not None and edit.generated != lesson.fingerprints:
        editor.set_stamp(edit.generated)
    return editor.document


def insert_lessons(document: Document, new: Mapping[str, Sequence[str]]) -> Document:
    """Return the document with the lines of new lessons, which are given by their IDs, in ID order.

    Two branches that each appended a lesson would both change the file's end, and conflict.
    """
    inserted: dict[tuple[int, int], list[str]] = {}
    appended: list[str] = []
    for lesson_id in sorted(new):
        follower = next((lesson for lesson in document.lessons if lesson.id > lesson_id), None)
        if follower:
            start = follower.layout.start
            inserted.setdefault((start, start), []).extend([*new[lesson_id], ""])
        else:
            appended += ["", *new[lesson_id]]
    if appended:
        end = len(document.text.lines)
        if document.lessons:
            end = document.lessons[-1].layout.end
        document = insert_block(document, document.content_end(0, end), appended[1:])
    return replace(document, text=document.text.splice_all(inserted))


def replace_lesson(document: Document, lesson: Lesson, lines: Sequence[str]) -> Document:
    """Return the document with `lines` in place of a whole lesson."""
    layout = lesson.layout
    return document.splice(layout.start, document.content_end(layout.start, layout.end), lines)


class _LessonEditor:
    """One lesson under edit. The page is read again after each change, as its lines have moved."""

    def __init__(self, document: Document, lesson: Lesson) -> None:
        self.document = document
        self.lesson = lesson

    def set_title(self, title: str) -> None:
        """Replace the title, and keep any number or ID around it."""
        start = self.lesson.layout.start
        heading = self._heading_at(start)
        old = split_title(heading.text, self.lesson.fields.get(Field.ID))
        # An empty heading has no text to look for, so the title goes where its space is.
        before, _, after = self.document.text.lines[start].rpartition(heading.text or " ")
        self._splice(start, start + 1, [f"{before}{old.prefix}{title}{old.suffix}{after}"])

    def set_field(self, name: Field, value: str) -> None:
        """Replace or add a field, or remove it if `value` is empty."""
        slot = self.lesson.layout.fields.get(name)
        if slot and value:
            self._splice(slot.start, self._field_end(slot), [f"{slot.label} {value}"])
        elif slot:
            self._splice(slot.start, self._field_end(slot), [])
        elif value:
            self._add_field(name, value)

    def set_section(self, section: Section, text: str) -> None:
        """Replace a section's text. One that is absent, or shares its heading, is added."""
        if self.lesson.sections.get(section) == text:
            return
        slot = self.lesson.layout.sections.get(section)
        if slot is None or slot.shared:
            self._add_section(section, text)
        else:
            self._replace_section(section, slot, text)

    def set_stamp(self, fingerprints: Iterable[str]) -> None:
        """Replace the stamp, or add one above the lesson's first sub-heading."""
        layout = self.lesson.layout
        line = stamp(fingerprints)
        if layout.stamp is not None:
            self._splice(layout.stamp, layout.stamp + 1, [line])
            return
        end = layout.end
        for heading in self.document.page.headings:
            if heading.start > layout.start:
                end = min(heading.start, layout.end)
                break
        self._insert_block(self.document.content_end(layout.body, end), [line])

    def _add_field(self, name: Field, value: str) -> None:
        layout = self.lesson.layout
        line = f"- **{name}:** {value}"
        list_items = {}
        for other, slot in layout.fields.items():
            if bullet_of(slot.label):
                list_items[other] = slot
        at = self._place_among(name, list(Field), list_items)
        if at is None:
            self._insert_block(layout.body, [line])
        else:
            self._splice(at, at, [line])

    def _add_section(self, section: Section, text: str) -> None:
        layout = self.lesson.layout
        uses_labels = layout.section_level is None and bool(layout.sections)
        same_style = {}
        for other, slot in layout.sections.items():
            if bool(slot.label) == uses_labels:
                same_style[other] = slot
        at = self._place_among(section, list(Section), same_style)
        if at is None:
            at = self.document.content_end(layout.body, layout.end)

        if not uses_labels:
            level = section_level(layout)
            self._insert_block(at, [f"{'#' * level} {section}", "", *escape(text, level)])
            return
        first_slot = next(iter(same_style.values()))
        bullet = bullet_of(first_slot.label)
        lines = _labelled_lines(f"{bullet}**{section}:**", text)
        if bullet:
            self._splice(at, at, lines)
        else:
            self._insert_block(at, lines)

    def _replace_section(self, section: Section, slot: Slot, text: str) -> None:
        new_lines = text.split("\n")
        extras_start = self._extras_start(section, slot, new_lines)
        kept = self._lines_serving_page(range(slot.body, extras_start), new_lines)
        end = self.document.content_end(slot.body, extras_start)
        if slot.label:
            self._splice(slot.start, end, [*_labelled_lines(slot.label, text), *kept])
            return
        escaped = escape(text, self._heading_at(slot.start).level)
        for number in range(slot.body, end):
            if self.document.text.lines[number].strip():
                self._splice(number, end, [*escaped, *kept])
                return
        self._insert_block(slot.body, escaped)  # the section was empty

    def _extras_start(self, section: Section, slot: Slot, new_lines: Sequence[str]) -> int:
        """Return the first line that only happens to stand under a section, or else its end.

        Sub-headings, a footer below the last section and labelled remarks below the status are such
        extras. They stay, unless the new text has parts of the same kind.
        """
        kinds = [_SUBHEADING]
        if slot.end == self.lesson.layout.end:
            kinds.append(RULER)
        if section is Section.STATUS:
            kinds.append(LABEL)
        kinds = [kind for kind in kinds if not any(map(kind.match, new_lines))]

        end = self._slot_end(slot)
        is_first = True
        for number, line in self.document.page.prose(slot.body, end):
            if not line.strip():
                continue
            # The first line is the section's own, even if it is a label or a ruler.
            is_own = is_first and not _SUBHEADING.match(line)
            if not is_own and any(kind.match(line) for kind in kinds):
                return number
            is_first = False
        return end

    def _lines_serving_page(self, replaced: range, new_lines: Sequence[str]) -> list[str]:
        """Return the replaced lines that the rest of the page needs, after a blank line."""
        page = self.document.page
        kept = []
        for number in replaced:
            line = page.lines[number]
            if _SERVES_THE_PAGE.match(line) and number not in page.fenced and line not in new_lines:
                kept.append(line)
        if not kept:
            return []
        return ["", *kept]

    def _place_among(
        self, name: _Part, order: Sequence[_Part], slots: Mapping[_Part, Slot]
    ) -> int | None:
        """Return the line after the nearest earlier part, or else the line of the first one."""
        for earlier in reversed(order[: order.index(name)]):
            if earlier in slots:
                return self._slot_end(slots[earlier])
        return min((slot.start for slot in slots.values()), default=None)

    def _slot_end(self, slot: Slot) -> int:
        """Return the line after a part's text. A stamp below a label is not part of it."""
        end = slot.end
        stamp_line = self.lesson.layout.stamp
        if stamp_line is not None and slot.start < stamp_line < end:
            end = stamp_line
        return self.document.content_end(slot.body, end)

    def _field_end(self, slot: Slot) -> int:
        """Return the line after a field's first paragraph. What follows is not ours to replace."""
        end = self._slot_end(slot)
        for number in range(slot.start, end):
            if not self.document.text.lines[number].strip():
                return number
        return end

    def _heading_at(self, line: int) -> Heading:
        return next(heading for heading in self.document.page.headings if heading.start == line)

    def _splice(self, start: int, end: int, lines: Sequence[str]) -> None:
        self._accept(self.document.splice(start, end, lines))

    def _insert_block(self, at: int, lines: Sequence[str]) -> None:
        self._accept(insert_block(self.document, at, lines))

    def _accept(self, edited: Document) -> None:
        """Go on with the edited document, unless the edit made or lost a lesson."""
        by_line = {lesson.line: lesson for lesson in edited.lessons}
        if self.lesson.line not in by_line or len(edited.lessons) != len(self.document.lessons):
            raise LessonsError(
                f"that text would change how {edited.path} divides into lessons. "
                f"Edit it by hand with `lessons edit {self.lesson.id}`."
            )
        self.document = edited
        self.lesson = by_line[self.lesson.line]


def _labelled_lines(label: str, text: str) -> list[str]:
    """Return a label with its text, on the same line if that is one line of prose."""
    if "\n" not in text and not _NEEDS_OWN_LINE.match(text):
        return [f"{label} {text}".rstrip()]
    is_list_item = bool(bullet_of(label))
    lines = [label]
    for line in escape(text, None):
        if line and is_list_item:
            line = "  " + line
        lines.append(line)
    return lines
