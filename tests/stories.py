"""One small project with one real bug, for tests to tell stories about."""

BUGGY = """
    def mean(values):
        return sum(values) / len(values)
"""
FIXED = """
    def mean(values):
        if not values:
            return 0
        return sum(values) / len(values)
"""
OLD_TESTS = """
    from stats import mean


    def test_two():
        assert mean([1, 3]) == 2
"""
GOOD_TESTS = (
    OLD_TESTS
    + """

    def test_empty():
        assert mean([]) == 0
"""
)
VACUOUS_TESTS = GOOD_TESTS.replace("mean([])", "mean([0])")
TESTS = "tests/test_stats.py"
TEST = f"{TESTS}::test_empty"
TITLE = "Averaging an empty list"
ID = "averaging-an-empty-list"
RULE = "When a function divides by a length, handle the empty input first."
TOPIC = "Failure-lessons/stats.md"
INDEX = "Failure-lessons/lessons-index.md"
TEST_MAP = "Failure-lessons/testing-and-verification.md"
PATCH = f"Failure-lessons/defects/{ID}.patch"


def start(repo, files=None):
    usual = {"stats.py": BUGGY, TESTS: OLD_TESTS, ".gitignore": "__pycache__/\n"}
    return repo.commit("Add mean", {**usual, **(files or {})})


def fix(repo, tests=GOOD_TESTS, message="Return 0 for the mean of nothing"):
    return repo.commit(message, {"stats.py": FIXED, TESTS: tests})


def fixed(repo, tests=GOOD_TESTS):
    start(repo)
    return fix(repo, tests)


def learn(repo, *args):
    return repo.lessons("learn", "--title", TITLE, "--rule", RULE, "--json", *args).json


def learned(repo, tests=GOOD_TESTS):
    commit = fixed(repo, tests)
    learn(repo)
    return commit


def lesson(repo):
    (only,) = repo.lessons("list", "--json").json["lessons"]
    return only


SECTIONS = {
    "Context": "The planner.",
    "What happened": "Two boats took one berth.",
    "Observable symptom": "Two names on one row.",
    "Impact": "One ferry circled.",
    "Incorrect assumption": "No two arrivals share a minute.",
    "Root cause": "**Confirmed.** The map was keyed by minute.",
    "Why the architecture allowed it": "Nothing modelled a stay.",
    "Fix": "Stays are intervals.",
    "Verification": "Replayed the morning.",
    "Prevention rule": "When booking a berth, compare whole stays.",
    "Reusable lesson": "Ramps are booked the same way.",
    "Related code": "- `stats.py::mean`",
    "Related tests": f"- `{TESTS}::test_two`",
    "Related lessons": "None.",
    "Status": "Resolved",
}


def written(title="Two boats in one berth", fields="", **changes):
    """A lesson as a person would write it. A keyword replaces a section, or drops it if None."""
    sections = {**SECTIONS, **{name.replace("_", " "): text for name, text in changes.items()}}
    parts = [f"### {name}\n\n{text}".strip() for name, text in sections.items() if text is not None]
    return "\n\n".join(filter(None, [f"## {title}", fields, *parts])) + "\n"


def page(*lessons):
    return "\n".join(["# Harbour\n", *lessons]).encode()


def hook(repo, script, name="pre-commit"):
    file = repo.path / ".git" / "hooks" / name
    file.parent.mkdir(exist_ok=True)
    file.write_text(f"#!/bin/sh\n{script}\n")
    file.chmod(0o755)
    return file


def section(repo, name, lesson_id=ID):
    return repo.lessons("show", lesson_id, "--json").json["sections"][name]
