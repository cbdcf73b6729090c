"""Read a long history quickly: first what each commit touched, then the lines that it changed."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from failure_lessons import limits
from failure_lessons.git.history import Commit
from failure_lessons.git.process import Git, decode, encode

#: The fields of a commit, in the order in which `_read_record` takes them.
_PLACEHOLDERS = ("%H", "%P", "%s", "%b", "%h", "%p", "%ae", "%at", "%as")
# Larger files are generated or data. Git takes them for binary, and does not compare them.
_DIFF_SETTINGS = ("-c", "core.bigFileThreshold=1m", "-c", "core.quotePath=false")
#: The diffs of a whole history may not fit in memory, so git is asked for this many at a time.
_COMMITS_PER_CALL = 100
#: A hash, and the line's old and new numbers. The line itself follows, after a tab.
_BLAMED_LINE = re.compile(r"(?m)^([0-9a-f]{40,64}) \d+ \d+")


@dataclass(frozen=True, eq=False)
class LogEntry:
    """A commit in the log, with its author and the paths that it touched."""

    commit: Commit
    #: Its own and its first parent's hash, as short as git would show them.
    short: str
    short_parent: str
    #: The author's e-mail address, and the author date in seconds and as YYYY-MM-DD.
    author: str
    time: int
    day: str
    #: Empty for a merge.
    paths: list[str]


@dataclass(frozen=True)
class LogHunk:
    """Neighbouring lines that a commit changed in one file, without any context."""

    path: str
    #: The line that git takes for the start of the enclosing definition.
    heading: str
    removed: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)
    #: In the old file, the number of the first removed line, or of the one before the new ones.
    line: int = 0


def records(git: Git, *selection: str) -> list[LogEntry]:
    """Return the commits that `git log` selects, newest first, and none before its children."""
    layout = "--format=%x00" + "%x00".join(_PLACEHOLDERS)
    options = ("--date-order", "-z", "--name-only")
    plain = ("--no-show-signature", "--no-color", "--no-renames", "--encoding=UTF-8")
    fields = iter(git.fields("log", *options, *plain, layout, *selection, "--"))
    found: list[LogEntry] = []
    for text in fields:
        if not text:  # no path is empty, so an empty field starts a commit
            found.append(_read_record(islice(fields, len(_PLACEHOLDERS))))
            continue
        paths = found[-1].paths
        if not paths:
            text = text.removeprefix("\n")  # git ends a commit's own fields with a line end
        paths.append(text)
    return found


def records_of(git: Git, commits: Sequence[Commit]) -> list[LogEntry]:
    """Return the records of these commits, in the same order."""
    found = []
    for start in range(0, len(commits), _COMMITS_PER_CALL):
        batch = commits[start : start + _COMMITS_PER_CALL]
        listed = records(git, "--no-walk", *(commit.oid for commit in batch))
        by_hash = {record.commit.oid: record for record in listed}
        found += [replace(by_hash[commit.oid], commit=commit) for commit in batch]
    return found


def blame(git: Git, start: str, commit: str, path: str) -> list[str]:
    """Return the hash of the commit that wrote each line of a file, looking back to `start`.

    The list is empty if the file is not in `commit`, or is too large to be code.
    """
    size = git.answer("cat-file", "-s", f"{commit}:{path}")
    if size is None or not limits.CODE.allows(int(size)):
        return []
    plain = ("--porcelain", "--no-textconv", "--no-ignore-revs-file")
    reply = git.call("blame", *plain, f"{start}..{commit}", "--", path)
    return _BLAMED_LINE.findall(decode(reply.stdout))


def hunks(git: Git, oids: Iterable[str]) -> Iterator[tuple[str, list[LogHunk]]]:
    """Yield the hash and the hunks of each of these commits."""
    git = git._replace(options=(*git.options, *_DIFF_SETTINGS))
    options = ("--stdin", "-r", "-p", "-U0", "-M", "--always", "--ignore-submodules")
    no_context = {"GIT_DIFF_OPTS": ""}  # the user's value would override -U0
    remaining = iter(oids)
    while batch := list(islice(remaining, _COMMITS_PER_CALL)):
        request = encode("\n".join(batch) + "\n")
        yield from _read_diffs(git.run("diff-tree", *options, stdin=request, env=no_context))


def _read_record(fields: Iterable[str]) -> LogEntry:
    """Build a record, as yet without paths, from the values of `_PLACEHOLDERS`."""
    oid, parents, subject, body, short, short_parents, author, time, day = map(_printable, fields)
    seconds = 0
    if time.isdecimal():  # a commit's date can be broken
        seconds = int(time)
    return LogEntry(
        commit=Commit(oid, tuple(parents.split()), subject, body.strip()),
        short=short,
        short_parent=short_parents.partition(" ")[0],
        author=author,
        time=seconds,
        day=day,
        paths=[],
    )


def _read_diffs(output: bytes) -> list[tuple[str, list[LogHunk]]]:
    """Read the output of `git diff-tree --stdin -U0`: each commit's hash, and then its diff."""
    diffs: list[tuple[str, list[LogHunk]]] = []
    commit_hunks: list[LogHunk] = []
    path = ""
    # Only its place tells the header "--- a/file" from a removed line that starts with "-- ".
    in_file_header = False
    for line in decode(output).split("\n"):
        if line.startswith("+") and not in_file_header:
            commit_hunks[-1].added.append(line[1:])
        elif line.startswith("-") and not in_file_header:
            commit_hunks[-1].removed.append(line[1:])
        elif line.startswith("@"):
            in_file_header = False
            heading = line.partition(" @@")[2].strip()
            old_start = line.split()[1].partition(",")[0]  # "@@ -12,3 +12 @@"
            commit_hunks.append(LogHunk(path, heading, line=-int(old_start)))
        elif line.startswith("diff "):
            in_file_header = True
        elif line.startswith(("--- ", "+++ ")):
            name = line[4:]
            if name != "/dev/null":
                path = _path_in_header(name)
        elif line.isalnum():
            commit_hunks = []
            diffs.append((line, commit_hunks))
    return diffs


def _path_in_header(name: str) -> str:
    """Return the path that a diff writes as `a/path`, or in quotes with the escapes of C."""
    name = name.removesuffix("\t")  # git adds a tab to a name that holds a space
    if name.startswith('"'):
        unescaped = codecs.decode(encode(name[1:-1]), "unicode_escape")
        name = decode(unescaped.encode("latin-1"))  # that codec gives one character for each byte
    return name.partition("/")[2]


def _printable(text: str) -> str:
    """Replace each byte that was not UTF-8 with a question mark."""
    return text.encode(errors="replace").decode()
