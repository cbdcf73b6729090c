"""Find the rows that a table of test cases has lost, in a test file or in a file of data."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from failure_lessons.languages.file_kinds import is_code
from failure_lessons.languages.statements import TOKEN, is_text
from failure_lessons.matching import SequenceMatcher

_OPENER_OF = {")": "(", "]": "[", "}": "{"}


def removed_rows(path: str, old: bytes, new: bytes) -> list[str]:
    """Return each row, or run of rows, that is in the old content of a file and not in the new."""
    if not (is_text(old) and is_text(new)):
        return []
    old_text, new_text = old.decode("utf-8", "replace"), new.decode("utf-8", "replace")
    old_lines, new_lines = old_text.splitlines(), new_text.splitlines()
    rows = []
    for tag, start, end, new_start, new_end in _edits(old_lines, new_lines):
        before = "\n".join(old_lines[start:end])
        if tag == "delete" and not is_code(path):
            rows.append(before)
        elif tag in ("delete", "replace"):
            rows += _removed_items(before, "\n".join(new_lines[new_start:new_end]))
    # A row that was only moved is still there.
    remaining = "".join(new_text.split())
    return [" ".join(row.split()) for row in rows if "".join(row.split()) not in remaining]


def _edits(old: Sequence[str], new: Sequence[str]) -> Sequence[tuple[str, int, int, int, int]]:
    return SequenceMatcher(old, new).get_opcodes()


def _removed_items(before: str, after: str) -> list[str]:
    """Return the items that some lines have lost from their lists, if they have gained none."""
    old_items, new_items = list(_items(before)), list(_items(after))
    if len(old_items) <= len(new_items):
        return []
    kept = set(new_items)
    lost = [item for item in old_items if item not in kept]
    distinct = "\0".join(set(lost))
    rows = []
    for item in lost:
        # A row may be a list itself, and the items inside it are no rows.
        is_inside_a_row = distinct.count(item) > 1
        if not is_inside_a_row:
            rows.append(item)
    return rows


def _items(lines: str) -> Iterator[str]:
    """Yield the items of the lists in some lines, and of a list that the lines are a part of."""
    # For each open bracket, where the item that is being read began.
    brackets = [("", 0)]
    for token in TOKEN.finditer(lines):
        opener, start = brackets[-1]
        item = lines[start : token.start()].strip()
        closes = _OPENER_OF.get(token[0]) == opener
        if token[0] in _OPENER_OF.values():
            brackets.append((token[0], token.end()))
        elif token[0] == "," or closes:
            if item and opener != "(":
                yield item
            brackets.pop()
            if not closes:
                brackets.append((opener, token.end()))
