"""The verdicts of `verify --fix`, on real git and real pytest."""

from harness import runs, verdict
from stories import FIXED, GOOD_TESTS, TEST, TESTS, VACUOUS_TESTS, fixed


def test_a_test_that_fails_without_the_fix_is_proven(repo):
    result = repo.verify("--fix", fixed(repo))
    assert verdict(result) == "proven head"
    assert runs(result) == {TEST: ("passed", "failed", "passed")}
    assert result["tests"][0]["failure"] == "ZeroDivisionError: division by zero"


def test_a_test_that_passes_without_the_fix_is_vacuous(repo):
    result = repo.verify("--fix", fixed(repo, VACUOUS_TESTS))
    assert verdict(result) == "vacuous head"
    assert runs(result) == {TEST: ("passed", "passed", "passed")}


def test_a_test_that_fails_today_is_failing(repo):
    fix = fixed(repo)
    repo.commit("Break it", {"stats.py": FIXED.replace("return 0", "return None")})
    assert verdict(repo.verify("--fix", fix)) == "failing"


def test_a_deleted_test_is_missing(repo):
    fix = fixed(repo)
    repo.commit("Drop it", {TESTS: GOOD_TESTS.partition("def test_empty")[0]})
    assert verdict(repo.verify("--fix", fix)) == "inconclusive test-missing"
