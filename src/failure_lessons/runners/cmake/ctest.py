"""List the tests that CTest knows, run some of them, and read its JUnit XML."""

from __future__ import annotations

import json
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from failure_lessons import limits
from failure_lessons.processes import ProcessResult
from failure_lessons.runners.cmake.build import Build, BuildError
from failure_lessons.runners.contract import Job
from failure_lessons.runners.general.cases import ReportedCase
from failure_lessons.runners.general.failing_line import failure_in_output
from failure_lessons.runners.output import DID_NOT_FINISH, excerpt, one_line
from failure_lessons.runners.results import TIMEOUT, Failure, Outcome, Stage, TestResult

#: How Unity, GoogleTest, Catch2, doctest, Boost.Test, cmocka and `assert` start on a failure.
_FAILED_CHECK = re.compile(
    r"^.*(?::FAIL\b|: Failure$|: FAILED:|: (?:FATAL )?ERROR:|: error: |Assertion.*failed).*",
    re.MULTILINE,
)
_PASSED_CHECK = re.compile(r".*:PASS$|\[[ =-]*(?:RUN|OK)?[ =-]*\]")


@dataclass(frozen=True)
class CTestTest:
    """One ``add_test``."""

    number: int
    name: str
    #: Empty while its program is not built.
    command: tuple[str, ...]


def list_tests(job: Job, build: Build) -> list[CTestTest]:
    """Return the tests of a build. Raises `BuildError`."""
    finished = _ctest(job, build, "--show-only=json-v1")
    try:
        listing, _ = json.JSONDecoder().raw_decode(finished.output, finished.output.index("{"))
    except ValueError:
        raise BuildError(failure_in_output(finished, "", Stage.BUILD)) from None
    tests = []
    for number, test in enumerate(listing["tests"], start=1):
        tests.append(CTestTest(number, test["name"], tuple(test.get("command", ()))))
    return tests


def run_tests(job: Job, build: Build, tests: Sequence[CTestTest]) -> list[ReportedCase]:
    """Run some tests, and return their results. Raises `BuildError`."""
    report = Path(tempfile.mkdtemp(dir=job.temp), "ctest.xml")
    # Names would have to be escaped, and a long pattern is refused. The zeros mean "no range".
    numbers = ",".join(str(test.number) for test in tests)
    finished = _ctest(job, build, "-I", f"0,0,0,{numbers}", "--output-junit", str(report))
    if finished.timed_out:
        hang = TestResult.failing(Failure(TIMEOUT, DID_NOT_FINISH))
        return [ReportedCase(test.name, "", "", (), hang) for test in tests]
    if not report.is_file():
        raise BuildError(Failure("", "CTest wrote no report. It needs CMake 3.21", "", Stage.BUILD))
    if not limits.OUTPUT.allows(size := report.stat().st_size):
        message = f"CTest's report is {limits.OUTPUT.too_large(size)}"
        raise BuildError(Failure("", message, "", Stage.BUILD))

    names = {test.name for test in tests}
    cases = []
    for case in ElementTree.fromstring(report.read_text("utf-8", "replace")).iter("testcase"):
        name = case.get("name", "")
        printed = case.findtext("system-out", "")
        if name in names:  # CTest adds the tests that set up their fixtures.
            result = _result_of(case, printed, finished.output)
            cases.append(ReportedCase(name, "", "", (), result, printed))
    return cases


def _ctest(job: Job, build: Build, *options: str) -> ProcessResult:
    which_build = ("--test-dir", str(build.folder), "-C", build.configuration())
    return job.execute("ctest", *which_build, *options)


def _result_of(case: ElementTree.Element, printed: str, summary: str) -> TestResult:
    """Return a test's result, given what it printed and what CTest did."""
    if case.get("status") == "run":
        return TestResult(Outcome.PASSED)
    if case.get("status") != "fail":
        return TestResult.skipping(one_line(printed))
    # Only the summary says how it ended, as in ``3 - parse (SEGFAULT)``.
    name = case.get("name", "")
    ending = "Failed"
    if listed := re.search(rf"^\s*\d+ - {re.escape(name)} \((.+?)\)", summary, re.MULTILINE):
        ending = listed[1]
    if ending == "Timeout":
        return TestResult.failing(Failure(TIMEOUT, DID_NOT_FINISH))
    if check := _FAILED_CHECK.search(printed):
        following = printed[check.start() :].splitlines()
        message = check[0]
        if message.endswith((": Failure", ":")):
            message = " ".join(following[:4])
        return TestResult.failing(Failure(ending, one_line(message), excerpt("\n".join(following))))
    other_lines = []
    for line in printed.splitlines():
        if not _PASSED_CHECK.match(line):
            other_lines.append(line)
    if not any(other_lines):
        return TestResult.failing(Failure(ending, name))
    output = ProcessResult(1, "\n".join(other_lines))
    return TestResult.failing(failure_in_output(output, ending, Stage.CALL))
