"""Read mulch's records, which are kept as one JSON object a line in `.mulch/expertise/`."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence

from failure_lessons.importing.entry import Entry, Notes, Part
from failure_lessons.importing.parts import named_part
from failure_lessons.markdown.inline import code, one_line
from failure_lessons.markdown.text import tidy
from failure_lessons.store.lesson import Section

#: The types of record that are lessons, with the section for each of their texts.
_SECTIONS = {
    "failure": {"description": Section.WHAT_HAPPENED, "resolution": Section.FIX},
    "convention": {"content": Section.RULE},
}


def read_records(path: str, lines: Sequence[str]) -> Notes:
    """Return the failures and the conventions in a file."""
    notes = Notes(path)
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            notes.skip(number, "it is not JSON")
            continue
        if reason := _reason_to_skip(record):
            notes.skip(number, reason)
        else:
            notes.entries.append(_entry(number, record))
    return notes


def _reason_to_skip(record: object) -> str | None:
    if not isinstance(record, dict) or not isinstance(record.get("type"), str):
        return "it has no type, so it is not a mulch record"
    kind = record["type"]
    if kind not in _SECTIONS:
        return f"its type is `{kind[:40]}`; only a failure or a convention is a lesson"
    if record.get("status") == "archived":
        return "it is archived"
    if not _texts(record):
        return f"it has no {' or '.join(_SECTIONS[kind])}"
    return None


def _texts(record: Mapping[str, object]) -> dict[str, Part]:
    texts = {}
    for key, section in _SECTIONS[str(record["type"])].items():
        text = record.get(key)
        if isinstance(text, str) and text.strip():
            texts[key] = Part(section, tidy(text))
    return texts


def _entry(line: int, record: Mapping[str, object]) -> Entry:
    texts = _texts(record)
    parts = list(texts.values())
    source = []
    for part in parts:
        source += [*part.text.split("\n"), ""]
    for key, value in record.items():
        if key not in texts:
            parts += _facts(key, value)
    return Entry(line, source, parts)


def _facts(key: str, value: object) -> list[Part]:
    """Return a part for a key such as `tags`, or one for each key of an object."""
    if isinstance(value, dict):
        parts = []
        for inner_key, inner_value in value.items():
            if isinstance(inner_value, dict):
                inner_value = json.dumps(inner_value)
            parts += _facts(f"{key} {inner_key}", inner_value)
        return parts
    items = [value]
    if isinstance(value, list):
        items = value
    name = one_line(key.replace("_", " ")).capitalize()
    if key in ("files", "evidence file"):
        return [named_part("Files", ", ".join(code(one_line(str(item))) for item in items))]
    return [Part(Section.CONTEXT, one_line(", ".join(map(str, items))), name)]
