"""Print which files a command changed, and whether it committed them."""

from __future__ import annotations

from failure_lessons.cli.output import note, say, say_json
from failure_lessons.git.history import abbreviate
from failure_lessons.store.saved import Mode, Saved

REDACTION_NOTE = "A secret or a private detail in your text was replaced by a marker."


def print_saved(
    saved: Saved, as_json: bool, unchanged: str = "Nothing to change.", **more: object
) -> None:
    """Print what was saved, as text or as JSON. `more` adds keys to the JSON."""
    if as_json:
        say_json({**saved.as_json(), **more})
    else:
        print_saved_text(saved, unchanged)


def print_saved_text(saved: Saved, unchanged: str, *, err: bool = False) -> None:
    """Print what was saved, the diff of a dry run, or `unchanged` if there is neither."""
    if not saved.files:
        say(unchanged, err=err)
    elif saved.mode is Mode.DRY_RUN:
        say(saved.diff, err=err)
        note("A dry run: nothing was written.")
    else:
        for line in _summary_lines(saved):
            say(line, err=err)


def _summary_lines(saved: Saved) -> list[str]:
    lines = []
    paths_by_verb = {"Created": saved.created, "Updated": saved.updated, "Removed": saved.removed}
    for verb, paths in paths_by_verb.items():
        for path in paths:
            lines.append(f"{verb} {path}")
    if saved.commit:
        lines.append(f"Committed {abbreviate(saved.commit)} {saved.subject}")
    elif saved.mode is Mode.STAGE:
        lines.append("Staged for your next commit.")
    else:
        lines.append("Not committed.")
    for sentence in saved.left_out:
        lines.append(f"{sentence}.")
    return lines
