"""A document ends in a mark that tells whether anyone has edited it since we wrote it."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from failure_lessons.errors import LessonsError
from failure_lessons.git.files import Files
from failure_lessons.lesson.text import Text, UnreadableError

MARK_START = "<!-- lessons:document "
_MARK = re.compile(MARK_START + r"(?P<name>\S+) (?P<head>\w+) (?P<body>\w+) -->")
_FRONT_MATTER = re.compile(r"(?s)---\n.*?\n---\n")


def name_in(data: bytes) -> str | None:
    found = _MARK.search(data.decode("utf-8", "replace"))
    return found["name"] if found else None


def marked(name: str, facts: Mapping[str, object], body: str, *, head: str | None = None) -> str:
    """A whole document. `head` is a person's front matter, to stand in place of ours."""
    ours, body = _front_matter(facts), body.strip("\n") + "\n"
    mark = f"{MARK_START}{name} {_digest(ours)} {_digest(body)} -->\n"
    return "\n".join(filter(None, (ours if head is None else head, body, mark)))


def is_unedited(data: bytes) -> bool:
    found = _Written.of(data)
    return bool(found and found.head is None and not found.edited)


def owned(files: Files, path: str, name: str, facts: Mapping[str, object], body: str) -> bytes:
    """The file to write. Front matter that a person changed stays; a changed body stops us."""
    if (data := files.read(path)) is None:
        return marked(name, facts, body).encode()
    old = _Written.of(data)
    if old is None or name_in(data) != name:
        raise LessonsError(f"{path} is another document. Move it, or pass --output PATH.")
    new = marked(name, facts, body, head=old.head)
    if new.endswith(old.mark + "\n"):
        return data
    if old.edited:
        raise LessonsError(
            f"{path} was edited by hand, and its lessons have changed too. Move your edits into "
            "them and delete the file, or pass --output PATH."
        )
    return replace(old.text, source=new.replace("\n", old.text.newline)).encode()


@dataclass(frozen=True)
class _Written:
    text: Text
    mark: str
    #: The front matter, if a person has changed it.
    head: str | None
    edited: bool

    @classmethod
    def of(cls, data: bytes) -> _Written | None:
        try:
            text = Text.decode(data)
        except UnreadableError:
            return None
        whole = "\n".join(text.lines) + "\n"
        if not (found := _MARK.search(whole)):
            return None
        head = start[0] if (start := _FRONT_MATTER.match(whole)) else ""
        body = whole[len(head) : found.start()] + whole[found.end() :]
        theirs = None if _digest(head) == found["head"] else head
        return cls(text, found[0], theirs, _digest(body) != found["body"])


def _front_matter(facts: Mapping[str, object]) -> str:
    import yaml

    dumped = yaml.safe_dump(dict(facts), sort_keys=False, allow_unicode=True, width=10**6)
    return f"---\n{dumped}---\n" if facts else ""


def _digest(text: str) -> str:
    """Blind to wrapping and padding, which formatters change."""
    return hashlib.sha256("".join(text.split()).encode()).hexdigest()[:8]
