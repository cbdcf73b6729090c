"""`lessons hook`, from its arguments to exit code 0."""

from __future__ import annotations

import io
import os
import signal
import sys
from pathlib import Path

from failure_lessons.agents.hooks.failing_open import Attempt
from failure_lessons.agents.hooks.usage import Usage


def main() -> None:
    try:
        for name in ("SIGTERM", "SIGHUP"):
            if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) is signal.SIG_DFL:
                signal.signal(getattr(signal, name), signal.default_int_handler)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        run(sys.argv[1:])
    finally:
        os._exit(0)  # a normal exit would report a closed stdout, and wait for work given up on


def run(arguments: list[str]) -> None:
    usage = Usage(arguments)
    attempt = Attempt((usage.event or "")[:40], Path(*usage.directories))
    if not usage.is_notify:
        attempt.run(lambda: _dispatch(usage, attempt))


def _dispatch(usage: Usage, attempt: Attempt) -> str | None:
    usage.require_valid()
    if (usage.event or "").lower() == "pipeline":
        from failure_lessons.agents.hooks.pipeline import respond
    else:
        from failure_lessons.agents.hooks.handlers import respond
    return respond(usage, attempt)
