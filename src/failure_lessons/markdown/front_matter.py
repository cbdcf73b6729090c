"""Find, split off and read the YAML front matter at the top of a page.

    ---
    system: billing
    ---

python-frontmatter does the work. We never write with it, as it does not reproduce what people
typed. It is imported only for a page that starts with `---`, as it is slow to load.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from failure_lessons import limits

if TYPE_CHECKING:
    from frontmatter.default_handlers import YAMLHandler

#: YAML also ends a document with three dots. Unlike the library's own pattern, this one does not
#: take in the blank lines that follow, so that lines can be counted.
_BOUNDARY = re.compile(r"^(?:---|\.\.\.)[^\S\n]*$", re.MULTILINE)
_KEY = re.compile(r"[\w\"'][\w \"'-]{0,60}:(?: |$)")
#: A chain of aliases can nest deeper than Python can follow.
_DEEPEST = 100


class FrontMatterError(ValueError):
    """The front matter cannot be read. The message is a clause that says why."""


class FrontMatterTooLargeError(FrontMatterError):
    """It is past the limit, as it is written or with its aliases written out."""


@dataclass
class _Extent:
    """How large a YAML node is, and how deep, with its aliases written out."""

    anchor: str | None
    size: int = 1
    depth: int = 0


def find_front_matter(lines: Sequence[str]) -> Sequence[str]:
    """Return the lines of a page's front matter with both its delimiters, or no lines."""
    if not lines or lines[0].rstrip() != "---":
        return []
    try:
        between, _body = _handler().split("\n".join(lines))
    except ValueError:  # it never closes
        return []
    if not _starts_with_key(between):
        return []  # prose between two rulers
    return lines[: between.count("\n") + 1]


def load_front_matter(front_matter: Sequence[str]) -> dict[str, object]:
    """Return the keys and values in what `find_front_matter` found, or raise `FrontMatterError`.

    Every scalar stays a string: `0123456` is a commit's hash, not a number.
    """
    if not front_matter:
        return {}
    import yaml

    text = "\n".join(front_matter[1:-1])
    if not limits.SETTINGS.allows(len(text)):
        raise FrontMatterTooLargeError(f"it is {limits.SETTINGS.too_large(len(text))}")
    try:
        if "*" in text:
            _require_small_aliases(text)
        values = _handler().load(text, Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        problem = getattr(error, "problem", None)
        raise FrontMatterError(f"it is not YAML: {problem or 'it cannot be parsed'}") from None
    if not isinstance(values, dict):
        return {}
    return values


def _require_small_aliases(text: str) -> None:
    """Count each alias at the size of what it stands for, without writing any of them out.

    Ten lines that each repeat the one before ten times stand for ten thousand million values.
    """
    import yaml

    anchored: dict[str | None, _Extent] = {}
    open_nodes = [_Extent(None)]
    for event in yaml.parse(text, yaml.BaseLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append(_Extent(event.anchor))
            node = _Extent(None)
        elif isinstance(event, yaml.CollectionEndEvent):
            node = open_nodes.pop()
        elif isinstance(event, yaml.ScalarEvent):
            node = _Extent(event.anchor, 1 + len(event.value))
        elif isinstance(event, yaml.AliasEvent):
            if any(outer.anchor == event.anchor for outer in open_nodes):
                raise FrontMatterTooLargeError("one of its aliases contains itself")
            node = anchored.get(event.anchor, _Extent(None))  # the loader refuses an unknown one
        else:
            continue
        anchored[node.anchor] = node
        parent = open_nodes[-1]
        parent.size += node.size
        parent.depth = max(parent.depth, node.depth + 1)
        if not limits.SETTINGS.allows(parent.size):
            too_large = limits.SETTINGS.too_large()
            raise FrontMatterTooLargeError(f"with its aliases written out, it is {too_large}")
        if len(open_nodes) + parent.depth > _DEEPEST:
            raise FrontMatterTooLargeError(f"it is nested over {_DEEPEST} levels deep")


def _handler() -> YAMLHandler:
    from frontmatter.default_handlers import YAMLHandler

    return YAMLHandler(fm_boundary=_BOUNDARY)


def _starts_with_key(text: str) -> bool:
    """Return whether the first line that is neither blank nor a comment reads `key: ...`."""
    for line in text.split("\n"):
        if line.strip() and not line.startswith("#"):
            return bool(_KEY.match(line))
    return False
