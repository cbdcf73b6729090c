"""`lessons link`: tie a lesson to its fix, its tests or a defect patch.

Whatever is linked is proven at once, so that the lesson's Proof field stays true.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from failure_lessons.authoring import proof_record, recurrence
from failure_lessons.authoring.answers import Answers
from failure_lessons.authoring.fix_suggestions import FixSuggestion, likely_fixes
from failure_lessons.authoring.known_fixes import FixSlot, slot_for, still_applies
from failure_lessons.authoring.linked_tests import relink_tests
from failure_lessons.authoring.revision import revise
from failure_lessons.authoring.shared_tests import own_tests
from failure_lessons.commands.link_detectors import (
    DetectorRequest,
    ProvenDetector,
    change_detectors,
)
from failure_lessons.commands.saving import transaction
from failure_lessons.errors import LessonsError
from failure_lessons.fixes import reverts
from failure_lessons.fixes.commits.ranges import LeftOut, only_fix, split_range
from failure_lessons.fixes.defect import BadDefectError, Defect
from failure_lessons.fixes.fix import Fix, find_fix
from failure_lessons.links.resolver import Resolver
from failure_lessons.proof.cases import case_of_lesson, existing_tests
from failure_lessons.proof.discovery import case_of_fix
from failure_lessons.proof.prove import prove
from failure_lessons.proof.result import Result
from failure_lessons.proof.runner import TestRunner, open_runner
from failure_lessons.proof.verdict import combine_results
from failure_lessons.proof.widening import gather_evidence_widely
from failure_lessons.scratch.trees import ScratchTrees, open_trees
from failure_lessons.store.defects import (
    LinkedFix,
    fields_for,
    fixes_of,
    tests_that_failed,
    with_fix,
)
from failure_lessons.store.lesson import Lesson, Reference
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.pages.splice import Edit
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode, Saved
from failure_lessons.store.transaction import Transaction, require_ready

_MAX_SUGGESTIONS = 3


@dataclass(frozen=True)
class LinkRequest:
    """What the user asked to link and unlink, as they typed it."""

    fix: str | None = None
    tests: Sequence[str] = ()
    removed_tests: Sequence[str] = ()
    #: The content of a patch that brings the bug back.
    defect: bytes | None = None
    detectors: DetectorRequest = field(default_factory=DetectorRequest)


@dataclass(frozen=True)
class LinkResult:
    """What `link` did."""

    lesson_id: str
    saved: Saved
    result: Result
    #: What kept a patch from being stored, such as "a secret".
    withheld: str | None
    #: The commits of the named range that belong to no fix.
    left_out: Sequence[LeftOut]
    detectors: Sequence[ProvenDetector] = ()


@dataclass(frozen=True)
class _LinkProof:
    """The proof of all of a lesson's fixes, with its new links."""

    result: Result
    #: The patches to store, by their paths.
    defects: Mapping[str, Defect]
    withheld: str | None
    #: Whether any fix was proven from a patch.
    used_a_patch: bool


def link(project: Project, name: str, request: LinkRequest, mode: Mode) -> LinkResult:
    """Change a lesson's links, and prove each of its fixes with the tests that it then has."""
    store = LessonStore.on_disk(project)
    store.require_readable()
    lesson = store.find(name)
    fix = None
    left_out: Sequence[LeftOut] = ()
    if request.fix is not None:
        split = split_range(project, find_fix(project, request.fix))
        fix, left_out = only_fix(split.fixes), split.left_out
    added = existing_tests(project, store.files, request.tests, "{}. Correct --test.")
    relinked = _preview(project, lesson, added, request.removed_tests)

    with open_trees(project) as trees:
        if not _are_committed(trees, added):
            # A test was renamed in the work tree, and the lesson must go into the same commit.
            trees = trees.with_work_tree()
            if mode is Mode.COMMIT:
                mode = Mode.STAGE
        require_ready(project, mode)
        slot = None
        if fix:
            slot = _slot_for_linked_fix(trees, store, lesson, fix)
        with open_runner(trees) as runner:
            if slot and not added and (slot.is_further or not lesson.tests):
                case = own_tests(runner, case_of_fix(runner, slot.fix))
                added = list(case.tests or gather_evidence_widely(runner, case).tests)
                relinked = _preview(project, lesson, added, request.removed_tests)
            proof = _prove_fixes(runner, store, relinked, slot, request.defect)

    with transaction(project, mode) as tx:
        tx.subject = f'docs: link failure lesson "{lesson.title}"'
        relinked = relink_tests(tx, tx.store.find(lesson.id), added, request.removed_tests)
        _record(tx, relinked, slot, proof)
        detectors = change_detectors(tx, relinked, request.detectors)
    return LinkResult(lesson.id, tx.saved, proof.result, proof.withheld, left_out, detectors)


def suggest_fixes(project: Project, name: str) -> tuple[Lesson, list[FixSuggestion]]:
    """Return the named lesson, and the few commits that are most likely to be its fix."""
    store = LessonStore.on_disk(project)
    lesson = store.find(name)
    return lesson, likely_fixes(store, lesson)[:_MAX_SUGGESTIONS]


def _preview(
    project: Project, lesson: Lesson, added: Sequence[str], removed: Sequence[str]
) -> Lesson:
    """Return the lesson as it would be with its new tests. A wrong id stops us before any run."""
    with transaction(project, Mode.DRY_RUN, of_lessons=False) as tx:
        return relink_tests(tx, tx.store.find(lesson.id), added, removed)


def _are_committed(trees: ScratchTrees, tests: Sequence[str]) -> bool:
    resolver = Resolver(trees.project, trees.files())
    return all(resolver.test(Reference.of(test)).ids for test in tests)


def _slot_for_linked_fix(
    trees: ScratchTrees, store: LessonStore, lesson: Lesson, fix: Fix
) -> FixSlot:
    """Return the fix's place among the lesson's fixes."""
    first, *further = fixes_of(store.project, lesson)
    first_patch = store.files.read(first.patch_path) or b""
    is_confirmed = lesson.proven or tests_that_failed(first_patch)
    if further or recurrence.is_reopened(lesson) or (first.commits and is_confirmed):
        return slot_for(trees, store, lesson, fix)
    # A fix that no test ever confirmed may be a mistake, so the new one takes its place.
    return FixSlot(fix, first.patch_path)


def _prove_fixes(
    runner: TestRunner,
    store: LessonStore,
    lesson: Lesson,
    slot: FixSlot | None,
    given_patch: bytes | None,
) -> _LinkProof:
    """Prove each fix of a lesson, with the fix in `slot` and the user's patch among them."""
    trees = runner.trees
    fixes = fixes_of(store.project, lesson)
    replaced_path = None  # of the stored patch that no longer counts
    if slot:
        fixes = with_fix(fixes, slot.linked)
        replaced_path = slot.patch_path
    if given_patch is not None:
        _require_usable(runner, given_patch)
        if replaced_path is None:
            replaced_path = _patch_to_replace(trees, store, fixes)

    resolver = Resolver(store.project, trees.files())
    results = {}
    defects = {}
    withheld = None
    used_a_patch = False
    for linked in fixes:
        is_replaced = linked.patch_path == replaced_path
        case = case_of_lesson(resolver, store, lesson, linked)
        if is_replaced:
            case = replace(case, patch=given_patch)
        if case.patch:
            used_a_patch = True
        result = prove(runner, case)
        results[linked.name] = result

        if is_replaced and given_patch is None:
            defect = proof_record.defect_to_store(runner, case, result)
        else:
            defect = proof_record.refreshed_defect(runner, case, result)
        if is_replaced and given_patch is not None and defect is None:
            defect = Defect.decode(given_patch)
        if private := proof_record.private_content(runner, defect):
            withheld = private
        elif defect:
            defects[linked.patch_path] = defect
    return _LinkProof(combine_results(results), defects, withheld, used_a_patch)


def _require_usable(runner: TestRunner, patch: bytes) -> None:
    """Stop unless a person's patch changes only source, can be published, and applies to HEAD."""
    try:
        defect = Defect.decode(patch)
        reverts.refuse_unsafe_patch(runner.trees, defect.patch, tests=())
    except BadDefectError as error:
        if b"\0" in patch:  # Windows PowerShell writes UTF-16 for `git diff > FILE`.
            raise LessonsError(
                "the patch is not UTF-8 text. Write it with `git diff --output=FILE`."
            ) from None
        raise LessonsError(
            f"the patch is refused: {error}. Give a diff of source files only."
        ) from None
    if private := proof_record.private_content(runner, defect):
        raise LessonsError(f"the patch is refused: it holds {private}. Give one without it.")
    if not still_applies(runner.trees, patch):
        raise LessonsError(
            "the patch does not apply to HEAD. Put the bug back by hand, and save `git diff`."
        )


def _patch_to_replace(trees: ScratchTrees, store: LessonStore, fixes: Sequence[LinkedFix]) -> str:
    """Return the patch that `--defect` replaces: the only one, or the only one that is stale."""
    if len(fixes) == 1:
        return fixes[0].patch_path
    stale = [fix for fix in fixes if not still_applies(trees, store.files.read(fix.patch_path))]
    if len(stale) == 1:
        return stale[0].patch_path
    names = ", ".join(fix.name for fix in fixes)
    raise LessonsError(f"the lesson has several fixes ({names}). Say which one with --fix.")


def _record(tx: Transaction, lesson: Lesson, slot: FixSlot | None, proof: _LinkProof) -> None:
    """Write the new fix, the verdict and the patches."""
    defect_files: dict[str, bytes] = {}
    for path, defect in proof.defects.items():
        defect_files |= proof_record.defect_file(path, defect, tx.original.files.read(path))
    status = Answers()
    fix_fields = {}
    if slot:
        fixes = with_fix(fixes_of(tx.project, lesson), slot.linked)
        fix_fields = fields_for(fixes, lesson, tx.project)
        lesson = tx.edit(lesson, Edit(fields=fix_fields))
        if slot.is_further:
            status = recurrence.resolved_again(lesson, proof.result, slot.fix.label)
    # A lesson that links only tests has nothing to prove yet, and gets no verdict.
    if lesson.fix or lesson.proof or proof.used_a_patch:
        head = tx.project.repo.require_head()
        is_new_claim = bool(defect_files or fix_fields)
        fields = proof_record.proof_field(proof.result, lesson, head, is_new_claim=is_new_claim)
        generated = replace(proof_record.from_verdict(proof.result, lesson), fields=fields)
        tx.edit(lesson, revise(lesson, generated, status))
    tx.write_all(defect_files)
