"""Whether a check failed or passed, by what it printed as well as by its exit code."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from failure_lessons.transcripts.commands import Check, Job
from failure_lessons.transcripts.events import Event


@dataclass(frozen=True)
class _Dialect:
    #: The closing lines of a run that failed, and of one that passed.
    failed: str
    passed: str
    #: Lines of a failure whose closing line was cut off. A closing line overrules them.
    failing: str


_DIALECTS = {
    Job.TEST: _Dialect(
        r"[= ]*(?:\d+ \w+, )*[1-9]\d* (?:failed|errors?)\b.* in [\d.]+ ?s|FAILED \((?:fail|err)"
        r"|FAIL(?:$|\t| +\S+ +[\d.]+s| +\S+ \[)|test result: FAILED|Failed! |FAILURES!$"
        r"| *Tests?(?: Files| Suites)?:? .*\b[1-9]\d* failed| *[1-9]\d* (?:failing|failed)$"
        r"|(?:#|\u2139) fail [1-9]|\d+ (?:examples?|tests?|runs?),.* [1-9]\d* (?:failure|error)"
        r"|(?:\[\w+\] )?BUILD FAIL|error: (?:test failed|could not compile)",
        r"[= ]*(?:\d+ \w+, )*[1-9]\d* (?:passed|passing)\b|OK(?: \(.*\))?$|PASS$|Passed! "
        r"|ok +\t\S+\t(?!.*no tests to run)|ok +\S+ +(?:[\d.]+s|\(cached\))$"
        r"|test result: ok\. [1-9]"
        r"| *Tests:? .*\b[1-9]\d* passed|(?:#|\u2139) pass [1-9]| *congratulations :\)"
        r"|[1-9]\d* (?:examples?|tests?|runs?),.* 0 failures|(?:\[\w+\] )?BUILD SUCCESS",
        r"(?:FAILED|ERROR) \S+\.py|\S+::\S+ FAILED|=+ (?:FAILURES|ERRORS) =| *--- FAIL: |E {3}"
        r"| *FAIL:? +\S|not ok \d|test \S+ \.\.\. FAILED|panic: |\S+\.go:\d+:\d+: |error\[E\d+\]"
        r"|ERROR: (?:file or directory not found|not found|usage)|ImportError while loading",
    ),
    Job.LINT: _Dialect(
        r"Found [1-9]\d* errors?(?! in| \(\d+ fixed, 0 remaining)|\u2716 \d+ problems? \([1-9]"
        r"|.*\.{5}Failed$|[1-9]\d* files? would be reformatted|error: could not compile",
        r"All checks passed|0 issues\.|\d+ files? (?:already formatted|would be left unchanged)"
        r"|All matched files use Prettier|[ \t]*Finished `?(?:dev|release)",
        r"\S+:\d+:\d+: (?!warning|note)|[A-Z]{1,4}\d{3,4} \S|[ \t]+\d+:\d+ +error |Would reformat",
    ),
    Job.TYPES: _Dialect(
        r"Found [1-9]\d* errors? in|[1-9]\d* errors?, \d+ warnings?",
        r"Success: no issues|0 errors, \d+ warnings?",
        r"\S+:\d+(?::\d+)?:? (?:- )?error\b|.*\berror TS\d+",
    ),
    Job.BUILD: _Dialect(
        r"(?:\[\w+\] )?(?:BUILD FAIL|Build FAILED)|error: could not compile|Aborted with \d+"
        r"|Failed to compile|error during build|ERROR: failed to (?:solve|build)|ninja: build stop",
        r"(?:\[\w+\] )?(?:BUILD SUCCESS|Build succeeded)|[ \t]*Finished `?(?:dev|release)"
        r"|.*\b(?:[Bb]uilt in \d|[Cc]ompiled successfully|Successfully built|build succeeded)",
        r"error\[E\d+\]|\S+:\d+:\d+: (?!warning|note)|.*\berror TS\d+",
    ),
}
_NOT_STARTED = (
    r".{0,200}(?:command not found|\d: \S+: not found$|: No module named|is not recognized as)"
)
_GAVE_UP = r"make(?:\[\d+\])?: \*\*\* |npm (?:ERR!|error) | ?ELIFECYCLE "
_NOTHING_RAN = (
    r"[= ]*no tests ran|[= ]*(?:\d+ (?:skipped|deselected|warnings?)(?:, )?)+ in "
    r"|No tests? (?:files )?found|.*\[no tests to run\]|running 0 tests|(?:#|\u2139) pass 0"
)
#: These come with a closing line that reads as a pass.
_NO_TESTS = r"Ran 0 tests|testing: warning: no tests to run"
#: A script called `check` or `build` may run any kind of tool.
_SCRIPT = re.compile(r"make|just|mise|task|p?npm|yarn")
_WRONG_DIRECTORY = re.compile(r"cd:.*(?:No such file|can't cd|no such file)")
#: Colours, and the task's name that a task runner puts before each line.
_DECORATION = re.compile(r"(?m)\x1b\[[0-9;]*[A-Za-z]|^\[(?:test|lint|build)[\w:-]*\] ")
#: Ctrl-C and a kill say nothing of the check.
_STOPPED = (130, 137, 143)


def readable(output: str) -> str:
    return _DECORATION.sub("", output).replace("\r\n", "\n")


def results(event: Event, checks: Sequence[Check]) -> Iterator[tuple[Check, bool]]:
    """Each check of a command whose result can be told, with whether it passed."""
    output = readable(event.output)
    ok = event.succeeded
    if event.exit_code in _STOPPED or _WRONG_DIRECTORY.search(output[:500]):
        return
    for check in checks:
        # Two checks of one job in one command print the same words, so a failure is neither's.
        twins = sum(other.job is check.job for other in checks) > 1
        passed = _result(check, output, ok, [other for other in checks if other is not check])
        if passed is not None and not (twins and not (passed and ok and check.zero_is_its)):
            yield check, passed


def _result(check: Check, output: str, ok: bool | None, others: Sequence[Check]) -> bool | None:
    own, alone = _DIALECTS[check.job], not others
    dialects = _DIALECTS.values() if alone and _SCRIPT.match(check.label) else [own]
    trusted = bool(ok) and check.zero_is_its

    def says(*patterns: str) -> bool:
        return any(re.search(f"(?m)^(?:{pattern})", output) for pattern in patterns)

    if (ok is False and check.failure_is_its) or says(*(d.failed for d in dialects)):
        return False
    if alone and not trusted and says(_GAVE_UP):
        return False
    if trusted and check.job is not Job.TEST:
        return True
    if says(own.passed) and not says(_NO_TESTS):
        # Go and Cargo close each package with a line, so a part of their output shows no pass.
        in_parts = check.program in ("go test", "cargo test")
        return True if trusted or not in_parts or check.shows_the_end else None
    if says(*(d.failing for d in dialects)):
        # A compiler's error reads the same whichever check ran into it.
        return None if says(*(_DIALECTS[other.job].failing for other in others)) else False
    if trusted:
        return None if says(_NOTHING_RAN, _NO_TESTS) else True
    if alone and says(_NOT_STARTED) and check.program.split()[0] in output:
        return False
    # A compiler or a linter that has nothing to say has passed.
    silent = alone and ok and check.unfiltered and not output.strip() and check.job is not Job.TEST
    return True if silent else None
