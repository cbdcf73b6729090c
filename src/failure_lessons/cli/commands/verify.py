from __future__ import annotations

import click

from failure_lessons.cli import options
from failure_lessons.cli.output import say_json
from failure_lessons.config.project import Project
from failure_lessons.lesson.model import Verdict
from failure_lessons.proof.bench import open_bench
from failure_lessons.proof.discovery import case_for
from failure_lessons.proof.engine import prove
from failure_lessons.proof.fix import find_fix


@click.command("verify")
@click.option("--fix", metavar="REV", required=True)
@options.names_tests
@options.in_project
@options.runs_tests
def command(project: Project, fix: str, tests: tuple[str, ...], as_json: bool) -> int:
    """Prove that regression tests fail when their fix is taken out."""
    with open_bench(project) as bench:
        result = prove(bench, case_for(bench, find_fix(project, fix), tests))
    say_json({"results": [result.as_json(None)]})
    return int(result.verdict is not Verdict.PROVEN)
