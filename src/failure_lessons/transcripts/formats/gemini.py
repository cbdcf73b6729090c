"""Gemini CLI's chat files: one document, or a log of changes that is replayed."""

from __future__ import annotations

import marshal
from array import array
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import IO

from failure_lessons.transcripts.events import Event, Kind
from failure_lessons.transcripts.formats.contract import Format
from failure_lessons.transcripts.formats.cursor import Cursor
from failure_lessons.transcripts.formats.fields import (
    Malformed,
    Record,
    mapping,
    relative,
    sequence,
    string,
)
from failure_lessons.transcripts.formats.gemini_messages import Messages, Row
from failure_lessons.transcripts.formats.source import Source

_IN_MEMORY = 16 << 20
_REPLACEABLE = 100_000
_TELLING = {"id", "$rewindTo", "$clear", "sessionId", "projectHash"}
_KINDS = {kind.value: kind for kind in Kind}


def _owns(record: Record) -> bool:
    if "sessionId" in record and "projectHash" in record:
        return True
    message = mapping(next(iter(sequence(record.get("messages"))), record))
    spoken = message.get("type") in ("user", "gemini")
    return spoken and message.keys() >= {"id", "timestamp", "content"}


class _Replay:
    """Any later line can take a message back, so they wait in a file until the last is read."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool, self._end = spool, 0
        self._ids, self._starts, self._sizes = array("q"), array("q"), array("q")
        self._places: dict[int, int] = {}

    def put(self, key: str, rows: list[Row]) -> None:
        data, digest = marshal.dumps(rows) if rows else b"", hash(key)
        place = self._places.setdefault(digest, len(self._ids))
        if place < len(self._ids):
            self._starts[place], self._sizes[place] = self._end, len(data)
        else:
            self._ids.append(digest)
            self._starts.append(self._end)
            self._sizes.append(len(data))
        self._end += self._spool.write(data)
        if len(self._places) > 2 * _REPLACEABLE:
            self._places = dict(islice(self._places.items(), _REPLACEABLE, None))

    def rewind(self, key: str) -> None:
        with suppress(ValueError):
            self.cut(self._places.get(hash(key)) or self._ids.index(hash(key)))

    def cut(self, place: int) -> None:
        for digest in self._ids[place:]:
            self._places.pop(digest, None)
        del self._ids[place:], self._starts[place:], self._sizes[place:]

    def rows(self) -> Iterator[Row]:
        for start, size in zip(self._starts, self._sizes, strict=True):
            if size:
                self._spool.seek(start)
                yield from marshal.loads(self._spool.read(size))


def _read(source: Source) -> Iterator[Event]:
    from tempfile import SpooledTemporaryFile

    with SpooledTemporaryFile(_IN_MEMORY) as spool:
        replay, messages = _Replay(spool), Messages()
        for at, record in _changes(source):
            try:
                if "id" in record:
                    replay.put(string(record["id"]), list(messages.rows(record, at)))
                elif "$rewindTo" in record:
                    replay.rewind(string(record["$rewindTo"]))
                elif "$clear" in record:
                    replay.cut(0)
                else:
                    session = string(record.get("sessionId"))
                    source.transcript.session = session or source.transcript.session
                    messages.note(record)
            except (Malformed, RecursionError):
                source.skip()
        root = source.transcript.root = messages.root()
        for row in replay.rows():
            event = Event(_KINDS[row[0]], *row[1:])
            if event.path:
                event.path = relative(event.path, root)
            if event.kind is Kind.RUN:
                event.cwd = relative(event.cwd, None, root) if event.cwd else root
            yield event


def _changes(source: Source) -> Iterator[tuple[str, Record]]:
    """Every change as a record of its own: a list of messages is a `$clear`, and then each one."""
    if _is_document(source):
        yield from _document(source)
        return
    for number, record in source.records(_unfold):
        changed = record.get("$set", record)
        if not isinstance(changed, dict):
            source.skip()
        elif "messages" not in changed:
            if not _TELLING.isdisjoint(changed):
                yield f"line {number}", changed
        elif isinstance(listed := changed["messages"], list):
            unfolded = (changed, {"$clear": True}, *listed)
            yield from ((f"line {number}", part) for part in unfolded if isinstance(part, dict))
        else:
            source.skip()


def _is_document(source: Source) -> bool:
    with source.text() as text, suppress(ValueError):
        cursor = Cursor(text.read)
        for key in cursor.members():
            if key == "messages":
                return True
            cursor.value()
    return False


def _document(source: Source) -> Iterator[tuple[str, Record]]:
    number = 0
    with source.text() as text:
        cursor = Cursor(text.read)
        try:
            while cursor.peek():
                for record in _unfold(cursor):
                    number += "id" in record
                    if source.limit and number > source.limit:
                        return
                    yield f"message {number}", record
        except ValueError:
            source.skip()


def _unfold(cursor: Cursor) -> Iterator[Record]:
    rest: Record = {}
    for key in cursor.members():
        if key == "$set" and cursor.peek() == "{":
            yield from _unfold(cursor)
        elif key == "messages" and cursor.peek() == "[":
            yield from (rest, {"$clear": True})
            yield from (item for item in cursor.items() if isinstance(item, dict))
            rest = {}
        else:
            rest[key] = cursor.value()
    yield rest


FORMAT = Format("gemini", _read, _owns)
