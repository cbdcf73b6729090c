"""A full-text index of the lessons' words, in SQLite's FTS5, which also stems them.

The database lives in memory, and is cached as an image. After an edit it is built again from the
cached terms of each page.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from failure_lessons.errors import LessonsError
from failure_lessons.recall.search_index import SearchIndex

_SCHEMA = """
CREATE VIRTUAL TABLE words USING fts5(head, body, content='', tokenize='porter unicode61');
CREATE VIRTUAL TABLE occurrences USING fts5vocab(words, instance);
CREATE VIRTUAL TABLE vocabulary USING fts5vocab(words, row);
CREATE TABLE lengths (position INTEGER PRIMARY KEY, terms INTEGER);
CREATE VIRTUAL TABLE asked USING fts5(term, tokenize='porter unicode61');
CREATE VIRTUAL TABLE stems USING fts5vocab(asked, instance);
"""
_COUNT = """
SELECT doc, sum(col = 'head'), sum(col = 'body') FROM occurrences WHERE term = ? GROUP BY doc
"""


class TermCount(NamedTuple):
    """How often a lesson has a term."""

    #: The lesson's position among the entries of the search index.
    position: int
    in_head: int
    in_body: int


class FullTextIndex:
    """Finds the lessons that have a term. Close it after use."""

    def __init__(self, index: SearchIndex) -> None:
        self._index = index
        self._database = sqlite3.connect(":memory:")
        # Before SQLite 3.36, most builds cannot make an image.
        if hasattr(self._database, "serialize"):
            image = index.cached("words", self._image, sqlite3.sqlite_version)
            self._database.deserialize(image)
        else:
            self._fill()
        #: The number of terms in each lesson, by its position.
        self.lengths: dict[int, int] = dict(self._database.execute("SELECT * FROM lengths"))
        #: The number of different stems in all the lessons.
        (self.vocabulary_size,) = self._database.execute("SELECT * FROM totals").fetchone()

    def stems(self, terms: Sequence[str]) -> dict[str, str]:
        """Return the stem of each term. SQLite tells a stem only once it has indexed the term."""
        self._database.executemany(
            "INSERT INTO asked (rowid, term) VALUES (?, ?)", enumerate(terms)
        )
        rows = self._database.execute("SELECT doc, term FROM stems ORDER BY doc").fetchall()
        self._database.rollback()
        return {terms[number]: stem for number, stem in rows}

    def count(self, stem: str) -> list[TermCount]:
        """Return how often each lesson has any form of a word, except those that have none."""
        return list(map(TermCount._make, self._database.execute(_COUNT, [stem])))

    def with_pair(self, first: str, second: str) -> list[int]:
        """Return the lessons that have two terms, of letters and digits only, side by side."""
        phrase = f'"{first} {second}"'
        rows = self._database.execute("SELECT rowid FROM words WHERE words MATCH ?", [phrase])
        return [position for (position,) in rows]

    def close(self) -> None:
        """Free the database."""
        self._database.close()

    def _image(self) -> bytes:
        self._fill()
        return self._database.serialize()

    def _fill(self) -> None:
        """Create the tables, with a row for each lesson in the order of the search index."""
        from failure_lessons.recall.search_texts import search_texts

        try:
            self._database.executescript(_SCHEMA)
        except sqlite3.OperationalError:
            raise LessonsError(
                "this Python's SQLite has no FTS5. Use another Python, or recall by --path."
            ) from None
        with self._database:
            for position, text in enumerate(search_texts(self._index)):
                row = (position, text.head_terms, text.body_terms)
                self._database.execute(
                    "INSERT INTO words (rowid, head, body) VALUES (?, ?, ?)", row
                )
                length = len(text.head_terms.split()) + len(text.body_terms.split())
                self._database.execute("INSERT INTO lengths VALUES (?, ?)", (position, length))
        # Counting reads the whole index, so the result is kept in the image.
        self._database.execute("CREATE TABLE totals AS SELECT count(*) FROM vocabulary")
