"""Read what a topic file's front matter says about its lessons.

    ---
    system: billing
    sensitivity: confidential
    ---

Each lesson on the page takes these fields unless it has its own.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from failure_lessons.markdown.front_matter import (
    FrontMatterError,
    FrontMatterTooLargeError,
    find_front_matter,
    load_front_matter,
)
from failure_lessons.store.lesson import Field
from failure_lessons.store.pages.vocabulary import field_named

#: The other keys (an ID, a proof, `status: active`) describe one lesson, or the document.
_INHERITED_FIELDS = (
    Field.FAILURE_CLASS,
    Field.SYSTEM,
    Field.APPLIES_TO,
    Field.SCOPE,
    Field.SENSITIVITY,
    Field.OWNER,
)
#: Any attempt to give a sensitivity, in YAML or not.
_SENSITIVITY = re.compile(r"(?i)[\s\"'-]*sensitiv(?:e|ity)[\"']? *[:=] *(?P<value>.*)")
#: In `system: pier #2`, YAML takes ` #2` for a comment. People put a space after a real one's `#`.
_VALUE_WITH_HASH = re.compile(r"(?P<key>[\w -]+): +(?P<value>(?:[^\"'\[{|>#][^#]* )?#\S.*)")
_EMPTY_VALUES = ("", "null", "~", '""', "''", "[]")


@dataclass(frozen=True)
class FrontMatter:
    """What stands between the two `---` lines at the top of a page."""

    #: How many lines of the page it takes.
    lines: int = 0
    defaults: Mapping[Field, str] = field(default_factory=dict)
    status: str = ""
    #: Why it cannot be read, or cannot be trusted.
    problem: str | None = None
    is_too_large: bool = False


def read_front_matter(lines: Sequence[str]) -> FrontMatter:
    """Read the top of a page."""
    front_matter = find_front_matter(lines)
    length = len(front_matter)
    try:
        values = load_front_matter(front_matter)
    except FrontMatterError as error:
        is_too_large = isinstance(error, FrontMatterTooLargeError)
        return FrontMatter(length, problem=str(error), is_too_large=is_too_large)
    for line in front_matter:
        if with_hash := _VALUE_WITH_HASH.fullmatch(line.rstrip()):
            values[with_hash["key"]] = with_hash["value"]

    defaults: dict[Field, str] = {}
    status = ""
    for key, value in values.items():
        name = field_named(key)
        text = _as_text(value)
        if name and name in _INHERITED_FIELDS and text not in _EMPTY_VALUES:
            defaults[name] = text
        if key.lower() == "status":
            status = text
    problem = _sensitivity_problem(lines, length, was_read=Field.SENSITIVITY in defaults)
    return FrontMatter(length, defaults, status, problem)


def _as_text(value: object) -> str:
    """Return a scalar as it is, and a list with commas between its items."""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return ", ".join(item for item in value if isinstance(item, str))
    return ""


def _sensitivity_problem(lines: Sequence[str], length: int, *, was_read: bool) -> str | None:
    """Return why the page's sensitivity is in doubt. Overlooking one would leak its lessons."""
    stated = _lines_about_sensitivity(lines, length)
    if len(stated) > 1:
        return f"line {stated[1]} gives the sensitivity a second time"
    if stated and not was_read:
        return f"line {stated[0]} is not a `sensitivity: WORD` between two `---` at the very top"
    return None


def _lines_about_sensitivity(lines: Sequence[str], length: int) -> list[int]:
    """Return the lines, from 1, that give a sensitivity in the front matter or above the title."""
    found = []
    for number, line in enumerate(lines):
        if number >= length and line.startswith("#"):
            break
        stated = _SENSITIVITY.match(line)
        if not stated:
            continue
        is_continued = number + 1 < len(lines) and lines[number + 1].startswith(" ")
        if stated["value"].strip() not in _EMPTY_VALUES or is_continued:
            found.append(number + 1)
    return found
