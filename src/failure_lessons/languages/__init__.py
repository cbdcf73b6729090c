"""What can be told about a project's code without running it.

This module lists the supported languages and reads a file in whichever of them it is written.
To add a language, give it a folder whose ``__init__`` holds its `Language` record, and add that
record to `LANGUAGES`. Importing this package loads no parser.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

from failure_lessons.languages import doctests, go, javascript, python, rust, unparsed
from failure_lessons.languages.language import Language, ReadFile
from failure_lessons.languages.outline import Declaration, Outline, TestCase
from failure_lessons.languages.statements import Routines, is_text, limit_passed_by
from failure_lessons.testid import SEPARATOR, TestId

LANGUAGES = (
    python.PYTHON,
    javascript.JAVASCRIPT,
    go.GO,
    rust.RUST,
)


def language_of(path: str) -> Language | None:
    """Return the language that a file's extension stands for, or None if we support none."""
    for language in LANGUAGES:
        if path.endswith(language.extensions):
            return language
    return None


def is_supported(path: str) -> bool:
    """Return whether a file is in a language that we can parse."""
    return language_of(path) is not None


@lru_cache(maxsize=256)
def read_outline(path: str, source: bytes | None) -> Outline | None:
    """Return a file's definitions and tests.

    The result is None if the language is not supported, or the file is too large or does not
    parse. A file that does not exist, given as None, has an empty outline.
    """
    language = language_of(path)
    if language is None:
        return None
    if source is None:
        return Outline()
    if limit_passed_by(source):
        return None
    try:
        outline = language.load_parser().outline(path, source)
    except RecursionError:
        return None
    if outline is None:
        return None
    outline = replace(outline, doctests=read_doctests(path, source))
    if not outline.tests:
        return outline
    return _with_skips(outline, read_declarations(path, source))


def _with_skips(outline: Outline, declarations: Mapping[str, Declaration]) -> Outline:
    """Return the outline with the line and the skips of each test filled in."""
    tests = dict(outline.tests)
    for name, test in outline.tests.items():
        # A test that a macro makes has no declaration of its own.
        if declaration := declarations.get(name):
            tests[name] = replace(test, line=declaration.line, skips=declaration.skips)
    return replace(outline, tests=tests)


def read_tests(path: str, source: bytes | None) -> dict[str, TestCase]:
    """Return a file's tests by their full ids, such as ``tests/test_a.py::test_b``."""
    outline = read_outline(path, source)
    if outline is None:
        return {}
    return {path + SEPARATOR + name: test for name, test in outline.tests.items()}


def read_doctests(path: str, source: bytes | None) -> dict[str, str]:
    """Return a digest of each doctest in a file of code, by the test's name."""
    if source is None or not _has_doctest_mark(path, source):
        return {}
    found = {}
    for name, documentation in _documentation(path, source).items():
        if documentation.examples:
            found[name] = documentation.examples
    return found


def digest_of_doctest(test: TestId, source: bytes | None) -> str | None:
    """Return a digest of the examples that an id names; None if the file has no such doctest."""
    if not test.name:
        return None
    return Outline(doctests=read_doctests(test.path, source)).doctest_named(test.name)


def graft_doctests(path: str, source: bytes, donor: bytes) -> bytes:
    """Return the code of `source` with the doctests of `donor`, in the definitions that it has."""
    if not _has_doctest_mark(path, donor) or limit_passed_by(source):
        return source
    return doctests.graft(source, _documentation(path, source), donor, _documentation(path, donor))


def _has_doctest_mark(path: str, source: bytes) -> bool:
    language = language_of(path)
    if language is None or limit_passed_by(source):
        return False
    return bool(language.doctest_mark and language.doctest_mark in source)


def _documentation(path: str, source: bytes) -> dict[str, doctests.Documentation]:
    language = language_of(path)
    assert language is not None
    try:
        return language.load_parser().documentation(path, source)
    except RecursionError:
        return {}


def read_declarations(path: str, source: bytes) -> Mapping[str, Declaration]:
    """Return all that is written like a test or a group of tests, even if it would never run."""
    language = language_of(path)
    if language is None or limit_passed_by(source):
        return {}
    try:
        return language.load_parser().declarations(path, source)
    except RecursionError:
        return {}


def read_routines(*versions: tuple[str, bytes | None]) -> list[Routines]:
    """Return the routines in each version of one file. A version is a path and its content.

    The results are meant to be compared, so if one version cannot be parsed, all of them are read
    line by line.
    """
    results = []
    for path, source in versions:
        routines = _parsed_routines(path, source)
        if routines is None:
            return [_unparsed_routines(*version) for version in versions]
        results.append(routines)
    return results


@lru_cache(maxsize=64)
def _parsed_routines(path: str, source: bytes | None) -> Routines | None:
    if source is None or not is_text(source):
        return {}
    language = language_of(path)
    if language is None:
        return None
    try:
        return language.load_parser().routines(path, source)
    except RecursionError:
        return None


@lru_cache(maxsize=64)
def _unparsed_routines(path: str, source: bytes | None) -> Routines:
    if source is None or not is_text(source):
        return {}
    return {"": unparsed.read_lines(path, source, language_of(path))}


def may_have_inline_tests(path: str) -> bool:
    """Return whether a file's language keeps tests in the same file as the code, as Rust does."""
    language = language_of(path)
    return language is not None and language.has_inline_tests


def may_have_tests_in_source(path: str) -> bool:
    """Return whether a file's language has inline tests or doctests."""
    language = language_of(path)
    return language is not None and (language.has_inline_tests or bool(language.doctest_mark))


def graft_inline_tests(path: str, source: bytes, donor: bytes) -> bytes:
    """Return the code of `source` with the inline tests of `donor` in place of its own."""
    language = language_of(path)
    if language is None or not language.has_inline_tests:
        return source
    return language.load_parser().graft_inline_tests(source, donor)


def is_only_for_tests(path: str, read: ReadFile) -> bool:
    """Return whether a file is part of the tests whatever its name: as declared, or as doctests."""
    if path.endswith(doctests.TEXT_EXTENSIONS):
        return doctests.is_doctest_text(path, read(path))
    language = language_of(path)
    if language is None or not language.has_inline_tests:
        return False
    return language.load_parser().is_only_for_tests(path, read)
