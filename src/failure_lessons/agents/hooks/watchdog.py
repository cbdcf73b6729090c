"""Run a hook's work so that no error and no hang in it can stop the agent or the pipeline.

The work runs in a thread, which is abandoned when its time is up. Whatever goes wrong becomes one
line on standard error and in `.git/failure-lessons/hooks.log`:

    2026-03-01T09:30:00Z hook Stop: gave up after 5 seconds.
"""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

from failure_lessons.errors import LessonsError, describe
from failure_lessons.git.repository import Repository

_Result = TypeVar("_Result")

_LIMIT_VARIABLE = "LESSONS_HOOK_TIMEOUT"
_DEFAULT_LIMIT = 5.0
_MAX_LIMIT = 10**6
# The shares of the time limit for the work, and for logging that it ran out. The rest is for
# starting and leaving Python.
_WORK_SHARE = 0.9
_LOG_SHARE = 0.08
_MAX_LOG_BYTES = 128 * 2**10
_MAX_LINE = 1000


class Watchdog:
    """Keeps the time of one hook, and logs its problems."""

    def __init__(self, name: str, directory: Path, limit: float | None = None) -> None:
        #: What the log calls the hook.
        self.name = name
        #: A folder of the repository whose log is written.
        self.directory = directory
        #: The folder of the log. Set it once it is known, to spare the log a call of git.
        self.state_dir: Path | None = None
        self._limit = limit or _configured_limit()
        self._deadline = time.monotonic() + self._limit * _WORK_SHARE

    @property
    def seconds_left(self) -> float:
        """The time that the work may still take."""
        return max(0, self._deadline - time.monotonic())

    def run(self, work: Callable[[], str | None]) -> None:
        """Print what `work` returns, if it returns in time. Never raise."""
        with suppress(BaseException):
            try:
                answer = call_within(self.seconds_left, partial(self._call_logging_errors, work))
                if answer:
                    print(answer, flush=True)
            except TimeoutError:
                self._give_up(f"gave up after {self._limit:g} seconds.")
            except KeyboardInterrupt:
                self._give_up("interrupted.")

    def log(self, problem: str) -> None:
        """Write a problem to the log and to standard error, where either can be written."""
        line = _safe_line(f"hook {self.name}".rstrip() + f": {problem}")
        with suppress(LessonsError, OSError, ValueError):
            state_dir = self.state_dir or Repository.containing(self.directory).state_dir
            _append_to_log(state_dir, line)
        if sys.stderr:
            with suppress(OSError, ValueError):
                print(f"lessons: {line}", file=sys.stderr, flush=True)

    def log_error(self, error: BaseException) -> None:
        """Log an exception as one sentence."""
        self.log(_explain(error))

    def _call_logging_errors(self, work: Callable[[], str | None]) -> str | None:
        try:
            return work()
        except BaseException as error:
            self.log_error(error)
            return None

    def _give_up(self, reason: str) -> None:
        """Log why the work is abandoned. This has a limit too, as git may be what hangs."""
        with suppress(TimeoutError):
            call_within(self._limit * _LOG_SHARE, partial(self.log, reason))


class _Worker(threading.Thread, Generic[_Result]):
    """A thread that keeps what its function returns. `concurrent.futures` is slow to import."""

    def __init__(self, work: Callable[[], _Result]) -> None:
        super().__init__(daemon=True)
        self._work = work
        self.result: _Result | None = None

    def run(self) -> None:
        """Call the function."""
        self.result = self._work()


def call_within(seconds: float, work: Callable[[], _Result]) -> _Result | None:
    """Return what `work` returns, or raise `TimeoutError` and leave it running in its thread."""
    worker = _Worker(work)
    worker.start()
    worker.join(seconds)
    if worker.is_alive():
        raise TimeoutError
    return worker.result


def timestamp() -> str:
    """Return the present time in UTC, such as ``2026-03-01T09:30:00Z``."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def _configured_limit() -> float:
    """Return the time limit that the environment sets, or the default if it sets no valid one."""
    try:
        seconds = float(os.environ[_LIMIT_VARIABLE])
    except (KeyError, ValueError):
        return _DEFAULT_LIMIT
    if 0 < seconds <= _MAX_LIMIT:
        return seconds
    return _DEFAULT_LIMIT


def _explain(error: BaseException) -> str:
    if isinstance(error, LessonsError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return describe(error)
    import traceback

    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"internal error: {error!r} at {Path(frame.filename).name}:{frame.lineno}. Report it."


def _safe_line(text: str) -> str:
    """Return `text` as one short line, without secrets or control characters."""
    from failure_lessons.redact import redact

    # The last cut comes after the redaction, which would not recognise half of a secret.
    line = redact(text[: 8 * _MAX_LINE])[:_MAX_LINE]
    for character in set(line):
        if not character.isprintable():
            line = line.replace(character, " ")
    return line


def _append_to_log(state_dir: Path, line: str) -> None:
    """Add a line to the log. A full log first replaces the one older log that is kept."""
    state_dir.mkdir(exist_ok=True)
    file = state_dir / "hooks.log"
    # The log may not exist yet, or a parallel hook may have just moved it.
    with suppress(OSError):
        if file.stat().st_size > _MAX_LOG_BYTES:
            file.replace(file.with_suffix(".log.1"))
    with file.open("ab") as log:
        log.write(f"{timestamp()} {line}\n".encode())
