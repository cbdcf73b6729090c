"""The command line of `lessons link`."""

from __future__ import annotations

import shlex

import click

from failure_lessons import limits
from failure_lessons.cli import options
from failure_lessons.cli.changes import print_saved
from failure_lessons.cli.completion import lesson_ids
from failure_lessons.cli.detectors import print_linked_detectors, print_proven
from failure_lessons.cli.fix_choice import with_one_fix
from failure_lessons.cli.output import note, say, say_json
from failure_lessons.cli.verdicts import show_result
from failure_lessons.commands.link import LinkRequest, LinkResult, link, suggest_fixes
from failure_lessons.commands.link_detectors import DetectorRequest, link_detectors
from failure_lessons.proof.advice import advice
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode


@click.command("link")
@click.argument("name", metavar="ID", shell_complete=lesson_ids)
@click.option("--fix", metavar="REV|RANGE", help="The commits that fixed the bug.")
@options.names_tests
@click.option("--remove-test", "removed", multiple=True, metavar="ID", help="A test to unlink.")
@click.option(
    "--defect",
    metavar="FILE",
    help="A patch to HEAD that brings the bug back, for a fix that no longer reverts.",
)
@click.option(
    "--detector", multiple=True, metavar="PATTERN", help="An ast-grep pattern for the mistake."
)
@click.option("--remove-detector", multiple=True, metavar="PATTERN", help="A detector to remove.")
@options.in_project
@options.runs_tests
@options.with_save_mode
def command(
    project: Project,
    name: str,
    fix: str | None,
    tests: tuple[str, ...],
    removed: tuple[str, ...],
    defect: str | None,
    detector: tuple[str, ...],
    remove_detector: tuple[str, ...],
    as_json: bool,
    mode: Mode,
) -> None:
    """Connect a lesson to its fix, its tests or a detector, and prove them.

    Use it when a lesson was written by hand, or when its test was replaced. With only an ID, it
    suggests commits that may be the fix.

    A detector is an ast-grep pattern that matches the mistake. `lessons guard` reports new code
    that matches it.

    \b
    Examples:
      lessons link empty-input --fix a1b2c3d
      lessons link empty-input --remove-test test_old --test tests/test_io.py::test_new
      lessons link rounding --detector 'sum(round($X) for $X in $ALL)'
    """
    detectors = DetectorRequest(detector, remove_detector)
    if fix is None and defect is None and not tests and not removed:
        if detectors:
            print_linked_detectors(link_detectors(project, name, detectors, mode), as_json)
            return
        _print_suggestions(project, name, as_json)
        return
    patch = None
    if defect is not None:
        patch = options.read_file(project, defect, limits.DOCUMENT, "Leave out generated files.")

    def link_to(chosen: str | None) -> LinkResult:
        request = LinkRequest(chosen, tests, removed, patch, detectors)
        return link(project, name, request, mode)

    linked = with_one_fix(link_to, fix, f"lessons link {shlex.quote(name)} --fix")
    result = linked.result
    for left_out in linked.left_out:
        note(f"Left out: {left_out}")
    if linked.withheld:
        note(f"The defect patch is not stored: it would hold {linked.withheld}.")
    if not as_json:
        show_result(result, linked.lesson_id)
        if next_step := advice(result, linked.lesson_id):
            say(f"  Next: {next_step}")
        print_proven(linked.detectors)
    print_saved(linked.saved, as_json, verdict=result.verdict, at=result.at, reason=result.reason)


def _print_suggestions(project: Project, name: str, as_json: bool) -> None:
    lesson, suggestions = suggest_fixes(project, name)
    if as_json:
        rows = []
        for suggestion in suggestions:
            commit = suggestion.commit
            rows.append({"fix": commit.oid, "subject": commit.subject, "why": suggestion.why})
        say_json({"suggestions": rows})
        return
    for suggestion in suggestions:
        commit = suggestion.commit
        say(f"{commit.short} {commit.subject}\n  It {suggestion.why}.")
        say(f"  If it is the fix: lessons link {lesson.id} --fix {commit.short}")
    if not suggestions:
        say(f"Nothing that {lesson.id} names points to a commit. Pass --fix REV, or --test ID.")
