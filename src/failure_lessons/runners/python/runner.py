"""Run Python tests with the project's own interpreter, and with pytest unless it does without.

The runner writes a plan, which names the tests, and starts `injected/lessons_pytest_driver.py` on
it. The driver writes a report for each group of tests, which `report.py` reads. The tests of a
project that uses only unittest or Django go to `without_pytest.py`.
"""

from __future__ import annotations

import json
import os
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from subprocess import Popen

from failure_lessons.git.files import Files
from failure_lessons.languages import digest_of_doctest
from failure_lessons.languages.doctests import is_doctest_text
from failure_lessons.processes import ProcessResult, read_output
from failure_lessons.runners.contract import Host, Job, Runner, UnavailableError
from failure_lessons.runners.python.escape import find_escape, watch_variables
from failure_lessons.runners.python.extensions import rebuild_extensions
from failure_lessons.runners.python.interpreter import Interpreter, find_interpreter
from failure_lessons.runners.python.project_commands import ProjectCommands, TestCommand
from failure_lessons.runners.python.redirection import injected_folder
from failure_lessons.runners.python.report import read_report
from failure_lessons.runners.python.subclasses import files_with_subclasses
from failure_lessons.runners.python.without_pytest import UnittestLauncher, needs_pytest
from failure_lessons.runners.results import Failure, Run, Stage, TestResult
from failure_lessons.scratch.copy import require_room
from failure_lessons.testid import TestId

_DRIVER = "lessons_pytest_driver.py"
#: Folders in which projects keep their packages.
_SOURCE_FOLDERS = ("src", "lib", "python")
#: For each test, its own file and then those that inherit it.
_TestFiles = Mapping[str, list[str]]


@dataclass(frozen=True)
class _ForkServer:
    """A driver that has imported pytest, and forks a process for each plan that it is sent."""

    process: Popen[bytes]
    #: The variables that it was started with.
    env: Mapping[str, str]


class PytestRunner(Runner):
    """Runs Python tests with pytest, unittest or Django, as the project does."""

    manifests = (
        "pyproject.toml",
        "pytest.ini",
        "pytest.toml",
        "setup.cfg",
        "setup.py",
        "tox.ini",
        "Pipfile",
    )

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        #: By the root of the scratch copy that each serves.
        self._servers: dict[Path, _ForkServer] = {}
        self._unittest = UnittestLauncher()

    @classmethod
    def claims(cls, path: str, files: Files) -> bool:
        """Claim a Python file, a folder that holds one, or a text with doctests."""
        if path in files.paths() and is_doctest_text(path, files.read(path)):
            return True
        return path.endswith(".py") or any(file.endswith(".py") for file in files.under(path))

    @cached_property
    def _interpreter(self) -> Interpreter:
        return find_interpreter(self.host)

    def fingerprint(self) -> str:
        """Return the interpreter's path and version, and what is installed in it."""
        return self._interpreter.fingerprint

    def command_for(self, job: Job) -> list[str]:
        """Return the command by which the project runs the job's first test."""
        if commands := self._commands_for(job, TestId.parse(job.tests[0]).path):
            return str(commands[0]).split()
        return super().command_for(job)

    def run(self, job: Job) -> Run:
        """Run the tests in one session."""
        return self.run_apart(job, [job.tests])[0]

    def run_apart(self, job: Job, groups: Sequence[Sequence[str]]) -> list[Run]:
        """Run each group in a pytest session of its own. Without pytest, they run together."""
        if len(groups) > 1 and not hasattr(os, "fork"):
            return super().run_apart(job, groups)
        python = self._python(job)
        env = self._env(job, Path(python))
        if failure := rebuild_extensions(job, python, env):
            return [Run.broken(group, failure) for group in groups]
        inherited_in = files_with_subclasses(job)
        files = {test: [TestId.parse(test).path, *inherited_in.get(test, ())] for test in job.tests}

        by_commands = self._sort_by_commands(job, files)
        for_pytest = by_commands.pop((), {})
        others: dict[str, TestResult] = {}
        if job.only_lists:
            by_commands.clear()  # The tests of unittest and Django have no cases to list.
        for commands, its_files in by_commands.items():
            others |= self._unittest.run(job.with_env(env), python, commands, its_files).results
        runs = self._run_pytest(job, groups, for_pytest)

        escape = None
        if job.watched:
            escape = find_escape(job)
        return [Run({**others, **run.results}, escape) for run in runs]

    def _sort_by_commands(
        self, job: Job, files: _TestFiles
    ) -> dict[tuple[TestCommand, ...], dict[str, list[str]]]:
        """Sort tests by the commands that may run them. Those with none are for pytest."""
        by_commands: dict[tuple[TestCommand, ...], dict[str, list[str]]] = defaultdict(dict)
        of_file: dict[str, tuple[TestCommand, ...]] = {}
        for test, (path, *inheriting) in files.items():
            if path not in of_file:
                of_file[path] = self._commands_for(job, path)
            commands = of_file[path]
            test_id = TestId.parse(test)
            if commands and (_is_doctest(job, test_id) or needs_pytest(job, test_id, inheriting)):
                commands = ()
            by_commands[commands][test] = files[test]
        return by_commands

    def _commands_for(self, job: Job, path: str) -> tuple[TestCommand, ...]:
        """Return how the project runs a file without pytest; nothing if pytest is to run it."""
        has_pytest = self._interpreter.has_pytest
        if has_pytest and self.host.settings.runner == "pytest":
            return ()
        project = ProjectCommands(job.root, self.host.folder, path)
        if has_pytest and project.uses_pytest():
            return ()
        commands = project.commands()
        if commands or has_pytest:
            return tuple(commands)
        return (TestCommand(self.host.folder),)

    def _run_pytest(
        self, job: Job, groups: Sequence[Sequence[str]], files: _TestFiles
    ) -> list[Run]:
        """Return a run of each group's tests among `files`, all forked from one process."""
        if not files:
            return [Run()] * len(groups)
        sessions = {}
        for number, group in enumerate(groups):
            sessions[job.temp / f"report-{number}"] = {
                test: files[test] for test in group if test in files
            }
        if not self._interpreter.has_pytest:
            message = (
                f"pytest is not installed in {self._interpreter.executable}. "
                "Install it there, or pass --python."
            )
            failure = Failure(UnavailableError.__name__, message, stage=Stage.BUILD)
            return [Run.broken(tests, failure) for tests in sessions.values()]
        finished = self._execute(job, _write_plan(job, sessions))
        return [read_report(report, tests, finished) for report, tests in sessions.items()]

    def _python(self, job: Job) -> str:
        """Return the interpreter to start: the copy's own, if the copy has the environment."""
        return _in_copy_if_there(job, self._interpreter.executable)

    def _execute(self, job: Job, plan: Path) -> ProcessResult:
        """Have the driver carry out a plan."""
        python = self._python(job)
        command = (python, str(injected_folder(job) / _DRIVER))
        env = self._env(job, Path(python))
        # Most of a short run is spent importing pytest, which a fork server does only once. But
        # only on Linux is a fork safe without an exec, and a wrapper may have work on every run.
        if sys.platform != "linux" or job.watched or job.is_logged or self.host.settings.wrapper:
            return job.execute(*command, str(plan), env=env)
        server = self._server(job, command, env)
        with plan.with_name("output").open("w+b") as output:
            request = {"plan": str(plan), "output": output.name, "cwd": str(job.cwd)}
            line = json.dumps(request).encode()
            code = self.host.supervisor.ask(server.process, line, job.timeout)
            require_room(job.temp)
            return ProcessResult(code, read_output(output))

    def _server(self, job: Job, command: Sequence[str], env: Mapping[str, str]) -> _ForkServer:
        """Return the scratch copy's fork server, started anew if it has ended or no longer fits."""
        supervisor = self.host.supervisor
        if server := self._servers.get(job.root):
            if server.process.poll() is None and server.env == env:
                return server
            supervisor.end(server.process)
        process = supervisor.serve(command, job.cwd, {**job.env, **env})
        self._servers[job.root] = _ForkServer(process, env)
        return self._servers[job.root]

    def _env(self, job: Job, python: Path) -> dict[str, str]:
        """Return the variables that the driver needs beside the job's own."""
        env = {
            "PYTHONPATH": os.pathsep.join(map(str, _import_path(job))),
            "PATH": os.pathsep.join((str(python.parent), job.env.get("PATH", ""))),
            "LESSONS_COPY": str(job.root),
        }
        environment = self._interpreter.environment
        # One that the checkout lacks was made in the copy by the wrapper, which will do so again.
        if environment and Path(environment).exists():
            # These make a wrapper use the project's environment, and neither build nor change one.
            env["VIRTUAL_ENV"] = _in_copy_if_there(job, environment)
            env["UV_PROJECT_ENVIRONMENT"] = _in_copy_if_there(job, environment)
            env["UV_NO_SYNC"] = "1"
        if python.is_relative_to(self.host.top):
            env["PYTHONDONTWRITEBYTECODE"] = "1"
        if job.watched:
            env |= watch_variables(job)
        return env


def _in_copy_if_there(job: Job, path: str) -> str:
    """Return a path of the checkout in the copy, unless only the checkout has it."""
    moved = job.relocate(path)
    if os.path.lexists(path) and not os.path.lexists(moved):
        return path
    return moved


def _write_plan(job: Job, sessions: Mapping[Path, _TestFiles]) -> Path:
    """Write the file that tells the driver which tests to run, and where to report on them."""
    entries = []
    for report, files in sessions.items():
        doctests = [test for test in files if _is_doctest(job, TestId.parse(test))]
        if files:
            entry = {"tests": files, "doctests": doctests, "report": str(report)}
            entries.append({**entry, "only_lists": job.only_lists})
    plan = job.temp / "plan"
    plan.write_text(json.dumps(entries), encoding="utf-8")
    return plan


def _is_doctest(job: Job, test: TestId) -> bool:
    """Return whether an id names the examples in a docstring, or a text with examples."""
    file = job.root / test.path
    if not file.is_file():
        return False
    source = file.read_bytes()
    return is_doctest_text(test.path, source) or bool(digest_of_doctest(test, source))


def _import_path(job: Job) -> list[Path]:
    """Return the folders for PYTHONPATH.

    With these, an ordinary install of the project loses to the copy, in child processes too.
    """
    folders = [injected_folder(job)]
    for name in _SOURCE_FOLDERS:
        folder = job.cwd / name
        if folder.is_dir() and not (folder / "__init__.py").exists():
            folders.append(folder)
    folders.append(job.cwd)
    for entry in job.env.get("PYTHONPATH", "").split(os.pathsep):
        if entry:
            folders.append(job.cwd / entry)
    return folders
