"""Recall by meaning, with the real model."""

import shutil
import sys
from importlib.util import find_spec

from harness import require
from stories import page, written

from failure_lessons import Lessons

HARBOUR = "Failure-lessons/harbour.md"
CHARGED = written(
    "A card was charged twice",
    What_happened="A retried payment took the customer's money a second time.",
    Prevention_rule="Send an idempotency key with each payment.",
)
PARAPHRASE = "duplicate billing of shoppers"


def ids(repo, *args):
    return [match["id"] for match in repo.lessons("recall", "--json", *args).json["results"]]


def test_a_missing_extra_is_one_line(repo, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert "`semantic` extra" in repo.refuses("recall", "--semantic", "berth")
    assert "needs --semantic" in repo.refuses("recall", "--model", "x", "berth")


def test_the_real_model_finds_a_lesson_with_no_word_in_common(repo, tmp_path, monkeypatch):
    require(find_spec("onnxruntime"), "the `semantic` extra")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    repo.commit("Start", {HARBOUR: page(written(), CHARGED)})
    assert ids(repo, PARAPHRASE) == []
    assert not (tmp_path / "hub").exists()

    # The hub's client reads its settings once, so it gets processes of its own.
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    offline = repo.run("lessons", "recall", "--semantic", PARAPHRASE)
    assert (offline.code, len(offline.err.splitlines())) == (2, 1)
    assert "cannot be downloaded" in offline.err
    monkeypatch.delenv("HF_HUB_OFFLINE")
    first = repo.run("lessons", "recall", "--semantic", "--explain", PARAPHRASE)
    assert "Downloaded" in first.err and "is close in meaning" in first.out, first

    (snapshot,) = (tmp_path / "hub").glob("hub/*/snapshots/*")
    folder = shutil.copytree(snapshot, tmp_path / "my model")
    semantic = ("--semantic", "--model", folder)
    assert ids(repo, *semantic, PARAPHRASE) == ["a-card-was-charged-twice"]
    assert ids(repo, *semantic, "change the logo colour") == []
    (vectors,) = (repo.path / ".git/failure-lessons/derived").glob("vectors-*")
    written_at = vectors.stat().st_mtime_ns
    (repo.path / HARBOUR).rename(repo.path / "Failure-lessons/moved.md")
    recalled = Lessons(repo.path).recall("ships at the same dock", semantic=True, model=folder)
    assert recalled.results[0].id == "two-boats-in-one-berth"
    assert vectors.stat().st_mtime_ns == written_at

    assert "no folder" in repo.refuses("recall", "--semantic", "--model", "./gone", "berth")
    assert "tokenizer.json" in repo.refuses("recall", "--semantic", "--model", ".", "berth")
    (folder / "onnx/model_quantized.onnx").write_text("half a download")
    assert "cannot be run as an embedding model" in repo.refuses("recall", *semantic, "berth")
