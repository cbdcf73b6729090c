"""The options and the output of `lessons pattern`."""

from __future__ import annotations

import click

from failure_lessons.authoring.patterns import EXPOSED, FALSE_CONFIDENCE, USE_WHEN
from failure_lessons.cli import options
from failure_lessons.cli.changes import print_saved
from failure_lessons.commands.pattern import pattern
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode


@click.command("pattern")
@click.argument("title")
@click.option("--exposed", metavar="TEXT", help="The problem that the practice revealed.")
@click.option("--use-when", metavar="TEXT", help="When to use it.")
@click.option("--false-confidence", metavar="TEXT", help="When it gives false confidence.")
@click.option(
    "--lesson",
    "seen_in",
    multiple=True,
    metavar="ID",
    help="A lesson that it led to. Can be repeated.",
)
@options.in_project
@options.with_save_mode
def command(
    project: Project,
    title: str,
    exposed: str | None,
    use_when: str | None,
    false_confidence: str | None,
    seen_in: tuple[str, ...],
    as_json: bool,
    mode: Mode,
) -> None:
    """Record a testing or design practice that worked.

    It goes in Failure-lessons/testing-and-verification.md. If a practice with this TITLE is already
    there, only the parts that you give are changed.

    \b
    Example:
      lessons pattern 'Round-trip tests' --exposed 'A writer that dropped the BOM.'
    """
    texts = {EXPOSED: exposed, USE_WHEN: use_when, FALSE_CONFIDENCE: false_confidence}
    saved = pattern(project, title, texts, seen_in, mode)
    print_saved(saved, as_json)
