"""Find, resolve and rewrite the links between the pages of a repository.

A page is always named by its path from the repository's root. On `docs/a.md`, the link
`[label](../src/b.py#L3)` has the target `../src/b.py#L3`, the path `src/b.py` and the anchor `L3`.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote

from failure_lessons.markdown import inline

#: What stands in place of a sensitive lesson's name.
WITHHELD = "(a sensitive lesson)"

_DEFINITION_OR_HTML_LINK = re.compile(
    r"""
    ^[ ]{0,3} \[ [^\]^]{1,200} \]: [ ]+ <? (?P<defined>[^\s>]+)  # [label]: target
    | <a[ ] [^<>]{0,200}? href=["'] (?P<href>[^"']+)             # <a href="target">
    """,
    re.VERBOSE,
)
_URL_START = re.compile(r"[A-Za-z][\w+.-]*:|//")
_UNSAFE_IN_TARGET = re.compile(r"[^\w./~-]")


class Link(NamedTuple):
    """Where a link leads."""

    #: The target as it is written, and the columns where it starts and ends in its line.
    target: str
    start: int
    end: int
    #: The file in the repository; None for a link that leaves it, such as a URL.
    path: str | None
    anchor: str


def links_in(line: str, page: str) -> Iterator[Link]:
    """Yield the `[label](target)` links in a line of `page`, except those in code spans."""
    if "](" not in line:
        return
    masked = inline.mask_code(line)
    before_first_link = masked.find("[") - len("!")
    after_last_link = masked.rfind(")") + 1
    for match in inline.LINK.finditer(masked, before_first_link, after_last_link):
        start, end = _target_span(match)
        yield _read_link(line, start, end, page)


def every_link_in(line: str, page: str) -> list[Link]:
    """Return the links in a line from left to right, with link definitions and HTML links."""
    links = list(links_in(line, page))
    for match in _DEFINITION_OR_HTML_LINK.finditer(line):
        start, end = max(match.span("defined"), match.span("href"))  # the other is (-1, -1)
        links.append(_read_link(line, start, end, page))
    return sorted(links, key=_column)


def destination(link: re.Match[str], page: str) -> Link:
    """Return where a match of `inline.LINK` on `page` leads."""
    start, end = _target_span(link)
    return _read_link(link.string, start, end, page)


@lru_cache(maxsize=1024)
def relative_target(path: str, page: str) -> str:
    """Return the target with which `page` links to `path`."""
    target = posixpath.relpath("/" + path, "/" + posixpath.dirname(page))
    return _UNSAFE_IN_TARGET.sub(_percent_encode, target)


def rewrite_links(line: str, new_targets: Mapping[Link, str]) -> str:
    """Return the line with a new target for each of these links, which were found in it."""
    # From right to left, so that the columns of the remaining links stay true.
    for link in sorted(new_targets, key=_column, reverse=True):
        line = line[: link.start] + new_targets[link] + line[link.end :]
    return line


def moved_links(line: str, old: str, new: str) -> str:
    """Return a line of the page `old` with its links rewritten to work on the page `new`."""
    new_targets = {}
    for link in every_link_in(line, old):
        if link.path is None:
            continue
        anchor = link.target.partition("#")[2]
        if not anchor:
            new_targets[link] = relative_target(link.path, new)
        elif link.path == new:
            new_targets[link] = f"#{anchor}"
        else:
            new_targets[link] = f"{relative_target(link.path, new)}#{anchor}"
    return rewrite_links(line, new_targets)


def without_links(text: str, page: str, hidden: Container[tuple[str, str]]) -> str:
    """Replace each link to a hidden page and anchor. Its label goes too, as it names the lesson."""

    def withhold(match: re.Match[str]) -> str:
        link = destination(match, page)
        if (link.path, link.anchor) in hidden:
            return WITHHELD
        return match[0]

    return inline.LINK.sub(withhold, text)


def without_names(text: str, names: Iterable[str]) -> str:
    """Replace each title or ID. A name of one word stays, as the text may mean just the word."""
    for name in sorted(names, key=len, reverse=True):
        if name not in text:
            continue
        is_one_word = name.isascii() and name.isalpha()
        if not is_one_word:
            text = re.sub(rf"(?a)(?<![\w-]){re.escape(name)}(?![\w-])", WITHHELD, text)
    return text


def _read_link(line: str, start: int, end: int, page: str) -> Link:
    target = line[start:end]
    address, _, anchor = target.partition("#")
    return Link(target, start, end, _resolve(address, page), unquote(anchor))


@lru_cache(maxsize=4096)  # an index links to each page many times
def _resolve(address: str, page: str) -> str | None:
    """Return the file that an address on `page` names, or None if it is outside the repository."""
    if _URL_START.match(address):
        return None
    file = unquote(address.partition("?")[0])
    path = page
    if file:
        path = posixpath.join(posixpath.dirname(page), file)
    # GitHub reads a leading slash as the root of the repository.
    path = posixpath.normpath(path).lstrip("/")
    if path.split("/")[0] == "..":
        return None
    return path


def _target_span(link: re.Match[str]) -> tuple[int, int]:
    if link["angled"] is not None:
        return link.span("angled")
    return link.span("target")


def _column(link: Link) -> int:
    return link.start


def _percent_encode(character: re.Match[str]) -> str:
    return quote(character[0], safe="")
