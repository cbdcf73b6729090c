"""Commit chosen files through real git, so that hooks and signing apply and nothing else moves."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Sequence

from failure_lessons.git import locks
from failure_lessons.git.process import GitError, Reply, literal
from failure_lessons.git.repository import COMMITTING, Repository


def stage(repo: Repository, paths: Sequence[str]) -> None:
    # Many people ignore `*.patch`. Any other ignored path is meant to stay out of history.
    gone = [path for path in paths if not (repo.top / path).exists()]
    patches = [path for path in paths if path.endswith(".patch") and path not in gone]
    others = [path for path in paths if path not in (*gone, *patches)]
    for options, chosen in (((), others), (("--force",), patches)):
        if chosen:
            reply = locks.call(repo, "add", *options, "--", *literal(chosen))
            if not reply.ok and "sparse-checkout" in reply.stderr:  # older gits have no such flag
                reply = locks.call(repo, "add", "--sparse", *options, "--", *literal(chosen))
            _require(reply, f"stage {chosen[0]}")
    if gone:  # `git add` sees no removal outside a sparse checkout
        _require(
            locks.call(repo, "update-index", "--force-remove", "--", *gone), f"stage {gone[0]}"
        )


def unstage(repo: Repository, paths: Collection[str]) -> None:
    """With nothing staged, no lock is needed: it may be the very thing that stopped us."""
    status = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--")
    entries = repo.git.fields(*status, *literal(paths)) if paths else ()
    if staged := [entry[3:] for entry in entries if entry[0] != " "]:
        reply = locks.call(repo, "reset", "--quiet", "--", *literal(staged))
        if not reply.ok:
            raise GitError(
                f"an interrupted commit cannot be taken back: {_cause(reply)}. "
                "Mend that and try again."
            )


def _require(reply: Reply, job: str) -> None:
    if not reply.ok:
        raise GitError(f"git cannot {job}: {_cause(reply)}")


def commit_only(repo: Repository, paths: Sequence[str], message: str) -> str | None:
    """Commit these paths as they are on disk. Returns why git would not, or None."""
    env = {
        COMMITTING: str(repo.git_dir),
        # The hooks are the user's programs, and run in the user's environment.
        "LC_ALL": os.environ.get("LC_ALL", ""),
        "GIT_OPTIONAL_LOCKS": os.environ.get("GIT_OPTIONAL_LOCKS", "1"),
    }
    command = ("commit", "--quiet", "--only", "--file=-", "--", *literal(paths))
    reply = locks.call(repo, *command, stdin=message.encode("utf-8", "replace"), env=env)
    return None if reply.ok else _cause(reply)


def _cause(reply: Reply) -> str:
    output = re.sub(r"\x1b\[[0-9;]*m", "", reply.stderr + reply.stdout.decode("utf-8", "replace"))
    lines = [re.sub(r"\.{4,}", ": ", line.strip()) for line in output.splitlines() if line.strip()]
    if reply.code < 0:
        return "git was killed"
    if reply.out_of_space:
        return "the disk is full"
    if "index.lock" in output and not re.search("Permission denied|Read-only", output):
        return "another git process holds index.lock; if none is running, remove that file"
    if "paths are ignored" in output:
        return "a .gitignore file excludes it"
    telling = [line for line in lines if re.search(r"Failed$|^(?:fatal|error): |:\d+: ", line)]
    said = "; ".join((telling or lines[-1:])[:3]) or "a hook failed and said nothing"
    return said[:400].rstrip(".")
