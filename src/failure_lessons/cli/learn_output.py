"""Print what `learn` and `review --approve` did, as text or as JSON."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from failure_lessons.authoring.drafts import LessonDraft
from failure_lessons.authoring.summary import closing_summary
from failure_lessons.cli.changes import REDACTION_NOTE, print_saved_text
from failure_lessons.cli.drafts import draft_in_brief, print_draft
from failure_lessons.cli.interview import TerminalPrompter
from failure_lessons.cli.output import note, on_terminal, say, say_json, styled
from failure_lessons.cli.siblings import print_leads_of_new_lesson
from failure_lessons.commands.learn import Learned, Prompter
from failure_lessons.commands.review import Approved
from failure_lessons.commands.siblings import Leads
from failure_lessons.proof.origin import Origin, UnknownOrigin
from failure_lessons.redact import redact
from failure_lessons.store.lesson import Lesson, Proof, Verdict
from failure_lessons.store.saved import Mode, Saved


def make_prompter(no_input: bool) -> Prompter:
    """Return the prompter for this run. It asks questions only on a terminal."""
    return TerminalPrompter(may_ask=on_terminal() and not no_input)


def print_learned(learned: Learned, as_json: bool) -> None:
    """Print the closing summary of a fix that was proven."""
    saved = learned.saved
    summary = closing_summary(
        learned.evidence, learned.answers, learned.lesson, saved, learned.draft
    )
    for left_out in learned.left_out:
        note(f"Left out: {left_out}")
    if learned.answers.redacted:
        note(REDACTION_NOTE)
    if as_json:
        say_json(_learned_json(learned, summary) | learned.leads.as_json())
        return
    if saved and saved.files and saved.mode is Mode.DRY_RUN:
        say(saved.diff, "\n")
    if learned.draft and learned.draft.suggestions:
        print_draft(learned.draft, redact(learned.evidence.diff))
        say()
    for heading, lines in summary.items():
        say(styled(heading, bold=True))
        for line in lines:
            say(f"  {line}")
        if not lines:
            say("  none")
    if learned.lesson:
        print_leads_of_new_lesson(learned.leads, learned.lesson)


def print_handed_over(draft: LessonDraft, file: Path, as_json: bool) -> None:
    """Say where a draft went that a sandbox kept out of the git directory."""
    # The hook finds the file by this command.
    command = f"lessons review --import {shlex.quote(str(file))}"
    if as_json:
        say_json({"lessons": [], "drafts": [], "report": {}, "next": command})
        return
    say("The git directory is read-only here, so nothing was proven or committed.")
    say(f'"{draft.title}" is kept as a draft. Outside the sandbox, import it for review with:')
    say(f"  {command}")


def print_approved(approved: Approved, as_json: bool) -> None:
    """Print the approval of a draft that had no fix to prove. Its JSON has the keys of `learn`."""
    lesson = approved.lesson
    if as_json:
        proof = lesson.proof or Proof(Verdict.UNLINKED)
        entry = _lesson_json(lesson, approved.saved, proof)
        no_proof: dict[str, object] = {"drafts": [], "report": {}, "similar": [], "origin": None}
        say_json({"lessons": [entry], **no_proof, **Leads().as_json()})
        return
    print_saved_text(approved.saved, "Nothing to change.")
    if lesson.rule and not lesson.enforced:
        say(
            f"{lesson.id} is {lesson.status}, so its rule is not enforced. Prove a fix with "
            f"`lessons link {lesson.id} --fix REV`, or, if you are sure, run "
            f"`lessons edit {lesson.id} --set Confidence=Confirmed --set Status=Resolved`."
        )


def _learned_json(learned: Learned, summary: Mapping[str, list[str]]) -> dict[str, object]:
    lessons = []
    if learned.lesson and learned.saved:
        lessons.append(_lesson_json(learned.lesson, learned.saved, learned.evidence.result.proof))
    drafts = []
    if learned.draft and learned.draft.id:
        drafts.append(draft_in_brief(learned.draft))
    report = {}
    for heading, lines in summary.items():
        report[re.sub(r"\W", "_", heading.lower())] = lines
    similar = [asdict(page) for page in learned.similar]
    return {
        "lessons": lessons,
        "drafts": drafts,
        "report": report,
        "similar": similar,
        "origin": _origin_json(learned.evidence.origin),
    }


def _origin_json(origin: Origin | UnknownOrigin) -> dict[str, object] | None:
    if isinstance(origin, UnknownOrigin):
        return None
    return {
        "commit": origin.commit.oid,
        "certainty": origin.certainty,
        "date": str(origin.day),
        "days": origin.days,
        "releases": origin.releases or [],
    }


def _lesson_json(lesson: Lesson, saved: Saved, proof: Proof) -> dict[str, object]:
    return {
        "id": lesson.id,
        "path": lesson.path,
        "commit": saved.commit,
        "verdict": proof.verdict,
        "at": proof.at,
        "reason": proof.reason,
    }
