"""Claude Code's tool calls and their results, in the background too."""

from __future__ import annotations

import re
from collections.abc import Iterator

from failure_lessons.transcripts.events import Event, Kind
from failure_lessons.transcripts.formats.fields import (
    Record,
    capped,
    compact,
    mapping,
    relative,
    string,
    tagged,
)
from failure_lessons.transcripts.formats.pairing import Waiting
from failure_lessons.transcripts.formats.source import Source, companion

INTERRUPTED = "[Request interrupted by user"

_SHELLS = ("Bash", "PowerShell")
_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_POLLS = ("TaskOutput", "BashOutput")
_NEVER_RAN = (
    "<tool_use_error>",
    "Permission to use ",
    "Claude requested permissions",
    "PreToolUse:",
)
_EXIT = re.compile(r"Exit code (-?\d{1,10})\b\s?")
_TASK_EXIT = re.compile(r"exit[ _]code[ >](-?\d{1,10})")
_BACKGROUNDED = re.compile(r"Command (?:running in|was manually) background.{0,20} ID: ([\w-]+)")
_SAVED = re.compile(r"tool-results[/\\]([\w-][\w.-]*\w)")


class Tools:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._calls = Waiting[Event]()
        #: The task that a call asks about, by the call's id.
        self._polls = Waiting[str]()
        self._background = Waiting[Event]()
        #: Announced as over. They wait for one more result, which may bring their output.
        self._over = Waiting[Event]()

    def call(self, block: Record, cwd: str | None) -> None:
        key, name = string(block.get("id")), string(block.get("name"))
        given = mapping(block.get("input"))
        if name in _SHELLS:
            if command := string(given.get("command")):
                self._calls.add(key, Event(Kind.RUN, "", None, "", command, cwd))
        elif name in _EDITORS:
            if path := string(given.get("file_path") or given.get("notebook_path")):
                path = relative(path, self._source.transcript.root, cwd)
                self._calls.add(key, Event(Kind.EDIT, "", path=path))
        elif name in ("Agent", "Task") and given.get("subagent_type") not in ("Explore", "Plan"):
            self._calls.add(key, Event(Kind.SUBAGENT, "", text=string(given.get("description"))))
        elif name in _POLLS:
            self._polls.add(key, string(given.get("task_id") or given.get("bash_id")))
        elif name == "WebFetch" or name.startswith("mcp__"):
            self._calls.add(key, Event(Kind.TOOL, "", name=name, arguments=compact(given)))

    def forget(self, block: Record) -> None:
        self._calls.pop(string(block.get("tool_use_id")), None)

    def result(
        self, block: Record, output: str, details: object, at: str, time: str | None
    ) -> Iterator[Event]:
        key, failed = string(block.get("tool_use_id")), bool(block.get("is_error"))
        if key in self._polls:
            self._polled(self._polls.pop(key), output, at, time)
        if self._over:
            yield from self.finished()
        event = self._calls.pop(key, None)
        if event is None or (failed and output.startswith(_NEVER_RAN)):
            return
        event.at, event.time = at, time
        facts = details if isinstance(details, dict) else {}
        if event.kind is Kind.RUN:
            if self._ran(event, output, failed, facts):
                yield event
        elif event.kind is Kind.TOOL:
            event.ok, event.output = not failed, output
            yield event
        elif not failed:
            yield event
            if facts.get("userModified"):
                yield Event(Kind.TAKEOVER, at, time, event.path, path=event.path)

    def notified(self, text: str, at: str, time: str | None) -> None:
        self._settle(tagged(text, "task-id"), text, at, time)

    def finished(self) -> list[Event]:
        runs = list(self._over.values())
        self._over.clear()
        return runs

    def _ran(self, run: Event, output: str, failed: bool, facts: Record) -> bool:
        """Fill in the run. False if it did not reach its end."""
        if facts.get("interrupted"):
            return False
        if failed:
            # Without the header, a hook or a permission rule kept the command from starting.
            if header := _EXIT.match(output):
                run.exit_code, run.ok, run.output = int(header[1]), False, output[header.end() :]
            return bool(header) and not run.output.startswith(INTERRUPTED)
        notice = _BACKGROUNDED.match(output)
        if task := notice[1] if notice else string(facts.get("backgroundTaskId")):
            self._background.add(task, run)
            return False
        # An interpreted code is the exit 1 of a search that found nothing.
        run.exit_code = None if facts.get("returnCodeInterpretation") else 0
        run.ok, run.output = True, output
        if output.startswith("<persisted-output>"):
            run.output = self._saved(output) or tagged(output, "persisted-output")
        return True

    def _saved(self, preview: str) -> str:
        """Only its name is taken from the transcript, so no file elsewhere can be named."""
        named, file = _SAVED.search(preview), self._source.path
        session = file.parent.parent if file.parent.name == "subagents" else file.with_suffix("")
        return companion(session / "tool-results" / named[1]) if named else ""

    def _polled(self, task: str, text: str, at: str, time: str | None) -> None:
        if run := self._background.get(task) or self._over.get(task):
            # TaskOutput repeats all that was printed; BashOutput gives only what is new.
            pieces = (run.output, tagged(text, "stdout"), tagged(text, "stderr"))
            run.output = capped(tagged(text, "output") or "\n".join(filter(None, pieces)))
            self._settle(task, re.split("<(?:output|stdout|stderr)>", text)[0], at, time)

    def _settle(self, task: str, report: str, at: str, time: str | None) -> None:
        status = tagged(report, "status")
        if status in ("completed", "failed") and (run := self._background.pop(task, None)):
            codes = _TASK_EXIT.findall(report)
            run.exit_code = int(codes[-1]) if codes else None
            run.at, run.time, run.ok = at, time, status == "completed" and not run.exit_code
            self._over.add(task, run)
