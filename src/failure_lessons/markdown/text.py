"""A text file that remembers how it was saved, so that an edit changes only its own lines.

The byte order mark, each line's own line end and a missing final line end all survive an edit.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

#: A horizontal rule: three or more dashes, underscores or stars.
RULER = re.compile(r" {0,3}(?:(?:-[ \t]*){3,}+|(?:_[ \t]*){3,}+|(?:\*[ \t]*){3,}+)$")

_BOM = "\ufeff"
# `str.splitlines` would also split at form feeds and Unicode separators, which Markdown does not.
_LINE_END = re.compile(r"\r\n|\r|\n")
_LINE_WITH_END = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
# `click.unstyle` does nearly this, but every page is read through here, and click is slow to load.
_ANSI_SEQUENCE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_CONTROL_OR_SURROGATE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")


class UnreadableError(ValueError):
    """The bytes are not UTF-8 text. The message names the first line that is not."""

    def __init__(self, data: bytes, offset: int) -> None:
        line = data.count(b"\n", 0, offset) + 1
        super().__init__(f"line {line} is not UTF-8 text")


def how_to_convert(path: str) -> str:
    """Return the next step for a file that is not UTF-8. Only its owner knows how it was saved."""
    file = shlex.quote(path)
    new = shlex.quote(f"{path}.new")
    return (
        "Correct that line, or convert the file: "
        f"`iconv -f UTF-16 -t UTF-8 {file} > {new} && mv {new} {file}`, "
        "with the encoding that it was saved in (such as WINDOWS-1252) after -f"
    )


@dataclass(frozen=True)
class Text:
    """The content of a UTF-8 file."""

    source: str = ""
    #: The byte order mark that the file starts with, if it has one.
    bom: str = ""

    @classmethod
    def decode(cls, data: bytes) -> Text:
        """Read a file's bytes, or raise `UnreadableError`."""
        try:
            text = data.decode("utf-8")
        except UnicodeDecodeError as error:
            raise UnreadableError(data, error.start) from None
        if "\0" in text:  # valid in UTF-8, but git takes such a file for binary
            raise UnreadableError(data, data.index(b"\0"))
        if text.startswith(_BOM):
            return cls(text.removeprefix(_BOM), _BOM)
        return cls(text)

    def encode(self) -> bytes:
        """Return the bytes to write back."""
        return (self.bom + self.source).encode("utf-8", "xmlcharrefreplace")

    @cached_property
    def raw(self) -> list[str]:
        """The lines with their own line ends. Only an edit needs them."""
        return _LINE_WITH_END.findall(self.source)

    @cached_property
    def lines(self) -> list[str]:
        """The lines without their line ends."""
        if "\r" in self.source:
            lines = _LINE_END.split(self.source)
        else:
            lines = self.source.split("\n")  # the same, but faster
        if not lines[-1]:
            lines.pop()
        return lines

    def lines_with(self, part: str) -> list[tuple[int, str]]:
        """Return the lines that hold `part`, each with its number counted from 0."""
        if part not in self.source:
            return []
        return [(number, line) for number, line in enumerate(self.lines) if part in line]

    @property
    def newline(self) -> str:
        """The line end for new lines: the one that the file uses first."""
        first = _LINE_END.search(self.source)
        if first is None:
            return "\n"
        return first[0]

    def splice(self, start: int, end: int, lines: Sequence[str]) -> Text:
        """Return the text with `lines` in place of its lines from `start` up to `end`."""
        return self.splice_all({(start, end): lines})

    def splice_all(self, changes: Mapping[tuple[int, int], Sequence[str]]) -> Text:
        """Make several splices at once. All line numbers are those before any of them."""
        raw = list(self.raw)
        # From the bottom up, so that the numbers of the remaining changes stay true.
        for (start, end), lines in sorted(changes.items(), reverse=True):
            self._splice_into(raw, start, end, list(lines))
        return replace(self, source="".join(raw))

    def _splice_into(self, raw: list[str], start: int, end: int, new: list[str]) -> None:
        # Lines that stay the same are left alone, and so keep their own line ends.
        while new and start < end and new[0] == self.lines[start]:
            start += 1
            del new[0]
        while new and start < end and new[-1] == self.lines[end - 1]:
            end -= 1
            del new[-1]

        newline = self.newline
        reaches_last_line = bool(raw) and end == len(raw)
        lacks_final_newline = reaches_last_line and not raw[-1].endswith(("\r", "\n"))
        raw[start:end] = [line + newline for line in new]
        if new and lacks_final_newline:
            if start == end:  # the old last line now has lines below it
                raw[start - 1] += newline
            if new[-1]:
                raw[-1] = new[-1]


def tidy(text: str) -> str:
    """Return text as we store it: LF line ends, no control characters, no trailing whitespace."""
    text = _LINE_END.sub("\n", text)
    text = _ANSI_SEQUENCE.sub("", text)
    text = _CONTROL_OR_SURROGATE.sub("\ufffd", text)
    lines = [line.rstrip() for line in text.split("\n")]
    return "\n".join(lines).strip("\n")
