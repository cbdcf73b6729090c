"""Find the cases of a parametrized pytest test that are named after some data files.

One function may run a whole corpus, for minutes. pytest lists its cases in a moment, and those that
a fix added or edited usually carry the name of their file: `test_parse[mysql-create_table.sql]`.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Sequence

from failure_lessons import limits
from failure_lessons.proof.discovery import is_for_pytest, may_hold_tests, tests_in
from failure_lessons.proof.runner import TestRunner
from failure_lessons.runners.results import stem_of
from failure_lessons.scratch.trees import ScratchTrees

_SIGNS_OF_CASES = ("parametrize", "params=")
_MOST_FILES = 20
_MOST_CASES = 200


def find_cases(runner: TestRunner, tree: str, data_files: Sequence[str]) -> list[str]:
    """Return the ids of the cases in a tree that are named after any of the data files."""
    test_files = _likely_test_files(runner.trees, tree, data_files)
    if not test_files:
        return []
    runner.report_step("asking pytest for the cases of the changed data")
    listed = runner.list_cases(tree, test_files)
    cases = []
    for path in data_files:
        cases += cases_named_after(path, listed)
    return list(dict.fromkeys(cases))[:_MOST_CASES]


def cases_named_after(path: str, cases: Iterable[str]) -> list[str]:
    """Return the cases that spell a file's name: those that spell its folder's too, if any do."""
    with_name = _spelling(stem_of(path), cases)
    folder = posixpath.basename(posixpath.dirname(path))
    return _spelling(folder, with_name) or with_name


def _spelling(name: str, cases: Iterable[str]) -> list[str]:
    """Return the cases whose parameters hold a name, other than inside a longer word."""
    if not name:
        return []
    pattern = re.compile(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])")
    return [case for case in cases if pattern.search(case.partition("[")[2])]


def _likely_test_files(trees: ScratchTrees, tree: str, data_files: Sequence[str]) -> list[str]:
    """Return the pytest files with cases that name the most of the data's files and folders."""
    if not data_files:
        return []
    names = set()
    for path in data_files:
        names.update([*path.split("/")[:-1], stem_of(path)])
    # Another suite's conftest.py may fail to load, and pytest then lists nothing at all.
    top_folders = tuple({path.partition("/")[0] + "/" for path in data_files})
    with_cases = []
    for path in trees.search.files_with(tree, _SIGNS_OF_CASES, "*.py"):
        if path.startswith(top_folders) and may_hold_tests(trees, path):
            with_cases.append(path)

    mentions = {}
    for path, source in trees.files(tree).read_within(limits.CODE, with_cases).items():
        words = re.findall(r"[\w-]+", source.decode("utf-8", "replace"))
        mentions[path] = len(names.intersection(words))
    found = []
    for path in sorted(mentions, key=mentions.__getitem__, reverse=True):
        if is_for_pytest(trees, tree, path) and tests_in(trees, tree, path):
            found.append(path)
        if len(found) == _MOST_FILES:
            break
    return found
