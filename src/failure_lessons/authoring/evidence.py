"""The second step of `learn`: prove a fix, and collect all that git and the tests tell of it."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from failure_lessons.authoring import proof_record
from failure_lessons.authoring.changed_files import FixedFile, fixed_files
from failure_lessons.authoring.fix_commits import FixCommits
from failure_lessons.authoring.known_fixes import FixSlot, slot_for
from failure_lessons.authoring.revision import is_ours
from failure_lessons.authoring.shared_tests import own_tests
from failure_lessons.authoring.target import LearnTarget
from failure_lessons.errors import LessonsError
from failure_lessons.fixes import reverts
from failure_lessons.fixes.defect import Defect
from failure_lessons.fixes.fix import Fix
from failure_lessons.fixes.later_code.carry_forward import revert_onto
from failure_lessons.fixes.reverts import TreePair
from failure_lessons.git import diffs, history
from failure_lessons.links.resolver import Resolver
from failure_lessons.proof.cases import Case, case_of_lesson, named_tests
from failure_lessons.proof.discovery import case_of_fix
from failure_lessons.proof.fix_core import core_in
from failure_lessons.proof.origin import Origin, UnknownOrigin
from failure_lessons.proof.origin.search import find_origin
from failure_lessons.proof.prove import prove
from failure_lessons.proof.result import Result
from failure_lessons.proof.runner import TestRunner
from failure_lessons.proof.verdict import combine_results
from failure_lessons.redact.private_values import PrivateValues
from failure_lessons.runners.results import Outcome
from failure_lessons.scratch.trees import ScratchTrees
from failure_lessons.store.defects import fixes_of
from failure_lessons.store.lesson import Section

#: The search for the bug's origin may add half to the time of `learn`. That is half of the proof,
#: and half of the second or so that it takes to start and to commit.
_ORIGIN_SHARE = 0.5
_ORIGIN_SECONDS = 0.5


@dataclass(frozen=True)
class FixEvidence:
    """What git and the tests showed of one fix. It is plain data, and needs no scratch copy."""

    fix: Fix
    commits: FixCommits
    #: The commit that was checked out when the tests ran.
    head: str
    #: The code whose change mattered, and every source file that the fix changed.
    files: Sequence[FixedFile]
    all_files: Sequence[FixedFile]
    #: The change to the source, and the part of it that mattered. Both lack `private_values`.
    diff: str
    core_diff: str
    private_values: PrivateValues
    origin: Origin | UnknownOrigin
    #: The regression tests, and the names of the tools that ran them.
    tests: tuple[str, ...]
    runners: tuple[str, ...]
    #: The proof of this fix alone.
    own_result: Result
    #: The proof of all the fixes that its lesson will have.
    result: Result
    #: The patch to store, which brings the bug back.
    defect: Defect | None
    #: What kept the patch from being stored, such as "a secret".
    withheld: str | None
    #: The fix's place in the lesson that is updated. None for a new lesson.
    slot: FixSlot | None

    @property
    def code(self) -> list[str]:
        """The code that mattered, as ``path::name`` or ``path``, with what tells most first."""
        references = []
        for file in self.files:
            references += file.references
        return references

    @property
    def default_title(self) -> str:
        """The title of a lesson whose author gives none."""
        if title := self.commits.title():
            return title
        if not self.files:
            return "Unnamed failure"
        main_file = self.files[0]
        if main_file.symbols:
            return f"Failure in {main_file.symbols[0]}"
        return f"Failure in {main_file.path}"


def prove_target(runner: TestRunner, target: LearnTarget) -> FixEvidence:
    """Prove a fix. If its lesson has other fixes, those are proven again too."""
    started = time.monotonic()
    trees = runner.trees
    fix = target.fix
    commits = target.commits
    slot = None
    if target.lesson:
        slot = slot_for(trees, target.store, target.lesson, fix)
        if slot.fix != fix:
            fix = slot.fix
            commits = FixCommits.of(trees.project.repo.git, fix.commits)
    at_fix = reverts.trees_at_fix(trees, fix)
    assert at_fix is not None
    _require_in_head(trees, fix, at_fix)

    other_cases = _cases_of_other_fixes(trees, target, slot)
    case = _case_to_prove(runner, target, fix, has_other_fixes=bool(other_cases))
    own_result = prove(runner, case)
    tests_that_ran = [row.id for row in own_result.tests if row.fixed is not Outcome.MISSING]
    tests = case.tests
    if case.discovered:
        tests = tuple(tests_that_ran)
    results = {fix.label: own_result}
    for name, other_case in other_cases.items():
        results[name] = prove(runner, replace(other_case, tests=tests))

    defect = proof_record.defect_to_store(runner, case, own_result)
    withheld = proof_record.private_content(runner, defect)
    if withheld:
        defect = None

    core = core_in(trees, at_fix, own_result)
    proven_core = core
    if own_result.parts and own_result.trees and own_result.trees != at_fix:
        proven_core = core_in(trees, own_result.trees, own_result)  # The code may have moved since.
    seconds = _ORIGIN_SHARE * (time.monotonic() - started) + _ORIGIN_SECONDS
    return FixEvidence(
        fix=fix,
        commits=commits,
        head=trees.head,
        files=fixed_files(trees, proven_core.trees),
        all_files=fixed_files(trees, at_fix),
        diff=_diff(runner, at_fix, context=2),
        core_diff=_diff(runner, core.trees, context=1),
        private_values=runner.private_values(),
        origin=find_origin(runner, fix, at_fix, core, own_result, seconds),
        tests=tests,
        runners=_runner_names(runner, tests_that_ran),
        own_result=own_result,
        result=combine_results(results),
        defect=defect,
        withheld=withheld,
        slot=slot,
    )


def _diff(runner: TestRunner, pair: TreePair, *, context: int) -> str:
    diff = diffs.patch(runner.trees.git, pair.broken, pair.fixed, context=context)
    return runner.private_values().redact(diff.decode("utf-8", "replace"))


def _require_in_head(trees: ScratchTrees, fix: Fix, at_fix: TreePair) -> None:
    """Stop unless today's code has the fix, by its commits or, after a squash, by its change."""
    if history.is_ancestor(trees.git, fix.tip, trees.head):
        return
    reverted = revert_onto(trees, at_fix, trees.today, "theirs")
    if reverted == trees.today:
        raise LessonsError(f"{fix.label} is not part of HEAD. Check out or merge the fix first.")


def _cases_of_other_fixes(
    trees: ScratchTrees, target: LearnTarget, slot: FixSlot | None
) -> dict[str, Case]:
    """Return a case for each other fix of the lesson that is updated, by the fix's name."""
    if target.lesson is None or slot is None:
        return {}
    resolver = Resolver(trees.project, trees.files())
    cases = {}
    for linked in fixes_of(trees.project, target.lesson):
        if linked.patch_path != slot.patch_path:
            cases[linked.name] = case_of_lesson(resolver, target.store, target.lesson, linked)
    return cases


def _case_to_prove(
    runner: TestRunner, target: LearnTarget, fix: Fix, *, has_other_fixes: bool
) -> Case:
    """Choose the tests: those that were named, those that a person linked, or the fix's own."""
    trees = runner.trees
    lesson = target.lesson
    named = named_tests(trees, target.draft.answers.tests)
    if lesson is None:
        return own_tests(runner, case_of_fix(runner, fix, named))

    linked = Resolver(trees.project, trees.files()).tests(lesson.tests)
    if has_other_fixes:
        # The other fixes are proven with the same tests, so theirs must be among them.
        case = own_tests(runner, case_of_fix(runner, fix, named))
        return replace(case, tests=tuple(dict.fromkeys([*case.tests, *linked])))
    if not named and not is_ours(lesson, Section.TESTS):
        return case_of_fix(runner, fix, linked)
    return own_tests(runner, case_of_fix(runner, fix, named))


def _runner_names(runner: TestRunner, tests: Sequence[str]) -> tuple[str, ...]:
    names = filter(None, map(runner.tool_names.get, tests))
    return tuple(dict.fromkeys(names))
