"""Links between the pages of a repository."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import quote, unquote

from failure_lessons.lesson import inline
from failure_lessons.lesson.model import Lesson


@dataclass(frozen=True)
class Link:
    #: As written, and where that is in its line.
    target: str
    start: int
    end: int
    #: The file in the repository; None for a link that leaves it, such as a URL.
    path: str | None
    anchor: str


def links_in(line: str, page: str) -> Iterator[Link]:
    if "](" not in line:
        return
    masked = inline.CODE_SPAN.sub(lambda span: "x" * len(span[0]), line)
    for found in inline.LINK.finditer(masked):
        start, end = found.span("angled" if found["angled"] is not None else "target")
        target = line[start:end]
        file, _, anchor = target.partition("#")
        path: str | None = None
        if not re.match(r"[A-Za-z][\w+.-]*:|//", file):
            file = unquote(file.partition("?")[0])
            joined = posixpath.join(posixpath.dirname(page), file) if file else page
            path = posixpath.normpath(joined).lstrip("/")
            path = None if path.split("/")[0] == ".." else path
        yield Link(target, start, end, path, unquote(anchor))


def relative(path: str, page: str) -> str:
    """How `page` links to `path`."""
    target = posixpath.relpath("/" + path, "/" + posixpath.dirname(page))
    return re.sub(r"[^\w./~-]", lambda character: quote(character[0], safe=""), target)


def link_to(lesson: Lesson, page: str, text: str | None = None) -> str:
    label = inline.flatten(lesson.heading) if text is None else text
    return f"[{label}]({relative(lesson.path, page)}#{lesson.anchor})"
