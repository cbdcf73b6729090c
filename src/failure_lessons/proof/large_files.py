"""Leave large, binary and minified files out of a proven defect, if the bug shows without them.

A fix often comes with a rebuilt bundle or a new image. A patch that held such a file would stop
fitting at the next rebuild, and one that only names it does not fit a clone without the old
version. A further run tells whether the bug needs the file at all. This changes no verdict.
"""

from __future__ import annotations

from dataclasses import replace

from failure_lessons.fixes.defect import Defect
from failure_lessons.fixes.reverts import TreePair
from failure_lessons.git import diffs
from failure_lessons.languages.statements import is_minified, is_text
from failure_lessons.proof.attempts import run_attempt
from failure_lessons.proof.result import Result
from failure_lessons.proof.runner import TestRunner
from failure_lessons.store.lesson import Verdict


def defect_without_large_files(runner: TestRunner, result: Result) -> Defect | None:
    """Return a result's defect; without its large files, if the tests then fail just as before."""
    trees, defect, whole = runner.trees, result.defect, result.trees
    if result.verdict is not Verdict.PROVEN or not (defect and whole and result.method):
        return defect
    large = set(diffs.paths_only_named(trees.git, whole.fixed, whole.broken, defect.patch))
    for path in result.files:
        content = trees.files(whole.fixed).read_to_parse(path) or b""
        if not is_text(content) or is_minified(content):
            large.add(path)
    large.difference_update(result.needed_files)
    if not large:
        return defect
    as_fixed = {path: trees.files(whole.fixed).entries.get(path) for path in large}
    pair = TreePair(whole.fixed, trees.objects.edited(whole.broken, as_fixed))
    if pair.broken == pair.fixed:
        return defect

    runner.report_step("finding out whether the defect needs its large files")
    tests = list(defect.tests)
    attempt = run_attempt(runner, result.method, pair, tests, runner.run(pair.fixed, tests))
    for recorded in defect.failures:
        if not any(signature.repeats(recorded) for signature in attempt.signatures):
            return defect
    parts = tuple(part for part in defect.parts if part.path not in large)
    return replace(defect, patch=attempt.patch, parts=parts)
