from __future__ import annotations

import click

from failure_lessons.api.learn import learn
from failure_lessons.base.change import Mode
from failure_lessons.capture.answers import Answers
from failure_lessons.cli import options
from failure_lessons.cli.learning import audience, tell_learned
from failure_lessons.config.project import Project


@click.command("learn")
@click.argument("revision", required=False, metavar="[REV|RANGE]")
@click.option("--update", metavar="ID", help="Update this lesson instead of adding one.")
@click.option("--new", is_flag=True, help="Add a lesson even if the fix already has one.")
@options.in_project
@options.takes_answers
@options.runs_tests
@options.commits
def command(
    project: Project,
    revision: str | None,
    answers: Answers,
    update: str | None,
    new: bool,
    no_input: bool,
    as_json: bool,
    mode: Mode,
) -> None:
    """Write a lesson from a fix, prove its test, and commit it.

    The fix is a commit, a merge, a branch or a range. By default it is this branch since it left
    the default branch, or on that branch the last commit. With no rule and no terminal, a draft is
    saved.

    \b
    Examples:
      lessons learn
      lessons learn a1b2c3d --rule 'When parsing input, handle the empty case first.'
    """
    if update and new:
        raise click.UsageError("give --update or --new, not both")
    learned = learn(project, revision, answers, mode, audience(no_input), update=update, new=new)
    tell_learned(learned, as_json)
