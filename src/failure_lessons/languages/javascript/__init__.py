"""JavaScript and TypeScript, with the conventions of Vitest, Jest and Node's test runner."""

from __future__ import annotations

import posixpath

from failure_lessons.languages.language import SLASH_COMMENT, Language, Scope, SourceParser
from failure_lessons.languages.outline import TITLE_SEPARATOR


def _load_parser() -> SourceParser:
    from failure_lessons.languages.javascript.parser import JavaScriptParser

    return JavaScriptParser()


def _scope_of(path: str) -> Scope | None:
    """An index file can be imported as ``".."``, or by the name of its package."""
    if not posixpath.basename(path).startswith("index."):
        return None
    return Scope(extensions=JAVASCRIPT.extensions)


JAVASCRIPT = Language(
    name="JavaScript",
    extensions=(".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"),
    load_parser=_load_parser,
    comment=SLASH_COMMENT,
    test_files=(r"[^/]*[._-](?:test|spec)\.[cm]?[jt]sx?", r"test(?:-[^/]*)?\.[cm]?js"),
    tooling_files=(r"package(?:-lock)?\.json", r"pnpm-[^/]*\.yaml", r"(?:vitest|jest)\.[^/]*"),
    nested_test_separators=(TITLE_SEPARATOR,),
    scope_of=_scope_of,
    auto_loaded_files=(r"setupTests\.\w+", r"[^/]*\.(?:config|setup)\.\w+", r"__mocks__/.*"),
    folder_module="index",
)
