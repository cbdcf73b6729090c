"""Notice when Python tests use a copy of the code in which the fix is still in place.

While files are watched, `injected/sitecustomize.py` logs two kinds of line:

    open /home/ann/project/stats.py     a file with the name of a watched one was opened
    spawn python3                       a Python was started that will not load our redirection
"""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

from failure_lessons.paths import path_inside
from failure_lessons.runners.contract import Job
from failure_lessons.runners.output import has_content, read_log
from failure_lessons.runners.results import stem_of

_LOG = "watched"


def watch_variables(job: Job) -> dict[str, str]:
    """Return the variables that make every Python process of a run write to the log."""
    stems = "/".join(map(stem_of, job.watched))
    return {"LESSONS_WATCH": stems, "LESSONS_WATCH_LOG": str(job.temp / _LOG)}


def find_escape(job: Job) -> str | None:
    """Return how the run may have got round a reverted file, or None if it did not."""
    opened = set()
    spawned = []
    for line in read_log(job.temp / _LOG):
        action, _, subject = line.partition(" ")
        if action == "open":
            opened.add(_source_of(Path(subject)))
        elif action == "spawn":
            spawned.append(subject)
    for path in job.watched:
        if _was_read_elsewhere(path, opened, job):
            return f"the tests read {path} from outside the scratch copy"
    if spawned:
        return f"the tests start `{spawned[0]}` without PYTHONPATH, so it may load the fix"
    return None


def _was_read_elsewhere(path: str, opened: Collection[Path], job: Job) -> bool:
    """Return whether one of the opened files is another copy of a watched one."""
    fixed_content = job.watched[path]
    own_copy_was_read = job.root / path in opened
    for file in opened:
        if file.name != Path(path).name or _is_in_copied_tree(file, job) or not file.is_file():
            continue
        is_in_same_package = file.parts[-2:] == Path(path).parts[-2:]
        if is_in_same_package and not own_copy_was_read:
            return True
        if file == job.host.top / path:
            return True
        if fixed_content and has_content(file, fixed_content):
            return True
    return False


def _is_in_copied_tree(file: Path, job: Job) -> bool:
    """Return whether a file is in the scratch directory, and not installed in an environment."""
    path = path_inside(job.root.parent, file)
    return path is not None and "site-packages" not in path.split("/")


def _source_of(file: Path) -> Path:
    """Return the source of a bytecode file. Any other file is its own source."""
    if file.parent.name == "__pycache__":
        return file.parent.parent / f"{stem_of(file.name)}.py"
    return file
