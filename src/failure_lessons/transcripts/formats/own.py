"""Our own format, for any other framework: one event on each line. See schemas/events.json."""

from __future__ import annotations

from collections.abc import Iterator

from failure_lessons.errors import LessonsError
from failure_lessons.transcripts.events import Event, Kind
from failure_lessons.transcripts.formats.contract import Format
from failure_lessons.transcripts.formats.fields import (
    Malformed,
    Record,
    compact,
    integer,
    relative,
    string,
)
from failure_lessons.transcripts.formats.source import Source

VERSION = 1

_KINDS = {kind.value: kind for kind in Kind}
_TEXT = ("time", "text", "command", "cwd", "output", "name", "path", "reason")
#: The keys that are taken as they are.
_PLAIN: dict[str, type] = {**dict.fromkeys(_TEXT, str), "ok": bool, "exit_code": int}
_REQUIRED = {
    Kind.RUN: "command",
    Kind.TOOL: "name",
    Kind.STAGE: "name",
    Kind.EDIT: "path",
    Kind.HUMAN: "text",
    Kind.CORRECTION: "text",
    Kind.AGENT: "text",
    Kind.DECISION: "text",
}


def _owns(record: Record) -> bool:
    name = string(record.get("event"))
    if name == "session":
        return not record.keys().isdisjoint(("format", "id", "root"))
    return name in _KINDS and _REQUIRED.get(_KINDS[name], "event") in record


def _read(source: Source) -> Iterator[Event]:
    for number, record in source.records():
        try:
            name = string(record.pop("event", None))
            if name == "session":
                _session(record, source)
            else:
                yield _event(name, record, f"line {number}", source.transcript.root)
        except (Malformed, RecursionError):
            source.skip()


def _event(name: str, record: Record, at: str, root: str | None) -> Event:
    kind = _KINDS.get(name)
    if kind is None or (kind in _REQUIRED and not record.get(_REQUIRED[kind])):
        raise Malformed
    event = Event(kind, at)
    for key, value in record.items():
        if type(value) is _PLAIN.get(key):
            setattr(event, key, value)
        elif key == "arguments":
            event.arguments = compact(value)
        elif key == "exit_code":
            event.exit_code = integer(value)
        elif key in _PLAIN and value is not None:
            raise Malformed
    if event.path:
        event.path = relative(event.path, root)
    return event


def _session(record: Record, source: Source) -> None:
    version = integer(record.get("format"))
    if version is not None and version > VERSION:
        raise LessonsError(
            f"{source.path} is in format {version}, and this version reads up to {VERSION}. "
            "Upgrade failure-lessons."
        )
    if version not in (None, VERSION):
        raise Malformed
    session, root = string(record.get("id")), string(record.get("root"))
    source.transcript.session = session or source.transcript.session
    source.transcript.root = root or source.transcript.root


FORMAT = Format("lessons", _read, _owns)
