from __future__ import annotations

from pathlib import Path

import click

from failure_lessons.api.merge import merge


@click.command("merge-driver", hidden=True)
@click.argument("base", type=Path)
@click.argument("ours", type=Path)
@click.argument("theirs", type=Path)
@click.argument("path")
def command(base: Path, ours: Path, theirs: Path, path: str) -> int:
    """Merge a page of lessons. Git runs this, once `lessons init --hooks` has told it to."""
    return int(not merge(base, ours, theirs, path))
