"""Start the drafting in a process that outlives the hook, and that the agent does not wait for."""

from __future__ import annotations

import subprocess
import sys
import warnings
from collections.abc import Sequence
from enum import StrEnum
from functools import partial
from pathlib import Path

from failure_lessons.agents.hooks.notes import Notes
from failure_lessons.git.repository import Repository


class Job(StrEnum):
    #: The session is over: draft it, and remove its notes.
    ALL = "all"
    #: It goes on: draft it only if a check has recovered, and keep its notes.
    RECOVERIES = "recoveries"


def detach(job: Job, repo: Repository, directory: Path, sessions: Sequence[Notes]) -> None:
    places = [str(place.resolve()) for place in (directory, *(n.folder for n in sessions))]
    start = partial(
        subprocess.Popen,
        [sys.executable, "-PXutf8", "-m", f"{__package__}.finishing", job, *places],
        cwd=repo.common_dir,  # a linked worktree may be removed as its session ends
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    with warnings.catch_warnings(action="ignore", category=ResourceWarning):  # nobody waits for it
        if sys.platform == "win32":
            apart = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
            try:
                start(creationflags=apart | subprocess.CREATE_BREAKAWAY_FROM_JOB)
            except PermissionError:  # the agent's job object lets nothing leave it
                start(creationflags=apart)
        else:
            start(start_new_session=True)
