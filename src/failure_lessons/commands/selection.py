"""Choose the lessons that one run of `verify` is about: by name, by what changed, and by shard."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

from failure_lessons.errors import LessonsError
from failure_lessons.git import history
from failure_lessons.git.files import StoredFiles
from failure_lessons.languages.dependencies import affected_by
from failure_lessons.links.resolver import Resolver
from failure_lessons.names import ids_matching
from failure_lessons.store.defects import files_in_patch, fixes_of
from failure_lessons.store.lesson import Lesson, Reference, Status
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.project import Project


@dataclass(frozen=True)
class Selection:
    """Which lessons to verify. By default, all that are not superseded."""

    names: Sequence[str] = ()
    #: Only those that the changes since this revision can affect.
    changed_since: str | None = None
    #: This share, counted from 1, and the number of shares.
    shard: tuple[int, int] = (1, 1)


def select(store: LessonStore, selection: Selection) -> list[Lesson]:
    """Return the selected lessons, in the order of their names or else of their IDs."""
    if selection.names:
        named = [_find_lesson(store, name) for name in selection.names]
        by_id = {lesson.id: lesson for lesson in named}
        lessons = list(by_id.values())
    else:
        lessons = [lesson for lesson in store.lessons if lesson.status is not Status.SUPERSEDED]
        lessons.sort(key=attrgetter("id"))
    if selection.changed_since is not None:
        lessons = _affected_lessons(store, lessons, selection.changed_since)
    share, shares = selection.shard
    return lessons[share - 1 :: shares]


def _find_lesson(store: LessonStore, name: str) -> Lesson:
    """Return the lesson of this name. A commit in its place gets a pointer to `--fix`."""
    try:
        return store.find(name)
    except LessonsError:
        is_known = ids_matching(name, [lesson.id for lesson in store.lessons])
        last_commit = name.rpartition("..")[2]
        if is_known or not history.resolve(store.project.repo.git, last_commit):
            raise
        raise LessonsError(
            f"there is no lesson `{name}`. To prove a commit, run `lessons verify --fix {name}`."
        ) from None


def _affected_lessons(store: LessonStore, lessons: list[Lesson], revision: str) -> list[Lesson]:
    """Return the lessons whose verdict may have changed since a revision.

    When in doubt a lesson is in, since to leave one out would hide a test that has gone bad.
    """
    project = store.project
    start = _start_of_changes(project, revision)
    files = _affected_files(project, start)
    if files is None:
        return lessons

    old_store = LessonStore(project, StoredFiles.of_tree(project.repo.git, start))
    old_links = {lesson.id: _links_of(lesson) for lesson in old_store.lessons}
    resolver = Resolver(project, store.files)
    affected = []
    for lesson in lessons:
        was_relinked = old_links.get(lesson.id) != _links_of(lesson)
        if was_relinked or _rests_on(store, resolver, lesson, files):
            affected.append(lesson)
    return affected


def _start_of_changes(project: Project, revision: str) -> str:
    """Return the commit at which HEAD's history left a revision."""
    git = project.repo.git
    since = history.resolve(git, revision)
    if since is None:
        raise LessonsError(
            f"`{revision}` is not a commit here. Fetch it, or correct --changed-since."
        )
    return history.merge_base(git, since, project.repo.require_head()) or since


def _affected_files(project: Project, start: str) -> set[str] | None:
    """Return the files that changed since a commit, and those that use them; None for any file."""
    repo = project.repo
    head = repo.require_head()
    changed = {change.path for change in history.changes(repo.git, start, head)}
    if repo.is_at_head:
        changed.update(repo.uncommitted(project.directory))
    changed_code = [path for path in changed if not path.startswith(project.directory + "/")]
    # The project's own commands may read any file.
    if changed_code and (project.settings.commands or project.settings.builds):
        return None
    users = affected_by(changed_code, StoredFiles.of_tree(repo.git, head), project.kinds)
    if users is None:
        return None
    return changed | users


def _links_of(lesson: Lesson) -> object:
    """Return the parts of a lesson's text that bear on its verdict, for comparing."""
    return lesson.tests, lesson.fields, lesson.status


def _rests_on(store: LessonStore, resolver: Resolver, lesson: Lesson, files: set[str]) -> bool:
    """Return whether a lesson's code, tests or defects are among the files, or a test is lost."""
    paths = list(lesson.code_paths)
    for reference in lesson.tests:
        tests = resolver.test(reference).ids
        if not tests:
            return True
        paths += [Reference.of(test).path for test in tests]
    for fix in fixes_of(store.project, lesson):
        patch = store.files.read(fix.patch_path) or b""
        paths += [fix.patch_path, *files_in_patch(patch)]
    folders = tuple(path.rstrip("/") + "/" for path in paths)
    return any(file in paths or file.startswith(folders) for file in files)
