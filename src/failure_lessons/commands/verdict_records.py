"""`lessons verify --record`: write verdicts into their lessons and defect files."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from failure_lessons.authoring import proof_record
from failure_lessons.authoring.answers import Answers
from failure_lessons.authoring.revision import revise
from failure_lessons.commands.verified import FixProof, Verified
from failure_lessons.proof.cases import Case
from failure_lessons.proof.runner import TestRunner
from failure_lessons.store.defects import (
    fields_for,
    fixes_of,
    with_fix,
)
from failure_lessons.store.lesson import Lesson, Verdict
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.pages.splice import Edit, apply_edit
from failure_lessons.store.project import Project
from failure_lessons.store.transaction import Transaction


def with_new_record(runner: TestRunner, case: Case, proof: FixProof) -> FixProof:
    """Return a proof together with what recording it would store."""
    if proof.result.verdict is not Verdict.PROVEN:
        return proof
    defect = proof_record.refreshed_defect(runner, case, proof.result)
    if proof_record.private_content(runner, defect):
        defect = None
    commits = proof_record.rewritten_fix_commit(runner.trees, case) or proof.fix.commits
    return replace(proof, fix=replace(proof.fix, commits=commits), defect=defect)


def record_verdicts(tx: Transaction, results: Sequence[Verified]) -> None:
    """Write verdicts into their lessons, with refreshed fix commits and defect files."""
    head = tx.project.repo.require_head()
    changed = []
    for verified in results:
        lesson = tx.current(tx.original.find(verified.name))
        if verified.result.verdict is Verdict.UNLINKED and not lesson.proof:
            continue
        page = tx.page(lesson.path)
        defect_files = _defect_files(tx.original, verified)
        edit = _edit_of_lesson(tx.project, lesson, verified, head, has_new_patch=bool(defect_files))
        edited = apply_edit(page, lesson, edit)
        # A page with nothing new stays out of the commit, along with the user's own edits to it.
        if edited.text != page.text:
            tx.write_page(edited)
        tx.write_all(defect_files)
        if defect_files or edited.text != page.text:
            changed.append(lesson)

    tx.subject = "docs: record the proof of failure lessons"
    if len(changed) == 1:
        tx.subject = f'docs: record the proof of failure lesson "{changed[0].title}"'


def _defect_files(store: LessonStore, verified: Verified) -> dict[str, bytes]:
    """Return the defect files of a lesson that have something new to say."""
    files: dict[str, bytes] = {}
    for proof in verified.fixes:
        path = proof.fix.patch_path
        files.update(proof_record.defect_file(path, proof.defect, store.files.read(path)))
    return files


def _edit_of_lesson(
    project: Project, lesson: Lesson, verified: Verified, head: str, *, has_new_patch: bool
) -> Edit:
    """Return the edit that gives a lesson its verdict, and its fixes' commits as they now are."""
    fixes = fixes_of(project, lesson)
    for proof in verified.fixes:
        fixes = with_fix(fixes, proof.fix)
    generated = proof_record.from_verdict(verified.result, lesson)
    fields = fields_for(fixes, lesson, project)
    is_new_claim = has_new_patch or bool(fields)
    fields |= proof_record.proof_field(verified.result, lesson, head, is_new_claim=is_new_claim)
    return revise(lesson, replace(generated, fields=fields), Answers())
