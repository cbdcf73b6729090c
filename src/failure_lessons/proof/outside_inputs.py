"""What a verdict rests on outside the checkout: other people's code, data, and variables.

These inputs are known only after the runs, so they are no part of the cache's key. Their names are
saved with the verdict, which holds for as long as their state stays the same.
"""

from __future__ import annotations

import glob
import os
import re
import stat
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from failure_lessons.languages import is_supported
from failure_lessons.proof.runner import TestRunner
from failure_lessons.scratch.ignored_files import IgnoredFiles
from failure_lessons.scratch.mentions import find_mentions
from failure_lessons.scratch.neighbours import is_users_work
from failure_lessons.scratch.relocation import is_inside, paths_in

# The variables that differ from one terminal, hook or CI job to the next. A `*` is any ending.
# They count only if the project names or reads them. Every other variable always counts.
_VOLATILE_NAMES = """
    SHLVL OLDPWD HOSTNAME INVOCATION_ID JOURNAL_STREAM SYSTEMD_EXEC_PID XDG_SESSION_*
    SSH_AUTH_SOCK SSH_AGENT_PID SSH_CLIENT SSH_CONNECTION SSH_TTY GPG_TTY
    COLUMNS LINES TERM COLORTERM TERM_PROGRAM* TERM_SESSION_ID ITERM_SESSION_ID TMUX TMUX_PANE
    WINDOWID WT_SESSION VSCODE_*

    PRE_COMMIT PRE_COMMIT_* GIT_AUTHOR_* GIT_COMMITTER_* GIT_EDITOR GIT_EXEC_PATH GIT_PAGER
    GIT_REFLOG_ACTION GIT_ASKPASS

    GITHUB_RUN_* GITHUB_ACTION GITHUB_ACTION_* GITHUB_ACTOR* GITHUB_TRIGGERING_ACTOR GITHUB_SHA
    GITHUB_REF* GITHUB_HEAD_REF GITHUB_BASE_REF GITHUB_EVENT_* GITHUB_JOB GITHUB_WORKFLOW*
    GITHUB_ENV GITHUB_OUTPUT GITHUB_PATH GITHUB_STATE GITHUB_STEP_SUMMARY GITHUB_TOKEN
    RUNNER_NAME RUNNER_TEMP* RUNNER_TRACKING_ID ACTIONS_*

    CI_JOB_* CI_PIPELINE_* CI_COMMIT_* CI_RUNNER_* CI_BUILD_* CI_CONCURRENT_* CI_NODE_*
    CI_MERGE_REQUEST_* CI_OPEN_MERGE_REQUESTS CI_REGISTRY_PASSWORD CI_REPOSITORY_URL
    CI_DEPENDENCY_PROXY_* GITLAB_USER_*

    BUILDKITE_* CIRCLE_* TRAVIS_* BUILD_ID BUILD_NUMBER BUILD_TAG BUILD_URL EXECUTOR_NUMBER
    GIT_COMMIT GIT_PREVIOUS_* GIT_BRANCH
"""
_ENDING = "[A-Za-z0-9_]*"
_VOLATILE = "|".join(_VOLATILE_NAMES.replace("*", _ENDING).split())
# The shell sets these for each command, and no test gets them as they are.
_NEVER_COUNTS = ("_", "PWD")
# Tools load code from what these name. Python's imports are seen as they happen.
_SEARCH_PATHS = ("NODE_PATH", "NODE_OPTIONS", "GOWORK", "CLASSPATH", "RUBYLIB", "PERL5LIB")
# These name installed tools or caches, which are large, and which the runners' versions stand for.
_NAMES_TOOLS = re.compile(r"_|(?:PYTHON|GO)?PATH|GOROOT|VIRTUAL_ENV|\w*_(?:HOME|PREFIX)|.*CACHE.*")
_ABSOLUTE_PATH = r"""(^|["'` =:]|file://)(/[A-Za-z0-9_.@+-]+){2,}"""
#: Devices and the kernel's own files. A folder in /dev/shm is like any other.
_NO_FILES = re.compile(r"/(?:dev(?!/shm/[^/]+/)|proc|sys)/")


@dataclass(frozen=True)
class OutsideInputs:
    """The names of some inputs."""

    #: Of the variables, only those that the key leaves out.
    variables: tuple[str, ...] = ()
    #: Files that were read, and folders that were listed.
    paths: tuple[str, ...] = ()
    #: Files and folders of which any part may have been read.
    wholes: tuple[str, ...] = ()

    def state(self, runner: TestRunner, since: int | None = None) -> object | None:
        """Return what changes when an input does; None if that cannot be told.

        It cannot if a folder is too large, or if a file was changed after the time `since`.
        """
        wholes = IgnoredFiles.outside(runner.trees.project.top, map(Path, self.wholes))
        if wholes.left_out:
            return None
        paths = list(self.paths)
        for path in wholes.entries:
            if not path.endswith(".pyc"):
                paths.append(path)
        if since is not None and _any_changed(paths, since):
            return None
        values = list(map(runner.env.get, self.variables))
        return (values, paths, list(map(_state_of, paths)), wholes.links)


def lasting_variables(env: Mapping[str, str]) -> list[tuple[str, str]]:
    """Return the variables that count whether or not the tests were seen to read them."""
    lasting = []
    for name, value in sorted(env.items()):
        if name not in _NEVER_COUNTS and not re.fullmatch(_VOLATILE, name):
            lasting.append((name, value))
    return lasting


def named_inputs(runner: TestRunner) -> OutsideInputs:
    """Return the inputs that the project names. Outside Python, we cannot see what is read."""
    top = runner.trees.project.top
    paths_by_variable = {}
    for name, value in runner.env.items():
        places = _users_own_paths(paths_in(value), top)
        if places and name.isidentifier() and not _NAMES_TOOLS.fullmatch(name):
            paths_by_variable[name] = places

    names = "|".join((_VOLATILE, *paths_by_variable))
    pattern = f"{_ABSOLUTE_PATH}|(^|[^A-Za-z0-9_])({names}){_ENDING}"
    wholes: set[str] = set()
    words = set(_SEARCH_PATHS)
    for mention in find_mentions(runner.trees, runner.ignored_files(), pattern):
        wholes |= _users_own_paths(paths_in(mention.text), top)
        words.update(re.findall(r"\w+", mention.text))
    for name in words & paths_by_variable.keys():
        wholes |= paths_by_variable[name]
    return OutsideInputs(_volatile_among(words), wholes=tuple(sorted(wholes)))


def with_seen_inputs(named: OutsideInputs, runner: TestRunner) -> OutsideInputs:
    """Add what the runs so far were seen to read, and what was copied from beside the checkout."""
    reads = runner.reads
    scratch = str(runner.trees.objects.directory)
    paths = []
    for path in sorted(reads.paths):
        if not is_inside(path, scratch) and not _NO_FILES.match(path):
            paths.append(path)
    variables = _volatile_among(reads.variables.union(named.variables))
    wholes = sorted({*named.wholes, *map(str, runner.neighbours())})
    return OutsideInputs(variables, tuple(paths), tuple(wholes))


def _volatile_among(names: Iterable[str]) -> tuple[str, ...]:
    """Return, sorted, the variables that differ from one terminal, hook or CI job to the next."""
    volatile = []
    for name in names:
        if re.fullmatch(_VOLATILE, name):
            volatile.append(name)
    return tuple(sorted(volatile))


def _users_own_paths(paths: Iterable[str], top: Path) -> set[str]:
    """Return those of the paths, with the code around them, that are the user's work."""
    places = set()
    for path in paths:
        for place in _with_code_around(path):
            if is_users_work(place, top):
                places.add(str(place))
    return places


def _with_code_around(path: str) -> Iterator[Path]:
    """Yield a path. A module may be named without its suffix, and may load those next to it."""
    yield Path(path)
    for file in (path, *glob.glob(glob.escape(path) + ".*")):  # noqa: PTH207
        if is_supported(file) and os.path.lexists(file):
            yield Path(file)
            yield Path(file).parent


def _state_of(path: str) -> object:
    """Return a file's size and time, or a folder's names."""
    try:
        status = os.stat(path)  # noqa: PTH116
        if stat.S_ISDIR(status.st_mode):
            return sorted(set(os.listdir(path)) - {"__pycache__"})  # noqa: PTH208
    except OSError:
        return None
    return (status.st_mode, status.st_size, status.st_mtime_ns)


def _any_changed(paths: Iterable[str], since: int) -> bool:
    """Return whether any of the files was written between a time and now."""
    now = time.time_ns()
    for path in paths:
        with suppress(OSError):
            status = os.stat(path)  # noqa: PTH116
            if stat.S_ISREG(status.st_mode) and since < status.st_mtime_ns <= now:
                return True
    return False
