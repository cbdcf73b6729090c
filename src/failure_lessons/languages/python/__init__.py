"""Python, with the conventions of pytest and unittest. The standard library parses it."""

from __future__ import annotations

import posixpath

from failure_lessons.languages.language import Language, Scope, SourceParser


def _load_parser() -> SourceParser:
    from failure_lessons.languages.python.parser import PythonParser

    return PythonParser()


def _scope_of(path: str) -> Scope | None:
    """A package's ``__init__.py`` runs before anything in its folder or below."""
    folder, name = posixpath.split(path)
    if name != "__init__.py":
        return None
    return Scope(folder)


PYTHON = Language(
    name="Python",
    extensions=(".py",),
    load_parser=_load_parser,
    # A docstring counts as a comment.
    comment=r'#[^\n]*|(?m:^)[ \t]*r?"""(?s:.*?)(?:"""|\Z)',
    test_files=(r"test_[^/]*\.py", r"[^/]*_tests?\.py", r"tests\.py", r"conftest\.py"),
    tooling_files=(
        r"pyproject\.toml",
        r"setup\.(?:cfg|py)",
        r"MANIFEST\.in",
        r"requirements[^/]*\.txt",
        r"requirements/[^/]*",
        r"\.?pytest\.(?:ini|toml)",
        r"tox\.ini",
        r"noxfile\.py",
        r"\.coveragerc",
    ),
    # As in `TestMean::test_empty` and `test_mean[empty]`.
    nested_test_separators=("::", "["),
    scope_of=_scope_of,
    auto_loaded_files=(r"conftest\.py", r"(?:site|user)customize\.py"),
    folder_module="__init__",
    doctest_mark=b">>>",
)
