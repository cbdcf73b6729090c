"""The command line of `lessons prove`."""

from __future__ import annotations

import click

from failure_lessons.cli import options
from failure_lessons.cli.output import say, say_json, styled
from failure_lessons.cli.siblings import print_leads
from failure_lessons.cli.verdicts import show_result
from failure_lessons.commands.prove import ProvenChange, prove_change
from failure_lessons.store.lesson import Verdict
from failure_lessons.store.project import Project


@click.command("prove")
@options.names_tests
@options.in_project
@options.runs_tests
def command(project: Project, tests: tuple[str, ...], as_json: bool) -> int:
    """Prove your uncommitted fix, and say what is left to do.

    In a temporary copy, its tests must pass, fail with the fix taken out, and pass again. It also
    lists the parts of the fix that no test needs, and other places that may have the same mistake.
    This runs the repository's code, and writes nothing to the work tree or the git directory.

    \b
    Examples:
      lessons prove
      lessons prove --test tests/test_stats.py::test_empty
    """
    proven = prove_change(project, tests)
    if as_json:
        say_json(proven.as_json())
    else:
        _show(proven)
    return int(proven.result.verdict is not Verdict.PROVEN)


def _show(proven: ProvenChange) -> None:
    show_result(proven.result, "The uncommitted change")
    if proven.leads.siblings:
        say(styled("The same mistake may be here too", bold=True))
        print_leads(proven.leads, "  ")
    if proven.leads.more:
        say(f"  {proven.leads.more} more: lessons siblings --fix WORKTREE --limit 50")
    say(f"Next: {proven.advice}")
