"""Ask `guard` what an edit brought in. Nothing is written to the repository.

The whole work tree is judged against HEAD, as its commit would be: a fix that an earlier edit moved
into a helper is still there. Of the findings, only those that came with this edit are kept.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from failure_lessons import limits
from failure_lessons.agents.hooks.repeats.edits import FileEdit
from failure_lessons.detectors.violations import violations_in_edit
from failure_lessons.findings import RULE_BROKEN, Finding
from failure_lessons.git import history
from failure_lessons.git.files import TreeEntry
from failure_lessons.guard.difference import Difference
from failure_lessons.guard.inspection import DEFECT_RETURNED, inspect_change
from failure_lessons.scratch.trees import ScratchTrees, open_trees
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.project import Project


class Repeat(NamedTuple):
    """A known mistake that an edit made."""

    finding: Finding
    #: What tells it from the lesson's others in its file, even after it has moved.
    identity: str = ""
    #: How to go on if the code is right. Only a detector's match has this.
    next_step: str = ""


def repeats_in(project: Project, edits: Sequence[FileEdit]) -> list[Repeat]:
    """Return the defects that the edits bring back, and then the rules that they break."""
    if project.repo.head() is None:
        return []
    with open_trees(project) as committed:
        trees = replace(committed, today=committed.objects.snapshot(_too_large(project)))
        findings = _findings_in(trees, trees.today)
        returned = [finding for finding in findings if finding.code == DEFECT_RETURNED]
        repeats = []
        if returned:
            earlier = _findings_in(trees, _tree_before(trees, edits))
            known = {finding.lesson for finding in earlier if finding.code == DEFECT_RETURNED}
            repeats = [Repeat(finding) for finding in returned if finding.lesson not in known]
    broken = [finding for finding in findings if finding.code == RULE_BROKEN]
    return repeats + _new_violations(project, broken, edits)


def _too_large(project: Project) -> list[str]:
    """Return the uncommitted files that `guard` would not parse, and that git need not hash."""
    paths = []
    for path in project.repo.uncommitted():
        file = project.top / path
        if file.is_file() and not limits.CODE.allows(file.lstat().st_size):
            paths.append(path)
    return paths


def _findings_in(trees: ScratchTrees, tree: str) -> list[Finding]:
    """Return what `guard` would say if this tree were staged."""
    project = trees.project
    project = project._replace(repo=project.repo._replace(git=trees.git))
    changes = history.changes(trees.git, trees.head, tree, renames=True)
    if not changes:
        return []
    return inspect_change(Difference(project, trees.head, None, changes)).problems


def _tree_before(trees: ScratchTrees, edits: Sequence[FileEdit]) -> str:
    """Return the work tree as it was before the edits."""
    entries = {}
    for edit in edits:
        if entry := trees.files().entries.get(edit.path):  # An ignored file has none.
            blob = trees.objects.blob(edit.before.encode("utf-8", "replace"))
            entries[edit.path] = TreeEntry(entry.mode, blob)
    return trees.objects.edited(trees.today, entries)


def _new_violations(
    project: Project, findings: Sequence[Finding], edits: Sequence[FileEdit]
) -> list[Repeat]:
    """Return those of the findings whose match was not in the file before its edit."""
    by_place = {(finding.lesson, finding.path, finding.line): finding for finding in findings}
    paths = {finding.path for finding in findings}
    store = LessonStore.on_disk(project)
    repeats = []
    for edit in edits:
        if edit.path not in paths:
            continue
        lines = edit.after.split("\n")
        for violation in violations_in_edit(store, edit.path, edit.before, edit.after):
            if finding := by_place.get((violation.lesson.id, violation.path, violation.line)):
                line = lines[violation.line - 1]
                identity = f"{line} {lines.count(line)}"  # A further copy is a further mistake.
                repeats.append(Repeat(finding, identity, violation.next_step))
    return repeats
