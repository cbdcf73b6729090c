"""`lessons link --detector`: prove a pattern against a lesson's defect and fix, and store it."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from failure_lessons.commands.saving import transaction
from failure_lessons.detectors.proof import Trial, try_detector
from failure_lessons.errors import LessonsError
from failure_lessons.fixes.fixed_files import FilePair, versions_of
from failure_lessons.redact import redact
from failure_lessons.store.defects import fixes_of, is_linked
from failure_lessons.store.lesson import Detector, Field, Lesson
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.pages.detectors import (
    detector_field,
    from_one_line,
    on_one_line,
    read_detectors,
    require_no_remarks,
)
from failure_lessons.store.pages.splice import Edit
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode, Saved
from failure_lessons.store.transaction import Transaction
from failure_lessons.syntax import patterns
from failure_lessons.syntax.grammars import LANGUAGE_NAMES
from failure_lessons.syntax.tree import Node

_LONGEST_QUOTE = 80


@dataclass(frozen=True)
class DetectorRequest:
    """The patterns to add and to remove, as the user typed them."""

    added: Sequence[str] = ()
    removed: Sequence[str] = ()

    def __bool__(self) -> bool:
        return bool(self.added or self.removed)


@dataclass(frozen=True)
class ProvenDetector:
    """A detector, and the place in the broken code that it matches."""

    detector: Detector
    path: str
    line: int


@dataclass(frozen=True)
class LinkedDetectors:
    """What `link` did when it changed only detectors."""

    lesson: Lesson
    proven: Sequence[ProvenDetector]
    saved: Saved


def link_detectors(
    project: Project, name: str, request: DetectorRequest, mode: Mode
) -> LinkedDetectors:
    """Change a lesson's detectors. No test is run."""
    with transaction(project, mode) as tx:
        lesson = tx.store.find(name)
        tx.subject = f'docs: link failure lesson "{lesson.title}"'
        proven = change_detectors(tx, lesson, request)
    return LinkedDetectors(tx.saved.store.find(lesson.id), proven, tx.saved)


def change_detectors(
    tx: Transaction, lesson: Lesson, request: DetectorRequest
) -> list[ProvenDetector]:
    """Write the Detector field, or stop if a new pattern cannot be proven. Return the new ones."""
    lesson = tx.current(lesson)
    if request:
        require_no_remarks(lesson)
    detectors = list(lesson.detectors)
    for pattern in map(_tidy, request.removed):
        if all(detector.pattern != pattern for detector in lesson.detectors):
            raise LessonsError(
                f"{lesson.id} has no detector {_quoted(pattern)}. "
                f"Copy it from `lessons show {lesson.id}`."
            )
        detectors = [detector for detector in detectors if detector.pattern != pattern]

    proven = []
    for pattern in map(_tidy, request.added):
        proven += _prove(tx.store, lesson, pattern)
    detectors += [each.detector for each in proven]
    if tuple(dict.fromkeys(detectors)) != lesson.detectors:
        tx.edit(lesson, Edit(fields={Field.DETECTOR: detector_field(detectors)}))
    return proven


def _tidy(typed: str) -> str:
    """Return a pattern as it is stored. It may have been copied from a lesson, or from code."""
    lines = from_one_line(typed).splitlines()
    return textwrap.dedent("\n".join(line.rstrip() for line in lines)).strip()


def _prove(store: LessonStore, lesson: Lesson, pattern: str) -> list[ProvenDetector]:
    """Return a detector for each language in which a pattern matches the defect and not the fix."""
    versions = _versions_of_fixes(store, lesson)
    languages = {pair.fixed.grammar.language for pairs in versions for pair in pairs}
    faults = {language: patterns.fault_in(pattern, language) for language in sorted(languages)}
    if all(faults.values()):
        fault = next(iter(faults.values()))
        raise LessonsError(f"the pattern {fault}. Give code such as 'f($X)', in single quotes.")
    _require_storable(pattern)

    proven = []
    all_trials = []
    for language, fault in faults.items():
        if fault:
            continue
        detector = Detector(pattern, language)
        trials = [try_detector(detector, pairs) for pairs in versions]
        all_trials += trials
        for trial in trials:
            if trial.in_fix:
                raise _matches_the_fix(trial.in_fix[0])
        if first := next((trial for trial in trials if trial.proves), None):
            match = first.in_defect[0]
            proven.append(ProvenDetector(detector, match.file.path, match.line))
    if not proven:
        raise _misses_the_defect(lesson, pattern, all_trials)
    return proven


def _versions_of_fixes(store: LessonStore, lesson: Lesson) -> list[list[FilePair]]:
    fixes = [fix for fix in fixes_of(store.project, lesson) if is_linked(fix, store.files)]
    if not fixes:
        raise LessonsError(
            f"{lesson.id} has no fix to prove a detector with. Add --fix REV or --defect FILE."
        )
    versions = [pairs for fix in fixes for pairs in versions_of(store, fix)]
    if not versions:
        raise LessonsError(
            f"the fix of {lesson.id} is not in this clone, or changes no code in a language that "
            f"detectors read ({', '.join(LANGUAGE_NAMES)}). Fetch it, or add --defect FILE."
        )
    return versions


def _require_storable(pattern: str) -> None:
    if redact(pattern) != pattern:
        raise LessonsError(
            "the pattern holds a secret or a private detail. Put `$X` in place of that value."
        )
    detector = Detector(pattern, LANGUAGE_NAMES[0])
    if read_detectors(detector_field([detector]), ()) != (detector,):
        raise LessonsError("the pattern has an unusual space that a lesson cannot hold. Retype it.")


def _matches_the_fix(match: Node) -> LessonsError:
    return LessonsError(
        f"the pattern also matches the fixed code, {_quoted(match.text)} at "
        f"{match.file.path}:{match.line}. Narrow it to what the fix removed."
    )


def _misses_the_defect(lesson: Lesson, pattern: str, trials: Sequence[Trial]) -> LessonsError:
    for trial in trials:
        if trial.untouched:
            match = trial.untouched[0]
            return LessonsError(
                f"the pattern matches only code that is still there after the fix, such as "
                f"{match.file.path}:{match.line}. Write it for what the fix removed."
            )
    step = "Write it for the code that the fix removed"
    if "$" not in pattern:
        step += ", in single quotes so that the shell keeps each `$X`"
    return LessonsError(f"the pattern {_quoted(pattern)} misses the defect of {lesson.id}. {step}.")


def _quoted(code: str) -> str:
    return f"`{on_one_line(redact(code))[:_LONGEST_QUOTE]}`"
