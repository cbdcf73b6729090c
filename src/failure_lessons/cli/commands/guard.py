from __future__ import annotations

import os
from pathlib import Path

import click

from failure_lessons.api.guard import guard
from failure_lessons.checks.findings import ERROR
from failure_lessons.cli import options
from failure_lessons.cli.findings import print_findings
from failure_lessons.cli.output import counted, note
from failure_lessons.config.project import Project


@click.command("guard")
@click.option("--range", "span", metavar="A..B", help="Judge what B did since it forked from A.")
@click.option(
    "--expect-lesson", is_flag=True, help="With --range: warn of a fix that has no lesson."
)
@options.prints_findings
@options.anywhere
def command(start: Path, span: str | None, expect_lesson: bool, form: str, as_json: bool) -> int:
    """Stop a change that brings a known bug back, or deletes or skips its test.

    It judges what is staged, unless given a range. It runs no tests, and changes nothing.

    \b
    Example:
      lessons guard --range origin/main..HEAD
    """
    project = Project.containing(start)
    in_hook = project.repo.in_hook or "PRE_COMMIT" in os.environ
    span = _range_of_pre_commit() if span is None else span
    # One line of pre-commit's configuration serves both commits and pushes.
    if expect_lesson and span is None and not in_hook:
        raise click.UsageError("--expect-lesson goes with --range")
    guarded = guard(project, span, expect_lesson=expect_lesson)
    form = "json" if as_json else form
    print_findings(guarded.findings, form)
    errors = sum(finding.severity == ERROR for finding in guarded.findings)
    if guarded.unshown:
        more = counted(guarded.unshown, "more lesson")
        note(f"{more} on this code: see `lessons recall --path PATH`.")
    if form != "json" and not in_hook:
        files = counted(guarded.files, "staged file" if span is None else "changed file")
        warnings = counted(len(guarded.findings) - errors, "warning")
        note(f"{files}: {counted(errors, 'error')}, {warnings}.")
    return int(bool(errors))


def _range_of_pre_commit() -> str | None:
    ends = [os.environ.get(f"PRE_COMMIT_{end}_REF", "") for end in ("FROM", "TO")]
    return "..".join(ends) if all(ends) else None
