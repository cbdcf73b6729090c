"""Write docs/reference.md from the commands' own help: python scripts/reference.py"""

import inspect
from pathlib import Path

import click

from failure_lessons.cli.main import GROUPS, lessons

FILE = Path(__file__).parent.parent / "docs" / "reference.md"
HEAD = """\
# Command reference

<!-- Written by scripts/reference.py from the commands' help. -->

[Commands](commands.md) has what they share: exit codes, JSON and commits.
"""


def entry(name):
    command = lessons.get_command(None, name)
    context = click.Context(command, info_name=name)
    usage = " ".join(["lessons", name, *command.collect_usage_pieces(context)[1:]])
    parts = [f"### {name}", f"`{usage}`"]
    for text in filter(None, (command.help, command.epilog)):
        for paragraph in inspect.cleandoc(text).split("\n\n"):
            fixed = paragraph.removeprefix("\b\n")
            parts.append(paragraph if fixed == paragraph else f"```text\n{fixed}\n```")
    records = {p: p.get_help_record(context) for p in command.params if isinstance(p, click.Option)}
    cells = [(record[0], option.help or "") for option, record in records.items() if record]
    rows = ["| `{}` | {} |".format(*(text.replace("|", "\\|") for text in row)) for row in cells]
    table = ["\n".join(["| Flag | Meaning |", "|---|---|", *rows])] if rows else []
    return "\n\n".join([*parts, *table])


def reference():
    groups = ("\n\n".join([f"## {title}", *map(entry, names)]) for title, names in GROUPS.items())
    return "\n".join([HEAD, "\n\n".join(groups), ""])


if __name__ == "__main__":
    FILE.write_text(reference(), encoding="utf-8", newline="\n")
