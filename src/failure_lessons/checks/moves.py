"""Say where a missing file, symbol or test went, if git knows.

That takes a search of the history, so it is done last, for the findings that will be shown.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from failure_lessons.checks.links import BROKEN_LINK_CODES, if_gone
from failure_lessons.findings import Finding
from failure_lessons.links.moves import UNCOMMITTED, MoveHistory
from failure_lessons.store.lesson import Reference
from failure_lessons.store.lesson_store import LessonStore

#: No more than this many links are looked up. `lessons audit` looks up all.
_MOST_SEARCHES = 20


def with_moves(store: LessonStore, findings: Sequence[Finding]) -> list[Finding]:
    """Return the findings, in which what git knows of a broken link replaces a guess by name."""
    moves = MoveHistory(store)
    messages: dict[tuple[str, str], str | None] = {}
    explained = []
    for finding in findings:
        if finding.lesson and finding.code in BROKEN_LINK_CODES:
            link = (finding.lesson, finding.subject)
            if link not in messages and len(messages) < _MOST_SEARCHES:
                messages[link] = _what_became_of(finding, moves)
            finding = replace(finding, message=messages.get(link) or finding.message)
        explained.append(finding)
    return explained


def _what_became_of(finding: Finding, moves: MoveHistory) -> str | None:
    old = Reference.of(finding.subject)
    new = None
    if finding.code != "missing-test":
        new = moves.of_code(old)
    elif moved := moves.of_test(old):
        new, _ = moved
    if new:
        return f"{old} is now {new}; run `lessons check --fix`"
    removal = moves.removal_of(old.path)
    if removal == UNCOMMITTED:
        return f"{old.path} does not exist; {if_gone(finding.lesson or 'ID')}"
    if removal:
        return f"{old.path} does not exist; it was deleted in {removal[:7]}"
    return None
