"""Commit chosen files through real git, so that hooks and signing apply and nothing else moves."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from failure_lessons.git.process import GitError, Reply, literal
from failure_lessons.git.repository import COMMITTING, Repository


def stage(repo: Repository, paths: Sequence[str]) -> None:
    # Many people ignore `*.patch`. Any other ignored path is meant to stay out of history.
    patches = [path for path in paths if path.endswith(".patch")]
    for options, chosen in (((), [p for p in paths if p not in patches]), (("--force",), patches)):
        if chosen:
            reply = repo.git.call("add", *options, "--", *literal(chosen), env=repo.index_env)
            if not reply.ok:
                raise GitError(f"git cannot stage {chosen[0]}: {_cause(reply)}")


def unstage(repo: Repository, paths: Sequence[str]) -> bool:
    return repo.git.call("reset", "--quiet", "--", *literal(paths)).ok


def commit_only(repo: Repository, paths: Sequence[str], message: str) -> str | None:
    """Commit these paths as they are on disk. Returns why git would not, or None."""
    env = {
        COMMITTING: str(repo.git_dir),
        # The hooks are the user's programs, and run in the user's environment.
        "LC_ALL": os.environ.get("LC_ALL", ""),
        "GIT_OPTIONAL_LOCKS": os.environ.get("GIT_OPTIONAL_LOCKS", "1"),
    }
    command = ("commit", "--quiet", "--only", "--file=-", "--", *literal(paths))
    reply = repo.git.call(*command, stdin=message.encode("utf-8", "replace"), env=env)
    return None if reply.ok else _cause(reply)


def _cause(reply: Reply) -> str:
    output = re.sub(r"\x1b\[[0-9;]*m", "", reply.stderr + reply.stdout.decode("utf-8", "replace"))
    lines = [re.sub(r"\.{4,}", ": ", line.strip()) for line in output.splitlines() if line.strip()]
    if "index.lock" in output:
        return "another git process holds index.lock"
    if "paths are ignored" in output:
        return "a .gitignore file excludes it"
    telling = [line for line in lines if re.search(r"Failed$|^(?:fatal|error): |:\d+: ", line)]
    said = "; ".join((telling or lines[-1:])[:3]) or "a hook failed and said nothing"
    return said[:400].rstrip(".")
