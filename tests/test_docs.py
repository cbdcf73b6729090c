"""The manual names everything that there is, and its links lead somewhere."""

import re
import runpy
import shlex

import click
import pytest
from harness import ROOT, require_program
from stories import ID, RULE, fix, start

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


def test_the_readme_s_commands_run(repo):
    start(repo)
    fix(repo, message=f"Fix the mean of nothing\n\nLesson-Rule: {RULE}")
    readme = read("README.md")
    table = re.findall(r"\| `lessons ([^`]+)` \|", readme)
    shown = {}
    for command in dict.fromkeys([*table, *re.findall(r"(?m)^lessons (\w+) +#", readme)]):
        shown[command.split()[0]] = repo.lessons(*shlex.split(command)).out
    assert "Guarded (1)" in shown["mine"]
    assert "proven at HEAD" in shown["verify"]
    assert all(
        RULE in text
        for text in (shown["recall"], repo.read("AGENTS.md"), repo.read("lessons.html"))
    )


def test_bash_completes_commands_flags_and_ids(learned):
    require_program("bash")
    script = re.search(r"\| bash.*?`(.*)`", read("docs/commands.md"))[1]
    for words in ("lessons qu", "lessons verify --no-ca", "lessons show av"):
        typed = f"COMP_WORDS=({words}); COMP_CWORD={words.count(' ')}; COMPREPLY=()"
        script += f'\n{typed}; _lessons_completion lessons; echo "${{COMPREPLY[@]}}"'
    assert learned.run("bash", "-c", script).out.split() == ["quarantine", "--no-cache", ID]


@pytest.mark.parametrize(
    ("page", "codes"), [("check", CODES), ("guard", GUARD_CODES), ("upkeep", AUDIT_CODES)]
)
def test_every_finding_is_documented_with_its_severity(page, codes):
    rows = re.findall(r"(?m)^\| `([a-z-]+)` \| (error|warning) \|", read(f"docs/{page}.md"))
    assert dict(rows) == codes


def test_every_export_target_is_documented():
    rows = re.findall(
        r"(?m)^\| `([a-z-]+)` \|", read("docs/exports.md") + read("docs/documents.md")
    )
    assert [name for name in TARGETS if name not in rows] == []


def test_every_setting_is_documented():
    documented = re.findall(r"(?m)^\| `\[*(\w+)\]*` \|", read("docs/settings.md"))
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
