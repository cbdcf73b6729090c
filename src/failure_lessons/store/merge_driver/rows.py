"""Merge the index or the test map, where the two sides changed neighbouring rows or rules."""

from __future__ import annotations

import re
from collections import Counter

from failure_lessons.git.merge_file import Versions, merge_in_parts
from failure_lessons.matching import SequenceMatcher
from failure_lessons.store.index.marks import BLOCKS

#: A row or a list item, with the indented lines that it wraps onto.
_ITEM = re.compile(rb"[^\n]*\n(?:  [^\n]*\n)*|[^\n]+")
_ROW = b"|"
_BULLETS = (b"- ", b"* ", b"+ ")


def merge_rows(versions: Versions) -> bytes | None:
    """Return the merged page, or None if the sides disagree about a row or any other text."""
    if not versions.base:
        versions = versions._replace(base=_common_lines(versions.ours, versions.theirs))
    merged = b""
    for part in merge_in_parts(versions):
        if isinstance(part, bytes):
            merged += part
            continue
        resolved = _resolve(part, generated=_ends_between_marks(merged))
        if resolved is None:
            return None
        merged += resolved
    return merged


def _common_lines(ours: bytes, theirs: bytes) -> bytes:
    """Return what two pages share. It serves as their base when both sides created the page."""
    our_items = _ITEM.findall(ours)
    matcher = SequenceMatcher(our_items, _ITEM.findall(theirs), autojunk=False)
    common: list[bytes] = []
    for match in matcher.get_matching_blocks():
        common += our_items[match.a : match.a + match.size]
    return b"".join(common)


def _ends_between_marks(text: bytes) -> bool:
    """Whether what follows this text is in a block that we generate."""
    for block in BLOCKS:
        if text.rfind(block.opening.encode()) > text.rfind(block.closing.encode()):
            return True
    return False


def _resolve(conflict: Versions, *, generated: bool) -> bytes | None:
    """Apply both sides' changes to one run of rows or, in a generated block, of list items."""
    ours = _ITEM.findall(conflict.ours)
    base = _ITEM.findall(conflict.base)
    theirs = _ITEM.findall(conflict.theirs)
    if not generated and not all(item.startswith(_ROW) for item in ours + base + theirs):
        return None
    head, tail = _take_shared_ends(ours, theirs)
    if not all(item.startswith((_ROW, *_BULLETS)) for item in ours + theirs):
        return None

    original = Counter(base) - Counter(head + tail)
    changed_by_both = original - Counter(ours) - Counter(theirs)
    if changed_by_both:
        return None
    our_additions = Counter(ours) - original
    their_additions = Counter(theirs) - original - our_additions
    if _first_cells(our_additions) & _first_cells(their_additions):
        return None

    their_deletions = original - Counter(theirs)
    kept = _only(ours, Counter(ours) - their_deletions)
    return b"".join(head + kept + _only(theirs, their_additions) + tail)


def _take_shared_ends(ours: list[bytes], theirs: list[bytes]) -> tuple[list[bytes], list[bytes]]:
    """Take off what both lists start with and end with, such as a table's header."""
    head: list[bytes] = []
    tail: list[bytes] = []
    while ours and theirs and ours[0] == theirs[0]:
        head.append(ours.pop(0))
        theirs.pop(0)
    while ours and theirs and ours[-1] == theirs[-1]:
        tail.insert(0, ours.pop())
        theirs.pop()
    return head, tail


def _first_cells(items: Counter[bytes]) -> set[bytes]:
    """Return the first cell of each row among these items, which says what the row is about."""
    return {item.split(_ROW)[1].strip() for item in items if item.startswith(_ROW)}


def _only(items: list[bytes], wanted: Counter[bytes]) -> list[bytes]:
    """Return the wanted items in their order, each as often as it is wanted."""
    left = wanted.copy()
    chosen = []
    for item in items:
        if left[item]:
            left[item] -= 1
            chosen.append(item)
    return chosen
