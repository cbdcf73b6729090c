"""Read examples of what should and should not be recalled, and score how they came out.

    [{"task": "parse the tide tables", "expect": "tide-times-utc"},
     {"task": "change the logo", "expect": []}]

The validation suites of lessonweaver, with `skill_id` and `should_load`, are read too.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from failure_lessons.errors import LessonsError
from failure_lessons.names import closest, ids_matching
from failure_lessons.schemas import first_problem

_NEXT_STEP = "Correct the suite and try again."


@dataclass(frozen=True)
class Example:
    """A query, and the lessons that it should or should not recall."""

    id: str
    task: str
    paths: Sequence[str]
    #: The IDs of the lessons that it is about. If it names none, it is about them all.
    lessons: Sequence[str]
    should_load: bool


@dataclass(frozen=True)
class ExampleResult:
    """The IDs that an example recalled."""

    example: Example
    recalled: Sequence[str]

    @property
    def passed(self) -> bool:
        """Whether it recalled what it should, and nothing that it should not."""
        named = set(self.example.lessons)
        if self.example.should_load:
            return named.issubset(self.recalled)
        if named:
            return named.isdisjoint(self.recalled)
        return not self.recalled


@dataclass(frozen=True)
class SuiteReport:
    """The results of all the examples in a suite."""

    results: Sequence[ExampleResult]

    @property
    def failed(self) -> list[ExampleResult]:
        """The results that are not what their examples ask for."""
        return [result for result in self.results if not result.passed]

    @property
    def precision(self) -> float | None:
        """Of the examples whose lesson was recalled, the share that wanted it."""
        unwanted = [result for result in self.failed if not result.example.should_load]
        return self._share_of_hits(len(unwanted))

    @property
    def recall(self) -> float | None:
        """Of the examples that wanted a lesson, the share that got it."""
        missed = [result for result in self.failed if result.example.should_load]
        return self._share_of_hits(len(missed))

    def as_json(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        rows = []
        for result in self.results:
            recalled = list(result.recalled)
            rows.append({"id": result.example.id, "passed": result.passed, "recalled": recalled})
        return {"examples": rows, "precision": self.precision, "recall": self.recall}

    def _share_of_hits(self, mistakes: int) -> float | None:
        hits = sum(result.passed and result.example.should_load for result in self.results)
        if hits + mistakes == 0:
            return None
        return round(hits / (hits + mistakes), 3)


def read_examples(data: bytes, name: str, lesson_ids: Sequence[str]) -> list[Example]:
    """Return the examples in `data`, which is the content of the file `name`."""
    try:
        suite = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise LessonsError(f"{name} is not valid JSON in UTF-8: {error}. {_NEXT_STEP}") from None
    if isinstance(suite, list):
        suite = {"examples": suite}
    if problem := first_problem("suite", suite, _NEXT_STEP):
        raise LessonsError(f"{name}: {problem}")

    examples = []
    for number, fields in enumerate(suite["examples"], 1):
        label = str(fields.get("example_id") or number)
        try:
            examples.append(_read_example(label, fields, suite.get("skill_id"), lesson_ids))
        except LessonsError as error:
            raise LessonsError(f"{name}: example {label} {error}") from None
    return examples


def _read_example(
    label: str, fields: Mapping[str, Any], default_lesson: str | None, lesson_ids: Sequence[str]
) -> Example:
    task = fields.get("task") or ""
    paths = fields.get("paths") or []
    if not (task.strip() or paths):
        raise LessonsError("asks nothing. Give it `task` or `paths`.")
    expected = fields.get("expect", fields.get("expected_skill_id") or default_lesson)
    should_load = fields.get("should_load", expected != [])
    if should_load and not expected:
        raise LessonsError("names no lesson. Give it `expect`, or the suite a `skill_id`.")
    if isinstance(expected, str):
        expected = [expected]
    lessons = [_full_id(name, lesson_ids) for name in expected or []]
    return Example(label, task, paths, lessons, should_load)


def _full_id(name: str, lesson_ids: Sequence[str]) -> str:
    """Return the ID that `name` stands for. A mistyped one would let an example pass for ever."""
    candidates = sorted(set(ids_matching(name.strip(), lesson_ids)))
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        step = f"Did you mean {' or '.join(candidates[:3])}?"
    elif similar := closest(name, lesson_ids):
        step = f"Did you mean {similar}?"
    else:
        step = "See `lessons list`."
    raise LessonsError(f"names `{name}`, but no lesson has that ID. {step}")
