"""How well each lesson's words answer a query, and whether they answer it at all."""

from __future__ import annotations

import math
from collections import defaultdict

from failure_lessons.share.recall.fulltext import FullText
from failure_lessons.share.recall.words import sought

#: The evidence that a query of one telling word needs. It grows as the query does, but slower.
_BAR = 0.62
_GROWTH = 0.5
_LONGEST = 14
#: Rarity is judged as if the base had at least this many lessons.
_SMALLEST_BASE = 20
_SURE = 1.6


class Relevance:
    def __init__(self) -> None:
        #: BM25.
        self.score = 0.0
        #: The shared words, each counted by how much it tells, over what the query needs.
        self.evidence = 0.0
        self.terms: dict[str, float] = {}

    @property
    def enough(self) -> bool:
        return self.evidence >= 1

    @property
    def best_terms(self) -> list[str]:
        return sorted(self.terms, key=lambda term: -round(self.terms[term], 6))[:4]


def relevance(index: FullText, query: str) -> dict[tuple[str, int], Relevance]:
    """By each lesson's path and line, for those that share a word with the query."""
    found: dict[tuple[str, int], Relevance] = defaultdict(Relevance)
    size, asked = max(index.size, _SMALLEST_BASE), 0.0
    seen = set()
    for term, weight in sought(query).items():
        hits = index.hits(term)
        if hits and (stem := (term[:3], *hits)) in seen:  # another form of an earlier word
            continue
        seen.add(stem if hits else ())
        rarity = _rarity(len(hits), size)
        # A word that no lesson has counts in full against them all.
        telling = weight * min(1, rarity / _rarity(size // _SMALLEST_BASE, size))
        asked += telling
        for path, line, frequency in hits:
            lesson = found[path, line]
            lesson.terms[term] = score = math.sqrt(weight) * rarity * frequency
            lesson.score += score
            lesson.evidence += telling * min(1, max(frequency, 1) / _SURE)
    needed = _BAR * min(max(asked, 1), _LONGEST) ** _GROWTH
    for lesson in found.values():
        lesson.evidence /= needed
    return found


def _rarity(lessons: int, size: int) -> float:
    return math.log(1 + (size - lessons + 0.5) / (lessons + 0.5))
