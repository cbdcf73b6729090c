"""Supersede, quarantine, merge, recur, history and patterns."""

import re

import pytest
from harness import ROOT
from stories import (
    GOOD_TESTS,
    ID,
    INDEX,
    PATCH,
    RULE,
    TEST,
    TEST_MAP,
    TESTS,
    TOPIC,
    VACUOUS_TESTS,
    lesson,
    page,
    section,
    start,
    written,
)

pytestmark = pytest.mark.slow

HARBOUR, RAMPS = "Failure-lessons/harbour.md", "Failure-lessons/ramps.md"
BERTH, RAMP = "two-boats-in-one-berth", "a-ramp-left-down"
RAMP_LESSON = written(
    "A ramp left down",
    "- **Owner:** The quay\n- **Proof:** proven at HEAD\n\nA word before.",
    What_happened="A van drove off.\n\n#### Times\n\nAt noon. See [the plan](../plan.md).",
    Prevention_rule="When a boat leaves, raise the ramp.",
    Related_lessons=f"- [Berths](harbour.md#{BERTH})",
    Status="Unresolved: the hinge is on order.\n\n### Costs\n\nOne van.",
)


@pytest.fixture
def harbour(repo):
    linking = written(
        "A late ferry", Related_lessons=f"[Ramp](ramps.md#{RAMP})", Prevention_rule="Sail on time."
    )
    files = {HARBOUR: page(linking, written()), RAMPS: page(RAMP_LESSON)}
    start(
        repo,
        {
            **files,
            "plan.md": f"See [this]({RAMPS}#{RAMP}).\n\n[a]: {RAMPS}",
            ".lessons.toml": 'exports = ["agents-md"]',
        },
    )
    repo.lessons("index")
    return repo


def one_commit(repo, *args, **options):
    before = repo.head
    reply = repo.lessons(*args, **options)
    assert (repo.git("rev-parse", "HEAD~"), repo.status) == (before, "")
    findings = repo.lessons("check", "--strict", "--json", code=None).json["findings"]
    assert {f["code"] for f in findings if f["severity"] == "error"} <= {"no-lessons"}
    return reply


def test_a_superseded_lesson_names_its_successor_and_its_rule_goes(harbour):
    assert "compare whole stays" in harbour.read("AGENTS.md")
    one_commit(harbour, "supersede", BERTH, "--by", "a-late", "--reason", "Berths are gone.")
    assert section(harbour, "Status", BERTH).startswith("Superseded by [A late ferry](harbour.md#")
    assert "Supersedes [Two boats" in section(harbour, "Related lessons", "a-late")
    assert "compare whole stays" not in harbour.read("AGENTS.md")
    assert harbour.lessons("supersede", BERTH, "--by", "a-late", "--json").json["commit"] is None
    assert "itself superseded" in harbour.refuses("supersede", "a-late", "--by", BERTH)


def test_a_merge_keeps_every_line_and_repairs_every_link(harbour):
    notes = one_commit(harbour, "merge", BERTH, RAMP).err
    merged = harbour.lessons("show", BERTH, "--json").json
    words = set(re.findall(r"\w+", merged["markdown"]))
    assert (
        set(re.findall(r"\w+", RAMP_LESSON)) - words
        == {"Berths", "harbour", "two", "boats"} - words
    )
    assert (merged["rule"], merged["status"]) == (
        "When booking a berth, compare whole stays.",
        "Unresolved",
    )
    assert (merged["fields"]["Owner"], "Proof" in merged["fields"]) == ("The quay", False)
    assert "is not enforced" in notes
    assert not (harbour.path / RAMPS).exists()
    assert harbour.read("plan.md") == f"See [this]({HARBOUR}#{BERTH}).\n\n[a]: {HARBOUR}#{BERTH}"
    assert section(harbour, "Related lessons", "a-late") == f"[Ramp](harbour.md#{BERTH})"
    assert RAMP not in harbour.read(INDEX)
    assert harbour.read(INDEX).count("| Two boats in one berth |") == 1


@pytest.mark.parametrize(
    "name",
    ["synonym-sections", "bold-label-paragraphs", "id-prefix-open-defect", "combined-headings"],
)
def test_a_merge_loses_no_word_of_any_dialect(repo, name):
    text = (ROOT / "tests" / "samples" / "lessons" / f"{name}.md").read_text()
    start(repo, {HARBOUR: page(written()), RAMPS: text.encode()})
    other = repo.lessons("list", "--json").json["lessons"][-1]["id"]
    repo.lessons("merge", BERTH, other, "--no-commit")
    left = "".join(repo.read(path) for path in (HARBOUR, RAMPS) if (repo.path / path).exists())
    assert set(re.findall(r"\w+", text)) - set(re.findall(r"\w+", left)) == set()


def test_a_merge_keeps_the_baseline_and_lifts_no_quarantine(repo):
    start(repo, {HARBOUR: page(written(), written("A ramp left down", Related_code="`gone.py`"))})
    repo.lessons("init")
    repo.lessons("quarantine", RAMP)
    assert "superseded, quarantined or expired" in repo.refuses("merge", BERTH, RAMP)
    repo.git("reset", "--hard", "HEAD~")
    repo.lessons("merge", BERTH, RAMP)
    repo.lessons("check")


def test_a_merge_takes_over_the_only_defect_and_stays_sensitive(learned):
    learned.lessons("edit", ID, "--set", "Sensitivity=confidential")
    learned.commit("By hand", {HARBOUR: page(written(Related_tests="None."))})
    learned.lessons("merge", BERTH, ID)
    assert [(learned.path / p).exists() for p in (PATCH, TOPIC)] == [False, False]
    assert (learned.verify()["method"], lesson(learned)["tests"]) == ("patch", [TEST])
    assert RULE not in learned.lessons("export", "markdown").out


def test_a_release_from_quarantine_needs_check_and_the_proof(learned):
    one_commit(learned, "quarantine", ID, "--reason", "no")
    assert not lesson(learned)["enforced"]
    learned.commit("Weaken the test", {TESTS: VACUOUS_TESTS})
    assert "vacuous" in learned.lessons("quarantine", ID, "--release", code=1).out
    learned.commit("Mend it", {TESTS: GOOD_TESTS})
    one_commit(learned, "quarantine", ID, "--release")
    assert lesson(learned)["enforced"]
    assert "not in quarantine" in learned.refuses("quarantine", ID, "--release")


def test_a_release_stops_at_a_finding(repo):
    broken = written(
        fields="- **Quarantined:** yes", Related_tests="None.", Related_code="`gone.py`"
    )
    start(repo, {HARBOUR: page(broken)})
    reply = repo.lessons("quarantine", BERTH, "--release", "--json", code=1).json
    assert (reply["released"], [f["code"] for f in reply["findings"]]) == (False, ["missing-code"])


def test_a_recurrence_reopens_a_lesson_until_a_new_fix_is_proven(learned):
    one_commit(learned, "recur", ID, "--note", "median() too.", "--on", "2024-02-03")
    learned.lessons("verify", "--record")
    assert lesson(learned)["status"] == "Unresolved"
    assert "It recurred on 2024-02-03:\n\nmedian() too." in section(learned, "What happened")

    assert "nothing was fixed" in learned.refuses("learn", "--update", ID)
    learned.commit("Add median", {"more.py": "def median(v):\n    return v[0]\n"})
    test = "from more import median\n\n\ndef test_none():\n    assert median([]) == 0\n"
    fixed = "def median(v):\n    return v[0] if v else 0\n"
    learned.commit("Fix median", {"more.py": fixed, "tests/test_more.py": test})
    learned.lessons("learn", "--update", ID)
    found = lesson(learned)
    assert (found["enforced"], found["code"]) == (True, ["stats.py", "more.py"])
    assert found["tests"] == [TEST, "tests/test_more.py::test_none"]
    assert re.search("(?s)ZeroDivisionError.*IndexError", section(learned, "Observable symptom"))

    def recurred():
        findings = learned.lessons("audit", "--json").json["findings"]
        return [f["command"] for f in findings if f["code"] == "recurred"]

    assert recurred() == [f"lessons edit {ID} --set 'Prevention rule=...'"]
    learned.lessons("edit", ID, "--set", "Rule=When summarising a series, handle the empty one.")
    assert recurred() == []


def test_history_has_the_lesson_s_own_commits_across_a_move(harbour):
    harbour.lessons("edit", "a-late", "--set", "Impact=Another lesson on the page.")
    harbour.lessons("edit", BERTH, "--set", "Title=Berths overlap")
    harbour.git("mv", HARBOUR, "Failure-lessons/quay.md")
    harbour.commit("Rename the page")
    history = harbour.lessons("show", BERTH, "--history", "--json").json["history"]
    assert [entry["subject"] for entry in history] == [
        "Rename the page",
        'docs: update failure lesson "Berths overlap"',
        "Add mean",
    ]


def test_a_pattern_is_recorded_and_amended(repo):
    start(repo)
    assert "--exposed" in repo.refuses("pattern", "Round trips")
    one_commit(repo, "pattern", "Round trips", "--exposed", "A lost <BOM>.\n# Twice.")
    one_commit(repo, "pattern", "Fake clocks", "--exposed", "Midnight.", "--use-when", "Dates.")
    one_commit(repo, "pattern", "round trips", "--false-confidence", "Both sides share a bug.")
    assert repo.read(TEST_MAP).endswith(
        "## Patterns that worked\n\n### Fake clocks\n\n- **What it exposed:** Midnight.\n"
        "- **When to use it:** Dates.\n- **When it gives false confidence:** Not recorded.\n\n"
        "### Round trips\n\n- **What it exposed:** A lost \\<BOM>. # Twice.\n"
        "- **When to use it:** Not recorded.\n"
        "- **When it gives false confidence:** Both sides share a bug.\n"
    )


def test_a_pattern_names_each_lesson_that_it_led_to_once(harbour):
    harbour.lessons("pattern", "Replays", "--exposed", "A clash.", "--lesson", BERTH)
    for _ in range(2):
        harbour.lessons("pattern", "Replays", "--lesson", RAMP)
    assert harbour.read(TEST_MAP).endswith(
        f"- **Seen in:** [Two boats in one berth](harbour.md#{BERTH}), "
        f"[A ramp left down](ramps.md#{RAMP})\n"
    )


def test_titles_that_read_like_sections_are_still_lessons(repo):
    titles = ("Fix #31", "Cause 2", "Test 4")
    start(repo, {HARBOUR: page(*(written(t, f"- **ID:** l{n}") for n, t in enumerate(titles)))})
    assert [le["id"] for le in repo.lessons("list", "--json").json["lessons"]] == ["l0", "l1", "l2"]
