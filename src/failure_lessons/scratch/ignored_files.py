"""List what tests need and git does not hold: ignored files, installs, and what links lead to.

All of it is copied, since a link would let an old bug write to the user's own. Installed
software and submodules are copied whatever their size. The rest is held to `left_out.py`'s limits.
"""

from __future__ import annotations

import os
import posixpath
import re
import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from failure_lessons.git.files import SUBMODULE, SYMLINK, StoredFiles
from failure_lessons.git.process import Git, split_fields
from failure_lessons.git.repository import Repository
from failure_lessons.scratch.left_out import MAX_FILES, LeftOut, Room, in_groups
from failure_lessons.scratch.relocation import is_inside

_UNTRACKED = ("ls-files", "-z", "--others", "--directory")
_NODE_MODULES = "node_modules"
# The names of files and folders that no test needs.
_USELESS = re.compile(
    r"""
      __pycache__ | .*\.py[co]                                  # bytecode
    | \.\w*_cache | \.(?:cache|hypothesis|[nt]ox|vite.*|tmp)    # caches of tools
    | \.coverage.* | htmlcov                                    # reports
    | \.(?:git|idea|vscode|DS_Store)
    """,
    re.VERBOSE,
)
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
# What marks a directory as an environment, a cache or another checkout.
_FOREIGN_MARKS = (*_ENVIRONMENT_MARKS, "CACHEDIR.TAG", ".rustc_info.json", ".git")
# How a compiled program starts on Linux, macOS and Windows.
_PROGRAM_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"MZ")
# Matches `../../a/b` but not `a/../b`, where `a` may itself be a link.
_STEPS_UP_ONLY_AT_THE_START = re.compile(r"(?:\.\.(?:/|$))*(?:(?!\.\.(?:/|$))[^/]+(?:/+|$))*")


class Stamp(NamedTuple):
    """What changes when a file does."""

    mode: int
    size: int
    time: int


# A folder's size and time change with its entries, and those have stamps of their own.
_FOLDER = Stamp(stat.S_IFDIR, 0, 0)
#: Paths with their stamps.
_Found = list[tuple[str, Stamp]]


class SymlinkTarget(NamedTuple):
    """Where a symbolic link should lead in a scratch copy."""

    target: str
    #: Whether `target` is a real path of the user's, which its copy stands in for.
    is_copied: bool


@dataclass
class IgnoredFiles:
    """The files to copy. All paths are absolute, except in `files`."""

    top: Path
    #: The checkout's ignored files and submodules, without installed software.
    files: dict[str, Stamp] = field(default_factory=dict)
    #: Every file, link and empty folder.
    entries: dict[str, Stamp] = field(default_factory=dict)
    #: Those of `entries` that belong to installed software.
    installed: set[str] = field(default_factory=set)
    links: dict[str, SymlinkTarget] = field(default_factory=dict)
    #: The `site-packages` folders that are too large to copy. Python imports from the originals.
    borrowed: list[str] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    #: The room for what links, variables and settings lead to. Ignored files have their own.
    _room: Room = field(default_factory=Room)
    #: The installs and the targets of links that are listed. Links can form a circle.
    _followed: set[str] = field(default_factory=set)

    @classmethod
    def of(
        cls, repo: Repository, tracked: StoredFiles, named: Iterable[Path], *, venvs: bool
    ) -> IgnoredFiles:
        """List what a checkout has beside the `tracked` files.

        `named` are the paths that variables and settings name. `venvs` adds each `.venv`.
        """
        ignored = cls(repo.top)
        installs = [_NODE_MODULES]
        if venvs:
            installs += [".venv", "venv"]
        for path in repo.git.fields(*_UNTRACKED):
            if Path(path).name in installs and _is_install(repo.top / path):
                ignored._add_install(repo.top / path)
            elif path.endswith("/"):
                ignored._add_if_empty(repo.top / path)
        paths = _ignored_in(repo.top)
        links = []
        for path, entry in tracked.entries.items():
            if entry.mode == SUBMODULE:
                paths += ignored._add_submodule(path)
            elif entry.mode == SYMLINK:
                links.append(path)
        named = list(named)
        ignored._add_ignored(paths, named)
        for path, text in tracked.read_all(links).items():
            ignored.follow(repo.top / path, os.fsdecode(text))
        for place in named:
            ignored._add_named(place, tracked)
        return ignored

    @classmethod
    def outside(cls, top: Path, places: Iterable[Path]) -> IgnoredFiles:
        """List some files and folders outside the checkout at `top`."""
        listed = cls(top)
        for place in sorted(places):
            stamp = stamp_of(str(place))
            if stamp and stat.S_ISLNK(stamp.mode):
                listed._add({str(place): stamp})
            elif stamp:
                listed._add_outside(place, place)
        return listed

    def follow(self, link: Path, text: str) -> SymlinkTarget:
        """Say where a link that reads `text` should lead, and list what is behind it."""
        top = str(self.top)
        if is_inside(str(link), top) and _stays_inside(link.relative_to(top), text):
            return SymlinkTarget(text, is_copied=False)
        target = Path(os.path.realpath(link.parent / text))
        if _is_base_python(link):
            return SymlinkTarget(str(target), is_copied=False)
        if is_inside(str(target), top):
            return SymlinkTarget(str(target), is_copied=True)
        if Path(text).is_absolute() and _holds_no_work(target):
            return SymlinkTarget(str(target), is_copied=False)
        if _is_program(target):
            return SymlinkTarget(str(target), is_copied=False)
        self._add_outside(target, link)
        return SymlinkTarget(str(target), is_copied=True)

    def _add_if_empty(self, folder: Path) -> None:
        """List an untracked folder that holds no file. Git cannot hold it, and tests may use it."""
        if _is_of_no_use(folder):
            return
        entries = {}
        for path, stamp in _walk(folder):
            if not stat.S_ISDIR(stamp.mode) or Path(path).name == _NODE_MODULES:
                return
            entries[path] = stamp
        self.entries.update(entries)

    def _add_submodule(self, path: str) -> list[str]:
        """List a submodule without its ignored files, and return the paths of those."""
        place = self.top / path
        inner = []
        if os.path.lexists(place / ".git"):
            inner = _ignored_in(place)
        skipped = {str(place / each) for each in inner}
        self._add_root(_walk(place, skip_foreign=False, skipped=skipped))
        return [f"{path}/{each}" for each in inner]

    def _add_ignored(self, paths: Iterable[str], named: Collection[Path]) -> None:
        """List ignored files and folders, the smallest first, for as long as there is room."""
        measured = []
        sizes = {path: (stamp_of(f"{self.top}/{path}") or _FOLDER).size for path in paths}
        for group in in_groups(sizes):
            found = None
            if len(group) <= MAX_FILES:
                found = _within(Room(), chain.from_iterable(map(self._walk_ignored, group)))
            if found is None:
                self._leave_out(group, named)
            else:
                measured.append((group, found))
        room = Room()
        for group, found in sorted(measured, key=lambda each: _share_of_room(each[1])):
            if room.take(len(found), _size_of(found)):
                self._add_root(found)
            else:
                self._leave_out(group, named)

    def _walk_ignored(self, path: str) -> Iterator[tuple[str, Stamp]]:
        """Yield what is at an ignored path. A folder that holds only caches counts as empty."""
        is_empty = True
        for entry in _walk(self.top / path):
            is_empty = False
            yield entry
        if is_empty and path.endswith("/"):
            yield str(self.top / path), _FOLDER

    def _leave_out(self, group: list[str], named: Collection[Path]) -> None:
        """Note that there is no room for a group of paths."""
        first = self.top / group[0]
        is_handed_over = first in named or (first.parent in named and first.parent != self.top)
        self.left_out.append(LeftOut.of(group)._replace(is_handed_over=is_handed_over))

    def _with_room(self, found: Iterable[tuple[str, Stamp]]) -> _Found | None:
        """Return those of the entries that are not listed yet; None if they are too much."""
        new = _within(self._room, (each for each in found if each[0] not in self.entries))
        if new is not None:
            self._room.take(len(new), _size_of(new))
        return new

    def _add_root(self, found: Iterable[tuple[str, Stamp]]) -> None:
        """List a file or folder of the checkout, with what was found in it."""
        entries = dict(found)
        for file, stamp in entries.items():
            if not stat.S_ISDIR(stamp.mode):
                self.files[Path(file).relative_to(self.top).as_posix()] = stamp
        self._add(entries)

    def _add_named(self, place: Path, tracked: StoredFiles) -> None:
        """List a path that a variable or a setting names, whether it is ignored or not."""
        if not is_inside(str(place), str(self.top)):
            self._add_install(Path(os.path.realpath(place)))
            return
        if place == self.top or self._is_listed(place) or ".git" in place.parts:
            return
        path = place.relative_to(self.top).as_posix()
        if install := _install_around(place, self.top):
            self._add_install(install)
        elif not tracked.under(path) and path not in tracked.entries:
            found = self._with_room(_walk(place))
            if found is None:
                self._leave_out([path], [place])
            self._add_root(found or ())
        elif place.name == "bin":
            its_files = {str(self.top / file) for file in tracked.under(path)}
            self._add(dict(self._with_room(_walk(place, skipped=its_files)) or ()))

    def _add_outside(self, target: Path, link: Path) -> None:
        """List what a link leads to, outside the checkout."""
        if str(target) in self._followed:
            return
        if install := _install_around(target, Path(target.anchor)):
            self._add_install(install)
            return
        found = self._with_room(_walk(target))
        if found is None:
            self._leave_out([Path(os.path.relpath(link, self.top)).as_posix()], ())
        else:
            self._followed.add(str(target))
        if not found and str(target) not in self.entries:
            # Tests can still write there.
            folder = target
            if not os.path.isdir(target):  # noqa: PTH112
                folder = target.parent
            found = [(str(folder), _FOLDER)]
        self._add(dict(found or ()))
        if os.path.lexists(target / "package.json"):
            for folder in target.parents:
                self._add_install(folder / _NODE_MODULES)

    def _add_install(self, folder: Path) -> None:
        """List a `node_modules` or an environment, whatever its size."""
        if str(folder) in self._followed or not os.path.lexists(folder):
            return
        self._followed.add(str(folder))
        entries = dict(self._walk_install(str(folder)))
        self.installed.update(entries)
        self._add(entries)

    def _walk_install(self, path: str) -> Iterator[tuple[str, Stamp]]:
        """Yield all of an install but its caches. A package's own files may have any name."""
        stamp = stamp_of(path)
        if stamp is None:
            return
        if not stat.S_ISDIR(stamp.mode):
            yield path, stamp
            return
        is_node_modules = path.endswith(os.sep + _NODE_MODULES)
        for name in _names_in(path):
            child = path + os.sep + name
            if name == ".git" or (is_node_modules and name[0] == "." and _USELESS.fullmatch(name)):
                continue
            if name != "site-packages":
                yield from self._walk_install(child)
                continue
            packages = _within(Room(), self._walk_install(child))
            if packages is None:
                self.borrowed.append(child)
            else:
                yield from packages or [(child, _FOLDER)]

    def _add(self, entries: dict[str, Stamp]) -> None:
        """List the entries, and what the links and `node_modules` among them lead to."""
        for path, stamp in entries.items():
            if stat.S_ISDIR(stamp.mode) and Path(path).name == _NODE_MODULES:
                self._add_install(Path(path))
                continue
            self.entries[path] = stamp
            if stat.S_ISLNK(stamp.mode):
                self.links[path] = self.follow(Path(path), os.readlink(path))  # noqa: PTH115

    def _is_listed(self, place: Path) -> bool:
        """Return whether `place` is listed already, by itself or with a folder above it."""
        return not self._followed.isdisjoint(map(str, (place, *place.parents)))


def stamp_of(path: str) -> Stamp | None:
    """Return the stamp of what is at `path`; None if nothing is, or it cannot be reached."""
    try:
        status = os.lstat(path)
    except OSError:
        return None
    if stat.S_ISDIR(status.st_mode):
        return _FOLDER
    return Stamp(status.st_mode, status.st_size, status.st_mtime_ns)


def _ignored_in(top: Path) -> list[str]:
    """Return a work tree's ignored files and folders, but no install, cache or other checkout."""
    listed = Git(top).call(*_UNTRACKED, "--ignored", "--exclude-standard").stdout
    paths = split_fields(listed)
    folders = {path for path in paths if path.endswith("/")}

    @cache
    def is_skipped(folder: str) -> bool:
        """Git may also list the entries of a folder, as when that ignores itself."""
        if not folder:
            return False
        if folder + "/" in folders or is_skipped(posixpath.dirname(folder)):
            return True
        return _is_of_no_use(top / folder)

    found = []
    for path in paths:
        folder, name = posixpath.split(path.rstrip("/"))
        if _NODE_MODULES in path.split("/") or is_skipped(folder):
            continue
        place = f"{top}/{path}".rstrip("/")
        if os.path.isdir(place):  # noqa: PTH112
            is_linked_checkout = os.path.islink(place) and Path(place, ".git").exists()  # noqa: PTH114
            if is_linked_checkout or not _is_of_no_use(Path(place)):
                found.append(path)
        elif not is_useless(name):
            found.append(path)
    return found


def _walk(
    place: Path, *, skip_foreign: bool = True, skipped: Collection[str] = ()
) -> Iterator[tuple[str, Stamp]]:
    """Yield the files, links and empty folders at `place`. A `node_modules` counts as empty."""

    def visit(path: str) -> Iterator[tuple[str, Stamp]]:
        stamp = stamp_of(path)
        if stamp is None or path in skipped:
            return
        names = []
        if stat.S_ISDIR(stamp.mode):
            if skip_foreign and path != str(place) and _is_of_no_use(Path(path)):
                return
            if not path.endswith(os.sep + _NODE_MODULES):
                names = _names_in(path)
        if not names:
            yield path, stamp
        for name in names:
            if not is_useless(name):
                yield from visit(os.path.join(path, name))  # noqa: PTH118

    return visit(str(place))


def _names_in(folder: str) -> list[str]:
    """Return a folder's entries in order; none if it cannot be read."""
    try:
        return sorted(os.listdir(folder))  # noqa: PTH208
    except OSError:
        return []


def _within(room: Room, found: Iterable[tuple[str, Stamp]]) -> _Found | None:
    """Return all that is found; None as soon as that is more than there is room for."""
    entries, size = [], 0
    for path, stamp in found:
        entries.append((path, stamp))
        size += stamp.size
        if not room.fits(len(entries), size):
            return None
    return entries


def _size_of(found: _Found) -> int:
    return sum(stamp.size for _, stamp in found)


def _share_of_room(found: _Found) -> float:
    """Return how much of the nearer limit some entries would use up."""
    return max(len(found) / Room().files, _size_of(found) / Room().size)


def _has_any(folder: Path, marks: Iterable[str]) -> bool:
    return any(os.path.lexists(folder / mark) for mark in marks)


def is_useless(name: str) -> bool:
    """Return whether this is the name of a cache, a report or the like, which no test needs."""
    return _USELESS.fullmatch(name) is not None


def is_environment(folder: Path) -> bool:
    """Return whether this is a Python environment."""
    return _has_any(folder, _ENVIRONMENT_MARKS)


def _is_of_no_use(place: Path) -> bool:
    """Return whether this is a cache, an environment or another checkout."""
    return is_useless(place.name) or _has_any(place, _FOREIGN_MARKS)


def _is_install(folder: Path) -> bool:
    """Return whether this is a `node_modules` or a Python environment."""
    return folder.name == _NODE_MODULES or is_environment(folder)


def _install_around(place: Path, top: Path) -> Path | None:
    """Return the outermost install below `top` that holds `place`: its parts need each other."""
    for folder in (*reversed(place.parents), place):
        if top in folder.parents and _is_install(folder):
            return folder
    return None


def _stays_inside(link: Path, text: str) -> bool:
    """Return whether a link at this path of the checkout is relative, and stays in it."""
    if Path(text).is_absolute() or not _STEPS_UP_ONLY_AT_THE_START.fullmatch(text):
        return False
    return Path(text).parts.count("..") <= len(link.parent.parts)


def _is_base_python(link: Path) -> bool:
    """Return whether this is a virtual environment's link to the Python that it was made from."""
    is_python = link.name.startswith(("python", "pypy"))
    return is_python and os.path.lexists(link.parent.parent / "pyvenv.cfg")


def _holds_no_work(target: Path) -> bool:
    """Return whether this is a device such as `/dev/null`, or has no folder to be in."""
    stamp = stamp_of(str(target))
    if stamp is None:
        return not os.path.lexists(target.parent)
    return stat.S_ISCHR(stamp.mode)


def _is_program(file: Path) -> bool:
    """Return whether this is an installed, compiled program. A copy would lose its libraries."""
    with suppress(OSError):
        if file.parent.name == "bin" and _NODE_MODULES not in file.parts and file.is_file():
            with file.open("rb") as program:
                return program.read(4).startswith(_PROGRAM_STARTS)
    return False
