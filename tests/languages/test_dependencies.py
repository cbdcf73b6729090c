"""Which files a change can affect."""

import pytest

from failure_lessons.languages.dependencies import affected_by
from failure_lessons.languages.file_kinds import FileKinds


class FilesInMemory(dict):
    def paths(self):
        return list(self)

    def read_within(self, limit, paths):
        return {path: self[path].encode() for path in paths if limit.allows(len(self[path]))}


def others_affected(changed, files):
    project = FilesInMemory({changed: "", **files})
    affected = affected_by([changed], project, FileKinds("Failure-lessons"))
    if affected is None:
        return None
    return sorted(affected - {changed})


@pytest.mark.parametrize(
    ("changed", "files", "expected"),
    [
        ("cart.py", {"test_a.py": "import cart", "test_b.py": ""}, ["test_a.py"]),
        ("cart.py", {"b.py": "import cart", "test_a.py": "import b"}, ["b.py", "test_a.py"]),
        ("shop/cart.py", {"test_a.py": "APPS = ['shop']", "test_b.py": ""}, ["test_a.py"]),
        ("shop/__init__.py", {"shop/test_a.py": "", "test_b.py": ""}, ["shop/test_a.py"]),
        ("shop/__init__.py", {"shop/a/test_a.py": "", "shops/test_b.py": ""}, ["shop/a/test_a.py"]),
        ("shop/__main__.py", {"test_a.py": "run('python -m shop')"}, ["test_a.py"]),
        ("shop/index.js", {"a.test.js": "", "test_b.py": ""}, ["a.test.js"]),
        ("shop/cart.go", {"shop/a_test.go": "", "till/b_test.go": ""}, ["shop/a_test.go"]),
        ("shop/cart.go", {"till/b_test.go": "shop.Total()"}, ["till/b_test.go"]),
        ("shop/cart.go", {"shop/a_test.go": "", "shop/b/b_test.go": ""}, ["shop/a_test.go"]),
        ("cart.go", {"till/b_test.go": "", "test_b.py": ""}, ["till/b_test.go"]),
        ("src/cart.rs", {"src/tests.rs": "", "test_b.py": ""}, ["src/tests.rs"]),
        ("README.md", {"test_a.py": "Path().glob('*.md')", "test_b.py": ""}, ["test_a.py"]),
        ("README.md", {"script.py": "Path().glob('*.md')"}, []),
    ],
)
def test_a_change_affects_the_files_that_can_use_it(changed, files, expected):
    assert others_affected(changed, files) == expected


@pytest.mark.parametrize(
    ("changed", "files"),
    [
        ("plugin.py", {}),
        ("cart.py", {"test_a.py": "import cart", "pytest.ini": "addopts = -p cart"}),
        ("cart.py", {"conftest.py": "import cart"}),
        ("rows.csv", {"test_a.py": "open('rows.csv')"}),
        ("src/__mocks__/fs.js", {"a.test.js": "import fs from 'fs'"}),
        ("build.rs", {"src/tests.rs": ""}),
    ],
)
def test_nothing_can_be_told_about_a_file_that_tools_may_load(changed, files):
    assert others_affected(changed, files) is None


@pytest.mark.parametrize("module", ["index", "mod"])
def test_a_python_module_is_known_by_a_name_that_is_special_in_another_language(module):
    files = {"test_a.py": f"import {module}", "test_b.py": "copy(src, dst)"}
    assert "test_a.py" in others_affected(f"src/{module}.py", files)


def test_code_that_is_too_large_to_read_may_use_any_file():
    files = {"client.py": "#" * 3 * 2**20, "test_a.py": "import client", "test_b.py": "import shop"}
    assert others_affected("shop.py", files) == ["client.py", "test_a.py", "test_b.py"]
