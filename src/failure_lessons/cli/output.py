"""Print results to stdout, and notes to stderr.

Lessons, commits and test output are other people's text. Their control characters are replaced, so
that they cannot drive the terminal.
"""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Sequence

import click

from failure_lessons.progress import pause_progress

#: Every control character except the tab and the newline.
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_COLUMN_GAP = "  "


class Styled(str):
    """Text that is safe to print as it is, and may hold our own colours."""


def safe(text: object) -> str:
    """Return `text` with its control characters replaced, unless we styled it ourselves."""
    if isinstance(text, Styled):
        return text
    return _CONTROL_CHARACTER.sub("\ufffd", str(text))


def styled(text: object, colour: str | None = None, *, bold: bool = False) -> Styled:
    """Return `text` in a colour or in bold. Both are dropped if the output is no terminal."""
    # For `bold=False`, click would write a sequence that turns bold off.
    return Styled(click.style(safe(text), fg=colour, bold=bold or None))


def say(*parts: object, err: bool = False) -> None:
    """Print the parts as one line, with nothing between them."""
    line = "".join(map(safe, parts))
    if os.getenv("NO_COLOR"):
        line = click.unstyle(line)
    pause_progress()
    click.echo(line, err=err)


def note(*parts: object) -> None:
    """Print a line that is not part of the result to stderr."""
    say(*parts, err=True)


def say_json(data: object) -> None:
    """Print a result as JSON."""
    say_exactly(json.dumps(data, indent=2) + "\n")


def say_exactly(text: str) -> None:
    """Print text that is meant for a program, with nothing added or replaced."""
    pause_progress()
    click.echo(text, nl=False)


def say_table(rows: Sequence[Sequence[object]], indent: str = "", *, err: bool = False) -> None:
    """Print rows in columns. No cell is cut, so an ID can be copied or searched for whole."""
    safe_rows = [list(map(safe, row)) for row in rows]
    widths = [max(map(_width, column)) for column in zip(*safe_rows, strict=True)]
    for row in safe_rows:
        line = _COLUMN_GAP.join(map(_pad, row, widths))
        say(indent, Styled(line.rstrip()), err=err)


def _pad(cell: str, width: int) -> str:
    return cell + " " * (width - _width(cell))


def _width(cell: str) -> int:
    """Return how many columns of a terminal the text takes."""
    text = click.unstyle(cell)
    if text.isascii():
        return len(text)  # This spares most runs of `recall` the import of rich.
    from rich.cells import cell_len

    return cell_len(text)


def counted(number: int, noun: str) -> str:
    """Return "1 lesson" or "2 lessons"."""
    if number == 1:
        return f"1 {noun}"
    return f"{number} {noun}s"


def on_terminal() -> bool:
    """Return whether there is a person to ask."""
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()
