"""Make exports follow the lessons: those that the settings name, and all that were once written.

Each export is rendered again from today's lessons. A command that changes lessons saves the
differences in the same commit, and `check` reports them as `export-stale`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from failure_lessons.errors import LessonsError
from failure_lessons.exports.discovery import ExistingExport, find_exports
from failure_lessons.exports.documents.document_target import DocumentTarget
from failure_lessons.exports.exported_file import ExportFileError
from failure_lessons.exports.history import inferred_record, was_made_here
from failure_lessons.exports.record import ChoiceRecord
from failure_lessons.exports.registry import TARGETS, require_targets_with_a_place
from failure_lessons.exports.selection import LessonChoice, exportable_lessons, select
from failure_lessons.exports.target import ExportRequest, ExportTarget, FileContents, Rendering
from failure_lessons.findings import EXPORT_STALE, Finding
from failure_lessons.store.lesson import Lesson
from failure_lessons.store.lesson_store import LessonStore


@dataclass
class Refresh:
    """What it takes to bring the exports up to date. One that fails does not stop the others."""

    #: Only those that change.
    files: dict[str, bytes | None] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    #: Why a target that the settings name cannot be made, by the target's name.
    failed_targets: dict[str, LessonsError] = field(default_factory=dict)
    #: Why any other export cannot be made, by its file.
    failed_files: dict[str, str] = field(default_factory=dict)

    def as_rendering(self) -> Rendering:
        """Return the changes, or raise if a target that the settings name cannot be made."""
        for error in self.failed_targets.values():
            raise error
        notes = dict.fromkeys([*self.notes, *self.failed_files.values()])
        return Rendering(self.files, notes=list(notes))


def refresh(store: LessonStore, candidates: Sequence[str]) -> Refresh:
    """Render every export again. `candidates` are the files that may be exports."""
    require_targets_with_a_place(store.project.settings.exports)
    every_rule = select(store, LessonChoice(), enforced_only=True)
    exports = [found for found in find_exports(store, candidates) if was_made_here(store, found)]
    result = Refresh(notes=every_rule.notes)

    for target in TARGETS.values():
        is_in_settings = target.name in store.project.settings.exports
        if is_in_settings:
            _refresh_from_settings(store, target, every_rule.lessons, result)
        for export in exports:
            is_done = is_in_settings and export.is_in_usual_place
            if export.target is target and not is_done:
                _refresh_existing(store, export, exports, result)

    for target in TARGETS.values():
        try:
            result.files.update(target.refresh_side_files(store))
        except ExportFileError as error:
            result.failed_files[error.path] = str(error)
    result.files = Rendering(result.files).changed_files(store)
    return result


def stale_findings(store: LessonStore, candidates: Sequence[str], *, staged: bool) -> list[Finding]:
    """Return a finding for each export that is out of date, or cannot be made."""
    result = refresh(store, candidates)
    findings = []
    for path, data in result.files.items():
        message = f"this export is {_staleness(store, path, data)}; run `lessons index`"
        findings.append(Finding(path, 1, EXPORT_STALE, message))
    for name, error in result.failed_targets.items():
        path = store.project.directory
        if isinstance(error, ExportFileError) and store.files.exists(error.path):
            path = error.path
        message = f"{name} cannot be exported: {error}"
        findings.append(Finding(path, 1, EXPORT_STALE, message, None, name))
    for path, message in result.failed_files.items():
        findings.append(Finding(path, 1, EXPORT_STALE, message))
    return _without_ignored_files(store, findings, staged=staged)


def _staleness(store: LessonStore, path: str, new_data: bytes | None) -> str:
    if new_data is None:
        return "no longer needed"
    if store.files.exists(path):
        return "out of date"
    return "missing"


def _without_ignored_files(
    store: LessonStore, findings: list[Finding], *, staged: bool
) -> list[Finding]:
    """Excuse an export that git ignores: it is never staged, and is absent from a fresh clone."""
    absent = []
    for finding in findings:
        if staged or not store.files.exists(finding.path):
            absent.append(finding.path)
    if not absent:
        return findings
    ignored = store.project.repo.ignored(absent)
    return [finding for finding in findings if finding.path not in ignored]


def _refresh_from_settings(
    store: LessonStore, target: ExportTarget, lessons: Sequence[Lesson], result: Refresh
) -> None:
    """Add to `result` a target that the settings name. It holds every rule, and must exist."""
    request = ExportRequest(_with_files(store, result.files), lessons, is_from_settings=True)
    try:
        rendering = target.render(request)
    except LessonsError as error:
        result.failed_targets[target.name] = error
        return
    result.files.update(rendering.files)
    result.notes += rendering.notes


def _refresh_existing(
    store: LessonStore, export: ExistingExport, exports: Sequence[ExistingExport], result: Refresh
) -> None:
    """Add to `result` what one of the existing `exports` needs."""
    store = _with_files(store, result.files)
    try:
        files = _needed_changes(store, export)
    except LessonsError as error:
        result.failed_files[export.paths[0]] = str(error)
        result.files.update(_without_sensitive_text(store, export))
        return
    if export.output is None:  # it covers several places, and one may have a choice of its own
        for other in exports:
            if other is not export:
                for path in other.paths:
                    files.pop(path, None)
    result.files.update(files)


def _needed_changes(store: LessonStore, export: ExistingExport) -> dict[str, bytes | None]:
    """Return the files that change when an export is made again, of the lessons chosen for it."""
    if export.record:
        return _changes(export, _request_from_record(store, export, export.record))
    widest = _widest_record(store, export)
    request = replace(_request_from_record(store, export, widest), record=None)
    if widest.ids:
        return _changes(export, request)
    if _is_current(export, request):
        return {}

    recorded = _request_from_record(store, export, inferred_record(store, export, widest))
    unrecorded = replace(recorded, record=None)
    # The record is added along with a real change. Its lack alone makes nothing stale.
    if _is_current(export, unrecorded):
        return {}
    return _changes(export, recorded)


def _request_from_record(
    store: LessonStore, export: ExistingExport, record: ChoiceRecord
) -> ExportRequest:
    lessons = exportable_lessons(store, record, enforced_only=export.target.enforced_only)
    return ExportRequest(
        store, lessons, output=export.output, title=record.title, record=record, is_refresh=True
    )


def _widest_record(store: LessonStore, export: ExistingExport) -> ChoiceRecord:
    record = export.target.widest_record(store, export.paths[0])
    return replace(record, has_output=not export.is_in_usual_place)


def _changes(export: ExistingExport, request: ExportRequest) -> dict[str, bytes | None]:
    """Return the files of an export that the request would change."""
    return export.target.refresh(request, export.paths[0]).changed_files(request.store)


def _is_current(export: ExistingExport, request: ExportRequest) -> bool:
    try:
        return not _changes(export, request)
    except LessonsError:
        return False


def _without_sensitive_text(store: LessonStore, export: ExistingExport) -> FileContents:
    """Return a document that cannot be made again, without what we wrote of sensitive lessons."""
    if not isinstance(export.target, DocumentTarget):
        return {}
    record = export.record
    if record is None:
        record = _widest_record(store, export)
        if not record.ids:
            record = inferred_record(store, export, record)
    return export.target.without_sensitive_lessons(store, export.paths[0], record)


def _with_files(store: LessonStore, files: FileContents) -> LessonStore:
    """Return the same lessons beside changed exports, without reading the lessons again."""
    view = store.changed(dict(files))
    view.lessons = store.lessons
    view.documents = store.documents
    view.index_notes = store.index_notes
    return view
