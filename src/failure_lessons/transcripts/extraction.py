"""Go through a transcript's events once, and keep only what there is to learn from."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from failure_lessons.progress import report_step
from failure_lessons.redact import without_secrets
from failure_lessons.transcripts.commands import CheckKind, ProjectCheck, checks_in, named_check
from failure_lessons.transcripts.conversation import SPARSE_FORMATS, Conversation
from failure_lessons.transcripts.effects import changes_something, follow_stash
from failure_lessons.transcripts.episodes import (
    ActionKind,
    CheckRun,
    Episode,
    EpisodeAction,
    EpisodeStep,
    Extraction,
)
from failure_lessons.transcripts.events import Event, EventKind, Transcript
from failure_lessons.transcripts.fallbacks import ToolUse, program_is_unusable
from failure_lessons.transcripts.fields import is_absolute, project_path
from failure_lessons.transcripts.outputs import check_results
from failure_lessons.transcripts.remarks import Remark, RemarkKind, short_quote
from failure_lessons.transcripts.shell import steps
from failure_lessons.transcripts.shell_edits import files_written
from failure_lessons.transcripts.streaks import OpenStreaks, Streak
from failure_lessons.transcripts.symptoms import Symptom

#: These open no streak: a page that is not found is a search that found nothing.
_WEB_TOOL = re.compile(r"(?i)web_?(?:fetch|search)")
_ONLY_CD = re.compile(r"cd +(\S+)")
_ANY_SCOPE: frozenset[str] = frozenset()
#: The program of every check that is an evaluation.
_EVALUATION = "evaluation"
_MAX_COMMAND = 4000
_MAX_ACTION = 2000
_MAX_MESSAGE = 1000


def extract(transcript: Transcript) -> Extraction:
    """Return the episodes and the remarks in a transcript. This consumes its events."""
    report_step("reading a transcript")
    extractor = _Extractor(transcript)
    for event in transcript.events:
        extractor.add(event)
    return extractor.result()


@dataclass
class _FailedCall:
    """The latest call, which failed. The next one may stand in for it."""

    tool_use: ToolUse
    run: CheckRun
    streak: Streak | None = None
    said_since: str = ""


@dataclass(frozen=True)
class _Fallback:
    """An episode that another tool ended, and the streak of the tool that failed."""

    episode: Episode
    streak: Streak | None


class _Extractor:
    """Builds an `Extraction` from one event after another."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._streaks = OpenStreaks()
        self._conversation = Conversation(transcript.format)
        self._episodes: list[Episode] = []
        self._fallbacks: list[_Fallback] = []
        self._failed_call: _FailedCall | None = None
        #: Whether only the agent has spoken since an episode ended. It often names the cause then.
        self._just_passed = False
        #: Whether `git stash` has set the work aside.
        self._stashed = False
        #: Where the last command that was only a `cd` went.
        self._directory: str | None = None
        self._pipeline_goal: str | None = None
        self._pipeline_failed = False
        #: Every other kind of event is a message.
        self._work_handlers: dict[EventKind, Callable[[Event], None]] = {
            EventKind.RUN: self._on_command,
            EventKind.TOOL: self._on_tool,
            EventKind.STAGE: self._on_stage,
            EventKind.EVALUATION: self._on_evaluation,
            EventKind.EDIT: self._on_edit,
            EventKind.SUBAGENT: self._on_subagent,
            EventKind.MEMORY: self._on_memory,
            EventKind.END: self._on_end,
        }

    def add(self, event: Event) -> None:
        """Take in the next event."""
        if event.kind is not EventKind.AGENT:
            self._just_passed = False
        if event.kind in self._work_handlers:
            self._conversation.note_work()
            self._work_handlers[event.kind](event)
        else:
            self._on_message(event)

    def result(self) -> Extraction:
        """Return what the events have shown."""
        open_streaks = self._streaks.oldest_first()
        unresolved = []
        evaluations = []
        for streak in open_streaks:
            if streak.check.program == _EVALUATION:
                evaluations.append(self._streaks.episode(streak))
            else:
                unresolved.append(self._streaks.episode(streak))
        still_failing = set(open_streaks)
        fallbacks = []
        for fallback in self._fallbacks:
            # A tool that worked again later was not replaced.
            if fallback.streak is None or fallback.streak in still_failing:
                fallbacks.append(fallback.episode)
        return Extraction(
            format=self._transcript.format,
            session=self._transcript.session,
            skill=self._transcript.skill,
            task=self._pipeline_goal or self._conversation.task,
            episodes=self._episodes,
            unresolved=unresolved,
            fallbacks=fallbacks,
            evaluations=evaluations,
            remarks=self._conversation.remarks,
            failed=self._pipeline_failed,
            skipped_lines=self._transcript.skipped_lines,
        )

    def _on_message(self, event: Event) -> None:
        if self._failed_call:
            self._failed_call.said_since += event.text[:_MAX_MESSAGE]
        for remark in self._conversation.add(event):
            self._streaks.add_step(remark)
            if self._just_passed and remark.kind in (RemarkKind.CAUSE, RemarkKind.RETRACTION):
                episode = self._episodes[-1]
                self._episodes[-1] = replace(episode, steps=[*episode.steps, remark])

    def _on_command(self, event: Event) -> None:
        checks = checks_in(event.command)
        ok = event.succeeded
        if not checks and ok is not None and self._transcript.format in SPARSE_FORMATS:
            # Every call that such a format records matters, so it is followed as a tool's is.
            self._on_tool(replace(event, ok=ok))
            return
        stash = follow_stash(event.command, self._stashed)
        self._stashed = stash.afterwards
        if checks and stash.during_check:
            return  # The check ran on other code than the work.
        if only_cd := _ONLY_CD.fullmatch(event.command.strip()):
            self._directory = only_cd[1]
        # A command that failed changed nothing, unless it is a check in it that failed.
        took_effect = ok is not False or bool(checks)
        if self._streaks:
            self._add_changes(event, took_effect=took_effect)
        if checks:
            for check, passed in check_results(event, checks):
                self._failed_call = None
                self._add_result(check, self._folder_scope(check, event), event, passed)
        elif ok is False and program_is_unusable(event):
            self._failed_call = _FailedCall(ToolUse.of(event), self._failure(event))
        else:
            self._look_for_fallback(event, ok)

    def _add_changes(self, event: Event, *, took_effect: bool) -> None:
        """Add the files that a command edited, and the command if it did more than that."""
        root = self._transcript.root
        edited = []
        for written in files_written(event.command):
            path = project_path(written, root, event.cwd)
            if not is_absolute(path) and not path.startswith("../"):
                edited.append(path)
        # A command that goes on to run what it wrote may fail after the edit.
        if took_effect or len(steps(event.command)) > 1:
            for path in edited:
                self._add_action(ActionKind.EDIT, path, event)
        if took_effect and changes_something(event.command, apart_from_edits=bool(edited)):
            self._add_action(ActionKind.COMMAND, event.command, event)

    def _on_tool(self, event: Event) -> None:
        tool_use = ToolUse.of(event)
        if event.ok is None or not tool_use.name:
            return
        self._look_for_fallback(event, event.ok)
        streak = None
        if not _WEB_TOOL.fullmatch(tool_use.name):
            check = named_check(tool_use.name, event.arguments or event.command)
            scope = _ANY_SCOPE if self._transcript.format == "devboy" else tool_use.words
            streak = self._add_result(check, scope, event, event.ok, is_tool=True)
        if not event.ok:
            self._failed_call = _FailedCall(tool_use, self._failure(event), streak)

    def _on_stage(self, event: Event) -> None:
        if event.ok is None:
            return
        self._add_result(named_check(event.name, event.command), _ANY_SCOPE, event, event.ok)
        if event.ok:
            self._add_action(ActionKind.STAGE, event.name, event)

    def _on_evaluation(self, event: Event) -> None:
        if event.ok is None:
            return
        check = ProjectCheck(event.name or _EVALUATION, _EVALUATION, CheckKind.OTHER)
        self._add_result(check, _ANY_SCOPE, replace(event, output=event.text), event.ok)

    def _on_edit(self, event: Event) -> None:
        self._stashed = False  # The work goes on from here, whatever was set aside.
        self._add_action(ActionKind.EDIT, event.path, event)

    def _on_subagent(self, event: Event) -> None:
        self._add_action(ActionKind.SUBAGENT, event.text or "a task", event)

    def _on_memory(self, event: Event) -> None:
        steps: list[EpisodeStep] = [self._failure(event)]
        if event.text:
            steps.append(Remark.of(RemarkKind.CHANGE, event))
        episode = Episode(named_check(event.name), steps, self._run(event), counted=False)
        self._episodes.append(episode)

    def _on_end(self, event: Event) -> None:
        self._pipeline_failed = event.ok is False
        self._pipeline_goal = short_quote(event.text)

    def _look_for_fallback(self, event: Event, ok: bool | None) -> None:
        """Record a fallback if this call stands in for the one before it, which failed."""
        failed_call = self._failed_call
        self._failed_call = None
        if failed_call is None or not ok:
            return
        tool_use = ToolUse.of(event)
        if not tool_use.stands_in_for(failed_call.tool_use, failed_call.said_since):
            return
        if failed_call.streak:
            episode = self._streaks.episode(failed_call.streak, self._run(event))
        else:
            name = failed_call.tool_use.name
            check = ProjectCheck(name, name, CheckKind.OTHER)
            episode = Episode(check, [failed_call.run], self._run(event), is_tool=True)
        episode = replace(episode, fallback=tool_use.name)
        self._fallbacks.append(_Fallback(episode, failed_call.streak))

    def _add_result(
        self,
        check: ProjectCheck,
        scope: frozenset[str],
        event: Event,
        passed: bool,
        *,
        is_tool: bool = False,
    ) -> Streak | None:
        """Record that a check passed or failed. After a failure, return its streak."""
        if not passed:
            failure = self._failure(event, check)
            return self._streaks.add_failure(check, scope, failure, is_tool=is_tool)
        if not self._streaks:
            return None
        if episode := self._streaks.add_pass(check, scope, self._run(event, check)):
            self._episodes.append(episode)
            self._just_passed = True
        return None

    def _add_action(self, kind: ActionKind, text: str, event: Event) -> None:
        if not self._streaks:
            return
        first_line, _, _ = without_secrets(text[:_MAX_ACTION]).strip().partition("\n")
        self._streaks.add_step(EpisodeAction(kind, first_line, event.at, event.time))

    def _run(self, event: Event, check: ProjectCheck | None = None) -> CheckRun:
        command = event.command or event.arguments
        command = without_secrets(command[:_MAX_COMMAND])
        if check is None:
            return CheckRun(event.at, event.time, command, call=command)
        call = without_secrets(check.call[:_MAX_COMMAND])
        if folder := self._folder(check, event):
            call = f"cd {folder} && {call}"
        return CheckRun(event.at, event.time, command, call)

    def _failure(self, event: Event, check: ProjectCheck | None = None) -> CheckRun:
        of_tests = check is not None and check.kind is CheckKind.TEST
        symptom = Symptom.of(event.output, self._transcript.root, of_tests=of_tests)
        return replace(self._run(event, check), symptom=symptom)

    def _folder_scope(self, check: ProjectCheck, event: Event) -> frozenset[str]:
        """Return a command's scope: two packages of one project may each have their `npm test`."""
        if folder := self._folder(check, event):
            return frozenset([folder])
        return _ANY_SCOPE

    def _folder(self, check: ProjectCheck, event: Event) -> str | None:
        """Return the name of the folder that a check ran in, unless it is the project's own."""
        root = self._transcript.root
        directory = self._directory
        if check.directory:
            directory = check.directory
        elif event.cwd not in (None, root):
            directory = event.cwd
        name = _folder_name(directory)
        if name in (_folder_name(root), "", ".", ".."):
            return None
        return name


def _folder_name(path: str | None) -> str:
    if not path:
        return ""
    return path.replace("\\", "/").rstrip("/").split("/")[-1]
