from __future__ import annotations

from collections.abc import Sequence

import click

from failure_lessons.api.check import check
from failure_lessons.checks.findings import ERROR, Finding
from failure_lessons.cli import options
from failure_lessons.cli.ci import annotation
from failure_lessons.cli.output import counted, note, say, say_json, styled
from failure_lessons.config.project import Project


@click.command("check")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--staged", is_flag=True, help="Judge what is staged, as a commit hook always does.")
@click.option("--fix", is_flag=True, help="Make the safe repairs first, without committing.")
@click.option("--strict", is_flag=True, help="Ignore the baseline.")
@click.option("--quiet", is_flag=True, help="Print errors only.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "github"]),
    default="text",
    help="github prints annotations.",
)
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
    """Validate the lessons and the index. It never runs the project's code.

    \b
    Example:
      lessons check --staged
    """
    if fix:
        from failure_lessons.api.upkeep import repair
        from failure_lessons.cli.changes import tell_text

        tell_text(repair(project), "Nothing to repair.", err=True)
    staged = staged or (project.repo.hook_index is not None and not fix)
    checked = check(project, paths, staged=staged, strict=strict)
    errors = [finding for finding in checked.findings if finding.severity == ERROR]
    form = "json" if as_json else form
    print_findings(errors if quiet else checked.findings, form)
    if form != "json" and not quiet:
        counts = (checked.lessons, len(errors), len(checked.findings) - len(errors))
        lessons, *found = map(counted, counts, ("lesson", "error", "warning"))
        known = f"; {checked.known} more in the baseline" if checked.known else ""
        note(f"{lessons}: {', '.join(found)}{known}.")
    return int(bool(errors))


def print_findings(findings: Sequence[Finding], form: str) -> None:
    if form == "json":
        say_json({"findings": [finding.as_json() for finding in findings]})
        return
    for f in findings:
        if form == "github":
            say(annotation(f.severity, f.path, f.line, f.code, f.message))
        else:
            code = styled(f.code, "red" if f.severity == ERROR else "yellow")
            say(f"{f.path}:{f.line}: ", code, f" {f.message}", " (warning)" * (f.severity != ERROR))
