"""Which rules each target gets, and in what shape."""

import json
import re
import sys
from pathlib import Path

import pytest
import yaml
from harness import Repo
from hypothesis import given
from hypothesis import strategies as st
from mistune import create_markdown
from stories import page, written

from failure_lessons.exports.registry import TARGETS
from failure_lessons.exports.rules.rule_text import inert
from failure_lessons.markdown.inline import flatten

HARBOUR = "Failure-lessons/harbour.md"
BERTH = "When booking a berth, compare whole stays."
TIDE = "When planning a departure, read the tide table."
BOATS = written(fields="- **Proof:** proven at HEAD")
LINE = (
    f"- {BERTH} Enforced by `tests/test_stats.py::test_two` (proven). "
    f"[Lesson]({HARBOUR}#two-boats-in-one-berth)"
)
WITH_FILES = [name for name, target in TARGETS.items() if target.usual_places]
PRINTED = ["markdown", "json", "runtime"]


def tide(fields="", **changes):
    usual = {"Prevention_rule": TIDE, "Related_code": "None.", "Related_tests": "None."}
    return written("Aground at low tide", fields, **{**usual, **changes})


def teach(repo, *lessons):
    repo.commit("Write lessons", {HARBOUR: page(*lessons)})


def front_matter(repo, path):
    return yaml.safe_load(repo.read(path).split("---")[1])


def ids(repo, *options):
    printed = repo.lessons("export", "json", *options).json
    return [rule["id"] for rule in printed["rules"]]


def test_a_diff_comes_first_and_then_one_commit_of_our_file(repo):
    teach(repo, BOATS)
    repo.write({"mine.txt": "staged"})
    repo.git("add", "mine.txt")

    assert f"+{LINE}\n" in repo.lessons("export", "agents-md").out
    repo.lessons("export", "agents-md", "--write", "--dry-run")
    assert repo.lessons("export", "agents-md", "--check", "--json", code=1).json["created"] == [
        "AGENTS.md"
    ]
    assert repo.status == "A  mine.txt"

    repo.lessons("export", "agents-md", "--write")
    assert repo.read("AGENTS.md") == (
        "<!-- lessons:export start -->\n\n## Rules from past failures\n\n"
        f"{LINE}\n\n<!-- lessons:export end -->\n"
    )
    assert repo.git("show", "--format=%s", "--name-only").split("\n\n") == [
        "docs: export failure lessons to agents-md",
        "AGENTS.md",
    ]
    assert repo.status == "A  mine.txt"
    repo.lessons("export", "agents-md", "--check")


def test_every_target_settles_and_lets_go_of_a_lesson_that_turns_sensitive(repo):
    repo.commit("Keep exports", {".lessons.toml": f"exports = {json.dumps(WITH_FILES)}"})
    teach(repo, BOATS, tide())
    created = repo.lessons("export", "--write", "--json").json["created"]
    assert len(created) == 14
    assert repo.lessons("export", "--write").out == "Nothing to change.\n"
    for target in WITH_FILES:
        repo.lessons("export", target, "--check")

    teach(repo, BOATS, tide("- **Sensitivity:** confidential"))
    assert "Left out 1 sensitive lesson." in repo.lessons("export", "--write").err
    assert repo.git("grep", "-il", "tide") == HARBOUR

    teach(repo, written(Status="Unresolved"))
    repo.lessons("export", "--write")
    assert repo.git("ls-files").split() == [".lessons.toml", "AGENTS.md", "CLAUDE.md", HARBOUR]
    assert repo.read("CLAUDE.md") == "@AGENTS.md\n"


def test_no_rules_make_no_file(repo):
    teach(repo, written(Status="Unresolved"))
    for target in (*WITH_FILES, *PRINTED):
        output = () if target in WITH_FILES else ("--output", "rules.txt")
        reply = repo.lessons("export", target, *output, "--write", "--no-commit")
        assert reply.err.endswith(": it is not Resolved.\nThere are no enforced rules.\n")
    assert repo.status == ""


def test_rules_are_chosen_by_id_topic_or_role(repo):
    flaky = written("A flaky clock", "- **System:** Ferry app", Related_code="- `tests/clock.py`")
    repo.write({"Failure-lessons/time.md": page(flaky)})
    teach(repo, tide(), BOATS, written("Still open", Status="Unresolved"))
    clock, aground, boats = "a-flaky-clock", "aground-at-low-tide", "two-boats-in-one-berth"

    assert ids(repo) == [boats, clock, aground]
    assert ids(repo, "agr", "a-f") == [aground, clock]
    assert ids(repo, "--topic", "Harbour") == [boats, aground]
    assert ids(repo, "--topic", "ferry app") == [clock]
    by_role = [ids(repo, "--role", role) for role in ("tests", "build", "other")]
    assert by_role == [[clock], [boats], [aground]]


def test_bad_requests_say_why(repo):
    teach(
        repo,
        BOATS,
        written("Open", Status="Unresolved"),
        written("Hollow", "- **Proof:** vacuous"),
        written("Old", "- **Expires:** 2001-01-01"),
        written("Hush", "- **Sensitivity:** secret"),
    )
    repo.commit("Add data", {"data.json": '{"rules": ["mine"]}', ".cursor": "a file"})
    for arguments, said in {
        "json open": "open cannot be exported: it is not Resolved",
        "json hollow": "its proof is vacuous",
        "json old": "it expired on 2001-01-01",
        "json hush": "it is marked sensitive",
        "json --topic sea": "The topics are harbour.",
        "agent-md": "Did you mean agents-md?",
        "cursor --as fancy": "cursor has no variant `fancy`",
        "cursor --write": ".cursor is a file, not a folder",
        "playbook": "Give their IDs, or --topic",
        "": "the settings name no `exports`",
        "--topic harbour": "needs a target",
        "json --check": "json has no file to check",
        "agents-md --check --write": "cannot be used with --write",
        "json --output ../out.json --write": "not a path inside this work tree",
        "json --output data.json --write": "data.json was not written by this export",
        f"markdown --output {HARBOUR} --write": "inside the lessons folder",
        "codex-skill --output My_Skill": "`My_Skill` cannot be a name",
    }.items():
        assert said in repo.refuses("export", *arguments.split())


def test_three_targets_print_unless_given_a_file(repo):
    teach(repo, BOATS)
    assert repo.lessons("export", "markdown").out == f"## Rules from past failures\n\n{LINE}\n"
    assert repo.lessons("export", "runtime").out.splitlines()[1:] == [
        f"- {BERTH} Enforced by `tests/test_stats.py::test_two` (proven). "
        "(lesson two-boats-in-one-berth)"
    ]
    for target in ("markdown", "runtime", "json"):
        repo.lessons("export", target, "--output", f"out/{target}", "--write")
        repo.lessons("export", target, "--output", f"out/{target}", "--check")
    assert f"](../{HARBOUR}#" in repo.read("out/markdown")
    assert json.loads(repo.read("out/json"))["rules"] == [
        {
            "id": "two-boats-in-one-berth",
            "title": "Two boats in one berth",
            "rule": BERTH,
            "proven": True,
            "path": HARBOUR,
            "role": "build",
            "globs": ["stats.py"],
            "tests": ["tests/test_stats.py::test_two"],
        }
    ]


@pytest.mark.parametrize(
    ("target", "file", "scoped", "always"),
    [
        ("claude-rule", ".claude/rules/{}.md", {"paths": ["**/*.{ts,tsx}", 'a---"b#/**']}, None),
        (
            "copilot-path",
            ".github/instructions/{}.instructions.md",
            {"applyTo": '**/*.ts,**/*.tsx,a---"b#/**'},
            {"applyTo": "**"},
        ),
    ],
)
def test_a_scoped_rule_loads_for_its_own_files(repo, target, file, scoped, always):
    teach(repo, written(fields='- **Applies to:** `*.{ts,tsx}`, `a---"b#/`'), tide())
    repo.lessons("export", target, "--write")
    boats, aground = map(
        file.format, ("lesson-two-boats-in-one-berth", "lesson-aground-at-low-tide")
    )

    assert scoped.items() <= front_matter(repo, boats).items()
    assert TIDE not in repo.read(boats)
    if always:
        assert always.items() <= front_matter(repo, aground).items()
    else:
        assert repo.read(aground).startswith("<!-- lessons:export start -->\n")


def test_cursor_gets_its_globs_bare_even_where_they_had_quotes(repo):
    boats = ".cursor/rules/lesson-two-boats-in-one-berth.mdc"
    teach(repo, written(fields='- **Applies to:** `*.{ts,tsx}`, `a---"b #/`'), tide())
    repo.lessons("export", "cursor", "--write")
    bare = 'globs: **/*.ts,**/*.tsx,a-?-"b #/**\n'
    assert f"{bare}alwaysApply: false\n" in repo.read(boats)
    assert front_matter(repo, ".cursor/rules/lesson-aground-at-low-tide.mdc")["alwaysApply"] is True
    repo.lessons("export", "cursor", "--check")

    repo.replace(boats, bare, """globs: '**/*.ts,**/*.tsx,a-?-"b #/**'\n""")
    repo.commit("Quote the globs, as 0.1.0 did")
    repo.lessons("index")
    assert bare in repo.read(boats)
    teach(repo, written(fields="- **Applies to:** `.github/`"), tide())
    repo.lessons("index")
    assert "globs: .github/**\n" in repo.read(boats)


def test_a_scoped_file_keeps_what_people_add(repo):
    folder = ".github/instructions"
    boats = f"{folder}/lesson-two-boats-in-one-berth.instructions.md"
    repo.write({f"{folder}/lesson-plans.instructions.md": "Mine.\n"})
    teach(repo, BOATS, tide())
    repo.lessons("export", "copilot-path", "--write")
    repo.replace(boats, '"stats.py"\n', "'stats.py'\nexcludeAgent: code-review\n")
    repo.lessons("export", "copilot-path", "--check")

    teach(repo, written(Related_code="- `app/[id].tsx`"))
    repo.lessons("export", "copilot-path", "--write")
    assert front_matter(repo, boats) == {"applyTo": "app/?id?.tsx", "excludeAgent": "code-review"}

    teach(repo, written(Status="Unresolved"))
    repo.lessons("export", "copilot-path", "--write")
    assert repo.git("ls-files", folder).split() == [f"{folder}/lesson-plans.instructions.md", boats]
    assert BERTH not in repo.read(boats)


def test_a_project_in_a_folder_exports_there(repo):
    repo.commit("Add a project", {f"app/{HARBOUR}": page(written(Related_code="- `app/plan.py`"))})
    Repo(repo.path / "app").lessons("export", "claude-rule", "--write")
    rule = "app/.claude/rules/lesson-two-boats-in-one-berth.md"
    assert front_matter(repo, rule) == {"paths": ["plan.py"]}


@pytest.mark.parametrize(
    ("target", "home"), [("claude-skill", ".claude"), ("codex-skill", ".agents")]
)
def test_skills_pass_the_reference_validator(repo, target, home):
    teach(repo, written(fields='- **Applies to:** `*.{ts,tsx}`, `a---"b:/`'))
    repo.lessons("export", target, "--write")
    skill = f"{home}/skills/failure-lessons-rules"
    reply = repo.run(Path(sys.executable).with_name("agentskills"), "validate", skill)
    assert reply.code == 0, reply.err
    assert BERTH in repo.read(f"{skill}/SKILL.md")


def test_claude_mpm_gets_a_memory_for_each_role_within_its_limit(repo):
    qa, engineer = (f".claude-mpm/memories/{name}_memories.md" for name in ("qa", "engineer"))
    theirs = "# Qa Agent Memory\n\n## Learnings\n\n" + "".join(f"- Fact {n}\n" for n in range(99))
    repo.write({qa: theirs})
    teach(repo, BOATS, tide("- **Role:** tests"), written("Zero wind", "- **Role:** tests"))

    repo.lessons("export", "claude-mpm", "--role", "build", "--write")
    reply = repo.lessons("export", "claude-mpm", "--role", "tests", "--write")
    assert "within 100 items: zero-wind." in reply.err
    assert re.sub("<!-- lessons:chosen .*\n\n", "", repo.read(qa)) == theirs + (
        f"- **Problem**: Aground at low tide. **Solution**: {TIDE} **Context**: Enforced by no "
        f"test. [Lesson](../../{HARBOUR}#aground-at-low-tide)\n"
    )
    title, updated, _, bullet = filter(None, repo.read(engineer).splitlines())
    assert title == "# Agent Memory: engineer"
    assert re.fullmatch(r"<!-- Last Updated: [\d-]{10} -->", updated)
    assert BERTH in bullet
    repo.replace(engineer, updated, "<!-- Last Updated: 2001-01-01T09:00:00Z -->")
    repo.lessons("export", "claude-mpm", "--check")


def test_secrets_are_redacted(repo):
    token = "ghp_" + "a1B2" * 9
    rule = f"Never send {token} or password: `hunter2x9` from /home/ann/app."
    teach(repo, written(f"Leaked {token}", Prevention_rule=rule))
    for target in (*WITH_FILES, *PRINTED):
        shown = repo.lessons("export", target).out.lower()
        assert "never send" in shown
        assert [leak for leak in ("a1b2", "hunter2", "/home/ann") if leak in shown] == []


WORDS = ["@x.md", "@", "`", "```", "~~~", "<!--", "-->", "<!-- lessons:export end -->", "\\", "*"]
WORDS += ["#", "1.", "---", ">", " ", " ", "a", "_", "(", "[", "](b)", "\n", "&lt;", "<b>"]


@given(st.lists(st.sampled_from(WORDS), max_size=12).map("".join))
def test_lesson_text_stays_text(typed):
    line = inert(flatten(typed) + " end")
    assert "<!--" not in line
    assert "-->" not in line
    (paragraph,) = create_markdown(renderer=None)(line)
    assert paragraph["type"] == "paragraph"
    for token in paragraph["children"]:
        assert token["type"] in ("text", "codespan")
        words = token["raw"].split() if token["type"] == "text" else []
        assert [word for word in words if word.startswith("@x")] == []


def test_calls_are_shown_and_then_sent(repo, tmp_path, monkeypatch):
    teach(repo, BOATS)
    program = tmp_path / "bin" / "gbrain"
    program.parent.mkdir()
    program.write_text("#!/bin/sh\necho 'no brain' >&2; exit 1\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent), prepend=":")

    assert repo.lessons("export", "gbrain").out.startswith("gbrain remember ")
    failed = repo.lessons("export", "gbrain", "--write", code=1).out
    assert failed.startswith("Failed two-boats-in-one-berth: ")
