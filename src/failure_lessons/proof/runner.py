"""Run the project's tests on any tree, in scratch copies that are gone afterwards.

The runners in `failure_lessons.runners` each know one tool, such as pytest or cargo. This module
picks the one for each test, prepares the scratch copy that it works in, and joins their results.
"""

from __future__ import annotations

import re
import shlex
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TypeVar

from failure_lessons import limits
from failure_lessons.processes import ProcessResult, Supervisor
from failure_lessons.progress import report_step
from failure_lessons.proof.rebuilds import Rebuilder
from failure_lessons.proof.run_log import LoggedRun
from failure_lessons.proof.sanitizer import Sanitizer, find_private_values
from failure_lessons.redact.private_values import PrivateValues
from failure_lessons.runners import runner_of, suite_for, tool_name
from failure_lessons.runners.contract import Host, Job, Runner, UnavailableError
from failure_lessons.runners.copy_gaps import GapFinder
from failure_lessons.runners.general.builds import run_build
from failure_lessons.runners.general.placeholders import with_places
from failure_lessons.runners.project_builds import ProjectBuild
from failure_lessons.runners.python.redirection import redirection_variables
from failure_lessons.runners.reads import LOG_VARIABLE, Reads, take_reads
from failure_lessons.runners.results import Failure, Run, Stage, TestResult
from failure_lessons.runners.suite import Suite
from failure_lessons.runners.wrappers import wrapper_variables
from failure_lessons.scratch.copy import ScratchCopy
from failure_lessons.scratch.environment import project_environment
from failure_lessons.scratch.ignored_files import IgnoredFiles
from failure_lessons.scratch.left_out import LeftOut
from failure_lessons.scratch.mentions import files_naming
from failure_lessons.scratch.named_paths import built_into, commands_in, named_paths
from failure_lessons.scratch.neighbours import may_be_copied, named_neighbours
from failure_lessons.scratch.parking import Parking
from failure_lessons.scratch.relocation import Relocation
from failure_lessons.scratch.trees import ScratchTrees
from failure_lessons.testid import TestId

_READ_LOG = "reads"
_Item = TypeVar("_Item")
_Answer = TypeVar("_Answer")


@contextmanager
def open_runner(trees: ScratchTrees, *, jobs: int = 1, parks: bool = True) -> Iterator[TestRunner]:
    """Yield a test runner. No process that it started is left afterwards.

    Unless `parks` is false, its copies start from those of earlier proofs, and go to later ones.
    """
    parking = None
    if parks:
        parking = Parking(trees.project.repo, trees.objects)
    runner = TestRunner(trees, jobs, parking)
    try:
        yield runner
    finally:
        runner.close()


@dataclass(frozen=True)
class _RunRequest:
    """What all the tools that take part in one run have in common."""

    copy: ScratchCopy
    tree: str
    timeout: float
    watched: Mapping[str, bytes]
    #: The project's own builds whose output the tests use.
    builds: Sequence[ProjectBuild] = ()
    is_logged: bool = False
    only_lists: bool = False
    #: The jobs that were started, each with its tool.
    jobs: list[tuple[Runner, Job]] = field(default_factory=list)
    #: What the tests looked for in vain, although the user has it.
    missed: set[Path] = field(default_factory=set)


class TestRunner:
    """Runs tests on trees. Each thread that uses it gets a scratch copy of its own."""

    def __init__(self, trees: ScratchTrees, jobs: int, parking: Parking | None) -> None:
        self.trees = trees
        self.jobs = jobs
        #: The variables that every test starts from.
        self.env = project_environment()
        #: All that the tests were seen to read so far.
        self.reads = Reads()
        #: The name of the tool that last ran each test.
        self.tool_names: dict[str, str] = {}
        #: If this is a list, each run is noted in it.
        self.log: list[LoggedRun] | None = None
        self._project = trees.project
        self._cases_done = ""
        self._supervisor = Supervisor()
        self._pool = ThreadPoolExecutor(jobs)
        self._thread = threading.local()
        # What follows is slow to work out, so that is done once, on first use, under the lock.
        self._lock = threading.RLock()
        self._runners: dict[Suite, Runner] = {}
        self._rebuilder: Rebuilder | None = None
        self._environments: dict[str, dict[str, str]] = {}
        self._ignored_files: IgnoredFiles | None = None
        self._neighbours: frozenset[Path] | None = None
        self._carried: tuple[IgnoredFiles, ...] | None = None
        self._private_values: PrivateValues | None = None
        self._parking = parking
        self._copies: list[ScratchCopy] = []
        #: The copies that no thread is using.
        self._idle_copies: list[ScratchCopy] = []

    def close(self) -> None:
        """End the tests that are still running, and drop the work that has not begun."""
        self._supervisor.stop()
        self._pool.shutdown(cancel_futures=True)
        self._supervisor.close()
        if self._parking:
            for copy in self._copies:
                copy.park(self._parking)

    def run(
        self,
        tree: str,
        tests: Sequence[str],
        *,
        timeout: float | None = None,
        watched: Mapping[str, bytes] | None = None,
        without: Collection[str] = (),
    ) -> Run:
        """Run tests on a tree.

        `watched` holds reverted files with their fixed content. If the tests reach one of those
        outside the scratch copy, `Run.escape` says so. The ignored files in `without` are left out.
        """
        (run,) = self.run_groups(tree, [tests], timeout=timeout, watched=watched, without=without)
        return run

    def run_groups(
        self,
        tree: str,
        groups: Sequence[Sequence[str]],
        *,
        timeout: float | None = None,
        watched: Mapping[str, bytes] | None = None,
        without: Collection[str] = (),
    ) -> list[Run]:
        """Return a run for each group of tests, from one start of each tool."""
        seconds = timeout or self._project.settings.timeout
        builds = self._builds_for(tree, _all_tests(groups))
        while True:
            copy = self.scratch_copy()
            copy.check_out(tree)
            copy.leave_out(without)
            request = _RunRequest(copy, tree, seconds, watched or {}, builds, self.log is not None)
            runs = self._run_tools(request, groups)
            # A run that missed a folder beside the checkout is made again, with a copy of that.
            self.add_neighbours(request.missed)
            if copy.carried is self._carried or not request.missed:
                return runs

    def list_cases(self, tree: str, files: Sequence[str]) -> list[str]:
        """Return the id of each case that pytest collects from some files. None of them is run."""
        builds = self._builds_for(tree, files)
        copy = self.scratch_copy()
        copy.check_out(tree)
        timeout = self._project.settings.timeout
        request = _RunRequest(copy, tree, timeout, {}, builds, only_lists=True)
        (run,) = self._run_tools(request, [files])
        return list(run.results)

    def _run_tools(self, request: _RunRequest, groups: Sequence[Sequence[str]]) -> list[Run]:
        """Start each tool that the tests need, and return the cleaned run of each group."""
        sanitizer = Sanitizer(request.copy, self._project.top, self.private_values())
        started = time.monotonic()
        runs_of_group: list[list[Run]] = [[] for _ in groups]
        for runner, its_tests in self._tests_by_runner(request.tree, groups).items():
            shares = _shares(groups, its_tests)
            runs = self._start(runner, request, list(shares.values()))
            for number, run in zip(shares, runs, strict=True):
                runs_of_group[number].append(sanitizer.clean_run(run, asked=shares[number]))
        seconds = time.monotonic() - started
        joined = [_join_runs(runs, seconds) for runs in runs_of_group]
        if request.is_logged and self.log is not None:
            step = vars(self._thread).pop("step", "")
            self.log.append(LoggedRun(step, request.tree, request.jobs, joined, sanitizer))
        return joined

    def hang_limit(self, with_fix: Run) -> float:
        """Return the seconds after which tests count as hung, given their run with the fix."""
        return min(self._project.settings.timeout, 20 + 10 * with_fix.seconds)

    def map(self, work: Callable[[_Item], _Answer], items: Sequence[_Item]) -> list[_Answer]:
        """Return the result of `work` for each item, doing `jobs` of them at a time."""
        if self.jobs == 1 or len(items) <= 1:
            return list(map(work, items))

        def work_in_thread(item: _Item) -> _Answer:
            try:
                return work(item)
            finally:
                self._release_copy()

        self._release_copy()
        return list(self._pool.map(work_in_thread, items))

    def report_step(self, step: str) -> None:
        """Tell the user what is under way."""
        self._thread.step = step
        report_step(self._cases_done + step)

    def report_done(self, done: int, total: int) -> None:
        """Begin each later step with how many of the cases are done."""
        self._cases_done = f"{done} of {total} done; "

    def runner_for(self, test: str, tree: str | None = None) -> Runner | None:
        """Return the tool that runs a test, set up for its folder; None if none is known."""
        project = self._project
        suite = suite_for(TestId.parse(test).path, self.trees.files(tree), project)
        if suite is None:
            return None
        with self._lock:
            if suite not in self._runners:
                env = _with_variables(self._environment_in(suite.cwd), suite)
                settings = project.settings._replace(command=suite.command)
                host = Host(
                    project.top, suite.cwd, settings, env, self._supervisor, self._ask, suite
                )
                self._runners[suite] = runner_of(suite)(host)
            return self._runners[suite]

    def _builds_for(self, tree: str, tests: Sequence[str]) -> list[ProjectBuild]:
        """Return the project's own builds to redo, for the tests whose suites have none."""
        if not self.ignored_files().files:
            return []
        unbuilt: dict[str, Suite] = {}
        for runner, its_tests in self._tests_by_runner(tree, [tests]).items():
            if runner and not _builds_itself(runner.host.suite):
                unbuilt |= dict.fromkeys(sorted(its_tests), runner.host.suite)
        return self._get_rebuilder().choose(tree, unbuilt)

    def _get_rebuilder(self) -> Rebuilder:
        with self._lock:
            if self._rebuilder is None:
                ignored = self.ignored_files()
                self._rebuilder = Rebuilder(self.trees, ignored, self._run_without, self._job_for)
            return self._rebuilder

    def _request_for_today(self) -> _RunRequest:
        copy = self.scratch_copy()
        copy.check_out(self.trees.today)
        return _RunRequest(copy, self.trees.today, self._project.settings.timeout, {})

    def _run_without(self, tests: Sequence[str], ignored: Collection[str]) -> Run:
        """Run tests on today's code, with no build and without some ignored files."""
        request = self._request_for_today()
        request.copy.leave_out(ignored)
        return self._run_tools(request, [tests])[0]

    def _job_for(self, test: str) -> Job:
        """Return a job on today's code, in which to try a build for a test."""
        project, request = self._project, self._request_for_today()
        env = self._environment_in(project.folder)
        host = Host(project.top, project.folder, project.settings, env, self._supervisor, self._ask)
        if runner := self.runner_for(test):
            host = runner.host
        return self._job(host, request, [test], request.copy.temp)

    def ignored_files(self) -> IgnoredFiles:
        """Return what each scratch copy holds of the checkout, beside a tree."""
        project = self._project
        with self._lock:
            if self._ignored_files is None:
                env = self._environment_in(project.folder)
                named = [*named_paths(project, env), *map(Path, built_into(project, env))]
                venvs = not project.settings.python or bool(commands_in(project.settings))
                tracked = self.trees.files()
                self._ignored_files = IgnoredFiles.of(project.repo, tracked, named, venvs=venvs)
            return self._ignored_files

    def neighbours(self) -> frozenset[Path]:
        """Return the files and folders beside the checkout that each scratch copy holds too."""
        with self._lock:
            if self._neighbours is None:
                named = named_neighbours(self.trees, self.ignored_files(), self.env)
                self._neighbours = frozenset(named)
            return self._neighbours

    def add_neighbours(self, places: Iterable[Path]) -> None:
        """Give later runs a copy of those of the places that lie beside the checkout."""
        copyable = {place for place in places if may_be_copied(place, self._project.top)}
        with self._lock:
            if not copyable <= self.neighbours():
                self._neighbours = self.neighbours() | copyable
                self._carried = self._private_values = None

    def _carried_files(self) -> tuple[IgnoredFiles, ...]:
        """Return all that each scratch copy holds beside a tree."""
        with self._lock:
            if self._carried is None:
                beside = IgnoredFiles.outside(self._project.top, self.neighbours())
                self._carried = (self.ignored_files(), beside)
            return self._carried

    def left_out(self) -> list[LeftOut]:
        """Return what the runs so far had to do without, because of its size."""
        return list(chain.from_iterable(files.left_out for files in self._carried or ()))

    def _naming(self) -> dict[LeftOut, set[str]]:
        """Return what is left out, each with the files that name it."""
        return files_naming(self.trees, self.ignored_files(), self.left_out())

    def private_values(self) -> PrivateValues:
        """Return the secrets and the home folder that the tests can read."""
        with self._lock:
            if self._private_values is None:
                carried = self._carried_files()
                self._private_values = find_private_values(self.trees, self.env, carried)
            return self._private_values

    def _environment_in(self, folder: str) -> dict[str, str]:
        """Return the variables for the tests of one folder, as they would be in the checkout."""
        with self._lock:
            if folder not in self._environments:
                top, settings = self._project.top, self._project.settings
                added = wrapper_variables(top, folder, settings, self.env, self._supervisor)
                self._environments[folder] = {**self.env, **added}
            return self._environments[folder]

    def scratch_copy(self) -> ScratchCopy:
        """Return this thread's scratch copy; a new one if that lacks a neighbour."""
        copy: ScratchCopy | None = getattr(self._thread, "copy", None)
        with self._lock:
            if copy is None and self._idle_copies:
                copy = self._idle_copies.pop()
            if copy is None or copy.carried is not self._carried_files():
                if copy and self._parking:
                    copy.park(self._parking)
                copy = self._new_copy()
        self._thread.copy = copy
        return copy

    def _new_copy(self) -> ScratchCopy:
        """Return a scratch copy in which nothing is checked out yet."""
        project, objects = self._project, self.trees.objects
        directory = objects.directory / str(len(self._copies) + 1)
        env = self._environment_in(project.folder)
        moved = built_into(project, env)
        relocation = Relocation(project.top, directory, env.values(), moved, self.neighbours())
        copy = ScratchCopy(directory, relocation, objects, self._carried_files(), self.trees.head)
        self._copies.append(copy)
        if self._parking:
            copy.start_from(self._parking)
        return copy

    def _release_copy(self) -> None:
        """Let another thread have this one's scratch copy, since a new one costs a checkout."""
        if copy := vars(self._thread).pop("copy", None):
            with self._lock:
                self._idle_copies.append(copy)

    def _tests_by_runner(
        self, tree: str, groups: Sequence[Sequence[str]]
    ) -> dict[Runner | None, set[str]]:
        """Sort the tests by their tool. One whose file is not in the tree is left out."""
        by_runner: dict[Runner | None, set[str]] = defaultdict(set)
        for test in _all_tests(groups):
            path = TestId.parse(test).path
            if self.trees.files(tree).exists(path) and ".." not in path.split("/"):
                by_runner[self.runner_for(test, tree)].add(test)
        return by_runner

    def _start(
        self, runner: Runner | None, request: _RunRequest, groups: Sequence[Sequence[str]]
    ) -> list[Run]:
        """Build the project and start one tool. If that fails, so does each of the tests."""
        tests = _all_tests(groups)
        reports = Path(tempfile.mkdtemp(prefix="", dir=request.copy.directory))
        tried = ""
        try:
            if runner is None:
                raise UnavailableError(f"no test runner is known for {TestId.parse(tests[0]).path}")
            if not (request.copy.root / runner.host.folder).is_dir():
                raise UnavailableError(f"the suite's folder {runner.host.folder} does not exist")
            job = self._job(runner.host, request, tests, reports)
            request.jobs.append((runner, job))
            tried = _command_line(runner, job)
            self.tool_names.update(dict.fromkeys(tests, tool_name(runner, job)))
            if failure := self._build(request, job):
                runs = [Run.broken(group, failure) for group in groups]
            else:
                runs = _run_job(runner, job, groups)
            return [_with_command(run, tried) for run in self._with_gaps(request, job, runs)]
        except UnavailableError as error:
            failure = Failure(
                UnavailableError.__name__, str(error), stage=Stage.BUILD, command=tried
            )
        return [_with_command(Run.broken(group, failure), tried) for group in groups]

    def _with_gaps(self, request: _RunRequest, job: Job, runs: Sequence[Run]) -> list[Run]:
        """Note what a job read, and say of each run how the scratch copy may have misled it."""
        reads = take_reads(request.copy.cache / _READ_LOG)
        with self._lock:
            self.reads |= reads
        is_today = request.tree == self.trees.today
        finder = GapFinder(request.copy, job, self.trees.files(), reads, is_today, self._naming)
        explained = []
        for run in runs:
            missed = finder.missed(run)
            request.missed.update(missed)
            explained.append(finder.with_gap(run, missed))
        return explained

    def _job(self, host: Host, request: _RunRequest, tests: Sequence[str], reports: Path) -> Job:
        """Return a job whose variables and commands name the scratch copy, not the checkout."""
        copy = request.copy
        settings = host.settings._replace(
            wrapper=copy.command(host.settings.wrapper),
            command=copy.command(host.settings.command),
        )
        env = copy.environment(host.env)
        env["PWD"] = str(copy.root / host.folder)
        env[LOG_VARIABLE] = str(copy.cache / _READ_LOG)
        job = Job(
            host=replace(host, settings=settings),
            root=copy.root,
            tests=tests,
            temp=reports,
            cache=copy.cache,
            timeout=request.timeout,
            env=env,
            search=partial(self._search, request.tree),
            relocate=copy.relocation.to_copy,
            watched=request.watched,
            only_lists=request.only_lists,
        )
        if request.is_logged:
            job = replace(job, log=[])
        job = job.with_env({name: with_places(job, env[name]) for name, _ in host.suite.env})
        # Either command may start Python, which must then import the project from the copy.
        if host.suite.build_steps or host.suite.command:
            return job.with_env(redirection_variables(job))
        return job

    def _build(self, request: _RunRequest, job: Job) -> Failure | None:
        """Build what a job's tests need, and return how that failed."""
        suite = job.host.suite
        failure = None
        if request.builds and not _builds_itself(suite):
            failure = self._get_rebuilder().rebuild(job, request.tree, request.builds)
        return failure or run_build(job, suite.build_steps)

    def _ask(self, host: Host, command: Sequence[str]) -> ProcessResult:
        """Run a command in this thread's copy. Its answer is given in the checkout's paths."""
        copy = self.scratch_copy()
        if copy.tree is None:
            copy.check_out(self.trees.today)
        cwd = copy.root / host.folder
        if not cwd.is_dir():
            cwd = copy.root
        env = {
            **copy.environment(host.env),
            "PWD": str(cwd),
            "LESSONS_SCRATCH": str(copy.directory),
        }
        timeout = host.settings.timeout + 120
        finished = self._supervisor.run(copy.command(command), cwd, env, timeout)
        return replace(finished, output=copy.relocation.to_checkout(finished.output))

    def _search(self, tree: str, words: Sequence[str], glob: str) -> dict[str, bytes]:
        """Return the files of a tree that match a glob and hold any of the words."""
        paths = self.trees.search.files_with(tree, words, glob)
        return self.trees.files(tree).read_within(limits.CODE, paths)


def _builds_itself(suite: Suite) -> bool:
    return suite.compiles or suite.written_build is not None


def _with_variables(env: Mapping[str, str], suite: Suite) -> dict[str, str]:
    """Return the user's variables with a suite's, in which ``${NAME}`` is one of the user's."""
    variables = dict(env)
    for name, value in suite.env:
        variables[name] = re.sub(r"\$\{(\w+)\}", lambda found: env.get(found[1], ""), value)
    return variables


def _command_line(runner: Runner, job: Job) -> str:
    """Return a job's command as a person would type it at the top of the repository."""
    line = shlex.join([*job.host.settings.wrapper, *runner.command_for(job)])
    if job.host.folder:
        return f"cd {shlex.quote(job.host.folder.rstrip('/'))} && {line}"
    return line


def _with_command(run: Run, command: str) -> Run:
    """Return a run in which each failure names a command. A failed build has named its own."""
    results = {}
    for test, result in run.results.items():
        failures = []
        for failure in result.failures:
            failures.append(replace(failure, command=failure.command or command))
        results[test] = replace(result, failures=tuple(failures))
    return replace(run, results=results)


def _run_job(runner: Runner, job: Job, groups: Sequence[Sequence[str]]) -> list[Run]:
    if len(groups) == 1:
        return [runner.run(job)]
    return runner.run_apart(job, groups)


def _all_tests(groups: Sequence[Sequence[str]]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(groups)))


def _shares(groups: Sequence[Sequence[str]], tests: set[str]) -> dict[int, list[str]]:
    """Return the part of each group that is among `tests`, by the number of the group."""
    shares = defaultdict(list)
    for number, group in enumerate(groups):
        for test in group:
            if test in tests:
                shares[number].append(test)
    return shares


def _join_runs(runs: Sequence[Run], seconds: float) -> Run:
    """Return the runs of several tools as one."""
    results: dict[str, TestResult] = {}
    escape = copy_gap = None
    for run in runs:
        results.update(run.results)
        escape = escape or run.escape
        copy_gap = copy_gap or run.copy_gap
    return Run(results, escape, seconds, copy_gap)
