"""Tell by words alone whether an edit is worth `guard`'s time.

An agent waits for this after every edit, so it reads one cached value and parses nothing. It errs
towards yes: that costs a moment, while a wrong no leaves the mistake to the commit hook.
"""

from __future__ import annotations

import posixpath
import re
import time
from collections.abc import Iterable
from typing import NamedTuple

from failure_lessons import limits
from failure_lessons.agents.hooks.repeats.edits import FileEdit
from failure_lessons.cache import file_stamp
from failure_lessons.store.page_files import PageFiles, PageStamps
from failure_lessons.store.project import Project

_WORD = re.compile(r"\w+")
#: A change can complete a detector's match from so many lines away.
_REACH = 5


class _Wires(NamedTuple):
    """The words of a project's lessons. A line is kept as its words, joined by spaces."""

    #: By the extension of the files that they run on: each detector's words, and whether a match
    #: may be so long that only some of them are near a change.
    detectors: dict[str, set[tuple[tuple[str, ...], bool]]]
    #: The lines that fixes wrote, and those that they only deleted, by their file.
    fixed: dict[str, list[str]]
    broken: dict[str, list[str]]
    #: The files with a fix that words cannot show: it has no lines in a patch, or only moved some.
    watched: set[str]


class Tripwires:
    """The quick test of one project. It is false if no edit can trip it."""

    def __init__(self, project: Project) -> None:
        self.project = project
        # There may be thousands of patches. We and git write each anew, which changes its folder.
        patches = file_stamp(project.top / project.directory / "defects")
        self._inputs = (patches, time.strftime("%Y-%m-%d"))  # Lessons expire.
        self._wires = PageStamps(project).cached("tripwires", self._read_pages, self._inputs)

    def __bool__(self) -> bool:
        return any(self._wires)

    def distance_of(self, edit: FileEdit) -> tuple[bool, bool]:
        """Return a key that sorts the files with a fix first, and then those with a detector."""
        return not self._has_fix(edit.path), not self.bear_on(edit.path)

    def _has_fix(self, path: str) -> bool:
        return path in self._wires.fixed or path in self._wires.watched

    def bear_on(self, path: str) -> bool:
        """Return whether a lesson's fix is in a file, or a detector runs on it."""
        has_detector = posixpath.splitext(path)[1] in self._wires.detectors
        return self._has_fix(path) or (has_detector and ".min." not in posixpath.basename(path))

    def are_tripped_by(self, edit: FileEdit) -> bool:
        """Return whether an edit may bring back a defect, or add a match of a detector."""
        if edit.path.startswith(f"{self.project.directory}/"):
            return False
        is_large = not limits.UNNAMED_CODE.allows(edit.size)
        if is_large and not self.bear_on(edit.path):
            return False
        return self._may_match_detector(edit) or self._may_undo_fix(edit)

    def _may_match_detector(self, edit: FileEdit) -> bool:
        """Return whether the words of a detector stand near a change."""
        _, extension = posixpath.splitext(edit.path)
        for words, may_be_long in self._wires.detectors.get(extension, ()):
            if not all(word in edit.after for word in words):
                continue
            lines = edit.after.split("\n")
            for _, added in edit.changed_lines:
                near = "\n".join(lines[max(added.start - _REACH, 0) : added.stop + _REACH])
                missing = set(words).difference(_WORD.findall(near))
                if not missing or (may_be_long and missing != set(words)):
                    return True
        return False

    def _may_undo_fix(self, edit: FileEdit) -> bool:
        """Return whether a line like one of a fix goes, or a line like one of its bug comes."""
        wires = self._wires
        if edit.path in wires.watched:
            return bool(edit.changed_lines)
        if not wires.fixed:
            return False
        old_lines, new_lines = edit.before.split("\n"), edit.after.split("\n")
        removed: set[str] = set()
        added: set[str] = set()
        for old, new in edit.changed_lines:
            removed.update(map(_words_of, old_lines[old.start : old.stop]))
            added.update(map(_words_of, new_lines[new.start : new.stop]))
        if fix_lines := set(wires.fixed.get(edit.path, ())):
            # A line that still stands as the fix wrote it needs no guessing.
            reworded = fix_lines.difference(map(_words_of, old_lines))
            if fix_lines & removed or _cover_half_of_one(removed, reworded):
                return True
        if _cover_half_of_one(added, wires.broken.get(edit.path, ())):
            return True
        return self._takes_moved_fix(edit.path, removed - added)

    def _takes_moved_fix(self, path: str, removed: set[str]) -> bool:
        """Return whether a line goes that a fix wrote in another file, which no longer has it."""
        _, extension = posixpath.splitext(path)
        telling = {line for line in removed if " " in line}
        for home, lines in self._wires.fixed.items():
            if home == path or not home.endswith(extension) or telling.isdisjoint(lines):
                continue
            try:
                text = (self.project.top / home).read_text("utf-8", "replace")
            except OSError:
                return True
            if telling.intersection(lines).difference(map(_words_of, text.split("\n"))):
                return True
        return False

    def _read_pages(self) -> _Wires:
        pages = PageFiles.on_disk(self.project)
        if not pages.paths:
            return _Wires({}, {}, {}, set())
        return pages.cached_for_all("tripwires", self._lay, self._inputs)

    def _lay(self) -> _Wires:
        """Take the words from the lessons on disk. Only this loads them."""
        from failure_lessons.fixes.patches import read_patch
        from failure_lessons.store.defects import files_in_patch, fixes_of
        from failure_lessons.store.lesson_store import LessonStore
        from failure_lessons.syntax.grammars import extensions_of
        from failure_lessons.syntax.patterns import words_in

        store = LessonStore.on_disk(self.project)
        wires = _Wires({}, {}, {}, set())
        for lesson in store.lessons:
            if lesson.sensitive or not lesson.in_force:
                continue
            for detector in lesson.detectors:
                words = tuple(words_in(detector.pattern))
                may_be_long = "$$$" in detector.pattern or "\n" in detector.pattern
                for extension in extensions_of(detector.language):
                    wires.detectors.setdefault(extension, set()).add((words, may_be_long))
            for fix in fixes_of(self.project, lesson):
                patch = store.files.read(fix.patch_path)
                if patch is None:
                    if fix.commits:
                        wires.watched.update(lesson.code_paths)
                    continue
                files = read_patch(patch)
                wires.watched.update(set(files_in_patch(patch)) - {file.path for file in files})
                for file in files:
                    fixed, broken = [], []
                    for block in file.blocks:
                        fixed += _worded(block.fixed)
                        if not _worded(block.fixed):
                            broken += _worded(block.broken)
                    wires.fixed.setdefault(file.path, []).extend(fixed)
                    wires.broken.setdefault(file.path, []).extend(broken)
                    if _only_moves(file.lines):
                        wires.watched.add(file.path)
        return wires


def _words_of(line: str) -> str:
    return " ".join(_WORD.findall(line))


def _worded(lines: Iterable[bytes]) -> list[str]:
    """Return the words of each line that has any."""
    all_words = [_words_of(line.decode("utf-8", "replace")) for line in lines]
    return list(filter(None, all_words))


def _only_moves(changed_lines: list[bytes]) -> bool:
    """Return whether every line of a patch that has words both goes and comes, unchanged."""
    lines = sorted(line.strip() for line in changed_lines if re.search(rb"\w", line))
    return lines[::2] == lines[1::2]


def _cover_half_of_one(lines: Iterable[str], known_lines: Iterable[str]) -> bool:
    """Return whether the lines together have half the words of one of the known lines."""
    words = set(" ".join(lines).split())
    for known_line in known_lines:
        known = set(known_line.split())
        if 2 * len(words & known) >= len(known):
            return True
    return False
