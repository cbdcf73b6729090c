"""Print the progress and the result of `lessons mine` for a person.

The result has three parts: the fixes under a heading for each status, a summary, and the commands
that could come next.
"""

from __future__ import annotations

import re
import shlex
import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from failure_lessons.cli.output import counted, note, say, styled
from failure_lessons.commands.mine import MineOptions, MineResult
from failure_lessons.commands.new_drafts import DraftResults
from failure_lessons.mining.results import FixStatus, MinedFix
from failure_lessons.store.lesson import ProofSite

#: How many fixes a plain `lessons mine` proves, and how many more it then suggests.
DEFAULT_LIMIT = 10
_SUGGESTED_STEP = 20
_MIN_COLUMNS = 60
_MAX_EXPLANATION = 200
_NO_BREAK_SPACE = "\xa0"


@dataclass(frozen=True)
class _StatusLabel:
    """How a status is shown."""

    word: str
    meaning: str
    colour: str | None


_LABELS = {
    FixStatus.VACUOUS: _StatusLabel(
        "unguarded", "the tests still pass with the fix taken out", "red"
    ),
    FixStatus.DELETED: _StatusLabel("unguarded", "the test that came with the fix is gone", "red"),
    FixStatus.SKIPPED: _StatusLabel("unguarded", "the test is skipped here", "red"),
    FixStatus.UNTESTED: _StatusLabel(
        "unguarded", "the fix came with no test (nothing was run)", "red"
    ),
    FixStatus.FAILING: _StatusLabel("failing", "the fix's test fails on today's code", "red"),
    FixStatus.GUARDED: _StatusLabel("guarded", "a test fails with the fix taken out", "green"),
    FixStatus.UNKNOWN: _StatusLabel("could not tell", "", "yellow"),
    FixStatus.LISTED: _StatusLabel("not run", "these look like fixes, and came with tests", None),
}


class ProgressPrinter:
    """Gives a log each fix's result as it comes. A terminal shows only how many are done."""

    def __init__(self) -> None:
        self._done = 0
        self._total = 0

    def start_proofs(self, total: int, saved: int) -> None:
        """Say how many fixes are still to be proven, if any are."""
        self._done = saved
        self._total = total
        if saved == total:
            return
        text = f"Proving {_count_fixes(total - saved)}, newest first"
        if saved:
            text += f" ({saved} known from an earlier run)"
        self._print(text)

    def finish_proof(self, mined: MinedFix) -> None:
        """Say how one fix came out."""
        self._done += 1
        word = _LABELS[mined.status].word
        if mined.is_doubtful:
            word = "left out"
        self._print(f"[{self._done}/{self._total}] {word}: {mined.candidate.label} {mined.subject}")

    def _print(self, text: str) -> None:
        if not sys.stderr.isatty():
            note(text)


def show_result(
    result: MineResult, options: MineOptions, drafted: DraftResults | None, flags: Sequence[str]
) -> None:
    """Print the whole result. The commands that it suggests repeat `flags`."""
    for status, fixes in groupby(result.fixes, key=lambda mined: mined.status):
        _show_section(_LABELS[status], list(fixes))
    for sentence in _summary(result, options, drafted):
        _say_wrapped(sentence)
    if not result.stopped_by:
        _show_commands(_next_commands(result, options, drafted, flags))


def _show_section(label: _StatusLabel, fixes: Sequence[MinedFix]) -> None:
    """Print the fixes of one status. A next step that they all share is printed once."""
    title = styled(f"{label.word.capitalize()} ({len(fixes)})", label.colour, bold=True)
    if label.meaning:
        say(title, f": {label.meaning}")
    else:
        say(title)

    placeholder = "FIX"
    if len(fixes) == 1:
        placeholder = fixes[0].candidate.label
    steps = {mined.next_step(placeholder) for mined in fixes}
    label_width = max(len(mined.candidate.label) for mined in fixes)
    for mined in fixes:
        _show_fix(mined, label_width)
        if len(steps) > 1:
            _show_next_step(mined.next_step(mined.candidate.label), indent=6)
    if any(map(_is_proven_only_at_fix, fixes)):
        _say_wrapped("[at the fix]: today's test caught the bug in the code of that time.", 2)
    if len(steps) == 1:
        _show_next_step(steps.pop(), indent=2)
    say()


def _show_fix(mined: MinedFix, label_width: int) -> None:
    marks = ""
    if _is_proven_only_at_fix(mined):
        marks += " [at the fix]"
    if mined.lesson:
        marks += " [lesson]"
    line = f"  {mined.candidate.label:{label_width}}  {mined.subject}"
    say(_shorten(line, reserved=len(marks)), marks)
    if explanation := mined.explanation():
        _say_wrapped(explanation[:_MAX_EXPLANATION], indent=6)


def _show_next_step(step: str | None, indent: int) -> None:
    if step:
        _say_wrapped(f"Next: {step}", indent)


def _is_proven_only_at_fix(mined: MinedFix) -> bool:
    return mined.status is FixStatus.GUARDED and mined.at is ProofSite.FIX


def _summary(result: MineResult, options: MineOptions, drafted: DraftResults | None) -> list[str]:
    """Return the sentences that follow the list of fixes."""
    sentences = [_describe_search(result)]
    tried = [mined for mined in result.fixes if mined.candidate.test_files]
    if tried and options.prove:
        sentences.append(_describe_proofs(result, tried))
    if result.doubtful:
        changes = counted(len(result.doubtful), "change")
        labels = ", ".join(mined.candidate.label for mined in result.doubtful)
        sentences.append(
            f"Left out {changes} that neither a message nor a test shows to be a fix: {labels}."
        )
    if result.is_shallow:
        sentences.append("This clone is shallow. For older fixes, run `git fetch --unshallow`.")
    if drafted:
        sentences.append(_describe_drafts(drafted))
    return sentences


def _describe_search(result: MineResult) -> str:
    commits = f"{result.commit_count:,} commit"
    if result.commit_count != 1:
        commits += "s"
    if not result.tested_count and not result.untested_count:
        return f"Found nothing that looks like a bug fix in {commits}."
    found = f"Found {_count_fixes(result.tested_count, 'likely fix')} with tests in {commits}"
    if result.untested_count:
        return f"{found}, and {result.untested_count:,} without."
    return f"{found}."


def _describe_proofs(result: MineResult, tried: Sequence[MinedFix]) -> str:
    counts = Counter(_LABELS[mined.status].word for mined in tried)
    tally = ", ".join(f"{count} {word}" for word, count in counts.items())
    if not result.left:
        return f"Tried each: {tally}."
    if result.stopped_by:
        return f"Tried {len(tried)}: {tally}."
    return f"Tried the newest {len(tried)}: {tally}."


def _describe_drafts(drafted: DraftResults) -> str:
    parts = [f"Saved {counted(len(drafted.drafts), 'draft')}"]
    if drafted.waiting:
        parts.append(f"{len(drafted.waiting)} already waiting")
    if drafted.reviewed:
        parts.append(f"{drafted.reviewed} rejected before")
    return "; ".join(parts) + "."


def _next_commands(
    result: MineResult, options: MineOptions, drafted: DraftResults | None, flags: Sequence[str]
) -> dict[str, str]:
    """Return the commands to suggest, each with its purpose."""
    plain = "lessons mine"
    if options.revision:
        plain += f" {shlex.quote(options.revision)}"
    with_flags = " ".join([plain, *map(shlex.quote, flags)])
    same_fixes = with_flags
    is_default_run = options.prove and not options.revision and options.limit == DEFAULT_LIMIT
    if options.limit and not is_default_run:
        same_fixes += f" --limit {options.limit}"

    commands = {}
    reached = result.tested_count - result.left
    if not options.prove and reached:
        if options.limit or options.revision:
            commands[same_fixes] = "prove them"
        else:
            commands[same_fixes] = "prove the newest"
    elif result.left:
        more = min(result.left, _SUGGESTED_STEP)
        purpose = f"try {more} more ({result.left:,} left)"
        commands[f"{with_flags} --limit {reached + more}"] = purpose
    if result.untested_count and not options.untested:
        commands[f"{plain} --list --untested"] = "see the fixes that came with no test"
    if drafted:
        if drafted.drafts or drafted.waiting:
            commands["lessons review"] = "make lessons of the drafts"
    elif options.prove and not all(mined.lesson for mined in result.fixes):
        commands[f"{same_fixes} --drafts"] = "draft a lesson from each fix above"
    return commands


def _show_commands(commands: dict[str, str]) -> None:
    """Print each command with its purpose beside it, or below it if the terminal is too narrow."""
    if not commands:
        return
    command_width = max(map(len, commands))
    purpose_width = max(map(len, commands.values()))
    fits = command_width + purpose_width + 4 <= _columns()
    for command, purpose in commands.items():
        gap = "\n      "
        if fits:
            gap = " " * (command_width - len(command) + 2)
        say("  ", styled(command, bold=True), gap, purpose)


def _count_fixes(number: int, noun: str = "fix") -> str:
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {noun}es"


def _columns() -> int:
    return max(shutil.get_terminal_size().columns, _MIN_COLUMNS)


def _shorten(line: str, reserved: int) -> str:
    """Cut a line so that it fits the terminal, with `reserved` columns to spare."""
    room = _columns() - reserved
    if len(line) <= room:
        return line
    return line[: room - 3].rstrip() + "..."


def _say_wrapped(text: str, indent: int = 0) -> None:
    """Print a paragraph. A command or a test id stays on one line, so that it can be copied."""
    for code in re.findall(r"`[^`]*`", text):
        text = text.replace(code, code.replace(" ", _NO_BREAK_SPACE))
    width = _columns() - indent
    for line in textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False):
        say(" " * indent, line.replace(_NO_BREAK_SPACE, " "))
