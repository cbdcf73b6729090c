"""The options and the output of `lessons recall`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from failure_lessons import limits
from failure_lessons.cli import options
from failure_lessons.cli.output import counted, note, say, say_exactly, say_json, say_table
from failure_lessons.commands.recall import (
    BUDGET,
    LIMIT,
    MODEL,
    SHORTEN_QUERY,
    RecallResult,
    Semantic,
    recall,
    run_suite,
)
from failure_lessons.commands.recovery import recover
from failure_lessons.store.project import Project

if TYPE_CHECKING:
    from failure_lessons.recall.suite import ExampleResult, SuiteReport

_COUNT = click.IntRange(0)


@click.command("recall")
@click.argument("query", nargs=-1)
@click.option(
    "--path",
    "paths",
    multiple=True,
    metavar="PATH",
    help="Find lessons about this file or folder. Can be repeated.",
)
@click.option(
    "--changed",
    is_flag=True,
    help="Find lessons about the files changed on this branch, committed or not.",
)
@click.option(
    "--budget",
    type=_COUNT,
    default=BUDGET,
    metavar="CHARS",
    help=f"Print at most this many characters. Default: {BUDGET}.",
)
@click.option(
    "--limit",
    type=_COUNT,
    default=LIMIT,
    metavar="N",
    help=f"Print at most N lessons. Default: {LIMIT}.",
)
@click.option(
    "--semantic", is_flag=True, help="Rank by meaning too. The first use downloads a model (24 MB)."
)
@click.option(
    "--model",
    metavar="NAME",
    help=f"The model for --semantic, as a folder or a Hugging Face name. Default: {MODEL}.",
)
@click.option("--explain", is_flag=True, help="Say why each lesson was chosen or skipped.")
@click.option(
    "--suite", metavar="FILE", help="Run the example queries in FILE, and score the results."
)
@options.in_directory
def command(
    start: Path,
    query: tuple[str, ...],
    paths: tuple[str, ...],
    changed: bool,
    budget: int,
    limit: int,
    semantic: bool,
    model: str | None,
    explain: bool,
    suite: str | None,
    as_json: bool,
) -> int:
    """Search the lessons for a task, an error message or a file.

    It prints a short summary of the few lessons that match best. If QUERY is -, it is read from
    standard input.

    \b
    Examples:
      lessons recall retry a failed upload
      lessons recall --path src/upload.py
      pytest 2>&1 | lessons recall -
    """
    has_question = bool(query or paths or changed)
    if suite is None and not has_question:
        raise click.UsageError("give a query, --path or --changed")
    if suite is not None and (has_question or explain):
        raise click.UsageError("--suite takes no query, --path, --changed or --explain")
    if model is not None and not semantic:
        raise click.UsageError("--model needs --semantic")
    by_meaning = None
    if semantic:
        by_meaning = Semantic(model or MODEL, note)
    project = Project.containing(start)
    recover(project.repo)
    if suite is not None:
        return _try_suite(project, suite, limit, budget, by_meaning, as_json)

    text = _query_text(query)
    result = recall(
        project,
        text,
        paths=paths,
        changed=changed,
        limit=limit,
        budget=budget,
        explain=explain,
        semantic=by_meaning,
    )
    for path, why in result.unreadable.items():
        note(f"{path} is left out: {why}.")
    if as_json:
        say_json(result.as_json())
    elif explain:
        _print_explanation(result)
    else:
        _print_summaries(result, budget)
    return 0


def _query_text(arguments: tuple[str, ...]) -> str:
    """Return the arguments as one text, with standard input in place of ``-``."""
    words = []
    for argument in arguments:
        if argument != "-":
            words.append(argument)
        elif sys.stdin:
            data = options.read_standard_input(limits.DOCUMENT, "the query", SHORTEN_QUERY)
            words.append(data.decode("utf-8-sig", "replace"))
    return " ".join(words)


def _print_summaries(result: RecallResult, budget: int) -> None:
    if result.text:
        # Even the final newline must fit in the budget.
        say_exactly(f"{result.text}\n"[:budget])
    if result.dropped and not result.text.endswith(" left out)"):
        note(f"{counted(result.dropped, 'lesson')} left out. Raise --budget or --limit.")
    elif not result.text:
        note("No lesson matches.")


def _print_explanation(result: RecallResult) -> None:
    rows = []
    for match in result.results:
        rows.append(("loaded", match.id, f"{match.score:.2f}: {match.reason}"))
    for lesson in result.skipped or ():
        rows.append(("skipped", lesson.id, lesson.reason))
    say_table(rows)
    if not rows:
        note("No lessons yet. After a fix, run `lessons learn`.")


def _try_suite(
    project: Project, file: str, limit: int, budget: int, semantic: Semantic | None, as_json: bool
) -> int:
    """Run the examples in a file, print how they came out, and return the exit code."""
    name = file
    if file == "-":
        name = "standard input"
    data = options.read_file(project, file, limits.DOCUMENT, "Split it.")
    report = run_suite(project, data, name, limit=limit, budget=budget, semantic=semantic)
    if as_json:
        say_json(report.as_json())
    else:
        _print_report(report)
    return int(bool(report.failed))


def _print_report(report: SuiteReport) -> None:
    for result in report.failed:
        say(_describe_failure(result))
    passed = len(report.results) - len(report.failed)
    examples = counted(len(report.results), "example")
    scores = f"Precision {_share(report.precision)}, recall {_share(report.recall)}"
    say(f"{passed} of {examples} passed. {scores}.")


def _describe_failure(result: ExampleResult) -> str:
    example = result.example
    named = ", ".join(example.lessons) or "any lesson"
    recalled = ", ".join(result.recalled) or "nothing"
    if example.should_load:
        return f"Example {example.id} should load {named}, and loads {recalled}."
    return f"Example {example.id} should not load {named}, and loads {recalled}."


def _share(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.2f}"
