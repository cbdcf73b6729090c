"""Write down testing and design practices that worked, in testing-and-verification.md.

    ## Patterns that worked

    ### Round trips

    - **What it exposed:** A writer that dropped the BOM.
    - **When to use it:** Not recorded.
    - **When it gives false confidence:** Both sides share a bug.

Each labelled item is called a part.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from failure_lessons.errors import LessonsError
from failure_lessons.markdown.blocks import Heading
from failure_lessons.markdown.inline import literal, plain
from failure_lessons.store.index.update import update_index
from failure_lessons.store.lesson import NOT_RECORDED, Slot
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.pages.block_edits import insert_block
from failure_lessons.store.pages.document import TEST_MAP, Document
from failure_lessons.store.pages.labels import labels
from failure_lessons.store.transaction import Transaction

_GROUP_TITLE = "Patterns that worked"

# The labels of a pattern's parts.
EXPOSED = "What it exposed"
USE_WHEN = "When to use it"
FALSE_CONFIDENCE = "When it gives false confidence"
SEEN_IN = "Seen in"


def record_pattern(tx: Transaction, title: str, parts: Mapping[str, str]) -> None:
    """Add a pattern, or change these parts of the one with that title. `parts` is Markdown."""
    old_page = _test_map(tx.store)
    page = _with_group_heading(old_page)
    group = _find_heading(page.page.headings, _GROUP_TITLE)
    assert group is not None
    pattern = _find_heading(_headings_under(page, group), title)
    if pattern is None:
        page = _with_new_pattern(page, group, title, parts)
        tx.subject = f'docs: record the pattern "{title}"'
    else:
        for label, text in parts.items():
            page = _with_part(page, pattern, label, text)
        tx.subject = f'docs: update the pattern "{title}"'
    if len(page.lessons) != len(old_page.lessons):
        raise LessonsError(f"`{title[:60]}` reads as a lesson's section. Give another title.")
    tx.write_page(page)


def _test_map(store: LessonStore) -> Document:
    """Return testing-and-verification.md. If there is none, it is as `index` would create it."""
    path = store.standard_path(TEST_MAP)
    if page := store.document(path):
        return page
    return store.changed(update_index(store).files).documents[path]


def _with_group_heading(page: Document) -> Document:
    """Return the page with the heading under which all patterns stand."""
    if _find_heading(page.page.headings, _GROUP_TITLE):
        return page
    # If it were deeper than the title of a lesson on the page, it would be part of that lesson.
    level = 2
    for lesson in page.lessons:
        level = min(level, lesson.layout.level)
    return insert_block(page, len(page.text.lines), [_heading_line(level, _GROUP_TITLE)])


def _with_new_pattern(
    page: Document, group: Heading, title: str, parts: Mapping[str, str]
) -> Document:
    if EXPOSED not in parts:
        raise LessonsError("a new pattern needs --exposed. Say what problem it revealed.")
    all_parts = dict.fromkeys([EXPOSED, USE_WHEN, FALSE_CONFIDENCE], NOT_RECORDED)
    all_parts.update(parts)
    lines = [_heading_line(group.level + 1, literal(title)), ""]
    for label, text in all_parts.items():
        lines.append(_part_line(label, text))
    return insert_block(page, _line_for_new_pattern(page, group, title), lines)


def _line_for_new_pattern(page: Document, group: Heading, title: str) -> int:
    """Return its place in the order of titles. Two branches that both appended would conflict."""
    for heading in _headings_under(page, group):
        if heading.level == group.level + 1 and plain(heading.text) > title:
            return heading.start
    return _end_of_text(page, group)


def _with_part(page: Document, pattern: Heading, label: str, text: str) -> Document:
    """Return the page with new text for a part of a pattern. "Seen in" only ever grows."""
    slot = _find_part(page, pattern, label)
    if slot is None:
        end = _end_of_text(page, pattern)
        return page.splice(end, end, [_part_line(label, text)])

    end = page.content_end(slot.start, slot.end)
    if label == SEEN_IN:
        item = " ".join(page.text.lines[slot.start : end])
        known_links = item[len(slot.label) :].strip()
        if text in known_links:
            text = known_links
        else:
            text = f"{known_links}, {text}"
    return page.splice(slot.start, end, [f"{slot.label} {text}"])


def _find_part(page: Document, pattern: Heading, label: str) -> Slot | None:
    for name, slot in labels(page.page, pattern.end, _end_of_text(page, pattern)):
        if name == label:
            return slot
    return None


def _find_heading(headings: Iterable[Heading], title: str) -> Heading | None:
    for heading in headings:
        if plain(heading.text).casefold() == title.casefold():
            return heading
    return None


def _headings_under(page: Document, parent: Heading) -> list[Heading]:
    end = page.page.end_of(parent)
    return [heading for heading in page.page.headings if parent.start < heading.start < end]


def _end_of_text(page: Document, heading: Heading) -> int:
    """Return the line after the last text under a heading."""
    return page.content_end(heading.end, page.page.end_of(heading))


def _heading_line(level: int, text: str) -> str:
    return f"{'#' * level} {text}"


def _part_line(label: str, text: str) -> str:
    return f"- **{label}:** {text}"
