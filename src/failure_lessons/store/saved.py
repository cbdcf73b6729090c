"""How far a transaction goes, and what it did. `transaction.py` does the work."""

from __future__ import annotations

import difflib
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from failure_lessons.markdown.text import Text, UnreadableError
from failure_lessons.store.lesson_store import LessonStore


class Mode(Enum):
    """How far a transaction goes."""

    COMMIT = auto()
    #: Write and stage, to go in with the commit that the user is preparing.
    STAGE = auto()
    WRITE = auto()
    DRY_RUN = auto()


class SavedFile(NamedTuple):
    """A file's content before and after a transaction. None means that there is no such file."""

    old: bytes | None
    new: bytes | None


@dataclass(frozen=True)
class Saved:
    """What a transaction did or, in a dry run, would do."""

    mode: Mode
    #: The lessons as they now are, or would be.
    store: LessonStore
    subject: str = ""
    files: Mapping[str, SavedFile] = field(default_factory=dict)
    commit: str | None = None
    #: Those of `files` that were only written: they hold the user's edits, or git ignores them.
    held_back: tuple[str, ...] = ()

    @property
    def created(self) -> list[str]:
        """The paths of the new files."""
        return sorted(path for path, file in self.files.items() if file.old is None)

    @property
    def removed(self) -> list[str]:
        """The paths of the files that are gone."""
        return sorted(path for path, file in self.files.items() if file.new is None)

    @property
    def updated(self) -> list[str]:
        """The paths of the files that were changed in place."""
        return sorted(self.files.keys() - {*self.created, *self.removed})

    @property
    def diff(self) -> str:
        """The whole change as a unified diff."""
        lines: list[str] = []
        for path, file in sorted(self.files.items()):
            lines += _unified_diff(path, file)
        return "\n".join(lines)

    @property
    def left_out(self) -> list[str]:
        """A message for each file that was held back."""
        reason = "is left out of the commit: it has your edits, or git ignores it"
        return [f"{path} {reason}" for path in self.held_back]

    def as_json(self) -> dict[str, object]:
        """Return the keys that every writing command has in its JSON output."""
        return {"created": self.created, "updated": self.updated, "commit": self.commit}


def _unified_diff(path: str, file: SavedFile) -> list[str]:
    old_name = new_name = "/dev/null"
    if file.old is not None:
        old_name = f"a/{path}"
    if file.new is not None:
        new_name = f"b/{path}"
    old_lines, new_lines = _lines(file.old), _lines(file.new)
    return list(difflib.unified_diff(old_lines, new_lines, old_name, new_name, lineterm=""))


def _lines(data: bytes | None) -> list[str]:
    try:
        return Text.decode(data or b"").lines
    except UnreadableError:
        return ["(binary)"]
