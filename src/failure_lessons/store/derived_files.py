"""Work out the files that follow from a change to the lessons.

These are the links to a heading that changed, the README of a new directory, the index, the test
map and the exports. Nothing is written here: `transaction.py` does that.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from failure_lessons import limits
from failure_lessons.errors import LessonsError
from failure_lessons.git.files import StoredFiles
from failure_lessons.store import templates
from failure_lessons.store.index.after_merge import index_waits, with_generated_text_kept
from failure_lessons.store.index.update import update_index
from failure_lessons.store.journal import Contents
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.pages.document import INDEX, README, TEST_MAP
from failure_lessons.store.redirects import follow_moved_headings

#: Given the lessons as they will be, returns the exported files that must change. It is handed in
#: from above, because `exports` is built on this package.
Exporter = Callable[[LessonStore], Contents]


@dataclass(frozen=True)
class PlannedFiles:
    """Every file that a transaction must change."""

    #: The change itself and its index lines. They are committed together or not at all.
    own: Contents
    #: One of these that holds the user's edits is written, but left out of the commit.
    exports: Contents = field(default_factory=dict)

    @classmethod
    def only(cls, store: LessonStore, changes: Contents) -> PlannedFiles:
        """Plan just these changes, with nothing that follows from them."""
        return cls(_really_changed(store, changes))


def plan_files(
    store: LessonStore,
    changes: Contents,
    exporter: Exporter,
    uncommitted: Collection[str],
    *,
    reindex: bool,
) -> PlannedFiles:
    """Return `changes` with all that follows from them.

    `uncommitted` names the files of the lessons' directory whose edits the commit will lack.
    With `reindex`, the index is brought up to date even if `changes` changes nothing.
    Under `index = "after-merge"` it is brought up to date only then, on the default branch.
    """
    files = _really_changed(store, {**changes, **follow_moved_headings(store, changes)})
    if not files and not reindex:
        return PlannedFiles({})
    store.require_readable()
    if not store.documents:
        readme = templates.render(store.project, README, index=INDEX, test_map=TEST_MAP)
        files.setdefault(store.standard_path(README), readme.encode())

    if store.project.settings.indexes_after_merge and (not reindex or index_waits(store)):
        _require_within_limit(files)
        return PlannedFiles.only(store, with_generated_text_kept(store, files))

    before = _without_other_work(store, files, uncommitted)
    files.update(update_index(before.changed(files), before).files)
    _require_within_limit(files)
    exports = exporter(before.changed(files))
    return PlannedFiles(_really_changed(store, files), exports)


def _really_changed(store: LessonStore, changes: Contents) -> dict[str, bytes | None]:
    """Return the changes that differ from what the files hold."""
    return {path: data for path, data in changes.items() if store.files.read(path) != data}


def _without_other_work(
    store: LessonStore, files: Contents, uncommitted: Collection[str]
) -> LessonStore:
    """Return the lessons without the user's work that the commit of `files` will lack.

    The index that is committed must describe the commit, not the work tree around it.
    """
    repo = store.project.repo
    other_work = [path for path in uncommitted if path not in files]
    if other_work:
        head = StoredFiles.of_tree(repo.git, repo.head())
        committed = store.changed({path: head.read(path) for path in other_work})
        for path in committed.changed(files).unreadable:
            raise LessonsError(
                f"{path} cannot be read as it was last committed. Commit it, or pass --no-commit."
            )
        return committed
    if repo.in_hook:
        # The commit under way is the user's, and it will lack the pages that git does not track.
        tracked = LessonStore.staged(store.project).paths
        untracked = set(store.paths) - {
            store.standard_path(INDEX),
            store.standard_path(TEST_MAP),
            *tracked,
        }
        return store.changed(dict.fromkeys(untracked))
    return store


def _require_within_limit(files: Contents) -> None:
    """Stop before writing a page that would be too large to read again."""
    for path, data in files.items():
        if not data or limits.DOCUMENT.allows(len(data)) or path.endswith((INDEX, TEST_MAP)):
            continue
        too_large = limits.DOCUMENT.too_large(len(data))
        raise LessonsError(f"{path} would be {too_large}. Use another topic.")
