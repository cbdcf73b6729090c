"""The line of a failure's output that names it, and what kind of failure that is."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import StrEnum

from failure_lessons.redact import without_secrets
from failure_lessons.transcripts.commands import Job
from failure_lessons.transcripts.outputs import readable

_WIDTH = 240
_EXCERPT_LINES = 8
_EXCEPTION = r"(?:[\w.]*(?:Error|Exception|Exit|Timeout|Denied)\b)"
#: The first of these to match gives the headline.
_HEADLINES = (
    rf"E +(?P<said>{_EXCEPTION}.*|assert .*|Failed: .*|fixture .*)",
    r"(?:FAILED|ERROR) \S.* - (?P<said>.*)",
    r"Traceback \(most recent call last\):\n(?:[ \t].*\n)+(?P<said>\w.*)",
    r"thread .* panicked at .*:\n(?P<said>.+)",
    # Jest names the test, and says what went wrong below.
    r" *\u25cf (?!Console).*\n\n *expect\(.*\n\n *(?P<said>Expected.*(?:\n+ *Received.*)?)",
    r" *\u25cf (?!Console).*\n\n *(?P<said>\w.*)",
    r".*?(?P<said>(?:undefined reference to|multiple definition of) .*)",
    r"(?P<said>panic: .*|error\[E\d+\]: .*)",
    # A Go test's log lines look like its complaints, but for their words.
    r" +(?P<said>\w+_test\.go:\d+: .*(?i:\b(?:want|expect|got|fail|should|incorrect|error)).*)",
    rf"[ \t]*(?P<said>{_EXCEPTION}(?: \[\w+\])?: .*)",
    r"(?:\S*sh: )?(?:line \d+: |\d+: )?(?P<said>\S+: (?:command )?not found)$",
    r"(?P<said>\S+(?::\d+(?::\d+)?(?::| -)|\(\d+,\d+\):) (?!note|warning).* .*)",
    r"(?P<said>[A-Z]{1,4}\d{3,4} .*)",
    r"[ \t]+\d+:\d+ +error +(?P<said>.*)",
    r"[ \t]*(?P<said>(?:\[?(?:ERROR|FATAL)\b|(?:error|fatal)\b|npm ERR!).*\w.*)",
    r"(?P<said>WARNING\b.*)",
    r"[ \t]*(?P<said>(?:--- FAIL|FAIL|not ok|\u25cf|\u2717|\u2715|\u00d7).*\w.*)",
    r"(?P<said>.*(?i:\b(?:fail|error|denied|refused|not found|cannot|timed out)).*)",
    r"[ \t]*(?P<said>.*\w.*)",
)
_TESTS = re.compile(
    r"(?m)^(?:FAILED|ERROR) (\S+::\S+)|^(\S+::\S+) FAILED|^[ \t]*--- FAIL: (\S+)"
    r"|^test (\S+) \.\.\. FAILED"
    r"|^(?:FAIL|ERROR): (test\w+)|^[ \t]*\u25cf (?!Console|Test suite)(.+)|^[ \t]*FAIL +(\S+ > .+)"
)
#: What differs between two runs of one failure.
_PASSING_DETAIL = re.compile(
    r"0x[0-9a-f]{4,}|(?<=\w):\d+(?::\d+)?\b|\(\d+,\d+\)|\bline \d+|\b[\d.]+ ?m?s\b|/tmp/\S+"
    r"|\b[0-9a-f]{8}-[0-9a-f-]{27}\b|\d{4}-\d\d-\d\dT[\d:.]+z?"
)


class Category(StrEnum):
    INFRASTRUCTURE = "Infrastructure"
    DEPENDENCIES = "Dependencies"
    CONFIGURATION = "Configuration"
    FILES = "File management"
    CODE = "Code quality"
    TESTING = "Testing"
    BUILD = "Build"
    TOOL_USE = "Tool use"
    CONVENTION = "Convention"
    ERROR_HANDLING = "Error handling"


_BY_ERROR = {
    Category.TESTING: r"assert",
    Category.INFRASTRUCTURE: r".*(?:\b50[234]\b|internal server error|too many requests|rate.?limit"
    r"|connection ?(?:refused|reset)|econn(?:refused|reset)|etimedout|\benotfound|no space left"
    r"|name resolution|could not (?:resolve host|connect)|network is unreachable|out of memory"
    r"|service unavailable|gateway time|docker daemon|(?:connect\w*|read|request) timed? ?out)",
    Category.DEPENDENCIES: r"importerror|modulenotfound"
    r"|.*(?:no module named|cannot find (?:module|pack))",
    Category.CONFIGURATION: r".*(?:: (?:command )?not found$|is not recognized as|configuration)",
    Category.FILES: r"filenotfound|.*(?:no such file|enoent)",
    Category.CODE: r"(?:syntax|type|name|indentation|reference)error",
}
_BY_JOB = {
    Job.TEST: Category.TESTING,
    Job.LINT: Category.CODE,
    Job.TYPES: Category.CODE,
    Job.BUILD: Category.BUILD,
}


@dataclass(frozen=True)
class Symptom:
    headline: str
    #: The headline among the lines around it.
    excerpt: str
    #: The tests that the output names as failing.
    tests: tuple[str, ...] = ()

    @classmethod
    def of(cls, output: str, root: str | None = None) -> Symptom | None:
        text = readable(output)
        text = text.replace(root.rstrip("/") + "/", "") if root and len(root) > 1 else text
        matches = (re.search(f"(?m)^{pattern}", text) for pattern in _HEADLINES)
        if not (found := next(filter(None, matches), None)):
            return None
        start, end = found.span("said")
        above = text[:start].split("\n")[-_EXCERPT_LINES // 2 :]
        below = text[end:].split("\n")[: _EXCERPT_LINES // 2]
        # Whole lines are redacted before they are cut: half of a secret is not recognised.
        lines = without_secrets("\n".join(above) + found["said"] + "\n".join(below)).split("\n")
        excerpt = "\n".join(_cut(line) for line in lines if not re.match(r"([=_-])\1{3}", line))
        tests = dict.fromkeys(_cut(without_secrets("".join(t))) for t in _TESTS.findall(text)[:20])
        return cls(
            _cut(without_secrets(" ".join(found["said"].split()))),
            excerpt.strip("\n"),
            tuple(tests),
        )


def gist(headline: str) -> str:
    """What stays the same when a failure happens again."""
    text = " ".join(_PASSING_DETAIL.sub("", headline.lower()).split())
    # One tool prints the exception's name and another does not. A long message tells enough.
    message = re.sub(r"^(?:[\w.]*(?:error|exception)|test failed): ", "", text)
    return message if message.count(" ") >= 3 else text


def says_little(headline: str) -> bool:
    """Whether many unrelated failures would have this same headline."""
    generic = r"fail(?:ed)?\b(?!:)|.*\bexit (?:code|status)|(?:error:? )?(?:exit|task) |\w+\W*$"
    return bool(re.match(rf"(?i)\W*(?:{generic})", headline))


def category(headline: str | None, job: Job) -> Category:
    said = (headline or "").lower()
    by_error = (kind for kind, pattern in _BY_ERROR.items() if re.match(pattern, said))
    return next(by_error, _BY_JOB.get(job, Category.ERROR_HANDLING))


def _cut(line: str) -> str:
    if len(line) <= _WIDTH:
        return line.rstrip()
    # At a space, and not within a redaction marker.
    kept = re.sub(r" \S*$| ?\[redacted[^\]]*$", "", line[:_WIDTH])
    return re.sub(r"\[redacted[^\]]*$", "", kept) + " [...]"
