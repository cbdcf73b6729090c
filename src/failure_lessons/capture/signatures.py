"""Know a failure again, in another transcript or in a lesson."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from failure_lessons.lesson.inline import plain
from failure_lessons.lesson.likeness import likeness, words
from failure_lessons.lesson.model import Lesson, Section
from failure_lessons.transcripts.symptoms import gist

_SAME_RULE = 0.7


@dataclass(frozen=True)
class Signature:
    #: The gist of the error, or of a person's correction.
    gist: str
    #: The kind of check, or the tool. Empty for a correction.
    source: str = ""
    tests: tuple[str, ...] = ()
    files: tuple[str, ...] = ()

    @classmethod
    def of(cls, record: Mapping[str, Any]) -> Signature:
        places = (tuple(record.get(key, ())) for key in ("tests", "files"))
        return cls(record["gist"], record.get("source", ""), *places)

    def matches(self, other: Signature) -> bool:
        """One message in unrelated tests, or mended in unrelated files, is two failures."""
        if (self.gist, self.source) != (other.gist, other.source):
            return False
        files = () if self.tests and other.tests else other.files
        return self.shares_a_place(other.tests, files) is not False

    def is_in(self, lesson: Lesson) -> bool:
        if lesson.superseded:
            return False
        if not self.source:
            return likeness(words(self.gist), words(lesson.rule or "")) >= _SAME_RULE
        seen = lesson.sections.get(Section.SYMPTOM, "")
        if not any(self.gist in gist(text) for text in (seen, plain(seen))):
            return False
        # A bare assertion says nothing apart from its test.
        files = () if re.match(r"(?:assertionerror: )?assert", self.gist) else lesson.code_paths
        shared = self.shares_a_place(tuple(lesson.test_ids), tuple(files))
        # With no place to go by, only a long message tells one failure from another.
        return shared if shared is not None else self.gist.count(" ") >= 3

    def shares_a_place(self, tests: tuple[str, ...], files: tuple[str, ...]) -> bool | None:
        """None when neither the tests nor the files are known on both sides."""
        if self.tests and tests and not _names(self.tests).isdisjoint(_names(tests)):
            return True
        if self.files and files:
            return not set(self.files).isdisjoint(files)
        return False if self.tests and tests else None


def _names(tests: tuple[str, ...]) -> set[str]:
    """Runners print a test's name with or without its file and its case."""
    return {test.partition("[")[0].rpartition("::")[2].rpartition(" > ")[2] for test in tests}
