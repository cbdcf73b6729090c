"""The presets, and the choice of a suite for a test.

A preset is a function that returns a `Suite` (see `suite.py`), which the general runner then runs.
A tool that we drive more closely has a subclass of `contract.Runner` instead, and its name is a
format of its own. To add either, write it and give it a line in `_PRESETS`. Its module is imported
only when a test may need it.
"""

from __future__ import annotations

import posixpath
from dataclasses import replace
from fnmatch import fnmatchcase
from importlib import import_module
from typing import Any, NamedTuple

from failure_lessons.errors import LessonsError
from failure_lessons.git.files import Files
from failure_lessons.languages.doctests import TEXT_EXTENSIONS
from failure_lessons.languages.go import GO
from failure_lessons.languages.javascript import JAVASCRIPT
from failure_lessons.languages.python import PYTHON
from failure_lessons.languages.rust import RUST
from failure_lessons.runners.contract import Job, Runner
from failure_lessons.runners.python.plugins import may_be_collected
from failure_lessons.runners.suite import ANY_FORMAT, EXIT_CODE, BuildStep, Suite, nearest_folder
from failure_lessons.runners.suite import folders_above as folders_above
from failure_lessons.settings import SuiteSettings
from failure_lessons.store.project import Project


class _Preset(NamedTuple):
    """Where a preset's function or class is, and the files that it is asked about."""

    module: str
    attribute: str
    #: With none, it is asked about every file.
    extensions: tuple[str, ...]

    def load(self) -> Any:
        """Import the function or the class."""
        return getattr(import_module(f"{__name__}.{self.module}"), self.attribute)


_JVM_EXTENSIONS = (".java", ".kt", ".groovy", ".scala")
#: By the name that the settings use. The first to answer for a test gets it.
_PRESETS = {
    "pytest": _Preset("python.runner", "PytestRunner", PYTHON.extensions + TEXT_EXTENSIONS),
    "vitest": _Preset("javascript.vitest", "VitestRunner", JAVASCRIPT.extensions),
    "jest": _Preset("javascript.jest", "JestRunner", JAVASCRIPT.extensions),
    "node": _Preset("javascript.node", "NodeRunner", JAVASCRIPT.extensions),
    "mocha": _Preset("javascript.mocha", "MochaRunner", JAVASCRIPT.extensions),
    "node-tap": _Preset("javascript.tap", "TapRunner", JAVASCRIPT.extensions),
    "tape": _Preset("javascript.tap", "TapeRunner", JAVASCRIPT.extensions),
    "bun": _Preset("javascript.bun", "BunRunner", JAVASCRIPT.extensions),
    "go": _Preset("go.runner", "GoRunner", GO.extensions),
    "cargo": _Preset("cargo.runner", "CargoRunner", RUST.extensions),
    "rspec": _Preset("presets.ruby", "rspec", (".rb",)),
    "minitest": _Preset("presets.ruby", "minitest", (".rb",)),
    "maven": _Preset("presets.jvm", "maven", _JVM_EXTENSIONS),
    "gradle": _Preset("presets.jvm", "gradle", _JVM_EXTENSIONS),
    "ctest": _Preset("cmake.runner", "CTestRunner", ()),
    "make": _Preset("presets.make", "make", ()),
}
_GENERAL = _Preset("general.runner", "GeneralRunner", ())


def suite_for(path: str, files: Files, project: Project) -> Suite | None:
    """Return how the tests in a file or folder are run, or None if no way is known.

    Each key of the settings outranks what the project's files show, and leaves the rest as found.
    """
    written = written_suite(path, project)
    _require_known(written.format)
    if written.format in _PRESETS:
        suite = _named_suite(written.format, path, files, project)
    else:
        suite = _found_suite(path, files, project)
    if written.command:
        suite = _with_command(suite, written, project)
    elif suite and suite.command and written.format and written.format not in _PRESETS:
        suite = replace(suite, format=written.format)
    if suite is None:
        return None

    if written.cwd is not None:
        suite = replace(suite, cwd=_folder_at(project.folder + written.cwd))
    if written.build:
        suite = replace(suite, written_build=BuildStep(suite.cwd, written.build))
    elif project.settings.build:
        suite = replace(suite, written_build=BuildStep(project.folder, project.settings.build))
    return replace(suite, env=tuple({**dict(suite.env), **written.env}.items()))


def written_suite(path: str, project: Project) -> SuiteSettings:
    """Return the first `[[suite]]` that matches a path, over the project's own keys."""
    settings = project.settings
    in_project = path.removeprefix(project.folder)
    suite = SuiteSettings()
    for candidate in settings.suite:
        if any(_matches(in_project, glob) for glob in candidate.match):
            suite = candidate
            break
    if suite.command or suite.format in _PRESETS:
        return suite
    if settings.command and settings.runner not in _PRESETS and suite.cwd is None:
        suite = suite._replace(cwd=".")
    return suite._replace(command=settings.command, format=suite.format or settings.runner)


def runner_of(suite: Suite) -> type[Runner]:
    """Return the class that runs a suite."""
    runner: type[Runner] = _GENERAL.load()
    if _has_own_runner(suite.format):
        runner = _PRESETS[suite.format].load()
    return runner


def tool_name(runner: Runner, job: Job) -> str:
    """Return what a lesson calls the tool that ran a job: its preset, or else its program."""
    words = runner.command_for(job)
    # Pytest's runner also starts unittest and Django, which only the command tells.
    if runner.host.suite.name == "pytest" and words[0] == "python":
        return " ".join(words)
    return runner.host.suite.name or posixpath.basename(words[0])


def folder_for(runner: type[Runner], path: str, files: Files) -> str | None:
    """Return the nearest folder above `path` that holds one of the runner's manifests."""
    return nearest_folder(path, files, *runner.manifests)


def _found_suite(path: str, files: Files, project: Project) -> Suite | None:
    """Return the suite of the first preset that knows a path, or else of a pytest plugin."""
    is_folder = path not in files.paths()
    for name, preset in _PRESETS.items():
        if preset.extensions and not is_folder and not path.endswith(preset.extensions):
            continue
        if _has_own_runner(name) and not preset.load().claims(path, files):
            continue
        if suite := _named_suite(name, path, files, project):
            return suite
    if may_be_collected(path, files):
        return _named_suite("pytest", path, files, project)
    return None


def _named_suite(name: str, path: str, files: Files, project: Project) -> Suite | None:
    """Return the suite that one preset gives a path."""
    preset = _PRESETS[name].load()
    if not _has_own_runner(name):
        suite: Suite | None = preset(path, files)
        return suite and replace(suite, name=name)
    folder = folder_for(preset, path, files)
    if folder is None:
        folder = _default_folder(path, project)
    return Suite(cwd=folder, format=name, compiles=preset.compiles, name=name)


def _with_command(found: Suite | None, written: SuiteSettings, project: Project) -> Suite:
    """Return a suite with the command of the settings. A preset's build goes with its command."""
    found = found or Suite(cwd=project.folder)
    # Cargo's runner can start the project's own cargo command. The others ignore `command`.
    keeps_runner = written.format == project.settings.runner or written.command[0] == "cargo"
    if keeps_runner and written.format == found.format and _has_own_runner(found.format):
        return replace(found, command=written.command)
    report_format = written.format or ANY_FORMAT
    if report_format in _PRESETS:
        report_format = ANY_FORMAT
    return Suite(cwd=found.cwd, command=written.command, format=report_format, env=found.env)


def _has_own_runner(name: str) -> bool:
    return name in _PRESETS and isinstance(_PRESETS[name].load(), type)


def _require_known(name: str | None) -> None:
    """Refuse a `runner` or a `format` of the settings that we do not have."""
    if name is None or name in _PRESETS:
        return
    from failure_lessons.runners.general.formats import FORMATS

    known = list(dict.fromkeys([*FORMATS, EXIT_CODE, *_PRESETS]))
    if name not in known:
        raise LessonsError(
            f"The settings name the unknown runner or format {name!r}. "
            f"It must be one of: {', '.join(known)}."
        )


def _matches(path: str, glob: str) -> bool:
    """Return whether a glob matches a path, or a folder above it. ``**/`` may match nothing."""
    glob = glob.removeprefix("./").replace("**/", "*").rstrip("/")
    return fnmatchcase(path, glob) or fnmatchcase(path, f"{glob}/*")


def _default_folder(path: str, project: Project) -> str:
    if path.startswith(project.folder):
        return project.folder
    return ""


def _folder_at(path: str) -> str:
    """Return a folder's path with a final slash, or empty for the top."""
    return f"{posixpath.normpath(path)}/".removeprefix("./")
