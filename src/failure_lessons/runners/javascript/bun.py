"""Start `bun test` on one file, and read its JUnit report. Bun has no way to plug a reporter in."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from failure_lessons.runners.contract import Job
from failure_lessons.runners.general.cases import BadReportError, ReportedCase
from failure_lessons.runners.general.junit import parse_report
from failure_lessons.runners.general.reports import read_report_file
from failure_lessons.runners.javascript.runner import JavaScriptRunner, NodeCommand
from failure_lessons.runners.javascript.scripts import ScriptCommand
from failure_lessons.runners.javascript.selection import FileSelection

#: The options of a package's script that say how tests run, and so are kept.
_KEPT_OPTIONS = (
    "--conditions",
    "--config",
    "--define",
    "--env-file",
    "--environment",
    "--globals",
    "--preload",
    "--timeout",
    "--tsconfig-override",
)
#: The name under which Bun reports an error outside any test.
_NO_TEST = "(unhandled error)"
#: What Bun prints before such an error.
_UNHANDLED = "# Unhandled error between tests"
_STACK_FRAME_START = re.compile(r"^ +at (?=\S+:\d+:\d+$)", re.MULTILINE)
#: The line that Bun prints after each test, such as ``(fail) mean > of none [0.27ms]``.
_RESULT_LINE = re.compile(r"^\((?:pass|fail|skip|todo)\) (.*?)(?: \[[\d.]+m?s\])?$", re.MULTILINE)
#: A printed error. It follows a ``^`` under the line that threw, and ends with its stack.
_PRINTED_ERROR = re.compile(
    r"^ *\^\n(?P<name>[\w$]+): (?P<message>.*?)(?P<stack>^ +at .*)?\Z", re.MULTILINE | re.DOTALL
)


class BunRunner(JavaScriptRunner):
    """Runs tests with the Bun on PATH."""

    framework = "bun"
    typed_as = ("bun", "test")
    runtime = "bun"
    no_runtime = "bun cannot be run. Install Bun, or put it on PATH."

    def command(self, job: Job, selection: FileSelection, script: ScriptCommand) -> NodeCommand:
        """Return Bun's command line. It reads `bunfig.toml` by itself."""
        # With no `node_modules`, Bun would download what a test imports.
        arguments = ["test", "--no-install", *script.option_words(_KEPT_OPTIONS)]
        arguments += ["--reporter=junit", f"--reporter-outfile={_junit_file(job)}"]
        if pattern := selection.full_name_pattern():
            arguments.append(f"--test-name-pattern={pattern}")
        return NodeCommand([*arguments, str(job.root / selection.file_to_run)])

    def events(self, job: Job, report: Path, output: str) -> list[dict[str, Any]]:
        """Return the events that the JUnit report stands for; none if there is no whole report."""
        events = []
        with suppress(FileNotFoundError, BadReportError):
            events = [*_events_of(parse_report(read_report_file(_junit_file(job))), job, output)]
        _junit_file(job).unlink(missing_ok=True)
        # Bun 1.3 writes no report on a file that does not load.
        if not events and (errors := _printed_errors(output.partition(_UNHANDLED)[2], "load")):
            return [{"event": "broken", "failures": errors}, {"event": "done"}]
        return events


def _junit_file(job: Job) -> Path:
    return job.temp / "bun.xml"


def _events_of(cases: list[ReportedCase], job: Job, output: str) -> Iterator[dict[str, Any]]:
    """Yield the events that our injected scripts would have written for these cases."""
    printed = _output_by_test(output)
    for case in cases:
        if case.name == _NO_TEST:
            stage = "load" if len(cases) == 1 else "setup"
            yield {"event": "broken", "failures": _errors_of(case, stage, job)}
            continue
        # The two outermost suites are the whole run and the file.
        titles = [*reversed(case.suites[:-2]), case.name]
        errors = _errors_of(case, "call", job)
        # The report of Bun 1.3 calls every error an `AssertionError`, and says no more of it.
        if errors and not case.trace.strip():
            errors = _printed_errors(printed.get(" > ".join(titles), ""), "call") or errors
        yield {
            "event": "case",
            "titles": titles,
            "outcome": case.result.outcome,
            "reason": case.result.skipped,
            "failures": errors,
        }
    yield {"event": "done"}


def _output_by_test(output: str) -> dict[str, str]:
    """Return what Bun printed before the result of each test, by the test's full name."""
    pieces = _RESULT_LINE.split(output)
    return dict(zip(pieces[1::2], pieces[::2], strict=False))


def _printed_errors(printed: str, stage: str) -> list[dict[str, str]]:
    """Describe the error in a part of Bun's output, if there is one."""
    error = _PRINTED_ERROR.search(printed)
    if error is None:
        return []
    name, message = error["name"], error["message"].partition("\n-----")[0].strip()
    if name == "error":
        name = "AssertionError" if message.startswith("expect(") else "Error"
    return [{"name": name, "message": message, "stack": error["stack"] or "", "stage": stage}]


def _errors_of(case: ReportedCase, stage: str, job: Job) -> list[dict[str, str]]:
    """Describe a case's failures as our injected scripts would."""
    stack = _STACK_FRAME_START.sub(lambda start: f"{start[0]}{job.cwd}/", case.trace)
    errors = []
    for failure in case.result.failures:
        # The trace is the message, and then the same again after the error's name.
        message = re.split(rf"\n(?:error|{re.escape(failure.kind)}): ", case.trace)[0]
        errors.append({"name": failure.kind, "message": message, "stack": stack, "stage": stage})
    return errors
