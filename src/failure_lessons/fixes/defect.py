"""The stored defect: a patch that brings the bug back, under a header that says how tests failed.

    Applying this patch brings the bug back. `lessons verify` does so in a scratch copy.
    Format: 1
    At: "head"
    Test: {"id": "test_stats.py::test_empty", "digest": "5d0b7e3c11aa"}
    Failure: {"test": "test_stats.py::test_empty", "kind": "KeyError", "message": "0"}
    Part: {"path": "stats.py", "guard": "guarded", "edits": ["90c2f1a4be07"]}

    diff --git a/stats.py b/stats.py
    ...
    End of defect.

The file has no trailing whitespace and no blank last line, so other people's hooks leave it alone.
What the patch needs of either is noted in the header and put back on reading.
"""

from __future__ import annotations

import codecs
import json
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

import msgspec

from failure_lessons import limits
from failure_lessons.fixes.hunks.parts import RecordedPart
from failure_lessons.fixes.signature import Signature
from failure_lessons.store.lesson import FORMAT, ProofSite

_TITLE = b"Applying this patch brings the bug back. `lessons verify` does so in a scratch copy."
_END = b"End of defect."
_OUR_START = re.compile(rb"[^\n]*\nFormat: ")
_HEADER_LINE = re.compile(rb"(Format|At|Test|Failure|Part|Whitespace): (.*)")


class BadDefectError(ValueError):
    """The patch cannot be used. The message is a phrase that says why."""


@dataclass(frozen=True)
class _TestLine:
    """The value of a `Test` line in the header."""

    id: str
    digest: str


@dataclass(frozen=True)
class Defect:
    """A patch that brings a bug back, and what was seen when it was last proven."""

    patch: bytes
    #: Where the failures were seen.
    at: ProofSite | None = None
    failures: tuple[Signature, ...] = ()
    #: A digest of each test as it then was.
    tests: Mapping[str, str] = field(default_factory=dict)
    #: Which parts of the fix those tests were seen to need. Older files do not say.
    parts: tuple[RecordedPart, ...] = ()

    def encode(self) -> bytes:
        """Return the content of the defect file."""
        body, whitespace = _strip_lines(self.patch)
        header = [_TITLE, _header_line("Format", FORMAT)]
        if self.at:
            header.append(_header_line("At", self.at))
        for test, digest in sorted(self.tests.items()):
            header.append(_header_line("Test", _TestLine(test, digest)))
        for failure in self.failures:
            header.append(_header_line("Failure", failure))
        for part in self.parts:
            header.append(_header_line("Part", part))
        if whitespace:
            header.append(_header_line("Whitespace", whitespace))
        return b"\n".join([*header, b"", *body, _END, b""])

    @classmethod
    def decode(cls, data: bytes) -> Defect:
        """Read a defect file, or any patch that `git apply` takes. Raises `BadDefectError`."""
        if not limits.DOCUMENT.allows(len(data)):
            raise BadDefectError(f"it is {limits.DOCUMENT.too_large(len(data))}")
        if not _OUR_START.match(data):
            return cls(_plain_patch(data))
        try:
            return _read_defect_file(data)
        except BadDefectError:
            raise
        except (msgspec.ValidationError, ValueError, LookupError, RecursionError):
            raise BadDefectError("its header is damaged") from None


def _header_line(key: str, value: object) -> bytes:
    return f"{key}: {json.dumps(msgspec.to_builtins(value))}".encode()


def _strip_lines(patch: bytes) -> tuple[list[bytes], dict[int, str]]:
    """Return a patch's lines without trailing whitespace, and that whitespace by line number."""
    lines = []
    whitespace = {}
    for number, line in enumerate(patch.removesuffix(b"\n").split(b"\n"), 1):
        stripped = line.rstrip()
        lines.append(stripped)
        # Git reads an empty line as empty context, so that lone space needs no note.
        if line not in (stripped, b" "):
            whitespace[number] = line[len(stripped) :].decode()
    return lines, whitespace


def _read_defect_file(data: bytes) -> Defect:
    """Read a file that `encode` wrote. Git may have changed its line ends since."""
    header_text, _, body = data.replace(b"\r\n", b"\n").partition(b"\n\n")
    header = _read_header(header_text)
    version = msgspec.convert(header["Format"][-1], int)
    if version > FORMAT:
        raise BadDefectError(f"it is in format {version}, from a newer version")

    lines = body.rstrip(b"\n").removesuffix(_END).split(b"\n")[:-1]
    if header["Whitespace"]:
        removed = msgspec.convert(header["Whitespace"][-1], dict[int, str], str_keys=True)
        for number, whitespace in removed.items():
            lines[number - 1] += whitespace.encode()

    at = None
    if header["At"]:
        at = msgspec.convert(header["At"][-1], ProofSite)
    failures = msgspec.convert(header["Failure"], tuple[Signature, ...])
    tests = msgspec.convert(header["Test"], list[_TestLine])
    digests = {test.id: test.digest for test in tests}
    return Defect(b"\n".join([*lines, b""]), at, failures, digests, _read_parts(header["Part"]))


def _read_parts(values: list[object]) -> tuple[RecordedPart, ...]:
    """Return the recorded parts. A record that a newer version words otherwise counts as none."""
    try:
        return msgspec.convert(values, tuple[RecordedPart, ...])
    except msgspec.ValidationError:
        return ()


def _read_header(text: bytes) -> defaultdict[str, list[object]]:
    """Return the JSON values of the header's lines, by key. Other lines are passed over."""
    values = defaultdict(list)
    for line in text.split(b"\n"):
        if match := _HEADER_LINE.fullmatch(line):
            values[match[1].decode()].append(json.loads(match[2]))
    return values


def _plain_patch(data: bytes) -> bytes:
    """Undo what an editor may have done to a patch that a person saved."""
    data = data.removeprefix(codecs.BOM_UTF8)
    if re.search(rb"(?m)^\+\+\+ .*\r$", data):
        data = data.replace(b"\r\n", b"\n")
    if not data.endswith(b"\n"):
        data += b"\n"
    return data
