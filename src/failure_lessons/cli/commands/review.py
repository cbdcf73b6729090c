from __future__ import annotations

import click

from failure_lessons.api.learn import Learned
from failure_lessons.api.review import amend, approve
from failure_lessons.base.change import Mode
from failure_lessons.capture.answers import Answers
from failure_lessons.capture.drafts import Draft, Drafts
from failure_lessons.cli import options
from failure_lessons.cli.changes import tell
from failure_lessons.cli.commands.list import list_drafts
from failure_lessons.cli.learning import audience, tell_learned
from failure_lessons.cli.output import say, say_json, styled
from failure_lessons.config.project import Project


@click.command("review")
@click.argument("name", required=False, metavar="[ID]")
@click.option("--approve", "approved", is_flag=True, help="Write the lesson, and commit it.")
@click.option("--reject", "rejected", is_flag=True, help="Delete the draft.")
@options.in_project
@options.takes_answers
@options.runs_tests
@options.commits
def command(
    project: Project,
    name: str | None,
    answers: Answers,
    approved: bool,
    rejected: bool,
    no_input: bool,
    as_json: bool,
    mode: Mode,
) -> None:
    """Finish, approve or reject a draft.

    With no ID, list the drafts. With neither --approve nor --reject, add the answers given to the
    draft and show it.

    \b
    Example:
      lessons review empty-input --rule 'When dividing, handle zero first.' --approve
    """
    if approved and rejected:
        raise click.UsageError("give --approve or --reject, not both")
    if name is None:
        if approved or rejected or answers.values:
            raise click.UsageError("name the draft by its ID")
        list_drafts(project, as_json)
        return
    drafts = Drafts(project.repo)
    draft = drafts.find(name)
    if rejected:
        if mode is not Mode.DRY_RUN:
            drafts.remove(draft)
        if as_json:
            say_json({"rejected": draft.id})
        else:
            say(f"{'Would reject' if mode is Mode.DRY_RUN else 'Rejected'} {draft.id}.")
        return
    draft = amend(project, draft, answers, mode)
    if not approved:
        _show(draft, as_json)
    elif isinstance(done := approve(project, draft, mode, audience(no_input)), Learned):
        tell_learned(done, as_json)
    else:
        tell(done, as_json)


def _show(draft: Draft, as_json: bool) -> None:
    facts = {
        name: getattr(draft, name) for name in ("id", "title", "fix", "proof", "lesson", "text")
    }
    if as_json:
        say_json({**facts, "answers": draft.answers.values})
        return
    shown = {name.capitalize(): value for name, value in facts.items() if value and name != "id"}
    for name, value in {**shown, **draft.answers.values}.items():
        say(styled(f"{name}: ", bold=True), value)
    rule = "" if draft.answers.rule or draft.lesson else " --rule 'When ..., ...'"
    say(f"\nTo finish it: lessons review {draft.id}{rule} --approve")
