"""The options that commands share, and the files that options name.

Most of these decorators add some flags, and hand the command one ready value in their place:

    @click.command("retire")
    @options.in_project      # -C and --json
    @options.with_save_mode  # --dry-run and --no-commit
    def command(project: Project, mode: Mode, as_json: bool) -> None: ...

`--help` loads this module, so what only a running command needs is imported where it is used.
"""

from __future__ import annotations

import functools
import math
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from failure_lessons import limits
from failure_lessons.cli.output import say_exactly
from failure_lessons.cli.progress import showing_progress
from failure_lessons.commands.recovery import recover
from failure_lessons.errors import LessonsError, next_step
from failure_lessons.progress import pause_progress, report_step

if TYPE_CHECKING:
    from failure_lessons.store.project import Project

_Command = TypeVar("_Command", bound=Callable[..., Any])
#: A command's function. It returns the exit code, where None stands for 0.
_Callback = Callable[..., int | None]
_MAX_DEFAULT_JOBS = 4
NO_SHARD = (1, 1)
#: What every command is doing, until it reports something else.
_FIRST_STEP = "reading the repository"
#: The answers that have a flag of their own, by the names of their parameters.
_ANSWER_FLAGS = ("title", "rule", "topic", "failure_class", "system")


def in_directory(command: _Callback) -> _Callback:
    """Add `-C` and `--json`, pass the command its starting directory first, and show progress."""

    @click.option("-C", "directory", type=Path, metavar="DIR", help="Run as if started in DIR.")
    @click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
    @functools.wraps(command)
    def wrapper(directory: Path | None, **options: Any) -> int | None:
        # As with git, a -C after the command's name is relative to one before it.
        outer_directory = click.get_current_context().obj
        start = Path(outer_directory or ".", directory or ".")
        with showing_progress(quiet=options.get("quiet", False)):
            report_step(_FIRST_STEP)
            return command(start, **options)

    return wrapper


def in_project(command: _Callback) -> _Callback:
    """Add `-C` and `--json`, and pass the command its project first.

    A write that an earlier command left unfinished is recovered before the command starts.
    """

    @in_directory
    @functools.wraps(command)
    def wrapper(start: Path, **options: Any) -> int | None:
        from failure_lessons.store.project import Project

        project = Project.containing(start)
        recover(project.repo)
        return command(project, **options)

    return wrapper


def runs_tests(command: _Callback) -> _Callback:
    """Add `--python` and `--timeout`, and put them in the settings of the command's project."""

    @click.option(
        "--python",
        metavar="PATH",
        help="The Python, or the virtual environment, that runs the project's tests.",
    )
    @click.option(
        "--timeout",
        type=click.FloatRange(0, 10**6, min_open=True),
        callback=_refuse_nan,
        metavar="SECONDS",
        help="The time limit for each run of the tests.",
    )
    @functools.wraps(command)
    def wrapper(
        project: Project, python: str | None, timeout: float | None, **options: Any
    ) -> int | None:
        return command(project.testing_with(python, timeout), **options)

    return wrapper


def _refuse_nan(context: click.Context, option: click.Option, value: float | None) -> float | None:
    """Refuse `nan`. No comparison holds for it, so click finds it outside no range."""
    if value is not None and math.isnan(value):
        raise click.BadParameter("nan is not a number of seconds")
    return value


def with_save_mode(command: _Callback) -> _Callback:
    """Add `--dry-run` and `--no-commit`, and pass them on as `mode`."""

    @click.option("--dry-run", is_flag=True, help="Show the changes, and write nothing.")
    @click.option("--no-commit", is_flag=True, help="Write the files, and do not commit.")
    @functools.wraps(command)
    def wrapper(*arguments: Any, dry_run: bool, no_commit: bool, **options: Any) -> int | None:
        from failure_lessons.store.saved import Mode

        if dry_run:
            mode = Mode.DRY_RUN
        elif no_commit:
            mode = Mode.WRITE
        else:
            mode = Mode.COMMIT
        return command(*arguments, mode=mode, **options)

    return wrapper


def takes_answers(command: _Callback) -> _Callback:
    """Add the flags for the author's judgement, and pass it on as `answers`."""

    @click.option(
        "--title", metavar="TEXT", help="The lesson's title: what went wrong, in a few words."
    )
    @click.option(
        "--rule", metavar="TEXT", help="The rule that prevents the bug, as 'When ..., do ...'."
    )
    @click.option("--topic", metavar="NAME", help="The topic file to put the lesson in.")
    @click.option(
        "--class", "failure_class", metavar="TEXT", help="The kind of bug, such as 'Off by one'."
    )
    @click.option("--system", metavar="TEXT", help="The part of the project that failed.")
    @sets_parts
    @click.option(
        "--answers",
        metavar="FILE",
        help="Read the answers from a JSON file, or - for standard input.",
    )
    @names_tests
    @click.option("--no-input", is_flag=True, help="Ask nothing, even on a terminal.")
    @functools.wraps(command)
    def wrapper(
        project: Project,
        sets: tuple[str, ...],
        answers: str | None,
        tests: tuple[str, ...],
        **options: Any,
    ) -> int | None:
        from failure_lessons.authoring.answers import Answers, from_json, parse_assignments

        flags = list(parse_assignments(sets))
        for name in _ANSWER_FLAGS:
            flags.append((name, options.pop(name)))
        given = Answers.given("flags", flags, tests).stated()
        if answers is not None:
            source = answers
            if answers == "-":
                source = "standard input"
            data = read_file(project, answers, limits.SETTINGS, "Shorten the answers.")
            from_file = from_json(data, source)
            given = from_file | given
        return command(project, answers=given, **options)

    return wrapper


def read_file(project: Project, named: str, limit: limits.Limit, next_step: str) -> bytes:
    """Read a file named on the command line; `-` is standard input.

    It is looked for in the directory of -C, and then in the current one. `next_step` says what to
    do about a file that is past the limit.
    """
    if named == "-":
        return read_standard_input(limit, "standard input", next_step)
    file = project.repo.top / project.cwd / named
    try:
        if not file.exists():
            file = Path(named)
        return limit.read(file, named, next_step)
    except OSError as error:
        raise LessonsError(f"{named} cannot be read: {error.strerror}. Check the path.") from None


def read_standard_input(limit: limits.Limit, name: str, next_step: str) -> bytes:
    """Read standard input, with no progress shown while someone may be typing it."""
    pause_progress()
    data = limit.read_stream(sys.stdin.buffer, name, next_step)
    report_step(_FIRST_STEP)
    return data


def write_output_file(start: Path, named: str, data: bytes) -> None:
    """Write a file named on the command line; `-` is standard output."""
    from failure_lessons.git.atomic import write_file

    if named == "-":
        say_exactly(data.decode())
        return
    file = start / named
    try:
        if file.exists() and not file.is_file():  # a pipe or a device is not to be replaced
            file.write_bytes(data)
        else:
            write_file(file.resolve(), data)
    except OSError as error:
        advice = next_step(error, "Check the path.")
        raise LessonsError(f"{named} cannot be written: {error.strerror}. {advice}") from None


def sets_parts(command: _Command) -> _Command:
    """Add `--set`, and pass its values on as `sets`."""
    text = "Set a section or a field of the lesson. Can be repeated."
    return click.option("--set", "sets", multiple=True, metavar="SECTION=TEXT", help=text)(command)


def names_tests(command: _Command) -> _Command:
    """Add `--test`, and pass its values on as `tests`."""
    text = "A regression test, as PATH::NAME. Can be repeated."
    return click.option("--test", "tests", multiple=True, metavar="ID", help=text)(command)


def in_parallel(command: _Command) -> _Command:
    """Add `--jobs`."""
    return click.option(
        "--jobs",
        type=click.IntRange(1, 256),
        metavar="N",
        default=_default_jobs,
        help="How many test runs go at once. Default: the number of cores, up to 4.",
    )(command)


def _default_jobs() -> int:
    cores = os.cpu_count() or 1
    return min(cores, _MAX_DEFAULT_JOBS)


def in_shards(command: _Command) -> _Command:
    """Add `--shard`."""
    text = "Split the work over N CI jobs, and do part I, as in 2/4."
    return click.option("--shard", metavar="I/N", callback=_parse_shard, help=text)(command)


def _parse_shard(context: click.Context, option: click.Option, text: str | None) -> tuple[int, int]:
    """Read a value such as ``2/4``."""
    if text is None:
        return NO_SHARD
    match = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise click.BadParameter("write it as I/N, with I from 1 to N, such as 2/4")
    return int(match[1]), int(match[2])


def prints_findings(command: _Command) -> _Command:
    """Add `--format`, and pass it on as `form`."""
    forms = click.Choice(["text", "json", "github"])
    text = "The output format. github prints annotations."
    return click.option("--format", "form", type=forms, default="text", help=text)(command)
