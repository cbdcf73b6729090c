"""Check that the code, tests, pages and headings that lessons link exist, and no patch is loose.

These checks run on every commit. Each takes a list of what to look for from the cache, and loads
the lessons only if something is missing.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache, partial

from failure_lessons.checks.anchors import AnchorLookup
from failure_lessons.findings import WARNING, Finding
from failure_lessons.links.resolver import Resolver
from failure_lessons.markdown.links import Link, links_in
from failure_lessons.store.defects import fixes_of
from failure_lessons.store.lesson import Lesson, Reference
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.pages.document import Document

BROKEN_LINK_CODES = ("missing-code", "missing-symbol", "missing-test")
_LINK_MARK = "]("


def missing_code(store: LessonStore) -> Iterator[Finding]:
    """Find the linked files and symbols that do not exist."""
    resolver = Resolver(store.project, store.files)
    linked = store.page_files.cached_for_all("linked-code", partial(_linked_code, store))
    problems = resolver.code_problems(linked)
    if not problems:
        return
    for lesson in _current_lessons(store):
        for reference in lesson.code:
            found = problems.get(reference)
            if found is None:
                continue
            message, subject = found.problem, str(reference)
            if found.too_large:
                code = "too-large"
                step = "link the file without a name"
                message = f"{found.too_large}, so `{reference.name}` was not looked for; {step}"
            elif resolver.path(reference.path):
                code = "missing-symbol"
            else:
                code, subject = "missing-code", reference.path
            finding = Finding.on(lesson, reference.line, code, message, subject)
            yield _warning_if_quarantined(finding, lesson)


def missing_tests(store: LessonStore) -> Iterator[Finding]:
    """Find the linked tests that do not exist."""
    resolver = Resolver(store.project, store.files)
    linked = store.page_files.cached_for_all("linked-tests", partial(_linked_tests, store))
    problems = resolver.test_problems(linked)
    if not problems:
        return
    for lesson in _current_lessons(store):
        for test in lesson.tests:
            if found := problems.get(test):
                message = f"{found.problem}; {if_gone(lesson.id)}"
                finding = Finding.on(lesson, test.line, "missing-test", message, str(test))
                yield _warning_if_quarantined(finding, lesson)


def if_gone(lesson_id: str) -> str:
    """Return the next step for a linked test or file that is not there any more."""
    return (
        "if it was renamed, stage that and run `lessons check --fix`; "
        f"if it is meant to go, run `lessons quarantine {lesson_id} --reason WHY`"
    )


def _current_lessons(store: LessonStore) -> list[Lesson]:
    """Leave out the superseded lessons, which describe code that is gone."""
    return [lesson for lesson in store.lessons if not lesson.superseded]


def _linked_code(store: LessonStore) -> set[Reference]:
    return set().union(*(lesson.code for lesson in _current_lessons(store)))


def _linked_tests(store: LessonStore) -> set[Reference]:
    return set().union(*(lesson.tests for lesson in _current_lessons(store)))


def _warning_if_quarantined(finding: Finding, lesson: Lesson) -> Finding:
    """A quarantine is how a fix is taken back on purpose, and its code and test go with it."""
    if lesson.quarantined:
        return replace(finding, severity=WARNING)
    return finding


def dead_links(store: LessonStore) -> Iterator[Finding]:
    """Find the Markdown links that lead to no file, or to no heading in it."""
    anchors = AnchorLookup(store)
    exists = cache(store.files.exists)
    doubtful = store.page_files.cached_for_all("links-out", partial(_links_out, store, anchors))
    for path, line, link in doubtful:
        if _is_file_url(link):
            yield _file_url(path, line, link)
        elif not exists(link.path or ""):
            if (line, link.path) not in _linked_code_and_tests(store.documents[path]):
                message = f"the link to {link.target} is broken"
                yield Finding(path, line, "dead-link", message, subject=link.target)
        elif anchors.is_dead(link):
            message = f"{link.path} has no heading #{link.anchor}"
            if suggestion := anchors.suggestion(link):
                message += f" (did you mean #{suggestion}?)"
            yield Finding(path, line, "dead-anchor", message, subject=link.target)


def _links_out(store: LessonStore, anchors: AnchorLookup) -> list[tuple[str, int, Link]]:
    """Return the page and the line of each link that the pages alone do not show to be sound."""
    links = []
    for path, page in store.documents.items():
        if _LINK_MARK not in page.text.source:
            continue
        for number, link in store.page_files.cached("links", path, partial(page_links, page)):
            if link.path in store.documents and not anchors.is_dead(link):
                continue
            is_in_repository = link.path not in (None, "", ".")  # its top always exists
            if is_in_repository or _is_file_url(link):
                links.append((path, number + 1, link))
    return links


def page_links(page: Document) -> list[tuple[int, Link]]:
    """Return the links in a page's prose, each with the number of its line, counted from 0."""
    links = []
    for number, line in page.text.lines_with(_LINK_MARK):
        if number < page.front_matter.lines or number in page.page.hidden:
            continue
        for link in links_in(line, page.path):
            links.append((number, link))
    return links


@lru_cache(maxsize=1)  # the links of one page come together
def _linked_code_and_tests(page: Document) -> set[tuple[int, str]]:
    """Return the line and the path of each reference to code or a test on a page."""
    places = set()
    for lesson in page.lessons:
        for reference in lesson.code + lesson.tests:
            places.add((reference.line, reference.path.rstrip("/")))
    return places


def _is_file_url(link: Link) -> bool:
    return link.target.lower().startswith("file:")


def _file_url(path: str, line: int, link: Link) -> Finding:
    message = "a file: link works on one machine only; `lessons check --fix` may repair it"
    file_name = link.target.rpartition("/")[2]  # its folders may name a person
    return Finding(path, line, "dead-link", message, subject=file_name)


def unused_patches(store: LessonStore) -> Iterator[Finding]:
    """Find the defect patches that no lesson names, so that `verify` never applies them."""
    unused = store.page_files.cached_for_all("unused", partial(_unused_patches, store), store.paths)
    message = "no lesson uses this patch; run `lessons check --fix`, or delete it"
    for path in unused:
        yield Finding(path, 1, "unused-defect", message)


def _unused_patches(store: LessonStore) -> list[str]:
    if store.unreadable:
        return []  # a page that cannot be read may name any of them
    used = set()
    for lesson in store.lessons_as_written:
        for fix in fixes_of(store.project, lesson):
            used.add(fix.patch_path)
    folder = f"{store.project.directory}/defects/"
    patches = [path for path in store.paths if path.startswith(folder) and path.endswith(".patch")]
    return [path for path in patches if path not in used]
