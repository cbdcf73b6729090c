"""Configure and build what a test file needs, and run its tests with CTest."""

from __future__ import annotations

import posixpath
import re
from dataclasses import replace
from pathlib import Path
from zlib import crc32

from failure_lessons.git.files import Files
from failure_lessons.languages.file_kinds import is_compiled, looks_like_test
from failure_lessons.runners.cmake.build import Build, BuildError
from failure_lessons.runners.cmake.options import UserBuild, project_name
from failure_lessons.runners.cmake.selection import (
    C_EXTENSIONS,
    holds_tests,
    programs_built_from,
    run_tests_of,
    text_of,
)
from failure_lessons.runners.contract import Job, Runner, UnavailableError
from failure_lessons.runners.general.cases import ReportedCase
from failure_lessons.runners.general.exit_code import overwritten
from failure_lessons.runners.general.locations import LocatedCase
from failure_lessons.runners.general.missing_names import MissingNames
from failure_lessons.runners.general.placeholders import paths_of
from failure_lessons.runners.general.selection import results_by_id
from failure_lessons.runners.results import Outcome, Run, TestResult
from failure_lessons.runners.suite import folders_above
from failure_lessons.testid import TestId

_LISTS = "CMakeLists.txt"
_NOT_IN_BUILD = (
    "no CTest test is built from it. If an option of CMake switches it on, "
    "set that option in your build folder"
)
_USES_CTEST = re.compile(r"(?i)enable_testing|include\s*\(\s*CTest|add_test|_discover_tests")


class CTestRunner(Runner):
    """Builds with CMake, in a folder of its own, and runs CTest."""

    compiles = True

    @classmethod
    def claims(cls, path: str, files: Files) -> bool:
        """Claim test programs in a project that uses CTest, and the files that its tests name."""
        if path.endswith((_LISTS, ".cmake", ".h", ".hpp")) or not looks_like_test(path):
            return False
        lists = files.read_all(folder + _LISTS for folder in folders_above(path))
        code = b"\n".join(lists.values()).decode("utf-8", "replace")
        if not _USES_CTEST.search(code):
            return False
        if not path.endswith(C_EXTENSIONS):
            name = re.escape(posixpath.basename(path))
            return bool(re.search(rf"(?i)add_test\s*\([^)]*(?<![\w.-]){name}(?![\w./-])", code))
        source = (files.read(path) or b"").decode("utf-8", "replace")
        return holds_tests(path, source)

    def fingerprint(self) -> str:
        """Return the versions of CMake and the compilers, and the options of the user's build."""
        version = self.host.ask("cmake", "--version")
        if version.code != 0:
            raise UnavailableError("`cmake` is not on PATH. Install CMake 3.21 or later.")
        parts = [version.output]
        for variable, usual in (("CC", "cc"), ("CXX", "c++")):
            parts.append(self.host.ask(self.host.env.get(variable, usual), "--version").output)
        if user_build := UserBuild.of(self.host.top / self.host.folder):
            parts += user_build.options()
        return "\n".join(parts)

    def run(self, job: Job) -> Run:
        """Build and run each file's tests apart, so that one broken build spoils no other."""
        run = _run_files(job)
        return replace(run, escape=_find_escape(job, run))


def _run_files(job: Job) -> Run:
    results: dict[str, TestResult] = {}
    for path in paths_of(job.tests):
        if not (job.root / path).is_file():
            continue
        tests = []
        for test in job.tests:
            if TestId.parse(test).path == path:
                tests.append(test)
        file_job = replace(job, tests=tests)
        try:
            cases = _run_file(file_job, path)
        except BuildError as error:
            results.update(Run.broken(tests, error.failure).results)
            continue
        if not cases:
            results.update(dict.fromkeys(tests, TestResult.skipping(_NOT_IN_BUILD)))
            continue
        located = [LocatedCase(path, case.name, case) for case in cases]
        results.update(results_by_id(tests, located, MissingNames(file_job, "", cases)))
    return Run(results)


def _run_file(job: Job, path: str) -> list[ReportedCase]:
    """Run a file's tests in the outermost project that has any. They may have their own project."""
    for folder in reversed(list(folders_above(path))):
        lists = job.root / folder / _LISTS
        if lists.is_file() and project_name(text_of(lists)):
            build = Build(job, folder)
            build.configure()
            if cases := _build_and_run(job, build, path):
                return cases
            subfolder = re.escape(path.removeprefix(folder).partition("/")[0])
            if re.search(rf"(?i)add_subdirectory\W+{subfolder}\b", text_of(lists)):
                break  # What lies below is a part of this project, and cannot be built alone.
    return []


def _build_and_run(job: Job, build: Build, path: str) -> list[ReportedCase]:
    """Build as little as a file's tests need, and run them.

    A test may use a program or data that it does not declare. So if it has never passed with only
    its own program built, all is built, and from then on all is kept up to date.
    """
    programs = programs_built_from(path, build.targets())
    if not programs and path.endswith(C_EXTENSIONS):
        return []
    builds_all = build.folder / "lessons-builds-all"
    has_passed = build.folder / f"lessons-passed-{crc32(ascii(path).encode()):08x}"
    if programs:
        build.make(list(programs))
    if programs and not builds_all.exists():
        cases = run_tests_of(job, build, path, programs)
        if all(case.result.outcome is Outcome.PASSED for case in cases):
            has_passed.touch()
        if has_passed.exists():
            return cases
    builds_all.touch()
    build.make()
    return run_tests_of(job, build, path, programs)


def _find_escape(job: Job, run: Run) -> str | None:
    """Return a warning if the tests passed without using the reverted code."""
    if not job.watched or run.having(Outcome.FAILED, job.tests):
        return None
    ruined_code = {}
    for path, fixed in job.watched.items():
        if path.endswith((_LISTS, ".cmake")) and _changes_default(job.root / path, fixed):
            return f"{path} changes the default of an option, which a build folder may override"
        if is_compiled(path) and (job.root / path).is_file():
            ruined_code[path] = b"#error this is not code\n"
    if not ruined_code:
        return None
    with overwritten(job, ruined_code):
        ruined = _run_files(replace(job, log=None))
    if ruined.having(Outcome.PASSED, job.tests) == list(job.tests):
        return f"the tests pass even with {min(ruined_code)} broken, so they are not built from it"
    return None


def _changes_default(file: Path, fixed: bytes) -> bool:
    """Return whether two versions of some CMake code give an option different defaults."""
    if not file.is_file():
        return False
    declaration = re.compile(rb"(?i)\b(?:option\s*\(|set\s*\((?=[^)]*\bCACHE\b))\s*(\w+)([^)]*)")
    with_fix = dict(declaration.findall(fixed))
    reverted = declaration.findall(file.read_bytes())
    return any(with_fix.get(name, rest) != rest for name, rest in reverted)
