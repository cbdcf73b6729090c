"""The `lessons` command: its list of subcommands, and the one place where errors become exit codes.

To add a subcommand, write `cli/commands/<name>.py` with a click command called `command`, and give
it a line in `GROUPS`. Its module is imported only when it runs, so that `--help` stays quick.
"""

from __future__ import annotations

import gc
import keyword
import os
import signal
import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import click

from failure_lessons import __version__
from failure_lessons.agents.hooks.usage import is_hook
from failure_lessons.cli import streams
from failure_lessons.errors import LessonsError, describe
from failure_lessons.names import did_you_mean

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

#: The subcommands and their summaries, under the headings of `--help`.
GROUPS = {
    "Prove fixes": {
        "verify": "Prove that a regression test fails when its fix is taken out.",
        "gate": "Fail a pull request unless each fix has a test for its bug.",
        "prove": "Prove your uncommitted fix, and say what is left to do.",
        "mine": "Find past fixes, and show which have a test for their bug.",
        "siblings": "Find other places in the code with the same mistake.",
        "demo": "See a proof and a lesson, on a small sample repository.",
    },
    "Write lessons": {
        "learn": "Write a lesson from a bug fix, prove its test, and commit it.",
        "review": "Finish, approve or reject a draft lesson.",
        "edit": "Change a lesson's text.",
        "link": "Connect a lesson to its fix, its tests or a detector.",
        "import": "Turn notes that you keep in another format into lessons.",
        "pattern": "Record a testing or design practice that worked.",
    },
    "Check each commit": {
        "init": "Set up Failure-lessons/, and the hooks for git or an agent.",
        "guard": "Stop a change that brings a known bug back. It runs no tests.",
        "check": "Check that the lessons are complete, and their links right.",
    },
    "Read lessons": {
        "list": "List the lessons, or the drafts.",
        "show": "Print one lesson.",
        "recall": "Search the lessons for a task, an error message or a file.",
        "report": "Write all the lessons as one HTML page.",
    },
    "Keep lessons up to date": {
        "audit": "Find lessons that are out of date.",
        "index": "Update the pages that are generated from the lessons.",
        "recur": "Record that a lesson's bug happened again.",
        "supersede": "Replace an old lesson with a newer one.",
        "merge": "Merge two lessons into one, keeping the text of both.",
        "quarantine": "Suspend a lesson that you doubt, or release it again.",
    },
    "Work with coding agents": {
        "export": "Copy the lessons' rules to AGENTS.md and other formats.",
        "mcp": "Serve the lessons over the Model Context Protocol.",
        "extract": "Show what could be learned from an agent's transcript.",
        "hook": "Record failures for an agent or a pipeline, which calls it.",
    },
}
#: Subcommands that only git runs, and that `--help` does not list.
_HIDDEN_COMMANDS = ("merge-driver",)
_NAME_COLUMN_WIDTH = 10
#: The options that many subcommands have. Help lists them after a subcommand's own.
_COMMON_OPTIONS = ("python", "timeout", "dry_run", "no_commit", "directory", "as_json")

_EXIT_BAD_INPUT = 2
_EXIT_OUR_BUG = 3
_EXIT_INTERRUPTED = 130


def _summaries() -> dict[str, str]:
    """Return the summary of each listed subcommand, by its name."""
    summaries = {}
    for group in GROUPS.values():
        summaries.update(group)
    return summaries


class _LazyGroup(click.Group):
    """Reads names and summaries from `GROUPS`, where click would import every subcommand."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        """Return the names of the listed subcommands."""
        return list(_summaries())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """Import a subcommand, or return None if there is none of that name."""
        if cmd_name not in _summaries() and cmd_name not in _HIDDEN_COMMANDS:
            return None
        module_name = cmd_name.replace("-", "_")
        if keyword.iskeyword(module_name):
            module_name += "_"
        command: click.Command = import_module(f"{__package__}.commands.{module_name}").command
        command.params.sort(key=lambda parameter: parameter.name in _COMMON_OPTIONS)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """Find the subcommand that the arguments name, or suggest the nearest one."""
        name = args[0]
        if name.startswith("-") or ctx.resilient_parsing or self.get_command(ctx, name):
            return super().resolve_command(ctx, args)
        step = did_you_mean(name, _summaries(), otherwise="See `lessons --help`.", cutoff=0.7)
        raise LessonsError(f"there is no command `{name}`. {step}")

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        """Return the subcommands and options that start with what was typed."""
        from click.shell_completion import CompletionItem

        commands = []
        for name, summary in _summaries().items():
            if name.startswith(incomplete):
                commands.append(CompletionItem(name, help=summary))
        options = click.Command.shell_complete(self, ctx, incomplete)
        return commands + options

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Write the subcommands into `--help` under their headings, and then the options."""
        for heading, group in GROUPS.items():
            rows = [(name.ljust(_NAME_COLUMN_WIDTH), summary) for name, summary in group.items()]
            with formatter.section(heading):
                formatter.write_dl(rows)
        click.Command.format_options(self, ctx, formatter)


@click.group(
    "lessons",
    cls=_LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Run `lessons COMMAND --help` for a command's options and examples.",
)
@click.option("-C", "directory", type=Path, metavar="DIR", help="Run as if started in DIR.")
@click.version_option(__version__, prog_name="failure-lessons")
@click.pass_context
def lessons(context: click.Context, directory: Path | None) -> None:
    """Prove that a bug fix's test catches the bug, and keep the lesson in git.

    \b
    Start here:
      lessons verify --fix HEAD  Prove that your test fails without your fix.
      lessons gate               Require that of each fix in a pull request.
      lessons learn              Write down what the bug taught, as a lesson.
      lessons init --hooks       Stop commits that bring a known bug back.
    """
    context.obj = directory


def main() -> None:
    """Set up the process, run its command line, and exit."""
    _restart_in_utf8()
    streams.prepare()
    _treat_termination_as_interrupt()
    # What a command builds stays until it ends, so looking for garbage in it is mostly in vain.
    gc.set_threshold(500_000, 20, 100)
    exit_code = run(sys.argv[1:])
    gc.freeze()
    sys.exit(exit_code)


def run(arguments: list[str]) -> int:
    """Run a command line and return its exit code. An error is printed as one line."""
    if is_hook(arguments):
        from failure_lessons.agents.hooks import entry

        entry.run(arguments)
        return 0
    try:
        exit_code = lessons.main(arguments, "lessons", standalone_mode=False)
        sys.stdout.flush()  # A full disk must show here, and not as Python exits.
        return int(exit_code or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return 0
    except click.UsageError as error:
        _print_error(_usage_message(error, arguments))
        return _EXIT_BAD_INPUT
    except (LessonsError, click.ClickException) as error:
        _print_error(str(error), error)
        return _EXIT_BAD_INPUT
    except (click.Abort, KeyboardInterrupt) as error:
        # Click turns Ctrl-C into Abort, and leaves our notes on the cause.
        _print_error("interrupted.", error.__cause__ or error)
        return _EXIT_INTERRUPTED
    except Exception as error:
        if os.environ.get("LESSONS_DEBUG"):
            raise
        if isinstance(error, OSError) and error.strerror:
            _print_error(describe(error), error)
            return _EXIT_BAD_INPUT
        next_step = "This is a bug. Set LESSONS_DEBUG=1 for a traceback, and report it."
        _print_error(f"internal error: {error!r}. {next_step}", error)
        return _EXIT_OUR_BUG


def _usage_message(error: click.UsageError, arguments: list[str]) -> str:
    """Return the mistake, and which help to read."""
    if error.ctx:
        command = error.ctx.command_path
    else:  # Click does not say whose option lacks its value.
        names = [word for word in arguments if word in _summaries()]
        command = " ".join(["lessons", *names[:1]])
    problem = error.format_message()
    if not problem.endswith((".", "?", "?)")):
        problem += "."
    return f"{problem} See `{command} --help`."


def _print_error(message: str, error: BaseException | None = None) -> None:
    """Print a message on one line, followed by the notes that were added to `error`."""
    notes = getattr(error, "__notes__", ())
    line = " ".join([message, *notes])
    for character in set(line):
        if not character.isprintable():
            line = line.replace(character, " ")
    click.echo(f"lessons: {line}", err=True)


def _restart_in_utf8() -> None:
    """Start again in Python's UTF-8 mode if need be. Our paths are UTF-8 in every locale."""
    if os.name != "posix" or sys.getfilesystemencoding() == "utf-8" or sys.flags.utf8_mode:
        return
    os.execv(sys.executable, [sys.executable, "-PXutf8", "-m", "failure_lessons", *sys.argv[1:]])


def _treat_termination_as_interrupt() -> None:
    """Make `kill` and a closed terminal act as Ctrl-C, which clears up copies and test runs."""
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)  # Windows has no SIGHUP.
        # A signal that we were told to ignore, as by `nohup`, stays ignored.
        if number is not None and signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
