"""The tests that a JavaScript file declares, and what each of them reaches."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from tree_sitter import Node

from failure_lessons.code.javascript.bindings import declared, imported
from failure_lessons.code.javascript.titles import ANY, SEPARATOR, title_of
from failure_lessons.code.javascript.tokens import FUNCTIONS, piece
from failure_lessons.code.outline import TestCase, digest
from failure_lessons.code.syntax import Piece, case_of, members, text, walk


class _Role(Enum):
    TEST = auto()
    GROUP = auto()
    HOOK = auto()


_ROLES = {
    **dict.fromkeys(("it", "test", "fit", "xit", "xtest", "specify"), _Role.TEST),
    **dict.fromkeys(("describe", "suite", "context", "fdescribe", "xdescribe"), _Role.GROUP),
    **dict.fromkeys(("before", "beforeAll", "beforeEach", "aroundAll", "aroundEach"), _Role.HOOK),
    **dict.fromkeys(("after", "afterAll", "afterEach"), _Role.HOOK),
}
_PER_ROW = frozenset({"each", "for"})
_CURRIED = _PER_ROW | {"skipIf", "runIf"}
_MODIFIERS = _CURRIED.union(
    ("only", "skip", "todo", "concurrent", "sequential", "shuffle", "fails", "failing")
)
# The field that leads towards the name that an expression is built on.
_LEADS = {
    "call_expression": "function",
    "member_expression": "object",
    "ternary_expression": "alternative",
}


@dataclass(frozen=True)
class _Call:
    node: Node
    role: _Role
    per_row: bool

    @property
    def arguments(self) -> list[Node]:
        return members(self.node.child_by_field_name("arguments"))

    @property
    def title(self) -> Node | None:
        return next((first for first in self.arguments[:1] if first.type not in FUNCTIONS), None)

    @property
    def callback(self) -> Node | None:
        return next((node for node in self.arguments if node.type in FUNCTIONS), None)


@dataclass(frozen=True)
class _Scope:
    """What holds for the tests in one block. `helpers` and `hooks` are the block's own."""

    outer: _Scope | None = None
    titles: tuple[str, ...] = ()
    #: By the callee's text, so that it can hold ``t.test``.
    roles: Mapping[str, _Role] = field(default_factory=lambda: _ROLES)
    functions: Mapping[str, Node] = field(default_factory=dict)
    #: Inside a test, a call is part of that test, and declares no others out of sight.
    in_test: bool = False
    helpers: Mapping[str, list[Piece]] = field(default_factory=dict)
    hooks: list[Piece] = field(default_factory=list)

    def inner(self, *hooks: Piece) -> _Scope:
        return replace(self, outer=self, helpers={}, hooks=list(hooks))

    def chain(self) -> Iterator[_Scope]:
        scope: _Scope | None = self
        while scope:
            yield scope
            scope = scope.outer


def tests(root: Node) -> dict[str, TestCase]:
    reader = _Reader()
    reader.block(members(root), _Scope())
    by_name: dict[str, list[tuple[Piece, _Scope]]] = defaultdict(list)
    for titles, test, scope in reader.found:
        by_name[SEPARATOR.join(titles)].append((test, scope))
    # Any script has calls at its top: only beside plain tests may they declare more.
    return {name: _case(found) for name, found in by_name.items()} if reader.has_tests else {}


def _case(namesakes: Sequence[tuple[Piece, _Scope]]) -> TestCase:
    own = list(dict.fromkeys(test for test, _ in namesakes))
    words = frozenset().union(*(test.words for test in own))
    test = own[0] if len(own) == 1 else Piece(digest(*sorted(t.digest for t in own)), words)
    scopes = {id(s): s for _, scope in namesakes for s in scope.chain()}.values()
    helpers: dict[str, list[Piece]] = defaultdict(list)
    for name, pieces in (item for scope in scopes for item in scope.helpers.items()):
        helpers[name] += pieces
    return case_of(test, helpers, [hook for scope in scopes for hook in scope.hooks])


class _Reader:
    def __init__(self) -> None:
        self.found: list[tuple[tuple[str, ...], Piece, _Scope]] = []
        self.has_tests = False
        self._entered: list[Node] = []
        self._followed: set[tuple[Node, tuple[str, ...]]] = set()

    def block(self, statements: Sequence[Node], outer: _Scope) -> None:
        scope = _with_declarations(statements, outer)
        for statement in statements:
            if statement.type != "import_statement" and not any(declared(statement)):
                if not self._entered:
                    self._followed.clear()
                self._statement(statement, scope)

    def _statement(self, statement: Node, scope: _Scope) -> None:
        nodes = list(walk(statement, lambda node: _call(node, scope) is None))
        if _call(statement, scope):
            nodes = [statement]
        calls = [c for node in nodes if (c := _call(node, scope)) and c.role is not _Role.HOOK]
        mentioned = dict.fromkeys(text(node) for node in nodes if node.type == "identifier")
        functions = [scope.functions[name] for name in mentioned if name in scope.functions]
        # A loop or a condition around tests is part of them, and brings its table along.
        own = [_whole(call.node) for call in calls]
        around = scope if own == [statement] else scope.inner(piece(statement, without=own))
        before = len(self.found)
        for call in calls:
            self._declare(call, around)
        for function in functions:
            self._follow(function, around)
        if len(self.found) == before:
            scope.hooks.append(piece(statement))
        if not calls and not scope.in_test and any(_may_declare(node, scope) for node in nodes):
            self.found.append(((*scope.titles, ANY), piece(statement), scope))

    def _follow(self, function: Node, scope: _Scope) -> None:
        """A function of this file declares its tests wherever it is called."""
        if function not in self._entered and (function, scope.titles) not in self._followed:
            self._followed.add((function, scope.titles))
            self._entered.append(function)
            self.block(_statements(function), scope)
            self._entered.pop()

    def _declare(self, call: _Call, scope: _Scope) -> None:
        self.has_tests = True
        titles = (*scope.titles, title_of(call.title, per_row=call.per_row))
        callback, before = call.callback, len(self.found)
        if call.role is _Role.TEST:
            roles = {**scope.roles, f"{_first_parameter(callback)}.test": _Role.TEST}
            inside = replace(scope.inner(), titles=titles, roles=roles, in_test=True)
            calls = (_call(node, inside) for node in walk(callback)) if callback else ()
            subtests = [_whole(c.node) for c in calls if c and c.role is not _Role.HOOK]
            self.found.append((titles, piece(call.node, without=[call.title, *subtests]), scope))
            if subtests:
                self.block(_statements(callback), inside)
            return
        is_plain = len(call.arguments) == 2 and _callee(call.node).type == "identifier"
        head = [] if is_plain else [piece(call.node, without=[call.title, callback])]
        inside = replace(scope.inner(*head), titles=titles, in_test=False)
        self.block(_statements(callback) if callback else call.arguments[1:], inside)
        if len(self.found) == before:
            self.found.append(((*titles, ANY), piece(call.node, without=[call.title]), scope))


def _with_declarations(statements: Sequence[Node], outer: _Scope) -> _Scope:
    helpers: dict[str, list[Piece]] = defaultdict(list)
    roles, functions = dict(outer.roles), dict(outer.functions)
    for statement in statements:
        imports = list(imported(statement))
        for name, original, module in imports:
            # One piece a name, or a longer list of imports would change every test.
            helpers[name].append(Piece(digest(original), frozenset({module})))
            if original in _ROLES:
                roles[name] = _ROLES[original]
        for name, node in () if imports else declared(statement):
            helpers[name].append(piece(node))
            value = node.child_by_field_name("value") or node
            if value.type in FUNCTIONS:
                functions[name] = value
                roles.pop(name, None)
            elif role := _aliased(value, roles):
                roles[name] = role
    return replace(outer.inner(), roles=roles, functions=functions, helpers=helpers)


def _aliased(value: Node, roles: Mapping[str, _Role]) -> _Role | None:
    """The role of ``test.extend({})``, or of ``(slow ? it.skip : it)``."""
    node: Node | None = value
    while node and node.type != "identifier":
        if node.type == "parenthesized_expression":
            node = next(iter(members(node)), None)
        else:
            node = node.child_by_field_name(_LEADS[node.type]) if node.type in _LEADS else None
    return roles.get(text(node))


def _call(node: Node, scope: _Scope) -> _Call | None:
    if node.type != "call_expression":
        return None
    callee, modifiers = _callee(node), set()
    if _property(callee) in _CURRIED:
        return None
    while True:
        if _property(callee) in _MODIFIERS:
            modifiers.add(_property(callee))
            callee = members(callee)[0]
        elif callee.type == "call_expression" and _property(_callee(callee)) in _CURRIED:
            callee = _callee(callee)
        else:
            break
    role = scope.roles.get(text(callee)) if callee.end_byte - callee.start_byte < 80 else None
    if callee.type == "parenthesized_expression":
        role = _aliased(callee, scope.roles)
    elif not role and _property(callee) in _ROLES and text(members(callee)[0]) == "test":
        role = _ROLES[_property(callee)]
    return role and _Call(node, role, bool(modifiers & _PER_ROW))


def _may_declare(node: Node, scope: _Scope) -> bool:
    """Whether it is a call such as ``behavesLike(x)`` or ``ruleTester.run(x)``."""
    if node.type != "expression_statement" or not members(node):
        return False
    call = members(node)[0]
    if call.type != "call_expression" or _call(call, scope):
        return False
    callee = _callee(call)
    is_foreign = callee.type == "identifier" and text(callee) not in (*scope.functions, "require")
    return is_foreign or _property(callee) == "run"


def _callee(call: Node) -> Node:
    return call.child_by_field_name("function") or call.children[0]


def _property(node: Node) -> str:
    return text(node.child_by_field_name("property"))


def _whole(call: Node) -> Node:
    """The call with its ``await`` and its semicolon."""
    while call.parent and call.parent.type in ("await_expression", "expression_statement"):
        call = call.parent
    return call


def _statements(function: Node | None) -> list[Node]:
    body = function.child_by_field_name("body") if function else None
    return [body] if body and body.type != "statement_block" else members(body)


def _first_parameter(function: Node | None) -> str:
    fields = (function.child_by_field_name(f) for f in ("parameter", "parameters") if function)
    inside = (node for parameters in fields if parameters for node in walk(parameters))
    return next((text(node) for node in inside if node.type == "identifier"), "")
