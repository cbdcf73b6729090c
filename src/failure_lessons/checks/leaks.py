"""Check the directory of lessons for secrets, and for private details such as home paths.

A finding says what kind of value it found, and never the value.
"""

from __future__ import annotations

import hashlib
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import partial

from failure_lessons import limits
from failure_lessons.findings import Finding
from failure_lessons.git.files import Files, StoredFiles
from failure_lessons.redact import PRIVATE, SECRET, Leak, find_leaks
from failure_lessons.store.by_content import cached_by_content
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.patch_leaks import leaks_in_patch, searchable_text
from failure_lessons.testid import SEPARATOR

_OWNER_LABEL = re.compile(
    r"(?i)\W*(?:owner|approver|approved by|author|maintainer|contact)s?\W{0,4}:"
)
_MESSAGES = {SECRET: "holds a secret ({})", PRIVATE: "holds a private {}"}
_LONGEST_TEST_ID = 300


def in_pages(store: LessonStore) -> Iterator[Finding]:
    """Find the secrets and the private details in the pages."""
    for path, page in store.documents.items():
        yield from _leaks_in_lines(path, page.text.lines)


def in_other_files(store: LessonStore) -> Iterator[Finding]:
    """Find the secrets in the directory's other files, and the private details in its patches."""
    pages = set(store.page_files.paths)
    others = [path for path in store.paths if path not in pages and "/." not in path]
    # A value that the project's own files hold is excused, so the findings cannot be cached.
    # That a file has no leak even without such excuses can be, and is true of most.
    questions = [(path, "") for path in others]
    answers = cached_by_content(
        store.project, "may-leak", store.files, questions, partial(_may_leak, store)
    )
    suspects = [path for path in others if answers[path, ""]]
    yield from _leaks_in_files(store.files, suspects, excuses=store.files)


def _may_leak(store: LessonStore, path: str, _asked: str) -> bool:
    no_files = StoredFiles(store.project.repo.git, {})
    return any(_leaks_in_files(store.files, [path], excuses=no_files))


def _leaks_in_files(files: Files, paths: Sequence[str], excuses: Files) -> Iterator[Finding]:
    for path, size in files.sizes(paths).items():
        if path.endswith(".patch") and not limits.DOCUMENT.allows(size):
            too_large = limits.DOCUMENT.too_large(size)
            message = f"is {too_large}; replace it with `lessons link ID --fix REV`"
            yield Finding(path, 1, "unreadable", message)
            continue
        data = files.read(path) or b""
        if path.endswith(".patch"):
            yield from _leaks_in_patch(path, data, excuses)
            continue
        lines = searchable_text(data[: limits.DOCUMENT.size]).split("\n")
        for finding in _leaks_in_lines(path, lines):
            if finding.code == SECRET:
                yield finding


def _leaks_in_patch(path: str, patch: bytes, excuses: Files) -> Iterator[Finding]:
    for leak in leaks_in_patch(patch, excuses):
        message = _MESSAGES[leak.code].format(leak.what) + "; delete this patch"
        yield Finding(path, leak.line, leak.code, message, subject=leak.what)


def _leaks_in_lines(path: str, lines: Sequence[str]) -> Iterator[Finding]:
    text = "\n".join(lines)  # a secret may span lines
    leaks = find_leaks(text)
    if not leaks:
        return
    line_starts = [0]
    for line in lines:
        line_starts.append(line_starts[-1] + len(line) + 1)

    for leak in leaks:
        number = bisect_right(line_starts, leak.start) - 1
        column = leak.start - line_starts[number]
        message = _MESSAGES[leak.code].format(leak.what)
        if leak.code == SECRET:
            yield Finding(path, number + 1, leak.code, f"{message}; remove and revoke it")
        elif not _is_intended(leak, lines[number], column):
            subject = _short_hash(text[leak.start : leak.end])
            yield Finding(path, number + 1, leak.code, message, subject=subject)


def _is_intended(leak: Leak, line: str, column: int) -> bool:
    """Return whether a detail is an owner's address, or in a test's id and so in the code too."""
    if leak.what == "e-mail address" and _OWNER_LABEL.match(line):
        return True
    text_before = line[max(0, column - _LONGEST_TEST_ID) : column]
    since_last_backtick = text_before.rpartition("`")[2]
    return SEPARATOR in since_last_backtick


def _short_hash(value: str) -> str:
    """Return a name for a private value in the baseline, too short to give the value away."""
    return hashlib.sha256(value.encode("utf-8", "replace")).hexdigest()[:4]
