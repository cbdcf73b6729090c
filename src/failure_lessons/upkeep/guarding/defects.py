"""Whether a change puts a lesson's defect back."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from failure_lessons.code.statements import is_code
from failure_lessons.code.statements.model import Body, Tokens
from failure_lessons.upkeep.guarding.difference import Difference
from failure_lessons.upkeep.guarding.likeness import shape, shapes, tokens_in
from failure_lessons.upkeep.guarding.patches import FilePatch
from failure_lessons.upkeep.guarding.sites import Site, sites
from failure_lessons.upkeep.guarding.undoing import DECIDING, Undoing

_WORD = re.compile(rb"\w+")


class Return(NamedTuple):
    path: str
    line: int
    #: Otherwise part of the fix is undone, or something else may now do its work.
    certain: bool


class Defects:
    def __init__(self, difference: Difference) -> None:
        self._difference = difference

    def may_return(self, patch: Sequence[FilePatch]) -> bool:
        """A quick look, which spares most patches a parse."""
        return any(
            file.path in self._changed_paths
            or any(
                _words(line) in self._changed_lines
                for block in file.blocks
                for line in (*block.fixed, *block.broken)
            )
            for file in patch
        )

    def returned(
        self, patch: Sequence[FilePatch], stored_at: str, tested: Callable[[], Collection[str]]
    ) -> Return | None:
        """`tested` gives the words of the lesson's tests."""
        if not any(map(self._is_near, patch)):
            return None
        found = [site for file in patch for site in sites(self._difference, file, stored_at)]
        judged = {site: Undoing(*site.bodies) for site in found}
        # Imports, signatures and whole functions come and go with the rest, if there is a rest.
        main = [s for s in found if s.fixed and s.broken and judged[s].matters]
        seen = [s for s in main if s.before and s.after] if main else self._of_lesser(found)
        undone = [site for site in seen if judged[site].complete]
        undone = [s for s in undone if not self._has_moved(s, judged[s], found, undone)]
        standing = [site for site in seen if site in undone or judged[site].stands]
        certain = len(undone) == len(standing) or bool(
            undone and main and _are_the_point(undone, standing, tested())
        )
        for site in undone or [site for site in seen if main and judged[site].begun]:
            if routine := site.after or site.before:
                line = judged[site].line if site.after else routine.line
                return Return(routine.path, line, certain and bool(undone))
        return None

    def _of_lesser(self, found: Sequence[Site]) -> list[Site]:
        """A method that went with its class, or a function with its file, is no defect."""
        names = {e.old.name for e in self._difference.all_edits if e.old and not e.new}
        return [
            site
            for site in found
            if site.after or (site.before and site.before.name.rpartition(".")[0] not in names)
        ]

    def _has_moved(
        self, site: Site, undoing: Undoing, found: Sequence[Site], undone: Sequence[Site]
    ) -> bool:
        """Whether another routine gains the fix, or a caller or a callee something like it."""
        good = Counter(shape(tokens, undoing.locals) for tokens in undoing.good.elements())
        broken = sum((shapes(s.bodies[1]) - shapes(s.bodies[0]) for s in found), Counter[Tokens]())
        own, judged = (
            site.after or site.before,
            {(s.after.path, s.after.name) for s in undone if s.after},
        )
        for old, new in self._difference.all_edits:
            if not own or not new or (new.path, new.name) in judged:
                continue
            was, now = shapes(old.body if old else Body()), shapes(new.body)
            gained = now - was - broken
            if good and 2 * tokens_in(good & gained).total() >= tokens_in(good).total():
                return True
            extra = tokens_in(gained) - tokens_in(was - now)
            calls = own.short_name in new.words or new.short_name in own.words
            if calls and extra.keys() & (DECIDING | undoing.own_tokens):
                return True
        return False

    def _is_near(self, file: FilePatch) -> bool:
        """Whether any statement that came or went has half the words of a line of the patch."""
        lines = (line for block in file.blocks for line in (*block.fixed, *block.broken))
        patched = {frozenset(_words(line)) for line in lines}
        return any(
            2 * len(words & line) >= min(len(words), len(line))
            for line in patched
            for words in self._changed_statements
            if line or len(patched) == 1
        )

    @cached_property
    def _changed_paths(self) -> set[str]:
        return {path for c in self._difference.changes for path in (c.old_path, c.path)}

    @cached_property
    def _changed_lines(self) -> set[tuple[bytes, ...]]:
        difference, found = self._difference, set()
        edited = [change for change in difference.sources if change.old]
        difference.preload(edited)
        for change in edited:
            old, new = (_lines(text) for _, text in difference.versions(change))
            found |= {_words(line) for line in (old - new) + (new - old)}
        return {words for words in found if len(words) > 1}

    @cached_property
    def _changed_statements(self) -> set[frozenset[bytes]]:
        found = set()
        for edited in self._difference.all_edits:
            old, new = (Counter(routine.tokens if routine else ()) for routine in edited)
            changed: Iterable[Tokens] = (old - new) + (new - old) or old
            found |= {frozenset(_words(" ".join(tokens).encode())) for tokens in changed}
        return found - {frozenset()} or found


def _are_the_point(
    undone: Sequence[Site], standing: Sequence[Site], tested: Collection[str]
) -> bool:
    """A fix may tidy other code on its way. What its tests name is no such code."""
    named = [site for site in standing if site.before and site.before.short_name in tested]
    return any(site in undone for site in named) if named else 2 * len(undone) >= len(standing)


def _words(line: bytes) -> tuple[bytes, ...]:
    return tuple(_WORD.findall(line))


def _lines(text: bytes | None) -> Counter[bytes]:
    return Counter(text.splitlines() if text and is_code(text) else ())
