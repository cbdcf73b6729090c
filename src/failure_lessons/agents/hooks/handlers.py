"""What each of an agent's events sets off."""

from __future__ import annotations

import json
from collections.abc import Callable

from failure_lessons.agents.hooks import reading
from failure_lessons.agents.hooks.call import Call, directory_of, enclosing, text_at
from failure_lessons.agents.hooks.detaching import Job, detach
from failure_lessons.agents.hooks.failing_open import Attempt
from failure_lessons.agents.hooks.notes import Notes, abandoned
from failure_lessons.agents.hooks.usage import Usage
from failure_lessons.errors import LessonsError
from failure_lessons.git.repository import Repository

#: Returns text for the agent to read, or None.
Handler = Callable[[Call], str | None]


def _note(call: Call) -> None:
    if call.text("tool_name") != "Read":  # the commonest call, and the cheapest
        from failure_lessons.agents.hooks.observing import observe

        observe(call)


def _remind(call: Call) -> str | None:
    from failure_lessons.agents.hooks.reminders import remind

    return remind(call)


def _remind_before(call: Call) -> str | None:
    """Codex, whose turns have ids, takes no context here: the lessons would be spent unread."""
    return None if "turn_id" in call.given else _remind(call)


def _forget(call: Call) -> None:
    from failure_lessons.agents.hooks.told import start_session

    start_session(call)


def _draft_recoveries(call: Call) -> None:
    """Not every session gets a SessionEnd."""
    if (notes := Notes.of(call)).take_news():
        _note(call)
        detach(Job.RECOVERIES, call.repo, call.directory, [notes])


def _draft_session(call: Call) -> None:
    notes = Notes.of(call)
    if notes.folder.exists() or call.text("transcript_path"):
        notes.remember_source(call)
        detach(Job.ALL, call.repo, call.directory, [notes.close()])


def _draft_abandoned(call: Call) -> None:
    if left := [notes.close() for notes in abandoned(call)]:
        detach(Job.ALL, call.repo, call.directory, left)


HANDLERS: dict[str, tuple[Handler, ...]] = {
    "SessionStart": (_forget, _draft_abandoned),
    "UserPromptSubmit": (_note,),
    "PreToolUse": (_remind_before,),
    "PostToolUse": (_note, _remind),
    "PostToolUseFailure": (_note, _remind),
    "Stop": (_draft_recoveries,),
    "SubagentStop": (),
    "SessionEnd": (_draft_session,),
}
# On Stop, context sets Claude Code to work again and is an error to Codex.
_CARRY_CONTEXT = HANDLERS.keys() - {"Stop", "SubagentStop", "SessionEnd"}
# Claude Code puts anything longer into a file.
_MAX_CONTEXT = 10_000


def respond(usage: Usage, attempt: Attempt) -> str | None:
    """What to print for the agent, if anything."""
    given = reading.from_stdin()
    if given is None:
        raise LessonsError("there is no JSON on standard input. See `lessons hook --help`.")
    if not usage.directories:
        attempt.directory = directory_of(given)
    attempt.name = event = _event(usage.event or text_at(given, "hook_event_name"))
    if not HANDLERS[event]:
        return None
    repo, directory = Repository.containing(attempt.directory), attempt.directory
    if not usage.directories:
        repo, directory = enclosing(repo, directory)
    attempt.state_dir = repo.state_dir
    call = Call(event, given, repo, directory)
    said = [text for handler in HANDLERS[event] if (text := handler(call))]
    if not said or event not in _CARRY_CONTEXT:
        return None
    output = {"hookEventName": event, "additionalContext": "\n\n".join(said)[:_MAX_CONTEXT]}
    return json.dumps({"hookSpecificOutput": output})


def _event(name: str) -> str:
    plain = name.replace("-", "").replace("_", "").lower()
    for event in HANDLERS:
        if event.lower() == plain:
            return event
    problem = f"`{name[:40]}` is no event of ours" if name else "no event is named"
    raise LessonsError(f"{problem}. See `lessons hook --help`.")
