"""Writes that can be taken back, even by the next process if this one is killed."""

from __future__ import annotations

import base64
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from failure_lessons.errors import LessonsError
from failure_lessons.git import committing
from failure_lessons.git.repository import Repository
from failure_lessons.lesson.model import FORMAT

_PATIENCE = 600


def _file(repo: Repository) -> Path:
    return repo.git_dir / "failure-lessons" / "journal.json"


@contextmanager
def write_lock(repo: Repository, timeout: float = _PATIENCE) -> Iterator[None]:
    """Hold the work tree's write lock, after undoing whatever a killed holder left half done."""
    from filelock import FileLock, Timeout

    _file(repo).parent.mkdir(exist_ok=True)
    lock = FileLock(_file(repo).with_name("lock"))
    try:
        lock.acquire(timeout)
    except Timeout:
        raise LessonsError("another `lessons` command is still writing. Wait for it.") from None
    try:
        _replay(repo)
        yield
    finally:
        lock.release()


def recover(repo: Repository) -> None:
    if _file(repo).exists() and not repo.in_hook:
        with suppress(LessonsError, OSError), write_lock(repo, timeout=0):
            pass


@contextmanager
def journalled(
    repo: Repository, files: Mapping[str, bytes | None], *, staged: bool
) -> Iterator[None]:
    """Write the files for the length of the block. If it raises, they are put back."""
    old = {path: read(repo.top / path) for path in files}
    head = repo.head()
    entries = {path: [_pack(old[path]), _pack(new)] for path, new in files.items()}
    record = {"format": FORMAT, "head": head, "staged": staged, "files": entries}
    write_file(_file(repo), json.dumps(record).encode())
    try:
        for path, data in files.items():
            put(repo, path, data)
        yield
    except BaseException:
        # An interrupt can come when the commit is already made, as during a post-commit hook.
        if repo.head() == head:
            for path, content in old.items():
                put(repo, path, content)
        if staged:
            committing.unstage(repo, list(files))
        _file(repo).unlink()
        raise
    _file(repo).unlink()


def _replay(repo: Repository) -> None:
    try:
        record = json.loads(_file(repo).read_bytes())
        files = {path: tuple(map(_unpack, pair)) for path, pair in record["files"].items()}
    except (FileNotFoundError, ValueError, KeyError):
        return
    # A file that differs from what we wrote has been edited since, and is the user's.
    ours = [p for p, (old, new) in files.items() if read(repo.top / p) in (old, new)]
    if repo.head() == record["head"]:
        for path in ours:
            put(repo, path, files[path][0])
    for path in files:
        _temporary(repo.top / path).unlink(missing_ok=True)
    if record["staged"] and ours and not committing.unstage(repo, ours):
        raise LessonsError(
            "an interrupted commit left git's index locked. If no git is running, remove "
            ".git/index.lock."
        )
    _file(repo).unlink()


def write_file(file: Path, data: bytes) -> None:
    """All at once or not at all, keeping the file's mode."""
    if file.exists() and not os.access(file, os.W_OK):
        raise PermissionError(13, "Permission denied", file.name)
    file.parent.mkdir(parents=True, exist_ok=True)
    temporary = _temporary(file)
    try:
        temporary.unlink(missing_ok=True)
        with temporary.open("xb") as opened:
            opened.write(data)
            opened.flush()
            os.fsync(opened.fileno())
        if file.exists():
            shutil.copymode(file, temporary)
        temporary.replace(file)
    finally:
        temporary.unlink(missing_ok=True)


def _temporary(file: Path) -> Path:
    return file.with_name(f".{file.name[:50]}.lessons-tmp")


def put(repo: Repository, path: str, content: bytes | None) -> None:
    """None removes the file, and the folders that this leaves empty."""
    file = repo.top / path
    if content is None:
        file.unlink(missing_ok=True)
        for folder in Path(path).parents[:-1]:
            with suppress(OSError):
                (repo.top / folder).rmdir()
    elif read(file) != content:
        write_file(file, content)


def read(file: Path) -> bytes | None:
    return file.read_bytes() if file.is_file() else None


def _pack(data: bytes | None) -> str | None:
    return None if data is None else base64.b64encode(data).decode()


def _unpack(text: str | None) -> bytes | None:
    return None if text is None else base64.b64decode(text)
