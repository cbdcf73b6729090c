"""Ask the questions of `learn` and `review` on a terminal.

Questions go to standard error, since standard output is for results. Ctrl-D raises EOFError.
"""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from failure_lessons.authoring.answers import Answers
from failure_lessons.authoring.drafts import LessonDraft
from failure_lessons.authoring.drafts.questions import FIX, RECURRENCE, Question, open_questions
from failure_lessons.authoring.evidence import FixEvidence
from failure_lessons.authoring.similar import SimilarPage
from failure_lessons.cli.drafts import print_evidence
from failure_lessons.cli.output import note, styled
from failure_lessons.cli.verdicts import show_result
from failure_lessons.commands.learn import Prompter
from failure_lessons.commands.review import Amendment, amend
from failure_lessons.errors import LessonsError
from failure_lessons.fixes.commits.ranges import Change, SeveralFixesError, shown_subject
from failure_lessons.redact import redact
from failure_lessons.store.lesson import Section
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode


class TerminalPrompter(Prompter):
    """Shows what `learn` has found and, if it may, interviews the author."""

    def __init__(self, *, may_ask: bool) -> None:
        self._may_ask = may_ask

    def point_out(self, pages: Sequence[SimilarPage]) -> None:
        """Print a line for each similar page."""
        for page in pages:
            remark = page.why
            if page.lesson:
                remark += f"; to update it instead, pass --update {page.lesson}"
            note(f"Similar {page.kind}: {page.path} ({remark})")

    def warn(self, message: str) -> None:
        """Print the message as a note."""
        note(message)

    def interview(self, evidence: FixEvidence, draft: LessonDraft) -> Iterator[Answers]:
        """Show the evidence, and ask for what is missing. With no rule, the rest is not asked."""
        if not self._may_ask:
            return
        show_result(evidence.result, evidence.fix.label, err=True)
        print_evidence(draft, redact(evidence.diff), err=True)
        try:
            for question in open_questions(draft):
                if question.name != Section.RULE:
                    yield _ask_for_answer(question)
                    continue
                hint = ""
                if not question.default:
                    hint = " (Enter saves a draft)"
                answer = _ask_for_answer(question, hint)
                yield answer
                if not answer.rule:
                    return
                note("\nThe rest is optional: Enter skips one, Ctrl-D skips all.")
                if draft.evidence and draft.evidence.topic and not draft.answers.topic:
                    note(f"The topic is {draft.evidence.topic}. The last question can change it.")
        except EOFError:
            note()


def interview(project: Project, draft: LessonDraft, mode: Mode) -> LessonDraft:
    """Ask for what a draft lacks. Each answer is saved, so a later review goes on from there."""
    note("\nEnter takes what is in brackets, or skips. Ctrl-D skips all the rest.")
    asked: set[str] = set()
    with suppress(EOFError):
        while question := _next_question(draft, asked):
            asked.add(question.name)
            draft = _ask_and_amend(project, draft, question, mode)
    return draft


def choose(text: str, *choices: str, default: str = "") -> str:
    """Ask until the reply is one of the choices or the start of one, and return that choice."""
    while True:
        reply = _prompt(text, default).lower()
        for choice in choices:
            if reply and choice.startswith(reply):
                return choice
        note(f"Answer with one of: {', '.join(choices)}.")


def choose_fix(changes: Sequence[Change]) -> Change | None:
    """Ask which of several changes is the fix. Ctrl-D chooses none."""
    by_number = {str(number): change for number, change in enumerate(changes, start=1)}
    for number, change in by_number.items():
        note(f"  {number}. {change.fix.label} {shown_subject(change.main)}")
    try:
        return by_number[choose("These are separate changes. Which one is the fix?", *by_number)]
    except EOFError:
        return None


def _next_question(draft: LessonDraft, asked: Collection[str]) -> Question | None:
    """Return the first question not yet asked. Each answer can change which ones there are."""
    for question in open_questions(draft):
        if question.name not in asked:
            return question
    return None


def _ask_and_amend(
    project: Project, draft: LessonDraft, question: Question, mode: Mode
) -> LessonDraft:
    """Ask until the draft can take the reply, and return the draft with it."""
    if question.name == RECURRENCE:
        is_new = choose(question.text, "yes", "no") == "no"
        return amend(project, draft, Amendment(Answers(), new=is_new), mode)
    while True:
        if question.name == FIX:
            amendment = Amendment(Answers(), fix=_prompt(question.text, question.default))
        else:
            amendment = Amendment(_ask_for_answer(question))
        try:
            return amend(project, draft, amendment, mode)
        except SeveralFixesError as error:
            if chosen := choose_fix(error.choices):
                return amend(project, draft, Amendment(Answers(), fix=chosen.fix.label), mode)
        except LessonsError as error:
            note(error)


def _ask_for_answer(question: Question, hint: str = "") -> Answers:
    """Ask until the reply is a valid answer. An empty reply gives no answer."""
    if question.is_model_drafted:
        hint += " (model-drafted)"
    while True:
        reply = _prompt(question.text + hint, question.default)
        if not reply:
            return Answers()
        try:
            return Answers.given("the interview", [(question.name, reply)])
        except LessonsError as error:
            note(error)


def _prompt(text: str, default: str) -> str:
    """Ask once, and return the line that was typed, or else the default."""
    with suppress(ImportError):
        import readline  # noqa: F401 (importing it gives `input` line editing)

    shown_default = ""
    if default:
        shown_default = f" [{default}]"
    note("\n", styled(text, bold=True), shown_default)
    # `input` writes its prompt to standard output, which may be a pipe that expects only JSON.
    marker = ""
    if sys.stdout.isatty():
        marker = "> "
    return input(marker).strip() or default
