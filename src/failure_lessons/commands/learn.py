"""`lessons learn`: prove a fix, and commit its lesson.

Whatever goes wrong once the author has answered, the answers are kept as a draft.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from failure_lessons.authoring.answers import Answers
from failure_lessons.authoring.assist import ask_model
from failure_lessons.authoring.autosave import DraftAutosave
from failure_lessons.authoring.drafts import DraftEvidence, DraftStore, LessonDraft
from failure_lessons.authoring.drafts.observations import ObservedFailure
from failure_lessons.authoring.episodes import episodes_about, log_as_learned, with_attempts
from failure_lessons.authoring.evidence import FixEvidence, prove_target
from failure_lessons.authoring.origin_text import describe_origin
from failure_lessons.authoring.placement import default_topic
from failure_lessons.authoring.proof_sections import symptom
from failure_lessons.authoring.similar import SimilarPage, find_similar
from failure_lessons.authoring.target import LearnRequest, LearnTarget, find_target, unless_written
from failure_lessons.authoring.writer import write_lesson
from failure_lessons.commands.saving import transaction
from failure_lessons.commands.siblings import Leads, siblings_of_proven_fix
from failure_lessons.fixes.commits.ranges import LeftOut
from failure_lessons.progress import report_step
from failure_lessons.proof.runner import open_runner
from failure_lessons.redact import redact
from failure_lessons.scratch.trees import open_trees
from failure_lessons.store.lesson import Field, Lesson
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode, Saved
from failure_lessons.store.transaction import require_ready


class Prompter:
    """The person at a terminal, as `learn` sees them. This base class shows and asks nothing."""

    def point_out(self, pages: Sequence[SimilarPage]) -> None:
        """Show what the project has already written about this failure."""

    def warn(self, message: str) -> None:
        """Say what was left out."""

    def interview(self, evidence: FixEvidence, draft: LessonDraft) -> Iterator[Answers]:
        """Ask for what is missing. Yield each answer at once, so that an interrupt loses none."""
        return iter(())


@dataclass(frozen=True)
class Learned:
    """What `learn` found and did. It has a saved lesson, or else a draft that waits for review."""

    evidence: FixEvidence
    answers: Answers
    similar: Sequence[SimilarPage]
    #: The episodes of transcripts that went into the answers.
    episodes: Sequence[ObservedFailure]
    #: The commits of the range that belong to no fix.
    left_out: Sequence[LeftOut]
    lesson: Lesson | None = None
    saved: Saved | None = None
    draft: LessonDraft | None = None
    #: Other places that may have the same mistake, and a detector for it.
    leads: Leads = field(default_factory=Leads)


def learn(
    project: Project,
    revision: str | None,
    answers: Answers,
    mode: Mode,
    prompter: Prompter,
    *,
    update: str | None = None,
    new: bool = False,
    draft: LessonDraft | None = None,
    observed: Sequence[ObservedFailure] = (),
    assist: str | None = None,
) -> Learned:
    """Find the fix, prove it, get the answers, write the lesson, and commit it.

    `LearnRequest` explains the options. `observed` holds the episodes of any transcripts. With
    `assist`, that command drafts the judgement, and the result is a draft.
    """
    target = find_target(project, LearnRequest(revision, answers, update, new, draft), mode)
    autosave = DraftAutosave(DraftStore(project.repo), target.draft, mode)

    evidence = _prove(target, mode, autosave)

    with autosave.on_failure():
        learned = _get_answers(target, evidence, observed, prompter, autosave, assist)
        if learned.draft:
            return learned

        with transaction(project, mode, spent=autosave.file) as tx:
            lesson_id = write_lesson(tx, evidence, learned.answers, target.lesson)
        # The end of that block has made the commit.

    if mode is not Mode.DRY_RUN:
        autosave.remove()
        if not target.draft.sighting:  # `review` logs the episode of a draft that it approves
            log_as_learned(project.repo, learned.episodes, lesson_id)
    lesson = tx.saved.store.find(lesson_id)
    leads = siblings_of_proven_fix(project, evidence.fix, evidence.defect, lesson)
    return replace(learned, lesson=lesson, saved=tx.saved, leads=leads)


def _prove(target: LearnTarget, mode: Mode, autosave: DraftAutosave) -> FixEvidence:
    """Run the proof in a scratch copy, unless its lesson could not be saved afterwards."""
    project = target.store.project
    with autosave.on_failure():
        target.store.require_readable()
        require_ready(project, mode)
    with autosave.unless_refused(target.earlier_draft):
        return run_proof(target)


def run_proof(target: LearnTarget) -> FixEvidence:
    """Prove a fix in a scratch copy."""
    with (
        open_trees(target.store.project) as trees,
        open_runner(trees) as runner,
    ):
        return prove_target(runner, target)


def with_evidence(draft: LessonDraft, target: LearnTarget, evidence: FixEvidence) -> LessonDraft:
    """Return a draft with the verdict, and with what its reviewer is to be shown of the runs."""
    shown = DraftEvidence(
        symptom=symptom(evidence.own_result),
        origin=redact(describe_origin(evidence.origin)),
        topic=default_topic(target.store, evidence.code),
    )
    return replace(draft, proof=str(evidence.result.proof), evidence=shown)


def _get_answers(
    target: LearnTarget,
    evidence: FixEvidence,
    observed: Sequence[ObservedFailure],
    prompter: Prompter,
    autosave: DraftAutosave,
    assist: str | None,
) -> Learned:
    """Complete the answers from transcripts, and the interview or a model. Store them as a draft.

    The result has that draft only if no lesson can be written: it lacks a rule, or an approval.
    """
    if target.draft.sighting:
        episodes = [target.draft.sighting]
    else:
        episodes = episodes_about(evidence, observed)
    answers = with_attempts(target.draft.answers, episodes, evidence, target.lesson)
    title = answers.title or autosave.draft.model_drafted.title or evidence.default_title
    if target.lesson:
        title = autosave.draft.title
    autosave.draft = replace(autosave.draft, answers=answers, title=title)
    autosave.draft = with_evidence(autosave.draft, target, evidence)

    similar = _similar_pages(target, evidence, title, answers)
    prompter.point_out(similar)

    if assist:
        draft = _draft_with_model(assist, target, evidence, prompter, autosave)
        return Learned(evidence, answers, similar, episodes, target.left_out, draft=draft)
    if _needs_rule(target, answers):
        for answer in prompter.interview(evidence, autosave.draft):
            autosave.draft = autosave.draft.with_answers(answer)
            autosave.try_to_save()
    if autosave.draft.answers != answers:
        # The author's own words may lead to pages that the default title did not.
        answers = autosave.draft.answers
        shown = {page.path for page in similar}
        found = _similar_pages(target, evidence, answers.title or "", answers)
        more = [page for page in found if page.path not in shown]
        prompter.point_out(more)
        similar += more

    if _needs_rule(target, answers):
        return Learned(evidence, answers, similar, episodes, target.left_out, draft=autosave.save())
    if autosave.draft.model_drafted.values and Field.APPROVER not in answers.values:
        prompter.warn("What a model drafted for this fix was not approved, and is left out.")
    autosave.save()  # in case this process is killed during the commit
    return Learned(evidence, answers, similar, episodes, target.left_out)


def _draft_with_model(
    command: str,
    target: LearnTarget,
    evidence: FixEvidence,
    prompter: Prompter,
    autosave: DraftAutosave,
) -> LessonDraft:
    """Store the draft, and then store it again with what a model suggests for its open parts."""
    draft = autosave.save()
    report_step("waiting for the --assist command")
    suggestions = ask_model(target.store.project, command, evidence, draft.answers)
    if suggestions.ignored:
        prompter.warn(f"Left out of the model's reply: {', '.join(suggestions.ignored)}.")
    usable = unless_written(Answers(suggestions.values), target.lesson)
    title = draft.answers.title or usable.title or draft.title
    autosave.draft = replace(draft, suggestions=usable.values, title=title)
    return autosave.save()


def _needs_rule(target: LearnTarget, answers: Answers) -> bool:
    """Return whether a new lesson lacks its rule, and no reviewer has waived that."""
    return not (answers.rule or target.lesson or Field.OVERRIDE in answers.values)


def _similar_pages(
    target: LearnTarget, evidence: FixEvidence, title: str, answers: Answers
) -> list[SimilarPage]:
    """Return what a new lesson may repeat. An update repeats nothing."""
    if target.lesson:
        return []
    query = f"{title} {answers.rule or ''}"
    return find_similar(target.store, query, evidence.files, evidence.tests)
