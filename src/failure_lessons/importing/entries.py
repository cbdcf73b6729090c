"""Divide a Markdown file of notes into its entries.

There is no parser for each form. The outline is walked from the top, and each heading is found to
be an entry's title, a group of entries, or about the file. In a group, an entry is a list item, a
table row, or a paragraph that starts with a date, a bold title or a label.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from failure_lessons.importing.blocks import Block, Kind, blocks_in
from failure_lessons.importing.entry import Entry, Notes, Part
from failure_lessons.importing.front_matter import (
    describes_a_report,
    front_matter_parts,
    report_title,
)
from failure_lessons.importing.headings import (
    NoteHeading,
    is_about_the_file,
    is_placeholder,
    names_a_collection,
    names_reference_material,
)
from failure_lessons.importing.lists import holds_entries, listed_entries
from failure_lessons.importing.parts import read_parts
from failure_lessons.markdown.blocks import Heading
from failure_lessons.markdown.inline import plain
from failure_lessons.store.lesson import Field, Section
from failure_lessons.store.pages.document import Document
from failure_lessons.store.pages.layout import OutlineNode, outline
from failure_lessons.store.pages.vocabulary import section_in_note

#: Such as "*Last updated in May.*"
_FOOTER = re.compile(r"([*_])[^*_].*\1|(?i:\W*last updated\b.*)", re.DOTALL)


def read_entries(document: Document, *, expects_report: bool) -> Notes:
    """Return what a page holds. `expects_report` says that its folder has a file a lesson."""
    reader = _Reader(document)
    reader.read_page(expects_report=expects_report)
    return reader.notes


@dataclass(frozen=True)
class _Habit:
    """What most of the headings on one level are like."""

    is_titled: bool = False
    #: They are titles with an ID.
    has_ids: bool = False
    #: They are questions, as in an essay.
    asks: bool = False

    @classmethod
    def of(cls, nodes: Sequence[OutlineNode]) -> _Habit:
        """Return the habit of these headings. It takes three to make one."""
        headings = [NoteHeading.read(node.heading.text) for node in nodes]
        titles = [heading for heading in headings if heading.is_title]
        numbered = [heading for heading in titles if heading.has_id]
        questions = [heading for heading in headings if heading.words.endswith("?")]
        most = max(len(nodes) // 2 + 1, 3)
        return cls(len(titles) >= most, len(numbered) >= most, len(questions) >= most)


class _Reader:
    """Walks the outline of one page, and adds what it meets to `notes`."""

    def __init__(self, document: Document) -> None:
        self.notes = Notes(document.path)
        self._document = document
        self._page = document.page

    def read_page(self, *, expects_report: bool) -> None:
        """Read the page as one report, or else as a collection."""
        first_line = self._document.front_matter.lines
        above_all = Heading(first_line, first_line, 0, "")
        top = OutlineNode(above_all, len(self._page.lines), outline(self._page))
        if self._is_report(top, expects_report):
            self._add_report(top)
            return
        if first_line:
            self.notes.skip(1, "front matter of the whole file")
        self._read_group(top, groups=())
        if self.notes.entries:
            preamble = self._page.lines[first_line : self.notes.entries[0].line - 1]
            self._share_sensitivity([*front_matter_parts(self._document), *read_parts(preamble)], 0)

    def _share_sensitivity(self, parts_above: Sequence[Part], first_entry: int) -> None:
        """Give a sensitivity that is stated above some entries to each of them."""
        stated = [part for part in parts_above if part.field is Field.SENSITIVITY]
        entries = self.notes.entries
        for position in range(first_entry, len(entries)):
            parts = [*entries[position].parts, *stated[:1]]
            entries[position] = replace(entries[position], parts=parts)

    # A file that is one entry

    def _is_report(self, top: OutlineNode, expects_report: bool) -> bool:
        node = self._title_node(top)
        title = node.heading.text or report_title(self._document)
        if is_placeholder(title):
            return False
        if describes_a_report(self._document, in_folder_of_reports=expects_report):
            return True
        sections = self._headed_sections(node)
        tells_one_story = Section.ROOT_CAUSE in sections and len(sections) > 2
        if names_a_collection(title) or (not title and not expects_report):
            return tells_one_story
        if tells_one_story:
            return True
        titled = [child for child in node.children if self._is_surely_entry(child)]
        if len(titled) * 2 > len(node.children):
            return False
        if expects_report:
            return True
        if not node.children:
            is_all_prose = not listed_entries(self.notes.path, self._blocks(node)).entries
            return is_all_prose and NoteHeading.read(title).is_title
        return len(sections) > 1 and not any(map(self._is_list, node.children))

    def _title_node(self, top: OutlineNode) -> OutlineNode:
        """Return the heading that the whole page stands under, or else `top`."""
        if len(top.children) != 1:
            return top
        (only,) = top.children
        is_below_title = only.heading.level > 1 and report_title(self._document)
        if is_below_title or _section_of(only):
            return top
        return only

    def _is_list(self, node: OutlineNode) -> bool:
        """Return whether a heading is like "Mistakes", with nothing but a list below it."""
        is_group = NoteHeading.read(node.heading.text).is_group
        return is_group and all(block.kind is Kind.ITEM for block in self._blocks(node))

    def _add_report(self, top: OutlineNode) -> None:
        node = self._title_node(top)
        lines = self._page.lines
        body = [*lines[top.heading.start : node.heading.start], *lines[node.heading.end :]]
        title = node.heading.text or report_title(self._document)
        parts = read_parts(body)
        if not any(part.text for part in parts):
            self.notes.skip(1, "it has no text")
            return
        parts += front_matter_parts(self._document)
        self.notes.entries.append(Entry(1, lines, parts, title, is_report=True))

    # A file of many entries

    def _read_heading(self, node: OutlineNode, groups: Sequence[str], habit: _Habit) -> None:
        text = node.heading.text
        line = node.heading.start + 1
        if self._is_file_title(node):
            if node.heading is not self._page.headings[0]:
                self.notes.skip(line, "a comment below the title")
            self._read_group(node, groups)
        elif is_placeholder(text):
            self.notes.skip(line, "an example of the form")
            self._read_after_ruler(node, groups)
        elif is_about_the_file(text):
            self.notes.skip(line, f'"{plain(text)}" is about the file, and is not a lesson')
            self._read_after_ruler(node, groups)
        elif reason := self._reason_to_skip(node, habit):
            self.notes.skip(line, reason)
        elif self._is_entry(node, habit):
            self._add_entry(node, groups)
        else:
            self._read_group(node, [*groups, text])

    def _reason_to_skip(self, node: OutlineNode, habit: _Habit) -> str | None:
        """Return why a heading is over no lesson, to judge by what is below and beside it."""
        heading = NoteHeading.read(node.heading.text)
        if heading.is_dated or heading.is_numbered:
            return None
        if habit.asks and not node.children and not self._names_sections(node):
            return "a part of an essay, whose headings are questions"
        if heading.is_sentence:
            return None
        if names_reference_material(node.heading.text) and not self._names_sections(node):
            return "a checklist or measurements"
        kinds = {block.kind for block in self._blocks(node)} - {Kind.RULER}
        if kinds == {Kind.FENCE} and not node.children and not heading.is_long:
            return "a heading over nothing but code"
        below = [node, *node.children]
        if habit.has_ids and not heading.is_group and not any(map(self._names_sections, below)):
            return "it has no ID, date or sections, unlike the entries around it"
        return None

    def _names_sections(self, node: OutlineNode) -> bool:
        return bool(self._headed_sections(node) or _labelled_sections(self._blocks(node)))

    def _is_file_title(self, node: OutlineNode) -> bool:
        """Return whether an H1 is the file's title, or a `#` comment right below that."""
        if node.heading.level > 1 or self._is_surely_entry(node):
            return False
        above = self._page.lines[self._page.headings[0].start : node.heading.start]
        return all(line.startswith("#") or not line.strip() for line in above)

    def _read_after_ruler(self, node: OutlineNode, groups: Sequence[str]) -> None:
        """Read the entries that only happen to stand below a heading such as "Format"."""
        blocks = self._blocks(node)
        kinds = [block.kind for block in blocks]
        has_ruler = Kind.RULER in kinds
        if has_ruler:
            self._read_list(blocks[kinds.index(Kind.RULER) :], groups)
        for child in node.children:
            if has_ruler or self._is_surely_entry(child):
                self._read_heading(child, groups, _Habit())

    def _read_group(self, node: OutlineNode, groups: Sequence[str]) -> None:
        blocks = self._blocks(node)
        if node.heading.level > 1 and not blocks and not node.children:
            self.notes.skip(node.heading.start + 1, "a heading with nothing below it")
        first_entry = len(self.notes.entries)
        self._read_list(blocks, groups)
        habit = _Habit.of(node.children)
        for child in node.children:
            self._read_heading(child, groups, habit)
        if groups and len(self.notes.entries) > first_entry:
            above = self._page.lines[node.heading.end : self.notes.entries[first_entry].line - 1]
            self._share_sensitivity(read_parts(above), first_entry)

    def _read_list(self, blocks: Sequence[Block], groups: Sequence[str]) -> None:
        listed = listed_entries(self.notes.path, blocks)
        self.notes.skipped += listed.skipped
        for entry in listed.entries:
            self.notes.entries.append(replace(entry, groups=groups))

    def _is_entry(self, node: OutlineNode, habit: _Habit) -> bool:
        """Return whether all that stands below a heading is one entry."""
        heading = NoteHeading.read(node.heading.text)
        blocks = [block for block in self._blocks(node) if block.kind is not Kind.RULER]
        if not node.children:
            return not holds_entries(heading, blocks, among_titles=habit.is_titled)
        sections = self._headed_sections(node)
        others = [child for child in node.children if not _section_of(child)]
        titles = [child for child in others if NoteHeading.read(child.heading.text).is_title]
        has_account = heading.is_title and any(block.kind is Kind.PARAGRAPH for block in blocks)
        if has_account and not titles:
            return True
        if len(sections) > 1:
            return True
        if heading.is_group or any(map(self._is_surely_entry, others)):
            return False
        if sections:
            return heading.is_title or heading.is_numbered or not others
        if _labelled_sections(blocks):
            return True
        return has_account and len(titles) * 2 <= len(others)

    def _is_surely_entry(self, node: OutlineNode) -> bool:
        """Return whether a heading has sections below it, or a date before its title."""
        is_whole_file = node.heading.level == 1 and names_a_collection(node.heading.text)
        if is_whole_file or _section_of(node):
            return False
        heading = NoteHeading.read(node.heading.text)
        if heading.is_dated and not node.children:
            return True
        sections = self._headed_sections(node) | _labelled_sections(self._blocks(node))
        return len(sections) > 1 or (heading.is_numbered and heading.is_long)

    def _headed_sections(self, node: OutlineNode) -> set[Section]:
        """Return the sections that sub-headings name. "Patterns" over entries names none."""
        sections = set()
        for child in node.children:
            section = _section_of(child)
            is_group = NoteHeading.read(child.heading.text).is_group
            if section and not (is_group and any(map(self._is_surely_entry, child.children))):
                sections.add(section)
        return sections

    def _add_entry(self, node: OutlineNode, groups: Sequence[str]) -> None:
        heading = node.heading
        end = self._end_before_footer(node)
        lines = self._page.lines
        parts = read_parts(lines[heading.end : end])
        source = lines[heading.start : end]
        self.notes.entries.append(Entry(heading.start + 1, source, parts, heading.text, groups))

    def _end_before_footer(self, node: OutlineNode) -> int:
        """Return the line after an entry. The last may be followed by a ruler and a footer."""
        if node.end < len(self._page.lines):
            return node.end
        last = node
        while last.children:
            last = last.children[-1]
        blocks = self._blocks(last)
        end = node.end
        for block in reversed(blocks):
            if block.kind is Kind.RULER:
                if end < node.end:
                    self.notes.skip(end + 1, "the file's footer")
                return block.start
            if block.kind is not Kind.COMMENT and not _FOOTER.fullmatch("\n".join(block.lines)):
                break
            end = block.start
        return node.end

    def _blocks(self, node: OutlineNode) -> list[Block]:
        return blocks_in(self._page, node.own_lines)


def _section_of(node: OutlineNode) -> Section | None:
    return section_in_note(plain(node.heading.text))


def _labelled_sections(blocks: Sequence[Block]) -> set[Section]:
    sections = set()
    for block in blocks:
        if block.label and (section := section_in_note(block.label.name)):
            sections.add(section)
    return sections
