"""Each finding, the ways to weigh one differently, and the safe repairs."""

import json
import re

import pytest
from harness import ROOT
from stories import INDEX, RULE, TESTS, TOPIC, VACUOUS_TESTS, lesson, page, section, start, written

from failure_lessons.checks.registry import CODES

HARBOUR = "Failure-lessons/harbour.md"
BASELINE = "Failure-lessons/.baseline.json"
TOKEN = "ghp_" + "a1B2c3D4e5" * 4
TABLE = "| Lesson | Status |\n|---|---|\n| Two boats in one berth | Resolved |\n"
BOATS = "two-boats-in-one-berth"
#: Users have such entries in their repositories, so a finding's subject must never change.
STORED_BASELINE = [
    ["harbour.md", BOATS, "bad-field", "Expires"],
    ["harbour.md", BOATS, "dead-anchor", "#nowhere"],
    ["harbour.md", BOATS, "dead-link", "c.md"],
    ["harbour.md", BOATS, "dead-link", "gone.md"],
    ["harbour.md", BOATS, "missing-code", "gone.py"],
    ["harbour.md", BOATS, "missing-section", "Impact"],
    ["harbour.md", BOATS, "missing-symbol", "stats.py::maen"],
    ["harbour.md", BOATS, "missing-test", "tests/test_stats.py::test_tow"],
    ["harbour.md", BOATS, "private", "9a5c"],
    [
        "lessons-index.md",
        BOATS,
        "index-status",
        f"says that {BOATS} is Unresolved, and the lesson says Resolved",
    ],
    ["lessons-index.md", "", "index-orphan", "No more"],
    ["lessons-index.md", "", "index-orphan", "Nothing"],
    ["lessons-index.md", "", "index-table", "blank"],
    ["lessons-index.md", "", "index-table", "pipe"],
]


def base(repo, *lessons, files=None):
    start(repo, {HARBOUR: page(*lessons or [written()]), **(files or {})})
    repo.lessons("index")


def findings(repo, *args):
    return repo.lessons("check", "--json", *args, code=None).json["findings"]


def codes(repo, *args):
    return [finding["code"] for finding in findings(repo, *args)]


IN_A_LESSON = {
    "missing-section": written(Impact=None),
    "empty-section": written(Impact=""),
    "not-recorded": written(Impact="Not recorded."),
    "bad-status": written(Status="Maybe"),
    "bad-confidence": written(Root_cause="The map."),
    "bad-detector": written(fields="- **Detector:** `mean($X` in Python"),
    "bad-field": written(fields="- **Expires:** soon"),
    "newer-format": written(fields="<!-- lessons:format 99 -->"),
    "duplicate-id": written("FL-1: Boats") + written("FL-1: Tides", Prevention_rule="Fetch tides."),
    "near-duplicate": written() + written("Two boats in a berth"),
    "ticket-title": written("JIRA-1234"),
    "generic-rule": written(Prevention_rule="Be more careful next time."),
    "bundled-rule": written(Prevention_rule="1. Lock the berth.\n2. Log the tide."),
    "template-text": written(Impact="[Describe the impact]"),
    "raw-log": written(Impact="```\n" + "line\n" * 60 + "```"),
    "unclosed-block": written(Impact="```\nopen"),
    "conflict-marker": written(Impact="<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other"),
    "no-evidence": written(Root_cause="**Confirmed.**"),
    "resolved-vacuous": written(fields="- **Proof:** vacuous at HEAD"),
    "resolved-untested": written(Related_tests="N/A"),
    "no-successor": written(Status="Superseded"),
    "missing-code": written(Related_code="- `gone.py`"),
    "missing-symbol": written(Related_code="- `stats.py::maen`"),
    "missing-test": written(Related_tests=f"- `{TESTS}::test_tow`"),
    "dead-link": written(Related_lessons="[Gone](gone.md)"),
    "dead-anchor": written(Related_lessons="[Here](#two-boats)"),
    "secret": written(Impact=f"Ran `curl -u {TOKEN}`."),
    "private": written(Impact="See /home/someone/log."),
}
IN_A_FILE = {
    "unused-defect": {"Failure-lessons/defects/gone.patch": "diff --git a/x b/x\n"},
    "unreadable": {"Failure-lessons/odd.md": b"\0\1\2"},
    "not-a-lesson": {"Failure-lessons/odd.md": "# Deploys\n\nPurge the cache on each release.\n"},
    "too-large": {"stats.py": "ROWS = 1\n" * 300_000},
    "empty-file": {"Failure-lessons/odd.md": "# Nothing\n"},
    "index-stale": {
        "Failure-lessons/more.md": page(written("Tides", Prevention_rule="Fetch tides."))
    },
    "index-status": {INDEX: TABLE.replace("Resolved", "Unresolved")},
    "index-table": {INDEX: TABLE.replace("| Two", "\n| Two")},
    "index-orphan": {INDEX: TABLE + "| Nothing of the kind | Resolved |\n"},
}


def test_a_sound_lesson_has_no_finding_and_every_code_is_tried_here(repo):
    base(repo)
    assert findings(repo) == []
    assert {*IN_A_LESSON, *IN_A_FILE, "export-stale", "no-lessons"} == set(CODES)


@pytest.mark.parametrize("code", IN_A_LESSON)
def test_a_finding_in_a_lesson(repo, code):
    start(repo, {HARBOUR: page(IN_A_LESSON[code])})
    repo.lessons("index", code=2 if code == "conflict-marker" else 0)
    reply = repo.lessons("check", code=int(CODES[code] == "error"))
    assert re.fullmatch(rf"{HARBOUR}:\d+: {code} .+\n", reply.out)
    assert TOKEN not in reply.out


@pytest.mark.parametrize("code", IN_A_FILE)
def test_a_finding_in_a_file(repo, code):
    base(repo)
    repo.write(IN_A_FILE[code])
    assert set(codes(repo)) - {"index-stale"} == {code} - {"index-stale"}
    assert code in codes(repo)


@pytest.mark.parametrize(
    ("path", "source", "name"),
    [
        ("test_a.py", "# test_tides\ndef test_tide(): pass\n", "test_tide"),
        ("a.test.js", "// tides\ntest('tide', () => {});\n", "tide"),
        ("a.test.ts", "// tides\nit('tide', (): void => {});\n", "tide"),
        ("a_test.go", "package a\n// TestTides\nfunc TestTide(t *testing.T) {}\n", "TestTide"),
        ("a.rs", "// tides\n#[test]\nfn tide() {}\n", "tide"),
    ],
    ids=lambda value: value if "\n" not in value else "",
)
def test_a_name_that_is_only_mentioned_is_not_a_test(repo, path, source, name):
    base(
        repo,
        written(Related_tests=f"- `{path}::{name}`\n- `{path}::{name}s`"),
        files={path: source},
    )
    (finding,) = findings(repo)
    assert f"has no test `{name}s` (did you mean `{name}`?)" in finding["message"]


def test_check_never_runs_the_projects_code(repo, tmp_path):
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')\ndef mean(): pass\n"
    base(repo, files={"stats.py": trap, "conftest.py": trap, "click.py": trap})
    repo.lessons("init", "--hooks")
    repo.commit("Through the hook")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"x" * (5 * 2**20 + 1), "over the limit"),
        (b"Symptom: a\n\nRoot cause: b\n\nFix: c\n", "it has no title"),
        (b"# T\n\nSymptom: a\n\nRoot cause: b\n\nFix: c\n", "its sections are not headings"),
        (b"```md\n" + written().encode() + b"```\n", "inside a code fence"),
        (b"---\nsystem: [\n---\n" + written("Tides").encode(), "not YAML"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(repo, content, cause):
    start(repo, {HARBOUR: content})
    assert cause in next(f["message"] for f in findings(repo) if f["code"] == "unreadable")


def test_tests_that_an_index_names_must_exist(repo):
    table = f"| Lesson | Test |\n|---|---|\n| Two boats in one berth | `{TESTS}::test_gone` |\n"
    base(repo, files={INDEX: table})
    assert [(f["path"], f["line"], f["code"]) for f in findings(repo)] == [
        (INDEX, 3, "missing-test")
    ]


def test_settings_a_comment_or_acceptance_change_a_findings_weight(repo):
    gone = {"Related_code": "- `gone.py`"}
    silenced = written("Silenced", "<!-- lessons:ignore missing-code -->", **gone)
    accepted = written(
        "Kept as it is", "- **Accepted:** missing-code: it moved to the wiki", **gone
    )
    base(
        repo,
        silenced,
        accepted,
        written(**gone),
        files={".lessons.toml": "severity.near-duplicate = 'off'"},
    )
    weights = {finding["lesson"]: finding["severity"] for finding in findings(repo)}
    assert weights == {"kept-as-it-is": "warning", "two-boats-in-one-berth": "error"}
    repo.write({".lessons.toml": "[severity]\nmissing-code = 'warning'\n"})
    repo.lessons("check")


def test_staged_judges_what_is_staged(repo):
    base(repo)
    repo.git("rm", "-q", "--cached", TESTS)
    assert (codes(repo), codes(repo, "--staged")) == ([], ["missing-test"])
    repo.git("add", TESTS)
    repo.write({HARBOUR: page(written(Impact=None))})
    assert (codes(repo), codes(repo, "--staged")) == (["missing-section"], [])


def test_paths_narrow_the_findings_and_github_gets_annotations(repo):
    base(
        repo, written(Impact=None), files={TOPIC: page(written("Tides", Prevention_rule="Fetch."))}
    )
    assert (codes(repo, TOPIC), codes(repo, HARBOUR)) == ([], ["missing-section"])
    shown = repo.lessons("check", "--format", "github", code=1).out
    assert shown.startswith(f"::error file={HARBOUR},line=3,title=missing-section::")


def test_adopting_baselines_all_but_secrets(repo):
    start(repo, {HARBOUR: page(written(Impact=None, Context=f"/home/someone/x {TOKEN}"))})
    repo.lessons("init")
    assert codes(repo) == ["secret"]
    assert set(codes(repo, "--strict")) == {"missing-section", "private", "secret"}
    assert "someone" not in repo.read("Failure-lessons/.baseline.json")

    repo.replace(HARBOUR, TOKEN, "/home/other/y")
    repo.replace(HARBOUR, "# Harbour\n", "# Harbour\n\nMore above.\n")
    repo.replace(HARBOUR, "### Fix\n", "")
    repo.commit("Edit")
    repo.lessons("init")
    assert codes(repo) == ["missing-section", "private"]
    repo.lessons("init", "--baseline")
    assert codes(repo) == []


def test_a_baseline_that_an_earlier_release_stored_still_matches(repo):
    flawed = written(
        fields="- **Expires:** soon",
        Impact=None,
        Context="See /home/someone/log, [a](gone.md), [b](#nowhere) and [c](file:///srv/c.md).",
        Related_code="- `gone.py::mean`\n- `stats.py::maen`",
        Related_tests=f"- `{TESTS}::test_tow`",
    )
    table = TABLE + "| Nothing | `a || b` |\n\n| No more | x |\n"
    base(repo, flawed, files={INDEX: table})
    repo.replace(INDEX, "berth | Resolved", "berth | Unresolved")
    assert len(findings(repo)) == len(STORED_BASELINE)
    repo.write({BASELINE: json.dumps({"format": 1, "findings": STORED_BASELINE})})
    assert findings(repo) == []


@pytest.mark.parametrize("text", ["{", "[]", '{"findings": [["a"]]}', '{"findings": [[1,2,3,4]]}'])
def test_a_damaged_baseline_is_named(repo, text):
    start(repo, {HARBOUR: page(written()), BASELINE: text})
    assert f"{BASELINE} is damaged" in repo.refuses("check")


def test_an_owners_address_is_not_private(repo):
    base(repo, written(fields="- **Owner:** team@example.com"))
    assert findings(repo) == []


def test_fix_makes_the_safe_repairs_and_does_not_commit(repo):
    private = f"[code](file:///Users/someone/project/stats.py) and `/home/someone/project/{TESTS}`"
    lesson_text = written("FL-001: Two boats", Impact=None, Context=private)
    index = "| ID | Rule | Document |\n|---|---|---|\n\n"
    index += "| FL-001 | `a || b` | [x](harbour.md#fl-001) |\n"
    commit = start(repo, {HARBOUR: page(lesson_text), INDEX: index})
    repo.git("mv", "stats.py", "averages.py")
    repo.git("mv", TESTS, "tests/test_averages.py")
    repo.write({"stats.py": "", TESTS: ""})
    repo.lessons("check", "--fix", code=None)
    repo.write({"stats.py": None, TESTS: None})
    repo.lessons("check", "--fix", code=None)

    assert repo.head == commit
    assert section(repo, "Context", "FL-001") == f"[code](../stats.py) and `{TESTS}`"
    assert section(repo, "Impact", "FL-001") == "Not recorded."
    found = lesson(repo)
    assert (found["code"], found["tests"]) == (
        ["averages.py"],
        ["tests/test_averages.py::test_two"],
    )
    assert "|---|\n| FL-001 | `a \\|\\| b` | [x](harbour.md#fl-001-two-boats) |\n" in repo.read(
        INDEX
    )


def test_a_rename_that_also_changes_the_test_drops_its_proof(learned):
    learned.write({TESTS: None, "tests/test_mean.py": VACUOUS_TESTS})
    learned.git("add", "--all")
    learned.lessons("check", "--fix")
    assert lesson(learned)["tests"] == ["tests/test_mean.py::test_empty"]
    assert "proven" not in learned.read(INDEX)


def test_a_page_of_lessons_outside_the_directory_can_be_checked_by_name(repo):
    start(repo, {"notes.md": page(written(Impact=None)), "README.md": "Ask someone@example.com.\n"})
    assert codes(repo, "notes.md", "README.md") == ["missing-section"]


def test_an_address_in_a_tests_title_is_not_private(repo):
    files = {"a.test.js": "test('takes someone@example.com', () => {});\n"}
    base(repo, written(Related_tests="- `a.test.js::takes someone@example.com`"), files=files)
    assert findings(repo) == []


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("~~Resolved~~ Reopened", "Unresolved"),
        ("- [ ] Resolved\n- [x] Unresolved", "Unresolved"),
        ("Resolved? Not yet.", None),
        ("Resolved / Partially mitigated / Unresolved", None),
    ],
)
def test_a_withdrawn_status_is_not_resolved(repo, text, status):
    base(repo, written(Status=text, Root_cause="~~Confirmed~~ Open hypothesis."))
    assert (lesson(repo)["status"], lesson(repo)["confidence"]) == (status, "Open hypothesis")


def test_sound_text_has_no_finding(repo):
    one = written(
        "UTF-8: names are cut",
        Related_code="- `stats.py` sends `application/json`",
        Related_tests=None,
        Verification="Removed the old `test_legacy`; ran `tests.test_a.Sub.test_it`.",
    )
    tests = "class Base:\n    def test_it(self): pass\nclass Sub(Base): pass\n"
    schema = (ROOT / "tests/samples/lessons/nonlesson-readme-fenced-schema.md").read_bytes()
    files = {"tests/test_a.py": tests, "Failure-lessons/CONTRIBUTING.md": schema}
    base(repo, one, written("UTF-8: marks are lost", Prevention_rule="Keep marks."), files=files)
    assert [f["code"] for f in findings(repo) if f["path"] == HARBOUR] == ["missing-section"]
    assert "unreadable" not in codes(repo)


def test_a_star_import_or_a_readable_neighbour_hides_nothing(repo):
    table = "## Tides\n\n| | |\n|-|-|\n| Root cause | a |\n| Fix | b |\n| Status | c |\n"
    base(repo, written(), table, files={TESTS: "from stats import *\n"})
    assert codes(repo) == ["missing-test", "unreadable"]


def test_the_baseline_follows_a_reworded_title(repo):
    start(repo, {HARBOUR: page(written(Impact=None))})
    repo.lessons("init")
    repo.replace(HARBOUR, "in one berth", "in a single berth")
    repo.lessons("index")
    assert codes(repo) == []


def test_fix_leaves_an_installed_packages_path_and_a_clean_index_alone(repo):
    trace = f"/home/someone/.venv/lib/site-packages/other/{TESTS}"
    base(repo, written(Impact=None, Context=trace))
    repo.lessons("check", "--fix", code=1)
    assert (section(repo, "Context", "two"), repo.git("diff", "--cached")) == (trace, "")


def test_a_moved_file_is_named_where_git_says_it_went(learned):
    def messages(*options):
        findings = learned.lessons("check", "--json", *options, code=1).json["findings"]
        return [finding["message"] for finding in findings if finding["severity"] == "error"]

    learned.commit("Add a namesake", {"a/stats.py": "A = 1\n", "b/stats.py": "B = 1\n"})
    (learned.path / "stats.py").rename(learned.path / "means.py")
    (unstaged,) = messages()
    assert "stage that" in unstaged and "/stats.py" not in unstaged
    learned.git("add", "--all")
    moved = ["stats.py is now means.py; run `lessons check --fix`"]
    assert messages("--staged") == moved
    assert RULE in learned.lessons("recall", "--path", "means.py").out
    learned.commit("Rename")
    assert messages() == moved
    learned.git("mv", "means.py", "sums.py")
    learned.commit("Rename again")
    assert RULE in learned.lessons("recall", "--path", "sums.py").out


def test_the_advice_on_a_test_that_is_meant_to_go_lets_the_commit_pass(repo):
    base(repo)
    repo.write({TESTS: "def test_other():\n    assert True\n"})
    advice = re.search(r"`lessons (quarantine .*) WHY`", repo.lessons("check", code=1).out)
    repo.lessons(*advice[1].split(), "The berths are gone.")
    assert "missing-test" in repo.lessons("check").out
