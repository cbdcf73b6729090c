"""Bad input gets one line, exit 2, and changes nothing."""

import os

import pytest
from harness import Repo
from stories import ID, OLD_TESTS, RULE, TOPIC, fixed, start


def test_outside_a_repository(tmp_path):
    assert "not a git repository" in Repo(tmp_path / "home").lessons("list", code=2).err
    assert "not a directory" in Repo(tmp_path / "nowhere").lessons("list", code=2).err


@pytest.mark.parametrize("command", ["learn", "verify"])
def test_with_no_commits(repo, command):
    assert "no commits yet" in repo.refuses(command)


def test_with_no_default_branch_or_nothing_on_this_one(repo):
    fixed(repo)
    repo.git("checkout", "-qb", "empty")
    assert "no fix commit since main" in repo.refuses("learn")
    repo.git("branch", "-D", "main")
    assert "no default branch" in repo.refuses("learn")


def test_with_no_identity(repo, tmp_path):
    fixed(repo)
    (tmp_path / "home" / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    assert "no identity" in repo.refuses("learn", "--rule", RULE)
    assert not (repo.path / ".git" / "failure-lessons").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["learn", "nowhere"], "`nowhere` is not a commit"),
        (["learn", "HEAD..HEAD"], "holds no fix commit"),
        (["learn", "HEAD~2"], "has no parent"),
        (["learn", "--title", "JIRA-123"], "does not describe a failure"),
        (["learn", "--topic", "../../out"], "is not a name"),
        (["learn", "--set", "Impact"], "has no text"),
        (["learn", "--set", "Impcat=x"], "Did you mean `Impact`?"),
        (["learn", "--set", "Status=Maybe"], "is not a clear status"),
        (["learn", "--set", "Proof=proven"], "cannot be set"),
        (["learn", "--answers", "absent.json"], "cannot be read"),
        (["learn", "--python", "/no/python"], "no Python at"),
        (["learn", "--frobnicate"], "No such option"),
        (["verfy"], "there is no command `verfy`. Did you mean `verify`?\n"),
        (["verify", "--fix"], "requires an argument. See `lessons verify --help`."),
        (["verify", "HEAD~1..HEAD"], "run `lessons verify --fix HEAD~1..HEAD`"),
        (["show", "averaging-a-list"], f"Did you mean {ID}?"),
        (["review", "nothing"], "no draft"),
        (["link", ID, "--test", "tests/gone.py::test"], "does not exist"),
        (["link", ID, "--remove-test", "test_other"], "does not link"),
        (["verify", "--changed-since", "nowhere"], "not a commit"),
        (["verify", "--fix", "WORKTREE"], "no uncommitted change"),
        (["check", "absent.md"], "not in this repository"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_bad_arguments(learned, arguments, cause):
    assert cause in learned.refuses(*arguments)


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ("{", "not valid JSON"),
        ("[]", "must be of type object"),
        ('{"rule": 5}', "`rule` must be text"),
        ('{"rul": "x"}', "unknown key `rul`. Did you mean `rule`?"),
        ('{"rule": "a", "rule": "b"}', "given twice"),
        ('{"confidence": "Sure"}', "must be one of: Confirmed"),
    ],
)
def test_bad_answers(learned, answers, cause):
    assert cause in learned.refuses("learn", "--answers", "-", stdin=answers)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("directory = ", "not valid TOML"),
        ("timout = 5", "unknown key `timout`. Did you mean `timeout`?"),
        ("timeout = 'long'", "`timeout` must be a number"),
        ("directory = '../out'", "not a folder inside the repository"),
        ("directory = '.git/x'", "not a folder inside the repository"),
        ("runner = 'junit'", "needs `command`"),
        ("[severity]\ndead-lnk = 'off'", "Did you mean `dead-link`?"),
    ],
)
def test_bad_settings(learned, settings, cause):
    learned.write({".lessons.toml": settings})
    assert cause in learned.refuses("check")


def test_a_link_cannot_lead_a_write_out_of_the_repository(repo, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "stats.md").write_text("# Outside\n")
    fixed(repo, OLD_TESTS)
    (repo.path / "Failure-lessons").symlink_to(outside)
    assert "not a folder inside" in repo.refuses("learn", "--rule", RULE)

    (repo.path / "Failure-lessons").unlink()
    (repo.path / "Failure-lessons").mkdir()
    (repo.path / TOPIC).symlink_to(outside / "stats.md")
    (repo.path / "Failure-lessons/defects").symlink_to(outside)
    assert "leads out" in repo.refuses("learn", "--rule", RULE)
    assert "leads out" in repo.refuses("learn", "--rule", RULE, "--topic", "other")
    assert [file.read_text() for file in outside.iterdir()] == ["# Outside\n"]


def test_with_no_lessons_the_readers_have_empty_results(repo):
    start(repo)
    assert repo.lessons("list", "--json").json == {"lessons": []}
    assert repo.lessons("check", "--json").json == {"findings": []}
    assert repo.lessons("verify", "--json").json == {"results": []}
    repo.lessons("index")
    assert repo.status == ""


def test_with_several_bases_one_must_be_picked(repo):
    names = ("one", "two", "tests/data")
    repo.commit("Start", {f"{name}/Failure-lessons/README.md": "# Ours\n" for name in names})
    assert "one/Failure-lessons and two/Failure-lessons" in repo.refuses("check")
    Repo(repo.path / "one").lessons("list")


def test_in_an_ascii_locale_names_in_any_script_still_work(repo):
    start(repo, {".lessons.toml": 'directory = "leçons"\n'})
    env = {**os.environ, "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert "Created leçons/README.md" in repo.run("lessons", "init", env=env).out
