"""The options and the output of `lessons edit`, and the opening of git's editor."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import click

from failure_lessons.authoring.answers import Answers, parse_assignments
from failure_lessons.cli import options
from failure_lessons.cli.changes import REDACTION_NOTE, print_saved
from failure_lessons.cli.completion import lesson_ids
from failure_lessons.cli.output import note, on_terminal
from failure_lessons.commands.edit import edit, edit_in_editor
from failure_lessons.errors import LessonsError
from failure_lessons.markdown.text import Text, UnreadableError
from failure_lessons.progress import pause_progress
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode

_TERMINAL_EDITORS = ("vi", "vim", "nvim", "nano", "pico", "emacs", "editor", "hx", "micro")


@click.command("edit")
@click.argument("name", metavar="ID", shell_complete=lesson_ids)
@options.sets_parts
@options.in_project
@options.with_save_mode
def command(project: Project, name: str, sets: tuple[str, ...], as_json: bool, mode: Mode) -> None:
    """Change a lesson's text. Without --set, open it in git's editor.

    \b
    Example:
      lessons edit empty-input --set 'Impact=The nightly report failed.'
    """
    if sets:
        answers = Answers.given("flags", parse_assignments(sets))
        if answers.redacted:
            note(REDACTION_NOTE)
        saved = edit(project, name, answers, mode)
    else:
        saved = edit_in_editor(project, name, partial(_open_in_editor, project), mode)
    print_saved(saved, as_json)


def _open_in_editor(project: Project, text: str) -> str:
    """Let the user change a text in git's editor, and return what they saved."""
    editor = project.repo.editor()
    if editor.removeprefix("/usr/bin/") in _TERMINAL_EDITORS and not on_terminal():
        raise LessonsError(f"{editor} needs a terminal. Pass --set 'SECTION=TEXT' instead.")
    with tempfile.TemporaryDirectory(prefix="lessons-") as directory:
        file = Path(directory, "LESSON.md")
        file.write_bytes(text.encode())
        exit_code = _run_editor(editor, file, project.top)
        if exit_code != 0 or not file.exists():
            raise LessonsError(f"the editor `{editor}` failed, so nothing was changed. Try again.")
        return _decode_or_keep(file.read_bytes())


def _run_editor(editor: str, file: Path, cwd: Path) -> int:
    """Run the editor as git does: the setting is a shell command, and the file its argument.

    It does not go through `processes.py`, because an editor needs our terminal.
    """
    pause_progress()
    if shell := shutil.which("sh"):
        return subprocess.call([shell, "-c", f'{editor} "$@"', editor, file], cwd=cwd)
    return subprocess.call(f'{editor} "{file}"', shell=True, cwd=cwd)


def _decode_or_keep(data: bytes) -> str:
    """Return the text that the editor saved. If it is unreadable, keep it in a file and stop."""
    try:
        return Text.decode(data).source
    except UnreadableError as error:
        with tempfile.NamedTemporaryFile(prefix="lesson-", suffix=".md", delete=False) as copy:
            copy.write(data)
        raise LessonsError(
            f"in the edited file, {error}. What you wrote is in {copy.name}. "
            "Set the editor to save as UTF-8."
        ) from None
