"""What the drivers for pytest and unittest share, so that both name tests and failures alike.

A report has one line of JSON for each thing that happens. An item is one case of one test.
The events in a report are:

    chosen                    the items that will run, each with the ids to report it under
    start, finish             an item began or ended
    passed, skipped, failed   an item's outcome, or a subtest's
    broken, left-out          a whole file failed to load, or was skipped
    done                      the session came to its normal end

This file runs in the project's interpreter, so it uses only the standard library of Python 3.8.
"""

from __future__ import annotations

import inspect
import json
import linecache
import os
import sys
import traceback
from typing import Any

ROOT = os.environ["LESSONS_COPY"]
MAX_MESSAGE = 4000
_MAX_STATEMENT_LINES = 4
#: pytest wraps an error from loading a file in one of these.
_WRAPPER_ERRORS = ("CollectError", "ConftestImportFailure")
_DOCTEST_ERRORS = ("DocTestFailure", "UnexpectedException", "MultipleDoctestFailures")


class Report:
    """The file that a driver writes its events to."""

    def __init__(self, path: str) -> None:
        self._descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        # We keep our own references, because tests may patch `os` and `json`.
        self._write = os.write
        self._encode = json.JSONEncoder().encode

    def emit(self, event: str, **facts: object) -> None:
        """Write an event at once, so that it survives a crash or a hang."""
        line = self._encode({"event": event, **facts}) + "\n"
        self._write(self._descriptor, line.encode())


# Paths

_PYTHON_PREFIXES = (os.path.realpath(sys.prefix), os.path.realpath(sys.base_prefix))


def is_project_path(path: str) -> bool:
    """Return whether a path is in the copy, and not in a Python environment that the copy holds."""
    path += os.sep
    for prefix in _PYTHON_PREFIXES:
        if prefix.startswith(ROOT + os.sep) and path.startswith(prefix + os.sep):
            return False
    return path.startswith(ROOT + os.sep)


def native(path: str) -> str:
    """Return a path as this interpreter spells it. Plans use UTF-8, and the C locale may not."""
    return os.fsdecode(path.encode("utf-8", "surrogateescape"))


def repository_path(file: object) -> str | None:
    """Return a file's path in the repository, or None if it is not one of the project's files."""
    real = os.path.realpath(str(file))
    if not is_project_path(real) or not os.path.isfile(real):
        return None
    relative = os.fsencode(real[len(ROOT) + 1 :]).decode("utf-8", "surrogateescape")
    return relative.replace(os.sep, "/")


# Exceptions


def describe(error: BaseException, stage: str) -> dict[str, Any]:
    """Return an exception as it goes into the report."""
    while error.__cause__ and type(error).__name__ in _WRAPPER_ERRORS:
        error = error.__cause__
    if type(error).__name__ in _DOCTEST_ERRORS:
        return _describe_example(error, stage)
    frames = []
    origin = None
    line = None
    for frame in traceback.extract_tb(error.__traceback__):
        path = repository_path(frame.filename)
        if path:
            frames.append((path, frame))
            origin = path
            line = frame.lineno
    file = origin
    # A file that does not compile is on no stack.
    if isinstance(error, SyntaxError) and repository_path(error.filename):
        file = repository_path(error.filename)
        line = error.lineno
    # Show the project's outermost frame and its two innermost, and no line twice.
    quotes = {}
    for path, frame in frames[:1] + frames[1:][-2:]:
        quotes[path, frame.lineno] = _quote(path, frame)
    try:
        message = str(error)[:MAX_MESSAGE]
    except Exception:
        message = ""
    return {
        "kind": type(error).__name__,
        "message": message,
        "where": "\n".join(quotes.values()),
        "stage": stage,
        "origin": origin,
        "file": file,
        "line": line,
    }


def describe_inputs(arguments: Any, show: Any = repr) -> str:
    """Return the arguments of one case of a test, as a line ``name = value`` for each."""
    lines = []
    for name, value in arguments.items():
        try:
            shown = show(value)[:MAX_MESSAGE]
        except Exception:
            shown = f"<{type(value).__name__}>"
        lines.append(f"{name} = {' '.join(shown.splitlines())}")
    return "\n".join(lines)


def _describe_example(error: Any, stage: str) -> dict[str, Any]:
    """Return the first failed example of a doctest. The exception's own text says nothing of it."""
    error = getattr(error, "failures", [error])[0]
    example = error.example
    source = example.source.strip()
    if hasattr(error, "exc_info"):
        described = describe(error.exc_info[1], stage)
    else:
        got = error.got.strip()
        if got.startswith("Traceback"):
            got = got.splitlines()[-1]
        wanted = example.want.strip() or "nothing"
        words = f"{source}: expected {wanted}, got {got or 'nothing'}".split()
        message = " ".join(words)[:MAX_MESSAGE]
        described = {"kind": "DocTestFailure", "message": message, "stage": stage}
    path = repository_path(error.test.filename)
    if path and error.test.lineno is not None and not described.get("file"):
        line = error.test.lineno + example.lineno + 1
        described.update(file=path, line=line, where=f"{path}:{line}\n    >>> {source}")
    return described


def _quote(path: str, frame: traceback.FrameSummary) -> str:
    """Return a frame's place and the start of its statement, as in pytest's short tracebacks."""
    first = frame.lineno or 0
    end = getattr(frame, "end_lineno", None) or first  # new in Python 3.11
    numbers = range(first, end + 1)[:_MAX_STATEMENT_LINES]
    source = [linecache.getline(frame.filename, number).rstrip() for number in numbers]
    indent = len(source[0]) - len(source[0].lstrip())
    lines = [f"{path}:{first}: in {frame.name}"]
    for line in source:
        lines.append("    " + line[:indent].lstrip() + line[indent:])
    return "\n".join(lines)


# Test ids


def function_id(function: Any) -> str | None:
    """Return the id of the place where a function is defined; None if it is no plain function."""
    try:
        function = inspect.unwrap(function)
        path = repository_path(function.__code__.co_filename)
        name = function.__qualname__.replace(".", "::")
    except (AttributeError, ValueError):
        return None
    return f"{path}::{name}"


def ids_for(tests: list[str], own_id: str, definition_id: str) -> list[str]:
    """Return the ids to report an item under; none if it is not among the tests."""
    both_ids = f"{own_id} {definition_id}"  # for a quick first sift of thousands of tests
    ids = []
    for test in filter(both_ids.__contains__, tests):
        if "::" in test:
            if _selects(test, own_id) or _selects(test, definition_id):
                ids.append(test)
        elif own_id.startswith((test + "::", test + "/")):
            # A file or a folder stands for each of its tests.
            path, _, name = own_id.partition("::")
            if name:
                ids.append(f"{path}::{name.partition('[')[0]}")
            else:  # A plugin made one test of the whole file.
                ids.append(path)
    return ids


def _selects(test: str, item_id: str) -> bool:
    """Return whether an item is the named test, a test in that class, or a case of that test."""
    return item_id == test or item_id.startswith((test + "::", test + "["))
