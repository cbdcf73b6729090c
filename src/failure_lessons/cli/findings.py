"""Print the findings of `check`, `guard` and `audit`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields
from typing import TYPE_CHECKING

from failure_lessons.cli.ci import annotation
from failure_lessons.cli.output import say, say_json, styled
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
    for finding in findings:
        if form == "github":
            _print_annotation(finding)
        else:
            _print_line(finding)


def _as_json(finding: _AnyFinding) -> dict[str, object]:
    """Return only the fields that the Python API has too."""
    from failure_lessons.api import values

    return {field.name: getattr(finding, field.name) for field in fields(values.Finding)}


def _print_annotation(finding: _AnyFinding) -> None:
    say(annotation(finding.severity, finding.path, finding.line, finding.code, finding.message))


def _print_line(finding: _AnyFinding) -> None:
    place = f"{finding.path}:{finding.line}: "
    if finding.severity == ERROR:
        say(place, styled(finding.code, "red"), f" {finding.message}")
    else:
        say(place, styled(finding.code, "yellow"), f" {finding.message} (warning)")
