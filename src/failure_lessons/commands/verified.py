"""The records in which `lessons verify` returns what it found."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING

from failure_lessons.errors import LessonsError
from failure_lessons.fixes.defect import Defect
from failure_lessons.fixes.hunks.parts import JudgedHunk, guard_summary
from failure_lessons.proof.advice import advice
from failure_lessons.proof.explanation import Explanation
from failure_lessons.proof.kept_copy import KeptCopy
from failure_lessons.proof.result import Result
from failure_lessons.redact import redact
from failure_lessons.store.defects import (
    LinkedFix,
)
from failure_lessons.store.lesson import Lesson, ProofSite, Verdict
from failure_lessons.store.saved import Saved

if TYPE_CHECKING:
    from failure_lessons.fixes.commits.ranges import Change, LeftOut


@dataclass(frozen=True)
class CaseProof:
    """A result, with what `--explain` and `--keep` add to it."""

    result: Result
    explanation: Explanation | None = None
    kept: KeptCopy | None = None


@dataclass(frozen=True)
class FixProof:
    """The proof of one of a lesson's fixes."""

    #: As the lesson should now record it: a squash may have replaced its commits.
    fix: LinkedFix
    result: Result
    #: A better patch than the stored one, if the verdict is to be recorded and there is one.
    defect: Defect | None = None


@dataclass(frozen=True)
class Verified:
    """The verdict on a lesson, or on a fix that has none."""

    name: str
    result: Result
    lesson: Lesson | None
    #: Whether it fails the run.
    fails: bool
    #: Whether the lesson accepts this verdict, so that it does not fail the run.
    accepted: bool = False
    #: None unless they were asked for.
    hunks: Sequence[JudgedHunk] | None = None
    fixes: Sequence[FixProof] = ()
    #: The fix that was judged, if it has commits and no lesson.
    change: Change | None = None
    #: One of each for each fix, if they were asked for.
    explanations: Sequence[Explanation] = ()
    kept: Sequence[KeptCopy] = ()

    @property
    def advice(self) -> str | None:
        """The next step, if one is needed."""
        return advice(self.result, self._lesson_id)

    @property
    def _lesson_id(self) -> str | None:
        if self.lesson is None:
            return None
        return self.lesson.id

    def as_json(self) -> dict[str, object]:
        """Return the data that both `--json` and the Python API give."""
        result = self.result
        tests = []
        for row in result.tests:
            failure = None
            if row.failure:
                failure = redact(row.failure.headline)
            tests.append({**vars(row), "failure": failure})
        fixes = []
        for proof in self.fixes:
            place = {"fix": proof.fix.commits, "patch": proof.fix.patch_path}
            fixes.append({**place, **vars(proof.result.proof)})
        guarded = None
        if summary := guard_summary(result.parts):
            guarded = summary.sentence
        data: dict[str, object] = {
            "lesson": self._lesson_id,
            "verdict": result.verdict,
            "at": result.at,
            "reason": result.reason,
            "cached": result.cached,
            "tests": tests,
            "method": result.method,
            "exit_code_only": result.exit_code_only,
            "not_copied": list(result.not_copied),
            "detail": redact(result.detail) or None,
            "next": self.advice,
            "accepted": self.accepted,
            "fixes": fixes,
            "proven_for_today": result.verdict is Verdict.PROVEN and result.at is ProofSite.HEAD,
            "guarded": guarded,
            "parts": list(map(asdict, result.parts)),
        }
        if self.change:
            data["fix"] = self.change.fix.label
            data["commits"] = [commit.oid for commit in self.change.fix.commits]
            data["subject"] = redact(self.change.main.subject)
        if self.hunks is not None:
            data["hunks"] = list(map(asdict, self.hunks))
        if self.explanations:
            data["explanations"] = list(map(asdict, self.explanations))
        if self.kept:
            data["kept"] = list(map(asdict, self.kept))
        return data


@dataclass(frozen=True)
class Verification:
    """All that one run of `verify` found."""

    results: Sequence[Verified]
    #: Files with changes that HEAD, which was judged, does not have.
    uncommitted: Sequence[str] = field(default_factory=list)
    #: The pages whose lessons could not be verified, and why.
    unreadable: Mapping[str, str] = field(default_factory=dict)
    saved: Saved | None = None
    #: Why the verdicts could not be recorded. They are still worth showing.
    unrecorded: LessonsError | None = None
    #: Whether the project has no lessons at all.
    is_empty: bool = False
    #: The commits of a range that were not judged, since they belong to no fix.
    left_out: Sequence[LeftOut] = ()
