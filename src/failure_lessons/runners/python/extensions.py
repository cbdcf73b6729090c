"""Build a project's compiled extensions again when the scratch copy has other sources for them.

`setup.py build_ext --inplace` and `pip install -e` leave an ignored `.so` beside the code. The copy
gets that file as it is, with the fix compiled in.
"""

from __future__ import annotations

import filecmp
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from failure_lessons.runners.contract import Job
from failure_lessons.runners.results import Failure, Stage, stem_of
from failure_lessons.runners.toolchain import with_time_to_build

_DECLARES_EXTENSIONS = re.compile(rb"ext[_-]modules|cythonize|mypycify|cffi_modules")
_BINARIES = (".so", ".pyd")
_SOURCES = (".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".pyx", ".pxd", ".pxi")
_BUILD = ("build_ext", "--inplace", "--force")
_TOOL_IS_MISSING = re.compile(
    r"No module named '(?:setuptools|Cython|numpy|pybind11|cffi|mypyc)|Python\.h: No such file"
    r"|command '.*' failed: No such file"
)


def rebuild_extensions(job: Job, python: str, env: Mapping[str, str]) -> Failure | None:
    """Build the extensions if their sources differ from the checkout's, and return how that failed.

    Without the tools for it the old build stays, which the controls of a proof then notice.
    """
    if job.host.settings.build or not _declares_extensions(job.cwd):
        return None
    changed = _changed_sources(job)
    if not changed:
        return None
    for file in changed:
        file.touch()  # Cython goes by the time, whatever `--force` says.
    script = ["setup.py"]
    if not (job.cwd / "setup.py").is_file():
        script = ["-c", "import setuptools; setuptools.setup()"]
    # Setuptools would download what `setup_requires` lists.
    offline = {**env, "PIP_NO_INDEX": "1"}
    finished = with_time_to_build(job).execute(python, *script, *_BUILD, env=offline)
    if finished.code == 0 or _TOOL_IS_MISSING.search(finished.output):
        return None
    errors = re.findall(r"(?m)^.*(?:\berror\b|\.pyx:\d+).*", finished.output)
    cause = next(iter(errors), finished.tail(1))
    message = f"`python setup.py build_ext --inplace` failed: {cause}. Set `build` if it is wrong."
    return Failure("", message, finished.tail(), Stage.BUILD)


def _declares_extensions(folder: Path) -> bool:
    for name in ("setup.py", "pyproject.toml"):
        if (folder / name).is_file() and _DECLARES_EXTENSIONS.search((folder / name).read_bytes()):
            return True
    return False


def _changed_sources(job: Job) -> list[Path]:
    """Return the copy's sources that the checkout's extensions were not built from."""
    checkout = job.host.top / job.host.folder
    built = {stem_of(file.name) for file in _own_files(checkout, _BINARIES)}
    if not built:
        return []
    changed = []
    for file in _own_files(job.cwd, (*_SOURCES, ".py")):
        # Cython and mypyc also compile plain Python.
        if file.suffix != ".py" or file.stem in built:
            original = checkout / file.relative_to(job.cwd)
            if not original.is_file() or not filecmp.cmp(original, file, shallow=False):
                changed.append(file)
    return changed


def _own_files(top: Path, suffixes: tuple[str, ...]) -> Iterator[Path]:
    """Yield files of some kinds under `top`, without environments, hidden folders and `build/`."""
    for folder, inner, names in os.walk(top):
        if "pyvenv.cfg" in names:
            inner.clear()
        inner[:] = [
            name for name in inner if name[0] != "." and name not in ("build", "node_modules")
        ]
        for name in names:
            if name.endswith(suffixes) and not Path(folder, name).is_symlink():
                yield Path(folder, name)
