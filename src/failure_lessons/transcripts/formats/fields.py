"""Take typed values out of untrusted JSON, and put them in the form that events carry."""

from __future__ import annotations

import json
import posixpath
import re
from typing import Any

Record = dict[str, Any]

OUTPUT_LIMIT = 20_000
_HEAD = 6_000
_SURROGATE = re.compile("[\ud800-\udfff]")
_COMPACT = json.JSONEncoder(separators=(",", ":"), sort_keys=True, ensure_ascii=False)


class Malformed(Exception):
    """A record has a field of the wrong type. It is skipped and counted."""


def string(value: object) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    raise Malformed


def mapping(value: object) -> Record:
    if isinstance(value, dict):
        return value
    if value is None:
        return {}
    raise Malformed


def sequence(value: object) -> list[Any]:
    if isinstance(value, list):
        return value
    if value is None:
        return []
    raise Malformed


def integer(value: object) -> int | None:
    if value is None or type(value) is int:
        return value
    if isinstance(value, float) and value.is_integer():
        return int(value)
    raise Malformed


def flag(value: object) -> bool | None:
    if value is None or isinstance(value, bool):
        return value
    raise Malformed


def texts(content: object) -> list[str]:
    """The text of a string, or of each block in a list."""
    if isinstance(content, str):
        return [content]
    blocks = [content] if isinstance(content, dict) else sequence(content)
    found = (block if isinstance(block, str) else mapping(block).get("text") for block in blocks)
    return [string(text) for text in found if text]


def compact(value: object) -> str:
    return "" if value is None else _COMPACT.encode(value)


def prose(value: object) -> str:
    """For a field that may hold any JSON."""
    return value if isinstance(value, str) else compact(value)


def tagged(text: str, tag: str) -> str:
    """What stands between ``<tag>`` and its last closing tag."""
    inside, closed, _ = text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")
    return inside.strip() if closed else ""


def printable(text: str) -> str:
    """JSON allows half a surrogate pair; UTF-8, and so every later write, does not."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def capped(output: str) -> str:
    """Cut the middle. Runners print their verdict last, so more of the tail is kept."""
    if len(output) <= OUTPUT_LIMIT:
        return output
    head, tail = output[:_HEAD], output[_HEAD - OUTPUT_LIMIT + 10 :]
    end, start = head.rfind("\n", _HEAD // 2), tail.find("\n", 0, len(tail) // 2)
    return f"{head[:end] if end > 0 else head}\n[...]\n{tail[start + 1 :]}"


def is_absolute(path: str) -> bool:
    return path.startswith(("/", "\\")) or path[1:3] in (":/", ":\\")


def relative(path: str, root: str | None, cwd: str | None = None) -> str:
    """By text alone: the transcript may come from another machine, and another system."""
    if cwd and not is_absolute(path):
        path = f"{cwd}/{path}"
    path = posixpath.normpath(path.replace("\\", "/"))
    if not root:
        return path
    top = root.replace("\\", "/").rstrip("/") + "/"
    start = path[: len(top)]
    on_windows = top[1:2] == ":"
    inside = start == top or (on_windows and start.lower() == top.lower())
    return path[len(top) :] if inside else path
