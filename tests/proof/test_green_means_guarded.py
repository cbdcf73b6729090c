"""Plain `verify` passes only while a test would catch each known bug."""

import pytest
from harness import Repo, verdict
from stories import (
    FIXED,
    GOOD_TESTS,
    ID,
    INDEX,
    TEST,
    TESTS,
    TOPIC,
    VACUOUS_TESTS,
    fix,
    learn,
    lesson,
    start,
)

pytestmark = pytest.mark.slow


def test_a_test_that_no_longer_reaches_the_fix_fails_the_run(repo):
    caller = "from stats import mean\n\ndef report(values):\n    return mean(values)\n"
    tests = "from report import report\n\ndef test_empty():\n    assert report([]) == 0\n"
    start(repo, {"report.py": caller})
    fix(repo, tests)
    learn(repo)
    shortcut = caller.replace("mean(values)", "0 if values == [] else mean(values)")
    repo.commit("Shortcut", {"report.py": shortcut, TESTS: tests.replace("== 0", "< 1")})
    (result,) = repo.lessons("verify", "--json", code=1).json["results"]
    assert verdict(result) == "inconclusive unnoticed"


def test_a_proven_lesson_that_lost_its_test_fails_even_after_that_is_recorded(learned):
    learned.lessons("edit", ID, "--set", "Related tests=None.")
    assert "was proven once" in learned.lessons("verify", "--record", code=1).out
    learned.lessons("verify", code=1)
    learned.lessons("edit", ID, "--set", "Accepted=no-test: the type checker guards it now")
    learned.lessons("verify")


def test_a_rule_is_enforced_only_by_the_tests_that_caught_its_bug(repo):
    start(repo)
    fix(repo, GOOD_TESTS + "\n    def test_one():\n        assert mean([1]) == 1\n")
    learn(repo)
    assert len(lesson(repo)["tests"]) == 2
    assert f"Enforced by `{TEST}` (proven at HEAD)." in repo.read(INDEX)


def test_a_quarantined_lesson_lets_its_fix_be_reverted(learned):
    learned.commit("More tests", {"tests/test_stack.py": "def test_it():\n    pass\n"})
    learned.commit("Take it back", {TESTS: None})
    assert "test_stack" not in learned.lessons("check", code=1).out
    learned.lessons("quarantine", ID)
    assert "missing-test" in learned.lessons("check").out


PLUGIN = "def pytest_runtest_setup(item):\n    pass\n"
SCANNER = "import pkgutil\n\nFOUND = list(pkgutil.iter_modules(['extras']))\n"


@pytest.mark.parametrize(
    ("before", "change", "selected"),
    [
        ({"pytest.ini": "[pytest]\naddopts = -p parked\n"}, "parked.py", True),
        ({"site.yaml": "load: parked\n", "tests/test_a.py": "import parked"}, "parked.py", True),
        ({}, "parked.py", True),
        ({"tests/conftest.py": SCANNER, "tests/test_a.py": "import unit"}, "extras/unit.py", True),
        ({"stats.py": FIXED + "    DOC = 'guide.md'\n"}, "docs/guide.md", True),
        (
            {"stats.py": FIXED + "    APP = 'shop'\n", "test_a.py": "import bell"},
            "shop/bell.py",
            True,
        ),
        ({".lessons.toml": "build = 'true'\n", "tests/test_a.py": "import unit"}, "unit.py", True),
        ({"tests/test_a.py": "import unit"}, "unit.py", False),
        ({}, "docs/guide.md", False),
        ({}, "tests/test_other.py", False),
    ],
)
def test_changed_since_skips_only_what_cannot_be_affected(learned, before, change, selected):
    learned.commit("Before", before)
    learned.commit("Change", {change: PLUGIN})
    reply = learned.lessons("verify", "--changed-since", "HEAD~", "--json", code=None)
    assert bool(reply.json["results"]) is selected


def test_another_commit_is_judged_with_its_own_lessons(learned):
    learned.git("switch", "-qc", "empty", "HEAD~2")
    assert not (learned.path / TOPIC).exists()
    assert verdict(learned.verify("--commit", "main")) == "proven head"
    assert "cannot be used with --record" in learned.refuses(
        "verify", "--commit", "main", "--record"
    )


@pytest.mark.parametrize("first_push", [False, True])
def test_the_pre_push_hook_judges_the_branch_that_is_pushed(learned, tmp_path, first_push):
    entry = "{id: v, name: v, entry: lessons verify, language: system, pass_filenames: false}"
    config = f"repos:\n- repo: local\n  hooks:\n  - {entry}\n"
    learned.commit("Verify on push", {".pre-commit-config.yaml": config})
    learned.git("remote", "add", "origin", str(Repo.create(tmp_path / "origin", "--bare").path))
    if not first_push:
        learned.git("push", "-q", "origin", "main")
    learned.git("switch", "-qc", "weak")
    learned.commit("Weaken", {TESTS: VACUOUS_TESTS})
    learned.git("switch", "-q", "main")
    assert learned.run("pre-commit", "install", "-t", "pre-push").code == 0
    pushed = learned.run("git", "push", "origin", "weak")
    assert (pushed.code, "vacuous" in pushed.out) == (1, True)
