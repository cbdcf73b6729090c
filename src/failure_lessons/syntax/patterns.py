"""Search a file for an ast-grep pattern.

    sum(round($X) for $X in $ALL)

A pattern is code in which `$NAME` stands for any one node, and `$$$` for any number of them.
"""

from __future__ import annotations

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from failure_lessons.syntax.grammars import GRAMMARS, Grammar
from failure_lessons.syntax.tree import Node, SourceFile

if TYPE_CHECKING:
    from ast_grep_py import Config, Rule

MAX_PATTERN = 1000

_METAVARIABLE = re.compile(r"\$\$\$[A-Z0-9_]*|\$\$?[A-Z_][A-Z0-9_]*")
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_WORD = re.compile(r"\w+")
_STRING = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'""")
_REGEX_LITERAL = re.compile(r"(?<=[(,=])\s*/(?:[^/\\\n]|\\.)+/")
_INNERMOST_BRACKETS = re.compile(r"\(\)|\[\]|\{\}")


def find(pattern: str, file: SourceFile) -> list[Node]:
    """Return the code that matches. A pattern that the file's grammar rejects matches nothing."""
    if not may_match(pattern, file.text):
        return []
    config = _compile(pattern, file.grammar)
    if config is None:
        return []
    return file.search(config)


def may_match(pattern: str, text: str) -> bool:
    """Return whether a text has every word of a pattern. If not, it need not be parsed."""
    return all(word in text for word in words_in(pattern))


def fault_in(pattern: str, language: str) -> str | None:
    """Return why a text is no pattern for a language, as a phrase. None if it is one."""
    if len(pattern) > MAX_PATTERN:
        return f"is over {MAX_PATTERN} characters long"
    if _NOT_TEXT.search(pattern):
        return "is not UTF-8 text"
    if not _METAVARIABLE.sub("", pattern).strip():
        return "holds no code, so it would match anything"
    grammars = [grammar for grammar in GRAMMARS if grammar.language == language]
    # ast-grep takes much that does not parse cleanly, and some of that is useful.
    if not _is_balanced(pattern) and not any(_parses(pattern, grammar) for grammar in grammars):
        return "has an unmatched bracket"
    if not any(_compile(pattern, grammar) for grammar in grammars):
        return f"is not one expression or statement of {language}"
    return None


@lru_cache(maxsize=1024)
def words_in(pattern: str) -> list[str]:
    """Return the words that all code which matches a pattern has."""
    return _WORD.findall(_METAVARIABLE.sub(" ", pattern))


def _is_balanced(pattern: str) -> bool:
    code = _REGEX_LITERAL.sub("", _STRING.sub("", pattern))
    brackets = re.sub(r"[^()\[\]{}]", "", code)
    while _INNERMOST_BRACKETS.search(brackets):
        brackets = _INNERMOST_BRACKETS.sub("", brackets)
    return not brackets


@lru_cache(maxsize=1024)
def _compile(pattern: str, grammar: Grammar) -> Config | None:
    """Return ast-grep's rule for a pattern, or None if it rejects the pattern."""
    spellings = [pattern]
    if grammar.swaps_quotes:
        spellings += [_with_quotes(pattern, "'"), _with_quotes(pattern, '"')]
    rules = [_rule(spelling, grammar) for spelling in dict.fromkeys(spellings)]
    config: Config = {"rule": {"any": rules}}
    try:
        SourceFile("", "", grammar).search(config)
    except RuntimeError:
        return None
    return config


def _with_quotes(pattern: str, quote: str) -> str:
    """Return the pattern with these quotes around each string that has no quote inside."""

    def requote(string: re.Match[str]) -> str:
        content = string[0][1:-1]
        if "'" in content or '"' in content:
            return string[0]
        return quote + content + quote

    return _STRING.sub(requote, pattern)


def _rule(pattern: str, grammar: Grammar) -> Rule:
    """Return the rule for a pattern, within the first of the grammar's contexts that it fits."""
    for context in grammar.contexts:
        code = context.replace("@", pattern)
        start = context.index("@")
        span = range(start, start + len(pattern))
        if not _parses(code, grammar):
            continue
        for node in _as_code(code, grammar).root.walk():
            if node.span != span or node.kind.endswith("_list"):
                continue
            if node.statement is node:
                break  # it stands alone, beside the context
            return {"pattern": {"context": code, "selector": node.kind, "strictness": None}}
    return {"pattern": pattern}


def _parses(pattern: str, grammar: Grammar) -> bool:
    return not _as_code(pattern, grammar).search({"rule": {"kind": "ERROR"}})


def _as_code(pattern: str, grammar: Grammar) -> SourceFile:
    """Return a pattern with plain names, of the same length, in place of its metavariables."""
    return SourceFile("", pattern.replace("$", "x"), grammar)
