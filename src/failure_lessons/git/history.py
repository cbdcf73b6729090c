"""Look up commits, and the differences between them.

Where git has a plumbing command for the job we use that, since no user setting changes its output.
`git log` is given an option against each setting that would.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from failure_lessons.git.files import TreeEntry
from failure_lessons.git.process import Git, decode, encode, literal

_HASH = re.compile(r"[0-9a-f]{7,64}")
_LAYOUT = "--format=%H%x00%P%x00%s%x00%b%x00"
_FULL_HASH = re.compile(r"[0-9a-f]{40,64}")
#: The mode that a raw diff shows for the side on which a file does not exist.
_ABSENT = "000000"
_PLAIN_SEARCH = ("--no-show-signature", "--no-textconv", "--format=%H")


@dataclass(frozen=True)
class Commit:
    """A commit's hash, parents and message."""

    oid: str
    parents: tuple[str, ...]
    subject: str
    body: str

    @property
    def short(self) -> str:
        """The hash as we show and store it."""
        return abbreviate(self.oid)


@dataclass(frozen=True)
class FileChange:
    """One path that differs between two trees. The side on which it is absent is None."""

    path: str
    old: TreeEntry | None
    new: TreeEntry | None
    #: The same as `path`, unless the file was renamed.
    old_path: str


@dataclass(frozen=True)
class DirectoryCommit:
    """A commit, with what it changed in one directory."""

    oid: str
    day: str
    author: str
    subject: str
    changes: tuple[FileChange, ...]


def abbreviate(oid: str) -> str:
    """Shorten a hash to a fixed length, so that it reads the same in every clone."""
    return oid[:12]


def resolve(git: Git, revision: str) -> str | None:
    """Return the hash of the commit that a user's `revision` names, or None."""
    if revision.startswith("-") or "\0" in revision:
        return None  # git would take it for an option, or could not be given it at all
    name: str | None = revision
    if not _HASH.fullmatch(revision):
        # This is a step of its own, as `:/some words` would swallow the suffix that is added below.
        name = git.answer("rev-parse", "--verify", "--quiet", revision)
    if name is None or name.startswith("^"):
        return None
    return git.answer("rev-parse", "--verify", "--quiet", name + "^{commit}")


def tree_of(git: Git, commit: str) -> str:
    """Return the hash of a commit's tree."""
    return git.text("rev-parse", commit + "^{tree}")


def is_ancestor(git: Git, older: str, newer: str) -> bool:
    """Tell whether `older` is in the history of `newer`, or is that commit itself."""
    return git.call("merge-base", "--is-ancestor", older, newer).ok


def ancestors_among(git: Git, candidates: Collection[str], newer: str) -> set[str]:
    """Return those of some full hashes for which `is_ancestor` holds, with one call of git."""
    if not candidates:
        return set()
    request = "".join(f"{oid}\n" for oid in (*candidates, f"^{newer}"))
    beyond_newer = git.text("rev-list", "--stdin", stdin=encode(request)).split()
    return set(candidates).difference(beyond_newer)


def merge_base(git: Git, one: str, other: str) -> str | None:
    """Return the best common ancestor of two commits, or None if they have none."""
    return git.answer("merge-base", one, other)


def is_shallow(git: Git) -> bool:
    """Tell whether this clone lacks the older part of its history."""
    return git.text("rev-parse", "--is-shallow-repository") == "true"


def commits(git: Git, *selection: str, paths: Iterable[str] = ()) -> list[Commit]:
    """Return the commits that `git rev-list` selects, oldest first."""
    options = ["--reverse", "--encoding=UTF-8"]
    is_one_commit = len(selection) == 2 and selection[0] == "-n1" and not paths
    if not (is_one_commit and _FULL_HASH.fullmatch(selection[1])):
        options.append("--topo-order")  # For this, git walks the whole history.
    return _read_commits(git.run("rev-list", *options, _LAYOUT, *selection, "--", *literal(paths)))


def commits_named(git: Git, names: Iterable[str]) -> dict[str, Commit]:
    """Return the commit of each name that is the start of one's hash. Other names are left out."""
    hashes = set(filter(_HASH.fullmatch, names))
    if not hashes:
        return {}
    options = ("--no-walk", "--ignore-missing", "--encoding=UTF-8", _LAYOUT, "--stdin")
    reply = git.call("rev-list", *options, stdin=encode("\n".join(hashes) + "\n"))
    if not reply.ok:
        return {}
    lengths = set(map(len, hashes))
    by_start: dict[str, list[Commit]] = {}
    for commit in _read_commits(reply.stdout):
        for length in lengths:
            by_start.setdefault(commit.oid[:length], []).append(commit)
    return {name: by_start[name][0] for name in hashes if len(by_start.get(name, ())) == 1}


def _read_commits(output: bytes) -> list[Commit]:
    """Read what `git rev-list` prints in `_LAYOUT`."""
    fields = output.decode("utf-8", "replace").split("\0")[:-1]
    found = []
    for start in range(0, len(fields), 4):
        header, parents, subject, body = fields[start : start + 4]
        oid = header.split()[-1]  # rev-list prints "commit <hash>" before our layout
        found.append(Commit(oid, tuple(parents.split()), subject, body.strip()))
    return found


def first_to_mention(git: Git, head: str, path: str, word: str) -> Commit | None:
    """Return the commit that put `word` into a file, or with no word, that added the file.

    Renames are followed.
    """
    if word:
        search = f"-S{word}"
    else:
        search = "--diff-filter=A"
    output = git.text("log", "--follow", *_PLAIN_SEARCH, search, head, "--", *literal([path]))
    if not output:
        return None
    oldest = output.split()[-1]
    return commits(git, "-n1", oldest)[0]


def last_to_change(git: Git, paths: Iterable[str], word: str) -> list[str]:
    """Return the last three commits that added `word` to these files or removed it.

    With no word, return those that deleted one of the files.
    """
    if word:
        search = f"-S{word}"
    else:
        search = "--diff-filter=D"
    options = ("-n3", "--min-parents=1", "--no-renames", *_PLAIN_SEARCH)
    return git.text("log", *options, search, "HEAD", "--", *literal(paths)).split()


def names_of(git: Git, path: str) -> list[str]:
    """Return the names that a file of HEAD has had, as far as git can follow its renames."""
    options = ("--follow", "--name-only", "-z", "--format=", "--no-show-signature")
    return git.fields("log", *options, "HEAD", "--", *literal([path]))


def changes_under(git: Git, directory: str) -> list[DirectoryCommit]:
    """Return the commits that changed a directory, newest first. Merges are left out."""
    options = ("--raw", "-z", "--no-abbrev", "--no-renames", "--root", "--no-merges")
    plain = ("--no-show-signature", "--no-follow", "--no-color", "--encoding=UTF-8")
    layout = "--format=%x01%H%x00%as%x00%aN%x00%s"
    output = git.run("log", *options, *plain, layout, "HEAD", "--", *literal([directory]))
    found = []
    # A field that starts with \x01 is the first of a commit.
    for record in re.split(r"(?:^|\0)\x01", decode(output))[1:]:
        oid, day, author, subject, *diff = record.split("\0")
        raw_fields = [field.lstrip("\n") for field in diff if field]
        found.append(DirectoryCommit(oid, day, author, subject, tuple(_read_raw_diff(raw_fields))))
    return found


def changes(git: Git, old: str, new: str, *, renames: bool = False) -> list[FileChange]:
    """Return the paths that differ between two trees or commits."""
    options = ["--no-renames"]
    if renames:
        options = ["-M", "-l2000"]
    command = ("diff-tree", "-r", "-z", "--raw", "--ignore-submodules=none", *options, old, new)
    if not (_FULL_HASH.fullmatch(old) and _FULL_HASH.fullmatch(new)):
        return _read_raw_diff(git.fields(*command))
    return list(_lasting_changes(git.top, tuple(git.env.items()), git.options, command))


@lru_cache(maxsize=32)
def _lasting_changes(
    top: Path, env: tuple[tuple[str, str], ...], options: tuple[str, ...], command: tuple[str, ...]
) -> list[FileChange]:
    """Compare two hashes only once. Each step of a proof asks about the same two trees."""
    return _read_raw_diff(Git(top, dict(env), options).fields(*command))


def staged_changes(git: Git, head: str, env: dict[str, str]) -> list[FileChange]:
    """Return the paths that differ between a commit and the index. Renames are detected."""
    fields = git.fields("diff-index", "--cached", "-z", "--raw", "-M", head, env=env)
    return _read_raw_diff(fields)


def patch_id(git: Git, diff: bytes) -> str:
    """Return an ID for a patch that stays the same when it is rebased or cherry-picked."""
    return git.text("patch-id", "--stable", stdin=diff).partition(" ")[0]


def _read_raw_diff(fields: list[str]) -> list[FileChange]:
    """Read the output of ``--raw -z``.

    Each change is a field such as ":100644 100644 <oid> <oid> M", and then its path. A rename has
    the status "R" with a score, and two paths.
    """
    found = []
    remaining = iter(fields)
    for summary in remaining:
        old_mode, new_mode, old_oid, new_oid, status = summary.removeprefix(":").split()
        old_path = next(remaining)
        path = old_path
        if status.startswith("R"):
            path = next(remaining)
        found.append(
            FileChange(path, _entry(old_mode, old_oid), _entry(new_mode, new_oid), old_path)
        )
    return found


def _entry(mode: str, oid: str) -> TreeEntry | None:
    if mode == _ABSENT:
        return None
    return TreeEntry(mode, oid)
