"""Word the repeats for the agent. Each is told once in a session, whatever the reminders took."""

from __future__ import annotations

import re
from binascii import crc32
from collections.abc import Sequence

from failure_lessons import limits
from failure_lessons.agents.hooks.call import HookCall
from failure_lessons.agents.hooks.reminder_ledger import ReminderLedger
from failure_lessons.agents.hooks.reminders import lessons_command
from failure_lessons.agents.hooks.repeats.edits import FileEdit
from failure_lessons.agents.hooks.repeats.findings import Repeat
from failure_lessons.findings import RULE_BROKEN
from failure_lessons.recall.search_index import SearchIndex
from failure_lessons.recall.summaries import for_display, one_line, summary
from failure_lessons.redact import redact
from failure_lessons.store.project import Project

_MAX_LESSONS = 5
_MAX_PLACES = 300
_DEFECT = "This change brings back the defect of an earlier failure, at {}:"
_RULE = "This change breaks the rule from an earlier failure, at {}:"
_RESTORE = "`lessons guard` will report it. Restore the fix, or tell the user why it must go."


def warnings(call: HookCall, project: Project, repeats: Sequence[Repeat]) -> list[str]:
    """Return a text for each lesson with repeats that the agent has not heard of."""
    if not repeats:
        return []
    index = SearchIndex(project)
    # Nobody asked for these, so a sensitive lesson stays on this machine.
    entries = {entry.id: entry for entry in index.entries if not entry.sensitive}
    by_lesson: dict[str, list[Repeat]] = {}
    for repeat in repeats:
        entry = entries.get(repeat.finding.lesson or "")
        if entry and not index.lesson(entry).accepts(repeat.finding.code):
            by_lesson.setdefault(entry.id, []).append(repeat)

    ledger = ReminderLedger(call)
    texts: list[str] = []
    for lesson_id, own in by_lesson.items():
        if len(texts) == _MAX_LESSONS:
            break
        lesson_key = f"{project.directory}/{lesson_id}"
        keys = [_key(lesson_key, repeat) for repeat in own]
        granted = ledger.claim(dict.fromkeys(keys, 0))
        new = [repeat for repeat, key in zip(own, keys, strict=True) if key in granted]
        if new:
            ledger.claim({lesson_key: 0})  # No reminder need say the rule again.
            lesson = for_display(index, entries[lesson_id], hide_sensitive=True)
            texts.append(_text(new, summary(lesson, lessons_command(call, project))))
    return texts


def too_large(call: HookCall, edits: Sequence[FileEdit]) -> list[str]:
    """Return a line for each file that a limit kept from being judged, once in a session."""
    by_key = {f"too-large {edit.path}": edit for edit in edits[:_MAX_LESSONS]}
    granted = ReminderLedger(call).claim(dict.fromkeys(by_key, 0))
    lines = []
    for key, edit in by_key.items():
        if key in granted:
            path = one_line(redact(edit.path), _MAX_PLACES)
            size = limits.CODE.too_large(edit.size)
            lines.append(f"{path} is {size}, so this change was not judged against the lessons.")
    return lines


def _key(lesson_key: str, repeat: Repeat) -> str:
    """Return what the ledger calls a repeat. Formatting does not change that."""
    words = " ".join(re.findall(r"\w+", repeat.identity))
    return f"{lesson_key} {repeat.finding.code} {repeat.finding.path} {crc32(words.encode()):08x}"


def _text(repeats: Sequence[Repeat], lesson_summary: str) -> str:
    """Return the warning for one lesson. A returned defect comes first, and decides its words."""
    heading, step = _DEFECT, _RESTORE
    if repeats[0].finding.code == RULE_BROKEN:
        heading = _RULE
        step = f"Change the code to follow the rule. {repeats[0].next_step}"
    places = dict.fromkeys(f"{repeat.finding.path}:{repeat.finding.line}" for repeat in repeats)
    shown = one_line(redact(", ".join(places)), _MAX_PLACES)
    return "\n".join([heading.format(shown), lesson_summary, step])
