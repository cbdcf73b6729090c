"""A lesson as a value: its sections and fields, what they mean, and where they are in its file.

    ## Two boats in one berth

    - **ID:** two-boats-in-one-berth
    - **Proof:** proven at HEAD

    ### Root cause

    Confirmed. The berth was checked and booked in two steps.

Here ID and Proof are fields, and Root cause is a section. `store.pages` reads and edits such text.
Nearly every command loads this module, so it must import nothing slow.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from failure_lessons.testid import SEPARATOR, TestId

NOT_RECORDED = "Not recorded."
#: Opens a root cause whose author did not say how sure they were.
NO_CONFIDENCE = "**Confidence not recorded.**"
#: The version of everything that we store: lessons, defect patches and drafts.
FORMAT = 1

#: What people and JavaScript runners write between a test's class or suite and its name.
_OTHER_SEPARATOR = re.compile(r" > |\.")
_COMMIT_OR_RANGE = re.compile(r"[0-9a-f]{7,64}(?:\.\.[0-9a-f]{7,64}|(?:\+[0-9a-f]{7,64})*)\b")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_REASON_IN_BRACKETS = re.compile(r"\(([a-z-]+)\)")
_NOT_SENSITIVE = ("public", "internal", "normal", "low", "none", "no", "false")


def is_blank(text: str) -> bool:
    """Return whether a section or a field says nothing, or says that nothing is recorded."""
    return text.strip(" \n*_.").lower() in ("", "not recorded")


class Section(StrEnum):
    """The sections of a lesson, in the order in which we write them."""

    CONTEXT = "Context"
    WHAT_HAPPENED = "What happened"
    SYMPTOM = "Observable symptom"
    IMPACT = "Impact"
    ASSUMPTION = "Incorrect assumption"
    ROOT_CAUSE = "Root cause"
    ARCHITECTURE = "Why the architecture allowed it"
    FIX = "Fix"
    VERIFICATION = "Verification"
    RULE = "Prevention rule"
    REUSABLE = "Reusable lesson"
    CODE = "Related code"
    TESTS = "Related tests"
    LESSONS = "Related lessons"
    STATUS = "Status"


class Field(StrEnum):
    """The one-line facts below a lesson's title, in the order in which we write them."""

    ID = "ID"
    FAILURE_CLASS = "Failure class"
    SYSTEM = "System"
    FIX_COMMIT = "Fix commit"
    FURTHER_FIXES = "Further fixes"
    PROOF = "Proof"
    DETECTOR = "Detector"
    ACCEPTED = "Accepted"
    CONFIDENCE = "Confidence"
    APPLIES_TO = "Applies to"
    SCOPE = "Scope"
    SENSITIVITY = "Sensitivity"
    ROLE = "Role"
    OWNER = "Owner"
    APPROVER = "Approved by"
    OVERRIDE = "Review override"
    RECURRED = "Recurred"
    EXPIRES = "Expires"
    QUARANTINED = "Quarantined"
    IMPORTED_FROM = "Imported from"


class Status(StrEnum):
    """Whether the failure can still happen."""

    RESOLVED = "Resolved"
    PARTIALLY_MITIGATED = "Partially mitigated"
    UNRESOLVED = "Unresolved"
    SUPERSEDED = "Superseded"


class Confidence(StrEnum):
    """How sure the author is of the root cause."""

    CONFIRMED = "Confirmed"
    STRONGLY_INDICATED = "Strongly indicated"
    OPEN_HYPOTHESIS = "Open hypothesis"
    UNKNOWN = "Unknown"
    UNRESOLVED = "Unresolved"


class Verdict(StrEnum):
    """What the lesson's tests showed when its defect was put back."""

    PROVEN = "proven"
    VACUOUS = "vacuous"
    FAILING = "failing"
    INCONCLUSIVE = "inconclusive"
    UNLINKED = "unlinked"


_WORST_FIRST = (
    Verdict.FAILING,
    Verdict.VACUOUS,
    Verdict.INCONCLUSIVE,
    Verdict.UNLINKED,
    Verdict.PROVEN,
)


class ProofSite(StrEnum):
    """Where the defect was put back."""

    HEAD = "head"
    FIX = "fix"

    @property
    def phrase(self) -> str:
        """The words for it in the Proof field."""
        if self is ProofSite.HEAD:
            return "at HEAD"
        return "at the fix commit"


@dataclass(frozen=True)
class Proof:
    """A verdict as the Proof field records it, such as `inconclusive at HEAD (timeout)`."""

    verdict: Verdict
    at: ProofSite | None = None
    reason: str | None = None

    def __str__(self) -> str:
        parts = [str(self.verdict)]
        if self.at:
            parts.append(self.at.phrase)
        if self.reason:
            parts.append(f"({self.reason})")
        return " ".join(parts)

    @property
    def strength(self) -> tuple[int, bool]:
        """A key that sorts the worst verdict first."""
        return _WORST_FIRST.index(self.verdict), self.at is ProofSite.HEAD

    @classmethod
    @lru_cache(maxsize=1024)  # lessons that were proven together have the same text
    def parse(cls, text: str) -> Proof | None:
        """Read a Proof field. Return None if it does not start with a verdict."""
        verdict = re.match("|".join(Verdict), text.lower())
        if not verdict:
            return None
        reason = None
        if in_brackets := _REASON_IN_BRACKETS.search(text):
            reason = in_brackets[1]
        for at in ProofSite:
            if at.phrase.lower() in text.lower():
                return cls(Verdict(verdict[0]), at, reason)
        return cls(Verdict(verdict[0]), None, reason)


@dataclass(frozen=True)
class Reference:
    """A file or a test that a lesson links. A test known only by name has no path."""

    path: str
    name: str | None = None
    #: The line of the page that names it, counted from 1.
    line: int = field(default=0, compare=False)

    @classmethod
    def of(cls, full_id: str) -> Reference:
        """Return the reference to a test id, or to a path."""
        test = TestId.parse(full_id)
        return cls(test.path, test.name or None)

    def names(self, full_id: str) -> bool:
        """Return whether this stands for that test. People leave out folders, files and classes."""
        test = TestId.parse(full_id)
        if self.path and not _ends_with_parts(test.path, self.path, "/"):
            return False
        if self.name is None:
            return True
        own_name = _OTHER_SEPARATOR.sub(SEPARATOR, self.name)
        full_name = _OTHER_SEPARATOR.sub(SEPARATOR, test.name)
        return _ends_with_parts(full_name, own_name, SEPARATOR)

    def __str__(self) -> str:
        return str(TestId(self.path, self.name or ""))


def _ends_with_parts(whole: str, ending: str, separator: str) -> bool:
    """Return whether `whole` ends in `ending`, with no part cut in two."""
    return (separator + whole).endswith(separator + ending)


@dataclass(frozen=True)
class Detector:
    """An ast-grep pattern for a lesson's mistake, and the language that it is written in."""

    pattern: str
    language: str


class Slot(NamedTuple):
    """Where a section or a field is: lines ``start`` to ``end``, counted from 0, end excluded."""

    start: int
    end: int
    #: The first line below the heading; for a ``**Label:**``, the label's own line.
    body: int
    #: The text before the value on a label's line; empty under a heading.
    label: str = ""
    #: The heading names something else as well, as in "Fix and verification".
    shared: bool = False


class Layout(NamedTuple):
    """Where the parts of a lesson are in its file. Lines are counted from 0."""

    #: The line of the title, the first line below the title, and the line after the lesson.
    start: int
    body: int
    end: int
    #: The level of the title's heading.
    level: int
    #: The level of the section headings; None when sections are labels.
    section_level: int | None
    sections: Mapping[Section, Slot]
    fields: Mapping[Field, Slot]
    #: The line of the `<!-- lessons:format ... -->` comment, if we wrote one.
    stamp: int | None


@dataclass(frozen=True)  # with slots, it would take four times as long to load from the cache
class Lesson:
    """One lesson, as read from its page."""

    id: str
    #: The title as plain text.
    title: str
    #: Its page, from the repository's root, and the fragment that links to its title there.
    path: str
    anchor: str
    #: The title as Markdown, without a prefix such as ``FL-007:``.
    heading: str
    #: The Markdown of each section that it has.
    sections: Mapping[Section, str]
    #: The plain text of each field, with the defaults from the page's front matter.
    fields: Mapping[Field, str]
    status: Status | None
    confidence: Confidence | None
    #: The prevention rule as one line of Markdown, and as plain text.
    rule_markdown: str | None
    rule: str | None
    #: The code and the tests that it links.
    code: tuple[Reference, ...]
    tests: tuple[Reference, ...]
    #: Fingerprints of the text that we generated, which may be generated again.
    fingerprints: frozenset[str]
    format: int
    layout: Layout
    #: Where it gives a status that is unclear or contradicted. `status` is then None.
    unclear_status_line: int | None = None
    #: The full ids of the tests that its defect patches record as failing.
    failed_tests: frozenset[str] = frozenset()
    detectors: tuple[Detector, ...] = ()

    @property
    def line(self) -> int:
        """The line of the title, counted from 1."""
        return self.layout.start + 1

    @property
    def facts(self) -> tuple[object, ...]:
        """All that the index can say of it, as plain values: not its prose, nor any line number."""
        names = (self.id, self.title, self.heading, self.anchor)
        fields = {str(name): text for name, text in self.fields.items()}
        state = (str(self.status), bool(self.unclear_status_line), str(self.confidence))
        links = (list(map(str, self.code)), self.test_ids, self.detectors)
        return names, fields, state, self.rule_markdown, links

    def line_of(self, part: Section | Field) -> int:
        """Return the line of a section or a field, or of the title if the lesson lacks it."""
        if isinstance(part, Section):
            slot = self.layout.sections.get(part)
        else:
            slot = self.layout.fields.get(part)
        if slot is None:
            return self.line
        return slot.start + 1

    @property
    def missing(self) -> list[Section]:
        """The sections that it lacks."""
        return [section for section in Section if section not in self.sections]

    @property
    def code_paths(self) -> list[str]:
        """The files of the linked code, each once."""
        return list(dict.fromkeys(reference.path for reference in self.code))

    @property
    def test_ids(self) -> list[str]:
        """The ids of the linked tests, as the lesson gives them."""
        return [str(reference) for reference in self.tests]

    @property
    def catching_tests(self) -> list[str]:
        """The linked tests that were seen to catch the bug. Others may pass either way."""
        if not self.proven:
            return []
        if len(self.tests) == 1:
            return self.test_ids
        return [str(test) for test in self.tests if any(map(test.names, self.failed_tests))]

    @property
    def fix(self) -> str | None:
        """The fix as a commit hash, a range of two, or several that are joined by `+`."""
        named = _COMMIT_OR_RANGE.match(self.fields.get(Field.FIX_COMMIT, ""))
        if named is None:
            return None
        return named[0]

    @property
    def proof(self) -> Proof | None:
        """The verdict that the lesson records."""
        return Proof.parse(self.fields.get(Field.PROOF, ""))

    @property
    def proven(self) -> bool:
        """Whether the recorded verdict is `proven`."""
        proof = self.proof
        return proof is not None and proof.verdict is Verdict.PROVEN

    @property
    def expires(self) -> date | None:
        """The last day on which the lesson holds, if the Expires field starts with a date."""
        try:
            return date.fromisoformat(self.fields.get(Field.EXPIRES, "")[:10])
        except ValueError:
            return None

    @property
    def expired(self) -> bool:
        """Whether its last day has passed."""
        return self.expires is not None and self.expires < date.today()

    @property
    def superseded(self) -> bool:
        """Whether its status is Superseded."""
        return self.status is Status.SUPERSEDED

    @property
    def quarantined(self) -> bool:
        """Whether someone has set it aside: the Quarantined field says anything but no."""
        return self._word_in(Field.QUARANTINED) not in ("no", "false")

    @property
    def recurrences(self) -> list[str]:
        """The days on which its failure happened again."""
        return _DATE.findall(self.fields.get(Field.RECURRED, ""))

    @property
    def in_force(self) -> bool:
        """Whether anyone should still be told of it."""
        return self.why_retired is None

    @property
    def why_retired(self) -> str | None:
        """Why it is no longer in force, or None if it is."""
        if self.superseded:
            return "it is superseded"
        if self.quarantined:
            return "it is quarantined"
        if self.expired:
            return f"it expired on {self.expires}"
        return None

    @property
    def sensitive(self) -> bool:
        """Whether it must stay out of what is shared.

        A word that we do not know counts as sensitive: a leak cannot be taken back.
        """
        return self._word_in(Field.SENSITIVITY) not in _NOT_SENSITIVE

    def accepts(self, code: str) -> bool:
        """Return whether the Accepted field names this reason or finding code, and says why."""
        codes, _, why = self.fields.get(Field.ACCEPTED, "").partition(":")
        return bool(why.strip()) and code in re.split(r"[, ]+", codes.lower())

    @property
    def enforced(self) -> bool:
        """Whether the rule belongs in "Rules We Now Enforce"."""
        return self.why_not_enforced is None

    @property
    def why_not_enforced(self) -> str | None:
        """What keeps the rule out of "Rules We Now Enforce", if anything does."""
        if retired := self.why_retired:
            return retired
        if self.rule is None:
            return "it has no prevention rule"
        if self.detectors:  # `guard` runs them, whatever the tests showed
            return None
        if self.status is None:
            return "it states no clear status, and must be Resolved"
        if self.status is not Status.RESOLVED:
            return "it is not Resolved"
        if self.confidence is None:
            return 'its Root cause states no confidence, and must start with "Confirmed."'
        if self.confidence is not Confidence.CONFIRMED:
            return "its cause is not Confirmed"
        proof = self.proof
        if proof and proof.verdict in (Verdict.VACUOUS, Verdict.FAILING):
            return f"its proof is {proof.verdict}"
        return None

    def _word_in(self, name: Field) -> str:
        """Return a field in lower case and without a full stop. An absent field says "no"."""
        return self.fields.get(name, "no").lower().rstrip(".")


@dataclass(frozen=True)
class IndexNote(Lesson):
    """A rule or a table row that people wrote on the index, with no lesson behind it."""

    #: Whether it stands under "Rules We Now Enforce".
    is_rule: bool = False
    #: The ID of a lesson that it is about, and that is no longer in force.
    retired_with: str | None = None

    @property
    def why_retired(self) -> str | None:
        """Why it is no longer in force, or None if it is."""
        if self.retired_with:
            return f"it is about {self.retired_with}, which is no longer active"
        return super().why_retired

    @property
    def why_not_enforced(self) -> str | None:
        """People have said themselves that such a rule is enforced."""
        if not self.is_rule:
            return "it is only a row of the index"
        return self.why_retired


def link_to(lesson: Lesson, page: str, text: str | None = None) -> str:
    """Return a Markdown link from `page` to a lesson. Its text is the title unless one is given."""
    from failure_lessons.markdown import inline
    from failure_lessons.markdown.links import relative_target

    if text is None:
        text = inline.flatten(lesson.heading)
    return f"[{text}]({relative_target(lesson.path, page)}#{lesson.anchor})"
