"""Time each command beside a plain way of doing the same work, on generated repositories.

With the project installed: python benchmarks/speed.py [PART]...
The parts are commits, check, verify, further_commit, recall, hooks and large.
It takes about a quarter of an hour, and installs lessonweaver into a temporary environment.
"""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import repositories as make
from commit_speed import check, commits
from proof_speed import further_commit, verify
from repositories import LESSONS, PYTHON, run
from timing import compare, cpu, seconds

HOOKS = {
    "reads a file": ("PostToolUse", "Read", {"file_path": "other.py"}, {}),
    "edits a file": ("PostToolUse", "Edit", {"file_path": "other.py"}, {}),
    "edits a file with a defect and a detector's words": (
        "PostToolUse",
        "Edit",
        {"file_path": "cart.py", "old_string": "'EUR'", "new_string": "'CHF'"},
        {},
    ),
    "does that with `sed`": (
        "PostToolUse",
        "Bash",
        {"command": "sed -i s/EUR/CHF/ cart.py"},
        {"tool_response": {"stdout": ""}},
    ),
    "runs `ls`": ("PostToolUse", "Bash", {"command": "ls"}, {"tool_response": {"stdout": "a"}}),
    "sees a test fail": (
        "PostToolUseFailure",
        "Bash",
        {"command": "pytest"},
        {"error": "Exit code 1\nE   KeyError: 'tide'\n1 failed in 0.1s"},
    ),
}
INSTALLER_ENV = dict(os.environ)


def recall(home):
    repo, tools = make.with_lessons(home / "recall", 1000), home / "lessonweaver"
    subprocess.run([PYTHON, "-m", "venv", tools], check=True)
    pip = [tools / "bin" / "pip", "install", "--quiet", "lessonweaver==0.4.1"]
    subprocess.run(pip, check=True, env=INSTALLER_ENV, capture_output=True)
    rules = make.titles_and_rules(repo)
    make.write_skills(home / "registry", rules)
    task = rules[500][0]
    ours = partial(run, repo, LESSONS, "recall", task)
    retrieve = (tools / "bin" / "lessonweaver", "retrieve", "--registry-root", home / "registry")
    theirs = partial(run, repo, *retrieve, task)
    assert task in ours() and "s500" in theirs()
    compare("`recall`, 1,000 lessons, warm", ours, "`lessonweaver retrieve`", theirs, 0.7, 31)


def hooks(home):
    """These are so short that waiting for a core would swamp them, so they count CPU time."""
    repo = make.with_defects(make.with_lessons(home / "hooks", 1000))
    click = partial(run, repo, PYTHON, "-c", "import click")

    def hook(event, tool, arguments, result):
        (repo / "cart.py").touch()
        given = {"session_id": "s", "cwd": str(repo), "tool_name": tool, "tool_input": arguments}
        return run(repo, LESSONS, "hook", event, stdin=json.dumps(given | result))

    # The hook can speak here. This also uses up the reminder of the file.
    make.write(repo, {"cart.py": make.CART.replace(*make.CART_DEFECT)})
    assert "brings back the defect" in hook("PostToolUse", "Write", {"file_path": "cart.py"}, {})
    make.write(repo, {"cart.py": make.CART.replace("'EUR'", "'CHF'"), "other.py": "RATE = 2\n"})
    for name, call in HOOKS.items():
        assert hook(*call) == ""
        silent = partial(hook, *call)
        compare(f"Silent hook: the agent {name}", silent, "`import click`", click, 1.5, 31, cpu)


def large(home):
    """These are slow, and have no plain way to be compared with, so each is timed once."""

    def once(name, repo, *command, expect=0):
        os.sync()
        taken = seconds(partial(run, repo, *command, expect=expect))
        print(f"| {name} | {taken:.1f} s |", flush=True)

    print("\n| Work | Takes |\n|---|--:|")
    repo = make.with_files(home / "large", 50_000)
    make.fix(repo, 0)
    once("`git clone`, 50,000 files", home, "git", "clone", repo, "copy")
    once("`learn` there", repo, LESSONS, "learn", "--title", "Zero", "--rule", "Keep it above 0.")
    once("`verify` there", repo, LESSONS, "verify")
    once("`verify` there, nothing changed", repo, LESSONS, "verify")
    make.write(repo, make.module(0, 0))
    run(repo, "git", "add", "m0.py")
    once("`guard` there", repo, LESSONS, "guard", expect=1)

    repo = make.with_commits(home / "history", 50_000)
    once("`mine --list`, 50,000 commits", repo, LESSONS, "mine", "--list")
    repo = make.with_lessons(home / "first", 1000)
    once("The first `recall`, 1,000 lessons", repo, LESSONS, "recall", "tide")
    once("`report` there", repo, LESSONS, "report", "--html", "report.html")


if __name__ == "__main__":
    parts = {
        part.__name__: part
        for part in (commits, check, verify, further_commit, recall, hooks, large)
    }
    with tempfile.TemporaryDirectory(prefix="lessons-benchmark-") as directory:
        identity = "[user]\nname = Benchmark\nemail = b@example.com\n[gc]\nauto = 0\n"
        Path(directory, ".gitconfig").write_text(identity)
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        # Our own environment's plugins would slow the plain loop, and flatter the ratio.
        os.environ.update(
            HOME=directory, VIRTUAL_ENV=sys.prefix, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1"
        )
        print("| Work | Takes | Against | Takes | Ratio | At most |\n|---|--:|---|--:|--:|--:|")
        for chosen in sys.argv[1:] or parts:
            parts[chosen](Path(directory))
