"""The findings that a base had when it was adopted. They do not block a commit; new ones do."""

from __future__ import annotations

import json
import posixpath
from collections import Counter
from collections.abc import Iterable, Sequence

from failure_lessons.base.store import Base
from failure_lessons.checks.findings import Finding
from failure_lessons.errors import LessonsError
from failure_lessons.lesson.model import FORMAT
from failure_lessons.redact import SECRET, redact


def baseline_path(base: Base) -> str:
    return f"{base.project.directory}/.baseline.json"


def _key(finding: Finding) -> tuple[str, ...]:
    """Free of line numbers, so that a finding is still known when the text above it grows."""
    where = finding.lesson or posixpath.basename(finding.path)
    return where, finding.code, redact(finding.subject)


def encode(findings: Iterable[Finding]) -> bytes:
    keys = sorted(_key(finding) for finding in findings if finding.code != SECRET)
    rows = ",".join(f"\n    {json.dumps(key)}" for key in keys)
    return f'{{\n  "format": {FORMAT},\n  "findings": [{rows}\n  ]\n}}\n'.encode()


def new_findings(base: Base, findings: Sequence[Finding]) -> list[Finding]:
    path = baseline_path(base)
    data = base.files.read(path) if path in base.paths else None
    try:
        known = Counter(map(tuple, json.loads(data)["findings"] if data else ()))
    except (ValueError, LookupError, TypeError):
        raise LessonsError(
            f"{path} is damaged. Restore it, or record it anew with `lessons init --baseline`."
        ) from None
    return _beyond(known, findings)


def added_since(earlier: Iterable[Finding], findings: Sequence[Finding]) -> list[Finding]:
    return _beyond(Counter(map(_key, earlier)), findings)


def _beyond(known: Counter[tuple[str, ...]], findings: Sequence[Finding]) -> list[Finding]:
    fresh = []
    for finding in findings:
        known[key := _key(finding)] -= 1
        if known[key] < 0 or finding.code == SECRET:
            fresh.append(finding)
    return fresh
