"""Walk a JSON document that is too large to hold, one member or item at a time.

ijson would do, but it stops at a lone surrogate or an invalid byte, and transcripts hold both.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

#: The most characters in one line or value.
LONGEST = 16_000_000
CHUNK = 1 << 18

decode = json.JSONDecoder(strict=False).raw_decode
_COMMA = re.compile(r",\s*")
_SIGNIFICANT = re.compile(r"[^\s\ufeff]")


class Cursor:
    """Every method raises `ValueError` where the document is broken."""

    def __init__(self, more: Callable[[int], str], start: str = "") -> None:
        self._more, self._text, self._at = more, start, 0

    def peek(self) -> str:
        """The next character that is not a space; nothing at the end."""
        while not (found := _SIGNIFICANT.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._extend():
                return ""
        self._at = found.start()
        return found[0]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = decode(self._text, self._at)
            except RecursionError:
                raise ValueError("nested too deeply") from None
            except ValueError:
                if len(self._text) - self._at > LONGEST or not self._extend():
                    raise
                continue
            # A number can look whole where a chunk cuts it, even after its "e+".
            if end + 2 < len(self._text) or not self._extend():
                self._at = end
                return value

    def members(self) -> Iterator[str]:
        """The keys of an object. The caller reads each one's value before asking for the next."""
        for _ in self._inside("{", "}"):
            key = self.value()
            self._take(":")
            yield str(key)

    def items(self) -> Iterator[Any]:
        for _ in self._inside("[", "]"):
            yield self.value()
            # The same for the items that are already here whole, in half the time.
            text, last = self._text, len(self._text) - 2
            with suppress(ValueError, RecursionError):
                while comma := _COMMA.match(text, self._at):
                    value, end = decode(text, comma.end())
                    if end >= last:
                        break
                    self._at = end
                    yield value

    def _inside(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        while self.peek() != closing:
            yield
            if self.peek() != ",":
                break
            self._at += 1
        self._take(closing)

    def _take(self, character: str) -> None:
        if self.peek() != character:
            raise ValueError(f"expected {character}")
        self._at += 1

    def _extend(self) -> bool:
        more = self._more(max(CHUNK, len(self._text) - self._at))
        if more:
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)
