"""Find what the project has already written about a failure: lessons, docs and decision records."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from failure_lessons import limits
from failure_lessons.authoring.changed_files import FixedFile
from failure_lessons.store.lesson import Lesson, link_to
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.similarity import similarity, words

_DECISION_PATH = re.compile(r"(?i)(?:^|/)(?:adrs?|decisions?|decision-records|rfcs?)(?:/|\.md$)")
_DOC_PATH = re.compile(
    r"(?i)(?:^|/)(?:docs?|documentation|adrs?|decisions?|rfcs?)/.*\.(?:md|rst|adoc)$"
)
#: A changelog mentions everything, so it is never worth pointing out.
_CHANGELOG_PATH = re.compile(r"(?i)(?:^|/)(?:change(?:s|log)|history|news|versions|release)[^/]*$")
_DOC_TITLE = re.compile(r"(?m)^(?:# +|title: *)(.+)")

#: So many lessons are returned, and as many docs.
_MAX_RESULTS = 5
_MAX_DOCS_READ = 2000
_MAX_DOC_BYTES = 200_000
_MIN_WORDING_LIKENESS = 0.35


@dataclass(frozen=True)
class SimilarPage:
    """Something written that the author should know of. The fields are keys of `learn --json`."""

    #: "lesson", "decision" or "doc".
    kind: str
    path: str
    why: str
    #: The ID, if it is a lesson.
    lesson: str | None = None


@dataclass(frozen=True)
class _Resemblance:
    """How much a page has in common with a fix, and that in words."""

    score: float
    why: str


def find_similar(
    store: LessonStore, query: str, files: Sequence[FixedFile], tests: Sequence[str]
) -> list[SimilarPage]:
    """Return the closest lessons, and then the closest docs. `query` is a title and a rule."""
    pages = []
    for lesson, resemblance in _similar_lessons(store, query, files, tests):
        address = f"{lesson.path}#{lesson.anchor}"
        pages.append(SimilarPage("lesson", address, resemblance.why, lesson.id))
    for path, resemblance in _similar_docs(store, query, files):
        pages.append(SimilarPage(_kind_of_doc(path), path, resemblance.why))
    return pages


def related_lessons(
    store: LessonStore,
    query: str,
    files: Sequence[FixedFile],
    tests: Sequence[str],
    page: str,
    own: Lesson | None = None,
) -> str:
    """Return the text of Related lessons for a lesson on `page`. It does not list its `own`."""
    lines = []
    for lesson, _ in _similar_lessons(store, query, files, tests):
        if lesson != own:
            lines.append(f"- {link_to(lesson, page)}")
    return "\n".join(lines) or "None found."


def _similar_lessons(
    store: LessonStore, query: str, files: Sequence[FixedFile], tests: Sequence[str]
) -> list[tuple[Lesson, _Resemblance]]:
    query_words = words(query)
    paths = {file.path_today for file in files}
    symbols = set()
    for file in files:
        symbols.update(file.symbol_references)

    found = []
    for lesson in store.lessons:
        by_title = similarity(query_words, words(lesson.title))
        by_title_and_rule = similarity(query_words, words(f"{lesson.title} {lesson.rule or ''}"))
        by_wording = max(by_title, by_title_and_rule)
        if not set(tests).isdisjoint(lesson.test_ids):
            found.append((lesson, _Resemblance(3, "the same test")))
        elif not symbols.isdisjoint(map(str, lesson.code)):
            found.append((lesson, _Resemblance(2, "the same code")))
        elif by_wording >= _MIN_WORDING_LIKENESS:
            found.append((lesson, _Resemblance(1 + by_wording, "similar wording")))
        elif _is_about_same_file(lesson, paths, fix_names_symbols=bool(symbols)):
            found.append((lesson, _Resemblance(1, "the same file")))
    found.sort(key=lambda pair: (-pair[1].score, pair[0].id))
    return found[:_MAX_RESULTS]


def _is_about_same_file(lesson: Lesson, paths: set[str | None], *, fix_names_symbols: bool) -> bool:
    for reference in lesson.code:
        # In a large module, two lessons on different functions have nothing to do with each other.
        names_another_symbol = reference.name and fix_names_symbols
        if reference.path in paths and not names_another_symbol:
            return True
    return False


def _similar_docs(
    store: LessonStore, query: str, files: Sequence[FixedFile]
) -> list[tuple[str, _Resemblance]]:
    query_words = words(query)
    name_patterns = _name_patterns(files)
    found = []
    for path, data in store.files.read_within(limits.DOCUMENT, _doc_paths(store)).items():
        text = data[:_MAX_DOC_BYTES].decode("utf-8", "replace")
        shared_words = len(query_words & words(_title_of_doc(path, text)))
        name = _first_name_in(text, name_patterns)
        if shared_words >= 2:
            found.append((path, _Resemblance(shared_words + bool(name), "a similar title")))
        elif name and _kind_of_doc(path) == "decision":
            found.append((path, _Resemblance(2, f"mentions {name}")))
        elif name:
            found.append((path, _Resemblance(1, f"mentions {name}")))
    found.sort(key=lambda pair: -pair[1].score)
    return found[:_MAX_RESULTS]


def _doc_paths(store: LessonStore) -> list[str]:
    """Return the project's docs and decision records, apart from the lessons."""
    paths = []
    for path in sorted(store.files.paths()):
        if path.startswith(store.project.directory + "/") or _CHANGELOG_PATH.search(path):
            continue
        if _DOC_PATH.search(path) or (_DECISION_PATH.search(path) and path.endswith(".md")):
            paths.append(path)
    return paths[:_MAX_DOCS_READ]


def _kind_of_doc(path: str) -> str:
    if _DECISION_PATH.search(path):
        return "decision"
    return "doc"


def _title_of_doc(path: str, text: str) -> str:
    """Return a doc's file name, followed by its first heading."""
    file_name = posixpath.basename(path).partition(".")[0]
    if heading := _DOC_TITLE.search(text):
        return f"{file_name} {heading[1]}"
    return file_name


def _name_patterns(files: Sequence[FixedFile]) -> dict[str, re.Pattern[str]]:
    """Return, for the fix's main files and definitions, the pattern of a mention of each."""
    patterns = {}
    for file in files[:10]:
        for name in (file.path, *file.symbols[:6]):
            if name.isalpha():
                # A plain word such as `mean` counts only where it is written as code.
                patterns[name] = re.compile(rf"`{re.escape(name)}[`(]")
            else:
                patterns[name] = re.compile(rf"\b{re.escape(name)}\b")
    return patterns


def _first_name_in(text: str, patterns: Mapping[str, re.Pattern[str]]) -> str | None:
    for name, pattern in patterns.items():
        if name in text and pattern.search(text):  # the first test is much the quicker
            return name
    return None
