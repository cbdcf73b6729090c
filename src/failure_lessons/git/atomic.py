"""Replace a file all at once or not at all, so that no kill or full disk leaves half of one."""

from __future__ import annotations

import errno
import os
import shutil
from contextlib import suppress
from pathlib import Path


def write_file(file: Path, data: bytes, *, shared: bool = False, mode: int | None = None) -> None:
    """The file keeps its mode. A `shared` one may have other writers at the same moment."""
    temporary = temporary_of(file)
    if shared:
        temporary = temporary.with_name(f"{temporary.name}-{os.urandom(4).hex()}")
    try:
        if not os.access(file, os.W_OK) and file.is_file() and not file.is_symlink():
            raise PermissionError(errno.EACCES, "Permission denied")
        file.parent.mkdir(parents=True, exist_ok=True)
        temporary.unlink(missing_ok=True)
        with temporary.open("xb") as opened:
            opened.write(data)
            opened.flush()
            os.fsync(opened.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(file, temporary)
        if mode is not None:
            temporary.chmod(mode)
        temporary.replace(file)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(file)) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def temporary_of(file: Path) -> Path:
    """Always the same, so that the next write takes away what a killed one left."""
    return file.with_name(f".{file.name[:50]}.lessons-tmp")
