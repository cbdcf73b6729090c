"""Which defect patches concern a file or a line, known without reading a thousand patches."""

from __future__ import annotations

import pickle
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from failure_lessons import limits
from failure_lessons.cache import Cache
from failure_lessons.git.files import StoredFiles
from failure_lessons.git.process import encode
from failure_lessons.store.defects import files_in_patch, hashes_with_defect
from failure_lessons.store.project import Project

if TYPE_CHECKING:
    from failure_lessons.fixes.file_patch import FilePatch
    from failure_lessons.fixes.hunks.parts import RecordedPart

_Key = TypeVar("_Key", str, bytes)
_WORD = re.compile(rb"\w+")


class DefectPatch(NamedTuple):
    """A patch that leads from a fix back to its bug."""

    #: Where it is stored, or would be.
    path: str
    #: The files in which it changes lines.
    files: Sequence[FilePatch]
    #: What its proof saw of each part of the fix.
    parts: Sequence[RecordedPart] = ()
    #: Every file that it names, even if that is binary or its hunks are damaged.
    named: Sequence[str] = ()
    #: The hash that each file has with the bug, as far as it says.
    hashes: Mapping[str, str] = {}

    @property
    def file_paths(self) -> list[str]:
        """The paths of `files`."""
        return [file.path for file in self.files]


class PatchIndex(NamedTuple):
    """The defect patches of one commit, and their paths by what they change."""

    #: By their paths, pickled one by one so that few need to be loaded.
    pickled: dict[str, bytes]
    #: By each file in which they change lines.
    by_file: dict[str, list[str]]
    #: By the words of each line that they add or remove.
    by_line: dict[bytes, list[str]]
    #: By each file that they name.
    by_named_file: dict[str, list[str]]

    @classmethod
    def of_commit(cls, project: Project, files: StoredFiles) -> PatchIndex:
        """Return the index of a commit's patches. It is kept until one of them changes."""
        paths = files.under(f"{project.directory}/defects")
        if not paths:
            return cls._of([])
        listing = "".join(f"{path}\0{files.entries[path].oid}" for path in paths)

        def build() -> PatchIndex:
            return cls._of(read_patches(files, paths))

        return Cache.of(project.repo).get("patches", project.directory, [encode(listing)], build)

    @classmethod
    def _of(cls, patches: Iterable[DefectPatch]) -> PatchIndex:
        index = cls({}, {}, {}, {})
        for patch in patches:
            index.pickled[patch.path] = pickle.dumps(patch, pickle.HIGHEST_PROTOCOL)
            for name in patch.named:
                index.by_named_file.setdefault(name, []).append(patch.path)
            for file in patch.files:
                index.by_file.setdefault(file.path, []).append(patch.path)
                for line in set(map(words_of, file.lines)):
                    index.by_line.setdefault(line, []).append(patch.path)
        return index

    def load(self, paths: Iterable[str]) -> list[DefectPatch]:
        """Return the patches that have these paths."""
        return [pickle.loads(self.pickled[path]) for path in sorted(paths)]


def read_patches(files: StoredFiles, paths: Collection[str]) -> list[DefectPatch]:
    """Return the patches at some paths. It is for `check` to report one that is too large."""
    if not paths:
        return []
    from failure_lessons.fixes.patches import read_parts, read_patch  # slow to import

    patches = []
    for path, data in files.read_within(limits.DOCUMENT, paths).items():
        named, hashes = files_in_patch(data), hashes_with_defect(data)
        patches.append(DefectPatch(path, read_patch(data), read_parts(data), named, hashes))
    return patches


def patches_under(table: Mapping[_Key, list[str]], keys: Iterable[_Key]) -> set[str]:
    """Return the patches that one of the index's tables lists under any of these files or lines."""
    patches: set[str] = set()
    for key in keys:
        patches.update(table.get(key, ()))
    return patches


def words_of(line: bytes) -> bytes:
    """Return the words of a line, with one space between each two."""
    return b" ".join(_WORD.findall(line))
