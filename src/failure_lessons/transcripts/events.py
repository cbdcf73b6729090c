"""What every format is read into."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum


class Kind(StrEnum):
    #: A shell command that ran to its end: `command`, `output`, and `exit_code` or `ok` if known.
    RUN = "run"
    #: A call of a tool that is neither a shell, a search nor an editor: `name`, `arguments`, `ok`,
    #: `output`.
    TOOL = "tool"
    #: A stage of a pipeline: `name`, `ok`, and `command` and `output` if known.
    STAGE = "stage"
    #: An edit that was applied: `path`.
    EDIT = "edit"
    #: Work that was handed to a subagent, which may have changed anything: `text`, its task.
    SUBAGENT = "subagent"
    #: What a person typed: `text`.
    HUMAN = "human"
    #: The same, where the format marks it as a correction, or it came with the refusal of a call.
    CORRECTION = "correction"
    #: A person did the work in the agent's place: `text`, their command or the file they changed.
    TAKEOVER = "takeover"
    #: A person stopped the agent, or refused a call, without a word.
    INTERRUPT = "interrupt"
    #: What the agent said aloud: `text`. Its private reasoning is left out.
    AGENT = "agent"
    #: A choice that the format records as one: `text`, and `reason` if it is given.
    DECISION = "decision"
    #: A judgement of the work: `ok`, `text`, and `name` if it has one.
    EVALUATION = "evaluation"
    #: A failure and its fix as another tool remembers them: `name` of the check, the error as
    #: `output`, and the solution as `text`.
    MEMORY = "memory"
    #: A pipeline's run is over: `ok`, and its goal as `text`.
    END = "end"


@dataclass(slots=True)
class Event:
    kind: Kind
    #: Where a reader can find it, such as ``line 12`` or ``event e3``.
    at: str
    #: As the transcript gives it.
    time: str | None = None
    text: str = ""
    command: str = ""
    #: Where a command ran, if that is known.
    cwd: str | None = None
    output: str = ""
    exit_code: int | None = None
    #: What the format says of the result. The output can still overrule it.
    ok: bool | None = None
    name: str = ""
    #: As compact JSON with sorted keys, so that equal arguments are equal text.
    arguments: str = ""
    #: With forward slashes; relative to the project if it is inside it.
    path: str = ""
    reason: str = ""

    @property
    def succeeded(self) -> bool | None:
        return self.ok if self.exit_code is None else self.exit_code == 0 and self.ok is not False


@dataclass
class Transcript:
    """`events` streams, once. The facts below it are whole when it is exhausted."""

    format: str
    events: Iterator[Event] = field(default_factory=lambda: iter(()))
    #: Tells this session or run from every other, whatever its file is called. A subagent has its
    #: own.
    session: str | None = None
    #: The project's directory on the machine where it was recorded.
    root: str | None = None
    #: The skill that the agent was following.
    skill: str | None = None
    skipped_lines: int = 0
