"""Show verdicts to a person at a terminal.

averaging-an-empty-list: proven at HEAD
  Test                             With fix  Reverted  Restored
  tests/test_stats.py::test_empty  passed    failed    passed
  The defect was put back by the stored patch.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from failure_lessons.cli.explanations import show_explanation, show_kept_copy
from failure_lessons.cli.output import say, say_table, styled
from failure_lessons.commands.verified import Verified
from failure_lessons.fixes.hunks.parts import Guard, JudgedHunk, guard_summary
from failure_lessons.proof.hunks import MOST_RUNS, MOST_SECONDS
from failure_lessons.proof.result import Result
from failure_lessons.redact import redact
from failure_lessons.scratch.left_out import LIMITS_IN_WORDS
from failure_lessons.store.lesson import ProofSite, Verdict

HEADER = ("Test", "With fix", "Reverted", "Restored")
_VERDICT_COLOURS = {Verdict.PROVEN: "green", Verdict.VACUOUS: "red", Verdict.FAILING: "red"}
_GUARD_COLOURS = {Guard.UNGUARDED: "red"}
_MOST_FAILURES = 3
_MOST_NAMES = 3


def show(results: Sequence[Verified]) -> None:
    """Print each verdict with its next step, and a tally if there are several."""
    for number, verified in enumerate(results):
        if number:
            say()
        show_result(verified.result, verified.name)
        if verified.accepted:
            say("  Accepted in the lesson, so it does not fail the run.")
        elif verified.advice:
            say(f"  Next: {verified.advice}")
        if verified.hunks:
            _show_hunks(verified.hunks)
        for explanation in verified.explanations:
            show_explanation(explanation)
        for kept in verified.kept:
            show_kept_copy(kept)
    if len(results) > 1:
        say("\n", tally(results))


def show_result(result: Result, name: str, *, err: bool = False) -> None:
    """Print one verdict, the runs that it rests on, and what was seen."""
    verdict = styled(result.proof, _VERDICT_COLOURS.get(result.verdict, "yellow"), bold=True)
    heading = [name, ": ", verdict]
    if result.cached:
        heading.append(" (cached)")
    say(*heading, err=err)
    if rows := run_rows(result):
        say_table([HEADER, *rows], "  ", err=err)
    for remark in remarks(result):
        say(f"  {remark}", err=err)


def _show_hunks(hunks: Sequence[JudgedHunk]) -> None:
    say("  Each hunk of the fix, reverted alone:")
    rows = []
    for hunk in hunks:
        guard = styled(hunk.guard, _GUARD_COLOURS.get(hunk.guard))
        rows.append((guard, hunk.place, hunk.text))
    say_table(rows, "    ")


def run_rows(result: Result) -> list[list[str]]:
    """Return the cells under `HEADER` for each test that was run."""
    rows = []
    for row in result.tests:
        if row.fixed:
            rows.append([row.id, row.fixed, row.reverted or "-", row.restored or "-"])
    return rows


def remarks(result: Result) -> Iterator[str]:
    """Yield the sentences that explain a verdict."""
    if result.fixes > 1:
        yield f"The defect of each of its {result.fixes} fixes was put back by itself."
        if result.at is ProofSite.FIX:
            yield "One went back only at its fix commit, which does not prove today's code."
    elif result.method:
        yield f"The defect was put back {result.method.phrase}."
    headlines = dict.fromkeys(row.failure.headline for row in result.red if row.failure)
    for headline in list(headlines)[:_MOST_FAILURES]:
        yield f"Without the fix: {redact(headline)[:200]}"
    if result.verdict is Verdict.VACUOUS:
        yield "The tests pass with the bug back, so they protect nothing."
    if result.exit_code_only:
        yield "The test command wrote no report, so its exit code was all the evidence."
    if names := result.not_copied:
        shown = ", ".join(names[:_MOST_NAMES])
        if len(names) > _MOST_NAMES:
            shown += f" and {len(names) - _MOST_NAMES} more"
        yield f"Too large for the scratch copy (over {LIMITS_IN_WORDS} in all): {shown}."
    if result.detail:
        yield f"Seen: {redact(result.detail)[:400]}"
    if summary := guard_summary(result.parts):
        yield from summary.lines()
    if any(part.guard is Guard.UNTRIED for part in result.parts):
        yield (
            "The verdict is about the whole fix. Trying its changes one by one stops after "
            f"{MOST_RUNS} runs or {MOST_SECONDS} s; `lessons verify --hunks` tries them all."
        )


def tally(results: Sequence[Verified]) -> str:
    """Return a line such as ``3 proven, 1 vacuous``."""
    if not results:
        return "No lessons to verify."
    counts = Counter(verified.result.verdict for verified in results)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
