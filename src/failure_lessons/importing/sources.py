"""Find the files of notes at a path, and read each in the way that suits it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from failure_lessons.errors import LessonsError
from failure_lessons.exports.documents.mark import DocumentMark
from failure_lessons.importing.entries import read_entries
from failure_lessons.importing.entry import Notes
from failure_lessons.importing.mulch import read_records
from failure_lessons.markdown.text import Text, UnreadableError, how_to_convert, tidy
from failure_lessons.paths import path_inside, real_path_inside
from failure_lessons.store.index.conflicts import conflict_lines
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.page_files import is_page, size_problem
from failure_lessons.store.pages.document import Document

_FOLDER_OF_REPORTS = r"(?:solutions|incidents|incident-reports|post[-_]?mortems)"
_IN_FOLDER_OF_REPORTS = re.compile(rf"(?i)(?:^|/){_FOLDER_OF_REPORTS}/")
#: The places where teams keep lessons. The match is the file or the folder to import.
_USUAL_PLACE = re.compile(
    r"""
    (?: [^/]*/ )*?
    (?: (?: lessons | lessons? [-_ ]? learn(?:ed|t) | learnings ) \.md $
      | (?: \.learnings | \.mulch/expertise | docs?/solutions | lessons[-_]learned
          | incidents | incident-reports | post[-_]?mortems ) (?=/) )
    """,
    re.VERBOSE | re.IGNORECASE,
)
#: These are often kept out of git, so git's list of files would not show them.
_OFTEN_IGNORED = ("tasks/lessons.md", "LESSONS.md", ".learnings", ".mulch/expertise")
_NOT_ABOUT_A_LESSON = re.compile(r"(?i)(?:readme|_?index|feature.requests|(?:.*[-_.])?template)")
_OTHER_DOCUMENTS = (".html", ".htm", ".txt", ".rst", ".adoc", ".mdx", ".pdf", ".docx", ".json")
_NEVER_SEARCHED = (".git", "node_modules", ".venv", "venv", "vendor", "__pycache__")


class _UnreadableError(Exception):
    """A file cannot be read as notes. The message gives the cause and the next step."""


def read_path(store: LessonStore, location: Path) -> list[Notes]:
    """Return the notes in a file, or in the files of a folder."""
    if not location.is_dir():
        try:
            return [_read_file(store, location)]
        except _UnreadableError as error:
            raise LessonsError(f"{_name(store, location)} cannot be imported: {error}.") from None

    files = list(_documents_under(location))
    own_directory = store.project.top / store.project.directory
    if not location.is_relative_to(own_directory):
        files = [file for file in files if not file.is_relative_to(own_directory)]
    usual = {file for file in files if _USUAL_PLACE.match(_name(store, file, location))}
    # In a folder such as docs/, the pages beside the usual places are about other things.
    takes_all = not usual and location != store.project.top / store.project.folder
    found = []
    for file in files:
        skipped = Notes(_name(store, file, location))
        if reason := _reason_to_pass_over(file, location, is_usual=takes_all or file in usual):
            skipped.skip(1, reason)
            found.append(skipped)
            continue
        try:
            found.append(_read_file(store, file, location))
        except _UnreadableError as error:
            skipped.skip(1, str(error))
            found.append(skipped)
    return found


def usual_places(store: LessonStore) -> list[str]:
    """Return the project's files and folders whose names say that they hold lessons."""
    project = store.project
    places = set()
    for path in store.files.paths():
        is_elsewhere = not path.startswith(project.folder) or path in store.paths
        if is_elsewhere or not _is_readable_kind(path):
            continue
        place = _USUAL_PLACE.match(path)
        if place and set(path.split("/")).isdisjoint(_NEVER_SEARCHED):
            places.add(place[0])
    for name in _OFTEN_IGNORED:
        known = {place.lower() for place in places}
        path = project.folder + name
        if store.files.exists(path) and path.lower() not in known:
            places.add(path)
    return sorted(place for place in places if real_path_inside(project.top, place))


def _documents_under(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name not in _NEVER_SEARCHED)
        for name in sorted(names):
            is_document = _is_readable_kind(name) or name.lower().endswith(_OTHER_DOCUMENTS)
            if is_document and not name.startswith("."):
                yield Path(parent, name)


def _is_readable_kind(name: str) -> bool:
    return is_page(name) or name.lower().endswith(".jsonl")


def _reason_to_pass_over(file: Path, folder: Path, *, is_usual: bool) -> str | None:
    """Return why a file in a folder is not read. It would be if it were named by itself."""
    if not _is_readable_kind(file.name):
        return "it is neither Markdown nor mulch's JSONL"
    if _NOT_ABOUT_A_LESSON.fullmatch(file.stem):
        return "by its name, it holds no lesson; if it does, import it by itself"
    if not is_usual:
        return "it is in none of the usual places; if it holds lessons, import it by itself"
    if real_path_inside(folder, file) is None:
        return "it is a link that leads out of the folder"
    return None


def _name(store: LessonStore, file: Path, folder: Path | None = None) -> str:
    """Return a file's path in the repository. Outside it, the folders above may name a person."""
    inside = path_inside(store.project.top, file)
    if inside is not None:
        return inside
    return file.relative_to((folder or file.parent).parent).as_posix()


def _read_file(store: LessonStore, file: Path, folder: Path | None = None) -> Notes:
    path = _name(store, file, folder)
    text = _read_text(file, path)
    document = Document(path, text)
    notes = Notes(path)
    if file.suffix.lower() == ".jsonl":
        notes = read_records(path, text.lines)
    elif DocumentMark.find(text.source):
        notes.skip(1, "it was exported from a lesson")
    elif path in store.documents and (store.documents[path].lessons or not document.is_topic):
        notes.skip(1, "it is one of this project's pages of lessons")
    elif document.front_matter.is_too_large:
        problem = document.front_matter.problem
        raise _UnreadableError(f"its front matter cannot be read: {problem}. Shorten it")
    elif conflicts := conflict_lines(document):
        raise _UnreadableError(f"line {conflicts[0]} starts a merge conflict. Resolve it")
    else:
        notes = read_entries(document, expects_report=bool(_IN_FOLDER_OF_REPORTS.search(path)))
    if not notes.entries and not notes.skipped:
        notes.skip(1, "it holds no entry")
    notes.is_in_repository = path_inside(store.project.top, file) is not None
    return notes


def _read_text(file: Path, path: str) -> Text:
    if not _is_readable_kind(file.name) and file.suffix.lower() not in ("", ".txt", ".mdx"):
        raise _UnreadableError("it is neither Markdown nor mulch's JSONL. Convert it to Markdown")
    if not file.is_file():
        raise _UnreadableError("it is not an ordinary file. Check the path")
    try:
        if problem := size_problem("", file.stat().st_size):
            raise _UnreadableError(problem)
        lines = Text.decode(file.read_bytes()).lines
    except OSError as error:
        raise _UnreadableError(f"it cannot be opened ({error.strerror}). Fix that") from None
    except UnreadableError as error:
        raise _UnreadableError(f"{error}. {how_to_convert(path)}") from None
    # Text that was copied from a terminal or a web page has colour codes and no-break spaces.
    return Text("".join(tidy(line).replace("\xa0", " ") + "\n" for line in lines))
