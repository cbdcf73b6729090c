"""Drafts, and the interview on a terminal."""

import os
import select
import subprocess

import pytest
from stories import ID, OLD_TESTS, RULE, TITLE, fixed, lesson, section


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


def test_a_damaged_draft_is_named_and_hides_no_other(repo):
    fixed(repo, OLD_TESTS)
    repo.lessons("learn")
    repo.write({".git/failure-lessons/drafts/bad.json": "{"})
    assert len(drafts(repo)) == 1
    assert "bad.json is damaged" in repo.refuses("review", "bad")


def on_a_terminal(repo, *replies):
    """Run `lessons learn` on a real terminal, typing each reply at a prompt."""
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    command = ["python", "-c", ON_TERMINAL, "learn"]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    env = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(
        command, cwd=repo.path, env=env, start_new_session=True, **streams
    ) as run:
        os.close(theirs)
        shown, waiting = b"", list(replies)
        for _ in range(1000):
            if select.select([ours], [], [], 0.1)[0]:
                try:
                    shown += os.read(ours, 4096)
                except OSError:  # it has ended
                    break
            elif waiting and shown.endswith(b"> "):
                os.write(ours, waiting.pop(0).encode())
        else:
            run.kill()
        os.close(ours)
    return run.returncode, shown.decode()


ON_TERMINAL = """
import fcntl, signal, termios
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
signal.signal(signal.SIGINT, signal.default_int_handler)
from failure_lessons.cli.main import main
main()
"""


def test_the_interview_asks_title_and_rule_first_and_the_rest_can_be_skipped(repo):
    fixed(repo)
    code, shown = on_a_terminal(
        repo, "#12\n", TITLE + "\n", RULE + "\n", "\n", "No report.\n", "\x04"
    )
    assert code == 0
    assert "running the tests" in shown
    assert "names no failure" in shown
    found = lesson(repo)
    assert (found["rule"], found["failure_class"], section(repo, "Impact")) == (
        RULE,
        None,
        "No report.",
    )


def test_an_interrupted_interview_keeps_its_answers(repo):
    fixed(repo, OLD_TESTS)
    code, shown = on_a_terminal(repo, TITLE + "\n", RULE + "\n", "\x03")
    assert code == 130
    assert f"lessons review {ID} --approve" in shown
    repo.lessons("review", ID, "--approve")
    assert lesson(repo)["rule"] == RULE
