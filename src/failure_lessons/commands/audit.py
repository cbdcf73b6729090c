"""`lessons audit`: judge the lessons against today's code, and follow what has moved."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from failure_lessons.audit import run_audits
from failure_lessons.audit.finding import AuditFinding
from failure_lessons.authoring.drafts.log import DraftEvent, DraftLog
from failure_lessons.commands.saving import transaction
from failure_lessons.links.moves import MoveHistory
from failure_lessons.links.renames import relinked
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode, Saved


@dataclass(frozen=True)
class AuditResult:
    """The findings to report, and the counts for the summary."""

    findings: Sequence[AuditFinding]
    lesson_count: int
    enforced_count: int
    #: How often this clone's log has each kind of event.
    event_counts: Mapping[str, int]
    #: What `--fix` changed; None without that option.
    saved: Saved | None


def audit(project: Project, mode: Mode, *, fix: bool) -> AuditResult:
    """Audit the lessons on disk. With `fix`, first update their links to what has moved."""
    saved = None
    if fix:
        saved = _follow_moves(project, mode)

    store = LessonStore.on_disk(project)
    enforced = [lesson for lesson in store.lessons if lesson.enforced]
    logged = Counter(entry.event for entry in DraftLog(project.repo).entries())
    event_counts = {event.value: logged[event] for event in DraftEvent}
    return AuditResult(run_audits(store), len(store.lessons), len(enforced), event_counts, saved)


def _follow_moves(project: Project, mode: Mode) -> Saved:
    with transaction(project, mode) as tx:
        tx.subject = "docs: follow moved code and tests in failure lessons"
        store = tx.original
        for path, page in relinked(store, MoveHistory(store)).items():
            if page.text != store.documents[path].text:
                tx.write_page(page)
    return tx.saved
