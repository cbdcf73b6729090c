"""A project's lessons, as one view of its files shows them: on disk, staged or in a commit.

The lessons of each page come from the cache, so only pages that have changed are parsed. The parser
is slow to import, so the functions that need it import it themselves.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from failure_lessons.cache import Cache, digest
from failure_lessons.errors import LessonsError, UnreadablePageError
from failure_lessons.git.files import ChangedFiles, Files, StoredFiles, WorkingFiles
from failure_lessons.names import closest, ids_matching
from failure_lessons.store.by_content import cached_by_content
from failure_lessons.store.defects import fixes_of, tests_that_failed
from failure_lessons.store.lesson import Field, IndexNote, Lesson, Status
from failure_lessons.store.page_files import (
    PAGES_IN_MEMORY,
    PageFiles,
    content_digest,
    size_problem,
)
from failure_lessons.store.project import Project

if TYPE_CHECKING:
    from failure_lessons.store.index.table_reader import IndexTable
    from failure_lessons.store.pages.document import Document

_Value = TypeVar("_Value")
#: A lesson's page, and how many lessons stand above it there.
_Place = tuple[str, int]


class PageProblem(NamedTuple):
    """Why a page's lessons cannot be read."""

    #: The cause and the next step, with no final full stop.
    why: str
    line: int = 1
    is_conflict: bool = False


class ParsedPage(NamedTuple):
    """What the cache keeps of a page: its lessons, or why they cannot be read."""

    lessons: tuple[Lesson, ...] = ()
    problem: PageProblem | None = None
    #: A hash of its lessons' `facts`. It is empty unless it is a topic page that can be read.
    facts_digest: bytes = b""


@dataclass
class _IndexValues:
    """What the index says of one lesson."""

    status: Status | None = None
    fields: dict[Field, str] = field(default_factory=dict)


class LessonStore:
    """The lessons and pages of a project. It reads each file once, and never writes one."""

    def __init__(self, project: Project, files: Files, pages: list[str] | None = None) -> None:
        """With `pages`, the store holds those files in place of the directory of lessons."""
        self.project = project
        self.files = files
        self._pages = pages

    @classmethod
    def on_disk(cls, project: Project) -> LessonStore:
        """Return the lessons in the work tree."""
        return cls(project, WorkingFiles(project.repo.git))

    @classmethod
    def judged(cls, project: Project) -> LessonStore:
        """Return the lessons on disk, or those of the commit that is judged in place of HEAD."""
        repo = project.repo
        if repo.is_at_head:
            return cls.on_disk(project)
        return cls(project, StoredFiles.of_tree(repo.git, repo.require_head()))

    @classmethod
    def staged(cls, project: Project) -> LessonStore:
        """Return the lessons as the next commit will have them."""
        return cls(project, StoredFiles.of_index(project.repo.git, project.repo.index_env))

    @classmethod
    def of_page_files(cls, page_files: PageFiles) -> LessonStore:
        """Return the lessons on pages that were already read from the work tree."""
        store = cls.on_disk(page_files.project)
        store.page_files = page_files
        return store

    def changed(self, changes: Mapping[str, bytes | None]) -> LessonStore:
        """Return the lessons as they would be after `changes`. None stands for a deleted file."""
        if not changes:
            return self
        return LessonStore(self.project, ChangedFiles(self.files, changes))

    def only_page(self, path: str) -> LessonStore:
        """Return a store that holds one of this store's pages, exactly as it was read."""
        content = {path: self.page_files.contents.get(path)}
        return LessonStore(self.project, ChangedFiles(self.files, content), [path])

    @cached_property
    def paths(self) -> list[str]:
        """Every file in the directory of lessons, whether it is a page or not."""
        if self._pages is not None:
            return self._pages
        return self.files.under(self.project.directory)

    def standard_path(self, name: str) -> str:
        """Return the path of the README, the index or the test map, in the case that it has."""
        usual = f"{self.project.directory}/{name}"
        return self._paths_by_lower_case.get(usual.lower(), usual)

    @cached_property
    def _paths_by_lower_case(self) -> dict[str, str]:
        """Of paths that differ only in case, it holds the first."""
        return {path.lower(): path for path in reversed(self.paths)}

    @cached_property
    def page_files(self) -> PageFiles:
        """The bytes of the pages, and the cache of whatever is derived from them."""
        return PageFiles(self.project, self.paths, self.files.read_all)

    def parsed_page(self, path: str) -> ParsedPage:
        """Return the lessons on one page with only what their own text says, or its problem."""
        pages = self.page_files
        if path in pages.obstacles:
            return ParsedPage(problem=PageProblem(pages.obstacles[path]))
        return _cached_page(pages.cache, path, pages.contents[path])

    @cached_property
    def _parsed_pages(self) -> dict[str, ParsedPage]:
        return {path: self.parsed_page(path) for path in self.page_files.paths}

    def cached_for_facts(self, kind: str, compute: Callable[[], _Value], *also: object) -> _Value:
        """Like `PageFiles.cached_for_all`, for a value that an edit to prose cannot change.

        Of the topic pages, `compute` may use only what is in each lesson's `facts`.
        """
        inputs = [ascii(also).encode()]
        for path, page in self._parsed_pages.items():
            inputs.append(page.facts_digest or self.page_files.digest_of(path))
        return self.page_files.cache.get(kind, self.project.directory, inputs, compute)

    @cached_property
    def problems(self) -> dict[str, PageProblem]:
        """The pages whose lessons cannot be read."""
        return {path: page.problem for path, page in self._parsed_pages.items() if page.problem}

    @cached_property
    def unreadable(self) -> dict[str, str]:
        """The same pages, each with its reason as text."""
        return {path: problem.why for path, problem in self.problems.items()}

    @cached_property
    def documents(self) -> dict[str, Document]:
        """The pages that can be read."""
        documents = {}
        for path, page in self._parsed_pages.items():
            if page.problem:
                continue
            document = load_page(path, self.page_files.contents[path])
            assert not isinstance(document, str)
            # `Document.lessons` is a cached property. Filling it in saves parsing the page.
            vars(document)["lessons"] = page.lessons
            documents[path] = document
        return documents

    def document(self, path: str) -> Document | None:
        """Return a page that is about to be changed, or None if there is none yet."""
        if path in self.unreadable:
            raise UnreadablePageError(path, self.unreadable[path])
        return self.documents.get(path)

    @cached_property
    def lessons_as_written(self) -> list[Lesson]:
        """The lessons, with only what their own text says."""
        lessons: list[Lesson] = []
        for page in self._parsed_pages.values():
            lessons += page.lessons
        return lessons

    @cached_property
    def lessons(self) -> list[Lesson]:
        """The lessons, with what only the index and the defect patches say of them filled in."""
        return self._completed(self.lessons_as_written, self._cached_failures)

    def lessons_on(self, path: str) -> list[Lesson]:
        """Return those of `lessons` that are on one page, without loading the other pages."""
        return self._completed(self.parsed_page(path).lessons, self._read_failures)

    def find_to_read(self, name: str) -> Lesson:
        """Like `find`, for a command that edits nothing: a note on the index has an ID too."""
        for note in self.index_notes:
            if note.id == name:
                return note
        return self.find(name)

    def find(self, name: str) -> Lesson:
        """Return the lesson with this ID, or the only one whose ID starts so."""
        every_id = [lesson.id for lesson in self.lessons]
        ids = set(ids_matching(name, every_id))
        found = [lesson for lesson in self.lessons if lesson.id in ids]
        if len(found) == 1:
            return found[0]
        if not found:
            self.require_readable()  # the lesson may be on a page that cannot be read
            step = "See `lessons list`."
            if similar := closest(name, every_id):
                step = f"Did you mean {similar}?"
            raise LessonsError(f"there is no lesson `{name}`. {step}")
        if found[0].id.casefold() == name.casefold():
            places = " and ".join(f"{lesson.path}:{lesson.line}" for lesson in found[:3])
            raise LessonsError(f"{found[0].id} is the ID of {places}. Give each its own ID.")
        candidates = ", ".join(lesson.id for lesson in found[:5])
        raise LessonsError(f"`{name}` could be {candidates}. Give more of the ID.")

    def require_readable(self) -> None:
        """Stop unless every page can be read. What is made of the rest would lack its rules."""
        for path, why in self.unreadable.items():
            raise UnreadablePageError(path, why)
        self._require_no_rule_lost()

    def _require_no_rule_lost(self) -> None:
        """Stop if the index enforces a rule from a page that now only looks like a lesson."""
        from failure_lessons.markdown.links import links_in
        from failure_lessons.store.index.marks import RULES_BLOCK
        from failure_lessons.store.pages.unread import unread_lesson

        index = self._index()
        if index is None:
            return
        known = {(lesson.path, lesson.anchor) for lesson in self.lessons_as_written}
        for number in RULES_BLOCK.find(index.page) or ():
            links = list(links_in(index.text.lines[number], index.path))
            if not links or (links[0].path, links[0].anchor) in known:
                continue
            page = self.documents.get(links[0].path or "")
            if page and (unread := unread_lesson(page)):
                why = f"line {unread.line} looks like a lesson, but {unread.cause}. Fix that"
                raise UnreadablePageError(page.path, why)

    @cached_property
    def listings(self) -> list[IndexTable]:
        """The tables of the index, with the lesson that each row is about."""
        from failure_lessons.store.index.table_reader import read_index_tables

        index = self._index()
        if index is None:
            return []
        return read_index_tables(index, self.lessons_as_written)

    @cached_property
    def index_notes(self) -> list[IndexNote]:
        """The hand-written rules, and the rows of the index that have no lesson."""
        return self.page_files.cached_for_all("index-notes", self._read_index_notes)

    @property
    def hand_written_rules(self) -> list[IndexNote]:
        """The rules that people wrote under "Rules We Now Enforce"."""
        return [note for note in self.index_notes if note.is_rule]

    def _read_index_notes(self) -> list[IndexNote]:
        from failure_lessons.store.index.notes import read_index_notes

        return read_index_notes(self)

    def _index(self) -> Document | None:
        from failure_lessons.store.pages.document import INDEX

        return self.documents.get(self.standard_path(INDEX))

    @cached_property
    def _index_values(self) -> dict[_Place, _IndexValues]:
        """What the index says of each lesson that does not say it all itself."""
        if self._pages:
            return self._read_index_values()  # a few pages must not displace the cached whole
        # The outer cache is for `lessons_on`: unlike the inner one, it needs no page's lessons.
        by_facts = partial(self.cached_for_facts, "index-values-by-facts", self._read_index_values)
        return self.page_files.cached_for_all("index-values", by_facts)

    def _read_index_values(self) -> dict[_Place, _IndexValues]:
        """Gather the rows of each lesson. Where two rows give a value, the first one counts."""
        found: dict[tuple[str, int], _IndexValues] = {}
        for listing in self.listings:
            for entry in listing.entries:
                if not (entry.lesson and entry.certain):
                    continue
                status, fields = listing.values(entry)
                values = found.setdefault((entry.lesson.path, entry.lesson.line), _IndexValues())
                values.status = values.status or status
                values.fields = fields | values.fields

        filling_gaps = {}
        for place, lesson in _with_places(self.lessons_as_written):
            given = found.get((lesson.path, lesson.line))
            if given and _fills_a_gap(given, lesson):
                filling_gaps[place] = given
        return filling_gaps

    def _completed(
        self, written: Sequence[Lesson], failed_in: Callable[[list[str]], Mapping[str, list[str]]]
    ) -> list[Lesson]:
        """Return lessons with their values from the index, and the tests that were seen to fail.

        `failed_in` returns the tests that each of some patches records as failing.
        """
        patches = [self._patches_to_read(lesson) for lesson in written]
        failed = failed_in(list(chain.from_iterable(patches)))

        lessons = []
        for (place, lesson), own_patches in zip(_with_places(written), patches, strict=True):
            if values := self._index_values.get(place):
                lesson = _with_index_values(lesson, values)
            failed_tests: set[str] = set()
            for path in own_patches:
                failed_tests.update(failed.get(path, ()))
            if failed_tests:
                lesson = replace(lesson, failed_tests=frozenset(failed_tests))
            lessons.append(lesson)
        return lessons

    def _patches_to_read(self, lesson: Lesson) -> list[str]:
        """Return the patches that say which of a lesson's several tests caught its bug."""
        if len(lesson.tests) < 2 or not lesson.proven:
            return []
        return [fix.patch_path for fix in fixes_of(self.project, lesson)]

    def _read_failures(self, patches: list[str]) -> dict[str, list[str]]:
        contents = self.files.read_all(patches)
        return {path: tests_that_failed(patch) for path, patch in contents.items()}

    def _cached_failures(self, patches: list[str]) -> dict[str, list[str]]:
        """Like `_read_failures`, for the patches of all the lessons."""

        def failures_in(path: str, _asked: str) -> list[str]:
            return tests_that_failed(self.files.read(path) or b"")

        questions = [(path, "") for path in patches]
        answers = cached_by_content(self.project, "failures", self.files, questions, failures_in)
        return {path: tests for (path, _), tests in answers.items()}


def _with_places(lessons: Iterable[Lesson]) -> Iterator[tuple[_Place, Lesson]]:
    """Yield the lessons of whole pages, each with a key that an edit to prose leaves alone."""
    seen: Counter[str] = Counter()
    for lesson in lessons:
        yield (lesson.path, seen[lesson.path]), lesson
        seen[lesson.path] += 1


def _fills_a_gap(values: _IndexValues, lesson: Lesson) -> bool:
    gives_status = values.status is not None and lesson.status is None
    return gives_status or not values.fields.keys() <= lesson.fields.keys()


def _with_index_values(lesson: Lesson, values: _IndexValues) -> Lesson:
    """Return a lesson whose gaps are filled from the index. Its own text comes first."""
    status = lesson.status
    if status is None and not lesson.unclear_status_line:
        status = values.status
    return replace(lesson, status=status, fields={**values.fields, **lesson.fields})


@lru_cache(maxsize=PAGES_IN_MEMORY)
def load_page(path: str, data: bytes) -> Document | str:
    """Return a page, or why it is not text that we can read. It is parsed when first used."""
    from failure_lessons.markdown.text import Text, UnreadableError, how_to_convert
    from failure_lessons.store.pages.document import Document

    if problem := size_problem(path, len(data)):
        return problem
    try:
        return Document(path, Text.decode(data))
    except UnreadableError as error:
        return f"{error}. {how_to_convert(path)}"


@lru_cache(maxsize=PAGES_IN_MEMORY)
def _cached_page(cache: Cache, path: str, data: bytes) -> ParsedPage:
    return cache.get("page", path, [content_digest(data)], lambda: _parse_page(path, data))


def _parse_page(path: str, data: bytes) -> ParsedPage:
    document = load_page(path, data)
    if isinstance(document, str):
        return ParsedPage(problem=PageProblem(document))
    # The index and the test map are exempt: `lessons index` resolves the conflicts in them.
    if not document.is_topic:
        return ParsedPage(document.lessons)
    if damage := _find_damage(document):
        return ParsedPage(problem=damage)
    facts = [ascii(lesson.facts).encode() for lesson in document.lessons]
    return ParsedPage(document.lessons, facts_digest=digest([ascii(path).encode(), *facts]))


def _find_damage(document: Document) -> PageProblem | None:
    """Return the merge conflict or the broken title that would hide a page's lesson, if any."""
    from failure_lessons.store.index.conflicts import conflict_lines

    if lines := conflict_lines(document):
        why = f"line {lines[0]} starts a merge conflict. Resolve it"
        return PageProblem(why, lines[0], is_conflict=True)
    if line := document.lost_lesson_line:
        why = f"the lesson at line {line} has no title, or is inside a code fence. Fix that"
        return PageProblem(why, line)
    return None
