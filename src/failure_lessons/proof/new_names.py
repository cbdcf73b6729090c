"""Find the failures in which a test only missed a name that the fix added.

If a fix adds `safe_mean` and its test imports that, the test fails without the fix whatever it
asserts. Such a failure says nothing of the bug. The defect is then put back around the new name,
and if that shows nothing either, the reason is `import-only`.
"""

from __future__ import annotations

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from failure_lessons.fixes.later_code.alignment import align
from failure_lessons.fixes.later_code.carry_forward import as_text
from failure_lessons.fixes.later_code.declarations import renamed_key
from failure_lessons.fixes.reverts import TreePair
from failure_lessons.git import history
from failure_lessons.languages import LANGUAGES, is_supported, may_have_inline_tests, read_outline
from failure_lessons.languages.file_kinds import FileKind
from failure_lessons.languages.javascript import JAVASCRIPT
from failure_lessons.languages.logical_lines import read_code
from failure_lessons.languages.outline import Outline
from failure_lessons.languages.statements import limit_passed_by
from failure_lessons.proof.evidence import TestFailure
from failure_lessons.proof.failure_kinds import failed_to_load, may_come_from_revert
from failure_lessons.runners.results import EXIT_STATUS, Stage
from failure_lessons.scratch.trees import ScratchTrees
from failure_lessons.testid import TestId

_QUOTED = r"['\"`]([^'\"`\s]+)['\"`]"
# The ways in which a failure says that a name is absent. The group of each is that name.
_NAME_IS_ABSENT = (
    # Python's own errors, and those of `mock.patch`.
    rf"cannot import name {_QUOTED}",
    rf"No module named {_QUOTED}",
    rf"(?<!'NoneType' object )(?:has no|does not have the) attribute {_QUOTED}",
    rf"name {_QUOTED} is not defined",
    rf"unexpected keyword argument {_QUOTED}",
    # A Python test that asks whether the name is there, or imports it in another process.
    rf"(?:hasattr\([^\n]{{1,80}}?, |(?:vars\(\w+\)|__dict__)\[){_QUOTED}",
    rf"{_QUOTED} in (?:dir|vars)\(",
    r"Command .{0,300}?\bimport (\w+)",
    # JavaScript.
    rf"does not provide an export named {_QUOTED}",
    rf"(?:Cannot find module|Failed to (?:load url|resolve import)) {_QUOTED}",
    r"([\w$]+)\)? is not (?:a function|a constructor|defined)",
)
_CALL_DOES_NOT_FIT = re.compile(r"(\w+)\(\) (?:takes|missing \d+ required|got multiple values)")
# Code in the languages that have no `Language` record.
_OTHER_CODE = re.compile(r"\.(?:pyx|c|cc|cpp|h|vue|svelte|(?:ba)?sh|rb|java|kt|php|cs|swift)$")
# How scripting languages define a function or a constant.
_DEFINITION = re.compile(
    r"^\s*(?:(?:local )?(?:def|function|sub|proc) +(?:\w+[.:])?(\w+)|(\w+) *\(\)\s*[{(])"
    r"|^(?:export |readonly )?([A-Z_]{3,})=",
    re.MULTILINE,
)
# How an outline begins the names that a JavaScript module exports.
_EXPORT = "exports."


@dataclass
class _NewNames:
    """What the fixed tree has and the broken one lacks. Names are given without their scopes."""

    #: The modules, definitions, attributes and parameters that the fix added.
    added: set[str] = field(default_factory=set)
    #: The functions and classes that it changed, so that their callers may have had to change.
    changed: set[str] = field(default_factory=set)
    #: The JavaScript exports that it added.
    exports: set[str] = field(default_factory=set)
    #: It changed code that we cannot parse, so any name may be new.
    is_incomplete: bool = False


def mark_new_names(
    trees: ScratchTrees, pair: TreePair, failures: Sequence[TestFailure]
) -> list[TestFailure]:
    """Return failures that were seen on the broken tree, with `needs_new_name` filled in."""
    if not failures:
        return []
    new_names = _find_new_names(trees, pair)
    marked = []
    for failed in failures:
        needs_new_name = _needs_new_name(trees, pair, new_names, failed)
        marked.append(replace(failed, needs_new_name=needs_new_name))
    return marked


def mark_misfits(
    trees: ScratchTrees, tree: str, kept: Set[str], failures: Sequence[TestFailure]
) -> tuple[TestFailure, ...]:
    """Also mark the failures that may come from keeping new definitions among old code."""
    marked = []
    for failed in failures:
        failure = failed.failure
        misses_name = _absent_names(failure.message) or _CALL_DOES_NOT_FIT.search(failure.message)
        uses_kept = not kept.isdisjoint(words_of_test(trees, tree, failed.test))
        is_misfit = may_come_from_revert(failure) and (misses_name or uses_kept)
        if is_misfit or failed_to_load(failure):
            marked.append(replace(failed, needs_new_name=True))
        else:
            marked.append(failed)
    return tuple(marked)


def words_in_test_files(trees: ScratchTrees, tree: str, tests: Sequence[str]) -> set[str]:
    """Return every word that the tests' files, and the conftest files above them, may need."""
    files = trees.files(tree)
    words: set[str] = set()
    for path in {TestId.parse(test).path for test in tests}:
        if may_have_inline_tests(path) and trees.kind_of(path) is FileKind.SOURCE:
            words |= words_of_test(trees, tree, path)
            continue
        conftests = [str(folder / "conftest.py") for folder in PurePosixPath(path).parents]
        for source in files.read_all([path, *conftests]).values():
            words.update(re.findall(r"[\w$]+", as_text(source)))
    return words


def _renamed_keys(trees: ScratchTrees, pair: TreePair) -> set[str]:
    """Return the keys that a fix renamed in its tables, unless that is all that it did."""
    keys = set()
    did_more = False
    for change in history.changes(trees.git, pair.broken, pair.fixed):
        versions = []
        for tree in (pair.fixed, pair.broken):
            source = trees.files(tree).read_to_parse(change.path) or b""
            if limit_passed_by(source):
                source = b""
            versions.append(read_code(change.path, as_text(source)).lines)
        fixed, broken = versions
        for index, old_index in align(fixed, broken).items():
            if key := renamed_key(fixed[index], broken[old_index]):
                keys.add(key)
            elif fixed[index].tokens != broken[old_index].tokens:
                did_more = True
        did_more = did_more or len(fixed) != len(broken)
    if did_more:
        return keys
    return set()


def _needs_new_name(
    trees: ScratchTrees, pair: TreePair, new_names: _NewNames, failed: TestFailure
) -> bool:
    """Return whether the test itself failed to find or to call something that the fix added."""
    failure = failed.failure
    text = f"{failure.message}\n{failure.detail}"
    is_in_test = _was_raised_in_test_code(trees, failed)

    if failure.stage is Stage.BUILD:
        if not is_in_test:
            return False
        if new_names.is_incomplete and failure.origin:
            return True
        # Each compiler has its own words, so it is enough that the error mentions such a name.
        words = set(re.findall(r"\w+", text))
        return bool(words & (new_names.added | new_names.changed))

    # A script may hide the complaint, and an exit code does not tell what went wrong.
    if failure.kind == EXIT_STATUS and _uses_new_definition(trees, pair, failed.test):
        return True
    # JavaScript may import a missing name as `undefined`, and then fail in any way.
    if new_names.exports and new_names.exports & words_of_test(trees, pair.fixed, failed.test):
        return True
    # A package that re-exports the name fails in its own `__init__`, on the test's import.
    if not is_in_test and failure.stage is not Stage.LOAD:
        return False
    if failure.kind == "KeyError":
        return failure.message.strip("'\"\n") in _renamed_keys(trees, pair)
    absent = _absent_names(text)
    miscalled = set(_CALL_DOES_NOT_FIT.findall(failure.message))
    if new_names.is_incomplete:
        return bool(absent or miscalled)
    return bool(absent & new_names.added or miscalled & (new_names.added | new_names.changed))


def _uses_new_definition(trees: ScratchTrees, pair: TreePair, test: str) -> bool:
    """Return whether a test's file spells a definition or a file that only the fixed tree has."""
    defined: dict[str, set[str]] = {pair.fixed: set(), pair.broken: set()}
    for change in history.changes(trees.git, pair.broken, pair.fixed):
        for tree, names in defined.items():
            source = trees.files(tree).read_to_parse(change.path)
            if source is not None:
                names.add(PurePosixPath(change.path).name)
                names.update(map("".join, _DEFINITION.findall(as_text(source))))
    text = as_text(trees.files(pair.fixed).read(TestId.parse(test).path) or b"")
    new_names = defined[pair.fixed] - defined[pair.broken]
    return any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) for name in new_names)


def _was_raised_in_test_code(trees: ScratchTrees, failed: TestFailure) -> bool:
    """Return whether a failure comes from a test or its helpers, or from an unknown place."""
    origin = failed.failure.origin
    if origin is None or origin == TestId.parse(failed.test).path:
        return True
    return trees.project.kinds.of(origin) is FileKind.TEST


def _absent_names(text: str) -> set[str]:
    names: set[str] = set()
    for pattern in _NAME_IS_ABSENT:
        names.update(map(_last_part, re.findall(pattern, text)))
    return names


def words_of_test(trees: ScratchTrees, tree: str, test: str) -> set[str]:
    """Return the names and strings that a test uses; if it is not found, those of its file."""
    path, name = TestId.parse(test)
    outline = read_outline(path, trees.files(tree).read(path)) or Outline()
    selected = []
    if name:
        selected = outline.tests_named(name)
    words: set[str] = set()
    for test_name in selected or outline.tests:
        words |= outline.tests[test_name].words
    return words


def _find_new_names(trees: ScratchTrees, pair: TreePair) -> _NewNames:
    """Compare the outlines of the files in which two trees differ."""
    found = _NewNames()
    old_exports: set[str] = set()
    for change in history.changes(trees.git, pair.broken, pair.fixed):
        old_source = trees.files(pair.broken).read_to_parse(change.path)
        new_source = trees.files(pair.fixed).read_to_parse(change.path)
        old = read_outline(change.path, old_source)
        new = read_outline(change.path, new_source)
        old_exports |= _exports(old)
        found.exports |= _exports(new)
        if change.old is None:
            found.added.update(_module_names(change.path))
        if old is not None and new is not None:
            _compare_outlines(old, new, found)
            found.added |= _newly_listed(old_source or b"", new_source or b"")
        elif is_supported(change.path) or _OTHER_CODE.search(change.path):
            found.is_incomplete = True
    # An export that only moved to another file is not new.
    found.exports -= old_exports
    return found


def _compare_outlines(old: Outline, new: Outline, found: _NewNames) -> None:
    """Add to `found` what differs between two versions of one file."""
    before = {*old.symbols, *old.names}
    after = {*new.symbols, *new.names}
    found.added.update(map(_last_part, after - before))
    # A parameter that came or went belongs to a function whose callers must change.
    for name in after ^ before:
        scope = name.rpartition(".")[0]
        found.changed.add(_last_part(scope))
    for name, digest in new.symbols.items():
        if old.symbols.get(name) != digest:
            found.changed.add(_last_part(name))


def _exports(outline: Outline | None) -> set[str]:
    if outline is None:
        return set()
    return {name.removeprefix(_EXPORT) for name in outline.names if name.startswith(_EXPORT)}


def _newly_listed(old_source: bytes, new_source: bytes) -> set[str]:
    """Return the names that a star import passes on only since the fix put them in `__all__`."""
    if b"__all__" not in new_source:
        return set()
    quoted = re.compile(rb"['\"](\w+)['\"]")
    added = set(quoted.findall(new_source)) - set(quoted.findall(old_source))
    return set(map(bytes.decode, added))


def _module_names(path: str) -> list[str]:
    """Return the name by which a file is imported. For an `__init__.py`, that is its folder's."""
    *folders, file = path.split("/")
    stem = file.partition(".")[0]
    for language in LANGUAGES:
        if stem == language.folder_module:
            return folders[-1:]
    return [stem]


def _last_part(name: str) -> str:
    """Return `mean` for `stats.mean`, `stats::mean` or `./lib/mean.js`."""
    if "/" in name and name.endswith(JAVASCRIPT.extensions):
        name = name.rpartition(".")[0]
    return re.split(r"[./:]", name)[-1]
