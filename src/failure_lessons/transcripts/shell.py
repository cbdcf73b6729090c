"""Take a shell command apart far enough to tell what ran, and whose exit code came back."""

from __future__ import annotations

import re
from typing import NamedTuple

_MAX_LENGTH = 4000
_TOKEN = re.compile(
    r"(?P<joint>&&|\|\||\|&?|[;\n()]|&(?!>))"
    r"|(?P<redirect>(?:\d|&)?(?:>>?|<)(?:&[\d-]| *[^\s;|&)]*))"
    r"""|\#[^\n]*|(?P<word>(?:'[^']*'|"(?:[^"\\]|\\.)*"|\$\([^()]*\)|\\.|[^\s;|&()<>])+)""",
    re.S,
)
_HERE_DOCUMENT = re.compile(r"""(?sm)<<-? *['"]?(\w+)['"]?([^\n]*)\n.*?(?:^\t*\1$|\Z)""")
_QUOTED = re.compile(r"""'([^']*)'|"((?:[^"\\]|\\.)*)\"""", re.S)
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
#: Words that only start another program. After them come their own flags, then that program.
_STARTER = re.compile(
    r"(?:(?:uv|poetry|pipenv|pdm|hatch|rye|pixi|conda|pipx) run|(?:bundle|pnpm|yarn|npm) exec"
    r"|(?:python[\d.]*|py) -m|coverage run|docker[ -]compose (?:exec|run)(?: -\S+)* \S+"
    r"|g?timeout(?: -\S+)* [\d.]+[smh]?|npx|bunx|uvx|time|env|sudo|nice|xvfb-run)(?= )"
)
_STARTER_VALUE = frozenset(
    {"--with", "--extra", "--group", "--python", "--project", "--directory", "--from", "-n", "-u"}
)


class Step(NamedTuple):
    """One simple command."""

    #: All its words, and those from the program on, which is named without its folder.
    typed: tuple[str, ...]
    words: tuple[str, ...]
    #: What joins it to the next step: ``&&``, ``||``, ``|``, ``;``, ``&`` or nothing.
    joint: str
    writes: bool


def steps(command: str) -> list[Step]:
    text = command[:_MAX_LENGTH].replace("\\\n", " ")
    text = _HERE_DOCUMENT.sub(r"\2", text) if "<<" in text else text
    found: list[Step] = []
    words: list[str] = []
    writes = False
    for token in _TOKEN.finditer(text + "\n"):
        if word := token["word"]:
            words.append(_QUOTED.sub(lambda quoted: quoted[1] or quoted[2] or "", word))
        elif redirect := token["redirect"]:
            writes |= ">" in redirect and not re.search(r">&|/dev/null|/tmp/", redirect)
        elif (joint := token["joint"]) and joint not in "()" and words:
            joint = {"\n": ";", "|&": "|"}.get(joint, joint)
            found.append(Step(tuple(words), _from_program(words), joint, writes))
            words, writes = [], False
    if found and found[-1].joint == ";":
        last = found.pop()
        found.append(Step(last.typed, last.words, "", last.writes))
    return found


def _from_program(words: list[str]) -> tuple[str, ...]:
    while words:
        if _ASSIGNMENT.match(words[0]):
            words = words[1:]
            continue
        words = [re.sub(r"(?s).*[/\\](?=.)|\.(?:exe|cmd)$", "", words[0]), *words[1:]]
        if not (starter := _STARTER.match(" ".join(words[:8]))):
            break
        words = words[starter[0].count(" ") + 1 :]
        while words and words[0].startswith("-"):
            words = words[1 + (words[0] in _STARTER_VALUE) :]
    return tuple(words)
