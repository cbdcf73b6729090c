"""lessonweaver's traces: one JSON object with a list of events."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from failure_lessons.transcripts.events import Event, Kind
from failure_lessons.transcripts.formats.contract import Format
from failure_lessons.transcripts.formats.cursor import Cursor
from failure_lessons.transcripts.formats.fields import (
    Malformed,
    Record,
    capped,
    flag,
    mapping,
    prose,
    sequence,
    string,
)
from failure_lessons.transcripts.formats.source import Source

_KINDS = {
    "user_message": Kind.HUMAN,
    "human_correction": Kind.CORRECTION,
    "assistant_message": Kind.AGENT,
    "final_answer": Kind.AGENT,
    "retry": Kind.AGENT,
    "evaluation_result": Kind.EVALUATION,
}
_RESULTS = ("error", "tool_result")
_TYPES = (*_KINDS, *_RESULTS, "tool_call", "model_call", "workflow_step")
_STATUSES = {
    **dict.fromkeys(("success", "succeeded", "passed", "ok"), True),
    **dict.fromkeys(("failed", "failure", "error"), False),
}


def _owns(record: Record) -> bool:
    # With sorted keys, `trace_id` comes after the events, and those can be long.
    first = mapping(next(iter(sequence(record.get("events"))), None))
    typed = "id" in first and first.get("type") in _TYPES
    return typed or ("trace_id" in record and "events" in record)


def _read(source: Source) -> Iterator[Event]:
    run: Event | None = None
    for item in islice(_items(source), source.limit):
        try:
            fields = mapping(item)
            type_, text = string(fields.get("type")), prose(fields.get("content"))
            at, ok = f"event {prose(fields.get('id'))}", _verdict(fields)
        except (Malformed, RecursionError):
            source.skip()
            continue
        if run and type_ in _RESULTS:
            run.output = capped(f"{run.output}\n{text}" if run.output else text)
            if run.ok is not False and ok is not None:
                run.ok = ok
            continue
        if run and type_ != "model_call":
            yield run
            run = None
        if type_ == "tool_call" and text:
            run = Event(Kind.RUN, at, None, "", text, ok=ok)
        elif type_ == "workflow_step" and text and ok is not None:
            yield Event(Kind.STAGE, at, name=text, ok=ok)
        elif type_ == "error" and text:
            yield Event(Kind.EVALUATION, at, text=text, ok=False)
        elif type_ == "evaluation_result":
            yield Event(Kind.EVALUATION, at, text=text, ok=ok)
        elif type_ in _KINDS and text:
            yield Event(_KINDS[type_], at, None, text)
        elif type_ == "metadata":
            yield Event(Kind.EVALUATION, "metadata", text=text, ok=False)
    if run:
        yield run


def _verdict(fields: Record) -> bool | None:
    success, status = flag(fields.get("success")), string(fields.get("status"))
    stated = _STATUSES.get(status.lower())
    if success is False or stated is False or fields.get("type") == "error":
        return False
    return success or stated


def _items(source: Source) -> Iterator[object]:
    """The events, and last of all the problem that the trace's author flagged."""
    metadata: object = None
    with source.text() as text:
        cursor = Cursor(text.read)
        try:
            for key in cursor.members():
                if key == "events":
                    yield from cursor.items()
                    continue
                value = cursor.value()
                if key == "trace_id":
                    source.transcript.session = prose(value) or None
                elif key == "metadata":
                    metadata = value
            if cursor.peek():
                source.skip()
        except ValueError:
            source.skip()
    if isinstance(metadata, dict) and metadata.get("lesson_candidate") is True:
        said = (metadata.get("lesson_problem"), metadata.get("lesson_note"))
        if flagged := "\n".join(part for part in said if part and isinstance(part, str)):
            yield {"type": "metadata", "content": flagged}


FORMAT = Format("lessonweaver", _read, _owns)
