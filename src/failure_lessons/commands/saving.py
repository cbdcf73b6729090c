"""Open the transaction in which a command writes.

The store keeps the index in step with the lessons, but it knows nothing of exports. This module
hands it the function that keeps those in step too.
"""

from __future__ import annotations

from functools import partial
from pathlib import Path

from failure_lessons.exports.files import possible_exports
from failure_lessons.store.journal import Contents
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode
from failure_lessons.store.transaction import Transaction


def transaction(
    project: Project,
    mode: Mode,
    *,
    of_lessons: bool = True,
    require_exports: bool = False,
    spent: Path | None = None,
) -> Transaction:
    """Return a transaction for a ``with`` block. `store/transaction.py` has an example.

    - `of_lessons`: pass False for other files, such as an agent's settings. The index and the
      exports are then left alone.
    - `require_exports`: stop if an export cannot be made. Otherwise `check` reports it later.
    - `spent`: the file of a draft. It is removed if the change lands, even if we are killed first.
    """
    exporter = partial(_outdated_exports, require_all=require_exports)
    return Transaction(project, mode, exporter, of_lessons=of_lessons, spent=spent)


def _outdated_exports(store: LessonStore, *, require_all: bool) -> Contents:
    """Return the new content of each exported file that no longer agrees with the lessons."""
    project = store.project
    candidates = possible_exports(project.repo, project.folder, project.directory)
    if not candidates and not project.settings.exports:
        return {}
    from failure_lessons.exports.refresh import refresh

    refreshed = refresh(store, candidates)
    if require_all:
        return refreshed.as_rendering().files
    return refreshed.files
