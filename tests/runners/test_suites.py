"""Suites: `[[suite]]` in the settings, TAP, exit codes, `make test`, and builds that are redone."""

import json
import sys
import venv

import pytest
from harness import require_program, runs, verdict

from failure_lessons.runners.general.cases import BadReportError
from failure_lessons.runners.general.tap import parse_tap

pytestmark = pytest.mark.slow

BUGGY = 'slug() { echo "$1" | sed "s/ /-/"; }\n'
FIXED = 'slug() { echo "$1" | sed "s/ /-/g"; }\n'
TEST = "tests/test_spaces.sh"
GOOD = '. lib/slug.sh\n[ "$(slug "a b c")" = a-b-c ]\n'
WEAK = '. lib/slug.sh\n[ "$(slug "a b")" = a-b ]\n'
LOOP = "for t in tests/test_*.sh; do sh $$t || exit 1; done"


@pytest.fixture(autouse=True)
def make():
    require_program("make")


def fix(repo, tests, *, before=None, fixed=FIXED, makefile=f"test:\n\t@{LOOP}\n"):
    files = {"lib/slug.sh": BUGGY, "Makefile": makefile.encode(), **(before or {})}
    repo.commit("Make slugs", files)
    return repo.commit("Fix slugs with several spaces", {"lib/slug.sh": fixed, **tests})


def suite(**keys):
    lines = [f"{key} = {json.dumps(value)}" for key, value in keys.items()]
    return "\n".join(["[[suite]]", *lines, ""])


def test_an_exit_code_proves_a_fix_and_every_result_says_so(repo):
    commit = fix(repo, {TEST: GOOD})
    assert "exit code" in repo.lessons("verify", "--fix", commit).out
    repo.lessons("learn", commit, "--title", "Slugs", "--rule", "Replace every space.")
    assert "its exit code was all the evidence" in repo.git("show", "HEAD")
    result = repo.verify("--no-cache")
    assert (verdict(result), result["exit_code_only"]) == ("proven head", True)
    assert runs(result) == {TEST: ("passed", "failed", "passed")}


def test_a_lesson_names_the_tool_that_really_ran(repo):
    venv.create(repo.path / ".venv")
    repo.commit("Start", {".gitignore": ".venv\n", "one.py": "ONE = 2\n"})
    test = """
        import one, unittest
        class One(unittest.TestCase):
            def test_one(self): self.assertEqual(one.ONE, 1)
    """
    commit = repo.commit("Fix one", {"one.py": "ONE = 1\n", "test_one.py": test})
    said = repo.lessons("learn", commit, "--title", "One", "--rule", "Count with care.").out
    assert "python -m unittest: the revert check" in said + repo.git("show", "HEAD")


def test_make_check_is_found_and_a_weak_test_is_vacuous(repo):
    commit = fix(repo, {TEST: WEAK}, makefile=f"test := no\ncheck:\n\t@{LOOP}\n")
    assert verdict(repo.verify("--fix", commit)) == "vacuous head"


def test_an_exit_code_is_put_down_to_the_file_that_caused_it(repo):
    commit = fix(repo, {"tests/test_a.sh": GOOD, TEST: WEAK})
    assert runs(repo.verify("--fix", commit)) == {
        "tests/test_a.sh": ("passed", "failed", "passed"),
        TEST: ("passed", "passed", "passed"),
    }
    assert verdict(repo.verify("--fix", commit, "--test", TEST)) == "vacuous head"


def test_a_linter_that_fails_without_the_fix_is_no_proof(repo):
    makefile = f"test:\n\t@grep -q /g lib/slug.sh\n\t@{LOOP}\n"
    commit = fix(repo, {TEST: WEAK}, makefile=makefile)
    assert verdict(repo.verify("--fix", commit)) == "inconclusive environment"


def test_a_file_that_the_command_never_runs_is_not_vacuous(repo):
    makefile = "test:\n\t@sh tests/test_old.sh\n"
    commit = fix(repo, {TEST: GOOD}, before={"tests/test_old.sh": WEAK}, makefile=makefile)
    result = repo.verify("--fix", commit)
    assert verdict(result) == "inconclusive environment"
    assert "does not run that test" in result["detail"]


@pytest.mark.parametrize("call", ["one", "one 2>/dev/null"])
def test_an_exit_code_for_want_of_a_new_name_is_no_proof(repo, call):
    test = f'. lib/slug.sh\n[ "$({call})" = 1 ]\n'
    commit = fix(repo, {TEST: test}, fixed=FIXED + "one() { echo 1; }\n")
    assert verdict(repo.verify("--fix", commit)) in ("inconclusive import-only", "vacuous head")


@pytest.mark.parametrize(
    ("call", "expected"), [("half(4)", "proven head"), ("twice(1)", "inconclusive import-only")]
)
def test_c_is_built_again_and_a_broken_build_is_no_proof(repo, call, expected):
    require_program("cc")
    makefile = b"test: t\n\t./t\nt: tests/test_half.c half.c\n\tcc -o t $^\n"
    files = {"Makefile": makefile, ".gitignore": "t\n", "half.c": "int half(int n) { return n; }"}
    repo.commit("Halve", files)
    test = f"int half(int), twice(int);\nint main(void) {{ return {call} != 2; }}\n"
    fixed = "int half(int n) { return n / 2; }\nint twice(int n) { return n * 2; }\n"
    commit = repo.commit("Fix halves", {"half.c": fixed, "tests/test_half.c": test})
    assert repo.run("make", "test").code == 0
    result = verdict(repo.verify("--fix", commit))
    assert result == expected or (call, result) == ("twice(1)", "vacuous head")


def test_a_suite_keeps_what_is_found_for_the_keys_that_it_omits(repo):
    settings = suite(match="tests/**/*.sh") + "env = {WORDS = 3}\n"
    commit = fix(
        repo, {TEST: f'[ "$WORDS" = 3 ] || exit 1\n{GOOD}'}, before={".lessons.toml": settings}
    )
    assert verdict(repo.verify("--fix", commit)) == "proven head"


def test_each_suite_of_a_fix_runs_its_own_way_and_one_that_cannot_run_voids_nothing(repo):
    settings = suite(match="tests/*.t", cwd="lib", command="sh {files}", format="tap")
    settings += suite(match="tests/*.sh", command="no-such-shell {file}")
    tap = '. ./slug.sh\necho 1..1\n[ "$(slug "a b c")" = a-b-c ] || printf "not "\necho ok 1 all\n'
    commit = fix(repo, {"tests/slug.t": tap, TEST: GOOD}, before={".lessons.toml": settings})
    result = repo.verify("--fix", commit)
    assert (verdict(result), result["exit_code_only"]) == ("proven head", False)
    assert result["tests"][0]["failure"] == "not ok: all"
    assert f"{TEST} cannot run" in result["detail"]
    assert verdict(repo.verify("--fix", commit, "--test", "tests/slug.t::all")) == "proven head"


def test_a_test_that_cannot_run_keeps_a_weak_one_from_being_vacuous(repo):
    settings = suite(match=TEST, command="no-such-shell {file}") + suite(command="sh {file}")
    commit = fix(repo, {"tests/test_a.sh": WEAK, TEST: GOOD}, before={".lessons.toml": settings})
    assert verdict(repo.verify("--fix", commit)) == "inconclusive environment"


def test_tests_that_cannot_run_get_the_command_the_line_and_a_setting(repo):
    commit = fix(repo, {TEST: GOOD}, makefile="test: absent.h\n")
    result = repo.verify("--fix", commit)
    assert "`make test`" in result["detail"]
    assert "No rule to make target" in result["detail"]
    assert "[[suite]]" in result["next"]
    assert "python" not in result["next"]


def test_a_test_with_no_known_runner_gets_a_setting_that_works(repo):
    commit = fix(repo, {TEST: GOOD}, makefile="all:\n")
    result = repo.verify("--fix", commit)
    assert f"no test runner is known for {TEST}" in result["detail"]
    assert '`match = "*.sh"` and `command = "sh {file}"`' in result["next"]
    repo.commit("Set up", {".lessons.toml": suite(match="*.sh", command="sh {file}")})
    assert verdict(repo.verify("--fix", commit)) == "proven head"


def test_a_suite_can_single_out_files_of_any_kind(repo):
    before = {".lessons.toml": suite(match="tests/*.case", command="sh {file}")}
    commit = fix(repo, {"tests/spaces.case": GOOD}, before=before)
    assert verdict(repo.verify("--fix", commit)) == "proven head"


def test_a_makefile_that_starts_another_tool_does_not_run_a_fixture(repo):
    test = "def test_nothing():\n    assert True\n"
    tests = {"tests/test_slug.py": test, "tests/test_module.c": "int unused;"}
    result = repo.verify("--fix", fix(repo, tests, makefile="test:\n\tpytest\n"))
    assert list(runs(result)) == ["tests/test_slug.py::test_nothing"]


def test_a_command_that_loses_its_report_is_not_judged_by_its_exit_code(repo):
    script = f"""
        grep -q /g lib/slug.sh || exit 1
        echo '<testsuite><testcase file="{TEST}" name="a"/></testsuite>' > "$LESSONS_JUNIT"
    """
    before = {"run.sh": script, ".lessons.toml": 'command = "sh run.sh {files}"'}
    result = repo.verify("--fix", fix(repo, {TEST: WEAK}, before=before))
    assert verdict(result) == "inconclusive environment"


@pytest.mark.parametrize(("text", "expected"), [("a b c", "proven head"), ("a b", "vacuous head")])
def test_generated_code_is_made_again_from_the_reverted_source(repo, text, expected):
    makefile = b"all:\n\tfalse\nslug.py: slug.in\n\tcp slug.in slug.py\n"
    source = "def slug(text):\n    return text.replace(' ', '-'%s)\n"
    files = {"Makefile": makefile, ".gitignore": "slug.py\n", "conftest.py": ""}
    repo.commit("Make slugs", {**files, "slug.in": source % ", 1"})
    test = f"from slug import slug\n\ndef test_slug():\n    assert ' ' not in slug({text!r})\n"
    commit = repo.commit("Fix slugs", {"slug.in": source % "", "tests/test_slug.py": test})
    repo.run("make", "slug.py")
    assert verdict(repo.verify("--fix", commit, "--python", sys.executable)) == expected
    assert repo.read("slug.py") == source % ""


def test_a_dist_folder_is_built_again_even_if_it_is_older_than_the_fix(repo):
    require_program("npm")
    manifest = json.dumps({"name": "slug", "scripts": {"build": "cp lib/slug.sh dist/slug.js"}})
    before = {"package.json": manifest, ".gitignore": "dist\n", "dist/slug.js": BUGGY}
    commit = fix(repo, {TEST: GOOD.replace("lib/slug.sh", "dist/slug.js")}, before=before)
    assert verdict(repo.verify("--fix", commit)) == "proven head"
    assert repo.read("dist/slug.js") == BUGGY


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        (suite(cwd="../x"), "a folder inside the project"),
        (suite(comand="x"), "unknown key `comand` in `suite.0`. Did you mean `command`?"),
        (suite(format="tapp"), "must be one of: junit, tap"),
        ("[suite]\n", "[[suite]]"),
    ],
)
def test_a_bad_suite_is_refused(repo, settings, said):
    commit = fix(repo, {TEST: GOOD}, before={".lessons.toml": settings})
    assert said in repo.lessons("verify", "--fix", commit, code=2).err


@pytest.mark.parametrize(
    ("tap", "expected"),
    [
        ("1..2\nok 1 - a\nnot ok 2 b\n", [("a", "passed"), ("b", "failed")]),
        ("ok\nokay\n1..1\n", [("test 1", "passed")]),
        ("1..2\nok 1 a # SKIP no db\nnot ok 2 b # todo\n", [("a", "skipped"), ("b", "skipped")]),
        ("1..1\nnot ok 1 a \\# SKIP\n", [("a # SKIP", "failed")]),
        ("    not ok 1 - in\n    1..1\nnot ok 1 - out\n1..1\n", [("out > in", "failed")]),
        ("not ok 1 a\n  ---\n  message: |\n    ok 2\n  ...\n1..1\n", [("a", "failed")]),
        ("1..2\nok 1 a\n", [("a", "passed"), ("", "failed")]),
        ("1..1\nok 1 a\nBail out! no db\n", [("a", "passed"), ("", "failed")]),
        ("1..0 # SKIP no db\n", [("", "skipped")]),
    ],
)
def test_tap(tap, expected):
    assert [(case.name, case.result.outcome) for case in parse_tap(tap.encode())] == expected


def test_output_that_is_not_tap_is_refused():
    with pytest.raises(BadReportError):
        parse_tap(b"all is well\n")


def test_the_tap_of_node_is_read(repo):
    require_program("node")
    test = "require('node:test')('sums', () => require('node:assert').strictEqual(1 + 1, 3))"
    repo.write({"a.cjs": test})
    (case,) = parse_tap(repo.run("node", "--test-reporter=tap", "a.cjs").out.encode())
    assert case.result.failures[0].headline.startswith("AssertionError: sums Expected values")
