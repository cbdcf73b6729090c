"""Tell whether a path lies inside a folder, and what it is called there."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path


def path_inside(folder: Path, path: str | Path) -> str | None:
    """Return `path` relative to `folder`, with forward slashes; None if it lies outside.

    A relative `path` starts at `folder`, and `folder` itself is ``"."``. Symbolic links are not
    followed.
    """
    full = Path(os.path.normpath(folder / path))
    if not full.is_relative_to(folder):
        return None
    return full.relative_to(folder).as_posix()


def real_path_inside(folder: Path, path: str | Path) -> str | None:
    """Like `path_inside`, for the place to which symbolic links lead. `folder` must be resolved."""
    return path_inside(folder, os.path.realpath(folder / path))


def files_under(top: Path, directory: str) -> Iterator[str]:
    """Yield the path from `top` of each file below a directory on disk."""
    for folder, _, names in os.walk(top / directory):
        prefix = Path(folder).relative_to(top).as_posix()
        for name in names:
            yield f"{prefix}/{name}"


def read_file(file: str) -> bytes:
    """Return a file's content. For thousands of small files, pathlib takes three times as long."""
    with open(file, "rb", buffering=0) as opened:  # noqa: PTH123
        return opened.readall()
