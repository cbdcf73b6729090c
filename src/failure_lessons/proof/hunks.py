"""Revert each part of a proven fix by itself, to see which of them the tests guard.

This changes no verdict. What it finds is kept in the defect file, so that an unchanged lesson is
not tried again, and so that `guard` knows which parts a test needs.
"""

from __future__ import annotations

import math
import re
import time
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from enum import Enum, auto

from failure_lessons.fixes.hunks.edited_file import FileVersion
from failure_lessons.fixes.hunks.parts import Guard, JudgedHunk, RecordedPart
from failure_lessons.fixes.hunks.split import Part, SplitFix
from failure_lessons.fixes.reverts import TreePair
from failure_lessons.proof.attempts import run_attempt
from failure_lessons.proof.evidence import Attempt, Evidence, TestFailure
from failure_lessons.proof.failure_kinds import failed_to_load, may_come_from_revert
from failure_lessons.proof.methods import Method
from failure_lessons.proof.reproduction import deciding_attempt
from failure_lessons.proof.result import Result
from failure_lessons.proof.runner import TestRunner
from failure_lessons.redact import redact
from failure_lessons.store.lesson import ProofSite, Verdict
from failure_lessons.testid import TestId

#: The bound for one fix. No run starts after so many runs, or after so many seconds.
MOST_RUNS = 8
MOST_SECONDS = 60

_LONGEST_TEXT = 80
_WORD = re.compile(r"[\w$]+")
_COMMENT = re.compile(r"#(?![\[!a-z])|//|/?\*")
#: How a lookup fails that finds nothing: in Python, JavaScript, Go and Rust.
_FAILED_LOOKUP = re.compile(
    r"KeyError|is not a function|of undefined|nil pointer|no entry found|on a `None` value"
)
_CALL_DOES_NOT_FIT = re.compile(r"\(\) (?:takes|missing \d+ required|got multiple values)")


class Effort(Enum):
    """When the parts of a fix are tried."""

    #: Only if the defect or the tests have changed since the stored proof.
    IF_CHANGED = auto()
    #: Also if the stored proof has no record of them.
    IF_UNKNOWN = auto()
    #: Always, and with no bound.
    ALL = auto()


def with_parts(runner: TestRunner, evidence: Evidence, result: Result, effort: Effort) -> Result:
    """Return a result with its parts filled in, if it is `proven`."""
    attempt = deciding_attempt(evidence)
    if result.verdict is not Verdict.PROVEN or result.defect is None or attempt is None:
        return result
    recorded = _recorded_guards(evidence, result)
    is_same_defect = result.method is Method.PATCH or result.at is ProofSite.FIX
    may_not_run = effort is Effort.IF_CHANGED and recorded is not None and is_same_defect
    if may_not_run and not recorded:
        return result

    fix = SplitFix(runner.trees, attempt.trees)
    known = recorded or {}
    is_known = all(part.digests in known for part in fix.parts)
    if may_not_run or (is_known and effort is not Effort.ALL):
        guards = {part: known.get(part.digests, Guard.UNTRIED) for part in fix.parts}
    else:
        guards = _PartTrial(runner, attempt, result, fix, effort).judge_all()

    rows = []
    records = []
    for part in fix.parts:
        rows.append(_judged_hunk(runner, part, guards[part]))
        records.append(RecordedPart(part.pieces[0].change.path, guards[part], part.digests))
    needed_files: set[str] = set()
    for part in needed_parts(guards):
        needed_files |= part.paths
    return replace(
        result,
        parts=tuple(rows),
        needed_files=tuple(sorted(needed_files)),
        defect=replace(result.defect, parts=tuple(records)),
    )


def needed_parts(guards: Mapping[Part, Guard]) -> list[Part]:
    """Return the parts without which a test failed, and the new helpers that those use."""
    needed = [part for part, guard in guards.items() if guard in (Guard.GUARDED, Guard.TOGETHER)]
    for user in needed:  # A helper that is added gets its turn too.
        for part in guards:
            if user in part.users and part not in needed and not part.is_import:
                needed.append(part)
    return needed


def with_unguarded_parts(runner: TestRunner, result: Result) -> Result:
    """Return a `vacuous` result with its parts: the tests passed with all of them reverted."""
    if result.verdict is not Verdict.VACUOUS or result.trees is None:
        return result
    rows = []
    for part in SplitFix(runner.trees, result.trees).parts:
        if not part.users:
            rows.append(_judged_hunk(runner, part, Guard.UNGUARDED))
    return replace(result, parts=tuple(rows))


def _recorded_guards(evidence: Evidence, result: Result) -> dict[tuple[str, ...], Guard] | None:
    """Return what the stored proof saw of each part; None unless it had these very tests."""
    stored = evidence.stored
    if stored is None or result.defect is None or not stored.failures:
        return None
    if set(stored.tests.values()) != set(result.defect.tests.values()):
        return None
    return {part.edits: part.guard for part in stored.parts}


class _PartTrial:
    """Runs the tests of one proof with some parts of its fix reverted, within the bound."""

    def __init__(
        self, runner: TestRunner, attempt: Attempt, result: Result, fix: SplitFix, effort: Effort
    ) -> None:
        self._runner = runner
        self._whole = attempt
        self._fix = fix
        self._bug_errors: list[str] = []
        for row in result.red:
            if row.failure:
                self._bug_errors.append(row.failure.headline)
        self._runs_left: float = MOST_RUNS
        self._deadline = time.monotonic() + MOST_SECONDS
        if effort is Effort.ALL:
            self._runs_left = self._deadline = math.inf

    def judge_all(self) -> dict[Part, Guard]:
        """Return whether each part is guarded."""
        guards = dict.fromkeys(self._fix.parts, Guard.INSEPARABLE)
        changes = [part for part in self._fix.parts if not part.users]
        if len(changes) == 1:
            # The proof itself has reverted it.
            return {**guards, changes[0]: Guard.GUARDED}

        # One run is kept back, to see whether the unguarded parts fail a test together.
        for part in _likeliest_first(changes):
            guards[part] = self._judge([part], runs_to_spare=1)
        # A new parameter and the calls that pass it can only be reverted at once.
        inseparable = _parts_judged(Guard.INSEPARABLE, changes, guards)
        for part in inseparable:
            callers = []
            for other in inseparable:
                if other is not part and other.calls(part):
                    callers.append(other)
            if callers:
                guards[part] = self._judge([part, *callers], runs_to_spare=1)
        unguarded = _parts_judged(Guard.UNGUARDED, changes, guards)
        while len(unguarded) > 1:
            together = self._judge(unguarded, is_last_check=True)
            if together is not Guard.GUARDED:
                break
            for part in self._fewest_that_fail(unguarded):
                guards[part] = Guard.TOGETHER
                unguarded.remove(part)
        return guards

    def _fewest_that_fail(self, parts: Sequence[Part]) -> list[Part]:
        """Narrow down parts that fail a test when reverted together, though none does alone."""
        needed = list(parts)
        for part in parts:
            others = needed.copy()
            others.remove(part)
            if len(others) > 1 and self._judge(others) is Guard.GUARDED:
                needed = others
        return needed

    def _judge(
        self, parts: Collection[Part], *, runs_to_spare: int = 0, is_last_check: bool = False
    ) -> Guard:
        """Run the tests with some parts reverted."""
        is_late = time.monotonic() > self._deadline and not is_last_check
        if is_late or self._runs_left <= runs_to_spare:
            return Guard.UNTRIED
        whole = self._whole
        pair = TreePair(whole.trees.fixed, self._fix.tree_without(parts))
        attempt = whole
        if pair.broken != whole.trees.broken:
            self._runs_left -= 1
            step = "running the tests with a part of the fix reverted"
            attempt = run_attempt(
                self._runner, whole.method, pair, whole.tests, whole.with_fix, step
            )

        if attempt.passes_in(attempt.with_defect):
            return Guard.UNGUARDED
        shown_guards = set()
        for failed in attempt.failures:
            shown_guards.add(self._guard_from(failed, attempt, parts))
        for guard in (Guard.GUARDED, Guard.NAME_ONLY):
            if guard in shown_guards:
                return guard
        if shown_guards:
            return Guard.INSEPARABLE
        return Guard.UNGUARDED  # A test was skipped, which does not fail a test run.

    def _guard_from(self, failed: TestFailure, attempt: Attempt, parts: Collection[Part]) -> Guard:
        """Return what one failure says of the parts that were reverted."""
        failure = failed.failure
        if failed.needs_new_name or any(self._misses_key(failed, part) for part in parts):
            return Guard.NAME_ONLY
        if failed not in attempt.red:
            return Guard.INSEPARABLE
        if failure.headline in self._bug_errors:
            return Guard.GUARDED
        if failed_to_load(failure) or _CALL_DOES_NOT_FIT.search(failure.message):
            return Guard.INSEPARABLE
        # The rest of the fix misses an attribute or a parameter that went with these parts.
        named = set(re.findall(r"(?:attribute|argument) '(\w+)'", failure.message))
        named.update(re.findall(r"([\w$]+) is not a function", failure.message))
        if may_come_from_revert(failure) and "NoneType" not in failure.message:
            for part in parts:
                if named & (part.new_words ^ part.old_words):
                    return Guard.INSEPARABLE
        return Guard.GUARDED

    def _misses_key(self, failed: TestFailure, part: Part) -> bool:
        """Return whether a test only failed to find a key that the part put in a table."""
        failure = failed.failure
        if not _FAILED_LOOKUP.search(failure.headline):
            return False
        path = TestId.parse(failed.test).path
        source = self._runner.trees.files(self._whole.trees.fixed).read(path) or b""
        keys = part.new_words.intersection(_WORD.findall(source.decode("utf-8", "replace")))
        if failure.kind == "KeyError":
            keys.intersection_update(_WORD.findall(failure.message))
        # A key that a function fails to return is behaviour, unless it only had another name.
        is_in_table = part.is_outside_functions and failure.origin in (None, path)
        return bool(keys) and (is_in_table or _renames_key(part, keys))


def _likeliest_first(parts: Sequence[Part]) -> list[Part]:
    """Put files with few changes first, and whole ones last, lest a bundle take all the runs."""
    counts = Counter(part.pieces[0].change.path for part in parts)

    def rank(part: Part) -> tuple[bool, int]:
        piece = part.pieces[0]
        return piece.file is None, counts[piece.change.path]

    return sorted(parts, key=rank)


def _parts_judged(guard: Guard, parts: Sequence[Part], guards: Mapping[Part, Guard]) -> list[Part]:
    return [part for part in parts if guards[part] is guard]


def _renames_key(part: Part, keys: Collection[str]) -> bool:
    """Return whether a line of the part differs from its old version only by one of the keys."""
    for piece in part.pieces:
        for edit in piece.edits:
            assert piece.file is not None
            new = _WORD.findall(piece.file.fixed.text(edit.fixed))
            old = _WORD.findall(piece.file.broken.text(edit.broken))
            changed = []
            for new_word, old_word in zip(new, old, strict=False):
                if new_word != old_word:
                    changed.append(new_word)
            if len(new) == len(old) and changed and set(changed) <= set(keys):
                return True
    return False


def _judged_hunk(runner: TestRunner, part: Part, guard: Guard) -> JudgedHunk:
    """Return a part as it is shown: by its lines in its first file."""
    first = part.pieces[0]
    path = first.change.path
    if first.file is None:
        return JudgedHunk(path, 1, "(the whole file)", guard, 1)

    code: dict[int, str] = {}
    removed: list[str] = []
    for piece in part.pieces:
        if piece.file is not first.file:
            continue
        for edit in piece.edits:
            code |= _code_lines(first.file.fixed, edit.fixed)
            removed += _code_lines(first.file.broken, edit.broken).values()
    if not code:
        code[first.edits[0].fixed.start + 1] = " ".join(["(removed)", *removed[:1]])
    # Redaction comes before the cut, since half of a secret is not recognised as one.
    text = redact(runner.private_values().redact(code[min(code)]))
    return JudgedHunk(path, min(code), text[:_LONGEST_TEXT], guard, max(code))


def _code_lines(version: FileVersion, lines: range) -> dict[int, str]:
    """Return some lines by their numbers, without blank ones, comments and a leading docstring."""
    if statements := version.statements(lines):
        start = statements[0].line - 1
        if '"""' in version.text(range(lines.start, start)):
            lines = range(start, lines.stop)
    code = {}
    for number, line in enumerate(version.text(lines).split("\n"), lines.start + 1):
        if line and not _COMMENT.match(line):
            code[number] = line
    return code
