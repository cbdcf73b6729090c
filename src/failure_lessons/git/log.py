"""Read a long history in two commands: what each commit touched, then the lines that it changed."""

from __future__ import annotations

import codecs
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from failure_lessons.git.history import Commit
from failure_lessons.git.process import Git, Reply, decode, environment_without

_FIELDS = ("%H", "%P", "%s", "%b", "%h", "%p", "%ae", "%at", "%as")
# Larger files are generated or data. Git takes them for binary, and does not compare them.
_SETTINGS = ("-c", "core.bigFileThreshold=1m", "-c", "core.quotePath=false")


@dataclass(frozen=True, eq=False)
class Record:
    commit: Commit
    #: Its own and its first parent's hash, as short as git would show them.
    short: str
    short_parent: str
    author: str
    time: int
    day: str
    #: Empty for a merge.
    paths: list[str]


@dataclass(frozen=True)
class Hunk:
    path: str
    #: The line that git takes for the start of the enclosing definition.
    heading: str
    removed: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)


def records(git: Git, *selection: str) -> list[Record]:
    """The selected commits, newest first, and none before its children."""
    layout = "--format=" + "".join(f"%x00{name}" for name in _FIELDS)
    plain = ("--no-show-signature", "--no-color", "--no-renames", "--encoding=UTF-8")
    listing = ("log", "--date-order", "-z", "--name-only", *plain, layout, *selection, "--")
    found: list[Record] = []
    fields = iter(git.fields(*listing))
    for text in fields:
        if text:  # no path is empty, so an empty field starts a commit
            paths = found[-1].paths
            paths.append(text if paths else text.removeprefix("\n"))
            continue
        oid, parents, subject, body, short, before, author, time, day = map(
            _readable, islice(fields, len(_FIELDS))
        )
        commit = Commit(oid, tuple(parents.split()), subject, body.strip())
        seconds = int(time) if time.isdecimal() else 0
        found.append(Record(commit, short, before.partition(" ")[0], author, seconds, day, []))
    return found


def hunks(git: Git, oids: Iterable[str]) -> Iterator[tuple[str, list[Hunk]]]:
    """Each commit's changes, as git finds them: all of them together may not fit in memory."""
    options = ("-r", "-p", "-U0", "-M", "--always", "--ignore-submodules")
    oid, path, in_header = "", "", False
    found: list[Hunk] = []
    for line in _lines(git, ("diff-tree", "--stdin", *options), "".join(f"{o}\n" for o in oids)):
        mark = line[:1]
        if mark in "+-" and not in_header:
            (found[-1].added if mark == "+" else found[-1].removed).append(line[1:])
        elif mark == "@":
            in_header = False
            found.append(Hunk(path, line.partition(" @@")[2].strip()))
        elif line.startswith("diff "):
            in_header = True
        elif line.startswith(("--- ", "+++ ")):
            path = path if line[4:] == "/dev/null" else _unquoted(line[4:])[2:]
        elif line.isalnum():
            if oid:
                yield oid, found
            oid, found = line, []
    if oid:
        yield oid, found


def _readable(text: str) -> str:
    return text if text.isascii() else text.encode(errors="replace").decode()


def _unquoted(name: str) -> str:
    name = name.removesuffix("\t")
    if not name.startswith('"'):
        return name
    escaped = name[1:-1].encode("utf-8", "surrogateescape")
    return decode(codecs.decode(escaped, "unicode_escape").encode("latin-1"))


def _lines(git: Git, args: tuple[str, ...], given: str) -> Iterator[str]:
    command = ["git", *git.options, *_SETTINGS, *args]
    # GIT_DIFF_OPTS would override -U0.
    env = {**environment_without((*git.hidden, "GIT_DIFF_OPTS")), "LC_ALL": "C", **git.env}
    # Files, not pipes: git would stall on one while we wait on another.
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stderr:
        stdin.write(given.encode())
        stdin.seek(0)
        with subprocess.Popen(
            command, cwd=git.top, env=env, stdin=stdin, stdout=subprocess.PIPE, stderr=stderr
        ) as process:
            assert process.stdout is not None
            yield from (decode(line[:-1]) for line in process.stdout)
        if process.returncode:
            stderr.seek(0)
            said = Reply(process.returncode, b"", stderr.read().decode("utf-8", "replace"))
            raise said.error(args[0])
