"""Write the sections of a lesson that come from git. Each sentence restates a commit or a diff."""

from __future__ import annotations

import re
from collections.abc import Sequence

from failure_lessons.authoring.changed_files import FixedFile
from failure_lessons.authoring.evidence import FixEvidence
from failure_lessons.authoring.fix_commits import FailedApproach, FixCommits, explanation
from failure_lessons.authoring.origin_text import describe_origin
from failure_lessons.git.history import Commit
from failure_lessons.markdown.inline import (
    block_quote,
    code,
    fence,
    folded,
    join_as_sentence,
    quoted,
)
from failure_lessons.proof.origin import Origin, UnknownOrigin
from failure_lessons.redact import redact
from failure_lessons.store.lesson import NOT_RECORDED, Section
from failure_lessons.store.pages.reference_edits import bullets

_MAX_LIST_ITEMS = 10
_MAX_TICKETS = 30
_MAX_RELATED_FILES = 20
_MAX_QUOTED_COMMITS = 3
_MAX_QUOTED_LINES = 20
_MAX_QUOTED_WIDTH = 1000
_MAX_REASON_LENGTH = 400
_MAX_DIFF_LINES = 24
_MAX_DIFF_WIDTH = 200
#: Quotations or a diff of more lines than these are folded.
_MAX_OPEN_QUOTES = 20
_MAX_OPEN_DIFF = 12

# What the parts of a commit message look like.
_FENCE_LINE = re.compile(r"(?m)^ *```.*$")
_CODE_LINE = re.compile(r"(?m)^(?: {4}|\t|\s*>>> |\$ )")
_LIST_ITEM = re.compile(r" *(?:[-*]|\d+\.) ")
_BULLET = re.compile(r" *[-*] +")
_HEADING_OR_QUOTE = re.compile(r"#+ |>|[=-]+$")
#: A code span, which may have been wrapped onto the next line.
_WRAPPED_SPAN = re.compile(r"(`+)[^`\n]{1,200}(?:\n[^`\n]{1,200})?\1")


def sections_from_git(evidence: FixEvidence) -> dict[Section, str]:
    """Return the text of Context, What happened, Fix and Related code."""
    return {
        Section.CONTEXT: _context(evidence.files),
        Section.WHAT_HAPPENED: what_happened(evidence.commits, evidence.origin),
        Section.FIX: _fix(evidence),
        Section.CODE: _related_code(evidence.files),
    }


def what_happened(commits: FixCommits, origin: Origin | UnknownOrigin) -> str:
    """Return the text of What happened: the messages, the tickets, the origin and what failed."""
    paragraphs = [_quoted_messages(commits)]
    if commits.tickets:
        tickets = ", ".join(map(quoted, commits.tickets[:_MAX_TICKETS]))
        paragraphs.append(f"Issues and pull requests: {tickets}")
    paragraphs.append(describe_origin(origin))
    if commits.failed_approaches:
        approaches = [_describe_approach(approach) for approach in commits.failed_approaches]
        paragraphs += ["Failed approaches:", _short_list(approaches)]
    return "\n\n".join(paragraphs)


def _quoted_messages(commits: FixCommits) -> str:
    """Quote the messages that explain something. Of long ones, only the opening stands open."""
    to_quote = [commit for commit in commits.steps if explanation(commit)]
    if not to_quote:
        to_quote = list(commits.steps)[-_MAX_QUOTED_COMMITS:]
    first, *others = to_quote[:_MAX_QUOTED_COMMITS]
    if not others and not explanation(first):
        return f'From commit {code(first.short)}: "{quoted(first.subject[:_MAX_QUOTED_WIDTH])}"'
    blocks = _message_blocks(first)
    quotes = [_quote(commit, _message_blocks(commit)) for commit in others]
    whole = "\n\n".join([_quote(first, blocks), *quotes])
    if whole.count("\n") < _MAX_OPEN_QUOTES:
        return whole

    opening, rest = blocks[:2], blocks[2:]  # the subject and the first paragraph
    if rest:
        quotes.insert(0, _quoted_blocks(rest))
    if not quotes:
        return whole
    more = folded("More from the commit messages", "\n\n".join(quotes))
    return f"{_quote(first, opening)}\n\n{more}"


def _context(files: Sequence[FixedFile]) -> str:
    places = []
    for file in files:
        if file.symbols:
            symbols = join_as_sentence([code(symbol) for symbol in file.symbols])
            places.append(f"{symbols} in {code(file.path)}")
        else:
            places.append(code(file.path))
    if not places:
        return NOT_RECORDED
    if len(places) == 1:
        return f"{places[0]}."
    return _short_list(places)


def _related_code(files: Sequence[FixedFile]) -> str:
    references = []
    for file in files[:_MAX_RELATED_FILES]:
        references += file.references
    return bullets(references) or NOT_RECORDED


def _fix(evidence: FixEvidence) -> str:
    steps = [f"{code(commit.short)} {quoted(commit.subject)}" for commit in evidence.commits.steps]
    sizes = []
    for file in evidence.all_files:
        size = f" (+{file.lines_added} -{file.lines_removed})"
        if not (file.lines_added or file.lines_removed):
            size = ""  # it is binary, or too large for its lines to be counted
        sizes.append(code(file.path) + size)
    opening = f"{_short_list(steps)}\n\nIt changes {join_as_sentence(sizes) or 'no source file'}"

    name_files = len(evidence.all_files) > 1
    whole = diff_lines(evidence.diff, name_files=name_files)
    core = diff_lines(evidence.core_diff, name_files=name_files)
    if _fits(whole, _MAX_OPEN_DIFF):
        return f"{opening}:\n\n{_diff_block(whole)}"
    if _fits(core, _MAX_OPEN_DIFF):
        return f"{opening}. An excerpt:\n\n{_diff_block(core)}"
    if _fits(core, _MAX_DIFF_LINES):
        return f"{opening}.\n\n{folded('An excerpt of the diff', _diff_block(core))}"
    return f"{opening}."


def _fits(lines: Sequence[str], most: int) -> bool:
    return 0 < len(lines) <= most and max(map(len, lines)) <= _MAX_DIFF_WIDTH


def _diff_block(lines: Sequence[str]) -> str:
    return fence("\n".join(lines), "diff")


def diff_lines(diff: str, *, name_files: bool = True) -> list[str]:
    """Return the hunks of a diff, without the headers and line numbers that a reader skips.

    The diff has been redacted, so its line counts may be wrong and no patch parser can read it.
    """
    lines = []
    in_hunk = False
    for line in diff.replace("\r\n", "\n").split("\n")[:-1]:
        if line.startswith("diff --git "):
            in_hunk = False
        elif line.startswith("@@ "):
            in_hunk = True
            lines.append(re.sub(r"^@@ .*? @@", "@@", line))
        elif in_hunk and not line.startswith("\\"):  # "\ No newline at end of file"
            lines.append(line)
        elif line.startswith("+++ ") and name_files:
            lines.append(line.replace("+++ b/", "+++ ", 1))
    return lines


def _short_list(items: Sequence[str]) -> str:
    """Return a Markdown list, which ends in "and 3 more" if there are too many items."""
    shown = list(items[:_MAX_LIST_ITEMS])
    if len(items) > len(shown):
        shown.append(f"and {len(items) - len(shown)} more")
    return "\n".join(f"- {item}" for item in shown)


def _describe_approach(approach: FailedApproach) -> str:
    tried, undone_by = approach.tried, approach.undone_by
    sentence = (
        f'"{quoted(tried.subject)}" ({code(tried.short)}) was undone in {code(undone_by.short)}'
    )
    reason = explanation(undone_by)
    # The subject that `git revert` writes only repeats the first commit's.
    if not reason and tried.subject not in undone_by.subject:
        reason = undone_by.subject
    if not reason:
        return f"{sentence}."
    return f"{sentence}: {quoted(reason[:_MAX_REASON_LENGTH])}"


def _message_blocks(commit: Commit) -> list[str]:
    """Return a commit's message as blocks of Markdown, of which the subject is the first."""
    lines = redact(explanation(commit)).split("\n")
    body = "\n".join(line[:_MAX_QUOTED_WIDTH] for line in lines[:_MAX_QUOTED_LINES])
    blocks = [_prose(redact(commit.subject)[:_MAX_QUOTED_WIDTH]), *_markdown_blocks(body)]
    if len(lines) > _MAX_QUOTED_LINES:
        blocks.append("...")
    return blocks


def _quote(commit: Commit, blocks: Sequence[str]) -> str:
    return f"From commit {code(commit.short)}:\n\n{_quoted_blocks(blocks)}"


def _quoted_blocks(blocks: Sequence[str]) -> str:
    return block_quote("\n\n".join(blocks))


def _markdown_blocks(body: str) -> list[str]:
    """Turn a message's body into fenced code and prose."""
    blocks = []
    for position, part in enumerate(_FENCE_LINE.split(body)):
        is_between_fences = position % 2 == 1
        if is_between_fences:
            blocks.append(fence(part.strip("\n")))
            continue
        for piece in part.split("\n\n"):
            paragraph = piece.strip("\n")
            if _CODE_LINE.search(paragraph) and not _LIST_ITEM.match(paragraph):
                blocks.append(fence(paragraph))
            elif paragraph:
                blocks.append(_prose(paragraph))
    return blocks


def _prose(paragraph: str) -> str:
    """Return plain text as Markdown that shows it as it was typed. Only bullets stay markup."""
    lines = []
    for line in _WRAPPED_SPAN.sub(_on_one_line, paragraph).split("\n"):
        if bullet := _BULLET.match(line):
            lines.append("- " + _prose_line(line[bullet.end() :]))
        else:
            lines.append(_prose_line(line))
    return "\n".join(lines)


def _on_one_line(span: re.Match[str]) -> str:
    return span[0].replace("\n", " ")


def _prose_line(line: str) -> str:
    line = quoted(line)
    if _HEADING_OR_QUOTE.match(line):
        return "\\" + line
    return line
