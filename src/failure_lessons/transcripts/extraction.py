"""Read a transcript once, and keep only what there is to learn from."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from failure_lessons.redact import without_secrets
from failure_lessons.transcripts.commands import Check, Job, checks_in, job_of
from failure_lessons.transcripts.conversation import TRACES, Conversation
from failure_lessons.transcripts.effects import changes_something, stashed
from failure_lessons.transcripts.episodes import Action, Did, Episode, Extraction, Run
from failure_lessons.transcripts.events import Event, Kind, Transcript
from failure_lessons.transcripts.fallbacks import Call, cannot_work
from failure_lessons.transcripts.outputs import results
from failure_lessons.transcripts.speech import Remark, Says, opening
from failure_lessons.transcripts.streaks import Streak, Streaks
from failure_lessons.transcripts.symptoms import Symptom

#: A page that is not found is a search that found nothing.
_FETCHES = re.compile(r"(?i)web_?(?:fetch|search)")
_ANYWHERE: frozenset[str] = frozenset()
_EVALUATION = "evaluation"


def extract(transcript: Transcript) -> Extraction:
    reading = _Reading(transcript)
    for event in transcript.events:
        reading.take(event)
    return reading.result()


@dataclass
class _Setback:
    """The last call, which failed."""

    call: Call
    run: Run
    streak: Streak | None
    said: str = ""


class _Reading:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._streaks = Streaks()
        self._talk = Conversation(transcript.format)
        self._episodes: list[Episode] = []
        self._fallbacks: list[tuple[Episode, Streak | None]] = []
        self._setback: _Setback | None = None
        #: The agent often names the cause just after the check has passed.
        self._just_passed = False
        self._failed = self._stashed = False
        self._directory: str | None = None
        self._goal: str | None = None
        self._readers: dict[Kind, Callable[[Event], None]] = {
            Kind.RUN: self._command,
            Kind.TOOL: self._tool,
            Kind.STAGE: self._stage,
            Kind.EVALUATION: self._evaluation,
            Kind.EDIT: self._edit,
            Kind.SUBAGENT: lambda event: self._note(Did.SUBAGENT, event.text or "a task", event),
            Kind.MEMORY: self._memory,
            Kind.END: self._end,
        }

    def take(self, event: Event) -> None:
        if reader := self._readers.get(event.kind):
            self._just_passed = False
            self._talk.worked()
            reader(event)
            return
        self._just_passed &= event.kind is Kind.AGENT
        if self._setback:
            self._setback.said += event.text[:1000]
        for remark in self._talk.hear(event):
            self._streaks.note(remark)
            if self._just_passed and remark.says in (Says.CAUSE, Says.RETRACTION):
                last = self._episodes[-1]
                self._episodes[-1] = replace(last, course=[*last.course, remark])

    def result(self) -> Extraction:
        source, still_open = self._transcript, self._streaks.still_open()
        failing = {id(streak) for streak in still_open}
        # A tool that worked again later was not replaced.
        fallbacks = [e for e, streak in self._fallbacks if not streak or id(streak) in failing]
        left = [self._streaks.episode(streak) for streak in still_open]
        return Extraction(
            format=source.format,
            session=source.session,
            skill=source.skill,
            task=self._goal or self._talk.task,
            episodes=self._episodes,
            unresolved=[episode for episode in left if episode.check.program != _EVALUATION],
            fallbacks=fallbacks,
            evaluations=[episode for episode in left if episode.check.program == _EVALUATION],
            remarks=self._talk.remarks,
            failed=self._failed,
            skipped_lines=source.skipped_lines,
        )

    def _command(self, event: Event) -> None:
        checks = checks_in(event.command)
        ok = event.succeeded
        if not checks and self._transcript.format in TRACES and ok is not None:
            self._tool(replace(event, ok=ok))
            return
        aside, self._stashed = stashed(event.command, self._stashed)
        if aside and checks:  # it judges other code
            return
        if alone := re.fullmatch(r"cd +(\S+)", event.command.strip()):
            self._directory = alone[1]
        if self._streaks and changes_something(event.command) and (ok is not False or checks):
            self._note(Did.COMMAND, event.command, event)
        if not checks and ok is False and cannot_work(event):
            self._setback = _Setback(Call.of(event), self._run(event, failed=True), None)
        elif not checks:
            self._perhaps_fallback(event, ok)
        for check, passed in results(event, checks) if checks else ():
            self._setback = None
            self._outcome(check, self._place(check, event), event, passed)

    def _place(self, check: Check, event: Event) -> frozenset[str]:
        """Two packages of one repository may each have their `npm test`."""
        cwd = self._directory if event.cwd in (None, self._transcript.root) else event.cwd
        here, root = (
            re.split(r"[/\\]", (path or "").rstrip("/\\"))[-1]
            for path in (check.directory or cwd, self._transcript.root)
        )
        return _ANYWHERE if here in (root, "", ".", "..") else frozenset([here])

    def _tool(self, event: Event) -> None:
        call = Call.of(event)
        if event.ok is None or not call.name:
            return
        self._perhaps_fallback(event, event.ok)
        streak = None
        if not _FETCHES.fullmatch(call.name):
            check = Check(call.name, call.name, job_of(call.name), event.arguments or event.command)
            places = _ANYWHERE if self._transcript.format == "devboy" else call.words
            streak = self._outcome(check, places, event, event.ok, is_tool=True)
        if not event.ok:
            self._setback = _Setback(call, self._run(event, failed=True), streak)

    def _perhaps_fallback(self, event: Event, ok: bool | None) -> None:
        setback, self._setback = self._setback, None
        if setback and ok and (call := Call.of(event)).stands_in_for(setback.call, setback.said):
            name, passed = setback.call.name, self._run(event)
            if setback.streak:
                episode = self._streaks.episode(setback.streak, passed)
            else:
                episode = Episode(Check(name, name, Job.OTHER), [setback.run], passed, is_tool=True)
            self._fallbacks.append((replace(episode, fallback=call.name), setback.streak))

    def _edit(self, event: Event) -> None:
        self._stashed = False  # the work goes on from here, whatever was set aside
        self._note(Did.EDIT, event.path, event)

    def _stage(self, event: Event) -> None:
        if event.ok is not None:
            check = Check(event.name, event.name, job_of(event.name), event.command)
            self._outcome(check, _ANYWHERE, event, event.ok)
        if event.ok:
            self._note(Did.STAGE, event.name, event)

    def _evaluation(self, event: Event) -> None:
        if event.ok is not None:
            check = Check(event.name or _EVALUATION, _EVALUATION, Job.OTHER)
            self._outcome(check, _ANYWHERE, replace(event, output=event.text), event.ok)

    def _memory(self, event: Event) -> None:
        course: list[Run | Remark] = [self._run(event, failed=True)]
        course += [Remark.of(Says.CHANGE, event)] if event.text else []
        check = Check(event.name, event.name, job_of(event.name))
        self._episodes.append(Episode(check, course, self._run(event), counted=False))

    def _end(self, event: Event) -> None:
        self._failed, self._goal = event.ok is False, opening(event.text)

    def _outcome(
        self, check: Check, places: frozenset[str], event: Event, ok: bool, *, is_tool: bool = False
    ) -> Streak | None:
        if not ok:
            run = self._run(event, check, failed=True)
            return self._streaks.fail(check, places, run, is_tool=is_tool)
        if self._streaks and (
            done := self._streaks.recover(check, places, self._run(event, check))
        ):
            self._episodes.append(done)
            self._just_passed = True
        return None

    def _run(self, event: Event, check: Check | None = None, *, failed: bool = False) -> Run:
        command = without_secrets((event.command or event.arguments)[:4000])
        call = without_secrets(check.call[:4000]) if check else command
        if check and (place := self._place(check, event)):
            call = f"cd {min(place)} && {call}"
        symptom = Symptom.of(event.output, self._transcript.root) if failed else None
        return Run(event.at, event.time, command, call, symptom)

    def _note(self, did: Did, text: str, event: Event) -> None:
        if self._streaks:
            shown = without_secrets(text[:2000]).strip().partition("\n")[0]
            self._streaks.note(Action(did, shown, event.at, event.time))
