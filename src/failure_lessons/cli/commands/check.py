"""The options and the output of `lessons check`."""

from __future__ import annotations

import click

from failure_lessons.cli import options
from failure_lessons.cli.findings import print_findings
from failure_lessons.cli.output import counted, note
from failure_lessons.commands.check import CheckResult, check
from failure_lessons.errors import UnreadablePageError
from failure_lessons.findings import ERROR
from failure_lessons.store.project import Project


@click.command("check")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option(
    "--staged", is_flag=True, help="Check the staged files, as it always does in a commit hook."
)
@click.option("--fix", is_flag=True, help="Make the safe repairs first, without committing.")
@click.option(
    "--strict",
    is_flag=True,
    help="Also report the old problems in the baseline, and fail if there are no lessons.",
)
@click.option("--quiet", is_flag=True, help="Print errors only.")
@options.prints_findings
@options.in_project
def command(
    project: Project,
    paths: tuple[str, ...],
    staged: bool,
    fix: bool,
    strict: bool,
    quiet: bool,
    form: str,
    as_json: bool,
) -> int:
    """Check that the lessons are complete, and that their links and index are right.

    It reports such problems as a missing section, a secret, or a linked test that no longer exists,
    and exits with 1 if any is an error. It never runs the project's code. Give PATH to check only
    some lesson files.

    \b
    Examples:
      lessons check
      lessons check --fix
    """
    if fix:
        _repair(project)
    elif project.repo.hook_index is not None:
        staged = True
    if as_json:
        form = "json"

    result = check(project, paths, staged=staged, strict=strict)
    errors = [finding for finding in result.findings if finding.severity == ERROR]
    if quiet:
        print_findings(errors, form)
    else:
        print_findings(result.findings, form)
        if not (result.lesson_count or result.findings):
            note(f"There are no lessons in {project.directory}/, so nothing was checked.")
        elif form != "json":
            note(_summary(result, len(errors)))
    return int(bool(errors))


def _repair(project: Project) -> None:
    """Make the safe repairs, and say what they were."""
    from failure_lessons.cli.changes import print_saved_text
    from failure_lessons.commands.check_fix import repair

    try:
        print_saved_text(repair(project), "Nothing to repair.", err=True)
    except UnreadablePageError:  # the findings will name the page
        note("Nothing was repaired, since a page cannot be read.")


def _summary(result: CheckResult, error_count: int) -> str:
    """Return a line such as ``12 lessons: 1 error, 0 warnings.``"""
    lessons = counted(result.lesson_count, "lesson")
    errors = counted(error_count, "error")
    warnings = counted(len(result.findings) - error_count, "warning")
    summary = f"{lessons}: {errors}, {warnings}"
    if result.baseline_count:
        summary += f"; {result.baseline_count} more in the baseline"
    return summary + "."
