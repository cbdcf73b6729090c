"""A lesson's fixes, each with the defect patch that brings its bug back.

The first fix is the Fix commit field, and its patch is named after the lesson. The others are
listed under Further fixes:

    - **Fix commit:** `1a2b3c4`
    - **Further fixes:** `5d6e7f8` in `empty-list.2.patch`, `empty-list.3.patch`

A patch never moves: when a squash has removed a fix's commits, the commit that added the patch
stands in for them.
"""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from failure_lessons.git.files import Files
from failure_lessons.git.process import decode
from failure_lessons.store.lesson import Field, Lesson
from failure_lessons.store.project import Project

#: A line in a patch's header that records, as JSON, how one test failed.
_FAILURE = re.compile(rb"(?m)^Failure: (.*)")
_CHANGED_FILE = re.compile(rb"(?m)^diff --git a/(.+) b/\1\r?$")
_NEW_HASH = re.compile(
    rb"(?m)^diff --git a/(.+) b/\1\r?\n(?:.* mode .*\n)*index [0-9a-f]+\.\.([0-9a-f]{7,})"
)
_COMMITS = re.compile(r"[0-9a-f]{7,64}(?:\.\.[0-9a-f]{7,64}|(?:\+[0-9a-f]{7,64})*)(?=\s|$)")
_PATCH_NAME = re.compile(r"\w[\w.-]*\.patch")


@dataclass(frozen=True)
class LinkedFix:
    """One fix of a lesson."""

    #: A commit hash, a range, or hashes joined by `+`. None if only the patch is known.
    commits: str | None
    #: Where its defect patch is, or would be.
    patch_path: str

    @property
    def name(self) -> str:
        """What a message calls it."""
        if self.commits:
            return self.commits
        return posixpath.basename(self.patch_path)


def fixes_of(project: Project, lesson: Lesson) -> list[LinkedFix]:
    """Return a lesson's fixes, oldest first. There is always a first, even if it is not linked."""
    first = LinkedFix(lesson.fix, project.defect_path(lesson.id))
    fixes = [first]
    for entry in lesson.fields.get(Field.FURTHER_FIXES, "").split(","):
        if entry.strip():
            usual_path = _numbered_path(first.patch_path, len(fixes) + 1)
            fixes.append(_parse_entry(entry.strip(), usual_path))
    return fixes


def is_linked(fix: LinkedFix, files: Files) -> bool:
    """Return whether a fix has commits or a patch."""
    return fix.commits is not None or files.exists(fix.patch_path)


def free_patch_path(fixes: Sequence[LinkedFix], files: Files) -> str:
    """Return the path for the patch of one more fix."""
    taken = {fix.patch_path for fix in fixes}
    number = 2
    while True:
        path = _numbered_path(fixes[0].patch_path, number)
        if path not in taken and not files.exists(path):
            return path
        number += 1


def fields_for(fixes: Sequence[LinkedFix], lesson: Lesson, project: Project) -> dict[Field, str]:
    """Return the fields that must change, as Markdown, for `lesson` to have these fixes."""
    first, *further = fixes
    old_first, *old_further = fixes_of(project, lesson)
    fields = {}
    if first.commits and first.commits != old_first.commits:
        fields[Field.FIX_COMMIT] = f"`{first.commits}`"
    if further != old_further:
        fields[Field.FURTHER_FIXES] = ", ".join(map(_format_entry, further))
    return fields


def with_fix(fixes: Sequence[LinkedFix], new: LinkedFix) -> list[LinkedFix]:
    """Return `fixes` with `new` in place of the one that has the same patch, or else at the end."""
    by_patch = {fix.patch_path: fix for fix in fixes}
    by_patch[new.patch_path] = new
    return list(by_patch.values())


def tests_that_failed(patch: bytes) -> list[str]:
    """Return the tests that a patch's header records as failing when it was applied."""
    header = patch.partition(b"\ndiff --git ")[0]
    tests = []
    for recorded in _FAILURE.findall(header):
        with suppress(ValueError, LookupError, TypeError):  # `verify` reports a damaged header
            tests.append(str(json.loads(recorded)["test"]))
    return tests


def files_in_patch(patch: bytes) -> list[str]:
    """Return the files that a patch changes in place, even if its hunks are damaged."""
    return [decode(path) for path in _CHANGED_FILE.findall(patch)]


def hashes_with_defect(patch: bytes) -> dict[str, str]:
    """Return the hash that each file has once a patch is applied, as far as the patch says."""
    return {decode(path): oid.decode() for path, oid in _NEW_HASH.findall(patch)}


def _numbered_path(first_path: str, number: int) -> str:
    """Return `ID.2.patch` for `ID.patch`. No lesson's own patch has a further dot in its name."""
    return f"{first_path.removesuffix('.patch')}.{number}.patch"


def _parse_entry(entry: str, usual_path: str) -> LinkedFix:
    """Read one entry of Further fixes. One that names no patch has it at `usual_path`."""
    patch_path = usual_path
    if patch_name := _PATCH_NAME.search(entry):
        patch_path = posixpath.join(posixpath.dirname(usual_path), patch_name[0])
    if commits := _COMMITS.match(entry):
        return LinkedFix(commits[0], patch_path)
    return LinkedFix(None, patch_path)


def _format_entry(fix: LinkedFix) -> str:
    """Return a fix as Further fixes lists it."""
    patch = f"`{posixpath.basename(fix.patch_path)}`"
    if fix.commits:
        return f"`{fix.commits}` in {patch}"
    return patch
