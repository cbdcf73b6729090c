"""What a pipeline says of one of its runs."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from failure_lessons.agents.hooks.excerpts import excerpt

_OK = {
    **dict.fromkeys(
        ("success", "successful", "succeeded", "complete", "completed", "pass", "passed"), True
    ),
    **dict.fromkeys(("ok", "done", "true"), True),
    **dict.fromkeys(("failure", "fail", "failed", "error", "timeout", "false"), False),
    **dict.fromkeys(("aborted", "cancelled", "canceled", "interrupted"), False),
}
_UNFINISHED = ("pending", "running", "skipped", "paused", "retrying")
_SECONDS = {"h": 3600, "m": 60, "s": 1, "": 1, "ms": 0.001}
_MAX_ERROR, _MAX_TEXT, _MAX_STAGES = 16_000, 2_000, 500


@dataclass(frozen=True)
class Stage:
    name: str
    #: None if it has not run, or nobody says.
    ok: bool | None
    command: str = ""
    output: str = ""


@dataclass(frozen=True)
class PipelineRun:
    """Its text is redacted, but for the id."""

    id: str = ""
    issue: str = ""
    goal: str = ""
    ok: bool | None = None
    seconds: float | None = None
    stages: tuple[Stage, ...] = ()
    error: str = ""

    @classmethod
    def of(cls, given: Mapping[str, object]) -> PipelineRun:
        return cls(
            str(given.get("run_id") or ""),
            _text(given.get("issue")).removeprefix("#"),
            _text(given.get("goal")),
            _is_ok(given.get("outcome")),
            _seconds(_text(given.get("duration"))),
            tuple(stage for stage in _stages(given.get("stages")) if stage.name)[-_MAX_STAGES:],
            _text(given.get("error"), _MAX_ERROR),
        )

    def as_json(self) -> dict[str, object]:
        return {
            "run_id": _text(self.id),
            "issue": self.issue or None,
            "goal": self.goal or None,
            "outcome": _word(self.ok),
            "duration": self.seconds,
            "stages": [{"name": stage.name, "status": _word(stage.ok)} for stage in self.stages],
            "error": self.error or None,
        }


def _is_ok(status: object) -> bool | None:
    """From a word or an exit code."""
    word = str(status).strip().lower()
    return int(word) == 0 if re.fullmatch(r"-?[0-9]{1,10}", word) else _OK.get(word)


def _word(ok: bool | None) -> str | None:
    return {True: "success", False: "failure", None: None}[ok]


def _text(value: object, limit: int = _MAX_TEXT) -> str:
    if value is None:
        return ""
    lines = value if isinstance(value, list) else [value]
    text = "\n".join(map(str, lines)).encode("utf-8", "replace").decode()
    return excerpt(text, limit).strip()


def _seconds(text: str) -> float | None:
    part = r"([0-9]{1,12}(?:\.[0-9]+)?) ?(ms|[hms]|$) *"
    if not re.fullmatch(f"(?:{part}){{1,4}}", text):
        return None
    return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(part, text))


def _stages(value: object) -> Iterator[Stage]:
    if isinstance(value, str):
        # Names may have spaces. Shipwright's `build:complete test:failed` has no commas.
        for entries in re.split(r"[,\n]", value):
            words = entries.split()
            yield from map(_entry, words if all(re.search("[:=]", w) for w in words) else [entries])
    elif isinstance(value, dict):
        yield from (_stage(name, facts) for name, facts in value.items())
    elif isinstance(value, list):
        for entry in value:
            if isinstance(entry, dict):
                yield _stage(entry.get("name"), entry)
            elif isinstance(entry, str):
                yield _entry(entry)


def _entry(text: str) -> Stage:
    """``test:failed``, or only a name, such as ``test:unit``."""
    name, _, status = text.replace("=", ":").rpartition(":")
    stated = name and (_is_ok(status) is not None or status.strip() in _UNFINISHED)
    return _stage(text[: len(name)], status) if stated else _stage(text, None)


def _stage(name: object, facts: object) -> Stage:
    facts = facts if isinstance(facts, dict) else {"status": facts}
    status = next((facts[key] for key in ("status", "outcome", "ok") if key in facts), None)
    output = _text(facts.get("error") or facts.get("output"), _MAX_ERROR)
    return Stage(_text(name, 200), _is_ok(status), _text(facts.get("command")), output)
