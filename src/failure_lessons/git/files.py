"""The repository's files as one of three views: on disk, staged, or in a commit."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from failure_lessons.git.process import Git, encode, literal

SUBMODULE = "160000"
SYMLINK = "120000"


@dataclass(frozen=True)
class Entry:
    """A file as git stores it."""

    mode: str
    oid: str


class Files(ABC):
    @abstractmethod
    def paths(self) -> Collection[str]: ...

    @abstractmethod
    def read(self, path: str) -> bytes | None: ...

    @abstractmethod
    def exists(self, path: str) -> bool:
        """Whether a file or a directory is at `path`."""

    def under(self, directory: str) -> list[str]:
        return sorted(path for path in self.paths() if path.startswith(directory + "/"))

    def read_all(self, paths: Iterable[str]) -> dict[str, bytes]:
        return {path: data for path in paths if (data := self.read(path)) is not None}


class StoredFiles(Files):
    """The files of a tree, or of the index."""

    def __init__(self, git: Git, entries: Mapping[str, Entry]) -> None:
        self._git = git
        self.entries = entries
        self._contents: dict[str, bytes] = {}

    @classmethod
    def of_tree(cls, git: Git, tree: str | None) -> StoredFiles:
        entries = {}
        for row in git.fields("ls-tree", "-r", "-z", "--full-tree", tree) if tree else ():
            facts, path = row.split("\t", 1)
            mode, _, oid = facts.split()
            entries[path] = Entry(mode, oid)
        return cls(git, entries)

    @classmethod
    def of_index(cls, git: Git, env: Mapping[str, str]) -> StoredFiles:
        entries = {}
        for row in git.fields("ls-files", "--stage", "-z", env=env):
            facts, path = row.split("\t", 1)
            entries[path] = Entry(*facts.split()[:2])
        return cls(git, entries)

    def paths(self) -> Collection[str]:
        return self.entries.keys()

    def read(self, path: str) -> bytes | None:
        return self.read_all([path]).get(path)

    def read_all(self, paths: Iterable[str]) -> dict[str, bytes]:
        oids = {
            path: entry.oid
            for path in paths
            if (entry := self.entries.get(path)) and entry.mode != SUBMODULE
        }
        self._contents.update(read_blobs(self._git, set(oids.values()) - self._contents.keys()))
        return {path: self._contents[oid] for path, oid in oids.items() if oid in self._contents}

    def exists(self, path: str) -> bool:
        if path in self.entries or path.rstrip("/") in self._directories:
            return True
        # What lies inside a submodule or behind a link is not in this tree to be judged.
        above = (self.entries.get(str(parent)) for parent in PurePosixPath(path).parents)
        return any(entry and entry.mode in (SUBMODULE, SYMLINK) for entry in above)

    @cached_property
    def _directories(self) -> set[str]:
        found: set[str] = set()
        for path in self.entries:
            while (path := path.rpartition("/")[0]) and path not in found:
                found.add(path)
        return found


class WorkingFiles(Files):
    """The files on disk. What a sparse checkout leaves out is read from the index."""

    def __init__(self, git: Git) -> None:
        self._git = git

    def paths(self) -> Collection[str]:
        return self._listed

    def under(self, directory: str) -> list[str]:
        top = self._git.top
        on_disk = (p for p in (top / directory).rglob("*") if not p.is_dir())
        found = {path.relative_to(top).as_posix() for path in on_disk}
        return sorted(found.union(self._sparse.under(directory)))

    def read(self, path: str) -> bytes | None:
        file = self._git.top / path
        return (
            file.read_bytes() if self.exists(path) and file.is_file() else self._sparse.read(path)
        )

    def exists(self, path: str) -> bool:
        if path.startswith("/") or ".." in path.split("/"):
            return False
        try:
            return (self._git.top / path).exists() or self._sparse.exists(path)
        except OSError:  # prose taken for a path can exceed the longest file name
            return False

    @cached_property
    def _listed(self) -> set[str]:
        listed = self._git.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return set(listed) - set(self._git.fields("ls-files", "-z", "--deleted"))

    @cached_property
    def _sparse(self) -> StoredFiles:
        entries = {}
        for row in self._git.fields("ls-files", "-z", "--stage", "-t"):
            if row.startswith("S "):
                facts, path = row.split("\t", 1)
                entries[path] = Entry(*facts.split()[1:3])
        return StoredFiles(self._git, entries)


def read_blobs(git: Git, oids: Collection[str]) -> dict[str, bytes]:
    if not oids:
        return {}
    output = git.run("cat-file", "--batch", stdin=encode("\n".join(oids) + "\n"))
    blobs, at = {}, 0
    while at < len(output):
        end = output.index(b"\n", at)
        oid, *facts = output[at:end].decode().split()
        at = end + 1
        if facts != ["missing"]:
            size = int(facts[1])
            blobs[oid] = output[at : at + size]
            at += size + 1
    return blobs


def files_mentioning(
    git: Git, tree: str, words: Iterable[str], *paths: str, glob: str | None = None
) -> list[str]:
    """The text files of a tree that hold any of `words`."""
    patterns = [arg for word in words for arg in ("-e", word)]
    if not patterns:
        return []
    within = [glob] if glob else literal(paths)
    found = git.answer("grep", "--no-color", "-lzIF", *patterns, tree, "--", *within) or ""
    return [name.split(":", 1)[1] for name in found.split("\0")[:-1]]


class ChangedFiles(Files):
    """Another view, with some files replaced, or removed where the content is None."""

    def __init__(self, beneath: Files, changes: Mapping[str, bytes | None]) -> None:
        self._beneath = beneath
        self._changes = changes

    def paths(self) -> Collection[str]:
        return self._listed(self._beneath.paths(), "")

    def under(self, directory: str) -> list[str]:
        return sorted(self._listed(self._beneath.under(directory), directory + "/"))

    def _listed(self, beneath: Iterable[str], prefix: str) -> set[str]:
        changed = (path for path in self._changes if path.startswith(prefix))
        return {path for path in (*beneath, *changed) if self._changes.get(path, b"") is not None}

    def read(self, path: str) -> bytes | None:
        return self._changes[path] if path in self._changes else self._beneath.read(path)

    def read_all(self, paths: Iterable[str]) -> dict[str, bytes]:
        wanted = list(paths)
        found = self._beneath.read_all(path for path in wanted if path not in self._changes)
        return found | super().read_all(path for path in wanted if path in self._changes)

    def exists(self, path: str) -> bool:
        if path in self._changes:
            return self._changes[path] is not None
        inside = path.rstrip("/") + "/"
        added = (p for p, data in self._changes.items() if data is not None)
        return self._beneath.exists(path) or any(p.startswith(inside) for p in added)
