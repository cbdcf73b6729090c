"""Exported files that still hold a lesson which has since been withdrawn."""

from __future__ import annotations

from collections.abc import Iterator

from failure_lessons.base.store import Base
from failure_lessons.checks.findings import Finding
from failure_lessons.git.files import files_mentioning
from failure_lessons.lesson.inline import one_line
from failure_lessons.share.export.rules.wording import inert
from failure_lessons.upkeep.auditing.concern import Concern

_DOCUMENT, _BLOCK = "<!-- lessons:document ", "<!-- lessons:export start"


def withdrawn(base: Base) -> Iterator[Concern]:
    repo = base.project.repo
    gone = [le for le in base.lessons if le.rule and (le.sensitive or not le.in_force)]
    marked = (
        files_mentioning(repo.git, head, [_DOCUMENT, _BLOCK])
        if gone and (head := repo.head())
        else []
    )
    for path, data in base.files.read_all(marked).items():
        text = one_line(data.decode("utf-8", "replace"))
        for lesson in gone:
            if (
                inert(lesson.rule_markdown or "") in text
                or one_line(lesson.rule_markdown or "") in text
            ):
                state = "sensitive" if lesson.sensitive else "out of force"
                said = f"this export still holds {lesson.id}, which is {state}"
                finding = Finding(path, 1, "export-withdrawn", said, lesson.id)
                if _DOCUMENT in text:
                    yield Concern.of(finding, "rm", path, program="git")
                else:
                    yield Concern.of(finding, "export", "TARGET", "--write")
