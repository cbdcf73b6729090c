"""The entry point, and the one place where errors become exit codes."""

from __future__ import annotations

import gc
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

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

# Each command is the module `cli.commands.<name>`, imported only when it runs.
GROUPS = {
    "Every day": {
        "learn": "Write a lesson from a fix, prove its test, and commit it.",
        "verify": "Prove that regression tests fail when their fix is taken out.",
        "check": "Validate the lessons and the index.",
    },
    "Read": {
        "list": "List the lessons, or the drafts.",
        "show": "Print one lesson.",
        "report": "Write the lessons as one page for a browser.",
        "recall": "Find the few lessons that bear on a task, an error or a file.",
    },
    "Change": {
        "review": "Finish, approve or reject a draft.",
        "edit": "Change a lesson's text.",
        "pattern": "Record a testing or design practice that worked.",
        "link": "Tie a lesson to its fix, tests or defect patch.",
        "index": "Bring the index, the rules and the test map up to date.",
    },
    "Agents": {
        "export": "Put the rules where agents read them, or make documents of lessons.",
        "mcp": "Serve the lessons to an agent over the Model Context Protocol.",
        "extract": "Propose lessons from an agent's transcript; change nothing.",
        "hook": "Draft lessons as an agent or a pipeline works; always exit 0.",
    },
    "Keep true": {
        "guard": "Stop a change that brings a known bug back, without running tests.",
        "audit": "Judge the lessons against today's code.",
        "recur": "Record that a lesson's failure happened again.",
        "supersede": "Retire a lesson in favour of another.",
        "merge": "Make two lessons one, keeping both texts.",
        "quarantine": "Take a lesson out of force, or release it.",
    },
    "Start": {
        "mine": "Find past fixes in the history, and prove which are guarded.",
        "init": "Create Failure-lessons/, or adopt the one that is there.",
        "demo": "Run the real commands on a throwaway repository.",
    },
}
_COMMANDS = [name for commands in GROUPS.values() for name in commands]
_FOR_GIT = ("merge-driver",)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return _COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in (*_COMMANDS, *_FOR_GIT):
            return None
        module = import_module(f"{__package__}.commands.{cmd_name.replace('-', '_')}")
        found: click.Command = module.command
        return found

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        """Click's own would import every command, to read its help."""
        from click.shell_completion import CompletionItem

        offered = (item for commands in GROUPS.values() for item in commands.items())
        names = [
            CompletionItem(name, help=text) for name, text in offered if name.startswith(incomplete)
        ]
        return names + click.Command.shell_complete(self, ctx, incomplete)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(10), text) for name, text in commands.items()])


@click.group("lessons", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("-C", "directory", type=Path, metavar="DIR", help="Run as if started in DIR.")
@click.version_option(__version__, prog_name="failure-lessons")
@click.pass_context
def lessons(context: click.Context, directory: Path | None) -> None:
    """Pay for a mistake once: turn bug fixes into lessons, and prove their tests."""
    context.obj = directory


def run(arguments: list[str]) -> int:
    if is_hook(arguments):
        from failure_lessons.agents.hooks import entry

        entry.run(arguments)
        return 0
    try:
        code = lessons.main(arguments, "lessons", standalone_mode=False)
        sys.stdout.flush()
        return int(code or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return 0
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "lessons"
        return _fail(2, f"{error.format_message().rstrip('.')}. See `{command} --help`.")
    except (LessonsError, click.ClickException) as error:
        return _fail(2, str(error), error)
    except (click.Abort, KeyboardInterrupt) as error:
        return _fail(130, "interrupted.", error.__cause__ or error)
    except Exception as error:
        if os.environ.get("LESSONS_DEBUG"):
            raise
        if isinstance(error, OSError) and error.strerror:
            return _fail(2, describe(error), error)
        step = "Set LESSONS_DEBUG=1 for a traceback, and report it."
        return _fail(3, f"this is our bug: {error!r}. {step}", error)


def _fail(code: int, message: str, error: BaseException | None = None) -> int:
    message = " ".join([message, *getattr(error, "__notes__", ())])
    shown = "".join(c if c.isprintable() else " " for c in message)
    click.echo(f"lessons: {shown}", err=True)
    return code


def main() -> None:
    if os.name == "posix" and sys.getfilesystemencoding() != "utf-8" and not sys.flags.utf8_mode:
        # Git's paths and our files are UTF-8, whatever the locale says.
        os.execv(
            sys.executable, [sys.executable, "-PXutf8", "-m", "failure_lessons", *sys.argv[1:]]
        )
    streams.prepare()
    for name in ("SIGTERM", "SIGHUP"):  # so that scratch copies and test processes are cleared up
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) is signal.SIG_DFL:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    # What a command builds stays until it ends, so looking for garbage in it is mostly in vain.
    gc.set_threshold(100_000, 20, 100)
    code = run(sys.argv[1:])
    gc.freeze()
    sys.exit(code)
