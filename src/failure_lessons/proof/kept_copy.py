"""Leave a scratch copy with the defect in it, for `verify --keep`."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from failure_lessons.proof.result import Result
from failure_lessons.proof.run_log import LoggedRun
from failure_lessons.proof.runner import TestRunner, open_runner
from failure_lessons.runners.contract import LoggedCommand
from failure_lessons.runners.reads import LOG_VARIABLE
from failure_lessons.scratch.temporary import kept_directory

_SHELL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


@dataclass(frozen=True)
class KeptCopy:
    """A scratch copy that stays until its owner deletes it."""

    path: str
    #: False if the proof ended before a defect was put back. The copy then has today's code.
    has_defect: bool
    #: A line for a POSIX shell that runs the tests there. None if no runner could be started.
    rerun: str | None
    #: The line that deletes the copy, and all that goes with it.
    delete: str


def keep_copy(runner: TestRunner, result: Result) -> KeptCopy | None:
    """Make a lasting copy of the code that a result rests on; None if no test was run."""
    tests = [row.id for row in result.tests if row.reverted]
    if not tests:
        tests = [row.id for row in result.tests if row.fixed]
    if not tests:
        return None
    tree = runner.trees.today
    if result.trees:
        tree = result.trees.broken

    runner.report_step("making the copy to keep")
    with kept_directory() as directory:
        trees = replace(runner.trees, objects=runner.trees.objects.copied_to(directory))
        with open_runner(trees, parks=False) as copy_runner:
            copy_runner.add_neighbours(runner.neighbours())
            # One run shows the commands, folders and variables that the tests need.
            copy_runner.log = []
            copy_runner.run(tree, tests)
            commands = _commands_in(copy_runner.log[-1])
            copy = copy_runner.scratch_copy()
            copy.check_out(tree)
            for _, job in copy_runner.log[-1].jobs:
                job.temp.mkdir()  # A project's own command is told to write its report there.
        rerun = _shell_line(commands, directory)
    delete = shlex.join(("rm", "-rf", str(directory)))
    return KeptCopy(str(copy.root), result.trees is not None, rerun, delete)


def _commands_in(logged: LoggedRun) -> list[LoggedCommand]:
    """Return the commands by which a person would repeat a run."""
    from failure_lessons.runners.by_hand import commands_by_hand

    commands = []
    for tool, job in logged.jobs:
        commands += commands_by_hand(tool.host.suite.format, job)
    return commands


def _shell_line(commands: Sequence[LoggedCommand], directory: Path) -> str | None:
    """Return one line for some commands. Their variables may be secret, so those go in files."""
    parts = []
    for number, command in enumerate(commands, start=1):
        variables = directory / f"env{number}.sh"
        variables.write_bytes(os.fsencode(_assignments(command.env)))
        steps = (("cd", str(command.cwd)), (".", str(variables)), command.words)
        parts.append(f"({' && '.join(map(shlex.join, steps))})")
    return " && ".join(parts) or None


def _assignments(env: Mapping[str, str]) -> str:
    """Return the shell commands that turn the user's variables into these."""
    lines = []
    for name in sorted(filter(_SHELL_NAME.fullmatch, {*env, *os.environ} - {"_", LOG_VARIABLE})):
        if name not in env:
            lines.append(f"unset {name}\n")
        elif env[name] != os.environ.get(name):
            lines.append(f"export {name}={shlex.quote(env[name])}\n")
    return "".join(lines)
