"""Take secrets and scratch paths out of test results, before anything else sees them.

A failure's message is shown, compared with those of other runs, and stored in the repository. So
``/tmp/lessons-x1/2/c/app/stats.py`` becomes ``stats.py``, and a password becomes a marker.
"""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from failure_lessons.git.files import SYMLINK
from failure_lessons.redact.private_values import PrivateValues, home_folders
from failure_lessons.redact.secret_values import (
    is_plain_words,
    secrets_in_environment,
    secrets_in_file,
)
from failure_lessons.runners.results import Run, TestResult, selects
from failure_lessons.scratch.copy import ScratchCopy
from failure_lessons.scratch.ignored_files import IgnoredFiles
from failure_lessons.scratch.trees import ScratchTrees
from failure_lessons.testid import TestId

# A long value is shown with its middle cut out, which can leave half of a scratch path.
_HALF_A_SCRATCH_PATH = re.compile(r"[\w/.-]*/lessons-[\w/]{0,24}(?=\.\.\.)")


def find_private_values(
    trees: ScratchTrees, env: Mapping[str, str], carried: Sequence[IgnoredFiles]
) -> PrivateValues:
    """Return the home folder, and the secrets in the tests' variables and ignored files."""
    secrets = set(secrets_in_environment(env))
    # Installed packages are too many to read, and hold no secrets of the user's.
    for files in carried:
        for path in files.entries.keys() - files.installed:
            secrets.update(secrets_in_file(Path(path)))
    # A committed link such as `.env` may lead to a secret that is kept elsewhere.
    for path, entry in trees.files().entries.items():
        if entry.mode == SYMLINK:
            link = trees.project.top / path
            if any(os.path.realpath(link) in files.entries for files in carried):
                secrets.update(secrets_in_file(link))
    # A password that is also the project's name, say, must not be cut out of every path.
    private = [secret for secret in secrets if not _is_word_of_the_project(trees, secret)]
    return PrivateValues(private, home_folders())


def _is_word_of_the_project(trees: ScratchTrees, value: str) -> bool:
    """Return whether a value is plain words that a committed file has in its path or its text."""
    if not (is_plain_words(value) and value.isprintable()):
        return False
    paths = [path for path in trees.files().entries if value in path]
    paths += trees.search.files_with(trees.today, [value])
    lessons = trees.project.directory + "/"
    return any(not path.startswith(lessons) for path in paths)


class Sanitizer:
    """Cleans the runs that were made in one scratch copy."""

    def __init__(self, copy: ScratchCopy, checkout: Path, private_values: PrivateValues) -> None:
        self._relocation = copy.relocation
        self._private_values = private_values
        roots = f"{re.escape(str(copy.root))}|{re.escape(str(checkout))}"
        self._root = re.compile(rf"(?:file://)?(?:{roots})(?:[/\\]|(?![\w.-]))")
        directory = re.escape(str(copy.directory))
        self._temporary = re.compile(directory + r"(?:/t/pytest-of-[^/]+/pytest-\d+|/t\b)?")

    def clean_run(self, run: Run, asked: Sequence[str]) -> Run:
        """Return a run of the tests `asked` for, with its ids and its messages cleaned."""
        cases = defaultdict(list)
        for test, result in run.results.items():
            cases[self._public_id(test, asked)].append(result)
        results = {}
        for test, its_cases in cases.items():
            results[test] = self._clean_result(TestResult.of_cases(its_cases))
        escape = run.escape and self.clean_text(run.escape)
        copy_gap = run.copy_gap and self.clean_text(run.copy_gap)
        return replace(run, results=results, escape=escape, copy_gap=copy_gap)

    def _public_id(self, test: str, asked: Sequence[str]) -> str:
        """Return a test's id. A case named after a private value gets the id that was asked for."""
        if test in asked or self._private_values.redact(test) == test:
            return test
        for selector in asked:
            if selects(selector, test):
                return selector
        return TestId.parse(test).path

    def _clean_result(self, result: TestResult) -> TestResult:
        failures = []
        for failure in result.failures:
            message = self.clean_text(failure.message)
            detail = self.clean_text(failure.detail)
            command = self.clean_text(failure.command)
            inputs = self.clean_text(failure.inputs)
            failures.append(
                replace(failure, message=message, detail=detail, command=command, inputs=inputs)
            )
        skipped = result.skipped
        if skipped:
            skipped = self.clean_text(skipped)
        return replace(result, failures=tuple(failures), skipped=skipped)

    def clean_text(self, text: str) -> str:
        """Return a text without its secrets, and with the paths of the project made relative."""
        text = self._relocation.without_outside(text)
        text = self._root.sub(_relative_root, text)
        text = self._temporary.sub("<tmp>", text)
        text = _HALF_A_SCRATCH_PATH.sub("<tmp>", text)
        return self._private_values.redact(text)


def _relative_root(root: re.Match[str]) -> str:
    """Return what stands for the repository's root: nothing before a file's name, else a dot."""
    if root[0].endswith(("/", "\\")):
        return ""
    return "."
