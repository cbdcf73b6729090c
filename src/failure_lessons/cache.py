"""Keep what is slow to work out from a file's content, such as the lessons on a page.

    lessons = Cache.of(repo).get("lessons", path, [content], parse)

Each value is one file in the git directory. It is used only if it is whole, and was computed from
the same inputs by the same code; otherwise it is computed again. So deleting or damaging the cache
changes no result, and processes can share it without a lock.
"""

from __future__ import annotations

import os
import pickle
import sys
from _blake2 import blake2b  # hashlib's own, without the time that it takes to load OpenSSL
from binascii import crc32
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from failure_lessons.git.process import encode
from failure_lessons.git.repository import Repository
from failure_lessons.paths import read_file

_Value = TypeVar("_Value")
_DIGEST_BYTES = 16


class Cache(NamedTuple):
    """The cache of one work tree."""

    folder: Path

    @classmethod
    def of(cls, repo: Repository) -> Cache:
        """Return the cache of a repository. Each linked worktree has its own."""
        return cls(repo.own_state_dir / "derived")

    def get(
        self, kind: str, subject: str, inputs: Iterable[bytes], compute: Callable[[], _Value]
    ) -> _Value:
        """Return what `compute` returns, calling it only if `inputs` differ from last time.

        `inputs` must hold everything but `subject` that the result depends on. Only the latest
        value is kept for each `kind` and `subject`, so the cache does not grow with each edit.
        """
        key = digest(inputs)
        with suppress(KeyError):
            stored: _Value = self.read(kind, subject, key)
            return stored
        value = compute()
        self.write(kind, subject, key, value)
        return value

    def read(self, kind: str, subject: str, key: bytes) -> Any:
        """Return the value that was written with this key. Raise KeyError if there is none."""
        try:
            data = memoryview(read_file(f"{self.folder}/{_file_name(kind, subject)}"))
        except OSError:
            raise KeyError(subject) from None
        header, pickled = data[:_DIGEST_BYTES], data[_DIGEST_BYTES:]
        # The header names this very installation, so a pickle from elsewhere is never loaded.
        if header != _header(subject, key, pickled):
            raise KeyError(subject)
        return pickle.loads(pickled)

    def write(self, kind: str, subject: str, key: bytes, value: object) -> None:
        """Store a value, unless the disk is full or read-only."""
        pickled = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        # The write need not be atomic: half a file does not match its header.
        with suppress(OSError):
            if not self.folder.is_dir():
                self.folder.mkdir(parents=True, exist_ok=True)
            file = self.folder / _file_name(kind, subject)
            file.unlink(missing_ok=True)  # ext4 waits for the disk if a file is overwritten
            file.write_bytes(_header(subject, key, pickled) + pickled)


def _file_name(kind: str, subject: str) -> str:
    return f"{kind}-{crc32(encode(subject)):08x}"


def digest(parts: Iterable[bytes]) -> bytes:
    """Return a hash that differs whenever one of the parts does."""
    hashed = blake2b(digest_size=_DIGEST_BYTES)
    for part in parts:
        hashed.update(len(part).to_bytes(8))
        hashed.update(part)
    return hashed.digest()


def file_stamp(file: str | Path) -> bytes:
    """Return a file's times, size and inode, to stand for content that is too slow to read."""
    try:
        return stamp_of(os.lstat(file))
    except OSError:
        return b""


def stamp_of(stat: os.stat_result) -> bytes:
    """Return the stamp of a file that was already looked at."""
    return b"%d %d %d %d" % (stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino)


def _header(subject: str, key: bytes, pickled: bytes | memoryview) -> bytes:
    """Return the bytes that tie a stored value to the code and the inputs that made it."""
    checksum = crc32(pickled).to_bytes(4)
    return digest([code_version(), encode(subject), key, checksum])


@cache
def code_version() -> bytes:
    """Return a hash of the installed code, which can change while its version number stays."""
    package = Path(__file__).parent
    stamps = [file_stamp(__file__)]
    # An installer writes every file anew. Only in a checkout is one edited by itself.
    if not package.parent.name.endswith("-packages"):
        stamps.append(b"%d" % _sum_of_times(str(package)))
    for folder in sys.path:
        # Installing or upgrading a library changes the time of the folder that holds it.
        if folder.endswith("-packages"):
            stamps.append(file_stamp(folder))
    return digest([sys.version.encode(), *stamps])


def _sum_of_times(folder: str) -> int:
    """Return the sum of the times at which the modules and schemas of a package last changed."""
    total = 0
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.endswith((".py", ".json")):
                status = entry.stat()
                total += status.st_ctime_ns + status.st_mtime_ns
            elif entry.name != "__pycache__" and entry.is_dir():
                total += _sum_of_times(entry.path)
    return total
