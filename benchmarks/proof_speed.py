"""Time proofs beside a plain way of doing the same work. `speed.py` calls these."""

import itertools
import os
from functools import partial

import repositories as make
from repositories import LESSONS, PYTHON, run
from timing import compare, seconds


def verify(home):
    repo = make.with_fixes(home / "fixes", 12)

    def loop():
        for number in range(12):
            for value, code in ((10, 0), (0, 1), (10, 0)):
                make.write(repo, {f"m{number}.py": f"VALUE = {value}\n"})
                run(repo, PYTHON, "-m", "pytest", "-q", f"test_{number}.py", expect=code)

    ours, against = partial(run, repo, LESSONS, "verify"), "three pytest runs a lesson"
    ours()
    compare("`verify --no-cache`, 12 lessons", partial(ours, "--no-cache"), against, loop, 0.2, 3)
    compare("`verify`, nothing changed", ours, "the same", loop, 0.05, 3)


def further_commit(home):
    """Each round proves a new fix. Only the proof and the clone are timed."""
    repo = make.with_files(home / "further", 30_000)
    numbers = itertools.count()

    def prove():
        assert "proven" in run(repo, LESSONS, "verify", "--fix", "HEAD", "--no-cache")

    def clone():
        run(home, "git", "clone", "--quiet", "--shared", repo, f"clone-{next(numbers)}")

    def after_a_fix(work):
        make.fix(repo, next(numbers))
        os.sync()
        return seconds(work)

    make.fix(repo, next(numbers))
    prove()
    name = "`verify --fix --no-cache` after a further commit, 30,000 files"
    compare(name, prove, "`git clone --shared`", clone, 1, 5, after_a_fix)
