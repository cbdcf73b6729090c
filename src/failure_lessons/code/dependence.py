"""Which files a change can reach, judged by the names that files mention.

This errs towards too many. A file depends on every file whose name, or whose package's name, it
mentions anywhere, which covers imports, dynamic imports, subprocesses and data files alike.
"""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Protocol

from failure_lessons.code.outline import has_outline

_WORD = re.compile(rb"[A-Za-z_][\w]*")
_STANDS_FOR_FOLDER = ("__init__", "__main__", "index", "mod")


class Readable(Protocol):
    def paths(self) -> Collection[str]: ...

    def read_all(self, paths: Iterable[str]) -> Mapping[str, bytes]: ...


def affected_by(changed: Iterable[str], files: Readable) -> set[str] | None:
    """The changed files and all that depend on them. None if that cannot be told."""
    pending = list(changed)
    code = [path for path in files.paths() if has_outline(path)]
    users: dict[bytes, set[str]] = defaultdict(set)
    for path, data in files.read_all(code if pending else ()).items():
        for word in set(_WORD.findall(data)):
            users[word].add(path)
    # Code in another language, or data that no code names, may be loaded in any way.
    if any(not has_outline(p) and not users.get(_names(p)[0]) for p in pending):
        return None
    reached: set[str] = set()
    while pending:
        if (path := pending.pop()) not in reached:
            reached.add(path)
            pending += (user for name in _names(path) for user in users.get(name, ()))
            pending += (other for other in code if _shares_scope(path, other))
    return reached


def _names(path: str) -> list[bytes]:
    *folders, file = path.split("/")
    stem = file.partition(".")[0]
    by_folder = stem in _STANDS_FOR_FOLDER or file.endswith(".go") or not has_outline(path)
    names = [stem, *(folders[-1:] if by_folder else ())]
    return [max(_WORD.findall(name.encode()), key=len, default=b"") for name in names]


def _shares_scope(path: str, other: str) -> bool:
    """A fixture file reaches all below it; Go, its package; Rust and a JS entry point, any."""
    folder, name = posixpath.split(path)
    if name == "conftest.py" or name.startswith("setupTests."):
        return other.startswith(folder)
    if name.endswith(".go"):
        return other.endswith(".go") and (not folder or posixpath.dirname(other) == folder)
    if name.startswith("index."):
        return not other.endswith((".py", ".go", ".rs"))
    return name.endswith(".rs") and other.endswith(".rs")
