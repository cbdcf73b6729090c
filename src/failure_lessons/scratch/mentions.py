"""Search the project's code and settings for the names of things that git does not hold."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from failure_lessons.git.process import decode
from failure_lessons.languages.file_kinds import FileKind
from failure_lessons.languages.manifests import MANIFESTS
from failure_lessons.scratch.ignored_files import IgnoredFiles
from failure_lessons.scratch.left_out import LeftOut
from failure_lessons.scratch.named_paths import commands_in
from failure_lessons.scratch.trees import ScratchTrees

# No run of the tests acts on what these files say.
_NEVER_RUN = re.compile(
    r"""
      \.(?:md|rst|adoc|svg|map|patch)$
    | (?:^|/) \.(?:github|gitlab|circleci|buildkite|ci|vscode|devcontainer)/
    | (?:^|/) (?:\.gitlab-ci\.yml | Jenkinsfile | action\.ya?ml | \w*\.\w*ignore)$
    """,
    re.VERBOSE,
)
_LARGEST_SETTINGS = 2**15


class Mention(NamedTuple):
    """A piece of text, and the file that holds it."""

    path: str
    text: str


def find_mentions(trees: ScratchTrees, ignored: IgnoredFiles, pattern: str) -> set[Mention]:
    """Return the matches of a pattern, which must mean the same to `git grep -E` and to Python.

    They are in today's files, in ignored settings such as `.env` or `go.work`, and in the commands.
    """
    found: set[Mention] = set()
    for path, texts in trees.search.matches(trees.today, pattern).items():
        if not _NEVER_RUN.search(path):
            found.update(Mention(path, text) for text in texts)
    for path, text in _settings(trees, ignored):
        for match in re.finditer(pattern, text, re.MULTILINE):
            found.add(Mention(path, match[0]))
    return found


def files_naming(
    trees: ScratchTrees, ignored: IgnoredFiles, left_out: Sequence[LeftOut]
) -> dict[LeftOut, set[str]]:
    """Return, for each thing that is left out, the code, data and ignored settings that name it.

    Tooling does not count, as it names the folders that it writes to or passes over.
    """
    words = {word for each in left_out for word in each.words}
    if not words:
        return {}
    # Git and Python escape a sign in different ways, so each stands for any character.
    names = "|".join(re.sub(r"\W", ".", word) for word in sorted(words))
    pattern = rf"""(^|[^A-Za-z0-9_-])({names})[/\\'"`]|[=/]({names})$"""
    paths_by_text: dict[str, set[str]] = {}
    for path, text in find_mentions(trees, ignored, pattern):
        is_tooling = trees.project.kinds.of(path) is FileKind.OTHER and path not in ignored.files
        if not is_tooling and posixpath.basename(path) not in MANIFESTS:
            paths_by_text.setdefault(text, set()).add(path)
    found: dict[LeftOut, set[str]] = {each: set() for each in left_out}
    for text, paths in paths_by_text.items():
        for each in left_out:
            if any(word in text for word in each.words):
                found[each] |= paths
    return found


def _settings(trees: ScratchTrees, ignored: IgnoredFiles) -> Iterator[tuple[str, str]]:
    """Yield the path and the text of the project's commands, and of its small ignored files."""
    project = trees.project
    yield f"{project.folder}.lessons.toml", "\n".join(commands_in(project.settings))
    for path, stamp in ignored.files.items():
        is_near_the_top = path.removeprefix(project.folder).count("/") <= 1
        file = project.top / path
        if is_near_the_top and stamp.size <= _LARGEST_SETTINGS and not _NEVER_RUN.search(path):
            with suppress(OSError):
                if file.is_file():
                    yield path, decode(file.read_bytes()[:_LARGEST_SETTINGS])
