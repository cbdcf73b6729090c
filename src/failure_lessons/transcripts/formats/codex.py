"""Codex CLI's rollout files, with the envelope or from before it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

from failure_lessons.transcripts.events import Event, Kind, Transcript
from failure_lessons.transcripts.formats.codex_output import directory
from failure_lessons.transcripts.formats.codex_tools import Tools
from failure_lessons.transcripts.formats.contract import Format
from failure_lessons.transcripts.formats.fields import Record, mapping, string, texts
from failure_lessons.transcripts.formats.pairing import Echoes
from failure_lessons.transcripts.formats.source import Source

_ENVELOPES = ("session_meta", "turn_context", "response_item", "event_msg", "compacted")
_INJECTED = re.compile(
    r"</?(?:[a-z]+(?:_[a-z]+)+|skill|image|permissions|INSTRUCTIONS)[ >]"
    r"|# AGENTS\.md instructions|Warning: apply_patch was requested"
    r"|Another language model started to solve|You were originally given instructions"
)
_REQUEST = "## My request for Codex:"
_CWD = re.compile(r"(?:<cwd>|Current working directory: )([^<\n]+)")


def is_subagent(header: Record) -> bool:
    started_by = header.get("source")
    return isinstance(started_by, dict) and "subagent" in started_by


def _is_old_header(record: Record) -> bool:
    return "instructions" in record and "id" in record and "timestamp" in record


def _owns(record: Record) -> bool:
    enveloped = record.get("type") in _ENVELOPES and isinstance(record.get("payload"), dict)
    return enveloped or _is_old_header(record) or record.get("record_type") == "state"


class _Reader:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._tools = tools = Tools(transcript)
        self._echoes = Echoes()
        self._is_subagent = self._marks_turns = self._stopped = False
        self._readers: dict[str, Callable[[Record], Iterable[Event]]] = {
            "session_meta": self._header,
            "turn_context": self._context,
            "message": self._message,
            "user_message": self._turn,
            "UserMessage": self._turn,
            "agent_message": self._reply,
            "AgentMessage": self._reply,
            "turn_aborted": self._aborted,
            "function_call": tools.call,
            "custom_tool_call": tools.call,
            "local_shell_call": tools.call,
            "function_call_output": tools.output,
            "custom_tool_call_output": tools.output,
            "exec_command_end": tools.command_ended,
            "CommandExecution": tools.command_ended,
            "patch_apply_end": tools.patch_ended,
            "FileChange": tools.patch_ended,
            "mcp_tool_call_end": tools.mcp_ended,
            "McpToolCall": tools.mcp_ended,
        }

    def read(self, record: Record, at: str) -> Iterator[Event]:
        item, type_ = mapping(record.get("payload", record)), record.get("type")
        if type_ in ("response_item", "event_msg"):
            if item.get("type") == "item_completed":
                item = mapping(item.get("item"))
            type_ = item.get("type")
        elif type_ is None and _is_old_header(record):
            type_ = "session_meta"
        read = self._readers.get(string(type_))
        if read is None:
            return
        time = string(record.get("timestamp")) or None
        for event in read(item):
            # A refusal also aborts the turn.
            was_stopped = self._stopped
            self._stopped = event.kind is Kind.INTERRUPT
            if not (was_stopped and self._stopped):
                event.at, event.time = at, time
                yield event

    def _header(self, item: Record) -> Iterable[Event]:
        # A forked thread goes on with a copy of its parent's header.
        if self._transcript.session is None:
            self._transcript.session = string(item.get("id")) or None
            self._is_subagent = is_subagent(item)
            self._tools.itemised = item.get("history_mode") == "paginated"
        return self._context(item)

    def _context(self, item: Record) -> Iterable[Event]:
        self._tools.cwd = directory(item.get("cwd")) or self._tools.cwd
        self._transcript.root = self._transcript.root or self._tools.cwd
        return ()

    def _message(self, item: Record) -> Iterable[Event]:
        role, parts = item.get("role"), texts(item.get("content"))
        if role == "assistant":
            return self._said(Kind.AGENT, parts, "item")
        # Where the person's turns are marked, whatever else has their role was injected.
        if role != "user" or self._marks_turns:
            return ()
        for part in parts:
            if part.startswith("<environment_context>") and (cwd := _CWD.search(part)):
                self._context({"cwd": cwd[1].strip()})
        return self._said(Kind.HUMAN, parts, "item")

    def _turn(self, item: Record) -> Iterable[Event]:
        self._marks_turns = True
        return self._said(Kind.HUMAN, texts(item.get("message") or item.get("content")), "event")

    def _reply(self, item: Record) -> Iterable[Event]:
        return self._said(Kind.AGENT, texts(item.get("message") or item.get("content")), "event")

    def _said(self, kind: Kind, parts: list[str], channel: str) -> Iterator[Event]:
        if kind is Kind.HUMAN:
            typed = (part for part in parts if not _INJECTED.match(part.lstrip()))
            parts = [] if self._is_subagent else [part.split(_REQUEST, 1)[-1] for part in typed]
        text = "\n".join(parts).strip()
        if text and self._echoes.first(f"{kind}{hash(text)}", channel):
            yield Event(kind, "", text=text)

    def _aborted(self, item: Record) -> Iterator[Event]:
        if item.get("reason") == "interrupted":
            yield Event(Kind.INTERRUPT, "")


def _read(source: Source) -> Iterator[Event]:
    return source.each(_Reader(source.transcript).read)


FORMAT = Format("codex", _read, _owns)
