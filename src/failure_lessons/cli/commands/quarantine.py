"""The options and the output of `lessons quarantine`."""

from __future__ import annotations

import click

from failure_lessons.cli import options, verdicts
from failure_lessons.cli.changes import print_saved, print_saved_text
from failure_lessons.cli.completion import lesson_ids
from failure_lessons.cli.findings import print_findings
from failure_lessons.cli.output import say, say_json
from failure_lessons.commands.quarantine import Release, quarantine, release
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode


@click.command("quarantine")
@click.argument("name", metavar="ID", shell_complete=lesson_ids)
@click.option("--reason", metavar="TEXT", help="Why it is in doubt.")
@click.option(
    "--release",
    "put_back",
    is_flag=True,
    help="Release it, if it passes `lessons check` and `lessons verify`.",
)
@options.in_project
@options.runs_tests
@options.with_save_mode
def command(
    project: Project, name: str, reason: str | None, put_back: bool, as_json: bool, mode: Mode
) -> int:
    """Suspend a lesson that you doubt, or release it again.

    Until it is released, it is left out of the enforced rules, the exports and `lessons recall`.

    \b
    Examples:
      lessons quarantine empty-input --reason 'The rule misleads for streams.'
      lessons quarantine empty-input --release
    """
    if not put_back:
        saved = quarantine(project, name, reason, mode)
        print_saved(saved, as_json, "It is in quarantine.")
        return 0

    if reason:
        raise click.UsageError("give --reason or --release, not both")
    outcome = release(project, name, mode)
    if as_json:
        say_json(_release_as_json(outcome))
    else:
        _print_release(outcome)
    if outcome.saved is None:
        return 1
    return 0


def _release_as_json(outcome: Release) -> dict[str, object]:
    changes: dict[str, object] = {"created": [], "updated": [], "commit": None}
    if outcome.saved:
        changes = outcome.saved.as_json()
    return {
        **changes,
        "released": outcome.saved is not None,
        "results": [result.as_json() for result in outcome.results],
        "findings": [finding.as_json() for finding in outcome.errors],
    }


def _print_release(outcome: Release) -> None:
    verdicts.show(outcome.results)
    print_findings(outcome.errors, "text")
    if outcome.saved is None:
        say("It stays in quarantine.")
        return
    if not outcome.results:
        say("It has no fix and no test, so there was nothing to prove.")
    print_saved_text(outcome.saved, "Nothing to change.")
