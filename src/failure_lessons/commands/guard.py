"""Judge a change against the lessons. It reads git's objects, and runs none of the code."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from failure_lessons.checks.severity import apply_severities
from failure_lessons.findings import ERROR, RULE_BROKEN, Finding
from failure_lessons.git.pushes import Push, pushed_range
from failure_lessons.guard.difference import Difference
from failure_lessons.guard.inspection import inspect_change
from failure_lessons.store.project import Project

_MAX_REMINDERS = 5


@dataclass(frozen=True)
class GuardResult:
    """What `guard` found."""

    findings: Sequence[Finding] = ()
    changed_files: int = 0
    #: How many more lessons are about the code that the change touches.
    hidden_reminders: int = 0

    @property
    def errors(self) -> int:
        """How many of the findings are errors."""
        return sum(finding.severity == ERROR for finding in self.findings)


def guard(
    project: Project, span: str | None = None, *, expect_lesson: bool = False, is_push: bool = False
) -> GuardResult:
    """Judge a range of commits, or what is staged if `span` is None."""
    difference = _change_to_judge(project, span)
    if difference is None or not difference.changes:
        return GuardResult()

    inspection = inspect_change(difference, is_push=is_push)
    findings = list(inspection.problems)
    findings += _errors_against_new_lessons(difference, inspection.problems)
    findings += inspection.reminders[:_MAX_REMINDERS]
    if expect_lesson:
        from failure_lessons.guard.missing_lesson import missing_lesson_findings

        findings += apply_severities(difference.lessons_after, missing_lesson_findings(difference))
    findings.sort(key=lambda finding: finding.severity != ERROR)
    hidden_reminders = inspection.reminders[_MAX_REMINDERS:]
    return GuardResult(findings, len(difference.changes), len(hidden_reminders))


def guard_pushes(project: Project, pushes: Sequence[Push], *, expect_lesson: bool) -> GuardResult:
    """Judge what each ref brings to the remote, whichever branch is checked out."""
    spans = []
    for push in pushes:
        span = pushed_range(project.repo.git, push)
        if span and span not in spans:
            spans.append(span)

    findings: list[Finding] = []
    changed_files = 0
    hidden_reminders = 0
    for span in spans:
        result = guard(project, span, expect_lesson=expect_lesson, is_push=True)
        for finding in result.findings:
            if finding not in findings:
                findings.append(finding)
        changed_files += result.changed_files
        hidden_reminders += result.hidden_reminders
    return GuardResult(findings, changed_files, hidden_reminders)


def _change_to_judge(project: Project, span: str | None) -> Difference | None:
    """Return the change, or None for a repository's first commit and for our own commits."""
    if span is not None:
        return Difference.of_range(project, span)
    head = project.repo.head()
    if not head or project.repo.in_our_commit:
        return None
    return Difference.staged(project, head)


def _errors_against_new_lessons(difference: Difference, known: Sequence[Finding]) -> list[Finding]:
    """Judge the rest of a range against each lesson that was learned within it.

    A fix that is made and undone within a range does not show between the range's two ends.
    """
    reported = {(finding.code, finding.lesson) for finding in known}
    errors = []
    for commit, new_patches in difference.new_patches_by_commit().items():
        later = difference.since(commit)
        if not later.changes:
            continue
        for finding in inspect_change(later).problems:
            # A lesson's further patches have a number after this stem.
            stem = difference.project.defect_path(finding.lesson or "").removesuffix(".patch")
            is_new_lesson = any(patch.startswith(stem) for patch in new_patches)
            key = (finding.code, finding.lesson)
            if finding.code == RULE_BROKEN:
                continue  # new code shows between the two ends
            if finding.severity == ERROR and is_new_lesson and key not in reported:
                reported.add(key)
                errors.append(finding)
    return errors
