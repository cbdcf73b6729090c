"""Run a hook's work so that nothing it does can stop the agent or the pipeline."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from failure_lessons.errors import LessonsError, describe
from failure_lessons.git.repository import Repository

_LIMIT_VARIABLE = "LESSONS_HOOK_TIMEOUT"
_LIMIT = 5.0
# Of the limit, the part that is kept for starting Python, writing the log and leaving.
_RESERVE = 0.1
_LOG_BYTES = 128 * 2**10


class Attempt:
    """One run of a hook: its time, and the repository whose log hears of its problems."""

    def __init__(self, name: str, directory: Path, limit: float | None = None) -> None:
        self.name = name
        self.directory = directory
        #: Once known, it spares the log a call of git.
        self.state_dir: Path | None = None
        self.limit = limit or _limit()
        self._end = time.monotonic() + self.limit * (1 - _RESERVE)

    @property
    def seconds_left(self) -> float:
        return max(0, self._end - time.monotonic())

    def run(self, work: Callable[[], str | None]) -> None:
        """Prints what `work` returns, if it does so in time. Never raises."""
        with suppress(BaseException):
            said: list[str | None] = []
            try:
                if not within(self.seconds_left, lambda: said.append(self._logging(work))):
                    self._give_up(f"gave up after {self.limit:g} seconds.")
                elif said[0]:
                    print(said[0], flush=True)
            except KeyboardInterrupt:
                self._give_up("interrupted.")

    def log(self, problem: str) -> None:
        from failure_lessons.redact import redact

        text = redact(f"hook {self.name}: {problem}"[:8000])[:1000]
        line = "".join(c if c.isprintable() else " " for c in text)
        with suppress(LessonsError, OSError, ValueError):
            _append(self.state_dir or Repository.containing(self.directory).state_dir, line)
        if sys.stderr:
            with suppress(OSError, ValueError):
                print(f"lessons: {line}", file=sys.stderr, flush=True)

    def _logging(self, work: Callable[[], str | None]) -> str | None:
        try:
            return work()
        except BaseException as error:
            self.log(explain(error))
        return None

    def _give_up(self, why: str) -> None:
        within(self.limit * _RESERVE * 0.8, lambda: self.log(why))  # git itself may be what hangs


def within(seconds: float, work: Callable[[], object]) -> bool:
    """Whether `work` ended in time. If not, it runs on until the process ends."""
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    thread.join(seconds)
    return not thread.is_alive()


def _limit() -> float:
    with suppress(ValueError):
        if 0 < (seconds := float(os.environ.get(_LIMIT_VARIABLE, _LIMIT))) <= 10**6:
            return seconds
    return _LIMIT


def explain(error: BaseException) -> str:
    if isinstance(error, LessonsError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return describe(error)
    import traceback

    last = traceback.extract_tb(error.__traceback__)[-1]
    return f"this is our bug: {error!r} at {Path(last.filename).name}:{last.lineno}. Report it."


def _append(state_dir: Path, line: str) -> None:
    state_dir.mkdir(exist_ok=True)
    file = state_dir / "hooks.log"
    with suppress(OSError):  # it is not there, or a parallel hook has just moved it
        if file.stat().st_size > _LOG_BYTES:
            file.replace(file.with_suffix(".log.1"))
    with file.open("ab") as opened:
        opened.write(f"{time.strftime('%Y-%m-%dT%H:%M:%SZ', time.gmtime())} {line}\n".encode())
