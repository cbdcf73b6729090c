"""Measure how alike two short texts are, by the words that they share."""

from __future__ import annotations

import re
from collections.abc import Set
from functools import lru_cache

_STOP_WORDS_TEXT = """
    a an and any are as at be before bug but by can do does each every fix fixed fixes for
    from has have if in into is it its must never no not of on or should so that the their
    then this to use was were when with without
"""
_STOP_WORDS = frozenset(_STOP_WORDS_TEXT.split())
_CAMEL_CASE_HUMP = re.compile(r"[A-Z](?<=[a-z].)")
#: Chinese and Japanese have no spaces, so each pair of their characters counts as a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{1,2}|[^\W_]+")
#: The same for ASCII text. It is matched several times as fast.
_ASCII_WORD = re.compile(r"[a-z0-9]+")
_ENDING = re.compile(r"(?<=...)(?:ing|ed|es|e|s)$")


def words(text: str) -> frozenset[str]:
    """Return the stems of the words that carry meaning. Identifiers are taken apart."""
    spaced = _CAMEL_CASE_HUMP.sub(r" \g<0>", text)
    pattern = _WORD
    if text.isascii():
        pattern = _ASCII_WORD
    all_words = pattern.findall(spaced.casefold())
    return frozenset(map(_stem, set(all_words) - _STOP_WORDS))


def has_only(allowed: Set[str], text: str) -> bool:
    """Return whether all the `words` of a text are among some. Its start mostly settles that."""
    start = " ".join(text.split(maxsplit=3)[:3])
    return words(start) <= allowed and words(text) <= allowed


def similarity(one: Set[str], other: Set[str]) -> float:
    """Return the share of words in common (the Jaccard index), from 0 to 1."""
    if not one or not other:
        return 0
    return len(one & other) / len(one | other)


@lru_cache(maxsize=16384)
def _stem(word: str) -> str:
    return _ENDING.sub("", word)
