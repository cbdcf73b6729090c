"""The files that one tool call changed, each with its text before and after.

An editing tool says what it replaced, so the text before is known. A shell command does not, and
then the text at HEAD stands in for it.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from failure_lessons.agents.hooks.call import HookCall, is_file
from failure_lessons.transcripts.fields import as_list, record_or_empty, text_at

# It is not compiled here, since most calls never need it.
_FILE_IN_PATCH = r"(?ms)^\*\*\* Update File: ([^\n]+)\n(.*?)(?=^\*\*\* (?:\w+ File:|End Patch)|\Z)"


class FileEdit:
    """What a call did to one file. Both texts have plain line feeds."""

    def __init__(self, call: HookCall, path: str) -> None:
        self._call = call
        #: From the top of the repository.
        self.path = path

    @cached_property
    def size(self) -> int:
        """The size on disk. Look at it before the text."""
        return (self._call.repo.top / self.path).stat().st_size

    @cached_property
    def after(self) -> str:
        """The text on disk."""
        return _as_text((self._call.repo.top / self.path).read_bytes())

    @cached_property
    def before(self) -> str:
        """The text before the call, as far as that is known. A new file's is empty."""
        stated = _stated_text_before(self._call, self)
        if stated is not None:
            return stated
        return _as_text(self._call.repo.git.call("cat-file", "blob", f"HEAD:{self.path}").stdout)

    @cached_property
    def changed_lines(self) -> list[tuple[range, range]]:
        """Each run of lines that differs: its numbers before and after, counted from 0."""
        old, new = self.before.split("\n"), self.after.split("\n")
        start = _common_start(old, new)
        common_end = _common_start(old[start:][::-1], new[start:][::-1])
        removed = range(start, len(old) - common_end)
        added = range(start, len(new) - common_end)
        if not removed and not added:
            return []
        if min(len(removed), len(added)) <= 1:
            return [(removed, added)]
        from failure_lessons.matching import SequenceMatcher

        matcher = SequenceMatcher(old[start : removed.stop], new[start : added.stop])
        runs = []
        for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
            if tag != "equal":
                runs.append((removed[old_start:old_end], added[new_start:new_end]))
        return runs


def may_edit(call: HookCall) -> bool:
    """Return whether a call edited files, or ran a command that may have."""
    if call.tool.edited:
        return True
    if call.tool.result is None:
        return False
    from failure_lessons.transcripts.effects import changes_something

    return changes_something(call.tool.command)


def named_files(call: HookCall) -> list[str]:
    """Return the files in the repository that a call says it edits, as paths from its top."""
    paths = [call.relative(path) for path in call.tool.files]
    return [path for path in paths if not Path(path).is_absolute()]


def edits_of(call: HookCall) -> list[FileEdit]:
    """Return an edit for each file in the repository that the call changed, and did not delete."""
    paths = named_files(call)
    if not call.tool.edited:
        paths += _changed_by_command(call)
    # Whatever else a command changed, besides the files that it names, waits for the next one.
    if not (call.tool.command and call.tool.edited):
        mark_time(call)
    edits = []
    for path in dict.fromkeys(paths):
        file = call.repo.top / path
        if is_file(file) and not file.is_symlink():
            edits.append(FileEdit(call, path))
    return edits


def mark_time(call: HookCall) -> None:
    """Note that whatever has changed until now is not the work of a later command."""
    with suppress(OSError):  # The session has no notes yet.
        _time_mark(call).touch()


def _time_mark(call: HookCall) -> Path:
    from failure_lessons.agents.hooks.notes import SessionNotes

    return SessionNotes.of(call).folder / "edits-seen"


def _changed_by_command(call: HookCall) -> list[str]:
    """Return the uncommitted files that changed since the mark. Without one, those it names."""
    uncommitted = sorted(call.repo.uncommitted())
    try:
        since = _time_mark(call).stat().st_mtime_ns
    except OSError:
        return [path for path in uncommitted if posixpath.basename(path) in call.tool.command]
    changed = []
    for path in uncommitted:
        with suppress(OSError):  # It was deleted.
            stat = (call.repo.top / path).lstat()
            # `mv` and `cp -p` keep the time of the content.
            if max(stat.st_mtime_ns, stat.st_ctime_ns) > since:
                changed.append(path)
    return changed


def _stated_text_before(call: HookCall, edit: FileEdit) -> str | None:
    """Return the text before an edit, if the tool gives it or its replacements can be undone."""
    response = record_or_empty(call.fields.get("tool_response"))
    shown = response.get("returnDisplay")
    if original := text_at(response, "originalFile") or text_at(shown, "originalContent"):
        return _plain(original)
    replacements = list(_replacements(call, edit.path))
    if not replacements:
        return None
    text = edit.after
    for old, new in reversed(replacements):
        if not new or text.count(new) != 1:
            return None
        text = text.replace(new, old)
    return text


def _replacements(call: HookCall, path: str) -> Iterator[tuple[str, str]]:
    """Yield each old text of a file with the new one that took its place, in order."""
    tool_input = record_or_empty(call.fields.get("tool_input"))
    for step in [tool_input, *as_list(tool_input.get("edits"))]:
        if old := text_at(step, "old_string"):
            yield _plain(old), _plain(text_at(step, "new_string"))
    command = text_at(tool_input, "command")
    if call.tool.command or not command:
        return
    for name, hunks in re.findall(_FILE_IN_PATCH, _plain(command)):
        if posixpath.basename(name.strip()) != posixpath.basename(path):
            continue
        for hunk in re.split(r"(?m)^@@.*\n", hunks):
            lines = hunk.removesuffix("\n").split("\n")
            old_lines = [line[1:] for line in lines if line[:1] in " -"]
            new_lines = [line[1:] for line in lines if line[:1] in " +"]
            if old_lines != new_lines:
                yield "\n".join(old_lines), "\n".join(new_lines)


def _common_start(one: list[str], other: list[str]) -> int:
    """Return how many lines two lists start with alike."""
    for number, (line, other_line) in enumerate(zip(one, other, strict=False)):
        if line != other_line:
            return number
    return min(len(one), len(other))


def _as_text(content: bytes) -> str:
    return _plain(content.decode("utf-8", "replace"))


def _plain(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n")
