"""The targets that have no file of their own: they print, unless `--output` gives them one.

A prompt and JSON can hold no marked block. So their files are known by how they start, and what a
person adds to them is found by taking ours away.
"""

from __future__ import annotations

import json
import re
from collections.abc import Sequence

from failure_lessons.exports.exported_file import (
    CandidateFile,
    ExportFileError,
    is_nearest_project,
    read_text,
    writable_path,
)
from failure_lessons.exports.record import RECORD_KEY, ChoiceRecord, is_record
from failure_lessons.exports.rules.block import BlockTarget, has_block, list_items
from failure_lessons.exports.rules.rule_text import (
    RULES_HEADING,
    ItemMeaning,
    enforcement,
    inert,
    is_proven,
    plain_text,
    proven_first,
    public_id,
    rule_line,
    rule_sentence,
)
from failure_lessons.exports.selection import role_of
from failure_lessons.exports.target import ExportRequest, ExportTarget, Rendering
from failure_lessons.links.scope import globs
from failure_lessons.markdown.inline import one_line
from failure_lessons.markdown.text import Text
from failure_lessons.redact import redact
from failure_lessons.store.lesson import Lesson
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.project import Project

_PROMPT = "Follow these rules. Each comes from a past failure in this project."
_PROMPT_START = re.compile(rf"\s*{re.escape(_PROMPT)}")
_PROMPT_RULE = re.compile(r"[-*+] .* Enforced by .*\. \(lesson .+\)")
#: A pattern, not a parser, so that a file of ours is still found once it is no longer valid JSON.
_JSON_START = re.compile(
    r"""
    \s* \{ \s* "rules": \s* \[ \s*
    (?: \]                                      # no rule,
      | \{ \s* "id": .{0,20000}? "proven": )    # or a first rule with our keys
    """,
    re.DOTALL | re.VERBOSE,
)
_LIST_OF_STRINGS = re.compile(r'(?m)^(?P<key>.+: )\[\n(?P<strings>(?: +".*\n)+) +\](?P<comma>,?)')
_PRETTIER_WIDTH = 80


class MarkdownList(BlockTarget):
    """The list of rules, for any Markdown file."""

    name = "markdown"
    summary = "A list, printed."

    def render(self, request: ExportRequest) -> Rendering:
        """Return the list as text, or as a block in the `--output` file."""
        if request.output:
            return super().render(request)
        if not request.lessons:
            return Rendering(text="")
        lines = [rule_line(lesson, "") for lesson in proven_first(request.lessons)]
        return Rendering(text="\n".join([RULES_HEADING, "", *lines, ""]))

    def recognises(self, file: CandidateFile) -> bool:
        """Return whether the file has a block. The targets before this one were asked first."""
        return has_block(file)


class JsonRules(ExportTarget):
    """The rules as data, for a program."""

    name = "json"
    summary = "Data, printed."

    def render(self, request: ExportRequest) -> Rendering:
        """Return the JSON. In a file, the keys that a person added stay, also in each rule."""
        rules = list(map(_rule_data, proven_first(request.lessons)))
        if not request.output:
            return Rendering(text=json.dumps({"rules": rules}, indent=2) + "\n")
        path = writable_path(request.store.project, request.output)
        text = _read_own_file(request.store, path, _JSON_START)
        if not rules and not text.source.strip():
            return Rendering()
        try:
            old_data = json.loads(text.source.strip() or "{}")
        except ValueError as error:
            message = f"{path} is not valid JSON: {error}. Correct it, or delete it."
            raise ExportFileError(path, message) from None

        new_data = {**old_data, "rules": _with_added_keys(rules, old_data.get("rules", ()))}
        new_data.pop(RECORD_KEY, None)
        if record := _needed_record(request):
            new_data[RECORD_KEY] = record.words
        if new_data != old_data:
            source = _LIST_OF_STRINGS.sub(_list_on_one_line, json.dumps(new_data, indent=2))
            text = text.splice(0, len(text.lines), source.split("\n"))
        return Rendering({path: text.encode()})

    def recognises(self, file: CandidateFile) -> bool:
        """Return whether the file starts as ours do."""
        return _JSON_START.match(file.text) is not None

    def record_in(self, file: CandidateFile) -> ChoiceRecord | None:
        """Return the record, which is a key here and not a comment."""
        return ChoiceRecord.in_text(file.text)

    def belongs_to(self, project: Project, file: CandidateFile) -> bool:
        """Return whether a rule in the file comes from one of this project's pages."""
        names_a_page = re.search(rf'"path": *"{re.escape(project.directory)}/', file.text)
        return names_a_page is not None and is_nearest_project(project, file.path)


class RuntimePrompt(ExportTarget):
    """The rules as a part of a prompt. It has no links, as its reader has no repository."""

    name = "runtime"
    summary = "A snippet for a prompt, printed."
    has_links = False

    def render(self, request: ExportRequest) -> Rendering:
        """Return the prompt. In a file, what a person added stays, below the rules."""
        lines = list(map(_prompt_rule, proven_first(request.lessons)))
        if not request.output and not lines:
            return Rendering(text="")
        if not request.output:
            return Rendering(text="\n".join([_PROMPT, *lines, ""]))
        path = writable_path(request.store.project, request.output)
        text = _read_own_file(request.store, path, _PROMPT_START)
        if not lines and not text.source.strip():
            return Rendering()
        if record := _needed_record(request):
            if lines:
                lines.append("")
            lines.append(record.comment)
        return Rendering({path: _prompt_with(text, lines).encode()})

    def recognises(self, file: CandidateFile) -> bool:
        """Return whether the file starts as ours do."""
        return file.text.startswith(_PROMPT)


def _needed_record(request: ExportRequest) -> ChoiceRecord | None:
    """Return the record for a file. One that holds every rule of its project is known by them."""
    record = request.record
    if record and (record.narrows or record.project is not None or not request.lessons):
        return record
    return None


def _read_own_file(store: LessonStore, path: str, start: re.Pattern[str]) -> Text:
    """Return a file that has no marks. Unless it is empty, it must start as ours do."""
    text = read_text(store, path)
    if text.source.strip() and not start.match(text.source):
        message = f"{path} was not written by this export. Give --output another path."
        raise ExportFileError(path, message)
    return text


def _rule_data(lesson: Lesson) -> dict[str, object]:
    return {
        "id": public_id(lesson),
        "title": plain_text(lesson.heading),
        "rule": plain_text(lesson.rule_markdown or ""),
        "proven": is_proven(lesson),
        "path": lesson.path,
        "role": role_of(lesson),
        "globs": list(map(redact, globs(lesson))),
        "tests": list(map(redact, lesson.test_ids)),
    }


def _with_added_keys(
    rules: Sequence[dict[str, object]], old_rules: Sequence[object]
) -> list[dict[str, object]]:
    """Return the rules, each with the other keys that it has in the file."""
    old_by_id = {rule.get("id"): rule for rule in old_rules if isinstance(rule, dict)}
    return [old_by_id.get(rule["id"], {}) | rule for rule in rules]


def _list_on_one_line(found: re.Match[str]) -> str:
    """Return a key and its list on one line if they fit there, as Prettier writes them."""
    strings = " ".join(map(str.strip, found["strings"].splitlines()))
    line = f"{found['key']}[{strings}]{found['comma']}"
    if len(line) > _PRETTIER_WIDTH:
        return found[0]
    return line


def _prompt_rule(lesson: Lesson) -> str:
    return f"- {rule_sentence(lesson)} {enforcement(lesson)} (lesson {inert(public_id(lesson))})"


def _prompt_with(text: Text, lines: Sequence[str]) -> Text:
    """Return a prompt file with `lines` as its rules, unless it already says the same."""
    generated = []
    typed = []
    for item in list_items(text.lines):
        first_line, _, other_lines = item.partition("\n")
        if _PROMPT_RULE.fullmatch(first_line):  # what follows is then no wrapped part of it
            generated.append(first_line)
            typed += other_lines.splitlines()
        elif is_record(item) or _PROMPT_RULE.fullmatch(one_line(item)):
            generated.append(item)
        else:
            typed += item.replace(_PROMPT, "").split("\n")

    old_meanings = [ItemMeaning.of(item, "") for item in generated]
    new_meanings = [ItemMeaning.of(line, "") for line in lines if line]
    if text.source.strip() and old_meanings == new_meanings:
        return text
    parts = [_PROMPT, "\n".join(lines), "\n".join(typed).strip("\n")]
    source = "\n\n".join(filter(None, parts))
    return text.splice(0, len(text.lines), source.split("\n"))
