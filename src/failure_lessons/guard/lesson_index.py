"""Which lessons a changed file may concern, known without loading a thousand lessons.

It errs towards yes. A lesson that it passes over has no finding, which tests/test_sizes.py checks
against a change that loads them all.
"""

from __future__ import annotations

import pickle
import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from failure_lessons.cache import Cache, digest
from failure_lessons.git.files import StoredFiles
from failure_lessons.git.process import encode
from failure_lessons.languages import may_have_inline_tests
from failure_lessons.languages.file_kinds import FileKind
from failure_lessons.links.scope import globs
from failure_lessons.recall.paths import PathMatcher
from failure_lessons.store.defects import fixes_of
from failure_lessons.store.lesson import Field, Lesson
from failure_lessons.store.lesson_store import LessonStore, PageProblem
from failure_lessons.store.project import Project
from failure_lessons.syntax.grammars import grammar_of

_CACHE_KIND = "guarded-lessons"

# The kinds of thing by which a lesson is found.
_FILE_NAME = "the name of a file that it links"
_CODE_PATH = "a path of its code, which may be a folder or a glob"
_GLOB = "a glob that it applies to"
_PATCH = "the path of its defect patch"
_LANGUAGE = "the language of its detector"
_ANY_TEST = "any test file, since it links a test without a path"
_ANY_FILE = "any file, since only its commits say where its fix is"


class LessonIndex(NamedTuple):
    """The lessons of one commit, each by the things that it is about."""

    #: The lessons in their order, pickled one by one so that few need to be loaded.
    pickled: list[bytes]
    #: The places in that list, by the kind of thing and then by the thing.
    places: dict[str, dict[str, list[int]]]
    #: The pages that cannot be read.
    problems: dict[str, PageProblem]

    @classmethod
    def of_commit(cls, project: Project, files: StoredFiles) -> LessonIndex:
        """Return the index of a commit's lessons. It is kept until one of their files changes."""
        paths = files.under(project.directory)
        listing = "".join(f"{path}\0{files.entries[path].oid}" for path in paths)
        key = digest([encode(listing)])
        cache = Cache.of(project.repo)
        with suppress(KeyError):
            stored: LessonIndex = cache.read(_CACHE_KIND, project.directory, key)
            return stored
        store = LessonStore(project, files)
        index = cls._of(store)
        if paths and not store.page_files.obstacles:  # those lie on disk, and are not in the key
            cache.write(_CACHE_KIND, project.directory, key, index)
        return index

    @classmethod
    def _of(cls, store: LessonStore) -> LessonIndex:
        index = cls([], defaultdict(dict), store.problems)
        by_id = {lesson.id: lesson for lesson in store.lessons}
        for place, lesson in enumerate(by_id.values()):
            index.pickled.append(pickle.dumps(lesson, pickle.HIGHEST_PROTOCOL))
            for kind, thing in set(_things_in(store, lesson)):
                index.places[kind].setdefault(thing, []).append(place)
        return index

    def linking(self, paths: Iterable[str]) -> list[Lesson]:
        """Return the lessons that may link one of these files."""
        return self._lessons({_FILE_NAME: set(map(posixpath.basename, paths))})

    def concerned_with(
        self, project: Project, files: StoredFiles, paths: Collection[str], patches: Iterable[str]
    ) -> list[Lesson]:
        """Return the lessons that a change to some files may concern, and those of some patches."""
        changed = PathMatcher(project, paths)
        folders = self.places[_CODE_PATH].keys() - files.entries.keys()
        things = {
            _FILE_NAME: set(map(posixpath.basename, paths)),
            _CODE_PATH: set(filter(changed.match_pattern, folders)),
            _GLOB: set(filter(changed.match_pattern, self.places[_GLOB])),
            _PATCH: set(patches),
            _LANGUAGE: {grammar.language for grammar in map(grammar_of, paths) if grammar},
            _ANY_FILE: {""},
        }
        for path in paths:
            if project.kinds.of(path) is FileKind.TEST or may_have_inline_tests(path):
                things[_ANY_TEST] = {""}
                break
        return self._lessons(things)

    def _lessons(self, things: dict[str, set[str]]) -> list[Lesson]:
        places: set[int] = set()
        for kind, wanted in things.items():
            for thing in wanted:
                places.update(self.places[kind].get(thing, ()))
        return [pickle.loads(self.pickled[place]) for place in sorted(places)]


def _things_in(store: LessonStore, lesson: Lesson) -> Iterator[tuple[str, str]]:
    """Yield each thing through which a change can concern a lesson, after its kind."""
    for reference in (*lesson.code, *lesson.tests):
        written = posixpath.normpath(reference.path.replace("\\", "/"))
        yield _FILE_NAME, posixpath.basename(written)
    if not all(reference.path for reference in lesson.tests):
        yield _ANY_TEST, ""
    for path in lesson.code_paths:
        yield _CODE_PATH, path
    if Field.APPLIES_TO in lesson.fields:
        for glob in globs(lesson):
            yield _GLOB, glob
    for detector in lesson.detectors:
        yield _LANGUAGE, detector.language
    for fix in fixes_of(store.project, lesson):
        yield _PATCH, fix.patch_path
        if fix.commits and not lesson.code:
            yield _ANY_FILE, ""
