"""Tell whether two failures are the same failure."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from failure_lessons.proof.outcomes import Failure
from failure_lessons.redact import redact

_PASSING_DETAIL = re.compile(
    r"0x[0-9a-fA-F]{4,}|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|(?<=id=')\d+"
    r"|(?<=<tmp>)[^\s'\"]*|(?<=\.\.\.)[\w.-]*/[^\s'\"]*|(?<=\.\w\w:)\d+|(?<=', line )\d+"
)


@dataclass(frozen=True)
class Signature:
    test: str
    kind: str
    #: None when it differs from run to run, as a message with a random value does.
    message: str | None

    @classmethod
    def of(cls, test: str, failure: Failure) -> Signature:
        first = failure.message.strip().partition("\n")[0][:2000]
        return cls(test, failure.kind, _PASSING_DETAIL.sub("_", redact(first))[:200].strip())

    def among(self, others: Iterable[Signature]) -> bool:
        return any(
            (other.test, other.kind) == (self.test, self.kind)
            and other.message in (None, self.message)
            for other in others
        )

    def without_message(self) -> Signature:
        return Signature(self.test, self.kind, None)
