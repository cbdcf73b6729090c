"""Judge a change against the lessons. It reads git's objects, and writes and runs nothing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from failure_lessons.base.store import Base
from failure_lessons.checks.findings import ERROR, Finding, judged
from failure_lessons.config.project import Project
from failure_lessons.upkeep.guarding.difference import Difference
from failure_lessons.upkeep.guarding.inspection import Inspection
from failure_lessons.upkeep.guarding.unlearned import no_lesson

_MAX_REMINDERS = 5


@dataclass(frozen=True)
class Guarded:
    findings: Sequence[Finding] = ()
    #: How many files the change touches.
    files: int = 0
    #: How many more lessons are about the code that it touches.
    unshown: int = 0


def guard(project: Project, span: str | None = None, *, expect_lesson: bool = False) -> Guarded:
    """`span` is a range of commits; without one, what is staged is judged."""
    if span is not None:
        difference = Difference.of_range(project, span)
    elif (head := project.repo.head()) and not project.repo.in_our_commit:
        difference = Difference.staged(project, head)
    else:
        return Guarded()
    if not difference.changes:
        return Guarded()
    found, reminders = Inspection(difference).findings()
    found += reminders[:_MAX_REMINDERS]
    if expect_lesson:
        nothing = Base(project, difference.after, pages=[project.directory])
        found += judged(nothing, no_lesson(difference))
    found.sort(key=lambda finding: finding.severity != ERROR)
    return Guarded(found, len(difference.changes), len(reminders[_MAX_REMINDERS:]))
