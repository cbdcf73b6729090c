"""`lessons merge`: make two lessons one. `authoring/lesson_merge.py` says what goes where."""

from __future__ import annotations

from dataclasses import dataclass

from failure_lessons.authoring.lesson_merge import REMAINDER_HEADING, merge_lessons
from failure_lessons.commands.saving import transaction
from failure_lessons.errors import LessonsError
from failure_lessons.store.lesson import Lesson
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode, Saved


@dataclass(frozen=True)
class MergedLessons:
    """The change that merged two lessons, and what the user should know of it."""

    saved: Saved
    notes: list[str]


def merge(project: Project, kept_name: str, other_name: str, mode: Mode) -> MergedLessons:
    """Merge the second lesson into the first, which keeps its ID, its title and its rule."""
    with transaction(project, mode) as tx:
        kept = tx.store.find(kept_name)
        other = tx.store.find(other_name)
        _require_mergeable(kept, other)
        merge_lessons(tx, kept, other)
        tx.subject = f'docs: merge failure lesson "{other.title}" into "{kept.title}"'

    notes = []
    if other.rule and kept.rule and other.rule != kept.rule:
        notes.append(
            f'The rule of {other.id} is kept under "{REMAINDER_HEADING}", and is not enforced.'
        )
    return MergedLessons(tx.saved, notes)


def _require_mergeable(kept: Lesson, other: Lesson) -> None:
    if kept.id == other.id:
        raise LessonsError(f"both names mean {kept.id}. Name two lessons.")
    if kept.in_force == other.in_force:
        return
    # The merge would lift a quarantine, or retire a lesson, without a word.
    out_of_force = kept
    if kept.in_force:
        out_of_force = other
    raise LessonsError(
        f"{out_of_force.id} is superseded, quarantined or expired, and the other is not. "
        "Make it active again first, or use `lessons supersede`."
    )
