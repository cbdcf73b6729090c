"""Find secrets and private details in text by their shape, and take them out.

    >>> redact("Ask someone@example.com about /home/someone/notes.txt")
    'Ask [redacted e-mail address] about ~/notes.txt'

`shapes.py` lists what is looked for. `private_values.py` also finds this machine's own secrets,
whatever their shape.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from operator import attrgetter
from typing import NamedTuple

from failure_lessons.redact.shapes import HOME_PATH, PRIVATE_DETAILS, SECRETS, Shape

#: The codes of the findings for a secret, and for a detail that only tells who or where one is.
SECRET = "secret"
PRIVATE = "private"
#: The one letter that `str.lower` turns into two characters, which would shift every position.
_LONGER_IN_LOWER_CASE = "\N{LATIN CAPITAL LETTER I WITH DOT ABOVE}"


class Leak(NamedTuple):
    """Where a sensitive value is in a text. It does not hold the value."""

    #: `SECRET` or `PRIVATE`.
    code: str
    #: What kind of value it is, such as "cloud key".
    what: str
    start: int
    end: int


def find_leaks(text: str) -> list[Leak]:
    """Return the sensitive spans of `text`, in order. Overlapping ones are joined."""
    lowered = text.replace(_LONGER_IN_LOWER_CASE, "i").lower()
    present = _keywords_in(lowered)
    if not present:
        return []
    leaks: list[Leak] = []
    for code, kinds in ((SECRET, SECRETS), (PRIVATE, PRIVATE_DETAILS)):
        for kind in kinds:
            keywords = present.intersection(kind.keywords)
            if not keywords:
                continue
            lines = _lines_with(keywords, lowered)
            for shape in kind.shapes:
                for start, end in _spans(shape, text, lines):
                    leaks.append(Leak(code, kind.name, start, end))
    return _join_overlapping(leaks)


def has_secret(text: str) -> bool:
    """Tell whether `text` holds a secret. A private detail does not count."""
    return any(leak.code == SECRET for leak in find_leaks(text))


def redact(text: str) -> str:
    """Return `text` with a marker for each sensitive value, and `~` for each home folder."""
    return _replace(text, find_leaks(text))


def without_secrets(text: str) -> str:
    """Like `redact`, but keep private details. They are no leak on the user's own terminal."""
    secrets = [leak for leak in find_leaks(text) if leak.code == SECRET]
    return _replace(text, secrets)


def _keywords_in(lowered: str) -> set[str]:
    """Return the keywords that a text holds. One with a mark is looked for only where that is."""
    found = set()
    for mark, keywords in _keywords_by_mark().items():
        if mark not in lowered:
            continue
        text = lowered
        if mark:
            text = "\n".join([line for line in lowered.split("\n") if mark in line])
        found.update([keyword for keyword in keywords if keyword in text])
    return found


@cache
def _keywords_by_mark() -> dict[str, set[str]]:
    """Return every keyword under a mark that it holds and prose seldom does, or else under ""."""
    by_mark: dict[str, set[str]] = {}
    for kind in (*SECRETS, *PRIVATE_DETAILS):
        for keyword in kind.keywords:
            mark = next((mark for mark in "_-" if mark in keyword), "")
            by_mark.setdefault(mark, set()).add(keyword)
    return by_mark


def _lines_with(keywords: set[str], text: str) -> list[tuple[int, int]]:
    """Return the start and the end of each line that holds one of the keywords."""
    lines = set()
    for keyword in keywords:
        end = 0
        while (found := text.find(keyword, end)) >= 0:
            start = text.rfind("\n", 0, found) + 1
            end = text.find("\n", found) + 1 or len(text)
            lines.add((start, end))
    return sorted(lines)


def _spans(shape: Shape, text: str, lines: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Yield the start and the end of each value on these lines that has this shape."""
    if shape.spans_lines:
        lines = [(0, len(text))]
    pattern = re.compile(shape.pattern, re.VERBOSE)
    group = pattern.groupindex.get("value", 0)
    for start, end in lines:
        for match in pattern.finditer(text, start, end):
            if shape.confirm is None or shape.confirm(match[group]):
                yield match.span(group)


def _join_overlapping(leaks: list[Leak]) -> list[Leak]:
    """Sort the leaks, and make one of those that overlap. A secret among them gives it its name."""
    joined: list[Leak] = []
    for leak in sorted(leaks, key=attrgetter("start")):
        if not joined or leak.start >= joined[-1].end:
            joined.append(leak)
            continue
        earlier = joined.pop()
        end = max(earlier.end, leak.end)
        if earlier.code == SECRET:
            joined.append(earlier._replace(end=end))
        else:
            joined.append(leak._replace(start=earlier.start, end=end))
    return joined


def _replace(text: str, leaks: list[Leak]) -> str:
    """Return `text` with a marker in place of each leak. The leaks must be in order."""
    parts = []
    position = 0
    for leak in leaks:
        parts.append(text[position : leak.start])
        if leak.what == HOME_PATH:
            parts.append("~")
        else:
            parts.append(f"[redacted {leak.what}]")
        position = leak.end
    parts.append(text[position:])
    return "".join(parts)
