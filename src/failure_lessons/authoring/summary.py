"""The closing summary of `learn`: eight parts, each of a few lines."""

from __future__ import annotations

from failure_lessons.authoring.answers import Answers
from failure_lessons.authoring.drafts import LessonDraft
from failure_lessons.authoring.evidence import FixEvidence
from failure_lessons.authoring.origin_text import describe_origin
from failure_lessons.fixes.hunks.parts import guard_summary
from failure_lessons.markdown.inline import plain
from failure_lessons.proof.advice import advice
from failure_lessons.proof.result import Result
from failure_lessons.redact import redact
from failure_lessons.runners.results import Outcome
from failure_lessons.store.lesson import Confidence, Lesson, Verdict, is_blank
from failure_lessons.store.saved import Mode, Saved

_MAX_HEADLINE = 100


def closing_summary(
    evidence: FixEvidence,
    answers: Answers,
    lesson: Lesson | None,
    saved: Saved | None,
    draft: LessonDraft | None,
) -> dict[str, list[str]]:
    """Return the lines of each part, by its heading. There is a saved lesson, or else a draft."""
    created: list[str] = []
    updated: list[str] = []
    changes: list[str] = []
    if saved:
        created = saved.created
        updated = saved.updated
        changes = _repository_changes(saved)

    lessons = []
    rules = []
    unresolved = _gaps_in_evidence(evidence, lesson)
    if draft:
        unresolved.append(_how_to_finish(draft))
    if lesson:
        lessons.append(f"{lesson.title} ({lesson.id}): {lesson.status}")
        if lesson.rule and lesson.enforced:
            rules.append(lesson.rule)
        unresolved += _gaps_in_lesson(lesson)

    return {
        "Learning tools used": _tools_used(evidence, answers),
        "Files created": created,
        "Files updated": updated,
        "Core lessons extracted": lessons,
        "Rules we now enforce": rules,
        "Failure-to-test mappings": _test_mappings(evidence),
        "Unresolved knowledge": unresolved,
        "Repository changes": changes,
    }


def _tools_used(evidence: FixEvidence, answers: Answers) -> list[str]:
    count = len(evidence.fix.commits)
    commits = f"{count} commit"
    if count > 1:
        commits += "s"
    tools = [f"git: {commits} ({evidence.fix.label})"]
    if evidence.runners and any(row.fixed for row in evidence.result.tests):
        tools.append(f"{', '.join(evidence.runners)}: the revert check")
    tools.append(f"git blame. {redact(plain(describe_origin(evidence.origin)))}")
    if answers.sources:
        tools.append(f"the author: {', '.join(answers.sources)}")
    return tools


def _test_mappings(evidence: FixEvidence) -> list[str]:
    """Return a line for each test, which starts with the failure if the test caught the bug."""
    result = evidence.result
    failures = {row.id: row.failure for row in result.red if row.failure}
    lines = []
    for test in evidence.tests:
        if test in failures:
            headline = failures[test].headline[:_MAX_HEADLINE]
            lines.append(redact(f"{headline} -> {test} ({result.proof})"))
        elif failures:
            lines.append(f"{test} ({_outcome_of_other_test(result, test)})")
        else:
            lines.append(f"{test} ({result.proof})")
    if summary := guard_summary(result.parts):
        lines.append(summary.sentence)
    return lines


def _outcome_of_other_test(result: Result, test: str) -> str:
    """Return what to say of a test that passed, or did not run, while another caught the bug."""
    for row in result.tests:
        if row.id != test:
            continue
        if row.reverted is Outcome.PASSED:
            return "does not catch it"
        return row.reverted or row.fixed or "not run"
    return "not run"


def _repository_changes(saved: Saved) -> list[str]:
    if not saved.files:
        return []
    if saved.commit:
        return [f"{saved.commit[:12]} {saved.subject}", *saved.left_out]
    if saved.mode is Mode.DRY_RUN:
        return ["a dry run: nothing was written"]
    if saved.mode is Mode.STAGE:
        return ["the files are staged, to go in with your next commit"]
    return ["the files are written, and not committed"]


def _gaps_in_evidence(evidence: FixEvidence, lesson: Lesson | None) -> list[str]:
    result = evidence.result
    gaps = []
    if result.verdict is not Verdict.PROVEN:
        sentences = f"The proof is {result.proof}."
        if result.detail:
            sentences += f" {result.detail.rstrip('.')}."
        lesson_id = None
        if lesson:
            lesson_id = lesson.id
        gaps.append(redact(f"{sentences} {advice(result, lesson_id)}"))
    if summary := guard_summary(result.parts):
        for gap in summary.gaps:
            gaps.append(f"{gap.label.capitalize()}: {gap.place}: {gap.text}")
    if evidence.withheld:
        gaps.append(f"The defect patch is not stored: it would hold {evidence.withheld}.")
    return gaps


def _how_to_finish(draft: LessonDraft) -> str:
    if draft.model_drafted.values and not draft.id:
        return "A model drafted the answers. A dry run keeps no draft."
    if draft.model_drafted.values or draft.rule or draft.lesson:
        return f"Nobody has approved the model's draft. Read it with `lessons review {draft.id}`."
    if not draft.id:  # a dry run stores no draft
        return "No prevention rule was given. Pass --rule."
    command = f"lessons review {draft.id} --rule 'When ..., ...' --approve"
    return f"No prevention rule was given. Finish the draft with `{command}`."


def _gaps_in_lesson(lesson: Lesson) -> list[str]:
    gaps = []
    if not lesson.enforced and lesson.confidence is not Confidence.CONFIRMED:
        gaps.append(f"The root cause is {lesson.confidence}, so the rule is not enforced.")
    blank = [section for section, text in lesson.sections.items() if is_blank(text)]
    if blank:
        gaps.append(f"Not recorded: {', '.join(blank)}. Add with `lessons edit {lesson.id}`.")
    return gaps
