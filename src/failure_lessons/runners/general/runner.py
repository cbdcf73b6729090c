"""Run any suite's command, in any language, and judge it by its report or its exit code.

A run has three steps: start the command (`placeholders.py`), read the cases in its report
(`reports.py`), and match them to the tests that were asked for (`locations.py`, `selection.py`).
With no report, `exit_code.py` takes the place of the last two.
"""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from failure_lessons.git.files import Files
from failure_lessons.languages import language_of
from failure_lessons.languages.python import PYTHON
from failure_lessons.processes import ProcessResult
from failure_lessons.runners.contract import Job, Runner, UnavailableError
from failure_lessons.runners.general.builds import run_build
from failure_lessons.runners.general.cases import BadReportError
from failure_lessons.runners.general.exit_code import judge_by_exit_code, overwritten
from failure_lessons.runners.general.failing_line import failure_in_output
from failure_lessons.runners.general.formats import TAP
from failure_lessons.runners.general.locations import CaseLocator, LocatedCase
from failure_lessons.runners.general.missing_names import MissingNames, blame_on_test
from failure_lessons.runners.general.placeholders import fill_in, mentions, paths_of, with_report
from failure_lessons.runners.general.reports import ReportReader, stamp
from failure_lessons.runners.general.selection import results_by_id
from failure_lessons.runners.general.tap import stopped_early
from failure_lessons.runners.results import TIMEOUT, Failure, Outcome, Run, Stage, TestResult
from failure_lessons.runners.suite import ANY_FORMAT, EXIT_CODE, Suite
from failure_lessons.testid import TestId

_NOT_CODE = b")( this is not code\n"
_REPORT_NUMBERS = count(1)
_ONE_FILE = r"\{(?:file|selection)\}"
_SOME_FILES = r"\{(?:files|tests)\}"


class GeneralRunner(Runner):
    """Runs the command of a `Suite`."""

    _has_reported = False

    @classmethod
    def claims(cls, path: str, files: Files) -> bool:
        """Claim nothing: the presets and the settings choose this runner."""
        return False

    def fingerprint(self) -> str:
        """Return the suite's commands, and which programs they start."""
        suite = self.host.suite
        commands = (*suite.build, suite.command)
        programs = [self._program(command[0]) for command in commands]
        return repr((commands, suite.env, suite.format, programs))

    def _program(self, name: str) -> object:
        """Return what identifies an installed program, or raise `UnavailableError`."""
        # A program of the project's own is in the repository, and a wrapper has its own PATH.
        if "/" in name or self.host.settings.wrapper:
            return name
        program = self.host.which(name)
        if program is not None:
            return os.path.realpath(program), stamp(Path(program))
        step = "Install it"
        if self.host.suite.install:
            step += f" (`{self.host.suite.install}`)"
        raise UnavailableError(
            f"`{name}` is not on PATH. {step}, or change `command` in the settings."
        )

    def command_for(self, job: Job) -> list[str]:
        """Return the suite's command."""
        return fill_in(job, self.host.suite.command, ["..."])

    def run(self, job: Job) -> Run:
        """Run the command. It may run more tests than were asked for; those do not count."""
        self.fingerprint()  # raises if a program is absent
        run = _run_suite(job)
        if job.host.suite.format == ANY_FORMAT:
            run = self._fail_if_report_is_missing(run)
        if job.watched:
            return replace(run, escape=_find_escape(job, run))
        return run

    def _fail_if_report_is_missing(self, run: Run) -> Run:
        """Fail a run with no report if the command wrote one before: it reached no test."""
        results = dict(run.results)
        for test, result in run.results.items():
            if result.outcome is Outcome.PASSED and not result.exit_code_only:
                self._has_reported = True
            elif result.exit_code_only and self._has_reported:
                failure = Failure("", "the command wrote no report", stage=Stage.BUILD)
                if result.failures:
                    failure = replace(result.failures[0], stage=Stage.BUILD)
                results[test] = TestResult.failing(failure)
        return replace(run, results=results)


def _runs_file_by_file(suite: Suite) -> bool:
    """Return whether each test file gets a start of its own, as its report would name no file."""
    names_no_file = suite.format in (TAP, EXIT_CODE)
    return mentions(suite, _ONE_FILE) or (names_no_file and mentions(suite, _SOME_FILES))


def _run_suite(job: Job) -> Run:
    if not _runs_file_by_file(job.host.suite):
        return _run_command(job)
    return _run_each_file(job)


def _run_each_file(job: Job) -> Run:
    results: dict[str, TestResult] = {}
    for path in paths_of(job.tests):
        tests = []
        for test in job.tests:
            if TestId.parse(test).path == path:
                tests.append(test)
        selection: Sequence[str] = ()
        if select := job.host.suite.select:
            selection = select(job, path)
            if not selection:
                continue
        results.update(_run_command(replace(job, tests=tests), selection).results)
    return Run(results)


def _run_command(job: Job, selection: Sequence[str] = ()) -> Run:
    """Start the command for `job.tests`, and judge them by what it reports."""
    suite = job.host.suite
    report = job.temp / f"report-{next(_REPORT_NUMBERS)}.xml"
    reader = ReportReader(job, report)
    words = []
    for word in fill_in(job, suite.command, selection):
        words.append(with_report(word, report))
    env = _variables(job, report)
    finished = job.execute(*words, env=env)
    if finished.timed_out:
        # It may have hung in the build, or in a test that is not linked. Nothing says which.
        failure = Failure(TIMEOUT, "the command did not end", stage=Stage.BUILD)
        return Run.broken(job.tests, failure)
    try:
        cases = reader.read(finished.output)
    except BadReportError as error:
        return Run.broken(job.tests, _failure_without_report(job, finished, error))

    was_told_files = mentions(suite, _ONE_FILE) or mentions(suite, _SOME_FILES)
    paths = paths_of(job.tests)
    if reader.format in (TAP, EXIT_CODE) and was_told_files and len(paths) > 1:
        return _run_each_file(job)  # Only this run has shown the format.
    again = partial(replace(job, log=None).execute, *words, env=env)
    if cases is None:
        return judge_by_exit_code(job, finished, again, runs_others=not was_told_files)

    has_failures = any(case.result.failures for case in cases)
    if reader.format == TAP and finished.code != 0 and not has_failures:
        cases.append(stopped_early(finished.output, has_started=True))
    if _runs_file_by_file(suite) or (reader.format == TAP and was_told_files):
        located = [LocatedCase(paths[0], case.name, case) for case in cases]
    else:
        located = CaseLocator(job.root, job.host.folder, reader.paths, paths).locate(cases)
    if reader.format == TAP and not was_told_files and len(located) < len(cases):
        # TAP names no files, so nothing but the exit code and experiment can tie it to these.
        failed = replace(finished, code=finished.code or int(has_failures))
        return judge_by_exit_code(job, failed, again, runs_others=True)
    return Run(results_by_id(job.tests, located, MissingNames(job, finished.output, cases)))


def _failure_without_report(job: Job, finished: ProcessResult, error: BadReportError) -> Failure:
    """Return the failure of a command that left no usable report."""
    failure = failure_in_output(finished, "", Stage.BUILD)
    failure = replace(failure, message=f"{error} ({failure.message})")
    return blame_on_test(job, failure)


def _variables(job: Job, report: Path) -> dict[str, str]:
    """Return the variables that the command gets beside the job's own."""
    variables = {"LESSONS_JUNIT": str(report)}
    for name, _ in job.host.suite.env:
        variables[name] = with_report(job.env[name], report)
    if PYTHON in map(language_of, paths_of(job.tests)):
        # An install of the project, editable or not, must lose to the copy.
        search_path = [str(job.cwd)]
        if not (job.cwd / "src" / "__init__.py").exists():
            search_path.insert(0, str(job.cwd / "src"))
        if inherited := job.env.get("PYTHONPATH"):
            search_path.append(inherited)
        variables["PYTHONPATH"] = os.pathsep.join(search_path)
    return variables


def _find_escape(job: Job, run: Run) -> str | None:
    """Return a warning if the tests pass with invalid code in the reverted files or their own.

    We cannot watch what an unknown command reads. It may load an installed copy of the code, and
    an exit code does not show that a test was run at all.
    """
    for path in paths_of(job.tests):
        if run.of(path).exit_code_only and _passes_with_invalid_code(job, [path]):
            command = shlex.join(job.host.suite.command)
            return f"`{command}` passes even with {path} broken, so it does not run that test"
    reverted = [path for path in job.watched if (job.root / path).is_file()]
    if reverted and _passes_with_invalid_code(job, reverted):
        doubt = "so they may use another copy or a build of it"
        return f"the tests pass even with {reverted[0]} broken, {doubt}"
    return None


def _passes_with_invalid_code(job: Job, paths: Iterable[str]) -> bool:
    """Return whether the tests pass while some files hold text that is not code."""
    job = replace(job, log=None)
    with overwritten(job, dict.fromkeys(paths, _NOT_CODE)):
        if run_build(job, job.host.suite.build_steps):
            return False
        ruined = _run_suite(job)
    return ruined.having(Outcome.PASSED, job.tests) == list(job.tests)
