"""The baseline: the findings that a project had when it was adopted, which block no commit.

It is stored in `.baseline.json`, among the lessons:

    {
      "format": 1,
      "findings": [["harbour.md", "two-boats", "missing-section", "Impact"]]
    }

An entry has no line number, so it still matches when the text above it grows. It excuses one
finding: a second one like it is new.
"""

from __future__ import annotations

import json
import posixpath
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from failure_lessons import limits
from failure_lessons.errors import LessonsError
from failure_lessons.findings import WHOLE_PAGE, Finding
from failure_lessons.names import closest
from failure_lessons.redact import SECRET, redact
from failure_lessons.store.lesson import FORMAT, Lesson
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.pages.document import STANDARD_FILES

_PRETTIER_LINE_WIDTH = 80


class BaselineEntry(NamedTuple):
    """What the baseline stores of one finding."""

    file_name: str
    #: Empty for a finding outside any lesson.
    lesson_id: str
    code: str
    subject: str

    @classmethod
    def of(cls, finding: Finding) -> BaselineEntry:
        """Return the entry that would excuse a finding."""
        file_name = posixpath.basename(finding.path)
        return cls(file_name, finding.lesson or "", finding.code, redact(finding.subject))


def baseline_path(store: LessonStore) -> str:
    """Return where the baseline is, or would be."""
    return f"{store.project.directory}/.baseline.json"


def new_findings(store: LessonStore, findings: Sequence[Finding]) -> list[Finding]:
    """Return the findings that the project's baseline does not excuse."""
    return _not_excused(findings, _read_entries(store))


def added_since(earlier: Iterable[Finding], findings: Sequence[Finding]) -> list[Finding]:
    """Return the findings that would be new if `earlier` were the baseline."""
    return _not_excused(findings, map(BaselineEntry.of, earlier))


def encode(findings: Iterable[Finding]) -> bytes:
    """Return the content of a baseline that excuses these findings."""
    entries = [BaselineEntry.of(finding) for finding in findings if _can_be_excused(finding)]
    return _encode_entries(entries)


def after_merge(store: LessonStore, gone: Lesson, heir: Lesson) -> dict[str, bytes]:
    """Return the baseline file with one lesson's entries moved to the lesson it is merged into.

    The result is empty if the file need not change.
    """
    old_entries = _read_entries(store)
    new_entries = []
    for entry in old_entries:
        if entry.lesson_id == gone.id:
            entry = entry._replace(file_name=posixpath.basename(heir.path), lesson_id=heir.id)
        new_entries.append(entry)
    if new_entries == old_entries:
        return {}
    return {baseline_path(store): _encode_entries(new_entries)}


def _not_excused(findings: Sequence[Finding], entries: Iterable[BaselineEntry]) -> list[Finding]:
    unused = Counter(entries)
    if not unused:
        return list(findings)
    reported = []
    for finding in findings:
        entry = BaselineEntry.of(finding)
        if unused[entry] > 0 and _can_be_excused(finding):
            unused[entry] -= 1
        else:
            reported.append(finding)
    return reported


def _can_be_excused(finding: Finding) -> bool:
    """Return False for a secret, and for a page whose lessons would be left out in silence."""
    return finding.code != SECRET and finding.subject != WHOLE_PAGE


# Reading


def _read_entries(store: LessonStore) -> list[BaselineEntry]:
    """Return the entries of the project's baseline, under the names that the lessons have today."""
    path = baseline_path(store)
    if path not in store.paths:
        return []
    size = store.files.sizes([path]).get(path, 0)
    limits.INDEX.require(size, path, "Record it again with `lessons init --baseline`.")
    data = store.files.read(path)
    if not data:
        return []
    import msgspec  # slow to import, and most projects have no baseline

    try:
        entries = msgspec.convert(json.loads(data)["findings"], list[BaselineEntry])
    except (ValueError, LookupError, TypeError, msgspec.ValidationError):
        raise LessonsError(
            f"{path} is damaged. Restore it, or record it again with `lessons init --baseline`."
        ) from None
    return _follow_lessons(entries, store.lessons)


def _follow_lessons(
    entries: Sequence[BaselineEntry], lessons: Sequence[Lesson]
) -> list[BaselineEntry]:
    """Update the entries of lessons that moved to another file, or whose title was reworded."""
    file_names = {lesson.id: posixpath.basename(lesson.path) for lesson in lessons}
    lessons_with_id = Counter(lesson.id for lesson in lessons)
    new_ids = _changed_ids(entries, file_names)
    index_pages = {name.lower() for name in STANDARD_FILES}

    updated = []
    for entry in entries:
        lesson_id = new_ids.get(entry.lesson_id, entry.lesson_id)
        file_name = entry.file_name
        # A finding about a lesson's row stays in the index, wherever the lesson goes.
        if lessons_with_id[lesson_id] == 1 and file_name.lower() not in index_pages:
            file_name = file_names[lesson_id]
        updated.append(entry._replace(file_name=file_name, lesson_id=lesson_id))
    return updated


def _changed_ids(entries: Sequence[BaselineEntry], file_names: Mapping[str, str]) -> dict[str, str]:
    """Match each ID that is gone to a similar new one in the same file.

    A lesson with no ID field takes its ID from its title, so rewording the title changes it.
    """
    listed = {entry.lesson_id for entry in entries}
    unlisted = [lesson_id for lesson_id in file_names if lesson_id not in listed]
    new_ids = {}
    for entry in entries:
        old_id = entry.lesson_id
        if not old_id or old_id in file_names or old_id in new_ids:
            continue
        in_same_file = [other for other in unlisted if file_names[other] == entry.file_name]
        if new_id := closest(old_id, in_same_file, cutoff=0.5):
            new_ids[old_id] = new_id
    return new_ids


# Writing


def _encode_entries(entries: Iterable[BaselineEntry]) -> bytes:
    """Return the file, laid out as Prettier would, so that a project's formatter leaves it be."""
    ordered = sorted(entries)
    lines = [f'  "findings": {json.dumps(ordered)}']
    if len(ordered) > 1 or len(lines[0]) > _PRETTIER_LINE_WIDTH:
        *others, last = ordered
        lines = ['  "findings": [']
        for entry in others:
            lines.append(_format_entry(entry, ending=","))
        lines += [_format_entry(last, ending=""), "  ]"]
    return "\n".join(["{", f'  "format": {FORMAT},', *lines, "}", ""]).encode()


def _format_entry(entry: BaselineEntry, *, ending: str) -> str:
    """Return an entry on one line if that fits, and otherwise with a line for each part."""
    line = f"    {json.dumps(entry)}{ending}"
    if len(line) <= _PRETTIER_LINE_WIDTH:
        return line
    import textwrap  # every `check` loads this module, and few write a baseline

    return textwrap.indent(json.dumps(entry, indent=2), "    ") + ending
