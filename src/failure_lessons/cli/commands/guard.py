"""`lessons guard`: judge what is staged, a range of commits, or a push."""

from __future__ import annotations

import os
import sys
from pathlib import Path

import click

from failure_lessons import limits
from failure_lessons.cli import options
from failure_lessons.cli.findings import print_findings
from failure_lessons.cli.output import counted, note
from failure_lessons.commands.guard import GuardResult, guard, guard_pushes
from failure_lessons.git.process import decode
from failure_lessons.git.pushes import Push, push_under_pre_commit, read_pushes
from failure_lessons.store.project import Project

_NOTHING_STAGED = (
    "No change is staged, so nothing was checked. Check commits with `lessons guard "
    "--range A..B`, a push with --pre-push, or the code as it is with `lessons verify`."
)
_NOTHING_PUSHED = "Standard input names no commit to push, so nothing was checked."


@click.command("guard")
@click.option(
    "--range", "span", metavar="A..B", help="Check the changes on B since it branched from A."
)
@click.option(
    "--pre-push",
    "remote",
    metavar="REMOTE",
    help="In a pre-push hook, check the commits that go to REMOTE.",
)
@click.option(
    "--expect-lesson", is_flag=True, help="With --range, warn about a fix that has no lesson."
)
@options.prints_findings
@options.in_directory
def command(
    start: Path, span: str | None, remote: str | None, expect_lesson: bool, form: str, as_json: bool
) -> int:
    """Stop a change that brings a known bug back, or deletes or skips a lesson's test.

    It compares the staged changes, or a range of commits, with the bugs that the lessons record. It
    also reports new code that matches a lesson's detector (see `lessons link`). It runs no tests,
    and changes nothing. `lessons init --hooks` runs it on every commit.

    \b
    Examples:
      lessons guard
      lessons guard --range origin/main..HEAD
    """
    if remote is not None and span is not None:
        raise click.UsageError("give --range or --pre-push, not both")
    project = Project.containing(start)
    pushes = None
    if span is None:
        pushes = _pushes(remote)
        span = _range_of_pre_commit()
    is_staged = span is None and pushes is None
    in_hook = project.repo.in_hook
    # One line of pre-commit's configuration serves both commits and pushes.
    if expect_lesson and is_staged and not (in_hook or "PRE_COMMIT" in os.environ):
        raise click.UsageError("--expect-lesson needs --range")

    if pushes is None:
        result = guard(project, span, expect_lesson=expect_lesson)
    else:
        result = guard_pushes(project, pushes, expect_lesson=expect_lesson)

    if as_json:
        form = "json"
    print_findings(result.findings, form)
    if result.hidden_reminders:
        more = counted(result.hidden_reminders, "more lesson")
        note(f"{more} on this code: see `lessons recall --path PATH`.")
    if is_staged and not result.changed_files:
        if not in_hook:  # in a hook, it is the commit itself that changes nothing
            note(_NOTHING_STAGED)
    elif pushes == []:
        note(_NOTHING_PUSHED)
    elif form != "json" and not in_hook:
        note(_summary(result, is_staged=is_staged))
    return int(result.errors > 0)


def _pushes(remote: str | None) -> list[Push] | None:
    """Return what is being pushed, or None if this is not run for a push."""
    if push := push_under_pre_commit():
        return [push]
    if remote is None:
        return None
    if sys.stdin.isatty():
        raise click.UsageError(
            "--pre-push works only in git's pre-push hook; elsewhere, use --range"
        )
    refs = limits.OUTPUT.read_stream(sys.stdin.buffer, "standard input", "Push fewer refs at once.")
    return read_pushes(remote, decode(refs))


def _range_of_pre_commit() -> str | None:
    """Return the range of `pre-commit run --from-ref A --to-ref B`, if that is what runs us."""
    start = os.environ.get("PRE_COMMIT_FROM_REF")
    end = os.environ.get("PRE_COMMIT_TO_REF")
    if start and end:
        return f"{start}..{end}"
    return None


def _summary(result: GuardResult, *, is_staged: bool) -> str:
    """Return one line that says how much was judged, and what was found."""
    noun = "changed file"
    if is_staged:
        noun = "staged file"
    files = counted(result.changed_files, noun)
    errors = counted(result.errors, "error")
    warnings = counted(len(result.findings) - result.errors, "warning")
    return f"{files}: {errors}, {warnings}."
