"""Follow each check from its first failure to its first pass."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from failure_lessons.transcripts.commands import Check
from failure_lessons.transcripts.episodes import Action, Episode, Run
from failure_lessons.transcripts.speech import Remark, Says
from failure_lessons.transcripts.symptoms import gist

#: A streak that outlasts this many actions and remarks keeps the last of them.
_MAX_STEPS = 2000
_CHANGES = (Says.CORRECTION, Says.TAKEOVER, Says.DECISION, Says.CHANGE)


@dataclass
class Streak:
    check: Check
    #: The folder's name, if it is not the project's own; for a tool, the words in its arguments.
    places: frozenset[str]
    is_tool: bool
    #: Each failure, with how much of the shared record came before it.
    failures: list[tuple[int, Run]] = field(default_factory=list)
    other_pass: str | None = None


class Streaks:
    def __init__(self) -> None:
        self._record: list[Action | Remark] = []
        self._open: dict[str, dict[str, list[Streak]]] = {}

    def __bool__(self) -> bool:
        return bool(self._open)

    def note(self, step: Action | Remark) -> None:
        if self._open:
            self._record.append(step)

    def fail(self, check: Check, places: frozenset[str], run: Run, *, is_tool: bool) -> Streak:
        if not (streak := self._find(check, places)):
            streak = Streak(check, places, is_tool)
            self._open.setdefault(check.program, {}).setdefault(check.label, []).append(streak)
        streak.failures.append((len(self._record), run))
        streak.other_pass = None
        return streak

    def recover(self, check: Check, places: frozenset[str], run: Run) -> Episode | None:
        if streak := self._find(check, places):
            episode = self._close(streak, run)
            return replace(episode, transient=_nothing_changed(episode))
        for label, streaks in self._open.get(check.program, {}).items():
            for other in streaks if _is_wider(check.label, label) else ():
                other.other_pass = check.label
        return None

    def _close(self, streak: Streak, passed: Run) -> Episode:
        episode = self.episode(streak, passed)
        labels = self._open[streak.check.program]
        labels[streak.check.label].remove(streak)
        if not labels[streak.check.label]:
            del labels[streak.check.label]
        if not labels:
            del self._open[streak.check.program]
        if not self._open:
            self._record.clear()
        return episode

    def still_open(self) -> list[Streak]:
        found = [s for labels in self._open.values() for own in labels.values() for s in own]
        return sorted(found, key=lambda streak: streak.failures[0][0])

    def episode(self, streak: Streak, passed: Run | None = None) -> Episode:
        # Without a pass, what follows the last failure may be about anything.
        end = len(self._record) if passed else streak.failures[-1][0]
        course = list(self._course(streak.failures, end))
        other = None if passed else streak.other_pass
        return Episode(streak.check, course, passed, is_tool=streak.is_tool, other_pass=other)

    def _course(
        self, failures: Sequence[tuple[int, Run]], end: int
    ) -> Iterator[Run | Action | Remark]:
        ends = [*(at for at, _ in failures[1:]), end]
        for (start, run), stop in zip(failures, ends, strict=True):
            yield run
            yield from self._record[max(start, end - _MAX_STEPS) : stop]

    def _find(self, check: Check, places: frozenset[str]) -> Streak | None:
        streaks = self._open.get(check.program, {}).get(check.label, ())
        fits = [s for s in streaks if s.places & places or not (s.places and places)]
        return next((s for s in fits if s.places == places), fits[0] if fits else None)


def _is_wider(one: str, other: str) -> bool:
    words = other.split()
    starts = (word.removesuffix("...").removeprefix("./").rstrip("/") for word in one.split())
    return one != other and all(any(w.startswith(start) for w in words) for start in starts)


def _nothing_changed(episode: Episode) -> bool:
    """Since the failure that the episode is about was last seen."""
    failures = episode.failures
    first, last = (
        run.symptom and gist(run.symptom.headline) for run in (failures[0], failures[-1])
    )
    since = failures[-1] if first == last else failures[0]
    start = next(n for n, step in enumerate(episode.course) if step is since)
    assert episode.passed is not None
    return since.call == episode.passed.call and not any(
        isinstance(step, Action) or (isinstance(step, Remark) and step.says in _CHANGES)
        for step in episode.course[start:]
    )
