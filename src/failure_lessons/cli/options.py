"""The options that commands share."""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from failure_lessons.config.project import Project

_Command = TypeVar("_Command", bound=Callable[..., Any])


def in_project(command: Callable[..., int | None]) -> Callable[..., int | None]:
    """Add `-C` and `--json`, and pass the command its project first."""

    @click.option("-C", "directory", type=Path, metavar="DIR", help="Run as if started in DIR.")
    @click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
    @functools.wraps(command)
    def wrapper(directory: Path | None, **options: Any) -> int | None:
        from failure_lessons.config.project import Project

        outer = click.get_current_context().obj
        return command(Project.containing(Path(outer or ".", directory or ".")), **options)

    return wrapper


def runs_tests(command: Callable[..., int | None]) -> Callable[..., int | None]:
    @click.option("--python", metavar="PATH", help="The interpreter that runs the project's tests.")
    @click.option(
        "--timeout",
        type=click.FloatRange(0, 10**6, min_open=True),
        metavar="SECONDS",
        help="The limit on each run of the tests.",
    )
    @functools.wraps(command)
    def wrapper(
        project: Project, python: str | None, timeout: float | None, **options: Any
    ) -> int | None:
        return command(project.testing_with(python, timeout), **options)

    return wrapper


def commits(command: Callable[..., int | None]) -> Callable[..., int | None]:
    """Add `--dry-run` and `--no-commit`, and pass them on as `mode`."""

    @click.option("--dry-run", is_flag=True, help="Show the changes, and write nothing.")
    @click.option("--no-commit", is_flag=True, help="Write the files, and do not commit.")
    @functools.wraps(command)
    def wrapper(*given: Any, dry_run: bool, no_commit: bool, **options: Any) -> int | None:
        from failure_lessons.base.change import Mode

        mode = Mode.DRY_RUN if dry_run else Mode.WRITE if no_commit else Mode.COMMIT
        return command(*given, mode=mode, **options)

    return wrapper


def names_tests(command: _Command) -> _Command:
    text = "A regression test, as PATH::NAME. Repeat it for more."
    return click.option("--test", "tests", multiple=True, metavar="ID", help=text)(command)
