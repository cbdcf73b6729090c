"""Generalise the code that a fix replaced or removed.

What the fix took away is the mistake, and stays in every shape. What it kept was only an operand,
and may be a hole: from `order.unit.lower()` to `canonical(order.unit)` gives `$UNIT.lower()`.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from failure_lessons.siblings import names
from failure_lessons.siblings.checks import is_assigned_from, is_checked, needed_wording
from failure_lessons.siblings.edits import Replacement, find_within
from failure_lessons.siblings.mistake import Mistake, quoted
from failure_lessons.siblings.ranking import context_of
from failure_lessons.siblings.shapes import Fit, Likeness, Shape
from failure_lessons.syntax.tree import Node

#: A name of several words, or a long one, means the same thing wherever it stands.
_DISTINCT_WORD = re.compile(r"_*[A-Za-z0-9]+_\w+|\w*[a-z][A-Z]\w*|\w{9,}")
#: So does a string or a global name, if it is all that the fix changed.
_KEY = re.compile(r"\w[\w-]{2,}")
_PUNCTUATION = frozenset("()[]{}.:=\"'`")
_CONDITIONS = frozenset({"and", "or", "&&", "||", "if", "?"})


def mistake_in_replacement(edit: Replacement) -> Mistake:
    """Return what to look for, given code that the fix changed."""
    old, new = edit.old, edit.new
    same = _smallest_telling(old)
    if wrong := _wrong_variables(edit):
        shapes = _shapes_with_variables(same, wrong)
    else:
        shapes = list(_shapes(edit, same))

    remedy = "removed"
    if new is not None:
        remedy = f"changed to {quoted(_with_new_code(same.root, old, new))}"
    return Mistake(
        example=same.root,
        shapes=shapes,
        is_mended=partial(_is_mended, edit),
        remedy=remedy,
        word=_replaced_word(edit),
        could_take_fix=partial(_could_take_fix, edit),
    )


def only_adds_a_condition(edit: Replacement) -> bool:
    """Return whether the fix kept the code, and put a test or a fallback beside it."""
    if edit.new is None or find_within(edit.old, edit.new) is None:
        return False
    return any(leaf.text in _CONDITIONS for leaf in _added_leaves(edit.old, edit.new))


def _could_take_fix(edit: Replacement, statement: Node) -> bool:
    """Return whether a statement has what the fix removed, or else lacks what it added."""
    old, new = edit.old, edit.new
    removed = set(old.tokens) - _PUNCTUATION
    if new is None:
        return removed <= set(statement.tokens)
    removed -= set(new.tokens)
    added = _added_leaves(old, new)
    if not added:  # the fix rearranged the code, and shared words say nothing of their order
        return False
    if removed:
        return removed <= set(statement.tokens)
    return added[0].token not in statement.tokens


def _smallest_telling(old: Node) -> Shape:
    """Return the shape of the least code around an edit that says something."""
    node = old
    while True:
        shape = Shape.same_as(node)
        parent = node.parent
        is_callee = parent and names.is_call(parent) and names.callee_of(parent) is node
        if parent is None or parent.is_block or (shape.is_telling and not is_callee):
            return shape
        node = parent


def _wrong_variables(edit: Replacement) -> list[Node]:
    """Return the variables that the fix put something else in place of, if that is all it did."""
    old, new = edit.old, edit.new
    if new is None or names.is_receiver(old) or old.text == "_":
        return []
    if names.is_variable(old) and old.text not in new.tokens:
        return [old]
    if len(old.tokens) != len(new.tokens):
        return []
    leaves = [node for node in old.walk() if not node.children]
    changed = [leaf for leaf, token in zip(leaves, new.tokens, strict=True) if leaf.token != token]
    if all(names.is_variable(leaf) and leaf.text not in new.tokens for leaf in changed):
        return changed
    return []


def _shapes_with_variables(same: Shape, wrong: Sequence[Node]) -> list[Shape]:
    """Return the shapes of a mistake that lies in which variable is used."""
    shapes = [Shape(same.root, same.holes - set(wrong), Likeness.SAME)]
    for variable in wrong:
        shapes.append(Shape(variable, frozenset(), Likeness.SIMILAR))
    return shapes


def _shapes(edit: Replacement, same: Shape) -> Iterator[Shape]:
    old, root = edit.old, same.root
    if root.is_function:
        parameters = root.field("parameters")
        if parameters and parameters.holds(old):
            yield same  # other classes may have the same method
        return
    if names.is_bare_condition(old):
        yield Shape(root, same.holes, Likeness.FAINT)
        return
    if _is_only_a_frame(edit, same):
        return
    if same.is_telling:
        yield same
    similar = Shape.of(root, partial(_is_operand, edit), Likeness.SIMILAR)
    if similar.is_telling and similar.names:
        yield similar
    elif old.children and (similar.is_telling or any(map(names.is_literal, similar.holes))):
        yield Shape(root, similar.holes, Likeness.FAINT)

    for call in _removed_calls(edit):
        callee = names.callee_of(call)
        if callee.children:
            yield Shape.of(callee, _is_data, Likeness.NAME)
    if names.is_label(old) and old.parent and names.is_member(old.parent):
        yield Shape.of(old.parent, partial(_is_operand, edit), Likeness.NAME)

    if names.is_variable(old) and not names.is_receiver(old):
        yield Shape(old, frozenset(), Likeness.NAME)
    elif old.children and not Shape.same_as(old).is_telling and not names.is_argument_list(old):
        yield Shape.of(old, names.is_variable, Likeness.FAINT)


def _is_only_a_frame(edit: Replacement, shape: Shape) -> bool:
    """Return whether a shape is a loop or the like, whose mistake lay in the body that it lacks."""
    has_body = any(hole.is_block and edit.old.holds(hole) for hole in shape.holes)
    if not has_body or names.is_handler(shape.root):
        return False
    if edit.new is None:
        return not shape.names
    return all(leaf.token in edit.new.tokens for leaf in shape.leaves)


def _is_operand(edit: Replacement, node: Node) -> bool:
    """Return whether a part of the broken code is only what the mistake was made with."""
    if names.is_variable(node):
        return True
    parent = node.parent
    assert parent is not None
    if names.is_label(node) or names.is_argument_list(node):
        return False
    if names.is_call(parent) and node is names.callee_of(parent):
        return False
    is_owner = names.is_member(parent) or names.is_call(parent) or "scoped" in parent.kind
    if is_owner and node is parent.named_children[0] and not _starts_with_variable(node):
        return False  # a module or a class, as in `yaml.load`
    if node.is_string and " " in node.text and edit.old is not node:
        return True  # a message or a query, whose words are its own
    if node.holds(edit.old):
        return False
    if not edit.old.holds(node):
        return True
    return edit.new is not None and find_within(node, edit.new) is not None


def _is_data(node: Node) -> bool:
    return not names.is_label(node) and _starts_with_variable(node)


def _starts_with_variable(node: Node) -> bool:
    while node.named_children and not (names.is_variable(node) or node.is_string):
        node = node.named_children[0]
    return names.is_variable(node) or node.is_string


def _removed_calls(edit: Replacement) -> list[Node]:
    """Return the calls in the old code to functions that the new code does not call."""
    if edit.new is None:
        return []
    calls = []
    for node in edit.old.walk(into_blocks=False):
        if names.is_call(node) and names.callee_of(node).tokens[-1] not in edit.new.tokens:
            calls.append(node)
    return calls


def _replaced_word(edit: Replacement) -> str | None:
    """Return the one distinct name that the fix took away, if it took away just one."""
    if edit.new is None:
        return None
    words = []
    for leaf in edit.old.walk(into_blocks=False):
        if leaf.children or leaf.token in edit.new.tokens or names.is_variable(leaf):
            continue
        word = leaf.text.strip("\"'")
        is_key = leaf is edit.old and leaf.is_string and _KEY.fullmatch(word)
        is_distinct = (leaf.is_name or leaf.is_string) and _DISTINCT_WORD.fullmatch(word)
        is_only_loss = set(edit.old.tokens) - set(edit.new.tokens) - _PUNCTUATION == {word}
        is_global = leaf.is_name and not names.is_label(leaf) and _KEY.fullmatch(word)
        if is_key or is_distinct or (is_global and is_only_loss):
            words.append(word)
    if len(words) != 1:
        return None
    return words[0]


def _with_new_code(root: Node, old: Node, new: Node) -> str:
    """Return the text of `root` as the fix left it."""
    start = old.span.start - root.span.start
    return root.text[:start] + new.text + root.text[start + len(old.text) :]


def _is_mended(edit: Replacement, fit: Fit) -> bool:
    """Return whether a place that fits also has what the fix added."""
    old, new = edit.old, edit.new
    place = fit.get(old)
    if new is None or place is None:
        return False
    added = _added_leaves(old, new)
    kept = find_within(old, new)
    if kept is None:
        return _has_added_part(old, new, place, added)
    if not added:
        return False

    # The fix wrapped the code, so the same wrapper may stand around this place.
    around = place
    for ancestor in kept.ancestors():
        if new.holds(ancestor) and around.parent and not around.parent.is_block:
            around = around.parent
    if added[0].token in around.tokens:
        return True
    if added[0].is_name and is_assigned_from(place, added[0].token):
        return True
    if not any(leaf.text in _CONDITIONS for leaf in added):
        return False
    # It added a condition. The place may test the same variable in another way.
    tested = {leaf.text for leaf in added}
    for own, other in fit.items():
        if own.text not in tested or not names.is_variable(own):
            continue
        condition = [leaf for leaf in new.walk() if not kept.holds(leaf)]
        if is_checked(other, place, needed_wording(own, old, condition)):
            return True
    return False


def _has_added_part(old: Node, new: Node, place: Node, added: list[Node]) -> bool:
    """Return whether a place has the argument, or the like, that the fix put in."""
    if len(new.named_children) > len(old.named_children) and old.kind == new.kind:
        is_keyword = any(leaf.parent and leaf.parent.kind == "keyword_argument" for leaf in added)
        if not is_keyword and names.is_argument_list(old):
            return len(place.named_children) >= len(new.named_children)
    only_adds = not Counter(old.tokens) - Counter(new.tokens)
    if only_adds and added:
        return added[0].token in place.tokens
    return place.tokens == new.tokens or context_of(place).tokens == context_of(new).tokens


def _added_leaves(old: Node, new: Node) -> list[Node]:
    """Return the tokens that the fix added: conditions, then names of functions, then the rest."""
    extra = Counter(new.tokens) - Counter(old.tokens)
    added = []
    for leaf in new.walk():
        if not leaf.children and leaf.token in extra and leaf.text not in _PUNCTUATION:
            added.append(leaf)
    added.sort(key=lambda leaf: (leaf.text not in _CONDITIONS, not names.is_label(leaf)))
    return added
