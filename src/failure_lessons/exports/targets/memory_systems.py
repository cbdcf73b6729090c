"""Hand the rules to a memory system, through its own program. We never install one.

Rendering only lists the calls. `send` makes them, and leaves a receipt in the git directory for
each that succeeds, so that no rule is sent twice.
"""

from __future__ import annotations

import hashlib
import os
import shutil
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from failure_lessons.errors import LessonsError
from failure_lessons.exports.rules.rule_text import public_id
from failure_lessons.exports.target import ExportRequest, ExportTarget, ProgramCall, Rendering
from failure_lessons.git.repository import Repository
from failure_lessons.processes import ProcessResult, Supervisor
from failure_lessons.progress import report_each
from failure_lessons.redact import redact
from failure_lessons.store.lesson import Lesson
from failure_lessons.store.project import Project

_TIMEOUT_SECONDS = 30
_LONGEST_PROVENANCE = 500
_LONGEST_MESSAGE = 300
#: agent-kernel enters an unknown sender as read-only. To trust us is the user's decision.
_NOT_TRUSTED = "cannot create proposals"
_ASK_FOR_TRUST = (
    "agent-kernel does not accept proposals from failure-lessons yet. "
    "Run `agent-kernel agent set failure-lessons --trust propose-only`, and export again"
)


@dataclass(frozen=True)
class CallOutcome:
    """What came of sending one lesson's rule."""

    lesson: str
    ok: bool
    #: A line of the program's output, or why there is none.
    message: str


class MemorySystem(ExportTarget):
    """A target that runs the program of its own name, once for each rule."""

    @abstractmethod
    def arguments(self, rule: str, origin: str, variant: str | None) -> list[str]:
        """Return the program's arguments for a rule. `origin` says which lesson it is from."""

    def wording(self, rule: str, project: Project) -> str:
        """Return the text under which the program is to keep a rule."""
        if rule.startswith("-"):  # the program would take it for a flag
            return f"Rule: {rule}"
        return rule

    def render(self, request: ExportRequest) -> Rendering:
        """Return a call for each rule that has not been sent yet."""
        unsent = {}
        for lesson in request.lessons:
            call = self._call(request, lesson)
            if not _receipt(request.store.project.repo, call).exists():
                unsent[call.identity] = call
        notes = []
        if not shutil.which(self.name):
            notes.append(_not_installed(self.name))
        if earlier := len(request.lessons) - len(unsent):
            notes.append(
                f"{earlier} of the rules went to {self.name} before, and will not go again."
            )
        return Rendering(calls=list(unsent.values()), notes=notes)

    def _call(self, request: ExportRequest, lesson: Lesson) -> ProgramCall:
        rule = redact(lesson.rule or "")
        text = self.wording(rule, request.store.project)
        proof = lesson.proof or "not proven"
        origin = redact(f"Failure lesson {public_id(lesson)} in {lesson.path} ({proof})")
        arguments = self.arguments(text, origin, request.variant)
        subcommand = arguments[0]
        identity = hashlib.sha256(f"{self.name} {subcommand} {rule}".encode()).hexdigest()[:32]
        timeout = min(_TIMEOUT_SECONDS, request.store.project.settings.timeout)
        return ProgramCall(lesson.id, (self.name, *arguments), identity, timeout)


class Gbrain(MemorySystem):
    """gbrain, whose variants are the visibility of a memory."""

    name = "gbrain"
    summary = "Each rule, to `gbrain remember`"
    variants = ("world", "private")

    def arguments(self, rule: str, origin: str, variant: str | None) -> list[str]:
        """Return the arguments of `gbrain remember`."""
        arguments = ["remember", rule, "--provenance", origin[:_LONGEST_PROVENANCE]]
        if variant:
            arguments += ["--visibility", variant]
        return arguments


class AgentKernel(MemorySystem):
    """agent-kernel, whose `propose` waits for a review that its `remember` skips."""

    name = "agent-kernel"
    summary = "Each rule, to `agent-kernel propose`"
    variants = ("propose", "remember")

    def wording(self, rule: str, project: Project) -> str:
        """Name the project in the rule, since agent-kernel publishes it to every project."""
        main_folder = project.repo.common_dir
        if main_folder.name == ".git":
            main_folder = main_folder.parent
        name = f"{main_folder.name.removesuffix('.git')}/{project.folder}".rstrip("/")
        return f"Only in the project `{redact(name)}`: {rule}"

    def arguments(self, rule: str, origin: str, variant: str | None) -> list[str]:
        """Return the arguments of `agent-kernel propose`, or of `remember`."""
        scope = ["--scope", "project"]  # only a label: it does not record which project
        if variant == "remember":
            return ["remember", rule, "--type", "rule", *scope]
        return ["propose", "--from", "failure-lessons", "--text", rule, "--reason", origin, *scope]


def send(repo: Repository, calls: Sequence[ProgramCall]) -> list[CallOutcome]:
    """Make the calls. After a time-out or a lack of trust, the rest would fare no better."""
    if not calls:
        return []
    program = calls[0].arguments[0]
    if not shutil.which(program):
        raise LessonsError(_not_installed(program))
    outcomes = []
    is_futile = False
    for call in report_each(f"sending the rules to {program}", calls):
        if is_futile:
            outcomes.append(CallOutcome(call.lesson, False, "not tried"))
            continue
        finished = Supervisor().run(call.arguments, repo.top, os.environ, call.timeout)
        outcome = _outcome(call, finished)
        is_futile = finished.timed_out or outcome.message == _ASK_FOR_TRUST
        if outcome.ok:
            _receipt(repo, call).parent.mkdir(parents=True, exist_ok=True)
            _receipt(repo, call).touch()
        outcomes.append(outcome)
    return outcomes


def _outcome(call: ProgramCall, finished: ProcessResult) -> CallOutcome:
    program = call.arguments[0]
    if finished.timed_out:
        message = f"{program} gave no answer in {call.timeout:g} s; it may have saved the rule"
        return CallOutcome(call.lesson, False, message)
    if finished.code != 0 and _NOT_TRUSTED in finished.output:
        return CallOutcome(call.lesson, False, _ASK_FOR_TRUST)
    lines = redact(finished.tail()).splitlines() or [""]
    message = lines[0].strip()
    if finished.code != 0:
        message = f"{program} exited with {finished.code}: {lines[-1].strip()}"
    return CallOutcome(call.lesson, finished.code == 0, message[:_LONGEST_MESSAGE].rstrip(": "))


def _receipt(repo: Repository, call: ProgramCall) -> Path:
    return repo.state_dir / "sent" / call.identity


def _not_installed(program: str) -> str:
    return f"{program} is not installed (not on PATH), so nothing is sent. Install it yourself."
