"""A hook exits 0 whatever happens, and says why in its log."""

import importlib.util
import os
import re
import subprocess
import sys
import threading
from importlib.metadata import packages_distributions, requires

import pytest
from stories import page, written

from failure_lessons import limits
from failure_lessons.agents.hooks import entry, handlers


@pytest.mark.parametrize(
    ("arguments", "stdin", "why"),
    [
        (["Stop", "--nonsense"], "{}", "no option --nonsense"),
        (["pipeline", "--goal"], "", "--goal needs a value"),
        (["--help", "--goal"], "", "no option --help"),
        (["Lunch"], "{}", "`Lunch` is not a known event"),
        ([], "{}", "no event is named"),
        (["Stop"], "", "no JSON"),
        (["Stop"], "\0{]", "not valid JSON"),
        (["Stop"], "[" * 10**4, "not valid JSON"),
        (["Stop"], "[]", "not a JSON object"),
        (["Stop"], " " * 10**5, "It was skipped"),
        (["Stop"], '{"session_id": 7}', "no `session_id`"),
        (["pipeline"], "", "nothing is known"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_is_one_line_in_the_log(repo, agent, monkeypatch, arguments, stdin, why):
    monkeypatch.setattr(limits, "OUTPUT", limits.Limit(50_000))
    reply = repo.lessons("hook", *arguments, stdin=stdin)
    assert (reply.out, repo.status) == ("", "")
    assert why in agent.log and why in reply.err
    assert len(agent.log.splitlines()) == 1


def test_fields_of_the_wrong_type_and_the_notify_argument_are_harmless(repo, agent):
    agent.send("PostToolUse", tool_input=[], tool_response=3, cwd="\0", transcript_path={})
    repo.lessons("hook", '{"type": "agent-turn-complete"}')
    assert not agent.state.exists()


def test_our_own_bug_is_logged_and_the_log_is_bounded(agent, monkeypatch):
    agent.state.mkdir()
    for name in ("hooks.log", "hooks.log.1"):
        (agent.state / name).write_text("old\n" * 10**5)
    monkeypatch.setitem(handlers.HANDLERS, "Stop", (lambda call: 1 / 0,))
    agent.send("Stop")
    assert "ZeroDivisionError" in agent.log and "old" not in agent.log
    assert len(list(agent.state.iterdir())) == 2


def test_nowhere_to_write_is_harmless(repo, agent, tmp_path):
    agent.state.write_text("in the way")
    assert agent.send("PostToolUse") == ""
    assert repo.lessons("hook", "Stop", "-C", tmp_path, stdin=agent.input("Stop")).out == ""


def test_a_killed_command_is_not_recovered_by_a_hook(repo, agent):
    agent.state.mkdir()
    record = '{"format": 1, "head": null, "staged": false, "files": {"a": [null, "eA=="]}}'
    repo.write({"a": b"x", ".git/failure-lessons/journal.json": record})
    agent.fails_and_fixes()
    agent.send("SessionEnd")
    repo.lessons("hook", "pipeline", "--error", "KeyError: 'tide'")
    assert (repo.read("a"), agent.log) == ("x", "")
    assert not (agent.state / "lock").exists()


def with_open_stdin(repo, text, *options):
    command = [sys.executable, *options, "-m", "failure_lessons", "-C", repo.path, "hook"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as hook:
        hook.stdin.write(text)
        hook.stdin.flush()
        return hook.stderr.read(), hook.wait()


def test_it_gives_up_on_input_that_never_ends(repo, monkeypatch):
    monkeypatch.setenv("LESSONS_HOOK_TIMEOUT", "0.05")
    assert with_open_stdin(repo, "{")[1] == 0


def test_giving_up_is_logged(repo, agent, monkeypatch):
    monkeypatch.setenv("LESSONS_HOOK_TIMEOUT", "0.05")
    threads_before = set(threading.enumerate())
    read_end, write_end = os.pipe()
    with os.fdopen(read_end) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        entry.run(["-C", str(repo.path), "hook", "Stop"])
        os.close(write_end)
        # A hook does not wait long for its log, so on a busy machine the test has to.
        for thread in set(threading.enumerate()) - threads_before:
            thread.join()
    assert "hook Stop: gave up after 0.05 seconds." in agent.log


SLOW_MODULES = (
    "dataclasses",
    "failure_lessons.store.lesson",
    "failure_lessons.transcripts.formats",
)


@pytest.mark.parametrize("tool", ["Read", "Edit", "Bash"])
def test_whole_input_is_enough_and_a_silent_hook_imports_little(repo, agent, tool):
    repo.write({"Failure-lessons/harbour.md": page(written())})
    changes = {**agent.edit("other.py"), "tool_name": tool}
    if tool == "Bash":
        changes = {}
    agent.send("PostToolUse", **changes)  # This fills the cache.
    notes_per_call = len(agent.notes)

    given = agent.input("PostToolUse", **changes)
    imports, code = with_open_stdin(repo, given, "-X", "importtime")
    assert (code, len(agent.notes), agent.log) == (0, 2 * notes_per_call, "")
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "failure_lessons.agents.hooks.reminders" in loaded
    for name in SLOW_MODULES:
        assert importlib.util.find_spec(name), f"{name} was renamed: update this test"
        assert name not in loaded
    packages = {name.partition(".")[0] for name in loaded}
    assert packages.isdisjoint(libraries())


def libraries():
    """The import names of the libraries that we depend on."""
    # A development tool may load itself into every Python, as setuptools does.
    lines = [line for line in requires("failure-lessons") if not re.search(r"extra == .dev", line)]
    required = {re.match(r"[\w-]+", line)[0].lower() for line in lines}
    names = set()
    for name, distributions in packages_distributions().items():
        if required.intersection(map(str.lower, distributions)):
            names.add(name)
    assert {"click", "git"} <= names
    return names


def test_help_still_explains_it(repo):
    assert "lessons hook pipeline" in repo.lessons("hook", "--help").out
