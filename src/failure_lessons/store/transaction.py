"""The one way to write to a project: a change, and all that follows from it, or nothing.

    with transaction(project, mode) as tx:
        lesson = tx.store.find(name)
        tx.edit(lesson, Edit(fields={Field.OWNER: "Ada"}))
        tx.subject = f'docs: update failure lesson "{lesson.title}"'
    print(tx.saved.commit)

The block holds the write lock, and its changes are only collected. When it ends without an error,
they are written through the journal and committed, together with the links, index lines and
exports that follow from them. Commands open a transaction with `commands.saving.transaction`.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Concatenate, ParamSpec, Self

from failure_lessons.errors import LessonsError
from failure_lessons.git import commit, messages
from failure_lessons.git.process import GitError, literal
from failure_lessons.git.repository import Repository
from failure_lessons.progress import report_step
from failure_lessons.store import journal
from failure_lessons.store.derived_files import Exporter, PlannedFiles, plan_files
from failure_lessons.store.destinations import real_path
from failure_lessons.store.journal import Contents
from failure_lessons.store.lesson import Lesson
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.pages.document import Document
from failure_lessons.store.pages.splice import Edit, apply_edit
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode, Saved, SavedFile

_Arguments = ParamSpec("_Arguments")


class Transaction:
    """Collects changes inside a ``with`` block, and saves them when the block ends."""

    #: The lessons as they were when the block began.
    original: LessonStore
    #: The result. It is there once the block has ended without an error.
    saved: Saved

    def __init__(
        self,
        project: Project,
        mode: Mode,
        exporter: Exporter,
        *,
        of_lessons: bool = True,
        spent: Path | None = None,
    ) -> None:
        """`commands.saving.transaction` explains the options."""
        self.project = project
        self.mode = mode
        if project.repo.in_hook and mode is not Mode.DRY_RUN:
            self.mode = Mode.WRITE
        #: The first line of the commit message.
        self.subject = ""
        #: Set this to bring the index up to date even if no file changes.
        self.reindex = False
        self._exporter = exporter
        self._of_lessons = of_lessons
        self._spent = spent
        self._files: dict[str, bytes | None] = {}
        #: Those of `_files` that are already parsed, so that many edits of one page stay cheap.
        self._pages: dict[str, Document] = {}
        self._store: LessonStore | None = None
        self._lock = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as lock:
            # A git hook may run inside our own commit, whose process holds the lock.
            if self.mode is not Mode.DRY_RUN and not self.project.repo.in_hook:
                lock.enter_context(journal.write_lock(self.project.repo))
            self.original = LessonStore.on_disk(self.project)
            self._lock = lock.pop_all()
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        with self._lock:
            if error_type is None:
                report_step("preparing the changes")
                self.saved = self._save()

    @property
    def store(self) -> LessonStore:
        """The lessons with the changes so far. The index catches up only when the block ends."""
        if self._store is None:
            self._store = self.original.changed(dict(self._files))
        return self._store

    def page(self, path: str) -> Document:
        """Return a page with the changes so far."""
        if path in self._pages:
            return self._pages[path]
        if path in self._files:
            return self.store.documents[path]
        return self.original.documents[path]

    def current(self, lesson: Lesson) -> Lesson:
        """Return a lesson as its page now has it, without what only the index says of it."""
        lessons = self.page(lesson.path).lessons
        # The line tells apart two lessons that have one ID by mistake.
        same_id = {found.line: found for found in lessons if found.id == lesson.id}
        if lesson.line in same_id:
            return same_id[lesson.line]
        return same_id[min(same_id)]

    def write(self, path: str, data: bytes | None) -> None:
        """Give a file new content. None removes it."""
        self._files[path] = data
        self._pages.pop(path, None)
        self._store = None

    def write_all(self, files: Contents) -> None:
        """Call `write` for each of these files."""
        for path, data in files.items():
            self.write(path, data)

    def write_page(self, page: Document) -> None:
        """Add a page, or replace the one at its path."""
        self.write(page.path, page.text.encode())
        self._pages[page.path] = page

    def edit(self, lesson: Lesson, edit: Edit) -> Lesson:
        """Change parts of a lesson, and return the lesson as it then is."""
        return self.apply(apply_edit, lesson, edit)

    def apply(
        self,
        change_page: Callable[Concatenate[Document, Lesson, _Arguments], Document],
        lesson: Lesson,
        /,
        *args: _Arguments.args,
        **kwargs: _Arguments.kwargs,
    ) -> Lesson:
        """Like `edit`, for any function of `store.pages` that changes one lesson in its page."""
        lesson = self.current(lesson)
        self.write_page(change_page(self.page(lesson.path), lesson, *args, **kwargs))
        return self.current(lesson)

    def _save(self) -> Saved:
        """Work out every file that must change, and go as far with them as the mode says."""
        planned = self._plan()
        wanted = {**planned.own, **planned.exports}
        files = {}
        for path, data in wanted.items():
            target = real_path(self.project, path)
            files[target] = SavedFile(self.original.files.read(target), data)
        subject = messages.subject_line(self.subject)
        saved = Saved(self.mode, self.original.changed(wanted), subject, files)

        if not files or self.mode is Mode.DRY_RUN:
            return saved
        if self.project.repo.in_hook:
            # Without the lock, the journal is not ours to write.
            for path, file in files.items():
                journal.put(self.project.repo, path, file.new)
            return saved
        held_back = _held_back(self.project.repo, planned.exports, self.mode)
        return self._write(replace(saved, held_back=held_back))

    def _plan(self) -> PlannedFiles:
        if not self._of_lessons:
            return PlannedFiles.only(self.original, self._files)
        uncommitted: Collection[str] = ()
        if self.mode is Mode.COMMIT:
            uncommitted = self.project.repo.uncommitted(self.project.directory)
        return plan_files(
            self.original, self._files, self._exporter, uncommitted, reindex=self.reindex
        )

    def _write(self, saved: Saved) -> Saved:
        """Write the files through the journal, and stage or commit those not held back."""
        repo = self.project.repo
        ours = {path: file.new for path, file in saved.files.items() if path not in saved.held_back}
        commits = self.mode is Mode.COMMIT and bool(ours)
        if commits:
            require_ready(self.project, self.mode)
            _require_no_edits(repo, ours)
        for path in ours:
            # What a sparse checkout left out must be on disk, or it could not be put back.
            old = saved.files[path].old
            if old is not None and not (repo.top / path).exists():
                journal.put(repo, path, old)

        with journal.journalled(repo, ours, staged=commits, spent=self._spent):
            if commits:
                saved = replace(saved, commit=_commit(repo, ours, self.subject))
            elif self.mode is Mode.STAGE:
                commit.stage(repo, list(ours))
        if saved.held_back:
            # These go apart, as taking a commit back would unstage the user's work in them.
            journal.write_all(repo, {path: saved.files[path].new for path in saved.held_back})
        if not ours:
            return replace(saved, mode=Mode.WRITE)
        return saved


def require_ready(project: Project, mode: Mode) -> None:
    """Stop if a commit could not be made. Slow commands ask this before they start."""
    repo = project.repo
    if mode is not Mode.COMMIT or repo.in_hook:
        return
    repo.require_identity()
    if operation := repo.operation():
        raise LessonsError(f"a {operation} is under way. Finish or abort it first.")


def _held_back(repo: Repository, exports: Collection[str], mode: Mode) -> tuple[str, ...]:
    """Return the exports that must not be staged: the user has edited them, or git ignores them."""
    if not exports or mode is Mode.WRITE:
        return ()
    if mode is Mode.COMMIT:
        edited = set(repo.uncommitted(*exports))
    else:
        paths = literal(list(exports))
        edited = set(repo.git.fields("ls-files", "-z", "--modified", "--others", "--", *paths))
    return tuple(sorted(edited.union(repo.ignored(exports))))


def _require_no_edits(repo: Repository, paths: Collection[str]) -> None:
    """Stop if one of these files holds work of the user's, which our commit would sweep in."""
    if edited := repo.uncommitted(*paths):
        raise LessonsError(
            f"{min(edited)} has uncommitted changes. Commit or stash them, or pass --no-commit."
        )


def _commit(repo: Repository, files: Contents, subject: str) -> str:
    """Commit these files, which are already written, and return the new commit."""
    paths = list(files)
    report_step("committing, which runs the repository's git hooks", may_prompt=True)
    try:
        commit.stage(repo, paths)
        refusal = commit.commit_only(repo, paths, subject)
        # A formatter's hook fails when it changes a file, and passes the second time.
        if refusal and any(journal.read(repo.top / path) != files[path] for path in paths):
            commit.stage(repo, paths)
            refusal = commit.commit_only(repo, paths, subject)
    except GitError as error:
        refusal = str(error)
    if refusal:
        raise LessonsError(f"the commit was refused ({refusal}). Fix that, or pass --no-commit.")
    return repo.require_head()
