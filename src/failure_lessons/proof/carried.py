"""The files that tests need and git does not hold: generated code, builds, packages, submodules."""

from __future__ import annotations

import errno
import os
import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from failure_lessons.errors import NoSpaceError
from failure_lessons.git.files import SUBMODULE, StoredFiles
from failure_lessons.git.repository import Repository

_PACKAGES = "node_modules"
_USELESS = re.compile(
    r"__pycache__|.*\.py[co]|\.\w*_cache|\.(?:cache|coverage.*|git|hypothesis|[nt]ox|vite.*|idea"
    r"|vscode|tmp|DS_Store)|htmlcov"
)
# What marks a directory as an environment, a cache or another checkout.
_FOREIGN = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", ".rustc_info.json", ".git")
#: An ignored file or directory past either limit is left behind.
MAX_FILES, MAX_BYTES = 20_000, 500 * 2**20


@dataclass(frozen=True)
class Carried:
    top: Path
    #: The ignored files and directories, and the submodules.
    roots: tuple[str, ...]
    #: Each file under `roots` with its size and time. They are copied: a test may write to them.
    files: dict[str, tuple[int, int]]
    #: Directories of installed packages. They are too large to copy, and are linked.
    packages: tuple[str, ...]

    @classmethod
    def of(cls, repo: Repository, head: StoredFiles) -> Carried:
        listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        ignored = [path.rstrip("/") for path in repo.git.fields(*listing)]
        submodules = [path for path, entry in head.entries.items() if entry.mode == SUBMODULE]
        loose = repo.git.fields("ls-files", "-z", "--others", "--directory", "--", f"*{_PACKAGES}/")
        packages = [p.rstrip("/") for p in (*ignored, *loose) if Path(p).name == _PACKAGES]
        roots, files = [], {}
        for root in (*ignored, *submodules):
            # A folder that ignores itself, as environments and caches do, is listed entry by entry.
            above = (repo.top / folder for folder in Path(root).parents[:-1])
            if _PACKAGES not in root.split("/") and not any(map(_is_of_no_use, above)):
                limited = root not in submodules
                if found := _measure(repo.top, _walk(repo.top, root, limited), limited):
                    roots.append(root)
                    files.update(found)
        return cls(repo.top, tuple(roots), files, tuple(dict.fromkeys(packages)))

    def put_in(self, root: Path, tracked: StoredFiles) -> None:
        """Bring the copy's files up to date. What the tree itself holds is never replaced."""
        for path, facts in self.files.items():
            target = root / path
            if path in tracked.entries or _facts(target) == facts:
                continue
            try:
                if target.parent.resolve().is_relative_to(root):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    target.unlink(missing_ok=True)
                    if (self.top / path).is_symlink():
                        _point(target, self._in_copy(self.top / path, root))
                    else:
                        shutil.copy2(self.top / path, target)
            except OSError as error:
                # Otherwise it is unreadable, gone since it was listed, or in a tracked file's way.
                if error.errno in (errno.ENOSPC, errno.EDQUOT):
                    raise NoSpaceError("the temporary directory") from None
        for path in self.packages:
            if (root / path).parent.is_dir() and not os.path.lexists(root / path):
                self._link(self.top / path, root / path, root)

    def _link(self, packages: Path, target: Path, root: Path) -> None:
        """Entry by entry, as a workspace's package is a link that must lead into the copy."""
        target.mkdir()
        for entry in packages.iterdir() if packages.is_dir() else ():
            if entry.name.startswith(("@", ".bin")) and entry.is_dir() and not entry.is_symlink():
                self._link(entry, target / entry.name, root)
            elif not _USELESS.fullmatch(entry.name):
                _point(target / entry.name, self._in_copy(entry, root))

    def _in_copy(self, file: Path, root: Path) -> Path:
        real = Path(os.path.realpath(file))
        if real.is_relative_to(self.top) and _PACKAGES not in real.relative_to(self.top).parts:
            return root / real.relative_to(self.top)
        return real


def _point(link: Path, target: Path) -> None:
    if sys.platform != "win32":
        link.symlink_to(target)
    elif target.is_dir():  # there, a symbolic link takes a privilege and a junction does not
        import _winapi

        _winapi.CreateJunction(str(target), str(link))
    elif target.exists():
        shutil.copy2(target, link)


def _is_of_no_use(folder: Path) -> bool:
    return bool(_USELESS.fullmatch(folder.name)) or any((folder / n).exists() for n in _FOREIGN)


def _facts(file: Path) -> tuple[int, int] | None:
    try:
        status = file.lstat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def _walk(top: Path, path: str, skip_foreign: bool = True) -> Iterator[str]:
    file = top / path
    if _USELESS.fullmatch(file.name) or file.name == _PACKAGES:
        return
    try:
        if file.is_symlink() or file.is_file():
            yield path
        elif file.is_dir() and not (skip_foreign and _is_of_no_use(file)):
            for child in sorted(file.iterdir()):
                yield from _walk(top, f"{path}/{child.name}", skip_foreign)
    except OSError:
        return


def _measure(top: Path, paths: Iterator[str], limited: bool) -> dict[str, tuple[int, int]]:
    found, size = {}, 0
    for path in paths:
        if facts := _facts(top / path):
            found[path] = facts
            size += facts[0]
        if limited and (len(found) > MAX_FILES or size > MAX_BYTES):
            return {}
    return found
