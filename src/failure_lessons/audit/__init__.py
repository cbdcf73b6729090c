"""Find the lessons that time has overtaken, by today's code and git's history. No test is run.

A new audit is a function that yields `AuditFinding`s, and a line in `_AUDITS`. Its code and
default severity go in `AUDIT_CODES`, in findings.py.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from operator import attrgetter

from failure_lessons.audit import leaks, lifecycle, proofs, references
from failure_lessons.audit.finding import AuditFinding
from failure_lessons.checks import pages
from failure_lessons.checks.severity import apply_severities
from failure_lessons.progress import report_each
from failure_lessons.store.lesson_store import LessonStore

_AUDITS: tuple[Callable[[LessonStore], Iterable[AuditFinding]], ...] = (
    references.broken_code_links,
    references.broken_test_links,
    proofs.weak_proofs,
    lifecycle.overlapping_rules,
    lifecycle.expired_lessons,
    lifecycle.quarantined_lessons,
    lifecycle.recurrences,
    lifecycle.waiting_drafts,
    leaks.withdrawn_lessons,
)


def run_audits(store: LessonStore) -> list[AuditFinding]:
    """Return the pages that cannot be read, and then every audit's findings by file and line."""
    unreadable = []
    for finding in apply_severities(store, pages.unreadable(store)):
        if finding.code == "unreadable":
            unreadable.append(AuditFinding.of(finding, ["lessons", "check", finding.path]))

    found = []
    for audit in report_each("auditing the lessons", _AUDITS):
        for result in audit(store):
            for finding in apply_severities(store, [result.finding]):  # none, if it is silenced
                found.append(replace(result, finding=finding))
    found.sort(key=attrgetter("finding.path", "finding.line", "finding.code"))
    return unreadable + found
