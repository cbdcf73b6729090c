"""Run chosen tests under pytest, and write one line of JSON for each thing that happens.

Given the path of a plan, this script carries it out. Given none, it is a fork server: it reads one
request after another from standard input. A plan lists groups of tests, each for its own session:

    [{"tests": {"test_a.py::test_b": ["test_a.py"]}, "doctests": [], "report": "/tmp/report-0"}]

The tests that are also listed under `doctests` run even if the project's options leave them out.
With `"only_lists": true`, each case in the files is reported under its full id, and none is run.
`lessons_report.py` lists the events of a report.

This file runs in the project's interpreter, so it keeps to Python 3.8 and pytest 6.
"""

from __future__ import annotations

import atexit
import contextlib
import gc
import json
import os
import signal
import sys
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest
from lessons_report import (
    MAX_MESSAGE,
    ROOT,
    Report,
    describe,
    describe_inputs,
    function_id,
    ids_for,
    is_project_path,
    native,
    repository_path,
)

#: All passed, some failed, none were collected. The others are interruptions and errors.
_NORMAL_EXITS = (0, 1, 5)
#: The option that makes each of these plugins run the tests in one process and in a fixed order.
_PLUGIN_OPTIONS = {"xdist": "-n0", "randomly": "--randomly-seed=0"}
#: These outrank the project's options. Verbosity changes assertion messages, which we compare.
_FIXED_OPTIONS = {
    "continue_on_collection_errors": True,
    "maxfail": 0,
    "no_header": True,
    "stepwise": False,
    "tbstyle": "line",
    "usepdb": False,
    "verbose": 0,
}


# The pytest plugin


def _own_id(item: Any) -> str:
    """Return an item's id, with its path from the top of the repository."""
    file = getattr(item, "path", None) or item.fspath  # `path` is new in pytest 7
    name = item.nodeid.partition("::")[2]
    return f"{repository_path(file)}::{name}"


def _definition_id(item: Any) -> str:
    """Return the id of the function behind an item, which may inherit or import it."""
    return function_id(getattr(item, "function", None)) or _own_id(item)


def _is_same_doctest(test: str, item_id: str) -> bool:
    """Return whether two ids name one docstring. How many packages they spell out may differ."""
    path, _, name = test.partition("::")
    item_path, _, item_name = item_id.partition("::")
    shorter, longer = sorted((name, item_name), key=len)
    return path == item_path and (not name or f".{longer}".endswith(f".{shorter}"))


def _skip_reason(report: Any) -> str:
    if hasattr(report, "wasxfail"):
        return "marked xfail"
    if not isinstance(report.longrepr, tuple):
        return ""
    return str(report.longrepr[2]).replace("Skipped: ", "", 1)


class ReportPlugin:
    """A pytest plugin that keeps only the chosen tests, and writes the report."""

    def __init__(self, group: dict[str, Any], report: str) -> None:
        self._tests = list(group["tests"])
        self._doctests: list[str] = group["doctests"]
        self._only_lists: bool = group["only_lists"]
        self._project_runs_docstrings = False
        self.emit = Report(report).emit

    def _ids_for(self, item: Any) -> list[str]:
        """Return the ids to report an item under; none if it was not asked for."""
        own_id = _own_id(item)
        if hasattr(item, "dtest"):
            ids = [test for test in self._doctests if _is_same_doctest(test, own_id)]
            is_docstring = own_id.partition("::")[0].endswith(".py")
            if ids or (is_docstring and not self._project_runs_docstrings):
                return ids
        return ids_for(self._tests, own_id, _definition_id(item))

    def _file_of(self, report: Any) -> str:
        """Return the file that a collection report is about; empty for a folder or a session."""
        file = os.path.join(str(self._config.rootdir), report.nodeid.partition("::")[0])
        return repository_path(file) or ""

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(
        self, early_config: Any, args: list[str]
    ) -> Generator[None, Any, None]:
        """Give options to the plugins that are present, and report a conftest that fails."""
        for plugin, option in _PLUGIN_OPTIONS.items():
            if early_config.pluginmanager.hasplugin(plugin):
                args.append(option)
        outcome = yield
        if outcome.excinfo:
            self.emit("broken", path="", failure=describe(outcome.excinfo[1], "load"))

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: Any) -> None:
        """Override the options that would stop the run early or change its messages."""
        vars(config.option).update(_FIXED_OPTIONS)
        self._config = config
        self._project_runs_docstrings = getattr(config.option, "doctestmodules", False)
        for test in self._doctests:
            if "::" in test:
                config.option.doctestmodules = True
            else:
                patterns = getattr(config.option, "doctestglob", None) or ["test*.txt"]
                config.option.doctestglob = [*patterns, "*" + os.path.splitext(test)[1]]

    def pytest_exception_interact(self, node: Any, call: Any, report: Any) -> None:
        """Report a file that failed to load."""
        if report.when == "collect":
            failure = describe(call.excinfo.value, "load")
            self.emit("broken", path=self._file_of(report), failure=failure)

    def pytest_collectreport(self, report: Any) -> None:
        """Report a file that was skipped whole."""
        if report.skipped:
            self.emit("left-out", path=self._file_of(report), reason=_skip_reason(report))

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        """Keep only the items that were asked for."""
        if self._only_lists:
            self.emit("chosen", items={item.nodeid: [_own_id(item)] for item in items})
            items.clear()
            return
        chosen = {}
        for item in items:
            ids = self._ids_for(item)
            if ids:
                chosen[item.nodeid] = ids
        items[:] = [item for item in items if item.nodeid in chosen]
        self.emit("chosen", items=chosen)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        """Report that an item began."""
        self.emit("start", item=nodeid)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        """Report that an item ended."""
        self.emit("finish", item=nodeid)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, None]:
        """Put the exception on its report, which otherwise holds only its text.

        A plugin that retries tests makes several reports before it logs any of them.
        """
        outcome = yield
        if not call.excinfo or outcome.excinfo:
            return
        stage = "setup"
        if call.when == "call":
            stage = "call"
        failure = describe(call.excinfo.value, stage)
        if hasattr(item, "callspec"):
            failure["inputs"] = describe_inputs(item.callspec.params)
        outcome.get_result().lessons_failure = failure

    def pytest_runtest_logreport(self, report: Any) -> None:
        """Report an outcome. Subtests come here one by one, whatever their parent's report says."""
        if report.failed:
            failure = getattr(report, "lessons_failure", None)
            if failure is None:  # as for a strict xfail that passed
                message = str(report.longrepr)[:MAX_MESSAGE]
                failure = {"kind": "Failed", "message": message, "stage": "call"}
            if subtest := getattr(getattr(report, "context", None), "kwargs", None):
                failure["inputs"] = describe_inputs(subtest, str)  # pytest has made them text
            self.emit("failed", item=report.nodeid, failure=failure)
        elif report.skipped or hasattr(report, "wasxfail"):
            self.emit("skipped", item=report.nodeid, reason=_skip_reason(report))
        elif report.when == "call" and report.passed:
            self.emit("passed", item=report.nodeid)

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        """Report a normal end."""
        if exitstatus in _NORMAL_EXITS:
            self.emit("done")


# Sessions


def _run_session(group: dict[str, Any]) -> None:
    """Run one group of a plan under pytest."""
    report = native(group["report"])
    plugin = ReportPlugin(group, report)
    files = []
    for paths in group["tests"].values():
        for path in paths:
            files.append(os.path.join(ROOT, native(path)))
    sys.argv[1:] = ["-o", f"cache_dir={report}.cache", *dict.fromkeys(files)]
    try:
        pytest.main(sys.argv[1:], plugins=[plugin])
    except Exception as error:  # a plugin that cannot be imported
        plugin.emit("broken", path="", failure=describe(error, "load"))


def _run_and_exit(group: dict[str, Any]) -> None:
    """Run one group and end the process. Taking the interpreter apart would only cost time."""
    _run_session(group)
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    os._exit(0)


# The fork server


def _serve() -> str:
    """Fork for each request on standard input. Only a child returns, with the path of its plan."""
    _import_pytest_plugins()
    _register_builtin_plugins()
    _shorten_search_for_fixtures()
    gc.freeze()
    for line in iter(sys.stdin.readline, ""):
        request = {key: native(path) for key, path in json.loads(line).items()}
        sys.stdout.flush()
        child = os.fork()
        if child == 0:
            _prepare_child(request)
            return request["plan"]
        print(f"\nlessons-answer {_wait_for(child)}", flush=True)
    sys.exit()


def _import_pytest_plugins() -> None:
    """Import what every run needs. None of it imports the project or the project's plugins."""
    modules = ["importlib.metadata", "email.parser", "faulthandler", "pdb", "readline"]
    for plugin in getattr(sys.modules["_pytest.config"], "default_plugins", ()):
        modules.append(f"_pytest.{plugin}")
    for module in modules:
        with contextlib.suppress(Exception):
            __import__(module)


def _register_builtin_plugins() -> None:
    """Take pytest's first step now, so that each forked session need not. It is a fifth of one.

    That step reads no settings, and of the arguments only `-p`, which we do not pass.
    """
    module: Any = sys.modules["_pytest.config"]
    with contextlib.suppress(Exception):
        get_config = module.get_config
        config = get_config()
        parameters = type(config.invocation_params)

        def get_ready_config(args: Any = None, plugins: Any = None, **_: Any) -> Any:
            module.get_config = get_config  # The tests may start a pytest of their own.
            config.invocation_params = parameters(args=args, plugins=plugins, dir=Path.cwd())
            return config

        module.get_config = get_ready_config


def _shorten_search_for_fixtures() -> None:
    """Spare each session a look at the classes and imports in pytest's own plugins.

    It inspects all that `dir` lists of a plugin. Neither of those can be a fixture or a hook.
    """
    for plugin in getattr(sys.modules["_pytest.config"], "default_plugins", ()):
        module: Any = sys.modules.get(f"_pytest.{plugin}")
        if module is None:
            continue
        names = []
        for name, value in vars(module).items():
            is_own = str(getattr(value, "__module__", "")).startswith("_pytest")
            if is_own and not isinstance(value, type):
                names.append(name)
        module.__dir__ = names.copy


def _prepare_child(request: dict[str, str]) -> None:
    """Make a forked process as good as a new one, or else replace it with a new one."""
    os.setsid()
    os.chdir(request["cwd"])
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(os.open(request["output"], os.O_WRONLY), 1)
    os.dup2(1, 2)
    sys.path_importer_cache.clear()
    if _project_affects_imports():
        os.execv(sys.executable, [sys.executable, sys.argv[0], request["plan"]])


def _project_affects_imports() -> bool:
    """Return whether a module that is already imported is the project's, or now would be.

    That happens when the project is one of pytest's own dependencies, such as `packaging`.
    """
    for module in list(sys.modules.values()):
        if is_project_path(getattr(module, "__file__", None) or ""):
            return True
    for folder in sys.path:
        if is_project_path(folder) and os.path.isdir(folder):
            for name in os.listdir(folder):
                if name.partition(".")[0] in sys.modules:
                    return True
    return False


def _wait_for(child: int) -> int:
    """Wait for a child, end what it left running, and return its code as `subprocess` would."""
    _, status = os.waitpid(child, 0)
    with contextlib.suppress(OSError):
        os.killpg(child, signal.SIGKILL)
    if os.WIFSIGNALED(status):
        return -os.WTERMSIG(status)
    return os.WEXITSTATUS(status)


def main() -> None:
    """Carry out the plan on the command line, or each plan that is sent."""
    if len(sys.argv) > 1:
        plan = sys.argv[1]
    else:
        plan = _serve()
    with open(plan, encoding="utf-8") as file:
        *earlier_groups, last_group = json.load(file)
    sys.path[0] = os.getcwd()  # as under `python -m pytest`
    for group in earlier_groups:
        # Nothing of the project is imported yet, so each group starts as it would alone.
        child = os.fork()
        if child == 0:
            _run_and_exit(group)
        os.waitpid(child, 0)
    _run_and_exit(last_group)


if __name__ == "__main__":
    main()
