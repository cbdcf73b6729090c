"""Follow who said what, since a sentence is a correction only after there is work to correct."""

from __future__ import annotations

import re
from collections.abc import Iterator

from failure_lessons.transcripts.effects import changes_something
from failure_lessons.transcripts.events import Event, Kind
from failure_lessons.transcripts.speech import Remark, Says, opening, reaction, remarks

#: These formats record only the calls that the work stands on, and few or none of its edits.
TRACES = ("devboy", "lessonweaver")
_ONLY_A_RETRY = re.compile(
    r"(?i)\bunchanged\b|^\W*(?:re-?try(?:ing)?|re-?run(?:ning)?|attempt|wait(?:ing)?|wanted)\b"
    r"(?!.*\b(?:with|using|after (?!\d))\b)|^\W*(?:try|trying|run|running) (?:it )?again\W*$"
)


class Conversation:
    def __init__(self, format: str) -> None:
        self._says_its_changes = format in TRACES
        self._labels_corrections = format in (*TRACES, "lessons")
        self._begun = self._asked = False
        self.task: str | None = None
        self._seen: dict[tuple[Says, str], Remark] = {}

    @property
    def remarks(self) -> list[Remark]:
        """Each once, where it was first said."""
        return list(self._seen.values())

    def worked(self) -> None:
        self._begun, self._asked = True, False

    def hear(self, event: Event) -> list[Remark]:
        found = list(self._remarks(event))
        for remark in found:
            if remark.says not in (Says.INTENT, Says.CHANGE, Says.RETRACTION):
                self._seen.setdefault((remark.says, remark.text), remark)
        if event.kind is Kind.HUMAN and not self._begun:
            self.task = opening(event.text)
        if event.kind is Kind.AGENT:
            self._begun, self._asked = True, event.text.rstrip().endswith("?")
        return found

    def _remarks(self, event: Event) -> Iterator[Remark]:
        if not event.text.strip():
            return
        if event.kind is Kind.DECISION:
            yield Remark.of(Says.DECISION, event, reason=event.reason)
        elif event.kind is Kind.TAKEOVER:
            if changes_something(event.text):
                yield Remark.of(Says.TAKEOVER, event)
        elif event.kind is Kind.AGENT:
            found = list(remarks(event))
            yield from found
            if self._says_its_changes and not found and not _ONLY_A_RETRY.search(event.text[:300]):
                yield Remark.of(Says.CHANGE, event)
        elif self._begun or event.kind is Kind.CORRECTION:
            refused = event.kind is Kind.CORRECTION
            says = reaction(event.text, asked=self._asked, refused=refused)
            if refused and self._labels_corrections:
                says = Says.CORRECTION
            if says:
                yield Remark.of(says, event)
            # A correction is quoted whole already.
            wanted = (Says.CAUSE,) if says else (Says.CAUSE, Says.DECISION, Says.PATTERN)
            yield from (remark for remark in remarks(event) if remark.says in wanted)
