from __future__ import annotations

import shutil
from dataclasses import replace

import click

from failure_lessons.agents.install.agents import AGENTS, Agent
from failure_lessons.agents.install.installer import install
from failure_lessons.api.upkeep import init, install_hooks
from failure_lessons.base.change import Mode, Saved
from failure_lessons.checks.baseline import baseline_path
from failure_lessons.cli import options
from failure_lessons.cli.changes import tell, tell_text
from failure_lessons.cli.output import note, say
from failure_lessons.config.project import Project


@click.command("init")
@click.option("--hooks", is_flag=True, help="Also install a commit hook and a merge driver.")
@click.option("--baseline", is_flag=True, help="Record today's findings as the baseline again.")
@click.option(
    "--agent",
    "names",
    multiple=True,
    type=click.Choice(list(AGENTS), case_sensitive=False),
    help="Also give this agent our hooks and skill. Repeat it for more.",
)
@click.option("--undo", is_flag=True, help="With --agent: take them out again.")
@options.in_project
@options.commits
def command(
    project: Project,
    hooks: bool,
    baseline: bool,
    names: tuple[str, ...],
    undo: bool,
    as_json: bool,
    mode: Mode,
) -> None:
    """Create Failure-lessons/, or adopt the one that is there.

    Adopting records today's findings as a baseline, so that only new ones block a commit.

    \b
    Example:
      lessons init --hooks --agent claude
    """
    if undo and (hooks or baseline or not names):
        raise click.UsageError("--undo goes with --agent, and not with --hooks or --baseline")
    agents = [agent for name, agent in AGENTS.items() if name in names]
    install(project, agents, Mode.DRY_RUN, undo=undo)  # bad settings stop us before any change
    started = None if undo else init(project, mode, rebaseline=baseline)
    hook = install_hooks(project) if hooks and mode is not Mode.DRY_RUN else None
    installed = install(project, agents, mode, undo=undo)
    if as_json:
        whole = _together([started, *installed] if started else installed)
        tell(whole, as_json, removed=whole.removed, hook=hook)
    else:
        if started:
            _tell_start(started, hook)
        _tell_agents(installed, undo)
    if not undo and mode is not Mode.DRY_RUN and any(saved.files for saved in installed):
        _advise(agents)


def _together(steps: list[Saved]) -> Saved:
    files = {path: pair for saved in steps for path, pair in saved.files.items()}
    commits = [saved.commit for saved in steps if saved.commit]
    return replace(steps[0], files=files, commit=commits[-1] if commits else None)


def _tell_start(saved: Saved, hook: str | None) -> None:
    tell_text(saved, f"{saved.base.project.directory}/ is ready.")
    if baseline_path(saved.base) in saved.files:
        say("Today's findings are the baseline. `lessons check --strict` shows them.")
    if hook:
        say(f"Installed the merge driver, and the commit hook in {hook}.")


def _tell_agents(steps: list[Saved], undo: bool) -> None:
    unchanged = "None of our hooks are there." if undo else "The agent's hooks are in place."
    for saved in [saved for saved in steps if saved.files] or steps[:1]:
        tell_text(saved, unchanged)


def _advise(agents: list[Agent]) -> None:
    for agent in agents:
        if agent.advice:
            note(agent.advice)
    if not shutil.which("lessons"):
        note("`lessons` is not on PATH, and the hooks do nothing until it is.")
