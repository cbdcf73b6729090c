"""What a transcript shows: failures, what was done about them, and what people said."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from failure_lessons.transcripts.causes import explains
from failure_lessons.transcripts.commands import Check, Job
from failure_lessons.transcripts.speech import Remark, Says
from failure_lessons.transcripts.symptoms import Category, Symptom, category


class Role(StrEnum):
    """Whose work an episode concerns."""

    TESTS = "tests"
    BUILD = "build"
    OTHER = "other"


@dataclass(frozen=True)
class Run:
    at: str
    time: str | None
    #: The command, or a tool's arguments.
    command: str = ""
    #: The same, less what only shapes the output.
    call: str = ""
    symptom: Symptom | None = None


class Did(StrEnum):
    EDIT = "edit"
    COMMAND = "command"
    STAGE = "stage"
    SUBAGENT = "subagent"


@dataclass(frozen=True)
class Action:
    """Something done that may change a check's result."""

    did: Did
    text: str
    at: str
    time: str | None = None


@dataclass(frozen=True)
class Episode:
    check: Check
    #: From the first failure on, in order. Each `Run` is a failure.
    course: Sequence[Run | Action | Remark]
    #: None while it still fails.
    passed: Run | None = None
    #: False where a tool remembers the failure, and not how often it happened.
    counted: bool = True
    is_tool: bool = False
    transient: bool = False
    #: The other tool that `passed` is a call of.
    fallback: str | None = None
    #: A wider run of the same program that passed afterwards.
    other_pass: str | None = None

    @property
    def failures(self) -> list[Run]:
        return [step for step in self.course if isinstance(step, Run)]

    @property
    def symptom(self) -> Symptom | None:
        return next((run.symptom for run in self.failures if run.symptom), None)

    @property
    def first_error(self) -> str | None:
        return self.symptom.headline if self.symptom else None

    @property
    def files_edited(self) -> list[str]:
        return self.done(Did.EDIT)

    @property
    def call_changed(self) -> bool:
        return bool(self.passed and self.passed.call != self.failures[-1].call)

    @property
    def latest(self) -> list[Remark]:
        """What was said after the last failure, which no later one put in doubt."""
        last = max(n for n, step in enumerate(self.course) if isinstance(step, Run))
        return [step for step in self.course[last:] if isinstance(step, Remark)]

    @property
    def reason(self) -> Remark | None:
        """The last that was stated for this failure, unless it was taken back."""
        ends = [self.failures[0].symptom, self.failures[-1].symptom]
        cause = decided = None
        for remark in self.latest:
            if remark.says is Says.RETRACTION:
                cause = None
            elif remark.says is Says.CAUSE and explains(remark, self.check, ends):
                cause = remark
            elif remark.says is Says.DECISION and remark.reason:
                decided = remark
        return cause or decided

    @property
    def category(self) -> Category:
        if self.fallback or (self.is_tool and self.call_changed):
            return Category.TOOL_USE
        return category(self.first_error, self.check.job)

    @property
    def role(self) -> Role:
        roles = {Job.TEST: Role.TESTS, Job.LINT: Role.TESTS, Job.OTHER: Role.OTHER}
        return roles.get(self.check.job, Role.BUILD)

    def done(self, did: Did) -> list[str]:
        found = (step.text for step in self.course if isinstance(step, Action) and step.did is did)
        return list(dict.fromkeys(found))

    def said(self, *says: Says) -> list[Remark]:
        return [step for step in self.course if isinstance(step, Remark) and step.says in says]


@dataclass(frozen=True)
class Extraction:
    format: str
    session: str | None
    #: The skill that the agent was following, if the format names one.
    skill: str | None
    #: The start of what the agent was asked, or the pipeline's goal.
    task: str | None
    episodes: Sequence[Episode]
    unresolved: Sequence[Episode]
    fallbacks: Sequence[Episode]
    #: Failed evaluations that no later one made good.
    evaluations: Sequence[Episode]
    remarks: Sequence[Remark]
    #: It is a pipeline's run, and that run failed.
    failed: bool
    skipped_lines: int

    def said(self, *says: Says) -> list[Remark]:
        return [remark for remark in self.remarks if remark.says in says]
