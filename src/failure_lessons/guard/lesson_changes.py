"""Pair each lesson as it was before a change with the same lesson after it.

Both versions count. Otherwise a revert, which deletes a lesson along with its fix, would pass.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from failure_lessons.guard.difference import Difference
from failure_lessons.store.defects import LinkedFix, fixes_of
from failure_lessons.store.lesson import Lesson
from failure_lessons.store.lesson_store import LessonStore


@dataclass(frozen=True)
class LessonChange:
    """One lesson on both sides of a change. It is None on a side where it does not exist."""

    old: Lesson | None
    new: Lesson | None
    #: The new lesson, or the old one if the change deletes it.
    latest: Lesson
    #: The store that holds the latest version.
    store: LessonStore
    #: Whether the change writes the lesson or its patch, so that its author needs no reminder.
    is_edited: bool

    def fixes(self) -> list[LinkedFix]:
        """Return its fixes on both sides, so that taking one off the lesson hides nothing."""
        if self.old is self.new:
            return fixes_of(self.store.project, self.latest)
        by_patch = {}
        for lesson in filter(None, (self.new, self.old)):
            for fix in fixes_of(self.store.project, lesson):
                by_patch[fix.patch_path] = fix
        return list(by_patch.values())


def lessons_in_force(difference: Difference, patches: Iterable[str]) -> list[LessonChange]:
    """Return the lessons that the change may concern, and those of some defect patches.

    One whose latest version is superseded, quarantined or expired is left out.
    """
    if difference.changes_lessons:
        return list(_all_lessons(difference))
    index = difference.lesson_index
    lessons = index.concerned_with(difference.project, difference.before, difference.paths, patches)
    store = difference.store_of({lesson.path for lesson in lessons})
    return [LessonChange(one, one, one, store, is_edited=False) for one in lessons if one.in_force]


def _all_lessons(difference: Difference) -> Iterator[LessonChange]:
    old_lessons = _by_id(difference.lessons_before)
    new_lessons = _by_id(difference.lessons_after)
    for lesson_id, latest in (old_lessons | new_lessons).items():
        if not latest.in_force:
            continue
        old = old_lessons.get(lesson_id)
        new = new_lessons.get(lesson_id)
        store = difference.lessons_after
        if new is None:
            store = difference.lessons_before
        yield LessonChange(old, new, latest, store, _is_edited(difference, old, new))


def _by_id(store: LessonStore) -> dict[str, Lesson]:
    return {lesson.id: lesson for lesson in store.lessons}


def _is_edited(difference: Difference, old: Lesson | None, new: Lesson | None) -> bool:
    if old is None or new is None:
        return True
    if old.sections != new.sections or old.fields != new.fields:
        return True
    return any(fix.patch_path in difference.paths for fix in fixes_of(difference.project, new))
