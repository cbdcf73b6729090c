"""Stage and commit chosen files, so that hooks and signing apply and nothing else is touched."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from contextlib import suppress

from failure_lessons.ansi import strip_ansi
from failure_lessons.git import history, locks, messages
from failure_lessons.git.process import GitError, GitResult, literal
from failure_lessons.git.repository import OUR_COMMIT_VARIABLE, Repository

_ASKS_FOR_SIGN_OFF = re.compile(r"(?i)sign(?:ed)?[-_ ]?off|\bDCO\b|certificate of origin")
_ERROR_LINE = re.compile(
    r"""
      Failed$                 # pre-commit: "ruff: Failed"
    | ^(?:fatal|error):[ ]    # git
    | :\d+:[ ]                # a linter: "page.md:3: line too long"
    """,
    re.VERBOSE,
)
#: Pre-commit fills the gap between a hook's name and its result with dots.
_ROW_OF_DOTS = re.compile(r"\.{4,}")
_IGNORED = "paths are ignored"
_MOST_ERROR_LINES = 3
_LONGEST_CAUSE = 400


def stage(repo: Repository, paths: Sequence[str]) -> None:
    """Stage these paths as they are on disk."""
    deleted, patches, others = [], [], []
    for path in paths:
        if not (repo.top / path).exists():
            deleted.append(path)
        elif path.endswith(".patch"):
            patches.append(path)
        else:
            others.append(path)
    if others:
        _add(repo, others)
    if patches:
        # Many people ignore `*.patch`. Any other ignored path is meant to stay out of history.
        _add(repo, patches, "--force")
    if deleted:
        # `git add` does not see a deletion outside a sparse checkout.
        reply = locks.call(repo, "update-index", "--force-remove", "--", *deleted)
        _require_staged(repo, reply, deleted)


def unstage(repo: Repository, paths: Collection[str]) -> None:
    """Reset these paths in the index to HEAD."""
    staged = _staged_among(repo, paths)
    if not staged:
        # Do not ask for the index's lock, which may be the very thing that stopped the commit.
        return
    reply = locks.call(repo, "reset", "--quiet", "--", *literal(staged))
    if not reply.ok:
        raise GitError(
            f"an interrupted commit cannot be undone: {_cause(reply)}. Fix that and try again."
        )


def commit_only(repo: Repository, paths: Sequence[str], message: str) -> str | None:
    """Commit these paths as they are on disk. Return why git refused, or None if it did not."""
    signs_off = repo.git.answer("config", "--type=bool", "format.signOff") == "true"
    command = ["commit", "--quiet", "--only", "--file=-"]
    if signs_off:
        command.append("--signoff")
    command += ["--", *literal(paths)]
    text = messages.commit_message(message).encode("utf-8", "replace")
    parent = repo.head()
    with messages.preserve_pending(repo):
        reply = locks.call(repo, *command, stdin=text, env={OUR_COMMIT_VARIABLE: str(repo.git_dir)})
    if reply.ok:
        with suppress(GitError):  # the commit is made, whatever becomes of the index
            _update_index(repo, paths, parent)
        return None
    if not signs_off and _may_need_sign_off(repo, reply):
        return f"{_cause(reply)}; to sign off, run `git config format.signOff true`"
    return _cause(reply)


def _add(repo: Repository, paths: Sequence[str], *options: str) -> None:
    """Run `git add`, also for paths outside a sparse checkout."""
    arguments = [*options, "--", *literal(paths)]
    reply = locks.call(repo, "add", *arguments)
    # Older gits have no `--sparse`, so it is passed only when git asks for it.
    if not reply.ok and "sparse-checkout" in reply.stderr:
        reply = locks.call(repo, "add", "--sparse", *arguments)
    _require_staged(repo, reply, paths)


def _require_staged(repo: Repository, reply: GitResult, paths: Sequence[str]) -> None:
    """Raise an error if git refused to stage the paths. It names one that is to blame, if any."""
    if reply.ok:
        return
    if _IGNORED in reply.stderr:
        # Git does not name a tracked file that matches a rule, nor one in an ignored folder.
        named = reply.stderr.splitlines()
        ignored = sorted(repo.ignored(paths))
        blamed = [path for path in ignored if path in named] or ignored
    else:
        blamed = [path for path in paths if path in reply.stderr]
    subject = next(iter(blamed), "the files")
    raise GitError(f"git cannot stage {subject}: {_cause(reply)}")


def _staged_among(repo: Repository, paths: Collection[str]) -> list[str]:
    """Return those of the paths for which the index differs from HEAD."""
    if not paths:
        return []
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=no")
    rows = repo.git.fields("status", *options, "--", *literal(paths))
    # A row is "XY path", where X is the state in the index.
    return [row[3:] for row in rows if row[0] != " "]


def _update_index(repo: Repository, paths: Sequence[str], parent: str | None) -> None:
    """Bring the index up to date with our new commit, but keep what the user has staged.

    Under `git commit --only`, what a hook stages goes into the commit and not into the real index.
    """
    outdated = set(paths)
    if parent is not None:
        committed = {change.path for change in history.changes(repo.git, parent, "HEAD")}
        added_by_hooks = committed - outdated
        if added_by_hooks:
            for change in history.staged_changes(repo.git, parent, {}):
                added_by_hooks -= {change.path, change.old_path}
        outdated |= added_by_hooks
    unstage(repo, outdated)


def _may_need_sign_off(repo: Repository, refusal: GitResult) -> bool:
    """Tell whether a hook asked for a sign-off, or refused us where the last commit has one."""
    if _ASKS_FOR_SIGN_OFF.search(_all_output(refusal)):
        return True
    refused_by_hook = refusal.code == 1  # git's own failures exit with 128
    if not refused_by_hook:
        return False
    last_commit = repo.git.call("cat-file", "commit", "HEAD").stdout
    return b"\nSigned-off-by: " in last_commit


def _cause(reply: GitResult) -> str:
    """Return why git or a hook refused, in a few words."""
    output = strip_ansi(_all_output(reply))
    if reply.code < 0:
        return "git was killed"
    if reply.out_of_space:
        return "the disk is full"
    cannot_write = "Permission denied" in output or "Read-only" in output
    if "index.lock" in output and not cannot_write:
        return "another git process holds index.lock; if none is running, remove that file"
    if _IGNORED in output:
        return "a .gitignore file excludes it"
    lines = _error_lines(output)
    if not lines:
        return "a hook failed and said nothing"
    return "; ".join(lines)[:_LONGEST_CAUSE].rstrip(".")


def _error_lines(output: str) -> list[str]:
    """Return the first few lines that report an error, or else the last line."""
    lines = []
    for line in output.splitlines():
        if line.strip():
            lines.append(_ROW_OF_DOTS.sub(": ", line.strip()))
    errors = [line for line in lines if _ERROR_LINE.search(line)]
    if errors:
        return errors[:_MOST_ERROR_LINES]
    return lines[-1:]


def _all_output(reply: GitResult) -> str:
    return reply.stderr + reply.stdout.decode("utf-8", "replace")
