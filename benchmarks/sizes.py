"""Give each command an input, and then ten times as much, and take its CPU time and peak memory.

With the project installed: python benchmarks/sizes.py [CASE...]
Each run has a new repository, so nothing is cached. The figures include starting the program, and
git and the tests that it runs. It takes about three minutes.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import repositories as make
from repositories import LESSONS, commit, run, write

LEARN = ("learn", "HEAD", "--title", "Zero in m0", "--rule", "Keep it above 0.")
#: The name of each case, with its builder, its smaller size and the unit of that.
CASES = {}


def case(size, unit):
    """Register a function that prepares a repository, and returns the command to measure."""

    def register(build):
        CASES[build.__name__] = (build, size, unit)
        return build

    return register


def lesson(number, cause="The map was keyed by minute."):
    return (
        f"\n## Two boats in berth {number}\n\n### Root cause\n\n{cause}\n\n"
        f"### Prevention rule\n\nWhen booking berth {number}, compare whole stays.\n"
    )


def page(repo, *lessons):
    commit(repo, {"Failure-lessons/harbour.md": "# Harbour\n" + "".join(lessons)})


def functions(count, value, every=1):
    """A module in which each `every`th function depends on `value`."""
    return "".join(
        f"def f{n}(a):\n    b = a + {n}\n    return b * {value if n % every == 0 else 1}\n\n\n"
        for n in range(count)
    )


def fix_with(repo, before, after):
    commit(repo, make.module(0, 0) | before)
    commit(repo, make.module(0, 10) | after)


def learned(repo):
    make.fix(repo, 0)
    make.learn(repo, 0)


@case(200, "lessons")
def long_page(repo, count):
    page(repo, *map(lesson, range(count)))
    return ("check",)


@case(200, "KB")
def long_line(repo, size):
    page(repo, lesson(0, "A *berth with `code`, a_name and [more " * (size * 26)))
    return ("check",)


@case(200, "KB")
def long_paragraph_in_report(repo, size):
    page(repo, lesson(0, "A **berth *with nested\n" * (size * 44)))
    return ("report", "--html", "report.html")


@case(2000, "links")
def many_links(repo, count):
    links = " ".join(f"[berth](#two-boats-in-berth-{n % 2}) [gone](g{n}.md)" for n in range(count))
    page(repo, lesson(0, links), lesson(1))
    return ("check",)


@case(300, "functions")
def long_diff(repo, count):
    fix_with(repo, {"client.py": functions(count, 2)}, {"client.py": functions(count, 3)})
    return LEARN


@case(50, "hunks")
def many_hunks(repo, count):
    versions = [{"client.py": functions(3 * count, value, every=3)} for value in (2, 3)]
    fix_with(repo, *versions)
    return LEARN


@case(20, "files")
def fix_of_many_files(repo, count):
    versions = [{f"gen/g{n}.py": functions(2, value) for n in range(count)} for value in (2, 3)]
    fix_with(repo, *versions)
    return LEARN


@case(5, "MB")
def fix_with_binary(repo, size):
    for value in (0, 10):
        (repo / "model.bin").write_bytes(random.Random(value).randbytes(size * 2**20))
        commit(repo, make.module(0, value))
    return LEARN


@case(5, "MB")
def fix_with_generated_code(repo, size):
    count = size * 20_000
    fix_with(repo, {"client.py": functions(count, 2)}, {"client.py": functions(count, 3)})
    return LEARN


@case(300, "tests")
def long_test_file(repo, count):
    old = "import m0\n" + "".join(f"\ndef test_{n}():\n    assert m0\n" for n in range(count))
    new = old + "\ndef test_value():\n    assert m0.VALUE\n"
    fix_with(repo, {"test_0.py": old}, {"test_0.py": new})
    return ("verify", "--fix", "HEAD")


@case(150, "tests")
def fix_with_many_tests(repo, count):
    tests = "".join(f"\ndef test_{n}():\n    assert m0.VALUE > -{n}\n" for n in range(count))
    fix_with(repo, {}, {"test_0.py": "import m0\n" + tests})
    return LEARN


@case(2000, "files")
def fix_without_test_among_many_files(repo, count):
    commit(repo, {f"gen/g{n}.py": f"VALUE = {n}\n" for n in range(count)} | {"m0.py": "A = 0\n"})
    commit(repo, {"m0.py": "A = 1\n"})
    return ("verify", "--fix", "HEAD")


@case(500, "files")
def change_that_all_files_use(repo, count):
    learned(repo)
    users = {f"gen/test_{n}.py": "import base\n" for n in range(count)}
    commit(repo, users | {"base.py": "A = 0\n"})
    commit(repo, {"base.py": "A = 1\n"})
    return ("verify", "--changed-since", "HEAD~")


@case(500, "files")
def change_in_a_large_crate(repo, count):
    learned(repo)
    commit(repo, {f"src/m{n}.rs": f"const A: u32 = {n};\n" for n in range(count)})
    commit(repo, {"src/m0.rs": "const A: u32 = 1;\n"})
    return ("verify", "--changed-since", "HEAD~")


@case(2, "MB")
def long_test_output(repo, size):
    noise = f"'token = /home/a b@c [x] ' * {size * 20_000}"
    test = f"import m0\n\ndef test_value():\n    print({noise})\n    assert m0.VALUE, {noise}\n"
    fix_with(repo, {}, {"test_0.py": test})
    return LEARN


@case(500, "files")
def many_staged_files(repo, count):
    learned(repo)
    commit(repo, {f"gen/g{n}.py": functions(20, 2) for n in range(count)})
    write(repo, {f"gen/g{n}.py": functions(20, 3) for n in range(count)} | make.module(0, 11))
    run(repo, "git", "add", "--all")
    return ("guard",)


@case(200, "files")
def revert_among_many_files(repo, count):
    many_staged_files(repo, count)
    write(repo, make.module(0, 0))
    run(repo, "git", "add", "--all")
    return ("guard",)


@case(1000, "functions")
def long_staged_diff(repo, count):
    learned(repo)
    commit(repo, {"m0.py": "VALUE = 10\n" + functions(count, 2)})
    write(repo, {"m0.py": "VALUE = 0\n" + functions(count, 3)})
    run(repo, "git", "add", "--all")
    return ("guard",)


@case(1000, "statements")
def long_staged_function(repo, count):
    def module(value, step):
        return f"VALUE = {value}\n" + "".join(f"x{n % 50} = {n * step}\n" for n in range(count))

    learned(repo)
    commit(repo, {"m0.py": module(10, 2)})
    write(repo, {"m0.py": module(0, 3)})
    run(repo, "git", "add", "--all")
    return ("guard",)


def table(count, step):
    return "".join(f"insert into rates values ({n}, {n * step});\n" for n in range(count))


@case(200, "rows")
def revert_of_long_fix(repo, count):
    fix_with(repo, {"rates.sql": table(count, 2)}, {"rates.sql": table(count, 3)})
    make.learn(repo, 0)
    commit(repo, {"rates.sql": table(count // 2, 4) + table(count, 3)[count * 20 :]})
    write(repo, {"rates.sql": table(count, 2)} | make.module(0, 0))
    run(repo, "git", "add", "--all")
    return ("guard",)


@case(200, "rows")
def long_fix_in_changed_code(repo, count):
    fix_with(repo, {"rates.sql": table(count, 2)}, {"rates.sql": table(count, 3)})
    commit(repo, {"rates.sql": table(count, 4)})
    return ("verify", "--fix", "HEAD~")


@case(200, "KB")
def long_commit_message(repo, size):
    make.fix(repo, 0)
    body = "The `value` was *zero* in [m0](m0.py), see #12. " * (size * 20)
    run(repo, "git", "commit", "--amend", "--file=-", stdin=f"Fix m0\n\n{body}")
    return LEARN


@case(5, "MB")
def staged_bundles(repo, size):
    learned(repo)
    old, new = (f"function f(a){{return a>{n}}};" * (size * 40_000) for n in (2, 3))
    commit(repo, {"app.js": old, "data.json": old})
    write(repo, {"app.js": new, "data.json": new} | make.module(0, 11))
    run(repo, "git", "add", "--all")
    return ("guard",)


@case(500, "failures")
def long_transcript(repo, count):
    events = [{"event": "session", "format": 1, "root": str(repo)}]
    for number in range(count):
        failure = f"FAILED test_{number % 20}.py::test_value - KeyError\n1 failed"
        events += [
            {"event": "run", "command": "pytest -q", "exit_code": 1, "output": failure},
            {"event": "edit", "path": f"{repo}/m{number % 20}.py"},
            {"event": "run", "command": "pytest -q", "exit_code": 0, "output": "3 passed"},
        ]
    write(repo, {"session.jsonl": "".join(json.dumps(event) + "\n" for event in events)})
    return ("extract", "session.jsonl")


@case(100, "entries")
def long_import(repo, count):
    commit(repo, {"notes.md": "# Notes\n" + "".join(map(lesson, range(count)))})
    return ("import", "notes.md")


@case(400, "KB")
def long_query(repo, size):
    page(repo, *map(lesson, range(20)))
    lines = (f'File "src/boat{n}.py", line {n}: KeyError in berth\n' for n in range(size * 18))
    write(repo, {"stdin": "".join(lines)})
    return ("recall", "-")


def measure(build, size, folder):
    """Return the seconds of CPU time, and the peak megabytes of the largest process."""
    repo = make.new_repository(folder)
    write(repo, {"stdin": ""})
    command = build(repo, size)
    with (repo / "stdin").open() as stdin:
        done = subprocess.run(
            [sys.executable, "-c", MEASURE, LESSONS, *command],
            cwd=repo,
            stdin=stdin,
            capture_output=True,
            text=True,
        )
    code, seconds, peak = json.loads(done.stdout)
    assert code in (0, 1), done.stderr
    return command[0], seconds, peak


#: A small process starts the command, since a child's peak begins at its parent's size.
MEASURE = """
import resource, subprocess, sys
code = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print([code, used.ru_utime + used.ru_stime, used.ru_maxrss // 1024])
"""


def main(names):
    print("| Input | Command | Size | CPU | Memory | Ten times: CPU | Memory | Ratio of CPU |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    for name in names or CASES:
        build, size, unit = CASES[name]
        with tempfile.TemporaryDirectory(prefix="lessons-benchmark-") as home:
            identity = "[user]\nname = Benchmark\nemail = b@example.com\n[gc]\nauto = 0\n"
            Path(home, ".gitconfig").write_text(identity)
            os.environ.update(HOME=home, VIRTUAL_ENV=sys.prefix, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
            command, seconds, peak = measure(build, size, Path(home, "small"))
            _, more_seconds, more_peak = measure(build, 10 * size, Path(home, "large"))
        print(
            f"| {name.replace('_', ' ')} | `{command}` | {size:,} {unit} "
            f"| {seconds:.1f} s | {peak} MB | {more_seconds:.1f} s | {more_peak} MB "
            f"| {more_seconds / seconds:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main(sys.argv[1:])
