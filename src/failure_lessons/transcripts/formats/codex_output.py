"""The many ways in which Codex wraps a command, its output and a patch."""

from __future__ import annotations

import re
import shlex
from dataclasses import dataclass
from urllib.parse import unquote

from failure_lessons.transcripts.formats.cursor import decode
from failure_lessons.transcripts.formats.fields import integer, mapping, relative, sequence, string

_SHELL = re.compile(r"(?:.*[/\\])?(?:(?:ba|z|da)?sh|pwsh|powershell|cmd)(?:\.exe)?", re.IGNORECASE)
_SCRIPT_FLAGS = {"-lc", "-c", "-ic", "-command", "/c"}
_HEADER = re.compile(
    r"(?:(?:Exit code: |Process exited with code )(?P<code>-?\d{1,10})\n"
    r"|Process running with session ID (?P<process>\w+)\n"
    r"|(?:Chunk ID|Wall time|Original token count|Total output lines|Script )[^\n]*\n)+"
    r"Output:\n?"
)
_SANDBOX = re.compile(r"failed in sandbox[^\n]*?exit code: (-?\d{1,10}), stdout: ")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Update|Add|Delete) File|Move to): (.+)", re.MULTILINE)
_APPLY = re.compile(r"\s*(?:cd (\S+)\s*&&\s*)?apply_?patch\b")
_SCRIPTED = re.compile(r"""exec_command\(\s*\{\s*"?cmd"?:\s*("(?:[^"\\]|\\.)*")\s*[,}]""")


@dataclass(slots=True)
class Result:
    output: str
    exit_code: int | None = None
    ok: bool | None = None
    #: Set while the command is still running.
    process: str | None = None


def result(text: str) -> Result | None:
    """None if the command never ran."""
    if header := _HEADER.match(text):
        code = int(header["code"]) if header["code"] else None
        return Result(text[header.end() :], code, None, header["process"])
    if text.startswith("{") and "output" in (wrapped := mapping(embedded(text))):
        code = integer(mapping(wrapped.get("metadata")).get("exit_code"))
        return Result(string(wrapped["output"]), code)
    if denied := _SANDBOX.match(text):
        streams = text[denied.end() :].rsplit(", stderr: ", 1)
        return Result("\n".join(filter(None, streams)), int(denied[1]))
    if text.startswith("execution error: "):
        return Result(text.removeprefix("execution error: "), ok=False)
    return None


def embedded(text: str) -> object:
    """JSON inside a string. A model's arguments can be broken in a sound file."""
    try:
        return decode(text.lstrip())[0]
    except ValueError:
        return None


def command(given: object) -> str:
    if isinstance(given, str):
        return given
    words = [string(word) for word in sequence(given)]
    if len(words) > 2 and words[-2].lower() in _SCRIPT_FLAGS and _SHELL.fullmatch(words[0]):
        return words[-1]
    return shlex.join(words)


def scripted(script: str) -> str:
    """The command of a script that runs exactly one, written out in full."""
    found = _SCRIPTED.search(script)
    return string(embedded(found[1])) if found and script.count("tools.") == 1 else ""


def patched(patch: str) -> list[str]:
    return list(dict.fromkeys(path.strip() for path in _PATCHED.findall(patch)))


def patched_by(command: str) -> list[str]:
    """The files of an `apply_patch` that was run through the shell."""
    applied = _APPLY.match(command)
    if not applied:
        return []
    folder = (applied[1] or "").strip("'\"")
    return [relative(path, None, folder) for path in patched(command)]


def directory(given: object) -> str:
    text = string(given)
    if not text.startswith("file://"):
        return text
    path = unquote(text.removeprefix("file://"))
    return path[1:] if path[2:3] == ":" else path
