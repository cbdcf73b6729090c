"""Check that the index and the test map agree with the lessons.

Few commits change the answer, so the code that reads those pages is imported only when one has.
"""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date
from functools import partial

from failure_lessons.errors import LessonsError
from failure_lessons.findings import Finding
from failure_lessons.links.resolver import Resolver
from failure_lessons.markdown.links import links_in
from failure_lessons.redact import PRIVATE
from failure_lessons.store.lesson import Reference
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.pages.document import INDEX, TEST_MAP, Document

_LONGEST_ROW_NAME = 60
_GENERATED_PAGES = (INDEX, TEST_MAP)
#: What is found in a generated row whose lesson has since been renamed, removed or cleaned.
_CODES_OF_STALE_ROWS = ("dead-link", "dead-anchor", PRIVATE)


def stale_index(store: LessonStore) -> Iterator[Finding]:
    """Find what `lessons index` would change."""
    # Only the yes or no is cached, since the findings for a missing page depend on its template.
    patches = store.files.content_ids(path for path in store.paths if path.endswith(".patch"))
    is_stale = partial(_is_stale, store)
    if store.page_files.cached_for_all("index-stale", is_stale, date.today(), patches):
        yield from _needed_corrections(store)


def _is_stale(store: LessonStore) -> bool:
    if store.unreadable:
        return False  # nobody can tell what the index should hold
    failed_tests = [sorted(lesson.failed_tests) for lesson in store.lessons]
    return store.cached_for_facts(
        "index-stale-by-facts", lambda: any(_needed_corrections(store)), date.today(), failed_tests
    )


def _needed_corrections(store: LessonStore) -> Iterator[Finding]:
    from failure_lessons.store.index.update import update_index

    try:
        corrections = update_index(store).corrections
    except LessonsError as error:
        yield Finding(store.standard_path(INDEX), 1, "index-stale", str(error))
        return
    for path, correction in corrections:
        code = "index-stale"
        if correction.contradicts:
            code = "index-status"
        # A correction may add lines at the end of a page, or create the page.
        line = 1
        if page := store.documents.get(path):
            line = max(1, min(correction.start + 1, len(page.text.lines)))
        message = f"{correction.why}; run `lessons index`"
        yield Finding(path, line, code, message, correction.lesson, subject=correction.why)


def is_mended_by_index(store: LessonStore, finding: Finding) -> bool:
    """Return whether a finding only shows that the generated pages lag behind the lessons."""
    if finding.code in ("index-stale", "index-status"):
        return True
    if finding.code == "dead-link" and finding.subject.partition("#")[0].endswith(_GENERATED_PAGES):
        return not all(store.standard_path(name) in store.paths for name in _GENERATED_PAGES)
    if finding.code not in _CODES_OF_STALE_ROWS:
        return False
    page = store.documents.get(finding.path)
    return page is not None and finding.line - 1 in _generated_lines(page)


def _generated_lines(page: Document) -> set[int]:
    """Return the lines between our marks, counted from 0."""
    from failure_lessons.store.index.marks import BLOCKS

    lines: set[int] = set()
    for block in BLOCKS:
        lines.update(block.find(page.page) or ())
    return lines


def orphan_rows(store: LessonStore) -> list[Finding]:
    """Find the hand-written rows of the index that match no lesson and link to nothing."""
    return store.cached_for_facts("orphan-rows", lambda: list(_orphan_rows(store)))


def _orphan_rows(store: LessonStore) -> Iterator[Finding]:
    from failure_lessons.store.index.columns import Column

    path = store.standard_path(INDEX)
    for table in store.listings:
        if table.generated:
            continue
        for entry in table.entries:
            row = entry.row
            if entry.lesson or any(links_in(row.line, path)):
                continue
            name = table.text(row, Column.ID) or table.text(row, Column.TITLE)
            if name:
                message = f'the row "{name[:_LONGEST_ROW_NAME]}" matches no lesson; link it to one'
                yield Finding(path, row.number + 1, "index-orphan", message, subject=name)


def missing_tests(store: LessonStore) -> Iterator[Finding]:
    """Find the tests that people name in the index or the test map, and that do not exist."""
    resolver = Resolver(store.project, store.files)
    for path, test in store.page_files.cached_for_all("index-tests", partial(_named_tests, store)):
        if problem := resolver.test(test).problem:
            yield Finding(path, test.line, "missing-test", problem, subject=str(test))


def _named_tests(store: LessonStore) -> list[tuple[str, Reference]]:
    """Return each test that people name in the index or the test map, with its page."""
    named = []
    for name in (INDEX, TEST_MAP):
        page = store.documents.get(store.standard_path(name))
        if page is None:
            continue
        read = partial(_hand_written_tests, page, store.project.directory)
        for test in store.page_files.cached("named-tests", page.path, read):
            is_in_table = "|" in page.text.lines[test.line - 1]
            if test.path or is_in_table:  # a bare name in prose may be only an example
                named.append((page.path, test))
    return named


def _hand_written_tests(page: Document, directory: str) -> tuple[Reference, ...]:
    """Return the tests outside the page's lessons and our own blocks, which repeat lessons."""
    from failure_lessons.store.pages.references import read_tests

    skipped = _generated_lines(page)
    for lesson in page.lessons:
        skipped.update(range(lesson.layout.start, lesson.layout.end))

    lines = []
    for number, line in page.page.prose():
        if number not in skipped:
            lines.append((number, line.replace("|", " ")))
    return read_tests(lines, directory, strict=True)
