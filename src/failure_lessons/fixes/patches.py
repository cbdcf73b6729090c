"""Read a defect patch, with unidiff. `file_patch` has what it is read into."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from operator import attrgetter

from unidiff.constants import DEV_NULL
from unidiff.errors import UnidiffParseError
from unidiff.patch import Hunk, Line, PatchedFile, PatchSet

from failure_lessons.fixes.defect import Defect
from failure_lessons.fixes.file_patch import CONTEXT, FilePatch, PatchBlock
from failure_lessons.fixes.hunks.parts import RecordedPart
from failure_lessons.git.process import decode

#: It maps each byte to one character and back, so a file in any encoding comes through whole.
_BYTES_AS_TEXT = "latin-1"
_GIT_HEADER = re.compile(
    rb"^(?:diff --git|new file mode|deleted file mode|Binary file|GIT binary patch).*\n",
    re.MULTILINE,
)
_INDEX_LINE = re.compile(r"index ([0-9a-f]+)\.\.")


def read_patch(data: bytes) -> list[FilePatch]:
    """Return what a defect file, or a plain patch, does to each text file.

    A patch that cannot be read gives nothing. It is for `verify` to say what is wrong with it.
    """
    try:
        files = parse_patch(Defect.decode(data).patch)
    except (UnidiffParseError, ValueError):
        return []
    patches = []
    for file in files:
        blocks: list[PatchBlock] = []
        for hunk in file:
            blocks += _split_into_blocks(hunk)
        patches.append(FilePatch(_path_of(file), _fixed_blob(file), tuple(blocks)))
    return patches


def read_parts(data: bytes) -> tuple[RecordedPart, ...]:
    """Return what a defect file records of its parts; nothing if it cannot be read."""
    try:
        return Defect.decode(data).parts
    except ValueError:
        return ()


def parse_patch(patch: bytes) -> list[PatchedFile]:
    """Return the files in a patch that have hunks. Binary files and changes of mode have none."""
    # unidiff stumbles over some file names in git's own header. The `---` and `+++` lines suffice.
    text = _GIT_HEADER.sub(b"", patch).decode(_BYTES_AS_TEXT)
    # An editor may have cut blank context off the end. Blank lines that are left over do no harm.
    text += "\n" * CONTEXT
    return [file for file in PatchSet(text) if len(file) > 0]


def _path_of(file: PatchedFile) -> str:
    """Return a file's path, without git's quotes and its ``a/`` or ``b/``."""
    written = file.source_file
    if written.startswith(DEV_NULL):
        written = file.target_file
    name = written.rstrip("\r").encode(_BYTES_AS_TEXT)
    # Git quotes an unusual name as C does, byte by byte: "a/caf\303\251.py".
    if name.startswith(b'"'):
        with suppress(UnicodeError):
            name = codecs.decode(name[1:-1], "unicode_escape").encode(_BYTES_AS_TEXT)
    return decode(name.split(b"/", maxsplit=1)[-1])


def _fixed_blob(file: PatchedFile) -> str | None:
    """Return the first hash on the ``index`` line, which git writes just above ``---``."""
    if file.patch_info and (match := _INDEX_LINE.match(file.patch_info[-1])):
        return match[1]
    return None


def _split_into_blocks(hunk: Hunk) -> Iterator[PatchBlock]:
    """Yield each run of changed lines in a hunk."""
    # This leaves out git's "\ No newline at end of file".
    lines = []
    for line in hunk:
        if line.is_context or line.is_added or line.is_removed:
            lines.append(line)
    fixed_side = tuple(map(_content, hunk.source_lines()))
    # Git counts from 1, but numbers an empty side by the line above it.
    hunk_start = hunk.source_start
    if hunk.source_length > 0:
        hunk_start -= 1

    start = 0
    for is_context, group in groupby(lines, key=attrgetter("is_context")):
        run = list(group)
        added = tuple(_content(line) for line in run if line.is_added)
        end = start + len(run) - len(added)
        if not is_context:
            yield PatchBlock(
                start=hunk_start + start,
                above=fixed_side[max(start - CONTEXT, 0) : start],
                fixed=fixed_side[start:end],
                broken=added,
                below=fixed_side[end : end + CONTEXT],
            )
        start = end


def _content(line: Line) -> bytes:
    return line.value.encode(_BYTES_AS_TEXT).rstrip()
