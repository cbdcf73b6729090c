"""Compare the two syntax trees of a fixed file, and find the smallest pieces that differ."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from failure_lessons.fixes.fixed_files import FilePair
from failure_lessons.matching import SequenceMatcher
from failure_lessons.siblings.names import is_inert
from failure_lessons.siblings.ranking import similarity
from failure_lessons.syntax.tree import Node

#: Code of more lines than this is compared part by part, as a block is.
_LONG = 8
#: Two statements that are less alike than this are not versions of each other.
_LEAST_SIMILARITY = 0.3
#: A run of changed statements that is longer than this is a rewrite, not a fix.
_LONGEST_RUN = 40


@dataclass(frozen=True)
class Replacement:
    """Code that the fix changed or, if `new` is None, deleted."""

    old: Node
    new: Node | None


@dataclass(frozen=True)
class Insertion:
    """A statement that the fix added, with the old statements of its block."""

    new: Node
    before: Sequence[Node]
    after: Sequence[Node]
    #: Whether it stands around the statements `after`, as a `try` does.
    encloses: bool = False


Edit = Replacement | Insertion


def edits_in(pair: FilePair) -> list[Edit]:
    """Return what a fix did to one file, apart from imports, docstrings and tests."""
    edits = []
    try:
        for edit in _compare(pair.broken.root, pair.fixed.root):
            if not is_inert(code_of(edit)):
                edits.append(edit)
    except RecursionError:  # thousands of terms in one expression
        pass
    return edits


def code_of(edit: Edit) -> Node:
    """Return the code that an edit replaced, or else the code that it inserted."""
    if isinstance(edit, Replacement):
        return edit.old
    return edit.new


def find_within(wanted: Node, outer: Node) -> Node | None:
    """Return the outermost part of `outer` that is the same code as `wanted`."""
    waiting = deque([outer])
    while waiting:
        node = waiting.popleft()
        if node.kind == wanted.kind and node.tokens == wanted.tokens:
            return node
        waiting += node.children
    return None


def _compare(old: Node, new: Node) -> Iterator[Edit]:
    if _is_same(old, new):
        return
    if old.kind != new.kind or not old.children or not new.children:
        yield from _compare_unlike(old, new)
        return
    if old.is_block:
        yield from _compare_lists(old.children, new.children, are_statements=True)
        return

    is_long = old.end_line - old.line > _LONG or any(part.is_block for part in old.children)
    if not is_long and find_within(old, new):
        yield Replacement(old, new)  # it was wrapped
    elif len(old.children) == len(new.children):
        pairs = zip(old.children, new.children, strict=True)
        differing = [(one, other) for one, other in pairs if not _is_same(one, other)]
        is_operator = any(not one.is_named for one, _ in differing)
        if is_operator or (len(differing) > 1 and not is_long):
            yield Replacement(old, new)
            return
        for one, other in differing:
            yield from _compare(one, other)
    elif is_long:
        if _header(old) != _header(new) and old.kind.endswith("_clause"):
            yield Replacement(old, new)  # such as `except:` that got a class
        yield from _compare_lists(old.named_children, new.named_children, are_statements=False)
    else:
        yield from _compare_short_lists(old, new)


def _compare_unlike(old: Node, new: Node) -> Iterator[Edit]:
    """Compare nodes of different kinds. A new decorator or new brackets are no replacement."""
    inner = [part for part in new.children if part.kind == old.kind]
    if old.is_function and inner:
        yield from _compare(old, inner[0])
    elif new.tokens not in (("(", *old.tokens, ")"), ("{", *old.tokens, "}")):
        yield Replacement(old, new)


def _compare_short_lists(old: Node, new: Node) -> Iterator[Edit]:
    """Compare arguments or the like. One that was only dropped is the mistake by itself."""
    kept = {part.tokens for part in new.children}
    dropped = [part for part in old.children if part.tokens not in kept]
    is_one_pair = len(dropped) == 1 and dropped[0].kind in ("keyword_argument", "pair")
    if is_one_pair and len(new.children) < len(old.children):
        yield Replacement(dropped[0], None)
    else:
        yield Replacement(old, new)


def _compare_lists(
    old: Sequence[Node], new: Sequence[Node], *, are_statements: bool
) -> Iterator[Edit]:
    matcher = SequenceMatcher(_keys(old), _keys(new), autojunk=False)
    moved = set(_keys(old)) & set(_keys(new))
    for tag, start, end, new_start, new_end in matcher.get_opcodes():
        if tag == "equal" or max(end - start, new_end - new_start) > _LONGEST_RUN:
            continue
        gone = [node for node in old[start:end] if _key(node) not in moved]
        come = [node for node in new[new_start:new_end] if _key(node) not in moved]

        for wrapper in list(come):
            if are_statements and (enclosed := _enclosed_by(wrapper, gone)):
                yield Insertion(wrapper, old[: old.index(enclosed[0])], enclosed, encloses=True)
                come.remove(wrapper)
                gone = [node for node in gone if node not in enclosed]

        partners = _pair_up(gone, come)
        for node in gone:
            if node in partners:
                yield from _compare(node, partners[node])
            elif not node.is_function:
                yield Replacement(node, None)
        for node in come:
            if are_statements and node not in partners.values():
                above = [one for one, other in partners.items() if other.line < node.line]
                position = start + len(above)
                yield Insertion(node, old[:position], old[position:])


def _enclosed_by(wrapper: Node, statements: Sequence[Node]) -> list[Node]:
    """Return the old statements that now stand in a new `if`, `try` or the like."""
    if wrapper.is_function or any(_header(wrapper) == _header(old) for old in statements):
        return []
    inside = set()
    for node in wrapper.walk():
        if node.is_block:
            inside.update(_keys(node.children))
    return [statement for statement in statements if _key(statement) in inside]


def _pair_up(old: Sequence[Node], new: Sequence[Node]) -> dict[Node, Node]:
    """Return the new version of each old statement that has one. The most alike pair first."""
    if len(old) == len(new) == 1:
        return {old[0]: new[0]}
    scored = []
    for one in old:
        for other in new:
            scored.append((similarity(one, other), one, other))
    scored.sort(key=lambda row: row[0], reverse=True)
    partners: dict[Node, Node] = {}
    for score, one, other in scored:
        if score >= _LEAST_SIMILARITY and one not in partners and other not in partners.values():
            partners[one] = other
    return partners


def _is_same(old: Node, new: Node) -> bool:
    if old.text == new.text:
        return True
    is_short = old.end_line - old.line <= 10 * _LONG
    return is_short and old.tokens == new.tokens


def _header(node: Node) -> list[tuple[str, ...]]:
    """Return the parts of a statement that come before its first block."""
    parts = []
    for part in node.children:
        if part.is_block:
            break
        parts.append(part.tokens)
    return parts


def _keys(nodes: Sequence[Node]) -> list[str]:
    return list(map(_key, nodes))


def _key(node: Node) -> str:
    """Return a node's text without spaces. This is much quicker than its tokens."""
    return "".join(node.text.split())
