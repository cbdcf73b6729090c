"""Draft lessons from a pipeline's run, and pass its outcome to the `forward` command.

Each happens once for a run, however often the pipeline reports it. A run that was dealt with has
an empty marker file in `.git/failure-lessons/pipeline-runs/`.
"""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

from failure_lessons.agents.hooks.call import read_object, read_stdin
from failure_lessons.agents.hooks.pipeline.run import PipelineRun
from failure_lessons.agents.hooks.pipeline.transcript import (
    STATE_FILE,
    ShipwrightState,
    transcript_of,
)
from failure_lessons.agents.hooks.usage import HookArguments
from failure_lessons.agents.hooks.watchdog import Watchdog, call_within
from failure_lessons.errors import LessonsError
from failure_lessons.processes import Supervisor
from failure_lessons.store.project import Project

# The shares of the time that is left: for input that nobody announced, and for `forward`.
_STDIN_SHARE = 1 / 3
_FORWARD_SHARE = 0.9


@dataclass(frozen=True)
class _PipelineReply:
    """What the hook did. These are the keys of its JSON."""

    #: The "id" and the "title" of each new draft.
    drafts: list[dict[str, str]] = field(default_factory=list)
    repeated: bool = False
    forwarded: bool = False


def respond(arguments: HookArguments, watchdog: Watchdog) -> str | None:
    """Deal with the run that the arguments and the input describe, and return what to print."""
    fields = _reported_fields(arguments, watchdog)
    project = Project.containing(watchdog.directory)
    watchdog.state_dir = project.repo.state_dir
    reported = PipelineRun.of(fields)
    if reported.ok is None and fields.get("outcome") not in (None, ""):
        outcome = fields["outcome"]
        watchdog.log(f"`{outcome}` is not an outcome. Pass success, failure or an exit code.")

    reply = _draft_and_forward(project, reported, watchdog)
    if arguments.as_json:
        return json.dumps(asdict(reply))
    if reply.drafts:
        ids = ", ".join(draft["id"] for draft in reply.drafts)
        return f"Drafted {ids}. See `lessons review`."
    if reply.repeated:
        return "This run is already recorded."
    return "Nothing to draft from this run."


def _draft_and_forward(
    project: Project, reported: PipelineRun, watchdog: Watchdog
) -> _PipelineReply:
    state = _matching_state(project, reported, watchdog)
    run = reported
    if state:
        run = state.fill_in(reported)
    run = run.with_implied_outcome()
    if run == PipelineRun(run.id):
        raise LessonsError("nothing is known about the run. Pass --outcome, or JSON.")
    reported_id = reported.id or _derived_id(project, reported)
    if not run.id:
        run = replace(run, id=reported_id)
    if _marker(project, run.id).exists():
        return _PipelineReply(repeated=True)

    from failure_lessons.commands.new_drafts import draft_from

    drafted = draft_from(project, [transcript_of(run, state, project.top)], by="pipeline")
    drafts = [{"id": draft.id, "title": draft.title} for draft in drafted.drafts]

    # The marker comes after the drafts, so that a call that was cut short can be made again.
    if not _create_marker(project, run.id):
        return _PipelineReply(drafts, repeated=not drafts)
    # A later call may know the run by either of its other ids.
    _create_marker(project, reported_id)
    if state and state.run.id:
        _create_marker(project, state.run.id)

    if not project.settings.forward:
        return _PipelineReply(drafts)
    outcome = {**run.as_json(), "drafts": drafts}
    problem = forward(project, outcome, watchdog.seconds_left * _FORWARD_SHARE)
    if problem:
        watchdog.log(f"the outcome was not passed on: {problem}. Check the `forward` setting.")
    return _PipelineReply(drafts, forwarded=not problem)


def forward(project: Project, outcome: Mapping[str, object], seconds: float) -> str | None:
    """Give the outcome to the `forward` command as JSON. Return what went wrong, if anything."""
    command = project.settings.forward
    program = command[0]
    finished = Supervisor().run(
        command,
        project.top / project.folder,
        os.environ,
        seconds,
        stdin=json.dumps(outcome).encode() + b"\n",
        keep_background=True,
    )
    if finished.start_error:
        return f"`{program}` cannot be run: {finished.start_error}"
    if finished.timed_out:
        return f"`{program}` did not finish in time, and was stopped"
    if finished.code == 0:
        return None
    problem = f"`{program}` exited with {finished.code}"
    last_line = finished.output.strip().rpartition("\n")[2]
    if last_line:
        return f"{problem}: {last_line}"
    return problem


def _reported_fields(arguments: HookArguments, watchdog: Watchdog) -> dict[str, Any]:
    """Return what the pipeline says of the run. A flag wins over the same field in its JSON."""
    flags = {}
    for name, value in arguments.flags.items():
        if value:
            flags[name.replace("-", "_")] = value
    fields = None
    if source := flags.pop("input", None):
        fields = _read_input(source, watchdog)
    elif not arguments.flags:
        seconds = watchdog.seconds_left * _STDIN_SHARE
        try:
            fields = call_within(seconds, partial(_read_input, "-", watchdog))
        except TimeoutError:
            fields = None  # It was the pipeline's own input, which never ends.
    return {**(fields or {}), **flags}


def _read_input(source: str, watchdog: Watchdog) -> dict[str, Any] | None:
    """Return the JSON in a file, or on standard input for "-".

    A problem is only logged, since the flags and Shipwright's state may still tell enough.
    """
    try:
        if source == "-":
            return read_stdin()
        return _read_file(source, watchdog.directory)
    except LessonsError as error:
        watchdog.log_error(error)
        return None


def _read_file(name: str, directory: Path) -> dict[str, Any] | None:
    """Return the JSON in a file, which is named from the folder of `-C` or else from ours."""
    file = directory / name
    try:
        if not file.exists():
            file = Path(name)
        with file.open("rb", buffering=0) as opened:
            return read_object(opened, name)
    except OSError as error:
        raise LessonsError(f"{name} cannot be read: {error.strerror}. Check the path.") from None


def _matching_state(
    project: Project, reported: PipelineRun, watchdog: Watchdog
) -> ShipwrightState | None:
    """Return what Shipwright left in the project, if it is about the reported run."""
    try:
        state = _nearest_state(project)
    except (LessonsError, OSError) as error:
        watchdog.log_error(error)
        return None
    if state is None or not state.agrees_with(reported):
        return None
    # If the report needs no help, a state that was already dealt with is an earlier run's.
    has_only_error = reported.error and not reported.issue and not reported.goal
    stands_alone = reported.id or has_only_error
    if stands_alone and _marker(project, state.run.id).exists():
        return None
    return state


def _nearest_state(project: Project) -> ShipwrightState | None:
    for folder in (project.cwd, project.folder, ""):
        if (project.top / folder / STATE_FILE).is_file():
            return ShipwrightState.read(project.top / folder)
    return None


def _derived_id(project: Project, reported: PipelineRun) -> str:
    """Return an id for a run that has none: the same report at the same commit is the same run."""
    digest = _digest(f"{reported!r} {project.repo.head()}")
    return f"pipeline-{digest[:16]}"


def _marker(project: Project, run_id: str) -> Path:
    return project.repo.state_dir / "pipeline-runs" / _digest(run_id)


def _create_marker(project: Project, run_id: str) -> bool:
    """Mark a run as dealt with. Return False if another call was first."""
    marker = _marker(project, run_id)
    marker.parent.mkdir(parents=True, exist_ok=True)
    try:
        marker.touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def _digest(text: str) -> str:
    return sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:32]
