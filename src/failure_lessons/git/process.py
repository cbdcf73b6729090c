"""Run git. Every git command of the program goes through `Git.call`.

GitPython runs a command, collects its output and reports its exit code. Plain `subprocess` does so
in the three cases that GitPython cannot serve:

- The quick commands that `check`, `guard`, `recall` and the agents' hooks need. Importing GitPython
  takes longer than all of them together.
- Any command when a git hook has started us. The hook's variables must be removed, and GitPython
  can only add to the environment.
- `git commit`, whose hooks expect the user's locale. GitPython always sets its own.
"""

from __future__ import annotations

import errno
import os
import subprocess
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from failure_lessons.errors import LessonsError, NoSpaceError

# Git exports these to hooks. Inherited, they send a command to the index or the objects of the
# commit that is being made, whatever directory it runs in.
_LOCATION_VARIABLES = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
)
#: Everything that ``git rev-parse --local-env-vars`` lists.
LOCAL_VARIABLES = (
    *_LOCATION_VARIABLES,
    "GIT_CONFIG",
    "GIT_CONFIG_COUNT",
    "GIT_CONFIG_PARAMETERS",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_REPLACE_REF_BASE",
)
#: A command that only reads must not lock the index, and we read git's messages in English.
_DEFAULT_VARIABLES = {"GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
#: Names one call in the environment of its git, so that an interrupt can find that process.
_CALL_VARIABLE = "LESSONS_GIT_CALL"
_QUICK_COMMANDS = frozenset(
    {
        "cat-file",
        "diff-index",
        "diff-tree",
        "grep",
        "ls-files",
        "ls-tree",
        "merge-base",
        "rev-list",
        "rev-parse",
        "status",
        "symbolic-ref",
    }
)
_NO_SPACE_MESSAGES = ("No space left on device", "Out of diskspace", "Disk quota exceeded")
#: The values that Python may give LC_CTYPE when it starts in the C locale.
_COERCED_LOCALES = ("C.UTF-8", "C.utf8", "UTF-8")
_NO_VARIABLES: Mapping[str, str] = MappingProxyType({})


class GitError(LessonsError):
    """A git command failed."""


class GitResult(NamedTuple):
    """The exit code and the output of a git command."""

    code: int
    stdout: bytes
    stderr: str

    @property
    def ok(self) -> bool:
        """Whether the command succeeded."""
        return self.code == 0

    @property
    def out_of_space(self) -> bool:
        """Whether the command failed on a full disk."""
        if self.ok:
            return False
        return any(message in self.stderr for message in _NO_SPACE_MESSAGES)

    @property
    def complaint(self) -> str:
        """The cause of a failure: git's first error message, or else its last line."""
        last_line = f"exit code {self.code}"
        for line in self.stderr.splitlines():
            line = line.strip()
            if line.startswith(("fatal: ", "error: ")):
                return line.partition(": ")[2].rstrip(".")
            if line:
                last_line = line
        return last_line

    def error(self, command: str) -> GitError:
        """Return the error to raise for this failure of ``git <command>``."""
        return GitError(f"git {command} failed: {self.complaint}. Fix that and try again.")


class Git(NamedTuple):
    """Runs git commands in one directory."""

    top: Path
    #: Variables to add to the environment of every command.
    env: Mapping[str, str] = _NO_VARIABLES
    #: Options that go before every command, such as ``-c name=value``.
    options: tuple[str, ...] = ()

    def call(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
    ) -> GitResult:
        """Run a command and return its result, whether it succeeded or not."""
        command = ["git", *self.options, *args]
        variables = dict(self.env)
        if env is not None:
            variables.update(env)
        if args[0] == "commit":
            return _run_with_subprocess(command, self.top, _users_environment() | variables, stdin)

        variables = _DEFAULT_VARIABLES | variables
        if args[0] in _QUICK_COMMANDS or _has_location_variables():
            environment = environment_without(_LOCATION_VARIABLES) | variables
            reply = _run_with_subprocess(command, self.top, environment, stdin)
        else:
            reply = _run_with_gitpython(command, self.top, variables, stdin)
        # A full disk must not pass for an answer, such as "this patch does not apply".
        if reply.out_of_space:
            if "GIT_OBJECT_DIRECTORY" in self.env:
                raise NoSpaceError("the temporary directory")
            raise NoSpaceError("the repository")
        return reply

    def run(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        """Run a command that must succeed, and return its output."""
        reply = self.call(*args, stdin=stdin, env=env)
        if not reply.ok:
            raise reply.error(args[0])
        return reply.stdout

    def text(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        """Like `run`, but return the output as text, without its final line end."""
        output = self.run(*args, stdin=stdin, env=env)
        return decode(output).rstrip("\n")

    def fields(self, *args: str, env: Mapping[str, str] | None = None) -> list[str]:
        """Like `run`, but return the NUL-terminated fields of a command that is given ``-z``."""
        return split_fields(self.run(*args, env=env))

    def answer(self, *args: str) -> str | None:
        """Return a command's output as text, or None when it fails or prints nothing."""
        reply = self.call(*args)
        text = decode(reply.stdout).rstrip("\n")
        if not reply.ok or not text:
            return None
        return text


def environment_without(names: Iterable[str]) -> dict[str, str]:
    """Return a copy of our environment that lacks these variables."""
    environment = dict(os.environ)
    for name in names:
        environment.pop(name, None)
    return environment


def literal(paths: Iterable[str]) -> list[str]:
    """Return pathspecs that match these paths and nothing else, even if they hold `*` or `[`."""
    return [f":(literal){path}" for path in paths]


def decode(data: bytes) -> str:
    """Return git's bytes as text, such that `encode` gives the very same bytes back."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    """Return the bytes that `decode` made this text from."""
    return text.encode("utf-8", "surrogateescape")


def split_fields(output: bytes) -> list[str]:
    """Return the NUL-terminated fields of a command's output."""
    return decode(output).split("\0")[:-1]


def _run_with_gitpython(
    command: list[str], cwd: Path, variables: Mapping[str, str], stdin: bytes
) -> GitResult:
    """Run git with `variables` added to our environment."""
    import git

    from failure_lessons.processes import input_stream

    call_id = os.urandom(8).hex()
    try:
        # GitPython takes standard input only as an open file.
        with input_stream(stdin) as input_file:
            code, stdout, stderr = git.Git(cwd).execute(
                command,
                istream=input_file,
                env={**variables, _CALL_VARIABLE: call_id},
                with_extended_output=True,
                with_exceptions=False,
                stdout_as_string=False,
                strip_newline_in_stdout=False,
            )
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise NoSpaceError("the temporary directory") from None
        raise
    except BaseException:
        _terminate_call(call_id)
        raise
    # GitPython decodes stderr like a file name, and may leave surrogates that cannot be printed.
    return GitResult(code, stdout, os.fsencode(stderr).decode("utf-8", "replace"))


def _terminate_call(call_id: str) -> None:
    """End the git of an interrupted call, which GitPython would leave running."""
    import psutil

    for child in psutil.Process().children():
        with suppress(psutil.Error, OSError):
            if child.environ().get(_CALL_VARIABLE) == call_id:
                child.terminate()
                child.wait()


def _run_with_subprocess(
    command: list[str], cwd: Path, environment: Mapping[str, str], stdin: bytes
) -> GitResult:
    """Run git with exactly this environment."""
    pipe = subprocess.PIPE
    try:
        process = subprocess.Popen(
            command, cwd=cwd, env=environment, stdin=pipe, stdout=pipe, stderr=pipe
        )
    except FileNotFoundError:
        raise LessonsError("git is not on PATH. Install git 2.30 or newer.") from None
    try:
        stdout, stderr = process.communicate(stdin)
    except BaseException:
        # `subprocess.run` would send SIGKILL. On SIGTERM, git removes its own lock files.
        process.terminate()
        process.wait()
        raise
    return GitResult(process.returncode, stdout, stderr.decode("utf-8", "replace"))


def _has_location_variables() -> bool:
    """Tell whether our environment points git at a repository, as it does in a git hook."""
    return not os.environ.keys().isdisjoint(_LOCATION_VARIABLES)


def _users_environment() -> dict[str, str]:
    """Return the environment for a command that runs the user's hooks, with the user's locale."""
    environment = environment_without(_LOCATION_VARIABLES)
    # Started in the C locale, Python sets LC_CTYPE for itself and its children (PEP 538).
    if sys.flags.utf8_mode and environment.get("LC_CTYPE") in _COERCED_LOCALES:
        import psutil

        at_start = psutil.Process().environ()
        del environment["LC_CTYPE"]
        if "LC_CTYPE" in at_start:
            environment["LC_CTYPE"] = at_start["LC_CTYPE"]
    return environment
