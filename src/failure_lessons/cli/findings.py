"""Print the findings of `check`, `guard` and `audit`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields
from typing import TYPE_CHECKING

from failure_lessons.cli.ci import annotation
from failure_lessons.cli.output import Styled, safe, say, say_json, styled
from failure_lessons.findings import ERROR

if TYPE_CHECKING:
    from failure_lessons.api import values
    from failure_lessons.findings import Finding

    _AnyFinding = Finding | values.Finding


def print_findings(findings: Sequence[_AnyFinding], form: str) -> None:
    """Print findings in the form that `--format` names: text, json or github."""
    if form == "json":
        say_json({"findings": list(map(_as_json, findings))})
        return
    lines = map(_as_line, findings)
    if form == "github":
        lines = map(_as_annotation, findings)
    if findings:
        say(Styled("\n".join(lines)))  # a thousand writes would take longer than the check


def _as_json(finding: _AnyFinding) -> dict[str, object]:
    """Return only the fields that the Python API has too."""
    from failure_lessons.api import values

    return {field.name: getattr(finding, field.name) for field in fields(values.Finding)}


def _as_annotation(finding: _AnyFinding) -> str:
    line = annotation(finding.severity, finding.path, finding.line, finding.code, finding.message)
    return safe(line)


def _as_line(finding: _AnyFinding) -> str:
    place = safe(f"{finding.path}:{finding.line}:")
    message = safe(finding.message)
    if finding.severity == ERROR:
        return f"{place} {styled(finding.code, 'red')} {message}"
    return f"{place} {styled(finding.code, 'yellow')} {message} (warning)"
