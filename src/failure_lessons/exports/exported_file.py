"""Read a file that is an export, may be one, or is about to become one."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from failure_lessons.errors import LessonsError
from failure_lessons.exports.record import ChoiceRecord, is_record
from failure_lessons.git.files import StoredFiles
from failure_lessons.markdown.blocks import Page, scan
from failure_lessons.markdown.marked_block import comment_lines
from failure_lessons.markdown.text import Text, UnreadableError, how_to_convert
from failure_lessons.store.destinations import real_path
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.project import Project


class ExportFileError(LessonsError):
    """An export cannot be made because of one file, on which `check` then reports."""

    def __init__(self, path: str, message: str) -> None:
        super().__init__(message)
        self.path = path


@dataclass(frozen=True)
class CandidateFile:
    """A file that may be an export."""

    path: str
    #: As `lenient_text` gives it.
    text: str

    @property
    def name(self) -> str:
        """The last part of the path."""
        return posixpath.basename(self.path)

    @cached_property
    def page(self) -> Page:
        """The file's Markdown blocks."""
        return scan(self.text.split("\n"))

    @cached_property
    def comments(self) -> list[str]:
        """The first line of each comment. One that is quoted in a fence is not among them."""
        return list(comment_lines(self.page).values())

    @cached_property
    def record(self) -> ChoiceRecord | None:
        """The first record among the comments."""
        return ChoiceRecord.in_text("\n".join(filter(is_record, self.comments)))


def lenient_text(data: bytes | None) -> str:
    """Return enough of any file to find our marks, so that one which is not UTF-8 is reported."""
    if data is None:
        return ""
    text = data.replace(b"\0", b"").decode("utf-8-sig", "ignore")
    return text.replace("\r\n", "\n")


def read_text(store: LessonStore, path: str) -> Text:
    """Return a file that is about to be changed. One that does not exist is empty."""
    try:
        return Text.decode(store.files.read(path) or b"")
    except UnreadableError as error:
        message = f"{path} cannot be read: {error}. {how_to_convert(path)}."
        raise ExportFileError(path, message) from None


def store_at(project: Project, commit: str) -> LessonStore:
    """Return the lessons, and the exports beside them, as a commit has them."""
    return LessonStore(project, StoredFiles.of_tree(project.repo.git, commit))


def writable_path(project: Project, path: str, *, folder: bool = False) -> str:
    """Return where a write to `path` would land, or refuse it."""
    try:
        return real_path(project, path, folder=folder)
    except LessonsError as error:
        raise ExportFileError(_obstacle(project, path), str(error)) from None


def _obstacle(project: Project, path: str) -> str:
    """Return the file that stands where `path` needs a folder, or else `path` itself."""
    for parent in PurePosixPath(path).parents:
        if (project.top / parent).is_file():
            return str(parent)
    return path


def is_nearest_project(project: Project, path: str) -> bool:
    """Return whether `project` is the one that a command finds from the folder of `path`."""
    folder = (project.top / path).parent
    while not folder.is_dir():
        folder = folder.parent
    if folder == project.top / project.folder:
        return True
    try:
        return Project.containing(folder).directory == project.directory
    except LessonsError:
        return False
