"""`check` finds the same with its cache as without it."""

import json
import random
import shutil
import sys

import pytest
from harness import ROOT
from stories import FIXED, GOOD_TESTS, INDEX, OLD_TESTS, TESTS, page, start, written

pytestmark = pytest.mark.slow

HARBOUR = "Failure-lessons/harbour.md"
LINKING = written(Related_lessons="[The plan](../plan.md#berths), and `test_two`.")
CHANGES = {
    "a lesson, to the same size": {HARBOUR: page(LINKING.replace("Resolved", "Resolvid"))},
    "a new page": {"Failure-lessons/more.md": page(written("A ramp left down"))},
    "a linked test": {TESTS: OLD_TESTS.replace("test_two", "test_owt")},
    "linked code": {"stats.py": FIXED.replace("mean", "norm")},
    "a linked file": {"stats.py": None},
    "a linked heading": {"plan.md": "# Births\n"},
    "a lesson's rule": {HARBOUR: page(written(Prevention_rule="Count the ropes twice."))},
    "a lesson's link": {HARBOUR: page(LINKING.replace("plan.md", "plot.md"))},
    "the index": {INDEX: None},
    "a patch": {"Failure-lessons/defects/a.patch": "ghp_" + "a1B2c3D4e5" * 4},
    "the settings": {
        ".lessons.toml": 'severity = {"generic-rule" = "off"}\nexports = ["agents-md"]'
    },
}


@pytest.fixture
def warm(repo):
    start(repo, {HARBOUR: page(LINKING), "plan.md": "# Berths\n"})
    repo.lessons("index")
    return repo


def findings(repo, *args):
    return repo.lessons("check", "--json", *args, code=None).json["findings"]


@pytest.mark.parametrize("change", CHANGES)
def test_it_sees_a_change_to(warm, change):
    assert findings(warm) == findings(warm, "--staged") == []
    warm.write(CHANGES[change])
    on_disk = findings(warm)
    assert on_disk
    assert change == "the settings" or findings(warm, "--staged") == []
    warm.git("add", "--all")
    assert findings(warm, "--staged") == on_disk
    shutil.rmtree(warm.path / ".git" / "failure-lessons")
    assert findings(warm) == on_disk


def test_every_dialect_gets_the_same_findings_cold_warm_and_from_a_damaged_cache(repo):
    shutil.copytree(ROOT / "tests/samples/lessons", repo.path / "Failure-lessons")
    cold = repo.run("lessons", "check", "--json").json
    assert len(cold["findings"]) > 100
    assert repo.run("lessons", "check", "--json").json == cold
    for file in (repo.path / ".git/failure-lessons/derived").iterdir():
        file.write_bytes(file.read_bytes()[:-1] + b"?")
    assert repo.run("lessons", "check", "--json").json == cold


def test_a_private_detail_in_a_patch_is_reported_once_the_code_loses_it(warm):
    line = 'OWNER = "ada.lovelace@harbour-office.org"\n'
    header = "diff --git a/owner.py b/owner.py\n--- a/owner.py\n+++ b/owner.py\n"
    patch = f"{header}@@ -1 +0,0 @@\n-{line}"
    warm.write({"Failure-lessons/defects/two-boats-in-one-berth.patch": patch, "owner.py": line})
    assert findings(warm) == []
    warm.write({"owner.py": ""})
    assert [finding["line"] for finding in findings(warm)] == [5]


def rewritten_by_check(repo, change):
    """Return the kinds of cache entries that `check` writes after a change, and its imports."""
    repo.write({".lessons.toml": "timeout = 60"})
    repo.run("lessons", "check")
    cache = repo.path / ".git/failure-lessons/derived"
    before = {file: file.stat().st_mtime_ns for file in cache.iterdir()}
    repo.write(change)
    reply = repo.run(sys.executable, "-Ximporttime", "-m", "failure_lessons", "check")
    assert reply.code == 0
    rewritten = [file for file in cache.iterdir() if file.stat().st_mtime_ns != before.get(file)]
    return sorted(file.name.rpartition("-")[0] for file in rewritten), reply.err


def test_an_edit_to_linked_code_parses_only_that_file(warm):
    kinds, imports = rewritten_by_check(warm, {"stats.py": FIXED + "\nMORE = 1\n"})
    assert kinds == ["code-problems"]
    assert "python.parser" in imports
    assert "jsonschema" not in imports and "mistune" not in imports


def test_an_edit_to_prose_does_not_read_the_index_again(warm):
    longer = page(LINKING.replace("### Impact\n", "### Impact\n\nTwo more\nlines.\n"))
    kinds, imports = rewritten_by_check(warm, {HARBOUR: longer})
    assert "page" in kinds
    assert not [kind for kind in kinds if kind.endswith("by-facts")]
    assert "mistune" in imports and "table_reader" not in imports


def test_a_hook_starts_no_git_for_each_linked_file(repo, tmp_path):
    names = [f"pier{number}" for number in range(30)]
    lessons = [written(name, Related_code=f"- `{name}.py::ROPE`") for name in names]
    start(repo, {HARBOUR: page(*lessons)} | {f"{name}.py": "ROPE = 1\n" for name in names})
    repo.write({"pier7.py": "HAWSER = 1\n"})
    repo.git("add", "pier7.py")
    trace = tmp_path / "trace"
    reply = repo.run("env", f"GIT_TRACE={trace}", "lessons", "check", "--staged")
    assert reply.out.count("missing-symbol") == 1
    assert 0 < trace.read_text().count("git cat-file") < 10


#: Each edit replaces one occurrence of some text, in any file that has it.
EDITS = [
    ("### Impact\n", "### Impact\n\nIt was\nworse.\n"),
    ("## Pier", "## Quay"),
    ("Resolved", "Unresolved"),
    ("Resolved", "Superseded"),
    ("Resolved", "Resolvid"),
    ("\n### Status\n", "\n### Notes\n"),
    ("Confirmed", "Unknown"),
    ("proven at HEAD", "vacuous at HEAD"),
    ("- **Proof", "- **Expires:** 2001-01-01\n- **Proof"),
    ("- **Proof", "- **Expires:** soon\n- **Proof"),
    ("- **Proof", "- **System:** ferries\n- **Proof"),
    ("Count rope 1", "Count rope 2"),
    ("Count rope", "Coil rope"),
    ("test_two", "test_three"),
    ("test_empty", "test_none"),
    ("mean", "norm"),
    ("#pier", "#peer"),
    ("# Berths", "# Births"),
    ("\n## ", "\n<!-- lessons:ignore index-stale, missing-symbol -->\n## "),
    ("| Resolved |", "| Open |"),
    ("\n\n<!-- lessons:table end", "\n| A stray row | | | | | |\n\n<!-- lessons:table end"),
]


def piers():
    """Return two pages of proven lessons that link each other, and the lessons' patches."""
    files = {"plan.md": "# Berths\n", TESTS: GOOD_TESTS}
    for name, numbers in {"east": (1, 2, 3), "west": (4, 5)}.items():
        lessons = []
        for number in numbers:
            lesson = written(
                f"Pier {number}",
                "- **Proof:** proven at HEAD\n",
                Prevention_rule=f"Count rope {number} at dawn{number} and dusk{number}.",
                Related_tests=f"- `{TESTS}::test_two`\n- `{TESTS}::test_empty`",
                Related_lessons="[One](east.md#pier-1), and [the plan](../plan.md#berths).",
            )
            lessons.append(lesson)
            failure = json.dumps({"test": f"{TESTS}::test_empty"})
            files[f"Failure-lessons/defects/pier-{number}.patch"] = f"Failure: {failure}\n"
        files[f"Failure-lessons/{name}.md"] = page(*lessons)
    return files


def test_after_any_edits_it_finds_what_it_finds_with_no_cache(repo, tmp_path):
    chance = random.Random(0)
    start(repo, piers())
    repo.lessons("index")
    state, set_aside = repo.path / ".git/failure-lessons", tmp_path / "set-aside"
    paths = repo.git("ls-files").split()
    codes = set()
    for old, new in chance.sample(EDITS * 2, 2 * len(EDITS)):
        texts = {path: (repo.path / path).read_text() for path in paths}
        path = chance.choice([path for path in paths if old in texts[path]] or paths)
        findings(repo)
        repo.write({path: texts[path].replace(old, new, 1)})
        with_cache = findings(repo)
        state.rename(set_aside)
        assert findings(repo) == with_cache, (path, old, new)
        shutil.rmtree(state)
        set_aside.rename(state)
        codes.update(finding["code"] for finding in with_cache)
        if chance.random() < 0.7:
            repo.write({path: texts[path]})
    assert {"index-stale", "index-status", "missing-test", "dead-anchor", "bad-field"} <= codes
