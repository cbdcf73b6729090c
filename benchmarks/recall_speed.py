"""Time `recall` and the hooks that have nothing to say, over 1,000 generated lessons.

Run it with the project installed: python benchmarks/recall_speed.py [PATH-TO-LESSONWEAVER]
"""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from speed import PYTHON, commit, new_repository, with_lessons

LESSONS = str(Path(PYTHON).with_name("lessons"))
ROUNDS = 31
CALLS = {
    "reads a file": ("PostToolUse", "Read", {"file_path": "other.py"}, {}),
    "edits a file": ("PostToolUse", "Edit", {"file_path": "other.py"}, {}),
    "runs `ls`": ("PostToolUse", "Bash", {"command": "ls"}, {"tool_response": {"stdout": "a"}}),
    "sees a test fail": (
        "PostToolUseFailure",
        "Bash",
        {"command": "pytest"},
        {"error": "Exit code 1\nE   KeyError: 'tide'\n1 failed in 0.1s"},
    ),
}


def seconds(repo, command, given=""):
    started = time.perf_counter()
    subprocess.run(command, cwd=repo, input=given.encode(), capture_output=True, check=True)
    return time.perf_counter() - started


def compare(name, repo, ours, against, plain, given=""):
    """The two take turns, so that a busy moment slows both."""
    pairs = [(seconds(repo, ours, given), seconds(repo, plain)) for _ in range(ROUNDS)]
    one, other = (statistics.median(taken) * 1000 for taken in zip(*pairs, strict=True))
    print(f"| {name} | {one:.0f} ms | {against} | {other:.0f} ms | {one / other:.2f} |", flush=True)


def write_skills(folder, rules):
    (folder / "skills").mkdir(parents=True)
    for number, (title, rule) in enumerate(rules):
        skill = {"id": f"s{number}", "name": title, "description": rule, "applies_when": [rule]}
        skill |= {"instructions": [rule], "confidence": 0.9, "version": "1", "status": "active"}
        skill |= {"risk_level": "low", "scope": "project"}
        (folder / "skills" / f"s{number}.json").write_text(json.dumps(skill))


def measure(home, lessonweaver):
    full, empty = with_lessons(home / "full", 1000), new_repository(home / "empty")
    commit(full, {".lessons.toml": "timeout = 60\n", "other.py": ""})
    commit(empty, {"other.py": ""})
    text = "".join(page.read_text() for page in sorted(full.glob("Failure-lessons/topic-*.md")))
    rules = re.findall(r"(?ms)^## (.*?)$.*?^### Prevention rule\n\n(.*?)$", text)
    recall = [LESSONS, "recall", rules[500][0]]
    print(f"With no cache, `recall` takes {seconds(full, recall):.1f} s.\n")
    time.sleep(3)  # until then, a page is too fresh to be known by its times
    print("| Work | Takes | Against | Takes | Ratio |\n|---|--:|---|--:|--:|")
    if lessonweaver:
        write_skills(home / "registry", rules)
        retrieve = [lessonweaver, "retrieve", "--registry-root", home / "registry", rules[500][0]]
        compare("`recall`, 1,000 lessons", full, recall, "`lessonweaver retrieve`", retrieve)
    for repo, size in ((full, "1,000 lessons"), (empty, "no lessons")):
        for name, (event, tool, arguments, result) in CALLS.items():
            given = {"session_id": "s", "cwd": str(repo), "tool_name": tool, **result}
            compare(
                f"Hook: the agent {name}, {size}",
                repo,
                [LESSONS, "hook", event],
                "`import click`",
                [PYTHON, "-c", "import click"],
                json.dumps({**given, "tool_input": arguments}),
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="lessons-benchmark-") as directory:
        Path(directory, ".gitconfig").write_text(
            "[user]\nname = Benchmark\nemail = b@example.com\n"
        )
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["HOME"] = directory
        measure(Path(directory), str(Path(sys.argv[1]).absolute()) if sys.argv[1:] else None)
