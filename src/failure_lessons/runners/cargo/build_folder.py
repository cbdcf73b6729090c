"""Keep cargo's build folder true to a scratch copy whose files keep changing.

Cargo rebuilds when a file is newer than the last build. But a restored file, or a link that now
leads elsewhere, has new content and may have an old time. So we record the content of each source
after a build, and touch those that differ before the next.
"""

from __future__ import annotations

import hashlib
import json
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from failure_lessons.paths import path_inside, real_path_inside


@dataclass(frozen=True)
class BuildFolder:
    """The folder in which cargo builds one workspace of a scratch copy."""

    path: Path
    workspace_root: Path
    copy_root: Path

    @property
    def _record(self) -> Path:
        """The file with each source's digest as of the last build."""
        return self.path / "lessons-sources.json"

    def touch_changed_sources(self) -> None:
        """Before a build, make every source that has changed since the last one look new."""
        if not self._record.exists():
            return
        for file, digest in json.loads(self._record.read_bytes()).items():
            if _digest_of(Path(file)) != digest and real_path_inside(self.copy_root, file):
                with suppress(OSError):
                    os.utime(file)

    def record_sources(self) -> None:
        """After a build, note what the scratch copy's sources hold."""
        digests = {}
        for file in self.all_sources():
            if path_inside(self.copy_root, file):
                digests[str(file)] = _digest_of(file)
        self._record.write_text(json.dumps(digests), encoding="utf-8")
        _wait_for_next_tick(self._record)

    def all_sources(self) -> set[Path]:
        """Return the files that went into anything in this folder."""
        sources = set()
        for dep_info in self.path.rglob("*.d"):
            sources |= self.sources_in(dep_info)
        return sources

    def sources_in(self, dep_info: Path) -> set[Path]:
        """Return the files that rustc says it read, given one of its `.d` files.

        That is a makefile, in which each source has a line to itself that ends in a colon.
        """
        sources: set[Path] = set()
        if not dep_info.is_file():
            return sources
        for line in os.fsdecode(dep_info.read_bytes()).splitlines():
            if line.endswith(":") and not line.startswith("#"):
                name = line.removesuffix(":").replace("\\ ", " ")
                sources.add(self.workspace_root / name)
        return sources


def _digest_of(file: Path) -> str:
    """Return a digest of a file's content, or nothing if it cannot be read."""
    try:
        with file.open("rb") as opened:
            return hashlib.file_digest(opened, "sha256").hexdigest()
    except OSError:
        return ""


def _wait_for_next_tick(file: Path) -> None:
    """Wait until the file system's clock has moved on from when `file` was written.

    Where times are kept in whole seconds, the next edit could seem as old as this build.
    """
    written = file.stat().st_mtime_ns
    while file.stat().st_mtime_ns == written:
        time.sleep(0.005)
        os.utime(file)
