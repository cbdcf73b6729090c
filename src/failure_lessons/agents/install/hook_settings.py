"""Add our hooks to an agent's JSON settings, and take them out again.

The agents all nest theirs alike. Each event has a list of groups, and each group a list of
handlers:

    {"hooks": {"PostToolUse": [
        {"matcher": "Bash", "hooks": [{"type": "command", "command": "...", "timeout": 10}]}
    ]}}
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from failure_lessons.agents.install.json_edits import JsonPath, append_member, remove_member
from failure_lessons.errors import LessonsError
from failure_lessons.markdown.text import Text
from failure_lessons.transcripts.agents.contract import Agent, HookEvent

# Teammates share the file, and may not have `lessons`. So: no path, no complaint, and exit code 0.
_COMMAND = "lessons hook {} 2>/dev/null || true"
# However it is started: `uv run lessons hook Stop` is as good as our own line.
_RUNS_OUR_HOOK = re.compile(r"lessons hook\b(?! pipe)")


@dataclass(frozen=True)
class HookSettings:
    """An agent's file of settings, in which we want an entry for each of its events."""

    agent: Agent

    @property
    def path(self) -> str:
        """The file's path from the top of the repository."""
        return self.agent.settings_file

    def added(self, old: bytes | None) -> bytes | None:
        """Return the file with each of our entries that it lacks."""
        file = self._read(old)
        text = file.source
        for event in self.agent.events:
            text = _with_entry(text, event.name, self._entry(event))
        return replace(file, source=text).encode()

    def removed(self, old: bytes | None) -> bytes | None:
        """Return the file without our entries, and without whatever held nothing but them."""
        file = self._read(old)
        text = file.source
        if _find_our_handler(text) is None:
            return old
        while path := _find_our_handler(text):
            while path and _is_all_of_its_parent(text, path):
                path = path[:-1]
            if not path:
                return None
            text = remove_member(text, path)
        return replace(file, source=text).encode()

    def _entry(self, event: HookEvent) -> dict[str, object]:
        """Return our group for an event, as the settings have it."""
        command = _COMMAND.format(event.name)
        timeout = event.seconds * self.agent.second
        handler = {"type": "command", "command": command, "timeout": timeout}
        if event.tools:
            return {"matcher": event.tools, "hooks": [handler]}
        return {"hooks": [handler]}

    def _read(self, data: bytes | None) -> Text:
        """Decode the file, and check its shape. A missing or blank one is an empty object."""
        try:
            file = Text.decode(data or b"")
            if not file.source.strip():
                file = replace(file, source="{}\n")
            settings = json.loads(file.source)
        except (ValueError, RecursionError) as error:
            message = f"{self.path} is not valid JSON: {error}. Correct it and try again."
            raise LessonsError(message) from None
        if not self._can_hold_entries(settings):
            raise LessonsError(
                f"{self.path} must be an object whose `hooks` has a list for each event. "
                "Correct it and try again."
            )
        return file

    def _can_hold_entries(self, settings: object) -> bool:
        if not isinstance(settings, dict):
            return False
        hooks = settings.get("hooks", {})
        if not isinstance(hooks, dict):
            return False
        return all(isinstance(hooks.get(event.name, []), list) for event in self.agent.events)


def runs_our_hook(settings: bytes) -> bool:
    """Return whether an agent's settings have one of our hooks, even if they are not valid."""
    return bool(_RUNS_OUR_HOOK.search(settings.decode("utf-8", "replace")))


def _with_entry(text: str, event: str, group: Mapping[str, object]) -> str:
    """Return the settings with an entry, unless they already run our hook at its event."""
    settings = json.loads(text)
    hooks = settings.get("hooks", {})
    for command in _commands(hooks, event).values():
        if _RUNS_OUR_HOOK.search(command):
            return text
    if event in hooks:
        return append_member(text, ("hooks", event), group)
    if "hooks" in settings:
        return append_member(text, ("hooks",), [group], key=event)
    return append_member(text, (), {event: [group]}, key="hooks")


def _find_our_handler(text: str) -> JsonPath | None:
    """Return the path of the first handler whose command is just as we wrote it."""
    hooks = json.loads(text).get("hooks", {})
    for event in hooks:
        for path, command in _commands(hooks, event).items():
            if command == _COMMAND.format(event):
                return path
    return None


def _commands(hooks: Mapping[str, object], event: str) -> dict[JsonPath, str]:
    """Return the command of each handler of an event, by the handler's path."""
    commands: dict[JsonPath, str] = {}
    for group_index, group in _objects_in(hooks.get(event)).items():
        for handler_index, handler in _objects_in(group.get("hooks")).items():
            path = ("hooks", event, group_index, "hooks", handler_index)
            commands[path] = str(handler.get("command"))
    return commands


def _objects_in(items: object) -> dict[int, dict[str, object]]:
    """Return the objects in a list by their index. Anything else there is not ours to judge."""
    objects = {}
    if isinstance(items, list):
        for index, item in enumerate(items):
            if isinstance(item, dict):
                objects[index] = item
    return objects


def _is_all_of_its_parent(text: str, path: JsonPath) -> bool:
    """Return whether the parent of the value at `path` would mean nothing without it."""
    parent_path = path[:-1]
    # The parent is a group, whose matcher is of no use without its handlers.
    if parent_path and isinstance(parent_path[-1], int):
        return True
    parent = json.loads(text)
    for key in parent_path:
        parent = parent[key]
    return len(parent) == 1
