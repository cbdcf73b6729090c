"""Read a project's settings from `.lessons.toml`, or else from `pyproject.toml`.

    [tool.failure-lessons]
    timeout = 120
    wrapper = "docker compose run --rm app"

`.lessons.toml` needs no table header. `schemas/settings.json` says which values are allowed. An
agent's hooks read the settings at every step, so valid ones are cached, and the libraries that
parse and validate them are imported only after an edit.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from failure_lessons import limits
from failure_lessons.cache import Cache
from failure_lessons.errors import LessonsError
from failure_lessons.git.process import encode
from failure_lessons.git.repository import Repository

OWN_FILE = ".lessons.toml"
SHARED_FILE = "pyproject.toml"
_TABLE = "failure-lessons"
#: These may be written as one string, which is split into words as a shell would.
_COMMAND_KEYS = ("command", "wrapper", "build", "forward")
_SHORTEN = f"Keep these settings in a short {OWN_FILE}."
_LONGEST_TIMEOUT = 1_000_000


class SuiteSettings(NamedTuple):
    """One `[[suite]]`: how the tests that match some globs are run. What it omits is found."""

    match: tuple[str, ...] = ("*",)
    cwd: str | None = None
    env: Mapping[str, str] = {}
    build: tuple[str, ...] = ()
    command: tuple[str, ...] = ()
    format: str | None = None


class Settings(NamedTuple):
    """A project's settings. Each field is named like its key; None means "find it out"."""

    directory: str | None = None
    layout: str | None = None
    index: str = "with-lesson"  # type: ignore[assignment]  # it hides a method of tuples
    templates: str | None = None
    python: str | None = None
    #: In seconds. With `int` in the type, `30` is not converted to `30.0` and shown so.
    timeout: int | float = 600
    runner: str | None = None
    command: tuple[str, ...] = ()
    wrapper: tuple[str, ...] = ()
    build: tuple[str, ...] = ()
    source: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    forward: tuple[str, ...] = ()
    exports: tuple[str, ...] = ()
    severity: Mapping[str, str] = {}
    suite: tuple[SuiteSettings, ...] = ()

    @property
    def indexes_after_merge(self) -> bool:
        """Whether branches leave the generated pages and the exports alone."""
        return self.index == "after-merge"

    @property
    def builds(self) -> list[tuple[str, ...]]:
        """Every build step that the settings hold."""
        return list(filter(None, [self.build, *(suite.build for suite in self.suite)]))

    @property
    def commands(self) -> list[tuple[str, ...]]:
        """Every test command that the settings hold."""
        return list(filter(None, [self.command, *(suite.command for suite in self.suite)]))


def read_settings(repo: Repository, folder: str) -> Settings | None:
    """Return the settings in one folder of the work tree, or None when it has none.

    `folder` ends in a slash, or is empty for the top.
    """
    contents: dict[str, bytes] = {}
    inputs = []
    for path in (folder + OWN_FILE, folder + SHARED_FILE):
        file = repo.top / path
        if not file.is_file():
            continue
        if contents and not limits.SETTINGS.allows(file.stat().st_size):
            continue  # our own file comes first, so the shared one is not needed
        contents[path] = limits.SETTINGS.read(file, path, _SHORTEN)
        inputs += [encode(path), contents[path]]
    if not contents:
        return None
    return Cache.of(repo).get("settings", folder, inputs, lambda: settings_in(contents.get, folder))


def settings_in(read: Callable[[str], bytes | None], folder: str) -> Settings | None:
    """Like `read_settings`, for the files that `read` returns by path, such as a commit's."""
    for path in (folder + OWN_FILE, folder + SHARED_FILE):
        data = read(path)
        if data is None:
            continue
        table = _find_table(data, path)
        if table is not None:
            return _convert(table, path)
    return None


def _find_table(data: bytes, path: str) -> Any:
    """Return our table in a TOML file, not yet validated, or None if the file has none."""
    is_own_file = path.endswith(OWN_FILE)
    names_our_table = f"tool.{_TABLE}".encode() in data.replace(b'"', b"")
    if not is_own_file and not names_our_table:
        return None  # not parsed, so that other tools' mistakes in it do not stop us
    document = _parse_toml(data, path)
    tools = document.get("tool")
    if isinstance(tools, dict) and _TABLE in tools:
        return tools[_TABLE]
    if is_own_file:
        return document
    return None


def _parse_toml(data: bytes, path: str) -> dict[str, Any]:
    import tomllib

    limits.SETTINGS.require(len(data), path, _SHORTEN)
    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        from failure_lessons.markdown.text import how_to_convert

        raise LessonsError(f"{path} is not UTF-8 text. {how_to_convert(path)}.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise LessonsError(
            f"{path} is not valid TOML: {error}. Correct it and try again."
        ) from None


def _convert(table: Any, path: str) -> Settings:
    """Validate a table against the schema, and turn it into settings."""
    if not table:
        return Settings()
    from failure_lessons.schemas import first_problem

    problem = first_problem("settings", table)
    if problem is not None:
        raise LessonsError(f"{path}: {problem}")

    values = _plain_values(table, path)
    values["suite"] = tuple(_convert_suite(suite, path) for suite in table.get("suite", ()))
    settings = Settings(**values)
    if settings.runner == "junit" and not settings.command:
        raise LessonsError(f"{path}: the junit runner needs `command`. Set it to the test command.")
    if not settings.timeout <= _LONGEST_TIMEOUT:  # written so that `nan` is refused too
        raise LessonsError(
            f"{path}: `timeout` must be at most {_LONGEST_TIMEOUT} seconds. Lower it."
        )
    return settings


def _convert_suite(table: dict[str, Any], path: str) -> SuiteSettings:
    values = _plain_values(table, path)
    if isinstance(values.get("match"), str):
        values["match"] = (values["match"],)
    # A number is as good as its text, and TOML spells true as shells do.
    values["env"] = {}
    for name, value in table.get("env", {}).items():
        if isinstance(value, bool):
            values["env"][name] = str(value).lower()
        else:
            values["env"][name] = str(value)
    return SuiteSettings(**values)


def _plain_values(table: dict[str, Any], path: str) -> dict[str, Any]:
    """Return the table with every command split into words, and every list as a tuple."""
    import shlex

    result = dict(table)
    for key in _COMMAND_KEYS:
        if not isinstance(table.get(key), str):
            continue
        try:
            result[key] = shlex.split(table[key])
        except ValueError:
            raise LessonsError(f"{path}: `{key}` has an unclosed quote. Close it.") from None
    for key, value in result.items():
        if isinstance(value, list):
            result[key] = tuple(value)
    return result
