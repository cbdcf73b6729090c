"""Our hooks for the real pre-commit program, and the GitHub action."""

import re
import shutil

import pytest
import yaml
from harness import ROOT, Repo
from stories import BUGGY, FIXED, INDEX, RULE, TESTS, TOPIC, VACUOUS_TESTS, fix, learn, start


@pytest.mark.slow
def test_through_pre_commit(repo, tmp_path):
    """One story, as installing the hooks' environment is slow."""
    published = Repo.create(tmp_path / "published")
    for name in ("src", "templates"):
        shutil.copytree(ROOT / name, published.path / name, ignore=shutil.ignore_patterns("*.pyc"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, published.path)
    ours = [{"id": f"lessons-{name}"} for name in ("index", "check", "guard", "verify")]
    tidiers = [
        {"id": name, "name": name, "entry": name, "language": "system", "types": ["text"]}
        for name in ("trailing-whitespace-fixer", "end-of-file-fixer")
    ]
    repos = [
        {"repo": str(published.path), "rev": published.commit("Publish"), "hooks": ours},
        {"repo": "local", "hooks": tidiers},
    ]
    start(repo, {".pre-commit-config.yaml": yaml.dump({"repos": repos})})
    repo.git("init", "-q", "--bare", "../remote.git")
    repo.git("remote", "add", "origin", "../remote.git")
    assert repo.run("pre-commit", "install", "-t", "pre-commit", "-t", "pre-push").code == 0
    repo.git("checkout", "-qb", "fix")
    fix(repo)

    repo.write({"staged.txt": "staged  \n", "stats.py": FIXED + "    # unstaged\n"})
    repo.git("add", "staged.txt")
    before = repo.status
    assert learn(repo)["lessons"][0]["verdict"] == "proven"
    assert (repo.status, repo.read("staged.txt")) == (before, "staged  \n")
    repo.git("reset", "-q", "--hard")
    repo.git("push", "-q", "origin", "fix")

    repo.git("rm", "-q", TESTS)
    assert "missing-test" in repo.run("git", "commit", "-m", "Drop the test").err
    repo.git("reset", "-q", "--hard")

    repo.write({"stats.py": BUGGY})
    refused = repo.run("git", "commit", "-am", "Simplify")
    assert (refused.code, "stats.py:2: defect-returned" in refused.err) == (1, True)
    repo.write({"stats.py": FIXED.replace("sum(values)", "sum(values, 0)")})
    reminded = repo.run("git", "commit", "-am", "Start from 0")
    assert (reminded.code, RULE in reminded.err) == (0, True)

    repo.git("mv", TESTS, "tests/test_mean.py")
    assert repo.run("git", "commit", "-m", "Rename the test").code == 1
    repo.lessons("check", "--fix")
    repo.git("commit", "-m", "Rename the test")

    repo.replace(TOPIC, "handle the empty", "check the empty")
    assert "files were modified" in repo.run("git", "commit", "-am", "Reword").err
    repo.git("commit", "-am", "Reword")
    assert "check the empty" in repo.git("show", f"HEAD:{INDEX}")

    repo.commit("Gut the test", {"tests/test_mean.py": VACUOUS_TESTS})
    pushed = repo.run("git", "push", "origin", "fix")
    assert pushed.code == 1
    assert "vacuous" in pushed.out


def test_the_demo_shows_both_verdicts_and_the_lesson(repo, tmp_path):
    (tmp_path / "home" / ".gitconfig").write_text("[commit]\ngpgSign = true\n")
    shown = repo.run("git", "lessons", "demo")
    assert shown.code == 0, shown.err
    assert shown.out.index("vacuous at HEAD") < shown.out.index("proven at HEAD")
    assert (
        "AssertionError: assert 999 == 1000\n" in shown.out.partition("### Observable symptom")[2]
    )
    assert list((tmp_path / "temp").iterdir()) == []
    # The README opens with such a verdict, on a test of another name.
    quoted = re.search(r"(?s)```console\n(.*?)```", (ROOT / "README.md").read_text())[1]
    _command, _verdict, _header, _row, *remarks = quoted.splitlines()
    assert remarks and set(remarks) <= set(shown.out.splitlines())
