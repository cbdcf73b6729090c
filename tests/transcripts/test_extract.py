"""`lessons extract`: the samples, and what must not be taken for an episode."""

import json

import pytest
from harness import Repo
from sessions import (
    PASSED,
    SAMPLES,
    STREAK,
    agent,
    edit,
    failed,
    green,
    human,
    red,
    run,
    tool,
    transcript,
)

from failure_lessons.transcripts.commands import checks_in

EXPECTED = json.loads((SAMPLES / "expected.json").read_text())


@pytest.fixture
def anywhere(tmp_path):
    return Repo(tmp_path)


@pytest.fixture
def extracted(anywhere):
    return lambda *events: (
        anywhere.lessons("extract", transcript(anywhere.path, *events), "--json").json
    )


def checks(episodes):
    return [(episode["check"], episode["failures"]) for episode in episodes]


@pytest.mark.parametrize("name", EXPECTED["samples"])
def test_a_sample_gives_its_expected_result(anywhere, name):
    expected, found = (
        EXPECTED["samples"][name],
        anywhere.lessons("extract", SAMPLES / name, "--json").json,
    )
    assert (found["format"], found["corrections"]) == (
        expected["format"],
        expected["user_corrections"],
    )
    assert checks(found["unresolved"]) == checks(expected["unresolved"])
    assert checks(found["episodes"]) == checks(expected["episodes"])
    assert found["fallbacks"] == []
    for ours, theirs in zip(found["episodes"], expected["episodes"], strict=True):
        assert [ours[key] for key in ("files_edited", "flip_command")] == [
            theirs[key] for key in ("files_edited", "flip_command")
        ]
        error = theirs["first_error_contains"]
        assert error in ours["first_error"] if error else ours["first_error"] is None
        assert theirs.get("stated_reason", "") in ours["lesson"]
        assert ours["proposal"]["text"]


@pytest.mark.parametrize("name", [*EXPECTED["not_traces"], "missing.jsonl", "codex"])
def test_what_is_not_one_transcript_is_refused(repo, name):
    assert name.rpartition("/")[2] in repo.refuses("extract", SAMPLES / name)


def test_it_cites_events_changes_nothing_and_says_the_same_each_time(repo):
    shown = repo.lessons("extract", STREAK).out
    assert "Edited `src/tidepool/clock.py` (line 29, 2026-02-12T09:01:30.973Z)" in shown
    assert "because normalise() converts to the local zone instead of UTC." in shown
    assert (repo.lessons("extract", STREAK).out, repo.status) == (shown, "")
    assert repo.lessons("list", "--drafts", "--json").json == {"drafts": []}
    assert "Nothing to extract" in repo.lessons("extract", STREAK.with_name("clean.jsonl")).out


@pytest.mark.parametrize(
    ("command", "label"),
    [
        (
            "cd api && FOO=1 uv run --with x python -m pytest -x --tb short a/ 2>&1 | tail",
            "pytest a",
        ),
        (".venv/bin/pytest b.py ./a.py -k 'one or two' -n 4", "pytest a.py b.py -k one or two"),
        ("timeout 60 go test -count=1 -run TestX ./... > out.txt", "go test ./... -run TestX"),
        ("npm run test:unit -- --reporter dot", "npm test:unit"),
        ("npx vitest run src/a.test.ts", "vitest src/a.test.ts"),
        ("cargo test -p core -- --nocapture", "cargo test -p core"),
        ("make lint", "make lint"),
        ("mise run test:ci", "mise test:ci"),
        ("./scripts/run_tests.sh", "run_tests.sh"),
        ("sh scripts/test", "test"),
        ("ls tests/", None),
        ("test -f pytest.ini", None),
        ("grep -rn pytest .", None),
        ("git commit -m 'fix; pytest passes'", None),
        ("cat > notes <<'END'\npytest\nEND", None),
        ("pip install pytest", None),
        ("pytest --version", None),
        ("ruff format .", None),
        ("make clean", None),
        ("make -n", None),
        ("tsc --showConfig", None),
    ],
)
def test_which_check_a_command_is(command, label):
    assert [check.label for check in checks_in(command)] == ([label] if label else [])


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("pytest | tail -1", "1 failed, 2 passed in 0.1s"),
        ("pytest | head -3", "F\n=== FAILURES ===\n"),
        ("pytest || true", "\x1b[31m2 errors\x1b[0m in 0.1s\r\n"),
        ("pytest 2>&1 | tail", "bash: pytest: command not found"),
        ("go test ./... | tail", "ok  \ta\t0.1s\nFAIL\tb\t0.2s\nFAIL"),
        ("cargo test 2>&1 | grep result", "test result: FAILED. 1 passed; 1 failed"),
        ("npm test | tail", "Tests:       1 failed, 4 passed, 5 total"),
        ("npx vitest run | cat", "      Tests  1 failed | 4 passed (5)"),
        ("python -m unittest 2>&1 | tail -1", "FAILED (failures=1)"),
        ("npx tsc | head", "a.ts(1,1): error TS2304: Cannot find name 'x'."),
        ("mypy . ; echo done", "Found 1 error in 1 file (checked 2 source files)\ndone"),
    ],
)
def test_a_failure_behind_a_pipe_is_a_failure(extracted, command, output):
    assert [e["failures"] for e in extracted(run(command, output))["unresolved"]] == [1]


@pytest.mark.parametrize(
    "later",
    [
        run("pytest tests/a.py | grep FAILED", "", 1),
        run("pytest tests/a.py | head -1", "collected 3 items"),
        run("pytest tests/a.py", "3 skipped in 0.01s"),
        run("pytest tests/a.py", "", 130),
        run("cd nowhere && pytest tests/a.py", "bash: cd: nowhere: No such file or directory", 1),
        run("pytest tests/a.py --collect-only", "3 tests collected"),
        run("pytest tests/a.py &"),
        green("git stash && pytest tests/a.py; git stash pop"),
        green("pytest tests/b.py"),
        green("pytest tests/a.py -k other"),
        run("ls tests/a.py", "tests/a.py"),
    ],
    ids=lambda event: event["command"],
)
def test_only_a_pass_of_the_same_check_ends_a_streak(extracted, later):
    found = extracted(red("pytest tests/a.py"), edit(), later)
    assert (found["episodes"], checks(found["unresolved"])) == ([], [("pytest tests/a.py", 1)])


def test_another_package_s_tests_are_another_check(extracted):
    assert (
        extracted(red("cd web && npm test"), edit(), green("cd api && npm test"))["episodes"] == []
    )


def test_each_check_of_one_command_has_its_own_result(extracted):
    found = extracted(
        run("ruff check . && pytest", "All checks passed!\n" + failed(), 1),
        edit(),
        run("pytest && git commit -m x", f"{PASSED}\nnothing to commit", 1),
    )
    assert (checks(found["episodes"]), found["unresolved"]) == ([("pytest", 1)], [])


def test_a_retry_with_nothing_changed_is_transient(extracted):
    (episode,) = extracted(red(), run("git diff"), run("sleep 5"), green("pytest -q | tail"))[
        "episodes"
    ]
    assert (episode["transient"], episode["proposal"]) == (True, None)


def test_a_subagent_s_work_is_a_change(anywhere):
    def call(number, name, given, output, failed=False):
        use = {"type": "tool_use", "id": str(number), "name": name, "input": given}
        result = {"type": "tool_result", "tool_use_id": str(number), "content": output}
        for kind, block in (("assistant", use), ("user", {**result, "is_error": failed})):
            record = {"type": kind, "uuid": f"{kind}{number}", "sessionId": "s"}
            yield json.dumps({**record, "message": {"role": kind, "content": [block]}}) + "\n"

    lines = [
        *call(1, "Bash", {"command": "pytest"}, "Exit code 1\n" + failed(), failed=True),
        *call(2, "Agent", {"description": "Mend it"}, "Done."),
        *call(3, "Bash", {"command": "pytest"}, PASSED),
    ]
    anywhere.write({"a.jsonl": "".join(lines).encode()})
    assert "after a subagent's work on `Mend it`" in anywhere.lessons("extract", "a.jsonl").out


def test_an_edit_that_did_not_help_explains_no_later_pass(extracted):
    (episode,) = extracted(red(), edit(), red(), green())["episodes"]
    assert episode["transient"]


@pytest.mark.parametrize(
    ("events", "home", "path", "text"),
    [
        ([red(), edit(), green()], "lesson", "Failure-lessons/", "an edit to `stats.py`"),
        (
            [red("pytest", "ModuleNotFoundError: No module named 'x'"), run("uv sync"), green()],
            "agents-md",
            "AGENTS.md",
            "run `uv sync`",
        ),
        (
            [red("pytest -n 8"), green("pytest -n 0")],
            "skill",
            ".claude/skills/pytest/SKILL.md",
            "call it as `pytest -n 0`",
        ),
        (
            [red("pytest", "OSError: Connection refused"), run("docker start db"), green()],
            "ticket",
            None,
            "Ran `docker start db`",
        ),
    ],
)
def test_each_episode_has_one_home(extracted, events, home, path, text):
    (episode,) = extracted(*events)["episodes"]
    assert (episode["proposal"]["home"], episode["proposal"]["path"]) == (home, path)
    assert text in episode["proposal"]["text"]
    assert "because" not in episode["lesson"]


def test_a_reason_counts_unless_it_is_a_guess_or_was_refuted(extracted):
    cause = agent("It fails because the list is empty.")
    guess = agent("It probably fails because the list is empty.")
    stories = {
        "the list is empty": [red(), edit(), green(), cause],
        None: [red(), cause, edit(), red(), guess, edit("b.py"), green()],
    }
    for reason, events in stories.items():
        (episode,) = extracted(*events)["episodes"]
        assert (episode["stated_reason"], "because" in episode["lesson"]) == (reason, bool(reason))


@pytest.mark.parametrize(
    "later",
    [
        [agent("Note the docs build fails because mkdocs is absent.")],
        [agent("The other failure happens because the bank is down.")],
        [agent("test_billing fails because the bank is down.")],
        [agent("It fails because the cache is stale."), agent("No, I was wrong.")],
        [agent("I thought it failed because the cache was stale.")],
        [red("pytest", "KeyError: 1", "t.py::test_b"), agent("It fails because 1 is absent.")],
    ],
)
def test_a_cause_of_something_else_is_no_reason(extracted, later):
    (episode,) = extracted(red(), edit(), *later, edit("b.py"), green())["episodes"]
    assert "because" not in episode["lesson"]


def test_a_fallback_is_a_call_that_stands_in_for_the_failed_one(extracted):
    down = tool("forge_issue", False, "502 Bad Gateway", key="gh#41")
    missing = run("wget https://x.test/a", "sh: 1: wget: not found", 127)
    found = extracted(
        down, tool("gh_issue", True, id="gh#41"), missing, run("curl https://x.test/a")
    )
    assert [(e["check"], e["fallback"]) for e in found["fallbacks"]] == [
        ("forge_issue", "gh_issue"),
        ("wget", "curl"),
    ]
    assert extracted(down, tool("list_files", True, folder="src"))["fallbacks"] == []
    assert extracted(down, tool("forge_issue", True, key="jira-7"))["episodes"] == []


def test_long_arguments_without_a_space_are_cut_and_not_lost(extracted):
    keys = [f"key-{number}" for number in range(50)]
    found = extracted(tool("forge", False, "502", keys=keys), tool("forge", True, keys=keys[:1]))
    first = found["episodes"][0]["what_happened"][0]
    assert first.startswith('`forge` with `{"keys":["key-0","key-1",')
    assert '"key-21" ...` failed' in first


def test_a_failed_evaluation_is_listed(extracted):
    found = extracted({"event": "evaluation", "ok": False, "text": "The answer cites no source."})
    assert [e["first_error"] for e in found["evaluations"]] == ["The answer cites no source."]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("No, that file is generated.", "corrections"),
        ("Don\u2019t mock the database.", "corrections"),
        ("Thanks. You broke the build, though.", "corrections"),
        ("use pnpm instead", "corrections"),
        ("Perfect, thanks!", "confirmations"),
        ("Stop, I'll do it myself.", "takeovers"),
        ("No problem, carry on.", None),
        ("I'll do it myself if you get stuck.", None),
        ("Perfect, now it's even more broken.", None),
        ("No, thanks.", None),
        ("Don't forget the changelog.", None),
        ("Now add a flag. Don't touch the docs.", None),
        ("That works on Linux, but what of Windows?", None),
        ("Stop the server when you are done.", None),
    ],
)
def test_what_a_person_said(extracted, text, kind):
    found = extracted(human("Never mind the docs."), edit(), human(text))
    said = {key: found[key] for key in ("corrections", "confirmations", "takeovers") if found[key]}
    assert said == ({kind: [text]} if kind else {})


@pytest.mark.parametrize("said", ["do you have a token?", "rebase from main first"])
def test_a_question_or_a_request_that_comes_with_a_refusal_corrects_nothing(anywhere, said):
    own = "No, don't change the test. Tide times are always UTC in this repo."
    anywhere.write({"a.jsonl": STREAK.read_text().replace(own, said).encode()})
    assert anywhere.lessons("extract", "a.jsonl", "--json").json["corrections"] == []


def test_a_go_test_s_log_line_is_not_its_error(extracted):
    output = "    a_test.go:5: starting up\n    a_test.go:9: Sum() = 1, want 2\n--- FAIL: TestSum"
    (left,) = extracted(run("go test -v", output, 1))["unresolved"]
    assert left["first_error"] == "a_test.go:9: Sum() = 1, want 2"


def test_no_as_the_answer_to_a_question_corrects_nothing(extracted):
    assert extracted(agent("Shall I push?"), human("No, later."))["corrections"] == []


def test_decisions_patterns_and_surprises_are_quoted(extracted):
    said = {
        "decisions": "I'll use a heap instead of sorting.",
        "patterns": "This repo always stores cents.",
        "surprises": "It turns out that the cache is shared.",
    }
    found = extracted(agent("Done. " + " ".join(said.values()) + "\n```\nturns out\n```"))
    assert {key: found[key] for key in said} == {key: [text] for key, text in said.items()}


def test_quick_gives_the_five_with_most_to_teach(anywhere):
    events = [
        e for n in range(7) for e in (*[red(f"pytest {n}")] * (n + 1), edit(), green(f"pytest {n}"))
    ]
    found = anywhere.lessons(
        "extract", transcript(anywhere.path, *events), "--quick", "--json"
    ).json
    assert [episode["failures"] for episode in found["episodes"]] == [7, 6, 5, 4, 3]


def test_secrets_are_shown_nowhere_and_markers_stay(anywhere):
    secret = "ghp_" + "a1B2c3D4e5" * 4
    file = transcript(
        anywhere.path,
        red(f"TOKEN={secret} pytest", f"ValueError: {secret} <redacted:auth>"),
        human(f"No, never use {secret} or /home/sam/key."),
        green(),
    )
    shown = anywhere.lessons("extract", file, "--signals", "signals.jsonl").out
    signals = anywhere.read("signals.jsonl")
    assert secret not in shown + signals + anywhere.lessons("extract", file, "--json").out
    assert "<redacted:auth>" in shown
    assert json.loads(signals)["text"] == "No, never use [redacted forge token] or ~/key."
    assert "is the transcript" in anywhere.lessons("extract", file, "--signals", file, code=2).err


def test_last_reads_this_project_s_newest_session(repo, tmp_path):
    assert "no agent session" in repo.refuses("extract", "--last")
    folder = "".join(c if c.isalnum() else "-" for c in str(repo.path))
    text = STREAK.read_text().replace("/home/dev/tidepool", str(repo.path))
    Repo(tmp_path / "home").write({f".claude/projects/{folder}/a.jsonl": text.encode()})
    assert len(repo.lessons("extract", "--last", "--json").json["episodes"]) == 1
    assert "needs a terminal" in repo.refuses("extract", "--pick")
