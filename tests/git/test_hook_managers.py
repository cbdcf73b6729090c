"""`init --hooks` under the real husky, lefthook, pre-commit and prek."""

import re

import pytest
from harness import ROOT, require, require_program
from stories import BUGGY

pytestmark = pytest.mark.slow

PROGRAMS = ROOT / "tests" / "toolchains" / "node_modules" / ".bin"
LINTER = "touch ../linted"
PRE_COMMIT = f"""
    repos:
      - repo: local
        hooks:
          - {{id: lint, name: lint, entry: {LINTER}, language: system, pass_filenames: false}}
"""
PREK_TOML = f"""
    [[repos]]
    repo = "local"
    hooks = [{{id = "lint", name = "lint", entry = "{LINTER}", language = "system"}}]
"""
LEFTHOOK_COMMANDS = f"pre-commit:\n    commands:\n        lint:\n            run: {LINTER}\n"
LEFTHOOK_JOBS = f"pre-commit:\n  jobs:\n    - run: {LINTER}\n"
LEFTHOOK_TOML = f'[pre-commit.commands.lint]\nrun = "{LINTER}"\n'


def node_program(name):
    require_program("node")
    require((PROGRAMS / name).exists(), f"{name} in tests/toolchains")
    return str(PROGRAMS / name)


def assert_both_hooks_run(repo):
    linted = repo.path.parent / "linted"
    linted.unlink(missing_ok=True)
    repo.commit("Add notes", {"notes.txt": "Hello\n"})
    assert linted.exists()
    repo.write({"stats.py": BUGGY})
    refused = repo.run("git", "commit", "-am", "Simplify")
    assert (refused.code, "defect-returned" in refused.err) == (1, True)
    repo.git("reset", "-q", "--hard")


def test_under_husky_our_line_outlives_a_reinstall(learned):
    husky = node_program("husky")
    learned.commit("Use husky", {".husky/pre-commit": f"{LINTER}\n"})
    assert learned.run(husky).code == 0
    assert "Commit .husky/pre-commit" in learned.lessons("init", "--hooks").out
    assert learned.status == " M .husky/pre-commit"
    assert str(ROOT) not in learned.read(".husky/pre-commit")
    learned.run(husky)
    assert_both_hooks_run(learned)
    learned.lessons("init", "--hooks", "--undo")
    assert learned.read(".husky/pre-commit") == f"{LINTER}\n"


@pytest.mark.parametrize(
    ("tool", "config", "text"),
    [
        ("pre-commit", ".pre-commit-config.yaml", PRE_COMMIT),
        ("prek", ".pre-commit-config.yaml", PRE_COMMIT),
        ("prek", "prek.toml", PREK_TOML),
        ("lefthook", "lefthook.yml", LEFTHOOK_COMMANDS),
        ("lefthook", ".lefthook.yaml", LEFTHOOK_JOBS),
        ("lefthook", "lefthook.toml", LEFTHOOK_TOML),
    ],
    ids=["pre-commit", "prek", "prek toml", "lefthook commands", "lefthook jobs", "lefthook toml"],
)
def test_the_printed_lines_work_where_we_say_to_put_them(learned, tool, config, text):
    program = node_program(tool) if tool == "lefthook" else tool
    learned.commit("Manage hooks", {config: text})
    assert learned.run(program, "install").code == 0
    generated = learned.read(".git/hooks/pre-commit")

    advice, _, snippet = learned.lessons("init", "--hooks").out.partition(":\n\n")
    assert (learned.status, learned.read(".git/hooks/pre-commit")) == ("", generated)
    after = int(re.search(rf"to {config}, after line (\d+)$", advice)[1])
    lines = learned.read(config).splitlines(keepends=True)
    lines.insert(after, snippet)
    learned.commit("Run lessons", {config: "".join(lines)})
    assert learned.run(program, "install").code == 0
    assert_both_hooks_run(learned)

    assert f"{config} runs lessons" in learned.lessons("init", "--hooks").out
    assert f"Remove that from {config}" in learned.lessons("init", "--hooks", "--undo").out


def test_the_manuals_lefthook_script_judges_a_branch_that_is_not_checked_out(learned):
    manual = (ROOT / "docs/hooks-and-ci.md").read_text()
    script = re.search(r"(?s)```sh\n(#!/bin/sh.*?)```", manual)[1]
    config = re.search(r"(?s)```yaml\n(pre-push:.*?)```", manual)[1]
    learned.commit("Use lefthook", {"lefthook.yml": config})
    learned.write({".lefthook/pre-push/lessons.sh": script})
    assert learned.run(node_program("lefthook"), "install").code == 0
    learned.git("init", "-q", "--bare", "../remote.git")
    learned.git("remote", "add", "origin", "../remote.git")
    learned.git("push", "-u", "origin", "main")
    learned.git("checkout", "-qb", "bad")
    learned.write({"stats.py": BUGGY})
    learned.git("commit", "-am", "Simplify")
    learned.git("checkout", "-q", "main")
    refused = learned.run("git", "push", "origin", "bad")
    assert (refused.code, "defect-returned" in refused.out + refused.err) == (1, True)


def test_undo_finds_the_hook_that_pre_commit_moved_aside(learned):
    learned.lessons("init", "--hooks")
    learned.commit("Use pre-commit", {".pre-commit-config.yaml": PRE_COMMIT})
    assert learned.run("pre-commit", "install").code == 0
    assert_both_hooks_run(learned)
    learned.lessons("init", "--hooks", "--undo")
    assert not (learned.path / ".git/hooks/pre-commit.legacy").exists()


def test_guard_says_that_a_run_on_all_files_judged_nothing(learned):
    config = PRE_COMMIT.replace(LINTER, "lessons guard, verbose: true")
    learned.commit("Simplify", {".pre-commit-config.yaml": config, "stats.py": BUGGY})
    assert "nothing was checked" in learned.run("pre-commit", "run", "--all-files").out
    ranged = learned.run("pre-commit", "run", "--from-ref", "HEAD~", "--to-ref", "HEAD")
    assert (ranged.code, "defect-returned" in ranged.out) == (1, True)
