"""Rank lessons by what a query means, as well as by its words.

A lesson is cut into a few passages, and is as close to the query as its closest passage. The vector
of each passage is cached by its text, so an edit costs only the passages that it changed.
"""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from statistics import fmean

from failure_lessons.cache import digest
from failure_lessons.git.process import encode
from failure_lessons.progress import report_count, report_step
from failure_lessons.recall.embedding import EmbeddingModel, Vector
from failure_lessons.recall.relevance import Relevance
from failure_lessons.recall.search_index import SearchIndex

#: Besides its head, a lesson has up to this many passages, each of this many characters.
_MOST_PASSAGES = 4
_PASSAGE_LENGTH = 700
#: Of a longer query, this many characters at each end are used. A task comes first, an error last.
_EACH_END = 500
#: Some models put all texts close together. These show how close texts on different topics are.
_UNRELATED_TEXTS = (
    "The parser drops the last line of a file.",
    "Customers were charged twice for one order.",
    "The menu overlaps the picture on a narrow screen.",
    "Water the tomatoes early in the morning.",
)
#: Closeness runs from 0, for different topics, to 1. Up to this much, it says nothing.
_NOISE = 0.2
#: What closeness weighs beside words, which give the best lesson at most 1.
_MEANING_WEIGHT = 2
#: A lesson this close is an answer, where it is the only one. Ten times as many raise the bar.
_BAR = 0.3
_BAR_RISE = 0.06


class Meanings:
    """The vectors of a project's lessons."""

    def __init__(self, index: SearchIndex, model: str, tell: Callable[[str], None]) -> None:
        """`tell` gets a line if the model is downloaded."""
        self._model = EmbeddingModel(model, index.project.top / index.project.cwd, tell)
        passages = index.page_files.cached_for_all("passages", lambda: _passages(index))
        texts = list(_UNRELATED_TEXTS)
        for of_lesson in passages:
            texts += of_lesson
        vectors = self._embed_all(index, texts)
        self._lessons = [list(map(vectors.__getitem__, of_lesson)) for of_lesson in passages]
        unrelated = combinations(map(vectors.__getitem__, _UNRELATED_TEXTS), 2)
        self._floor = fmean(float(one @ other) for one, other in unrelated)

    def blend(self, query: str, by_words: Mapping[int, Relevance]) -> dict[int, Relevance]:
        """Return the relevance of each lesson by both words and meaning, by its position."""
        if len(query) > 2 * _EACH_END:
            query = f"{query[:_EACH_END]}\n{query[-_EACH_END:]}"
        asked = self._model.embed(query)
        best = max(by_words.values(), key=lambda found: found.score, default=Relevance(score=1))
        # A chance word in common must not outweigh the meaning.
        word_weight = min(1, best.evidence) / best.score
        bar = _BAR + _BAR_RISE * math.log10(len(self._lessons))

        blended = {}
        for position, passages in enumerate(self._lessons):
            cosine = max(float(passage @ asked) for passage in passages)
            closeness = (cosine - self._floor) / (1 - self._floor)
            words = by_words.get(position, Relevance())
            score = word_weight * words.score + _MEANING_WEIGHT * max(closeness - _NOISE, 0)
            if score:
                is_enough = words.is_enough or closeness >= bar
                is_close = closeness > _NOISE
                blended[position] = replace(
                    words, score=score, is_enough=is_enough, is_close=is_close
                )
        return blended

    def _embed_all(self, index: SearchIndex, texts: Sequence[str]) -> dict[str, Vector]:
        """Return the vector of each text. What is done stays cached, even after Ctrl-C."""
        cache = index.page_files.cache
        place = ("vectors", index.project.directory, self._model.fingerprint)
        stored: dict[bytes, Vector] = {}
        with suppress(KeyError):
            stored = cache.read(*place)
        keys = {text: digest([encode(text)]) for text in texts}
        vectors = {key: stored[key] for key in keys.values() if key in stored}
        missing = [text for text, key in keys.items() if key not in vectors]
        report_step("reading new passages with the model")
        try:
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                for done, vector in enumerate(pool.map(self._model.embed, missing)):
                    report_count(done, len(missing))
                    vectors[keys[missing[done]]] = vector
        finally:
            if vectors.keys() != stored.keys():
                cache.write(*place, vectors)
        return {text: vectors[key] for text, key in keys.items()}


def _passages(index: SearchIndex) -> list[list[str]]:
    """Return each lesson's head, and then the start of its body in pieces below its title."""
    from textwrap import wrap

    from failure_lessons.recall.search_texts import search_texts

    passages = []
    for text in search_texts(index):
        title = text.head.partition("\n")[0]
        body = " ".join(text.body.split())[: _MOST_PASSAGES * _PASSAGE_LENGTH]
        pieces = wrap(body, _PASSAGE_LENGTH)[:_MOST_PASSAGES]
        passages.append([text.head.strip(), *(f"{title}\n{piece}" for piece in pieces)])
    return passages
