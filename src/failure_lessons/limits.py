"""How large each kind of input may be, and the one way of saying that it is larger.

    data = limits.SETTINGS.read(file, ".lessons.toml", "Shorten it.")
    # LessonsError: .lessons.toml is too large (3.2 MB, over the limit of 1 MB). Shorten it.

Look at a size before reading what has it. `Files.sizes` gives that of a file in git.
"""

from __future__ import annotations

import math
import os
from pathlib import Path
from typing import IO, NamedTuple

from failure_lessons.errors import LessonsError

KB = 2**10
MB = 2**20


class Limit(NamedTuple):
    """The largest size of one kind of input, in bytes."""

    size: int
    #: What it is the limit for, where a message would not make sense without that.
    scope: str = ""

    def allows(self, size: int) -> bool:
        """Return whether an input of this size is within the limit."""
        return size <= self.size

    def too_large(self, size: int | None = None) -> str:
        """Return the phrase for an input that is past the limit. A stream's size is not known."""
        over = f"over the limit of {_in_words(self.size)} {self.scope}".rstrip()
        if size is None:
            return f"too large ({over})"
        return f"too large ({_in_words(size)}, {over})"

    def require(self, size: int, name: str, next_step: str) -> None:
        """Stop unless an input is within the limit. `name` is what the error calls it."""
        if not self.allows(size):
            raise LessonsError(f"{name} is {self.too_large(size)}. {next_step}")

    def read(self, file: Path, name: str, next_step: str) -> bytes:
        """Return a file's content. Stop, without reading it, if it is past the limit."""
        with file.open("rb") as opened:
            self.require(os.fstat(opened.fileno()).st_size, name, next_step)
            return self.read_stream(opened, name, next_step)  # a pipe's size is given as 0

    def read_stream(self, stream: IO[bytes], name: str, next_step: str) -> bytes:
        """Return all that a stream holds. Stop as soon as that is past the limit."""
        data = stream.read(self.size + 1)
        if not self.allows(len(data)):
            raise LessonsError(f"{name} is {self.too_large()}. {next_step}")
        return data


#: The diffs in a defect patch that we write. Many projects refuse a new file of over 500 KB.
DIFF = Limit(200 * KB)
#: Minified code that is parsed. It has many times the statements of other code of its size.
MINIFIED_CODE = Limit(200 * KB, "for minified code")
#: A changed file that `guard` compares though no lesson names it, in case a fix moves there.
UNNAMED_CODE = Limit(500 * KB)
#: Settings, answers and templates; and YAML, with its aliases written out.
SETTINGS = Limit(1 * MB)
#: Code that is parsed. Anything larger is generated, or is data.
CODE = Limit(2 * MB)
#: A page, a defect patch, a query, a file of notes or of drafts; a file that is diffed.
DOCUMENT = Limit(5 * MB)
#: A tracked file that a proof searches for names. Git holds all of it in memory to do so.
SEARCHED = Limit(16 * MB)
#: What another program gives us: its output, its report of a test run, or its call of a hook.
OUTPUT = Limit(32 * MB)
#: The index, the test map and the baseline. They grow with every lesson, and cannot be split.
INDEX = Limit(50 * MB)


def _in_words(size: int) -> str:
    """Return a size such as ``2.1 MB``. It is rounded up, so that it never reads as its limit."""
    if size < MB:
        return f"{math.ceil(size / KB)} KB"
    return f"{math.ceil(10 * size / MB) / 10:g} MB"
