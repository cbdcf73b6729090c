"""The events of one Gemini CLI message, and the project root that the messages give away."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator
from typing import Any

from failure_lessons.transcripts.formats.fields import (
    Record,
    capped,
    compact,
    is_absolute,
    mapping,
    prose,
    sequence,
    string,
    texts,
)

#: The leading fields of an `Event`, in its order: plain values are much quicker to store.
Row = tuple[Any, ...]

_INJECTED = ("<session_context>", "<state_snapshot>", "System: ", "This is the Gemini CLI.")
_SHELL_MODE = re.compile(r"I ran the following shell command:\s*```\w*\n(.*?)\n```", re.DOTALL)
_FOOTER = ("Error", "Exit Code", "Signal", "Background PIDs", "Process Group PGID")
_CODE = re.compile(r"-?\d{1,10}")
_WRITTEN = re.compile(r"file: (.+?)(?: \(\d+ replacements\)| with provided content|\.(?: |$))")
_CANDIDATES = 200


class Messages:
    def __init__(self) -> None:
        self._hash = ""
        self._absolute: dict[str, None] = {}
        self._implied_root: str | None = None

    def note(self, header: Record) -> None:
        self._hash = string(header.get("projectHash")) or self._hash

    def root(self) -> str | None:
        """No directory is stored, but `projectHash` is its SHA-256."""
        for path in self._absolute:
            for separator in re.finditer(r"[/\\]|$", path[:1000]):
                if project_hash(path[: separator.start()]) == self._hash:
                    return path[: separator.start()]
        return self._implied_root

    def rows(self, message: Record, at: str) -> Iterator[Row]:
        type_, time = message.get("type"), string(message.get("timestamp")) or None
        if type_ == "user":
            parts = texts(message.get("displayContent") or message.get("content"))
            text = "\n".join(part for part in parts if not part.lstrip().startswith(_INJECTED))
            if by_hand := _SHELL_MODE.match(text):
                yield "takeover", at, time, by_hand[1]
            elif text := text.partition("--- Content from referenced files ---")[0].strip():
                yield "human", at, time, text
        elif type_ == "gemini":
            content = message.get("content")
            if isinstance(content, list):
                content = [p for p in content if not (isinstance(p, dict) and p.get("thought"))]
            if content and (text := "".join(texts(content)).strip()):
                yield "agent", at, time, text
            for call in map(mapping, sequence(message.get("toolCalls"))):
                yield from self._call(call, at, string(call.get("timestamp")) or time)

    def _call(self, call: Record, at: str, time: str | None) -> Iterator[Row]:
        name, given, status = (
            string(call.get("name")),
            mapping(call.get("args")),
            call.get("status"),
        )
        if status == "cancelled":
            yield "interrupt", at, time
        if status not in ("success", "error"):
            return
        path, output = string(given.get("file_path") or given.get("absolute_path")), _output(call)
        self._saw(path)
        if name == "run_shell_command":
            command = string(given.get("command"))
            if command and not given.get("is_background") and (ran := _shell(output)):
                cwd = string(given.get("dir_path") or given.get("directory"))
                yield "run", at, time, "", command, cwd, *ran
        elif name in ("replace", "write_file"):
            if status == "success" and path:
                self._wrote(path, output)
                yield "edit", at, time, "", "", None, "", None, None, "", "", path
                if given.get("modified_by_user"):
                    yield "takeover", at, time, path, "", None, "", None, None, "", "", path
        elif _is_outside(name, string(call.get("displayName"))):
            ok = status == "success"
            yield "tool", at, time, "", "", None, capped(output), None, ok, name, compact(given)

    def _saw(self, path: str) -> None:
        if path and len(self._absolute) < _CANDIDATES and is_absolute(path):
            self._absolute[path] = None

    def _wrote(self, path: str, output: str) -> None:
        if self._implied_root is None and (written := _WRITTEN.search(output[:1000])):
            self._saw(written[1])
            if written[1].replace("\\", "/").endswith("/" + path.replace("\\", "/")):
                self._implied_root = written[1][: -len(path) - 1] or None


def project_hash(directory: str) -> str:
    return hashlib.sha256(directory.encode(errors="replace")).hexdigest()


def _is_outside(name: str, label: str) -> bool:
    return name == "web_fetch" or name.startswith("mcp_") or "__" in name or "MCP Server" in label


def _output(call: Record) -> str:
    result = call.get("result")
    for part in result if isinstance(result, list) else [result]:
        if isinstance(part, dict):
            response = mapping(mapping(part.get("functionResponse")).get("response"))
            if text := prose(response.get("output") or response.get("error")):
                inside = text.removeprefix("<untrusted_context>")
                return inside.removesuffix("</untrusted_context>").strip("\n")
    return ""


def _shell(text: str) -> tuple[str, int | None, bool] | None:
    """The output, exit code and verdict; None if the command did not run to its end."""
    if text.startswith("Command: "):
        text = text[text.find("\nOutput: ", text.find("\nDirectory: ")) + 1 :]
    if not text.startswith("Output: "):
        return None
    # From the end and in order, since the output can hold lines that look the same.
    footer = {}
    for label in reversed(_FOOTER):
        start = text.rfind("\n")
        if text.startswith(f"\n{label}: ", start):
            text, footer[label] = text[:start], text[start + len(label) + 3 :]
    output = "" if text == "Output: (empty)" else text.removeprefix("Output: ")
    if footer.get("Error", "(none)") != "(none)":
        output += f"\nError: {footer['Error']}"
    code = footer.get("Exit Code", "0" if footer.get("Signal", "(none)") == "(none)" else "")
    exit_code = int(code) if _CODE.fullmatch(code) else None
    return capped(output), exit_code, exit_code == 0
