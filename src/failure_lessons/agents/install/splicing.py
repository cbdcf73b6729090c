"""Add to valid JSON text and take from it, leaving every other character as it was."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

#: The keys and indexes that lead to a value.
Route = Sequence[str | int]

_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class _Member:
    key: str | int
    start: int
    #: Where the value starts: in an object, after its key.
    value: int
    end: int


def append(text: str, route: Route, value: object, key: str | None = None) -> str:
    """Add a last member to the array at `route`, or to the object there if `key` is given."""
    opening = _find(text, route)
    members = _members(text, opening)
    newline = "\r\n" if "\r\n" in text else "\n"
    step, margin = _step(text), _margin(text, opening)
    if members:
        start = end = members[-1].end
        gap, closing = text[opening + 1 : members[0].start], ""
    else:
        start, end = opening + 1, _skip(text, opening + 1)
        gap, closing = ("", "") if step is None else (newline + margin + step, newline + margin)
    if "\n" in gap:
        gap = newline + gap.rpartition("\n")[2]
        written = json.dumps(value, indent=step or "").replace("\n", gap)
    else:
        written = json.dumps(value)
    label = "" if key is None else f"{json.dumps(key)}: "
    comma = "," if members else ""
    return text[:start] + comma + gap + label + written + closing + text[end:]


def remove(text: str, route: Route) -> str:
    """Take out the member at `route`. This undoes an `append` to a container that had members."""
    opening = _find(text, route[:-1])
    members = _members(text, opening)
    at = members.index(_named(members, route[-1]))
    if at:
        start, end = members[at - 1].end, members[at].end
    elif len(members) > 1:
        start, end = members[0].start, members[1].start
    else:
        start, end = opening + 1, _skip(text, members[0].end)
    return text[:start] + text[end:]


def _find(text: str, route: Route) -> int:
    at = _skip(text, 0)
    for key in route:
        at = _named(_members(text, at), key).value
    return at


def _named(members: list[_Member], key: str | int) -> _Member:
    # Where a key is repeated, parsers keep the last.
    return next(member for member in reversed(members) if member.key == key)


def _members(text: str, opening: int) -> list[_Member]:
    members: list[_Member] = []
    at = _skip(text, opening + 1)
    while text[at] not in "]}":
        start, key = at, len(members)
        if text[opening] == "{":
            key, at = _DECODER.raw_decode(text, at)
            at = _skip(text, _skip(text, at) + 1)
        end = _DECODER.raw_decode(text, at)[1]
        members.append(_Member(key, start, at, end))
        at = _skip(text, end)
        if text[at] == ",":
            at = _skip(text, at + 1)
    return members


def _skip(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at


def _step(text: str) -> str | None:
    """One level of the file's indentation. None if its members share a line."""
    if found := re.search(r"\n([ \t]*)\"", text):
        return found[1]
    return None if '"' in text else "  "


def _margin(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]
