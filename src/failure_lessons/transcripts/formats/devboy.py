"""devboy's session traces, in both of their conventions."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from failure_lessons.transcripts.events import Event, Kind
from failure_lessons.transcripts.formats.codex_output import command
from failure_lessons.transcripts.formats.contract import Format
from failure_lessons.transcripts.formats.fields import (
    Record,
    compact,
    flag,
    integer,
    mapping,
    prose,
    relative,
    string,
)
from failure_lessons.transcripts.formats.source import Source

_MOST_HELD = 100


def _owns(record: Record) -> bool:
    return record.keys() >= {"phase", "session_id", "payload"}


class _Reader:
    def __init__(self, source: Source) -> None:
        self._transcript = source.transcript
        self._chosen = ""
        self._calls: list[Event] = []
        #: The last result, which a `verify` can still overrule, and what has come since.
        self._held: list[Event] = []
        self._phases = {
            "decision": self._decision,
            "tool_call": self._call,
            "tool_result": self._result,
            "verify": self._verify,
            "artifact": self._artifact,
            "note": self._note,
        }

    def read(self, record: Record, at: str) -> list[Event]:
        phase, time = string(record.get("phase")), string(record.get("ts")) or None
        if self._transcript.session is None:
            self._transcript.session = string(record.get("session_id")) or None
            self._transcript.skill = string(record.get("skill")) or None
        read, payload = self._phases.get(phase), record.get("payload")
        if phase == "note" and isinstance(payload, str):
            payload = {"message": payload}
        event = read(mapping(payload)) if read else None
        due = phase in ("tool_call", "tool_result", "artifact") or len(self._held) > _MOST_HELD
        ready = self.release() if due else []
        if event:
            event.at, event.time = at, time
            (self._held if self._held or phase == "tool_result" else ready).append(event)
        return ready

    def release(self) -> list[Event]:
        ready, self._held = self._held, []
        return ready

    def _decision(self, payload: Record) -> Event | None:
        text = prose(payload.get("decision"))
        if "expected" in payload or prose(payload.get("question")).lower() == "what to run":
            self._chosen = text
            return None
        reason = prose(payload.get("rationale"))
        return Event(Kind.DECISION, "", None, text, reason=reason) if text else None

    def _call(self, payload: Record) -> Event | None:
        self._calls.append(self._subject(payload))
        del self._calls[:-_MOST_HELD]
        return None

    def _subject(self, payload: Record) -> Event:
        name, given = string(payload.get("tool")), payload.get("args")
        holder = given if name.lower() in ("", "bash", "shell") and isinstance(given, dict) else {}
        line = command(payload.get("command") or payload.get("cmd") or holder.get("command"))
        if line or not name:
            return Event(Kind.RUN, "", None, "", line or self._chosen, name=name)
        return Event(Kind.TOOL, "", name=name, arguments=compact(given))

    def _result(self, payload: Record) -> Event | None:
        name, ok = string(payload.get("tool")), flag(payload.get("ok"))
        code = integer(payload.get("exit"))
        said = (prose(payload.get(key)) for key in ("error", "summary", "result_summary"))
        # There are no ids: a result answers the latest open call of its tool.
        for place in reversed(range(len(self._calls))):
            if name in ("", self._calls[place].name):
                event = self._calls.pop(place)
                break
        else:
            event = self._subject(payload)
        event.ok, event.exit_code, event.output = ok, code, "\n".join(filter(None, said))
        return event if event.command or event.name else None

    def _verify(self, payload: Record) -> Event | None:
        check, ok = prose(payload.get("check")), flag(payload.get("ok"))
        detail = prose(payload.get("detail") or payload.get("output"))
        last = self._held[0] if self._held else None
        if last is None or (last.kind is Kind.TOOL and last.ok is not False):
            return Event(Kind.EVALUATION, "", text=detail, ok=ok, name=check)
        if ok is False and last.ok is not False:
            why = ": ".join(filter(None, (check, detail)))
            last.ok, last.output = False, f"{last.output}\n{why}".strip("\n")
        return None

    def _artifact(self, payload: Record) -> Event | None:
        path = string(payload.get("path"))
        return Event(Kind.EDIT, "", path=relative(path, self._transcript.root)) if path else None

    def _note(self, payload: Record) -> Event | None:
        words = (value for value in payload.values() if isinstance(value, str))
        text = prose(payload.get("message")) or " ".join(words)
        return Event(Kind.AGENT, "", None, text) if text else None


def _project(trace: Path) -> str | None:
    owner = next((up.parent for up in trace.resolve().parents if up.name == ".devboy"), None)
    return str(owner) if owner and owner != Path("~").expanduser() else None


def _read(source: Source) -> Iterator[Event]:
    source.transcript.root = _project(source.path)
    reader = _Reader(source)
    yield from source.each(reader.read)
    yield from reader.release()


FORMAT = Format("devboy", _read, _owns, inside=("trace.jsonl",))
