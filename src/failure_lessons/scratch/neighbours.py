"""Find the files and folders beside the checkout that the project uses, such as `../data`.

The scratch copy gets a copy of each at the same place. What the code does not name so plainly is
found when a run misses it: see `runners/copy_gaps.py`.
"""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

from failure_lessons.scratch.ignored_files import IgnoredFiles, is_environment
from failure_lessons.scratch.mentions import Mention, find_mentions
from failure_lessons.scratch.trees import ScratchTrees

_NAME = r"[A-Za-z0-9_.@+-]*[A-Za-z0-9_]"
_QUOTE = "[\"']"
_STEP_UP = "|".join(
    (
        rf"(\.\./)+{_NAME}",  # ../data
        rf"({_QUOTE}\.\.{_QUOTE} *[,/] *)+{_QUOTE}{_NAME}",  # join("..", "data")
        rf"\.parent(s\[[0-9]\])? */ *{_QUOTE}{_NAME}",  # ROOT.parent / "data"
        rf"dirname\([A-Za-z_.()]*\), *{_QUOTE}{_NAME}",  # join(dirname(ROOT), "data")
    )
)
_SYSTEM_FOLDER = re.compile(r"(?:/private)?/(?:s?bin|dev|etc|lib\w*|proc|run|sys|usr|var/l\w+)\b")


def named_neighbours(
    trees: ScratchTrees, ignored: IgnoredFiles, env: Mapping[str, str]
) -> set[Path]:
    """Return what exists beside the checkout, and the code or a variable names by a step up."""
    project = trees.project
    mentions = find_mentions(trees, ignored, _STEP_UP)
    for value in env.values():
        for match in re.finditer(_STEP_UP, value):
            mentions.add(Mention(project.folder, match[0]))
    if not mentions:
        return set()

    own_names = set(re.split(r"[/.]", "/".join(trees.files().paths())))
    found = set()
    for path, text in mentions:
        name = re.split(r"""[/"']""", text)[-1]
        steps, depth = text.count(".."), path.count("/")
        if steps <= depth and name.partition(".")[0] in own_names:
            continue  # It leads to a file of the project.
        # The steps start at the file's folder or, as tests run further up, at a folder above it.
        for folder in project.top.parents[max(steps - depth - 1, 0) : max(steps, 1)]:
            if may_be_copied(folder / name, project.top):
                found.add(folder / name)
                break
    return found


def may_be_copied(place: Path, top: Path) -> bool:
    """Return whether something beside the checkout at `top` may be copied along with it."""
    # A test of path traversal names `../.ssh`, and has no use for the keys.
    is_hidden_folder = place.name.startswith(".") and os.path.isdir(place)  # noqa: PTH112
    is_beside = place.parent in top.parents and not is_hidden_folder
    return is_beside and is_users_work(place, top) and not is_environment(place)


def is_users_work(place: Path, top: Path) -> bool:
    """Return whether a path exists outside the checkout, and is no folder of general use."""
    if not os.path.lexists(place) or _is_part_of_system(place, top):
        return False
    real = Path(os.path.realpath(place))
    for general in (top, Path.home(), tempfile.gettempdir()):
        if Path(os.path.realpath(general)).is_relative_to(real):
            return False
    return not place.is_relative_to(top)


def _is_part_of_system(place: Path, top: Path) -> bool:
    """Return whether a path is in a system folder, and not in the checkout's own corner of it.

    People keep checkouts in such places as `/usr/src/app` and `/var/lib/jenkins/workspace`.
    """
    system_folder = _SYSTEM_FOLDER.match(place.as_posix())
    if system_folder is None:
        return False
    shared = os.path.commonpath([place, top])
    return len(shared) <= len(system_folder[0])
