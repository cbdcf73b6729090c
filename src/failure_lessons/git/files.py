"""Read a repository's files through one interface, whether on disk, staged, or in a commit.

All paths start at the top of the work tree, and use forward slashes.
"""

from __future__ import annotations

import io
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from pathlib import PurePosixPath
from stat import S_ISREG
from typing import NamedTuple

from failure_lessons import limits
from failure_lessons.git.process import Git, encode, literal, split_fields
from failure_lessons.paths import files_under, read_file

#: The modes by which git marks entries that are not plain files.
SUBMODULE = "160000"
SYMLINK = "120000"
#: A row of `git ls-files --stage -t -z` with the tag for "skip-worktree".
_SKIPPED_ROW = re.compile(r"\0S (?P<mode>\d+) (?P<oid>\w+) \d\t(?P<path>[^\0]+)")
#: Stands for the content of a file that is too large to parse. Parsers refuse it by its length.
TOO_LARGE = bytes(limits.CODE.size + 1)
#: The size of each blob that was asked about. A hash stands for one content in any repository.
_BLOB_SIZES: dict[str, int] = {}


class TreeEntry(NamedTuple):
    """A file as git stores it: its mode, and the object ID of its content."""

    mode: str
    oid: str


class Files(ABC):
    """One version of the repository's files."""

    @abstractmethod
    def paths(self) -> Collection[str]:
        """Return the path of every file."""

    @abstractmethod
    def read(self, path: str) -> bytes | None:
        """Return a file's content, or None if there is no such file."""

    @abstractmethod
    def exists(self, path: str) -> bool:
        """Tell whether a file or a directory is at `path`."""

    def under(self, directory: str) -> list[str]:
        """Return the sorted paths of the files in a directory, at any depth."""
        return sorted(path for path in self.paths() if path.startswith(directory + "/"))

    def read_all(self, paths: Iterable[str]) -> dict[str, bytes]:
        """Return the content of each of these files that exists."""
        contents = {}
        for path in paths:
            data = self.read(path)
            if data is not None:
                contents[path] = data
        return contents

    def sizes(self, paths: Iterable[str]) -> dict[str, int]:
        """Return the size in bytes of each of these files that exists."""
        return {path: len(data) for path, data in self.read_all(paths).items()}

    def content_ids(self, paths: Iterable[str]) -> dict[str, str]:
        """Return a hash of each of these files that exists. A huge one on disk is left out."""
        return {path: _blob_id(data) for path, data in self.read_all(paths).items()}

    def read_ahead(self, limit: limits.Limit, paths: Iterable[str]) -> None:  # noqa: B027
        """Get ready to read these files one by one, where that would be slow."""

    def read_to_parse(self, path: str) -> bytes | None:
        """Like `read`, but return `TOO_LARGE` for a file that is too large to parse."""
        if limits.CODE.allows(self.sizes([path]).get(path, 0)):
            return self.read(path)
        return TOO_LARGE

    def read_within(self, limit: limits.Limit, paths: Iterable[str]) -> dict[str, bytes]:
        """Like `read_all`, but a file that is past the limit is left out, and is not read."""
        return self.read_all(path for path, size in self.sizes(paths).items() if limit.allows(size))


class StoredFiles(Files):
    """The files of a tree, or of the index."""

    def __init__(self, git: Git, entries: Mapping[str, TreeEntry]) -> None:
        self._git = git
        self.entries = entries
        self._blobs: dict[str, bytes] = {}

    def with_entries(self, entries: Mapping[str, TreeEntry]) -> StoredFiles:
        """Return other files of this repository. What either has read, the other need not."""
        other = StoredFiles(self._git, entries)
        other._blobs = self._blobs
        return other

    @classmethod
    def of_tree(cls, git: Git, tree: str | None) -> StoredFiles:
        """Return the files of a tree or a commit. None stands for the empty tree."""
        if not tree:
            return cls(git, {})
        entries = {}
        for row in git.fields("ls-tree", "-r", "-z", "--full-tree", tree):
            details, path = row.split("\t", 1)
            mode, _kind, oid = details.split()
            entries[path] = TreeEntry(mode, oid)
        return cls(git, entries)

    @classmethod
    def of_index(cls, git: Git, env: Mapping[str, str]) -> StoredFiles:
        """Return the staged files. `env` may name another index, as `Repository.index_env` does."""
        entries = {}
        for row in git.fields("ls-files", "--stage", "-z", env=env):
            details, path = row.split("\t", 1)
            mode, oid, _stage = details.split()
            entries[path] = TreeEntry(mode, oid)
        return cls(git, entries)

    def paths(self) -> Collection[str]:
        """Return the path of every entry, submodules included."""
        return self.entries.keys()

    def read(self, path: str) -> bytes | None:
        """Return a file's content. Use `read_all` for many, since each call may start git."""
        return self.read_all([path]).get(path)

    def read_all(self, paths: Iterable[str]) -> dict[str, bytes]:
        """Return the content of each of these files that exists, with one git command at most."""
        oids = self._oids(paths)
        # Subtracting the dict's keys would walk all of them, on each of many calls.
        unread = {oid for oid in oids.values() if oid not in self._blobs}
        self._blobs.update(read_blobs(self._git, unread))

        contents = {}
        for path, oid in oids.items():
            if oid in self._blobs:
                contents[path] = self._blobs[oid]
        return contents

    def sizes(self, paths: Iterable[str]) -> dict[str, int]:
        """Return the size of each of these files that exists, with one git command at most."""
        oids = self._oids(paths)
        sizes = blob_sizes(self._git, oids.values())
        return {path: sizes[oid] for path, oid in oids.items() if oid in sizes}

    def content_ids(self, paths: Iterable[str]) -> dict[str, str]:
        """Return git's own hash of each of these files that exists. None is read."""
        return self._oids(paths)

    def read_ahead(self, limit: limits.Limit, paths: Iterable[str]) -> None:
        """Read at once those of these files that are within the limit."""
        self.read_within(limit, paths)

    def _oids(self, paths: Iterable[str]) -> dict[str, str]:
        """Return the blob of each of these paths that has one."""
        oids = {}
        for path in paths:
            entry = self.entries.get(path)
            if entry is not None and entry.mode != SUBMODULE:
                oids[path] = entry.oid
        return oids

    def exists(self, path: str) -> bool:
        """Tell whether a file or a directory is at `path`, or may be."""
        if path in self.entries or path.rstrip("/") in self._directories:
            return True
        # This tree cannot tell what lies inside a submodule or behind a link.
        for parent in PurePosixPath(path).parents:
            entry = self.entries.get(str(parent))
            if entry is not None and entry.mode in (SUBMODULE, SYMLINK):
                return True
        return False

    @cached_property
    def _directories(self) -> set[str]:
        """Every directory that holds an entry, at any depth."""
        directories: set[str] = set()
        for path in self.entries:
            parent = path.rpartition("/")[0]
            while parent and parent not in directories:
                directories.add(parent)
                parent = parent.rpartition("/")[0]
        return directories


class WorkingFiles(Files):
    """The files on disk. What a sparse checkout leaves out is read from the index."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._paths: set[str] | None = None
        self._skipped: StoredFiles | None = None

    def paths(self) -> Collection[str]:
        """Return the tracked and the untracked files, but no ignored or deleted one."""
        if self._paths is None:
            known = self._git.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
            deleted = self._git.fields("ls-files", "-z", "--deleted")
            self._paths = set(known) - set(deleted)
        return self._paths

    def under(self, directory: str) -> list[str]:
        """Return the sorted paths of the files in a directory, ignored ones included."""
        paths = set(self._not_checked_out().under(directory))
        paths.update(files_under(self._git.top, directory))
        return sorted(paths)

    def read(self, path: str) -> bytes | None:
        """Return a file's content, or None if there is no such file."""
        if self._size_on_disk(path) is not None:
            return read_file(f"{self._git.top}/{path}")
        return self._not_checked_out().read(path)

    def sizes(self, paths: Iterable[str]) -> dict[str, int]:
        """Return the size of each of these files that exists. None is read."""
        sizes = {}
        for path in paths:
            size = self._size_on_disk(path)
            if size is not None:
                sizes[path] = size
            else:
                sizes.update(self._not_checked_out().sizes([path]))
        return sizes

    def content_ids(self, paths: Iterable[str]) -> dict[str, str]:
        """Return a hash of each of these files that exists. A huge one on disk is left out."""
        ids = {}
        for path in paths:
            size = self._size_on_disk(path)
            if size is None:
                ids.update(self._not_checked_out().content_ids([path]))
            elif limits.DOCUMENT.allows(size):
                ids[path] = _blob_id(read_file(f"{self._git.top}/{path}"))
        return ids

    def exists(self, path: str) -> bool:
        """Tell whether a file or a directory is at `path`. Nothing outside the work tree is."""
        return self._status(path) is not None or self._not_checked_out().exists(path)

    def _size_on_disk(self, path: str) -> int | None:
        """Return the size of a plain file, or None if `path` is anything else."""
        status = self._status(path)
        if status is None or not S_ISREG(status.st_mode):
            return None
        return status.st_size

    def _status(self, path: str) -> os.stat_result | None:
        if path.startswith("/") or ".." in path.split("/"):
            return None
        try:
            return os.stat(f"{self._git.top}/{path.rstrip('/')}")  # noqa: PTH116
        except (OSError, ValueError):  # prose that was taken for a path may be no name at all
            return None

    def _not_checked_out(self) -> StoredFiles:
        """Return the files that a sparse checkout keeps only in the index."""
        if self._skipped is None:
            listing = self._git.text("ls-files", "-z", "--stage", "-t")
            entries = {}
            for row in _SKIPPED_ROW.finditer("\0" + listing):
                entries[row["path"]] = TreeEntry(row["mode"], row["oid"])
            self._skipped = StoredFiles(self._git, entries)
        return self._skipped


class ChangedFiles(Files):
    """Other files with some changes on top. A change whose content is None is a deletion."""

    def __init__(self, beneath: Files, changes: Mapping[str, bytes | None]) -> None:
        self._beneath = beneath
        self._changes = changes

    def paths(self) -> Collection[str]:
        """Return the path of every file that exists after the changes."""
        return self._after_changes(self._beneath.paths(), prefix="")

    def under(self, directory: str) -> list[str]:
        """Return the sorted paths of the files in a directory after the changes."""
        return sorted(self._after_changes(self._beneath.under(directory), prefix=directory + "/"))

    def read(self, path: str) -> bytes | None:
        """Return a file's content after the changes."""
        if path in self._changes:
            return self._changes[path]
        return self._beneath.read(path)

    def read_all(self, paths: Iterable[str]) -> dict[str, bytes]:
        """Return the content of each of these files that exists after the changes."""
        changed, unchanged = [], []
        for path in paths:
            if path in self._changes:
                changed.append(path)
            else:
                unchanged.append(path)
        return self._beneath.read_all(unchanged) | super().read_all(changed)

    def sizes(self, paths: Iterable[str]) -> dict[str, int]:
        """Return the size of each of these files that exists after the changes."""
        wanted = list(paths)
        changed = [path for path in wanted if path in self._changes]
        unchanged = [path for path in wanted if path not in self._changes]
        return self._beneath.sizes(unchanged) | super().sizes(changed)

    def content_ids(self, paths: Iterable[str]) -> dict[str, str]:
        """Return a hash of each of these files that exists after the changes."""
        wanted = set(paths)
        unchanged = self._beneath.content_ids(wanted - self._changes.keys())
        return unchanged | super().content_ids(wanted & self._changes.keys())

    def read_ahead(self, limit: limits.Limit, paths: Iterable[str]) -> None:
        """Get ready to read the files that are beneath the changes."""
        self._beneath.read_ahead(limit, paths)

    def exists(self, path: str) -> bool:
        """Tell whether a file or a directory is at `path` after the changes."""
        if path in self._changes:
            return self._changes[path] is not None
        if self._beneath.exists(path):
            return True
        added_inside = self._after_changes([], prefix=path.rstrip("/") + "/")
        return bool(added_inside)

    def _after_changes(self, before: Iterable[str], prefix: str) -> set[str]:
        """Return the paths `before`, less the deleted files, plus new ones that have `prefix`."""
        paths = set(before)
        for path, content in self._changes.items():
            if content is None:
                paths.discard(path)
            elif path.startswith(prefix):
                paths.add(path)
        return paths


def _blob_id(content: bytes) -> str:
    """Return the hash that git usually gives a file, so that its staged twin has the same."""
    import hashlib  # slow to import, and `recall` has no use for it

    return hashlib.sha1(b"blob %d\0" % len(content) + content, usedforsecurity=False).hexdigest()


def read_blobs(git: Git, oids: Collection[str]) -> dict[str, bytes]:
    """Return the content of each of these objects that the repository has."""
    if not oids:
        return {}
    request = encode("\n".join(oids) + "\n")
    output = io.BytesIO(git.run("cat-file", "--batch", stdin=request))
    blobs = {}
    # Git answers "<oid> missing", or "<oid> <type> <size>" and then the content and a line end.
    for header in output:
        oid, *details = header.decode().split()
        if details == ["missing"]:
            continue
        _kind, size = details
        blobs[oid] = output.read(int(size))
        output.readline()
        _BLOB_SIZES[oid] = int(size)
    return blobs


def read_blobs_to_parse(git: Git, oids: Collection[str]) -> dict[str, bytes]:
    """Like `read_blobs`, but with `TOO_LARGE` for each that is too large to parse."""
    sizes = blob_sizes(git, oids)
    small = [oid for oid, size in sizes.items() if limits.CODE.allows(size)]
    return dict.fromkeys(sizes.keys() - small, TOO_LARGE) | read_blobs(git, small)


def blob_sizes(git: Git, oids: Collection[str]) -> dict[str, int]:
    """Return the size in bytes of each of these objects that is known. None is read."""
    if unknown := {oid for oid in oids if oid not in _BLOB_SIZES}:
        request = encode("\n".join(unknown) + "\n")
        rows = git.text("cat-file", "--batch-check", stdin=request).splitlines()
        for oid, row in zip(unknown, rows, strict=True):  # git would answer a short hash in full
            _, *details = row.split()
            if details not in (["missing"], ["ambiguous"]):
                _BLOB_SIZES[oid] = int(details[1])
    return {oid: _BLOB_SIZES[oid] for oid in oids if oid in _BLOB_SIZES}


def files_mentioning(
    git: Git, tree: str, words: Iterable[str], *paths: str, glob: str | None = None
) -> list[str]:
    """Return the text files of a tree that hold any of `words`, within `paths` or `glob`."""
    patterns = []
    for word in words:
        patterns += ["-e", word]
    if not patterns:
        return []
    pathspecs = literal(paths)
    if glob:
        pathspecs = [glob]
    options = ("--no-color", "--files-with-matches", "-z", "-I", "--fixed-strings")
    reply = git.call("grep", *options, *patterns, tree, "--", *pathspecs)
    if not reply.ok:
        return []
    # Each match is printed as "<tree>:<path>".
    return [match.partition(":")[2] for match in split_fields(reply.stdout)]
