"""A copy or a search that starts from an earlier proof's is the same as one that starts afresh."""

import os
import random
import shutil
import subprocess
from contextlib import ExitStack, suppress

import pytest
from harness import verdict
from stories import GOOD_TESTS, fix, start

from failure_lessons.git.files import StoredFiles, files_mentioning
from failure_lessons.proof.runner import open_runner
from failure_lessons.scratch.trees import open_trees
from failure_lessons.store.project import Project

pytestmark = pytest.mark.slow

COPIES = ".git/failure-lessons/copies"
NAMES = ["a", "b.txt", "d/a", "d/b.txt", "d/e/c.py", "d/e", "f/[g] é.txt", "secret.key"]
TEXTS = ["one\n", "two\n", "one\ntwo ../up\n", "\0one"]
ATTRIBUTES = ["", "*.txt eol=crlf\n", "*.key filter=upper\n", "a binary\n"]


@pytest.fixture
def everything_is_large(monkeypatch):
    monkeypatch.setattr("failure_lessons.scratch.parking.LEAST_FILES", 0)
    monkeypatch.setattr("failure_lessons.scratch.search._LEAST_FILES", 0)


def content_of(root):
    """The mode and the bytes of all that is in a copy, but for git's directory."""
    found = {}
    for path in root.rglob("*"):
        name = path.relative_to(root).as_posix()
        if path.is_symlink():
            found[name] = str(path.readlink()).replace(str(root), "<root>")
        elif name.split("/")[0] != ".git":
            found[name] = (path.stat().st_mode, path.is_file() and path.read_bytes())
    return found


def clear(path):
    """Make room for a file at `path`."""
    for parent in path.parents:
        if parent.is_symlink() or parent.is_file():
            parent.unlink()
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)


def change_the_checkout(repo, chance):
    """Commit something, and now and then change an ignored file or a setting of git."""
    file = repo.path / chance.choice(NAMES)
    clear(file)
    match chance.randrange(6):
        case 0:
            file.symlink_to(chance.choice(["a", repo.path / "d"]))
        case 1:
            pass
        case _:
            file.write_text(chance.choice(TEXTS))
            file.chmod(chance.choice([0o644, 0o755]))
    match chance.randrange(12):
        case 0 | 1:
            for folder in chance.choice([["."], ["f"], [".", "f"]]):
                repo.write({f"{folder}/.gitattributes": chance.choice(ATTRIBUTES)})
        case 2:
            repo.write({".git/info/attributes": chance.choice(ATTRIBUTES)})
        case 3:
            repo.git("config", "core.autocrlf", chance.choice(["true", "false"]))
        case 4:
            repo.write({"../smudge": f"tr a-z A-Z; echo {chance.random()}"})
        case 5 | 6:
            repo.write({".env": str(chance.random()), "built/out": ""})
        case 7:
            shutil.rmtree(repo.path / "built", ignore_errors=True)
    repo.commit("Change")


def overwrite_unseen(file):
    """Change a file's content, and neither its size nor its time."""
    before = file.stat()
    file.write_bytes(b"x" * before.st_size)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def damage(folder, chance):
    """Do one of the things to a folder that a test, a person or a crash may do."""
    paths = sorted(path for path in folder.rglob("*") if ".git" not in path.parts[-3:])
    if not paths:
        return
    path = chance.choice(paths)
    if path.is_symlink():
        path.unlink()
        return
    match chance.randrange(6):
        case 0 if path.is_file():
            overwrite_unseen(path)
        case 1:
            path.chmod(path.stat().st_mode ^ 0o011)
        case 2:
            clear(path)
        case 3:
            clear(path)
            path.symlink_to(folder.parent)
        case _:
            path.with_name("left-over").mkdir(exist_ok=True)
            (path.with_name("left-over") / "file").touch()


@pytest.fixture
def parked(repo, tmp_path, everything_is_large):
    """A repository with a filter, whose scratch copy is parked."""
    repo.write({"../smudge": "tr a-z A-Z"})
    repo.git("config", "filter.upper.smudge", f"sh {tmp_path}/smudge")
    files = {name: "one\n" for name in NAMES if name != "d/e"}
    repo.commit("Start", {**files, ".gitignore": ".env\nbuilt/\n"})
    compare_with_new_copy(repo, [repo.head])
    return repo


def compare_with_new_copy(repo, commits, run_tests=lambda root: None):
    """Check commits out in a used copy and in new ones. Return whether one was parked."""
    with open_trees(Project.containing(repo.path)) as trees, open_runner(trees) as runner:
        used = runner.scratch_copy()
        was_parked = any(used.root.iterdir())
        for commit in commits:
            used.check_out(commit)
            with open_trees(trees.project) as other, open_runner(other, parks=False) as plain:
                plain.scratch_copy().check_out(commit)
                assert content_of(used.root) == content_of(plain.scratch_copy().root)
            assert_same_answers(trees, commit)
            run_tests(used.root)
    assert not {path.name for path in (repo.path / COPIES).rglob("*")} & {".env", "built"}
    return was_parked


def test_a_used_copy_follows_all_that_shapes_its_files(parked):
    overwrite_unseen(parked.path / COPIES / "1/files/a")
    assert compare_with_new_copy(parked, [parked.head])

    attributes = "*.txt eol=crlf\n*.key filter=upper\n"
    parked.commit("Convert", {".gitattributes": attributes, "f/.gitattributes": "* -text\n"})
    assert compare_with_new_copy(parked, [parked.head])

    parked.write({"../smudge": "echo locked"})
    assert compare_with_new_copy(parked, [parked.head])

    parked.write({".git/info/attributes": "a eol=crlf\nb.txt binary\n"})
    assert not compare_with_new_copy(parked, [parked.head])

    parked.git("config", "core.autocrlf", "true")
    assert not compare_with_new_copy(parked, [parked.head])


@pytest.mark.parametrize("seed", range(int(os.environ.get("PARKING_SEEDS", "1"))))
def test_a_used_copy_is_as_good_as_new(parked, seed):
    chance = random.Random(seed)

    def maybe_damage(folder):
        if chance.random() < 0.4:
            with suppress(OSError):
                damage(folder, chance)

    commits = [parked.head]
    reused = 0
    for _ in range(8):
        change_the_checkout(parked, chance)
        commits.append(parked.head)
        maybe_damage(parked.path / COPIES)
        wanted = [parked.head, chance.choice(commits[-3:])]
        reused += compare_with_new_copy(parked, wanted, maybe_damage)
    assert reused


@pytest.mark.usefixtures("everything_is_large")
def test_proofs_at_once_have_their_own_copies_and_only_so_many_are_kept(repo, monkeypatch):
    start(repo, {"large": "x" * 100_000})

    def kept_after(count):
        with ExitStack() as stack:
            for _ in range(count):
                trees = stack.enter_context(open_trees(Project.containing(repo.path)))
                copy = stack.enter_context(open_runner(trees)).scratch_copy()
                copy.check_out(trees.today)
                assert (copy.root / "large").stat().st_size == 100_000
                (copy.root / "large").write_text("")
                copy.check_out(trees.today)
        return len(list((repo.path / COPIES).iterdir()))

    assert kept_after(5) == 4
    monkeypatch.setattr("failure_lessons.scratch.parking.MOST_BYTES", 250_000)
    assert kept_after(1) == 2
    monkeypatch.setattr("failure_lessons.scratch.parking.MOST_BYTES", 100_000)
    assert kept_after(1) == 0


def assert_same_answers(trees, commit):
    listed = StoredFiles.of_tree(trees.git, commit).entries
    assert list(trees.files(commit).entries.items()) == list(listed.items())
    for glob in ("*", "*.txt"):
        plain = files_mentioning(trees.git, commit, ["one"], glob=glob)
        assert trees.search.files_with(commit, ["one"], glob) == plain


# Like make, this builds only if the source is newer than what was built.
MAKE = """
    import shutil
    from os.path import exists, getmtime
    if not exists("stats.py") or getmtime("stats.in") > getmtime("stats.py"):
        shutil.copy("stats.in", "stats.py")
"""


def test_a_large_project_is_checked_out_once(repo, tmp_path):
    log = tmp_path / "log"
    spy = f"""
    import os
    print(os.getcwd(), os.stat("many/0").st_ino, file=open("{log}", "a"))
    if os.path.exists(".env"):
        open("many/1", "a").write(open(".env").read())
    """
    start(repo, {f"many/{number}": "" for number in range(1000)})
    fixed = fix(repo, GOOD_TESTS + spy)
    repo.git("mv", "stats.py", "stats.in")
    repo.commit("Build", {"conftest.py": MAKE, ".gitignore": ".env\nstats.py\n"})
    assert verdict(repo.verify("--fix", fixed)) == "proven head"
    assert not list((tmp_path / "temp").iterdir())

    # What the user has built since must not pass for a build of the committed source.
    repo.write({"stats.py": "raise SystemExit", ".env": "PASSWORD=hunter2"})
    repo.path = repo.path.rename(tmp_path / "moved")
    assert verdict(repo.verify("--fix", fixed)) == "proven head"
    folders, inodes = zip(*map(str.split, log.read_text().splitlines()), strict=True)
    assert all(folder.startswith(str(tmp_path / "temp")) for folder in folders)
    assert len(set(inodes)) == 1
    assert subprocess.run(["grep", "-rq", "hunter2", repo.path / COPIES]).returncode == 1
