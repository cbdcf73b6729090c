"""Prepare each lesson for the report's templates: its HTML, its labels and its `#fragment`."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from failure_lessons.markdown import inline
from failure_lessons.report.excerpts import Excerpts
from failure_lessons.report.forge import Forge
from failure_lessons.report.markdown_html import Fragments, HtmlWriter
from failure_lessons.store.lesson import Field, Lesson, ProofSite, Section, Verdict
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.pages.rule import read_rule

#: The labels of a lesson that is out of force.
RETIREMENTS = ("Superseded", "Quarantined", "Expired")
NO_STATUS = "No status"
_MAX_SLUG_LENGTH = 100


class ProofStatus(Enum):
    """What a lesson's recorded verdict is worth, in the order in which the report lists them."""

    HEAD = "Proven at HEAD", "The test caught the bug."
    FIX = "Proven at the fix commit", "Shown on the older code only."
    UNPLACED = "Proof incomplete", "It does not say at which commit."
    INCONCLUSIVE = "Inconclusive", "The test runs could not tell."
    VACUOUS = "Vacuous", "The test missed the bug."
    FAILING = "Failing", "The test failed with the fix in."
    UNVERIFIED = "Not verified", "No verdict is recorded."
    UNLINKED = "Unlinked", "No test, or no fix, is recorded."

    def __init__(self, label: str, meaning: str) -> None:
        self.label = label
        self.meaning = meaning
        #: Its CSS class, and its value in the filter.
        self.key = self.name.lower()

    @property
    def proven(self) -> bool:
        """Whether a test was seen to catch the bug at a known commit."""
        return self in (ProofStatus.HEAD, ProofStatus.FIX)


@dataclass(frozen=True)
class ReportEntry:
    """A lesson without secrets or sensitive names. Only the `_html` fields hold markup."""

    #: Its `id` in the report, such as "lesson-empty-input".
    fragment: str
    title_html: str
    rule_html: str
    body_html: str
    #: Its file and line.
    place: str
    status: str
    #: Why it is out of force; empty while it is in force.
    retired: list[str]
    enforced: bool
    proof: ProofStatus
    topic: str
    system: str
    tests: list[str]
    #: The tests that were seen to catch the bug.
    catching_tests: list[str]
    has_detector: bool
    files: list[str]
    #: What finds it in a search, besides its own text.
    words: str


class EntryBuilder:
    """Builds the entries of the lessons that are shown, with working links between them."""

    def __init__(self, store: LessonStore, lessons: Sequence[Lesson], excerpts: Excerpts) -> None:
        self._store = store
        self._excerpts = excerpts
        self._filter = excerpts.sensitive_filter
        self._lessons = self._by_fragment(lessons)
        self.html_writer = HtmlWriter(self._filter, self._fragments_by_anchor(), Forge.of(store))

    def entries(self) -> list[ReportEntry]:
        """Return an entry for each lesson, in the order given."""
        return [self._entry(lesson, fragment) for fragment, lesson in self._lessons.items()]

    def _by_fragment(self, lessons: Sequence[Lesson]) -> dict[str, Lesson]:
        """Give each lesson a fragment of its own, even if two have the same ID."""
        by_fragment = {}
        for lesson in lessons:
            stem = "lesson-" + inline.slug(self._public_id(lesson), _MAX_SLUG_LENGTH)
            fragment = stem
            repeat = 1
            while fragment in by_fragment:
                repeat += 1
                fragment = f"{stem}--{repeat}"
            by_fragment[fragment] = lesson
        return by_fragment

    def _fragments_by_anchor(self) -> Fragments:
        """Lead a link to any heading of a lesson to that lesson's fragment."""
        fragments = {}
        for fragment, lesson in self._lessons.items():
            document = self._store.documents[lesson.path]
            for line in range(lesson.layout.start, lesson.layout.end):
                if line in document.anchors:
                    fragments[lesson.path, document.anchors[line]] = fragment
            if len(document.lessons) == 1:
                # A link to the page means its only lesson.
                fragments[lesson.path, ""] = fragment
        return fragments

    def _entry(self, lesson: Lesson, fragment: str) -> ReportEntry:
        filtered = self._filter.text
        files = [filtered(path) for path in lesson.code_paths if path]
        failure_class = lesson.fields.get(Field.FAILURE_CLASS, "")
        return ReportEntry(
            fragment=fragment,
            title_html=self._title_html(lesson),
            rule_html=self._rule_html(lesson),
            body_html=self._body_html(lesson),
            place=filtered(f"{lesson.path}:{lesson.line}"),
            status=lesson.status or NO_STATUS,
            retired=_retirements(lesson),
            enforced=lesson.enforced,
            proof=_proof_status(lesson),
            topic=filtered(self._topic(lesson)),
            system=filtered(lesson.fields.get(Field.SYSTEM, "")),
            tests=list(map(filtered, lesson.test_ids)),
            has_detector=bool(lesson.detectors),
            catching_tests=list(map(filtered, lesson.catching_tests)),
            files=list(dict.fromkeys(files)),
            words=filtered(f"{self._public_id(lesson)} {failure_class}"),
        )

    def _public_id(self, lesson: Lesson) -> str:
        """Return the lesson's ID without secrets or sensitive names."""
        if lesson.id != inline.slug(lesson.title):
            return self._filter.text(lesson.id)
        # A secret no longer looks like one in a slug, so the title is filtered first.
        heading = self._excerpts.markdown([lesson.heading], lesson.path)
        return inline.slug(inline.plain(heading))

    def _topic(self, lesson: Lesson) -> str:
        """Return "api/auth" for a lesson in Failure-lessons/api/auth.md."""
        stem, _ = posixpath.splitext(lesson.path)
        return stem.removeprefix(f"{self._store.project.directory}/")

    def _title_html(self, lesson: Lesson) -> str:
        heading = self._excerpts.markdown([lesson.heading], lesson.path)
        return self.html_writer.line(inline.flatten(heading), lesson.path) or "Untitled"

    def _rule_html(self, lesson: Lesson) -> str:
        if not lesson.rule:
            return ""
        # The rule is read again from the filtered section, where its links could still be seen.
        lines = lesson.sections[Section.RULE].split("\n")
        rule = read_rule(self._excerpts.markdown(lines, lesson.path))
        return self.html_writer.line(rule or "", lesson.path)

    def _body_html(self, lesson: Lesson) -> str:
        document = self._store.documents[lesson.path]
        layout = lesson.layout
        end = document.content_end(layout.body, layout.end)
        body = self._excerpts.markdown(document.text.lines[layout.body : end], lesson.path)
        section_level = layout.section_level or layout.level + 1
        return self.html_writer.blocks(body, lesson.path, section_level)


def _retirements(lesson: Lesson) -> list[str]:
    applies = (lesson.superseded, lesson.quarantined, lesson.expired)
    return [label for label, is_true in zip(RETIREMENTS, applies, strict=True) if is_true]


def _proof_status(lesson: Lesson) -> ProofStatus:
    proof = lesson.proof
    if proof and proof.verdict is not Verdict.PROVEN:
        return ProofStatus[proof.verdict.name]
    if not lesson.tests:
        return ProofStatus.UNLINKED
    if not proof:
        return ProofStatus.UNVERIFIED
    if proof.at is ProofSite.HEAD:
        return ProofStatus.HEAD
    if proof.at is ProofSite.FIX:
        return ProofStatus.FIX
    return ProofStatus.UNPLACED
