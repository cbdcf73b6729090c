"""The command line of `lessons report`."""

from __future__ import annotations

import os
from pathlib import Path

import click

from failure_lessons.cli import options
from failure_lessons.cli.output import counted, note, say, say_json
from failure_lessons.commands.report import report
from failure_lessons.errors import LessonsError
from failure_lessons.paths import path_inside
from failure_lessons.store.project import Project


@click.command("report")
@click.option(
    "--html",
    "named",
    required=True,
    metavar="FILE",
    help="The file to write, or - for standard output.",
)
@options.in_project
def command(project: Project, named: str, as_json: bool) -> None:
    """Write all the lessons as one HTML page.

    The page loads nothing from the network. It shows the recorded verdicts, so no tests are run.

    \b
    Example:
      lessons report --html lessons.html
    """
    if named == "-" and as_json:
        raise click.UsageError("--html - and --json would both print; name a file")
    start = project.top / project.cwd
    file = _destination(start, named)
    page = report(project, file)
    options.write_output_file(start, named, page.html.encode())
    if page.sensitive:
        note(f"Left out {counted(page.sensitive, 'sensitive lesson')}.")
    if file is None:
        return
    path = _path_to_show(project, file)
    if as_json:
        counts = {"lessons": page.lessons, "rules": page.rules, "sensitive": page.sensitive}
        say_json({"path": path, **counts})
    else:
        say(f"Wrote {path}: {counted(page.lessons, 'lesson')}, {counted(page.rules, 'rule')}.")


def _destination(start: Path, named: str) -> Path | None:
    """Return the file that `--html` names, or None for standard output."""
    if named == "-":
        return None
    file = start / named
    if file.is_dir() or named.endswith(("/", os.sep)):
        raise LessonsError(f"`{named}` names a folder. Name a file, such as lessons.html.")
    return file


def _path_to_show(project: Project, file: Path) -> str:
    """Return the path from the repository's root, or the full path of a file outside it."""
    full_path = file.parent.resolve() / file.name
    return path_inside(project.top, full_path) or full_path.as_posix()
