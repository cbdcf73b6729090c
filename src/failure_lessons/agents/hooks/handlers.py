"""What each event in an agent's session sets off. `HANDLERS` is the table.

Each handler imports what it needs, so that no event pays for the others.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from pathlib import Path

from failure_lessons.agents.hooks.call import (
    HookCall,
    agent_directory,
    in_own_project,
    is_file,
    read_stdin,
)
from failure_lessons.agents.hooks.usage import HookArguments
from failure_lessons.agents.hooks.watchdog import Watchdog
from failure_lessons.errors import LessonsError
from failure_lessons.git.repository import Repository
from failure_lessons.transcripts.agents import AGENTS
from failure_lessons.transcripts.fields import text_at

#: Acts on an event, and returns text for the agent to read, if there is any.
Handler = Callable[[HookCall], str | None]

# On Stop, context sets Claude Code to work again, and is an error to Codex.
_EVENTS_WITHOUT_CONTEXT = ("Stop", "SubagentStop", "SessionEnd")
# Claude Code puts anything longer into a file, in place of showing it.
_MAX_CONTEXT = 10_000
#: What `learn` prints in a sandbox. See `commands/hand_over.py`.
_HANDED_OVER = r"lessons review --import '?([^'\n]*lessons-draft-\w+\.json)"


def respond(arguments: HookArguments, watchdog: Watchdog) -> str | None:
    """Handle the event on standard input, and return what to print for the agent."""
    fields = read_stdin()
    if fields is None:
        raise LessonsError("there is no JSON on standard input. See `lessons hook --help`.")
    if not arguments.directories:
        watchdog.directory = agent_directory(fields)
    spelling, event = _event_named(arguments.event or text_at(fields, "hook_event_name"))
    watchdog.name = spelling
    if not HANDLERS[event]:
        return None

    call = HookCall(event, fields, Repository.containing(watchdog.directory), watchdog.directory)
    if not arguments.directories:
        call = in_own_project(call)
    watchdog.state_dir = call.repo.state_dir

    texts = []
    for handler in HANDLERS[event]:
        if text := handler(call):
            texts.append(text)
    if not texts or event in _EVENTS_WITHOUT_CONTEXT:
        return None
    context = "\n\n".join(texts)[:_MAX_CONTEXT]
    output = {"hookEventName": spelling, "additionalContext": context}
    return json.dumps({"hookSpecificOutput": output})


def _event_named(name: str) -> tuple[str, str]:
    """Return the agent's name and ours for an event that is typed as, say, ``after-tool``."""
    if not name:
        raise LessonsError("no event is named. See `lessons hook --help`.")
    letters = name.replace("-", "").replace("_", "").lower()
    our_names = {event: event for event in HANDLERS}
    for agent in AGENTS.values():
        for hooked in agent.events:
            our_names[hooked.name] = hooked.means or hooked.name
    for spelling, event in our_names.items():
        if spelling.lower() == letters:
            return spelling, event
    raise LessonsError(f"`{name[:40]}` is not a known event. See `lessons hook --help`.")


def _record_prompt(call: HookCall) -> None:
    from failure_lessons.agents.hooks.recorder import record_prompt

    record_prompt(call)


def _record_tool_call(call: HookCall) -> None:
    # Reading a file is the commonest call, and leaves nothing to record.
    if call.tool.edited or call.tool.result or call.tool.interrupted:
        from failure_lessons.agents.hooks.recorder import record_tool_call

        record_tool_call(call)


def _warn_of_repeats(call: HookCall) -> str | None:
    from failure_lessons.agents.hooks.repeats import warn_of_repeats

    return warn_of_repeats(call)


def _remind(call: HookCall) -> str | None:
    from failure_lessons.agents.hooks.reminders import remind

    return remind(call)


def _take_over_draft(call: HookCall) -> str | None:
    """Store the draft that `lessons learn` could not, since the agent ran it in a sandbox."""
    if not call.tool.result or "learn" not in call.tool.command:
        return None
    handed_over = re.search(_HANDED_OVER, call.tool.result.output)
    if not handed_over or not is_file(handed_over[1]):
        return None
    from failure_lessons.commands.hand_over import take_over
    from failure_lessons.store.project import Project

    project = Project.in_repository(call.repo, call.directory.resolve())
    lines = []
    for draft in take_over(project, Path(handed_over[1])):
        lines.append(f"The draft is saved. Ask a person to run `lessons review {draft.id}`.")
    return "\n".join(lines)


def _reset_reminders(call: HookCall) -> None:
    from failure_lessons.agents.hooks.reminder_ledger import start_session

    start_session(call)


def _draft_recoveries(call: HookCall) -> None:
    """Draft what was fixed in this turn, since not every session gets a SessionEnd."""
    from failure_lessons.agents.hooks.notes import DraftScope, SessionNotes, start_drafter

    notes = SessionNotes.of(call)
    if notes.take_check_mark():
        from failure_lessons.agents.hooks.recorder import record_answer

        record_answer(call)
        start_drafter(DraftScope.RECOVERIES, call, [notes])


def _draft_session(call: HookCall) -> None:
    """Draft the session that has just ended."""
    from failure_lessons.agents.hooks.notes import DraftScope, SessionNotes, start_drafter

    notes = SessionNotes.of(call)
    if notes.folder.exists() or call.text("transcript_path"):
        notes.save_source(call)
        start_drafter(DraftScope.ALL, call, [notes.close()])


def _draft_abandoned_sessions(call: HookCall) -> None:
    from failure_lessons.agents.hooks.notes import DraftScope, abandoned_sessions, start_drafter

    sessions = [notes.close() for notes in abandoned_sessions(call)]
    if sessions:
        start_drafter(DraftScope.ALL, call, sessions)


HANDLERS: dict[str, tuple[Handler, ...]] = {
    "SessionStart": (_reset_reminders, _draft_abandoned_sessions),
    "UserPromptSubmit": (_record_prompt, _warn_of_repeats),
    "PreToolUse": (_remind,),
    "PostToolUse": (_record_tool_call, _take_over_draft, _warn_of_repeats, _remind),
    "PostToolUseFailure": (_record_tool_call, _warn_of_repeats, _remind),
    "Stop": (_draft_recoveries,),
    "SubagentStop": (),
    "SessionEnd": (_draft_session,),
}
