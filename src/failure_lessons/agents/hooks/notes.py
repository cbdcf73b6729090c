"""What the hooks saw of a session: a folder in the git directory, with a file for each agent."""

from __future__ import annotations

import json
import os
import re
import sys
import time
from binascii import crc32
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from failure_lessons.agents.hooks.call import Call, text_at
from failure_lessons.errors import LessonsError

_ABANDONED_AFTER = 6 * 3600
_AT_ONCE = 20


class Notes:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def of(cls, call: Call) -> Notes:
        if not (session := call.text("session_id")):
            raise LessonsError("the input has no `session_id`. Pass what the agent sends.")
        return cls(_sessions(call) / file_name(session))

    @property
    def state_dir(self) -> Path:
        return self.folder.parent.parent

    @property
    def files(self) -> list[Path]:
        return sorted(self.folder.glob("*.jsonl"))

    @property
    def idle_seconds(self) -> float:
        try:
            return time.time() - max(p.stat().st_mtime for p in self.files or [self.folder])
        except FileNotFoundError:
            return 0

    def add(self, call: Call, root: str, records: Iterable[Mapping[str, object]]) -> None:
        session, agent = call.text("session_id"), call.text("agent_id")
        # With every write, as parallel hooks cannot tell which of them is the first.
        identity = f"{session}/{agent}" if agent else session
        header = {"event": "session", "format": 1, "id": identity, "root": root}
        lines = "".join(json.dumps(record) + "\n" for record in (header, *records))
        self.remember_source(call)
        name = f"subagent-{file_name(agent)}" if agent else "main"
        append(self.folder / f"{name}.jsonl", lines.encode())

    def remember_source(self, call: Call) -> None:
        """For whoever drafts these notes, perhaps on another day and from another folder."""
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        transcript = call.text("transcript_path")
        if not self.source("directory") or transcript not in ("", self.source("transcript")):
            source = {"transcript": transcript, "directory": str(call.directory.resolve())}
            temporary = self.folder / f"source.{os.urandom(4).hex()}"
            temporary.write_bytes(json.dumps(source).encode())
            with suppress(PermissionError):  # on Windows, while a parallel hook reads it
                temporary.replace(self.folder / "source")

    def source(self, key: str) -> str:
        try:
            return text_at(json.loads((self.folder / "source").read_bytes()), key)
        except (OSError, ValueError):
            return ""

    def mark_news(self) -> None:
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        (self.folder / "news").touch()

    def take_news(self) -> bool:
        """Whether a check has run since this was last asked."""
        try:
            (self.folder / "news").unlink()
        except FileNotFoundError:
            return False
        return True

    def close(self) -> Notes:
        """Move the notes aside: if the session is resumed while we draft, it starts new ones."""
        closed = self.folder.with_suffix(f".{os.urandom(4).hex()}")
        with suppress(OSError):  # another hook was first, or Windows has one of the files open
            return Notes(self.folder.rename(closed))
        return self


def abandoned(call: Call) -> list[Notes]:
    """The notes of sessions that crashed or never said that they had ended."""
    found = map(Notes, sorted(_sessions(call).glob("*")))
    return [notes for notes in found if notes.idle_seconds > _ABANDONED_AFTER][:_AT_ONCE]


def _sessions(call: Call) -> Path:
    return call.repo.state_dir / "sessions"


def file_name(identity: str) -> str:
    """Safe on any file system, whatever the id holds."""
    mark = crc32(identity.encode("utf-8", "surrogatepass"))
    return f"{re.sub(r'[^a-z0-9]', '-', identity[:40].lower())}-{mark:08x}"


def append(file: Path, data: bytes) -> None:
    """In one write, so that the lines of parallel hooks do not mix."""
    if sys.platform == "win32":  # where appending is a seek and then a write
        from filelock import FileLock

        with FileLock(file.with_suffix(".lock")), file.open("ab") as opened:
            opened.write(data)
    else:
        with file.open("ab", buffering=0) as opened:
            opened.write(data)
