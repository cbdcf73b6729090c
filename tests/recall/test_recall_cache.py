"""The cache changes no result."""

import os
import shutil
import sys

import pytest
from harness import ROOT, Repo
from stories import INDEX, page, written

pytestmark = pytest.mark.slow

HARBOUR, LOCKS = "Failure-lessons/harbour.md", "Failure-lessons/deep/locks.md"
QUESTION = ("recall", "booking a berth at the lock", "--explain", "--json")


@pytest.fixture
def harbour(repo):
    repo.commit("Start", {HARBOUR: page(written()), LOCKS: page(written("A lock left open"))})
    return repo


def folder(repo):
    return repo.path / ".git/failure-lessons/derived"


def answer(repo):
    """Ask in a new process, which has nothing in memory."""
    return repo.run("lessons", *QUESTION).json


def answer_without_cache(repo):
    shutil.rmtree(folder(repo))
    return answer(repo)


def write_times(repo):
    """Return when each parsed page in the cache was written."""
    return {file.name: file.stat().st_mtime_ns for file in folder(repo).glob("page-*")}


def titles(repo):
    results = repo.lessons("recall", "berth", "--json").json["results"]
    return sorted(result["title"] for result in results)


@pytest.mark.parametrize(
    ("files", "pages_parsed"),
    [
        ({HARBOUR: page(written())}, 0),
        ({HARBOUR: page(written("Fog"), written("A berth too short"))}, 1),
        ({LOCKS: None}, 0),
        ({"Failure-lessons/ice.md": page(written("Locks in ice"))}, 1),
    ],
)
def test_only_changed_pages_are_parsed_and_the_answer_is_the_same(harbour, files, pages_parsed):
    answer(harbour)
    before = write_times(harbour)
    assert len(before) == 2
    harbour.write(files)
    cached = answer(harbour)
    assert len(write_times(harbour).items() - before.items()) == pages_parsed
    assert cached == answer_without_cache(harbour)


def test_an_edit_that_keeps_the_size_and_the_times_is_seen(harbour):
    file = harbour.path / HARBOUR
    before = file.stat()
    titles(harbour)
    harbour.replace(HARBOUR, "Two boats in", "Six boats in")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "Six boats in one berth" in titles(harbour)


def test_a_status_that_only_the_index_gives_is_followed(repo):
    repo.write({HARBOUR: page(written(Status=None))})
    for status, expected in (("Superseded", []), ("Resolved", ["Two boats in one berth"])):
        row = f"| Two boats in one berth | {status} |"
        repo.write({INDEX: f"| Lesson | Status |\n|---|---|\n{row}\n"})
        assert titles(repo) == expected


def test_other_code_does_not_use_the_cache(harbour, tmp_path, monkeypatch):
    expected = answer(harbour)
    before = write_times(harbour)
    shutil.copytree(ROOT / "src", tmp_path / "another-installation")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "another-installation"))
    assert answer(harbour) == expected
    assert len(write_times(harbour).items() - before.items()) == 2


def test_branches_worktrees_sparse_checkouts_and_settings(harbour, tmp_path):
    both = titles(harbour)
    harbour.git("switch", "-qc", "work")
    harbour.commit("Change", {HARBOUR: page(written("Fog")), "notes/a.md": page(written("Ice"))})
    harbour.git("worktree", "add", "-q", str(tmp_path / "linked"), "main")
    assert titles(harbour) == ["A lock left open", "Fog"]
    assert titles(Repo(tmp_path / "linked")) == both
    harbour.write({".lessons.toml": 'directory = "notes"'})
    assert titles(harbour) == ["Ice"]
    harbour.write({".lessons.toml": None})
    harbour.git("switch", "-q", "--detach", "main")
    assert titles(harbour) == both
    harbour.git("sparse-checkout", "set", "elsewhere")
    assert (titles(harbour), (harbour.path / HARBOUR).exists()) == (both, False)


def test_a_damaged_or_unwritable_cache(harbour):
    expected = answer(harbour)
    for damage in (
        lambda d: d[: len(d) // 2],
        lambda d: d.replace(b"berth", b"birth"),
        lambda _: b"",
    ):
        for file in folder(harbour).iterdir():
            file.write_bytes(damage(file.read_bytes()))
        assert answer(harbour) == expected
    shutil.rmtree(folder(harbour))
    folder(harbour).touch()
    assert answer(harbour) == expected


def test_a_page_that_cannot_be_read_is_named(harbour, tmp_path):
    (tmp_path / "outside.md").write_bytes(page(written("A private berth")))
    (harbour.path / "Failure-lessons/link.md").symlink_to(tmp_path / "outside.md")
    for _ in range(2):
        reply = harbour.lessons("recall", "berth")
        assert "link.md is left out" in reply.err and "private" not in reply.out


def test_a_warm_recall_imports_no_parser(harbour):
    harbour.write({".lessons.toml": "timeout = 60"})
    answer(harbour)
    reply = harbour.run(sys.executable, "-Ximporttime", "-m", "failure_lessons", "recall", "berth")
    assert "Two boats" in reply.out
    assert [name for name in ("mistune", "jsonschema", "tomllib") if name in reply.err] == []


def test_pages_that_are_known_by_their_stamps_still_follow_each_change(harbour, monkeypatch):
    monkeypatch.setattr("failure_lessons.store.page_files._SETTLING_SECONDS", -60)
    assert titles(harbour) == ["A lock left open", "Two boats in one berth"]
    assert any(folder(harbour).glob("stamped-words-*"))
    assert harbour.lessons(*QUESTION).json == answer_without_cache(harbour)
    titles(harbour)
    harbour.replace(HARBOUR, "## Two", "\n\n## Nine")
    harbour.write({LOCKS: None})
    assert titles(harbour) == ["Nine boats in one berth"]
