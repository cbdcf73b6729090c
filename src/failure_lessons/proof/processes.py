"""Run other people's programs so that nothing they start outlives them."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_OUTPUT_LIMIT = 32 * 2**20
# Inherited by every descendant, even one that has left the process group and lost its parent.
_MARK = "LESSONS_RUN"


class StoppedError(Exception):
    """The proof was interrupted in another thread."""


@dataclass(frozen=True)
class Finished:
    #: None when the time ran out; 127 when the program could not be started.
    code: int | None
    #: Both streams, in the order written.
    output: str

    @property
    def timed_out(self) -> bool:
        return self.code is None

    def tail(self, count: int = 8) -> str:
        return "\n".join([line for line in self.output.splitlines() if line.strip()][-count:])


class Supervisor:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: dict[subprocess.Popen[bytes], str] = {}
        self._stopped = False

    def run(
        self, command: Sequence[str], cwd: Path, env: Mapping[str, str], timeout: float
    ) -> Finished:
        mark = os.urandom(8).hex()
        program = shutil.which(command[0], path=env.get("PATH")) if "/" not in command[0] else None
        # A file, not a pipe: a descendant that holds a pipe open would keep us waiting.
        with tempfile.TemporaryFile() as output:
            with self._lock:
                if self._stopped:
                    raise StoppedError
                try:
                    process = subprocess.Popen(
                        [program or command[0], *command[1:]],
                        cwd=cwd,
                        env={**env, _MARK: mark},
                        stdin=subprocess.DEVNULL,
                        stdout=output,
                        stderr=output,
                        start_new_session=True,
                    )
                except OSError as error:
                    return Finished(127, f"cannot run `{command[0]}`: {error.strerror}")
                self._running[process] = mark
            expired = threading.Event()

            def expire() -> None:
                expired.set()
                _end(process, mark)

            timer = threading.Timer(timeout, expire)
            timer.daemon = True
            try:
                timer.start()
                code = process.wait()
            finally:
                timer.cancel()
                _end(process, mark if process.returncode is None else None)
                process.wait()
                if expired.is_set():
                    timer.join()
                with self._lock:
                    del self._running[process]
            if self._stopped:
                raise StoppedError
            output.seek(max(0, output.seek(0, os.SEEK_END) - _OUTPUT_LIMIT))
            text = output.read().decode("utf-8", "replace")
        return Finished(None if expired.is_set() else code, text)

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            running = dict(self._running)
        for process, mark in running.items():
            _end(process, mark)


def _end(process: subprocess.Popen[bytes], mark: str | None) -> None:
    """End the process group; with `mark`, also the descendants that have left it."""
    if sys.platform == "win32":
        process.kill()
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    if mark:
        import psutil

        for other in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if other.create_time() >= psutil.Process().create_time() and (
                    other.environ().get(_MARK) == mark
                ):
                    other.kill()
