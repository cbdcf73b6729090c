"""What a reader must remember of earlier records, in bounded memory."""

from __future__ import annotations

from typing import TypeVar

T = TypeVar("T")

_GENERATION = 250_000
_OPEN_CALLS = 1_000


class Seen:
    """The latest ids: at least a quarter of a million."""

    def __init__(self) -> None:
        self._new: set[int] = set()
        self._old: set[int] = set()

    def first(self, key: str) -> bool:
        """True once for each id, and always for a missing one."""
        if not key:
            return True
        digest = hash(key)
        if digest in self._new or digest in self._old:
            return False
        if len(self._new) == _GENERATION:
            self._old, self._new = self._new, set()
        self._new.add(digest)
        return True


class Waiting(dict[str, T]):
    """Calls that have no result yet. Some never get one, so the oldest are forgotten."""

    def add(self, key: str, call: T) -> None:
        self[key] = call
        if len(self) > _OPEN_CALLS:
            del self[next(iter(self))]


class Echoes(Waiting[str]):
    """Tells words that a second kind of record repeats from words that were said again."""

    def first(self, text: str, channel: str) -> bool:
        if self.pop(text, channel) != channel:
            return False
        self.add(text, channel)
        return True
