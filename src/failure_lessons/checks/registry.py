"""The list of checks, each with the codes that it reports and their default severities.

To add a check, write one function in the module where it fits, such as writing.py:

    def long_titles(store: LessonStore) -> Iterator[Finding]:
        for lesson in store.lessons_as_written:
            if len(lesson.title) > 100:
                yield Finding.on(lesson, lesson.line, "long-title", "shorten the title")

Then add one line to a table below:

    "writing.long_titles": {"long-title": WARNING},

Settings, `lessons:ignore` comments, the baseline and the cache then work for it. The tests ask for
a row in scripts/reference.md.j2 and an example in tests/checks/test_check.py.

Choose the table by what the function reads, since that decides how long its findings are cached.
If in doubt, choose the last.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from importlib import import_module

from failure_lessons.findings import ERROR, EXPORT_STALE, WARNING, Finding
from failure_lessons.store.lesson_store import LessonStore

CheckFunction = Callable[[LessonStore], Iterable[Finding]]
#: A check is listed by its name, so that its module is imported only if it has to run.
CheckTable = dict[str, dict[str, str]]

#: These get a store of one page, and read nothing else. They run when that page changes.
#: They use `store.lessons_as_written`, as `store.lessons` also reads the index and the patches.
CHECKS_OF_ONE_PAGE: CheckTable = {
    "pages.unreadable": {
        "unreadable": ERROR,
        "conflict-marker": ERROR,
        "unclosed-block": WARNING,
        "empty-file": WARNING,
        "newer-format": WARNING,
    },
    "pages.text_without_lesson": {"not-a-lesson": WARNING},
    "pages.conflict_markers": {"conflict-marker": ERROR},
    "leaks.in_pages": {"secret": ERROR, "private": ERROR},
    "structure.missing_sections": {"missing-section": ERROR},
    "structure.blank_sections": {"empty-section": ERROR, "not-recorded": WARNING},
    "structure.unclear_statuses": {"bad-status": ERROR},
    "structure.missing_confidences": {"bad-confidence": ERROR},
    "structure.invalid_fields": {"bad-field": ERROR},
    "writing.ticket_titles": {"ticket-title": ERROR},
    "writing.weak_rules": {"generic-rule": WARNING, "bundled-rule": WARNING},
    "writing.template_text": {"template-text": WARNING},
    "writing.raw_logs": {"raw-log": WARNING},
    "tables.broken_tables": {"index-table": WARNING},
}

#: These read all the pages, and nothing else. They run when any page changes.
CHECKS_OF_ALL_PAGES: CheckTable = {
    "claims.confirmed_without_evidence": {"no-evidence": WARNING},
    "claims.resolved_without_test": {"resolved-vacuous": ERROR, "resolved-untested": WARNING},
    "claims.superseded_without_successor": {"no-successor": ERROR},
    "duplicates.duplicate_ids": {"duplicate-id": ERROR},
    "duplicates.near_duplicates": {"near-duplicate": WARNING},
    "indexes.orphan_rows": {"index-orphan": WARNING},
}

#: These may read any file, the settings or the date. They run every time.
UNCACHED_CHECKS: CheckTable = {
    "leaks.in_other_files": {"secret": ERROR, "private": ERROR},
    "links.missing_code": {"missing-code": ERROR, "missing-symbol": WARNING, "too-large": WARNING},
    "links.missing_tests": {"missing-test": ERROR},
    "links.dead_links": {"dead-link": ERROR, "dead-anchor": WARNING},
    "links.unused_patches": {"unused-defect": WARNING},
    "detectors.damaged_detectors": {"bad-detector": ERROR},
    "indexes.stale_index": {"index-stale": ERROR, "index-status": ERROR},
    "indexes.missing_tests": {"missing-test": ERROR},
}

#: commands/check.py reports these itself, as they depend on its options or on the exports.
_CODES_OF_THE_COMMAND = {"no-lessons": ERROR, EXPORT_STALE: ERROR}


def load_check(name: str) -> CheckFunction:
    """Return the function that a table names."""
    module, _, function = name.partition(".")
    check: CheckFunction = getattr(import_module(f"{__package__}.{module}"), function)
    return check


def _all_codes() -> dict[str, str]:
    codes = dict(_CODES_OF_THE_COMMAND)
    for table in (CHECKS_OF_ONE_PAGE, CHECKS_OF_ALL_PAGES, UNCACHED_CHECKS):
        for own_codes in table.values():
            codes.update(own_codes)
    return codes


#: Every code that `check` reports, with its default severity.
CODES = _all_codes()
