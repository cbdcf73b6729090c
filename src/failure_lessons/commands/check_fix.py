"""`lessons check --fix`: make the safe repairs before checking.

This is apart from check.py so that a plain `check` does not load the code that writes.
"""

from __future__ import annotations

from dataclasses import replace

from failure_lessons.checks.repairs import repair_pages
from failure_lessons.commands.saving import transaction
from failure_lessons.git import commit
from failure_lessons.store import journal
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode, Saved


def repair(project: Project) -> Saved:
    """Repair the pages and update the index, without committing.

    If the user is preparing a commit, the repairs are staged to go in with it, unless that would
    also stage edits of the user's.
    """
    repo = project.repo
    listed = repo.git.fields("ls-files", "-z", "--modified", "--others", "--exclude-standard")
    unstaged = set(listed)
    staged = repo.uncommitted() - unstaged

    with transaction(project, Mode.WRITE) as tx:
        repair_pages(tx)
        tx.reindex = bool(tx.original.documents) and not project.settings.indexes_after_merge

    repaired = list(tx.saved.files)
    if not repaired or not staged or repo.in_hook or unstaged.intersection(repaired):
        return tx.saved
    with journal.write_lock(repo):
        commit.stage(repo, repaired)
    return replace(tx.saved, mode=Mode.STAGE)
