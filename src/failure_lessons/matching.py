"""Compare two sequences, such as the lines of two files, at a cost in step with their length.

difflib's time grows with the square of the length, or faster. So long sequences are first cut at
the items that each has only once, as git's patience diff does, and difflib gets the short stretches
between those. Short sequences go to difflib whole, and give exactly its result.
"""

from __future__ import annotations

import difflib
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from difflib import Match
from typing import Any

#: difflib gets two sequences whole while it would find at most so many pairs of equal items.
_MOST_PAIRS = 50_000
#: It looks through them again for each match, so their length counts too.
_LONGEST = 2000
#: A stretch that has no item to be cut at is compared so many items at a time.
_WINDOW = 100

_Items = Sequence[Hashable]


class SequenceMatcher(difflib.SequenceMatcher[Any]):
    """difflib's matcher, for sequences of any length. Use it wherever they come from users."""

    def __init__(self, old: _Items, new: _Items, *, autojunk: bool = True) -> None:
        super().__init__(None, old, new, autojunk)
        self._old = old
        self._new = new

    def get_matching_blocks(self) -> list[Match]:
        """Return the runs of items that both sequences have, and then an empty run at the end."""
        old, new = self._old, self._new
        # difflib's table of where each item is in `new` lacks those that `autojunk` passes over.
        places: dict[Hashable, list[int]] = vars(self)["b2j"]
        pairs = sum(len(places.get(item, ())) for item in old)
        if pairs <= _MOST_PAIRS and min(len(old), len(new)) <= _LONGEST:
            return super().get_matching_blocks()
        return [*_joined(_long_matches(old, new)), Match(len(old), len(new), 0)]


def _long_matches(old: _Items, new: _Items) -> Iterator[Match]:
    """Yield the matches of two long sequences, in order."""
    old_start = new_start = 0
    for old_end, new_end in [*_anchors(old, new), (len(old), len(new))]:
        for match in _stretch_matches(old[old_start:old_end], new[new_start:new_end]):
            yield Match(old_start + match.a, new_start + match.b, match.size)
        if old_end < len(old):
            yield Match(old_end, new_end, 1)
        old_start, new_start = old_end + 1, new_end + 1


def _anchors(old: _Items, new: _Items) -> list[tuple[int, int]]:
    """Return the places of as many items as can be that both have once, and in the same order."""
    old_counts, new_counts = Counter(old), Counter(new)
    new_places = {item: place for place, item in enumerate(new)}
    # The longest rising subsequence. `ends[n]` is the lowest new place that ends one of n + 1.
    ends: list[int] = []
    previous: dict[int, int | None] = {}
    old_places = {}
    for old_place, item in enumerate(old):
        if old_counts[item] != 1 or new_counts[item] != 1:
            continue
        new_place = new_places[item]
        old_places[new_place] = old_place
        length = bisect_left(ends, new_place)
        previous[new_place] = None
        if length:
            previous[new_place] = ends[length - 1]
        ends[length : length + 1] = [new_place]

    anchors = []
    place = max(ends, default=None)
    while place is not None:
        anchors.append((old_places[place], place))
        place = previous[place]
    return anchors[::-1]


def _stretch_matches(old: _Items, new: _Items) -> Iterator[Match]:
    """Yield the matches between two anchors: the common end, and the rest from the start on."""
    tail = 0
    while tail < min(len(old), len(new)) and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    old, new = old[: len(old) - tail], new[: len(new) - tail]

    at_old = at_new = 0
    while at_old < len(old) and at_new < len(new):
        if old[at_old] == new[at_new]:
            yield Match(at_old, at_new, 1)
            at_old, at_new = at_old + 1, at_new + 1
            continue
        windows = (old[at_old : at_old + _WINDOW], new[at_new : at_new + _WINDOW])
        *matches, end = difflib.SequenceMatcher(None, *windows, False).get_matching_blocks()
        for match in matches:
            yield Match(at_old + match.a, at_new + match.b, match.size)
        last = [end, *matches][-1]
        at_old, at_new = at_old + last.a + last.size, at_new + last.b + last.size
    if tail:
        yield Match(len(old), len(new), tail)


def _joined(matches: Iterator[Match]) -> list[Match]:
    """Return the matches, with those that follow each other directly made one."""
    joined: list[Match] = []
    for match in matches:
        if joined:
            last = joined[-1]
            if (last.a + last.size, last.b + last.size) == (match.a, match.b):
                joined[-1] = Match(last.a, last.b, last.size + match.size)
                continue
        joined.append(match)
    return joined
