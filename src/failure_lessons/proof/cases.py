"""What is to be proven: one fix and its tests, taken from a lesson or typed by a person."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from failure_lessons.errors import LessonsError
from failure_lessons.fixes.fix import Fix, recorded_fix
from failure_lessons.git.files import Files
from failure_lessons.links.resolver import Resolution, Resolver
from failure_lessons.paths import real_path_inside
from failure_lessons.scratch.trees import ScratchTrees
from failure_lessons.store.defects import LinkedFix
from failure_lessons.store.lesson import Lesson, Reference
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.project import Project
from failure_lessons.testid import TestId


@dataclass(frozen=True)
class Case:
    """The claim that these tests fail when this fix is taken out."""

    tests: tuple[str, ...]
    fix: Fix | None = None
    #: The stored defect file, and where it is or will be kept.
    patch: bytes | None = None
    patch_path: str | None = None
    #: What the lesson records as its fix, whether or not this clone has it.
    fix_label: str | None = None
    #: The tests were found in the diff, so one that the runner does not know is just left out.
    discovered: bool = False
    #: Tests that the fix added and that have since been deleted.
    deleted: tuple[str, ...] = ()
    #: Those may answer for the fix commit. A lesson cannot rest on them, as it must link its tests.
    may_run_deleted: bool = False
    #: The lesson was proven once, so a link that it lacks is one that it has lost.
    was_proven: bool = False


def case_of_lesson(
    resolver: Resolver, store: LessonStore, lesson: Lesson, fix: LinkedFix, found: Fix | None = None
) -> Case:
    """Return the case for one of a lesson's fixes, with all of the lesson's tests.

    `found` is that fix, if the caller has already looked it up.
    """
    tests: list[str] = []
    for reference in lesson.tests:
        # A test that cannot be found keeps its id as written, and the runner reports it missing.
        tests += resolver.test(reference).ids or [str(reference)]
    return Case(
        tests=tuple(dict.fromkeys(tests)),
        fix=found or recorded_fix(store.project, fix.commits),
        patch=store.files.read(fix.patch_path),
        patch_path=fix.patch_path,
        fix_label=fix.commits,
    )


def named_tests(trees: ScratchTrees, typed: Sequence[str]) -> list[str]:
    """Return the full ids of the tests that were given with `--test`."""
    refusal = "at HEAD, {}. Commit the test, or correct --test."
    return existing_tests(trees.project, trees.files(), typed, refusal)


def existing_tests(project: Project, files: Files, typed: Sequence[str], refusal: str) -> list[str]:
    """Return the full ids of typed tests. `refusal` is the error for an absent one, around `{}`."""
    resolver = Resolver(project, files)
    ids: list[str] = []
    for text in typed:
        found = _find_test(project, resolver, text)
        if not found.ids and found.problem:
            raise LessonsError(refusal.format(found.problem))
        ids += found.ids
    return list(dict.fromkeys(ids))


def _find_test(project: Project, resolver: Resolver, typed: str) -> Resolution:
    """Look up a typed test id: a bare name, or one with a path from here or from the top."""
    path, name = TestId.parse(typed.strip())
    if not path or path.startswith("-") or not typed.isprintable():
        raise LessonsError(f"`{typed[:80]}` is not a test id. Write it as PATH::NAME.")
    if Path(path).is_absolute():
        path = real_path_inside(project.top, path) or path
    elif project.cwd:
        from_here = posixpath.normpath(project.cwd + path)
        if resolver.path(from_here) == from_here:
            path = from_here

    # An extension starts in lower case, which tells `stats.py` from a name such as `Mean.Empty`.
    has_extension = posixpath.splitext(path)[1][1:3].islower()
    if "/" in path or has_extension or resolver.path(path):
        return resolver.test(Reference(path, name or None))
    return resolver.test(Reference("", typed.strip()))
