"""`lessons mine`: its options, and its result as JSON. cli/mining.py prints it for a person."""

from __future__ import annotations

import click

from failure_lessons.cli import mining, options
from failure_lessons.cli.drafts import draft_in_brief
from failure_lessons.cli.output import note, say_json
from failure_lessons.commands.mine import MineOptions, MineResult, draft_lessons, mine
from failure_lessons.commands.new_drafts import DraftResults
from failure_lessons.mining.results import MinedFix
from failure_lessons.store.project import Project


@click.command("mine")
@click.argument("revision", required=False, metavar="[RANGE]")
@click.option(
    "--limit",
    type=click.IntRange(1),
    metavar="N",
    help=f"Try the newest N fixes. Default: {mining.DEFAULT_LIMIT}, or all with RANGE or --list.",
)
@click.option("--list", "only_list", is_flag=True, help="List the fixes, and run nothing.")
@click.option("--untested", is_flag=True, help="Also show the fixes that came with no test.")
@click.option("--drafts", is_flag=True, help="Save a draft lesson for each fix shown.")
@options.in_parallel
@click.option("--no-cache", is_flag=True, help="Prove again what an earlier run has proven.")
@options.in_project
@options.runs_tests
def command(
    project: Project,
    revision: str | None,
    limit: int | None,
    only_list: bool,
    untested: bool,
    drafts: bool,
    jobs: int,
    no_cache: bool,
    as_json: bool,
) -> int:
    """Find past bug fixes in the history, and show which still have a test that catches the bug.

    Each fix is taken out in a temporary copy and its tests are run, so this runs the repository's
    code. It needs no lessons or setup. RANGE is OLDER..NEWER, or one revision for all of its
    history. If you interrupt it, the next run continues where it stopped.

    \b
    Examples:
      lessons mine
      lessons mine v2.0..HEAD --drafts
      lessons mine --list --untested
    """
    if limit is None and revision is None and not only_list:
        limit = mining.DEFAULT_LIMIT
    mine_options = MineOptions(
        revision, limit, prove=not only_list, untested=untested, jobs=jobs, use_cache=not no_cache
    )
    result = mine(project, mine_options, mining.ProgressPrinter())
    drafted = None
    if drafts and not result.stopped_by:
        drafted = draft_lessons(project, result.fixes)

    interrupted = isinstance(result.stopped_by, KeyboardInterrupt)
    if as_json:
        say_json(_result_as_json(result, drafted))
    elif interrupted or not result.stopped_by:
        mining.show_result(result, mine_options, drafted, _test_flags())
    if interrupted:
        note("lessons: interrupted. Run the same command to go on from here.")
        return 130
    if result.stopped_by:
        raise result.stopped_by
    return 0


def _test_flags() -> list[str]:
    """Return the flags on how to run tests that were given, for suggested commands to repeat."""
    given = click.get_current_context().params
    return [f"--{name}={given[name]}" for name in ("python", "timeout") if given[name]]


def _result_as_json(result: MineResult, drafted: DraftResults | None) -> dict[str, object]:
    drafts = []
    if drafted:
        drafts = [*drafted.drafts, *drafted.waiting]
    return {
        "candidates": list(map(_fix_as_json, result.fixes)),
        "left": result.left,
        "untested": result.untested_count,
        "doubtful": [mined.candidate.revision for mined in result.doubtful],
        "drafts": list(map(draft_in_brief, drafts)),
    }


def _fix_as_json(mined: MinedFix) -> dict[str, object]:
    candidate = mined.candidate
    return {
        "fix": candidate.revision,
        "commits": [record.commit.oid for record in candidate.records],
        "subject": mined.subject,
        "verdict": mined.verdict,
        "at": mined.at,
        "reason": mined.reason,
        "guarded": mined.guarded,
        "date": candidate.main_record.day,
        "found_by": candidate.clue,
        "tests": [*mined.tests, *mined.deleted],
        "lesson": mined.lesson,
        "detail": mined.detail or None,
        "next": mined.next_step(candidate.label),
        "cached": mined.cached,
    }
