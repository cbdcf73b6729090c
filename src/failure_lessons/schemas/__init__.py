"""The JSON Schemas that ship with the package, and validation against them."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jsonschema import Draft202012Validator, ValidationError


def schema(name: str) -> dict[str, Any]:
    loaded: dict[str, Any] = json.loads((Path(__file__).parent / f"{name}.json").read_bytes())
    return loaded


@cache
def _validator(name: str) -> Draft202012Validator:
    from jsonschema import Draft202012Validator as Validator

    return Validator(schema(name), format_checker=Validator.FORMAT_CHECKER)


def problems(name: str, data: object) -> Iterator[tuple[str, str]]:
    """Where `data` departs from a schema: the dotted key, and what is wrong in a few words."""
    for error in sorted(_validator(name).iter_errors(data), key=lambda error: error.json_path):
        yield ".".join(map(str, error.absolute_path)), _explain(error)


def first_problem(name: str, data: object) -> str | None:
    found = next(problems(name, data), None)
    return found and (f"`{found[0]}` {found[1]}" if found[0] else f"it {found[1]}")


def _explain(error: ValidationError) -> str:
    rules: Any = error.schema
    wanted: Any = error.validator_value
    if error.validator == "additionalProperties" and isinstance(error.instance, dict):
        from difflib import get_close_matches

        known = list(rules["properties"])
        key = next(key for key in error.instance if key not in known)
        close = get_close_matches(key.lower(), known, 1)
        hint = f"did you mean `{close[0]}`?" if close else f"the keys are {', '.join(known)}"
        return f"has the unknown key {json.dumps(key[:60], ensure_ascii=False)} ({hint})"
    if error.validator == "enum":
        return f"must be one of: {', '.join(value for value in wanted if value)}"
    if "title" in rules and error.absolute_path:
        return f"must be {rules['title']}"
    if error.validator == "type":
        return f"must be of type {wanted if isinstance(wanted, str) else ' or '.join(wanted)}"
    return f"is not valid: {' '.join(error.message.split())[:120]}"
