"""The Markdown files in the directory of lessons, as bytes, and what is cached about them.

Nothing here parses a page or imports the parser. An agent's hook that has nothing to say gets no
further than this module.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from stat import S_ISLNK
from typing import TypeVar

from failure_lessons import limits
from failure_lessons.cache import Cache, digest, stamp_of
from failure_lessons.git.process import encode
from failure_lessons.paths import files_under, path_inside, read_file
from failure_lessons.store.project import Project

_Value = TypeVar("_Value")
#: Returns the content of each of these paths that is a file.
_ReadAll = Callable[[list[str]], Mapping[str, bytes]]

#: One command looks at most pages several times, so this many are also kept in memory.
PAGES_IN_MEMORY = 4096
#: A file system's clock may be this coarse, so a page written since may change and keep its stamp.
_SETTLING_SECONDS = 2


class PageFiles:
    """The content of each page, read once."""

    def __init__(self, project: Project, paths: Iterable[str], read_all: _ReadAll) -> None:
        """Read those of `paths` that are pages."""
        self.project = project
        self.cache = Cache.of(project.repo)
        #: Why each page that was not read cannot be: the cause, and the next step.
        self.obstacles: dict[str, str] = {}
        readable = []
        for path in paths:
            # Editors keep their lock files under hidden names.
            is_hidden = "/." in path[len(project.directory) :]
            if is_hidden or not is_page(path):
                continue
            try:
                if self._is_to_be_read(path):
                    readable.append(path)
            except (OSError, RuntimeError) as error:  # RuntimeError: links in a loop
                cause = getattr(error, "strerror", error)
                self.obstacles[path] = f"it cannot be opened ({cause}). Fix that"
        self.contents = read_all(readable)
        #: Every page in order, whether it was read or not.
        self.paths = sorted([*self.contents, *self.obstacles])

    @classmethod
    def on_disk(cls, project: Project) -> PageFiles:
        """Return the pages in the work tree. Only a sparse checkout needs git's help for that."""
        if _is_sparse(project):
            from failure_lessons.git.files import WorkingFiles

            files = WorkingFiles(project.repo.git)
            return cls(project, files.under(project.directory), files.read_all)
        paths = files_under(project.top, project.directory)
        return cls(project, paths, lambda pages: _read_from_disk(project.top, pages))

    def cached(self, kind: str, path: str, compute: Callable[[], _Value], *also: object) -> _Value:
        """Return a value that depends only on one page, and on the plain values in `also`."""
        return self.cache.get(kind, path, [self.digest_of(path), ascii(also).encode()], compute)

    def cached_for_all(self, kind: str, compute: Callable[[], _Value], *also: object) -> _Value:
        """Return a value that depends only on all the pages, and on the plain values in `also`."""
        inputs = [self._digest, ascii(also).encode()]
        return self.cache.get(kind, self.project.directory, inputs, compute)

    @cached_property
    def _digest(self) -> bytes:
        """A hash that changes when any page does."""
        return digest(map(self.digest_of, self.paths))

    def digest_of(self, path: str) -> bytes:
        """Return a hash of all that there is to know about one page."""
        obstacle = self.obstacles.get(path, "")
        content = content_digest(self.contents.get(path, b""))
        return digest([encode(self.project.directory), encode(path), encode(obstacle), content])

    def _is_to_be_read(self, path: str) -> bool:
        """Look at a page on disk without reading it, and note what is in the way."""
        top = self.project.top
        file = f"{top}/{path}"
        obstacle = None
        if os.path.islink(file):
            target = Path(file).resolve()
            if path_inside(top / self.project.directory, target):
                return False  # a second name of a page that is read anyway
            if not (path_inside(top, target) and target.exists()):
                obstacle = "it is a link that leads out of the repository, or nowhere. Replace it"
        if obstacle is None and os.path.isfile(file):
            with open(file, "rb", buffering=0) as opened:
                obstacle = size_problem(path, opened.seek(0, os.SEEK_END))
        if obstacle:
            self.obstacles[path] = obstacle
        return obstacle is None


@lru_cache(maxsize=PAGES_IN_MEMORY)
def content_digest(data: bytes) -> bytes:
    """Return the hash of a page's bytes, which several values in the cache depend on."""
    return digest([data])


class PageStamps:
    """The times and sizes of the pages on disk, which tell that none changed without reading any.

    Take them before reading a page, or its old content could be cached under its new stamp.
    """

    def __init__(self, project: Project) -> None:
        self._project = project
        self._stamps = _settled_stamps(project)

    def cached(self, kind: str, compute: Callable[[], _Value], *also: object) -> _Value:
        """Like `PageFiles.cached_for_all`. Where stamps cannot be trusted, nothing is cached."""
        if not self._stamps:
            return compute()
        cache = Cache.of(self._project.repo)
        inputs = [ascii(also).encode(), *self._stamps]
        return cache.get(f"stamped-{kind}", self._project.directory, inputs, compute)


def _settled_stamps(project: Project) -> list[bytes] | None:
    """Return each page's path and stamp; None if one is a link, new, or perhaps not checked out."""
    if _is_sparse(project):
        return None
    settled = time.time() - _SETTLING_SECONDS
    stamps = []
    for path in sorted(filter(is_page, files_under(project.top, project.directory))):
        file = f"{project.top}/{path}"
        try:
            status = os.lstat(file)
        except OSError:
            return None
        if S_ISLNK(status.st_mode) or max(status.st_mtime, status.st_ctime) > settled:
            return None
        stamps += [encode(path), stamp_of(status)]
    return stamps


def _is_sparse(project: Project) -> bool:
    return (project.repo.git_dir / "info" / "sparse-checkout").exists()


def is_page(name: str) -> bool:
    """Return whether a file name is that of a Markdown page."""
    return name.lower().endswith((".md", ".markdown"))


def size_problem(path: str, size: int) -> str | None:
    """Return why a page of `size` bytes is not read, or None if it is small enough."""
    if limits.DOCUMENT.allows(size):
        return None
    from failure_lessons.store.pages.document import INDEX, TEST_MAP

    limit = limits.DOCUMENT
    if path.lower().endswith((INDEX, TEST_MAP)):
        limit = limits.INDEX
    if limit.allows(size):
        return None
    return f"it is {limit.too_large(size)}. Split it"


def _read_from_disk(top: Path, paths: Iterable[str]) -> dict[str, bytes]:
    contents = {}
    for path in paths:
        file = f"{top}/{path}"
        if os.path.isfile(file):
            contents[path] = read_file(file)
    return contents
