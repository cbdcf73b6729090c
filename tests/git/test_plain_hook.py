"""`init --hooks` beside the user's own hooks, and `--undo`."""

import shlex
import subprocess
import sys
import sysconfig

import pytest
import stories
from harness import ROOT, Repo
from stories import BUGGY, hook, start

pytestmark = pytest.mark.slow

OUR_PYTHON = shlex.quote(sys.executable)
RELEASED = f"{OUR_PYTHON} -P -m failure_lessons"
RELEASED_LINE = (
    f"{RELEASED} check --staged --quiet && {RELEASED} guard || exit $?  # failure-lessons"
)
#: A hook that is no shell script, and that acts only under its own name.
PYTHON_HOOK = f"""#!{sys.executable}
import sys
if sys.argv[0].endswith("/pre-commit"):
    open("../ran", "w")
"""


def is_guarded(repo, folder=""):
    repo.write({f"{folder}stats.py": BUGGY})
    reply = repo.run("git", "commit", "-am", "Simplify")
    repo.git("reset", "-q", "--hard")
    return reply.code == 1 and "defect-returned" in reply.err


def installed(repo):
    """Every file that `init --hooks` may touch, with its mode."""
    git_dir = repo.path / ".git"
    files = [git_dir / "config", *git_dir.glob("info/*"), *git_dir.glob("hooks*/*")]
    return {file: (file.read_bytes(), file.lstat().st_mode) for file in files}


def executable(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    file.chmod(0o755)
    return file


@pytest.mark.parametrize(
    "existing", [None, "#!/bin/sh\nexec touch ../ran", PYTHON_HOOK], ids=["none", "sh", "python"]
)
def test_the_users_hook_still_runs_and_undo_puts_everything_back(learned, existing):
    if existing:
        executable(learned.path / ".git/hooks/pre-commit", existing)
    before = installed(learned)
    learned.lessons("init", "--hooks", "--dry-run")
    assert installed(learned) == before

    learned.lessons("init", "--hooks")
    once = installed(learned)
    learned.lessons("init", "--hooks")
    assert installed(learned) == once
    learned.commit("Fine")
    assert (learned.path.parent / "ran").exists() == bool(existing)
    assert is_guarded(learned)

    learned.lessons("init", "--hooks", "--undo")
    assert installed(learned) == before
    assert "no git hooks to remove" in learned.lessons("init", "--hooks", "--undo").out


def test_a_hook_that_was_switched_off_stays_off(learned):
    hook(learned, "exit 1").chmod(0o644)
    learned.lessons("init", "--hooks")
    learned.commit("Fine")
    assert is_guarded(learned)


@pytest.mark.parametrize("kind", ["global", "tracked", "linked"])
def test_a_shared_hook_is_left_alone_and_the_printed_line_works(learned, tmp_path, kind):
    folder = tmp_path / "home/hooks" if kind == "global" else learned.path / "team hooks"
    shared = executable(folder / "pre-commit", "#!/bin/sh\ntrue\n")
    learned.commit("Add the hook")
    if kind == "linked":
        (learned.path / ".git/hooks/pre-commit").symlink_to(shared)
    else:
        scope = "--global" if kind == "global" else "--local"
        learned.git("config", scope, "core.hooksPath", str(folder))

    report = learned.lessons("init", "--hooks", "--json").json
    assert (report["hook"], shared.read_text()) == (None, "#!/bin/sh\ntrue\n")
    assert list(folder.iterdir()) == [shared]

    shared.write_text(f"#!/bin/sh\n{report['git_hooks']['lines_to_add']}\n")
    learned.commit("Run lessons")
    assert is_guarded(learned)
    other = Repo.create(tmp_path / "other")
    assert other.run("git", "commit", "-q", "--allow-empty", "-m", "Start").err == ""


def test_two_projects_share_the_hook_and_leave_it_one_by_one(repo):
    repo.commit("Start")
    projects = [Repo(repo.path / name) for name in ("till", "web site")]
    for project in projects:
        project.write({".lessons.toml": ""})
        stories.learned(project)
        project.lessons("init", "--hooks")
    assert is_guarded(repo, "till/")
    assert is_guarded(repo, "web site/")

    repo.git("checkout", "-qb", "old", repo.git("rev-list", "--max-parents=0", "HEAD"))
    repo.commit("Work where neither project is", {"notes.txt": "Hello\n"})
    repo.git("checkout", "-q", "main")

    projects[0].lessons("init", "--hooks", "--undo")
    assert is_guarded(repo, "web site/")
    assert repo.git("config", "merge.lessons.driver")
    assert not is_guarded(repo, "till/")


def test_the_hook_passes_on_a_branch_from_before_the_lessons(learned):
    learned.lessons("init", "--hooks")
    learned.git("checkout", "-qb", "old", "HEAD~2")
    assert not (learned.path / "Failure-lessons").exists()
    learned.commit("Add notes", {"notes.txt": "Hello\n"})


@pytest.mark.parametrize("gone", ["tool.pth", "python"])
def test_a_hook_that_outlives_the_program_lets_commits_pass(learned, tmp_path, gone):
    tool = tmp_path / "tool"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tool], check=True)
    (packages,) = tool.glob("lib/*/site-packages")
    (packages / "tool.pth").write_text(f"{sysconfig.get_path('purelib')}\n{ROOT / 'src'}\n")
    assert learned.run(tool / "bin/python", "-m", "failure_lessons", "init", "--hooks").code == 0
    assert is_guarded(learned)
    next(tool.rglob(gone)).unlink()
    reply = learned.run("git", "commit", "--allow-empty", "-m", "Go on")
    assert (reply.code, "no longer installed" in reply.err) == (0, True)


def install_as_released(repo, existing):
    """What the first release wrote, for each kind of hook that it could find."""
    file = repo.path / ".git/hooks/pre-commit"
    rest = (existing or "").removeprefix("#!/bin/sh\n")
    if existing == PYTHON_HOOK:
        file.rename(file.with_name("pre-commit.before-lessons"))
        rest = 'kept="$(dirname "$0")/pre-commit.before-lessons"\n'
        rest += 'if [ -x "$kept" ]; then exec "$kept" "$@"; fi\n'
    executable(file, f"#!/bin/sh\n{RELEASED_LINE}\n{rest}")
    repo.git("config", "merge.lessons.name", "failure lessons")
    repo.git("config", "merge.lessons.driver", f"{RELEASED} merge-driver %O %A %B %P")
    repo.write({".git/info/attributes": "/Failure-lessons/**/*.md merge=lessons\n"})


@pytest.mark.parametrize("upgrade", [False, True], ids=["as it was", "upgraded"])
@pytest.mark.parametrize(
    "existing", [None, "#!/bin/sh\ntrue\n", PYTHON_HOOK], ids=["none", "sh", "python"]
)
def test_what_the_first_release_installed_works_and_can_be_undone(learned, existing, upgrade):
    if existing:
        executable(learned.path / ".git/hooks/pre-commit", existing)
    before = installed(learned)
    install_as_released(learned, existing)
    if upgrade:
        learned.lessons("init", "--hooks")
        assert learned.read(".git/hooks/pre-commit").count("check --staged") == 1
    assert is_guarded(learned)
    learned.lessons("init", "--hooks", "--undo")
    assert installed(learned) == before


def test_an_earlier_line_in_a_global_hook_goes_only_on_request(learned, tmp_path):
    text = f"#!/bin/sh\n{RELEASED_LINE}\ntrue\n"
    shared = executable(tmp_path / "home/hooks/pre-commit", text)
    learned.git("config", "--global", "core.hooksPath", str(shared.parent))
    assert "earlier version" in learned.lessons("init", "--hooks").out
    assert shared.read_text() == text
    learned.lessons("init", "--hooks", "--undo")
    assert shared.read_text() == "#!/bin/sh\ntrue\n"


def test_the_users_own_way_to_merge_pages_stands(repo):
    start(repo, {".gitattributes": "*.md merge=union\n"})
    repo.lessons("init", "--hooks")
    assert repo.git("check-attr", "merge", "Failure-lessons/a.md").endswith("union")
