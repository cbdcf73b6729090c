"""Find the exported files that still hold a lesson which is now sensitive or out of force."""

from __future__ import annotations

from collections.abc import Iterator

from failure_lessons.audit.finding import AuditFinding
from failure_lessons.exports.documents.mark import MARK_START
from failure_lessons.exports.rules.rule_text import inert
from failure_lessons.findings import Finding
from failure_lessons.git.files import files_mentioning
from failure_lessons.markdown.inline import one_line
from failure_lessons.markdown.marked_block import MarkedBlock
from failure_lessons.store.lesson import Lesson
from failure_lessons.store.lesson_store import LessonStore

#: An export is a whole file of ours, which `MARK_START` marks, or this block in someone's file.
_BLOCK_START = MarkedBlock("export").opening.removesuffix(" -->")


def withdrawn_lessons(store: LessonStore) -> Iterator[AuditFinding]:
    """Find the committed exports that quote the rule of a withdrawn lesson."""
    withdrawn = [lesson for lesson in store.lessons if lesson.rule and _is_withdrawn(lesson)]
    if not withdrawn:
        return
    repo = store.project.repo
    head = repo.head()
    if not head:
        return
    exports = files_mentioning(repo.git, head, [MARK_START, _BLOCK_START])
    for path, data in store.files.read_all(exports).items():
        text = one_line(data.decode("utf-8", "replace"))
        command = ["lessons", "index"]
        if MARK_START in text:
            command = ["git", "rm", path]
        for lesson in withdrawn:
            if _quotes_rule(text, lesson):
                finding = Finding(path, 1, "export-withdrawn", _message(lesson), lesson.id)
                yield AuditFinding.of(finding, command)


def _is_withdrawn(lesson: Lesson) -> bool:
    return lesson.sensitive or not lesson.in_force


def _quotes_rule(text: str, lesson: Lesson) -> bool:
    """Return whether the text has a lesson's rule, as written or as escaped for an agent's file."""
    rule = lesson.rule_markdown or ""
    return one_line(rule) in text or inert(rule) in text


def _message(lesson: Lesson) -> str:
    if lesson.sensitive:
        return f"this export still holds {lesson.id}, which is sensitive"
    return f"this export still holds {lesson.id}, which is superseded, quarantined or expired"
