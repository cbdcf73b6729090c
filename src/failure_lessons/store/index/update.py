"""Work out what the index, the rules and the test map should be, given the lessons.

`lessons index` and every transaction write the resulting files. `lessons check` reports the
corrections that led to them.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from failure_lessons.markdown.blocks import Heading
from failure_lessons.markdown.tables import aligned, is_aligned
from failure_lessons.markdown.text import Text
from failure_lessons.store import templates
from failure_lessons.store.index import blocks
from failure_lessons.store.index.conflicts import without_generated_conflicts
from failure_lessons.store.index.marks import (
    BLOCKS,
    RULES_BLOCK,
    RULES_HEADING,
    TABLE_BLOCK,
    TESTS_BLOCK,
    new_block,
)
from failure_lessons.store.index.table_writer import Correction, correct_tables, new_table, unlisted
from failure_lessons.store.lesson import Lesson
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.pages.document import INDEX, README, TEST_MAP, Document


@dataclass
class IndexUpdate:
    """The pages that must change, and why."""

    files: dict[str, bytes] = field(default_factory=dict)
    #: Each correction, with the path of its page. Line numbers are those of the page as it was.
    corrections: list[tuple[str, Correction]] = field(default_factory=list)


def update_index(store: LessonStore, before: LessonStore | None = None) -> IndexUpdate:
    """Return what must change in the generated pages for them to agree with the lessons.

    With `before`, a hand-written cell that quoted a lesson as it was then follows its change.
    """
    former = {}
    if before:
        former = {lesson.id: lesson for lesson in before.lessons_as_written}
    updater = _IndexUpdater(store)
    updater.create_missing_pages()
    updater.resolve_conflicts()
    updater.update_table(former)
    updater.update_rules()
    updater.update_test_map()
    return updater.result


class _IndexUpdater:
    """Takes the steps of an update. Each step sees the pages as the earlier ones left them."""

    def __init__(self, store: LessonStore) -> None:
        self.result = IndexUpdate()
        self._original = store
        self._store = store
        #: The pages that were missing or in conflict. No further faults are reported for them.
        self._rebuilt: set[str] = set()

    def create_missing_pages(self) -> None:
        """Start the index and the test map from their templates, if they are absent or blank."""
        empty_blocks = {block.name: "\n".join(new_block(block)) for block in BLOCKS}
        for name in (INDEX, TEST_MAP):
            path = self._original.standard_path(name)
            page = self._original.document(path)
            if page is None or not any(line.strip() for line in page.text.lines):
                text = templates.render(self._original.project, name, **empty_blocks)
                self._rebuild(path, text.encode(), "is missing")

    def resolve_conflicts(self) -> None:
        """Resolve the merge conflicts in generated text. Stop if a block has lost a mark."""
        for page in _existing_pages(self._original, INDEX, TEST_MAP, README):
            for block in BLOCKS:
                block.require_whole(page.page, page.path)
            resolved = without_generated_conflicts(page)
            if resolved is not page:
                self._rebuild(page.path, resolved.text.encode(), "has a merge conflict")

    def update_table(self, former: Mapping[str, Lesson]) -> None:
        """Correct the rows of the index's tables, or add our table if it should have one."""
        store = self._store
        index = store.documents[store.standard_path(INDEX)]
        marked = TABLE_BLOCK.find(index.page)
        has_our_table = any(listing.generated for listing in store.listings)
        if has_our_table or (store.listings and not marked):
            self._correct(
                index, correct_tables(store.listings, store.lessons_as_written, former, index.path)
            )
            return

        lines = new_table(unlisted(store.listings, store.lessons_as_written), index.path)
        why = "has no table of lessons"
        if marked:
            correction = Correction(marked.stop, marked.stop, (*lines, ""), why)
        else:
            correction = _insertion(index, _intro_end(index), new_block(TABLE_BLOCK, lines), why)
        self._correct(index, [correction])

    def update_rules(self) -> None:
        """Fill the rules block. A new one goes under the rules' heading, or ends the index."""
        pages = _existing_pages(self._store, INDEX, README)
        why = 'has an outdated "Rules We Now Enforce"'
        for page in pages:
            if marked := RULES_BLOCK.find(page.page):
                self._refill(page, marked, blocks.rule_lines(self._store.lessons, page.path), why)
                return
        for page in pages:
            if heading := _rules_heading(page):
                if lines := blocks.rule_lines(self._store.lessons, page.path):
                    block = new_block(RULES_BLOCK, lines)
                    self._correct(page, [_insertion(page, _section_end(page, heading), block, why)])
                return
        index = pages[0]
        block = new_block(RULES_BLOCK, blocks.rule_lines(self._store.lessons, index.path))
        self._correct(index, [_new_section(index, "Rules We Now Enforce", block, why)])

    def update_test_map(self) -> None:
        """Fill the test map's block, or add it at the end of its page."""
        page = self._store.documents[self._store.standard_path(TEST_MAP)]
        lines = blocks.test_map_lines(self._store.lessons, page.path)
        why = "has an outdated test map"
        if marked := TESTS_BLOCK.find(page.page):
            self._refill(page, marked, lines, why)
        else:
            block = new_block(TESTS_BLOCK, lines)
            self._correct(page, [_new_section(page, "Failure-to-test map", block, why)])

    def _refill(self, page: Document, marked: range, lines: Sequence[str], why: str) -> None:
        content = blocks.refill(page.text.lines[marked.start : marked.stop], lines)
        if content is not None:
            self._correct(page, [Correction(marked.start, marked.stop, tuple(content), why)])

    def _correct(self, page: Document, corrections: Sequence[Correction]) -> None:
        if not corrections:
            return
        # Several rows may be added at one line.
        new_lines: dict[tuple[int, int], list[str]] = defaultdict(list)
        for correction in corrections:
            new_lines[correction.start, correction.end] += correction.lines
            if page.path not in self._rebuilt:
                self.result.corrections.append((page.path, correction))
        corrected = page.text.splice_all(new_lines)
        self._write(page.path, _realigned(page, corrected).encode())

    def _rebuild(self, path: str, data: bytes, why: str) -> None:
        self._rebuilt.add(path)
        self.result.corrections.append((path, Correction(0, 0, (), why)))
        self._write(path, data)

    def _write(self, path: str, data: bytes) -> None:
        self.result.files[path] = data
        self._store = self._store.changed({path: data})


def _existing_pages(store: LessonStore, *names: str) -> list[Document]:
    """Return those of the README, the index and the test map that are named, and are there."""
    pages = []
    for name in names:
        if page := store.documents.get(store.standard_path(name)):
            pages.append(page)
    return pages


def _realigned(before: Document, text: Text) -> Text:
    """Return `text` with each table lined up again that was lined up in `before`."""
    aligned_headers = []
    for table in before.tables:
        if is_aligned(before.text.lines[table.header.number : table.end]):
            aligned_headers.append(table.header.cells)
    if not aligned_headers:
        return text
    new_lines = {}
    for table in Document(before.path, text).tables:
        if table.header.cells in aligned_headers:
            start = table.header.number
            new_lines[start, table.end] = aligned(text.lines[start : table.end])
    return text.splice_all(new_lines)


def _rules_heading(page: Document) -> Heading | None:
    for heading in page.page.headings:
        if RULES_HEADING.search(heading.text):
            return heading
    return None


def _intro_end(page: Document) -> int:
    """Return the line at which a page's first section or lesson starts, or else its end."""
    starts = [len(page.text.lines)]
    for heading in page.page.headings:
        if heading.level > 1 and heading.start > 0:
            starts.append(heading.start)
    for lesson in page.lessons:
        starts.append(lesson.layout.start)
    return min(starts)


def _section_end(page: Document, heading: Heading) -> int:
    """Return the line after the text under a heading. A lesson ends that text at any level."""
    end = min(page.page.end_of(heading), len(page.text.lines))
    for lesson in page.lessons:
        if lesson.layout.start > heading.start:
            end = min(end, lesson.layout.start)
    return page.content_end(heading.end, end)


def _new_section(page: Document, title: str, lines: Sequence[str], why: str) -> Correction:
    """Return the correction that ends a page with a new section."""
    # A heading that is deeper than the last lesson's would become a part of that lesson.
    level = 2
    for lesson in page.lessons:
        level = min(level, lesson.layout.level)
    return _insertion(page, len(page.text.lines), [f"{'#' * level} {title}", "", *lines], why)


def _insertion(page: Document, number: int, lines: Sequence[str], why: str) -> Correction:
    """Return the correction that puts `lines` before line `number`, between blank lines."""
    existing = page.text.lines
    new_lines = list(lines)
    if number > 0 and existing[number - 1].strip():
        new_lines.insert(0, "")
    if number < len(existing) and existing[number].strip():
        new_lines.append("")
    return Correction(number, number, tuple(new_lines), why)
