"""Put lessons where other tools read them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from failure_lessons.api.saving import save
from failure_lessons.base.change import Change, Mode, Saved
from failure_lessons.base.store import Base
from failure_lessons.config.project import Project
from failure_lessons.errors import LessonsError
from failure_lessons.share.export import kept, memory, registry
from failure_lessons.share.export.choosing import ROLES, Choice, choose
from failure_lessons.share.export.contract import Call, Export, Request, Takes, Target
from failure_lessons.share.export.memory import Sent
from failure_lessons.share.export.rules import claude_mpm


@dataclass(frozen=True)
class Exported:
    #: The files that changed, or in a dry run would.
    saved: Saved
    #: From a target that prints.
    text: str | None = None
    notes: Sequence[str] = ()
    calls: Sequence[Call] = ()
    #: What came of the calls. A dry run makes none.
    sent: Sequence[Sent] = ()


def export(
    project: Project,
    target: str | None,
    ids: Sequence[str] = (),
    *,
    topic: str | None = None,
    role: str | None = None,
    output: str | None = None,
    variant: str | None = None,
    mode: Mode,
) -> Exported:
    """With no `target`, the exports that the settings name. `output` is as the user typed it."""
    choice = Choice(ids, topic, role)
    chosen = None if target is None else registry.find(target, variant)
    if chosen is None:
        _require_kept(project, choice.narrows or output is not None or variant is not None)
        path = None
    else:
        path = None if output is None else _in_repository(project, output)
        _require_sound(project, chosen, choice, path, mode)
    if target == claude_mpm.NAME and role and not ids:
        path = path or claude_mpm.file_of(project.folder, role)  # the other agents keep theirs
    made = Export()

    def plan(base: Base) -> Change:
        nonlocal made
        made = (
            _render(base, chosen, choice, path, variant) if chosen else kept.refresh(base).whole()
        )
        names = target or ", ".join(project.settings.exports)
        return Change(f"docs: export failure lessons to {names}", made.files, of_lessons=False)

    saved = save(project, plan, mode)
    sent = memory.send(project.repo, made.calls) if made.calls and mode is not Mode.DRY_RUN else ()
    return Exported(saved, made.text, made.notes, made.calls, sent)


def _render(
    base: Base, target: Target, choice: Choice, output: str | None, variant: str | None
) -> Export:
    lessons, notes = choose(base, target.takes, choice)
    if not lessons and target.takes is Takes.CHOSEN:
        raise LessonsError("the chosen lessons are all retired or sensitive. Choose others.")
    if not lessons:
        notes.append(f"There are no enforced rules{' among those chosen' * choice.narrows}.")
    made = target.render(Request(base, lessons, choice.topic, output, variant))
    return replace(made, notes=[*notes, *made.notes])


def _require_kept(project: Project, has_options: bool) -> None:
    if has_options:
        raise LessonsError("choosing lessons, an output or a variant needs a target. Name one.")
    if not project.settings.exports:
        raise LessonsError(
            "the settings name no `exports`. Name a target, as in `lessons export agents-md`."
        )


def _require_sound(
    project: Project, target: Target, choice: Choice, output: str | None, mode: Mode
) -> None:
    if choice.role not in (None, *ROLES):
        raise LessonsError(f"there is no role `{choice.role}`. Use {', '.join(ROLES)}.")
    if target.takes is Takes.CHOSEN and not choice.narrows:
        raise LessonsError(f"{target.name} is made of chosen lessons. Give their IDs, or --topic.")
    is_kept = target.name in project.settings.exports and output is None
    if is_kept and choice.narrows and mode is not Mode.DRY_RUN:
        raise LessonsError(
            f"the `exports` setting keeps every rule in {target.name}, and would undo this choice. "
            "Pass --output, or take it out of the setting."
        )


def _in_repository(project: Project, typed: str) -> str:
    named = Path(os.path.normpath(project.top / project.cwd / typed.replace("\0", "")))
    real = Path(os.path.realpath(named))
    inside = (place for place in (named, real) if place.is_relative_to(project.top))
    path = next(inside, project.top).relative_to(project.top).as_posix()
    if typed == "-" or path == "." or ".git" in path.lower().split("/"):
        raise LessonsError(f"--output {typed} is no path inside this work tree. Give one that is.")
    if real.is_relative_to(project.top / project.directory):
        raise LessonsError(f"--output {typed} is among the lessons themselves. Give another path.")
    return path
