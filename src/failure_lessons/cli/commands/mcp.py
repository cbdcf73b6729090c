"""The command line of `lessons mcp`. The server itself is in `agents.server`."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path

import click

from failure_lessons.errors import LessonsError


@click.command("mcp")
@click.option("-C", "directory", type=Path, metavar="DIR", help="Run as if started in DIR.")
@click.pass_obj
def command(group_directory: Path | None, directory: Path | None) -> None:
    """Serve the lessons to a coding agent over the Model Context Protocol, on stdio.

    Its tools are recall, show, check, verify, prove and propose. An agent cannot approve a draft.

    \b
    Example, as the command in an agent's list of servers:
      lessons mcp
    """
    if find_spec("mcp") is None:
        raise LessonsError(
            "the server needs the `mcp` extra. "
            "In a checkout of failure-lessons, run `pip install '.[mcp]'`."
        )
    from failure_lessons.agents.server import server

    # `-C` may stand before `mcp`, after it, or both.
    start = Path(group_directory or ".", directory or ".")
    server(start.resolve()).run()
