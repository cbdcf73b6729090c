"""The options and the output of `lessons verify`."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import click

from failure_lessons.cli import ci, options, verdicts
from failure_lessons.cli.changes import print_saved_text
from failure_lessons.cli.completion import lesson_ids
from failure_lessons.cli.output import counted, note, say, say_json
from failure_lessons.commands.selection import Selection
from failure_lessons.commands.verified import Verification
from failure_lessons.commands.verify import VerifyOptions, verify_fix, verify_lessons
from failure_lessons.fixes.fix import WORKTREE
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode


def _judges_a_commit(command: Callable[..., int | None]) -> Callable[..., int | None]:
    """Add `--commit`. In pre-commit's pre-push hook, it defaults to what is being pushed."""

    @click.option(
        "--commit",
        metavar="REV",
        # pre-commit gives only the branch when a push holds the first commit.
        envvar=("PRE_COMMIT_TO_REF", "PRE_COMMIT_LOCAL_BRANCH"),
        help="Use this commit and its lessons instead of HEAD.",
    )
    @functools.wraps(command)
    def wrapper(project: Project, commit: str | None, **given: Any) -> int | None:
        if commit is None:
            return command(project, **given)
        if given["record"] or given["fix"] == WORKTREE:
            raise click.UsageError("--commit cannot be used with --record or --fix WORKTREE")
        return command(project.at_commit(commit), **given)

    return wrapper


@click.command("verify")
@click.argument("names", nargs=-1, metavar="[ID]...", shell_complete=lesson_ids)
@click.option(
    "--fix",
    metavar="REV|RANGE",
    help="Prove each fix in these commits. WORKTREE means your uncommitted changes.",
)
@options.names_tests
@click.option("--record", is_flag=True, help="Write the verdicts into the lessons, and commit.")
@click.option(
    "--strict",
    is_flag=True,
    help="Also fail if a lesson is unlinked or proven only on old code, or if there are none.",
)
@click.option(
    "--hunks", is_flag=True, help="Revert each part of the fix alone, however many there are."
)
@click.option("--explain", is_flag=True, help="Show what was reverted, and each command's output.")
@click.option(
    "--keep", is_flag=True, help="Keep a copy with the bug in it, so that you can rerun the test."
)
@click.option(
    "--changed-since",
    metavar="REF",
    help="Prove only the lessons that the changes since REF can affect.",
)
@options.in_shards
@options.in_parallel
@click.option("--no-cache", is_flag=True, help="Run the tests even if nothing has changed.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "markdown", "junit", "github"]),
    default="text",
    help="The output format. github prints annotations and writes the job summary.",
)
@options.in_project
@_judges_a_commit
@options.runs_tests
@options.with_save_mode
def command(
    project: Project,
    names: tuple[str, ...],
    fix: str | None,
    tests: tuple[str, ...],
    record: bool,
    strict: bool,
    hunks: bool,
    explain: bool,
    keep: bool,
    changed_since: str | None,
    shard: tuple[int, int],
    jobs: int,
    no_cache: bool,
    form: str,
    as_json: bool,
    mode: Mode,
) -> int:
    """Prove that a regression test fails when its fix is taken out.

    With --fix, it proves the fix in the commits that you name, and needs no lessons or setup.
    Without it, it proves the lessons with these IDs, or all of them.

    The tests run in a temporary copy of the repository: with the fix, with the bug put back, and
    with the fix again. This runs the repository's code, and leaves your files as they are.

    The verdict is `proven` if a test fails only with the bug back, `vacuous` if the tests pass even
    then, `failing` if a test fails with the fix, `inconclusive` if the runs cannot tell, and
    `unlinked` if there is no test or no fix to try.

    \b
    Examples:
      lessons verify --fix HEAD        # the last commit
      lessons verify --fix main..HEAD  # each fix on this branch
      lessons verify --fix WORKTREE    # your uncommitted changes
      lessons verify                   # every lesson
    """
    if fix is None and tests:
        raise click.UsageError("--test needs --fix")
    if fix is not None and (names or record or changed_since or shard != options.NO_SHARD):
        raise click.UsageError(
            "--fix cannot be used with an ID, --record, --changed-since or --shard"
        )
    if as_json:
        form = "json"
    if (explain or keep) and form not in ("text", "json"):
        raise click.UsageError("--explain and --keep need text or JSON output")
    record_mode = None
    if record:
        record_mode = mode

    how = VerifyOptions(strict, hunks, jobs, use_cache=not no_cache, explain=explain, keep=keep)
    if fix is not None:
        verification = verify_fix(project, fix, tests, how)
    else:
        selection = Selection(names, changed_since, shard)
        verification = verify_lessons(project, selection, how, record_mode)

    _print_notes(project, verification, form)
    _print_results(verification, form)
    if verification.unrecorded:
        raise verification.unrecorded
    if verification.saved:
        print_saved_text(
            verification.saved, "The recorded verdicts are up to date.", err=form != "text"
        )
    if verification.unreadable or (strict and verification.is_empty):
        return 1
    return int(any(verified.fails for verified in verification.results))


def _print_notes(project: Project, verification: Verification, form: str) -> None:
    """Say what was left out of the verdicts."""
    for path, why in verification.unreadable.items():
        note(f"{path}: {why}.")
        if form == "github":
            say(ci.annotation("error", path, 1, "unreadable", why))
    if verification.is_empty and not verification.unreadable:
        note(f"There are no lessons in {project.directory}/, so nothing was verified.")
    for left_out in verification.left_out:
        note(f"Left out: {left_out}")
    if verification.uncommitted:
        files = counted(len(verification.uncommitted), "file")
        note(f"Checked HEAD, without the uncommitted changes to {files} (see --fix WORKTREE).")


def _print_results(verification: Verification, form: str) -> None:
    """Print the verdicts in the form that `--format` names."""
    results, unreadable = verification.results, verification.unreadable
    if form == "json":
        data: dict[str, object] = {"results": [verified.as_json() for verified in results]}
        if verification.left_out:
            data["left_out"] = [left_out.as_json() for left_out in verification.left_out]
        say_json(data)
    elif form == "markdown":
        say(ci.job_summary(results, unreadable))
    elif form == "junit":
        say(ci.junit_xml(results, unreadable))
    elif form == "github":
        for line in (*ci.verdict_annotations(results), verdicts.tally(results)):
            say(line)
        ci.add_to_job_summary(ci.job_summary(results, unreadable))
    elif results:
        verdicts.show(results)
    else:
        say(verdicts.tally(results))
