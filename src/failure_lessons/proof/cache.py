"""Verdicts kept in the git directory, each under a key of everything that can change it.

A file holds its content and a seal: a digest of that content and of the key. A file that is
damaged, or that was written under another key, does not match its seal and is passed over.
The seal also covers the state of what the tests used outside the checkout (`outside_inputs.py`).
"""

from __future__ import annotations

import hashlib
import json
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from failure_lessons.cache import code_version
from failure_lessons.fixes.fix import Fix
from failure_lessons.git import history
from failure_lessons.git.atomic import write_file
from failure_lessons.languages import is_supported
from failure_lessons.languages.file_kinds import FileKind
from failure_lessons.proof.cases import Case
from failure_lessons.proof.outside_inputs import (
    OutsideInputs,
    lasting_variables,
    named_inputs,
    with_seen_inputs,
)
from failure_lessons.proof.result import Reason, Result
from failure_lessons.proof.runner import TestRunner
from failure_lessons.redact import redact
from failure_lessons.runners.contract import Runner, UnavailableError
from failure_lessons.store.lesson import Verdict

_MOST_VERDICTS = 2000
# The other verdicts can turn on what no key holds: a service, a program on PATH, a busy machine.
_LASTING_VERDICTS = (Verdict.PROVEN, Verdict.VACUOUS)
# `mine` goes through hundreds of fixes, and also keeps the reasons that lie in the code alone.
_LASTING_REASONS = (
    Reason.EMPTY_REVERT,
    Reason.IMPORT_ONLY,
    Reason.NO_TEST,
    Reason.TEST_CHANGED,
    Reason.TEST_MISSING,
)
_Content = TypeVar("_Content")


@dataclass(frozen=True)
class _Sealed(Generic[_Content]):
    """One file of the cache."""

    content: _Content
    #: The name of the file that lists the outside inputs. Many verdicts share one.
    inputs: str
    seal: str


@dataclass(frozen=True)
class MinedVerdict:
    """The verdict on a past fix, with the tests that were found for it."""

    tests: tuple[str, ...]
    #: The tests that came with the fix, and that are gone.
    deleted: tuple[str, ...]
    result: Result


class VerdictCache:
    """The saved verdicts of one repository, as far as they hold for today's code and tools."""

    def __init__(self, runner: TestRunner) -> None:
        self._runner = runner
        self._trees = runner.trees
        directory = runner.trees.project.repo.state_dir / "cache"
        self._verdicts = directory / "verdicts"
        self._mined = directory / "mined"
        self._inputs = directory / "inputs"
        self._opened = time.time_ns()
        self._named_inputs: OutsideInputs | None = None
        #: A digest of the state of some inputs, by the name of their list.
        self._states: dict[str, str | None] = {}
        self._tool_digests: dict[Runner, str] = {}
        self._common_digest: str | None = None
        self._is_merged: dict[str, bool] = {}

    def look_up_fixes(self, cases: Iterable[Case]) -> None:
        """Find out which of the cases' fixes are in HEAD's history. Many take as long as one."""
        tips = {case.fix.tip for case in cases if case.fix and case.fix.commits}
        unknown = [tip for tip in tips if tip not in self._is_merged]
        merged = history.ancestors_among(self._trees.git, unknown, self._trees.head)
        self._is_merged.update({tip: tip in merged for tip in unknown})

    def key(self, case: Case) -> str | None:
        """Return a digest of all that a case's verdict rests on; None if a tool is missing."""
        try:
            tools = list(map(self._digest_of_tool, case.tests))
        except UnavailableError:
            return None
        if self._common_digest is None:
            self._common_digest = _digest_of_surroundings(self._runner)
        commits = None
        if fix := case.fix:
            self.look_up_fixes([case])
            commits = (fix.span, bool(fix.commits) and self._is_merged[fix.tip])
        claim = (
            commits,
            case.tests,
            case.patch,
            case.discovered,
            case.deleted,
            case.may_run_deleted,
        )
        return _digest((self._common_digest, tools, claim))

    def get(self, key: str | None) -> Result | None:
        """Return the result that is saved under a key, if there is one."""
        if key is None:
            return None
        saved = _read(self._verdicts / f"{key}.json", _Sealed[Result])
        if saved is None:
            return None
        full_key = self._with_tools_of(saved.content, key)
        if full_key is None or not self._holds(saved, full_key):
            return None
        return replace(saved.content, cached=True)

    def put(self, key: str | None, result: Result) -> None:
        """Save a result, unless a mended environment could change it."""
        if key is None or result.verdict not in _LASTING_VERDICTS or result.is_search_unfinished:
            return
        if full_key := self._with_tools_of(result, key):
            self._save(self._verdicts / f"{key}.json", full_key, replace(result, trees=None))

    def get_mined(self, fix: Fix) -> MinedVerdict | None:
        """Return the saved verdict on a past fix, without having to find its tests again."""
        saved = _read(self._mined / f"{fix.tip}.json", _Sealed[MinedVerdict])
        if saved is None:
            return None
        mined = saved.content
        key = self._key_of_mined(fix, mined.tests)
        if key is None or not self._holds(saved, key):
            return None
        return replace(mined, result=replace(mined.result, cached=True))

    def put_mined(self, fix: Fix, mined: MinedVerdict) -> None:
        """Save the verdict on a past fix, without its runs, if it will last."""
        result = mined.result
        if result.is_search_unfinished:
            return
        if result.verdict not in _LASTING_VERDICTS and result.reason not in _LASTING_REASONS:
            return
        if key := self._key_of_mined(fix, mined.tests):
            summary = Result(result.verdict, result.at, result.reason, detail=redact(result.detail))
            self._save(self._mined / f"{fix.tip}.json", key, replace(mined, result=summary))

    def prune(self) -> None:
        """Delete the oldest verdicts, when there are too many."""
        for folder in (self._verdicts, self._inputs):
            with suppress(OSError):
                files = sorted(folder.iterdir(), key=lambda file: file.stat().st_mtime)
                for file in files[:-_MOST_VERDICTS]:
                    file.unlink()

    def _save(self, file: Path, key: str, content: object) -> None:
        """Write a file of the cache, unless a change to its outside inputs could go unseen."""
        if self._named_inputs is None:
            self._named_inputs = named_inputs(self._runner)
        inputs = with_seen_inputs(self._named_inputs, self._runner)
        name = _digest(inputs)
        state = inputs.state(self._runner, since=self._opened)
        if state is not None:
            _write(self._inputs / f"{name}.json", inputs)
            _write(file, _Sealed(content, name, _seal(key, _digest(state), content)))

    def _holds(self, saved: _Sealed[_Content], key: str) -> bool:
        """Return whether a file is whole, and was written for this key and these outside inputs."""
        name = saved.inputs
        if name not in self._states:
            self._states[name] = self._state_of_inputs(name)
        state = self._states[name]
        return state is not None and saved.seal == _seal(key, state, saved.content)

    def _state_of_inputs(self, name: str) -> str | None:
        """Return a digest of today's state of the inputs on a saved list."""
        if not name.isalnum():
            return None
        inputs = _read(self._inputs / f"{name}.json", OutsideInputs)
        if inputs is None or _digest(inputs) != name:
            return None
        return _digest(inputs.state(self._runner))

    def _with_tools_of(self, result: Result, key: str) -> str | None:
        """Add the tools of a result's tests to a key. A proof may find more than its case had."""
        try:
            tools = [self._digest_of_tool(row.id) for row in result.tests if row.fixed]
        except UnavailableError:
            return None
        return _digest((key, tools))

    def _key_of_mined(self, fix: Fix, tests: tuple[str, ...]) -> str | None:
        # Looking for tests may run some, so having found none also rests on the tool's version.
        return self.key(Case(tests or self._any_test_file(), fix, discovered=True))

    def _any_test_file(self) -> tuple[str, ...]:
        for path in self._trees.files().paths():
            if is_supported(path) and self._trees.project.kinds.of(path) is FileKind.TEST:
                return (path,)
        return ()

    def _digest_of_tool(self, test: str) -> str | None:
        """Return a digest of the versions of the tool that runs a test, and of its packages."""
        tool = self._runner.runner_for(test)
        if tool is None:
            return None
        if tool not in self._tool_digests:
            self._tool_digests[tool] = _digest(tool.fingerprint())
        return self._tool_digests[tool]


def _digest_of_surroundings(runner: TestRunner) -> str:
    """Return a digest of what all cases share: code, settings, variables and this program."""
    trees = runner.trees
    lessons = trees.project.directory + "/"
    code = []
    for path, entry in trees.files().entries.items():
        if not path.startswith(lessons):
            code.append((path, entry))

    ignored = runner.ignored_files()
    copied: list[object] = [ignored.links, ignored.borrowed, ignored.left_out]
    for path, stamp in ignored.entries.items():
        # Bytecode comes and goes with no change to a verdict.
        if not path.endswith(".pyc"):
            copied.append((path, stamp))

    variables = lasting_variables(runner.env)
    clone = (history.is_shallow(trees.git), trees.project.repo.current_branch())
    return _digest((code, trees.project.settings, copied, variables, clone, code_version()))


def _read(file: Path, shape: type[_Content]) -> _Content | None:
    """Return what a file of the cache holds; None if it is absent or has another shape."""
    try:
        return msgspec.convert(json.loads(file.read_bytes()), shape)
    except (OSError, ValueError, msgspec.ValidationError, RecursionError):
        return None


def _write(file: Path, content: object) -> None:
    """Write a file of the cache. Where that cannot be done, the verdict is just not saved."""
    with suppress(OSError):
        write_file(file, json.dumps(msgspec.to_builtins(content)).encode(), shared=True)


def _seal(key: str, state: str, content: object) -> str:
    return _digest((key, state, json.dumps(msgspec.to_builtins(content))))


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:32]
