"""Turn what a change does to each lesson into findings."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter

from failure_lessons import limits
from failure_lessons.checks.severity import apply_severities
from failure_lessons.findings import ERROR, RULE_BROKEN, WARNING, Finding
from failure_lessons.guard.broken_rules import BrokenRules
from failure_lessons.guard.defects.candidates import CandidatePatches, ReturnedDefect
from failure_lessons.guard.defects.whole_files import reverted_files
from failure_lessons.guard.difference import Difference
from failure_lessons.guard.lesson_changes import LessonChange, lessons_in_force
from failure_lessons.guard.linked_tests import TEST_CHANGED, TEST_DELETED, TEST_SKIPPED, LinkedTests
from failure_lessons.guard.patch_index import patches_under
from failure_lessons.guard.related_code import Closeness, RelatedCode
from failure_lessons.progress import report_each
from failure_lessons.redact import redact

DEFECT_RETURNED = "defect-returned"
TOO_LARGE = "too-large"
_RELATED_CODE = "related-code"

_QUARANTINE = "run `lessons quarantine {id} --reason WHY`"
_ACCEPT = "add `- **Accepted:** {code}: WHY` to the lesson in {page}"
#: What the user can do about each finding.
_NEXT_STEPS = {
    DEFECT_RETURNED: f"If that is intended, {_QUARANTINE}, or {_ACCEPT}.",
    TEST_DELETED: (
        "If another test takes its place, run `lessons link {id} --remove-test OLD --test NEW`; "
        f"if none does, {_ACCEPT}."
    ),
    TEST_SKIPPED: f"If that is intended, {_ACCEPT}.",
    TEST_CHANGED: "Once it is committed, run `lessons verify {id}`.",
    _RELATED_CODE: "",
}
#: The same, when the change also deletes the lesson.
_NEXT_STEPS_WITHOUT_LESSON = _NEXT_STEPS | dict.fromkeys(
    (DEFECT_RETURNED, TEST_DELETED, TEST_SKIPPED),
    f"If that is intended, keep the lesson and {_QUARANTINE}.",
)


@dataclass(frozen=True)
class Inspection:
    """What was found in one change."""

    #: What is wrong with it, the worst first.
    problems: list[Finding]
    #: The lessons that its author should know of, the closest first.
    reminders: list[Finding]


@dataclass(frozen=True)
class _RankedReminder:
    closeness: Closeness
    finding: Finding


def inspect_change(difference: Difference, *, is_push: bool = False) -> Inspection:
    """Judge a change against every lesson that is in force."""
    linked_tests = LinkedTests(difference)
    related_code = RelatedCode(difference)
    candidates = CandidatePatches(difference, related_code)

    of_changed_files = patches_under(difference.patches.by_named_file, difference.paths)
    lessons = lessons_in_force(difference, [*candidates.paths, *of_changed_files])
    broken_rules = BrokenRules(difference, lessons, is_push=is_push)

    reverted = reverted_files(difference)
    difference.preload_linked()

    problems = _unreadable_pages(difference)
    reminders = []
    for change in report_each("comparing the change with each lesson", lessons):
        defect = _reverted_file(change, reverted)
        defect = defect or _returned_defect(difference, change, candidates, linked_tests)
        own_problems = _defect_findings(change, defect) + _test_findings(change, linked_tests)
        own_problems += _rule_findings(change, broken_rules)
        problems += own_problems
        if change.is_edited:
            continue
        if defect and not defect.is_certain:
            action = "changes the fix"
            for finding in _findings(change, _RELATED_CODE, defect.path, defect.line, action):
                reminders.append(_RankedReminder(Closeness.FIX, finding))
        elif not own_problems and (edit := related_code.closest_edit(change.latest)):
            action = f"touches `{edit.name}`, code"
            for finding in _findings(change, _RELATED_CODE, edit.path, edit.line, action):
                reminders.append(_RankedReminder(edit.closeness, finding))

    stopped = {finding.path for finding in problems if finding.code == DEFECT_RETURNED}
    for finding in _large_files(difference, lessons, broken_rules):
        if finding.path not in stopped:
            problems.append(finding)
    problems.sort(key=_worst_first)
    reminders.sort(key=attrgetter("closeness"))
    return Inspection(problems, [reminder.finding for reminder in reminders])


def _unreadable_pages(difference: Difference) -> list[Finding]:
    """Return a finding for each page whose lessons cannot be read after the change."""
    if difference.changes_lessons:
        problems = difference.lessons_after.problems
    else:
        problems = difference.lesson_index.problems
    store = difference.store_of(problems)
    findings: list[Finding] = []
    for path, problem in problems.items():
        message = f"cannot be read, so its lessons were not used: {problem.why}"
        findings += apply_severities(store, [Finding(path, problem.line, "unreadable", message)])
    return findings


def _large_files(
    difference: Difference, lessons: Sequence[LessonChange], broken_rules: BrokenRules
) -> list[Finding]:
    """Return a finding for each file that a lesson bears on, and that is too large to judge."""
    large = []
    for change, size in difference.sizes.items():
        if change.new and not limits.MINIFIED_CODE.allows(size):
            large.append(change)
    if not large:
        return []
    linked: set[str] = set()
    patches: set[str] = set()
    for lesson in lessons:
        linked |= difference.paths_linked_by(lesson.latest)
        patches.update(fix.patch_path for fix in lesson.fixes())

    findings = []
    for change in large:
        size = difference.sizes[change]
        its_patches = difference.patches.by_named_file.get(change.old_path, ())
        limit = None
        if change.old_path in linked or not patches.isdisjoint(its_patches):
            limit = difference.limit_passed_by(change)
            step = "Run `lessons verify` to see whether a defect is back."
        elif broken_rules.applies_to(change) and not limits.CODE.allows(size):
            limit = limits.CODE
            step = "No detector was run on it."
        if limit:
            message = f"this file is {limit.too_large(size)}, so it was not judged. {step}"
            findings.append(Finding(change.path, 1, TOO_LARGE, message))
    return list(apply_severities(difference.store_of([]), findings))


def _reverted_file(change: LessonChange, reverted: Mapping[str, str]) -> ReturnedDefect | None:
    """Return the binary or huge file that has a lesson's defect again, if there is one."""
    if not reverted:
        return None
    for fix in change.fixes():
        if fix.patch_path in reverted:
            return ReturnedDefect(reverted[fix.patch_path], 1, is_certain=True)
    return None


def _returned_defect(
    difference: Difference,
    change: LessonChange,
    candidates: CandidatePatches,
    linked_tests: LinkedTests,
) -> ReturnedDefect | None:
    """Return where the defect of any of a lesson's fixes is back. A certain one comes first."""
    read_test_words = partial(linked_tests.words, change.latest)
    found = []
    for patch in candidates.of_lesson(change):
        from failure_lessons.guard.defects.decision import find_returned_defect  # slow to import

        defect = find_returned_defect(difference, patch, read_test_words)
        if defect and candidates.resembles_change(patch):
            found.append(defect)
    return max(found, key=attrgetter("is_certain"), default=None)


def _defect_findings(change: LessonChange, defect: ReturnedDefect | None) -> list[Finding]:
    if defect is None or not defect.is_certain:
        return []
    return _findings(change, DEFECT_RETURNED, defect.path, defect.line, "brings back the defect")


def _rule_findings(change: LessonChange, broken_rules: BrokenRules) -> list[Finding]:
    findings = []
    for violation in broken_rules.of_lesson(change):
        path, line = violation.path, violation.line
        action = "breaks the rule"
        findings += _findings(change, RULE_BROKEN, path, line, action, violation.next_step)
    return findings


def _test_findings(change: LessonChange, linked_tests: LinkedTests) -> list[Finding]:
    findings = []
    for test, damage in linked_tests.damage(change).items():
        if damage.code == TEST_CHANGED and change.is_edited:
            continue
        action = damage.action.replace("{}", f"`{test}`", 1) + ", a test"
        # `check` calls a deleted test `missing-test`, and to accept that is to accept this.
        is_accepted = damage.code == TEST_DELETED and change.latest.accepts("missing-test")
        for finding in _findings(change, damage.code, damage.path, damage.line, action):
            if is_accepted or not damage.is_certain:
                findings.append(replace(finding, severity=WARNING))
            else:
                findings.append(finding)
    return findings


def _findings(
    change: LessonChange, code: str, path: str, line: int, action: str, step: str = ""
) -> list[Finding]:
    """Return a finding that reads "this ACTION of LESSON", or none if its code is turned off."""
    lesson = change.latest
    # Its severity is settled at the lesson, where an Accepted field or a comment can change it.
    weighed = list(apply_severities(change.store, [Finding.on(lesson, lesson.line, code, "")]))
    if not weighed:
        return []
    finding = weighed[0]

    sentences = [f'this {action} of "{lesson.title[:200]}" ({lesson.id}).']
    if lesson.rule:
        sentences.append(f"Rule: {lesson.rule[:600]}")
    else:
        sentences.append(f"See {lesson.path}:{lesson.line}.")
    if accepted_note := finding.message.strip():
        sentences.append(accepted_note)
    else:
        sentences.append(step or _next_step(change, code))
    message = redact(" ".join(sentences).strip())
    return [replace(finding, path=path, line=line, message=message)]


def _next_step(change: LessonChange, code: str) -> str:
    steps = _NEXT_STEPS
    if change.new is None:
        steps = _NEXT_STEPS_WITHOUT_LESSON
    return steps[code].format(id=change.latest.id, code=code, page=change.latest.path)


def _worst_first(finding: Finding) -> tuple[bool, bool, str, int]:
    """Return a key that sorts errors before warnings, and returned defects before the rest."""
    return (finding.severity != ERROR, finding.code != DEFECT_RETURNED, finding.path, finding.line)
