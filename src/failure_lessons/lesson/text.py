"""A text file that remembers how it was saved, so that an edit changes only its own lines."""

from __future__ import annotations

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

_BOMS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


class UnreadableError(ValueError):
    """The bytes are not text in an encoding that we can write back unchanged."""


@dataclass(frozen=True)
class Text:
    #: Lines with their own line ends.
    raw: tuple[str, ...] = ()
    encoding: str = "utf-8"
    bom: bytes = b""

    @classmethod
    def of(cls, text: str) -> Text:
        return cls(tuple(_LINE.findall(text)))

    @classmethod
    def decode(cls, data: bytes) -> Text:
        bom, encoding = next(((b, e) for b, e in _BOMS if data.startswith(b)), (b"", ""))
        body = data[len(bom) :]
        for candidate in [encoding] if encoding else _guesses(body):
            try:
                text = body.decode(candidate)
            except UnicodeDecodeError:
                continue
            if "\0" not in text:
                return cls(tuple(_LINE.findall(text)), candidate, bom)
        raise UnreadableError("it is not UTF-8, UTF-16 or Windows-1252 text")

    def encode(self) -> bytes:
        # In Markdown a character reference stands for what a legacy encoding lacks.
        return self.bom + "".join(self.raw).encode(self.encoding, "xmlcharrefreplace")

    @cached_property
    def lines(self) -> list[str]:
        return [line.rstrip("\r\n") for line in self.raw]

    @property
    def newline(self) -> str:
        return (self.raw and self.raw[0][len(self.lines[0]) :]) or "\n"

    def splice(self, start: int, end: int, lines: Sequence[str]) -> Text:
        """Replace lines `start` to `end`. Lines that stay the same keep their own line ends."""
        new = list(lines)
        while new and start < end and new[0] == self.lines[start]:
            start, new = start + 1, new[1:]
        while new and start < end and new[-1] == self.lines[end - 1]:
            end, new = end - 1, new[:-1]
        raw = [*self.raw[:start], *(line + self.newline for line in new), *self.raw[end:]]
        if new and self.raw and end == len(self.raw) and self.raw[-1] == self.lines[-1]:
            # The file has no final line end, and stays so.
            if start == end:
                raw[start - 1] += self.newline
            raw[-1] = new[-1] or raw[-1]
        return replace(self, raw=tuple(raw))


def _guesses(data: bytes) -> list[str]:
    if b"\0" in data:
        # UTF-16 without a mark still has a zero beside each line end.
        odd, even = data[1::2].count(0), data[::2].count(0)
        wide = "utf-16-le" if odd > even else "utf-16-be"
        return [wide] if "\n".encode(wide) in data else []
    return ["utf-8", "cp1252", "latin-1"]


def tidy(text: str) -> str:
    """Text as we store it: LF line ends, no control characters, no trailing whitespace."""
    text = re.sub(r"\x1b\[[0-9;]*[A-Za-z]", "", text.replace("\r\n", "\n").replace("\r", "\n"))
    text = re.sub(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]", "\ufffd", text)
    return "\n".join(line.rstrip() for line in text.split("\n")).strip("\n")
