"""Compare statements and routines, seeing through renamed variables and reworded messages.

A statement is a tuple of tokens, such as ``("return", "total", "/", "count")``. Most comparisons
are arithmetic on counters of them: ``new - old`` is what came, and ``new & old`` what both have.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from failure_lessons.languages.statements import ELSE, END, Body, Routine, Tokens, is_string
from failure_lessons.matching import SequenceMatcher

#: A statement, and the one that follows it.
Neighbours = tuple[Tokens, Tokens]
#: Stands for the neighbour that the first and the last statement of a routine lack.
NO_STATEMENT: Tokens = ()
#: Stands for any variable in a shape.
ANY_VARIABLE = "_"

#: The share of their tokens that two routines must have in common to count as the same one.
_SAME_ROUTINE = 0.7


@dataclass(frozen=True)
class StatementDiff:
    """The statements that an edit adds to a routine and removes from it, whatever their order."""

    added: Counter[Tokens]
    removed: Counter[Tokens]

    @classmethod
    def between(cls, old: Counter[Tokens], new: Counter[Tokens]) -> StatementDiff:
        """Return what leads from one set of statements to another."""
        return cls(added=new - old, removed=old - new)

    @property
    def changed(self) -> Counter[Tokens]:
        """The added and the removed statements together."""
        return self.added + self.removed

    def without(self, statements: Collection[Tokens]) -> StatementDiff:
        """Return the diff with some statements left out of both sides."""
        return StatementDiff(without(self.added, statements), without(self.removed, statements))


def body_of(routine: Routine | None) -> Body:
    """Return a routine's body. One that does not exist has an empty body."""
    if routine is None:
        return Body()
    return routine.body


def list_statements(body: Body) -> list[Tokens]:
    """Return the statements in order, with the marks for where each block ends."""
    return [statement.tokens for statement in body.statements]


def count_statements(body: Body) -> Counter[Tokens]:
    """Return how often each statement occurs, without the marks for where each block ends."""
    return without(Counter(list_statements(body)), (END, ELSE))


def count_neighbours(body: Body) -> Counter[Neighbours]:
    """Return each statement with the one after it. These pairs change when a statement moves."""
    return Counter(pairwise([NO_STATEMENT, *list_statements(body), NO_STATEMENT]))


def count_tokens(statements: Counter[Tokens]) -> Counter[str]:
    """Return how often each token occurs in these statements."""
    tokens: Counter[str] = Counter()
    for statement in statements.elements():
        tokens.update(statement)
    return tokens


def statements_in(pairs: Iterable[Neighbours]) -> set[Tokens]:
    """Return every statement that is one of a pair."""
    return set[Tokens]().union(*pairs)


def declarations_in(body: Body) -> set[Tokens]:
    """Return the imports and signatures."""
    return {statement.tokens for statement in body.statements if statement.declares}


def without(statements: Counter[Tokens], unwanted: Collection[Tokens]) -> Counter[Tokens]:
    """Return a copy with every occurrence of the unwanted statements left out."""
    kept = statements.copy()
    for statement in unwanted:
        kept.pop(statement, None)
    return kept


def blank_messages(statement: Tokens) -> Tokens:
    """Return ``fail("")`` for ``fail("no values")``. A one-word string may be a key, and stays."""
    tokens = []
    for token in statement:
        if is_string(token) and " " in token:
            tokens.append('""')
        else:
            tokens.append(token)
    return tuple(tokens)


def shape(statement: Tokens, variables: Collection[str]) -> Tokens:
    """Return a statement without its variables' names and its messages: ``check(_, "")``."""
    return blank_messages(_rename(statement, dict.fromkeys(variables, ANY_VARIABLE)))


def count_shapes(statements: Counter[Tokens], variables: Collection[str]) -> Counter[Tokens]:
    """Return how often each shape occurs in these statements."""
    shapes: Counter[Tokens] = Counter()
    for statement, count in statements.items():
        shapes[shape(statement, variables)] += count
    return shapes


def shapes_in(body: Body) -> Counter[Tokens]:
    """Return the shapes of a routine. They can be compared with those of any other routine."""
    return count_shapes(count_statements(body), body.locals)


def statement_similarity(one: Tokens, other: Tokens) -> float:
    """Return how alike two statements are, from 0 to 1, whatever their messages say."""
    return SequenceMatcher(blank_messages(one), blank_messages(other)).ratio()


def token_edits(old: Tokens, new: Tokens) -> list[tuple[Tokens, Tokens]]:
    """Return each run of tokens that was replaced, with its replacement.

    From ``a < b`` to ``a <= b`` that is ``<`` and ``<=``, just as from ``x < 9`` to ``x <= 9``.
    """
    edits = []
    opcodes = SequenceMatcher(old, new).get_opcodes()
    for tag, old_start, old_end, new_start, new_end in opcodes:
        if tag != "equal":
            edits.append((old[old_start:old_end], new[new_start:new_end]))
    return edits


def most_similar(models: Sequence[Body], candidates: Iterable[Routine]) -> Routine | None:
    """Return the candidate that is one of the models under another name or in another place."""
    model_tokens = [count_tokens(shapes_in(model)) for model in models]
    best = None
    best_score = 0.0
    for candidate in candidates:
        tokens = count_tokens(shapes_in(candidate.body))
        for model in model_tokens:
            score = _share_in_common(tokens, model)
            if score >= _SAME_ROUTINE and score > best_score:
                best, best_score = candidate, score
    return best


def _share_in_common(one: Counter[str], other: Counter[str]) -> float:
    total = one.total() + other.total()
    if total == 0:
        return 0
    return 2 * (one & other).total() / total


def with_names_of(model: Body, body: Body) -> Body:
    """Return `body` with the names that `model` gives to the same variables.

    If the model has ``total = sum(values)`` and the body ``n = sum(values)``, then every ``n`` in
    the body becomes ``total``.
    """
    new_names: dict[str, str] = {}
    for (name, model_name), _ in _count_name_matches(model, body).most_common():
        if name not in new_names and model_name not in new_names.values():
            new_names[name] = model_name
    if not new_names:
        return body

    statements = []
    for statement in body.statements:
        statements.append(statement._replace(tokens=_rename(statement.tokens, new_names)))
    variables = frozenset(new_names.get(name, name) for name in body.locals)
    return Body(tuple(statements), variables)


def _count_name_matches(model: Body, body: Body) -> Counter[tuple[str, str]]:
    """Count how often a name that only `body` has stands where `model` has a name of its own."""
    names = body.locals - model.locals
    model_names = model.locals - body.locals
    matches: Counter[tuple[str, str]] = Counter()
    if not names or not model_names:
        return matches

    statements = list_statements(body)
    model_statements = list_statements(model)
    shapes = [shape(statement, names) for statement in statements]
    model_shapes = [shape(statement, model_names) for statement in model_statements]
    matcher = SequenceMatcher(shapes, model_shapes, autojunk=False)
    for start, model_start, size in matcher.get_matching_blocks():
        for offset in range(size):
            statement = statements[start + offset]
            model_statement = model_statements[model_start + offset]
            for name, model_name in zip(statement, model_statement, strict=True):
                if name in names and model_name in model_names:
                    matches[name, model_name] += 1
    return matches


def _rename(statement: Tokens, new_names: Mapping[str, str]) -> Tokens:
    """Rename variables. The ``size`` in ``box.size`` or in ``draw(size=1)`` is not one."""
    is_signature = "def" in statement[:2]
    padded = ("", *statement, "")
    tokens = []
    for previous, token, following in zip(padded, statement, padded[2:], strict=False):
        is_attribute = previous == "."
        is_keyword_argument = previous in ("(", ",") and following == "=" and not is_signature
        if is_attribute or is_keyword_argument:
            tokens.append(token)
        else:
            tokens.append(new_names.get(token, token))
    return tuple(tokens)
