"""`lessons pattern`: record a testing or design practice that worked."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from failure_lessons.authoring.answers import TITLE, Answers
from failure_lessons.authoring.patterns import SEEN_IN, record_pattern
from failure_lessons.commands.saving import transaction
from failure_lessons.errors import LessonsError
from failure_lessons.markdown.inline import literal
from failure_lessons.markdown.text import tidy
from failure_lessons.redact import redact
from failure_lessons.store.lesson import link_to
from failure_lessons.store.pages.document import TEST_MAP
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode, Saved


def pattern(
    project: Project,
    title: str,
    texts: Mapping[str, str | None],
    seen_in: Sequence[str],
    mode: Mode,
) -> Saved:
    """Add or change a pattern. `texts` is plain text by label, and `seen_in` names lessons."""
    # It is checked and redacted as a lesson's title is.
    checked_title = Answers.given("flags", [(TITLE, title)]).title
    if not checked_title:
        raise LessonsError("the pattern has no title. Name the practice in a few words.")
    parts = {}
    for label, text in texts.items():
        if markdown := literal(redact(tidy(text or ""))):
            parts[label] = markdown

    with transaction(project, mode) as tx:
        page_path = tx.store.standard_path(TEST_MAP)
        links = [link_to(tx.store.find(name), page_path) for name in seen_in]
        if links:
            parts[SEEN_IN] = ", ".join(links)
        record_pattern(tx, checked_title, parts)
    return tx.saved
