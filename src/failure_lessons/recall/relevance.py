"""Measure how well each lesson's words answer a query, and whether they answer it at all.

The score is BM25 over the query's words and its pairs of neighbouring words. It ranks the lessons,
but it always has a best one. So the evidence is counted beside it: the words and pairs that a
lesson shares, however rare. It must outweigh the query's words that no lesson has, which are the
best sign that the query is about something else.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from failure_lessons.recall.fulltext import FullTextIndex, TermCount
from failure_lessons.recall.words import COMMON_WEIGHT, query_terms

#: A word in the title, the rule or a field counts as this many elsewhere.
_HEAD_FACTOR = 3
#: Two words side by side add this much of what one equally rare word does.
_PAIR_FACTOR = 0.5
# BM25's constants. The usual length is fixed, so that evidence means the same in every project.
_K1 = 2.0
_B = 0.75
_USUAL_LENGTH = 150
#: Rarity is judged as if there were at least this many lessons.
_MIN_LESSONS = 20
#: The evidence needed for each unit of doubt, where there are five lessons or fewer.
_BAR = 0.38
_FEW_LESSONS = 5
#: Shared words that weigh less than this are a passing mention, unless one is in the head.
_PASSING_MENTION = 1.5
#: Lessons that add fewer new words than this, each, are too alike to count in full.
_NEW_WORDS_PER_LESSON = 12
#: In lessons of this many terms, each word of a query raises the bar as an unknown one does.
_VERY_LONG = 2500
#: A word is rare if no more than this share of the lessons have it.
_RARE_SHARE = 0.2
_MAX_PAIRS = 120
#: A word that a query repeats counts for more, up to this many times.
_MAX_REPEATS = 9
_TERMS_SHOWN = 4


@dataclass
class Relevance:
    """What one lesson's words have in common with a query."""

    score: float = 0.0
    #: Each shared term's part of the score.
    term_scores: dict[str, float] = field(default_factory=dict)
    #: As a share of what an answer needs.
    evidence: float = 0.0
    #: Whether this alone is reason enough to recall the lesson.
    is_enough: bool = False
    #: Whether a model finds the lesson close to the query in meaning.
    is_close: bool = False

    @property
    def reason(self) -> str:
        """What the score comes from, as a phrase. It names the few best terms."""
        terms = sorted(self.term_scores, key=lambda term: -round(self.term_scores[term], 6))
        reasons = []
        if terms:
            reasons.append(f"shares {', '.join(terms[:_TERMS_SHOWN])}")
        if self.is_close:
            reasons.append("is close in meaning")
        return " and ".join(reasons)


class _Word(NamedTuple):
    """A word of the query, in all its forms."""

    text: str
    weight: float
    #: Its weight, or more if the query repeats it.
    importance: float
    counts: list[TermCount]

    @property
    def evidence(self) -> float:
        """What it says for a lesson that has it. Any lesson may have a common word by chance."""
        if self.weight <= COMMON_WEIGHT:
            return self.importance * COMMON_WEIGHT
        return self.importance


def measure_relevance(index: FullTextIndex, query: str) -> dict[int, Relevance]:
    """Return the relevance of each lesson that shares a word with the query, by its position."""
    words, pairs = _read_query(index, query)
    lesson_count = len(index.lengths)
    found: dict[int, Relevance] = defaultdict(Relevance)
    shared_weight: dict[int, float] = defaultdict(float)
    is_in_head = set()
    for word in words:
        rarity = _rarity(len(word.counts), lesson_count)
        for count in word.counts:
            frequency = _frequency(count, index.lengths[count.position])
            relevance = found[count.position]
            relevance.term_scores[word.text] = word.importance * rarity * frequency
            relevance.score += word.importance * rarity * frequency
            relevance.evidence += word.evidence * math.sqrt(frequency)
            shared_weight[count.position] += word.evidence
            if count.in_head and word.weight > COMMON_WEIGHT:
                is_in_head.add(count.position)
    for first, second in pairs:
        positions = index.with_pair(first.text, second.text)
        weight = min(first.weight, second.weight)
        for position in found.keys() & positions:
            found[position].score += _PAIR_FACTOR * weight * _rarity(len(positions), lesson_count)
            found[position].evidence += weight
            shared_weight[position] += weight

    needed = _evidence_needed(index, words)
    for position, relevance in found.items():
        relevance.evidence /= needed
        is_passing = shared_weight[position] < _PASSING_MENTION and position not in is_in_head
        relevance.is_enough = relevance.evidence >= 1 and not is_passing
    for position in _keyword_matches(words, found, lesson_count):
        found[position].is_enough = True
    return dict(found)


def _read_query(index: FullTextIndex, query: str) -> tuple[list[_Word], list[tuple[_Word, _Word]]]:
    """Return the query's words, and the pairs of them that stand side by side, each once."""
    sequence, weights = query_terms(query)
    stems = index.stems(list(weights))
    repeats = Counter(map(stems.get, sequence))
    words: dict[str, _Word] = {}
    for term, stem in stems.items():
        if stem not in words:
            importance = weights[term] * math.sqrt(min(repeats[stem], _MAX_REPEATS))
            words[stem] = _Word(term, weights[term], importance, index.count(stem))

    pairs = []
    for first, second in dict.fromkeys(pairwise(map(stems.get, sequence))):
        if first in words and second in words and words[first].counts and words[second].counts:
            pairs.append((words[first], words[second]))
    return list(words.values()), pairs[:_MAX_PAIRS]


def _evidence_needed(index: FullTextIndex, words: list[_Word]) -> float:
    """Return the bar. The exponents are fitted to public queries, by benchmarks/recall.py."""
    length = sum(word.importance for word in words)
    unknown = sum(word.importance for word in words if not word.counts)
    # The longer the lessons, the more of any query they have by chance.
    by_chance = length * sum(index.lengths.values()) / len(index.lengths) / _VERY_LONG
    doubt = 1 + max(unknown, 1) + by_chance  # so one stray word costs next to nothing
    # Each lesson is one more chance of a coincidence.
    chances = min(len(index.lengths), index.vocabulary_size / _NEW_WORDS_PER_LESSON)
    return _BAR * math.pow(doubt, 0.9) * math.pow(max(chances / _FEW_LESSONS, 1), 0.25)


def _keyword_matches(
    words: list[_Word], found: dict[int, Relevance], lesson_count: int
) -> set[int]:
    """Return the lessons that a search by keywords would want, however little the evidence.

    Such a lesson has every word, and one of them is uncommon or in its head. Or it lacks one stray
    word, and has one that is both uncommon and rare.
    """
    matches = set()
    for word in words:
        is_uncommon = word.weight > COMMON_WEIGHT
        is_rare = len(word.counts) <= _RARE_SHARE * max(lesson_count, _MIN_LESSONS)
        for count in word.counts:
            lacking = len(words) - len(found[count.position].term_scores)
            if lacking == 0 and (is_uncommon or count.in_head):
                matches.add(count.position)
            if lacking == 1 and is_uncommon and is_rare:
                matches.add(count.position)
    return matches


def _frequency(count: TermCount, length: int) -> float:
    """Return BM25's factor for repeats: 1 for once in a lesson of usual length, and under 3."""
    times = _HEAD_FACTOR * count.in_head + count.in_body
    length_factor = 1 - _B + _B * length / _USUAL_LENGTH
    return times * (_K1 + 1) / (times + _K1 * length_factor)


def _rarity(lessons_with_term: int, lesson_count: int) -> float:
    """Return BM25's inverse document frequency."""
    others = max(lesson_count, _MIN_LESSONS) - lessons_with_term
    return math.log(1 + (others + 0.5) / (lessons_with_term + 0.5))
