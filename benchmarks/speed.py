"""Time `verify` and `check` on generated repositories, each beside a plain way of doing the same.

Run it with the project installed: python benchmarks/speed.py
"""

import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PYTHON = sys.executable
LESSONS = [PYTHON, "-P", "-m", "failure_lessons"]
ROUNDS = 5
IMPORTS = "import git, mistune, frontmatter, jsonschema, click"
PARSE = """
import mistune, pathlib
parse = mistune.create_markdown(renderer=None)
for file in pathlib.Path("Failure-lessons").glob("topic-*.md"):
    parse(file.read_text())
"""
PROSE = (
    "Context, What happened, Observable symptom, Impact, Incorrect assumption, "
    "Why the architecture allowed it, Fix, Verification, Prevention rule, Reusable lesson"
)


def run(repo, *command, expect=0):
    done = subprocess.run(command, cwd=repo, capture_output=True, text=True)
    assert done.returncode == expect, done.stdout + done.stderr


def commit(repo, files):
    for name, text in files.items():
        (repo / name).parent.mkdir(exist_ok=True)
        (repo / name).write_text(text)
    run(repo, "git", "add", "--all")
    run(repo, "git", "commit", "--message", "Change")


def new_repository(path):
    path.mkdir()
    run(path, "git", "init", "--initial-branch=main")
    return path


def module(number, value):
    test = f"import m{number}\n\ndef test_value():\n    assert m{number}.VALUE\n"
    return {f"m{number}.py": f"VALUE = {value}\n", **({f"test_{number}.py": test} if value else {})}


def with_fixes(path, count):
    repo = new_repository(path)
    commit(repo, {".gitignore": "__pycache__/\n"})
    for number in range(count):
        commit(repo, module(number, 0))
        commit(repo, module(number, 10))
        run(repo, *LESSONS, "learn", "--title", f"Zero in m{number}", "--rule", "Keep it above 0.")
    return repo


def plain_loop(repo, count):
    for number in range(count):
        for value, code in ((10, 0), (0, 1), (10, 0)):
            (repo / f"m{number}.py").write_text(f"VALUE = {value}\n")
            run(repo, PYTHON, "-m", "pytest", "-q", f"test_{number}.py", expect=code)


def with_lessons(path, count):
    chance = random.Random(0)
    vocabulary = ["".join(chance.choices("abcdefghilmnoprstu", k=6)) for _ in range(5000)]

    def words(number):
        return " ".join(chance.choices(vocabulary, k=number))

    def lesson(topic):
        sections = {name: words(22) + "." for name in PROSE.split(", ")} | {
            "Root cause": f"**Confirmed.** {words(20)}.",
            "Related code": f"- `m{topic}.py::VALUE`",
            "Related tests": f"- `test_{topic}.py::test_value`",
            "Related lessons": "None.",
            "Status": "Resolved",
        }
        return f"\n## {words(5)}\n" + "".join(f"\n### {n}\n\n{t}\n" for n, t in sections.items())

    repo, files = new_repository(path), {}
    for topic in range(count // 10):
        text = "# Topic\n" + "".join(lesson(topic) for _ in range(10))
        files |= {f"Failure-lessons/topic-{topic}.md": text, **module(topic, 1)}
    commit(repo, files)
    run(repo, *LESSONS, "index")
    return repo


def compare(name, ours, against, plain):
    """The two take turns, so that a busy moment slows both."""
    seconds = {ours: [], plain: []}
    for _ in range(ROUNDS):
        for work, taken in seconds.items():
            started = time.perf_counter()
            work()
            taken.append(time.perf_counter() - started)
    one, other = (statistics.median(taken) for taken in seconds.values())
    print(f"| {name} | {one:.2f} s | {against} | {other:.2f} s | {one / other:.2f} |", flush=True)


def measure(home):
    print("| Work | Takes | Against | Takes | Ratio |\n|---|--:|---|--:|--:|")
    fixes = with_fixes(home / "fixes", 12)
    run(fixes, *LESSONS, "verify")
    for name, flags in (("`verify --no-cache`", ["--no-cache"]), ("`verify`, cached", [])):
        compare(
            f"{name}, 12 lessons",
            lambda flags=flags: run(fixes, *LESSONS, "verify", *flags),
            "three pytest runs a lesson",
            lambda: plain_loop(fixes, 12),
        )
    for count, against, script in (
        (100, "importing its libraries", IMPORTS),
        (1000, "a bare mistune parse", PARSE),
    ):
        repo = with_lessons(home / str(count), count)
        compare(
            f"`check`, {count:,} lessons of 2 KB",
            lambda repo=repo: run(repo, *LESSONS, "check"),
            against,
            lambda repo=repo, script=script: run(repo, PYTHON, "-c", script),
        )


if __name__ == "__main__":
    directory = Path(tempfile.mkdtemp(prefix="lessons-benchmark-"))
    (directory / ".gitconfig").write_text("[user]\nname = Benchmark\nemail = b@example.com\n")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.update(
        HOME=str(directory), VIRTUAL_ENV=sys.prefix, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1"
    )
    try:
        measure(directory)
    finally:
        shutil.rmtree(directory)
