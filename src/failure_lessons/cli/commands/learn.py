"""The command line of `lessons learn`."""

from __future__ import annotations

import click

from failure_lessons.authoring.answers import Answers
from failure_lessons.authoring.drafts.observations import ObservedFailure, observed_failures
from failure_lessons.authoring.target import LearnRequest
from failure_lessons.cli import options
from failure_lessons.cli.completion import lesson_ids
from failure_lessons.cli.drafts import print_draft_results
from failure_lessons.cli.fix_choice import with_one_fix
from failure_lessons.cli.learn_output import make_prompter, print_handed_over, print_learned
from failure_lessons.cli.output import note
from failure_lessons.cli.transcript_paths import MultiplePathsCommand, transcripts_named
from failure_lessons.commands.hand_over import hand_over, is_sandboxed
from failure_lessons.commands.learn import Learned, learn
from failure_lessons.commands.new_drafts import draft_from
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode
from failure_lessons.transcripts.extraction import extract
from failure_lessons.transcripts.formats import open_transcript


@click.command("learn", cls=MultiplePathsCommand)
@click.argument("revision", required=False, metavar="[REV|RANGE]")
@click.option(
    "--update",
    metavar="ID",
    shell_complete=lesson_ids,
    help="Update this lesson instead of adding one.",
)
@click.option("--new", is_flag=True, help="Add a lesson even if the fix already has one.")
@click.option(
    "--from",
    "sources",
    multiple=True,
    metavar="PATH...",
    help="Read these transcripts, or folders of them.",
)
@click.option(
    "--assist",
    metavar="COMMAND",
    help="Have this command, such as a coding agent, draft the answers.",
)
@options.in_project
@options.takes_answers
@options.runs_tests
@options.with_save_mode
def command(
    project: Project,
    revision: str | None,
    answers: Answers,
    update: str | None,
    new: bool,
    sources: tuple[str, ...],
    assist: str | None,
    no_input: bool,
    as_json: bool,
    mode: Mode,
) -> None:
    """Write a lesson from a bug fix, prove its test, and commit it.

    Run it after you commit a fix with its test. It asks for a title and a rule that would prevent
    the bug, and takes the facts from git and the test runs. The lesson goes in Failure-lessons/.
    With no terminal and no --rule, it saves a draft for `lessons review` instead.

    The fix can be a commit, a merge, a branch or a range. By default it is this branch since it
    left the default branch, or the last commit if you are on the default branch. Commits that are
    not part of the fix are left out. To choose the commits yourself, join them as REV+REV.

    --from reads a coding agent's transcripts. If you name a fix too, the attempts that led to it go
    into its lesson. If not, the failures in the transcripts are saved as drafts.

    --assist gives COMMAND the evidence on standard input, with secrets removed, and reads its
    answers as JSON. They are saved as a draft for you to review. --timeout limits COMMAND too.

    \b
    Examples:
      lessons learn
      lessons learn a1b2c3d --rule 'When parsing input, handle the empty case first.'
      lessons learn --assist 'claude -p --tools ""'
      lessons learn --from sessions/*.jsonl
    """
    if update and new:
        raise click.UsageError("give --update or --new, not both")
    if assist is not None and not assist.strip():
        raise click.UsageError("--assist needs a command")
    paths = transcripts_named(project.top / project.cwd, sources)
    if paths and revision is None:
        if answers.values or answers.tests or update or new or assist:
            raise click.UsageError("name the fix before --from, or answer with `lessons review`")
        dry_run = mode is Mode.DRY_RUN
        drafted = draft_from(project, map(open_transcript, paths), by="learn", dry_run=dry_run)
        print_draft_results(drafted, as_json, dry_run=dry_run)
        return

    if answers.values and mode is not Mode.DRY_RUN and is_sandboxed(project):
        draft, file = hand_over(project, LearnRequest(revision, answers, update, new, None))
        print_handed_over(draft, file, as_json)
        return

    observed: list[ObservedFailure] = []
    for path in paths:
        observed += observed_failures(extract(open_transcript(path)))
    prompter = make_prompter(no_input)

    def learn_from(fix: str | None) -> Learned:
        return learn(
            project,
            fix,
            answers,
            mode,
            prompter,
            update=update,
            new=new,
            observed=observed,
            assist=assist,
        )

    learned = with_one_fix(learn_from, revision, "lessons learn")
    if paths and not learned.episodes:
        note("No failure in the transcript is about this fix's tests or files, so none was added.")
    print_learned(learned, as_json)
