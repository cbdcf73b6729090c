"""The outline of a file: its definitions and its tests, in the same form for every language.

Lessons store the digests of their tests. A change to how any digest is computed makes every
stored one look out of date, so ``tests/languages/test_digests.py`` pins them.
"""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field

#: What joins the titles of a JavaScript test and of the groups around it.
TITLE_SEPARATOR = " > "


def digest(*parts: str) -> str:
    """Return a short hash of some texts."""
    data = "\0".join(parts).encode("utf-8", "replace")
    return hashlib.sha256(data).hexdigest()[:12]


@dataclass(frozen=True)
class Skip:
    """Something that keeps a test from running, or from counting when it fails."""

    #: As the code has it, such as ``pytest.mark.skip``.
    marker: str
    line: int
    #: Whether it holds without any condition, and for every case of the test.
    always: bool


@dataclass(frozen=True)
class Declaration:
    """Where a test or a group of tests is written, and what skips it."""

    line: int
    skips: tuple[Skip, ...]


@dataclass(frozen=True)
class TestCase:
    """One test. Its digests ignore its own name, its comments and its formatting."""

    #: A digest of the test alone.
    own_digest: str
    #: A digest of the test and of the helpers, fixtures and tables in its file that it uses.
    full_digest: str
    #: The identifiers and strings in all that the full digest covers.
    words: frozenset[str] = frozenset()
    line: int = 1
    skips: tuple[Skip, ...] = ()


@dataclass(frozen=True)
class Outline:
    """What one file defines, as far as its syntax shows."""

    #: A digest of each definition, by its dotted name, such as ``Parser.feed``.
    symbols: Mapping[str, str] = field(default_factory=dict)
    #: The tests, by the part of their ids that follows ``path::``.
    tests: Mapping[str, TestCase] = field(default_factory=dict)
    #: Every name that the file binds, with parameters and attributes, dotted by its scope.
    names: frozenset[str] = frozenset()
    #: The beginnings of the names of tests that the syntax may not show, such as inherited ones.
    open_prefixes: tuple[str, ...] = ()
    #: What joins a group of tests to its members in a test's name.
    separator: str = "::"
    #: A digest of the examples in each docstring or doc comment that has any, by its test's name.
    doctests: Mapping[str, str] = field(default_factory=dict)

    def tests_named(self, name: str) -> list[str]:
        """Return the tests that a name selects: itself, a group's members, or a case's test."""
        alike = [test for test in self.tests if name in test or test in name]  # a quick first sift
        return [test for test in alike if self._selects(name, test)]

    def _selects(self, name: str, test: str) -> bool:
        if test == name or test.startswith(name + self.separator):
            return True
        # A name may leave out the groups around the test.
        if test.endswith(self.separator + name):
            return True
        # A title is free text, so a bracket or a slash in it does not start a case.
        if self.separator == TITLE_SEPARATOR:
            return False
        return name.startswith((test + "[", test + "/"))

    def may_have_test(self, name: str) -> bool:
        """Return whether the file has such a test, or could have it without showing it."""
        if self.tests_named(name) or self.doctest_named(name):
            return True
        return name.startswith(self.open_prefixes)

    def doctest_named(self, name: str) -> str | None:
        """Return the digest of a doctest. Python may know its module by more or fewer packages."""
        if name in self.doctests:
            return self.doctests[name]
        for known, examples in self.doctests.items():
            if name.endswith(f".{known}") or ("." in name and known.endswith(f".{name}")):
                return examples
        return None

    def defines(self, symbol: str) -> bool:
        """Return whether the file binds a name. The name may leave out its outer scopes."""
        ending = "." + symbol.replace("::", ".")
        return any(f".{name}".endswith(ending) for name in (*self.symbols, *self.names))


def add_symbol(symbols: dict[str, str], name: str, definition_digest: str) -> None:
    """Record a definition. A name that is defined twice gets a digest of both definitions."""
    symbols[name] = digest(symbols.get(name, ""), definition_digest)
