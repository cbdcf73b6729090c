"""Choose the lessons that one run of `verify` is about."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from failure_lessons.base.references import Resolver
from failure_lessons.base.store import Base
from failure_lessons.code.dependence import affected_by
from failure_lessons.code.kinds import Kind, is_tooling
from failure_lessons.errors import LessonsError
from failure_lessons.git import history
from failure_lessons.git.files import StoredFiles
from failure_lessons.lesson.model import Lesson, Status


@dataclass(frozen=True)
class Selection:
    names: Sequence[str] = ()
    changed_since: str | None = None
    #: This share, counted from 1, and the number of shares.
    shard: tuple[int, int] = (1, 1)


def select(base: Base, selection: Selection) -> list[Lesson]:
    named = {lesson.id: lesson for lesson in map(base.find, selection.names)}
    current = (lesson for lesson in base.lessons if lesson.status is not Status.SUPERSEDED)
    lessons = list(named.values()) or sorted(current, key=lambda lesson: lesson.id)
    if selection.changed_since is not None:
        lessons = _affected(base, lessons, selection.changed_since)
    share, shares = selection.shard
    return lessons[share - 1 :: shares]


def _affected(base: Base, lessons: Sequence[Lesson], revision: str) -> list[Lesson]:
    """When in doubt a lesson is in: leaving one out would hide a test that has gone bad."""
    project, git, head = base.project, base.project.repo.git, base.project.repo.require_head()
    since = history.resolve(git, revision)
    if since is None:
        raise LessonsError(
            f"`{revision}` is not a commit here. Fetch it, or correct --changed-since."
        )
    start = history.merge_base(git, since, head) or since
    changed = {change.path for change in history.changes(git, start, head)}
    if any(map(is_tooling, changed)):
        return list(lessons)
    code = [path for path in changed if project.kinds.of(path) is not Kind.OTHER]
    reached = affected_by(code, StoredFiles.of_tree(git, head))
    if reached is None:
        return list(lessons)
    before = Base(project, StoredFiles.of_tree(git, start))
    then = {lesson.id: (lesson.tests, lesson.fields) for lesson in before.lessons}
    resolver = Resolver(project, base.files)

    def is_affected(lesson: Lesson) -> bool:
        tests = [
            t.partition("::")[0] for r in lesson.tests for t in resolver.test(r).ids or [r.path]
        ]
        paths = (*tests, *lesson.code_paths, project.defect_path(lesson.id))
        return then.get(lesson.id) != (lesson.tests, lesson.fields) or any(
            found == path or found.startswith(path.rstrip("/") + "/")
            for found in reached | changed
            for path in paths
        )

    return list(filter(is_affected, lessons))
