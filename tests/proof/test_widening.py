"""The tests that only a run can find, and those that a search must not take for the fix's."""

import pytest
from harness import runs, verdict
from stories import (
    BUGGY,
    FIXED,
    GOOD_TESTS,
    OLD_TESTS,
    TEST,
    TESTS,
    VACUOUS_TESTS,
    fix,
    fixed,
    learn,
    lesson,
    start,
)

pytestmark = pytest.mark.slow

RED = ("passed", "failed", "passed")
GREEN = ("passed", "passed", "passed")
RUNS_DOCTESTS = {"tox.ini": "[testenv]\ncommands = pytest --doctest-modules\n"}
WITH_DOCTEST = '''
    def mean(values):
        """Average some values.

        >>> mean([])
        0
        """
        return sum(values) // (len(values) or 1)
'''
GENERATED = """
    import pathlib, unittest
    from stats import mean

    class Rows(unittest.TestCase):
        pass

    for row in pathlib.Path("tests/rows.txt").read_text().splitlines():
        name, *values = row.split()
        setattr(Rows, f"test_{name}", lambda self, v=values: mean(list(map(int, v))))
"""


#: Makes a test of each sample, which holds some numbers. Its mean is in a file beside it.
COLLECTS_SAMPLES = """
    import pytest
    from stats import mean

    def pytest_collect_file(parent, file_path):
        if file_path.suffix == {suffix!r}:
            return Sample.from_parent(parent, path=file_path)

    class Sample(pytest.File):
        def collect(self):
            yield Mean.from_parent(self, name={name!r})

    class Mean(pytest.Item):
        def runtest(self):
            numbers = list(map(int, self.path.read_text().split()))
            assert mean(numbers) == int(self.path.with_suffix(".mean").read_text())
"""
#: A test that names the folder of samples, and so looks as if it used them.
NAMES_SAMPLES = "import os\ndef test_folder():\n    assert os.listdir('tests/samples')\n"


def with_samples(repo, suffix=".txt", name="", plugin="tests/samples/conftest.py", files=()):
    first = {f"tests/samples/test_two{suffix}": "1 3", "tests/samples/test_two.mean": "2"}
    collector = COLLECTS_SAMPLES.format(suffix=suffix, name=name)
    start(repo, {plugin: collector, "tests/test_folder.py": NAMES_SAMPLES, **first, **dict(files)})


def logging_test(log):
    return f"import stats\ndef test_logs():\n    open({str(log)!r}, 'a').write('x')\n"


def learn_and_check(repo):
    """Learn the last commit, and return its tests once `check` and `verify` accept them."""
    learn(repo)
    repo.lessons("check")
    assert verdict(repo.verify("--no-cache")) == "proven head"
    return lesson(repo)["tests"]


def test_an_old_test_that_the_fix_turned_green_is_found_behind_another_module(repo):
    tests = GOOD_TESTS.replace("from stats", "from report")
    start(repo, {"report.py": "from stats import mean\n", TESTS: tests})
    repo.commit("Fix", {"stats.py": FIXED})
    assert learn_and_check(repo) == [TEST]


@pytest.mark.parametrize(("suffix", "name"), [(".txt", ""), (".js", "mean")])
def test_a_sample_that_a_conftest_makes_a_test_of_proves_the_fix(repo, suffix, name):
    with_samples(repo, suffix, name)
    sample = f"tests/samples/none{suffix}"
    repo.commit("Fix", {"stats.py": FIXED, sample: "\n", "tests/samples/none.mean": "0"})
    assert learn_and_check(repo) == [f"{sample}::{name}".removesuffix("::")]


def test_a_sample_whose_expected_output_alone_changed_proves_the_fix(repo):
    with_samples(repo, files={"tests/samples/none.txt": "\n", "tests/samples/none.mean": "1"})
    commit = repo.commit("Fix", {"stats.py": FIXED, "tests/samples/none.mean": "0"})
    assert runs(repo.verify("--fix", commit)) == {"tests/samples/none.txt": RED}


def test_a_sample_that_passes_without_the_fix_is_the_vacuous_test(repo):
    with_samples(repo)
    sample = {"tests/samples/one.txt": "5", "tests/samples/one.mean": "5"}
    result = repo.verify("--fix", repo.commit("Fix", {"stats.py": FIXED, **sample}))
    assert (verdict(result), runs(result)) == ("vacuous head", {"tests/samples/one.txt": GREEN})


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ({"tests/samples/none.txt": None}, "inconclusive test-missing"),
        ({"stats.py": BUGGY}, "failing"),
    ],
)
def test_a_sample_that_is_gone_or_red_is_not_replaced_by_a_bystander(repo, later, expected):
    with_samples(repo)
    sample = {"tests/samples/none.txt": "\n", "tests/samples/none.mean": "0"}
    commit = repo.commit("Fix", {"stats.py": FIXED, **sample})
    repo.commit("Later", later)
    assert verdict(repo.verify("--fix", commit)) == expected


def test_yaml_that_a_plugin_in_the_settings_collects_proves_the_fix(repo):
    settings = {"pytest.ini": "[pytest]\naddopts = -p samples_plugin\n"}
    with_samples(repo, ".yml", plugin="samples_plugin.py", files=settings)
    sample = {"tests/samples/test_none.yml": "\n", "tests/samples/test_none.mean": "0"}
    result = repo.verify("--fix", repo.commit("Fix", {"stats.py": FIXED, **sample}))
    assert (verdict(result), runs(result)) == ("proven head", {"tests/samples/test_none.yml": RED})


CORPUS = """
    import pathlib, pytest
    from stats import mean

    FILES = sorted(pathlib.Path("tests").glob("corpus/*/*.txt"))

    @pytest.mark.parametrize("file", FILES, ids=lambda file: f"{file.parent.name}-{file.name}")
    def test_corpus(file):
        assert mean(list(map(int, file.read_text().split()))) >= 0
"""
BYSTANDER = "def test_small():\n    assert 'small'\n"


@pytest.mark.parametrize(
    ("numbers", "expected", "outcomes"), [("\n", "proven head", RED), ("4", "vacuous head", GREEN)]
)
def test_a_case_of_a_corpus_is_found_by_its_id(repo, numbers, expected, outcomes):
    corpus = {"tests/corpus/large/new.txt": "9", "tests/corpus/small/renewed.txt": "1"}
    start(repo, {"tests/test_corpus.py": CORPUS, "tests/test_small.py": BYSTANDER, **corpus})
    commit = repo.commit("Fix", {"stats.py": FIXED, "tests/corpus/small/new.txt": numbers})
    result = repo.verify("--fix", commit)
    assert verdict(result) == expected
    assert runs(result) == {"tests/test_corpus.py::test_corpus[small-new.txt]": outcomes}


def test_a_case_of_a_corpus_fails_when_its_bug_is_back(repo):
    start(repo, {"tests/test_corpus.py": CORPUS})
    corpus = {"tests/corpus/small/fine.txt": "4", "tests/corpus/small/none.txt": "\n"}
    commit = repo.commit("Fix", {"stats.py": FIXED, **corpus})
    repo.commit("Simplify", {"stats.py": BUGGY})
    result = repo.verify("--fix", commit)
    assert verdict(result) == "failing"
    assert list(runs(result)) == ["tests/test_corpus.py::test_corpus[small-none.txt]"]


def test_a_test_that_only_spells_the_name_of_changed_data_is_not_called_vacuous(repo):
    start(repo, {"tests/test_small.py": BYSTANDER})
    commit = repo.commit("Fix", {"stats.py": FIXED, "tests/corpus/small/new.txt": "\n"})
    assert verdict(repo.verify("--fix", commit)) == "unlinked no-test"


def test_a_search_that_runs_out_of_time_says_so_and_is_not_remembered(repo, tmp_path):
    busy = tmp_path / "busy"
    wait = (
        f"    import os, time\n    def test_wait():\n        while os.path.exists({str(busy)!r}):"
    )
    tests = f"{wait} time.sleep(0.1)\n{GOOD_TESTS}"
    start(repo, {"tests/test_old.py": tests, ".lessons.toml": "timeout = 5"})
    commit = fix(repo, VACUOUS_TESTS)
    busy.touch()
    result = repo.verify("--fix", commit)
    assert verdict(result) == "vacuous head"
    assert "ran out of time in tests/test_old.py" in result["detail"]
    busy.unlink()
    assert verdict(repo.verify("--fix", commit)) == "proven head"


def test_a_weak_new_test_is_shown_beside_the_old_one_that_catches_the_bug(repo):
    start(repo, {"tests/test_old.py": GOOD_TESTS})
    result = repo.verify("--fix", fix(repo, VACUOUS_TESTS))
    assert verdict(result) == "proven head"
    assert runs(result) == {TEST: GREEN, "tests/test_old.py::test_empty": RED}


def test_no_other_test_runs_when_the_fixs_own_proves_it(repo, tmp_path):
    start(repo, {"tests/test_other.py": logging_test(tmp_path / "log"), "tests/helper.py": ""})
    commit = repo.commit("Fix", {"stats.py": FIXED, TESTS: GOOD_TESTS, "tests/helper.py": "A = 1"})
    assert verdict(repo.verify("--fix", commit)) == "proven head"
    assert not (tmp_path / "log").exists()


def test_the_search_ends_after_twenty_files(repo, tmp_path):
    (tmp_path / "logs").mkdir()
    start(repo, {f"tests/test_{n}.py": logging_test(tmp_path / "logs" / str(n)) for n in range(30)})
    assert verdict(repo.verify("--fix", fix(repo, VACUOUS_TESTS))) == "vacuous head"
    assert len(list((tmp_path / "logs").iterdir())) == 20


def test_a_test_that_came_after_the_fix_does_not_speak_for_it(repo):
    commit = fixed(repo, VACUOUS_TESTS)
    repo.commit("Test more", {TESTS: VACUOUS_TESTS + "\n    def test_later():\n        mean([])\n"})
    assert verdict(repo.verify("--fix", commit)) == "vacuous head"


def test_an_old_test_that_only_missed_a_new_name_is_not_the_fixs(repo):
    start(repo, {"tests/test_old.py": "import stats\ndef test_name():\n    stats.median\n"})
    commit = repo.commit("Fix", {"stats.py": FIXED + "    median = mean\n"})
    assert verdict(repo.verify("--fix", commit)) == "unlinked no-test"


@pytest.mark.parametrize("code", [FIXED, BUGGY])
def test_an_old_test_that_only_pins_the_version_is_not_the_fixs(repo, code):
    tests = """
        import about
        def test_release_is_announced():
            assert about.__version__ == open("CHANGELOG.md").read().split()[0]
    """
    start(repo, {"about.py": '__version__ = "1.0"\n', "CHANGELOG.md": "1.0", TESTS: tests})
    release = {"about.py": '__version__ = "1.1"\n', "CHANGELOG.md": "1.1\n1.0"}
    commit = repo.commit("Fix", {"stats.py": code, **release})
    assert verdict(repo.verify("--fix", commit)) == "unlinked no-test"


def test_an_old_test_that_reads_the_source_as_text_is_not_the_fixs(repo):
    start(repo, {TESTS: "def test_text():\n    assert 'if not' in open('stats.py').read()\n"})
    commit = repo.commit("Fix", {"stats.py": FIXED})
    assert verdict(repo.verify("--fix", commit)) == "unlinked no-test"


def test_an_old_test_is_found_at_the_fix_commit_when_the_code_was_rewritten_since(repo):
    start(repo, {TESTS: GOOD_TESTS})
    commit = repo.commit("Fix", {"stats.py": FIXED})
    repo.commit("Rewrite", {"stats.py": "mean = lambda v: sum(v) / max(len(v), 1)\n"})
    result = repo.verify("--fix", commit)
    assert (result["verdict"], runs(result)) == ("proven", {TEST: RED})


def test_a_new_row_in_data_outside_the_tests_finds_its_reader(repo):
    tests = GENERATED.replace("tests/rows.txt", "samples/rows.txt")
    start(repo, {TESTS: tests, "samples/rows.txt": "two 1 3\n"})
    commit = repo.commit("Fix", {"stats.py": FIXED, "samples/rows.txt": "two 1 3\nnone\n"})
    assert runs(repo.verify("--fix", commit)) == {f"{TESTS}::Rows::test_none": RED}


def test_a_test_that_was_merged_into_a_parametrized_one_is_followed(repo):
    commit = fixed(repo)
    merged = """
        import pytest
        from stats import mean

        @pytest.mark.parametrize(("values", "expected"), [([1, 3], 2), ([], 0)])
        def test_means(values, expected):
            assert mean(values) == expected
    """
    repo.commit("Tidy", {TESTS: None, "tests/test_means.py": merged})
    result = repo.verify("--fix", commit)
    assert verdict(result) == "proven head"
    assert runs(result)["tests/test_means.py::test_means"] == RED


def test_a_method_made_from_a_row_of_data_is_linked(repo):
    start(repo, {TESTS: GENERATED, "tests/rows.txt": "two 1 3\n"})
    repo.commit("Fix", {"stats.py": FIXED, "tests/rows.txt": "two 1 3\nno-values\n"})
    assert learn_and_check(repo) == [f"{TESTS}::Rows::test_no-values"]


def test_a_row_of_data_that_passes_either_way_is_vacuous(repo):
    start(repo, {TESTS: GENERATED, "tests/rows.txt": "two 1 3\n"})
    commit = repo.commit("Fix", {"stats.py": FIXED, "tests/rows.txt": "two 1 3\nzero 0\n"})
    result = repo.verify("--fix", commit)
    assert verdict(result) == "vacuous head"
    assert list(runs(result)) == [f"{TESTS}::Rows::test_zero"]


def test_a_test_whose_name_check_could_not_find_is_linked_by_its_file(repo):
    start(repo, {})
    fix(repo, OLD_TESTS + "\n    exec('def test_made(): mean([])')\n")
    assert learn_and_check(repo) == [TESTS]


def test_a_doctest_beside_the_fix_stays_in_the_revert_and_is_guarded(repo):
    start(repo, RUNS_DOCTESTS)
    repo.commit("Fix", {"stats.py": WITH_DOCTEST})
    assert learn_and_check(repo) == ["stats.py::stats.mean"]
    repo.replace("stats.py", "    >>> mean([])\n    0\n", "")
    repo.git("add", "stats.py")
    assert "deletes" in repo.lessons("guard", code=1).out


@pytest.mark.parametrize(
    ("settings", "example", "expected"),
    [(RUNS_DOCTESTS, "mean([0]) == 0 and 0", "vacuous head"), ({}, "mean([])", "unlinked no-test")],
)
def test_a_doctest_that_is_weak_or_never_run_proves_nothing(repo, settings, example, expected):
    start(repo, settings)
    commit = repo.commit("Fix", {"stats.py": WITH_DOCTEST.replace("mean([])", example)})
    assert verdict(repo.verify("--fix", commit)) == expected


@pytest.mark.parametrize("page", ["README.md", "examples/usage.rst"])
def test_a_doctest_in_a_text_file_is_linked_whole(repo, page):
    start(repo, RUNS_DOCTESTS)
    repo.commit("Fix", {"stats.py": FIXED, page: ">>> from stats import mean\n>>> mean([])\n0\n"})
    assert learn_and_check(repo) == [page]
