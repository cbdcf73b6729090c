"""`lessons check`: find what is wrong with the lessons, the index and the exports."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from failure_lessons import checks
from failure_lessons.checks.baseline import added_since, new_findings
from failure_lessons.checks.links import BROKEN_LINK_CODES
from failure_lessons.checks.severity import apply_severities
from failure_lessons.checks.structure import one_for_each_lesson
from failure_lessons.errors import LessonsError
from failure_lessons.exports.files import possible_exports
from failure_lessons.findings import ERROR, Finding
from failure_lessons.git.files import StoredFiles
from failure_lessons.paths import path_inside
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.project import Project
from failure_lessons.testid import TestId

_NO_LESSONS = "there are no lessons here; run `lessons learn` after a fix, or pass -C DIR"


@dataclass(frozen=True)
class CheckResult:
    """The findings to report, and the counts for the summary."""

    findings: Sequence[Finding]
    lesson_count: int
    #: How many more findings there are, which the baseline excuses.
    baseline_count: int


def check(project: Project, paths: Sequence[str], *, staged: bool, strict: bool) -> CheckResult:
    """Check the lessons on disk or those that are staged.

    With `paths`, only the findings that concern those files are reported. `strict` ignores the
    baseline, and makes it an error to have no lessons.
    """
    if staged:
        store = LessonStore.staged(project)
    else:
        store = LessonStore.judged(project)
    chosen = [_repository_path(store, path) for path in paths]

    found = checks.run_checks(store)
    # Our own commits leave out an export that holds the user's edits.
    if not (project.repo.in_our_commit or project.settings.indexes_after_merge):
        is_stored = staged or not project.repo.is_at_head
        found += apply_severities(store, stale_exports(store, staged=is_stored))
    for path in chosen:
        found += _check_outside_page(store, path)
    count = _count_lessons(store)
    if strict and not (chosen or count or store.unreadable):
        found += apply_severities(store, [Finding(project.directory, 1, "no-lessons", _NO_LESSONS)])

    reported = found
    if not strict:
        reported = new_findings(store, found)
    if project.repo.in_our_commit and any(finding.severity == ERROR for finding in reported):
        reported = _caused_by_this_commit(project, reported)
    if chosen:
        found = _concerning(store, found, chosen)
        reported = _concerning(store, reported, chosen)
    if any(finding.code in BROKEN_LINK_CODES for finding in reported):
        from failure_lessons.checks.moves import with_moves

        reported = with_moves(store, reported)
    excused = len(found) - len(reported)
    return CheckResult(one_for_each_lesson(reported), count, excused)


def stale_exports(store: LessonStore, *, staged: bool = False) -> list[Finding]:
    """Return a finding for each export that no longer says what the lessons say."""
    project = store.project
    if not store.page_files.paths:
        return []
    candidates = possible_exports(project.repo, project.folder, project.directory)
    if not (candidates or project.settings.exports) or store.unreadable:
        return []
    from failure_lessons.exports.refresh import stale_findings

    return stale_findings(store, candidates, staged=staged)


def _count_lessons(store: LessonStore) -> int:
    if not store.page_files.paths:
        return 0  # a repository without lessons gets no cache
    return store.page_files.cached_for_all("count", lambda: len(store.lessons_as_written))


def _repository_path(store: LessonStore, typed: str) -> str:
    """Return a path from the command line as a path from the top. The top itself is empty."""
    top = store.project.top
    for folder in (top / store.project.cwd, Path.cwd(), top):
        file = folder / typed
        if file.name in ("", ".."):
            file = file.resolve()
        else:
            file = file.parent.resolve() / file.name  # the page itself may be a symbolic link
        path = path_inside(top, file)
        if path == ".":
            return ""
        if path and store.files.exists(path):
            return path
    raise LessonsError(f"{typed} is not in this repository. Give the path of a lesson file.")


def _check_outside_page(store: LessonStore, path: str) -> list[Finding]:
    """Return the findings in a page of lessons that lies outside the directory of lessons."""
    if not path.lower().endswith(".md") or path in store.paths:
        return []
    alone = LessonStore(store.project, store.files, pages=[path])
    if not alone.lessons_as_written:
        return []
    return [finding for finding in checks.run_checks(alone) if finding.path == path]


def _caused_by_this_commit(project: Project, findings: Sequence[Finding]) -> list[Finding]:
    """Return the findings that HEAD does not have.

    Our own commands must be able to mend one lesson at a time, and to record that a proof failed.
    """
    head = LessonStore(project, StoredFiles.of_tree(project.repo.git, project.repo.head()))
    added = added_since(checks.run_checks(head), findings)
    return [finding for finding in added if finding.code != "resolved-vacuous"]


def _concerning(
    store: LessonStore, findings: Sequence[Finding], chosen: Sequence[str]
) -> list[Finding]:
    """Return the findings in a chosen file, about a lesson in one, or about a link to one."""
    kept = []
    for finding in findings:
        paths = [finding.path, TestId.parse(finding.subject).path]
        paths += [lesson.path for lesson in store.lessons if lesson.id == finding.lesson]
        if any(_is_chosen(path, chosen) for path in paths):
            kept.append(finding)
    return kept


def _is_chosen(path: str, chosen: Sequence[str]) -> bool:
    """Return whether `path` is one of the chosen files, or lies in one of the chosen folders."""
    return any(choice in ("", path) or path.startswith(choice + "/") for choice in chosen)
