"""Read what each commit of a history says and does, so that it can be grouped with others."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from failure_lessons.fixes.commits import messages
from failure_lessons.fixes.commits.code_lines import adds_import, code_in
from failure_lessons.fixes.commits.edits import CommitEdits, defined_name, measure_edits
from failure_lessons.fixes.commits.messages import Claim
from failure_lessons.git import log
from failure_lessons.git.history import Commit
from failure_lessons.git.log import LogEntry, LogHunk
from failure_lessons.languages.file_kinds import FileKind, is_tooling
from failure_lessons.progress import report_count, report_step
from failure_lessons.store.project import Project

#: The diff of a commit to more files than these is not even read.
_MAX_SOURCE_FILES = 12
_MAX_FILES = 100
#: A line that keeps this share of an older line's words and signs is that line, reworded.
_REWORDED = 0.6
#: A hunk that replaces a block of new lines may take this share of older ones along.
_FEW_OLDER_LINES = 0.2
_TOKEN = re.compile(r"\w+|\S")


@dataclass(frozen=True, eq=False)
class CodeCommit:
    """A commit that changes code or tests."""

    record: LogEntry
    claim: Claim
    edits: CommitEdits
    test_files: Sequence[str] = ()
    #: Whether it leaves the program as it was.
    only_tests: bool = False
    is_release: bool = False
    #: Its hunks that hold code: those of the source, or for a commit of tests alone, of the tests.
    hunks: Sequence[LogHunk] = ()
    #: The earlier commits on its branch whose lines it changes.
    reworks: frozenset[CodeCommit] = frozenset()
    #: Whether it changes nothing but what those commits brought in.
    mends: bool = False

    @property
    def commit(self) -> Commit:
        """Its hash, parents and message."""
        return self.record.commit

    @property
    def code_paths(self) -> set[str]:
        """The files that its hunks are in."""
        return {hunk.path for hunk in self.hunks}

    @property
    def only_extends(self) -> bool:
        """Whether it keeps every token of the lines that it changes."""
        for hunk in self.hunks:
            keeps_tokens = _tokens(hunk.removed) <= _tokens(hunk.added)
            if not keeps_tokens:
                return False
        return True


def read_code_commits(project: Project, records: Sequence[LogEntry]) -> dict[LogEntry, CodeCommit]:
    """Read the diffs, and return the commits that change code or tests, in the order given."""
    kind_of = cache(project.kinds.of)
    commits = {}
    to_read = {}
    for record in records:
        if len(record.commit.parents) != 1:
            continue
        kinds = list(map(kind_of, record.paths))
        is_release = messages.is_release(record.commit)
        if kinds.count(FileKind.SOURCE) > _MAX_SOURCE_FILES or len(kinds) > _MAX_FILES:
            claim = messages.claim_of(record.commit)
            edits = CommitEdits(new_lines=len(kinds))
            commits[record] = CodeCommit(record, claim, edits, is_release=is_release)
        elif is_release or set(kinds) - {FileKind.OTHER} or any(map(_is_build_file, record.paths)):
            to_read[record.commit.oid] = record

    report_step("reading the commits' changes")
    for number, (oid, hunks) in enumerate(log.hunks(project.repo.git, to_read)):
        report_count(number, len(to_read))
        if commit := _code_commit(to_read[oid], hunks, kind_of):
            commits[commit.record] = commit
    in_order = {}
    for record in records:
        if record in commits:
            in_order[record] = commits[record]
    return in_order


def _is_build_file(path: str) -> bool:
    """Return whether a file sets up the build or the dependencies, and not just CI or a linter."""
    return is_tooling(path) and not path.startswith(".")


def _code_commit(
    record: LogEntry, hunks: Sequence[LogHunk], kind_of: Callable[[str], FileKind]
) -> CodeCommit | None:
    """Return what a commit does; None if it changes only comments, layout and the like."""
    edits = measure_edits(hunks, kind_of)
    claim = _claim_of(record.commit, edits)
    only_sets_version = edits.sets_version and not edits.source_lines and claim is not Claim.FIX
    is_release = only_sets_version or messages.is_release(record.commit)
    if is_release:
        claim = Claim.CHORE

    paths: dict[FileKind, list[str]] = defaultdict(list)
    for path in record.paths:
        paths[kind_of(path)].append(path)
    test_files = paths[FileKind.TEST]
    is_change = bool(edits.source_lines) or is_release
    if edits.test_lines and not test_files:  # the tests stand in the source files
        test_files = paths[FileKind.SOURCE]
    elif _changes_more_than_code(paths, hunks, claim):
        is_change = True
    if not is_change and not test_files:
        return None

    code = []
    for hunk in hunks:
        kind = kind_of(hunk.path)
        is_test = kind is FileKind.TEST
        is_wanted = kind is FileKind.SOURCE or (is_test and not is_change)
        if is_wanted and code_in(hunk, is_test=is_test):
            code.append(hunk)
    return CodeCommit(record, claim, edits, test_files, not is_change, is_release, code)


def _claim_of(commit: Commit, edits: CommitEdits) -> Claim:
    """Return a commit's claim. With a new test, "Fix comments" is about the program's comments."""
    claim = messages.claim_of(commit)
    is_tested_change = edits.existing_lines and edits.new_tests
    if claim is Claim.CHORE and is_tested_change and messages.opens_with_fix(commit):
        return Claim.FIX
    if claim is Claim.FIX and edits.is_mostly_new and messages.only_adds(commit):
        return Claim.FEATURE
    return claim


def _changes_more_than_code(
    paths: Mapping[FileKind, Sequence[str]], hunks: Sequence[LogHunk], claim: Claim
) -> bool:
    """Return whether a commit changes the program, although no line of its code differs."""
    source = set(paths[FileKind.SOURCE])
    if claim is Claim.FIX:  # it may be no more than the version of a dependency
        return bool(source) or any(map(_is_build_file, paths[FileKind.OTHER]))
    without_hunks = set(source)
    for hunk in hunks:
        without_hunks.discard(hunk.path)
        is_import = hunk.path in source and adds_import(hunk) and not paths[FileKind.TEST]
        if is_import and claim in (Claim.HINT, Claim.NONE):
            return True
    return bool(without_hunks)  # a file that was moved, or a binary one


def with_origins(project: Project, commits: Sequence[CodeCommit]) -> list[CodeCommit]:
    """Return a branch's commits, oldest first, each with the earlier ones that it reworks."""
    earlier: dict[str, CodeCommit] = {}
    touched: set[str] = set()
    for commit in commits:
        start = commits[0].commit.parents[0]
        authors = {}
        for path in touched & commit.code_paths:
            authors[path] = log.blame(project.repo.git, start, commit.commit.parents[0], path)

        reworks: set[CodeCommit] = set()
        mended = []
        for hunk in commit.hunks:
            origins = _origins_of(hunk, authors.get(hunk.path, []), earlier)
            reworks.update(filter(None, origins))
            if not _only_adds_helper(commit, hunk):
                mended.append(_mends(hunk, origins))
        mends = bool(mended) and all(mended)
        earlier[commit.commit.oid] = replace(commit, reworks=frozenset(reworks), mends=mends)
        touched.update(commit.record.paths)
    return list(earlier.values())


def _origins_of(
    hunk: LogHunk, authors: Sequence[str], earlier: Mapping[str, CodeCommit]
) -> list[CodeCommit | None]:
    """Return the commit that wrote each line that a hunk removes; None for an older line.

    For a hunk that only adds lines, those are the lines on either side of it.
    """
    if hunk.removed:
        oids = authors[hunk.line - 1 : hunk.line - 1 + len(hunk.removed)]
    elif _starts_definition(hunk.added) and not hunk.added[0].startswith((" ", "\t")):
        return []  # where a new function or test is put says nothing of its purpose
    else:
        oids = authors[max(hunk.line - 1, 0) : hunk.line + 1]
    return list(map(earlier.get, oids))


def _only_adds_helper(commit: CodeCommit, hunk: LogHunk) -> bool:
    is_definition = not hunk.removed and any(map(defined_name, hunk.added))
    return is_definition and (commit.claim is Claim.FIX or not commit.edits.changes_public_names)


def _starts_definition(lines: Iterable[str]) -> bool:
    first = next(filter(str.strip, lines), "")
    return defined_name(first) is not None


def _mends(hunk: LogHunk, origins: Sequence[CodeCommit | None]) -> bool:
    """Return whether a hunk changes only what earlier commits of the branch brought in."""
    if not origins or not hunk.removed:
        return bool(origins) and all(origins)
    lost = _tokens(hunk.removed) - _tokens(hunk.added)
    put_back = set(map(str.strip, hunk.added))
    older_lines = 0
    for line, origin in zip(hunk.removed, origins, strict=False):
        if origin is None or _changes_older_code(line, origin, lost, put_back):
            older_lines += 1
    return older_lines <= _FEW_OLDER_LINES * len(origins)


def _changes_older_code(
    line: str, origin: CodeCommit, lost: Counter[str], put_back: set[str]
) -> bool:
    """Return whether an edit to a line that `origin` wrote may be about a bug from before it.

    That is so if the line was just moved or reworded, unless the edit puts the older line back, or
    takes out nothing but the new words.
    """
    older = _older_form(line, origin)
    if older is None or older.strip() in put_back:
        return False
    new_words = _tokens([line]) - _tokens([older])
    lost_here = lost & _tokens([line])
    return not lost_here or not lost_here <= new_words


def _older_form(line: str, origin: CodeCommit) -> str | None:
    """Return the line that a commit moved or reworded to make this one; None if it is new."""
    tokens = _tokens([line])
    for hunk in origin.hunks:
        is_same_place = line in hunk.added
        for older in filter(str.strip, hunk.removed):
            if older.strip() == line.strip():
                return older
            if is_same_place:
                older_tokens = _tokens([older])
                if (older_tokens & tokens).total() >= _REWORDED * older_tokens.total():
                    return older
    return None


def _tokens(lines: Iterable[str]) -> Counter[str]:
    return Counter(_TOKEN.findall(" ".join(lines)))
