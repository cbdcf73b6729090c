"""The targets that have no file of their own: they print, unless they are given one."""

from __future__ import annotations

import json
import re

from failure_lessons.base.change import real_path
from failure_lessons.errors import LessonsError
from failure_lessons.lesson.model import Lesson
from failure_lessons.redact import redact
from failure_lessons.share.export.choosing import role_of
from failure_lessons.share.export.contract import Export, Request
from failure_lessons.share.export.rules import wording
from failure_lessons.share.export.rules.block import Host, read_text
from failure_lessons.share.export.rules.fitting import fill
from failure_lessons.share.scope import globs

_PROMPT = "Follow these rules. Each comes from a past failure in this project."


def markdown(request: Request) -> Export:
    if request.output:
        host = Host.at(request.base, request.output)
        if not request.lessons and host.is_only_block():
            return Export({host.path: None})
        return fill(request.base, host, request.lessons)
    lines = [wording.line(lesson, "") for lesson in wording.proven_first(request.lessons)]
    return Export(text="\n".join([wording.HEADING, "", *lines, ""]) if lines else "")


def runtime(request: Request) -> Export:
    lines = [
        f"- {wording.sentence(lesson.rule_markdown or '')} {wording.enforcement(lesson)} "
        f"(lesson {wording.inert(wording.name(lesson))})"
        for lesson in wording.proven_first(request.lessons)
    ]
    return _whole(request, "\n".join([_PROMPT, *lines, ""]) if lines else "", re.escape(_PROMPT))


def as_json(request: Request) -> Export:
    rules = [_record(lesson) for lesson in wording.proven_first(request.lessons)]
    text = json.dumps({"rules": rules}, indent=2) + "\n"
    return _whole(request, text, r'\{\s*"rules":\s*\[\s*(?:\]\s*\}\s*$|\{\s*"id":[^{}]*"proven":)')


def _record(lesson: Lesson) -> dict[str, object]:
    return {
        "id": wording.name(lesson),
        "title": wording.plain(lesson.heading),
        "rule": wording.plain(lesson.rule_markdown or ""),
        "proven": wording.is_proven(lesson),
        "path": lesson.path,
        "role": role_of(lesson),
        "globs": [redact(glob) for glob in globs(lesson)],
        "tests": [redact(test) for test in lesson.test_ids],
    }


def _whole(request: Request, text: str, start: str) -> Export:
    """A file that cannot hold marks is all ours, so it replaces only one that starts as ours do."""
    if not request.output:
        return Export(text=text)
    path = real_path(request.base.project, request.output)
    old = read_text(request.base, path)
    said = "\n".join(old.lines).strip()
    if said and not re.match(start, said):
        raise LessonsError(f"{path} was not written by this export. Give --output another path.")
    if not request.lessons and not said:
        return Export()
    # A program may read the file, so it stays when the last rule goes.
    same = "".join(said.split()) == "".join(text.split())
    new = old if same else old.splice(0, len(old.lines), text.splitlines())
    return Export({path: new.encode()})
