"""Commits and the differences between them, through plumbing that no user setting can restyle."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from failure_lessons.git.files import Entry
from failure_lessons.git.process import Git, decode, literal


@dataclass(frozen=True)
class Commit:
    oid: str
    parents: tuple[str, ...]
    subject: str
    body: str

    @property
    def short(self) -> str:
        return abbreviate(self.oid)


@dataclass(frozen=True)
class Change:
    """One path that differs between two trees. An absent side is None."""

    path: str
    old: Entry | None
    new: Entry | None
    old_path: str


@dataclass(frozen=True)
class Logged:
    oid: str
    day: str
    author: str
    subject: str
    changes: tuple[Change, ...]


def abbreviate(oid: str) -> str:
    return oid[:12]


def resolve(git: Git, revision: str) -> str | None:
    """The commit that `revision` names. Text that looks like an option names nothing."""
    if revision.startswith("-") or "\0" in revision:
        return None
    is_hash = re.fullmatch(r"[0-9a-f]{7,64}", revision)
    named = revision if is_hash else git.answer("rev-parse", "--verify", "--quiet", revision)
    if named is None or named.startswith("^"):
        return None
    return git.answer("rev-parse", "--verify", "--quiet", named + "^{commit}")


def tree_of(git: Git, commit: str) -> str:
    return git.text("rev-parse", commit + "^{tree}")


def is_ancestor(git: Git, older: str, newer: str) -> bool:
    return git.call("merge-base", "--is-ancestor", older, newer).ok


def merge_base(git: Git, one: str, other: str) -> str | None:
    return git.answer("merge-base", one, other)


def is_shallow(git: Git) -> bool:
    return git.text("rev-parse", "--is-shallow-repository") == "true"


def commits(git: Git, *selection: str, paths: Iterable[str] = ()) -> list[Commit]:
    """The commits that `git rev-list` selects, oldest first."""
    output = git.run(
        "rev-list",
        "--reverse",
        "--topo-order",
        "--encoding=UTF-8",
        "--format=%H%x00%P%x00%s%x00%b%x00",
        *selection,
        "--",
        *literal(paths),
    )
    parts = output.decode("utf-8", "replace").split("\0")
    return [
        Commit(
            parts[i].split()[-1], tuple(parts[i + 1].split()), parts[i + 2], parts[i + 3].strip()
        )
        for i in range(0, len(parts) - 1, 4)
    ]


def first_to_mention(git: Git, head: str, path: str, word: str) -> Commit | None:
    """The commit that put `word` into a file, or that added the file. Renames are followed."""
    search = [f"-S{word}"] if word else ["--diff-filter=A"]
    options = ("--follow", "--no-show-signature", "--no-textconv", "--format=%H")
    oids = git.text("log", *options, *search, head, "--", *literal([path])).split()
    return commits(git, "-n1", oids[-1])[0] if oids else None


def last_to_change(git: Git, paths: Iterable[str], word: str) -> list[str]:
    """The last few commits to change how often `word` is in these files, or else to delete one."""
    search = f"-S{word}" if word else "--diff-filter=D"
    options = ("-n3", "--min-parents=1", "--no-renames", "--no-show-signature", "--no-textconv")
    return git.text("log", *options, "--format=%H", search, "HEAD", "--", *literal(paths)).split()


def changes_under(git: Git, directory: str) -> list[Logged]:
    """The commits that changed a directory, newest first. Merges only repeat them."""
    options = ("--raw", "-z", "--no-abbrev", "--no-renames", "--root", "--no-merges")
    plain = ("--no-show-signature", "--no-follow", "--no-color", "--encoding=UTF-8")
    shape = "--format=%x01%H%x00%as%x00%aN%x00%s"
    output = decode(git.run("log", *options, *plain, shape, "HEAD", "--", *literal([directory])))
    found = []
    for record in re.split(r"(?:^|\0)\x01", output)[1:]:
        oid, day, author, subject, *rest = record.split("\0")
        rows = [field.lstrip("\n") for field in rest if field]
        found.append(Logged(oid, day, author, subject, tuple(_read_raw(rows))))
    return found


def changes(git: Git, old: str, new: str, *, renames: bool = False) -> list[Change]:
    mode = ("-M", "-l2000") if renames else ("--no-renames",)
    return _read_raw(git.fields("diff-tree", "-r", "-z", "--raw", *mode, old, new))


def staged_changes(git: Git, head: str, env: dict[str, str]) -> list[Change]:
    return _read_raw(git.fields("diff-index", "--cached", "-z", "--raw", "-M", head, env=env))


def patch(git: Git, old: str, new: str, paths: Iterable[str] = (), *, context: int = 3) -> bytes:
    options = ("-p", "--binary", "--full-index", "--no-renames", f"-U{context}")
    return git.run("diff-tree", "-r", *options, old, new, "--", *literal(paths))


def line_counts(git: Git, old: str, new: str) -> dict[str, tuple[int, int]]:
    """Lines added and removed, by path. A binary file counts as none."""
    counts = {}
    for row in git.fields("diff-tree", "-r", "-z", "--numstat", "--no-renames", old, new):
        added, removed, path = row.split("\t", 2)
        counts[path] = (0, 0) if added == "-" else (int(added), int(removed))
    return counts


def patch_id(git: Git, diff: bytes) -> str:
    return decode(git.run("patch-id", "--stable", stdin=diff)).partition(" ")[0]


def _read_raw(fields: list[str]) -> list[Change]:
    found, rest = [], iter(fields)
    for row in rest:
        old_mode, new_mode, old_oid, new_oid, status = row[1:].split()
        old_path = next(rest)
        path = next(rest) if status.startswith("R") else old_path
        old = Entry(old_mode, old_oid) if int(old_mode) else None
        new = Entry(new_mode, new_oid) if int(new_mode) else None
        found.append(Change(path, old, new, old_path))
    return found
