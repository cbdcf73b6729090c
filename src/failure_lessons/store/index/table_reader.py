"""Read the tables of an index: what each column holds, and which lesson each row is about.

People wrote such tables before they had this tool, so `columns` has to work out what each
holds, and a row is known by a link, an ID, a title or, failing those, by its words:

    | #  | Incident                | Takeaway         | State |
    |----|-------------------------|------------------|-------|
    | 7  | The ramp was left down  | Raise it first.  | Fixed |
"""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from failure_lessons.markdown.inline import plain
from failure_lessons.markdown.links import links_in
from failure_lessons.markdown.tables import Row, Table
from failure_lessons.store.index.columns import (
    RELATED_HEADER,
    Column,
    read_header,
    with_guessed_columns,
)
from failure_lessons.store.index.marks import TABLE_BLOCK
from failure_lessons.store.lesson import Field, Lesson, Status, is_blank
from failure_lessons.store.pages.document import Document
from failure_lessons.store.pages.titles import split_title
from failure_lessons.store.pages.vocabulary import read_status
from failure_lessons.store.similarity import similarity, words

_COLUMN_OF_FIELD = {Field.FAILURE_CLASS: Column.CLASS, Field.SYSTEM: Column.SYSTEM}

#: A table with such a header may mention lessons, while its rows and statuses are about tasks.
_TASK_HEADER = re.compile(r"(?i)^\W*(?:actions?|tasks?|to.?dos?|follow.?ups?|assignee|due)\b")
_PLANNING_HEADER = re.compile(r"(?i)\b(?:assignee|owner|due|to.?dos?|tasks?)\b")
_LINK_DEFINITION = re.compile(r" {0,3}\[(?P<label>[^\]]+)\]: +<?(?P<target>[^\s>]+)")
_LINK_REFERENCE = re.compile(r"\]\[(?P<label>[^\]]{1,100})\]")
#: A cell that is only the path of a page, such as `docs/harbour.md#ramp`.
_BARE_PATH = re.compile(r"`?(?:\S*/)?(?P<name>\S+\.md)(?:#(?P<anchor>[^\s`]*))?`?")

#: This limit keeps the pattern above quick on any input.
_LONGEST_BARE_PATH = 299

# A guess scores the likeness of its words, from 0 to 1, plus one of these.
_ONLY_LESSON_OF_LINKED_PAGE = 2
_ON_LINKED_PAGE = 1
_ON_ANY_PAGE = 0.55
#: With no link to go by, a row's title must be at least this like the lesson's.
_LEAST_LIKENESS = 0.5
#: From this score on, a guess is as good as a name.
_CERTAIN_SCORE = 1.3


@dataclass(frozen=True, slots=True)
class IndexRow:
    """A row of a table, and the lesson that it is about."""

    row: Row
    lesson: Lesson | None
    #: False if `lesson` is only the likeliest. Such a row is never changed.
    certain: bool = False


@dataclass(frozen=True)
class IndexTable:
    """A table that lists lessons."""

    table: Table
    #: The number of each kind of column that it has.
    columns: dict[Column, int]
    entries: tuple[IndexRow, ...]
    #: Whether it stands between our marks, so that its cells follow the lessons.
    generated: bool

    @property
    def lessons(self) -> list[Lesson]:
        """The lesson of each row that has one."""
        return [entry.lesson for entry in self.entries if entry.lesson]

    def text(self, row: Row, column: Column) -> str:
        """Return a cell as plain text. A placeholder, such as a dash, gives no text."""
        text = plain(row.cell(self.columns.get(column)))
        if is_blank(text) or not re.search(r"\w", text):
            return ""
        return text

    def values(self, entry: IndexRow) -> tuple[Status | None, dict[Field, str]]:
        """Return the status and the fields that a row gives its lesson."""
        fields = {}
        for field, column in _COLUMN_OF_FIELD.items():
            if text := self.text(entry.row, column):
                fields[field] = text
        return read_status(self.text(entry.row, Column.STATUS)), fields


def position(lesson: Lesson) -> tuple[str, int]:
    """Return a key that tells lessons apart, even two that have one ID by mistake."""
    return lesson.path, lesson.line


def read_index_tables(index: Document, lessons: Sequence[Lesson]) -> list[IndexTable]:
    """Return those tables of the index that list lessons."""
    marked = TABLE_BLOCK.find(index.page)
    lookup = _LessonLookup(index, lessons)
    listings = []
    with_tasks = []
    for table in index.tables:
        generated = marked is not None and table.header.number in marked
        if generated:
            columns = read_header(table.header.cells)
            entries = _RowMatcher(table, columns, lookup).match_rows(guess=False)
            listings.append(IndexTable(table, columns, entries, generated=True))
        elif _is_in_lesson(table, index) or not (listing := _hand_written(table, lookup)):
            continue
        elif not any(map(_TASK_HEADER.search, table.header.cells)):
            listings.append(listing)
        elif _is_index_with_tasks(listing, lessons):
            listing.columns.pop(Column.STATUS, None)  # it may be the task's
            with_tasks.append(listing)
    return listings or with_tasks


def _hand_written(table: Table, lookup: _LessonLookup) -> IndexTable | None:
    """Return a table that people wrote, if its headers or its rows show that it lists lessons."""
    known = read_header(table.header.cells)
    columns = with_guessed_columns(table, known, lookup.lessons)
    entries = _RowMatcher(table, columns, lookup).match_rows(guess=True)
    listing = IndexTable(table, columns, entries, generated=False)
    has_name_column = Column.ID in known or Column.TITLE in known
    looks_like_index = has_name_column and len(known) > 1
    names_a_lesson = any(entry.certain for entry in entries)
    is_mostly_lessons = bool(entries) and 2 * len(listing.lessons) >= len(entries)
    if looks_like_index or (known and names_a_lesson) or is_mostly_lessons:
        return listing
    return None


def _is_in_lesson(table: Table, index: Document) -> bool:
    """Whether a table is part of a lesson that is written on the index."""
    line = table.header.number
    return any(lesson.layout.start <= line < lesson.layout.end for lesson in index.lessons)


def _is_index_with_tasks(listing: IndexTable, lessons: Sequence[Lesson]) -> bool:
    """Whether a table with a column such as Action starts with the lessons, and has most."""
    first_header, *other_headers = listing.table.header.cells
    if _TASK_HEADER.search(first_header) or any(map(_PLANNING_HEADER.search, other_headers)):
        return False
    return 2 * len(set(map(position, listing.lessons))) > len(lessons)


def _title_key(title: str) -> str:
    """Return a title without its letter case and punctuation."""
    return " ".join(re.findall(r"\w+", title.casefold()))


class _RowTarget(NamedTuple):
    """A page that a row points to, and perhaps an anchor on it."""

    path: str
    anchor: str


class _LessonGuess(NamedTuple):
    """How likely it is that a row is about a lesson."""

    score: float
    row: Row
    lesson: Lesson


class _LessonLookup:
    """The lessons by each thing that a row of the index may call them."""

    def __init__(self, index: Document, lessons: Sequence[Lesson]) -> None:
        self.lessons = lessons
        self.by_target: dict[_RowTarget, Lesson] = {}
        self.by_id: dict[str, list[Lesson]] = defaultdict(list)
        self.by_page: dict[str, list[Lesson]] = defaultdict(list)
        for lesson in lessons:
            self.by_target[_RowTarget(lesson.path, lesson.anchor)] = lesson
            self.by_id[lesson.id.casefold()].append(lesson)
            self.by_page[lesson.path].append(lesson)
        self._index_path = index.path
        self._link_definitions = {}
        for line in index.text.lines:
            if definition := _LINK_DEFINITION.match(line):
                self._link_definitions[definition["label"].lower()] = definition["target"]

    @cached_property
    def by_title(self) -> dict[str, list[Lesson]]:
        """The lessons by title. Only a row without a link to its lesson needs them."""
        lessons = defaultdict(list)
        for lesson in self.lessons:
            lessons[_title_key(lesson.title)].append(lesson)
        return lessons

    def targets_in(self, cells: Sequence[str]) -> list[_RowTarget]:
        """Return where these cells point, by a link or by a bare path."""
        directory = posixpath.dirname(self._index_path)
        targets = []
        line = _LINK_REFERENCE.sub(self._as_inline_link, " ".join(cells))
        for link in links_in(line, self._index_path):
            path = link.path
            if not path:
                # A URL, or a path on its author's machine, may still end in a page's name.
                name = posixpath.basename(link.target.partition("#")[0])
                path = f"{directory}/{name}"
            targets.append(_RowTarget(path, link.anchor))
        for cell in cells:
            if len(cell) > _LONGEST_BARE_PATH:
                continue
            if bare := _BARE_PATH.fullmatch(cell):
                targets.append(_RowTarget(f"{directory}/{bare['name']}", bare["anchor"] or ""))
        return targets

    def _as_inline_link(self, reference: re.Match[str]) -> str:
        """Turn the end of `[text][label]` into that of `[text](target)`."""
        target = self._link_definitions.get(reference["label"].lower(), "")
        return f"]({target})"


class _RowMatcher:
    """Finds the lesson of each row of one table."""

    def __init__(self, table: Table, columns: dict[Column, int], lookup: _LessonLookup) -> None:
        self._table = table
        self._columns = columns
        self._lookup = lookup
        #: The columns whose links may lead to other lessons than the row's own.
        self._side_columns = {columns.get(Column.RULE), columns.get(Column.STATUS)}
        for number, header in enumerate(table.header.cells):
            if RELATED_HEADER.search(header):
                self._side_columns.add(number)

    def match_rows(self, *, guess: bool) -> tuple[IndexRow, ...]:
        """Return each row with its lesson. With `guess`, a row that names none gets the closest."""
        entries = {}
        taken = set()
        for row in self._table.rows:
            lesson = self._named_lesson(row)
            entries[row.number] = IndexRow(row, lesson, certain=lesson is not None)
            if lesson:
                taken.add(position(lesson))

        guesses: list[_LessonGuess] = []
        for entry in entries.values():
            if guess and entry.lesson is None:
                guesses += self._guesses(entry.row, taken)
        for score, row, lesson in sorted(guesses, key=attrgetter("score"), reverse=True):
            if entries[row.number].lesson is None and position(lesson) not in taken:
                entries[row.number] = IndexRow(row, lesson, certain=score >= _CERTAIN_SCORE)
                taken.add(position(lesson))
        return tuple(entries.values())

    def _named_lesson(self, row: Row) -> Lesson | None:
        """Return the lesson that a row names by a link, or else by an ID or a title."""
        targets = self._targets(row)
        title = self._cell(row, Column.TITLE)
        by_target = self._lookup.by_target
        linked = [by_target[target] for target in targets if target in by_target]
        for lesson in linked:
            if lesson.title == title:
                return lesson
        if linked:
            return linked[0]

        linked_pages = {target.path for target in targets}
        for candidates in self._candidates(row, title, targets):
            on_linked_page = [lesson for lesson in candidates if lesson.path in linked_pages]
            if len(on_linked_page) == 1:
                return on_linked_page[0]
            if len(candidates) == 1:
                return candidates[0]
        return None

    def _candidates(
        self, row: Row, title: str, targets: Sequence[_RowTarget]
    ) -> Iterator[list[Lesson]]:
        """Yield the lessons that fit each thing in the row that may be an ID, then its title."""
        split = split_title(title)
        possible_ids = [self._cell(row, Column.ID), split.id or "", title]
        for target in targets:
            possible_ids.append(target.anchor)
        for possible_id in possible_ids:
            yield self._lookup.by_id.get(possible_id.casefold(), [])
        yield self._lookup.by_title.get(_title_key(split.text), [])

    def _guesses(self, row: Row, taken: Collection[tuple[str, int]]) -> Iterator[_LessonGuess]:
        """Score the lessons on the pages that a row links. With no such page, score them all."""
        title_words = words(self._cell(row, Column.TITLE))
        on_linked_pages = []
        for target in self._targets(row):
            on_linked_pages += self._lookup.by_page.get(target.path, [])

        if not on_linked_pages:
            for lesson in self._lookup.lessons:
                if position(lesson) in taken:
                    continue
                title_likeness = similarity(title_words, words(lesson.title))
                if title_likeness >= _LEAST_LIKENESS:
                    yield _LessonGuess(_ON_ANY_PAGE + title_likeness, row, lesson)
            return

        bonus = _ON_LINKED_PAGE
        if len(on_linked_pages) == 1:
            bonus = _ONLY_LESSON_OF_LINKED_PAGE
        row_words = words(plain(" ".join(row.cells)))
        for lesson in on_linked_pages:
            if position(lesson) in taken:
                continue
            title_likeness = similarity(title_words, words(lesson.title))
            row_likeness = similarity(row_words, words(f"{lesson.title} {lesson.rule or ''}"))
            yield _LessonGuess(bonus + max(title_likeness, row_likeness), row, lesson)

    def _cell(self, row: Row, column: Column) -> str:
        """Return a row's cell as plain text. The first cell stands in for a missing column."""
        return plain(row.cell(self._columns.get(column, 0)))

    def _targets(self, row: Row) -> list[_RowTarget]:
        cells = [cell for number, cell in enumerate(row.cells) if number not in self._side_columns]
        return self._lookup.targets_in(cells)
