"""What the runner for pytest reports, whatever plugins and bytecode are about."""

import pytest
from harness import verdict
from runners.one_run import place_of_error
from stories import BUGGY, GOOD_TESTS, TESTS, fix, start

RETRY_PLUGIN = """
    import os
    from _pytest.runner import runtestprotocol

    def pytest_runtest_protocol(item, nextitem):
        if "RETRY" in os.environ:
            for report in runtestprotocol(item, nextitem=nextitem, log=False):
                item.ihook.pytest_runtest_logreport(report=report)
            return True
"""


def test_a_plugin_that_holds_reports_back_does_not_change_a_failure(repo, monkeypatch):
    monkeypatch.setenv("RETRY", "1")
    start(repo, {"conftest.py": RETRY_PLUGIN})
    (row,) = repo.verify("--fix", fix(repo, GOOD_TESTS))["tests"]
    assert row["failure"] == "ZeroDivisionError: division by zero"


def test_bytecode_of_the_other_version_of_a_script_does_not_answer(repo):
    tests = """
        import os, types
        from importlib.machinery import SourceFileLoader

        def test_script():
            os.utime("bin/mean", (1700000000, 1700000000))
            script = types.ModuleType("script")
            SourceFileLoader("script", "bin/mean").exec_module(script)
            assert script.mean([1, 3]) == 2
    """
    script = "\n    #!/usr/bin/env python3" + BUGGY
    start(repo, {"bin/mean": script.replace(" / ", " * ")})
    commit = repo.commit("Fix", {"bin/mean": script, TESTS: tests})
    assert verdict(repo.verify("--fix", commit)) == "proven head"


@pytest.mark.parametrize("code", [BUGGY, BUGGY.replace("/", "//)")])
def test_a_failure_has_the_place_of_its_error(repo, code):
    start(repo, {"stats.py": code, TESTS: GOOD_TESTS})
    assert place_of_error(repo, f"{TESTS}::test_empty") == "stats.py:2"


def test_a_forked_session_has_pytests_own_fixtures(repo):
    fixtures = (
        "cache, caplog, capsys, doctest_namespace, monkeypatch, pytestconfig, "
        "record_property, recwarn, tmp_path, tmp_path_factory, tmpdir"
    )
    start(repo)
    fix(repo, GOOD_TESTS.replace("test_empty()", f"test_empty({fixtures})"))
    assert verdict(repo.verify("--fix", "HEAD")) == "proven head"
