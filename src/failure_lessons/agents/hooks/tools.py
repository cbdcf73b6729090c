"""What an agent's call of a tool did: the files that it opened, or the command that it ran."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from failure_lessons.agents.hooks.call import Call, text_at

SHELLS = ("Bash", "PowerShell")
EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_READERS = ("cat", "sed", "head", "tail", "nl", "bat", "less", "Get-Content")
_EXIT = r"(?m)^(?:Exit code:?|Process exited with code) (-?\d{1,10})\b\n?"
_PATCHED = r"(?m)^\*\*\* (?:(?:Update|Add|Delete) File|Move to): (.+)"
_GIT_ACTS = r"\bgit (?:add|commit|fetch|push)\b"
_QUOTES_LESSONS = r"\blessons (?:-C \S+ )?(?:show|recall|list)\b"


class Run(NamedTuple):
    command: str
    #: None if the agent does not say.
    code: int | None
    output: str

    @property
    def may_have_failed(self) -> bool:
        """Exit code 0 may be that of a later step, as after a pipe."""
        return self.code != 0 or any(joint in self.command.strip() for joint in "|;\n")

    @property
    def failed(self) -> bool:
        """Whether an error in the output is the command's own, and not text that it shows."""
        if self.code:
            return True
        from failure_lessons.transcripts.commands import checks_in
        from failure_lessons.transcripts.effects import changes_something
        from failure_lessons.transcripts.events import Event, Kind
        from failure_lessons.transcripts.outputs import results

        if checks := checks_in(self.command):
            event = Event(Kind.RUN, "", output=self.output, exit_code=self.code)
            told = [passed for _, passed in results(event, checks)]
            return not (told and all(told))
        acts = changes_something(self.command) or re.search(_GIT_ACTS, self.command)
        return bool(acts) and not re.search(_QUOTES_LESSONS, self.command)


def files(call: Call) -> list[str]:
    """As `Call.relative` writes them."""
    tool, command = call.text("tool_name"), call.tool_input("command")
    if tool in ("Read", *EDITORS):
        named = [call.tool_input("file_path") or call.tool_input("notebook_path")]
    elif tool == "apply_patch" or (tool in SHELLS and is_patch(command)):
        named = patched(call)
    else:
        return list(_shown(call, command)) if tool in SHELLS else []
    return [call.relative(path) for path in named if path]


def is_patch(command: str) -> bool:
    return "apply_patch" in command and "*** Begin Patch" in command


def patched(call: Call) -> list[str]:
    return [path.strip() for path in re.findall(_PATCHED, call.tool_input("command"))]


def _shown(call: Call, command: str) -> Iterator[str]:
    from failure_lessons.transcripts.shell import steps

    folder = call.tool_input("workdir")
    for step in steps(command):
        program, *words = step.words or ("",)
        if program == "cd" and words:
            folder = posixpath.join(folder, words[0])
        elif program in _READERS:
            paths = (call.relative(posixpath.join(folder, word)) for word in words)
            yield from (p for p in paths if os.path.isfile(call.repo.top / p))  # noqa: PTH113


def run(call: Call) -> Run | None:
    """None unless a command ran to its end."""
    command = call.tool_input("command")
    is_run = call.text("tool_name") in SHELLS and command and not is_patch(command)
    result = _result(call) if is_run else None
    return Run(command, *result) if result else None


def _result(call: Call) -> tuple[int | None, str] | None:
    """The exit code if it is known, and the output. None if the command did not run to its end."""
    response = call.given.get("tool_response")
    if call.event == "PostToolUseFailure":
        return _after_exit_code(call.text("error"))
    if isinstance(response, str):
        return _codex_result(response)
    if not isinstance(response, dict):
        return None
    if response.get("interrupted") or response.get("backgroundTaskId"):
        return None
    output = "\n".join(filter(None, (text_at(response, k) for k in ("stdout", "stderr", "output"))))
    if type(code := response.get("exit_code")) is int:
        return code, output
    # Claude Code sends this event only on success. Codex, whose turns have ids, sends it always.
    succeeded = "turn_id" not in call.given and not response.get("returnCodeInterpretation")
    return (0 if succeeded else None), output


def _after_exit_code(text: str) -> tuple[int, str] | None:
    """The exit code that `text` opens with, and the rest of it."""
    stated = re.match(_EXIT, text)
    return (int(stated[1]), text[stated.end() :]) if stated else None


def _codex_result(response: str) -> tuple[int | None, str] | None:
    header, found, output = response.partition("\nOutput:\n")
    if not (found and header.startswith(("Exit code", "Chunk ID", "Wall time", "Process "))):
        return _after_exit_code(response) or (None, response)
    if "Process running with session ID" in header:
        return None
    stated = re.search(_EXIT, header)
    return (int(stated[1]) if stated else None), output
