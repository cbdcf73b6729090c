"""Damage to what we keep in the git directory changes no result, and stops no command."""

import json

import pytest
from harness import verdict
from stories import ID, TOPIC

STATE = ".git/failure-lessons"
DAMAGE = {
    "garbage": lambda data: b"\xff\0\x81 junk",
    "cut short": lambda data: data[: len(data) // 2],
    "another shape": lambda data: b'[{"format": 1}]',
    "endless": lambda data: b"[" * 100_000,
}
READERS = [("check",), ("guard",), ("recall", "empty list")]


def results(repo):
    return [repo.lessons(*command, "--json").json for command in READERS]


def test_every_file_damaged_in_every_way(learned):
    learned.lessons("hook", "pipeline", "--error", "KeyError: 'tide'")
    expected = results(learned)
    learned.write({f"{STATE}/journal.json": '{"format": 1}', f"{STATE}/git-trace": "{}"})
    whole = {f: f.read_bytes() for f in (learned.path / STATE).rglob("*") if f.is_file()}
    for name, damage in DAMAGE.items():
        for file, data in whole.items():
            file.write_bytes(damage(data))
        assert results(learned) == expected, name
        assert "is damaged. Repair it or delete it." in learned.refuses("review", "keyerror")
        learned.lessons("audit")
    learned.lessons("edit", ID, "--set", "Impact=Reports crashed.")
    assert learned.status == ""


def test_a_verdict_that_was_altered_in_the_cache_is_not_believed(learned):
    learned.verify()
    for file in (learned.path / STATE / "cache/verdicts").iterdir():
        file.write_text(file.read_text().replace('"proven"', '"vacuous"'))
    result = learned.verify()
    assert (verdict(result), result["cached"]) == ("proven head", False)


def test_records_with_values_of_the_wrong_type(learned):
    draft = {"format": 1, "title": "Tide", "answers": {}, "tests": [], "fix": 5}
    log = '{"event": []}\n{"event": "rejected", "signature": {"gist": 4}}\n'
    learned.write({f"{STATE}/drafts/tide.json": json.dumps(draft), f"{STATE}/log.jsonl": log})
    assert "tide.json is damaged" in learned.refuses("review", "tide")
    assert learned.lessons("audit", "--json").json["log"]["rejected"] == 0


@pytest.mark.parametrize("files", [{TOPIC: [1]}, {"../outside": ["eA==", None]}])
def test_a_journal_that_makes_no_sense_is_set_aside(learned, files):
    record = {"format": 1, "head": learned.head, "staged": True, "files": files}
    learned.write({f"{STATE}/journal.json": json.dumps(record)})
    learned.lessons("list")
    assert json.loads(learned.read(f"{STATE}/journal.damaged")) == record
    assert (learned.status, (learned.path.parent / "outside").exists()) == ("", False)
