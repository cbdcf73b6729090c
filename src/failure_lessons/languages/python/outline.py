"""The outline of a Python file: its functions, classes and variables, and which are tests."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from failure_lessons.languages.outline import Outline, TestCase, add_symbol, digest
from failure_lessons.languages.python.definitions import (
    Function,
    FunctionOrClass,
    PythonDefinition,
    definitions_in,
)

#: A base class whose name ends in one of these brings no tests of its own.
_BASES_WITHOUT_TESTS = ("object", "TestCase")
#: With these, a file can give itself tests of any name. pytest-bdd makes one of each scenario.
_CALLS_THAT_MAKE_TESTS = ("globals", "locals", "scenarios")
#: The common decorators that make no tests with new names, as ``parameterized.expand`` does.
_PLAIN_DECORATOR = re.compile(r"\bmark\.|skip|patch|expectedFailure|settings|given|dataclass")


def outline_of(module: ast.Module) -> Outline:
    """Return the outline of a parsed file."""
    definitions = list(definitions_in(module.body))
    symbols: dict[str, str] = {}
    for definition in definitions:
        add_symbol(symbols, definition.full_name("."), definition.digest)
    return Outline(
        symbols=symbols,
        tests=_tests(definitions),
        names=frozenset(_bound_names(module)),
        open_prefixes=(
            *_inherited_or_assigned_tests(definitions),
            *_imported_tests(module),
            *_generated_tests(module, definitions),
        ),
    )


def _tests(definitions: Sequence[PythonDefinition]) -> dict[str, TestCase]:
    tests = [definition for definition in definitions if definition.is_test]
    if not tests:
        return {}
    helpers = _HelperIndex(definitions)
    return {test.full_name("::"): helpers.make_test_case(test) for test in tests}


class _HelperIndex:
    """All that a file defines besides its tests, looked up by the names that tests use."""

    def __init__(self, definitions: Sequence[PythonDefinition]) -> None:
        #: The classes, and whatever is defined at the top of the file.
        self._by_name: dict[str, list[PythonDefinition]] = defaultdict(list)
        self._by_class: dict[str, list[PythonDefinition]] = defaultdict(list)
        self._implicit: list[PythonDefinition] = []
        for helper in definitions:
            if helper.is_test:
                continue
            if helper.scope:
                self._by_class[helper.scope[-1]].append(helper)
            if not helper.scope or isinstance(helper.node, ast.ClassDef):
                self._by_name[helper.name].append(helper)
                if helper.is_implicit:
                    self._implicit.append(helper)

    def make_test_case(self, test: PythonDefinition) -> TestCase:
        """Return a test with the digest of all the helpers that it uses, directly or not.

        Another class is used whole. Of the test's own class only the members that are named
        count, so that a new helper there does not change every test in it.
        """
        used: set[PythonDefinition] = set()
        words = set(test.words)
        pending = [*self._implicit, *self._named({*words, *test.scope})]
        while pending:
            helper = pending.pop()
            if helper not in used:
                used.add(helper)
                words |= helper.words
                pending.extend(self._named(helper.words))
                if helper.name not in test.scope:
                    pending.extend(self._by_class.get(helper.name, ()))
            if not pending:
                pending = list(set(self._own_members(test, words)) - used)
        helper_digests = sorted(helper.digest for helper in used)
        return TestCase(test.digest, digest(test.digest, *helper_digests), frozenset(words))

    def _named(self, words: Iterable[str]) -> Iterator[PythonDefinition]:
        for word in words:
            yield from self._by_name.get(word, ())

    def _own_members(self, test: PythonDefinition, words: set[str]) -> Iterator[PythonDefinition]:
        """Yield the members of the test's classes that always apply, or are among the words."""
        for class_name in test.scope:
            for member in self._by_class.get(class_name, ()):
                if member.is_implicit or member.name in words:
                    yield member


def _bound_names(module: ast.Module) -> Iterator[str]:
    """Yield every name that the file binds, dotted by the functions and classes around it."""
    pending: list[tuple[ast.AST, str]] = [(module, "")]
    while pending:
        node, scope = pending.pop()
        if isinstance(node, ast.Name):
            if isinstance(node.ctx, ast.Store):
                yield scope + node.id
            continue
        if isinstance(node, ast.Constant):
            continue
        if isinstance(node, FunctionOrClass):
            yield scope + node.name
            scope = f"{scope}{node.name}."
        elif isinstance(node, ast.arg):
            yield scope + node.arg
        elif isinstance(node, ast.alias):
            yield scope + (node.asname or node.name)
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            # `self.size = 0` in a method binds a name of the class.
            class_name = scope.rstrip(".").rpartition(".")[0]
            yield f"{class_name}.{node.attr}".lstrip(".")
        for child in ast.iter_child_nodes(node):
            pending.append((child, scope))


def _inherited_or_assigned_tests(definitions: Sequence[PythonDefinition]) -> Iterator[str]:
    """Yield how the names begin of the tests that classes inherit or assignments make."""
    classes = {}
    tests_by_class = defaultdict(list)
    for definition in definitions:
        if isinstance(definition.node, ast.ClassDef):
            classes[definition.name] = definition.node
        elif definition.is_test and definition.scope:
            tests_by_class[definition.scope[-1]].append(definition.name)

    for definition in definitions:
        name = definition.full_name("::")
        if isinstance(definition.node, ast.ClassDef):
            for test in _inherited_tests(definition.node, classes, tests_by_class):
                yield f"{name}::{test}"
        elif definition.is_assignment and definition.name.lower().startswith("test"):
            yield name


def _inherited_tests(
    class_node: ast.ClassDef,
    classes: dict[str, ast.ClassDef],
    tests_by_class: dict[str, list[str]],
    visited: frozenset[str] = frozenset(),
) -> Iterator[str]:
    """Yield the tests of a class's bases. An empty name stands for any test of an unknown base."""
    for base in class_node.bases:
        name = ast.unparse(base).rpartition(".")[2]
        if name in classes and name not in visited:
            yield from tests_by_class.get(name, ())
            yield from _inherited_tests(classes[name], classes, tests_by_class, visited | {name})
        elif not name.endswith(_BASES_WITHOUT_TESTS):
            yield ""


def _generated_tests(module: ast.Module, definitions: Sequence[PythonDefinition]) -> Iterator[str]:
    """Yield how the names begin of the tests that the file may make while it is imported."""
    classes = set()
    for definition in definitions:
        node = definition.node
        if not isinstance(node, FunctionOrClass):
            continue
        if isinstance(node, ast.ClassDef):
            classes.add(node.name)
            if node.keywords or _has_generating_decorator(node):  # A keyword is a metaclass.
                yield definition.full_name("::") + "::test"
        elif definition.is_test and _has_generating_decorator(node):
            yield definition.full_name("::") + "_"

    for call in _calls_outside_tests(module):
        called = getattr(call.func, "id", None) or getattr(call.func, "attr", None)
        if called in _CALLS_THAT_MAKE_TESTS:
            yield from ("test", "Test")
        # As in `setattr(Rows, name, test)` and `add_tests(Rows)`.
        for argument in call.args[:1]:
            if isinstance(argument, ast.Name) and argument.id in classes:
                yield f"{argument.id}::test"


def _has_generating_decorator(node: FunctionOrClass) -> bool:
    for decorator in node.decorator_list:
        name = ast.unparse(decorator).partition("(")[0]
        if not _PLAIN_DECORATOR.search(name):
            return True
    return False


def _calls_outside_tests(module: ast.Module) -> Iterator[ast.Call]:
    """Yield the calls at the top of a file, and in the functions there that are not tests."""
    for statement in module.body:
        is_test = isinstance(statement, Function) and statement.name.startswith("test")
        if is_test or isinstance(statement, ast.ClassDef):
            continue
        for node in ast.walk(statement):
            if isinstance(node, ast.Call):
                yield node


def _imported_tests(module: ast.Module) -> Iterator[str]:
    """Yield the imported names that may be tests. An empty name stands for any test."""
    for node in module.body:
        if not isinstance(node, ast.ImportFrom):
            continue
        for alias in node.names:
            name = alias.asname or alias.name
            if name.lower().startswith("test"):
                yield name
            elif name == "*" and node.module and "test" in node.module.lower():
                yield ""
