"""What a test runner is given (a `Host` and a `Job`), and what it must be able to do (`Runner`)."""

from __future__ import annotations

import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from failure_lessons.git.files import Files
from failure_lessons.paths import real_path_inside
from failure_lessons.processes import ProcessResult, Supervisor
from failure_lessons.runners.results import Run
from failure_lessons.runners.suite import Suite
from failure_lessons.scratch.copy import require_room
from failure_lessons.settings import Settings
from failure_lessons.testid import TestId

#: How long a program may take to answer a question such as ``go version``.
QUESTION_SECONDS = 120


class UnavailableError(Exception):
    """The runner's program is not there. The message is one line: the cause, then the next step."""


@dataclass(frozen=True)
class Host:
    """The user's side: their checkout, which no runner may write to, and their environment."""

    top: Path
    #: Where the tests run: the nearest folder with a manifest, with a final slash or empty.
    folder: str
    settings: Settings
    env: Mapping[str, str]
    supervisor: Supervisor
    #: Runs a command in a scratch copy, and gives its answer in the checkout's paths.
    ask_in_copy: Callable[[Host, Sequence[str]], ProcessResult]
    suite: Suite = field(default_factory=Suite)

    def ask(self, *command: str) -> ProcessResult:
        """Put a question such as ``go version`` to a program, behind the project's wrapper."""
        # A wrapper or a script may write where it is started, so it is started in a copy.
        if self.settings.wrapper or self._is_project_script(command[0]):
            return self.ask_in_copy(self, [*self.settings.wrapper, *command])
        # Other programs are asked in the checkout, so that a cached verdict needs no copy.
        # Version managers choose a program by the folder.
        cwd = self.top / self.folder
        if not cwd.is_dir():
            cwd = self.top
        env = {**self.env, "PYTHONDONTWRITEBYTECODE": "1"}
        return self.supervisor.run(command, cwd, env, QUESTION_SECONDS)

    def which(self, program: str) -> str | None:
        """Return where the project's PATH finds a program."""
        return shutil.which(program, path=self.env.get("PATH"))

    def _is_project_script(self, program: str) -> bool:
        """Return whether a program is a script that lies in the checkout."""
        found = self.which(program)
        if found is None or real_path_inside(self.top, Path(found).absolute()) is None:
            return False
        with Path(found).open("rb") as file:
            return file.read(2) == b"#!"


@dataclass(frozen=True)
class LoggedCommand:
    """A command that was run in a scratch copy, and how it ended."""

    words: tuple[str, ...]
    cwd: Path
    env: Mapping[str, str]
    finished: ProcessResult
    is_build: bool = False


@dataclass(frozen=True)
class Job:
    """One run of some tests in a scratch copy."""

    host: Host
    #: The scratch copy of the whole repository.
    root: Path
    #: Test ids: ``path`` or ``path::name``, with the path relative to `root`. They come from lesson
    #: files, so they must never reach a command line as an option or as an unescaped pattern.
    tests: Sequence[str]
    #: An empty directory for reports, outside `root`.
    temp: Path
    #: A directory that lasts as long as this scratch copy, for build caches.
    cache: Path
    timeout: float
    env: Mapping[str, str]
    #: Returns the copy's tracked files that hold any of some words, among those that match a glob.
    search: Callable[[Sequence[str], str], Mapping[str, bytes]]
    #: Moves the checkout's paths in a text into the copy.
    relocate: Callable[[str], str]
    #: Reverted files with their fixed content. When given, report `Run.escape` if it can be told.
    watched: Mapping[str, bytes] = field(default_factory=dict)
    #: Where `execute` notes each command, if a person is to read them.
    log: list[LoggedCommand] | None = None
    #: Report each case as skipped, under its full id, and run none. Only pytest is asked this.
    only_lists: bool = False

    @property
    def is_logged(self) -> bool:
        """Whether every command must be started with `execute`, so that the log has it."""
        return self.log is not None

    @property
    def cwd(self) -> Path:
        """The folder of the scratch copy in which the tests run."""
        return self.root / self.host.folder

    def execute(self, *command: str, env: Mapping[str, str] | None = None) -> ProcessResult:
        """Run a command in the scratch copy, behind the project's wrapper and within the time."""
        wrapped = [*self.host.settings.wrapper, *command]
        variables = {**self.env, **(env or {})}
        finished = self.host.supervisor.run(wrapped, self.cwd, variables, self.timeout)
        if self.log is not None:
            self.log.append(LoggedCommand(tuple(wrapped), self.cwd, variables, finished))
        require_room(self.temp)
        return finished

    def with_env(self, variables: Mapping[str, str]) -> Job:
        """Return this job with more environment variables."""
        return replace(self, env={**self.env, **variables})

    def repository_path(self, file: Path) -> str | None:
        """Return a file's path in the repository, or None if it is no file of the scratch copy."""
        path = real_path_inside(self.root, file)
        if path is None or not (self.root / path).is_file():
            return None
        return path


class Runner(ABC):
    """Runs tests with one tool.

    A runner is made once for each `Host`, and its runs may overlap in different scratch copies.
    """

    #: The files that mark the folder where this runner's tests are run.
    manifests: tuple[str, ...] = ()
    #: Whether the runner compiles the source itself, so that no stale build can stand in for it.
    compiles = False
    #: How a person starts the tool, if not by the name of its preset.
    typed_as: tuple[str, ...] = ()

    def __init__(self, host: Host) -> None:
        self.host = host

    @classmethod
    @abstractmethod
    def claims(cls, path: str, files: Files) -> bool:
        """Return whether the project in `files` runs the tests in `path` with this runner."""

    @abstractmethod
    def fingerprint(self) -> str:
        """Return the versions of all that takes part in a run from outside the repository.

        A cached verdict holds while they stay the same. Raises `UnavailableError`.
        """

    @abstractmethod
    def run(self, job: Job) -> Run:
        """Run `job.tests` and no others. A result from an exit code alone must say so."""

    def command_for(self, job: Job) -> list[str]:
        """Return what a person would type for a job, to be shown when its tests cannot run."""
        words = list(self.typed_as or [self.host.suite.name])
        for path in dict.fromkeys(TestId.parse(test).path for test in job.tests):
            words.append(path.removeprefix(self.host.folder))
        return words

    def run_apart(self, job: Job, groups: Sequence[Sequence[str]]) -> list[Run]:
        """Return a result for each group of `job.tests`.

        By default they all run together. A runner that can cheaply keep them apart does so.
        """
        return [self.run(job)] * len(groups)
