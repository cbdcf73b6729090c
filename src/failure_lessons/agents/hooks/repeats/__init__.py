"""Tell an agent at once when its edit brings a known defect back, or trips a lesson's detector.

    This change brings back the defect of an earlier failure, at stats.py:2:
    - Averaging an empty list (proven by a test)
      Rule: When a function divides by a length, handle the empty input first.

There is one module for each stage:

1. `edits` finds the files that a tool call changed, and their text before it.
2. `tripwires` compares the changed lines with the lessons' words. Nearly every call ends here.
3. `findings` asks `guard` about the work tree, and keeps what this call brought in.
4. `warning` words it, once in a session.
"""

from __future__ import annotations

from failure_lessons import limits
from failure_lessons.agents.hooks.call import HookCall
from failure_lessons.agents.hooks.repeats.edits import edits_of, mark_time, may_edit, named_files

_MAX_FILES = 50
_TOO_MANY = (
    "{count} more changed files were not judged against the lessons, since the limit is {limit} "
    "at a time. Stage them, and run `lessons guard`."
)


def warn_of_repeats(call: HookCall) -> str | None:
    """Return what a tool call did against the lessons, as text for the agent."""
    if call.event == "UserPromptSubmit":
        mark_time(call)  # What a person changed between two turns is not the agent's doing.
    if not may_edit(call):
        return None
    from failure_lessons.agents.hooks.reminders import projects_of
    from failure_lessons.agents.hooks.repeats.tripwires import Tripwires

    named = named_files(call)
    tripwires = [Tripwires(project) for project in projects_of(call, named)]
    if not any(tripwires):
        return None
    edits = edits_of(call)

    texts = []
    for wires in tripwires:
        edits.sort(key=wires.distance_of)
        small = [edit for edit in edits if limits.CODE.allows(edit.size)]
        large = [edit for edit in edits if not limits.CODE.allows(edit.size)]
        if unjudged := [edit for edit in large if wires.bear_on(edit.path)]:
            from failure_lessons.agents.hooks.repeats.warning import too_large

            texts += too_large(call, unjudged)
        if passed_over := [edit for edit in small[_MAX_FILES:] if wires.bear_on(edit.path)]:
            texts.append(_TOO_MANY.format(count=len(passed_over), limit=_MAX_FILES))
        if suspects := list(filter(wires.are_tripped_by, small[:_MAX_FILES])):
            from failure_lessons.agents.hooks.repeats.findings import repeats_in
            from failure_lessons.agents.hooks.repeats.warning import warnings

            texts += warnings(call, wires.project, repeats_in(wires.project, suspects))
    return "\n".join(texts) or None
