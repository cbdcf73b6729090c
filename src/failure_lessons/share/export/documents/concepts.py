"""Add a solution's term to CONCEPTS.md. What is there already is never changed."""

from __future__ import annotations

import re
from collections.abc import Sequence

from failure_lessons.base.store import Base
from failure_lessons.errors import LessonsError
from failure_lessons.lesson.blocks import scan
from failure_lessons.lesson.inline import literal, plain
from failure_lessons.lesson.links import relative
from failure_lessons.lesson.model import Field
from failure_lessons.lesson.text import Text, UnreadableError
from failure_lessons.redact import redact
from failure_lessons.share.export.documents.quoting import Quoted

_HEADING = "Failure classes"


def with_terms(base: Base, solutions: Sequence[Quoted]) -> dict[str, bytes]:
    path = f"{base.project.folder}CONCEPTS.md"
    try:
        text = Text.decode(base.files.read(path) or b"# Concepts\n")
    except UnreadableError as error:
        raise LessonsError(f"{path} cannot be changed: {error}. Mend it first.") from None
    for q in solutions:
        term = redact(q.lesson.fields.get(Field.FAILURE_CLASS) or q.lesson.title)
        if term.casefold() not in _terms(text):
            entry = f"The kind of failure in [{q.title}]({relative(q.page, path)}). {q.rule}"
            text = _added(text, ["", f"### {literal(term)}", "", entry.rstrip()])
    return {path: text.encode()} if solutions else {}


def _terms(text: Text) -> set[str]:
    page = scan(text.lines)
    bold = (re.match(r"[-*|\s]*?\*\*(.+?):?\*\*", line) for _, line in page.prose())
    found = [*(heading.text for heading in page.headings), *(term[1] for term in bold if term)]
    return {plain(term).casefold() for term in found}


def _added(text: Text, entry: list[str]) -> Text:
    page, end = scan(text.lines), len(text.lines)
    own = next((heading for heading in page.headings if heading.text == _HEADING), None)
    if own is None:
        gap = [""] if end and text.lines[-1].strip() else []
        return text.splice(end, end, [*gap, f"## {_HEADING}", *entry])
    end = page.end_of(own)
    while not text.lines[end - 1].strip():
        end -= 1
    return text.splice(end, end, entry)
