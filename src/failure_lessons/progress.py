"""Say what slow work is under way. Any layer may, from any thread.

Only the command line listens, in `cli/progress.py`. Under the Python API, the MCP server and the
agents' hooks, these functions do nothing.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import TypeVar

_Item = TypeVar("_Item")


class Listener:
    """Receives the reports. This base class drops them."""

    def step(self, text: str, *, may_prompt: bool) -> None:
        """Take the start of a step."""

    def count(self, done: int, total: int) -> None:
        """Take how far the current step has come."""

    def pause(self) -> None:
        """Show nothing until the next step."""


_listener = Listener()


@contextmanager
def reporting_to(listener: Listener) -> Iterator[None]:
    """Send the reports to `listener` while the block runs."""
    global _listener
    earlier = _listener
    _listener = listener
    try:
        yield
    finally:
        _listener = earlier


def report_step(text: str, *, may_prompt: bool = False) -> None:
    """Say what begins now, as in "reading the history". CI logs show it, so name no lesson.

    Pass `may_prompt` if the step starts a program that may ask something on the terminal.
    """
    _listener.step(text, may_prompt=may_prompt)


def report_count(done: int, total: int) -> None:
    """Say how many of the current step's items are done."""
    _listener.count(done, total)


def report_each(text: str, items: Collection[_Item]) -> Iterator[_Item]:
    """Yield the items as one step, and count them as they are done."""
    report_step(text)
    for done, item in enumerate(items):
        report_count(done, len(items))
        yield item


def pause_progress() -> None:
    """Clear the terminal for output or for typing. Progress returns with the next step."""
    _listener.pause()
