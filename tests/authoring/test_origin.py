"""Where a bug came from: blame suggests a commit, and the regression test decides."""

import pytest
from stories import BUGGY, FIXED, GOOD_TESTS, OLD_TESTS, TESTS, fix, learn, section, start

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def no_hurry(monkeypatch):
    """The search has a limit on its time, on which no test may depend."""
    monkeypatch.setattr("failure_lessons.authoring.evidence._ORIGIN_SECONDS", 600)


def origin(repo):
    return section(repo, "What happened").rpartition("\n\n")[2]


def commit_on(repo, monkeypatch, day, message, files):
    monkeypatch.setenv("GIT_AUTHOR_DATE", f"{day}T12:00:00")
    return repo.commit(message, files)[:12]


def test_the_runs_look_past_innocent_commits_and_the_releases_are_named(repo, monkeypatch):
    safe = BUGGY.replace("len(values)", "max(len(values), 1)")
    start(repo, {"stats.py": safe})
    repo.git("tag", "v1.0")
    guilty = commit_on(repo, monkeypatch, "2024-01-01", "Simplify *it*", {"stats.py": BUGGY})
    repo.git("tag", "-am", "A release", "v1.1")
    repo.git("tag", "deployed")
    repo.git("tag", "v1.2-beta.1")
    repo.git("tag", "1.2rc1")
    renamed = BUGGY.replace("values", "numbers")
    commit_on(repo, monkeypatch, "2024-01-02", "Rename", {"stats.py": renamed})
    as_float = renamed.replace("sum(numbers)", "0 + sum(numbers)")
    commit_on(repo, monkeypatch, "2024-01-03", "Start at zero", {"stats.py": as_float})
    repo.git("tag", "v1.2")
    mended = as_float.replace("len(numbers)", "(len(numbers) or 1)")
    repo.git("checkout", "-qb", "stable")
    repo.commit("Backport", {"stats.py": mended})
    repo.git("tag", "v1.2.1")
    repo.git("checkout", "-q", "main")
    files = {"stats.py": mended, TESTS: GOOD_TESTS}
    commit_on(repo, monkeypatch, "2024-02-01", "Fix the mean of nothing", files)
    repo.git("tag", "v1.3")

    found = learn(repo)["origin"]
    assert origin(repo) == (
        f'Origin: `{guilty}` of 2024-01-01 ("Simplify `*it*`"), confirmed: the regression test '
        "fails there, and passes at its parent. The bug lived 31 days, and shipped in `v1.1` and "
        "`v1.2`."
    )
    assert found == {
        "commit": repo.git("rev-parse", guilty),
        "certainty": "confirmed",
        "date": "2024-01-01",
        "days": 31,
        "releases": ["v1.1", "v1.2"],
    }


def test_a_guard_that_was_taken_out_leaves_no_line_to_blame(repo, monkeypatch):
    start(repo)
    repo.commit("Check for nothing", {"stats.py": FIXED})
    guilty = repo.commit("Drop a needless check", {"stats.py": BUGGY})
    repo.commit("Add a page", {"notes.md": "Notes\n"})
    fix(repo)
    found = learn(repo)["origin"]
    assert (found["commit"], found["certainty"]) == (guilty, "confirmed")

    # With no time for a run, the search says so, and the lesson keeps what was once shown.
    monkeypatch.setattr("failure_lessons.authoring.evidence._ORIGIN_SECONDS", 0)
    monkeypatch.setattr("failure_lessons.authoring.evidence._ORIGIN_SHARE", 0)
    again = learn(repo)
    assert "the time allowed for the search ran out" in again["report"]["learning_tools_used"][2]
    assert again["lessons"][0]["commit"] is None


def test_a_bug_that_came_from_another_file_is_bisected(repo):
    guarded = BUGGY.replace("len(values)", "max(len(values), LEAST)")
    guarded += "    from limits import LEAST\n"
    start(repo, {"stats.py": guarded, "limits.py": "LEAST = 1\n"})
    guilty = repo.commit("Allow anything", {"limits.py": "LEAST = 0\n"})
    repo.commit("Add a module", {"other.py": ""})
    mended = guarded.replace("LEAST)", "LEAST, 1)")
    repo.commit("Fix the mean", {"stats.py": mended, TESTS: GOOD_TESTS})
    found = learn(repo)["origin"]
    assert (found["commit"], found["certainty"]) == (guilty, "confirmed")


def test_a_bug_that_came_with_its_code_is_not_called_confirmed(repo):
    repo.commit("Begin", {"stats.py": "", ".gitignore": "__pycache__/\n"})
    born = start(repo)
    fix(repo)
    learn(repo)
    assert origin(repo).startswith(f"Origin: `{born[:12]}` of ")
    assert "is not confirmed: at its parent the test cannot run" in origin(repo)


def test_a_module_that_an_old_commit_needs_is_named(repo):
    start(repo, {"stats.py": "\n    import retired_library" + BUGGY})
    repo.commit("Drop a dependency", {"stats.py": BUGGY})
    fix(repo)
    learn(repo)
    assert "there the test cannot run without the module `retired_library`" in origin(repo)


def test_the_first_commit_has_no_parent_to_try(learned):
    assert "fails there, and that is the first commit" in origin(learned)


def test_without_a_test_blame_only_suggests_and_a_shallow_clone_names_nobody(repo):
    first = start(repo)
    repo.commit("Add a page", {"notes.md": "Notes\n"})
    fix(repo, OLD_TESTS)
    shallow = repo.clone("shallow", "--depth=2")
    repo.git("config", "blame.ignoreRevsFile", "absent")

    assert learn(repo)["origin"]["certainty"] == "suggested"
    assert f"blame suggests `{first[:12]}`" in origin(repo)
    assert "not confirmed: no test is proven to catch the bug" in origin(repo)
    assert learn(shallow)["origin"] is None
    assert origin(shallow) == "Origin: not found; this shallow clone does not reach back to it."
