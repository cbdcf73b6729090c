"""The command line of `lessons siblings`."""

from __future__ import annotations

import click

from failure_lessons.cli import options
from failure_lessons.cli.completion import lesson_ids
from failure_lessons.cli.output import counted, note, say_json
from failure_lessons.cli.siblings import link_command, print_leads
from failure_lessons.commands.siblings import LIMIT, Leads, siblings_of_fix, siblings_of_lesson
from failure_lessons.store.project import Project
from failure_lessons.syntax.grammars import LANGUAGE_NAMES


@click.command("siblings")
@click.argument("name", metavar="[ID]", required=False, shell_complete=lesson_ids)
@click.option(
    "--fix",
    metavar="REV|RANGE",
    help="Use the fix in these commits. WORKTREE means your uncommitted changes.",
)
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    default=LIMIT,
    show_default=True,
    metavar="N",
    help="Show at most N places.",
)
@options.in_project
def command(project: Project, name: str | None, fix: str | None, limit: int, as_json: bool) -> None:
    """Find other places in the code that may have the mistake that a fix corrected.

    Name a lesson by its ID, or a fix with --fix. By default it uses the fix on this branch. It only
    compares syntax and runs nothing, so read each place to see whether it really has the bug.

    \b
    Examples:
      lessons siblings rounding
      lessons siblings --fix HEAD --limit 10
    """
    if name is not None and fix is not None:
        raise click.UsageError("give a lesson or --fix, not both")
    lesson = None
    if name is None:
        leads = siblings_of_fix(project, fix, limit)
    else:
        lesson, leads = siblings_of_lesson(project, name, limit)

    for path, why in leads.skipped.items():
        note(f"{path} was not searched. {why}")
    if not leads.searched:
        note(
            "Nothing was searched: the fix is not in this clone, or changes no code outside tests "
            f"in {', '.join(LANGUAGE_NAMES)}."
        )
    if as_json:
        say_json(leads.as_json())
        return
    print_leads(leads)
    if leads.searched:
        note(_summary(leads))
    if lesson and (to_link := link_command(leads, lesson)):
        note(f"To stop this mistake in new code: {to_link}")


def _summary(leads: Leads) -> str:
    searched = f"Searched {counted(leads.searched, 'file')}"
    if not leads.siblings:
        return f"{searched}, and found no lead."
    summary = f"{searched}: {counted(len(leads.siblings), 'lead')} to look at."
    if leads.more:
        summary += f" A higher --limit shows {leads.more} more."
    return summary
