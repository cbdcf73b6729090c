"""Print what `link` did with a lesson's detectors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict

from failure_lessons.cli.changes import print_saved
from failure_lessons.cli.output import note, say
from failure_lessons.commands.link_detectors import LinkedDetectors, ProvenDetector
from failure_lessons.store.pages.detectors import on_one_line


def print_linked_detectors(linked: LinkedDetectors, as_json: bool) -> None:
    """Print the proof of each new detector, and what was saved."""
    lesson = linked.lesson
    if not as_json:
        print_proven(linked.proven)
    if linked.proven and not lesson.in_force:
        note(f"{lesson.id} is superseded, quarantined or expired, so `guard` skips its detectors.")
    print_saved(linked.saved, as_json, detectors=list(map(asdict, lesson.detectors)))


def print_proven(proven: Sequence[ProvenDetector]) -> None:
    """Print where each new detector matches the defect."""
    for each in proven:
        pattern = on_one_line(each.detector.pattern)
        say(f"`{pattern}` matches the defect at {each.path}:{each.line}, and not the fix.")
        say(f"  `lessons guard` reports it in new {each.detector.language} code.")
