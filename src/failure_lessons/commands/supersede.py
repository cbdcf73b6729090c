"""`lessons supersede`: retire a lesson in favour of another.

The old lesson's text stays, for whoever wonders what became of it. The two link to each other.
"""

from __future__ import annotations

from failure_lessons.authoring.revision import status_with_notes
from failure_lessons.commands.saving import transaction
from failure_lessons.errors import LessonsError
from failure_lessons.markdown.inline import literal
from failure_lessons.markdown.links import links_in
from failure_lessons.markdown.text import tidy
from failure_lessons.redact import redact
from failure_lessons.store.lesson import Lesson, Section, Status, link_to
from failure_lessons.store.pages import reference_edits
from failure_lessons.store.pages.splice import Edit
from failure_lessons.store.pages.vocabulary import EARLIER_STATUS
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode, Saved
from failure_lessons.store.transaction import Transaction


def supersede(
    project: Project, old_name: str, new_name: str, reason: str | None, mode: Mode
) -> Saved:
    """Mark a lesson as superseded by another. If it already is, nothing changes."""
    with transaction(project, mode) as tx:
        old = tx.store.find(old_name)
        new = tx.store.find(new_name)
        _require_valid_successor(old, new)
        tx.subject = f'docs: supersede failure lesson "{old.title}"'
        is_done = old.superseded and _links_to(old, Section.STATUS, new)
        if not is_done:
            _set_status(tx, old, new, tidy(reason or ""))
            _link_back(tx, old, new)
    return tx.saved


def _require_valid_successor(old: Lesson, new: Lesson) -> None:
    if old.id == new.id:
        raise LessonsError(f"{old.id} cannot supersede itself. Name another lesson with --by.")
    if new.superseded:
        raise LessonsError(f"{new.id} is itself superseded. Name the lesson that replaced it.")
    if not new.in_force:
        raise LessonsError(f"{new.id} is quarantined or expired. Make it active again first.")


def _set_status(tx: Transaction, old: Lesson, new: Lesson, reason: str) -> None:
    status = f"{Status.SUPERSEDED} by {link_to(new, old.path)}."
    if reason:
        status += f" {literal(redact(reason))}"
    tx.edit(old, Edit(sections={Section.STATUS: status_with_notes(old, status)}))


def _link_back(tx: Transaction, old: Lesson, new: Lesson) -> None:
    """List the old lesson in the new one, unless that would give away a sensitive title."""
    if old.sensitive or _links_to(new, Section.LESSONS, old):
        return
    item = f"- Supersedes {link_to(old, new.path)}"
    related = reference_edits.with_items(new.sections.get(Section.LESSONS, ""), item)
    tx.edit(new, Edit(sections={Section.LESSONS: related}))


def _links_to(lesson: Lesson, section: Section, target: Lesson) -> bool:
    """Return whether a section links to `target`. A link in an earlier status does not count."""
    text = lesson.sections.get(section, "").partition(EARLIER_STATUS)[0]
    for line in text.split("\n"):
        for link in links_in(line, lesson.path):
            if link.path == target.path and link.anchor == target.anchor:
                return True
    return False
