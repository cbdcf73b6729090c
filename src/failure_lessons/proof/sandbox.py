"""A scratch copy of the repository that can be set to any tree."""

from __future__ import annotations

import glob
import os
import re
import shutil
import stat
from contextlib import suppress
from pathlib import Path

from failure_lessons.errors import NoSpaceError
from failure_lessons.git.process import encode
from failure_lessons.git.workshop import Workshop
from failure_lessons.proof.carried import Carried

_LEAST_ROOM = 2**20


class Sandbox:
    def __init__(self, directory: Path, workshop: Workshop, carried: Carried, head: str) -> None:
        self.directory = directory
        self.root = directory / "copy" / (carried.top.name or "repository")
        self.temp = directory / "tmp"
        self.cache = directory / "cache"
        self._workshop = workshop
        self._carried = carried
        self._tree: str | None = None
        workshop.start_copy(self.root, head)
        self.cache.mkdir()
        kept = (re.sub(r"[\\*?\[ ]", r"\\\g<0>", p) for p in (*carried.roots, *carried.packages))
        patterns = ["__pycache__/", *(f"/{path}" for path in kept if "\n" not in path)]
        (directory / "keep").write_bytes(encode("\n".join(patterns) + "\n"))

    def become(self, tree: str) -> None:
        """Hold exactly `tree` and the carried files, whatever an earlier run left here."""
        index = self.directory / "index"
        files = self._workshop.files(tree)
        if self._tree:
            for stray in self._workshop.strays(self.root, index, self.directory / "keep"):
                remove(self.root / stray)
            # Python trusts bytecode when the source has the same size and the same second.
            for path, entry in self._workshop.files(self._tree).entries.items():
                if path.endswith(".py") and files.entries.get(path) != entry:
                    self._forget_bytecode(self.root / path)
        try:
            self._workshop.check_out(tree, self.root, index)
        finally:
            require_room(self.directory)  # git would only say that it is "unable to write"
        self._tree = tree
        with suppress(OSError):
            shutil.copy2(index, self.root / ".git" / "index")
        self._carried.put_in(self.root, files)
        remove(self.temp)
        self.temp.mkdir()

    def _forget_bytecode(self, source: Path) -> None:
        cache = source.parent / "__pycache__"
        for file in cache.glob(f"{glob.escape(source.stem)}.*"):
            file.unlink()
        # Left empty, these would make a removed package importable as a namespace.
        for directory in (cache, source.parent):
            with suppress(OSError):
                directory.rmdir()


def require_room(folder: Path) -> None:
    """On a full disk a test fails whatever the code does, which would pass for a verdict."""
    usage = shutil.disk_usage(folder)
    if usage.total and usage.free < _LEAST_ROOM:  # some file systems report no size
        raise NoSpaceError("the temporary directory")


def remove(path: Path) -> None:
    """Delete a file or a tree without following links, even where a test took permissions away."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        with suppress(OSError):
            path.chmod(stat.S_IRWXU)
        for parent, directories, files in os.walk(path):
            for child in (Path(parent, name) for name in (*directories, *files)):
                with suppress(OSError):
                    if not child.is_symlink():
                        child.chmod(stat.S_IRWXU)
        shutil.rmtree(path, ignore_errors=True)
