"""`lessons guard` on the small project whose lesson was learned."""

import pytest
from stories import (
    BUGGY,
    FIXED,
    GOOD_TESTS,
    ID,
    PATCH,
    RULE,
    TEST,
    TESTS,
    TITLE,
    TOPIC,
    VACUOUS_TESTS,
    page,
    written,
)

RETURNED = ("defect-returned", "error")
RELATED = ("related-code", "warning")


def stage(repo, files):
    repo.write(files)
    repo.git("add", "--all")


def guard(repo, *args):
    reply = repo.lessons("guard", "--json", *args, code=None)
    found = [(finding["code"], finding["severity"]) for finding in reply.json["findings"]]
    assert reply.code == any(severity == "error" for _, severity in found)
    return found


def add_field(repo, field):
    repo.replace(TOPIC, "- **Proof:**", f"- {field}\n- **Proof:**")


def all_but_the_cache(repo):
    files = [file for file in repo.path.rglob("*") if file.is_file()]
    return {file: file.read_bytes() for file in files if file.parent.name != "derived"}


def test_the_applied_patch_is_named_with_its_rule_and_nothing_is_written(learned):
    learned.git("apply", PATCH)
    assert guard(learned) == []
    learned.git("add", "--all")
    files = all_but_the_cache(learned)
    assert learned.lessons("guard", code=1).out == (
        f'stats.py:2: defect-returned this brings back the defect of "{TITLE}" ({ID}). '
        f"Rule: {RULE} If that is intended, run `lessons quarantine {ID} --reason WHY`, "
        f"or add `- **Accepted:** defect-returned: WHY` to the lesson in {TOPIC}.\n"
    )
    annotated = learned.lessons("guard", "--format", "github", code=1).out
    assert annotated.startswith("::error file=stats.py,line=2,title=defect-returned::this brings")
    assert all_but_the_cache(learned) == files


def test_a_squash_is_quiet_and_its_revert_is_caught_though_it_deletes_the_lesson(learned):
    learned.git("reset", "-q", "--soft", "HEAD~2")
    assert guard(learned) == []
    learned.commit("Fix, with its lesson")
    learned.git("revert", "--no-commit", "HEAD")
    assert guard(learned) == [RETURNED, ("test-deleted", "error")]


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        ("**Quarantined:** callers want the error", []),
        ("**Expires:** 2001-01-01", []),
        ("**Accepted:** defect-returned: callers want the error", [("defect-returned", "warning")]),
        ("**Owner:** Ada", [RETURNED]),
    ],
)
def test_the_change_can_say_that_it_is_intended(learned, field, expected):
    add_field(learned, field)
    stage(learned, {"stats.py": BUGGY})
    assert guard(learned) == expected


def test_the_project_can_weigh_a_finding(learned):
    stage(learned, {"stats.py": BUGGY, ".lessons.toml": '[severity]\ndefect-returned = "off"\n'})
    assert guard(learned) == [RELATED]


def test_without_a_patch_the_fix_commit_serves(learned):
    learned.commit("Lose the patch", {PATCH: None})
    stage(learned, {"stats.py": BUGGY})
    assert guard(learned) == [RETURNED]


def test_the_fix_commit_serves_a_lesson_that_links_no_code(repo):
    repo.commit("Start", {"stats.py": BUGGY})
    fix = repo.commit("Fix it", {"stats.py": FIXED})
    field = f"- **Fix commit:** `{fix}`"
    lesson = written("Bug", field, Related_code="None.", Related_tests="None.")
    repo.commit("Learn", {"Failure-lessons/all.md": page(lesson)})
    stage(repo, {"stats.py": BUGGY})
    assert guard(repo) == [RETURNED]


def test_a_shallow_clone_follows_a_file_that_drifted_and_was_renamed(learned):
    drifted = FIXED.replace("(values):", "(values, digits=2):")
    learned.commit("Move on", {"stats.py": None, "maths.py": drifted})
    clone = learned.clone("shallow", "--depth=1")
    clone.replace("maths.py", "    if not values:\n        return 0\n", "")
    stage(clone, {})
    assert clone.lessons("guard", code=1).out.startswith("maths.py:2: defect-returned")


def test_a_defect_that_was_already_back_is_not_this_changes_doing(learned):
    learned.commit("Break it", {"stats.py": BUGGY})
    stage(learned, {"stats.py": BUGGY.replace("sum(", "fsum(")})
    assert learned.lessons("guard").out == (
        f'stats.py:2: related-code this touches `mean`, code of "{TITLE}" ({ID}). '
        f"Rule: {RULE} (warning)\n"
    )


def test_only_the_linked_symbol_is_related_unless_the_lesson_gives_globs(learned):
    stage(learned, {"stats.py": FIXED + "\n    def other():\n        return 1\n"})
    assert guard(learned) == []
    add_field(learned, "**Applies to:** `lib/**/*.c`")
    learned.commit("Widen it")
    stage(learned, {"lib/a/b.c": "int x;\n", "lib/a/c.c": "int y;\n"})
    assert guard(learned) == [RELATED]


def test_few_rules_are_printed_at_a_time(repo):
    lessons = page(*(written(f"Lesson number {n}") for n in range(7)))
    repo.commit("Start", {"stats.py": FIXED, "Failure-lessons/all.md": lessons})
    stage(repo, {"stats.py": BUGGY})
    reply = repo.lessons("guard")
    assert (reply.out.count("related-code"), reply.err[:14]) == (5, "2 more lessons")


SKIPPED = GOOD_TESTS.replace("def test_empty", "@pytest.mark.skip\n    def test_empty")


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({TESTS: None}, f"test-deleted this deletes `{TEST}`"),
        ({TESTS: GOOD_TESTS.replace("test_empty", "_test_empty")}, "test-deleted"),
        ({TESTS: GOOD_TESTS.replace("test_empty", "test_nothing")}, ""),
        ({TESTS: None, "tests/test_all.py": GOOD_TESTS + "\n    X = 1\n" * 50}, ""),
        ({TESTS: SKIPPED}, f"{TESTS}:8: test-skipped this skips `{TEST}` with `pytest.mark.skip`"),
        (
            {TESTS: SKIPPED.replace("skip", "skipif(WINDOWS)")},
            "lesson in Failure-lessons/stats.md. (warning)",
        ),
        ({TESTS: "# def test_empty():\n#     assert mean([]) == 0\n"}, "this comments out"),
        ({TESTS: VACUOUS_TESTS}, f"run `lessons verify {ID}`. (warning)"),
    ],
)
def test_what_happens_to_the_linked_test(learned, files, said):
    stage(learned, files)
    reply = learned.lessons("guard", code=int(bool(said) and "(warning)" not in said))
    assert (said in reply.out, reply.out.count("\n")) == (True, bool(said))


def test_a_test_may_be_traded_for_another(learned):
    learned.replace(TOPIC, TEST, f"{TESTS}::test_zero")
    stage(learned, {TESTS: VACUOUS_TESTS.replace("test_empty", "test_zero")})
    assert guard(learned) == []


def test_a_range_starts_where_the_branch_forked(learned, monkeypatch):
    learned.git("branch", "idle")
    learned.commit("Simplify", {"stats.py": BUGGY})
    assert guard(learned, "--range", "idle..main") == [RETURNED]
    assert guard(learned, "--range", "main..idle") == []
    monkeypatch.setenv("PRE_COMMIT_FROM_REF", "idle")
    monkeypatch.setenv("PRE_COMMIT_TO_REF", "main")
    assert guard(learned) == [RETURNED]


def test_a_fix_with_no_lesson_is_reminded_on_request(learned):
    def branch(message, files):
        learned.commit(message, files)
        return guard(learned, "--range", "HEAD~1..HEAD", "--expect-lesson")

    assert branch("Add one", {"a.py": "A = 1\n"}) == []
    assert branch("Fix a comment", {"a.py": "A = 1  # one\n"}) == []
    assert branch('Revert "Fix the count"', {"a.py": "A = 0\n"}) == []
    assert branch("Stop a leak", {"a.py": "A = 9\n"}) == [("no-lesson", "warning")]
    assert branch("Fix the count", {"a.py": "A = 2\n"}) == [("no-lesson", "warning")]
    assert guard(learned, "--range", "HEAD~1..HEAD") == []
    add_field(learned, "**Owner:** Ada")
    assert branch("Fix the count again", {"a.py": "A = 3\n"}) == []


def test_bad_input(repo):
    assert guard(repo) == []
    repo.commit("Start")
    assert "`nowhere` is not a commit" in repo.refuses("guard", "--range", "nowhere..HEAD")
    assert "needs --range" in repo.refuses("guard", "--expect-lesson")
