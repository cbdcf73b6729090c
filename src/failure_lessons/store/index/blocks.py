"""The text between the marks of the rules block and of the test map.

    - [Ramp down](harbour.md#ramp-down): Raise it. Enforced by `test_ramp` (proven at HEAD).

People sometimes type between the marks too. `refill` keeps what they typed.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from failure_lessons.markdown import inline
from failure_lessons.markdown.marked_block import padded
from failure_lessons.markdown.tables import compact_lines
from failure_lessons.store.index.table_writer import lesson_order
from failure_lessons.store.lesson import Lesson, Status, link_to

_ENFORCED_BY = "Enforced by"
_ENFORCED_BY_WRAPPED = _ENFORCED_BY.replace(" ", r"\s+")
_TEST_MAP_HEADER = ("Failure", "Regression test", "Invariant", "Last verdict")
_MOST_TESTS_NAMED = 3
_SENTENCE_ENDS = (".", "!", "?", "\u3002")

# A block may hold the line of a lesson that has since changed or gone, so our lines cannot be told
# from the lessons alone. They are known by their shape, which is built from the words above.
_GENERATED_ITEM = re.compile(
    rf"""
      [\s|:-]* $                                          # a blank line, or a table's divider
    | \| [ ]* {_TEST_MAP_HEADER[0]} [ ]* \|               # the header of the test map
    | \| [ ]* \[                                          # a row that starts with a link
    | [-*+] [ ]+ \[ .* {_ENFORCED_BY_WRAPPED}            # a rule: a link, and later those words
    """,
    re.DOTALL | re.VERBOSE,
)
#: A bullet, a whole blank line or divider, or an escape.
_FORMATTING = re.compile(r"^[-*+] |^[\s|:-]*$|\\")


def rule_lines(lessons: Sequence[Lesson], page: str) -> list[str]:
    """Return a list item for each rule that is enforced, to stand on `page`."""
    lines = []
    for lesson in sorted(lessons, key=lesson_order):
        if not lesson.enforced:
            continue
        rule = lesson.rule_markdown or ""
        if not rule.endswith(_SENTENCE_ENDS):
            rule += "."
        lines.append(f"- {link_to(lesson, page)}: {rule} {_ENFORCED_BY} {_enforcer(lesson)}.")
    return lines


def _enforcer(lesson: Lesson) -> str:
    """Return what stands behind a lesson's rule, as a phrase of Markdown."""
    if not lesson.detectors:
        return _enforcing_tests(lesson)
    if lesson.tests and lesson.proven:
        return f"{_enforcing_tests(lesson)} and a detector"
    return "a detector"


def _enforcing_tests(lesson: Lesson) -> str:
    if not lesson.tests:
        return "nothing yet: it has no test"
    if not lesson.proven:
        return f"nothing yet: no proof is recorded for {_first_few(lesson.test_ids)}"
    if not lesson.catching_tests:
        return f"at least one of its {len(lesson.tests)} tests ({lesson.proof})"
    return f"{_first_few(lesson.catching_tests)} ({lesson.proof})"


def _first_few(tests: Sequence[str]) -> str:
    """Name the first tests, and say how many more there are."""
    named = ", ".join(map(inline.code, tests[:_MOST_TESTS_NAMED]))
    if len(tests) > _MOST_TESTS_NAMED:
        return f"{named} and {len(tests) - _MOST_TESTS_NAMED} more"
    return named


def test_map_lines(lessons: Sequence[Lesson], page: str) -> list[str]:
    """Return the table of each lesson's tests, rule and last verdict, to stand on `page`."""
    rows = []
    for lesson in sorted(lessons, key=lesson_order):
        if lesson.status is Status.SUPERSEDED:
            continue
        tests = "none"
        if lesson.tests:
            tests = ", ".join(map(inline.code, lesson.test_ids))
        verdict = "not verified"
        if lesson.proof:
            verdict = str(lesson.proof)
        rows.append((link_to(lesson, page), tests, lesson.rule_markdown or "", verdict))
    return compact_lines(_TEST_MAP_HEADER, rows)


def refill(present: Sequence[str], generated: Sequence[str]) -> list[str] | None:
    """Return a block's new content: `generated`, and then what people typed in `present`.

    Return None if the block already says that, however a formatter or a merge has arranged it.
    """
    if list(present) == padded(generated):
        return None
    typed = []
    for item in _items(present):
        if not is_generated_item(item):
            typed += item.split("\n")
    if _normalized(present) == _normalized([*generated, *typed]):
        return None
    continues_ours = bool(typed) and typed[0].startswith(("|", "- "))
    if generated and typed and not continues_ours:
        return padded([*generated, "", *typed])
    return padded([*generated, *typed])


def is_generated_item(item: str) -> bool:
    """Return whether a row or a list item has the shape of those that we write."""
    return _GENERATED_ITEM.match(item) is not None


def _items(lines: Sequence[str]) -> list[str]:
    """Split lines into rows and list items. An item keeps the indented lines that it wraps onto."""
    return re.split(r"\n(?!  )", "\n".join(lines))


def _normalized(lines: Sequence[str]) -> list[str]:
    """Return the items without what formatters and merges change: padding, bullets and order."""
    items = []
    for item in _items(lines):
        bare = _FORMATTING.sub("", item)
        if bare:
            words = bare.replace("|", " | ").split()
            items.append(" ".join(words))
    return sorted(items)
