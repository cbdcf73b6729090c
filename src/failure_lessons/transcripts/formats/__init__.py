"""Open a transcript of any known format. A new format is one module and one line in `FORMATS`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from failure_lessons.errors import LessonsError
from failure_lessons.markdown.text import how_to_convert
from failure_lessons.transcripts.agents import AGENTS
from failure_lessons.transcripts.events import Event, Transcript
from failure_lessons.transcripts.fields import OUTPUT_LIMIT, cap_output, printable
from failure_lessons.transcripts.formats import (
    claude_mpm,
    devboy,
    lessonweaver,
    own,
    shipwright,
)
from failure_lessons.transcripts.formats.detection import HEAD_LINES, detect_format, read_head
from failure_lessons.transcripts.reading.contract import TranscriptFormat
from failure_lessons.transcripts.reading.source import ZSTD_MAGIC, TranscriptFile

FORMATS = (
    *[agent.transcript_format() for agent in AGENTS.values()],
    devboy.FORMAT,
    lessonweaver.FORMAT,
    shipwright.FORMAT,
    claude_mpm.FORMAT,
    own.FORMAT,
)

_NAME_A_FORMAT = f"Give one of these: {', '.join(known.name for known in FORMATS)}."
_UNSEARCHED_FOLDERS = {".git", "node_modules"}
_TRANSCRIPT_TEXTS = ("session", "root", "skill")
_EVENT_TEXTS = (
    "at",
    "time",
    "text",
    "command",
    "cwd",
    "output",
    "name",
    "arguments",
    "path",
    "reason",
)


def open_transcript(path: Path, *, head_only: bool = False) -> Transcript:
    """Return the transcript in a file, a devboy session's directory or a Shipwright project.

    With `head_only`, its events come from the first lines alone.
    """
    try:
        file = _transcript_file(path)
        file_format = detect_format(file, FORMATS)
        if file_format is None:
            raise _unknown_format_error(file)
    except OSError as error:
        raise _unreadable_error(path, error) from None
    transcript = Transcript(file_format.name)
    source = TranscriptFile(file, transcript)
    if head_only:
        source.limit = HEAD_LINES
    transcript.events = _read_events(file_format, source)
    return transcript


def transcripts_in(path: Path) -> list[Path]:
    """Return `path` if it is one transcript, or else every transcript beneath it."""
    try:
        if not path.is_dir() or _file_inside(path):
            open_transcript(path)  # It raises if this is no transcript.
            return [path]
    except OSError as error:
        raise _unreadable_error(path, error) from None
    found = sorted(_search(path))
    if not found:
        raise LessonsError(f"there is no transcript in {_display(path)}. {_NAME_A_FORMAT}")
    return found


def _search(top: Path) -> Iterator[Path]:
    for directory, folders, names in os.walk(top):
        folders[:] = set(folders) - _UNSEARCHED_FOLDERS
        for name in names:
            file = Path(directory, name)
            with suppress(OSError):
                if file.is_file() and (file_format := detect_format(file, FORMATS)):
                    yield _path_to_give(file, file_format)


def _path_to_give(file: Path, file_format: TranscriptFormat) -> Path:
    """Return the directory that stands for a file, if its format has one, or else the file."""
    for place in file_format.inside:
        if file.match(place):
            return file.parents[place.count("/")]
    return file


def _file_inside(directory: Path) -> Path | None:
    """Return the transcript that a directory stands for."""
    for known in FORMATS:
        for place in known.inside:
            if (directory / place).is_file():
                return directory / place
    return None


def _transcript_file(path: Path) -> Path:
    if path.is_file():
        return path
    name = _display(path)
    if not path.exists():
        raise LessonsError(f"{name} does not exist. Give the path of a transcript.")
    if not path.is_dir():
        raise LessonsError(f"{name} is not a regular file. Save it to one, and give that.")
    if file := _file_inside(path):
        return file
    raise LessonsError(f"{name} is a directory, not one transcript. Give a file in it.")


def _read_events(file_format: TranscriptFormat, source: TranscriptFile) -> Iterator[Event]:
    """Yield a file's events, each with its output capped and all its text printable."""
    try:
        for event in file_format.read(source):
            if len(event.output) > OUTPUT_LIMIT:
                event.output = cap_output(event.output)
            # One test for all fields: a test for each would cost as much as parsing the line.
            all_text = (
                f"{event.at}{event.time}{event.text}{event.command}{event.cwd}"
                f"{event.output}{event.name}{event.arguments}{event.path}{event.reason}"
            )
            if not all_text.isascii():
                _make_printable(event, _EVENT_TEXTS)
            yield event
    except OSError as error:
        raise _unreadable_error(source.path, error) from None
    finally:
        _make_printable(source.transcript, _TRANSCRIPT_TEXTS)


def _make_printable(owner: Event | Transcript, attributes: tuple[str, ...]) -> None:
    for attribute in attributes:
        if text := getattr(owner, attribute):
            setattr(owner, attribute, printable(text))


def _unknown_format_error(file: Path) -> LessonsError:
    name = _display(file)
    head = read_head(file)
    if "\0" in head:
        return LessonsError(f"{name} is not UTF-8 text. {how_to_convert(name)}.")
    if head:
        return LessonsError(f"{name} is not a transcript in a known format. {_NAME_A_FORMAT}")
    with file.open("rb") as data:
        if data.read(len(ZSTD_MAGIC)) == ZSTD_MAGIC:
            return LessonsError(f"{name} cannot be decompressed to text. Copy it again.")
    return LessonsError(f"{name} is empty. Give a transcript that has events in it.")


def _unreadable_error(path: Path, error: OSError) -> LessonsError:
    cause = (error.strerror or "input error").lower()
    return LessonsError(
        f"{_display(path)} cannot be read ({cause}). Check the path and its permissions."
    )


def _display(path: Path) -> str:
    """Return a path as it can stand in a message of one line."""
    return " ".join(printable(str(path)).splitlines())
