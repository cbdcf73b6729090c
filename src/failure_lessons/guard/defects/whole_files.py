"""Know a defect in a binary or a huge file, whose statements cannot be compared.

A patch records the hash that each of its files has with the bug, so an exact revert still shows.
"""

from __future__ import annotations

from failure_lessons.git.history import FileChange
from failure_lessons.guard.difference import Difference
from failure_lessons.guard.patch_index import DefectPatch, patches_under
from failure_lessons.languages.statements import is_text


def reverted_files(difference: Difference) -> dict[str, str]:
    """Return, by the path of each patch whose defect is back in such a file, that file's path."""
    index = difference.patches.by_named_file
    named = [change for change in difference.sizes if change.new and change.old_path in index]
    changes = [one for one in difference.preloading(named) if not _is_parsed(difference, one)]
    patches = patches_under(index, (change.old_path for change in changes))

    found = {}
    for patch in difference.patches.load(patches):
        reverted = {path for path, oid in patch.hashes.items() if _has_hash(difference, path, oid)}
        for change in changes:
            if change.path not in reverted:
                continue
            if reverted == patch.hashes.keys() or _is_needed(patch, change.path):
                found[patch.path] = change.path
    return found


def _is_parsed(difference: Difference, change: FileChange) -> bool:
    return not difference.limit_passed_by(change) and is_text(difference.after.read(change.path))


def _has_hash(difference: Difference, path: str, oid: str) -> bool:
    """Return whether a file has a hash after the change. Zeros stand for an absent file."""
    entry = difference.after.entries.get(path)
    if entry is None:
        return not oid.strip("0")
    return entry.oid.startswith(oid)


def _is_needed(patch: DefectPatch, path: str) -> bool:
    """Return whether a test was seen to fail with only this file of the fix reverted."""
    from failure_lessons.fixes.hunks.parts import Guard

    return any(part.path == path and part.guard is Guard.GUARDED for part in patch.parts)
