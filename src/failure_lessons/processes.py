"""Run other people's programs, such as test runners, so that nothing they start outlives them.

Each program gets a process group of its own, which is killed when the program ends or its time
runs out. A descendant can leave that group, so each also inherits a random mark in its environment,
by which it can still be found. Git is started elsewhere: see `failure_lessons.git.process`.
"""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, BinaryIO

from failure_lessons import limits

_MARK_VARIABLE = "LESSONS_RUN"
_ANSWER_PREFIX = b"lessons-answer "
#: The exit code that a shell gives for a command that it cannot find.
_CANNOT_START = 127

_Process = subprocess.Popen[bytes]
_Stream = int | IO[bytes]


class StoppedError(Exception):
    """The supervisor was stopped from another thread, as after Ctrl-C."""


@dataclass(frozen=True)
class ProcessResult:
    """How a program ended, and what it printed."""

    #: None when the time ran out; 127 when the program could not be started.
    code: int | None
    #: Both streams, in the order written.
    output: str
    #: Why the program could not be started, in the words of the operating system.
    start_error: str | None = None
    #: Standard error, if it was kept apart from `output`.
    errors: str = ""

    @property
    def timed_out(self) -> bool:
        """Whether the program was killed because its time ran out."""
        return self.code is None

    def tail(self, count: int = 8) -> str:
        """Return the last lines of the output that are not blank."""
        lines = [line for line in self.output.splitlines() if line.strip()]
        return "\n".join(lines[-count:])


class Supervisor:
    """Starts programs, limits their time, and kills what they leave behind. It is thread-safe."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        #: Each running program, with the mark in its environment.
        self._marks: dict[_Process, str] = {}
        self._stopped = False

    def run(
        self,
        command: Sequence[str],
        cwd: Path,
        env: Mapping[str, str],
        timeout: float,
        *,
        stdin: bytes = b"",
        keep_background: bool = False,
        errors_apart: bool = False,
    ) -> ProcessResult:
        """Run a program to its end, or for `timeout` seconds.

        With `keep_background`, a program that ends in time may leave processes running.
        """
        # Files, not pipes: a descendant that holds a pipe open would keep us waiting.
        with (
            input_stream(stdin) as given,
            tempfile.TemporaryFile() as output,
            tempfile.TemporaryFile() as errors,
        ):
            error_stream: _Stream = subprocess.STDOUT
            if errors_apart:
                error_stream = errors
            try:
                process = self._start(command, cwd, env, given, output, error_stream)
            except OSError as error:
                message = f"cannot run `{command[0]}`: {error.strerror}"
                return ProcessResult(_CANNOT_START, message, error.strerror)
            try:
                with self._time_limit(process, timeout) as expired:
                    process.wait()
                if keep_background:
                    self._forget(process)
            finally:
                self.end(process)
            code = process.returncode
            if expired.is_set():
                code = None
            return ProcessResult(code, read_output(output), errors=read_output(errors))

    def serve(self, command: Sequence[str], cwd: Path, env: Mapping[str, str]) -> _Process:
        """Start a server: a program that stays, and answers each line of `ask` with a number."""
        return self._start(command, cwd, env, subprocess.PIPE, subprocess.PIPE)

    def ask(self, server: _Process, line: bytes, timeout: float) -> int | None:
        """Send a line to a server and return its answer, or None when the time ran out.

        A server that dies gives its exit code as the answer.
        """
        with self._time_limit(server, timeout) as expired:
            answer = _exchange(server, line)
        if expired.is_set():
            self.end(server)
            return None
        if server.poll() is not None:
            self.end(server)
        return answer

    def end(self, process: _Process) -> None:
        """Kill a program and what it started, and close its pipes. A second call does nothing."""
        mark = self._forget(process)
        if mark is None:
            return
        _kill_group(process)
        # The search through all processes is slow, so it is spared a program that ended by itself.
        if process.returncode is None:
            _kill_marked(mark)
        process.wait()
        for pipe in (process.stdin, process.stdout):
            if pipe is not None:
                pipe.close()

    def stop(self) -> None:
        """Kill every program, from any thread, and refuse to start another."""
        with self._lock:
            self._stopped = True
            running = dict(self._marks)
        for process, mark in running.items():
            _kill_group(process)
            _kill_marked(mark)

    def close(self) -> None:
        """Collect the killed programs. Call it after `stop`, once no other thread is left."""
        for process in list(self._marks):
            process.wait()
            self.end(process)

    def _start(
        self,
        command: Sequence[str],
        cwd: Path,
        env: Mapping[str, str],
        stdin: _Stream,
        output: _Stream,
        errors: _Stream = subprocess.STDOUT,
    ) -> _Process:
        """Start a program in a process group of its own, with a new mark."""
        mark = os.urandom(8).hex()
        program = _find_program(command[0], env)
        with self._lock:
            if self._stopped:
                raise StoppedError
            process = subprocess.Popen(
                [program, *command[1:]],
                cwd=cwd,
                env={**env, _MARK_VARIABLE: mark},
                stdin=stdin,
                stdout=output,
                stderr=errors,
                start_new_session=True,
            )
            self._marks[process] = mark
        return process

    def _forget(self, process: _Process) -> str | None:
        """Stop supervising a program. Return its mark, or None if it was forgotten before."""
        with self._lock:
            return self._marks.pop(process, None)

    @contextmanager
    def _time_limit(self, process: _Process, seconds: float) -> Iterator[threading.Event]:
        """Kill the program if the block takes too long. The event tells whether that happened."""
        expired = threading.Event()
        timer = threading.Timer(seconds, _expire, (process, self._marks[process], expired))
        timer.daemon = True
        timer.start()
        try:
            yield expired
        finally:
            timer.cancel()
            timer.join()
        if self._stopped:
            raise StoppedError


def read_output(output: IO[bytes]) -> str:
    """Return the text in a file of output. Of a huge one, return only the end."""
    size = output.seek(0, os.SEEK_END)
    output.seek(max(0, size - limits.OUTPUT.size))
    return output.read().decode("utf-8", "replace")


@contextmanager
def input_stream(data: bytes) -> Iterator[int | BinaryIO]:
    """Offer `data` as a standard input. It is a file, so a program need not read it."""
    if not data:
        yield subprocess.DEVNULL
        return
    with tempfile.TemporaryFile() as file:
        file.write(data)
        file.seek(0)
        yield file


def _find_program(name: str, env: Mapping[str, str]) -> str:
    """Look a bare name up on the program's own PATH, which Windows would not do."""
    if "/" in name:
        return name
    found = shutil.which(name, path=env.get("PATH"))
    if found is None:
        return name
    return found


def _exchange(server: _Process, request: bytes) -> int:
    """Write one line to a server, and read past its other output to the answer."""
    assert server.stdin is not None and server.stdout is not None
    with suppress(BrokenPipeError):
        os.write(server.stdin.fileno(), request + b"\n")
    for line in server.stdout:
        if line.startswith(_ANSWER_PREFIX):
            return int(line.removeprefix(_ANSWER_PREFIX))
    return server.wait()


def _expire(process: _Process, mark: str, expired: threading.Event) -> None:
    """Kill a program whose time has run out."""
    expired.set()
    _kill_group(process)
    _kill_marked(mark)


def _kill_group(process: _Process) -> None:
    """Kill a program and the descendants that are still in its process group."""
    if sys.platform == "win32":
        process.kill()
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)


def _kill_marked(mark: str) -> None:
    """Kill every process that has inherited `mark`, wherever it has moved to."""
    import psutil

    our_start = psutil.Process().create_time()
    for other in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            # A process that is older than we are cannot be ours, so its environment is not read.
            if other.create_time() >= our_start and other.environ().get(_MARK_VARIABLE) == mark:
                other.kill()
