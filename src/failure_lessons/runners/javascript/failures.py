"""Turn what a JavaScript test threw into a `Failure`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from failure_lessons import limits
from failure_lessons.languages.file_kinds import looks_like_test
from failure_lessons.paths import path_inside
from failure_lessons.processes import ProcessResult
from failure_lessons.runners.contract import Job
from failure_lessons.runners.output import DID_NOT_FINISH, hang_or_crash, nonblank_lines
from failure_lessons.runners.results import TIMEOUT, Failure, Place, Stage

_MAX_THROWN_TEXT = 8000
_MAX_MESSAGE = 300
_MAX_LINE = 200
_MAX_STATEMENT = 400
_MAX_DETAIL_LINES = 14

# `click.unstyle` removes more than this, and so would change messages that are already stored.
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
#: ``at mean (/project/stats.js:1:36)``, or the same with no function.
_STACK_FRAME = re.compile(r"^\s+at (?:.*? \(|async )?(.+?):(\d+):\d+\)?$", re.MULTILINE)
# How transformed code spells an imported name: `(0, _stats.mean)`, `__vite_ssr_import_2__.mean`.
# The number shifts when an import is added.
_INDIRECT_CALL = re.compile(r"\(0 ?, ([\w$.]+)\)")
_VITE_IMPORT = re.compile(r"__vi(?:te_ssr)?_import_\d+__\.")
_POSITION = re.compile(
    r"""
      (?: (?<=\.[jt]s) | (?<=\.[cm][jt]s) | (?<=\.[jt]sx) ) :\d+:\d+   # stats.js:1:6
    | \ \(\d+:\d+\)$                                                   # Unexpected token (1:6)
    """,
    re.VERBOSE,
)
#: ``/project/stats.js:3``, or as Babel has it, ``/project/stats.js: Unexpected token (3:6)``.
_NAMED_PLACE = re.compile(r"(?<![^\s(\[])([^\s(\[]+\.[cm]?[jt]sx?):(?: .*\()?(\d+)")
_TIMED_OUT = re.compile(
    r"""
      (?:Test|Hook|test)\ timed\ out (?: \ (?:in|after)\ \d+ms | $ )
    | Exceeded\ timeout\ of\ \d    # Jest
    | Timeout\ of\ \d+ms\ exceeded  # Mocha
    | timeout!                     # tap
    """,
    re.VERBOSE,
)
_DOES_NOT_BUILD = re.compile(
    r"""
      ^SyntaxError:\ (?!.*JSON)   # JSON.parse throws one too, in code that runs
    | ^(?:TSError|Rol\w+Error|TransformError)
    | Jest\ encountered\ an\ unexp
    | Transform\ failed
    | Failed\ to\ parse\ source
    | Parse\ failure
    | error\ TS\d+
    | Unknown\ file\ extension
    """,
    re.VERBOSE,
)
_MISSING_MODULE = re.compile(
    r"""
    (?: Cannot\ find\ (?:module|package)
      | Could\ not\ locate\ module
      | Directory\ import
      | Failed\ to\ (?:load\ url|resolve\ import|resolve\ entry\ for\ package) )
    \ ['"]? (?P<module>[^'"\s]+)
    """,
    re.VERBOSE,
)
#: The file that asked for a missing module, as Node, Jest and Vite each name it.
_IMPORTER = re.compile(
    r"""
    (?: imported\ from | Require\ stack:\n- | ['"]\ from | \)\ in )
    \ ['"]? (?P<file>.+?\.\w+) (?= ['"] | \.[ ] | $ )
    """,
    re.MULTILINE | re.VERBOSE,
)
#: A line of a diff between two values, other than its legend.
_DIFF_LINE = re.compile(r"[-+] (?!Expected|Received|Snapshot|actual|expected)")
_ERROR_LINE = re.compile(r"error\b.*: *\S", re.IGNORECASE)


def failure_from(error: Mapping[str, Any], job: Job) -> Failure:
    """Return the failure for an error as `injected/lessons_events.cjs` describes it."""
    kind = error["name"]
    stage = Stage(error["stage"])
    text = _as_written(error["message"])
    if _TIMED_OUT.match(text):
        return Failure(TIMEOUT, DID_NOT_FINISH, text.partition("\n")[0], stage)

    origin = None
    quote = []
    frame = _innermost_frame(error.get("stack", ""), job.root)
    place = frame or _place_of_syntax_error(f"{text}\n{error.get('stack', '')}", job)
    if frame:
        origin = frame.path
        quote = _quote_line(frame, job.root)

    missing = _MISSING_MODULE.match(text)
    if missing and kind != "AssertionError":
        origin = _importer_in(text, job) or origin
        # A test that cannot import its subject has not met it, whatever the module is called.
        if origin is None:
            stage = Stage.BUILD
        else:
            import_place, import_quote = _find_import(origin, missing["module"], job.root)
            place = import_place or place
            if looks_like_test(origin):
                stage = Stage.BUILD
                quote = import_quote
    elif stage is Stage.LOAD and (frame is None or _DOES_NOT_BUILD.search(f"{kind}: {text}")):
        # With no code of the project on the stack, it was a compiler or a loader that gave up.
        stage = Stage.BUILD

    diff = plain_text(error.get("diff") or "")
    description = f"{kind}: {text}\n{diff}".removeprefix(": ")
    lines = [line[:_MAX_LINE].rstrip() for line in nonblank_lines(description)]
    detail = "\n".join(quote + lines[:_MAX_DETAIL_LINES])
    return Failure(kind, _message_of(kind, text), detail, stage, origin, place)


def unreported_failure(finished: ProcessResult, stage: Stage) -> Failure:
    """Return why a process ended without a result. `stage` is LOAD if no test had started."""
    if failure := hang_or_crash(finished, stage):
        return failure
    lines = []
    for line in map(str.strip, plain_text(finished.output).splitlines()):
        if re.search(r"\w", line) and not line.startswith("at "):
            lines.append(line)
    if error_lines := list(filter(_ERROR_LINE.search, lines)):
        message = error_lines[0]
    elif lines:
        message = " ".join(lines[:2])
    else:
        message = "the runner reported nothing"
    return Failure("", message[:_MAX_MESSAGE], "\n".join(lines[:_MAX_DETAIL_LINES]), Stage.BUILD)


def build_failure(command: str, finished: ProcessResult) -> Failure:
    """Return the failure of a build, with the line of its output that says why."""
    failure = unreported_failure(finished, Stage.LOAD)
    return Failure("", f"`{command}` failed: {failure.message}", failure.detail, Stage.BUILD)


def missing_package(failure: Failure) -> str | None:
    """Return the name of the package that a failure could not find, if that is what it says."""
    missing = _MISSING_MODULE.match(failure.message)
    if missing is None:
        return None
    package = re.match(r"(?:@[^/]+/)?[^/]*", missing["module"])
    return package and package[0]


def plain_text(text: str) -> str:
    """Return a text without colours, and without the half characters that JavaScript allows."""
    return _COLOUR_CODE.sub("", text).encode("utf-8", "replace").decode()


def script_path(place: str) -> Path:
    """Return the file of a script, which V8 gives as a path or as a URL."""
    if place.startswith("file://"):
        return Path(unquote(place.removeprefix("file://").partition("?")[0]))
    return Path(place)


def _as_written(thrown_text: str) -> str:
    """Return an error's text with imported names as they were before any transform."""
    text = plain_text(thrown_text[:_MAX_THROWN_TEXT])
    text = _INDIRECT_CALL.sub(r"\1", text)
    return _VITE_IMPORT.sub("", text).strip()


def _message_of(kind: str, text: str) -> str:
    """Return one line that tells this error from another."""
    lines = list(map(str.strip, nonblank_lines(text)))
    if not lines:
        return ""
    first, *rest = lines
    if kind != "AssertionError" or not rest:
        return _POSITION.sub("", first)
    # Jest and node:assert open every failure of a matcher alike. The values come further down.
    matcher = first.partition(" // ")[0]
    values = list(filter(_DIFF_LINE.match, rest)) or rest
    words = " ".join((matcher, *values)).split()
    return " ".join(words)[:_MAX_MESSAGE]


def _innermost_frame(stack: str, root: Path) -> Place | None:
    """Return the first frame of a stack that is in the project's own code."""
    for place, line in _STACK_FRAME.findall(plain_text(stack)):
        if path := _project_path(script_path(place), root):
            return Place(path, int(line))
    return None


def _place_of_syntax_error(text: str, job: Job) -> Place | None:
    """Return the place that a compiler or a loader names, in an error that has no stack of ours."""
    for file, line in _NAMED_PLACE.findall(plain_text(text)[:_MAX_THROWN_TEXT]):
        if path := _project_path(job.cwd / script_path(file), job.root):
            return Place(path, int(line))
    return None


def _importer_in(text: str, job: Job) -> str | None:
    """Return the project's file that an error about a missing module names as the importer."""
    importer = _IMPORTER.search(text)
    if importer is None:
        return None
    return _project_path(job.cwd / importer["file"], job.root)


def _project_path(file: Path, root: Path) -> str | None:
    """Return a file's path in the repository, unless it is outside it or an installed package's."""
    if not file.is_absolute() or ".." in file.parts:
        return None
    path = path_inside(root, file)
    if path is None or "node_modules" in path.split("/") or not file.is_file():
        return None
    return path


def _quote_line(frame: Place, root: Path) -> list[str]:
    """Return a frame's place, and its line of source if the file has one."""
    quote = [str(frame)]
    file = root / frame.path
    if not limits.CODE.allows(file.stat().st_size):
        return quote
    lines = file.read_text("utf-8", "replace").split("\n")
    if 1 <= frame.line <= len(lines):
        quote.append("    " + lines[frame.line - 1].strip()[:_MAX_LINE])
    return quote


def _find_import(path: str, module: str, root: Path) -> tuple[Place | None, list[str]]:
    """Return where a file imports a module, and a quote of that place and its statement.

    The names in it later tell whether the fix added what the test imports.
    """
    source = (root / path).read_text("utf-8", "replace")
    file_name = re.escape(module.rpartition("/")[2])
    start = r"""(?:^import [^'";]*|^.*)"""  # only an `import` may take several lines
    specifier = rf"""['"](?:[^'"\n]*/)?{file_name}['"]"""
    statement = re.search(f"{start}{specifier}.*", source, re.MULTILINE)
    if statement is None:
        return None, []
    place = Place(path, source.count("\n", 0, statement.start()) + 1)
    return place, [str(place), "    " + " ".join(statement[0].split())[:_MAX_STATEMENT]]
