"""A text file that remembers how it was saved, so that an edit changes only its own lines."""

from __future__ import annotations

import codecs
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

_BOMS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_END = re.compile(r"\r\n|\r|\n")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


class UnreadableError(ValueError):
    """The bytes are not text in an encoding that we can write back unchanged."""


@dataclass(frozen=True)
class Text:
    source: str = ""
    encoding: str = "utf-8"
    bom: bytes = b""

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
                return cls(text, candidate, bom)
        raise UnreadableError("it is not UTF-8, UTF-16 or Windows-1252 text")

    def encode(self) -> bytes:
        # In Markdown a character reference stands for what a legacy encoding lacks.
        return self.bom + self.source.encode(self.encoding, "xmlcharrefreplace")

    @cached_property
    def raw(self) -> list[str]:
        """Lines with their own line ends. Only an edit needs them."""
        return _LINE.findall(self.source)

    @cached_property
    def lines(self) -> list[str]:
        lines = _END.split(self.source) if "\r" in self.source else self.source.split("\n")
        return lines if lines[-1] else lines[:-1]

    @property
    def newline(self) -> str:
        first = _END.search(self.source)
        return first[0] if first else "\n"

    def splice(self, start: int, end: int, lines: Sequence[str]) -> Text:
        """Replace lines `start` to `end`. Lines that stay the same keep their own line ends."""
        return self.spliced_all({(start, end): lines})

    def spliced_all(self, changes: Mapping[tuple[int, int], Sequence[str]]) -> Text:
        """Several at once, each by its line numbers before any of them."""
        raw, newline = list(self.raw), self.newline
        for (start, end), lines in sorted(changes.items(), reverse=True):
            new = list(lines)
            while new and start < end and new[0] == self.lines[start]:
                start, new = start + 1, new[1:]
            while new and start < end and new[-1] == self.lines[end - 1]:
                end, new = end - 1, new[:-1]
            # A file with no final line end stays so.
            unended = bool(new and raw) and end == len(raw) and raw[-1][-1] not in "\r\n"
            raw[start:end] = [line + newline for line in new]
            if unended and start == end:
                raw[start - 1] += newline
            if unended:
                raw[-1] = new[-1] or raw[-1]
        return replace(self, source="".join(raw))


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
