"""Write a draft that has no fix commit into the lessons.

Such a draft is a new lesson with no proof, an edit of a lesson, or a recurrence of one. A draft
that has a fix goes through `learn` instead, which proves it.
"""

from __future__ import annotations

from dataclasses import replace
from datetime import date

from failure_lessons.authoring import placement
from failure_lessons.authoring.answers import TITLE, Answers
from failure_lessons.authoring.drafts import LessonDraft
from failure_lessons.authoring.recurrence import record_recurrence
from failure_lessons.authoring.revision import UNCONFIRMED, GeneratedText, revise
from failure_lessons.authoring.similar import related_lessons
from failure_lessons.errors import LessonsError
from failure_lessons.links.resolver import Resolver
from failure_lessons.markdown.inline import literal
from failure_lessons.markdown.text import Text
from failure_lessons.store.lesson import NOT_RECORDED, Field, Lesson, Reference, Section, Status
from failure_lessons.store.pages.document import Document
from failure_lessons.store.pages.reference_edits import bullets
from failure_lessons.store.pages.splice import Edit, apply_edit, replace_lesson
from failure_lessons.store.transaction import Transaction


def write_new_lesson(tx: Transaction, draft: LessonDraft) -> Lesson:
    """Add the lesson that a draft describes, and return it."""
    resolver = Resolver(tx.project, tx.store.files)
    answers = _default_answers(draft) | draft.answers
    code_paths = _existing_code(resolver, draft)
    tests = _existing_tests(resolver, draft)
    new = placement.place_lesson(tx.store, answers, code_paths)

    query = f"{answers.title} {answers.rule or ''}"
    sections = _observed_sections(draft)
    sections[Section.CODE] = bullets(code_paths) or NOT_RECORDED
    sections[Section.TESTS] = bullets(tests) or "None."
    sections[Section.LESSONS] = related_lessons(tx.store, query, (), tests, new.path)
    edit = revise(None, GeneratedText(sections, confirmation=UNCONFIRMED), answers)
    return placement.add_lesson(tx, new, edit)


def write_edit(tx: Transaction, draft: LessonDraft) -> None:
    """Change the lesson that a draft names: first to the editor's text, then by the answers."""
    assert draft.lesson is not None
    lesson = tx.store.find(draft.lesson)
    if draft.text is not None:
        tx.write_page(_page_with_edited_text(tx.page(lesson.path), lesson, draft))
    edited = _apply_answers(tx, lesson, draft.answers)
    tx.subject = f'docs: update failure lesson "{edited.title}"'


def write_recurrence(tx: Transaction, draft: LessonDraft) -> Lesson:
    """Record an approved draft as a recurrence of its lesson, and return that lesson."""
    assert draft.recurrence_of is not None
    lesson = tx.store.find(draft.recurrence_of)
    day = date.today().isoformat()
    account = ""
    if draft.sighting:
        day = draft.sighting.day or day
        account = draft.sighting.sections.get(Section.WHAT_HAPPENED, "")

    # Two answers describe the recurrence. The rest revise the lesson, such as a better rule.
    revisions = dict(draft.answers.values)
    account = revisions.pop(Section.WHAT_HAPPENED, account)
    approver = literal(revisions.pop(Field.APPROVER))
    record_recurrence(tx, lesson, day, account, approver)
    return _apply_answers(tx, lesson, replace(draft.answers, values=revisions))


def _default_answers(draft: LessonDraft) -> Answers:
    """Return the answers that the transcript gives. The reviewer's own replace them."""
    pairs: list[tuple[str, str | None]] = [(TITLE, draft.title)]
    if failure := draft.sighting:
        pairs.append((Section.ROOT_CAUSE, failure.sections.get(Section.ROOT_CAUSE)))
        pairs.append((Field.FAILURE_CLASS, failure.category))
        pairs.append((Field.ROLE, failure.role))
    return Answers.given("a transcript", pairs)


def _observed_sections(draft: LessonDraft) -> dict[Section, str]:
    """Return the sections that the transcript fills. Its root cause counts as an answer instead."""
    sections = {}
    if draft.sighting:
        for name, text in draft.sighting.sections.items():
            sections[Section(name)] = text
    sections.pop(Section.ROOT_CAUSE, None)
    sections.setdefault(Section.STATUS, f"{Status.UNRESOLVED}: no fix is linked.")
    return sections


def _existing_code(resolver: Resolver, draft: LessonDraft) -> list[str]:
    """Return those of the edited files that are still there. The transcript may be old."""
    if draft.sighting is None:
        return []
    paths = []
    for file in draft.sighting.signature.files:
        if path := resolver.path(file):
            paths.append(path)
    return paths


def _existing_tests(resolver: Resolver, draft: LessonDraft) -> list[str]:
    """Return the tests that the reviewer named, or else those of the transcript that exist."""
    ids: list[str] = []
    if draft.answers.tests:
        for name in draft.answers.tests:
            found = resolver.test(Reference.of(name))
            if found.problem:
                raise LessonsError(f"{found.problem}. Give the test as PATH::NAME.")
            ids += found.ids
    elif draft.sighting:
        for name in draft.sighting.signature.tests:
            ids += resolver.test(Reference.of(name)).ids
    return ids


def _apply_answers(tx: Transaction, original: Lesson, answers: Answers) -> Lesson:
    """Put answers into a lesson, and return it. `original` is as it was before any change."""
    lesson = tx.current(original)
    if answers.values:
        lesson = tx.edit(lesson, revise(lesson, GeneratedText(), answers))
    # The proof may have rested on a test that is no longer linked.
    lost_tests = set(original.test_ids) - set(lesson.test_ids)
    if lost_tests and lesson.proof == original.proof:
        return tx.edit(lesson, Edit(fields={Field.PROOF: ""}))
    return lesson


def _page_with_edited_text(page: Document, lesson: Lesson, draft: LessonDraft) -> Document:
    """Return the page with the editor's text in place of the lesson, which keeps its ID."""
    assert draft.text is not None
    if page.source(lesson) != draft.original:
        raise LessonsError(
            f"{lesson.id} has changed meanwhile. `lessons review {draft.id}` shows your text."
        )
    lines = Text(draft.text.lstrip("\r\n")).lines
    new_page = replace_lesson(page, lesson, lines)
    by_line = {found.line: found for found in new_page.lessons}
    edited = by_line.get(lesson.line)
    if edited is None or len(new_page.lessons) < len(page.lessons):
        raise LessonsError("the edited text is no longer a lesson. Keep its title and sections.")
    if edited.id == lesson.id:
        return new_page
    if Field.ID in edited.fields:
        raise LessonsError(f"a lesson's ID cannot be changed. Put back {lesson.id}.")
    # The ID came from the title, which has changed.
    return apply_edit(new_page, edited, Edit(fields={Field.ID: lesson.id}))
