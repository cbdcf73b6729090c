"""Turn the gate's result into what a reviewer reads, in no particular format."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from failure_lessons.cli.output import counted
from failure_lessons.commands.gate_result import GateResult, JudgedFix, Place
from failure_lessons.commands.verified import Verified
from failure_lessons.findings import ERROR, WARNING
from failure_lessons.fixes.hunks.parts import Guard, guard_summary
from failure_lessons.markdown.inline import one_line
from failure_lessons.proof.result import Reason, Result
from failure_lessons.redact import redact
from failure_lessons.runners.results import Outcome
from failure_lessons.store.lesson import ProofSite, Verdict

#: The severity of what passes, and is still worth a word.
NOTICE = "notice"
_MOST_TESTS = 5
_MOST_LEFT_OUT = 20
_LONGEST_TEXT = 400


class Fact(NamedTuple):
    """One line about a verdict, such as ``Caught by: tests/test_stats.py::test_empty``."""

    label: str
    text: str
    #: Whether the text is a name, a command or a test's output, rather than a sentence.
    is_code: bool = False

    def __str__(self) -> str:
        return f"{self.label}: {self.text}"


@dataclass(frozen=True)
class Entry:
    """The verdict on one fix or one lesson."""

    #: Such as "vacuous", or "inconclusive (flaky)".
    verdict: str
    #: The subject of a fix, or the title of a lesson.
    title: str
    #: What names it in a command.
    name: str
    #: None if it passes, with nothing to remark.
    severity: str | None
    place: Place
    facts: Sequence[Fact]


@dataclass(frozen=True)
class Annotation:
    """Something to show beside a line of the pull request."""

    severity: str
    #: The kind of problem, such as ``fix-vacuous`` or ``dead-link``.
    code: str
    place: Place
    end_line: int
    message: str


@dataclass(frozen=True)
class Review:
    """All that there is to say of a pull request."""

    passed: bool
    #: Such as "2 fixes: 1 proven, 1 vacuous."
    summary: str
    fixes: Sequence[Entry]
    #: Only those that need attention. The summary counts the others.
    lessons: Sequence[Entry]
    findings: Sequence[Annotation]
    #: Each with the ID of its lesson as the label.
    rules: Sequence[Fact]
    #: Each with the hash of its commit as the label.
    left_out: Sequence[Fact]
    #: The fixes, lessons and findings again, and the unguarded lines. Errors come first.
    annotations: Sequence[Annotation]

    @property
    def outcome(self) -> str:
        """The result in a word."""
        if self.passed:
            return "passed"
        return "failed"


def review_of(gated: GateResult) -> Review:
    """Return the review of a pull request. What fails comes first in each of its lists."""
    fixes = []
    annotations = []
    for fix in sorted(gated.fixes, key=lambda fix: not fix.fails):
        entry = _fix_entry(fix)
        fixes.append(entry)
        if entry.severity:
            annotations.append(_annotation(entry, f"fix-{fix.result.verdict}"))
        annotations += _unguarded_lines(fix)

    lessons = []
    directory = gated.stores[-1].project.directory
    for verified in sorted(gated.results, key=lambda verified: not verified.fails):
        if verified.fails or verified.advice:
            entry = _lesson_entry(verified, directory)
            lessons.append(entry)
            annotations.append(_annotation(entry, f"lesson-{verified.result.verdict}"))

    findings = []
    for found in gated.findings:
        place = Place(found.path, found.line)
        findings.append(Annotation(found.severity, found.code, place, found.line, found.message))
    annotations += findings
    annotations.sort(key=lambda annotation: (ERROR, WARNING, NOTICE).index(annotation.severity))
    return Review(
        passed=gated.passed,
        summary=_summary(gated),
        fixes=fixes,
        lessons=lessons,
        findings=findings,
        rules=_rules(gated),
        left_out=_left_out(gated),
        annotations=annotations,
    )


def _fix_entry(fix: JudgedFix) -> Entry:
    verdict = _verdict(fix.result)
    facts = list(_facts(fix.result))
    severity = None
    if fix.excused:
        severity = NOTICE
        verdict += ", excused"
        facts.insert(0, Fact("No-Test", _shortened(fix.excused)))
    elif fix.fails:
        severity = ERROR
        if fix.result.verdict is Verdict.PROVEN:
            verdict = "only partly guarded"
    if fix.advice:
        facts.append(Fact("Next", fix.advice))
    if fix.learn:
        facts.append(Fact("Keep the lesson", fix.learn, is_code=True))
    name = fix.change.fix.label
    return Entry(verdict, _shortened(fix.subject), name, severity, fix.place, facts)


def _lesson_entry(verified: Verified, directory: str) -> Entry:
    severity = WARNING
    if verified.fails:
        severity = ERROR
    verdict = _verdict(verified.result)
    lesson = verified.lesson
    if lesson is None:  # It is sensitive, and was taken out of the result.
        step = Fact("Next", "Run `lessons verify` in a clone to see which, and why.")
        place = Place(directory, 1)
        return Entry(verdict, "A sensitive lesson", verified.name, severity, place, [step])
    facts = list(_facts(verified.result))
    if verified.accepted:
        verdict += ", accepted"
    elif verified.advice:
        facts.append(Fact("Next", verified.advice))
    place = Place(lesson.path, lesson.line)
    return Entry(verdict, _shortened(lesson.title), lesson.id, severity, place, facts)


def _verdict(result: Result) -> str:
    if result.reason is Reason.NO_TEST:
        return "no test"
    if result.reason:
        return f"{result.verdict} ({result.reason})"
    if result.verdict is Verdict.PROVEN and result.at is ProofSite.FIX:
        return "proven only at its own commit"
    return result.verdict


def _facts(result: Result) -> Iterator[Fact]:
    """Yield which tests caught the bug, which did not, and how much of the fix they guard."""
    failing = []
    unmoved = []
    for row in result.tests:
        if row.fixed is Outcome.FAILED:
            failing.append(row.id)
        elif row.fixed is row.reverted is Outcome.PASSED:
            unmoved.append(row.id)
    yield from _tests("Caught by", [row.id for row in result.red])
    for row in result.red[:1]:
        assert row.failure is not None
        yield Fact("Without the fix", _shortened(row.failure.headline), is_code=True)
    yield from _tests("Fails with the fix", failing)
    yield from _tests("Passes either way", unmoved)
    if result.detail:
        yield Fact("Seen", _shortened(result.detail), is_code=True)
    if summary := guard_summary(result.parts):
        yield Fact("Parts", summary.sentence)
        for gap in summary.gaps:
            if gap.guard is Guard.UNGUARDED:
                yield Fact("Unguarded", one_line(f"{gap.place}: {gap.text}"), is_code=True)


def _tests(label: str, tests: Sequence[str]) -> Iterator[Fact]:
    for test in tests[:_MOST_TESTS]:
        yield Fact(label, _shortened(test), is_code=True)
    if others := tests[_MOST_TESTS:]:
        yield Fact(label, counted(len(others), "more test"))


def _annotation(entry: Entry, code: str) -> Annotation:
    assert entry.severity is not None
    lines = [f"{entry.verdict}: {entry.title} ({entry.name})", *map(str, entry.facts)]
    return Annotation(entry.severity, code, entry.place, entry.place.line, "\n".join(lines))


def _unguarded_lines(fix: JudgedFix) -> Iterator[Annotation]:
    message = f'No test fails when this part of "{_shortened(fix.subject)}" is reverted.'
    for part in fix.result.parts:
        if part.guard is Guard.UNGUARDED:
            place = Place(part.path, part.line)
            yield Annotation(WARNING, "unguarded", place, part.end_line, message)


def _rules(gated: GateResult) -> list[Fact]:
    """Return the rules on the changed files, without those that a finding already quotes."""
    rules = []
    for match in gated.rules:
        rule = match.rule or match.title
        if not any(rule in finding.message for finding in gated.findings):
            rules.append(Fact(match.id, one_line(rule)))
    if gated.more_rules:
        rules.append(Fact(f"{gated.more_rules} more", "see `lessons recall --changed`"))
    return rules


def _left_out(gated: GateResult) -> list[Fact]:
    facts = []
    for left_out in gated.left_out[:_MOST_LEFT_OUT]:
        commit = left_out.commit
        facts.append(Fact(commit.short, f"{_shortened(commit.subject)} ({left_out.why})"))
    if others := gated.left_out[_MOST_LEFT_OUT:]:
        facts.append(Fact(f"{len(others)} more", "see `lessons gate --json`"))
    return facts


def _summary(gated: GateResult) -> str:
    """Return a line such as ``2 fixes: 1 proven, 1 vacuous. 1 lesson: 1 proven.``"""
    outcomes = []
    for fix in gated.fixes:
        if fix.excused:
            outcomes.append("excused")
        elif fix.fails and fix.result.verdict is Verdict.PROVEN:
            outcomes.append("only partly guarded")
        elif fix.result.verdict is Verdict.UNLINKED:
            outcomes.append("with no test")
        else:
            outcomes.append(fix.result.verdict)
    if not outcomes:
        sentences = ["No fix to prove."]
    elif len(outcomes) == 1:
        sentences = [f"1 fix: {_tally(outcomes)}."]
    else:
        sentences = [f"{len(outcomes)} fixes: {_tally(outcomes)}."]

    if verdicts := [verified.result.verdict for verified in gated.results]:
        sentences.append(f"{counted(len(verdicts), 'affected lesson')}: {_tally(verdicts)}.")
    if gated.findings:
        errors = sum(finding.severity == ERROR for finding in gated.findings)
        warnings = len(gated.findings) - errors
        sentences.append(f"{counted(errors, 'error')}, {counted(warnings, 'warning')}.")
    return " ".join(sentences)


def _tally(outcomes: Sequence[str]) -> str:
    return ", ".join(f"{count} {outcome}" for outcome, count in Counter(outcomes).items())


def _shortened(text: str) -> str:
    """Return other people's text on one line, without secrets, and not too long to read."""
    line = one_line(redact(text))
    if len(line) > _LONGEST_TEXT:
        return line[: _LONGEST_TEXT - 3] + "..."
    return line
