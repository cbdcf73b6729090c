"""Prove a detector: its pattern must match a defect, and none of the code that the fix wrote.

Other matches in the same files, which the fix left alone, make no difference.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from failure_lessons.cache import Cache, digest
from failure_lessons.detectors.new_matches import new_matches
from failure_lessons.fixes.fixed_files import FilePair, versions_of
from failure_lessons.matching import SequenceMatcher
from failure_lessons.store.defects import fixes_of
from failure_lessons.store.lesson import Detector, Lesson
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.syntax import patterns
from failure_lessons.syntax.grammars import LANGUAGE_NAMES
from failure_lessons.syntax.tree import Node

_CACHE_KIND = "detector-proven"


@dataclass(frozen=True)
class Trial:
    """What a detector matches in the files of one fix."""

    #: The matches that the fix took away.
    in_defect: Sequence[Node]
    #: The matches in code that the fix wrote.
    in_fix: Sequence[Node]
    #: The matches that the fix left alone.
    untouched: Sequence[Node]

    @property
    def proves(self) -> bool:
        """Whether the detector tells the defect from the fix."""
        return bool(self.in_defect) and not self.in_fix


def try_detector(detector: Detector, pairs: Sequence[FilePair]) -> Trial:
    """Run a detector on both sides of a fix."""
    broken = []
    in_fix = []
    untouched = []
    for pair in pairs:
        if pair.fixed.grammar.language != detector.language:
            continue
        broken += patterns.find(detector.pattern, pair.broken)
        fixed = patterns.find(detector.pattern, pair.fixed)
        if not fixed:
            continue
        written = _written_lines(pair)
        for match in fixed:
            if written.isdisjoint(range(match.line, match.end_line + 1)):
                untouched.append(match)
            else:
                in_fix.append(match)
    return Trial(new_matches([*untouched, *in_fix], broken), in_fix, untouched)


def damage_to(store: LessonStore, lesson: Lesson, detector: Detector) -> str | None:
    """Return what is wrong with a stored detector, as a phrase. None if nothing is.

    Someone may have edited it since it was proven, so it is proven again. That takes a clone which
    has the defect; in any other, a valid pattern is trusted.
    """
    if detector.language not in LANGUAGE_NAMES:
        return f"is in none of these languages: {', '.join(LANGUAGE_NAMES)}"
    fixes = fixes_of(store.project, lesson)
    inputs = [repr((detector, fixes)).encode()]
    for fix in fixes:
        inputs.append(store.files.read(fix.patch_path) or b"")
    cache = Cache.of(store.project.repo)
    subject = repr((lesson.id, detector))
    with suppress(KeyError):
        cache.read(_CACHE_KIND, subject, digest(inputs))
        return None

    if fault := patterns.fault_in(detector.pattern, detector.language):
        return fault
    damage = None
    has_every_fix = True
    for fix in fixes:
        trials = [try_detector(detector, pairs) for pairs in versions_of(store, fix)]
        if any(trial.proves for trial in trials):
            cache.write(_CACHE_KIND, subject, digest(inputs), True)
            return None
        if not trials:
            has_every_fix = False
        elif any(trial.in_fix for trial in trials):
            damage = "matches the fixed code"
    if not has_every_fix:
        return None
    return damage or "does not match the lesson's defect"


def _written_lines(pair: FilePair) -> set[int]:
    """Return the lines of the fixed file, from 1, that differ in more than spaces and comments."""
    old = ["".join(line.split()) for line in pair.broken.code_lines]
    new = ["".join(line.split()) for line in pair.fixed.code_lines]
    known = set(old)
    written = set()
    for tag, _, _, start, end in SequenceMatcher(old, new).get_opcodes():
        if tag == "equal":
            continue
        for index in range(start, end):
            if new[index] and new[index] not in known:  # a line that only moved is not the fix's
                written.add(index + 1)
    return written
