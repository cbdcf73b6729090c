"""The verdicts of `verify --fix`, on real git and real pytest. test_decide.py has the rules."""

from harness import runs, verdict
from stories import (
    BUGGY,
    FIXED,
    GOOD_TESTS,
    OLD_TESTS,
    TEST,
    TESTS,
    VACUOUS_TESTS,
    fix,
    fixed,
    start,
)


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
    commit = fixed(repo)
    repo.commit("Break it", {"stats.py": FIXED.replace("return 0", "return None")})
    assert verdict(repo.verify("--fix", commit)) == "failing"


def test_a_deleted_test_is_missing(repo):
    commit = fixed(repo)
    repo.commit("Drop it", {TESTS: GOOD_TESTS.partition("def test_empty")[0]})
    assert verdict(repo.verify("--fix", commit)) == "inconclusive test-missing"


def test_a_fix_with_no_test_is_unlinked(repo):
    commit = fixed(repo, OLD_TESTS)
    assert verdict(repo.verify("--fix", commit)) == "unlinked no-test"
    assert "--test ID" in repo.lessons("verify", "--fix", commit, code=1).out


def test_unittest_tests_are_proven(repo):
    tests = """
        import unittest
        from stats import mean

        class Means(unittest.TestCase):
            def test_empty(self):
                self.assertEqual(mean([]), 0)
    """
    assert runs(repo.verify("--fix", fixed(repo, tests))) == {
        f"{TESTS}::Means::test_empty": ("passed", "failed", "passed")
    }


def test_a_fix_of_two_commits_needs_its_range(repo):
    base = start(repo)
    fix(repo, OLD_TESTS)
    repo.commit("Test it", {TESTS: GOOD_TESTS, "CHANGELOG.md": "Fixed.\n"})
    assert verdict(repo.verify("--fix", "HEAD")) == "inconclusive empty-revert"
    assert verdict(repo.verify("--fix", f"{base}..HEAD")) == "proven head"


def test_a_test_can_be_named(repo):
    start(repo, {TESTS: GOOD_TESTS})
    commit = fix(repo)
    assert verdict(repo.verify("--fix", commit, "--test", TEST)) == "proven head"
    assert verdict(repo.verify("--fix", commit, "--test", "test_two")) == "vacuous head"
    assert "did you mean `test_empty`" in repo.refuses(
        "verify", "--fix", commit, "--test", TEST + "y"
    )


def test_the_three_runs_are_shown_side_by_side_with_the_next_step(repo):
    shown = repo.lessons("verify", "--fix", fixed(repo, VACUOUS_TESTS), code=1).out
    assert f"{TEST}  passed    passed    passed" in shown
    assert "Next: Make a test fail on the bug, commit it, and name it with --test" in shown


def test_the_work_tree_is_proven_before_it_is_committed(repo):
    start(repo)
    repo.write({"stats.py": FIXED, "tests/test_new.py": GOOD_TESTS})
    repo.git("add", "stats.py")
    before = repo.status, repo.git("count-objects")
    assert verdict(repo.verify("--fix", "WORKTREE")) == "proven head"
    assert (repo.status, repo.git("count-objects")) == before


def test_otherwise_head_is_judged_and_a_dirty_tree_is_mentioned(repo):
    commit = fixed(repo)
    repo.write({"stats.py": "broken("})
    assert "Checked HEAD" in repo.lessons("verify", "--fix", commit).err
    assert repo.read("stats.py") == "broken("


def test_hunks_show_what_no_test_guards(repo):
    rest = "\n\n    def top(values):\n        return max(values)\n\n\n    LOW = 1\n"
    start(repo, {"stats.py": "\n    import os\n" + BUGGY + rest})
    code = "\n    import math\n" + FIXED.replace("return 0", "return math.floor(0)") + rest
    code = code.replace("max(values)", "max(values, default=0)").replace("1\n", "1\n    # Why.\n")
    commit = repo.commit("Fix", {"stats.py": code, TESTS: GOOD_TESTS})
    assert {h["text"]: h["guard"] for h in repo.verify("--fix", commit, "--hunks")["hunks"]} == {
        "import math": "inseparable",
        "if not values:": "guarded",
        "return max(values, default=0)": "unguarded",
    }
