"""What to do next about a verdict. Every command takes its advice from the one table here."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto

from failure_lessons.fixes.hunks.parts import Guard
from failure_lessons.proof.ecosystems import setup_for
from failure_lessons.proof.result import Cause, Reason, Result
from failure_lessons.runners.results import Outcome
from failure_lessons.store.lesson import ProofSite, Verdict


class MissingTest(Enum):
    """Why a past fix has no test, where its history tells more than the verdict does."""

    NEVER_WRITTEN = auto()
    DELETED = auto()


#: What advice is about. A proof at HEAD needs some only if all of the fix must be guarded.
Topic = Verdict | Reason | Cause | ProofSite | MissingTest


@dataclass(frozen=True)
class _Advice:
    """The next step, in the words for each reader. Where one is None, the one before it serves."""

    #: For a lesson, whose ID takes the place of `{id}`.
    lesson: str | None = None
    #: For a fix that has no lesson.
    fix: str | None = None
    #: For a past fix that `mine` found, which takes the place of `{fix}`.
    mined: str | None = None
    #: For a fix that fails the gate of a pull request. Without it, `fix` serves.
    gated: str | None = None
    #: For a fix that is not committed yet. Without it, `fix` serves.
    uncommitted: str | None = None


_LINK_DEFECT = "`lessons link {id} --defect FILE`"
_ACCEPT = "`lessons edit {id} --set 'Accepted={reason}: WHY'`"
_VERIFY_FIX = "`lessons verify --fix {fix} --test ID`"
_VERIFY_THERE = "Check out the fix commit, install what it needs, and verify it there."
_EXCUSE = "If no test can show the bug, say why in a commit trailer: `No-Test: REASON`."
_ADVICE: dict[Topic, _Advice] = {
    ProofSite.FIX: _Advice(
        lesson=f"To prove it at HEAD, supply a patch that brings the bug back: {_LINK_DEFECT}.",
        fix="The fix no longer reverts at HEAD. To prove it there, run `lessons learn`, and give a "
        "patch that brings the bug back to `lessons link --defect`.",
        gated="Later commits rewrote the fix. Squash them into it, so that it can be taken out.",
    ),
    ProofSite.HEAD: _Advice(gated="For each unguarded part, add a test that fails without it."),
    Verdict.VACUOUS: _Advice(
        lesson="Make a test fail on the bug, commit it, and run `lessons verify {id} --record`; "
        "for a new test, `lessons link {id} --test ID`.",
        fix="Make a test fail on the bug, commit it, and name it with --test ID. "
        "If the fix took several commits, give them as a range.",
        mined=f"Make a test fail on it, then run {_VERIFY_FIX}.",
        gated="The tests pass with the bug back. Make one of them fail on it.",
        uncommitted="Make a test fail on the bug itself, by giving it the input that went wrong.",
    ),
    Verdict.FAILING: _Advice(
        lesson="The bug may be back. Fix the code or the test, and commit.",
        gated="Fix the code or the test.",
        uncommitted="A test fails even with the fix. Fix the code or the test.",
    ),
    Reason.BAD_DEFECT: _Advice(f"Give a patch that changes only source files: {_LINK_DEFECT}."),
    Reason.DEFECT_STALE: _Advice(
        lesson=f"Run `lessons learn` on the fix again, or {_LINK_DEFECT}.",
        fix="Name the fix's commits again as a range.",
    ),
    Reason.EMPTY_REVERT: _Advice(
        "Name the commits that hold the fix as a range, or list its files under `source` in "
        ".lessons.toml.",
        uncommitted="The change has no source to take out. If the fix is committed, commit its "
        "test too, and run `lessons verify --fix REV --test ID`. If it is among the changed files, "
        "list those under `source` in .lessons.toml.",
        gated="If its files are a part of the program, list them under `source` in .lessons.toml.",
    ),
    Reason.ENVIRONMENT: _Advice(
        "Make the tests run in a clean checkout: {setup}. Or say how they run, in .lessons.toml: "
        '`[[suite]]` with `match = "{match}"` and `command = "{command}"`, `build` or `env`.'
    ),
    Reason.FLAKY: _Advice("Make the test give the same result on every run."),
    Reason.IMPORT_ONLY: _Advice(
        "The test only shows that a new name exists. Make it call code that existed before the fix."
    ),
    Reason.NO_HISTORY: _Advice(
        lesson="Fetch the history (`git fetch --unshallow`), or `lessons link {id} --fix REV`.",
        fix="Fetch the history (`git fetch --unshallow`). A first commit cannot be reverted.",
    ),
    Reason.SKIPPED: _Advice(
        lesson=f"Make the test run here, or accept that: {_ACCEPT}.",
        fix="Make the test run here.",
        mined="Make the test run, or make sure that your CI runs it.",
    ),
    Reason.SOURCE_TEXT: _Advice(
        "The test only reads the source. Make it run the code on the input that went wrong."
    ),
    Reason.TEST_CHANGED: _Advice(
        lesson=f"Supply a patch that brings the bug back today ({_LINK_DEFECT}), "
        f"or accept that: {_ACCEPT}.",
        fix=_VERIFY_THERE,
    ),
    Reason.TEST_MISSING: _Advice(
        lesson="Restore the test, or link the test that replaced it: "
        "`lessons link {id} --remove-test OLD --test NEW`.",
        fix="Check out the branch that has the test, or name today's test with --test ID.",
        gated="Restore the test, or make the runner find it.",
        uncommitted="Make the runner find the test, or name one that it finds with --test ID.",
    ),
    Reason.TIMEOUT: _Advice(
        "Raise --timeout.", uncommitted="If no test hangs, raise `timeout` in .lessons.toml."
    ),
    Reason.UNNOTICED: _Advice(
        lesson="Make a test reach the fixed code again. If later code guards the same case, give a "
        f"patch that takes out both guards: {_LINK_DEFECT}.",
        fix="Make a test reach the fixed code again, unless later code guards the same case.",
    ),
    Reason.NO_FIX: _Advice("Link the fix: `lessons link {id}` suggests a commit."),
    Reason.NO_TEST: _Advice(
        lesson="Write a regression test, commit it, and run `lessons link {id} --test ID`.",
        fix="The fix adds or changes no test. Write one, or name one with --test ID.",
        mined=f"Name its test with {_VERIFY_FIX}. For a language with no built-in runner, "
        "set `command` in .lessons.toml.",
        gated="Add a test that fails without the fix.",
    ),
    Cause.COPY_GAP: _Advice(
        "Commit a file that the tests need. If it cannot be committed, let them find it by a "
        "variable that holds its path, or make it in the `build` step of .lessons.toml. Keep large "
        "data outside the checkout, since it is then used where it is."
    ),
    Cause.DEPENDENCY: _Advice(
        lesson="If the bug was in the project's own code, make a test fail on it. If it was in the "
        f"dependency, accept that: {_ACCEPT}.",
        fix="If the bug was in the project's own code, make a test fail on it. If it was in the "
        "dependency, run the test by hand with the old version.",
    ),
    Cause.DOUBTFUL_FILE: _Advice(
        "If that file is part of the program, list it under `source` in .lessons.toml. If it is "
        "the tests' own, make a test fail on the bug itself."
    ),
    Cause.OLD_BUILD: _Advice(
        "Set `build` in .lessons.toml to the command that makes the generated files again."
    ),
    Cause.OLD_CODE: _Advice(
        lesson=f"Supply a patch that brings the bug back today ({_LINK_DEFECT}), "
        f"or accept that: {_ACCEPT}.",
        fix=_VERIFY_THERE,
    ),
    Cause.REMOVED_ROWS: _Advice(
        "Put the removed test cases back, and commit.",
        uncommitted="Put the removed test cases back.",
    ),
    Cause.TEST_ORDER: _Advice(
        lesson="Make the test set up what it needs, or link its whole file: "
        "`lessons link {id} --remove-test OLD --test FILE`.",
        fix="Make the test set up what it needs, or name its whole file with --test FILE.",
        gated="Make the test set up what it needs.",
    ),
    MissingTest.NEVER_WRITTEN: _Advice(mined=f"Write a test, then run {_VERIFY_FIX}."),
    MissingTest.DELETED: _Advice(
        mined=f"Restore it, or name the test that replaced it: {_VERIFY_FIX}."
    ),
}


def advice(result: Result, lesson: str | None) -> str | None:
    """Return the next step for the lesson with this ID, or for a fix that has none."""
    topic = _topic_of(result)
    if topic not in _ADVICE:
        return None
    texts = _ADVICE[topic]
    values = {"id": lesson, "reason": result.reason, **setup_for(_test_in_trouble(result))}
    if lesson:
        return _fill_in(texts.lesson, **values)
    return _fill_in(texts.fix or texts.lesson, **values)


def advice_for_mined_fix(topic: Topic, fix: str) -> str | None:
    """Return the next step for a past fix. `fix` is how a suggested command names it."""
    if topic not in _ADVICE:
        return None
    texts = _ADVICE[topic]
    return _fill_in(texts.mined or texts.fix or texts.lesson, fix=fix, id="ID", **setup_for(""))


def advice_in_pull_request(result: Result) -> str | None:
    """Return the next step for a fix that fails the gate."""
    topic = _topic_of(result)
    if topic not in _ADVICE:
        return None
    texts = _ADVICE[topic]
    text = _fill_in(texts.gated or texts.fix or texts.lesson, **setup_for(_test_in_trouble(result)))
    if result.verdict is Verdict.FAILING:
        return text
    return f"{text} {_EXCUSE}"


def advice_before_commit(result: Result, *, has_siblings: bool) -> str:
    """Return the next steps for an uncommitted fix, up to the one that ends the work."""
    if result.verdict is not Verdict.PROVEN:
        texts = _ADVICE[result.cause or result.reason or result.verdict]
        text = texts.uncommitted or texts.fix or texts.lesson
        values = setup_for(_test_in_trouble(result))
        return f"{_fill_in(text, id='ID', **values)} Until it is proven, do not call it fixed."
    guards = {part.guard for part in result.parts}
    steps = []
    if guards & {Guard.UNGUARDED, Guard.NAME_ONLY}:
        steps.append("Add a test for each unguarded part that the fix needs, and prove again.")
    if Guard.UNTRIED in guards:
        steps.append("`lessons verify --fix WORKTREE --hunks` tries the remaining parts.")
    if has_siblings:
        steps.append("Read the other places, and fix or report those that have the mistake.")
    steps.append("Once the fix is committed with its test, `lessons learn` keeps the lesson.")
    return " ".join(steps)


def _topic_of(result: Result) -> Topic | None:
    if result.verdict is Verdict.PROVEN:
        return result.at
    return result.cause or result.reason or result.verdict


def _test_in_trouble(result: Result) -> str:
    """Return the first test that failed with the fix, or else the first of all."""
    rows = sorted(result.tests, key=lambda row: row.fixed is not Outcome.FAILED)
    if not rows:
        return ""
    return rows[0].id


def _fill_in(text: str | None, **values: object) -> str | None:
    if text is None:
        return None
    return text.format(**values)
