from __future__ import annotations

import re

import click

from failure_lessons.api.read import whole
from failure_lessons.base.store import Base
from failure_lessons.cli import options
from failure_lessons.cli.output import say, say_json
from failure_lessons.config.project import Project
from failure_lessons.lesson.stamp import STAMP


@click.command("show")
@click.argument("name", metavar="ID")
@options.in_project
def command(project: Project, name: str, as_json: bool) -> None:
    """Print one lesson. Any unique start of an ID will do.

    \b
    Example:
      lessons show empty-input
    """
    base = Base.on_disk(project)
    lesson = base.find(name)
    if as_json:
        say_json(whole(base, lesson))
    else:
        source = base.documents[lesson.path].source(lesson)
        say(re.sub(rf"(?m)^{STAMP.pattern}\n\n?", "", source, count=1))
