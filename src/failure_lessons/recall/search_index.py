"""What each lesson can be found by: its files, its symbols and its errors.

The entries are cached beside the store's parsed pages. A search runs over the entries, and loads
the lessons themselves only from the pages on which it has found something.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from failure_lessons.store.page_files import PageFiles, PageStamps
from failure_lessons.store.project import Project

if TYPE_CHECKING:
    from failure_lessons.store.lesson import Lesson
    from failure_lessons.store.lesson_store import LessonStore

_Value = TypeVar("_Value")


class SearchEntry(NamedTuple):
    """The search keys of the lesson at one line of a page."""

    id: str
    path: str
    line: int
    #: A search may have to leave such lessons out without loading them.
    sensitive: bool
    #: The paths and globs of the code that it is about.
    code: tuple[str, ...]
    test_files: tuple[str, ...]
    symbols: tuple[str, ...]
    #: Its errors and the failures of its tests, as `signatures.signature_of` writes them.
    signatures: tuple[str, ...]
    #: The issues and pull requests that it cites.
    tickets: tuple[str, ...]
    #: Whether it is a rule or a row on the index, with no lesson behind it.
    is_note: bool


class _IndexedPages(NamedTuple):
    """The entries of some pages, and the reason for each of them that cannot be read."""

    entries: list[SearchEntry]
    unreadable: dict[str, str]


class SearchIndex:
    """The search entries of a project's lessons on disk."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._stamps = PageStamps(project)
        self._page_files: PageFiles | None = None
        indexed = self._stamps.cached("search-index", self._read_pages)
        self.entries = indexed.entries
        #: The pages that cannot be read, each with the reason.
        self.unreadable = indexed.unreadable
        self._loaded: dict[tuple[str, int], Lesson] = {}

    @property
    def page_files(self) -> PageFiles:
        """All the pages. While none has changed, a search need not read them."""
        if self._page_files is None:
            self._page_files = PageFiles.on_disk(self.project)
        return self._page_files

    def cached(self, kind: str, compute: Callable[[], _Value], *also: object) -> _Value:
        """Return a value that depends on all the pages, and read them only if one was touched."""

        def by_content() -> _Value:
            return self.page_files.cached_for_all(kind, compute, *also)

        return self._stamps.cached(kind, by_content, *also)

    @cached_property
    def store(self) -> LessonStore:
        """The lessons that the entries stand for."""
        from failure_lessons.store.lesson_store import LessonStore

        return LessonStore.of_page_files(self.page_files)

    def lesson(self, entry: SearchEntry) -> Lesson:
        """Return the lesson that an entry stands for."""
        if (entry.path, entry.line) not in self._loaded:
            for lesson in self._load_with_neighbours(entry):
                self._loaded[lesson.path, lesson.line] = lesson
        return self._loaded[entry.path, entry.line]

    def _load_with_neighbours(self, entry: SearchEntry) -> Sequence[Lesson]:
        if entry.is_note:
            return self.store.index_notes
        lessons = self._store_with(entry.path).parsed_page(entry.path).lessons
        # A missing status is all that a search needs from the index, which is slow to read.
        if any(lesson.status is None for lesson in lessons):
            return self.store.lessons_on(entry.path)
        return lessons

    def _store_with(self, path: str) -> LessonStore:
        """Return a store that holds a page: that page alone, unless all are read already."""
        from failure_lessons.git.files import WorkingFiles
        from failure_lessons.store.lesson_store import LessonStore

        if self._page_files:
            return self.store
        return LessonStore(self.project, WorkingFiles(self.project.repo.git), [path])

    def _read_pages(self) -> _IndexedPages:
        if not self.page_files.paths:
            return _IndexedPages([], {})
        return self.page_files.cached_for_all("search-index", self._index_all_pages)

    def _index_all_pages(self) -> _IndexedPages:
        """Join the entries of the pages, and add the notes on the index.

        Each page is cached as soon as it is done, so a hook that runs out of time leaves its work
        to the next one.
        """
        from failure_lessons.recall import search_keys

        indexed = _IndexedPages([], {})
        for path in self.page_files.paths:
            page = self.page_files.cached("search-entries", path, partial(self._index_page, path))
            indexed.entries.extend(page.entries)
            indexed.unreadable.update(page.unreadable)
        for note in self.store.index_notes:
            text = "\n".join([note.title, *note.sections.values()])
            indexed.entries.append(
                search_keys.entry_of(note, text, search_keys.mentioned_files(note))
            )
        return indexed

    def _index_page(self, path: str) -> _IndexedPages:
        from failure_lessons.recall import search_keys
        from failure_lessons.store.pages.page_links import page_references

        page = self.store.parsed_page(path)
        if page.problem:
            return _IndexedPages([], {path: page.problem.why})
        if not page.lessons:
            return _IndexedPages([], {})
        document = self.store.only_page(path).documents[path]
        shared = page_references(document)
        entries = []
        for lesson in page.lessons:
            entries.append(search_keys.entry_of(lesson, document.source(lesson), shared))
        return _IndexedPages(entries, {})
