"""Copy the ignored files into a scratch copy, and keep them as the user has them.

Links and paths that lead to the user's checkout are changed to lead into the copy, so that an old
bug cannot write to the user's own files.
"""

from __future__ import annotations

import errno
import os
import re
import shutil
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from failure_lessons.errors import NoSpaceError
from failure_lessons.git.files import SYMLINK, StoredFiles
from failure_lessons.scratch.ignored_files import IgnoredFiles, Stamp, SymlinkTarget
from failure_lessons.scratch.relocation import Relocation
from failure_lessons.scratch.snapshot import Snapshot

_LARGEST_TEXT = 2**22
_LARGEST_SETTINGS = 2**15
# The installed files into which installers and generators write the checkout's path.
_NAMES_THE_CHECKOUT = re.compile(
    r"""
      /(?:\.?bin|Scripts)/[^/]+$               # a script's first line
    | \.(?:pth|egg-link)$                      # an editable install
    | /__editable__[^/]*\.py$
    | /direct_url\.json$
    | /node_modules/\.(?!pnpm/|bun/|store/)    # a generated client, such as .prisma
    """,
    re.VERBOSE,
)
# In these, `/app` is a route even when the checkout is at `/app`.
_WEB_FILE = re.compile(r".*\.(?:[cm]?js|css|html|map)")


class Copier:
    """Copies the ignored files that a scratch copy lacks."""

    def __init__(
        self, carried: Sequence[IgnoredFiles], relocation: Relocation, present: Snapshot
    ) -> None:
        self._top = carried[0].top
        self._relocation = relocation
        self._present = present
        self._safe_folders: set[Path] = set()
        #: What is behind the links of trees other than today's.
        self._behind_links = IgnoredFiles(self._top)
        self._carried = (*carried, self._behind_links)

    def refresh(self, tracked: StoredFiles) -> None:
        """Bring the copy up to date after a checkout. What the tree holds is never replaced."""
        self._safe_folders.clear()
        for path, entry in tracked.entries.items():
            if entry.mode == SYMLINK:
                self._redirect_tracked_link(path)
        inside = os.path.join(self._top, "")  # noqa: PTH118
        for ignored in self._carried:
            for source in ignored.entries:
                if source.removeprefix(inside).replace(os.sep, "/") not in tracked.entries:
                    self._refresh_entry(ignored, source)
            for packages in ignored.borrowed:
                self._borrow(packages)
        self._link_back_to_the_copy()

    def _link_back_to_the_copy(self) -> None:
        """Make the way down from a folder above the checkout end in the copy."""
        place, target = self._relocation.way_in_from_outside
        with _skipping_what_cannot_be_copied():
            if str(place) not in self._present and self._make_room(place):
                _make_link(place, target)

    def _redirect_tracked_link(self, path: str) -> None:
        """Make a link that git wrote lead into the scratch directory."""
        place = self._relocation.root / path
        if not place.is_symlink():
            return
        text = str(place.readlink())
        if self._relocation.holds(text):
            return
        target = self._target_of(self._behind_links.follow(self._top / path, text))
        if target != text:
            place.unlink()
            _make_link(place, target)

    def _refresh_entry(self, ignored: IgnoredFiles, source: str) -> None:
        """Copy one file, link or empty folder, unless its copy is as we left it."""
        place = self._relocation.place_of(source)
        stamp = ignored.entries[source]
        # Git deletes a folder when it takes the last file out of it.
        if place in self._present and not stat.S_ISDIR(stamp.mode):
            return
        with _skipping_what_cannot_be_copied():
            if not self._make_room(Path(place)):
                return
            if stat.S_ISDIR(stamp.mode):
                Path(place).mkdir(exist_ok=True)
            elif stat.S_ISLNK(stamp.mode):
                _make_link(Path(place), self._target_of(ignored.links[source]))
            elif stat.S_ISREG(stamp.mode):
                self._copy_file(source, place, stamp, installed=source in ignored.installed)

    def _make_room(self, place: Path) -> bool:
        """Make the folder for `place`. False if a test has made that lead out of the copy."""
        if place.parent not in self._safe_folders:
            if not self._relocation.holds(os.path.realpath(place.parent)):
                return False
            place.parent.mkdir(parents=True, exist_ok=True)
            self._safe_folders.add(place.parent)
        if place.is_symlink() or not place.is_dir():
            place.unlink(missing_ok=True)
        return True

    def _copy_file(self, source: str, place: str, stamp: Stamp, *, installed: bool) -> None:
        """Copy a file with its time and mode. A text file's paths are moved into the copy."""
        if installed:
            may_hold_paths = bool(_NAMES_THE_CHECKOUT.search(source.replace(os.sep, "/")))
        else:
            may_hold_paths = len(self._top.parents) > 1 or not _WEB_FILE.fullmatch(source)
        moved = None
        if may_hold_paths and stamp.size <= _LARGEST_TEXT:
            moved = self._with_paths_moved(Path(source).read_bytes())
        if moved is None:
            _clone(source, place, stamp.size)
        else:
            Path(place).write_bytes(moved)
        Path(place).chmod(stat.S_IMODE(stamp.mode))
        os.utime(place, ns=(stamp.time, stamp.time))

    def _with_paths_moved(self, data: bytes) -> bytes | None:
        """Return a text with its paths moved; None if it has none to move, or is binary."""
        if b"\0" in data:
            return None
        text = data.decode("utf-8", "surrogateescape")
        if len(data) <= _LARGEST_SETTINGS:
            moved = self._relocation.to_copy(text)
        else:
            moved = self._relocation.known_to_copy(text)
        if moved == text:
            return None
        return moved.encode("utf-8", "surrogateescape")

    def _borrow(self, packages: str) -> None:
        """Give the copy an empty `site-packages` that also imports from the user's."""
        file = Path(self._relocation.place_of(packages), "lessons-borrowed.pth")
        with _skipping_what_cannot_be_copied():
            if str(file) not in self._present and self._make_room(file):
                file.write_text(f"import site; site.addsitedir({packages!a})\n", encoding="utf-8")

    def _target_of(self, link: SymlinkTarget) -> str:
        """Return what a link reads in this copy."""
        if link.is_copied:
            return self._relocation.place_of(link.target)
        return link.target


@contextmanager
def _skipping_what_cannot_be_copied() -> Iterator[None]:
    """Pass over a file that is unreadable, gone since it was listed, or in another's way."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise NoSpaceError("the temporary directory") from None


def _clone(source: str, place: str, size: int) -> None:
    """Copy a file's content, by reflink where the file system can."""
    if sys.platform == "linux":
        # This is refused between two file systems.
        with suppress(OSError), Path(source).open("rb") as old, Path(place).open("wb") as new:
            if os.copy_file_range(old.fileno(), new.fileno(), size + 1) == size:
                return
    shutil.copyfile(source, place)


def _make_link(link: Path, target: str) -> None:
    """Make a symbolic link, or the nearest thing that Windows allows without a privilege."""
    if sys.platform != "win32":
        link.symlink_to(target)
    elif (link.parent / target).is_file():
        shutil.copy2(link.parent / target, link)
    else:
        import _winapi

        (link.parent / target).mkdir(parents=True, exist_ok=True)
        _winapi.CreateJunction(str(link.parent / target), str(link))
