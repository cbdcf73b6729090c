"""Notice when JavaScript tests load a copy of the code in which the fix is still in place.

While files are watched, `injected/lessons_watch.cjs` logs each script that Node compiles.
"""

from __future__ import annotations

import posixpath
import re
from pathlib import Path

from failure_lessons.paths import path_inside
from failure_lessons.runners.contract import Job
from failure_lessons.runners.javascript.commands import preload_variables
from failure_lessons.runners.javascript.failures import script_path
from failure_lessons.runners.output import has_content, read_log
from failure_lessons.runners.results import stem_of

_LOG = "scripts"
_OUTPUT_FOLDER = re.compile(r"(?:^|/)(?:dist|build|lib|out)/")


def watch_variables(job: Job, watcher: Path) -> dict[str, str]:
    """Return the variables that load the `watcher` script into every Node process of a run."""
    return {**preload_variables(job, watcher), "LESSONS_SCRIPT_LOG": str(job.temp / _LOG)}


def find_escape(job: Job, injected: Path) -> str | None:
    """Return how the run got round a reverted file, if it did. Our scripts are in `injected`."""
    checkout = job.host.top.resolve()
    scripts = set(map(script_path, read_log(job.temp / _LOG)))
    for file in sorted(scripts):
        if not file.is_absolute() or file.parent == injected:
            continue
        if in_copy := _source_path(job.root, file):
            if source := _removed_source_of(in_copy, job):
                return f"the tests read {in_copy}, which is left from a build of {source}"
            continue
        if path := _source_path(checkout, file):
            return f"the tests read {path} from outside the scratch copy"
        for path, fixed_content in job.watched.items():
            has_same_name = file.name == posixpath.basename(path)
            if has_same_name and has_content(file, fixed_content):
                return f"the tests read an installed copy of {path}"
    return None


def _removed_source_of(path: str, job: Job) -> str | None:
    """Return the file that a script was built from, if the revert removed that file."""
    if not _OUTPUT_FOLDER.search(path):
        return None
    for source in job.watched:
        if _module_name(source) == _module_name(path) and not (job.root / source).exists():
            return source
    return None


def _module_name(path: str) -> str:
    """Return ``cart`` for ``src/cart.ts``, and for ``dist/cart/index.js``."""
    return stem_of(re.sub(r"/index\.\w+$", "", path))


def _source_path(root: Path, file: Path) -> str | None:
    """Return a file's path under `root`; None if it is elsewhere, or in an installed package."""
    path = path_inside(root, file)
    if path is None or "node_modules" in path.split("/"):
        return None
    return path
