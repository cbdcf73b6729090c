"""Codex's tool calls. Up to three records describe one; the first that has its result counts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from failure_lessons.transcripts.events import Event, Kind, Transcript
from failure_lessons.transcripts.formats import codex_output as unwrap
from failure_lessons.transcripts.formats.codex_output import Result
from failure_lessons.transcripts.formats.fields import (
    Record,
    capped,
    compact,
    flag,
    integer,
    mapping,
    prose,
    relative,
    string,
    texts,
)
from failure_lessons.transcripts.formats.pairing import Seen, Waiting

_SHELLS = {"shell", "shell_command", "exec_command", "container.exec", "local_shell"}
_VERDICTS = {"completed": True, "failed": False}
_APPLIED = "Success. Updated the following files:"


@dataclass(slots=True)
class _Call:
    key: str
    command: str = ""
    cwd: str | None = None
    paths: Sequence[str] = ()
    tool: str = ""
    arguments: str = ""
    printed: str = ""
    is_script: bool = False


class Tools:
    """Events come without their place and time, which the caller knows."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self.cwd: str | None = None
        #: Whether commands have records of their own, which a script's output would only repeat.
        self.itemised = False
        self._calls, self._running, self._done = Waiting[_Call](), Waiting[_Call](), Seen()

    def call(self, item: Record) -> Iterable[Event]:
        key, name = string(item.get("call_id")), string(item.get("name")) or "local_shell"
        raw = item.get("arguments") or item.get("action")
        parsed = unwrap.embedded(raw) if isinstance(raw, str) else raw
        given = parsed if isinstance(parsed, dict) else {}
        call = _Call(key, cwd=self._directory(given.get("workdir")))
        if name in _SHELLS:
            call.command = unwrap.command(given.get("command") or given.get("cmd"))
            call.paths = unwrap.patched_by(call.command)
        elif name == "apply_patch":
            call.paths = unwrap.patched(string(item.get("input") or given.get("input")))
        elif name == "write_stdin":
            call = self._running.pop(str(given.get("session_id")), call)
            if "\x03" in string(given.get("chars")):
                self._done.first(call.key)
        elif name == "exec" and not self.itemised:
            call.command, call.is_script = unwrap.scripted(string(item.get("input"))), True
        elif "__" in (name := string(item.get("namespace")) + name):
            call.tool, call.arguments = name, compact(parsed)
        if call.command or call.paths or call.tool:
            self._calls.add(key, call)
        return ()

    def output(self, item: Record) -> Iterator[Event]:
        call = self._calls.pop(string(item.get("call_id")), None)
        if call is None or (call.is_script and self.itemised):
            return
        given = item.get("output")
        text = "".join(texts(given.get("content") if isinstance(given, dict) else given))
        result = unwrap.result(text)
        if result and result.process:
            call.printed = capped(call.printed + result.output)
            self._running.add(result.process, call)
        elif not self._done.first(call.key):
            return
        elif not result and ("rejected by user" in text[:200] or "aborted by user" in text[:200]):
            yield Event(Kind.INTERRUPT, "")
        elif call.tool:
            output = result.output if result else text
            yield Event(Kind.TOOL, "", output=output, name=call.tool, arguments=call.arguments)
        elif call.is_script and not text.startswith("Script completed"):
            return
        elif result:
            result.output = call.printed + result.output
            yield from self._ended(call, result)
        elif call.paths:
            yield from self._ended(call, Result(text))

    def command_ended(self, item: Record) -> Iterator[Event]:
        self.itemised = True
        key, status = _key(item), string(item.get("status"))
        if status == "in_progress" or item.get("source") == "unified_exec_interaction":
            return
        call = self._calls.get(key) or _Call(key)
        call.command = unwrap.command(item.get("command")) or call.command
        call.paths = call.paths or unwrap.patched_by(call.command)
        call.cwd = self._directory(item.get("cwd") or call.cwd)
        output = string(item.get("aggregated_output"))
        output = output or string(item.get("stdout")) + string(item.get("stderr"))
        result = Result(output, integer(item.get("exit_code")), _VERDICTS.get(status))
        if not call.command or not self._finish(key):
            return
        if status == "declined":
            yield Event(Kind.INTERRUPT, "")
        elif item.get("source") == "user_shell":
            yield Event(Kind.TAKEOVER, "", text=call.command)
        else:
            yield from self._ended(call, result)

    def patch_ended(self, item: Record) -> Iterator[Event]:
        key, status = _key(item), item.get("status")
        call = self._calls.get(key) or _Call(key, cwd=self.cwd)
        paths: list[str] = []
        for path, change in mapping(item.get("changes")).items():
            paths += filter(None, (path, string(mapping(change).get("move_path"))))
        applied = flag(item.get("success", status == "completed"))
        if not self._finish(key):
            return
        if status == "declined":
            yield Event(Kind.INTERRUPT, "")
        elif applied:
            yield from self._edits(paths or call.paths, call.cwd)

    def mcp_ended(self, item: Record) -> Iterator[Event]:
        asked, result = mapping(item.get("invocation", item)), mapping(item.get("result"))
        error, answer = result.get("Err") or item.get("error"), mapping(result.get("Ok", result))
        name = f"mcp__{string(asked.get('server'))}__{string(asked.get('tool'))}"
        event = Event(Kind.TOOL, "", name=name, arguments=compact(asked.get("arguments")))
        event.output = prose(error) or "\n".join(texts(answer.get("content")))
        event.ok = not (error or answer.get("isError") or item.get("status") == "failed")
        if self._finish(_key(item)):
            yield event

    def _finish(self, key: str) -> bool:
        self._calls.pop(key, None)
        return self._done.first(key)

    def _ended(self, call: _Call, result: Result) -> Iterator[Event]:
        if not call.paths:
            code = result.exit_code
            ok = result.ok if code is None else code == 0
            yield Event(Kind.RUN, "", None, "", call.command, call.cwd, result.output, code, ok)
        elif _APPLIED in result.output:
            yield from self._edits(call.paths, call.cwd)

    def _edits(self, paths: Sequence[str], cwd: str | None) -> Iterator[Event]:
        return (Event(Kind.EDIT, "", path=relative(p, self._transcript.root, cwd)) for p in paths)

    def _directory(self, given: object) -> str | None:
        if not given or given == self.cwd:
            return self.cwd
        return relative(unwrap.directory(given), None, self.cwd)


def _key(item: Record) -> str:
    return string(item.get("call_id") or item.get("id"))
