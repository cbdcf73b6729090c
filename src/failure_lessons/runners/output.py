"""Read what a run printed or logged, and word failures from it, in the same way for all runners."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path
from typing import Any

from failure_lessons.processes import ProcessResult
from failure_lessons.runners.results import CRASH, TIMEOUT, Failure, Stage

DID_NOT_FINISH = "the test did not finish"

#: Numbers that differ between two runs of one failure.
_UNSTABLE_NUMBER = re.compile(
    r"""
      (?<=\b0x)[0-9a-f]{9,}\b      # an address
    | (?<=goroutine\ )\d+
    | (?<=ThreadId\()\d+
    | (?<=\bline\ )\d+(?=[:)])
    """,
    re.VERBOSE,
)
#: The line and column after a file's name, as in ``stats.go:12:5``.
_POSITION = re.compile(r"(\.(?:go|rs|java|kt|rb|php|sh|bats|py|c|cc|cpp|cs)):\d+(?::\d+)?")
_MAX_INPUT = 10_000
_MAX_WIDTH = 400
_MAX_DETAIL_LINES = 12


def one_line(text: str) -> str:
    """Return a failure's message: all of a text on one line, without what changes between runs.

    The first line alone would not do, as it is often the same for every failure.
    """
    joined = " ".join(text[:_MAX_INPUT].split())
    without_positions = _POSITION.sub(r"\1", joined)
    return _UNSTABLE_NUMBER.sub("_", without_positions)[:_MAX_WIDTH]


def excerpt(text: str) -> str:
    """Return a failure's detail: the first lines of a text that are not blank."""
    lines = nonblank_lines(text)[:_MAX_DETAIL_LINES]
    return "\n".join(line.rstrip()[:_MAX_WIDTH] for line in lines)


def nonblank_lines(text: str) -> list[str]:
    """Return the lines of a text that hold more than white space."""
    return [line for line in text.splitlines() if line.strip()]


def hang_or_crash(finished: ProcessResult, stage: Stage) -> Failure | None:
    """Return why a process left no report, if it hung or crashed.

    `stage` is LOAD if no test had started. A process that then ended by itself has not crashed: it
    gave up, and has printed why. The result is None for that.
    """
    if finished.code is None:
        return Failure(TIMEOUT, DID_NOT_FINISH, stage=stage)
    was_killed = finished.code < 0
    if was_killed or stage is not Stage.LOAD:
        return Failure(CRASH, f"the test's process ended with code {finished.code}", stage=stage)
    return None


def read_events(report: Path) -> list[dict[str, Any]]:
    """Return the JSON objects, one to a line, that one of our injected scripts wrote."""
    if not report.exists():
        return []
    with report.open("rb") as lines:
        # A line without its end was cut short by a crash.
        return [json.loads(line) for line in lines if line.endswith(b"\n")]


def has_content(file: Path, content: bytes) -> bool:
    """Return whether a file holds exactly these bytes. One of another size is not read."""
    return file.is_file() and file.stat().st_size == len(content) and file.read_bytes() == content


def read_log(log: Path) -> list[str]:
    """Return the lines of a log of file names. A run that had nothing to log leaves none."""
    if not log.exists():
        return []
    return os.fsdecode(log.read_bytes()).splitlines()
