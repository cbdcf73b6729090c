"""A finding: one problem that `check`, `guard` or `audit` reports, at one line of one file.

    Failure-lessons/harbour.md:12: missing-code stats.py does not exist

Here `missing-code` is the code. The codes of `check` are declared in checks/registry.py, each
beside the function that finds it. Those of the other commands are declared below.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

ERROR = "error"
WARNING = "warning"

EXPORT_STALE = "export-stale"
RULE_BROKEN = "rule-broken"
#: The subject of a finding that says that a page cannot be read.
WHOLE_PAGE = "the whole page"

#: The codes of `guard`, with their default severities. docs/reference.md explains them.
GUARD_CODES = {
    "defect-returned": ERROR,
    RULE_BROKEN: ERROR,
    "test-deleted": ERROR,
    "test-skipped": ERROR,
    "test-changed": WARNING,
    "related-code": WARNING,
    "no-lesson": WARNING,
    "too-large": WARNING,
}
#: The codes that only `audit` has. It also uses some of `check`'s. See docs/reference.md.
AUDIT_CODES = {
    "reference-moved": ERROR,
    "proof-at-fix": WARNING,
    "proof-missing": WARNING,
    "defect-drifted": WARNING,
    "rules-overlap": WARNING,
    "expired": WARNING,
    "quarantined": WARNING,
    "recurred": WARNING,
    "draft-waiting": WARNING,
    "export-withdrawn": ERROR,
}


class _NamedLesson(Protocol):
    """The part of a lesson that a finding names. `Lesson` itself is in a higher layer."""

    @property
    def id(self) -> str:
        """Its ID."""

    @property
    def path(self) -> str:
        """Its page."""


@dataclass(frozen=True)
class Finding:
    """One problem, and where it is."""

    path: str
    #: Counted from 1.
    line: int
    code: str
    message: str
    #: The ID of the lesson that it is about. If None, the lesson at `line` is filled in later.
    lesson: str | None = None
    #: What tells it from other findings with the same code and lesson, such as a section's name.
    #: Users' baselines store this text, so a finding whose subject changes is reported anew.
    subject: str = ""
    #: Leave it empty to get the code's default. checks/severity.py fills it in.
    severity: str = ""

    @classmethod
    def on(
        cls, lesson: _NamedLesson, line: int, code: str, message: str, subject: str = ""
    ) -> Finding:
        """Return a finding at a line of a lesson's page."""
        return cls(lesson.path, line, code, message, lesson.id, subject)

    def as_json(self) -> dict[str, object]:
        """Return the finding as `--json` shows it."""
        keys = ("path", "line", "code", "severity", "message", "lesson")
        return {key: getattr(self, key) for key in keys}
