"""Find out whether a run missed something that the checkout has and the scratch copy lacks.

Such a gap may be why a test failed. This module only describes it; `proof/verdict.py` rules on it.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path

from failure_lessons.git.files import StoredFiles
from failure_lessons.runners.contract import Job
from failure_lessons.runners.reads import Reads
from failure_lessons.runners.results import Run
from failure_lessons.scratch.copy import ScratchCopy
from failure_lessons.scratch.ignored_files import is_useless
from failure_lessons.scratch.left_out import LIMITS_IN_WORDS, LeftOut
from failure_lessons.testid import TestId

_QUOTED = re.compile(r"""(?<=["'`])[\w./][^"'`\n\0]{0,250}(?=["'`])""")
_BARE_PATH = re.compile(r"(?<![\w@+./-])[\w@+-]*[./][\w@+./-]*\w")
_LONGEST_MESSAGE = 20_000
# What a failure says when it comes from a difference that is no missing file.
_OTHER_GAPS = {
    r"(?i:path|name) (?:is )?too long|ENAMETOOLONG|SUN_LEN|listen EINVAL|unix .*invalid argument": (
        "the scratch copy's paths are longer than the checkout's; set TMPDIR to a shorter folder"
    ),
    r"No such remote|remote\.origin\.url|remote.{1,4}get-url": (
        "the scratch copy has none of the checkout's git remotes"
    ),
}


@dataclass(frozen=True)
class GapFinder:
    """Compares one scratch copy with the checkout, as far as a run's failures lead."""

    copy: ScratchCopy
    job: Job
    #: Today's files. If the copy lacks one of those, then that is on purpose.
    today: StoredFiles
    reads: Reads
    #: Whether the copy holds today's code, on which a failure is not expected.
    is_today: bool
    #: Returns what is too large for the copy, each with the files that name it.
    left_out: Callable[[], Mapping[LeftOut, set[str]]]

    def missed(self, run: Run) -> list[Path]:
        """Return the user's files and folders that a run looked for in vain."""
        places = set(self._places_read)
        for test, result in run.results.items():
            for failure in result.failures:
                text = f"{failure.message}\n{failure.detail}"[:_LONGEST_MESSAGE]
                places.update(self._places(test, _QUOTED.findall(text) + _BARE_PATH.findall(text)))
        if self.is_today:
            for path in _files_of_failed_tests(run):
                places.update(self._places_named_in(path))
        originals = filter(None, map(self.copy.missing_original, places))
        return sorted(set(filter(self._is_needed, originals)))

    @cached_property
    def _places_read(self) -> list[str]:
        """The reads that led nowhere. The runs of one job share them, and there are many."""
        return list(filter(self.copy.missing_original, self.reads.paths))

    def with_gap(self, run: Run, missed: list[Path]) -> Run:
        """Return a run that says how the copy may have misled it."""
        if self.job.watched and not run.escape:
            # A test that loops over an empty folder passes whatever the code does.
            gap = self._used_but_left_out()
            run = replace(run, escape=gap, copy_gap=gap)
        if not _files_of_failed_tests(run):
            return run
        return replace(run, copy_gap=self._describe(_failure_text(run), missed))

    def _describe(self, failures: str, missed: list[Path]) -> str | None:
        """Return the gap that these failures may come from, as a clause."""
        for each in chain.from_iterable(files.left_out for files in self.copy.carried):
            if re.search(rf"(?<!\w){re.escape(each.words[0])}[/\\'\"]", failures):
                return _too_large(each)
        if self.is_today and (gap := self._used_but_left_out()):
            return gap
        top = self.job.host.top
        for original in missed:
            path = Path(os.path.relpath(original, top)).as_posix()
            if original.is_relative_to(top):
                why = "it is not committed, or is ignored and too large to copy"
                return f"{path} is in the checkout but not in the scratch copy: {why}"
            return f"{path} is outside the checkout, and the scratch copy has no copy of it"
        for sign, gap in _OTHER_GAPS.items():
            if re.search(sign, failures):
                return gap
        return None

    def _places(self, test: str, names: Iterable[str]) -> set[str]:
        """Return where these names may lead: from where the tests run, or from the test's file."""
        starts = {self.job.cwd, (self.job.root / TestId.parse(test).path).parent}
        places = set()
        for name in set(names):
            for start in starts:
                places.add(os.path.normpath(f"{start / name}"))
        return places

    def _places_named_in(self, path: str) -> Iterator[str]:
        """Yield what a test file names, and what the checkout has in the folders among that.

        A test that checks for a file, or lists a folder, fails without saying what it missed.
        """
        source = (self.today.read(path) or b"").decode("utf-8", "replace")
        for place in self._places(path, _QUOTED.findall(source)):
            yield place
            is_own_folder = (self.job.root / path).is_relative_to(place)
            if self.copy.held(place) and not is_own_folder:
                with suppress(OSError):
                    for child in Path(self.copy.relocation.original_of(place)).iterdir():
                        yield str(Path(place, child.name))

    def _is_needed(self, original: Path) -> bool:
        """Return whether the lack of this is an accident: it is no cache, and not reverted."""
        top = self.job.host.top
        if is_useless(original.name):
            return False
        if not original.is_relative_to(top):
            return True
        return not self.today.exists(original.relative_to(top).as_posix())

    def _used_but_left_out(self) -> str | None:
        """Return a clause on something too large for the copy that the tests may have wanted."""
        for each, files in self.left_out().items():
            if each.is_handed_over or any(map(self._may_have_run, files)):
                return _too_large(each)
        return None

    def _may_have_run(self, path: str) -> bool:
        """Return whether the tests may have used a file. Only Python's reads are seen."""
        are_python = all(TestId.parse(test).path.endswith(".py") for test in self.job.tests)
        if not (are_python and self.reads.paths):
            return True
        return path.endswith(".sh") or str(self.copy.root / path) in self._normal_reads

    @cached_property
    def _normal_reads(self) -> set[str]:
        return set(map(os.path.normpath, self.reads.paths))


def _too_large(left_out: LeftOut) -> str:
    return f"{left_out.name} is too large for the scratch copy (over {LIMITS_IN_WORDS} in all)"


def _files_of_failed_tests(run: Run) -> set[str]:
    return {TestId.parse(test).path for test, result in run.results.items() if result.failures}


def _failure_text(run: Run) -> str:
    """Return all that the failures of a run say."""
    lines = []
    for result in run.results.values():
        for failure in result.failures:
            lines += [failure.message, failure.detail]
    return "\n".join(lines)
