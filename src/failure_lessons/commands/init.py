"""`lessons init`: start or adopt a directory of lessons, and install or remove hooks."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from failure_lessons import checks
from failure_lessons.checks import baseline
from failure_lessons.checks.pages import text_without_lesson
from failure_lessons.checks.severity import apply_severities
from failure_lessons.commands.git_hooks import GitHooks, HookReport
from failure_lessons.commands.index import mode_for_index
from failure_lessons.commands.saving import transaction
from failure_lessons.findings import Finding
from failure_lessons.importing.importer import importable
from failure_lessons.store.index.marks import BLOCKS
from failure_lessons.store.index.update import update_index
from failure_lessons.store.lesson import Confidence, Lesson
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode, Saved
from failure_lessons.store.settings_file import with_index_setting
from failure_lessons.store.transaction import Transaction


@dataclass(frozen=True)
class Untapped:
    """What a team has written down that is not yet put to use. A baseline would hide it."""

    #: How many entries `import` would take, by the file or folder.
    importable: Mapping[str, int]
    #: Text among the lessons that is read as none.
    not_lessons: Sequence[Finding]
    #: The lessons whose rule is not enforced only because Root cause gives no confidence.
    unconfirmed: Sequence[Lesson]


@dataclass(frozen=True)
class InitResult:
    """What each step of `init` did."""

    #: The directory of lessons; None with `--undo`.
    lessons: Saved | None
    #: The agents' files.
    agents: Sequence[Saved]
    #: None without `--hooks`.
    git_hooks: HookReport | None
    #: None with `--undo`.
    untapped: Untapped | None = None

    @property
    def recorded_baseline(self) -> bool:
        """Whether a baseline was written."""
        if self.lessons is None:
            return False
        return baseline.baseline_path(self.lessons.store) in self.lessons.files


def init(
    project: Project,
    mode: Mode,
    set_up_agents: Callable[[Mode], Sequence[Saved]],
    *,
    git_hooks: bool,
    new_baseline: bool,
    index: str | None,
    undo: bool,
) -> InitResult:
    """Set up the lessons, the agents' hooks and git's hooks. With `undo`, remove the hooks.

    `set_up_agents` installs or removes the agents' hooks. It is passed in because agents/ is a
    layer above the commands.
    """
    set_up_agents(Mode.DRY_RUN)  # so that an agent's broken settings stop us before any change
    lessons = untapped = None
    if not undo:
        lessons = _start_or_adopt(project, mode, index, new_baseline=new_baseline)
        untapped = _find_untapped(lessons.store)
    agents = set_up_agents(mode)
    if not git_hooks:
        return InitResult(lessons, agents, None, untapped)

    hooks = GitHooks(project, dry_run=mode is Mode.DRY_RUN)
    if undo:
        return InitResult(lessons, agents, hooks.uninstall())
    return InitResult(lessons, agents, hooks.install(), untapped)


def _find_untapped(store: LessonStore) -> Untapped:
    not_lessons = list(apply_severities(store, text_without_lesson(store)))
    unconfirmed = []
    for lesson in store.lessons:
        if lesson.confidence is None and replace(lesson, confidence=Confidence.CONFIRMED).enforced:
            unconfirmed.append(lesson)
    return Untapped(importable(store), not_lessons, unconfirmed)


def _start_or_adopt(
    project: Project, mode: Mode, index: str | None, *, new_baseline: bool
) -> Saved:
    """Write the index and its setting. Lessons that we have not met before get a baseline."""
    original = project
    if index:
        project = project._replace(settings=project.settings._replace(index=index))
    with transaction(project, mode_for_index(project, mode)) as tx:
        tx.reindex = True
        store = tx.original
        if store.documents or store.unreadable:
            store.require_readable()
            tx.subject = "docs: adopt failure lessons"
            if new_baseline or not _is_adopted(store):
                _record_baseline(tx)
        else:
            tx.subject = "docs: start failure lessons"
        if index and project != original:
            tx.write_all(with_index_setting(store, index))
            if _is_adopted(store):
                tx.subject = "docs: set when the failure lessons index is written"
    return tx.saved


def _is_adopted(store: LessonStore) -> bool:
    """Return whether the directory already has a baseline, or a block that we generated."""
    if baseline.baseline_path(store) in store.paths:
        return True
    for page in store.documents.values():
        for block in BLOCKS:
            if block.find(page.page):
                return True
    return False


def _record_baseline(tx: Transaction) -> None:
    """Record the findings that will remain once the index is up to date."""
    store = tx.original
    with_new_index = store.changed(update_index(store).files)
    found = checks.run_checks(with_new_index)
    path = baseline.baseline_path(store)
    if found or path in store.paths:
        tx.write(path, baseline.encode(found))
