"""How alike two short texts are, by the words that they share."""

from __future__ import annotations

import re
from collections.abc import Set

_COMMON = frozenset(
    re.findall(
        r"\w+",
        "a an and any are as at be before bug but by can do does each every fix fixed fixes for "
        "from has have if in into is it its must never no not of on or should so that the their "
        "then this to use was were when with without",
    )
)
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{1,2}|[^\W_]+")


def words(text: str) -> frozenset[str]:
    """The telling words, with identifiers taken apart and common endings dropped."""
    found = _WORD.findall(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold())
    return frozenset(
        re.sub(r"(?<=...)(?:ing|ed|es|e|s)$", "", w) for w in found if w not in _COMMON
    )


def likeness(one: Set[str], other: Set[str]) -> float:
    """From 0, nothing shared, to 1, the same words."""
    return len(one & other) / len(one | other) if one and other else 0
