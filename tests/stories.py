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
