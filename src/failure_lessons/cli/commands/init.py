from __future__ import annotations

import click

from failure_lessons.api.upkeep import init, install_hooks
from failure_lessons.base.change import Mode
from failure_lessons.checks.baseline import baseline_path
from failure_lessons.cli import options
from failure_lessons.cli.changes import tell
from failure_lessons.cli.output import say
from failure_lessons.config.project import Project


@click.command("init")
@click.option("--hooks", is_flag=True, help="Also install a commit hook and a merge driver.")
@click.option("--baseline", is_flag=True, help="Record today's findings as the baseline again.")
@options.in_project
@options.commits
def command(project: Project, hooks: bool, baseline: bool, as_json: bool, mode: Mode) -> None:
    """Create Failure-lessons/, or adopt the one that is there.

    Adopting records today's findings as a baseline, so that only new ones block a commit.

    \b
    Example:
      lessons init --hooks
    """
    saved = init(project, mode, rebaseline=baseline)
    hook = install_hooks(project) if hooks and mode is not Mode.DRY_RUN else None
    tell(saved, as_json, f"{project.directory}/ is ready.", hook=hook)
    if baseline_path(saved.base) in saved.files and not as_json:
        say("Today's findings are the baseline. `lessons check --strict` shows them.")
    if hook and not as_json:
        say(f"Installed the merge driver, and the commit hook in {hook}.")
