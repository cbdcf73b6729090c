"""Validate a base, and make the safe repairs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from failure_lessons import checks
from failure_lessons.base.store import Base
from failure_lessons.checks.baseline import new_findings
from failure_lessons.checks.findings import Finding
from failure_lessons.config.project import Project
from failure_lessons.errors import LessonsError


@dataclass(frozen=True)
class Checked:
    findings: Sequence[Finding]
    lessons: int
    #: How many more are in the baseline.
    known: int


def check(project: Project, paths: Sequence[str], *, staged: bool, strict: bool) -> Checked:
    base = Base.staged(project) if staged else Base.on_disk(project)
    found = checks.findings(base)
    fresh = found if strict else new_findings(base, found)
    if paths:
        chosen = [_in_repository(base, path) for path in paths]
        found, fresh = ([f for f in own if _concerns(base, f, chosen)] for own in (found, fresh))
    return Checked(fresh, len(base.lessons), len(found) - len(fresh))


def _in_repository(base: Base, typed: str) -> str:
    top = base.project.top
    for file in (top / base.project.cwd / typed, Path.cwd() / typed, top / typed):
        real = file.parent.resolve() / file.name if file.name not in ("", "..") else file.resolve()
        if real.is_relative_to(top):
            path = real.relative_to(top).as_posix()
            if path == "." or base.files.exists(path):
                return "" if path == "." else path
    raise LessonsError(f"{typed} is not in this repository. Give the path of a lesson file.")


def _concerns(base: Base, finding: Finding, chosen: Sequence[str]) -> bool:
    """Whether a finding is in one of these files, or about a lesson in one or linked to one."""
    own = [lesson for lesson in base.lessons if lesson.id == finding.lesson]
    paths = [finding.path, *(le.path for le in own), finding.subject.partition("::")[0]]
    return any(not c or f"{path}/".startswith(c + "/") for path in paths for c in chosen)
