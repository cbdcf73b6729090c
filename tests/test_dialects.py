"""Lessons as people write them. The samples are invented, their expectations model-labelled."""

import json
from pathlib import Path

import pytest

from failure_lessons.lesson.document import Document
from failure_lessons.lesson.text import Text

SAMPLES = Path(__file__).parent / "samples" / "lessons"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text(encoding="utf-8"))


def summarise(name, data):
    return [
        {
            "title": lesson.title,
            "status": lesson.status,
            "confidence": lesson.confidence,
            "rule": lesson.rule,
            "tests": lesson.test_ids,
            "code": lesson.code_paths,
            "missing": lesson.missing,
        }
        for lesson in Document(f"Failure-lessons/{name}", Text.decode(data)).lessons
    ]


@pytest.mark.parametrize("name", EXPECTED)
def test_a_sample_gives_its_expected_lessons(name):
    assert summarise(name, (SAMPLES / name).read_bytes()) == EXPECTED[name]
