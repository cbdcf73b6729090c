"""Keep the tracked files of a large scratch copy in the git directory, from one proof to the next.

A copy is parked and taken by renaming its folder. That takes no time, it succeeds for only one of
two processes, and a kill cannot leave it half done. No test ever runs in the git directory. Where
the rename is refused, as between two file systems, each proof makes a new copy.

Nothing that was parked is trusted: whoever takes a copy compares each file with its recorded state.
"""

from __future__ import annotations

import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from failure_lessons.cache import Cache, digest, file_stamp
from failure_lessons.git.repository import Repository
from failure_lessons.scratch.objects import ScratchObjects
from failure_lessons.scratch.snapshot import Listing, size_on_disk

#: A smaller tree is checked out so quickly that keeping it would not pay.
LEAST_FILES = 1000
#: Each of the `--jobs` has a copy. So many are kept, as long as they fit in so many bytes together.
MOST_COPIES, MOST_BYTES = 4, 2 * 2**30

_FILES, _INDEX, _RECORD = "files", "index", "record"


class ParkedState(NamedTuple):
    """What is known of a parked copy."""

    #: The state of its files, by their folder.
    listings: dict[str, Listing]
    #: Whether it has every file of its index.
    is_whole: bool
    #: See `ScratchCopy._written_at`.
    written_at: int


class Parking:
    """The parked copies of one repository. Its linked worktrees share them."""

    def __init__(self, repo: Repository, objects: ScratchObjects) -> None:
        self._repo = repo
        self._scratch = objects.directory
        self._objects = objects
        self._folder = repo.state_dir / "copies"
        self._places = [self._folder / str(number + 1) for number in range(MOST_COPIES)]

    def accepts(self, file_count: int) -> bool:
        """Return whether a copy with so many files can be parked, and is worth it."""
        # Windows has no time of a file's last change that a test cannot set back.
        if file_count < LEAST_FILES or sys.platform == "win32":
            return False
        return self._repo.common_dir.stat().st_dev == self._scratch.stat().st_dev

    def park(self, root: Path, index: Path, state: ParkedState) -> None:
        """Move a work tree and its index to the first free place, if there is room."""
        room = MOST_BYTES // max(size_on_disk(state.listings.values()), 1)
        for place in self._places[room:]:
            self._move_out(place)
        with suppress(OSError):
            parcel = Path(tempfile.mkdtemp(dir=self._scratch))
            root.rename(parcel / _FILES)
            index.rename(parcel / _INDEX)
            Cache(parcel).write(_RECORD, "", self._key(parcel), state)
            self._folder.mkdir(parents=True, exist_ok=True)
            for place in self._places[:room]:
                # This fails if the place is taken.
                with suppress(OSError):
                    parcel.rename(place)
                    return

    def take(self, root: Path, index: Path) -> ParkedState | None:
        """Move a parked work tree to `root`, an empty folder, and its index to `index`."""
        for place in self._places:
            parcel = self._move_out(place)
            if parcel is None or parcel.is_symlink():
                continue
            with suppress(KeyError, OSError):
                state: ParkedState = Cache(parcel).read(_RECORD, "", self._key(parcel))
                (parcel / _INDEX).rename(index)
                (parcel / _FILES).rename(root)
                return state
            index.unlink(missing_ok=True)
        return None

    def _move_out(self, place: Path) -> Path | None:
        """Move what is parked in a place to the scratch directory, with which it is deleted."""
        if not os.path.lexists(place):
            return None
        parcel = Path(tempfile.mkdtemp(dir=self._scratch), "parked")
        try:
            return place.rename(parcel)
        except OSError:
            return None

    def _key(self, parcel: Path) -> bytes:
        """Return what must be unchanged for the record in a parcel to be of use."""
        return digest([self._objects.git_settings, file_stamp(parcel / _INDEX)])
