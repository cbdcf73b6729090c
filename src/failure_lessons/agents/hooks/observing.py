"""Turn what a hook is told into events of our own transcript format, and note them.

The readers in `transcripts.formats` know the same tools, but cost more to import than a hook may.
"""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterator

from failure_lessons.agents.hooks import tools
from failure_lessons.agents.hooks.call import Call
from failure_lessons.agents.hooks.excerpts import excerpt
from failure_lessons.agents.hooks.notes import Notes

Record = dict[str, object]

_LIMITS = {"output": 16_000, "text": 4_000, "command": 4_000, "cwd": 4_000, "path": 4_000}
_BRIEF = 500
_NOT_TYPED = (
    "<task-notification>",
    "<command-",
    "<local-command-",
    "<bash-",
    "<teammate-message",
    "Implement the following plan",
)


def observe(call: Call) -> None:
    observer = _OBSERVERS.get(call.event) or _TOOLS.get(call.text("tool_name"))
    if not observer or not (records := list(observer(call))):
        return
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    for record in records:
        record["time"] = now
        for key, limit in _LIMITS.items():
            if isinstance(text := record.get(key), str):
                record[key] = excerpt(text, limit)
    Notes.of(call).add(call, excerpt(call.root, _LIMITS["cwd"]), records)


def _prompt(call: Call) -> Iterator[Record]:
    text = call.text("prompt").rpartition("## My request for Codex:")[2].strip()
    if text.startswith("<ide_"):
        text = re.sub(r"(?s)<(ide_\w+)>.*?(?:</\1>|\Z)", "", text).strip()
    # A subagent's prompts come from its parent.
    if text and not text.startswith(_NOT_TYPED) and not call.text("agent_id"):
        yield {"event": "human", "text": text}


def _answer(call: Call) -> Iterator[Record]:
    if text := call.text("last_assistant_message").strip():
        yield {"event": "agent", "text": text}


def _shell(call: Call) -> Iterator[Record]:
    from failure_lessons.transcripts.commands import checks_in

    command = call.tool_input("command")
    if call.given.get("is_interrupt") is True:
        yield {"event": "interrupt"}
    elif tools.is_patch(command):
        yield from _patch(call)
    elif result := tools.run(call):
        _, code, output = result
        if checks_in(command):
            Notes.of(call).mark_news()
        else:  # what it printed can be anything, such as a file of keys
            command, output = excerpt(command, _BRIEF), excerpt(output, _BRIEF) if code else ""
        run = {"command": command, "cwd": call.cwd, "output": output, "exit_code": code}
        yield {"event": "run", **run}


def _edit(call: Call) -> Iterator[Record]:
    if call.event == "PostToolUse":
        for path in tools.files(call):
            yield {"event": "edit", "path": path}


def _patch(call: Call) -> Iterator[Record]:
    if "Success" in str(call.given.get("tool_response")):
        for path in tools.patched(call):
            yield {"event": "edit", "path": call.relative(path)}


_Observer = Callable[[Call], Iterator[Record]]
_OBSERVERS: dict[str, _Observer] = {"UserPromptSubmit": _prompt, "Stop": _answer}
_TOOLS: dict[str, _Observer] = {
    **dict.fromkeys(tools.SHELLS, _shell),
    **dict.fromkeys(tools.EDITORS, _edit),
    "apply_patch": _patch,
}
