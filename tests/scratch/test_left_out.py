"""Ignored files are copied up to a limit. What that keeps out is named, and decides no verdict."""

import os

import pytest
from harness import verdict
from stories import GOOD_TESTS, VACUOUS_TESTS, fix, start

from failure_lessons.proof.runner import open_runner
from failure_lessons.scratch.trees import open_trees
from failure_lessons.store.project import Project

pytestmark = pytest.mark.slow


def add_sparse(repo, paths, megabytes):
    for path in paths:
        repo.write({path: ""})
        os.truncate(repo.path / path, megabytes * 2**20)


def listed(repo):
    """The names of what is left out, and the megabytes of what is not."""
    with open_trees(Project.containing(repo.path)) as trees, open_runner(trees) as runner:
        ignored = runner.ignored_files()
    assert {".env", "pkg/_version.py"} <= ignored.files.keys()
    size = sum(stamp.size for stamp in ignored.entries.values())
    return sorted(each.name for each in ignored.left_out), size // 2**20


# The ignore rules, the path of each of three files of 200 MB, and what becomes of them.
LAYOUTS = {
    "a folder": ("big/", "big/{}", ["big/"], 0),
    "a folder with a placeholder": ("data/*\n!.gitkeep", "data/{}.csv", ["data/*.csv"], 0),
    "an untracked folder": ("*.csv", "new/deep/{}.csv", ["new/"], 0),
    "a folder that ignores itself": ("", "own/{}.csv", ["own/"], 0),
    "beside the code": ("*.csv", "pkg/{}.csv", ["pkg/*.csv"], 0),
    "at the top": ("*.csv", "{}.csv", ["*.csv"], 0),
    "spread out": ("*.csv", "data/{}/rows.csv", ["data/2/rows.csv"], 400),
    "nested": ("data/**\n!data/**/\n!.gitkeep", "data/{}/rows", ["data/2/rows"], 400),
    "of several kinds": ("data/*\n!.gitkeep", "data/rows.{}", ["data/rows.2"], 400),
}


def start_with_data(repo, rules):
    files = {f"data/{folder}.gitkeep": "" for folder in ("", "0/", "1/", "2/")}
    files |= {".gitignore": f".env\n_version.py\n{rules}\n", "pkg/__init__.py": ""}
    start(repo, files)
    repo.write({".env": "", "pkg/_version.py": "", "own/.gitignore": "*\n"})


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_limit_is_for_all_ignored_files_together(repo, layout):
    rules, path, names, megabytes = LAYOUTS[layout]
    start_with_data(repo, rules)
    add_sparse(repo, map(path.format, range(3)), 200)
    assert listed(repo) == (names, megabytes)


def test_links_share_a_limit(repo):
    start_with_data(repo, "*.csv")
    add_sparse(repo, [f"../disk/{number}" for number in range(3)], 200)
    for number in range(3):
        (repo.path / f"data/{number}.csv").symlink_to(repo.path.parent / f"disk/{number}")
    assert listed(repo) == (["data/2.csv"], 400)


def test_the_ignored_files_of_a_submodule_are_limited(repo):
    start_with_data(repo, "*.csv")
    library = repo.clone("library")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.path), "lib")
    repo.commit("Add a library")
    add_sparse(repo, ["lib/huge.csv"], 600)
    add_sparse(repo, ["lib/small.csv", "lib/stats.py"], 1)
    assert listed(repo) == (["lib/huge.csv"], 2)


LOADER = "from pathlib import Path\nSETS = list(Path('data').glob('*.csv'))\n"
# Each passes in the checkout, and the last two would fail there with the bug.
TESTS = {
    "unrelated": (GOOD_TESTS, "proven head"),
    "weak and unrelated": (VACUOUS_TESTS, "vacuous head"),
    "loops over the data": ("for _ in SETS: assert mean([]) == 0", "inconclusive environment"),
    "counts the data": ("assert mean([]) + len(SETS) == 3", "inconclusive environment"),
}


@pytest.mark.parametrize("kind", TESTS)
def test_what_is_left_out_is_named_and_causes_no_bad_verdict(repo, kind):
    tests, expected = TESTS[kind]
    if "SETS" in tests:
        tests = f"from loader import SETS\nfrom stats import mean\ndef test_all():\n    {tests}\n"
    start_with_data(repo, "*.csv")
    repo.commit("Load the data", {"loader.py": LOADER, "README.md": "See data/."})
    fix(repo, tests)
    add_sparse(repo, [f"data/{number}.csv" for number in range(3)], 200)
    result = repo.verify("--fix", "HEAD")
    assert (verdict(result), result["not_copied"]) == (expected, ["data/*.csv"])
    if "inconclusive" in expected:
        assert "data/*.csv is too large for the scratch copy (over 500 MB" in result["detail"]
        assert "Keep large data outside the checkout" in result["next"]
