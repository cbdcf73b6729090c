"""Results go to stdout and progress to stderr. Other people's text cannot drive the terminal."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from unicodedata import combining, east_asian_width

import click

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Styled(str):
    """Text that is already safe, and may hold our own colours."""


def safe(text: object) -> str:
    return text if isinstance(text, Styled) else _CONTROL.sub("\ufffd", str(text))


def styled(text: object, colour: str | None = None, *, bold: bool = False) -> Styled:
    return Styled(click.style(safe(text), fg=colour, bold=bold or None))


def say(*parts: object, err: bool = False) -> None:
    click.echo("".join(map(safe, parts)), err=err, color=False if os.getenv("NO_COLOR") else None)


def note(*parts: object) -> None:
    say(*parts, err=True)


def say_json(data: object) -> None:
    click.echo(json.dumps(data, indent=2))


def say_table(rows: Sequence[Sequence[object]], indent: str = "", *, err: bool = False) -> None:
    """Columns are padded and never cut, so that an id can be copied or searched for whole."""
    cells = [[safe(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (cell + " " * (w - _width(cell)) for cell, w in zip(row, widths, strict=True))
        say(indent, Styled("  ".join(padded).rstrip()), err=err)


def _width(text: str) -> int:
    return sum(
        0 if combining(c) else 1 + (east_asian_width(c) in "WF") for c in click.unstyle(text)
    )


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def on_terminal() -> bool:
    """Whether there is a person to ask."""
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """A line on a terminal that says what is under way, and is gone afterwards."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("") as status:
        yield lambda text: status.update(Text(safe(text)))
