"""`lessons demo`: tell the story of one fix, and run each command of it."""

from __future__ import annotations

import shlex
import sys
from pathlib import Path

import click

from failure_lessons.cli.main import run
from failure_lessons.cli.output import say, styled
from failure_lessons.commands.demo import DemoRepository, demo_repository
from failure_lessons.errors import LessonsError

#: A command with more arguments is shown with each option on a line of its own.
_MAX_ARGUMENTS_ON_A_LINE = 5
_INTERRUPTED = 130
_ANSWERS = (
    *("--title", "Integer division loses the remainder"),
    *("--class", "Rounding"),
    *("--rule", "When money is divided, hand out the remainder so that the parts add up."),
    *("--set", "Impact=Each uneven bill came up short."),
    *("--set", "Incorrect assumption=Every bill divides evenly."),
)


@click.command("demo")
@click.option("-C", type=Path, hidden=True, expose_value=False)
def command() -> None:
    """See a proof and a lesson, on a small repository that is deleted afterwards.

    \b
    Example:
      lessons demo
    """
    with demo_repository() as demo:
        _narrate("split_bill(1000, 3) loses a cent. A branch fixes it, and tests a bill of 900.")
        demo.fix_with_a_weak_test()
        _run_lessons(demo, "verify", "--fix", "main..HEAD", expected_code=1)
        _narrate("900 divides by 3, so that test never met the bug. Now it uses 1000.")
        demo.strengthen_the_test()
        _run_lessons(demo, "verify", "--fix", "main..HEAD")
        _narrate("The author gives a title and a rule. The facts come from git and the test runs.")
        _run_lessons(demo, "learn", *_ANSWERS)
        _narrate("This is the lesson that was committed.")
        _run_lessons(demo, "show", "integer-division")


def _run_lessons(demo: DemoRepository, *arguments: str, expected_code: int = 0) -> None:
    """Show a command as a person would type it, and run it in the demo's repository."""
    typed = shlex.join(arguments)
    if len(arguments) > _MAX_ARGUMENTS_ON_A_LINE:
        typed = typed.replace(" --", " \\\n    --")
    say(styled(f"$ lessons {typed}", bold=True))

    name = arguments[0]
    command_line = ["-C", str(demo.git.top), *arguments]
    if name in ("learn", "verify"):
        # The demo has no environment of its own, and ours is known to have pytest.
        command_line += ["--python", sys.executable]
    code = run(command_line)
    if code == _INTERRUPTED:
        raise click.exceptions.Exit(code)
    if code != expected_code:
        raise LessonsError(f"the demo's `lessons {name}` failed. See above.")


def _narrate(text: str) -> None:
    say(styled(f"\n# {text}\n", "cyan"))
