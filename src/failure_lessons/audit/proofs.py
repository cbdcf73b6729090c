"""Find the lessons whose proof is missing or weak, by the recorded verdicts and stored patches."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from failure_lessons.audit.finding import AuditFinding
from failure_lessons.fixes.defect import BadDefectError, Defect
from failure_lessons.scratch.objects import ScratchObjects
from failure_lessons.store.defects import fixes_of
from failure_lessons.store.lesson import Field, Lesson, ProofSite, Section, Status, Verdict
from failure_lessons.store.lesson_store import LessonStore

#: Another run would only repeat these reasons. Each has the options of `link` that get past it.
_LINK_OPTIONS = {
    "bad-defect": ("--defect", "FILE"),
    "defect-stale": ("--defect", "FILE"),
    "empty-revert": ("--defect", "FILE"),
    "no-history": ("--defect", "FILE"),
    "test-changed": ("--defect", "FILE"),
    "unnoticed": ("--defect", "FILE"),
    "import-only": ("--test", "TEST"),
}


def weak_proofs(store: LessonStore) -> Iterator[AuditFinding]:
    """Find the lessons in force that are not proven on today's code. Each gets one finding."""
    drifted = _ids_with_drifted_patch(store)
    for lesson in store.lessons:
        if not lesson.in_force:
            continue
        if not lesson.tests:
            yield from _untested(lesson)
        elif not lesson.proven:
            yield from _unproven(store, lesson)
        elif lesson.proof and lesson.proof.at is ProofSite.FIX:
            step = "put the bug into today's code as a patch"
            message = f"the proof holds only at the fix commit; {step}"
            command = ["lessons", "link", lesson.id, "--defect", "FILE"]
            yield _on_proof(lesson, "proof-at-fix", message, command)
        elif lesson.id in drifted:
            message = "its defect patch no longer fits the code"
            yield _on_proof(lesson, "defect-drifted", message, _verify_command(lesson))


def _untested(lesson: Lesson) -> Iterator[AuditFinding]:
    if lesson.status is Status.RESOLVED:
        line = lesson.line_of(Section.STATUS)
        message = "Resolved, with no regression test"
        command = ["lessons", "link", lesson.id, "--test", "TEST"]
        yield AuditFinding.on(lesson, line, "resolved-untested", message, command)


def _unproven(store: LessonStore, lesson: Lesson) -> Iterator[AuditFinding]:
    proof = lesson.proof
    if proof is None:
        command = _command_to_prove(store, lesson, reason=None)
        yield _on_proof(lesson, "proof-missing", "its test was never proven", command)
    elif proof.verdict in (Verdict.VACUOUS, Verdict.FAILING):
        code = "proof-missing"
        if lesson.status is Status.RESOLVED:
            code = "resolved-vacuous"
        message = f"its proof is {proof.verdict}, so the test must be fixed"
        yield _on_proof(lesson, code, message, _verify_command(lesson))
    elif not (proof.reason and lesson.accepts(proof.reason)):
        command = _command_to_prove(store, lesson, proof.reason)
        yield _on_proof(lesson, "proof-missing", f"its proof is {proof}", command)


def _on_proof(lesson: Lesson, code: str, message: str, command: list[str]) -> AuditFinding:
    return AuditFinding.on(lesson, lesson.line_of(Field.PROOF), code, message, command)


def _command_to_prove(store: LessonStore, lesson: Lesson, reason: str | None) -> list[str]:
    """Return the next step towards a proof, given why the last attempt was inconclusive."""
    if reason in _LINK_OPTIONS:
        return ["lessons", "link", lesson.id, *_LINK_OPTIONS[reason]]
    if lesson.fix or store.files.exists(store.project.defect_path(lesson.id)):
        return _verify_command(lesson)
    return ["lessons", "link", lesson.id]


def _verify_command(lesson: Lesson) -> list[str]:
    return ["lessons", "verify", lesson.id, "--record"]


def _ids_with_drifted_patch(store: LessonStore) -> set[str]:
    """Return the IDs of the lessons with a verdict and a patch that does not apply to HEAD."""
    patches = []
    for lesson in store.lessons:
        if lesson.proof is None:
            continue
        for fix in fixes_of(store.project, lesson):
            if patch := store.files.read(fix.patch_path):
                patches.append((lesson.id, patch))
    repo = store.project.repo
    head = repo.head()
    if not patches or not head:
        return set()

    with (
        TemporaryDirectory(prefix="lessons-") as directory,
        ScratchObjects(repo, Path(directory)).fitting(head) as fits,
    ):
        return {lesson_id for lesson_id, patch in patches if not _applies(patch, fits)}


def _applies(patch: bytes, fits: Callable[[bytes], bool]) -> bool:
    try:
        return fits(Defect.decode(patch).patch)
    except BadDefectError:
        return False
