"""Show the steps of a slow command on stderr. A quick command shows nothing.

A terminal gets one line with a spinner, which is gone afterwards. Anything else, such as a CI log,
gets a line for each step, with the time since the command began:

    [0.2 s] running the tests with the fix
    [4.1 s] running the tests with the defect back at HEAD

A thread does the showing, so that it does not depend on how often the work reports.
"""

from __future__ import annotations

import math
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

import click

from failure_lessons.cli.output import safe
from failure_lessons.progress import Listener, reporting_to

if TYPE_CHECKING:
    from rich.live import Live

#: For how many seconds nothing is shown, and what `LESSONS_PROGRESS` can make of that.
_DELAY = 1.0
_DELAY_BY_SETTING = {"always": 0.0, "never": math.inf}
_FRAME_SECONDS = 0.1
#: After this long, a log gets a reminder that the step is still going.
_REMINDER_SECONDS = 30
_SPINNER = "|/-\\"


@contextmanager
def showing_progress(*, quiet: bool) -> Iterator[None]:
    """Show the steps that are reported in this block. `quiet` keeps them out of a log."""
    delay = _DELAY_BY_SETTING.get(os.getenv("LESSONS_PROGRESS", ""), _DELAY)
    if quiet and not sys.stderr.isatty():
        delay = math.inf
    display = _Display(delay)
    display.start()
    try:
        with reporting_to(display):
            yield
    finally:
        display.close()


class _Step:
    """One piece of the work."""

    def __init__(self, text: str, *, may_prompt: bool) -> None:
        self.text = text
        self.may_prompt = may_prompt
        #: How many of its items are done, and how many there are.
        self.count: tuple[int, int] | None = None

    def __str__(self) -> str:
        one_line = " ".join(safe(self.text).split())
        if self.count is None:
            return one_line
        return f"{one_line}: {self.count[0]:,} of {self.count[1]:,}"


class _Display(Listener):
    """Keeps the current step, and shows it once the delay is over."""

    def __init__(self, delay: float) -> None:
        self._delay = delay
        self._is_animated = sys.stderr.isatty() and os.getenv("TERM") not in ("dumb", "unknown")
        self._began = time.monotonic()
        self._shows_from = self._began + delay
        self._last_line_at = self._began
        #: None while paused.
        self._step: _Step | None = None
        self._waiting_lines: list[str] = []
        self._live: Live | None = None
        self._lock = threading.Lock()
        self._closed = threading.Event()

    def start(self) -> None:
        """Start the thread that keeps the display up to date."""
        threading.Thread(target=self._keep_showing, daemon=True).start()

    def close(self) -> None:
        """Clear the terminal, and show nothing more."""
        self._closed.set()
        self.pause()

    def step(self, text: str, *, may_prompt: bool) -> None:
        """Make this the current step."""
        with self._lock:
            if self._is_animated and (self._step is None or may_prompt):
                # Count neither the time spent at a question, nor earlier steps for a lasting line.
                self._shows_from = time.monotonic() + self._delay
            self._step = _Step(text, may_prompt=may_prompt)
            if self._is_animated:
                self._waiting_lines.clear()
            if may_prompt or not self._is_animated:
                # A spinner would write over the question of another program.
                self._stop_spinner()
                self._waiting_lines.append(self._line(str(self._step)))
            self._show()

    def count(self, done: int, total: int) -> None:
        """Note how far the current step has come."""
        if step := self._step:
            step.count = (done, total)

    def pause(self) -> None:
        """Clear the terminal, and forget the current step."""
        with self._lock:
            self._step = None
            self._waiting_lines.clear()
            self._stop_spinner()

    def _keep_showing(self) -> None:
        while not self._closed.wait(_FRAME_SECONDS):
            with self._lock:
                self._show()

    def _show(self) -> None:
        """Bring the display up to date, if it is time for one."""
        now = time.monotonic()
        if self._step is None or now < self._shows_from:
            return
        with suppress(OSError):  # The work goes on even if the terminal is gone.
            if self._is_animated and not self._step.may_prompt:
                self._draw_spinner(now - self._began)
            else:
                self._print_lines(now)

    def _print_lines(self, now: float) -> None:
        is_silent = not self._waiting_lines and now > self._last_line_at + _REMINDER_SECONDS
        if is_silent and not self._is_animated:
            self._waiting_lines.append(self._line(f"{self._step} (still going)"))
        for line in self._waiting_lines:
            click.echo(line, err=True)
            self._last_line_at = now
        self._waiting_lines.clear()

    def _line(self, text: str) -> str:
        return f"[{time.monotonic() - self._began:.1f} s] {text}"

    def _draw_spinner(self, seconds: float) -> None:
        if self._live is None:
            self._live = _start_live_line()
        from rich.text import Text  # In a plain string, rich would read [markup].

        frame = _SPINNER[int(seconds / _FRAME_SECONDS) % len(_SPINNER)]
        line = Text(f"{frame} {self._step} ({seconds:.0f} s)", no_wrap=True, overflow="crop")
        self._live.update(line, refresh=True)

    def _stop_spinner(self) -> None:
        if self._live is not None:
            with suppress(OSError):
                self._live.stop()
            self._live = None


def _start_live_line() -> Live:
    """Return a line of the terminal that can be redrawn, and is erased when it is stopped."""
    # An import waits for a busy main thread after each file that it reads, for seconds in all.
    usual_interval = sys.getswitchinterval()
    sys.setswitchinterval(usual_interval / 50)
    try:
        from rich.console import Console
        from rich.live import Live
    finally:
        sys.setswitchinterval(usual_interval)

    live = Live(
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    live.start()
    return live
