"""The options and the output of `lessons audit`."""

from __future__ import annotations

import click

from failure_lessons.cli import options
from failure_lessons.cli.changes import print_saved_text
from failure_lessons.cli.findings import print_findings
from failure_lessons.cli.output import counted, note, say_json
from failure_lessons.commands.audit import AuditResult, audit
from failure_lessons.findings import ERROR
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode


@click.command("audit")
@click.option(
    "--fix", is_flag=True, help="First update the links to code and tests that moved, and commit."
)
@options.in_project
@options.with_save_mode
def command(project: Project, fix: bool, as_json: bool, mode: Mode) -> int:
    """Find lessons that are out of date, and say which command fixes each.

    It looks for code that has moved, proofs that no longer hold, duplicates and expired lessons. It
    runs no tests: it reads the recorded verdicts, the stored patches and git's history.

    \b
    Examples:
      lessons audit
      lessons audit --fix
    """
    result = audit(project, mode, fix=fix)
    findings = [found.finding for found in result.findings]
    errors = [finding for finding in findings if finding.severity == ERROR]
    if as_json:
        say_json(_as_json(result))
    else:
        if result.saved:
            print_saved_text(result.saved, "Nothing has moved.", err=True)
        print_findings(findings, "text")
        _print_summary(result, len(errors))
    return int(bool(errors))


def _as_json(result: AuditResult) -> dict[str, object]:
    findings = [found.as_json() for found in result.findings]
    output: dict[str, object] = {"findings": findings, "log": result.event_counts}
    if result.saved:
        output.update(result.saved.as_json())
    return output


def _print_summary(result: AuditResult, error_count: int) -> None:
    lessons = counted(result.lesson_count, "lesson")
    errors = counted(error_count, "error")
    warnings = counted(len(result.findings) - error_count, "warning")
    note(f"{lessons}, {result.enforced_count} enforced: {errors}, {warnings}.")
    events = []
    for event, count in result.event_counts.items():
        if count:
            events.append(f"{count} {event}")
    if events:
        note(f"In this clone: {', '.join(events)}.")
