"""Write the lines that make a hook manager run us, fitted to the configuration that is there."""

from __future__ import annotations

import json
import re
import textwrap
from pathlib import Path
from typing import NamedTuple

import yaml

from failure_lessons import limits
from failure_lessons.git.hooks.managers import Manager, Tool
from failure_lessons.git.hooks.shell import HookCommand, Reach, line_count, read_lines


class Snippet(NamedTuple):
    """Lines for the user to add to a file."""

    text: str
    #: The line that they go after. None if they must be merged with what the file has.
    after_line: int | None


def is_configured(manager: Manager, command: HookCommand) -> bool:
    """Tell whether the manager's configuration already runs `guard` for this project."""
    lines = read_lines(manager.config)
    text = "\n".join(line for line in lines if not line.lstrip().startswith("#"))
    if re.search(rf"{re.escape(_name(command))}(?![\w-])", text):
        return True
    return not command.folder and "lessons guard" in text


def snippet_for(manager: Manager, command: HookCommand) -> Snippet:
    """Return what to add to the manager's configuration."""
    shell = command.text(Reach.TEAM)
    if manager.tool in (Tool.PRE_COMMIT, Tool.PREK):
        return _for_pre_commit(manager.config, _name(command), shell)
    if manager.tool is Tool.HUSKY_4:
        return _for_husky_4(manager.config, shell)
    return _for_lefthook(manager.config, _name(command), shell)


def _for_pre_commit(config: Path, name: str, shell: str) -> Snippet:
    hook = {
        "id": name,
        "name": name,
        "entry": "sh -c",
        "args": [shell],
        "language": "system",
        "pass_filenames": False,
        "always_run": True,
        "verbose": True,
        "stages": ["pre-commit"],
    }
    if config.suffix == ".toml":  # prek's own form
        lines = ["[[repos]]", 'repo = "local"', "[[repos.hooks]]"]
        for key, value in hook.items():
            lines.append(f"{key} = {json.dumps(value, ensure_ascii=False)}")
        return Snippet("\n".join(lines), line_count(config))
    return _yaml_snippet(config, ["repos"], [{"repo": "local", "hooks": [hook]}])


def _for_husky_4(config: Path, shell: str) -> Snippet:
    settings: object = {"hooks": {"pre-commit": f"{shell}; YOUR OWN COMMAND, IF ANY"}}
    if config.name == "package.json":
        settings = {"husky": settings}
    return Snippet(json.dumps(settings, indent=2), None)


def _for_lefthook(config: Path, name: str, shell: str) -> Snippet:
    keys = ["pre-commit", "commands"]
    entry = {name: {"run": shell}}
    if config.suffix == ".toml":
        table = f"[{'.'.join(keys)}.{name}]\nrun = {json.dumps(shell, ensure_ascii=False)}"
        return Snippet(table, line_count(config))
    if config.suffix.startswith(".json"):
        return Snippet(json.dumps(_nested(keys, entry), indent=2), None)
    return _yaml_snippet(config, keys, entry)


def _name(command: HookCommand) -> str:
    """Return the name of the project's entry. Two projects need two names."""
    words = re.findall(r"\w+", command.folder, re.ASCII)
    if not command.folder.isascii():
        words.append(command.folder.encode("utf-8", "surrogateescape").hex())
    return "-".join(["lessons-guard", *words])


def _yaml_snippet(config: Path, keys: list[str], value: object) -> Snippet:
    """Return lines that put `value` under these keys, indented like their neighbours."""
    whole = _dump(_nested(keys, value))
    if config.is_file() and not limits.SETTINGS.allows(config.stat().st_size):
        return Snippet(whole, None)
    try:
        # This leaves each alias as one node, however much it stands for.
        node = yaml.compose("\n".join(read_lines(config)), yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError):
        return Snippet(whole, None)
    after_line = line_count(config)
    indent = 0
    missing = list(keys)
    # Go down through the keys that the file already has.
    while isinstance(node, yaml.MappingNode) and not node.flow_style and missing:
        found = [(key, child) for key, child in node.value if key.value == missing[0]]
        if not found:
            break
        key, node = found[0]
        missing.pop(0)
        # A value that starts on its key's line is empty, in brackets or anchored.
        if node.start_mark.line <= key.start_mark.line:
            return Snippet(whole, None)
        after_line = key.start_mark.line + 1
        indent = node.start_mark.column
    if isinstance(node, yaml.CollectionNode) and node.flow_style:
        return Snippet(whole, None)
    return Snippet(textwrap.indent(_dump(_nested(missing, value)), " " * indent), after_line)


def _nested(keys: list[str], value: object) -> object:
    """Return `value` inside one mapping for each key, the first key outermost."""
    for key in reversed(keys):
        value = {key: value}
    return value


def _dump(value: object) -> str:
    """Return YAML in block style, with no command wrapped."""
    return yaml.safe_dump(value, sort_keys=False, width=10_000, allow_unicode=True).rstrip("\n")
