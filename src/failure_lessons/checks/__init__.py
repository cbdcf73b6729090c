"""Find what is wrong with the lessons, without running the project's code.

registry.py lists the checks, and says how to add one. This module runs them. severity.py then
applies the project's settings, and baseline.py leaves out the findings that are already known.
"""

from __future__ import annotations

from functools import partial
from operator import attrgetter

from failure_lessons.checks.indexes import is_mended_by_index
from failure_lessons.checks.registry import (
    CHECKS_OF_ALL_PAGES,
    CHECKS_OF_ONE_PAGE,
    UNCACHED_CHECKS,
    CheckTable,
    load_check,
)
from failure_lessons.checks.severity import apply_severities
from failure_lessons.findings import Finding
from failure_lessons.progress import report_each, report_step
from failure_lessons.store.lesson_store import LessonStore


def run_checks(store: LessonStore) -> list[Finding]:
    """Run every check, and return the findings with their severities, by file and line."""
    pages = store.page_files
    if not pages.paths:
        return []
    severities = store.project.settings.severity
    found = pages.cached_for_all("findings", partial(_check_pages, store), severities)
    found += _run(UNCACHED_CHECKS, store)
    if store.project.settings.indexes_after_merge:
        found = [finding for finding in found if not is_mended_by_index(store, finding)]
    return sorted(dict.fromkeys(found), key=attrgetter("path", "line", "code"))


def _check_pages(store: LessonStore) -> list[Finding]:
    """Run the checks that read only pages. Those of one page run only if it has changed."""
    pages = store.page_files
    severities = store.project.settings.severity
    found = []
    for path in report_each("checking each page", pages.paths):
        found += pages.cached("page-findings", path, partial(_check_page, store, path), severities)
    report_step("checking the links and the index")
    return found + _run(CHECKS_OF_ALL_PAGES, store)


def _check_page(store: LessonStore, path: str) -> list[Finding]:
    return _run(CHECKS_OF_ONE_PAGE, store.only_page(path))


def _run(checks: CheckTable, store: LessonStore) -> list[Finding]:
    found: list[Finding] = []
    for name in checks:
        found += load_check(name)(store)
    return list(apply_severities(store, found))
