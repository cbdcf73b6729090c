"""The day on which each line of a folder's files was first committed."""

from __future__ import annotations

from collections.abc import Container
from contextlib import suppress
from datetime import date

from failure_lessons.git.history import is_shallow
from failure_lessons.git.process import Git, literal


def bare(line: bytes) -> bytes:
    """A line without what its file's encoding, its line end or a diff puts around it."""
    return line.replace(b"\0", b"").lstrip(b"+ \xef\xbb\xbf\xfe\xff").rstrip()


def first_added(git: Git, head: str, folder: str, wanted: Container[bytes]) -> dict[bytes, date]:
    """Author dates, by `bare` line. One that is older than a shallow clone has `date.min`."""
    paths = literal([folder])
    commits = git.run("rev-list", "--full-history", head, "--", *paths)
    options = ("--stdin", "--root", "-r", "-c", "-p", "-U0", "--text", "--no-renames")
    log = git.run("diff-tree", *options, "--format=%x01%as %P", "--", *paths, stdin=commits)
    shallow = is_shallow(git)
    found: dict[bytes, date] = {}
    day = date.min
    for line in log.split(b"\n"):
        if line.startswith(b"\x01"):
            written, _, parents = line[1:].decode().partition(" ")
            day = date.min
            # The commit at which a clone is cut off seems to add everything.
            if parents or not shallow:
                with suppress(ValueError):
                    day = date.fromisoformat(written)
        elif line.startswith(b"+") and (key := bare(line)) in wanted:
            found[key] = min(day, found.get(key, day))
    return found
