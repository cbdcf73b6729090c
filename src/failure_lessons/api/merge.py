"""The merge driver's side of git's protocol: the result replaces the file that holds ours."""

from __future__ import annotations

import tempfile
from pathlib import Path

from failure_lessons.base.merging import merge_page
from failure_lessons.git.hooks import merge_files


def merge(base: Path, ours: Path, theirs: Path, path: str) -> bool:
    """Whether the merge is clean."""
    with tempfile.TemporaryDirectory(prefix="lessons-") as directory:

        def by_lines(*sides: bytes) -> tuple[bytes, bool]:
            files = [Path(directory, str(number)) for number in range(3)]
            for file, data in zip(files, sides, strict=True):
                file.write_bytes(data)
            return merge_files(*files)

        sides = (file.read_bytes() for file in (ours, base, theirs))
        merged, clean = merge_page(path, next(sides), next(sides), next(sides), by_lines)
    ours.write_bytes(merged)
    return clean
