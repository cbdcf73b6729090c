"""The places that a link must not name in anything that leaves the lessons' directory."""

from __future__ import annotations

from failure_lessons.base.store import Base


class SensitivePlaces:
    """Every heading of a sensitive lesson, and all of a page that has only such lessons."""

    def __init__(self, base: Base) -> None:
        open_pages = {lesson.path for lesson in base.lessons if not lesson.sensitive}
        self._pages = {lesson.path for lesson in base.lessons} - open_pages
        self._headings: set[tuple[str, str]] = set()
        for lesson in (lesson for lesson in base.lessons if lesson.sensitive):
            lines = range(lesson.layout.start, lesson.layout.end)
            anchors = base.documents[lesson.path].anchors
            own = [lesson.anchor, *(anchors[line] for line in lines if line in anchors)]
            self._headings.update((lesson.path, anchor) for anchor in own)

    def __bool__(self) -> bool:
        return bool(self._headings)

    def __contains__(self, place: object) -> bool:
        """`place` is a link's path and anchor."""
        match place:
            case (str(path), str(anchor)):
                return path in self._pages or (path, anchor.lower()) in self._headings
        return False
