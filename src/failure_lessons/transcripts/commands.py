"""Which shell commands are checks, and when two are the same check."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from failure_lessons.transcripts.shell import Step, steps


class Job(StrEnum):
    TEST = "test"
    LINT = "lint"
    TYPES = "types"
    BUILD = "build"
    #: A tool or a stage that is none of these.
    OTHER = "other"


# A package's script, a make target or a script's file is known by its name.
_BY_NAME = (
    r"(?:(?:npm|pnpm|yarn|bun)(?: run(?:-script)?)? |(?:mise|turbo)(?: run)? |deno task "
    r"|(?:make|just|task|rake|poe|gradlew?|mvnw?) (?:clean )?"
    r"|(?:ba)?sh (?:\S*/)?|)(?:run[-_])?(?:{0})(?:[-_:][\w:-]+)?(?:\.sh)?"
)
_PROGRAMS = {
    Job.TYPES: r"mypy|(?:based)?pyright|(?:vue-)?tsc|(?:ty|pyre|flow) check|"
    + _BY_NAME.format("type-?check|types"),
    Job.LINT: r"ruff(?: check| format(?=.* --(?:check|diff)))(?! .*--fix)|flake8|pylint|eslint"
    r"|(?:black|isort|prettier|cargo fmt)(?=.* --check)|stylelint|biome (?:check|lint|ci)|rubocop"
    r"|golangci-lint run|go vet|staticcheck|cargo clippy|shellcheck|pre-commit run|hadolint"
    r"|markdownlint|yamllint|actionlint|lint-imports|" + _BY_NAME.format("lint"),
    Job.TEST: r"py\.?test|unittest|tox|nox|jest|vitest(?: run)?|mocha|ava|rspec|phpunit|bats|ctest"
    r"|(?:go|cargo|dotnet|deno|swift|mix|rails|flutter|dart|bazel|playwright|hatch) test"
    r"|cargo nextest run|cypress run|node(?=.* --test\b)|(?:python[\d.]* )?manage\.py test"
    r"|mvnw? (?:clean )?verify|(?!(?:test|check|ci)(?: |$))" + _BY_NAME.format("tests?|check|e2e"),
    Job.BUILD: r"(?:go|cargo|dotnet|swift|bazel|docker|mkdocs|vite|next|uv|poetry|zig) build"
    r"|cargo check|sphinx-build|webpack|ninja|xcodebuild|cmake(?= --build)|make(?: all)?(?= -|$)"
    r"|mvnw? (?:clean )?(?:package|install)|" + _BY_NAME.format("build|compile"),
}
_SAME_PROGRAM = re.compile(r"^py\.test|(?<=^vitest) run| run(?:-script)?(?= )|^(?:ba)?sh (?:\S*/)?")
_RUNS_NOTHING = frozenset(
    {"--version", "--help", "-h", "--collect-only", "--co", "--list", "-list", "--no-run"}
    | {"--listTests", "--watch", "--dry-run", "--fixtures", "--init"}
    | {"--showConfig", "--show-config", "--print-config", "--listFilesOnly", "--just-print"}
)
#: Flags that choose what is checked, with their value or without one.
_SELECTS = re.compile(
    r"-(?:k|m|t|e|run|-?skip|-(?:deselect|ignore|select|filter|grep|package|test|bin|tests|project"
    r"|testNamePattern|testPathPatterns?|test-name-pattern|exclude|workspace))|-Dtest"
)
_SELECTS_ALONE = frozenset({"--lf", "--last-failed", "--lib", "--doc", "--onlyFailures"})
_SHOWS = re.compile(
    r"-(?:[qvsx]+|r[a-zA-Z]+|-(?:quiet|verbose|silent|no-header|nocapture|pretty|no-colou?r|colou?r"
    r"|tb|output-format|format|reporter|durations|maxfail|capture|disable-warnings|showlocals|))"
)
_TAKES_VALUE = re.compile(
    r"-(?:[cjnoprfW]|count|timeout|tags|-(?:tb|output-format|format|reporter|durations|maxfail"
    r"|color|config(?:-file)?|timeout|cov(?:-report)?|junit-?xml|features|target|rootdir|jobs"
    r"|enable|disable))"
)
_PREPARES = frozenset({"cd", "pushd", "source", ".", "export", "set", "echo", "sleep"})


class Check(NamedTuple):
    #: The program and what it was asked to check. Equal labels are the same check.
    label: str
    program: str
    job: Job
    #: How it was called, less what only shapes its output.
    call: str = ""
    #: The folder that the command changed to first.
    directory: str | None = None
    #: Whether exit code 0 means that this check passed, and any other that it failed.
    zero_is_its: bool = True
    failure_is_its: bool = True
    #: Its output reached the transcript uncut, or cut only at one end.
    unfiltered: bool = True
    shows_the_end: bool = True


@lru_cache(maxsize=1024)
def checks_in(command: str) -> list[Check]:
    found, directory, parts = [], None, steps(command)
    for number, step in enumerate(parts):
        if step.words[:1] == ("cd",) and step.words[1:]:
            directory = step.words[1]
        elif named := _named(step.words):
            job, program, rest = named
            piped = list(_pipe(parts[number:]))
            filters = {word for s in piped for word in s.words[:1]}
            plain = not piped or "pipefail" in command
            later = parts[number + len(piped) :]
            before = (s for s in parts[:number] if s.joint == "&&" and s.words)
            only_prepared = all(s.words[0] in _PREPARES for s in before)
            found.append(
                Check(
                    label=" ".join([program, *_subjects(program, rest)]),
                    program=program,
                    job=job,
                    call=" ".join(_call(step.typed)),
                    directory=directory,
                    zero_is_its=plain and all(s.joint in ("&&", "") for s in later),
                    failure_is_its=plain and not later[0].joint and only_prepared,
                    unfiltered=filters <= {"head", "tail", "tee", "cat"},
                    shows_the_end=filters <= {"tail", "tee", "cat"},
                )
            )
    return found


def is_check(step: Step) -> bool:
    return _named(step.words) is not None


def job_of(name: str) -> Job:
    """The job of a tool or a stage, by its name."""
    words = re.findall(r"[a-z]+", name.lower())
    return next(
        (job for job in Job if any(w.rstrip("s") == job.rstrip("s") for w in words)), Job.OTHER
    )


def _named(words: Sequence[str]) -> tuple[Job, str, Sequence[str]] | None:
    line = " ".join(words)
    if re.match(r"(?:make|just|ninja) (?:.* )?-n\b", line):
        return None
    for job, pattern in _PROGRAMS.items():
        if (named := re.match(f"(?:{pattern})(?= |$)", line)) and _RUNS_NOTHING.isdisjoint(words):
            program = _SAME_PROGRAM.sub("", named[0]) or "pytest"
            return job, program, words[named[0].count(" ") + 1 :]
    return None


def _pipe(parts: Sequence[Step]) -> Iterator[Step]:
    """The steps that the first one is piped through."""
    for step, following in pairwise(parts):
        if step.joint != "|":
            return
        yield following


def _subjects(program: str, words: Sequence[str]) -> list[str]:
    paths, flags, rest = [], [], iter(words)
    for word in rest:
        flag, sign, value = word.partition("=")
        if not word.startswith("-"):
            paths.append(word.removeprefix("./").rstrip("/") if word != "./..." else word)
        elif word in _SELECTS_ALONE:
            flags.append(word)
        elif flag == "--test" and program == "node":
            flags.append(flag)
        elif _SELECTS.fullmatch(flag) or (flag == "-p" and program.startswith(("cargo", "tsc"))):
            flags.append(f"{flag} {value if sign else next(rest, '')}".rstrip())
        elif _TAKES_VALUE.fullmatch(word) and (program, word) != ("go test", "-c"):
            next(rest, None)
    return [*sorted(filter(None, paths)), *sorted(flags)]


def _call(words: Sequence[str]) -> Iterator[str]:
    rest = iter(words)
    for word in rest:
        if not _SHOWS.fullmatch(word.partition("=")[0]):
            yield word
        elif _TAKES_VALUE.fullmatch(word):
            next(rest, None)
