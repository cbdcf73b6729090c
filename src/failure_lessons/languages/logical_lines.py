"""Source text as logical lines that remember where they stand, so that they can be edited.

`statements.py` is for comparing code, and forgets its text. A `CodeLine` keeps both: the text, and
tokens in which quotes, wrapping, comments and trailing commas make no difference. Blocks are found
by their indentation, which works for formatted code in any language.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from failure_lessons.git.process import encode
from failure_lessons.languages import language_of, read_routines
from failure_lessons.languages.python import PYTHON
from failure_lessons.languages.rust import RUST
from failure_lessons.languages.statements import END, TOKEN, Tokens

_LONG_STRING = r'"""(?s:\\.|.)*?"""' + r"|'''(?s:\\.|.)*?'''|`[^`]*`"
_PREFIXED_STRING = r"""[rRbBfFu]{1,2}(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')"""
#: It counts as one name, because a variable often becomes one when a function becomes a method.
_OWN_ATTRIBUTE = r"\b(?:self|this)\.\w+"
_LIFETIME = r"'\w+\b(?!')"
_NAME = re.compile(r"(?:self\.|this\.)?(?!\d)[\w$]+")
_OPENING = ("(", "[", "{")
_CLOSING = (")", "]", "}")
#: Outside Python, a statement goes on after a line that ends so, or before one that starts so.
_OPEN_ENDS = ("=", "&&", "||", "?", ".")
_CONTINUATION = re.compile(r"\s*(?:\.\w|\?|&&|\|\||: )")
_TYPE_KEYWORDS = frozenset(("class", "struct", "impl", "trait", "enum", "interface", "mod", "type"))


@dataclass(frozen=True, eq=False)
class CodeLine:
    """A simple statement or the head of a block, however many lines of the file it takes."""

    #: From the start of its first line to the end of its last.
    text: str
    #: Where that text starts in the file.
    start: int
    tokens: Tokens
    #: Where each token starts and ends in `text`.
    spans: tuple[tuple[int, int], ...]
    #: How many steps it is indented.
    level: int = 0
    #: The function or class that it belongs to, dotted; empty at the top of the file.
    routine: str = ""
    in_function: bool = False
    #: For a line such as ``}``, the tokens of the line whose block it closes.
    closes: Tokens = ()

    @property
    def end(self) -> int:
        """Where the line ends in the file."""
        return self.start + len(self.text)

    @property
    def indent(self) -> str:
        """The whitespace with which it starts."""
        return self.text.removesuffix(self.text.lstrip(" \t"))

    def source(self, first: int, end: int) -> str:
        """Return the text of the tokens from `first` up to `end`, as it is written."""
        if first == end:
            return ""
        return self.text[self.spans[first][0] : self.spans[end - 1][1]]

    def renamed(self, names: Mapping[str, str]) -> CodeLine:
        """Return the line with other names in place of some. Strings stay as they are."""
        if names.keys().isdisjoint(self.tokens):
            return self
        text = ""
        tokens, spans = [], []
        copied_to = 0
        for token, (start, end) in zip(self.tokens, self.spans, strict=True):
            text += self.text[copied_to:start]
            written = names.get(token, self.text[start:end])
            tokens.append(names.get(token, token))
            spans.append((len(text), len(text) + len(written)))
            text += written
            copied_to = end
        text += self.text[copied_to:]
        return replace(self, text=text, tokens=tuple(tokens), spans=tuple(spans))


@dataclass(frozen=True, eq=False)
class CodeFile:
    """A file, or a piece of one, as logical lines."""

    path: str
    text: str
    lines: Sequence[CodeLine]
    #: One step of indentation.
    step: str

    def routines(self) -> dict[str, list[CodeLine]]:
        """Return the lines of each function and class. Those outside any have the name ""."""
        routines: dict[str, list[CodeLine]] = {"": []}
        for line in self.lines:
            routines.setdefault(line.routine, []).append(line)
        return routines


@lru_cache(maxsize=32)
def read_code(path: str, text: str) -> CodeFile:
    """Split a text into logical lines. It need not parse, but then it has no routines."""
    lines = list(_split(path, text))
    step = _indentation_step(lines)
    owners = _routine_of_each_line(path, text)
    placed: list[CodeLine] = []
    openers: dict[int, Tokens] = {}
    seen: set[str] = set()
    routine, in_function = "", False
    number, counted_to = 1, 0
    for line in lines:
        number += text.count("\n", counted_to, line.start)
        counted_to = line.start
        owner = owners.get(number, routine)
        is_nested = in_function and f"{owner}.".startswith(f"{routine}.")
        if not is_nested:
            routine = owner
            is_first = bool(routine) and routine not in seen
            in_function = is_first and _starts_function(lines, len(placed))
        seen.add(routine)
        level = len(line.indent) // len(step)
        closes: Tokens = ()
        if line.tokens[0] in _CLOSING:
            closes = openers.get(level, ())
        else:
            openers[level] = line.tokens
        placed.append(
            replace(line, level=level, routine=routine, in_function=in_function, closes=closes)
        )
    return CodeFile(path, text, placed, step)


def _starts_function(lines: Sequence[CodeLine], index: int) -> bool:
    """Return whether the routine that starts at a line is a function, and not a class."""
    head = head_of(lines[number] for number in range(index, len(lines))) or lines[index]
    return _TYPE_KEYWORDS.isdisjoint(head.tokens[:3]) and not {"(", "="}.isdisjoint(head.tokens)


def head_of(routine: Iterable[CodeLine]) -> CodeLine | None:
    """Return the line that names a routine. Decorators and attributes may stand above it."""
    for line in routine:
        if line.tokens[0] not in ("@", "#"):
            return line
    return None


def block_end(lines: Sequence[CodeLine], index: int) -> int:
    """Return the index after the last line that is indented under ``lines[index]``."""
    end = index + 1
    while end < len(lines) and lines[end].level > lines[index].level:
        end += 1
    return end


def is_name(token: str) -> bool:
    """Return whether a token is an identifier or a keyword."""
    return _NAME.fullmatch(token) is not None


def names_in(lines: Iterable[CodeLine]) -> set[str]:
    """Return the identifiers and keywords of some lines. ``self.size`` gives ``size`` too."""
    names: set[str] = set()
    for line in lines:
        for token in filter(is_name, line.tokens):
            names.update((token, token.rpartition(".")[2]))
    return names


def _token_pattern(comment: str, extra: str = "(?!)") -> re.Pattern[str]:
    long_string = f"[rRbBfFu]{{0,2}}(?:{_LONG_STRING})"
    code = f"{extra}|{long_string}|{_PREFIXED_STRING}|{_OWN_ATTRIBUTE}|(?x:{TOKEN.pattern})"
    return re.compile(rf"(?P<skipped>{comment}|\\\n)|(?P<newline>\n)|(?P<code>{code})")


def _pattern_for(path: str) -> re.Pattern[str]:
    language = language_of(path)
    if language is None:
        return _token_pattern("(?!)")
    if language is PYTHON:
        return _token_pattern(r"#[^\n]*")
    if language is RUST:
        return _token_pattern(language.comment, _LIFETIME)
    return _token_pattern(language.comment)


def _split(path: str, text: str) -> Iterator[CodeLine]:
    """Yield the logical lines of a text, without blank lines, comments and docstrings."""
    is_python = language_of(path) is PYTHON
    code: list[re.Match[str]] = []
    depth = 0
    for match in _pattern_for(path).finditer(text + "\n"):
        if match.lastgroup == "code":
            code.append(match)
            depth = max(depth + (match[0] in _OPENING) - (match[0] in _CLOSING), 0)
        if match.lastgroup != "newline" or not code:
            continue
        continues = depth > 0
        if not is_python:
            continues = _statement_continues(code[-1][0], depth, text, match.end())
        if continues and match.end() <= len(text):
            continue
        start = text.rfind("\n", 0, code[0].start()) + 1
        tokens, spans = _plain_tokens(code, start)
        is_docstring = is_python and len(tokens) == 1 and tokens[0].endswith('"')
        if tokens and not is_docstring:
            yield CodeLine(text[start : match.end()], start, tokens, spans)
        code = []
        depth = 0


def _statement_continues(last_token: str, depth: int, text: str, position: int) -> bool:
    """Return whether a statement goes on at `position`, in a language whose blocks have braces."""
    if last_token == "{":
        return False
    return depth > 0 or last_token in _OPEN_ENDS or _CONTINUATION.match(text, position) is not None


def _plain_tokens(
    code: Sequence[re.Match[str]], offset: int
) -> tuple[Tokens, tuple[tuple[int, int], ...]]:
    """Return the tokens without a formatter's choices, and their places counted from `offset`."""
    tokens, spans = [], []
    following = [match[0] for match in code[1:]]
    for match, next_token in zip(code, [*following, ""], strict=False):
        is_last = next_token in ("", *_CLOSING)
        if match[0] in (",", ";") and is_last:
            continue
        tokens.append(match[0].replace("'", '"'))
        spans.append((match.start() - offset, match.end() - offset))
    return tuple(tokens), tuple(spans)


def _indentation_step(lines: Sequence[CodeLine]) -> str:
    """Return the whitespace that a block most often adds."""
    steps: Counter[str] = Counter()
    for outer, inner in pairwise(lines):
        if len(inner.indent) > len(outer.indent):
            steps[inner.indent[len(outer.indent) :]] += 1
    if steps:
        return steps.most_common(1)[0][0]
    if any("\t" in line.indent for line in lines):
        return "\t"
    return "    "


def _routine_of_each_line(path: str, text: str) -> dict[int, str]:
    """Return the innermost routine that has a statement on a line, by the line's number."""
    (routines,) = read_routines((path, encode(text)))
    starts, ends = {}, {}
    for name in sorted(routines, key=len):
        for statement in routines[name].body.statements:
            if statement.tokens == END:
                ends[statement.line] = name
            else:
                starts[statement.line] = name
    return ends | starts
