"""What an agent tells a hook. Any part may be missing or of another type."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from failure_lessons.errors import LessonsError
from failure_lessons.git.repository import Repository


class Call(NamedTuple):
    #: As the agents spell it, such as ``PostToolUse``.
    event: str
    given: Mapping[str, Any]
    repo: Repository
    #: A folder of `repo`: the one that the agent is in, if it is in one.
    directory: Path

    def text(self, key: str) -> str:
        return text_at(self.given, key)

    def tool_input(self, key: str) -> str:
        return text_at(self.given.get("tool_input"), key)

    @property
    def cwd(self) -> str:
        cwd = self.text("cwd")
        return os.path.realpath(cwd) if _is_folder(cwd) else cwd or str(self.directory.resolve())

    @property
    def root(self) -> str:
        """The top of the project as the agent knows it, which differs if it is in a container."""
        return str(self.repo.top) if _is_folder(self.cwd) else self.cwd

    def relative(self, path: str) -> str:
        """With forward slashes, and from the top of the project if it is inside it."""
        full = Path(self.cwd, path)
        for form in (os.path.normpath, os.path.realpath):
            with suppress(ValueError):
                return Path(form(full)).relative_to(self.root).as_posix()
        return full.as_posix()


def text_at(record: object, key: str) -> str:
    value = record.get(key) if isinstance(record, dict) else None
    return value if isinstance(value, str) else ""


def directory_of(given: Mapping[str, Any]) -> Path:
    named = (text_at(given, "cwd"), os.environ.get("CLAUDE_PROJECT_DIR", ""))
    return Path(next(filter(_is_folder, named), "."))


def enclosing(repo: Repository, directory: Path) -> tuple[Repository, Path]:
    """An agent that steps into a submodule or a nested clone still works on its own project."""
    named = os.environ.get("CLAUDE_PROJECT_DIR", "")
    if _is_folder(named) and (project := Path(named).resolve()) in repo.top.parents:
        with suppress(LessonsError):
            if (outer := Repository.containing(project)).common_dir != repo.common_dir:
                return outer, project
    return repo, directory


def _is_folder(path: str) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 (unlike Path.is_dir, it takes any text)
