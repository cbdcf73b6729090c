"""Whether a change deletes, skips or edits the tests that a lesson links.

A test that is only renamed, or moved to another file, comes to no harm.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from failure_lessons import limits
from failure_lessons.git.files import StoredFiles
from failure_lessons.git.process import encode
from failure_lessons.guard.difference import Difference
from failure_lessons.guard.lesson_changes import LessonChange
from failure_lessons.languages import (
    digest_of_doctest,
    may_have_inline_tests,
    may_have_tests_in_source,
    read_declarations,
    read_doctests,
    read_outline,
    read_tests,
    successors,
)
from failure_lessons.languages.outline import Skip, TestCase
from failure_lessons.links.resolver import Resolver
from failure_lessons.store.lesson import Lesson, Reference
from failure_lessons.testid import TestId

TEST_DELETED = "test-deleted"
TEST_SKIPPED = "test-skipped"
TEST_CHANGED = "test-changed"

#: The files in which runners look for tests, unless they are told otherwise.
_COLLECTED_FILE = re.compile(
    r"""
      (?: ^ | / ) test [^/]* $            # test_stats.py
    | [._-] (?: test | spec ) s? \. \w+ $ # stats_test.go, stats.spec.ts
    | __tests__/
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class TestDamage:
    """What a change does to one test, and where."""

    #: The code of the finding.
    code: str
    path: str
    line: int
    #: A phrase with ``{}`` in place of the test, such as "deletes {}".
    action: str
    #: False if the test may still run.
    is_certain: bool = True

    @property
    def stops_test(self) -> bool:
        """Whether the test certainly runs no more."""
        return self.is_certain and self.code != TEST_CHANGED


class LinkedTests:
    """Finds what one change does to the tests of any lesson."""

    def __init__(self, difference: Difference) -> None:
        self._difference = difference
        project = difference.project
        self._resolver = difference.resolver
        changed = {}
        for path, change in difference.by_old_path.items():
            if limits.CODE.allows(difference.sizes.get(change, 0)):
                changed[path] = difference.before.entries[path]
        #: For a name without a path, which would otherwise be looked for in every test file.
        self._changed_files_resolver = Resolver(project, StoredFiles(project.repo.git, changed))
        self._added_tests: dict[str, TestCase] | None = None

    def damage(self, change: LessonChange) -> dict[str, TestDamage]:
        """Return the damage to each of a lesson's tests that has any, by test id."""
        if change.old is None:
            return {}
        # A lesson may trade a test for another, but to unlink them all hides nothing.
        references = change.latest.tests or change.old.tests
        found = {}
        for reference in references:
            for test in self._ids_in_changed_files(reference):
                if damage := self._damage_to(TestId.parse(test)):
                    found[test] = damage
        return found

    def words(self, lesson: Lesson) -> set[str]:
        """Return the identifiers in a lesson's tests, and in the helpers that they use."""
        words: set[str] = set()
        for test in self._resolver.tests(lesson.tests):
            for case in self._cases_before(TestId.parse(test)).values():
                words.update(case.words)
        return words

    def _ids_in_changed_files(self, reference: Reference) -> Sequence[str]:
        if not reference.path:
            return self._changed_files_resolver.test(reference).ids
        if self._resolver.path(reference.path) in self._difference.by_old_path:
            return self._resolver.test(reference).ids
        return ()

    def _cases_before(self, test: TestId) -> dict[TestId, TestCase]:
        """Return the tests that an id stood for before the change. It may be a group or a file."""
        outline = read_outline(test.path, self._difference.before.read(test.path))
        if outline is None:
            return {}
        if test.name in outline.tests:
            names = [test.name]
        elif test.name:
            names = list(outline.tests_named(test.name))
        else:
            names = list(outline.tests)
        cases = {}
        for name in names:
            cases[TestId(test.path, name)] = outline.tests[name]
        return cases

    def _new_path(self, test: TestId) -> str:
        """Return the path that a test's file has after the change."""
        return self._difference.by_old_path[test.path].path

    def _damage_to(self, test: TestId) -> TestDamage | None:
        """Return the damage to what one link names: a test, a group or a whole file."""
        if examples := digest_of_doctest(test, self._difference.before.read(test.path)):
            return self._damage_to_doctest(test, examples)
        cases = self._cases_before(test)
        path = self._new_path(test)
        outline_after = read_outline(path, self._difference.after.read(path))
        if not cases or (outline_after is None and path == test.path):
            return self._damage_to_unparsed(test)

        damages = []
        for case_id, case in cases.items():
            if damage := self._damage_to_case(case_id, case):
                damages.append(damage)
        return _damage_to_group(test, damages, len(cases))

    def _damage_to_case(self, test: TestId, old: TestCase) -> TestDamage | None:
        """Return the damage to a single test."""
        path = self._new_path(test)
        same_id = test.moved_to(path)
        new = read_tests(path, self._difference.after.read(path)).get(str(same_id))
        if new is None:
            added = self._read_added_tests()
            successor = _find_successor(test, old, added)
            if successor is None:
                return self._deleted_or_commented_out(same_id, old.line)
            path = TestId.parse(successor).path
            new = added[successor]

        if damage := _new_skip(path, old, new):
            return damage
        if _is_collected(test.path) and not _is_collected(path):
            action = "moves {} where it may not be collected"
            return TestDamage(TEST_SKIPPED, path, new.line, action, is_certain=False)
        if new.own_digest != old.own_digest:
            return TestDamage(TEST_CHANGED, path, new.line, "changes {}")
        return None

    def _damage_to_doctest(self, test: TestId, examples: str) -> TestDamage | None:
        """Return the damage to the examples in a docstring. They may move with their function."""
        after = self._difference.after
        changes = [one for one in self._difference.changes if may_have_tests_in_source(one.path)]
        for change in self._difference.preloading(changes):
            if examples in read_doctests(change.path, after.read_to_parse(change.path)).values():
                return None
        path = self._new_path(test)
        if digest_of_doctest(test.moved_to(path), after.read(path)):
            return TestDamage(TEST_CHANGED, path, 1, "changes {}")
        return TestDamage(TEST_DELETED, test.path, 1, "deletes {}")

    def _damage_to_unparsed(self, test: TestId) -> TestDamage | None:
        """Return the damage to a test that no syntax tree shows, going by its name in the text."""
        difference = self._difference
        change = difference.by_old_path[test.path]
        old_text = difference.before.read(test.path) or b""
        title = encode(_own_title(test.name))
        if not test.name or title not in old_text:
            if change.new is None:
                return TestDamage(TEST_DELETED, test.path, 1, "deletes {}")
            return None

        test_files = [other.path for other in difference.test_changes()]
        new_texts = difference.after.read_all([change.path, *test_files])
        if any(title in text for text in new_texts.values()):
            return None
        # If the file is as long as it was, the test may only have been renamed.
        if new_texts.get(change.path, b"").count(b"\n") == old_text.count(b"\n"):
            return TestDamage(TEST_CHANGED, change.path, 1, "changes {}")
        return self._deleted_or_commented_out(test, 1)

    def _deleted_or_commented_out(self, test: TestId, old_line: int) -> TestDamage:
        """Return the damage to a test that its file no longer declares."""
        text = self._difference.after.read(test.path) or b""
        title = _own_title(test.name)
        written_lines = _lines_that_seem_to_declare(title, text)
        live_lines = []
        for name, declaration in read_declarations(test.path, text).items():
            if _own_title(name) == title:
                live_lines.append(declaration.line)

        # The text has a declaration that the parser does not see, so it is in a comment.
        if len(written_lines) > len(live_lines):
            dead_lines = set(written_lines) - set(live_lines)
            line = min(dead_lines, default=written_lines[0])
            return TestDamage(TEST_SKIPPED, test.path, line, "comments out {}")
        line = old_line
        if last_line := text.count(b"\n"):
            line = min(old_line, last_line)
        return TestDamage(TEST_DELETED, test.path, line, "deletes {}")

    def _read_added_tests(self) -> dict[str, TestCase]:
        """Return the tests whose ids are new in the change."""
        if self._added_tests is None:
            changes = self._difference.test_changes()
            self._difference.preload(changes)
            files = []
            for change in changes:
                old = self._difference.before.read(change.path)
                new = self._difference.after.read(change.path)
                files.append((change.path, old, new))
            self._added_tests = successors.new_tests(files)
        return self._added_tests


def _damage_to_group(test: TestId, damages: list[TestDamage], size: int) -> TestDamage | None:
    """Sum up the damage to the `size` tests of one link. It is certain only if they all stop."""
    if not damages:
        return None
    stopped = [damage for damage in damages if damage.stops_test]
    if len(stopped) == size:
        return stopped[0]
    for damage in damages:
        if damage.code != TEST_SKIPPED:
            continue
        if size == 1:
            return damage
        return replace(damage, action="skips part of {}", is_certain=False)
    # A link to a whole file is not concerned with every edit in it.
    if test.name or stopped:
        return replace(damages[0], code=TEST_CHANGED, action="changes {}")
    return None


def _find_successor(test: TestId, old: TestCase, added: dict[str, TestCase]) -> str | None:
    """Return the id of the added test that is the old one under a new name or in a new file."""
    if successor := successors.successor_of_test(str(test), old, added):
        return successor
    # If there are several copies, any of them keeps the bug out.
    for added_id, case in added.items():
        if case.own_digest == old.own_digest:
            return added_id
    return None


def _new_skip(path: str, old: TestCase, new: TestCase) -> TestDamage | None:
    """Return the damage from a new skip. It is certain only if the skip has no condition."""
    if any(skip.always for skip in old.skips):
        return None
    for skip in new.skips:
        if skip.always:
            return TestDamage(TEST_SKIPPED, path, skip.line, f"skips {{}} with `{skip.marker}`")
    if len(new.skips) <= len(old.skips):
        return None
    skip = _newest_skip(old, new)
    action = f"may skip {{}} with `{skip.marker}`"
    return TestDamage(TEST_SKIPPED, path, skip.line, action, is_certain=False)


def _newest_skip(old: TestCase, new: TestCase) -> Skip:
    """Return a skip of a kind that the test did not have, or else its first."""
    old_markers = {skip.marker for skip in old.skips}
    for skip in new.skips:
        if skip.marker not in old_markers:
            return skip
    return new.skips[0]


def _lines_that_seem_to_declare(title: str, text: bytes) -> list[int]:
    """Return the lines with ``def title`` or ``("title",``, whether in a comment or not."""
    escaped = re.escape(encode(title))
    as_function = rb"(?:def|func|fn) " + escaped + rb"\b"
    as_call = rb"\(\s*[\"'`]" + escaped + rb"[\"'`],"
    lines = []
    for match in re.finditer(as_function + b"|" + as_call, text):
        lines.append(text.count(b"\n", 0, match.start()) + 1)
    return lines


def _is_collected(path: str) -> bool:
    return may_have_inline_tests(path) or _COLLECTED_FILE.search(path) is not None


def _own_title(name: str) -> str:
    """Return a test's name without the groups around it, and without its parameters."""
    return successors.last_title(name).partition("[")[0]
