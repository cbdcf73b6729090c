"""The difference between two trees as a patch that stays small, whatever the files' sizes.

A file whose diff would be large is only named, by the hashes of its two versions:

    diff --git a/logo.png b/logo.png
    index 5d0b7e3c...11aa..90c2f1a4...be07 100644
    Binary files a/logo.png and b/logo.png differ

That is what git prints for a binary file, and `git apply` takes it for any file, in a repository
that has the second version.
"""

from __future__ import annotations

import re
from collections.abc import Collection

from failure_lessons import limits
from failure_lessons.git import history
from failure_lessons.git.files import blob_sizes
from failure_lessons.git.process import Git, literal

_START_OF_FILE = re.compile(rb"(?m)^(?=diff --git )")
_HASHES = re.compile(rb"(?m)^index ([0-9a-f]+)\.\.([0-9a-f]+)")
_NAMES = re.compile(rb"(?m)^--- (.*?)\t?\n\+\+\+ (.*?)\t?\n")
#: Its groups are the hashes of a file that is only named.
_ONLY_NAMED = re.compile(rb"(?m)^index ([0-9a-f]+)\.\.([0-9a-f]+).*\nBinary files .* differ$")


def patch(git: Git, old: str, new: str, *, context: int = 3) -> bytes:
    """Return a patch from one tree to another that `git apply` takes, binary files included.

    The smallest diffs are written out, as many as are within the limit together.
    """
    command = ("diff-tree", "-r", "-p", "--full-index", "--no-renames", f"-U{context}")
    git = _for_diffs(git)
    output = git.run(*command, old, new)
    if limits.DIFF.allows(len(output)) and not _ONLY_NAMED.search(output):
        return output

    diffs = _START_OF_FILE.split(output)[1:]
    sizes = _sizes_in_full(git, diffs)
    total = 0
    binary = []
    for number in sorted(range(len(diffs)), key=sizes.__getitem__):
        total += sizes[number]
        if not limits.DIFF.allows(total):
            diffs[number] = _only_named(diffs[number])
        elif _ONLY_NAMED.search(diffs[number]):
            binary.append(number)

    if binary:
        paths = paths_only_named(git, old, new, b"".join(diffs[number] for number in binary))
        output = git.run(*command, "--binary", old, new, "--", *literal(paths))
        in_full = {_header(diff): diff for diff in _START_OF_FILE.split(output)}
        for number in binary:
            diffs[number] = in_full[_header(diffs[number])]
    return b"".join(diffs)


def paths_only_named(git: Git, old: str, new: str, patch: bytes) -> list[str]:
    """Return the files that a patch between two trees names, without holding their diffs."""
    hashes = _hashes_only_named(patch)
    if not hashes:
        return []
    paths = []
    for change in history.changes(git, old, new):
        if hashes.issuperset(entry.oid for entry in (change.old, change.new) if entry):
            paths.append(change.path)
    return paths


def line_counts(git: Git, old: str, new: str) -> dict[str, tuple[int, int]]:
    """Return the numbers of lines added and removed, by path. A binary or huge file has none."""
    counts = {}
    command = ("diff-tree", "-r", "-z", "--numstat", "--no-renames", old, new)
    for row in _for_diffs(git).fields(*command):
        added, removed, path = row.split("\t", 2)
        if added == "-":
            counts[path] = (0, 0)
        else:
            counts[path] = (int(added), int(removed))
    return counts


def _for_diffs(git: Git) -> Git:
    """Return a git that takes a huge file for binary by its size, and so does not read it."""
    threshold = f"core.bigFileThreshold={limits.DOCUMENT.size}"
    return git._replace(options=(*git.options, "-c", threshold))


def _sizes_in_full(git: Git, diffs: Collection[bytes]) -> list[int]:
    """Return about how large each diff is when written out. A binary one holds both versions."""
    blobs = blob_sizes(git, _hashes_only_named(b"".join(diffs)))
    sizes = []
    for diff in diffs:
        both_versions = sum(blobs.get(oid, 0) for oid in _hashes_only_named(diff))
        sizes.append(len(diff) + both_versions * 4 // 3)  # in base 85, with line ends
    return sizes


def _hashes_only_named(patch: bytes) -> set[str]:
    hashes = set()
    for old, new in _ONLY_NAMED.findall(patch):
        hashes |= {old.decode(), new.decode()}
    return hashes


def _only_named(diff: bytes) -> bytes:
    """Return one file's diff without its hunks."""
    names = _NAMES.search(diff)
    if names is None:
        return diff
    return diff[: names.start()] + b"Binary files %s and %s differ\n" % names.groups()


def _header(diff: bytes) -> bytes:
    """Return the start of one file's diff, which is the same however the rest is written."""
    hashes = _HASHES.search(diff)
    if hashes is None:
        return diff
    return diff[: hashes.end()]
