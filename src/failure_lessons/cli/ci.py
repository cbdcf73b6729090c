"""Results in the forms that CI systems read."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from failure_lessons.cli.output import safe

if TYPE_CHECKING:
    from failure_lessons.api.verify import Verified


def annotation(severity: str, path: str | None, line: int, title: str, message: str) -> str:
    """A GitHub workflow command. Escaped, no text can end it or start another."""

    def data(text: str) -> str:
        return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")

    facts = {**({"file": path, "line": str(line)} if path else {}), "title": title}
    listed = (f"{k}={data(v).replace(':', '%3A').replace(',', '%2C')}" for k, v in facts.items())
    return f"::{severity} {','.join(listed)}::{data(message)}"


def _explanation(verified: Verified) -> list[str]:
    from failure_lessons.cli.verdicts import remarks

    unguarded = (h for h in verified.hunks or () if h.guard == "unguarded")
    return [
        *remarks(verified.result),
        *(f"No linked test guards the hunk at {hunk.path}:{hunk.line}." for hunk in unguarded),
        *filter(None, ["Accepted in the lesson." if verified.accepted else verified.advice]),
    ]


def verdict_annotations(results: Sequence[Verified]) -> Iterator[str]:
    for verified in results:
        if verified.advice:
            lesson, title = verified.lesson, f"{verified.name}: {verified.result.proof}"
            path, line = (lesson.path, lesson.line) if lesson else (None, 0)
            said = "\n".join([title, *_explanation(verified)])
            yield annotation("error" if verified.fails else "warning", path, line, title, said)


def markdown(results: Sequence[Verified]) -> str:
    from failure_lessons.cli.verdicts import HEADER, run_rows, tally
    from failure_lessons.lesson.inline import code, literal
    from failure_lessons.lesson.tables import table_lines

    rows = [
        (literal(v.lesson.title if v.lesson else v.name), str(v.result.proof), code(test), *runs)
        for v in results
        for test, *runs in run_rows(v.result) or [["none", "-", "-", "-"]]
    ]
    lines = ["## Failure lessons", "", tally(results)]
    lines += ["", *table_lines(("Lesson", "Verdict", *HEADER), rows)] if rows else []
    notes = [
        f"- {code(v.name)}: {' '.join(map(literal, _explanation(v)))}"
        for v in results
        if v.advice or v.hunks
    ]
    return "\n".join(lines + (["", *notes] if notes else []))


def junit(results: Sequence[Verified]) -> str:
    from xml.etree import ElementTree as Xml

    def text(value: object) -> str:
        return "".join(c if c.isprintable() or c == "\n" else "\ufffd" for c in safe(value))

    suites = Xml.Element("testsuites")
    suite = Xml.SubElement(suites, "testsuite", name="failure-lessons", tests=str(len(results)))
    for verified in results:
        path = text(verified.lesson.path if verified.lesson else "fix")
        case = Xml.SubElement(suite, "testcase", classname=path, name=text(verified.name))
        if verified.fails or verified.result.verdict != "proven":
            kind = "failure" if verified.fails else "skipped"
            said = Xml.SubElement(case, kind, message=str(verified.result.proof))
            said.text = text("\n".join(_explanation(verified)))
    for name, kind in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(name, str(len(suite.findall(f"testcase/{kind}"))))
    Xml.indent(suites)
    data: bytes = Xml.tostring(suites, encoding="us-ascii", xml_declaration=True)
    return data.decode()
