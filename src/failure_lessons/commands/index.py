"""`lessons index`: bring the index, the test map and the exports up to date with the lessons."""

from __future__ import annotations

from dataclasses import replace

from failure_lessons.checks.indexes import stale_index
from failure_lessons.commands.check import stale_exports
from failure_lessons.commands.saving import transaction
from failure_lessons.findings import ERROR, Finding
from failure_lessons.store import journal
from failure_lessons.store.index.after_merge import index_waits
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode, Saved


def index(project: Project, mode: Mode) -> Saved:
    """Write the generated pages and the exports. A project with no pages gets none."""
    with transaction(project, mode_for_index(project, mode), require_exports=True) as tx:
        tx.store.require_readable()
        tx.subject = "docs: update the failure lessons index"
        tx.reindex = bool(tx.store.documents)
    return tx.saved


def check_index(project: Project) -> list[Finding]:
    """Return what `index` would change, as errors that no setting or baseline excuses."""
    store = LessonStore.on_disk(project)
    store.require_readable()
    if not store.documents or index_waits(store):
        return []
    found = [*stale_index(store), *stale_exports(store)]
    return [replace(finding, severity=ERROR) for finding in found]


def mode_for_index(project: Project, requested: Mode) -> Mode:
    """Return the mode in which to write the index.

    During a merge, or over uncommitted edits to lessons, it belongs in the user's own commit.
    """
    repo = project.repo
    if requested is not Mode.COMMIT or repo.in_hook:
        return requested
    # Without the lock, the files of another `lessons` command would pass for the user's edits.
    with journal.write_lock(repo):
        if repo.operation() or repo.uncommitted(project.directory):
            return Mode.WRITE
    return Mode.COMMIT
