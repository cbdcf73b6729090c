"""The outline of a Python file."""

from __future__ import annotations

import ast
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from failure_lessons.code.outline import Outline, TestCase, digest

_Function = ast.FunctionDef | ast.AsyncFunctionDef
# What pytest and unittest apply to a test without the test naming it.
_IMPLICIT = ("setup", "teardown", "asyncsetup", "asyncteardown", "pytestmark", "pytest_")
_PLAIN_BASES = frozenset({"object", "TestCase", "IsolatedAsyncioTestCase"})


@dataclass(frozen=True)
class _Definition:
    scope: tuple[str, ...]
    name: str
    node: ast.stmt

    @cached_property
    def digest(self) -> str:
        return digest(*_shape(self.node, own_name=False))

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(_words(self.node))

    @property
    def is_test(self) -> bool:
        return (
            isinstance(self.node, _Function)
            and self.name.startswith("test")
            and not any("fixture" in _words(decorator) for decorator in self.node.decorator_list)
        )

    @property
    def is_implicit(self) -> bool:
        return self.name.lower().startswith(_IMPLICIT) or "autouse" in self.words


def outline(path: str, source: bytes) -> Outline | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            module = ast.parse(source)
        definitions = list(_definitions(module.body, ()))
        return Outline(
            symbols=_symbols(definitions),
            tests=_tests(definitions),
            names=frozenset(_names(module, "")),
            open_prefixes=tuple(_open_prefixes(module, definitions)),
        )
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _definitions(body: Sequence[ast.stmt], scope: tuple[str, ...]) -> Iterator[_Definition]:
    for node in body:
        if isinstance(node, _Function | ast.ClassDef):
            yield _Definition(scope, node.name, node)
            if isinstance(node, ast.ClassDef):
                yield from _definitions(node.body, (*scope, node.name))
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                for name in ast.walk(target):
                    if isinstance(name, ast.Name):
                        yield _Definition(scope, name.id, node)
        else:
            for part in (node, *getattr(node, "handlers", ())):
                for block in ("body", "orelse", "finalbody"):
                    yield from _definitions(getattr(part, block, ()), scope)


def _own_children(node: ast.AST) -> list[ast.AST]:
    """A node's children, without a docstring, and for a class without its members."""
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.ClassDef):
        return [child for child in children if not isinstance(child, ast.stmt)]
    if isinstance(node, _Function) and ast.get_docstring(node, clean=False) is not None:
        children.remove(node.body[0])
    return children


def _shape(node: ast.AST, *, own_name: bool = True) -> Iterator[str]:
    """Like `ast.dump`, but the same on every Python version, as digests are stored."""
    yield type(node).__name__
    if isinstance(node, ast.Constant):
        yield repr(node.value)
    elif own_name:
        yield from (value for _, value in ast.iter_fields(node) if isinstance(value, str))
    for child in _own_children(node):
        yield from _shape(child)
    yield ")"


def _words(root: ast.AST) -> Iterator[str]:
    pending = [root]
    while pending:
        node = pending.pop()
        pending += _own_children(node)
        if node is not root or isinstance(node, ast.expr):
            yield from (value for _, value in ast.iter_fields(node) if isinstance(value, str))


def _symbols(definitions: Sequence[_Definition]) -> dict[str, str]:
    symbols: dict[str, str] = {}
    for definition in definitions:
        name = ".".join((*definition.scope, definition.name))
        symbols[name] = digest(symbols.get(name, ""), definition.digest)
    return symbols


def _tests(definitions: Sequence[_Definition]) -> dict[str, TestCase]:
    tests = [definition for definition in definitions if definition.is_test]
    by_name: dict[str, list[_Definition]] = defaultdict(list)
    members: dict[str, list[_Definition]] = defaultdict(list)
    for helper in definitions if tests else ():
        if not helper.is_test:
            (members[helper.scope[-1]] if helper.scope else by_name[helper.name]).append(helper)
            if helper.scope and isinstance(helper.node, ast.ClassDef):
                by_name[helper.name].append(helper)
    everywhere = [h for helpers in by_name.values() for h in helpers if h.is_implicit]

    found = {}
    for test in tests:
        reached: dict[_Definition, None] = {}
        words = set(test.words)
        pending = [
            *everywhere,
            *(h for word in {*words, *test.scope} for h in by_name.get(word, ())),
        ]
        while pending:
            helper = pending.pop()
            if helper not in reached:
                reached[helper] = None
                words |= helper.words
                pending += [h for word in helper.words for h in by_name.get(word, ())]
                pending += members.get(helper.name, ()) if helper.name not in test.scope else ()
            if not pending:
                own = (member for name in test.scope for member in members.get(name, ()))
                pending = [
                    m for m in own if m not in reached and (m.is_implicit or m.name in words)
                ]
        reach = digest(test.digest, *sorted(helper.digest for helper in reached))
        found["::".join((*test.scope, test.name))] = TestCase(test.digest, reach, frozenset(words))
    return found


def _names(node: ast.AST, scope: str) -> Iterator[str]:
    for child in ast.iter_child_nodes(node):
        inner = scope
        if isinstance(child, _Function | ast.ClassDef):
            yield scope + child.name
            inner = f"{scope}{child.name}."
        elif isinstance(child, ast.arg):
            yield scope + child.arg
        elif isinstance(child, ast.alias):
            yield scope + (child.asname or child.name)
        elif isinstance(child, ast.Name) and isinstance(child.ctx, ast.Store):
            yield scope + child.id
        elif isinstance(child, ast.Attribute) and isinstance(child.ctx, ast.Store):
            owner = scope.rstrip(".").rpartition(".")[0]
            yield f"{owner}.{child.attr}".lstrip(".")
        yield from _names(child, inner)


def _open_prefixes(module: ast.Module, definitions: Sequence[_Definition]) -> Iterator[str]:
    """A class can inherit tests, and a module can import them or assign them."""
    classes = {d.name: d.node for d in definitions if isinstance(d.node, ast.ClassDef)}

    def inherited(node: ast.ClassDef, seen: frozenset[str]) -> Iterator[str]:
        for base in node.bases:
            name = ast.unparse(base).rpartition(".")[2]
            if name in classes and name not in seen:
                yield from (d.name for d in definitions if d.is_test and d.scope[-1:] == (name,))
                yield from inherited(classes[name], seen | {name})
            elif not name.endswith(tuple(_PLAIN_BASES)):
                yield ""

    for definition in definitions:
        name = "::".join((*definition.scope, definition.name))
        if isinstance(definition.node, ast.ClassDef):
            yield from (f"{name}::{test}" for test in inherited(definition.node, frozenset()))
        elif not isinstance(definition.node, _Function) and definition.name.lower().startswith(
            "test"
        ):
            yield name
    for node in module.body:
        if isinstance(node, ast.ImportFrom):
            imported = [alias.asname or alias.name for alias in node.names]
            if imported == ["*"] and "test" not in (node.module or "").lower():
                continue
            yield from (
                "" if n == "*" else n for n in imported if n.lower().startswith(("test", "*"))
            )
