"""The manual names everything that there is, and its links lead somewhere."""

import json
import re
import runpy
import shlex

import click
import pytest
from harness import ROOT, require_program
from stories import BUGGY, ID, fix, start

from failure_lessons.checks.registry import CODES
from failure_lessons.cli.main import lessons
from failure_lessons.exports.registry import TARGETS
from failure_lessons.findings import AUDIT_CODES, GUARD_CODES
from failure_lessons.markdown.links import links_in
from failure_lessons.markdown.text import Text
from failure_lessons.proof.methods import Method
from failure_lessons.proof.result import Reason
from failure_lessons.schemas import schema
from failure_lessons.store.pages.document import Document

MANUAL = [f"docs/{page.name}" for page in sorted((ROOT / "docs").glob("*.md"))]
PAGES = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md", *MANUAL]
BLOCK = re.compile(r"(?ms)^```.*?^```$")


def read(path):
    return (ROOT / path).read_text(encoding="utf-8")


def test_the_reference_is_current_and_every_command_has_an_example():
    script = runpy.run_path(str(ROOT / "scripts" / "reference.py"))
    assert read("docs/reference.md") == script["reference"](), "run scripts/reference.py"
    names = lessons.list_commands(click.Context(lessons))
    files = (ROOT / "src" / "failure_lessons" / "cli" / "commands").glob("[a-z]*.py")
    assert {file.stem.rstrip("_") for file in files} == {*names, "merge_driver"}
    assert names[:2] == ["verify", "gate"]
    assert [n for n in names if f"  lessons {n}" not in lessons.get_command(None, n).help] == []


def command_lines(page):
    """Return each `lessons ...` that a page has in a code span, or at the start of a line."""
    text = read(page).replace("\\\n", " ")
    in_blocks = re.findall(
        r"(?m)^(?:\$ | +|.*\| )?(lessons [a-z-]+.*)", "\n".join(BLOCK.findall(text))
    )
    prose = BLOCK.sub("", text).replace("\n", " ")
    return [*in_blocks, *re.findall(r"`(lessons [a-z-]+[^`]*)`", prose)]


@pytest.mark.parametrize("page", ["README.md", "CONTRIBUTING.md", *MANUAL])
def test_every_command_line_has_a_real_command_and_real_flags(page):
    for line in command_lines(page):
        _, name, *words = shlex.split(line, comments=True)
        command = lessons.get_command(None, name)
        assert command, line
        known = {flag for parameter in command.params for flag in parameter.opts}
        assert {word for word in words if word.startswith("--")} <= known, line


def test_the_readme_takes_a_project_through_a_proof_a_lesson_the_hook_and_the_gate(repo):
    start(repo)
    repo.git("checkout", "-qb", "fix")
    fix(repo)
    shown = {}
    blocks = "\n".join(BLOCK.findall(read("README.md")))
    for line in re.findall(r"(?m)^lessons (.*)", blocks):
        shown[line.split()[0]] = repo.lessons(*shlex.split(line, comments=True)).out
    assert "proven at HEAD" in shown["verify"]
    assert "The gate passed" in shown["gate"]
    assert "round once" in repo.read("Failure-lessons/lessons-index.md")
    repo.write({"stats.py": BUGGY})
    assert "round once" in repo.run("git", "commit", "-am", "Simplify").err


def keys_in(value):
    """Return every key in a JSON value, however deep."""
    return set(re.findall(r'"([a-z_]+)":', json.dumps(value)))


def test_the_reference_has_every_key_that_the_reading_commands_print(learned):
    section = read("docs/reference.md").split("\n## JSON\n")[1]
    documented = set(re.findall(r"\w+", " ".join(re.findall(r"`(.*?)`", section))))
    for line in (
        "verify",
        "check",
        "list",
        f"show {ID} --history",
        f"siblings {ID}",
        "recall --explain --path stats.py",
        "mine --list",
        "export agents-md",
    ):
        printed = json.loads(learned.lessons(*line.split(), "--json").out)
        assert keys_in(printed) - documented == set(), line


def test_bash_completes_commands_flags_and_ids(learned):
    require_program("bash")
    script = re.search(r"\| bash.*?`(.*)`", read("docs/reference.md"))[1]
    for words in ("lessons qu", "lessons verify --no-ca", "lessons show av"):
        typed = f"COMP_WORDS=({words}); COMP_CWORD={words.count(' ')}; COMPREPLY=()"
        script += f'\n{typed}; _lessons_completion lessons; echo "${{COMPREPLY[@]}}"'
    assert learned.run("bash", "-c", script).out.split() == ["quarantine", "--no-cache", ID]


@pytest.mark.parametrize(
    ("command", "codes"), [("check", CODES), ("guard", GUARD_CODES), ("audit", AUDIT_CODES)]
)
def test_every_finding_is_documented_with_its_severity(command, codes):
    section = read("docs/reference.md").split(f"### Findings of `{command}`")[1].split("###")[0]
    rows = re.findall(r"(?m)^\| `([a-z-]+)` \| (error|warning) \|", section)
    assert dict(rows) == codes


def test_every_export_target_is_documented():
    rows = re.findall(r"(?m)^\| `([a-z-]+)` \|", read("docs/agents.md"))
    assert [name for name in TARGETS if name not in rows] == []


def test_every_setting_is_documented():
    section = read("docs/reference.md").split("\n## Settings\n")[1].split("\n## ")[0]
    documented = re.findall(r"(?m)^\| `(\w+)` \| \S", section)
    settings = schema("settings")
    assert documented == [*settings["properties"], *settings["$defs"]["suite"]["properties"]]


def test_every_reason_and_method_is_documented():
    assert [word for word in (*Reason, *Method) if f"`{word}`" not in read("docs/proof.md")] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for link in links_in(read(page).replace("\n", " "), page):
        if link.path:
            assert (ROOT / link.path).exists(), link.target
        if link.path and link.anchor:
            assert link.anchor in Document(link.path, Text(read(link.path))).anchors.values()


def test_the_architecture_names_only_files_that_exist():
    package = ROOT / "src/failure_lessons"
    named = re.findall(r"`([\w/*]+(?:/|\.py|\.json))`", read("docs/architecture.md"))
    assert len(named) > 50
    assert [name for name in named if not (any(package.rglob(name)) or any(ROOT.glob(name)))] == []
