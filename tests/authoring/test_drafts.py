"""Drafts, their files and their log, and the interview on a terminal."""

import json

import pytest
from stories import ID, OLD_TESTS, RULE, TITLE, fixed, lesson, section, start
from terminal import on_a_terminal

pytestmark = pytest.mark.slow

FOLDER = ".git/failure-lessons/drafts"
LOG = ".git/failure-lessons/log.jsonl"


def draft_file(**keys):
    return json.dumps({"format": 1, "title": TITLE, "answers": {}, "tests": [], **keys})


def drafts(repo):
    return repo.lessons("list", "--drafts", "--json").json["drafts"]


def test_with_no_rule_a_draft_waits_for_review(repo):
    commit = fixed(repo)
    shown = repo.lessons("learn", "--title", TITLE, "--set", "Impact=No report.").out
    assert f"lessons review {ID} --rule" in shown
    assert (repo.head, repo.status, drafts(repo)) == (commit, "", [{"id": ID, "title": TITLE}])
    assert "Proof: proven at HEAD" in repo.lessons("review", "aver").out
    assert "has no rule" in repo.refuses("review", ID, "--approve")

    repo.commit("Later work", {"other.py": ""})
    repo.lessons("review", ID, "--rule", RULE, "--approve")
    assert (lesson(repo)["enforced"], section(repo, "Impact"), drafts(repo)) == (
        True,
        "No report.",
        [],
    )


def test_one_fix_has_one_draft_which_can_be_rejected(repo):
    fixed(repo, OLD_TESTS)
    for _ in range(2):
        (draft,) = repo.lessons("learn", "--json").json["drafts"]
    assert drafts(repo) == [draft]
    repo.lessons("review", draft["id"], "--reject")
    assert drafts(repo) == []


def test_a_draft_with_only_the_first_keys_of_its_format_is_approved(repo, tmp_path):
    tip = fixed(repo, OLD_TESTS)
    record = {
        "format": 1,
        "id": ID,
        "title": TITLE,
        "fix": f"{repo.git('rev-parse', 'HEAD~')}..{tip}",
    }
    record |= {"answers": {"Title": TITLE, "Prevention rule": RULE}, "tests": [], "new": False}
    record |= dict.fromkeys(("lesson", "text", "original", "proof"))
    repo.write({f".git/failure-lessons/drafts/{ID}.json": json.dumps(record)})
    (tmp_path / "home" / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    repo.lessons("review", ID, "--approve", "--no-commit")
    assert lesson(repo)["rule"] == RULE


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("{", "is damaged"),
        ("[]", "is damaged"),
        (draft_file(format="1"), "is damaged"),
        (draft_file(answers={"Impact": 3}), "is damaged"),
        (draft_file(tests="test_empty"), "is damaged"),
        (draft_file(sighting={"title": "No signature"}), "is damaged"),
        ('{"format": 2}', "is from a newer version"),
    ],
)
def test_an_unreadable_draft_is_named_and_left_alone_and_hides_no_other(repo, content, problem):
    start(repo)
    repo.write({f"{FOLDER}/bad.json": content, f"{FOLDER}/good.json": draft_file()})
    listed = repo.lessons("list", "--drafts", "--json")
    assert listed.json["drafts"] == [{"id": "good", "title": TITLE}]
    assert f"{FOLDER}/bad.json {problem}" in listed.err
    assert f"bad.json {problem}" in repo.refuses("review", "bad", "--reject")
    assert repo.read(f"{FOLDER}/bad.json") == content


def test_a_draft_is_found_by_its_id_or_a_start_that_no_other_has(repo):
    start(repo)
    for name in ("maße", "masse", "masse-2"):
        repo.write({f"{FOLDER}/{name}.json": draft_file()})
    for typed, found in [("maße", "maße"), ("masse", "masse"), ("Masse-", "masse-2")]:
        assert repo.lessons("review", typed, "--json").json["id"] == found
    assert "Give more of the ID" in repo.refuses("review", "ma")
    assert "there is no draft" in repo.refuses("review", "x")


def test_half_a_character_in_a_draft_survives_a_change(repo):
    start(repo)
    repo.write({f"{FOLDER}/cut.json": draft_file(answers={"Impact": "Cut at \ud83d"})})
    repo.lessons("review", "cut", "--rule", RULE, "--json")
    stored = json.loads(repo.read(f"{FOLDER}/cut.json"))
    assert stored["answers"] == {"Impact": "Cut at \ud83d", "Prevention rule": RULE}


def test_a_damaged_line_of_the_log_loses_no_other(repo):
    start(repo)
    repo.write({f"{FOLDER}/typo.json": draft_file(), LOG: '{"event": 3}\n{"format": 1, "ev'})
    repo.lessons("review", "typo", "--reject")
    offered = json.dumps({"format": 1, "drafts": [json.loads(draft_file())]})
    shown = repo.lessons("review", "--import", "-", stdin=offered).out
    assert "Left out 1 failure that a review has dealt with." in shown


def test_the_interview_asks_title_and_rule_first_and_the_rest_can_be_skipped(repo, monkeypatch):
    monkeypatch.setenv("LESSONS_PROGRESS", "always")
    fixed(repo)
    code, shown = on_a_terminal(
        repo, ["learn"], "#12\n", TITLE + "\n", RULE + "\n", "\n", "No report.\n", "\x04"
    )
    assert code == 0
    assert "running the tests" in shown
    assert "does not describe a failure" in shown
    found = lesson(repo)
    assert (found["rule"], found["failure_class"], section(repo, "Impact")) == (
        RULE,
        None,
        "No report.",
    )


def test_an_interrupted_interview_keeps_its_answers(repo):
    fixed(repo, OLD_TESTS)
    code, shown = on_a_terminal(repo, ["learn"], TITLE + "\n", RULE + "\n", "\x03")
    assert code == 130
    assert f"lessons review {ID} --approve" in shown
    repo.lessons("review", ID, "--approve")
    assert lesson(repo)["rule"] == RULE
