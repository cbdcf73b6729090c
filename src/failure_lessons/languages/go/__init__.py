"""Go, with the conventions of ``go test``."""

from __future__ import annotations

import posixpath

from failure_lessons.languages.language import SLASH_COMMENT, Language, Scope, SourceParser


def _load_parser() -> SourceParser:
    from failure_lessons.languages.go.parser import GoParser

    return GoParser()


def _scope_of(path: str) -> Scope:
    """A package's files see each other. The top package is imported by the module's name."""
    folder = posixpath.dirname(path)
    return Scope(folder, GO.extensions, includes_subfolders=not folder)


GO = Language(
    name="Go",
    extensions=(".go",),
    load_parser=_load_parser,
    comment=SLASH_COMMENT,
    test_files=(r"[^/]*_tests?\.go",),
    tooling_files=(r"go\.(?:mod|sum)",),
    nested_test_separators=("/",),
    scope_of=_scope_of,
    imports_folders=True,
    is_compiled=True,
)
