"""A marked block of rules in someone else's file, and the base of the targets that write one.

    <!-- lessons:export start -->

    ## Rules from past failures

    - Compare whole stays. Enforced by no test. [Lesson](Failure-lessons/harbour.md#two-boats)

    <!-- lessons:export end -->

The rest of the file keeps its bytes. What a person types between the marks moves below them.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from failure_lessons.errors import LessonsError
from failure_lessons.exports.exported_file import (
    CandidateFile,
    ExportFileError,
    read_text,
    writable_path,
)
from failure_lessons.exports.record import is_record
from failure_lessons.exports.rules.limits import SizeLimit, exceeded_limit, fit_rules
from failure_lessons.exports.rules.rule_text import (
    BULLET,
    RULES_HEADING,
    ItemMeaning,
    is_rule_line,
    proven_first,
    rule_line,
)
from failure_lessons.exports.target import ExportRequest, ExportTarget, Rendering
from failure_lessons.markdown.blocks import Page, scan
from failure_lessons.markdown.front_matter import find_front_matter
from failure_lessons.markdown.inline import one_line
from failure_lessons.markdown.links import relative_target
from failure_lessons.markdown.marked_block import MarkedBlock
from failure_lessons.markdown.text import Text
from failure_lessons.store.lesson import Lesson
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.pages.document import INDEX

_BLOCK = MarkedBlock("export")
OPENING_MARK = _BLOCK.opening
#: How the last line of a block starts when some rules did not fit.
MORE_RULES = "- More rules than fit here are in the"
#: A blank line, a bullet, a heading, a comment or a conflict marker ends the list item above it.
_ENDS_ITEM = re.compile(r"\s*(?:$|[-*+] |#{1,6} |<!--|[<|=>]{7})")
_CONFLICT_MARKER = re.compile(r"(?:<{7}|\|{7}|={7}|>{7})(?: |$)")


class BlockTarget(ExportTarget):
    """A target that keeps its rules in a marked block, by default in its first usual place."""

    limits: Sequence[SizeLimit] = ()

    def render(self, request: ExportRequest) -> Rendering:
        """Return the file with the rules in its block."""
        file = BlockFile.at(request.store, self.path_for(request))
        if request.is_from_settings and not request.lessons and file.has_only_block():
            return Rendering({file.path: None})
        return fill_block(request, file, request.lessons, self.limits)

    def path_for(self, request: ExportRequest) -> str:
        """Return the request's `--output`, or else the target's usual place."""
        if request.output:
            return request.output
        return request.store.project.folder + self.usual_places[0]

    def recognises(self, file: CandidateFile) -> bool:
        """Return whether the file has a block, with a record that names this target."""
        return has_block(file) and super().recognises(file)


@dataclass(frozen=True)
class BlockFile:
    """A file that has the block, or is to get it. It need not exist."""

    #: With links followed, so that two names of one file share one block.
    path: str
    text: Text

    @classmethod
    def at(cls, store: LessonStore, path: str) -> BlockFile:
        """Read the file that `path` leads to."""
        real_path = writable_path(store.project, path)
        return cls(real_path, read_text(store, real_path))

    @cached_property
    def body_start(self) -> int:
        """The number of the first line after the front matter."""
        return len(find_front_matter(self.text.lines))

    @cached_property
    def page(self) -> Page:
        """The file's Markdown blocks."""
        return scan(self.text.lines, self.body_start)

    @cached_property
    def inside(self) -> range | None:
        """The lines between the marks, or None if there is no block. Broken marks are an error."""
        try:
            _BLOCK.require_whole(self.page, self.path)
        except LessonsError as error:
            raise ExportFileError(self.path, str(error)) from None
        return _BLOCK.find(self.page)

    @cached_property
    def items(self) -> list[str]:
        """What stands between the marks, as `list_items` gives it."""
        if self.inside is None:
            return []
        return list_items(_BLOCK.read(self.page))

    @property
    def rules(self) -> list[str]:
        """The rules in the block."""
        return list(filter(is_rule_line, self.items))

    @property
    def record_comment(self) -> str | None:
        """The comment that says how the rules were chosen, if the block has one."""
        for item in self.items:
            if is_record(item):
                return item
        return None

    @cached_property
    def typed_lines(self) -> list[str]:
        """What a person typed between the marks. A merge's conflict markers are dropped."""
        typed = []
        for item in self.items:
            if not _is_generated(item) and not _CONFLICT_MARKER.match(item):
                typed.append(item)
        text = "\n".join(typed).strip("\n")
        if not text.strip():
            return []
        return text.split("\n")

    def has_only_block(self, start: int = 0) -> bool:
        """Return whether, from line `start` on, nothing in the file is the user's."""
        if self.inside is None or self.typed_lines:
            return False
        above = self.text.lines[start : self.inside.start - 1]
        below = self.text.lines[self.inside.stop + 1 :]
        return not "".join([*above, *below]).strip()

    def holds(self, lines: Sequence[str]) -> bool:
        """Return whether the block says what `lines` say, in any order and any formatting."""
        return self.inside is not None and self._meanings(self.items) == self._meanings(lines)

    def _meanings(self, items: Sequence[str]) -> Counter[ItemMeaning]:
        return Counter(ItemMeaning.of(item, self.path) for item in items if item.strip())

    def with_block(self, lines: Sequence[str]) -> BlockFile:
        """Return the file with `lines` between the marks. No block is added for no lines."""
        if self.inside is None and not lines:
            return self
        if self.inside is None and self.page.unclosed:
            raise ExportFileError(
                self.path,
                f"{self.path} opens a fence or a comment on line {self.page.unclosed[0] + 1} that "
                "never closes, and would hide the rules. Close it.",
            )
        below = []
        if self.typed_lines:
            below = ["", *self.typed_lines]
        return replace(self, text=_BLOCK.replace(self.text, self.page, lines, below))


def has_block(file: CandidateFile) -> bool:
    """Return whether a file has either mark of the block."""
    return _BLOCK.is_marked(file.page)


def fill_block(
    request: ExportRequest,
    file: BlockFile,
    lessons: Sequence[Lesson],
    limits: Sequence[SizeLimit] = (),
    *,
    with_heading: bool = True,
) -> Rendering:
    """Return the file with as many rules as fit, the proven ones first.

    A file that has no block, and gets no rule, is left alone.
    """
    lessons = proven_first(lessons)
    rules = [rule_line(lesson, file.path) for lesson in lessons]
    record_comment = _needed_record_comment(request)
    index_link = relative_target(request.store.standard_path(INDEX), file.path)

    def lines_with(count: int) -> list[str]:
        lines = rules[:count]
        if with_heading and rules:
            lines = [RULES_HEADING, "", *lines]
        if count < len(rules):
            lines.append(f"{MORE_RULES} [index]({index_link}).")
        return below_record(record_comment, lines)

    def file_with(count: int) -> Text:
        return file.with_block(lines_with(count)).text

    fit = fit_rules(file.path, lessons, limits, file_with)
    has_room = fit.count > 0 or not limits or exceeded_limit(file_with(0), limits) is None
    if file.inside is None and not (rules and has_room):
        return Rendering(notes=fit.notes)

    lines = below_record(record_comment, [])
    if has_room:
        lines = lines_with(fit.count)
    notes = list(fit.notes)
    if file.typed_lines:
        notes.append(f"Text of your own between the marks in {file.path} goes below them.")
    if not file.holds(lines):
        file = file.with_block(lines)
    return Rendering({file.path: file.text.encode()}, notes=notes)


def below_record(record_comment: str | None, lines: Sequence[str]) -> list[str]:
    """Return the lines of a block, below the comment that says how they were chosen."""
    if record_comment is None:
        return list(lines)
    if not lines:
        return [record_comment]
    return [record_comment, "", *lines]


def _needed_record_comment(request: ExportRequest) -> str | None:
    """Return the record for a block. One with every rule, in its usual place, needs none."""
    record = request.record
    if record and (record.narrows or record.has_output):
        return record.comment
    return None


def list_items(lines: Sequence[str]) -> list[str]:
    """Return the lines, with each list item joined to the lines that it wraps onto."""
    items: list[str] = []
    for line in lines:
        if items and _continues(items[-1], line):
            items[-1] += "\n" + line
        else:
            items.append(line)
    return items


def _continues(item: str, line: str) -> bool:
    """Return whether `line` is a wrapped part of `item`. What follows a whole rule is not."""
    return bool(BULLET.match(item)) and not _ENDS_ITEM.match(line) and not _is_generated(item)


def _is_generated(item: str) -> bool:
    """Return whether `fill_block` wrote this item."""
    if item.strip() == RULES_HEADING or is_record(item) or is_rule_line(item):
        return True
    after_bullet = one_line(item)[2:]
    return after_bullet.startswith(f"{MORE_RULES[2:]} [index](") and after_bullet.endswith(").")
