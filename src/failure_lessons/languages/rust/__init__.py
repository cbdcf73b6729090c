"""Rust, with the conventions of ``cargo test``."""

from __future__ import annotations

from failure_lessons.languages.language import SLASH_COMMENT, Language, Scope, SourceParser


def _load_parser() -> SourceParser:
    from failure_lessons.languages.rust.parser import RustParser

    return RustParser()


def _scope_of(path: str) -> Scope:
    """Through traits, macros and re-exports, any Rust file can use any other."""
    return Scope(extensions=RUST.extensions)


RUST = Language(
    name="Rust",
    extensions=(".rs",),
    load_parser=_load_parser,
    comment=SLASH_COMMENT,
    test_files=(r"[^/]*_tests?\.rs", r"tests\.rs"),
    tooling_files=(r"Cargo\.toml",),
    nested_test_separators=("::",),
    scope_of=_scope_of,
    auto_loaded_files=(r"build\.rs",),
    folder_module="mod",
    has_inline_tests=True,
    doctest_mark=b"```",
    is_compiled=True,
)
