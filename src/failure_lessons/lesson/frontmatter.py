"""A topic file's front matter, which holds defaults for its lessons."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from failure_lessons.lesson.model import Field
from failure_lessons.lesson.vocabulary import field_named

# The rest (an ID, a proof, `status: active`) describes one lesson or the document.
_DEFAULTS = (
    Field.FAILURE_CLASS,
    Field.SYSTEM,
    Field.APPLIES_TO,
    Field.SCOPE,
    Field.SENSITIVITY,
    Field.OWNER,
)


@dataclass(frozen=True)
class FrontMatter:
    lines: int = 0
    defaults: Mapping[Field, str] = field(default_factory=dict)
    problem: str | None = None


def read_front_matter(lines: Sequence[str]) -> FrontMatter:
    if not lines or lines[0].rstrip() != "---":
        return FrontMatter()
    end = next((n for n in range(1, len(lines)) if lines[n].rstrip() in ("---", "...")), 0)
    first = next((line for line in lines[1:end] if line.strip() and line[0] != "#"), "")
    if not re.match(r"[\w\"'][\w \"'-]{0,60}:(?: |$)", first):
        return FrontMatter()  # prose between two rules

    import yaml
    from frontmatter.default_handlers import YAMLHandler

    try:
        # The base loader keeps every scalar a string: `0123456` is a hash, not a number.
        data = YAMLHandler().load("\n".join(lines[1:end]), Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        return FrontMatter(end + 1, problem=str(getattr(error, "problem", None) or "bad YAML"))
    defaults = {}
    for key, value in data.items() if isinstance(data, dict) else ():
        values = value if isinstance(value, list) else [value]
        text = ", ".join(item for item in values if isinstance(item, str))
        if (name := field_named(str(key))) in _DEFAULTS and name and text not in ("", "null", "~"):
            defaults[name] = text
    return FrontMatter(end + 1, defaults)
