"""`lessons export`: put lessons where other tools read them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from failure_lessons.commands.saving import transaction
from failure_lessons.errors import LessonsError
from failure_lessons.exports.discovery import find_exports
from failure_lessons.exports.exported_file import is_nearest_project
from failure_lessons.exports.files import possible_exports, remember
from failure_lessons.exports.refresh import refresh
from failure_lessons.exports.registry import find_target
from failure_lessons.exports.selection import ROLES, LessonChoice, LessonSelection, select
from failure_lessons.exports.target import ExportRequest, ExportTarget, ProgramCall, Rendering
from failure_lessons.exports.targets.memory_systems import CallOutcome, send
from failure_lessons.paths import path_inside, real_path_inside
from failure_lessons.store.index.after_merge import INDEX_WAITS, index_waits
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode, Saved

#: How the commit's subject starts. `exports/history.py` searches for it.
_SUBJECT = "docs: export failure lessons to "


@dataclass(frozen=True)
class Exported:
    """What an export did, or in a dry run would do."""

    saved: Saved
    #: From a target that prints.
    text: str | None = None
    notes: Sequence[str] = ()
    calls: Sequence[ProgramCall] = ()
    #: What came of the calls. A dry run makes none.
    sent: Sequence[CallOutcome] = ()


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
    checking: bool = False,
) -> Exported:
    """Export to one target, or with none refresh every export. `output` is as the user typed it."""
    choice = LessonChoice(ids, topic, role)
    if target is None:
        if choice.narrows or output is not None or variant is not None:
            raise LessonsError("choosing lessons, an output or a variant needs a target. Name one.")
        return _export_all(project, mode)

    exporter = find_target(target, variant)
    if output is not None:
        output = _output_path(project, output)
    _require_valid_choice(project, exporter, choice, output, mode)
    if output is None:
        output = exporter.output_for(project, choice)

    with transaction(project, mode, of_lessons=False) as tx:
        selection = _select(tx.store, exporter, choice)
        request = ExportRequest(tx.store, selection.lessons, topic, output, variant)
        rendering = _render(exporter, _with_record(request, exporter, choice), checking=checking)
        rendering.notes = [*selection.notes, *rendering.notes]
        tx.subject = _SUBJECT + exporter.name
        tx.write_all(rendering.files)
    return _finish(project, tx.saved, rendering, mode)


def _export_all(project: Project, mode: Mode) -> Exported:
    """Refresh the exports that the settings name, and those that were once written."""
    with transaction(project, mode, of_lessons=False) as tx:
        tx.store.require_readable()
        candidates = possible_exports(project.repo, project.folder, project.directory)
        names = list(project.settings.exports)
        names += [existing.target.name for existing in find_exports(tx.store, candidates)]
        if not names:
            raise LessonsError(
                "nothing is exported yet, and the settings name no `exports`. "
                "Name a target, as in `lessons export agents-md`."
            )
        rendering = Rendering({}, notes=[INDEX_WAITS])
        if not index_waits(tx.store):
            rendering = refresh(tx.store, candidates).as_rendering()
        tx.subject = _SUBJECT + ", ".join(dict.fromkeys(names))
        tx.write_all(rendering.files)
    return _finish(project, tx.saved, rendering, mode)


def _finish(project: Project, saved: Saved, rendering: Rendering, mode: Mode) -> Exported:
    """Note where the files went, and make the calls, unless this is a dry run."""
    sent = []
    if mode is not Mode.DRY_RUN:
        remember(project.repo, [*saved.created, *saved.updated])
        sent = send(project.repo, rendering.calls)
    return Exported(saved, rendering.text, rendering.notes, rendering.calls, sent)


def _output_path(project: Project, typed: str) -> str:
    """Return a typed `--output` as a path in the repository, or refuse it."""
    file = project.top / project.cwd / typed.replace("\0", "")
    path = path_inside(project.top, file) or real_path_inside(project.top, file)
    if path is None or path == "." or typed == "-" or ".git" in path.lower().split("/"):
        raise LessonsError(
            f"--output {typed} is not a path inside this work tree. Give one that is."
        )
    if real_path_inside(project.top / project.directory, project.top / path) is not None:
        raise LessonsError(f"--output {typed} is inside the lessons folder. Give another path.")
    return path


def _require_valid_choice(
    project: Project, target: ExportTarget, choice: LessonChoice, output: str | None, mode: Mode
) -> None:
    if choice.role not in (None, *ROLES):
        raise LessonsError(f"there is no role `{choice.role}`. Use {', '.join(ROLES)}.")
    if not target.enforced_only and not choice.narrows:
        raise LessonsError(f"{target.name} is made of chosen lessons. Give their IDs, or --topic.")
    if _is_from_settings(project, target, output) and choice.narrows and mode is not Mode.DRY_RUN:
        raise LessonsError(
            f"the `exports` setting keeps every rule in {target.name}, and would undo this choice. "
            "Pass --output, or take it out of the setting."
        )


def _is_from_settings(project: Project, target: ExportTarget, output: str | None) -> bool:
    return output is None and target.name in project.settings.exports


def _select(store: LessonStore, target: ExportTarget, choice: LessonChoice) -> LessonSelection:
    """Return the chosen lessons. To have none is an error for a document, and else only a note."""
    selection = select(store, choice, enforced_only=target.enforced_only)
    if selection.lessons:
        return selection
    if not target.enforced_only:
        raise LessonsError("the chosen lessons are all retired or sensitive. Choose others.")
    if choice.narrows:
        selection.notes.append("There are no enforced rules among those chosen.")
    else:
        selection.notes.append("There are no enforced rules.")
    return selection


def _with_record(
    request: ExportRequest, target: ExportTarget, choice: LessonChoice
) -> ExportRequest:
    """Return the request with the record by which its export will be made again."""
    project = request.store.project
    if _is_from_settings(project, target, request.output):
        return replace(request, is_from_settings=True)
    record = choice.as_record(request.store, target.name)
    if request.output is not None:
        record = replace(record, has_output=True)
        if not is_nearest_project(project, request.output):
            record = replace(record, project=project.folder)
    return replace(request, record=record)


def _render(target: ExportTarget, request: ExportRequest, *, checking: bool) -> Rendering:
    """Render the export. For `--check`, one that only lacks its record is current."""
    if checking:
        without_record = target.render(replace(request, record=None))
        if not without_record.changed_files(request.store):
            return without_record
    return target.render(request)
