"""The options and the output of `lessons gate`."""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from failure_lessons.api.sensitive_view import without_sensitive_lessons
from failure_lessons.cli import ci, options
from failure_lessons.cli.gate.github import annotation_lines
from failure_lessons.cli.gate.markdown import markdown_of
from failure_lessons.cli.gate.review import review_of
from failure_lessons.cli.gate.sarif import sarif_of
from failure_lessons.cli.gate.text import print_review
from failure_lessons.cli.output import counted, note, say, say_json
from failure_lessons.commands.gate import GateOptions, gate
from failure_lessons.commands.gate_result import GateResult
from failure_lessons.store.project import Project


def _in_project_as_it_is(command: Callable[..., int | None]) -> Callable[..., int | None]:
    """Like `options.in_project`, but recover no unfinished write: that would change files."""

    @options.in_directory
    @functools.wraps(command)
    def wrapper(start: Path, **given: Any) -> int | None:
        return command(Project.containing(start), **given)

    return wrapper


@click.command("gate")
@click.argument("span", required=False, metavar="[RANGE]")
@click.option("--title", metavar="TEXT", help="The pull request's title, if it will be squashed.")
@click.option(
    "--all",
    "every_change",
    is_flag=True,
    help="Require a test for every change to the source, not only for fixes.",
)
@click.option("--strict", is_flag=True, help="Also fail a fix if no test needs some part of it.")
@options.in_shards
@options.in_parallel
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "github", "markdown", "sarif"]),
    default="text",
    help="The output format. github prints annotations and writes the job summary.",
)
@_in_project_as_it_is
@options.runs_tests
def command(
    project: Project,
    span: str | None,
    title: str | None,
    every_change: bool,
    strict: bool,
    shard: tuple[int, int],
    jobs: int,
    form: str,
    as_json: bool,
) -> int:
    """Fail a pull request unless each of its fixes has a test that catches the bug.

    It finds the bug fixes among the commits, and proves each as `lessons verify --fix` does. This
    runs the repository's code, and needs no lessons or setup. RANGE is BASE..HEAD. By default it is
    this branch since it left its base branch.

    To excuse a fix that cannot be tested, end its commit message with `No-Test: REASON`.

    If the project has lessons, it also runs `lessons check` and `lessons guard`, and proves the
    lessons that the change can affect.

    \b
    Examples:
      lessons gate
      lessons gate origin/main..HEAD --format github
    """
    how = GateOptions(title, every_change, strict, jobs, shard)
    gated = gate(project, span, how)
    if gated.uncommitted:
        files = counted(len(gated.uncommitted), "file")
        note(f"Checked HEAD, without the uncommitted changes to {files}.")
    if as_json:
        form = "json"
    # Many people can read the results of a pull request's jobs.
    _print(without_sensitive_lessons(gated), form)
    return int(not gated.passed)


def _print(gated: GateResult, form: str) -> None:
    """Print the result in the form that `--format` names."""
    review = review_of(gated)
    if form == "json":
        say_json(gated.as_json())
    elif form == "sarif":
        say_json(sarif_of(review))
    elif form == "markdown":
        say(markdown_of(review))
    elif form == "github":
        for line in annotation_lines(review):
            say(line)
        say(f"The gate {review.outcome}. {review.summary}")
        ci.add_to_job_summary(markdown_of(review))
    else:
        print_review(review)
