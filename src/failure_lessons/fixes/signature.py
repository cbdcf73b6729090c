"""The signature of a failure, by which two runs are known to have failed in the same way.

Signatures are stored in defect files. If the way they are made changes, no stored one matches.
"""

from __future__ import annotations

import glob
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from failure_lessons.redact import redact

if TYPE_CHECKING:
    from failure_lessons.runners.results import Failure

# The parts of a message that differ between two runs of the same failure.
_CHANGING_DETAIL = re.compile(
    r"""
      0x[0-9a-fA-F]{4,}                                 # an address
    | \b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b   # a UUID
    | (?<=id=')\d+                                      # the id of a mock
    | (?<=<tmp>)[^\s'"]*                                # a temporary path
    | (?<=\.\.\.)[\w.-]*/[^\s'"]*                       # a path whose start was cut off
    | (?<=\.\w\w:)\d+                                   # a line number, as in a.py:12
    | (?<=',\ line\ )\d+                                # or as in 'a.py', line 12
    """,
    re.VERBOSE,
)
_LONGEST = 200
# Of a message that was cut, this much must agree after the first hidden value.
_ENOUGH = 20
# What redaction leaves of a secret or a home folder. The cut at `_LONGEST` may halve a marker.
_HIDDEN = re.compile(r"\[redacted[^\]]*(?:\]|$)|~(?![\w=~ ])")


@dataclass(frozen=True)
class Signature:
    """Which test failed, with which exception, and the first line of its message."""

    test: str
    kind: str
    #: None when it differs from run to run, as a message with a random value does.
    message: str | None

    @classmethod
    def of(cls, test: str, failure: Failure) -> Signature:
        """Return the signature of one failure of a test."""
        first_line = failure.message.strip().partition("\n")[0][:2000]
        message = _CHANGING_DETAIL.sub("_", redact(first_line))
        return cls(test, failure.kind, message[:_LONGEST].strip())

    def repeats(self, known: Signature) -> bool:
        """Return whether this is the `known` failure. One with no message stands for any."""
        if (known.test, known.kind) != (self.test, self.kind):
            return False
        return known.message is None or _same_message(known.message, self.message or "")

    def among(self, others: Iterable[Signature]) -> bool:
        """Return whether this repeats any of the others."""
        return any(map(self.repeats, others))

    def without_message(self) -> Signature:
        """Return a signature that any failure of this test with this exception repeats."""
        return replace(self, message=None)


def _same_message(first: str, second: str) -> bool:
    """Return whether two messages agree, apart from a private value that only one of them hides.

    What is private depends on the machine, and a stored message may come from another.
    """
    plainer, more_hidden = sorted((first, second), key=_count_hidden)
    plain_parts = _HIDDEN.split(plainer)
    parts = _HIDDEN.split(more_hidden)
    if len(parts) == 1:
        return first == second

    # Markers differ in length from what they hide, so long messages are cut at different places.
    was_cut = max(len(first), len(second)) >= _LONGEST - 1
    if len(parts) == len(plain_parts):
        shorter, longer = sorted(("\0".join(parts), "\0".join(plain_parts)), key=len)
        if was_cut:
            return longer.startswith(shorter)
        return longer == shorter
    if was_cut:
        before, after = parts[:2]
        parts = [before, after[:_ENOUGH], ""]
    return fnmatchcase(plainer, "*".join(map(glob.escape, parts)))


def _count_hidden(message: str) -> int:
    return len(_HIDDEN.findall(message))
