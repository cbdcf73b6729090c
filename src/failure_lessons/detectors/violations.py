"""Find the new code that breaks a lesson's rule.

    for violation in violations_in_edit(store, "shop/tips.py", old_text, new_text):
        print(violation.line, violation.lesson.rule)

A file is parsed only if it has all the words of a pattern, and its old version only if the new one
has a match. So most changes never load ast-grep.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from failure_lessons import limits
from failure_lessons.detectors.new_matches import new_matches
from failure_lessons.detectors.silence import REASON_PLACEHOLDER, reasons_given
from failure_lessons.findings import RULE_BROKEN
from failure_lessons.store.lesson import Detector, Lesson
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.syntax import patterns
from failure_lessons.syntax.grammars import grammar_of
from failure_lessons.syntax.tree import Node, SourceFile

#: Returns the files of one version of the code before a change, under the paths that they have now.
ReadOldFiles = Callable[[], Sequence[SourceFile]]


@dataclass(frozen=True)
class Violation:
    """New code that a lesson's detector matches."""

    lesson: Lesson
    detector: Detector
    path: str
    line: int
    end_line: int
    #: Whether a comment would excuse it, if only it gave a reason.
    lacks_reason: bool

    @property
    def next_step(self) -> str:
        """A sentence on how to go on if the code is right."""
        comment = f"`lessons:ignore {RULE_BROKEN}: {REASON_PLACEHOLDER}`"
        if self.lacks_reason:
            return f"Its comment gives no reason; write it as {comment}."
        return f"If the code is right here, add the comment {comment} to it."


def violations_in_edit(store: LessonStore, path: str, old: str, new: str) -> list[Violation]:
    """Return what an edit of one file would break. A new file has an empty old text.

    The path starts at the top of the repository. Sensitive lessons are among the results.
    """
    grammar = grammar_of(path)
    if grammar is None or not limits.CODE.allows(max(len(old), len(new))):
        return []
    new_files = [SourceFile(path, new, grammar)]
    old_files = [SourceFile(path, old, grammar)]
    violations = []
    for lesson in store.lessons:
        if lesson.in_force:
            violations += find_violations(store, lesson, new_files, [lambda: old_files])
    return violations


def find_violations(
    store: LessonStore,
    lesson: Lesson,
    new_files: Sequence[SourceFile],
    parents: Sequence[ReadOldFiles],
) -> list[Violation]:
    """Return the matches of a lesson's detectors that none of a change's parents has.

    A damaged detector finds nothing. It is for `check` to say what is wrong with it.
    """
    by_place: dict[tuple[str, int], Violation] = {}
    for detector in lesson.detectors:
        matches = matches_in(detector, new_files)
        for read_old_files in parents:
            if matches:
                new = set(new_matches(matches_in(detector, read_old_files()), matches))
                matches = [match for match in matches if match in new]
        if not matches:
            continue
        from failure_lessons.detectors.proof import damage_to  # slow to import

        if damage_to(store, lesson, detector):
            continue
        for match in matches:
            reasons = reasons_given(match, lesson.id)
            if any(reasons):
                continue
            path = match.file.path
            violation = Violation(lesson, detector, path, match.line, match.end_line, bool(reasons))
            by_place.setdefault((path, match.line), violation)
    return list(by_place.values())


def matches_in(detector: Detector, files: Iterable[SourceFile]) -> list[Node]:
    """Return all that a detector matches in those of the files that are in its language."""
    matches = []
    for file in files:
        if file.grammar.language == detector.language:
            matches += patterns.find(detector.pattern, file)
    return matches
