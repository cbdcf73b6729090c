"""A slow command shows its steps on stderr, and a quick one nothing."""

import json
import re
import subprocess
import sys

from stories import ID, fixed, hook
from terminal import on_a_terminal

from failure_lessons import Lessons

ERASE_LINE = "\x1b[2K"
EDIT = ("edit", ID, "--set", "Impact=The report failed.")


def steps_in(log):
    return [re.fullmatch(r"\[\d+\.\d s\] (.*)", line)[1] for line in log.splitlines()]


def test_a_log_gets_a_line_for_each_step_and_the_result_stays_clean(repo, monkeypatch):
    monkeypatch.setenv("LESSONS_PROGRESS", "always")
    reply = repo.lessons("verify", "--fix", fixed(repo), "--json")
    assert reply.json["results"][0]["verdict"] == "proven"
    assert [step for step in steps_in(reply.err) if step.startswith("running")] == [
        "running the tests with the fix",
        "running the tests with the defect back at HEAD",
        "running the tests with the defect again",
        "running the tests with the fix restored",
    ]


def test_a_step_that_stalls_is_shown_while_it_runs_with_those_before_it(learned, monkeypatch):
    monkeypatch.delenv("LESSONS_PROGRESS")
    # The commit waits until the test has read that it began, or gives up after a minute.
    hook(learned, "for _ in $(seq 600); do [ -e .git/seen ] && exit 0; sleep 0.1; done; exit 1")
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    command = ["lessons", *EDIT, "--json"]
    with subprocess.Popen(command, cwd=learned.path, text=True, **pipes) as run:
        log = ""
        while "committing" not in log and (line := run.stderr.readline()):
            log += line
        learned.write({".git/seen": ""})
        assert json.load(run.stdout)["commit"] == learned.head
    assert steps_in(log) == [
        "reading the repository",
        "preparing the changes",
        "committing, which runs the repository's git hooks",
    ]


def test_a_terminal_gets_a_spinner_that_makes_way_for_results_and_for_git(learned, monkeypatch):
    monkeypatch.setenv("LESSONS_PROGRESS", "always")
    code, shown = on_a_terminal(learned, ["check"])
    progress, _, result = shown.rpartition(ERASE_LINE)
    assert code == 0
    assert re.search(r"[|/\\-] checking each page \(\d+ s\)", progress)
    assert result.startswith("Failure-lessons/stats.md:")
    assert result.endswith("1 lesson: 0 errors, 1 warning.\r\n")

    # Git may ask for a passphrase, so nothing is redrawn during a commit.
    hook(learned, "printf 'Passphrase> ' >/dev/tty; read -r reply </dev/tty")
    code, shown = on_a_terminal(learned, EDIT, "secret\n")
    assert code == 0
    assert "git hooks\r\nPassphrase> secret" in shown.rpartition(ERASE_LINE)[2]


def test_the_api_and_a_quiet_check_show_nothing(learned, monkeypatch, capfd):
    monkeypatch.setenv("LESSONS_PROGRESS", "always")
    assert "checking each page" in learned.lessons("check").err
    assert learned.lessons("check", "--quiet").err == ""
    Lessons(learned.path).check()
    assert capfd.readouterr() == ("", "")


def test_rich_is_not_imported_before_there_is_progress_to_show(learned):
    reply = learned.run(sys.executable, "-X", "importtime", "-m", "failure_lessons", "check")
    loaded = {line.rpartition("|")[2].strip() for line in reply.err.splitlines()}
    assert "failure_lessons.cli.progress" in loaded
    assert "rich" not in loaded
