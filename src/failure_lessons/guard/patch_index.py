"""Which defect patches concern a file or a line, known without reading a thousand patches."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypeVar

from failure_lessons import limits
from failure_lessons.cache import Cache
from failure_lessons.git.files import StoredFiles
from failure_lessons.git.process import encode
from failure_lessons.store.defects import files_in_patch
from failure_lessons.store.project import Project

_Key = TypeVar("_Key", str, bytes)
_WORD = re.compile(rb"\w+")


class PatchIndex(NamedTuple):
    """The paths of some defect patches, by what they change."""

    #: By each file in which they change lines.
    by_file: dict[str, list[str]]
    #: By the words of each line that they add or remove.
    by_line: dict[bytes, list[str]]
    #: By each file that they name, even if it is binary or its hunks are damaged.
    by_named_file: dict[str, list[str]]

    @classmethod
    def of_stored(cls, project: Project, files: StoredFiles) -> PatchIndex:
        """Return the index of all the patches in a commit. It is kept until one of them changes."""
        paths = files.under(f"{project.directory}/defects")
        if not paths:
            return cls({}, {}, {})
        listing = "".join(f"{path}\0{files.entries[path].oid}" for path in paths)

        def build() -> PatchIndex:
            return cls._of(files.read_within(limits.DOCUMENT, paths))

        return Cache.of(project.repo).get("patches", project.directory, [encode(listing)], build)

    @classmethod
    def _of(cls, patches: Mapping[str, bytes]) -> PatchIndex:
        from failure_lessons.fixes.patches import read_patch

        index = cls({}, {}, {})
        for path, content in patches.items():
            for name in files_in_patch(content):
                index.by_named_file.setdefault(name, []).append(path)
            for file in read_patch(content):
                index.by_file.setdefault(file.path, []).append(path)
                for line in set(map(words_of, file.lines)):
                    index.by_line.setdefault(line, []).append(path)
        return index


def patches_under(table: Mapping[_Key, list[str]], keys: Iterable[_Key]) -> set[str]:
    """Return the patches that one of the index's tables lists under any of these files or lines."""
    patches: set[str] = set()
    for key in keys:
        patches.update(table.get(key, ()))
    return patches


def words_of(line: bytes) -> bytes:
    """Return the words of a line, with one space between each two."""
    return b" ".join(_WORD.findall(line))
