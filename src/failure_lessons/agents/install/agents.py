"""The agents that we can be installed in, and the files that each gets."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

from failure_lessons.agents.install.hook_settings import HookSettings
from failure_lessons.agents.install.skill import Skill


class Installed(Protocol):
    """A file that is ours in whole or in part. None stands for no file."""

    @property
    def path(self) -> str: ...

    def added(self, old: bytes | None) -> bytes | None: ...

    def removed(self, old: bytes | None) -> bytes | None: ...


@dataclass(frozen=True)
class Agent:
    title: str
    files: tuple[Installed, ...]
    #: What its user must still do.
    advice: str | None = None


_CLAUDE_EVENTS = {
    "SessionStart": None,
    "UserPromptSubmit": None,
    "PostToolUse": "Bash|PowerShell|Read|Edit|MultiEdit|Write|NotebookEdit",
    "PostToolUseFailure": "Bash|PowerShell",
    "Stop": None,
    "SessionEnd": None,
}
_CODEX_EVENTS = {
    "SessionStart": None,
    "UserPromptSubmit": None,
    "PostToolUse": "Bash|apply_patch",
    "Stop": None,
    "SessionEnd": None,
}
AGENTS = {
    "claude": Agent(
        "Claude Code",
        (HookSettings(".claude/settings.json", _CLAUDE_EVENTS), Skill(".claude/skills")),
    ),
    "codex": Agent(
        "Codex",
        (HookSettings(".codex/hooks.json", _CODEX_EVENTS), Skill(".agents/skills")),
        "Codex skips new hooks until you trust them: trust this project, then open /hooks in it.",
    ),
}
