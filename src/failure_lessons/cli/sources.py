"""Find the transcripts that a command line names."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import click

from failure_lessons.transcripts.formats import transcripts_in


class TakesPaths(click.Command):
    """Every word after `--from` is a path, so that the shell's `*.jsonl` works."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spread: list[str] = []
        for word in args:
            follows = spread[-2:-1] == ["--from"] and not word.startswith("-")
            spread += ["--from", word] if follows else [word]
        return super().parse_args(ctx, spread)


def transcripts_named(start: Path, named: Sequence[str]) -> list[Path]:
    """A path is taken from the directory of -C, or else from this one."""
    paths = (start / name if (start / name).exists() else Path(name) for name in named)
    return list(dict.fromkeys(found for path in paths for found in transcripts_in(path)))
