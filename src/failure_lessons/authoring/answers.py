"""The author's answers: the parts of a lesson that take judgement, such as its rule.

They come from flags, commit trailers, the interview, or a JSON file such as this one:

    {"rule": "When averaging, handle the empty case.", "sections": {"Impact": "No report."}}

Each answer is checked and redacted as it comes in, so later steps can store it as it is.
"""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from failure_lessons import limits
from failure_lessons.errors import LessonsError
from failure_lessons.markdown.inline import one_line, plain, slug
from failure_lessons.markdown.text import Text, UnreadableError, how_to_convert, tidy
from failure_lessons.names import did_you_mean
from failure_lessons.redact import redact
from failure_lessons.schemas import first_problem
from failure_lessons.store.lesson import Confidence, Field, Section, Status, is_blank
from failure_lessons.store.pages.rule import read_rule
from failure_lessons.store.pages.titles import is_ticket
from failure_lessons.store.pages.vocabulary import (
    field_named,
    read_confidence,
    read_status,
    section_named,
)

#: The names of the two answers that are neither a section nor a field.
TITLE = "Title"
TOPIC = "Topic"
MAX_TITLE = 200

_NOT_SET_BY_HAND = {
    Field.ID: "a lesson's ID cannot be changed",
    Field.PROOF: "the proof comes from `lessons verify --record`",
    Field.DETECTOR: "a detector is proven and stored by `lessons link ID --detector PATTERN`",
    Field.FIX_COMMIT: "the fix is set by `lessons link ID --fix REV`",
    Field.FURTHER_FIXES: "a further fix is added by `lessons learn REV --update ID`",
}
#: These name a person on purpose, so an address in them is not redacted.
_NAMES_A_PERSON = (Field.OWNER, Field.APPROVER)
_LOOKS_LIKE_A_PATH = re.compile(r"^[/~]|\\|\.\.|:")


@dataclass(frozen=True)
class Answers:
    """What an author has said about one lesson. In `earlier | later`, the later answers win."""

    #: The texts, by the canonical name of a section or a field, or by `TITLE` or `TOPIC`.
    values: Mapping[str, str] = field(default_factory=dict)
    tests: tuple[str, ...] = ()
    #: Where the answers came from, in words such as "commit trailers".
    sources: tuple[str, ...] = ()
    #: Whether a secret or a private detail was taken out.
    redacted: bool = False

    @classmethod
    def given(
        cls, source: str, pairs: Iterable[tuple[str, str | None]], tests: Iterable[str] = ()
    ) -> Answers:
        """Check and redact pairs of a name and a text. A text of None is no answer."""
        values = {}
        redacted = False
        for typed_name, typed_text in pairs:
            if typed_text is None:
                continue
            name = _require_known_name(typed_name)
            text = tidy(typed_text)
            safe_text = text
            if name not in _NAMES_A_PERSON:
                safe_text = redact(text)
            if safe_text != text:
                redacted = True
            values[name] = _checked_text(name, safe_text)
        if not values:
            return cls(tests=tuple(tests))
        return cls(values, tuple(tests), (source,), redacted)

    def __or__(self, later: Answers) -> Answers:
        return Answers(
            values={**self.values, **later.values},
            tests=later.tests or self.tests,
            sources=tuple(dict.fromkeys(self.sources + later.sources)),
            redacted=self.redacted or later.redacted,
        )

    def without(self, names: Collection[str]) -> Answers:
        """Return these answers, less those with the given names."""
        values = dict(self.values)
        for name in names:
            values.pop(name, None)
        return replace(self, values=values)

    def stated(self) -> Answers:
        """Return the answers that are not blank. In a new lesson, a blank one says nothing."""
        return self.without([name for name, text in self.values.items() if not text.strip()])

    def unsigned(self) -> Answers:
        """Return these answers without the record of approval, which only a review may give."""
        return self.without([Field.APPROVER, Field.OVERRIDE])

    @property
    def title(self) -> str | None:
        """The lesson's title."""
        return self.values.get(TITLE)

    @property
    def topic(self) -> str | None:
        """The name of the page that the lesson should go on."""
        return self.values.get(TOPIC)

    @property
    def rule(self) -> str | None:
        """The prevention rule, as plain text."""
        text = self.values.get(Section.RULE, "")
        if is_blank(text):
            return None
        rule = read_rule(text)
        if rule is None:
            return None
        return plain(rule)

    @property
    def confidence(self) -> Confidence | None:
        """How sure the author is of the root cause."""
        return read_confidence(self.values.get(Field.CONFIDENCE, ""))

    @property
    def sections(self) -> dict[Section, str]:
        """The answers that are sections, in a lesson's order."""
        return {section: self.values[section] for section in Section if section in self.values}

    @property
    def fields(self) -> dict[Field, str]:
        """The answers that are fields. The confidence is not one: it opens Root cause."""
        fields = {name: self.values[name] for name in Field if name in self.values}
        fields.pop(Field.CONFIDENCE, None)
        return fields


def canonical_name(typed: str) -> str | None:
    """Return the name that `Answers` uses for a typed one, such as `root-cause`; None if none."""
    name = one_line(typed.replace("_", " ").replace("-", " "))
    if name.capitalize() in (TITLE, TOPIC):
        return name.capitalize()
    part = section_named(name) or field_named(name)
    if part is None:
        return None
    return part.value


def parse_assignments(settings: Iterable[str]) -> list[tuple[str, str]]:
    """Split each value of `--set`, such as ``Impact=No report.``, into a name and a text."""
    pairs = []
    for setting in settings:
        name, equals_sign, text = setting.partition("=")
        if name and not equals_sign:
            raise LessonsError(
                f"`--set {name[:60]}` has no text. Write it as --set 'SECTION=TEXT'."
            )
        pairs.append((name, text))
    return pairs


def from_json(data: bytes, name: str) -> Answers:
    """Read an answers file. `name` is what an error calls it."""
    limits.SETTINGS.require(len(data), name, "Shorten the answers.")
    parsed = parse_json(data, name)
    if problem := first_problem("answers", parsed):
        raise LessonsError(f"{name}: {problem}")
    tests = parsed.pop("tests", ())
    sections = parsed.pop("sections", {})
    pairs = [*sections.items(), *parsed.items()]
    return Answers.given("an answers file", pairs, tests).stated()


def parse_json(data: bytes, name: str) -> Any:
    """Parse JSON that a person wrote. `name` is what an error calls it."""
    try:
        return json.loads(Text.decode(data).source, object_pairs_hook=_object_with_unique_keys)
    except UnreadableError as error:
        raise LessonsError(f"{name} cannot be read: {error}. {how_to_convert(name)}.") from None
    except (ValueError, RecursionError) as error:
        raise LessonsError(
            f"{name} is not valid JSON: {error}. Correct it and try again."
        ) from None


def _object_with_unique_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """Refuse a key with two values, of which `json` would drop the first in silence."""
    members: dict[str, object] = {}
    for key, value in pairs:
        if members.setdefault(key, value) != value:
            raise ValueError(f"the key {json.dumps(key[:60])} is given twice")
    return members


def _require_known_name(typed: str) -> str:
    if name := canonical_name(typed):
        return name
    step = did_you_mean(
        typed.capitalize(),
        [*Section, *Field, TITLE],
        otherwise=f"Use one of: {', '.join(Section)}.",
        cutoff=0.5,
    )
    raise LessonsError(f"`{typed[:60]}` is not a section or a field. {step}")


def _checked_text(name: str, text: str) -> str:
    """Return an answer's text as it is stored, or stop if a lesson could not hold it."""
    if name in _NOT_SET_BY_HAND:
        raise LessonsError(f"`{name}` cannot be set: {_NOT_SET_BY_HAND[Field(name)]}.")
    if name not in list(Section):
        text = one_line(text)
    if not text.strip():
        return ""
    if problem := _problem_with(name, text):
        raise LessonsError(problem)
    return text


def _problem_with(name: str, text: str) -> str | None:
    quoted = f"`{text[:60]}`"
    if name == TITLE and (is_ticket(text) or not slug(text)):
        return f"the title {quoted} does not describe a failure. Say what went wrong."
    if name == TITLE and len(text) > MAX_TITLE:
        return f"the title is over {MAX_TITLE} characters. Shorten it."
    if name == TOPIC and (_LOOKS_LIKE_A_PATH.search(text) or not slug(text)):
        return f"the topic {quoted} is not a name. Give a word, such as `parsing`."
    if name == Section.STATUS and not read_status(text):
        return f"{quoted} is not a clear status. Use one of: {', '.join(Status)}."
    if name == Field.CONFIDENCE and not read_confidence(text):
        return f"{quoted} is not a confidence level. Use one of: {', '.join(Confidence)}."
    if name in (Field.ACCEPTED, Field.EXPIRES):
        return first_problem("lesson", {name: text}, "Give it in that form.")
    return None
