"""`lessons report`: make the lessons into one page for a browser."""

from __future__ import annotations

import os
from pathlib import Path

from failure_lessons.errors import LessonsError
from failure_lessons.paths import path_inside
from failure_lessons.progress import report_step
from failure_lessons.report.page import HtmlReport, render_report
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.project import Project


def report(project: Project, destination: Path | None) -> HtmlReport:
    """Return the report, unless writing it to `destination` would overwrite lessons.

    The caller writes it. The destination is None if it is going to be printed.
    """
    store = LessonStore.on_disk(project)
    store.require_readable()
    if destination is not None and _is_file_of_lessons(store, destination):
        raise LessonsError(
            f"the page cannot go to {destination.name}, since the lessons use that path. "
            "Name another, such as lessons.html."
        )
    report_step("making the page")
    return render_report(store)


def _is_file_of_lessons(store: LessonStore, file: Path) -> bool:
    """Return whether `file` is one of the pages, or lies among them and is not HTML."""
    top = store.project.top
    real_file = Path(os.path.realpath(file))  # Unlike Path.resolve, it accepts a loop of links.
    is_inside = path_inside(top / store.project.directory, real_file) is not None
    if is_inside and real_file.suffix.lower() not in (".html", ".htm"):
        return True
    if not real_file.exists():
        return False
    # A page may be a link to a file elsewhere, and a file system may ignore letter case.
    for path in store.documents:
        page = top / path
        if page.exists() and real_file.samefile(page):
            return True
    return False
