"""What a shell command does to the code that a check sees."""

from __future__ import annotations

import re

from failure_lessons.transcripts.commands import is_check
from failure_lessons.transcripts.shell import steps

_LOOKS = re.compile(
    r"(?:cd|pushd|popd|pwd|ls|ll|tree|cat|bat|head|tail|less|wc|[ef]?grep|rg|ag|fd|diff|which|type"
    r"|echo|printf|sleep|true|test|\[|stat|file|du|df|ps|date|jq|sort|uniq|cut|tr|nl|awk|printenv"
    r"|sed(?!.* -i)|find(?!.* -(?:delete|exec))|tee /tmp/\S+|set|code|open|\w+sum"
    r"|git (?:status|diff|log|show|grep|blame|branch|ls-files|rev-parse|add|commit|fetch|push)"
    r"|(?s:(?:python[\d.]* -c|node -[ep])(?=.*(?:print|console))(?!.*(?:write|open\(|os\.|fs\b)))"
    r"|(?:pip3?|npm) (?:list|ls|show|freeze))(?: |$)"
)


def changes_something(command: str) -> bool:
    """Whether a command may have changed what a check sees. In doubt, it may."""
    return any(
        not is_check(step) and (step.writes or not _LOOKS.match(" ".join(step.words)))
        for step in steps(command)
        if step.words
    )


def stashed(command: str, before: bool) -> tuple[bool, bool]:
    """Whether `git stash` has set the work aside while a command's check runs, and afterwards."""
    during = after = before
    for step in steps(command) if "stash" in command else ():
        if step.words[:2] == ("git", "stash") and step.words[2:3] not in (("list",), ("show",)):
            after = step.words[2:3] not in (("pop",), ("apply",), ("drop",))
        elif is_check(step):
            during = after
    return during, after
