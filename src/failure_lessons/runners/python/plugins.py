"""Tell which files a pytest plugin may collect as tests, although they are not Python.

A project may keep each test as a sample with its expected output, as YAML or as a notebook. Only a
run shows whether pytest really collects such a file.
"""

from __future__ import annotations

import posixpath
from fnmatch import fnmatchcase

from failure_lessons import limits
from failure_lessons.git.files import Files
from failure_lessons.runners.suite import folders_above, nearest_folder

#: The hook by which a `conftest.py` makes tests of other files.
_HOOK = b"pytest_collect_file"
#: What installed plugins collect, such as Tavern, pytest-mypy-plugins and nbval.
_NAMES_FOR_PLUGINS = ("test*.yml", "test*.yaml", "*.ipynb")
_SIGNS_OF_PYTEST = ("conftest.py", "pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini")


def may_be_collected(path: str, files: Files) -> bool:
    """Return whether a `conftest.py` above a file, or an installed plugin, may make it a test."""
    name = posixpath.basename(path)
    if name == "conftest.py":
        return False
    conftests = [folder + "conftest.py" for folder in folders_above(path)]
    if any(_HOOK in source for source in files.read_within(limits.CODE, conftests).values()):
        return True
    has_usual_name = any(fnmatchcase(name, pattern) for pattern in _NAMES_FOR_PLUGINS)
    return has_usual_name and nearest_folder(path, files, *_SIGNS_OF_PYTEST) is not None
