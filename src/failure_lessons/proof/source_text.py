"""Find the tests that go red because they read the source as text, and not because they run it.

Each version of the code is disguised as the other: it behaves as before, and also holds the other's
lines, as comments. A test of behaviour keeps its results. A test of the text does not.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence

from failure_lessons.git.files import TreeEntry
from failure_lessons.languages import language_of, read_routines
from failure_lessons.languages.file_kinds import is_code
from failure_lessons.languages.python import PYTHON
from failure_lessons.matching import SequenceMatcher
from failure_lessons.proof.evidence import Attempt, DisguisedRuns, TestFailure
from failure_lessons.proof.runner import TestRunner
from failure_lessons.scratch.trees import ScratchTrees
from failure_lessons.testid import TestId

#: A test file with none of these, and no name of a reverted file, is not worth the runs.
_MAY_READ_SOURCE = re.compile(
    rb"""
      getsource | [sS]ource_?(?:[oO]f|[cC]ode|[tT]ext) | _source\b | __file__ | \bopen\( | \bgrep\b
    | read_?(?:text|bytes|to_string) | [rR]eadFile | include_(?:str|bytes) | go:embed | go/parser
    | \?raw | \.toString\(\) | \bString\(
    """,
    re.VERBOSE,
)
_PARSES_PYTHON = re.compile(rb"\b(?:import|from) ast\b")
_HASH_COMMENTED = re.compile(r"(?:^|/)[^.]*$|\.(?:pyx?|(?:ba|z)?sh|rb|pl|pm|exs?|[rR]|jl)$")


def run_disguised(
    runner: TestRunner, attempt: Attempt, failures: Sequence[TestFailure]
) -> DisguisedRuns | None:
    """Run the red tests on both disguised trees; None if they show no sign of reading source."""
    trees = runner.trees
    fixed, broken = attempt.trees.fixed, attempt.trees.broken
    tests = []
    are_parsed = False
    for failed in failures:
        test_file = TestId.parse(failed.test).path
        if failed.failure.origin in attempt.files and failed.failure.origin != test_file:
            continue  # The reverted code itself raised, so it was run.
        text = trees.files(fixed).read(test_file) or b""
        names_a_file = any(_reads_by_name(text, path) for path in attempt.files)
        if names_a_file or _MAY_READ_SOURCE.search(text):
            tests.append(failed.test)
            are_parsed = are_parsed or _PARSES_PYTHON.search(text) is not None
    if not tests:
        return None

    looks_fixed = _disguised(trees, broken, fixed, attempt.files, are_parsed=are_parsed)
    looks_broken = _disguised(trees, fixed, broken, attempt.files, are_parsed=are_parsed)
    if looks_fixed == broken and looks_broken == fixed:
        return None
    runner.report_step("making sure that the tests run the code, and do not just read it")
    tests = list(dict.fromkeys(tests))
    return DisguisedRuns(
        broken_as_fixed=runner.run(looks_fixed, tests, timeout=attempt.time_limit),
        fixed_as_broken=runner.run(looks_broken, tests, timeout=attempt.time_limit),
    )


def _reads_by_name(text: bytes, path: str) -> bool:
    """Return whether a test file names a file, other than to import it."""
    name = posixpath.basename(path).encode("utf-8", "replace")
    for line in text.splitlines():
        if name in line and not re.search(rb"\b(?:import|from|require)\b", line):
            return True
    return False


def _disguised(
    trees: ScratchTrees, tree: str, other: str, paths: Sequence[str], *, are_parsed: bool
) -> str:
    """Return a tree that runs as `tree` does, and whose code also holds the text of `other`."""
    entries = {}
    for path in paths:
        if not is_code(path, trees.files(tree).read_to_parse(path) or b""):
            continue
        real, disguise = trees.files(tree).read(path), trees.files(other).read(path)
        if real is None or disguise is None:
            continue
        if are_parsed and language_of(path) is PYTHON:
            content = _python_that_parses_as(disguise, real)
        else:
            content = _with_comments_from(path, real, disguise)
        mode = trees.files(tree).entries[path].mode
        entries[path] = TreeEntry(mode, trees.objects.blob(content))
    return trees.objects.edited(tree, entries)


def _python_that_parses_as(disguise: bytes, real: bytes) -> bytes:
    """Return Python that parses like `disguise`, and then runs `real` to replace its definitions.

    Comments would not do here, since a parser drops them.
    """
    hidden = real.hex().encode()
    return disguise + b'\nexec(compile(bytes.fromhex("%s"), __file__, "exec"))\n' % hidden


def _with_comments_from(path: str, real: bytes, disguise: bytes) -> bytes:
    """Return code with the lines that only another version has as comments, in their places."""
    mark = b"// "
    if _HASH_COMMENTED.search(path):
        mark = b"# "
    real_lines, other_lines = real.splitlines(), disguise.splitlines()
    in_place: list[bytes] = []
    comments: list[bytes] = []
    edits = SequenceMatcher(real_lines, other_lines).get_opcodes()
    for tag, start, end, other_start, other_end in edits:
        added = []
        if tag != "equal":
            added = [mark + line for line in other_lines[other_start:other_end]]
        comments += added
        # Python takes a comment after a function's last line to be outside the function.
        in_place += added + real_lines[start:end]

    content = b"\n".join([*in_place, b""])
    if _is_same_code(path, real, content):
        return content
    # A comment fell inside a string, or the like. At the end of the file it can do no harm.
    return b"\n".join([real, *comments, b""])


def _is_same_code(path: str, one: bytes, other: bytes) -> bool:
    if one.startswith(b"#!") != other.startswith(b"#!"):
        return False
    before, after = read_routines((path, one), (path, other))
    return all(routine.has_same_code(after.get(name)) for name, routine in before.items())
