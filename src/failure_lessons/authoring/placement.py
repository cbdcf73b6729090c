"""Give a new lesson its ID, its page and its Markdown, following the habits of the project."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

from failure_lessons.authoring.answers import Answers
from failure_lessons.errors import LessonsError
from failure_lessons.languages.file_kinds import FileKind
from failure_lessons.markdown.inline import literal, slug
from failure_lessons.markdown.text import Text
from failure_lessons.store import templates
from failure_lessons.store.lesson import NOT_RECORDED, Field, Lesson, Reference, Section
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.pages.document import STANDARD_FILES, Document
from failure_lessons.store.pages.escapes import escape
from failure_lessons.store.pages.splice import Edit, apply_edit, insert_lessons
from failure_lessons.store.project import Project
from failure_lessons.store.transaction import Transaction

#: Names of files and folders that say nothing of what their code is about.
_GENERIC_NAMES = frozenset(
    {"", "init", "app", "base", "common", "core", "helpers", "index", "internal", "lib", "main"}
    | {"mod", "more", "pkg", "src", "util", "utils", "readme"}
)
_FILES_OF_LARGE_FOLDER = 10
_TRAILING_SMALL_WORDS = re.compile(
    r"(?:-(?:a|an|and|as|at|by|for|from|in|is|of|on|or|the|to|with))+$"
)


@dataclass(frozen=True)
class NewLesson:
    """Where a lesson that is not yet written will go."""

    id: str
    #: Its page, which may not exist yet.
    path: str
    #: The part of the project that it is about, as far as the paths of its code tell.
    system: str | None
    #: Whether the author chose the page.
    topic_named: bool


def place_lesson(store: LessonStore, answers: Answers, code: Sequence[str]) -> NewLesson:
    """Choose the ID and the page of a new lesson, which must have a title.

    `code` is what it is about, each as ``path::name`` or ``path``, with the main one first.
    """
    assert answers.title is not None
    taken = {lesson.id.casefold() for lesson in store.lessons}
    lesson_id = free_id(store, answers.title, taken)
    path = page_path(store, lesson_id, answers.topic, code)
    return NewLesson(lesson_id, path, _system_of(code), topic_named=bool(answers.topic))


def page_path(store: LessonStore, lesson_id: str, topic: str | None, code: Sequence[str]) -> str:
    """Return the page of the named topic; or else the one that habit or the code suggests."""
    if chosen := topic or default_topic(store, code):
        return _page_of_topic(store, chosen)
    return _not_reserved(f"{store.project.directory}/{lesson_id}.md")


def default_topic(store: LessonStore, code: Sequence[str]) -> str | None:
    """Return the topic for a lesson about some code; None if each lesson has a page of its own."""
    if has_a_page_for_each_lesson(store):
        return None
    if not code:
        return "general"
    main = Reference.of(code[0])
    for lesson in store.lessons:
        if store.documents[lesson.path].is_topic and _is_mainly_about(lesson, main):
            return _topic_of(store, lesson.path)
    system = _system_of(code)
    if system == _stem(main.path) or (system and not _is_most_of_project(store, system, main.path)):
        return system
    # `Option.convert` in `click/core.py` is about options, since everything there is about click.
    for name in map(slug, (main.name or "").split(".")):
        if name != system and name not in _GENERIC_NAMES:
            return name
    return system or "general"


def _is_most_of_project(store: LessonStore, name: str, path: str) -> bool:
    """Return whether a folder of this name holds most of the source that is of a file's kind."""
    extension = posixpath.splitext(path)[1]
    inside = outside = 0
    for other in store.files.paths():
        if not other.endswith(extension) or store.project.kinds.of(other) is not FileKind.SOURCE:
            continue
        if name in other.lower().replace("_", "-").split("/")[:-1]:
            inside += 1
        else:
            outside += 1
    return inside >= max(outside, _FILES_OF_LARGE_FOLDER)


def _is_mainly_about(lesson: Lesson, code: Reference) -> bool:
    """Return whether a lesson's first file is that of `code`, and it links the same part of it."""
    if lesson.code_paths[:1] != [code.path]:
        return False
    if code.name and code in lesson.code:
        return True
    # Two functions of one file may have nothing in common, least of all in a `utils.py`.
    is_whole_file = code.name is None or Reference(code.path) in lesson.code
    return is_whole_file and _stem(code.path) not in _GENERIC_NAMES


def add_lesson(tx: Transaction, new: NewLesson, edit: Edit) -> Lesson:
    """Write a new lesson, whose text is in `edit`, and return it."""
    store = tx.store
    fields = {
        Field.ID: new.id,
        Field.FAILURE_CLASS: NOT_RECORDED,
        Field.SYSTEM: literal(new.system or NOT_RECORDED),
    }
    if new.path in store.documents:
        # What a page's front matter says of all its lessons needs no placeholder.
        page_defaults = store.documents[new.path].front_matter.defaults
        for name in (Field.FAILURE_CLASS, Field.SYSTEM):
            if name in page_defaults:
                del fields[name]
    edit = replace(edit, fields={**fields, **edit.fields})
    page = with_new_lessons(store, new.path, [edit], topic_named=new.topic_named)
    tx.write_page(page)

    lessons_by_id = {lesson.id: lesson for lesson in page.lessons}
    lesson = lessons_by_id[new.id]
    tx.subject = f'docs: capture failure lesson "{lesson.title}"'
    return lesson


def with_new_lessons(
    store: LessonStore, path: str, edits: Sequence[Edit], *, topic_named: bool
) -> Document:
    """Return the page at `path` with more lessons, whose headings match those of the others."""
    page = store.document(path) or Document(path, Text())
    title_level, section_level = 2, 3
    if page.lessons:
        layout = page.lessons[-1].layout
        title_level = min(layout.level, 5)
        section_level = layout.section_level or title_level + 1
    elif not page.page.headings:
        if not topic_named and has_a_page_for_each_lesson(store):
            title_level, section_level = 1, 2
        else:
            page = _with_topic_heading(page)

    lines_by_id = {}
    for edit in edits:
        rendered = _render(store.project, path, edit, title_level, section_level)
        (lesson,) = rendered.lessons
        lines_by_id[lesson.id] = rendered.text.lines
    new_page = insert_lessons(page, lines_by_id)
    if _sorted_ids(new_page.lessons) != sorted([*_sorted_ids(page.lessons), *lines_by_id]):
        raise LessonsError(
            f"a lesson added to {path} would not be read back. Pass another --topic."
        )
    return new_page


def free_id(store: LessonStore, title: str, taken: Container[str]) -> str:
    """Return an ID made from a title, which is not `taken` and which no defect patch has."""
    stem = slug(title)
    was_cut = stem != slug(title, limit=len(title) * 4)
    if was_cut:
        stem = _TRAILING_SMALL_WORDS.sub("", stem)

    lesson_id = stem
    number = 1
    while lesson_id.casefold() in taken or store.files.exists(store.project.defect_path(lesson_id)):
        number += 1
        lesson_id = f"{stem}-{number}"
    return lesson_id


def _system_of(code: Sequence[str]) -> str | None:
    """Return the first name that says what the code is about: `billing` for `billing/utils.py`."""
    for reference in code:
        for name in reversed(Reference.of(reference).path.split("/")):
            if _stem(name) not in _GENERIC_NAMES:
                return _stem(name)
    return None


def _stem(path: str) -> str:
    return slug(posixpath.basename(path).partition(".")[0])


def _page_of_topic(store: LessonStore, topic: str) -> str:
    """Return the page that a topic has, or would have."""
    wanted = slug(topic.removesuffix(".md"))
    for path in (*store.documents, *store.unreadable):
        if slug(_topic_of(store, path)) == wanted:
            return _not_reserved(path)
    return _not_reserved(f"{store.project.directory}/{wanted}.md")


def _topic_of(store: LessonStore, path: str) -> str:
    """Return "api/auth" for Failure-lessons/api/auth.md."""
    return posixpath.splitext(path)[0].removeprefix(f"{store.project.directory}/")


def _not_reserved(path: str) -> str:
    """Return `path`, or another if it is one of the pages that every project has."""
    if posixpath.basename(path).lower() in map(str.lower, STANDARD_FILES):
        return path[: -len(".md")] + "-lessons.md"
    return path


def has_a_page_for_each_lesson(store: LessonStore) -> bool:
    """Return whether each lesson is a page of its own here, by the settings or else by habit."""
    if store.project.settings.layout:
        return store.project.settings.layout == "lesson"
    if store.project.settings.indexes_after_merge:
        return True  # Two branches that add to one topic would conflict on a forge.
    pages = [page for page in store.documents.values() if page.is_topic and page.lessons]
    for page in pages:
        if len(page.lessons) != 1 or page.lessons[0].layout.level != 1:
            return False
    return bool(pages)


def _with_topic_heading(page: Document) -> Document:
    """Return a page that ends in a heading made from its file name."""
    name = posixpath.splitext(posixpath.basename(page.path))[0].replace("-", " ")
    lines = [f"# {literal(name[0].upper() + name[1:])}"]
    end = len(page.text.lines)
    if end:
        lines.insert(0, "")
    return page.splice(end, end, lines)


def _render(
    project: Project, path: str, edit: Edit, title_level: int, section_level: int
) -> Document:
    """Return a page that holds only the new lesson, made from the project's template."""
    fields = {name: edit.fields[name] for name in Field if edit.fields.get(name)}
    sections = {}
    escaped_sections = {}
    for section in Section:
        sections[section] = edit.sections.get(section, NOT_RECORDED)
        escaped_sections[section.value] = "\n".join(escape(sections[section], section_level))
    text = templates.render(
        project,
        "lesson.md",
        title=edit.title,
        title_mark="#" * title_level,
        section_mark="#" * section_level,
        fields={name.value: value for name, value in fields.items()},
        sections=escaped_sections,
    )
    page = Document(path, Text(text))
    if len(page.lessons) != 1:
        raise LessonsError(
            "the template lesson.md.j2 must give exactly one lesson. Correct or remove it."
        )

    # What a project's own template leaves out is added, so that no answer is lost.
    (lesson,) = page.lessons
    left_out = Edit(
        fields={name: value for name, value in fields.items() if name not in lesson.layout.fields},
        sections={name: sections[name] for name in lesson.missing},
        generated=edit.generated,
    )
    return apply_edit(page, lesson, left_out)


def _sorted_ids(lessons: Sequence[Lesson]) -> list[str]:
    return sorted(lesson.id for lesson in lessons)
