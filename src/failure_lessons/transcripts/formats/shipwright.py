"""Shipwright's pipeline state. Only its log remembers the failures before the last."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from failure_lessons.transcripts.events import Event, Kind
from failure_lessons.transcripts.formats.contract import Format
from failure_lessons.transcripts.formats.cursor import Cursor
from failure_lessons.transcripts.formats.fields import Malformed, capped, mapping, string, texts
from failure_lessons.transcripts.formats.source import Source, companion

_KEY = re.compile(r"(\w+):\s*(.*)")
_PIPELINE = re.compile(r"^pipeline:", re.MULTILINE)
_PROGRESS = re.compile(r"^(?:current_stage|stage_progress|stages):", re.MULTILINE)
_ENTRY = re.compile(r"### (\S+) \((\d\d?:\d\d:\d\d)\)")
_VERDICT = re.compile(r"(complete|failed) \([\d hms]*\w*\)")
_ENDINGS = {"complete": True, "failed": False, "aborted": False}
_KEYS = ("goal", "status", "issue", "started_at", "updated_at", "test_cmd")


def _owns(start: str) -> bool:
    front = start.partition("\n---")[0]
    return bool(front.startswith("---") and _PIPELINE.search(front) and _PROGRESS.search(front))


def state(source: Source) -> dict[str, str]:
    """The front matter. Its quotes are not escaped, so it cannot be read as YAML."""
    found: dict[str, str] = {}
    for _, line in source.lines():
        if line == "## Log" or (line == "---" and "status" in found):
            break
        if (pair := _KEY.fullmatch(line)) and pair[1] in _KEYS:
            value = pair[2][1:].removesuffix('"') if pair[2].startswith('"') else pair[2]
            found.setdefault(pair[1], value)
    return found


def _stages(source: Source) -> Iterator[Event]:
    name, time, at, notes, opening = "", "", "", "", False
    for number, line in source.lines():
        if entry := _ENTRY.fullmatch(line):
            notes = notes if entry[1] == name else ""
            name, time, at, opening = entry[1], entry[2], f"line {number}", True
        elif name and line:
            if opening and (verdict := _VERDICT.fullmatch(line)):
                ok = verdict[1] == "complete"
                yield Event(Kind.STAGE, at, time, output="" if ok else notes, ok=ok, name=name)
                notes = ""
            else:
                notes = capped(f"{notes}\n{line}" if notes else line)
            opening = False


def _loop_errors(folder: Path, started: str) -> tuple[str, str]:
    """The error lines and test command of the build loop's last failure, if it was in this run."""
    with suppress(ValueError, Malformed):
        text = companion(folder / "loop-logs" / "error-summary.json")
        summary = mapping(Cursor(lambda _: "", text).value())
        if (string(summary.get("timestamp")) or started) >= started:
            return "\n".join(texts(summary.get("error_lines"))), string(summary.get("test_cmd"))
    return "", ""


def _read(source: Source) -> Iterator[Event]:
    facts, folder = state(source), source.path.absolute().parent
    started, subject = facts.get("started_at", ""), facts.get("issue") or facts.get("goal")
    source.transcript.session = "/".join(filter(None, (started, subject))) or None
    source.transcript.root = str(folder.resolve().parent) if folder.name == ".claude" else None
    errors, loop_command = _loop_errors(folder, started)
    # Each of the two files is overwritten, so it tells of one failure only: the latest.
    last_test = last_attempt = ""
    for stage in _stages(source):
        last_test = stage.at if stage.name == "test" else last_test
        last_attempt = stage.at if stage.name in ("build", "test") else last_attempt
    for stage in _stages(source):
        if stage.name == "test":
            stage.command = facts.get("test_cmd") or loop_command
        if not stage.ok:
            log = folder / "pipeline-artifacts" / "test-results.log"
            output = companion(log) if stage.at == last_test else ""
            stage.output = output or (errors if stage.at == last_attempt else "") or stage.output
        yield stage
    if (ok := _ENDINGS.get(facts.get("status", ""))) is not None:
        yield Event(
            Kind.END, "status", facts.get("updated_at") or None, facts.get("goal", ""), ok=ok
        )


FORMAT = Format(
    "shipwright", _read, owns_text=_owns, inside=(".claude/pipeline-state.md", "pipeline-state.md")
)
