"""One run of a pipeline as a transcript: what we were told, and what Shipwright left behind."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from failure_lessons.agents.hooks.pipeline_run import PipelineRun, Stage
from failure_lessons.transcripts.events import Event, Kind, Transcript
from failure_lessons.transcripts.formats import open_transcript, shipwright
from failure_lessons.transcripts.formats.source import Source

STATE = ".claude/pipeline-state.md"


@dataclass(frozen=True)
class State:
    """Shipwright's record of its latest run, which need not be ours."""

    run: PipelineRun
    events: list[Event]

    @classmethod
    def read(cls, folder: Path) -> State:
        transcript = open_transcript(folder)
        events = list(transcript.events)
        facts = shipwright.state(Source(folder / STATE, transcript))
        stages = [event for event in events if event.kind is Kind.STAGE]
        given: dict[str, object] = {
            **facts,
            "run_id": transcript.session,
            "outcome": facts.get("status"),
            "stages": [{"name": stage.name, "ok": stage.ok} for stage in stages],
            "error": stages[-1].output if stages else None,
        }
        with suppress(KeyError, ValueError, TypeError):
            start, end = (datetime.fromisoformat(facts[k]) for k in ("started_at", "updated_at"))
            given["duration"] = (end - start).total_seconds()
        return cls(PipelineRun.of(given), events)

    def fits(self, told: PipelineRun) -> bool:
        mine = self.run
        if None not in (told.ok, mine.ok) and told.ok != mine.ok:
            return False
        if mine.ok is not None and not _failed(told) <= _failed(mine):
            return False
        if told.issue and mine.issue:
            return told.issue == mine.issue
        return not told.goal or told.goal == mine.goal

    def completing(self, told: PipelineRun) -> PipelineRun:
        stated = {key: value for key, value in vars(told).items() if value not in (None, "", ())}
        return replace(self.run, **stated)


def _failed(run: PipelineRun) -> set[str]:
    return {stage.name for stage in run.stages if stage.ok is False}


def settled(run: PipelineRun) -> PipelineRun:
    """With an outcome, if its error or its stages imply one."""
    last = {stage.name: stage.ok for stage in run.stages if stage.ok is not None}
    if run.ok is not None or not (run.error or last):
        return run
    return replace(run, ok=all(last.values()) if last else False)


def transcript_of(run: PipelineRun, state: State | None, root: Path) -> Transcript:
    at = f"the run for issue {run.issue}" if run.issue else "the pipeline's report"
    events = [replace(e) for e in state.events if e.kind is not Kind.END] if state else []
    stages = [event for event in events if event.kind is Kind.STAGE]
    if not stages:
        stages = [_event(stage, at) for stage in run.stages if stage.ok is not None]
        events += stages
    last = {stage.name: stage for stage in stages}
    failing = [stage for stage in stages if stage.ok is False and last[stage.name] is stage]
    if run.ok is False and not failing and (run.error or _failed(run)):
        failing = [_event(_blamed(run, last), at)]
        events += failing
    # In a run that succeeded, an error can only be that of a stage that was tried again.
    failed = failing or [stage for stage in stages if stage.ok is False]
    if failed and not failed[-1].output:
        failed[-1].output = run.error
    events.append(Event(Kind.END, at, text=run.goal, ok=run.ok))
    session = state.run.id if state else None
    return Transcript("pipeline", iter(events), session or run.id, str(root))


def _blamed(run: PipelineRun, recorded: Collection[str]) -> Stage:
    """Where nobody says which stage failed, we do not guess."""
    named = [s for s in run.stages if s.ok is False and s.name not in recorded]
    return named[-1] if named else Stage("pipeline", ok=False)


def _event(stage: Stage, at: str) -> Event:
    return Event(
        Kind.STAGE, at, name=stage.name, ok=stage.ok, command=stage.command, output=stage.output
    )
