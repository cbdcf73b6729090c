"""Every format is read into the same events, and no file can make a reader crash."""

import json
import shutil
import tracemalloc
from contextlib import suppress
from copy import deepcopy
from dataclasses import asdict
from random import Random

import pytest
import zstandard
from harness import ROOT

from failure_lessons.errors import LessonsError
from failure_lessons.schemas import first_problem, schema
from failure_lessons.transcripts.events import EventKind
from failure_lessons.transcripts.formats import open_transcript, transcripts_in

SAMPLES = ROOT / "tests/samples/transcripts"
EXPECTED = json.loads((SAMPLES / "expected.json").read_bytes())["samples"]
PYTEST = "pytest tests/test_parse.py -q"
NO = "No, don't change the test. Tide times are always UTC in this repo."
STREAK = [
    f"run {PYTEST} 1",
    "edit src/tidepool/parse.py",
    f"run {PYTEST} 1",
    f"human {NO}",
    "edit src/tidepool/clock.py",
    f"run {PYTEST} 0",
]


def events(path):
    return list(open_transcript(path).events)


def story(found, without=()):
    """Each event in a few words: its kind, its subject and its result."""
    told = []
    for event in (event for event in found if event.kind not in without):
        result = event.ok if event.exit_code is None else event.exit_code
        subject = event.name or event.command or event.path or event.text
        told.append(f"{event.kind} {subject} {'' if result is None else result}".strip())
    return told


def jsonl(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "transcript"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(saved):
    return lambda *records: events(saved(jsonl(*records)))


@pytest.mark.parametrize("name", EXPECTED)
def test_each_sample_is_known_by_its_content(name):
    transcript = open_transcript(SAMPLES / name)
    found = list(transcript.events)
    assert (transcript.format, transcript.skipped_lines) == (EXPECTED[name]["format"], 0)
    edited = {event.path for event in found if event.kind is EventKind.EDIT}
    for episode in EXPECTED[name]["episodes"]:
        assert set(episode["files_edited"]) <= edited
        if error := episode["first_error_contains"]:
            assert any(error in event.output for event in found)
        else:
            assert [event.output for event in found if event.ok is False] == [""] * episode[
                "failures"
            ]
    for words in EXPECTED[name]["user_corrections"]:
        assert [event.text for event in found].count(words) == 1


@pytest.mark.parametrize(
    "name",
    [
        "codex/rollout-shell.jsonl",
        "codex/rollout-paginated.jsonl",
        "gemini/session-streak.json",
        "gemini/session-streak.jsonl",
    ],
)
def test_one_story_reads_the_same_in_every_format(name):
    found = events(SAMPLES / name)
    assert story(found, without=(EventKind.AGENT, EventKind.INTERRUPT))[-6:] == STREAK
    assert found[0].text == "test_next_high_tide is red. Please get it passing."
    last = [event for event in found if event.kind is EventKind.RUN][-1]
    assert last.output.split() == ["...", "[100%]", "3", "passed", "in", "0.04s"]
    assert last.cwd == "/home/dev/tidepool"


@pytest.mark.parametrize(
    ("pattern", "session"),
    [
        ("claude-code/streak.jsonl", "d8323d89-7b22-4fa2-a070-3ad88fe336ae"),
        ("claude-code/*/subagents/*", "b8a9f715-dbb6-4fd5-856e-7783c6820a61"),
        ("codex/rollout-shell.jsonl", "ad32a94d-5a08-4de3-adcd-5f863eed576d"),
        ("gemini/session-streak.json", "8053b97b-a542-4f1b-936e-e18aacb6519b"),
        ("devboy/**/*K0/trace.jsonl", "01KQS0A1B2C3D4E5F6G7H8J9K0"),
        ("lessonweaver/streak.json", "tidepool-001"),
        ("shipwright/failed/.claude", "2026-03-18T08:00:00Z/#12"),
    ],
)
def test_a_session_has_its_own_id(pattern, session):
    transcript = open_transcript(next(SAMPLES.glob(pattern)))
    list(transcript.events)
    assert transcript.session == session


def test_a_directory_gives_its_transcripts_and_nothing_else(tmp_path):
    top = shutil.copytree(SAMPLES, tmp_path / "samples")
    shutil.copytree(SAMPLES / "codex", top / "node_modules")
    (top / "notes.md").write_text('# Notes\n```\n{"event": "run", "command": "make"}\n```\n')
    (top / "logo.png").write_bytes(bytes(range(256)))
    assert transcripts_in(top) == sorted(top / name for name in EXPECTED)
    assert transcripts_in(top / "shipwright/clean") == [top / "shipwright/clean"]
    with pytest.raises(LessonsError, match="there is no transcript in"):
        transcripts_in(top / "hooks")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "does not exist"),
        (" \n", "is empty"),
        ('{"type": "thread.started", "thread_id": "1"}\n', "not a transcript in a known format"),
        (b"\x28\xb5\x2f\xfdnonsense", "cannot be decompressed"),
        ('{"event": "session", "format": 2}\n', "is in format 2.*Upgrade"),
    ],
)
def test_what_cannot_be_read_is_explained(saved, tmp_path, content, cause):
    with pytest.raises(LessonsError, match=cause):
        events(tmp_path / "absent" if content is None else saved(content))


# Claude Code


def user(content, **more):
    return {"type": "user", "sessionId": "s", "cwd": "/p", "message": {"content": content}, **more}


def use(key, name, **given):
    return user([{"type": "tool_use", "id": key, "name": name, "input": given}], type="assistant")


def answer(key, content, failed=False, **details):
    block = {"type": "tool_result", "tool_use_id": key, "content": content, "is_error": failed}
    return user([block], toolUseResult=details)


def test_claude_reports_only_what_ran_and_what_a_person_typed():
    found = events(SAMPLES / "claude-code/b8a9f715-dbb6-4fd5-856e-7783c6820a61.jsonl")
    assert story(found, without=(EventKind.AGENT,))[1:] == [
        "run ruff check . --output-format concise 1",
        "edit src/tidepool/stations.py",
        "run ruff check . --output-format concise 1",
        "edit src/tidepool/stations.py",
        "run cd /home/dev/tidepool && ruff check . --output-format concise 0",
        "run pytest -q 127",
        "human Don't call pytest directly here, use uv run.",
        "run uv run pytest -q 0",
        "run uv run mypy src 1",
        "interrupt",
        "human Types can wait until tomorrow. Have a subagent build the docs.",
        "subagent Build the docs",
    ]
    assert (found[6].at, found[6].output) == (
        "line 21",
        "/bin/bash: line 1: pytest: command not found",
    )


def test_claude_people_refuse_take_over_and_are_heard_once(read):
    refusal = "The user doesn't want to proceed with this tool use. the user said:\nUse make."
    queued = {"type": "queued_command", "commandMode": "prompt", "prompt": "Hurry."}
    opened = {"type": "text", "text": "<ide_opened_file>a.py</ide_opened_file>"}
    found = read(
        user([opened, {"type": "text", "text": "Fix it."}], uuid="1"),
        user("Fix it.", uuid="1"),
        user("Do as the parent says.", isSidechain=True),
        use("a", "Bash", command="cc a.c"),
        use("b", "Bash", command="cc b.c"),
        answer("a", refusal, failed=True),
        answer("b", refusal, failed=True),
        user("[Request interrupted by user for tool use]"),
        user("<bash-input>make</bash-input>"),
        user("<bash-stdout>done</bash-stdout>"),
        {"type": "attachment", "attachment": queued},
        user("Hurry."),
        use("c", "Write", file_path="/p/a.c"),
        answer("c", "Written.", userModified=True),
        use("d", "Bash", command="make"),
        answer("d", "", interrupted=True),
        use("e", "mcp__db__query", sql="x", limit=1),
        answer("e", [{"type": "text", "text": "timed out"}], failed=True),
        answer("orphan", "Exit code 1", failed=True),
    )
    assert story(found) == [
        "human Fix it.",
        "correction Use make.",
        "takeover make",
        "human Hurry.",
        "edit a.c",
        "takeover a.c",
        "tool mcp__db__query False",
    ]
    assert (found[-1].arguments, found[-1].output) == ('{"limit":1,"sql":"x"}', "timed out")


def test_claude_background_runs_count_when_they_end(read):
    notice = "<task-notification><task-id>{}</task-id><status>{}</status>{}</task-notification>"
    started = [
        record
        for task in ("make", "tox", "serve")
        for record in (use(task, "Bash", command=task), answer(task, "", backgroundTaskId=task))
    ]
    found = read(
        *started,
        user(notice.format("make", "failed", "<summary>failed with exit code 2</summary>")),
        use("poll", "TaskOutput", task_id="make"),
        answer("poll", "<status>failed</status><exit_code>2</exit_code><output>no rule</output>"),
        user(notice.format("serve", "killed", "")),
        user(notice.format("tox", "completed", "<summary>completed (exit code 0)</summary>")),
    )
    assert story(found) == ["run make 2", "run tox 0"]
    assert found[0].output == "no rule"


def test_claude_long_output_comes_from_its_file_with_the_middle_cut(read, tmp_path):
    lines = [f"test_{number} PASSED" for number in range(30_000)]
    (tmp_path / "transcript.d/tool-results").mkdir(parents=True)
    (tmp_path / "transcript.d/tool-results/a.txt").write_text("\n".join([*lines, "1 failed"]))
    preview = "<persisted-output>Saved to: /gone/tool-results/a.txt\ntest_0</persisted-output>"
    path = tmp_path / "transcript.d.jsonl"
    path.write_text(jsonl(use("a", "Bash", command="pytest | cat"), answer("a", preview)))
    (run,) = events(path)
    kept = run.output.split("\n")
    assert 19_000 < len(run.output) <= 20_000
    assert (kept[0], set(kept) - set(lines)) == (lines[0], {"[...]", "1 failed"})
    assert kept.index("[...]") < len(kept) / 2


# Codex


def call(key, name, **arguments):
    return {
        "type": "function_call",
        "call_id": key,
        "name": name,
        "arguments": json.dumps(arguments),
    }


def output(key, text):
    return {"type": "function_call_output", "call_id": key, "output": text}


def message(text):
    return {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}


def test_codex_counts_a_run_once_and_follows_it_to_its_end():
    found = events(SAMPLES / "codex/rollout-exec-command.jsonl")
    assert story(found)[1:-1] == [line for line in STREAK if not line.startswith("human")]
    assert [event.at for event in found if event.kind is EventKind.RUN] == [
        "line 8",
        "line 16",
        "line 21",
    ]


def test_codex_before_the_envelope(read):
    patch = "*** Begin Patch\n*** Add File: a.py\n*** Delete File: b.py\n*** End Patch"
    applied = {"output": "Success. Updated the following files:", "metadata": {"exit_code": 0}}
    found = read(
        {"id": "t", "timestamp": "2025-08-01T10:00:00Z", "instructions": None},
        {"record_type": "state"},
        message("<environment_context>\n<cwd>C:\\p</cwd>\n</environment_context>"),
        message("Go on."),
        message("Go on."),
        call("a", "shell", command=["grep", "two words"]),
        output("a", '{"output": "", "metadata": {"exit_code": 1}}'),
        call("b", "shell", command=["apply_patch", patch], workdir="c:\\p\\src"),
        output("b", json.dumps(applied)),
        call("c", "shell_command", command="make"),
        output("c", [{"text": "Exit code: 2\nWall time: 1 seconds\nOutput:\nExit code: 0\n"}]),
        call("d", "exec_command", cmd="serve"),
        output("d", "Process running with session ID 7\nOutput:\n"),
        call("e", "write_stdin", session_id=7, chars="\x03"),
        output("e", "Process exited with code 130\nOutput:\n"),
        call("f", "shell", command=["rm", "x"]),
        output("f", "exec command rejected by user"),
    )
    assert story(found) == [
        "human Go on.",
        "human Go on.",
        "run grep 'two words' 1",
        "edit src/a.py",
        "edit src/b.py",
        "run make 2",
        "interrupt",
    ]


def test_compressed_rollouts_give_what_they_hold(saved):
    sample = SAMPLES / "codex/rollout-shell.jsonl"
    data = sample.read_bytes()
    first, rest = zstandard.compress(data[:5000]), zstandard.compress(data[5000:])
    assert events(saved(first + rest)) == events(sample)
    for damaged, skipped in ((first + rest[:-20], 1), (first + b"nonsense", 2)):
        transcript = open_transcript(saved(damaged))
        assert story(transcript.events)[2:4] == STREAK[:2]
        assert transcript.skipped_lines == skipped


# Gemini


def typed(key, text):
    return {"id": key, "timestamp": "t", "type": "user", "content": text}


def called(key, name, text, status="success", **arguments):
    result = [{"functionResponse": {"response": {"output": text}}}]
    calls = [{"name": name, "args": arguments, "status": status, "result": result}]
    return {"id": key, "type": "gemini", "toolCalls": calls}


@pytest.mark.parametrize("padding", ["", " " * 300_000], ids=["short", "streamed"])
def test_gemini_is_replayed(read, padding):
    found = read(
        {"sessionId": "s", "projectHash": "unknown"},
        typed("0", "Dropped by the snapshot."),
        {"$set": {"messages": [typed("1", "Draft"), typed("2", f"<session_context>{padding}")]}},
        typed("3", "Rewound."),
        typed("4", "Rewound too."),
        {"$rewindTo": "3"},
        called("4", "run_shell_command", "Output: Exit Code: 1\nfine", command="make"),
        called("5", "run_shell_command", "", "cancelled", command="rm x"),
        called("6", "write_file", "Successfully overwrote file: /p/a.c.", file_path="a.c"),
        called("7", "replace", "", file_path="/p/b.c"),
        called("8", "replace", "", "error", file_path="/p/c.c"),
        called("9", "web_fetch", "403", "error", prompt="x"),
        typed("1", "Final"),
    )
    assert story(found) == [
        "human Final",
        "run make 0",
        "interrupt",
        "edit a.c",
        "edit b.c",
        "tool web_fetch False",
    ]


# The others


def test_devboy_keeps_markers_and_reasons():
    transcript = open_transcript(next(SAMPLES.glob("devboy/**/*K0")))
    found = list(transcript.events)
    assert transcript.skill == "review-mr"
    assert [event.ok for event in found if event.kind is EventKind.TOOL] == [
        False,
        False,
        True,
        False,
        True,
    ]
    assert found[0].arguments == '{"key":"mr#41","page_token":"<redacted:secret-field>"}'
    assert (found[5].text, found[5].reason) == (
        "Fetch 20 files per page",
        "the merge request regenerates 900 station tables",
    )


def test_devboy_verification_overrules_a_pass(read):
    phases = [
        ("decision", {"question": "what to run", "decision": "make"}),
        ("tool_call", {"attempt": 1}),
        ("tool_result", {"ok": True, "exit": 0, "summary": "built"}),
        ("note", {"message": "Checking."}),
        ("verify", {"check": "expect-stdout", "ok": False, "detail": "no match"}),
        ("dance", {}),
    ]
    run, note = read(*({"session_id": "s", "phase": p, "payload": load} for p, load in phases))
    assert (run.command, run.ok, run.output) == ("make", False, "built\nexpect-stdout: no match")
    assert (note.kind, note.text) == (EventKind.AGENT, "Checking.")


def test_lessonweaver_joins_an_error_to_its_call(saved):
    sample = SAMPLES / "lessonweaver/streak.json"
    found = events(sample)
    assert story(found)[1:-1] == [
        f"run {PYTEST} False",
        "agent Attach a zone while parsing and run again.",
        f"run {PYTEST} False",
        f"correction {NO}",
        f"run {PYTEST} True",
        "evaluation Parser tests pass. True",
    ]
    assert (found[3].at, found[3].output) == ("event e6", "AssertionError: assert 5 == 4")
    assert events(saved(json.dumps(json.loads(sample.read_bytes()), sort_keys=True))) == found
    torn = open_transcript(saved(sample.read_bytes()[:-200]))
    assert (list(torn.events)[:6], torn.skipped_lines) == (found[:6], 1)


@pytest.mark.parametrize(
    ("flag", "problem", "told"),
    [
        (True, None, ["correction Pin it."]),
        ("true", " ", ["correction Pin it."]),
        (True, {"code": 7}, ["evaluation lesson_problem False", "correction Pin it."]),
        ([], "It broke.", []),
    ],
)
def test_lessonweaver_s_metadata_is_an_error_only_if_it_names_one(saved, flag, problem, told):
    metadata = {"lesson_candidate": flag, "lesson_problem": problem, "lesson_note": "Pin it."}
    trace = {"trace_id": "t", "events": [], "metadata": metadata}
    assert story(events(saved(json.dumps(trace)))) == told


def test_shipwright_gives_error_text_to_its_own_failure_only(tmp_path):
    recovered = events(SAMPLES / "shipwright/recovered")
    tests = [(event.ok, event.output) for event in recovered if event.command == "pytest -q"]
    assert tests == [(False, ""), (False, ""), (True, "")]
    assert story(recovered)[-1] == 'end Fix "next high tide" lookup True'

    folder = shutil.copytree(SAMPLES / "shipwright/failed/.claude", tmp_path / ".claude")
    state = folder / "pipeline-state.md"
    running = state.read_text().replace("status: failed", "status: running")
    state.write_text(f"{running}### test (09:09:09)\nfailed (2s)\n")
    *_, earlier, latest = events(state)
    assert (earlier.output, latest.output[:3], latest.time) == ("", "..F", "09:09:09")
    shutil.rmtree(folder / "pipeline-artifacts")
    assert events(state)[-1].output.endswith("1 failed, 2 passed in 0.06s")
    state.write_text(running.replace("started_at: 2026-03-18", "started_at: 2026-03-19"))
    assert events(state)[-1].output == ""


def test_claude_mpm_groups_can_be_incomplete(saved):
    text = (SAMPLES / "claude-mpm/learned/qa_memories.md").read_text()
    whole, partial = events(saved(f"{text}- **Problem**: No module named tides\n"))
    assert (whole.name, whole.time, whole.text[:15]) == ("test", "2026-03-18", "Fixed after 74s")
    assert (partial.output, partial.text) == ("No module named tides", "")


# Our own


def test_the_documented_example_is_read(saved):
    example = (ROOT / "docs/formats.md").read_text().split("```jsonl\n")[1].split("```")[0]
    transcript = open_transcript(saved(example))
    assert story(transcript.events, without=(EventKind.CORRECTION,)) == [
        "run pytest -q 1",
        "edit src/clock.py",
        "run pytest -q 0",
    ]
    assert (transcript.session, transcript.root) == ("nightly-41", "/srv/tidepool")


def test_the_reader_and_the_schema_agree(saved):
    rules = schema("events")
    names = rules["properties"]["event"]["enum"]
    assert names == ["session", *EventKind]
    keys = [*rules["else"]["properties"], "format", "id", "root", "event", "other"]
    records = [{"event": name} for name in [*names, "dance"]]
    records += [
        {"event": name, "command": "make", key: value}
        for name in ("run", "session")
        for key in keys
        for value in (None, "", "x", 0, 1.0, 0.5, True, {})
    ]
    for record in records:
        transcript = open_transcript(saved(jsonl({"event": "end"}, record)))
        list(transcript.events)
        assert transcript.skipped_lines == bool(first_problem("events", record)), record


# Bad input


def test_an_unknown_key_is_ignored_whatever_its_name(read):
    found = read({"event": "human", "\ud800": 1, "text": "Go on."})
    assert story(found) == ["human Go on."]


def test_bad_lines_are_skipped_and_counted(saved):
    good = b'{"event": "human", "text": "%s"}'
    lines = [
        b'orn first line"}',
        good % b"one" + good % b"two",
        b'{"event": "human", "text": "cut in \xc3',
        b"[1]",
        b"",
        b"[" * 5000,
        b'{"event": "human", "text": 5}',
        good % b"half \\ud83d",
        good % b"three" + b'{"event": "hum',
    ]
    transcript = open_transcript(saved(b"\n".join(lines)))
    assert [event.text for event in transcript.events] == ["one", "two", "half \ufffd", "three"]
    assert transcript.skipped_lines == 6


@pytest.mark.parametrize(
    "pattern",
    ["claude-code/b8*.jsonl", "gemini/*.json", "shipwright/recovered/*/*.md", "claude-mpm/le*/*"],
)
def test_files_saved_on_windows(saved, pattern):
    sample = next(SAMPLES.glob(pattern))
    text = sample.read_bytes().decode().replace("\n", "\r\n")
    assert events(saved(text.encode("utf-8-sig"))) == events(sample) != []


def test_a_large_document_is_not_held_in_memory(saved):
    steps = [{"id": f"e{n}", "type": "retry", "content": "again " * 1000} for n in range(1000)]
    path = saved(json.dumps({"events": steps, "trace_id": "t"}))
    tracemalloc.start()
    count = sum(1 for _ in open_transcript(path).events)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 1000
    assert peak < path.stat().st_size / 2


def records_of(path):
    text = path.read_bytes().decode()
    return [
        json.loads(line) for line in ([text] if path.suffix == ".json" else text.split("\n")[:-1])
    ]


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


JSON_SAMPLES = sorted(
    path
    for path in SAMPLES.glob("[cdgl]*/**/*.json*")
    if path.stem not in ("meta", "validation-suite")
)
ODD = [None, True, -1, 1e999, "", "\ud800", "{", [], [[]], [7], {}, {"type": []}, {"text": 1}]


def with_odd_values(sample, seed):
    """Return a sample with an odd value in one of every twenty places."""
    random = Random(seed)
    records = records_of(sample)
    everywhere = list(places(records))
    for holder, key in random.sample(everywhere, len(everywhere) // 20):
        holder[key] = deepcopy(random.choice(ODD))
    return jsonl(*records)


@pytest.mark.parametrize("sample", JSON_SAMPLES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_no_value_in_any_place_crashes_a_reader(saved, sample):
    found = []
    for seed in range(10):
        with suppress(LessonsError):  # The format may no longer be recognised.
            found += events(saved(with_odd_values(sample, seed)))
    assert found != []
    for event in found:
        fields = asdict(event)
        assert type(fields.pop("exit_code")) in (int, type(None))
        assert type(fields.pop("ok")) in (bool, type(None))
        "".join([fields.pop("time") or "", fields.pop("cwd") or "", *fields.values()]).encode()
