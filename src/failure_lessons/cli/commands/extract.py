"""The command line of `lessons extract`: choose a transcript, and print what it has to teach."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import click

from failure_lessons.cli import options
from failure_lessons.cli.output import counted, note, on_terminal, say, say_json, say_table, styled
from failure_lessons.cli.transcript_paths import transcripts_named
from failure_lessons.commands.extract import REMARK_LISTS, ExtractResult, extract, project_if_any
from failure_lessons.errors import LessonsError
from failure_lessons.transcripts import descriptions
from failure_lessons.transcripts.episodes import Episode, Extraction
from failure_lessons.transcripts.proposals import Destination, Proposal
from failure_lessons.transcripts.sessions import Session, recent_sessions

#: Why a proposal belongs in each place.
_REASONS = {
    Destination.SKILL: "a way of calling a tool",
    Destination.AGENTS: "a project convention",
    Destination.TICKET: "an infrastructure fault",
    Destination.LESSON: "a code defect",
}
#: How much of a session's first words `--pick` shows.
_OPENING_LENGTH = 70


@click.command("extract")
@click.argument("path", required=False)
@click.option("--last", is_flag=True, help="Read this project's newest session.")
@click.option("--pick", is_flag=True, help="Choose among this project's recent sessions.")
@click.option("--quick", is_flag=True, help="Show only the five most useful results.")
@click.option(
    "--signals", metavar="FILE", help="Write people's feedback to the agent to FILE, as JSONL."
)
@options.in_directory
def command(
    start: Path,
    path: str | None,
    last: bool,
    pick: bool,
    quick: bool,
    signals: str | None,
    as_json: bool,
) -> None:
    """Show what could be learned from a coding agent's transcript.

    It finds tests and builds that failed and then passed, what changed in between, and where a
    person corrected the agent. It changes nothing. To save the results as drafts, run `lessons
    learn --from PATH`.

    \b
    Examples:
      lessons extract --last
      lessons extract session.jsonl --quick
    """
    if [path is not None, last, pick].count(True) != 1:
        raise click.UsageError("give one of PATH, --last and --pick")
    project = project_if_any(start)
    if path is not None:
        transcript = _one_transcript(start, path)
    elif project:
        transcript = _choose_session(project.top, pick)
    else:
        transcript = _choose_session(start.resolve(), pick)
    if signals and (start / signals).resolve() == transcript.resolve():
        raise LessonsError(f"{signals} is the transcript. Give --signals another file.")

    result = extract(project, transcript, quick=quick)

    if signals:
        options.write_output_file(start, signals, result.signals())
    if signals == "-":
        return  # Standard output is taken.
    if as_json:
        say_json(result.as_json())
    else:
        _print_result(result, quick)


# Choosing the transcript


def _one_transcript(start: Path, path: str) -> Path:
    transcripts = transcripts_named(start, [path])
    if len(transcripts) > 1:
        raise LessonsError(
            f"{path} holds {len(transcripts)} transcripts. Name one, such as {transcripts[0]}; "
            "`lessons learn --from` takes them all."
        )
    return transcripts[0]


def _choose_session(top: Path, pick: bool) -> Path:
    """Return the transcript of the newest session in `top`, or of the one that the user picks."""
    sessions = recent_sessions(top)
    if not sessions:
        raise LessonsError("no agent session of this project was found. Give a transcript's path.")
    if pick:
        return _ask_for_session(sessions).path
    note(f"Reading {sessions[0].path}")
    return sessions[0].path


def _ask_for_session(sessions: Sequence[Session]) -> Session:
    if not on_terminal():
        raise LessonsError("--pick needs a terminal. Use --last, or give a transcript's path.")
    rows = []
    for number, session in enumerate(sessions, start=1):
        modified = datetime.fromtimestamp(session.modified).strftime("%Y-%m-%d %H:%M")
        rows.append((number, modified, session.format, session.opening[:_OPENING_LENGTH]))
    say_table(rows, err=True)
    numbers = click.IntRange(1, len(sessions))
    chosen: int = click.prompt("Session", default=1, type=numbers, prompt_suffix="> ", err=True)
    return sessions[chosen - 1]


# Printing


def _print_result(result: ExtractResult, quick: bool) -> None:
    found = result.shown
    episodes_by_heading = {
        "Recovered": found.episodes,
        "Fell back": found.fallbacks,
        "Failed evaluation": found.evaluations,
        "Not seen to pass": found.unresolved,
    }
    if not any(episodes_by_heading.values()) and not found.remarks_of(*REMARK_LISTS.values()):
        say(f"Nothing to extract from this {found.format} transcript: no failure, no correction.")
    for heading, episodes in episodes_by_heading.items():
        for episode in episodes:
            _print_episode(heading, episode, quick)
            _print_lesson(episode, result.proposal_for(episode))
    _print_remarks(found)
    if found.skipped_lines:
        note(f"Skipped {counted(found.skipped_lines, 'line')} that could not be read.")


def _print_episode(heading: str, episode: Episode, quick: bool) -> None:
    if episode.transient:
        heading = "Transient"
    say(styled(f"{heading}: {episode.check.label}", bold=True))
    if quick:
        return
    for step in descriptions.describe_steps(episode):
        say(f"  - {step}")


def _print_lesson(episode: Episode, proposed: Proposal | None) -> None:
    lesson = descriptions.describe_lesson(episode)
    say(f"  Lesson: {lesson}")
    if proposed is None:
        say("  No rule is proposed.\n")
        return
    place = proposed.path or "a ticket"
    place_line = f"  Home: {place} ({_REASONS[proposed.home]})"
    if proposed.text == lesson:
        say(f"{place_line}. Add the lesson above.\n")
    else:
        say(f"{place_line}. Add:\n{textwrap.indent(proposed.text, '    ')}\n")


def _print_remarks(found: Extraction) -> None:
    for name, kind in REMARK_LISTS.items():
        remarks = found.remarks_of(kind)
        if not remarks:
            continue
        say(styled(name.capitalize(), bold=True))
        for remark in remarks:
            say(f"  - {descriptions.quote_with_reason(remark)} {descriptions.citation(remark)}")
        say()
