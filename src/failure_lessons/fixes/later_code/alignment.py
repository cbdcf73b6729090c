"""Tell which lines of two versions of a routine are the same statement, and what was renamed."""

from __future__ import annotations

import keyword
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from failure_lessons.languages.logical_lines import CodeLine, is_name, names_in
from failure_lessons.languages.statements import Tokens
from failure_lessons.matching import SequenceMatcher

#: Two lines that are less alike than this are different statements.
_LEAST_LIKENESS = 0.45
#: Of two lines that fit equally well, the one at the same depth is taken.
_SAME_DEPTH_BONUS = 0.05
#: Longer runs of differing lines are not compared line by line.
_MOST_COMPARISONS = 40_000


def likeness(one: Iterable[str], other: Iterable[str]) -> float:
    """Return the share of their tokens that two pieces of code have in common, from 0 to 1."""
    first, second = Counter(one), Counter(other)
    return 2 * (first & second).total() / (first.total() + second.total() or 1)


def routine_likeness(one: Sequence[CodeLine], other: Sequence[CodeLine]) -> float:
    """Return how alike two routines are, going by their words but not by their own names."""
    return likeness(_words(one), _words(other))


def _words(routine: Sequence[CodeLine]) -> list[str]:
    words = []
    for line in routine:
        own_name = line.routine.rpartition(".")[2]
        for token in line.tokens:
            is_word = token[0].isalnum() or token[0] in '_"'
            if is_word and token != own_name and not keyword.iskeyword(token):
                words.append(token)
    return words


def depth_of(line: CodeLine, routine: Sequence[CodeLine]) -> int:
    """Return how far a line is indented within its routine."""
    return line.level - routine[0].level


def align(old: Sequence[CodeLine], new: Sequence[CodeLine]) -> dict[int, int]:
    """Return the index in `new` of each line of `old` that is still there, in order."""
    matcher = SequenceMatcher(_keys(old), _keys(new), autojunk=False)
    unshared = _variable_names(old) ^ _variable_names(new)
    pairs: dict[int, int] = {}
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        old_range, new_range = range(old_start, old_end), range(new_start, new_end)
        if tag == "equal":
            pairs.update(zip(old_range, new_range, strict=True))
        elif len(old_range) * len(new_range) <= _MOST_COMPARISONS:
            pairs.update(_best_pairs(old, new, old_range, new_range, unshared))
    return pairs


def _keys(routine: Sequence[CodeLine]) -> list[tuple[int, Tokens, Tokens]]:
    keys = []
    for line in routine:
        keys.append((depth_of(line, routine), line.tokens, line.closes))
    return keys


def _variable_names(routine: Sequence[CodeLine]) -> set[str]:
    names: set[str] = set()
    for line in routine:
        names.update(filter(is_name, line.tokens))
    return names - set(keyword.kwlist)


def _best_pairs(
    old: Sequence[CodeLine],
    new: Sequence[CodeLine],
    old_range: range,
    new_range: range,
    unshared: Collection[str],
) -> Iterable[tuple[int, int]]:
    """Return the pairs, in order, whose likeness adds up to the most."""
    nothing: tuple[float, tuple[tuple[int, int], ...]] = (0, ())
    # Each cell holds the best total, and its pairs, for the lines up to there.
    above = [nothing] * (len(new_range) + 1)
    for old_index in old_range:
        row = [nothing]
        for column, new_index in enumerate(new_range):
            best = max(above[column + 1], row[column])
            score = _line_likeness(old[old_index], new[new_index], unshared)
            if score >= _LEAST_LIKENESS:
                if depth_of(old[old_index], old) == depth_of(new[new_index], new):
                    score += _SAME_DEPTH_BONUS
                total, pairs = above[column]
                best = max(best, (total + score**2, (*pairs, (old_index, new_index))))
            row.append(best)
        above = row
    return above[-1][1]


def _line_likeness(one: CodeLine, other: CodeLine, unshared: Collection[str]) -> float:
    """Return how alike two lines are. Names that may have been renamed count as half the same."""
    if _role(one) != _role(other):
        return 0
    first, second = one.tokens + one.closes, other.tokens + other.closes
    masked = likeness(_masked(first, unshared), _masked(second, unshared))
    return (likeness(first, second) + masked) / 2


def _role(line: CodeLine) -> tuple[bool, bool]:
    """Return whether a line closes a block, and whether it opens one in Python."""
    return line.tokens[0] in ")]}", line.tokens[-1] == ":"


def _masked(tokens: Tokens, names: Collection[str]) -> list[str]:
    kept = [token for token in tokens if token not in names]
    return kept + ["_"] * (len(tokens) - len(kept))


def renames(
    old: Sequence[CodeLine], new: Sequence[CodeLine], pairs: Iterable[tuple[int, int]]
) -> dict[str, str]:
    """Return the new name for each name that was replaced by another in the paired lines."""
    vanished = _variable_names(old) - _variable_names(new)
    appeared = _variable_names(new) - names_in(old) - {"self", "this"}
    votes: Counter[tuple[str, str]] = Counter()
    for old_index, new_index in pairs:
        before, after = old[old_index].tokens, new[new_index].tokens
        matcher = SequenceMatcher(before, after, autojunk=False)
        for tag, start, end, new_start, new_end in matcher.get_opcodes():
            if tag != "replace" or end - start != 1 or before[start] not in vanished:
                continue
            # A parameter may have gained a type as well: `values` became `numbers: list`.
            is_alone = new_end - new_start == 1 or after[new_start + 1] == ":"
            if is_alone and after[new_start] in appeared:
                votes[before[start], after[new_start]] += 1
    names: dict[str, str] = {}
    for (old_name, new_name), _ in votes.most_common():
        if new_name not in names.values():
            names.setdefault(old_name, new_name)
    return names
