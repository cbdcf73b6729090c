"""The limits on what a scratch copy holds beside the tracked files, and what they keep out."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from failure_lessons.limits import MB

MAX_FILES, MAX_BYTES = 20_000, 500 * MB
LIMITS_IN_WORDS = f"{MAX_BYTES // MB} MB or {MAX_FILES:,} files"

# Folders, and names such as `.env`, show no kind. More than this in one place are one data set.
_MOST_UNRELATED = 20
_LARGEST_SMALL_FILE = MB
# So many of the files in a group are looked for in the code by their own names.
_MOST_NAMES = 20


@dataclass
class Room:
    """How much more may be copied."""

    files: int = MAX_FILES
    size: int = MAX_BYTES

    def fits(self, files: int, size: int) -> bool:
        """Return whether there is room for so many files of this size in all."""
        return files <= self.files and size <= self.size

    def take(self, files: int, size: int) -> bool:
        """Use up some room. Return False, and use none, if there is not enough."""
        if not self.fits(files, size):
            return False
        self.files -= files
        self.size -= size
        return True


class LeftOut(NamedTuple):
    """A file, a folder or a group of them that is too large to copy."""

    #: A path from the top of the checkout, or a pattern such as ``data/*.parquet``.
    name: str
    #: The parts of a path by which code may refer to it.
    words: tuple[str, ...]
    #: Whether a variable or a setting hands it to the tests.
    is_handed_over: bool = False

    @classmethod
    def of(cls, paths: Sequence[str]) -> LeftOut:
        """Describe one of the groups that `in_groups` makes."""
        folder = posixpath.dirname(paths[0].rstrip("/"))
        suffix = _suffix_of(paths[0])
        name = paths[0]
        if len(paths) > 1:
            name = posixpath.join(folder, "*" + suffix)
        words = [posixpath.basename(path.rstrip("/")) for path in paths[:_MOST_NAMES]]
        # Code can also come upon it by listing the folder that it lies in.
        words += [posixpath.basename(folder).strip("."), suffix.strip("/")]
        return cls(name, tuple(filter(None, words)))


def in_groups(sizes: Mapping[str, int]) -> list[list[str]]:
    """Sort paths into groups that are copied whole or not at all. A folder's ends with a slash.

    The files of one kind in one folder are a group, as half of a data set is of no use. But
    a small file is not grouped with large ones: `config.json` may lie beside `dump.json`.
    """
    alike = defaultdict(list)
    for path, size in sizes.items():
        folder = posixpath.dirname(path.rstrip("/"))
        alike[folder, _suffix_of(path), size > _LARGEST_SMALL_FILE].append(path)
    groups = []
    for (_, suffix, _), members in alike.items():
        if suffix in ("", "/") and len(members) <= _MOST_UNRELATED:
            groups += [[path] for path in members]
        else:
            groups.append(members)
    return groups


def _suffix_of(path: str) -> str:
    """Return a file's extension, or a slash for a folder."""
    if path.endswith("/"):
        return "/"
    return posixpath.splitext(path)[1]
