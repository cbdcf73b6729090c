"""The contract of an export target: what it is asked for, and what it gives back.

To add a target, write a subclass in `targets/` and list it in `registry.py`. It is then refreshed,
loses sensitive lessons and is checked like the others. This is a whole target:

    class GeminiMd(BlockTarget):
        name = "gemini-md"
        summary = "A block in GEMINI.md."
        usual_places = ("GEMINI.md",)

`BlockTarget` (rules/block.py) suits any file that holds the rules in a marked block. For a page
about each lesson, subclass `LessonForm` (targets/lesson_forms.py). For any other shape,
subclass `ExportTarget` and write `request.record.comment` into each file. The tests ask for a row
in docs/agents.md.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from failure_lessons.exports.exported_file import CandidateFile, is_nearest_project
from failure_lessons.exports.record import ChoiceRecord
from failure_lessons.exports.selection import LessonChoice
from failure_lessons.markdown.links import relative_target
from failure_lessons.store.lesson import Lesson
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.project import Project

#: Whole files, by their path in the repository. None removes one.
FileContents = Mapping[str, bytes | None]


@dataclass(frozen=True)
class ExportRequest:
    """What a target is asked to render."""

    store: LessonStore
    #: In the order in which they were named, or else in ID order.
    lessons: Sequence[Lesson]
    #: The topic that chose them, if one did.
    topic: str | None = None
    #: A path in the repository, in place of the target's own.
    output: str | None = None
    #: One of `ExportTarget.variants`.
    variant: str | None = None
    #: The title that a playbook or a skill already has.
    title: str | None = None
    #: How the lessons were chosen, for the export to keep. None writes no record.
    record: ChoiceRecord | None = None
    #: Whether the export exists and is only brought up to date.
    is_refresh: bool = False
    #: Whether the `exports` setting names it. Its files may then go with their last rule, as the
    #: setting brings them back. Any other export stays, empty, so that it is still found.
    is_from_settings: bool = False
    #: Whether to render a document as if its file did not exist.
    ignores_file: bool = False


@dataclass(frozen=True)
class ProgramCall:
    """A program to run for one rule. Nothing is run without `--write`."""

    lesson: str
    arguments: tuple[str, ...]
    #: The same for the same rule and program, so that a rule is sent only once.
    identity: str
    timeout: float


@dataclass
class Rendering:
    """What a target made of a request. Nothing has been written yet."""

    files: dict[str, bytes | None] = field(default_factory=dict)
    #: For standard output, from a target that has no file.
    text: str | None = None
    calls: list[ProgramCall] = field(default_factory=list)
    #: What the user should know, such as what was left out and why. A sentence each.
    notes: list[str] = field(default_factory=list)

    def add(self, other: Rendering) -> None:
        """Take in the files and the notes of another rendering."""
        self.files.update(other.files)
        self.notes += other.notes

    def changed_files(self, store: LessonStore) -> dict[str, bytes | None]:
        """Return the files that differ from those in `store`."""
        changed = {}
        for path, data in self.files.items():
            if data != store.files.read(path):
                changed[path] = data
        return changed


class ExportTarget(ABC):
    """One way to export lessons. Only `name`, `summary` and `render` have no default."""

    name: str
    #: For `--help`.
    summary: str
    #: What `--as` may be.
    variants: tuple[str, ...] = ()
    #: Where it writes when given no `--output`, from the project's folder.
    usual_places: tuple[str, ...] = ()
    #: True if it takes only enforced rules, and by default all of them. False if it takes the
    #: lessons that the user chooses, enforced or not. No target gets a sensitive lesson.
    enforced_only = True
    #: Whether its files link to their lessons, which shows what project they belong to.
    has_links = True
    #: Whether each of its files carries the name of its one lesson.
    names_its_lesson = False

    @abstractmethod
    def render(self, request: ExportRequest) -> Rendering:
        """Return the export. Read files through `request.store.files`, and write nothing."""

    def output_for(self, project: Project, choice: LessonChoice) -> str | None:
        """Return the path that a choice of lessons implies when there is no `--output`."""
        return None

    # Finding an export again.

    def recognises(self, file: CandidateFile) -> bool:
        """Return whether a file looks like one that this target writes."""
        return file.record is not None and file.record.target == self.name

    def record_in(self, file: CandidateFile) -> ChoiceRecord | None:
        """Return the record that one of this target's files holds."""
        return file.record

    def place_of(self, path: str) -> str:
        """Return the `--output`, or the usual place, that gives the file at `path`."""
        return path

    def output_of(self, place: str, record: ChoiceRecord | None, *, is_usual: bool) -> str | None:
        """Return the `--output` with which to render an existing export again."""
        return place

    def belongs_to(self, project: Project, file: CandidateFile) -> bool:
        """Return whether a file with no record, in no usual place, is one of this project's."""
        if not self.has_links:
            return is_nearest_project(project, file.path)
        return f"]({relative_target(project.directory, file.path)}/" in file.text

    def widest_record(self, store: LessonStore, path: str) -> ChoiceRecord:
        """Return the most that an export with no record can have been chosen from."""
        return ChoiceRecord(self.name)

    def imported_files(self, project: Project) -> list[str]:
        """Return the files whose rules this target leaves out, as its tool reads them too."""
        return []

    # Following the lessons.

    def refresh(self, request: ExportRequest, path: str) -> Rendering:
        """Return the export at `path` as it should be now. The request may have no lesson left."""
        return self.render(request)

    def refresh_side_files(self, store: LessonStore) -> FileContents:
        """Return today's content of the files in which this target only adds a few sentences."""
        return {}
