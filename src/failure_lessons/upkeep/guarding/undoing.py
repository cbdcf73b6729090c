"""Whether a change to one routine undoes what a fix did to it.

Four versions are compared: the fixed and the broken one, which may be years old, and those before
and after the change. All four go by the names that the variables had before the change.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from failure_lessons.code.statements.model import Body, Tokens, is_string
from failure_lessons.upkeep.guarding.likeness import (
    counted,
    named_as,
    ratio,
    token_edits,
    tokens_in,
    unworded,
)

#: The tokens with which code decides something, and so could guard against a bug.
DECIDING = frozenset(
    {"if", "unless", "while", "match", "switch", "and", "or", "&&", "||", "?", "??", "?."}
    | {"assert", "raise", "throw", "==", "!=", "===", "!==", "<=", ">="}
)
#: These guard code that they do not name.
_ENCLOSING = frozenset({"try", "except", "catch", "rescue", "finally", "with", "defer", "@"})
_FILLER = frozenset({"=", ":=", "(", ")", ",", ":", "return", "const", "let", "var"})
_REPORTS = re.compile(r"(?i)(?:self\.|this\.)?_?(?:e?print\w*|log(?:ger|ging)?|console|fmt)[.(!]")
_SAME_STATEMENT = 0.7


class Undoing:
    def __init__(self, fixed: Body, broken: Body, before: Body, after: Body) -> None:
        self._fixed = named_as(fixed, before)
        self._broken = named_as(named_as(broken, fixed), before)
        self._before, self._after = before, named_as(after, before)
        self._was, self._is = counted(before), counted(self._after)
        self._lost, self._gained = self._was - self._is, self._is - self._was
        fixed_has, broken_has = counted(self._fixed), counted(self._broken)
        self._all_good, self._all_bad = fixed_has - broken_has, broken_has - fixed_has
        self._since = self._was - fixed_has
        declared = {
            s.tokens for b in (self._fixed, self._broken) for s in b.statements if s.declares
        }
        #: Whether the fix did more here than change imports and the signature.
        self.matters = bool((self._all_good + self._all_bad).keys() - declared)
        #: The statements that the fix brought, and those that it took away.
        self.good, self._bad = (
            Counter({t: n for t, n in own.items() if not (self.matters and t in declared)})
            for own in (self._all_good, self._all_bad)
        )
        self._reordered = not self.good and not self._bad
        self.matters |= self._reordered and _order(self._fixed) != _order(self._broken)
        self.locals = before.locals | self._after.locals | self._fixed.locals

    @cached_property
    def stands(self) -> bool:
        """Whether the fix can be seen before the change."""
        if self._reordered:
            return bool((_order(self._fixed) - _order(self._broken)) & _order(self._before))
        return bool(self._standing) if self.good else bool(self._absent)

    @cached_property
    def begun(self) -> bool:
        """Whether any of it is undone."""
        return bool(self._returned) or any(now in self._lost for now in self._standing.values())

    @cached_property
    def complete(self) -> bool:
        """Whether all of it is undone, with nothing else done that could make up for that."""
        if _tokens(self._after) == _tokens(self._broken):
            return _tokens(self._before) != _tokens(self._broken)
        return self.stands and self._is_undone() and not self._is_made_up_for()

    @property
    def line(self) -> int:
        """Where the old code is back, or else where the fix was."""
        after = self._after.statements
        differing = (new for old, new in zip(self._before.statements, after, strict=False))
        pairs = zip(differing, self._before.statements, strict=False)
        back = [s for s in after if s.tokens in self._returned.values() and not s.declares]
        gone = [n for n, s in enumerate(self._before.statements) if s.tokens in self._taken_out]
        following = self._before.statements[gone[-1] + 1 :] if gone else ()
        kept = (s for old in following if old.tokens in self._is for s in after if s[0] == old[0])
        first = (new for new, old in pairs if new.tokens != old.tokens)
        return next((s.line for found in (back, kept, first, after) for s in found), 1)

    @cached_property
    def own_tokens(self) -> frozenset[str]:
        """What the fix says, and the broken code does not."""
        added = tokens_in(self._all_good) - tokens_in(self._all_bad)
        return frozenset(added.keys() - _FILLER - self.locals - {"."})

    @cached_property
    def _standing(self) -> dict[Tokens, Tokens]:
        """Each statement of the fix that is still there, and how it reads by now."""
        broken, found = counted(self._broken), {}
        for good in self._all_good:
            if self._was[good] > broken[good]:
                found[good] = good
            elif later := self._since.keys() - self._all_bad.keys():
                score, now = max((ratio(unworded(good), unworded(t)), t) for t in later)
                found |= {good: now} if score >= _SAME_STATEMENT else {}
        return found

    @cached_property
    def _taken_out(self) -> Counter[Tokens]:
        return self._lost & Counter({now: self._all_good[t] for t, now in self._standing.items()})

    @cached_property
    def _absent(self) -> list[Tokens]:
        broken = counted(self._broken)
        return [bad for bad in self._bad if self._was[bad] < broken[bad]]

    @cached_property
    def _returned(self) -> dict[Tokens, Tokens]:
        """Each statement of the broken code that is back, and how it reads now."""
        return {
            bad: new for bad in self._all_bad for new in self._gained if self._is_back(bad, new)
        }

    def _is_back(self, bad: Tokens, new: Tokens) -> bool:
        if new == bad or unworded(new) == unworded(bad) not in map(unworded, self._all_good):
            return True
        # The statement has drifted, and the change does to it what the patch did then.
        return any(
            now != good and token_edits(now, new) == token_edits(good, bad)
            for good, now in self._standing.items()
            if now in self._lost
        )

    def _is_undone(self) -> bool:
        if self._reordered:
            fixed, broken, before, after = map(
                _order, (self._fixed, self._broken, self._before, self._after)
            )
            is_back = not (broken - fixed) - (after - before)
            return is_back and not ((fixed - broken) & before) - (before - after)
        if any(bad not in self._returned for bad in self._absent):
            return False
        if not self.good:  # the same statement is another matter in another place
            places = _order(self._broken) & (_order(self._after) - _order(self._before))
            return any(tokens in self._bad for pair in places for tokens in pair)
        standing = {good: now for good, now in self._standing.items() if good in self.good}
        return (
            2 * len(standing) >= len(self.good)
            and bool(self._absent or not self._bad)
            and all(
                self._lost[now] >= min(self.good[t], self._was[now]) for t, now in standing.items()
            )
        )

    def _is_made_up_for(self) -> bool:
        """Whether the rest of the change may do the fix's work, or do away with the need."""
        back = Counter({new: self._all_bad[bad] for bad, new in self._returned.items()})
        gained, lost = _acting(self._gained - back), _acting(self._lost - self._taken_out)
        extra, missing = tokens_in(gained) - tokens_in(lost), tokens_in(lost) - tokens_in(gained)
        signature = {s.tokens for s in self._before.statements if s.declares}
        rest = Counter(
            {t: n for t, n in (self._was - self._taken_out).items() if t not in signature}
        )
        if 3 * missing.total() > tokens_in(rest + back).total() or _ENCLOSING & extra.keys():
            return True
        subjects = self._subjects(gained)
        return any(
            token in extra and (token in DECIDING or token in self.own_tokens or is_called)
            for tokens in gained
            if subjects.intersection(tokens) or not subjects or _is_bare_call(tokens)
            for token, is_called in _with_calls(tokens)
        ) or any(
            token in missing and not (token in _FILLER or token in self.locals or _is_value(token))
            for tokens in lost
            if subjects.intersection(tokens)
            for token in tokens
        )

    def _subjects(self, gained: Counter[Tokens]) -> set[str]:
        """The variables that the fix is about, and those that the change derives from them."""
        said = tokens_in(self._all_good + self._all_bad + self._taken_out).keys()
        names = said & self.locals or {t for t in said - DECIDING - _FILLER if t.isidentifier()}
        return names.union(*(self.locals & set(t) for t in gained if names.intersection(t)))


def _tokens(body: Body) -> list[Tokens]:
    return [statement.tokens for statement in body.statements]


def _order(body: Body) -> Counter[tuple[Tokens, Tokens]]:
    return Counter(pairwise([(), *_tokens(body), ()]))


def _acting(statements: Counter[Tokens]) -> Counter[Tokens]:
    """Without those that only print or log."""
    return Counter({t: n for t, n in statements.items() if not _REPORTS.match("".join(t[:4]))})


def _with_calls(tokens: Tokens) -> Iterator[tuple[str, bool]]:
    return ((t, after in ("(", "!") and t.isidentifier()) for t, after in pairwise((*tokens, "")))


def _is_bare_call(tokens: Tokens) -> bool:
    return tokens[-2:] == ("(", ")") and not _FILLER.intersection(tokens[:-2])


def _is_value(token: str) -> bool:
    return is_string(token) or token[0].isdigit()
