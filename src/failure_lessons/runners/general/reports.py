"""Find the report that a suite's command wrote, and read its cases."""

from __future__ import annotations

import filecmp
import os
from pathlib import Path

from failure_lessons import limits
from failure_lessons.runners.contract import Job
from failure_lessons.runners.general.cases import BadReportError, ReportedCase
from failure_lessons.runners.general.formats import FORMATS, JUNIT, TAP
from failure_lessons.runners.general.placeholders import REPORT, mentions
from failure_lessons.runners.general.tap import is_tap
from failure_lessons.runners.suite import ANY_FORMAT, EXIT_CODE

#: These hold neither the project's tests nor its reports.
_SKIPPED_FOLDERS = (".git", "node_modules", "site-packages")
_LONGEST_PROLOGUE = 64 * limits.KB
_TITLES = {JUNIT: "JUnit XML", TAP: "TAP"}


class ReportReader:
    """Reads the report of one start of a command. Make it first, to tell old files from new."""

    def __init__(self, job: Job, report: Path) -> None:
        self._root = job.root
        self._report = report
        self._is_named = mentions(job.host.suite, REPORT)
        #: The suite's format. If it names none, `read` settles it.
        self.format = job.host.suite.format
        #: The files of the scratch copy.
        self.paths = set(paths_under(job.root))
        self._stamps = {}
        for path in self.paths:
            if path.endswith(".xml"):
                self._stamps[job.root / path] = stamp(job.root / path)
        if mentions(job.host.suite, REPORT.pattern + "/"):
            report.mkdir()

    def read(self, output: str) -> list[ReportedCase] | None:
        """Return the cases; None if there is only an exit code. Raises `BadReportError`."""
        if self.format == ANY_FORMAT:
            self.format = self._format_seen(output)
        if self.format == EXIT_CODE:
            return None
        if self.format != JUNIT and not self._is_named:
            return self._parse("the output", output.encode("utf-8", "replace"))
        files = self._files()
        if not files:
            raise BadReportError("the command wrote no report")
        cases = []
        for file in files:
            cases += self._parse(f"the report {file.name}", read_report_file(file))
        return cases

    def _format_seen(self, output: str) -> str:
        if self._report.is_file() and is_tap(
            read_report_file(self._report).decode("utf-8", "replace")
        ):
            self._is_named = True
            return TAP
        if self._is_named or self._files():
            return JUNIT
        if is_tap(output):
            return TAP
        return EXIT_CODE

    def _parse(self, source: str, data: bytes) -> list[ReportedCase]:
        try:
            return FORMATS[self.format](data)
        except BadReportError as error:
            title = _TITLES.get(self.format, self.format)
            raise BadReportError(f"{source} is not {title}: {error}") from None

    def _files(self) -> list[Path]:
        if self._report.is_file():
            return [self._report]
        if self._report.exists() or self._is_named:
            return _junit_files_under(self._report)
        return self._new_junit_files()

    def _new_junit_files(self) -> list[Path]:
        """Return the reports that the command wrote anywhere in the scratch copy.

        A copy of an older report is not new. Maven, for one, copies samples among test resources.
        """
        reports = []
        for file in _junit_files_under(self._root):
            if not file.is_symlink():
                reports.append(file)
        old = [file for file in reports if self._stamps.get(file) == stamp(file)]
        new = []
        for file in set(reports).difference(old):
            if not any(filecmp.cmp(file, other, shallow=False) for other in old):
                new.append(file)
        return sorted(new)


def read_report_file(file: Path) -> bytes:
    """Return the content of a report. Raise `BadReportError` if it is too large."""
    size = file.stat().st_size
    if not limits.OUTPUT.allows(size):
        raise BadReportError(f"the report {file.name} is {limits.OUTPUT.too_large(size)}")
    return file.read_bytes()


def paths_under(root: Path) -> list[str]:
    """Return the files in a folder, relative to it, without git's own and installed packages."""
    paths = []
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if name not in _SKIPPED_FOLDERS]
        prefix = f"{Path(folder).relative_to(root).as_posix()}/".removeprefix("./")
        paths += [prefix + name for name in names]
    return paths


def stamp(file: Path) -> tuple[int, int] | None:
    """Return a file's size and time of change; None if it is not a file."""
    if not file.is_file():
        return None
    status = file.stat()
    return status.st_size, status.st_mtime_ns


def _junit_files_under(folder: Path) -> list[Path]:
    reports = []
    for path in paths_under(folder):
        if path.endswith(".xml") and _starts_as_junit(folder / path):
            reports.append(folder / path)
    return sorted(reports)


def _starts_as_junit(file: Path) -> bool:
    """Return whether a file seems to be a report. Other XML may be data of any size."""
    if not file.is_file():
        return False
    with file.open("rb") as opened:
        return b"<testsuite" in opened.read(_LONGEST_PROLOGUE)
