"""The rules of `decide`, as a table of evidence and verdicts. Nothing is run."""

from dataclasses import replace

import pytest

from failure_lessons.fixes.defect import Defect
from failure_lessons.fixes.fix import Fix
from failure_lessons.fixes.reverts import TreePair
from failure_lessons.fixes.roles import FileRole, Role
from failure_lessons.fixes.signature import Signature
from failure_lessons.proof import evidence as records
from failure_lessons.proof.cases import Case
from failure_lessons.proof.evidence import (
    AtFixCommit,
    Attempt,
    Controls,
    DisguisedRuns,
    Evidence,
    failures_in,
)
from failure_lessons.proof.methods import Method
from failure_lessons.proof.verdict import combine_results, decide
from failure_lessons.runners import results
from failure_lessons.runners.results import TIMEOUT, Failure, Outcome, Run, Stage
from failure_lessons.store.lesson import ProofSite

A, B = "test_a.py::test_a", "test_b.py::test_b"
PATCH, REVERT, NAMES, DEFINITIONS, FOLLOWED, FORCED, FIX_COMMIT, ORIGINAL_TESTS = Method
TREES = TreePair("fixed", "broken")

PASSED = results.TestResult(Outcome.PASSED)
SKIPPED = results.TestResult(Outcome.SKIPPED, skipped="no network")
MISSING = results.TestResult(Outcome.MISSING)
NOT_RUN = results.TestResult(Outcome.NOT_RUN)
BUG = Failure("ZeroDivisionError", "division by zero")
REWORDED = Failure("ZeroDivisionError", "float division")
OTHER = Failure("KeyError", "'size'")
NAME_ERROR = Failure("NameError", "name 'size' is not defined")
TYPE_ERROR = Failure("TypeError", "bad operand")
HANG = Failure(TIMEOUT, "no end")
NO_BUILD = Failure("", "the build step failed", stage=Stage.BUILD)
NO_MODULE = Failure("ModuleNotFoundError", "No module named 'numpy'")
NO_PYTEST = Failure("UnavailableError", "pytest is not installed", stage=Stage.BUILD)


def run(a=PASSED, b=PASSED, seconds=1, escape=None):
    """A run of both tests. Each is given as its result, or as its failure."""
    by_test = {A: a, B: b}
    for test, given in by_test.items():
        if isinstance(given, Failure):
            by_test[test] = results.TestResult.failing(given)
    return Run(by_test, escape, seconds)


GREEN, RED = run(), run(BUG)


def attempt(method, with_defect, with_fix=GREEN, **changes):
    tests = tuple(with_fix.having(Outcome.PASSED, (A, B)))
    failures = tuple(failures_in(with_defect, tests))
    return replace(Attempt(method, TREES, tests, with_fix, with_defect, 30, failures), **changes)


def case(**changes):
    return replace(Case((A, B), Fix("base", "tip")), **changes)


def stored(*failures, test=A, digest="a"):
    signatures = tuple(Signature.of(test, failure) for failure in failures)
    return Defect(b"patch", ProofSite.HEAD, signatures, {test: digest})


def evidence(*attempts, at_fix=None, repeated=None, restored=GREEN, **changes):
    """The tests pass today, and the last attempt repeats itself, unless that is changed."""
    if at_fix:
        changes["at_fix_commit"] = AtFixCommit(attempt(FIX_COMMIT, at_fix))
    if attempts and not repeated:
        repeated = attempts[-1].with_defect
    usual = Evidence(
        case=case(),
        tests=(A, B),
        digests={A: "a", B: "b"},
        fix_trees=TREES,
        first_run=GREEN,
        attempts=attempts,
        controls=Controls(repeated=repeated or at_fix, restored=restored),
    )
    return replace(usual, **changes)


CAUGHT = attempt(REVERT, RED)
MISSED = attempt(REVERT, GREEN)
HUNG = attempt(REVERT, run(HANG, seconds=30))
NEW_NAME = attempt(REVERT, run(NAME_ERROR), failures=(records.TestFailure(A, NAME_ERROR, True),))

HELPER = FileRole("kit.py", Role.UNSURE, "only tests import it")
PIN = FileRole("go.mod", Role.DEPENDENCY, "it changes a dependency")
NOTHING = TreePair("x", "x")

# Each row is the evidence, the verdict, and a part of its detail.
RULES = {
    # The case.
    "a refused patch": (evidence(refusal="it touches a test"), "bad-defect", "touches a test"),
    "a first commit": (evidence(case=case(fix=Fix(None, "tip"))), "no-history", "before the fix"),
    "no test": (evidence(case=case(tests=()), tests=()), "unlinked no-test", ""),
    "no fix": (evidence(case=case(fix=None)), "unlinked no-fix", ""),
    "a lost link": (
        evidence(case=case(fix=None, was_proven=True)),
        "unlinked no-fix",
        "proven once",
    ),
    "the only test was deleted": (
        evidence(case=case(tests=(), deleted=(A,)), tests=()),
        "test-missing",
        "came with the fix",
    ),
    "a fix that is not in the clone": (
        evidence(case=case(fix=None, fix_label="abc"), fix_trees=None),
        "no-history",
        "abc is not",
    ),
    "a fix of no source": (evidence(fix_trees=TreePair("x", "x")), "empty-revert", "no source"),
    # A defect that was followed into code which has moved.
    "followed, and the fix commit cannot run": (
        evidence(attempt(FOLLOWED, RED)),
        "proven head",
        "",
    ),
    "followed, and it may only not fit": (
        evidence(attempt(FOLLOWED, run(TYPE_ERROR))),
        "environment",
        "",
    ),
    "followed, but the fix commit shows no bug": (
        evidence(attempt(FOLLOWED, RED), at_fix=GREEN),
        "defect-stale",
        "fails in a different way",
    ),
    # The run with the fix.
    "an unknown test": (evidence(first_run=run(BUG, MISSING)), "test-missing", B),
    "a hang with the fix": (evidence(first_run=run(BUG, HANG)), "timeout", B),
    "red twice with the fix": (evidence(first_run=RED, second_run=RED), "failing", "by zero"),
    "red once with the fix": (evidence(first_run=RED, second_run=GREEN), "flaky", "then passed"),
    "red only when alone": (
        evidence(first_run=RED, second_run=RED, whole_files_run=GREEN),
        "flaky",
        "after the earlier tests",
    ),
    "a fix of a doubtful file": (
        evidence(fix_trees=NOTHING, roles=(HELPER,)),
        "empty-revert",
        "kit.py (only tests import it)",
    ),
    "a fix of a dependency": (evidence(fix_trees=NOTHING, roles=(PIN,)), "empty-revert", "go.mod"),
    "a row that is gone": (
        evidence(tests=(A + "[0]",), first_run=Run()),
        "test-missing",
        "row [0]",
    ),
    "red beside a missing module": (
        evidence(first_run=run(NO_MODULE, BUG), second_run=run(NO_MODULE, BUG)),
        "failing",
        "by zero",
    ),
    "a missing module": (evidence(first_run=run(NO_MODULE)), "environment", "numpy"),
    "an error with a place": (
        evidence(first_run=run(replace(NO_MODULE, place=results.Place("old.py", 3)))),
        "environment",
        "old.py:3: ModuleNotFoundError",
    ),
    "red for want of a file": (
        evidence(first_run=replace(RED, copy_gap="a.json is not committed")),
        "environment",
        "a.json is not committed",
    ),
    "no runner": (evidence(first_run=run(NO_PYTEST)), "environment", "not installed"),
    "a run cut short": (evidence(first_run=run(NOT_RUN)), "environment", "stopped"),
    "all skipped": (evidence(first_run=run(SKIPPED, SKIPPED)), "skipped", "no network"),
    # The defect cannot be put back.
    "today's tests fail at the fix": (
        evidence(at_fix_commit=AtFixCommit(None, "ImportError"), changed_tests=(B,)),
        "test-changed",
        f"{B} has changed",
    ),
    "unchanged tests fail at the fix": (
        evidence(at_fix_commit=AtFixCommit(None, "ImportError")),
        "environment",
        "(ImportError)",
    ),
    "an old patch": (evidence(stored=stored(BUG), fix_trees=None), "defect-stale", "no longer"),
    "an old patch in a shallow clone": (
        evidence(stored=stored(BUG), fix_trees=None, is_shallow_clone=True),
        "no-history",
        "no longer",
    ),
    # Which failures are the bug.
    "one red test is enough": (evidence(CAUGHT), "proven head", ""),
    "a recorded failure need not repeat": (
        evidence(attempt(PATCH, RED), stored=stored(BUG), repeated=GREEN),
        "proven head",
        "",
    ),
    "a renamed test keeps its record": (
        evidence(attempt(FORCED, RED), stored=stored(BUG, test="test_a.py::old")),
        "proven head",
        "",
    ),
    "another failure than the recorded one": (
        evidence(attempt(PATCH, run(OTHER)), stored=stored(BUG), fix_trees=None),
        "defect-stale",
        "fails in a different way: KeyError",
    ),
    "a person's patch": (
        evidence(attempt(PATCH, run(TYPE_ERROR)), stored=Defect(b"patch")),
        "proven head",
        "",
    ),
    "a person's patch that does not load": (
        evidence(attempt(PATCH, run(NAME_ERROR)), stored=Defect(b"patch"), fix_trees=None),
        "defect-stale",
        "NameError",
    ),
    "a NameError of the original code": (
        evidence(attempt(REVERT, run(NAME_ERROR), is_original_code=True)),
        "proven head",
        "",
    ),
    "a TypeError as at the fix": (
        evidence(attempt(REVERT, run(TYPE_ERROR)), at_fix=run(TYPE_ERROR)),
        "proven head",
        "",
    ),
    "a TypeError that nothing confirms": (
        evidence(attempt(REVERT, run(TYPE_ERROR))),
        "environment",
        "",
    ),
    "other words than at the fix": (
        evidence(attempt(REVERT, run(REWORDED)), at_fix=RED),
        "proven head",
        "",
    ),
    "another exception than at the fix": (
        evidence(attempt(REVERT, run(OTHER)), at_fix=RED, repeated=RED),
        "proven fix",
        "",
    ),
    "forced, and red as at the fix": (
        evidence(attempt(FORCED, RED), at_fix=RED),
        "proven head",
        "",
    ),
    "forced, and red as the original tests": (
        evidence(attempt(FORCED, RED), original_failures=(Signature.of(A, BUG),)),
        "proven head",
        "",
    ),
    "forced, and red in other words": (
        evidence(attempt(FORCED, run(REWORDED)), at_fix=RED, repeated=RED),
        "proven fix",
        "",
    ),
    "forced, and green": (evidence(attempt(FORCED, GREEN)), "environment", "does not fit"),
    # The controls for `proven`.
    "red only once": (evidence(CAUGHT, repeated=GREEN), "flaky", "disagreed"),
    "red, and not repeated": (evidence(CAUGHT, controls=Controls(restored=GREEN)), "flaky", ""),
    "still red when restored": (evidence(CAUGHT, restored=RED), "flaky", "passed, then failed"),
    "red, and not restored": (evidence(CAUGHT, restored=None), "flaky", ""),
    "green once the fix's text is there": (
        evidence(CAUGHT, controls=Controls(RED, GREEN, DisguisedRuns(GREEN, GREEN))),
        "source-text",
        A,
    ),
    "red once the bug's text is there": (
        evidence(CAUGHT, controls=Controls(RED, GREEN, DisguisedRuns(RED, RED))),
        "source-text",
        A,
    ),
    "red whatever the text": (
        evidence(CAUGHT, controls=Controls(RED, GREEN, DisguisedRuns(RED, GREEN))),
        "proven head",
        "",
    ),
    "a helper that needs the new code": (
        evidence(
            attempt(REVERT, run(replace(TYPE_ERROR, origin="kit.py")), is_original_code=True),
            roles=(HELPER,),
        ),
        "import-only",
        "TypeError",
    ),
    "red beside a new dependency": (evidence(CAUGHT, roles=(PIN,)), "proven head", ""),
    "a hang need not repeat": (evidence(HUNG, repeated=GREEN), "proven head", ""),
    "a hang near a normal run": (
        evidence(replace(HUNG, with_fix=run(seconds=20))),
        "timeout",
        "too close",
    ),
    "the project's own timeout must repeat": (
        evidence(attempt(REVERT, run(HANG, seconds=5)), repeated=GREEN),
        "flaky",
        "disagreed",
    ),
    # No failure is the bug.
    "green at HEAD, red at the fix": (evidence(MISSED, at_fix=RED), "unnoticed", "at the fix"),
    "only a new name": (evidence(NEW_NAME), "import-only", "NameError"),
    "no build with the defect": (evidence(attempt(REVERT, run(NO_BUILD))), "environment", "build"),
    "one test skipped": (evidence(attempt(REVERT, GREEN, run(b=SKIPPED))), "skipped", B),
    "skipped with the defect": (evidence(attempt(REVERT, run(SKIPPED))), "skipped", A),
    "one test cannot pass at the fix": (
        evidence(
            at_fix_commit=AtFixCommit(attempt(FIX_COMMIT, GREEN, run(b=OTHER))), changed_tests=(B,)
        ),
        "test-changed",
        f"{B} has changed",
    ),
    "a test that goes with the fix": (evidence(attempt(REVERT, run(MISSING))), "import-only", A),
    # The controls for `vacuous`.
    "green": (evidence(MISSED), "vacuous head", ""),
    "green at the fix": (evidence(at_fix=GREEN), "vacuous fix", ""),
    "green only once": (evidence(MISSED, repeated=RED), "flaky", "disagreed"),
    "green, with no controls": (evidence(MISSED, controls=Controls()), "flaky", ""),
    "the fix was read elsewhere": (
        evidence(MISSED, repeated=run(escape="outside the copy")),
        "environment",
        "outside the copy",
    ),
    "an old build": (
        evidence(MISSED, controls=Controls(GREEN, unread_file="fast.c")),
        "environment",
        "do not read fast.c",
    ),
    "green, but red when restored": (evidence(MISSED, restored=RED), "flaky", "then failed"),
    "an unchanged test misses its patch": (
        evidence(attempt(PATCH, GREEN), stored=stored(BUG)),
        "defect-stale",
        "unchanged test",
    ),
    "a changed test misses its patch": (
        evidence(attempt(PATCH, GREEN), stored=stored(BUG, digest="old")),
        "vacuous head",
        "",
    ),
    "a dependency was left in": (evidence(MISSED, roles=(PIN,)), "environment", "go.mod"),
    "an ignored file holds the fix": (
        evidence(MISSED, controls=Controls(GREEN, old_build=True)),
        "environment",
        "ignored file",
    ),
    "a doubtful file was left in": (
        evidence(
            MISSED, roles=(HELPER,), controls=Controls(GREEN, GREEN, needed_files=("kit.py",))
        ),
        "empty-revert",
        "kit.py",
    ),
    "the row that caught the patch is gone": (
        evidence(attempt(PATCH, GREEN), stored=stored(BUG), removed_rows=("([], 0)",)),
        "vacuous head",
        "removed: ([], 0)",
    ),
    "green beside a deleted test": (
        evidence(MISSED, case=case(deleted=("gone.py",))),
        "test-missing",
        "gone.py",
    ),
    "green beside an unknown test": (
        evidence(MISSED, case=case(tests=(A, B, "odd.py"))),
        "test-missing",
        "found no odd.py",
    ),
    "red beside a deleted test": (
        evidence(CAUGHT, case=case(deleted=("gone.py",))),
        "proven head",
        "",
    ),
}


@pytest.mark.parametrize("rule", RULES)
def test_the_first_rule_that_applies_gives_the_verdict(rule):
    """An inconclusive verdict is named by its reason alone."""
    given, expected, detail = RULES[rule]
    result = decide(given)
    words = " ".join(filter(None, (result.verdict, result.at, result.reason)))
    assert words.removeprefix("inconclusive ") == expected
    assert detail in result.detail


def test_a_proof_shows_the_three_runs_and_records_the_failure():
    result = decide(evidence(CAUGHT, case=case(deleted=("gone.py",))))
    assert [(row.id, row.fixed, row.reverted, row.restored) for row in result.tests] == [
        (A, "passed", "failed", "passed"),
        (B, "passed", "passed", "passed"),
        ("gone.py", "missing", None, None),
    ]
    assert result.defect.failures == (Signature(A, "ZeroDivisionError", "division by zero"),)
    assert result.defect.tests == {A: "a", B: "b"}


def test_a_message_that_differs_between_runs_is_not_recorded():
    result = decide(evidence(CAUGHT, repeated=run(REWORDED)))
    assert result.defect.failures == (Signature(A, "ZeroDivisionError", None),)


def test_a_lesson_with_several_fixes_gets_the_worst_verdict():
    result = combine_results({"one": decide(evidence(CAUGHT)), "two": decide(evidence(MISSED))})
    assert (result.verdict, result.detail) == ("vacuous", "for the fix two")


def test_a_lesson_with_several_proven_fixes_shows_each_red_test():
    other = attempt(REVERT, run(b=OTHER))
    result = combine_results({"one": decide(evidence(CAUGHT)), "two": decide(evidence(other))})
    assert ([row.id for row in result.red], result.fixes) == ([A, B], 2)
