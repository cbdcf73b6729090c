"""The options and the output of `lessons review`, and its questions on a terminal."""

from __future__ import annotations

from dataclasses import replace

import click

from failure_lessons import limits
from failure_lessons.authoring.answers import Answers
from failure_lessons.authoring.drafts import DraftStore, LessonDraft, exchange
from failure_lessons.cli import options
from failure_lessons.cli.changes import print_saved
from failure_lessons.cli.completion import draft_ids
from failure_lessons.cli.drafts import (
    draft_in_brief,
    draft_in_full,
    how_to_finish,
    list_drafts,
    print_draft,
    print_draft_results,
)
from failure_lessons.cli.fix_choice import with_one_fix
from failure_lessons.cli.interview import choose, interview
from failure_lessons.cli.learn_output import make_prompter, print_approved, print_learned
from failure_lessons.cli.output import counted, note, on_terminal, say, say_json
from failure_lessons.commands.learn import Learned
from failure_lessons.commands.new_drafts import offer_drafts
from failure_lessons.commands.review import (
    Amendment,
    Approved,
    amend,
    approve,
    diff_of,
    is_complete,
    reject,
    with_failure,
)
from failure_lessons.errors import LessonsError
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode, Saved

# What a reviewer can decide, in the words that they type.
_APPROVE = "approve"
_REJECT = "reject"
_LATER = "later"


@click.command("review")
@click.argument("name", required=False, metavar="[ID]", shell_complete=draft_ids)
@click.option("--approve", "approved", is_flag=True, help="Write the lesson, and commit it.")
@click.option("--reject", "rejected", is_flag=True, help="Delete the draft permanently.")
@click.option("--by", metavar="NAME", help="Who approves it. Default: git's user.name.")
@click.option("--override", metavar="REASON", help="Approve with no rule, and record why.")
@click.option("--reason", metavar="TEXT", help="Why it is rejected, for the log.")
@click.option(
    "--fix", metavar="REV|RANGE", help="The commits that fixed the bug. Approving proves them."
)
@click.option(
    "--recurrence-of", metavar="ID", help="Treat it as this lesson's bug happening again."
)
@click.option(
    "--new", is_flag=True, help="Treat it as a new lesson, even if it resembles an old one."
)
@click.option(
    "--export", "export_to", metavar="FILE", help="Write this draft, or all drafts, to a file."
)
@click.option(
    "--import", "import_from", metavar="FILE", help="Read drafts from a file that --export wrote."
)
@options.in_project
@options.takes_answers
@options.runs_tests
@options.with_save_mode
def command(
    project: Project,
    name: str | None,
    answers: Answers,
    approved: bool,
    rejected: bool,
    by: str | None,
    override: str | None,
    reason: str | None,
    fix: str | None,
    recurrence_of: str | None,
    new: bool,
    export_to: str | None,
    import_from: str | None,
    no_input: bool,
    as_json: bool,
    mode: Mode,
) -> None:
    """Finish, approve or reject a draft lesson.

    A draft is a lesson that nobody has approved yet. Drafts come from `learn`, `mine --drafts` and
    the agents' hooks, and stay in this clone.

    With no ID, it lists the drafts. With an ID on a terminal, it asks for what the draft still
    lacks, and saves each answer at once. You can also give the answers as options.

    \b
    Examples:
      lessons review empty-input
      lessons review empty-input --rule 'When dividing, handle zero first.' --approve
      lessons review --export drafts.json
    """
    actions = [approved, rejected, bool(export_to), bool(import_from)]
    if sum(actions) > 1:
        raise click.UsageError("give one of --approve or --reject, --export and --import")
    if new and recurrence_of:
        raise click.UsageError("give --new or --recurrence-of, not both")
    if (override and not approved) or (reason and not rejected):
        raise click.UsageError("--override needs --approve, and --reason needs --reject")
    amendment = Amendment(answers, fix, recurrence_of, new)
    if name is None and (approved or rejected or not amendment.is_empty):
        raise click.UsageError("name the draft by its ID")

    drafts = DraftStore(project.repo)
    if import_from:
        if name:
            raise click.UsageError("--import takes no ID")
        _import(project, import_from, as_json, mode)
        return
    if name is None:
        if export_to:
            _export(project, drafts.all(), export_to, as_json, mode)
        else:
            list_drafts(project, as_json)
        return

    draft_id = drafts.find(name).id

    def amend_with(chosen: str | None) -> LessonDraft:
        return amend(project, drafts.find(draft_id), replace(amendment, fix=chosen), mode)

    draft = with_one_fix(amend_with, fix, f"lessons review {draft_id} --fix")
    can_ask = on_terminal() and not no_input
    if export_to:
        _export(project, [draft], export_to, as_json, mode)
    elif rejected:
        _reject(project, draft, reason, as_json, mode)
    elif approved:
        if can_ask and not override and not is_complete(draft):
            draft = _show_and_interview(project, draft, mode)
        _approve(project, draft, by, override, as_json, mode)
    elif as_json:
        say_json(draft_in_full(draft))
    elif can_ask and amendment.is_empty:
        _review_on_terminal(project, draft, by, mode)
    else:
        print_draft(draft, diff_of(project, draft))
        say("\n", how_to_finish(draft))


def _review_on_terminal(project: Project, draft: LessonDraft, by: str | None, mode: Mode) -> None:
    """Ask what the draft lacks, and then what is to become of it."""
    draft = _show_and_interview(project, draft, mode)
    decision = _ask_decision(draft)
    if decision == _APPROVE:
        _approve(project, draft, by, override=None, as_json=False, mode=mode)
    elif decision == _REJECT:
        _reject(project, draft, reason=None, as_json=False, mode=mode)
    else:
        say("\n", how_to_finish(draft))


def _show_and_interview(project: Project, draft: LessonDraft, mode: Mode) -> LessonDraft:
    try:
        draft = with_failure(project, draft)
    except LessonsError as error:
        note(f"The failure cannot be shown: {error}")
    print_draft(draft, diff_of(project, draft), err=True)
    return interview(project, draft, mode)


def _ask_decision(draft: LessonDraft) -> str:
    try:
        if is_complete(draft):
            return choose("Approve, reject, or later?", _APPROVE, _REJECT, _LATER, default=_LATER)
        return choose("It has no rule yet. Reject, or later?", _REJECT, _LATER, default=_LATER)
    except EOFError:  # Ctrl-D
        return _LATER


def _approve(
    project: Project,
    draft: LessonDraft,
    by: str | None,
    override: str | None,
    as_json: bool,
    mode: Mode,
) -> None:
    prompter = make_prompter(no_input=True)

    def approve_with(fix: str | None) -> Learned | Approved | Saved:
        chosen = draft
        if fix:
            chosen = amend(project, draft, Amendment(Answers(), fix), mode)
        return approve(project, chosen, mode, prompter, by=by, override=override)

    result = with_one_fix(approve_with, None, f"lessons review {draft.id} --fix")
    if isinstance(result, Learned):
        print_learned(result, as_json)
    elif isinstance(result, Approved):
        print_approved(result, as_json)
    else:
        print_saved(result, as_json)


def _reject(
    project: Project, draft: LessonDraft, reason: str | None, as_json: bool, mode: Mode
) -> None:
    reject(project, draft, reason, mode)
    if as_json:
        say_json({"rejected": draft.id})
    elif mode is Mode.DRY_RUN:
        say(f"Would reject {draft.id}.")
    else:
        say(f"Rejected {draft.id}.")


def _export(
    project: Project, drafts: list[LessonDraft], target: str, as_json: bool, mode: Mode
) -> None:
    if mode is not Mode.DRY_RUN:
        options.write_output_file(project.top / project.cwd, target, exchange.encode(drafts))
    if target == "-":
        return  # the drafts themselves went to standard output
    if as_json:
        say_json({"drafts": [draft_in_brief(draft) for draft in drafts]})
    elif mode is Mode.DRY_RUN:
        say(f"Would write {counted(len(drafts), 'draft')} to {target}.")
    else:
        say(f"Wrote {counted(len(drafts), 'draft')} to {target}.")


def _import(project: Project, source: str, as_json: bool, mode: Mode) -> None:
    source_name = source
    if source == "-":
        source_name = "standard input"
    data = options.read_file(project, source, limits.DOCUMENT, exchange.EXPORT_FEWER)
    offers = exchange.decode(data, source_name)
    dry_run = mode is Mode.DRY_RUN
    drafted = offer_drafts(project, offers, by="import", dry_run=dry_run)
    print_draft_results(drafted, as_json, dry_run=dry_run)
