"""`mine` finds old fixes and proves them. Finding is tested with `--list`, which runs nothing."""

import textwrap

import pytest
import stories

from failure_lessons.mining import prover

pytestmark = pytest.mark.slow


def code(name, guard=False):
    check = "    if not values:\n        return 0\n" * guard
    return {f"{name}.py": f"def {name}(values):\n{check}    return sum(values) / len(values)\n"}


def check(name, given="[]", mark=""):
    text = f"import pytest\nfrom {name} import {name}\n\n{mark}\ndef test_{name}():\n"
    return {f"tests/test_{name}.py": f"{text}    assert {name}({given}) == 0\n"}


def fix(name, **test):
    return code(name, guard=True) | check(name, **test)


def start(repo, *names):
    files = {path: text for name in names for path, text in code(name).items()}
    return repo.commit("Start", {**files, ".gitignore": "__pycache__/\n"})


def merge(repo, branch, message=None):
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "-m", message or f"Merge branch '{branch}'", branch)
    return repo.head


def listed(repo, *args):
    return repo.lessons("mine", "--list", "--json", *args).json["candidates"]


def fixes(repo, *args):
    return [candidate["fix"] for candidate in listed(repo, *args)]


def verdicts(reply):
    found = reply.json["candidates"]
    return [(c["subject"], c["verdict"], c["at"] or c["reason"], c["guarded"]) for c in found]


def test_a_fix_is_known_by_its_diff_or_its_message_and_other_changes_are_not(repo):
    start(repo, "mean", "rate", "load", "peak", "area", "size")
    quiet = repo.commit("Return 0 for nothing", fix("mean"))
    repo.commit("Sum of squares", {"mean.py": repo.read("mean.py") + "def squares():\n    pass\n"})
    repo.commit("Halves", {"half.py": "def half(n):\n    return n / 2\n", **check("half")})
    repo.commit("Refactor the rate", fix("rate"))
    wider = repo.read("rate.py").replace("rate(values)", "rate(values, scale=1)")
    repo.commit("Scale the rate", {"rate.py": wider, **check("rate", "[], 2")})
    repo.commit("feat: an empty load", fix("load"))
    repo.commit("Bump the version to fix the build", fix("peak"))
    wrapped = "def area(\n    values,\n):\n    # All of them.\n    return sum(values)/len(values)\n"
    repo.commit("Run the tool", {"area.py": wrapped, **check("area")})
    repo.commit("Fix a typo", {"size.py": repo.read("size.py").replace("values", "sizes")})
    repo.commit("Fix the lesson", {"Failure-lessons/a.md": "# A\n", "requirements.txt": "a\n"})
    bare = repo.commit("Fix the area of nothing", code("area", guard=True))
    said = repo.commit("Fix the size of nothing", fix("size"))

    reply = repo.lessons("mine", "--list", "--json").json
    assert [(c["fix"], c["commits"], c["found_by"], c["verdict"]) for c in reply["candidates"]] == [
        (said, [said], "message", None),
        (quiet, [quiet], "diff", None),
    ]
    assert (reply["left"], reply["untested"]) == (0, 1)
    first = listed(repo, "--untested")[0]
    assert (first["fix"], first["verdict"], first["guarded"]) == (bare, "unlinked", False)
    assert fixes(repo, "--limit", "1") == fixes(repo, f"{quiet}..") == [said]
    assert fixes(repo, bare) == [quiet]


def test_a_test_and_its_fix_in_two_commits_are_one_fix(repo):
    base = start(repo, "mean", "rate", "load", "peak")
    red = repo.commit("Add a failing test", check("mean"))
    green = repo.commit("Return 0 for nothing", code("mean", guard=True))
    mended = repo.commit("Fix the rate of nothing", code("rate", guard=True))
    covered = repo.commit("Cover it", check("rate"))
    repo.commit("Fix the load of nothing", code("load", guard=True))
    repo.commit("Test the peak", check("peak", "[0]"))

    assert [(c["fix"], c["commits"], c["subject"]) for c in listed(repo)] == [
        (f"{green}..{covered}", [mended, covered], "Fix the rate of nothing"),
        (f"{base}..{green}", [red, green], "Return 0 for nothing"),
    ]


def test_a_merged_branch_gives_each_of_its_fixes_once(repo):
    start(repo, "mean", "rate", "load", "peak")
    repo.git("switch", "-qc", "several")
    one = repo.commit("Return 0 for no mean", fix("mean"))
    two = repo.commit("Return 0 for no rate", fix("rate"))
    repo.git("switch", "-q", "main")
    repo.git("cherry-pick", "-x", one)
    merge(repo, "several")

    repo.git("switch", "-qc", "slow")
    red = repo.commit("Show the trouble", check("load"))
    repo.git("switch", "-q", "main")
    repo.commit("Explain", {"README.md": "Words.\n"})
    repo.git("switch", "-q", "slow")
    repo.git("merge", "-q", "--no-edit", "main")
    green = repo.commit("Return 0 for no load", code("load", guard=True))
    whole = merge(repo, "slow")

    repo.git("switch", "-qc", "feature")
    repo.commit("Add the median", code("median"))
    repo.commit("Fix the median of nothing", fix("median"))
    merge(repo, "feature")

    found = listed(repo)
    assert [c["subject"][-4:] for c in found] == ["load", "rate", "mean"]
    assert [c["fix"] for c in found[:2]] == [whole, two]
    assert {red, green} < set(found[0]["commits"])


def test_a_reverted_fix_counts_only_once_it_is_back(repo):
    start(repo, "mean")
    commit = repo.commit("Fix the mean", fix("mean"))
    repo.git("revert", "--no-edit", "HEAD")
    assert fixes(repo, "--untested") == []
    repo.git("revert", "--no-edit", "HEAD")
    assert fixes(repo, "--untested") == [commit]


def test_tests_among_the_source_odd_names_and_git_settings(repo):
    rust = "fn half(n: u8) -> u8 {\n    n / 3\n}\n\n#[cfg(test)]\nmod tests {\n}\n"
    repo.commit("Start", {"src/lib.rs": rust, **code('é "x')})
    rust = rust.replace("3", "2").replace("tests {", "tests {\n    #[test]\n    fn two() {}")
    inline = repo.commit("Halve by two", {"src/lib.rs": rust})
    odd = repo.commit("Nothing is 0 \x1b[2J", fix('é "x'))
    for setting in ("diff.noprefix", "color.ui", "log.showSignature", "log.decorate"):
        repo.git("config", setting, "true")
    assert fixes(repo) == [odd, inline]
    assert "\x1b" not in repo.lessons("mine", "--list").out


def test_empty_and_shallow_histories_and_bad_ranges(repo):
    assert repo.lessons("mine", "--json").json["candidates"] == []
    repo.commit("Fix everything", fix("rate") | code("mean"))
    assert repo.lessons("mine").out == "Found nothing that looks like a bug fix in 1 commit.\n"
    repo.commit("Fix the mean", fix("mean"))
    assert "git fetch --unshallow" in repo.clone("shallow", "--depth=1").lessons("mine").out
    assert "`nowhere` is not a commit" in repo.refuses("mine", "nowhere..HEAD")
    assert "`--all` is not a commit" in repo.refuses("mine", "--", "--all")


def test_drafts_are_offered_once_and_never_for_a_fix_with_a_lesson(repo):
    start(repo, "mean", "rate", "load", "peak")
    squashed = stories.written("Peaks", "- **ID:** peaks\n- **Fix commit:** `0123456789ab`")
    lesson = {
        "Failure-lessons/b.md": stories.page(squashed),
        "Failure-lessons/defects/peaks.patch": "",
    }
    repo.commit("Fix the peak (#7)", fix("peak") | lesson)
    taught = repo.commit("Fix the mean of nothing", fix("mean"))
    repo.commit("fix: rate of nothing (#12)", fix("rate"))
    repo.commit("Fix a crash on no load", fix("load"))
    fields = f"- **ID:** berths\n- **Fix commit:** `{taught[:12]}`"
    repo.commit("Learn", {"Failure-lessons/a.md": stories.page(stories.written(fields=fields))})

    reply = repo.lessons("mine", "--list", "--drafts", "--json").json
    assert [c["lesson"] for c in reply["candidates"]] == [None, None, "berths", "peaks"]
    assert [d["title"] for d in reply["drafts"]] == ["Crash on no load", "Rate of nothing"]
    repo.lessons("review", "crash", "--reject")
    again = repo.lessons("mine", "--list", "--drafts").out
    assert "Saved 0 drafts; 1 already waiting; 1 rejected before." in again
    assert "Fix the mean of nothing [lesson]" in again
    assert repo.lessons("list", "--drafts", "--json").json["drafts"] == reply["drafts"][1:]
    assert repo.status == ""


def test_proving_survives_an_interrupt_and_tells_what_is_unguarded(repo, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    start(repo, "mean", "rate", "load", "peak")
    repo.commit("Fix the peak", fix("peak", mark="@pytest.mark.skip"))
    repo.commit("Fix the rate", fix("rate", given="[0]"))
    repo.commit("Fix the mean", fix("mean"))
    repo.commit("Fix the load", fix("load"))
    repo.commit("Prune", {"tests/test_load.py": None})
    proofs, prove = [], prover.prove_whole

    def interrupted_once(runner, case):
        proofs.append(case.fix.commits[0].subject[-4:])
        if len(proofs) == 3:
            raise KeyboardInterrupt
        return prove(runner, case)

    monkeypatch.setattr(prover, "prove_whole", interrupted_once)
    cut = repo.lessons("mine", "--json", "--jobs", "1", code=130)
    gone = ("Fix the load", "inconclusive", "test-missing", False)
    assert verdicts(cut) == [gone, ("Fix the mean", "proven", "head", True)]
    assert cut.json["left"] == 2

    repo.commit("Write of it", {"Failure-lessons/README.md": "# Lessons\n"})
    reply = repo.lessons("mine", "--jobs", "1")
    assert proofs == ["load", "mean", "rate", "rate", "peak"]
    _, _, load, mean, rate, peak, _ = repo.git("log", "--format=%h").split()
    assert reply.err.splitlines() == [
        "Proving 2 fixes, newest first (2 known from an earlier run)",
        f"[3/4] unguarded: {rate} Fix the rate",
        f"[4/4] unguarded: {peak} Fix the peak",
    ]
    assert reply.out == textwrap.dedent(f"""\
        Unguarded (1): the tests still pass with the fix taken out
          {rate}  Fix the rate
              tests/test_rate.py::test_rate
          Next: Make a test fail on it, then run
          `lessons verify --fix {rate} --test ID`.

        Unguarded (1): the test that came with the fix is gone
          {load}  Fix the load
              tests/test_load.py::test_load
          Next: Restore it, or name the test that replaced it:
          `lessons verify --fix {load} --test ID`.

        Unguarded (1): the test is skipped here
          {peak}  Fix the peak
              tests/test_peak.py::test_peak
          Next: Make the test run, or make sure that your CI runs it.

        Guarded (1): a test fails with the fix taken out
          {mean}  Fix the mean

        Found 4 likely fixes with tests in 7 commits.
        Tried each: 3 unguarded, 1 guarded.
          lessons mine --drafts  draft a lesson from each fix above
        """)
    assert repo.status == ""

    # A saved verdict is not used when it is damaged, or when the code has changed.
    saved = (
        repo.path / ".git/failure-lessons/cache/mined" / f"{cut.json['candidates'][0]['fix']}.json"
    )
    for damaged in (saved.read_text().replace("inconclusive", "proven"), "[1"):
        saved.write_text(damaged)
        assert verdicts(repo.lessons("mine", "--limit", "1", "--json")) == [gone]
    repo.commit("Restore", check("load", mark="@pytest.mark.skip"))
    (now,) = verdicts(repo.lessons("mine", "--limit", "1", "--json"))
    assert now == ("Fix the load", "inconclusive", "skipped", False)


def test_a_lesson_is_known_by_its_tests_after_a_rebase(repo):
    start(repo, "mean")
    repo.git("switch", "-qc", "mend")
    repo.commit("Fix the mean", fix("mean"))
    repo.lessons("learn", "--title", "No mean", "--rule", "When averaging, expect nothing.")
    repo.git("switch", "-q", "main")
    repo.commit("Explain", {"README.md": "Words.\n"})
    repo.git("rebase", "-q", "main", "mend")

    assert [c["lesson"] for c in listed(repo)] == [None]
    assert [c["lesson"] for c in repo.lessons("mine", "--json").json["candidates"]] == ["no-mean"]


def test_a_proof_on_the_older_code_and_a_run_with_no_answer_are_told_apart(repo):
    start(repo, "mean", "rate")
    repo.commit("Fix the mean", fix("mean"))
    rewritten = {
        "mean.py": None,
        "sums.py": "import statistics\n\nmean = lambda xs: statistics.mean(xs or [0])\n",
        "tests/test_mean.py": repo.read("tests/test_mean.py").replace("from mean", "from sums"),
    }
    repo.commit("Refactor the mean", rewritten)
    repo.commit("Fix the rate", fix("rate", mark="import absent_package"))

    out = repo.lessons("mine", "--jobs", "1").out
    assert "Fix the mean [at the fix]" in out
    assert "Could not tell (1)" in out
    assert "absent_package" in out


def test_a_broken_environment_stops_the_run_early(repo):
    names = ("mean", "rate", "load", "peak")
    start(repo, *names)
    for name in names:
        repo.commit(f"Fix the {name}", fix(name, mark="import absent_package"))
    reply = repo.lessons("mine", "--jobs", "1", code=2)
    *steps, error = reply.err.splitlines()
    assert (len(steps), reply.out) == (4, "")
    assert "tests/test_peak.py: ModuleNotFoundError: No module named 'absent_package'" in error
    assert "pass --python" in error


def test_a_change_that_only_looks_like_a_fix_is_never_called_unguarded(repo):
    start(repo, "mean", "size")
    real = repo.commit("Zero for the mean", fix("mean"))
    shortcut = repo.commit("Zero for the size", fix("size", given="[0]"))
    reply = repo.lessons("mine", "--drafts", "--json").json
    assert [(c["fix"], c["guarded"]) for c in reply["candidates"]] == [(real, True)]
    assert (reply["doubtful"], reply["left"], len(reply["drafts"])) == ([shortcut], 0, 1)
    assert "nguarded" not in repo.lessons("mine").out


def test_a_subject_that_says_fix_only_to_close_an_issue_is_never_an_unguarded_fix(repo):
    def mended(name):
        # Commits with the very same lines would count as cherry-picks of one.
        return {f"{name}.py": repo.read(f"{name}.py").replace("len(values)", f"{name}_count")}

    start(repo, "mean", "rate", "load", "peak", "area", "size", "span", "cost")
    repo.commit("Fix #1: Improve the mean's performance.", mended("mean"))
    repo.commit("Fixes #2, fix #3: Drop the old rate", mended("rate"))
    repo.git("switch", "-qc", "convert")
    repo.commit("Return early", mended("cost"))
    merge(repo, "convert", "Merge pull request #9 from a/convert\n\nFix #4: Convert the cost")
    weak = repo.commit("Fix #5: Use another load", fix("load", given="[0]"))
    confirmed = repo.commit("Fix #6: Improve the peak of nothing", fix("peak"))
    crash = repo.commit("Fix #7: Remove a crash on no area", mended("area"))
    plain = repo.commit("Fix #8: Users get 0 for no size", mended("size"))
    bare = repo.commit("Fix #10", mended("span"))

    reply = repo.lessons("mine", "--untested", "--json").json
    guarded = {candidate["fix"]: candidate["guarded"] for candidate in reply["candidates"]}
    assert guarded == {confirmed: True, crash: False, plain: False, bare: False}
    assert (reply["doubtful"], reply["untested"], reply["left"]) == ([weak], 3, 0)
