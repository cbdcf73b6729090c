"""Validate data against the JSON Schemas in this folder, and say in plain words what is wrong.

A schema is named by its file: "settings" is `settings.json`. Where a rule has a `title`, such as
"a list of globs", the message says that the value must be that.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from failure_lessons.names import did_you_mean

if TYPE_CHECKING:
    from jsonschema import Draft202012Validator, ValidationError

_LONGEST_KEY = 60
_LONGEST_MESSAGE = 120


class SchemaViolation(NamedTuple):
    """One way in which data departs from a schema."""

    #: The dotted path to the value, such as "examples.0.task". It is empty for the whole.
    key: str
    #: The rest of a sentence about that value, such as "must be a list of paths".
    explanation: str


def schema(name: str) -> dict[str, Any]:
    """Return the schema with this name."""
    file = Path(__file__).parent / f"{name}.json"
    loaded: dict[str, Any] = json.loads(file.read_bytes())
    return loaded


def problems(name: str, data: object) -> Iterator[SchemaViolation]:
    """Yield each way in which `data` departs from the named schema, in the order of the keys."""
    for error in _errors(name, data):
        yield SchemaViolation(_key_of(error), _explain(error))


def first_problem(name: str, data: object, step: str = "Correct it and try again.") -> str | None:
    """Return the first problem and the next step, or None for valid data."""
    for error in _errors(name, data):
        key = _key_of(error)
        if error.validator == "additionalProperties":
            return _explain_unknown_key(error)
        if key:
            return f"`{key}` {_explain(error)}. {step}"
        return f"it {_explain(error)}. {step}"
    return None


def _errors(name: str, data: object) -> list[ValidationError]:
    return sorted(_validator(name).iter_errors(data), key=attrgetter("json_path"))


def _key_of(error: ValidationError) -> str:
    return ".".join(map(str, error.absolute_path))


@cache
def _validator(name: str) -> Draft202012Validator:
    from jsonschema import Draft202012Validator  # slow to import

    return Draft202012Validator(schema(name), format_checker=Draft202012Validator.FORMAT_CHECKER)


def _explain(error: ValidationError) -> str:
    """Return what is wrong with a value, in fewer and plainer words than jsonschema's."""
    rules: Any = error.schema
    expected: Any = error.validator_value
    if error.validator == "enum":
        choices = [choice for choice in expected if choice]
        return f"must be one of: {', '.join(choices)}"
    if "title" in rules and error.absolute_path:
        return f"must be {rules['title']}"
    if error.validator == "type":
        if isinstance(expected, list):
            expected = " or ".join(expected)
        return f"must be of type {expected}"
    one_line = " ".join(error.message.split())
    return f"is not valid: {one_line[:_LONGEST_MESSAGE]}"


def _explain_unknown_key(error: ValidationError) -> str:
    """Name the first unknown key, and suggest the one that was probably meant."""
    rules: Any = error.schema
    given: Any = error.instance
    known = list(rules["properties"])
    unknown = next(key for key in given if key not in known)
    problem = f"unknown key `{unknown[:_LONGEST_KEY]}`"
    if parent := _key_of(error):
        problem += f" in `{parent}`"
    step = did_you_mean(unknown.lower(), known, otherwise=f"The keys are {', '.join(known)}.")
    return f"{problem}. {step}"
