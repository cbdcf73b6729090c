"""`lessons import`: make lessons of the notes that a team keeps elsewhere.

The module's name ends in an underscore because `import` is a word of Python.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from failure_lessons.commands.saving import transaction
from failure_lessons.errors import LessonsError
from failure_lessons.importing.entry import Skipped
from failure_lessons.importing.importer import Importer
from failure_lessons.importing.sources import read_path
from failure_lessons.markdown.inline import join_as_sentence
from failure_lessons.progress import report_each, report_step
from failure_lessons.store.lesson import Lesson
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode, Saved

MAX_ENTRIES = 2000


@dataclass(frozen=True)
class ImportResult:
    """What `import` did, or would do."""

    saved: Saved
    #: The new lessons, in the order of their entries.
    lessons: Sequence[Lesson]
    #: The lessons of an earlier import whose entries have gained text.
    extended: Sequence[Lesson]
    skipped: Sequence[Skipped]
    #: Whether a secret or a private detail was taken out.
    redacted: bool

    def as_json(self) -> dict[str, object]:
        """Return the result of `import --json`."""
        return {
            "lessons": list(map(_lesson_json, self.lessons)),
            "extended": list(map(_lesson_json, self.extended)),
            "skipped": list(map(asdict, self.skipped)),
            **self.saved.as_json(),
        }


def import_notes(project: Project, paths: Sequence[str], mode: Mode) -> ImportResult:
    """Import these files and folders in one commit. They are only read."""
    locations = [_locate(project, path) for path in paths]
    with transaction(project, mode) as tx:
        tx.original.require_readable()
        report_step("reading the notes")
        files = []
        for location in locations:
            files += read_path(tx.original, location)
        if sum(len(notes.entries) for notes in files) > MAX_ENTRIES:
            raise LessonsError(f"that is over {MAX_ENTRIES} entries. Import a part at a time.")

        importer = Importer(tx)
        for notes in report_each("turning each file into lessons", files):
            importer.add(notes)
        importer.write()
        tx.subject = f"docs: import failure lessons from {_names(importer.sources)}"

    lessons = {lesson.id: lesson for lesson in tx.saved.store.lessons}
    return ImportResult(
        saved=tx.saved,
        lessons=[lessons[lesson_id] for lesson_id in importer.new_ids],
        extended=[lessons[lesson_id] for lesson_id in importer.extended_ids],
        skipped=importer.skipped,
        redacted=importer.redacted,
    )


def _locate(project: Project, typed: str) -> Path:
    """Return where a path leads, from the directory of -C or else from the current one."""
    for folder in (project.top / project.cwd, Path.cwd()):
        if typed and (folder / typed).exists():
            return (folder / typed).resolve()
    raise LessonsError(f"there is no file or folder `{typed}`. Check the path.")


def _names(sources: Sequence[str]) -> str:
    if len(sources) > 2:
        return f"{len(sources)} files"
    return join_as_sentence(sources)


def _lesson_json(lesson: Lesson) -> dict[str, str]:
    return {"id": lesson.id, "title": lesson.title, "path": lesson.path}
