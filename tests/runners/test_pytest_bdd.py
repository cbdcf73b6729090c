"""A scenario of pytest-bdd is a test, though no function in the file has its name."""

import pytest
from harness import runs, verdict
from stories import BUGGY, FIXED

pytestmark = pytest.mark.slow

STEPS = """
    from pytest_bdd import parsers, scenarios, then
    from stats import mean

    scenarios("mean.feature")

    @then(parsers.parse("the mean of {count:d} ones is {expected:d}"))
    def has_mean(count, expected):
        assert mean([1] * count) == expected
"""
FEATURE = "Feature: Mean\n  Scenario: Two values\n    Then the mean of 2 ones is 1\n"
NO_VALUES = "  Scenario: No values\n    Then the mean of 0 ones is 0\n"
SCENARIO = "tests/test_features.py::test_no_values"


def test_a_new_scenario_is_found_and_can_be_named(repo):
    settings = "[pytest]\npythonpath = .\naddopts = -p pytest_bdd.plugin\n"
    files = {"stats.py": BUGGY, "tests/test_features.py": STEPS, "tests/mean.feature": FEATURE}
    repo.commit("Start", files | {"pytest.ini": settings})
    repo.commit("Fix the mean", {"stats.py": FIXED, "tests/mean.feature": FEATURE + NO_VALUES})
    for options in ([], ["--test", SCENARIO]):
        result = repo.verify("--fix", "HEAD", *options)
        assert verdict(result) == "proven head"
        assert runs(result) == {SCENARIO: ("passed", "failed", "passed")}
