"""Large files in a fix, in a commit and as input."""

import difflib
import json
import random

import pytest
import stories
from harness import verdict
from stories import BUGGY, FIXED, GOOD_TESTS, PATCH, TESTS

from failure_lessons.limits import MB
from failure_lessons.matching import SequenceMatcher

BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]\n" for n in range(1, 10)
)
CHAIN = "a0: &a0 x\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 200))


def noise(seed, size=300_000):
    return random.Random(seed).randbytes(size)


def bundle(version, count=9000):
    return b"".join(b"function f%d(a){return a>%d};" % (n, n + version) for n in range(count))


def findings(repo, code=0):
    repo.git("add", "--all")
    found = repo.lessons("guard", "--json", code=code).json["findings"]
    return {(finding["code"], finding["path"]): finding["message"] for finding in found}


@pytest.mark.slow
def test_large_files_that_came_with_a_fix_stay_out_of_its_patch(repo):
    stories.start(repo, {"logo.bin": noise(1), "old.bin": noise(2), "app.js": bundle(0)})
    repo.write({"logo.bin": noise(3), "old.bin": None, "new é.bin": noise(4), "app.js": bundle(1)})
    stories.fix(repo)
    stories.learn(repo)

    patch = repo.read(PATCH)
    assert patch.count("diff --git") == 1 and "-    if not values:" in patch
    assert stories.section(repo, "Related code") == "- `stats.py::mean`"
    repo.commit("Rebuild", {"logo.bin": noise(5), "app.js": bundle(2)})
    assert verdict(repo.clone("shallow", "--depth=1").verify()) == "proven head"

    repo.write({"stats.py": BUGGY, "app.js": bundle(3), "data.csv": b"1,2\n" * MB})
    assert list(findings(repo, code=1)) == [("defect-returned", "stats.py")]


@pytest.mark.slow
def test_a_binary_that_is_the_fix_is_stored_by_its_hash(repo):
    reader = "def first():\n    return open('model.bin', 'rb').read(1)\n"
    test = "from reader import first\n\ndef test_first():\n    assert first() == b'2'\n"
    broken = b"1" + bytes(3 * MB)
    stories.start(repo, {"reader.py": reader, "model.bin": broken})
    repo.commit("Fix the model", {"model.bin": b"2" + bytes(3 * MB), "test_reader.py": test})
    stories.learn(repo)

    assert len(repo.read(PATCH)) < 1000
    assert verdict(repo.verify()) == "proven head"
    repo.write({"model.bin": b"3" + bytes(3 * MB)})
    assert "3.1 MB, over the limit of 2 MB" in findings(repo)["too-large", "model.bin"]
    repo.write({"model.bin": broken})
    assert list(findings(repo, code=1)) == [("defect-returned", "model.bin")]


@pytest.mark.slow
def test_a_generated_file_is_one_part_of_a_fix(repo):
    def client(value):
        return "".join(f"def f{n}():\n    return {value}\n" for n in range(50))

    stories.start(repo, {"client.py": client(1)})
    repo.write({"client.py": client(2)})
    stories.fix(repo)
    out = repo.lessons("verify", "--fix", "HEAD").out
    assert "1 of 2 changes guarded" in out and "client.py:1: (the whole file)" in out


def test_a_bundle_that_was_only_rebuilt_with_a_fix_is_not_its_defect(learned):
    old, new = (b"function mean(a){return a>%d}" % n + bundle(0, 100) + b"\n" for n in (0, 1))
    learned.commit("Build", {"app.js": new})
    learned.write({"app.js": old, "stats.py": BUGGY})
    patch = learned.git("diff") + "\n"
    learned.git("checkout", ".")
    learned.commit("Store the defect with its bundle", {PATCH: patch.encode()})

    learned.write({"app.js": old})
    assert findings(learned) == {}
    learned.write({"stats.py": BUGGY})
    assert list(findings(learned, code=1)) == [("defect-returned", "stats.py")]


def test_one_long_string_does_not_make_a_file_a_bundle(learned):
    logo = f"LOGO = '{'x' * 300_000}'\n".encode()
    learned.commit("Add a logo", {"stats.py": logo + learned.read("stats.py").encode()})
    learned.replace("stats.py", "    if not values:\n        return 0\n", "")
    assert list(findings(learned, code=1)) == [("defect-returned", "stats.py")]


def test_guard_finds_the_same_beside_many_other_files(learned):
    def others(value):
        return {f"gen/m{n}.py": f"def f{n}():\n    return {value}\n" for n in range(250)}

    moved = {"stats.py": "from maths import mean\n", "maths.py": FIXED}
    learned.commit("Generate", others(1))
    for earlier, change, code in [
        ({}, {"stats.py": BUGGY}, 1),
        ({}, {"stats.py": FIXED.replace("sum(", "fsum(")}, 0),
        ({}, {TESTS: GOOD_TESTS.replace("def test_empty", "def empty")}, 1),
        (moved, {"maths.py": BUGGY}, 1),
    ]:
        learned.commit("Earlier", earlier)
        learned.write(change)
        alone = findings(learned, code)
        learned.write(others(2) | {f"gen/{n}.csv": b"1,2\n" * 100_000 for n in range(6)})
        assert alone and findings(learned, code) == alone
        learned.git("reset", "-q", "--hard")


@pytest.mark.parametrize(
    "change",
    [
        {"stats.py": BUGGY},
        {"lib/berths.py": "SLOTS = 3\n"},
        {"lib/tides/high.py": "HOUR = 7\n"},
        {"docs/ferry.txt": "Late.\n"},
        {TESTS: "def test_other():\n    pass\n"},
    ],
    ids=str,
)
def test_guard_finds_the_same_when_it_loads_every_lesson(learned, change):
    lessons = [
        stories.written("By bare name", Related_code="- `berths.py`"),
        stories.written("By folder", Related_code="- `lib/tides/`"),
        stories.written("By glob", "- **Applies to:** docs/*.txt", Related_code="None."),
        stories.written("By test name", Related_code="None.", Related_tests="- `test_two`"),
    ]
    files = dict.fromkeys(["lib/berths.py", "lib/tides/high.py", "docs/ferry.txt"], "A = 1\n")
    learned.commit("Write more", files | {"Failure-lessons/harbour.md": stories.page(*lessons)})

    def judged(files):
        learned.write(files)
        learned.git("add", "--all")
        return learned.lessons("guard", "--json", code=None).json["findings"]

    first = judged(change)
    assert first and judged(change) == first
    assert judged({"Failure-lessons/notes.txt": "Any change here loads them all."}) == first


def test_an_agent_hears_once_of_a_file_that_is_too_large_to_judge(learned):
    def said(path):
        call = {"session_id": "s", "cwd": str(learned.path), "tool_name": "Write"}
        call["tool_input"] = {"file_path": path}
        return learned.lessons("hook", "PostToolUse", stdin=json.dumps(call)).out

    learned.write({"stats.py": b"#" * 3 * MB, "other.py": b"#" * 3 * MB})
    assert "stats.py is too large (3 MB, over the limit of 2 MB)" in said("stats.py")
    assert said("stats.py") == said("other.py") == ""


@pytest.mark.parametrize(
    ("yaml", "cause"),
    [
        (BOMB, "with its aliases written out, it is too large (over the limit of 1 MB)"),
        ("a: &a [x, *a]\n", "one of its aliases contains itself"),
        (CHAIN, "it is nested over 100 levels deep"),
    ],
    ids=["bomb", "recursive", "chain"],
)
def test_aliases_count_at_their_full_size(learned, yaml, cause):
    page = f"---\n{yaml}---\n".encode() + stories.page(stories.written())
    learned.write({"notes.md": page})
    assert cause in learned.refuses("import", "notes.md")
    learned.write({"Failure-lessons/harbour.md": page})
    assert cause in learned.lessons("check", code=1).out


def test_a_modest_alias_is_read(learned):
    page = b"---\nteam: &team harbour\nsystem: *team\n---\n" + stories.page(stories.written())
    learned.write({"Failure-lessons/harbour.md": page})
    assert "harbour" in str(learned.lessons("show", "two-boats", "--json").json["system"])


@pytest.mark.parametrize(
    ("path", "command", "limit"),
    [
        (".lessons.toml", ["list"], 1),
        ("big", ["learn", "--answers", "big"], 1),
        ("big", ["link", stories.ID, "--defect", "big"], 5),
        ("big", ["review", "--import", "big"], 5),
        ("big", ["recall", "--suite", "big"], 5),
        ("big", ["import", "big"], 5),
        ("Failure-lessons/.baseline.json", ["check"], 50),
    ],
)
def test_input_past_its_limit_is_refused(learned, path, command, limit):
    with (learned.path / path).open("wb") as file:
        file.truncate(60 * MB)
    assert f"too large (60 MB, over the limit of {limit} MB)" in learned.refuses(*command)


def test_a_stored_patch_past_the_limit_is_named(learned):
    learned.commit("Grow the patch", {PATCH: b"#" * 6 * MB})
    too_large = "too large (6 MB, over the limit of 5 MB)"
    assert too_large in learned.lessons("check", code=1).out
    assert too_large in learned.verify()["detail"]


def test_a_query_past_the_limit_is_refused(learned):
    assert "over the limit of 5 MB" in learned.refuses("recall", "-", stdin="a " * 3 * MB)


@pytest.mark.parametrize(("length", "kinds"), [(40, 5), (3000, 3), (3000, 10**6)])
def test_long_sequences_are_compared_rightly(length, kinds):
    chance = random.Random(length)
    old = [chance.randrange(kinds) for _ in range(length)]
    new = old.copy()
    for _ in range(20):
        place = chance.randrange(len(new))
        new[place : place + chance.randrange(3)] = [-1] * chance.randrange(3)

    opcodes = SequenceMatcher(old, new, autojunk=False).get_opcodes()
    rebuilt, kept = [], 0
    for tag, start, end, new_start, new_end in opcodes:
        if tag == "equal":
            rebuilt += old[start:end]
            kept += end - start
        else:
            rebuilt += new[new_start:new_end]
    assert rebuilt == new
    if length < 100:
        assert opcodes == difflib.SequenceMatcher(None, old, new, False).get_opcodes()
    else:
        assert kept > 0.95 * length
