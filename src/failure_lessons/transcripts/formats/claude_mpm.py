"""claude-mpm's memory files. It drops repeated bullets, so any but the problem may be missing."""

from __future__ import annotations

import re
from collections.abc import Iterator

from failure_lessons.transcripts.events import Event, Kind
from failure_lessons.transcripts.formats.contract import Format
from failure_lessons.transcripts.formats.source import Source

_TITLE = re.compile(r"# [^\n]{1,100} Agent Memory\s*$", re.MULTILINE)
_BULLET = re.compile(r"\s*[-*] \*\*(Problem|Solution|Context|Date)\*\*:\s*(.*)")
_TASK = re.compile(r"(?:task_type: |verified with successful )([\w-]+)")


def _memory(at: str, bullets: dict[str, str]) -> Event:
    solution = bullets.get("Solution", "")
    task = _TASK.search(bullets.get("Context", "")) or _TASK.search(solution)
    name = task[1] if task else ""
    return Event(
        Kind.MEMORY, at, bullets.get("Date"), solution, output=bullets["Problem"], name=name
    )


def _read(source: Source) -> Iterator[Event]:
    at = ""
    bullets: dict[str, str] = {}
    for number, line in source.lines():
        # A problem and its solution in one bullet is a rule that we exported.
        if not (bullet := _BULLET.fullmatch(line)) or "**Solution**:" in bullet[2]:
            continue
        if bullet[1] == "Problem":
            if bullets:
                yield _memory(at, bullets)
            at, bullets = f"line {number}", {"Problem": bullet[2]}
        elif bullets:
            bullets.setdefault(bullet[1], bullet[2])
    if bullets:
        yield _memory(at, bullets)


FORMAT = Format("claude-mpm", _read, owns_text=lambda start: bool(_TITLE.match(start)))
