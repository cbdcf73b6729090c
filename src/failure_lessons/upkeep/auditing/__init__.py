"""Judge lessons against today's code. Each concern names the command that mends it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace

from failure_lessons.base.store import Base
from failure_lessons.checks.findings import judged
from failure_lessons.upkeep.auditing import leaks, moves, standing
from failure_lessons.upkeep.auditing.concern import Concern

_AUDITS: tuple[Callable[[Base], Iterable[Concern]], ...] = (
    moves.references,
    standing.proofs,
    standing.overlaps,
    standing.retired,
    standing.recurrences,
    standing.drafts,
    leaks.withdrawn,
)


def concerns(base: Base) -> list[Concern]:
    found = (concern for audit in _AUDITS for concern in audit(base))
    weighed = [replace(c, finding=finding) for c in found for finding in judged(base, [c.finding])]
    return sorted(weighed, key=lambda c: (c.finding.path, c.finding.line, c.finding.code))
