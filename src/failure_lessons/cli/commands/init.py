"""The options and the output of `lessons init`."""

from __future__ import annotations

import posixpath
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial

import click

from failure_lessons.agents.install.installer import install
from failure_lessons.cli import options
from failure_lessons.cli.changes import print_saved_text
from failure_lessons.cli.output import counted, note, say, say_json
from failure_lessons.commands.git_hooks import HookReport
from failure_lessons.commands.init import InitResult, Untapped, init
from failure_lessons.markdown.inline import join_as_sentence
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode, Saved
from failure_lessons.transcripts.agents import AGENTS
from failure_lessons.transcripts.agents.contract import Agent


@click.command("init")
@click.option(
    "--hooks", is_flag=True, help="Install the commit hook, and a git merge driver for the lessons."
)
@click.option("--baseline", is_flag=True, help="Record today's problems as the baseline again.")
@click.option(
    "--agent",
    "names",
    multiple=True,
    type=click.Choice(list(AGENTS), case_sensitive=False),
    help="Install hooks and skills for this coding agent. Can be repeated.",
)
@click.option(
    "--index",
    type=click.Choice(["after-merge", "with-lesson"]),
    help="Set when the index is written. With after-merge, pull requests do not conflict in it.",
)
@click.option("--undo", is_flag=True, help="Remove what --hooks or --agent installed.")
@options.in_project
@options.with_save_mode
def command(
    project: Project,
    hooks: bool,
    baseline: bool,
    names: tuple[str, ...],
    index: str | None,
    undo: bool,
    as_json: bool,
    mode: Mode,
) -> None:
    """Set up Failure-lessons/, and the hooks for git or a coding agent.

    With --hooks, every commit runs `lessons check` and `lessons guard`, which stop a broken lesson
    or a known bug that is coming back. They run no tests. Git does not copy hooks, so run this once
    in each clone.

    If the folder already has lessons, the problems that `lessons check` finds in them today are
    recorded as a baseline. Only new problems then block a commit.

    \b
    Examples:
      lessons init --hooks
      lessons init --agent claude
      lessons init --hooks --undo
    """
    if undo and (baseline or index or not (hooks or names)):
        raise click.UsageError(
            "--undo needs --agent or --hooks, and cannot be used with --baseline or --index"
        )
    agents = [agent for name, agent in AGENTS.items() if name in names]
    set_up_agents = partial(install, project, agents, undo=undo)
    result = init(
        project, mode, set_up_agents, git_hooks=hooks, new_baseline=baseline, index=index, undo=undo
    )

    dry_run = mode is Mode.DRY_RUN
    if as_json:
        say_json(_as_json(result, dry_run=dry_run))
    else:
        _print_lessons(result)
        _print_agents(result.agents, undo=undo)
        if result.git_hooks:
            _print_git_hooks(result.git_hooks, undo=undo, dry_run=dry_run)
        if result.untapped:
            _print_untapped(result.untapped, project)
    if not (undo or dry_run):
        _print_advice(result, agents)
        _print_index_advice(result, index)


def _as_json(result: InitResult, *, dry_run: bool) -> dict[str, object]:
    steps = list(result.agents)
    if result.lessons:
        steps.insert(0, result.lessons)
    output = {**_changes_as_json(steps), "hook": None, "git_hooks": None, "importable": []}
    if result.untapped:
        counts = result.untapped.importable.items()
        output["importable"] = [{"path": path, "entries": count} for path, count in counts]
    if result.git_hooks:
        output["git_hooks"] = asdict(result.git_hooks)
        if not dry_run:
            output["hook"] = result.git_hooks.hook
    return output


def _changes_as_json(steps: Sequence[Saved]) -> dict[str, object]:
    """Return the files that all the steps changed, and the last commit."""
    if not steps:
        return {"created": [], "updated": [], "commit": None, "removed": []}
    total = steps[0]
    for step in steps[1:]:
        total = replace(total, files={**total.files, **step.files})
        if step.commit:
            total = replace(total, commit=step.commit)
    return {**total.as_json(), "removed": total.removed}


def _print_lessons(result: InitResult) -> None:
    """Say how the lessons were started or adopted."""
    if result.lessons:
        print_saved_text(result.lessons, f"{result.lessons.store.project.directory}/ is ready.")
    if result.recorded_baseline:
        say("Today's findings are the baseline. `lessons check --strict` shows them.")


def _print_untapped(untapped: Untapped, project: Project) -> None:
    """Point out the notes and the rules that could be put to use, and how."""
    for finding in untapped.not_lessons:
        say(f"{finding.path}:{finding.line}: {finding.message}.")
    if untapped.unconfirmed:
        ids = join_as_sentence([lesson.id for lesson in untapped.unconfirmed])
        say(f"Not enforced, since Root cause gives no confidence: {ids}.")
        say("  If the cause is certain: lessons edit ID --set Confidence=Confirmed")
    for path, count in untapped.importable.items():
        from_here = shlex.quote(posixpath.relpath(f"/{path}", f"/{project.cwd}"))
        say(f"{path} has {counted(count, 'note')} to import: lessons import {from_here} --dry-run")


def _print_agents(steps: Sequence[Saved], *, undo: bool) -> None:
    """Say what happened to the agents' files."""
    unchanged = "The agent's hooks are in place."
    if undo:
        unchanged = "There are no hooks to remove."
    shown = [step for step in steps if step.files]
    if not shown:
        shown = list(steps[:1])  # one is enough to say that nothing changed
    for step in shown:
        print_saved_text(step, unchanged)


def _print_git_hooks(report: HookReport, *, undo: bool, dry_run: bool) -> None:
    """Say what happened to git's hooks, and what is left for the user to do."""
    if dry_run:
        installed, updated, removed = "Would install", "Would update", "Would remove"
    else:
        installed, updated, removed = "Installed", "Updated", "Removed"
    verb = installed
    if undo:
        verb = removed

    if report.merge_driver:
        say(f"{verb} the merge driver.")
    for path in report.changed:
        if undo or path == report.hook:
            say(f"{verb} the commit hook in {path}.")
        else:
            say(f"{updated} the lessons line in {path}.")
    if report.hook and not report.changed:
        say(f"The commit hook is in {report.hook}.")
    if undo and not (report.merge_driver or report.changed or report.notes):
        say("There are no git hooks to remove.")
    for sentence in report.notes:
        say(sentence)
    if report.lines_to_add:
        say(f"\n{report.lines_to_add}")


def _print_advice(result: InitResult, agents: Sequence[Agent]) -> None:
    """Say what else the new hooks need before they work."""
    agents_changed = any(step.files for step in result.agents)
    if agents_changed:
        for agent in agents:
            if agent.advice:
                note(agent.advice)
    git_hooks_use_path = result.git_hooks is not None and result.git_hooks.uses_path
    if (agents_changed or git_hooks_use_path) and not shutil.which("lessons"):
        note("`lessons` is not on PATH, and the hooks do nothing until it is.")


def _print_index_advice(result: InitResult, index: str | None) -> None:
    """Offer `index = "after-merge"` to a project that has just begun, or say what it needs."""
    assert result.lessons is not None
    is_set = result.lessons.store.project.settings.indexes_after_merge
    if index and is_set:
        note("Have a job run `lessons index` on the default branch after each merge.")
    elif result.lessons.created and not (index or is_set):
        note(
            "If you merge pull requests on a site such as GitHub, run "
            "`lessons init --index after-merge`, so that they do not conflict in the index."
        )
