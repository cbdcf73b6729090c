"""The manual names everything that there is, and its links lead somewhere."""

import re

import click
import pytest
from harness import ROOT

from failure_lessons.checks.findings import AUDIT_CODES, CODES, GUARD_CODES
from failure_lessons.cli.main import lessons
from failure_lessons.lesson.document import Document
from failure_lessons.lesson.links import links_in
from failure_lessons.lesson.text import Text
from failure_lessons.proof.result import Method, Reason
from failure_lessons.schemas import schema

PAGES = ["README.md", *(f"docs/{page.name}" for page in sorted((ROOT / "docs").glob("*.md")))]


def read(path):
    return (ROOT / path).read_text(encoding="utf-8")


def test_every_command_and_flag_is_documented_and_has_an_example():
    context, manual = click.Context(lessons), read("docs/commands.md")
    for name in lessons.list_commands(context):
        command = lessons.get_command(context, name)
        flags = [p.opts[0] for p in command.params if isinstance(p, click.Option)]
        assert [word for word in (name, *flags) if f"`{word}" not in manual] == []
        assert f"  lessons {name}" in command.help


@pytest.mark.parametrize(
    ("page", "codes"), [("check", CODES), ("guard", GUARD_CODES), ("upkeep", AUDIT_CODES)]
)
def test_every_finding_is_documented_with_its_severity(page, codes):
    rows = re.findall(r"(?m)^\| `([a-z-]+)` \| (error|warning) \|", read(f"docs/{page}.md"))
    assert dict(rows) == codes


def test_every_setting_is_documented():
    documented = re.findall(r"(?m)^\| `(\w+)` \|", read("docs/settings.md"))
    assert documented == list(schema("settings")["properties"])


def test_every_reason_and_method_is_documented():
    assert [word for word in (*Reason, *Method) if f"`{word}`" not in read("docs/proof.md")] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for link in links_in(read(page).replace("\n", " "), page):
        if link.path:
            assert (ROOT / link.path).exists(), link.target
        if link.path and link.anchor:
            assert link.anchor in Document(link.path, Text(read(link.path))).anchors.values()
