"""The lessons that an agent has been told in one session, and the characters that they took.

Each hook appends its claim and reads the file back. All of them replay the claims in one order,
so parallel hooks agree on who tells what, with no lock for a killed one to leave behind.
"""

from __future__ import annotations

import json
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from failure_lessons.agents.hooks.call import Call
from failure_lessons.agents.hooks.notes import Notes, append, file_name

#: The ways of starting that leave an agent without what it was told.
_FORGETFUL = ("compact", "clear")
_KEPT_SECONDS = 30 * 24 * 3600


class Told:
    def __init__(self, call: Call, budget: int) -> None:
        self._file, self._budget = _file(call), budget
        #: Each lesson, with the claim that won it.
        self.keys: dict[str, str] = {}
        self.room = budget
        self._replay()

    def claim(self, sizes: Mapping[str, int], frame: int) -> list[str]:
        """Those of the lessons that this hook may tell. `frame` is the text around them."""
        if not sizes:
            return []
        token = os.urandom(8).hex()
        self._file.parent.mkdir(0o700, parents=True, exist_ok=True)
        append(self._file, f"\n{json.dumps([token, frame, sizes])}".encode())
        self._replay()
        return [key for key in sizes if self.keys.get(key) == token]

    def _replay(self) -> None:
        self.keys, self.room = {}, self._budget
        with suppress(FileNotFoundError):
            for line in self._file.read_bytes().split(b"\n"):
                with suppress(ValueError, TypeError, AttributeError):  # a torn line
                    token, frame, sizes = json.loads(line)
                    for key, size in sizes.items():
                        if key not in self.keys and frame + size <= self.room:
                            self.keys[key] = token
                            self.room, frame = self.room - frame - size, 0


def start_session(call: Call) -> None:
    """Kept apart from the notes, which go when a session ends: it may yet be resumed."""
    if call.text("source") in _FORGETFUL:
        _file(call).unlink(missing_ok=True)
    for file in _folder(call).glob("*"):
        with suppress(OSError):
            if time.time() - file.stat().st_mtime > _KEPT_SECONDS:
                file.unlink()


def _folder(call: Call) -> Path:
    return call.repo.state_dir / "told"


def _file(call: Call) -> Path:
    """A subagent has a context of its own."""
    return _folder(call) / f"{Notes.of(call).folder.name}-{file_name(call.text('agent_id'))}"
