"""Look up the anchor of a link, such as `#berths` in `plan.md#berths`, on the page it leads to."""

from __future__ import annotations

import re
from functools import cached_property, partial

from failure_lessons.markdown.links import Link
from failure_lessons.names import closest
from failure_lessons.store.lesson_store import LessonStore, load_page
from failure_lessons.store.page_files import content_digest
from failure_lessons.store.pages.document import Document

#: As in `<a id="berths">`.
_ANCHOR_IN_HTML = re.compile(r"""<\w+ [^<>]{0,200}?\b(?:id|name)=["']([^"']+)""")
#: As in `Berths {#berths}`.
_ANCHOR_IN_BRACES = re.compile(r"\{#([\w-]+)\}")
_PUNCTUATION = re.compile(r"[\W_]")
#: A page with more anchors than this is not searched further for a mistyped one.
_MAX_COMPARISONS = 500


class AnchorLookup:
    """Knows the anchors of the repository's Markdown pages. It reads each page once."""

    def __init__(self, store: LessonStore) -> None:
        self._store = store
        self._anchors_by_path: dict[str, set[str] | None] = {}

    def is_dead(self, link: Link) -> bool:
        """Return whether a link leads to a Markdown page that lacks its anchor."""
        anchor = link.anchor.lower()
        if anchor in ("", "top"):  # browsers know `#top` on every page
            return False
        if (link.path, anchor) in self._lesson_titles:
            return False
        anchors = self._anchors_at(link)
        return anchors is not None and anchor not in anchors

    def certain_match(self, link: Link) -> str | None:
        """Return the anchor that a dead one must mean, if there is no doubt about it."""
        wanted = link.anchor.lower()
        of_lesson_with_that_id = []
        if page := self._store.documents.get(link.path or ""):
            for lesson in page.lessons:
                if lesson.id.lower() == wanted:
                    of_lesson_with_that_id.append(lesson.anchor)

        with_other_punctuation = []
        with_more_words = []
        for anchor in self._anchors_at(link) or ():
            if _PUNCTUATION.sub("", anchor) == _PUNCTUATION.sub("", wanted):
                with_other_punctuation.append(anchor)
            if anchor.startswith(wanted + "-") or anchor.endswith("-" + wanted):
                with_more_words.append(anchor)

        for matches in (of_lesson_with_that_id, with_other_punctuation, with_more_words):
            if len(matches) == 1:
                return matches[0]
        return None

    def suggestion(self, link: Link) -> str | None:
        """Return the anchor that a dead one probably means."""
        if match := self.certain_match(link):
            return match
        anchors = sorted(self._anchors_at(link) or ())
        return closest(link.anchor, anchors[:_MAX_COMPARISONS], cutoff=0.75)

    @cached_property
    def _lesson_titles(self) -> set[tuple[str, str]]:
        """Where most links lead. These are known without parsing a page."""
        return {(lesson.path, lesson.anchor) for lesson in self._store.lessons_as_written}

    def _anchors_at(self, link: Link) -> set[str] | None:
        """Return the anchors of the link's page, or None if it is not Markdown that we can read."""
        if not link.path:
            return None
        if link.path not in self._anchors_by_path:
            self._anchors_by_path[link.path] = self._read_anchors(link.path)
        return self._anchors_by_path[link.path]

    def _read_anchors(self, path: str) -> set[str] | None:
        if path in self._store.documents:
            data = self._store.page_files.contents[path]
        elif path.lower().endswith(".md"):
            data = self._store.files.read(path) or b""
        else:
            return None
        page = load_page(path, data)
        if not isinstance(page, Document):
            return None
        cache = self._store.page_files.cache
        return cache.get("anchors", path, [content_digest(data)], partial(_anchors_on, page))


def _anchors_on(page: Document) -> set[str]:
    """Return the anchors of a page's headings, and those that its authors set themselves."""
    text = "\n".join(page.text.lines)
    in_html = [anchor.lower() for anchor in _ANCHOR_IN_HTML.findall(text)]
    return {*page.anchors.values(), *in_html, *_ANCHOR_IN_BRACES.findall(text)}
