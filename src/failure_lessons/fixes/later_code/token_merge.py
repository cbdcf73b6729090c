"""Undo a fix within one statement that has been edited since, token by token.

with the fix:   nick_id(Identifier(nick), create=True)
without it:     nick_id(Identifier(nick))
today:          nick_id(nick, create=True)
the result:     nick_id(nick)
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from failure_lessons.languages.logical_lines import CodeLine
from failure_lessons.languages.statements import Tokens
from failure_lessons.matching import SequenceMatcher

#: A statement that has gained one of these has gained a case of its own, which is later code.
_BRANCHING = frozenset(("if", "else", "or", "and", "?", "??", "||", "&&"))


@dataclass(frozen=True)
class MergedLine:
    """Today's statement with the fix taken out."""

    text: str
    #: The fix's own tokens were all there, and nothing else was changed.
    is_exact: bool


def is_same_statement(one: CodeLine, other: CodeLine) -> bool:
    """Return whether two lines differ at most in their formatting."""
    if one.tokens == other.tokens:
        return True
    # A formatter puts parentheses around what it wraps.
    is_wrapped = "\n" in one.text.rstrip() + other.text.rstrip()
    return is_wrapped and _without_parentheses(one.tokens) == _without_parentheses(other.tokens)


def _without_parentheses(tokens: Tokens) -> list[str]:
    return [token for token in tokens if token not in ("(", ")")]


def has_later_branch(fixed: Tokens, today: Tokens) -> bool:
    """Return whether today's code has a condition that the fix's code lacks."""
    return not _BRANCHING.isdisjoint(Counter(today) - Counter(fixed))


def merge_line(fixed: CodeLine, broken: CodeLine, today: CodeLine) -> MergedLine | None:
    """Return today's line with the fix undone; None if that would take later code along."""
    whole = _replaced(today, 0, len(today.tokens), broken.source(0, len(broken.tokens)))
    if is_same_statement(fixed, today):
        return MergedLine(whole, is_exact=True)
    if merged := _merge_tokens(fixed, broken, today):
        return merged
    if has_later_branch(fixed.tokens, today.tokens):
        return None
    return MergedLine(whole, is_exact=False)


def _merge_tokens(fixed: CodeLine, broken: CodeLine, today: CodeLine) -> MergedLine | None:
    """Make each change from `fixed` to `broken` at the matching tokens of `today`."""
    places = _matching_tokens(fixed.tokens, today.tokens)
    matcher = SequenceMatcher(fixed.tokens, broken.tokens, autojunk=False)
    text = today.text
    is_exact = True
    limit = len(today.tokens)
    # From the right, so that no edit moves the place of the next.
    for tag, start, end, old_start, old_end in reversed(matcher.get_opcodes()):
        if tag == "equal":
            continue
        own = fixed.tokens[start:end]
        place = _place_of(start, end, places)
        if place is None or place[1] > limit:
            return None
        first, last = place
        found = today.tokens[first:last]
        if has_later_branch(own, found) or len(found) > 2 * len(own) + 4:
            return None
        if found != own or not _is_balanced(own):
            is_exact = False
        old_text = broken.source(old_start, old_end)
        if first == last:
            position = today.spans[max(first - 1, 0)][min(first, 1)]
            text = f"{text[:position]}{_spaced(old_text, first)}{text[position:]}"
        else:
            text = text[: today.spans[first][0]] + old_text + text[today.spans[last - 1][1] :]
        limit = first
    if _bracket_balance(text) != _bracket_balance(today.text):
        return None
    return MergedLine(text, is_exact)


def _spaced(text: str, index: int) -> str:
    """Return text to insert before a token, with the spaces that keep it from its neighbours."""
    if index == 0:
        return f"{text} "
    return f" {text} "


def _matching_tokens(fixed: Tokens, today: Tokens) -> dict[int, int]:
    """Return the index in `today` of each token that is still there, and of the two ends."""
    places = {-1: -1, len(fixed): len(today)}
    for start, new_start, size in SequenceMatcher(
        fixed, today, autojunk=False
    ).get_matching_blocks():
        for offset in range(size):
            places[start + offset] = new_start + offset
    return places


def _place_of(start: int, end: int, places: dict[int, int]) -> tuple[int, int] | None:
    """Return where a run of tokens is today: by its own ends, or else by its neighbours."""
    first = last = None
    if start < end and start in places:
        first = places[start]
    elif start - 1 in places:
        first = places[start - 1] + 1
    if start == end:
        last = first
    elif end - 1 in places:
        last = places[end - 1] + 1
    elif end in places:
        last = places[end]
    if first is None or last is None:
        return None
    return first, last


def _replaced(line: CodeLine, first: int, end: int, text: str) -> str:
    return line.text[: line.spans[first][0]] + text + line.text[line.spans[end - 1][1] :]


def _is_balanced(tokens: Tokens) -> bool:
    single_characters = [token for token in tokens if len(token) == 1]
    return _bracket_balance("".join(single_characters)) == 0


def _bracket_balance(text: str) -> int:
    return sum(map(text.count, "([{")) - sum(map(text.count, ")]}"))
