"""Find the routines that a fix changed, and follow each to where it is today.

A hunk alone cannot be parsed, so the whole fixed file is looked up in git, and the defect patch is
applied to it to get the broken file. Each routine that differs between those two is a site of the
fix. It may have been renamed or moved since, by an earlier commit or by the change itself.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from failure_lessons.fixes.file_patch import FilePatch, stripped_lines
from failure_lessons.git.files import read_blobs_to_parse
from failure_lessons.git.process import encode, literal
from failure_lessons.guard.defects.reversal import Reversal
from failure_lessons.guard.defects.similarity import body_of, most_similar
from failure_lessons.guard.difference import Difference, RoutineEdit
from failure_lessons.guard.patch_index import DefectPatch
from failure_lessons.languages import read_routines
from failure_lessons.languages.statements import Routine, Routines, limit_passed_by


@dataclass(frozen=True, eq=False)
class FixSite:
    """Four versions of a routine that a fix changed. A version is None if it does not exist."""

    broken: Routine | None
    fixed: Routine | None
    before: Routine | None
    after: Routine | None

    @property
    def latest(self) -> Routine:
        """The routine after the change, or before it if the change deletes it."""
        return RoutineEdit(self.before, self.after).latest

    @cached_property
    def reversal(self) -> Reversal:
        """How far the change undoes the fix here."""
        return Reversal(
            broken=body_of(self.broken),
            fixed=body_of(self.fixed),
            before=body_of(self.before),
            after=body_of(self.after),
        )


class RebuiltFile(NamedTuple):
    """A whole file with a fix, and without all of it or a part of it."""

    path: str
    fixed: bytes
    broken: bytes


def rebuild_files(difference: Difference, patch: DefectPatch) -> list[RebuiltFile]:
    """Return the files of a fix. One that the patch fits in no version is left out."""
    files = []
    for file in patch.files:
        for fixed in _possible_fixed_files(difference, file, patch.path):
            if limit_passed_by(fixed):
                break
            broken = file.applied_to(fixed)
            if broken is not None:
                # Applying the patch strips the lines, which must not show as a difference.
                files.append(RebuiltFile(file.path, b"\n".join(stripped_lines(fixed)), broken))
                break
    return files


def find_sites(difference: Difference, files: Iterable[RebuiltFile]) -> list[FixSite]:
    """Return the sites of a fix, or of a part of one."""
    sites: list[FixSite] = []
    for file in files:
        sites += _sites_in_file(difference, file.path, file.broken, file.fixed)
    return sites


def _possible_fixed_files(
    difference: Difference, file: FilePatch, patch_path: str
) -> Iterator[bytes]:
    """Yield the versions of a file that its patch may fit, the most exact first."""
    git = difference.project.repo.git
    if file.creates_file:
        yield b""

    # The very blob that the patch was made from. A squash, a rebase or a shallow clone may lack it.
    if file.blob:
        yield from read_blobs_to_parse(git, [file.blob]).values()

    # The file as it is before the change.
    current = difference.before.read_to_parse(file.path)
    if current is not None:
        yield current

    # The file as it was when the patch was last written.
    commit = git.answer("rev-list", "-n1", difference.start, "--", *literal([patch_path]))
    if commit:
        reply = git.call("cat-file", "blob", f"{commit}:{file.path}")
        if reply.ok:
            yield reply.stdout

    # If the file was renamed, any file of its type that the change edits.
    if file.path not in difference.before.entries:
        edited = []
        for change in difference.source_changes:
            if change.old and _same_extension(change.old_path, file.path):
                edited.append(change)
        for change in filter(difference.is_compared, difference.preloading(edited)):
            yield difference.before.read(change.old_path) or b""


def _sites_in_file(
    difference: Difference, path: str, broken_file: bytes, fixed_file: bytes
) -> Iterator[FixSite]:
    """Yield a site for each routine that differs between the broken and the fixed file."""
    in_broken, in_fixed, in_before, in_after = read_routines(
        (path, broken_file), (path, fixed_file), *difference.versions(path)
    )
    for name in {**in_fixed, **in_broken}:
        broken = in_broken.get(name)
        fixed = in_fixed.get(name)
        if fixed and fixed.has_same_code(broken):
            continue
        before = in_before.get(name)
        after = in_after.get(name)
        # A routine that the fix added or deleted is known only by its name.
        if broken and fixed:
            if before is None:
                before, after = _follow_earlier_move(difference, fixed, in_fixed, in_before)
            if before and after is None:
                after = most_similar([before.body, broken.body], _added_routines(difference))
        yield FixSite(broken, fixed, before, after)


def _follow_earlier_move(
    difference: Difference, fixed: Routine, in_fixed: Routines, in_before: Routines
) -> RoutineEdit:
    """Return what the change does to a routine that an earlier commit renamed or moved.

    It must have kept either its file or its name. A routine that merely looks alike is not it.
    """
    edited: dict[Routine, Routine | None] = {}
    for old, new in _edits_that_may_hold(difference, fixed):
        if old is None:
            continue
        may_be_renamed = old.path == fixed.path and old.name not in in_fixed
        may_be_moved = old.path != fixed.path and old.short_name == fixed.short_name
        if may_be_renamed or may_be_moved:
            edited[old] = new
    if not edited:
        return RoutineEdit(None, None)

    # If a routine that the change leaves alone is a closer match, the fix is safe in that one.
    untouched = []
    for name, routine in in_before.items():
        if name not in in_fixed and routine not in edited:
            untouched.append(routine)
    found = most_similar([fixed.body], [*untouched, *edited])
    if found in edited:
        return RoutineEdit(found, edited[found])
    return RoutineEdit(found, found)


def _edits_that_may_hold(difference: Difference, fixed: Routine) -> Iterator[RoutineEdit]:
    """Yield the edits in a routine's own file, and in those of its type that spelled its name."""
    of_its_type = []
    for change in difference.source_changes:
        if change.old and _same_extension(change.old_path, fixed.path):
            of_its_type.append(change)
    words = [encode(word) for word in re.findall(r"\w+", fixed.short_name, re.ASCII)]
    for change in difference.preloading(of_its_type):
        old_text = difference.before.read(change.old_path) or b""
        if change.old_path == fixed.path or all(word in old_text for word in words):
            yield from difference.routine_edits_in(change)


def _added_routines(difference: Difference) -> list[Routine]:
    added = []
    for old, new in difference.routine_edits():
        if new and not old:
            added.append(new)
    return added


def _same_extension(path: str, other: str) -> bool:
    return posixpath.splitext(path)[1] == posixpath.splitext(other)[1]
