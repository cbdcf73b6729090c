"""Generalise an edit inside a string, such as a query or a template.

From `CREATE TABLE users` to `CREATE TABLE IF NOT EXISTS users`, the phrase to look for in other
strings is `CREATE TABLE`, where `IF` does not follow.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from failure_lessons.matching import SequenceMatcher
from failure_lessons.siblings.edits import Replacement
from failure_lessons.syntax.tree import Node, SourceFile

_TOKEN = re.compile(r"\w+|\S")
#: A phrase is widened until it has this many letters.
_LEAST_LETTERS = 7
_MOST_TOKENS = 12


@dataclass(frozen=True)
class Phrase:
    """Some words of a string, before the fix and after it."""

    example: Node
    old: str
    new: str
    #: Finds the old words, unless they go on as the new ones do.
    regex: re.Pattern[str]

    def find_in(self, file: SourceFile) -> Iterator[tuple[Node, int]]:
        """Yield each string that has the phrase, with the line on which it stands."""
        if not self.regex.search(file.text):
            return
        for node in file.search({"rule": {"kind": self.example.kind}}):
            for found in self.regex.finditer(node.text):
                yield node, node.line + node.text.count("\n", 0, found.start())


def phrase_in(edit: Replacement) -> Phrase | None:
    """Return the first phrase that a fix changed in a string, if it left most of that as it was."""
    old, new = edit.old, edit.new
    if new is None or old.kind != new.kind or "string" not in old.kind or old.children:
        return None
    old_tokens = list(_TOKEN.finditer(old.text))
    new_tokens = list(_TOKEN.finditer(new.text))
    matcher = SequenceMatcher(_texts(old_tokens), _texts(new_tokens))
    changes = [change for change in matcher.get_opcodes() if change[0] != "equal"]
    if not changes or matcher.ratio() < 0.5:
        return None

    _, start, end, new_start, new_end = changes[0]
    added = _texts(new_tokens[new_start:new_end])
    only_adds = start == end
    while _letters(old_tokens[start:end]) < _LEAST_LETTERS and start > 0:
        start -= 1
        new_start -= 1
    words = _texts(old_tokens[start:end])
    if _letters(old_tokens[start:end]) < _LEAST_LETTERS or len(words) > _MOST_TOKENS:
        return None

    regex = r"(?<!\w)" + r"\s*".join(map(re.escape, words))
    if words[-1].isalnum():
        regex += r"\b"
    if only_adds:
        regex += rf"(?!\s*{re.escape(added[0])})"
    old_text = old.text[old_tokens[start].start() : old_tokens[end - 1].end()]
    new_text = ""
    if new_start < new_end:
        new_text = new.text[new_tokens[new_start].start() : new_tokens[new_end - 1].end()]
    return Phrase(old, old_text, new_text, re.compile(regex))


def _texts(tokens: list[re.Match[str]]) -> list[str]:
    return [token[0] for token in tokens]


def _letters(tokens: list[re.Match[str]]) -> int:
    return sum(len(token[0]) for token in tokens if token[0].isalnum() or "_" in token[0])
