"""One call of a hook: the JSON object that it is given, and the repository that it is about.

    {"session_id": "b8a9f715", "cwd": "/home/ada/tides", "hook_event_name": "PostToolUse",
     "tool_name": "Read", "tool_input": {"file_path": "stats.py"}}

Any field may be missing, or of another type. What each agent's tools and prompts mean is decoded in
`failure_lessons.transcripts.agents`.
"""

from __future__ import annotations

import json
import os
import posixpath
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from failure_lessons import limits
from failure_lessons.errors import LessonsError
from failure_lessons.git.repository import Repository
from failure_lessons.paths import path_inside, real_path_inside
from failure_lessons.transcripts.agents import agent_that_sent
from failure_lessons.transcripts.agents.contract import HookToolCall
from failure_lessons.transcripts.fields import text_at

_PROJECT_VARIABLE = "CLAUDE_PROJECT_DIR"


class HookCall:
    """An event in an agent's session."""

    def __init__(
        self, event: str, fields: Mapping[str, Any], repo: Repository, directory: Path
    ) -> None:
        #: Our name for the event, such as ``PostToolUse``.
        self.event = event
        #: The object that the agent sent.
        self.fields = fields
        self.agent = agent_that_sent(fields)
        self.repo = repo
        #: A folder of `repo`: the one that the agent is in, if it is in one.
        self.directory = directory

    def text(self, key: str) -> str:
        """Return a field of the input, or nothing if it is not text."""
        return text_at(self.fields, key)

    @cached_property
    def tool(self) -> HookToolCall:
        """The use of a tool that the event reports. It is empty for other events."""
        tool = self.agent.tool_call(self.event, self.fields)
        if not tool.command:
            return tool
        from failure_lessons.transcripts.shell_edits import files_written

        files = tuple(posixpath.join(tool.folder, path) for path in files_written(tool.command))
        return tool._replace(files=files, edited=bool(files and tool.result))

    @cached_property
    def cwd(self) -> str:
        """The agent's working directory. If the agent is in a container, it may not exist here."""
        named = self.text("cwd")
        if is_folder(named):
            return os.path.realpath(named)
        return named or str(self.directory.resolve())

    @property
    def root(self) -> str:
        """The top of the repository, as the agent knows it."""
        if is_folder(self.cwd):
            return str(self.repo.top)
        return self.cwd

    def relative(self, path: str) -> str:
        """Return a path that the agent named, from the top of the repository if it is inside."""
        root = Path(self.root).absolute()
        full = Path(self.cwd, path)
        inside = path_inside(root, full.absolute())
        if inside is None:
            with suppress(ValueError):  # The path has a null byte.
                inside = real_path_inside(root, full.absolute())
        return inside or full.as_posix()


def is_folder(path: str | Path) -> bool:
    """Return whether a path is a folder. Unlike `Path.is_dir`, it takes any text."""
    return os.path.isdir(path)  # noqa: PTH112


def is_file(path: str | Path) -> bool:
    """Return whether a path is a file. Unlike `Path.is_file`, it takes any text."""
    return os.path.isfile(path)  # noqa: PTH113


def agent_directory(fields: Mapping[str, Any]) -> Path:
    """Return the folder that the agent works in, or else ours."""
    for named in (text_at(fields, "cwd"), os.environ.get(_PROJECT_VARIABLE, "")):
        if is_folder(named):
            return Path(named)
    return Path()


def in_own_project(call: HookCall) -> HookCall:
    """Return the call as one in the agent's project, if it came from a repository inside that.

    An agent that steps into a submodule or a nested clone still works on its own project.
    """
    named = os.environ.get(_PROJECT_VARIABLE, "")
    if not is_folder(named):
        return call
    project = Path(named).resolve()
    if project not in call.repo.top.parents:
        return call
    try:
        outer = Repository.containing(project)
    except LessonsError:
        return call
    if outer.common_dir == call.repo.common_dir:
        return call  # A linked worktree inside the project has the lessons of its own branch.
    return HookCall(call.event, call.fields, outer, project)


def read_stdin() -> dict[str, Any] | None:
    """Return the JSON object on standard input, or None if there is no input."""
    if sys.stdin is None or sys.stdin.isatty():
        return None
    # A thread that still waits inside a buffered reader would abort Python's exit.
    unbuffered = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
    return read_object(unbuffered, "standard input")


def read_object(stream: IO[bytes], name: str) -> dict[str, Any] | None:
    """Return the JSON object in a stream, or None if it is empty. Errors call the stream `name`.

    It returns as soon as the object is whole, since not every caller closes the stream.
    """
    data = bytearray()
    while chunk := stream.read(limits.MB):
        data += chunk
        if not limits.OUTPUT.allows(len(data)):
            _drain(stream)
            raise LessonsError(f"{name} is {limits.OUTPUT.too_large()}. It was skipped.")
        if chunk.rstrip().endswith(b"}"):
            with suppress(LessonsError):
                return _parse_object(data, name)
    if not data.strip():
        return None
    return _parse_object(data, name)


def _drain(stream: IO[bytes]) -> None:
    """Read a stream to its end, so that the caller's write to it does not fail."""
    while stream.read(limits.MB):
        pass


def _parse_object(data: bytearray, name: str) -> dict[str, Any]:
    text = data.decode("utf-8", "replace").removeprefix("\ufeff")
    try:
        parsed = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        message = f"{name} is not valid JSON: {error}. Pass one object, in UTF-8."
        raise LessonsError(message) from None
    if not isinstance(parsed, dict):
        raise LessonsError(f"{name} is not a JSON object. Pass one.")
    return parsed
