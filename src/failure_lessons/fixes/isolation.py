"""Build the two trees that differ by a fix alone, when other work lies between its commits."""

from __future__ import annotations

from collections.abc import Sequence

from failure_lessons.fixes.fix import Fix
from failure_lessons.git import history
from failure_lessons.git.files import TreeEntry, read_blobs_to_parse
from failure_lessons.git.history import FileChange
from failure_lessons.matching import SequenceMatcher
from failure_lessons.scratch.trees import ScratchTrees


def isolate(trees: ScratchTrees, fix: Fix) -> Fix:
    """Return a fix whose `base` and `tip` differ by its own commits, and by nothing else.

    A range is that already. For picked commits the two are new trees, which have no history: the
    code at the last commit, with the picked ones and without them.
    """
    if not fix.is_picked:
        return fix
    tip = history.tree_of(trees.git, fix.tip)
    before: dict[str, TreeEntry | None] = {}
    after: dict[str, TreeEntry | None] = {}
    for path, changes in _changes_by_path(trees, fix).items():
        current = trees.files(tip).entries.get(path)
        try:
            before[path] = _without_changes(trees, current, changes)
        except _OverlapError:
            # Other work rewrote the same lines, so the file is taken as the fix found and left it.
            before[path] = changes[0].old
            after[path] = changes[-1].new
    return Fix(trees.objects.edited(tip, before), trees.objects.edited(tip, after), fix.commits)


class _OverlapError(Exception):
    """A change cannot be undone, because its lines are no longer there."""


def _changes_by_path(trees: ScratchTrees, fix: Fix) -> dict[str, list[FileChange]]:
    """Return the changes of a fix's commits, oldest first, by the path that each has at its tip."""
    at_tip = trees.files(fix.tip).entries
    by_path: dict[str, list[FileChange]] = {}
    for commit in fix.commits:
        changes = history.changes(trees.git, commit.parents[0], commit.oid)
        renamed = {}
        if any(change.new and change.path not in at_tip for change in changes):
            renamed = _renamed_by_others(trees, fix, commit.oid)
        for change in changes:
            path = renamed.get(change.path, change.path)
            by_path.setdefault(path, []).append(change)
    return by_path


def _renamed_by_others(trees: ScratchTrees, fix: Fix, since: str) -> dict[str, str]:
    """Return the new path of each file that was moved after a commit, but not by the fix."""
    removed_by_fix = set()
    for commit in fix.commits:
        for change in history.changes(trees.git, commit.parents[0], commit.oid):
            if change.new is None:
                removed_by_fix.add(change.path)
    renamed = {}
    for change in history.changes(trees.git, since, fix.tip, renames=True):
        if change.old_path not in removed_by_fix:
            renamed[change.old_path] = change.path
    return renamed


def _without_changes(
    trees: ScratchTrees, entry: TreeEntry | None, changes: Sequence[FileChange]
) -> TreeEntry | None:
    """Return a file with these changes undone, from the last to the first."""
    for change in reversed(changes):
        if entry == change.new:
            entry = change.old
            continue
        if entry is None or change.new is None:
            raise _OverlapError
        current = _lines(trees, entry)
        undone = undo_lines(current, _lines(trees, change.old), _lines(trees, change.new))
        if undone is None:
            raise _OverlapError
        entry = entry._replace(oid=trees.objects.blob(b"".join(undone)))
    return entry


def _lines(trees: ScratchTrees, entry: TreeEntry | None) -> list[bytes]:
    if entry is None:
        return []
    content = read_blobs_to_parse(trees.git, [entry.oid]).get(entry.oid)
    if content is None or b"\0" in content:  # a submodule, or a binary or huge file
        raise _OverlapError
    return content.splitlines(keepends=True)


def undo_lines(current: list[bytes], old: list[bytes], new: list[bytes]) -> list[bytes] | None:
    """Return `current` without the edit from `old` to `new`; None if its lines have changed since.

    Git's merge will not do, as it also refuses edits that only touch, such as two tests that were
    each added at the end of a file.
    """
    position_of = {}
    for block in SequenceMatcher(new, current).get_matching_blocks():
        for offset in range(block.size):
            position_of[block.a + offset] = block.b + offset
    position_of[-1] = -1  # the start of the file

    undone = list(current)
    edits = SequenceMatcher(new, old).get_opcodes()
    for tag, first, end, old_first, old_end in reversed(edits):
        if tag == "equal":
            continue
        if first < end:
            start = position_of.get(first)
        elif first - 1 in position_of:  # lines that were only removed go after their neighbour
            start = position_of[first - 1] + 1
        else:
            start = position_of.get(first)
        if start is None or current[start : start + end - first] != new[first:end]:
            return None
        undone[start : start + end - first] = old[old_first:old_end]
    return undone
