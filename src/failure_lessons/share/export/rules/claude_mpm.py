"""The rules as memories of claude-mpm's agents.

That tool rewrites these files from their bullets and drops repeated ones. So there are no marks:
a rule is one bullet, and ours are known by their shape.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from datetime import date

from failure_lessons.base.change import real_path
from failure_lessons.base.store import Base
from failure_lessons.lesson.model import Lesson
from failure_lessons.lesson.text import Text
from failure_lessons.share.export.choosing import role_of
from failure_lessons.share.export.contract import Export, Request
from failure_lessons.share.export.rules import wording
from failure_lessons.share.export.rules.block import items, read_text
from failure_lessons.share.export.rules.fitting import Limit, fit, in_bytes

NAME = "claude-mpm"
_AGENTS = {"tests": "qa", "build": "engineer", "other": "PM"}
_UPDATED = "Last Updated: "
_FRAME = re.compile(rf"# .* Agent Memory|{_UPDATED}.*|## Learnings|\s*")
_LIMITS = (
    Limit("100 items", 100, lambda text: sum(1 for x in text.lines if wording.BULLET.match(x))),
    Limit("80 KB", 80_000, in_bytes),
)


def file_of(folder: str, role: str) -> str:
    return f"{folder}.claude-mpm/memories/{_AGENTS[role]}_memories.md"


def render(request: Request) -> Export:
    project = request.base.project
    paths = {r: real_path(project, request.output or file_of(project.folder, r)) for r in _AGENTS}
    made = [
        _memory(request.base, path, [le for le in request.lessons if paths[role_of(le)] == path])
        for path in dict.fromkeys(paths.values())
    ]
    return Export.of_files(made)


def _memory(base: Base, path: str, lessons: Sequence[Lesson]) -> Export:
    text, lessons = read_text(base, path), wording.proven_first(lessons)
    theirs, ours = _parted(text)
    if ours and not lessons and all(map(_FRAME.fullmatch, theirs.lines)):
        return Export({path: None})
    if not "".join(theirs.lines).strip():
        agent = posixpath.basename(path).removesuffix(".md").removesuffix("_memories")
        title = agent.upper() if len(agent) == 2 else agent.title()
        frame = [f"# {title} Agent Memory", "", _UPDATED, "", "## Learnings", ""]
        theirs = theirs.splice(0, len(theirs.lines), frame)
    bullets = [_bullet(lesson, path) for lesson in lessons]
    count, notes = fit(path, lessons, _LIMITS, lambda count: _with(theirs, bullets[:count]))
    old, new = ({wording.gist(item, path) for item in said} for said in (ours, bullets[:count]))
    if old == new and len(ours) == count:
        return Export({path: text.encode()} if ours else {}, notes=notes)
    return Export({path: _with(theirs, bullets[:count]).encode()}, notes=notes)


def _bullet(lesson: Lesson, path: str) -> str:
    problem, solution = map(wording.sentence, (lesson.heading, lesson.rule_markdown or ""))
    context = wording.source(lesson, path)
    return f"- **Problem**: {problem} **Solution**: {solution} **Context**: {context}"


def _parted(text: Text) -> tuple[Text, list[str]]:
    """The file without our bullets, and those."""
    ours, end = [], len(text.lines)
    for item in reversed(items(text.lines)):
        start = end - item.count("\n") - 1
        if wording.is_rule(item) and "**Solution**:" in item:
            ours.append(item)
            text = text.splice(start, end, [])
        end = start
    return text, ours


def _with(text: Text, bullets: Sequence[str]) -> Text:
    dated = next((n for n, line in enumerate(text.lines) if line.startswith(_UPDATED)), None)
    if dated is not None:
        text = text.splice(dated, dated + 1, [f"{_UPDATED}{date.today()}"])
    return text.splice(len(text.lines), len(text.lines), bullets)
