"""A fix's life: the code moves, the tests change, and history is rewritten."""

import pytest
from harness import Repo, verdict
from stories import (
    BUGGY,
    FIXED,
    GOOD_TESTS,
    ID,
    OLD_TESTS,
    PATCH,
    TEST,
    TESTS,
    TOPIC,
    VACUOUS_TESTS,
    fix,
    fixed,
    learn,
    lesson,
    section,
    start,
)

pytestmark = pytest.mark.slow

REWRITTEN = """
    import statistics

    def mean(values):
        return statistics.fmean(values or [0])
"""


def how(result):
    return f"{verdict(result)} {result['method']}"


def rewrite(repo):
    """Move the code where no revert can follow."""
    repo.commit(
        "Rewrite",
        {"stats.py": None, "stats/__init__.py": "from maths import mean\n", "maths.py": REWRITTEN},
    )


def on_a_branch(repo):
    start(repo)
    repo.git("checkout", "-qb", "fix")
    fix(repo)
    learn(repo)


def forget_the_branch(repo):
    repo.git("branch", "-D", "fix")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")


def test_the_stored_patch_is_tried_first(learned):
    assert how(learned.verify()) == "proven head patch"


def test_a_renamed_file_is_followed_and_record_refreshes_the_patch(learned):
    learned.git("mv", "stats.py", "averages.py")
    learned.commit("Rename", {TESTS: GOOD_TESTS.replace("from stats", "from averages")})
    assert how(learned.verify("--record")) == "proven head revert"
    assert "averages.py" in learned.read(PATCH)
    assert how(learned.verify()) == "proven head patch"


def test_a_changelog_conflict_does_not_stop_the_revert(repo):
    start(repo, {"CHANGELOG.md": "old\n"})
    commit = repo.commit("Fix", {"stats.py": FIXED, TESTS: GOOD_TESTS, "CHANGELOG.md": "fixed\n"})
    repo.commit("Release", {"CHANGELOG.md": "released\n"})
    assert how(repo.verify("--fix", commit)) == "proven head revert"


def test_a_forced_revert_counts_when_it_fails_as_the_bug_did(repo):
    commit = fixed(repo)
    repo.commit("Restyle", {"stats.py": FIXED.replace("not values", "len(values) == 0")})
    assert how(repo.verify("--fix", commit)) == "proven head forced"


def test_the_old_statement_takes_on_a_renamed_parameter(repo):
    buggy = """
        def mean(values):
            '''The average.'''
            return sum(values) / len(values)
    """
    repo.commit("Start", {"stats.py": buggy})
    code = buggy.replace("len(values)", "(len(values) or 1)")
    commit = repo.commit("Fix", {"stats.py": code, TESTS: GOOD_TESTS})
    repo.commit("Rename the parameter", {"stats.py": code.replace("values", "numbers")})
    assert how(repo.verify("--fix", commit)) == "proven head followed"


def test_what_cannot_be_put_back_is_proven_at_the_fix_commit(learned):
    rewrite(learned)
    assert how(learned.verify()) == "proven fix fix-commit"
    learned.lessons("verify")
    learned.lessons("verify", "--strict", code=1)


def test_a_second_guard_does_not_make_a_good_test_vacuous(repo):
    commit = fixed(repo)
    wrapper = (
        "\n\n    _mean = mean\n\n\n    def mean(values):\n        return _mean(values or [0])\n"
    )
    repo.commit("Guard twice", {"stats.py": FIXED + wrapper})
    assert verdict(repo.verify("--fix", commit)) == "inconclusive unnoticed"


def test_an_old_patch_that_now_raises_name_error_is_no_proof(repo):
    spacer = "\n\n    A = 1\n    B = 2\n    C = 3\n    D = 4\n"
    helper = "\n    def size(values):\n        return len(values)\n"
    start(repo, {"stats.py": helper + spacer + BUGGY.replace("len(", "size(")})
    repo.commit("Fix", {"stats.py": helper + spacer + FIXED, TESTS: GOOD_TESTS})
    learn(repo)
    repo.commit("Drop the helper", {"stats.py": "\n    E = 0" + spacer + FIXED})
    assert verdict(repo.verify()) == "proven fix"

    repo.commit("Gut the test", {TESTS: VACUOUS_TESTS})
    assert verdict(repo.verify()) == "vacuous fix"
    assert verdict(repo.verify("--fix", "HEAD~3", "--test", TEST)) == "vacuous fix"
    assert verdict(repo.clone("shallow", "--depth=1").verify()) == "inconclusive defect-stale"


@pytest.mark.parametrize(
    ("tests", "expected"),
    [
        (OLD_TESTS, "inconclusive test-missing"),
        (
            GOOD_TESTS.replace("assert mean([])", "import pytest; pytest.skip()  #"),
            "inconclusive skipped",
        ),
        (GOOD_TESTS.replace("assert mean([]) == 0", "pass"), "vacuous"),
    ],
    ids=["deleted", "skipped", "gutted"],
)
def test_a_test_that_has_gone_bad_is_never_proven(learned, tests, expected):
    learned.commit("Spoil it", {TESTS: tests})
    assert verdict(learned.verify()).startswith(expected)
    rewrite(learned)
    assert verdict(learned.verify()).startswith(expected)


def test_a_changed_test_that_cannot_run_at_the_fix_is_judged_as_it_was_there(learned):
    rewrite(learned)
    learned.commit(
        "Use it", {TESTS: GOOD_TESTS.replace("mean([])", "__import__('maths').mean([])")}
    )
    assert how(learned.verify()) == "proven fix original-tests"
    assert "does not prove today" in learned.lessons("verify", "--strict", code=1).out


def test_a_later_test_that_cannot_run_at_the_fix_is_test_changed(learned):
    rewrite(learned)
    later = "def test_later():\n    assert __import__('maths').mean([]) == 0\n"
    learned.commit(
        "Test anew",
        {"tests/test_maths.py": later, TESTS: GOOD_TESTS.replace("mean([])", "mean([0])")},
    )
    learned.lessons("link", ID, "--remove-test", TEST, "--test", "test_later", code=None)
    assert verdict(learned.verify()) == "inconclusive test-changed"
    learned.lessons("verify", code=1)

    learned.lessons("edit", ID, "--set", "Accepted=test-changed: the module was rewritten")
    shown = learned.lessons("verify").out
    assert "inconclusive (test-changed)" in shown
    assert "Accepted" in shown


def test_an_unchanged_test_in_a_changed_file_still_runs_at_the_fix(learned):
    rewrite(learned)
    learned.commit("Import more", {TESTS: "\n    import maths" + GOOD_TESTS})
    assert verdict(learned.verify()) == "proven fix"


def test_a_patch_can_be_supplied_for_todays_code(learned, tmp_path):
    rewrite(learned)
    learned.replace("maths.py", "values or [0]", "values")
    (tmp_path / "bug.patch").write_text(learned.git("diff") + "\n")
    learned.git("checkout", "maths.py")
    learned.lessons("link", ID, "--defect", tmp_path / "bug.patch")
    assert how(learned.verify()) == "proven head patch"


def test_when_review_changes_the_fix_the_patch_is_stale_until_it_is_learned_again(repo):
    rest = "\n\n    A = 1\n    B = 2\n    C = 3\n"
    start(repo, {"stats.py": BUGGY + rest})
    repo.git("checkout", "-qb", "fix")
    repo.commit("Fix", {"stats.py": FIXED + rest, TESTS: GOOD_TESTS})
    learn(repo)
    repo.lessons("edit", ID, "--set", "What happened=In my own words.")
    guard = "    mean = lambda values, mean=mean: mean(values or [0])\n"
    repo.commit("Address review", {"stats.py": FIXED + rest + guard})
    assert verdict(repo.verify()) == "inconclusive defect-stale"

    repo.git("checkout", "-q", "main")
    repo.commit("Move main", {"other.py": ""})
    repo.git("rebase", "-q", "main", "fix")
    repo.lessons("learn")
    assert how(repo.verify()) == "proven head patch"
    assert lesson(repo)["id"] == ID
    assert section(repo, "What happened") == "In my own words."


@pytest.mark.parametrize("merge", ["squash", "rebase"])
def test_the_proof_outlives_the_branchs_commits(repo, merge):
    on_a_branch(repo)
    repo.git("checkout", "-q", "main")
    repo.commit("Move main", {"other.py": ""})
    if merge == "squash":
        repo.git("merge", "--squash", "fix")
        landed = repo.commit("Squashed")
    else:
        repo.git("cherry-pick", "main..fix")
        landed = repo.git("rev-parse", "HEAD~1")
    forget_the_branch(repo)
    assert how(repo.verify()) == "proven head patch"

    rewrite(repo)
    assert verdict(repo.verify("--record")) == "proven fix"
    assert f"**Fix commit:** `{landed[:12]}`" in repo.read(TOPIC)
    assert verdict(repo.verify("--no-cache")) == "proven fix"


def test_a_shallow_clone_needs_the_stored_patch(learned):
    shallow = learned.clone("shallow", "--depth=1")
    assert how(shallow.verify("--record")) == "proven head patch"
    assert shallow.head == learned.head
    shallow.commit("Lose it", {PATCH: None})
    assert verdict(shallow.verify()) == "inconclusive no-history"


def test_a_linked_worktree_on_a_detached_head(repo, tmp_path):
    start(repo)
    repo.git("worktree", "add", "-q", "--detach", str(tmp_path / "linked"))
    linked = Repo(tmp_path / "linked")
    fix(linked)
    learn(linked)
    assert how(linked.verify()) == "proven head patch"
    assert (repo.status, linked.status) == ("", "")


def test_a_project_in_a_subfolder(repo):
    repo.commit("Start", {"app/stats.py": BUGGY, "app/pyproject.toml": "[tool.failure-lessons]\n"})
    repo.commit("Fix", {"app/stats.py": FIXED, f"app/{TESTS}": GOOD_TESTS})
    app = Repo(repo.path / "app")
    assert learn(app, "--test", TEST)["lessons"][0]["path"] == f"app/{TOPIC}"
    assert how(app.verify()) == how(repo.verify()) == "proven head patch"
    assert lesson(repo)["tests"] == [f"app/{TEST}"]
    repo.lessons("check")


def test_a_sha256_repository_with_a_sparse_split_index_and_odd_paths(tmp_path):
    repo = Repo.create(tmp_path / "my prøject", "--object-format=sha256")
    start(repo, {"left out/big.txt": "x"})
    repo.commit("Fix", {"stats.py": FIXED, "tests/é t/test_ü.py": GOOD_TESTS})
    repo.git("sparse-checkout", "set", "--cone", "tests", "Failure-lessons")
    repo.git("update-index", "--index-version", "4", "--split-index")
    assert learn(repo)["lessons"][0]["verdict"] == "proven"
    assert how(repo.verify()) == "proven head patch"
    repo.lessons("check")
    assert repo.status == ""


def test_record_commits_only_what_changed(learned):
    before = learned.head
    learned.commit("Shift the lines", {TESTS: "\n    # A comment." + GOOD_TESTS})
    learned.lessons("verify", "--record")
    assert learned.git("rev-parse", "HEAD~1") == before

    learned.commit("Gut it", {TESTS: VACUOUS_TESTS})
    learned.lessons("verify", code=1)
    assert lesson(learned)["enforced"]
    learned.lessons("verify", "--record", code=1)
    assert (lesson(learned)["status"], lesson(learned)["enforced"]) == (
        "Partially mitigated",
        False,
    )
    assert "ZeroDivisionError" in section(learned, "Observable symptom")
    learned.lessons("check")

    learned.commit("Mend it", {TESTS: GOOD_TESTS})
    learned.lessons("verify", "--record")
    assert lesson(learned)["enforced"]
    assert learned.status == ""


def test_a_forced_revert_that_restores_a_whole_old_file_is_not_todays_code(repo):
    half = "\n    def half(value):\n        return value / 2\n"
    start(repo, {"stats.py": BUGGY + half})
    commit = repo.commit("Fix", {"stats.py": FIXED + half, TESTS: GOOD_TESTS})
    tests = GOOD_TESTS.replace(
        "assert mean([])", "assert 'half' not in mean.__globals__ or mean([])"
    )
    repo.commit(
        "Regress", {"stats.py": "def mean(v, *_):\n    return sum(v) / len(v)\n", TESTS: tests}
    )
    repo.lessons("verify", "--fix", commit, "--strict", code=1)
