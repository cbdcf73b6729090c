"""Note all that is asked of a view of the files, to tell later whether the answers still hold."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from hashlib import blake2b

from failure_lessons.git.files import Files

#: By the kind of question, and then by its path.
Answers = dict[str, dict[str, object]]


class WatchedFiles(Files):
    def __init__(self, beneath: Files) -> None:
        self._beneath = beneath
        self.answers: Answers = {"paths": {}, "under": {}, "exists": {}, "read": {}}

    def paths(self) -> Collection[str]:
        found = self._beneath.paths()
        if not self.answers["paths"]:
            self.answers["paths"][""] = _listing(sorted(found))
        return found

    def under(self, directory: str) -> list[str]:
        found = self._beneath.under(directory)
        self.answers["under"].setdefault(directory, _listing(found))
        return found

    def exists(self, path: str) -> bool:
        found = self._beneath.exists(path)
        self.answers["exists"].setdefault(path, found)
        return found

    def read(self, path: str) -> bytes | None:
        return self.read_all([path]).get(path)

    def read_all(self, paths: Iterable[str]) -> dict[str, bytes]:
        wanted, known = list(paths), self.answers["read"]
        found = self._beneath.read_all(wanted)
        known.update({path: _digest(found.get(path)) for path in wanted if path not in known})
        return found


def still_true(files: Files, answers: Mapping[str, Mapping[str, object]]) -> bool:
    again = WatchedFiles(files)
    for directory in answers["under"]:
        again.under(directory)
    for path in answers["exists"]:
        again.exists(path)
    if answers["paths"]:
        again.paths()
    if any(again.answers[kind] != answers[kind] for kind in ("under", "exists", "paths")):
        return False
    again.read_all(answers["read"])
    return again.answers == answers


def _listing(paths: Iterable[str]) -> bytes | None:
    return _digest("\0".join(paths).encode("utf-8", "surrogateescape"))


def _digest(data: bytes | None) -> bytes | None:
    return None if data is None else blake2b(data, digest_size=16).digest()
