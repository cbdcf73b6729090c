"""The conversation of `learn` and `review`: the interview, and the closing report."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress

from failure_lessons.api.learn import Audience, Learned
from failure_lessons.api.report import report
from failure_lessons.base.change import Mode
from failure_lessons.capture.answers import TITLE, Answers
from failure_lessons.capture.similar import Similar
from failure_lessons.capture.study import Study
from failure_lessons.cli.changes import REDACTED
from failure_lessons.cli.output import note, on_terminal, progress, say, say_json, styled
from failure_lessons.cli.verdicts import show_result
from failure_lessons.errors import LessonsError
from failure_lessons.lesson.model import Field, Section

_QUESTIONS = {
    TITLE: "Title: what kind of failure was it?",
    Section.RULE: "Prevention rule: when ..., do ... (Enter saves a draft)",
    Field.FAILURE_CLASS: "Failure class, in a word or two",
    Section.IMPACT: "Impact: why did it matter?",
    Section.ASSUMPTION: "Incorrect assumption: what was taken for granted?",
    Section.ROOT_CAUSE: "Root cause",
    Section.ARCHITECTURE: "Why did the architecture allow it?",
    Section.REUSABLE: "Reusable lesson: where else does it apply?",
}


def audience(no_input: bool) -> Audience:
    return Audience(progress, _point_out, _interview if on_terminal() and not no_input else None)


def _point_out(similar: Sequence[Similar]) -> None:
    for one in similar:
        instead = f"; to update it instead, pass --update {one.lesson}" if one.lesson else ""
        note(f"Similar {one.kind}: {one.path} ({one.why}{instead})")


def _interview(study: Study, known: Answers) -> Iterator[Answers]:
    with suppress(ImportError):
        import readline  # noqa: F401 (importing it gives `input` line editing)
    show_result(study.result, study.fix.label, err=True)
    for name, question in _QUESTIONS.items():
        if name in known.values:
            continue
        try:
            answer = _ask(name, question, study.default_title if name == TITLE else "")
        except EOFError:
            note()
            return
        yield answer
        if name is Section.RULE and not answer.rule:
            return
        if name is Section.RULE:
            note("\nThe rest is optional: Enter skips one, Ctrl-D skips all.")


def _ask(name: str, question: str, default: str) -> Answers:
    while True:
        note("\n", styled(question, bold=True), f" [{default}]" if default else "")
        try:
            text = input("> " if sys.stdout.isatty() else "").strip() or default
            return Answers.given("the interview", [(name, text or None)])
        except LessonsError as error:
            note(error)


def tell_learned(learned: Learned, as_json: bool) -> None:
    lesson, saved, draft, result = (
        learned.lesson,
        learned.saved,
        learned.draft,
        learned.study.result,
    )
    parts = report(learned)
    if learned.answers.redacted:
        note(REDACTED)
    if as_json:
        commit = saved.commit if saved else None
        facts = {
            "commit": commit,
            "verdict": result.verdict,
            "at": result.at,
            "reason": result.reason,
        }
        say_json(
            {
                "lessons": [{"id": lesson.id, "path": lesson.path, **facts}] if lesson else [],
                "drafts": [{"id": draft.id, "title": draft.title}] if draft and draft.id else [],
                "report": {re.sub(r"\W", "_", name.lower()): v for name, v in parts.items()},
                "similar": [vars(one) for one in learned.similar],
            }
        )
        return
    if saved and saved.files and saved.mode is Mode.DRY_RUN:
        say(saved.diff, "\n")
    for name, lines in parts.items():
        say(styled(name, bold=True))
        for line in lines or ["none"]:
            say(f"  {line}")
