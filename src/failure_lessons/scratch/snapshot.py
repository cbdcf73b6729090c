"""Remember what a folder holds, so that whatever a run did to it can be taken away."""

from __future__ import annotations

import os
import stat
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from failure_lessons.scratch.relocation import is_inside
from failure_lessons.scratch.removal import remove

#: A file's mode, size, inode and both times. A program can set one of those times back, but not
#: the other. A folder has only a mode, since its entries have their own states.
State = tuple[int, ...]
#: The state of each entry of one folder, by its name.
Listing = dict[str, State]
_BYTECODE_FOLDER = "__pycache__"
_BLOCK = 4096


class Discarded(NamedTuple):
    """What a run did to a folder."""

    #: The recorded paths that it changed or deleted.
    lost: list[str]
    #: The paths that it made.
    added: list[str]


class Snapshot:
    """The state of each file, link and folder below one folder. It holds no content."""

    def __init__(self, folder: Path, spared: Collection[str]) -> None:
        """The entries of `folder` that are named in `spared` are neither recorded nor deleted."""
        self._folder = str(folder)
        self._spared = spared
        self._listings: dict[str, Listing] = {}

    def __contains__(self, path: str) -> bool:
        folder, _, name = path.rpartition(os.sep)
        return name in self._listings.get(folder, ())

    def record(self) -> None:
        """Take note of what is there now. Only what is new, or was forgotten, is looked at."""
        listings = {}
        folders = [self._folder]
        while folders:
            folder = folders.pop()
            listing = self._listings.get(folder, {})
            names = set(os.listdir(folder))  # noqa: PTH208
            if folder == self._folder:
                names.difference_update(self._spared)
            for name in listing.keys() - names:
                del listing[name]
            for name in names - listing.keys():
                listing[name] = _state_of(os.lstat(folder + os.sep + name))
            listings[folder] = listing
            folders += _subfolders(folder, listing)
        self._listings = listings

    def forget(self, paths: Iterable[str]) -> None:
        """Forget some files, which are about to be written anew, and the folders above them.

        A folder may give way to a file of its name.
        """
        for path in paths:
            while path != self._folder and is_inside(path, self._folder):
                path, _, name = path.rpartition(os.sep)
                self._listings.get(path, {}).pop(name, None)

    def forget_all(self) -> None:
        """Forget every file."""
        self._listings = {}

    def discard_changes(self) -> Discarded:
        """Delete all that is new or changed."""
        discarded = Discarded([], [])
        unvisited, self._listings = self._listings, {}
        folders = [self._folder]
        while folders:
            folder = folders.pop()
            recorded = unvisited.pop(folder, {})
            listing = self._list(folder)
            if listing != recorded:
                _discard_in(folder, listing, recorded, discarded)
            self._listings[folder] = listing
            folders += _subfolders(folder, listing)
        for folder, recorded in unvisited.items():
            discarded.lost.extend(folder + os.sep + name for name in recorded)
        return discarded

    def keep_only(self, top: Path, paths: Collection[str]) -> dict[str, Listing]:
        """Delete all below `top` but some files, and return the listings of what is left.

        The paths and the keys of the listings start at `top`. A key ends with a slash.
        """
        listings: dict[str, Listing] = {}

        def prune(prefix: str) -> bool:
            folder = str(top / prefix)
            kept = {}
            for name, state in self._listings[folder].items():
                if stat.S_ISDIR(state[0]):
                    stays = prune(f"{prefix}{name}/")
                else:
                    stays = prefix + name in paths
                if stays:
                    kept[name] = state
                else:
                    remove(Path(folder, name))
            if len(os.listdir(folder)) != len(kept):  # noqa: PTH208
                raise OSError(f"cannot clean {folder}")  # as after a container's root wrote there
            if kept:
                listings[prefix] = kept
            return bool(kept)

        prune("")
        return listings

    def adopt(self, top: Path, listings: Mapping[str, Listing]) -> None:
        """Take it that `top` holds what `keep_only` once left in another folder."""
        for prefix, listing in listings.items():
            self._listings[str(top / prefix)] = listing

    def _list(self, folder: str) -> Listing:
        """Return the state of each entry of a folder."""
        with _opened(folder) as opened, os.scandir(opened) as entries:
            listing = {each.name: _state_of(each.stat(follow_symlinks=False)) for each in entries}
        if folder == self._folder:
            for name in self._spared:
                listing.pop(name, None)
        return listing


@contextmanager
def _opened(folder: str) -> Iterator[int | str]:
    """Yield a folder's descriptor, by which its entries are found sooner than by their paths."""
    if os.scandir not in os.supports_fd:  # as on Windows
        yield folder
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def count_files(listings: Iterable[Listing]) -> int:
    """Return how many of the listed entries are not folders."""
    return sum(len(listing) - len(_subfolders("", listing)) for listing in listings)


def size_on_disk(listings: Iterable[Listing]) -> int:
    """Return about how many bytes the listed files take."""
    size = 0
    for listing in listings:
        for state in listing.values():
            size += _BLOCK + sum(state[1:2])
    return size


def _discard_in(folder: str, listing: Listing, recorded: Listing, discarded: Discarded) -> None:
    """Delete what is not as recorded, both from a folder and from its listing."""
    for name, state in list(listing.items()):
        path = folder + os.sep + name
        if name in recorded:
            stays = state == recorded[name]
        else:
            stays = _is_bytecode(path, state)
            discarded.added.append(path)
        if not stays:
            remove(Path(path))
            del listing[name]
    for name in recorded.keys() - listing.keys():
        discarded.lost.append(folder + os.sep + name)


def _is_bytecode(path: str, state: State) -> bool:
    """Return whether this is bytecode or its folder, which saves the next run time."""
    place = Path(path)
    if place.name == _BYTECODE_FOLDER:
        return stat.S_ISDIR(state[0]) and os.access(path, os.R_OK | os.W_OK | os.X_OK)
    is_file = stat.S_ISREG(state[0])
    return is_file and place.suffix == ".pyc" and place.parent.name == _BYTECODE_FOLDER


def _subfolders(folder: str, listing: Listing) -> list[str]:
    return [folder + os.sep + name for name, state in listing.items() if len(state) == 1]


def _state_of(status: os.stat_result) -> State:
    """Return what changes when an entry does."""
    mode = status.st_mode
    if stat.S_ISDIR(mode):
        return (mode,)
    return (mode, status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)
