"""Install our commit hook and merge driver in one clone, beside whatever is there."""

from __future__ import annotations

import re
import shlex
import shutil
import stat
import sys
from pathlib import Path

from failure_lessons.errors import LessonsError
from failure_lessons.git.atomic import write_file
from failure_lessons.git.process import Git, decode, encode
from failure_lessons.git.repository import Repository

_MARK = b"# failure-lessons"
_SHELL = re.compile(rb"#![^\n]*[/ ](?:ba|da|z|k)?sh\b[^\n]*\n")
_KEPT = "pre-commit.before-lessons"
_GATES = ("check --staged --quiet", "guard")


def _program(local: bool) -> str:
    """Our own interpreter where only this machine reads it. -P keeps the project off the path."""
    if not local:
        return "lessons"
    return f"{shlex.quote(Path(sys.executable).as_posix())} -P -m failure_lessons"


def install_hook(repo: Repository, folder: str) -> Path:
    hook = repo.top / repo.git.text("rev-parse", "--git-path", "hooks") / "pre-commit"
    place = hook.parent.resolve()
    local = place.is_relative_to(repo.common_dir) or not place.is_relative_to(repo.top)
    where = f" -C {shlex.quote(folder)}" if folder and place.is_relative_to(repo.top) else ""
    gates = " && ".join(f"{_program(local)}{where} {gate}" for gate in _GATES)
    line = encode(f"{gates} || exit $?  ") + _MARK + b"\n"
    old = hook.read_bytes() if hook.exists() else b"#!/bin/sh\n"
    active = not hook.exists() or hook.stat().st_mode & stat.S_IXUSR or sys.platform == "win32"
    if _MARK in old:
        new = re.sub(rb"(?m)^.*" + _MARK + rb"\n", lambda _: line, old)
    elif (first := _SHELL.match(old)) and active and not hook.is_symlink():
        # At the top, as the rest may end in `exec` or `exit`.
        new = old[: first.end()] + line + old[first.end() :]
    else:
        kept = hook.with_name(_KEPT)
        if kept.exists() and kept.read_bytes() != old:
            raise LessonsError(f"both pre-commit and {_KEPT} are in git's hooks. Merge the two.")
        _keep(hook, kept)
        chain = f'kept="$(dirname "$0")/{_KEPT}"\nif [ -x "$kept" ]; then exec "$kept" "$@"; fi\n'
        new = b"#!/bin/sh\n" + line + chain.encode()
    mode = stat.S_IMODE(hook.stat().st_mode) if hook.exists() else 0o644
    # A link that already leads to our line is followed; any other has been kept, and is replaced.
    write_file(hook.resolve() if _MARK in old else hook, new, mode=mode | 0o111)
    return hook


def _keep(hook: Path, kept: Path) -> None:
    """A copy, so that the user's hook stays in force until ours takes its place."""
    if hook.is_symlink():
        kept.unlink(missing_ok=True)
        shutil.copy2(hook, kept, follow_symlinks=False)
    else:
        write_file(kept, hook.read_bytes(), mode=stat.S_IMODE(hook.stat().st_mode))


def install_merge_driver(repo: Repository, directory: str) -> None:
    driver = f"{_program(local=True)} merge-driver %O %A %B %P"
    repo.git.run("config", "--local", "merge.lessons.name", "failure lessons")
    repo.git.run("config", "--local", "merge.lessons.driver", driver)
    attributes = repo.common_dir / "info" / "attributes"
    pattern = re.sub(r"[*?\[\\\"]", "?", directory).replace(" ", "[[:space:]]")
    line = f"/{pattern}/**/*.md merge=lessons"
    old = decode(attributes.read_bytes()) if attributes.exists() else ""
    if line not in old.splitlines():
        write_file(attributes.resolve(), encode(old + "\n" * (old[-1:] not in "\n") + line + "\n"))


def merge_files(ours: Path, base: Path, theirs: Path) -> tuple[bytes, bool]:
    """Git's own merge of three files, and whether it is free of conflicts."""
    labels = ("-L", "ours", "-L", "base", "-L", "theirs")
    git = Git(Path.cwd(), options=("-c", "merge.conflictStyle=merge"))
    reply = git.call("merge-file", "-p", *labels, str(ours), str(base), str(theirs))
    return (reply.stdout, reply.ok) if reply.code < 128 else (ours.read_bytes(), False)
