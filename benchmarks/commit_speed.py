"""Time `check` and `guard` on the changes that people commit. `speed.py` calls these."""

import itertools
import os
import shutil
from functools import partial

import repositories as make
from repositories import LESSONS, PYTHON, run
from timing import compare

IMPORTS = "import git, mistune, frontmatter, jsonschema, click"
PARSE = """
import mistune, pathlib
parse = mistune.create_markdown(renderer=None)
for file in pathlib.Path("Failure-lessons").glob("topic-*.md"):
    parse(file.read_text())
"""
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
"""
#: Each edit writes something new, so that no round repeats an earlier one.
numbers = itertools.count()


def edit_code(repo):
    with (repo / "m5.py").open("a") as file:
        file.write(f"MORE_{next(numbers)} = 1\n")
    run(repo, "git", "add", "m5.py")


def edit_section(repo, name):
    page = repo / "Failure-lessons" / "topic-7.md"
    heading = f"### {name}\n\n"
    page.write_text(page.read_text().replace(heading, f"{heading}Edit{next(numbers)} ", 1))
    run(repo, "git", "add", page)


def edit_rule(repo):
    edit_section(repo, "Prevention rule")
    run(repo, LESSONS, "index", "--no-commit")
    run(repo, "git", "add", "--all")


def after_edits(name, repo, edit, command, target=None):
    """Time a command after each of some edits, beside the import of the libraries that we use."""
    ours = partial(run, repo, LESSONS, *command.split())
    imports = partial(run, repo, PYTHON, "-c", IMPORTS)
    ours()
    compare(name, ours, "importing its libraries", imports, target, 21, before=partial(edit, repo))
    run(repo, "git", "reset", "--hard")


def commits(home):
    repo = make.with_lessons(home / "commits", 1000)
    edit_prose = partial(edit_section, name="Impact")
    after_edits("`check` after an edit to linked code", repo, edit_code, "check", 1)
    after_edits("`check` after an edit to a lesson", repo, edit_prose, "check", 1.5)
    after_edits("`guard`, one staged file", repo, edit_code, "guard", 1)

    repo = make.with_learned_lessons(home / "learned", 1000)
    hook = "check --staged"
    after_edits("Learned: `check --staged`, linked code", repo, edit_code, hook)
    after_edits("Learned: `check --staged`, a lesson", repo, edit_prose, hook)
    after_edits("Learned: `check --staged`, a rule and the index", repo, edit_rule, hook)
    after_edits("Learned: `guard`, one staged file", repo, edit_code, "guard")
    run(repo, LESSONS, "export", "agents-md", "--write")
    after_edits("Learned and exported: `check --staged`, linked code", repo, edit_code, hook)


def check(home):
    small, middle, large = (make.with_lessons(home / f"check-{n}", n) for n in (100, 1000, 10_000))
    check_small, check_middle, check_large = (
        partial(run, repo, LESSONS, "check") for repo in (small, middle, large)
    )

    def clear_caches():
        for repo in (small, middle, large):
            shutil.rmtree(repo / ".git" / "failure-lessons", ignore_errors=True)

    in_fresh_clone = partial(compare, before=clear_caches)
    imports = partial(run, small, PYTHON, "-c", IMPORTS)
    parse = partial(run, middle, PYTHON, "-c", PARSE)
    os.sync()

    check_small()
    against = "importing its libraries"
    compare("`check`, 100 lessons, unchanged", check_small, against, imports, 0.6, 21)
    in_fresh_clone("`check`, 100 lessons, fresh clone", check_small, against, imports, 2, 11)
    against = "a bare mistune parse of the topic pages"
    in_fresh_clone("`check`, fresh clone", check_middle, against, parse, 2, 21)

    megabytes = int(run(large, PYTHON, "-c", PEAK, LESSONS, "check"))
    name = f"`check`, 10,000 lessons, fresh clone, in {megabytes} MB"
    in_fresh_clone(name, check_large, "itself at 1,000", check_middle, 11, 3)
