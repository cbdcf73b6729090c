"""What people wrote outside the usual sections is recalled and exported too."""

import json

import pytest
from stories import INDEX, page, written

from failure_lessons import Lessons, LessonsError

HARBOUR = "Failure-lessons/harbour.md"
BERTH = "two-boats-in-one-berth"
HEADING = "# Index\n\n## Rules We Now Enforce\n\n"
RETRY = "Never retry a card payment without an idempotency key."


def found(repo, query="", **options):
    return [match.id for match in Lessons(repo.path).recall(query, **options).results]


def exported(repo):
    """Each exported rule, with its globs."""
    rules = json.loads(repo.lessons("export", "json").out)["rules"]
    return {rule["rule"]: rule["globs"] for rule in rules}


@pytest.mark.parametrize(
    ("section", "expected"),
    [
        (
            "These come from outages.\n\n- Pay once,\nand log it.\n*\xa0[x] Count first.\n\n---",
            {"Pay once, and log it.": [], "Count first.": []},
        ),
        (
            "1. **Count people:**\n   Seats are no count.\n2. **Cards:**\n    - Use one.\n",
            {"Count people: Seats are no count.": [], "Cards: - Use one.": []},
        ),
        (
            "Pay once.\n\nThis list is reviewed in May.\n\nUpdated: 2031",
            {"Pay once.": []},
        ),
        (
            "```text\n[LEARN] Pay once.\n\n2. Count first.\n```",
            {"Pay once.": [], "Count first.": []},
        ),
        ("- Pay once.\n\n```\npay(once=True)\n```\n\n<!--\n- Hidden.\n-->", {"Pay once.": []}),
        ("_None yet._\n\n- ~~Pay twice.~~\n- [Your rule here]\n- TBD", {}),
        (
            "| # | Rule | Scope |\n|---|---|---|\n| 1 | Pay once. | `card desk/**` |",
            {"Pay once.": ["card desk/**"]},
        ),
        (
            "### Money\n\nApplies to: pay/\n\n- Pay once.\n\n### Rule 2: Count\n\n- Why: fog.",
            {"Pay once.": ["pay/**"], "Rule 2: Count: - Why: fog.": []},
        ),
        (
            "- Pay once (applies to `a b/*.py`).\n- In `c d/`, count.\n- Run `bin/lint.sh` first.",
            {
                "Pay once (applies to a b/*.py).": ["a b/*.py"],
                "In c d/, count.": ["c d/**"],
                "Run bin/lint.sh first.": [],
            },
        ),
        ("- Pay once.\n\n### Adding a rule\n\nA rule needs a review.", {"Pay once.": []}),
        ("- Pay once.\n\n## Open questions\n\n- Is twice better?", {"Pay once.": []}),
    ],
)
def test_the_forms_of_a_hand_written_rule(repo, section, expected):
    text = HEADING + section + "\n"
    repo.write({INDEX: text.encode()})
    assert exported(repo) == expected
    repo.write(
        {INDEX: None, "Failure-lessons/README.md": text.replace("\n", "\r\n").encode("utf-8-sig")}
    )
    assert exported(repo) == expected


def test_a_hand_written_rule_is_recalled_exported_and_kept_current(repo):
    repeated = "When booking a berth, compare whole stays."
    index = f"{HEADING}- {RETRY} Applies to: `card desk/**`\n- {repeated}\n"
    repo.commit("Start", {INDEX: index, HARBOUR: page(written())})
    repo.lessons("init")
    (name,) = found(repo, "retrying payments")
    assert found(repo, paths=["card desk/pay.py"]) == [name]
    assert RETRY in repo.lessons("show", name).out
    assert RETRY in Lessons(repo.path, sensitive=False).show(name).markdown
    assert RETRY in repo.lessons("export", "runtime", name).out
    assert "only a note" in repo.refuses("show", name, "--history")
    assert "1 hand-written rule" in repo.lessons("list").err

    repo.lessons("export", "agents-md", "--write")
    repo.lessons("export", "claude-rule", "--write")
    assert repo.read("AGENTS.md").count("compare whole stays") == 1
    assert "(Failure-lessons/lessons-index.md#rules-we-now-enforce)" in repo.read("AGENTS.md")
    assert '- "card desk/**"' in repo.read(f".claude/rules/lesson-{name}.md")
    assert repo.lessons("export", "--check").code == 0

    repo.replace(INDEX, RETRY, "Refund in cents.")
    assert "export-stale" in repo.lessons("check", code=1).out
    repo.lessons("index")
    assert "Refund in cents." in repo.read("AGENTS.md") and RETRY not in repo.read("AGENTS.md")
    assert not (repo.path / f".claude/rules/lesson-{name}.md").exists()


def test_a_hand_written_rule_shares_the_fate_of_its_lesson(repo):
    secret = written("FL-001: Gate code", "- **Sensitivity:** secret", Prevention_rule="Hide pins.")
    old = written("FL-002: Paper tickets", Status="Superseded")
    rules = (
        "- Rotate keypads (FL-001).\n- Guard keypads, see [why](harbour.md#fix).\n- Hide pins.\n"
        "- Punch every ticket (FL-002).\n- Oil keypads. The token is ghp_" + "a1B2" * 9 + ".\n"
    )
    repo.write({INDEX: HEADING + rules, HARBOUR: page(secret, old)})
    reply = repo.lessons("export", "runtime")
    (line,) = reply.out.splitlines()[1:]
    assert "Oil keypads" in line and "a1b2" not in line.lower()
    assert "Left out 3 sensitive lessons." in reply.err
    assert "it is about FL-002, which is no longer active" in reply.err
    for_agents = Lessons(repo.path, sensitive=False).recall("keypads")
    assert len(for_agents.results) == 1 and "a1b2" not in for_agents.text.lower()
    assert found(repo, "punch") == []
    with pytest.raises(LessonsError, match="no lesson"):
        Lessons(repo.path, sensitive=False).show("rotate-keypads-fl-001")


@pytest.mark.parametrize(
    ("applies_to", "expected"),
    [
        ("`docs/user guide/*.md`, `My Files/`", ["docs/user guide/*.md", "My Files/**"]),
        ("docs/user guide/*.md, My Files/", ["docs/user guide/*.md", "My Files/**"]),
        ('the notes in "release notes.md"', ["release notes.md"]),
        ("the readers in src/io/, and *.{csv,tsv}.", ["src/io/**", "**/*.{csv,tsv}"]),
        ("a/*.py b/*.py web/a web/b", ["a/*.py", "b/*.py", "web/a", "web/b"]),
        ("web/io readers (see app/(shop)/*.tsx)", ["web/io", "app/(shop)/*.tsx"]),
    ],
)
def test_a_scope_may_have_spaces(repo, applies_to, expected):
    repo.write({HARBOUR: page(written(fields=f"- **Applies to:** {applies_to}"))})
    assert list(exported(repo).values()) == [expected]
    assert found(repo, paths=[expected[0].replace("*", "x")]) == [BERTH]


def test_index_rows_status_notes_and_the_code_of_a_page(repo):
    index = """
        | Lesson | Note | Status |
        |---|---|---|
        | Two boats in one berth | Known as the regatta jam | Resolved, save for dredgers |
        | Leaflet an hour out | Proof after the clock change | Open |
    """
    lesson = written(Status="Partially mitigated\n\nThe kiosk firmware has the old routine.")
    shared = "## Related code\n\n- `quay side/plan.py::assign_slot`\n"
    repo.write({INDEX: index, HARBOUR: page(lesson, shared)})
    for query in ("regatta", "dredgers", "kiosk firmware", "assign_slot"):
        assert found(repo, query) == [BERTH], query
    assert found(repo, paths=["quay side/plan.py"]) == [BERTH]
    assert found(repo, "leaflet") == found(repo, "clock change") == ["leaflet-an-hour-out"]
    assert found(repo, "partially mitigated") == found(repo, "resolved") == []
    assert exported(repo) == {}


def test_list_and_export_say_why_a_rule_is_held_back(repo):
    reasons = {
        "no prevention rule": written("A", Prevention_rule=None),
        "no clear status": written("B", Status=None),
        "not Resolved": written("C", Status="Unresolved"),
        "not Confirmed": written("D", Root_cause="Open hypothesis. Fog."),
        "proof is vacuous": written("E", "- **Proof:** vacuous"),
        "quarantined": written("F", "- **Quarantined:** it misleads"),
    }
    repo.write({HARBOUR: page(*reasons.values(), written())})
    listed = repo.lessons("list").err.splitlines()
    left_out = repo.lessons("export", "agents-md").err.splitlines()
    as_json = repo.lessons("list", "--json").json["lessons"]
    for number, (name, reason) in enumerate(zip("abcdef", reasons, strict=True)):
        assert reason in listed[number] and listed[number].endswith(f": {name}.")
        assert reason in left_out[number] and left_out[number].startswith(f"Left out {name}:")
        assert reason in as_json[number]["why_not_enforced"]
    assert len(listed) == 6 and as_json[-1]["why_not_enforced"] is None
