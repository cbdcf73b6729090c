"""A scratch copy of the repository, in which any tree can be checked out and tested.

Its directory holds the copy itself, a folder for the tests' temporary files, and one for build
caches. Before each run, all that the last one changed outside those caches is deleted, and only
what is then missing is written. So a run starts clean and still quickly. The tracked files of a
large copy are also passed on from one proof to the next (`parking.py`).
"""

from __future__ import annotations

import glob
import os
import posixpath
import shutil
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from failure_lessons.errors import NoSpaceError
from failure_lessons.git.files import SUBMODULE, SYMLINK, StoredFiles
from failure_lessons.git.process import GitError
from failure_lessons.languages import language_of
from failure_lessons.languages.python import PYTHON
from failure_lessons.scratch.copier import Copier
from failure_lessons.scratch.ignored_files import IgnoredFiles
from failure_lessons.scratch.objects import ScratchObjects
from failure_lessons.scratch.parking import ParkedState, Parking
from failure_lessons.scratch.relocation import Relocation, is_inside
from failure_lessons.scratch.removal import remove
from failure_lessons.scratch.snapshot import Snapshot, count_files

_LEAST_ROOM = 2**20
# Some file systems round a file's time to two seconds.
_TIME_STEP = 2 * 10**9


class ScratchCopy:
    """One scratch copy, with its private folders for temporary files and caches."""

    def __init__(
        self,
        directory: Path,
        relocation: Relocation,
        objects: ScratchObjects,
        carried: Sequence[IgnoredFiles],
        head: str,
    ) -> None:
        """`carried` is what the copy holds beside a tree."""
        self.directory = directory
        self.relocation = relocation
        self.root = relocation.root
        self.temp = directory / "t"  # The path of a socket may have only about 100 characters.
        self.cache = directory / "cache"
        self.carried = carried
        #: The tree that the copy holds; None at first.
        self.tree: str | None = None
        #: No tracked file is older than this. It is 0 once a test has changed one, since their
        #: times are then in another order than after a checkout.
        self._written_at = time.time_ns() - _TIME_STEP
        self._is_from_earlier_proof = False
        #: Whether every file of the index is here, as git wrote it.
        self._is_whole = False
        self._objects = objects
        self._head = head
        self._snapshot = Snapshot(directory, spared=[self.cache.name])
        self._copier = Copier(carried, relocation, self._snapshot)
        self._git_dir = objects.start_copy(self.cache / "repository", head)
        self._index = self._git_dir / "index"
        # Every run gets the same variables, and following the links in their paths is slow.
        self._moved_value = lru_cache(maxsize=1024)(relocation.to_copy)

    def start_from(self, parking: Parking) -> None:
        """Take over the files of an earlier proof's copy, if one is parked."""
        self.root.mkdir(parents=True)
        self._snapshot.record()
        if parked := parking.take(self.root, self._index):
            self._snapshot.adopt(self.root, parked.listings)
            self._written_at = parked.written_at
            self._is_whole = parked.is_whole
            self._is_from_earlier_proof = True

    def park(self, parking: Parking) -> None:
        """Leave the committed files for a later proof, and nothing else. That ends this copy."""
        if self.tree is None:
            return
        files = self._objects.files(self.tree)
        self.tree = None
        if not parking.accepts(len(files.entries)):
            return
        with suppress(OSError, GitError, NoSpaceError):
            self._discard_changes(files)
            if not self.held(str(self.root)):
                return
            listings = self._snapshot.keep_only(self.root, self._lasting_paths(files))
            is_whole = count_files(listings.values()) == len(files.entries)
            parking.park(self.root, self._index, ParkedState(listings, is_whole, self._written_at))

    def check_out(self, tree: str) -> None:
        """Hold exactly `tree` and the ignored files, whatever an earlier run left here."""
        files = self._objects.files(tree)
        last_tree, self.tree = self.tree, None  # If this is cut short, the copy holds no tree.
        self._discard_changes(files)
        if tree != last_tree or not self._is_whole:
            self._write_tracked_files(tree, last_tree)
            self._copier.refresh(files)
            self._snapshot.record()
        self.tree = tree
        # These are not in the snapshot, so each run gets new ones.
        shutil.copytree(self._git_dir, self.root / ".git")
        self.temp.mkdir()

    def leave_out(self, paths: Iterable[str]) -> None:
        """Delete some of the checkout's ignored files here, until the next `check_out`."""
        for path in paths:
            place = self.root / path
            if self.held(str(place)):
                remove(place)
                self._forget_bytecode(place)

    def held(self, place: str) -> bool:
        """Return whether the copy had something at a real path when the last run began."""
        return place in self._snapshot

    def missing_original(self, place: str) -> Path | None:
        """Return the user's file or folder for want of which a path here led nowhere, if any."""
        all_copies = str(self.directory.parent)
        if self.held(place) or not is_inside(place, all_copies):
            return None
        real = Path(os.path.realpath(place))
        if not is_inside(str(real), all_copies):
            return None
        for step in (*reversed(real.parents), real):
            if step in (self.temp, self.cache):
                return None
            if not self.held(str(step)) and step not in self.root.parents:
                original = self.relocation.original_of(str(step))
                if os.path.lexists(original):
                    return Path(original)
                return None
        return None

    def environment(self, env: Mapping[str, str]) -> dict[str, str]:
        """Return the variables with every path of the checkout moved into the copy."""
        moved = {name: self._moved_value(value) for name, value in env.items()}
        moved |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self.temp))
        # The temporary directory may lie in a repository, which a test's git must not find.
        ceilings = (str(self.directory), moved.get("GIT_CEILING_DIRECTORIES"))
        moved["GIT_CEILING_DIRECTORIES"] = os.pathsep.join(filter(None, ceilings))
        return moved

    def command(self, words: Sequence[str]) -> tuple[str, ...]:
        """Return a command with every path of the checkout moved into the copy."""
        return tuple(map(self.relocation.to_copy, words))

    def _lasting_paths(self, files: StoredFiles) -> set[str]:
        """Return the files that may outlast this proof: those that are here as committed."""
        committed = self._objects.files(self._head).entries
        paths = {path for path, entry in files.entries.items() if committed.get(path) == entry}
        # A link may lead into this directory. A filter may decrypt, or answer otherwise later.
        return paths.difference(_links_in(files), self._objects.filtered(self.root, self._index))

    def _discard_changes(self, files: StoredFiles) -> None:
        """Delete what the last run made or changed."""
        lost, added = self._snapshot.discard_changes()
        # Python trusts bytecode when the source has the same size and the same second.
        for place in (*lost, *added):
            self._forget_bytecode(Path(place))
        inside = str(self.root) + os.sep
        if any(place.removeprefix(inside) in files.entries for place in lost):
            self._written_at = 0
        if lost:
            self._is_whole = False

    def _write_tracked_files(self, tree: str, last_tree: str | None) -> None:
        """Have git write what is missing here, or differs from `tree`."""
        files = self._objects.files(tree)
        is_quick, self._is_whole = self._is_whole, False
        self.root.mkdir(parents=True, exist_ok=True)
        replaced = self._differences(tree, last_tree)
        for path in list(replaced):
            if path not in files.entries or files.entries[path].mode == SUBMODULE:
                is_quick = False
            # Git would leave the line ends of the files that it does not write.
            if posixpath.basename(path) == ".gitattributes":
                replaced += self._delete_folder_of(path, files)
                is_quick = False
        if not is_quick:
            replaced += _links_in(files)  # Git writes a link again if we have redirected it.
        self._snapshot.forget(str(self.root / path) for path in replaced)
        for path in replaced:
            self._forget_bytecode(self.root / path)
        try:
            if not is_quick:
                self._objects.check_out(tree, self.root, self._index)
            elif replaced:
                self._objects.check_out_only(tree, replaced, self.root, self._index)
        finally:
            require_room(self.directory)  # git would only say that it is "unable to write"
        self._is_whole = True
        if self._is_from_earlier_proof and self._may_mislead_a_build():
            self._date_as_new(files)
        self._is_from_earlier_proof = False

    def _differences(self, tree: str, last_tree: str | None) -> list[str]:
        """Return the paths at which `tree` differs from what was last checked out."""
        if last_tree:
            before = self._objects.files(last_tree).entries
            after = self._objects.files(tree).entries
            return sorted({path for path, _ in before.items() ^ after.items()})
        # An earlier proof's tree may be gone, but its index tells as much.
        if self._index.exists():
            return self._objects.differences(tree, self.root, self._index)
        return []

    def _delete_folder_of(self, path: str, files: StoredFiles) -> list[str]:
        """Delete the tracked files beside and below a path, and return them."""
        folder = path.removesuffix(posixpath.basename(path))
        deleted = []
        for other in files.entries:
            place = self.root / other
            if other.startswith(folder) and self.held(str(place)) and not place.is_dir():
                place.unlink(missing_ok=True)
                deleted.append(other)
        return deleted

    def _may_mislead_a_build(self) -> bool:
        """Return whether `make` could see a difference between this copy and a new one.

        In a new one, the tracked files are newer than all that the user has built.
        """
        for ignored in self.carried:
            if any(stamp.time >= self._written_at for stamp in ignored.entries.values()):
                return True
        return self._written_at == 0

    def _date_as_new(self, files: StoredFiles) -> None:
        """Give the tracked files the times that a checkout would give them now."""
        self._written_at = time.time_ns() - _TIME_STEP
        for path in files.entries:
            os.utime(f"{self.root}/{path}", follow_symlinks=False)
        self._objects.refresh_index(self.root, self._index)
        self._snapshot.forget_all()

    def _forget_bytecode(self, source: Path) -> None:
        """Delete what Python has compiled from one source file."""
        cache = source.parent / "__pycache__"
        if language_of(source.name) is PYTHON and self.relocation.holds(os.path.realpath(cache)):
            with suppress(OSError):
                for file in cache.glob(f"{glob.escape(source.stem)}.*"):
                    file.unlink()
                # Left empty, it would make a removed package importable as a namespace.
                cache.rmdir()


def _links_in(files: StoredFiles) -> list[str]:
    return [path for path, entry in files.entries.items() if entry.mode == SYMLINK]


def require_room(folder: Path) -> None:
    """Stop if the disk is full. A test would then fail, and that would pass for a verdict."""
    usage = shutil.disk_usage(folder)
    if usage.total and usage.free < _LEAST_ROOM:  # some file systems report no size
        raise NoSpaceError("the temporary directory")
