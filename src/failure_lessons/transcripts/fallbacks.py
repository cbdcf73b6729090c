"""Tell a call that stands in for a failed one from a call that merely comes next."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass

from failure_lessons.transcripts.events import Event, Kind
from failure_lessons.transcripts.shell import steps

_ALTERNATIVES = (
    {"curl", "wget", "WebFetch"},
    {"rg", "grep", "ag"},
    {"fd", "find"},
    {"npm", "pnpm", "yarn", "bun"},
    {"pip", "pip3", "uv", "poetry", "conda"},
    {"python", "python3", "py"},
    {"docker-compose", "docker", "podman"},
)
_COMMON = frozenset({"http", "https", "www", "com", "true", "false", "null"})
_SAYS_SO = re.compile(r"(?i)\binstead\b|\bfall(?:s|ing)?[ -]?back\b|\bswitch(?:ing)? to\b")
_CANNOT_WORK = re.compile(
    r"(?im)command not found|\d: \S+: not found$|is not recognized as|unknown command|not logged in"
)


@dataclass(frozen=True)
class Call:
    """A tool or a program, and what it was given."""

    name: str
    given: frozenset[str]

    @classmethod
    def of(cls, event: Event) -> Call:
        if event.kind is not Kind.RUN:
            return cls(event.name, frozenset(_values(event.arguments)))
        words = next((s.words for s in steps(event.command) if s.words[:1] != ("cd",)), ())
        name, _, inside = (words[0] if words else "").partition("(")
        given = (word for word in (inside, *words[1:]) if len(word) > 2 and word[0] != "-")
        return cls(name, frozenset(given))

    @property
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"[^\W_]{2,}", " ".join(self.given).lower())) - _COMMON

    def stands_in_for(self, failed: Call, said: str) -> bool:
        """`said` is what the agent said between the two."""
        if not self.name or self.name == failed.name:
            return False
        kin = any({self.name, failed.name} <= group for group in _ALTERNATIVES)
        same_subject = bool(failed.given) and failed.given <= self.given
        return (
            bool(_SAYS_SO.search(said)) or same_subject or (kin and bool(self.given & failed.given))
        )


def cannot_work(event: Event) -> bool:
    """Whether a shell command failed for its program, and not for what it was given."""
    return event.exit_code in (126, 127) or bool(_CANNOT_WORK.search(event.output[:500]))


def arguments_in(text: str) -> dict[str, object] | None:
    try:
        parsed = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict) else {"": parsed}


def _values(arguments: str) -> list[str]:
    values = (arguments_in(arguments) or {}).values()
    return [value[:200] for value in values if isinstance(value, str) and len(value) > 1]
