"""One lesson for one failure, and one ID for one lesson."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator

from failure_lessons.base.store import Base
from failure_lessons.checks.findings import Finding
from failure_lessons.lesson.likeness import likeness, words
from failure_lessons.lesson.model import Lesson, Status

_ALIKE = 0.7
_MAX_COMPARED = 50


def ids(base: Base) -> Iterator[Finding]:
    first: dict[str, Lesson] = {}
    for lesson in base.lessons:
        other = first.setdefault(lesson.id.casefold(), lesson)
        if other is not lesson:
            said = f"{lesson.id} is also the ID of {other.path}:{other.line}; give each its own"
            yield Finding.on(lesson, lesson.line, "duplicate-id", said)


def near(base: Base) -> Iterator[Finding]:
    """Two sets this alike share one of their rarest words, so only those are looked up."""
    lessons = [lesson for lesson in base.lessons if lesson.status is not Status.SUPERSEDED]
    said = [words(f"{lesson.title} {lesson.rule or ''}") for lesson in lessons]
    uses = Counter(word for own in said for word in own)
    holders: dict[str, list[int]] = defaultdict(list)
    for number, (lesson, own) in enumerate(zip(lessons, said, strict=True)):
        rarest = sorted(own, key=lambda w: (uses[w], w))[: int(len(own) * (1 - _ALIKE)) + 1]
        for other in sorted({n for word in rarest for n in holders[word][-_MAX_COMPARED:]}):
            twin = lessons[other]
            if twin.id != lesson.id and likeness(own, said[other]) >= _ALIKE:
                text = f"{lesson.id} says nearly the same as {twin.id}; keep one of them"
                yield Finding.on(lesson, lesson.line, "near-duplicate", text, twin.id)
                break
        for word in rarest:
            holders[word].append(number)
