"""Code as plain statements, without anything that a formatter or a comment can change.

The guard compares these to see whether a change brings a bug back. For example,
``if total > 0:  # never empty`` becomes the tokens ``("if", "total", ">", "0", ":")``.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from failure_lessons import limits

Tokens = tuple[str, ...]

#: These two statements show where a block ends, and say nothing by themselves.
END: Tokens = ("}",)
ELSE: Tokens = ("else",)

#: Splits the text of almost any language into tokens.
TOKEN = re.compile(
    r"""
      [bf]? " (?: [^"\\\n] | \\. )* "   # a string on one line
    | [bf]? ' (?: [^'\\\n] | \\. )* '
    | [\w$]+                            # a name or a number
    | [<>=!+*/%&|^:-] =+                # an operator that ends in an equals sign
    | && | \|\| | \?\? | \?\.
    | \S                                # any other single character
    """,
    re.VERBOSE,
)

_LONGEST_MEAN_LINE = 200


class Statement(NamedTuple):
    """A simple statement, or the head of a compound one."""

    tokens: Tokens
    line: int
    #: Whether it is an import or a signature, which mostly change because something else does.
    declares: bool = False


class Body(NamedTuple):
    """The statements of one routine."""

    statements: tuple[Statement, ...] = ()
    #: Its parameters and variables, which could be renamed without changing what it does.
    locals: frozenset[str] = frozenset()


@dataclass(frozen=True, eq=False)
class Routine:
    """A function, or what a class or a file holds outside its functions."""

    path: str
    #: Dotted, such as ``Parser.feed``. It is empty for the file itself.
    name: str
    line: int
    #: Two routines with the same text are the same, so their bodies need not be read.
    text: str
    read_body: Callable[[], Body]

    @classmethod
    def from_statements(
        cls, path: str, name: str, statements: Iterable[Statement], variables: Iterable[str] = ()
    ) -> Routine:
        """Return a routine whose statements have been read already."""
        body = Body(tuple(statements), frozenset(variables))
        line = 1
        if body.statements:
            line = body.statements[0].line
        text = repr([statement.tokens for statement in body.statements])
        return cls(path, name, line, text, lambda: body)

    @cached_property
    def body(self) -> Body:
        """The routine's statements and variables, read on first use."""
        return self.read_body()

    @cached_property
    def tokens(self) -> list[Tokens]:
        """The tokens of each statement."""
        return [statement.tokens for statement in self.body.statements]

    @cached_property
    def words(self) -> frozenset[str]:
        """Every token that occurs in the routine."""
        return frozenset[str]().union(*self.tokens)

    @property
    def short_name(self) -> str:
        """The name without the classes around it."""
        return self.name.rpartition(".")[2]

    def has_same_code(self, other: Routine | None) -> bool:
        """Return whether two routines differ at most in their comments and formatting."""
        if other is None:
            return False
        return self.text == other.text or self.tokens == other.tokens


#: A file's routines by name.
Routines = Mapping[str, Routine]


def is_text(source: bytes | None) -> bool:
    """Return whether a file exists, and is neither binary nor too large to be read as code."""
    return source is not None and not limit_passed_by(source) and b"\0" not in source


def limit_passed_by(source: bytes) -> limits.Limit | None:
    """Return the limit that keeps some code from being parsed, if one does."""
    if not limits.CODE.allows(len(source)):
        return limits.CODE
    if limits.MINIFIED_CODE.allows(len(source)) or not is_minified(source):
        return None
    # A long line may also be one string in code that a person wrote, and that is quick to parse.
    if sum(map(source.count, b"(,;")) * _LONGEST_MEAN_LINE < len(source):
        return None
    return limits.MINIFIED_CODE


def is_minified(source: bytes) -> bool:
    """Return whether code is a bundle that a tool wrote, going by the length of its lines."""
    return len(source) > _LONGEST_MEAN_LINE * (source.count(b"\n") + 10)


def is_string(token: str) -> bool:
    """Return whether a token is a string literal."""
    return len(token) > 1 and token[-1] in "\"'`"


def drop_trailing_comma(tokens: list[str]) -> None:
    """Remove a comma before a closing bracket, since formatters add and drop those."""
    if tokens and tokens[-1] == ",":
        tokens.pop()
