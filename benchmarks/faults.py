"""Kill writing commands at random moments, and see that the next command loses nothing.

Run it with `lessons` on PATH, for so many kills: python benchmarks/faults.py 200 [SEED]
"""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

import stories
from harness import Repo

COMMANDS = [
    ("edit", stories.ID, "--set", "Prevention rule=When dividing, look for zero."),
    ("learn", "--new", "--title", "No first item", "--rule", "When indexing, look first."),
    ("review", "keyerror", "--rule", "When reading a tide, give a default.", "--approve"),
    ("merge", "two-boats", "ramp"),
    ("export", "agents-md", "--write"),
    ("init", "--agent", "claude"),
    ("audit", "--fix"),
]
JOURNAL = ".git/failure-lessons/journal.json"


def build(path):
    repo = Repo.create(path)
    stories.learned(repo)
    lessons = stories.page(stories.written(), stories.written("Ramp left down"))
    repo.commit("By hand", {"Failure-lessons/harbour.md": lessons})
    repo.lessons("index")
    repo.git("mv", stories.TESTS, "tests/test_mean.py")
    repo.commit("Add top", {"top.py": "def top(values):\n    return values[0]\n"})
    test = "from top import top\n\ndef test_top():\n    assert top([]) is None\n"
    fixed = "def top(values):\n    return values[0] if values else None\n"
    repo.commit("Fix the top of nothing", {"top.py": fixed, "tests/test_top.py": test})
    repo.lessons("hook", "pipeline", "--error", "KeyError: 'tide'")
    for name in ("pre-commit", "post-commit"):
        stories.hook(repo, "sleep 0.005", name)
    repo.write({"notes.txt": "staged\n"})
    repo.git("add", "notes.txt")
    repo.write({"notes.txt": "modified\n", "loose.txt": "untracked\n"})
    return repo


def start(repo, command):
    """The process, once it has begun to write."""
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    process = subprocess.Popen(["lessons", *command], cwd=repo.path, process_group=0, **quiet)
    while process.poll() is None and not any((repo.path / JOURNAL).parent.glob("*journal*")):
        time.sleep(0.001)
    return process


def state(repo):
    return repo.status, repo.git("diff"), repo.git("diff", "--cached")


def changed(repo, head):
    return repo.git("diff", "--name-status", head, "HEAD")


def trial(repo, command, delay, whole_group, expected):
    head, before = repo.head, state(repo)
    process = start(repo, command)
    time.sleep(delay)
    with suppress(ProcessLookupError):
        if process.returncode is None:
            (os.killpg if whole_group else os.kill)(process.pid, signal.SIGKILL)
    process.wait()
    locked = any(repo.path.glob(".git/*.lock"))
    drafts = json.dumps(repo.lessons("list", "--drafts", "--json").json)
    assert state(repo) == before, f"the user's work differs: {repo.status}"
    locks = [*repo.path.glob(".git/*.lock"), *repo.path.glob(".git/refs/**/*.lock")]
    assert not locks and not (repo.path / JOURNAL).exists(), f"left behind: {locks or JOURNAL}"
    landed = repo.head != head
    if not landed:
        assert command[0] not in ("edit", "learn") or drafts.count('"id"') == 2, "no draft"
        repo.lessons(*command)
    assert (changed(repo, head), state(repo)) == (expected, before), "the change is not whole"
    return f"{'committed' if landed else 'taken back'}{', from under a lock' * locked}"


def main(kills, seed=0):
    chance, outcomes = random.Random(seed), Counter()
    with tempfile.TemporaryDirectory() as directory:
        top = Path(directory)
        (top / ".gitconfig").write_text("[user]\nname = T\nemail = t@example.com\n")
        os.environ.update(HOME=directory, TMPDIR=directory, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
        original = build(top / "original")

        def copy(name):
            return Repo(shutil.copytree(original.path, top / name))

        undisturbed = {}
        for command in COMMANDS:
            process = start(repo := copy(command[0]), command)
            began = time.monotonic()
            assert process.wait() == 0 and repo.head != original.head, command
            undisturbed[command] = time.monotonic() - began, changed(repo, original.head)
        for number in range(kills):
            command, whole_group = chance.choice(COMMANDS), chance.random() < 0.7
            seconds, expected = undisturbed[command]
            delay = chance.uniform(0, seconds)
            try:
                outcomes[trial(copy(str(number)), command, delay, whole_group, expected)] += 1
            except AssertionError as error:
                outcomes["FAILED"] += 1
                print(f"{command[0]}, after {delay:.3f} s, group {whole_group}: {error}")
    for outcome, count in sorted(outcomes.items()):
        print(f"{count:5} {outcome}")
    return int("FAILED" in outcomes)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:] or [200])))
