"""Tell two kinds of change that travel with a fix: a release bump, and a change of dependency."""

from __future__ import annotations

import json
import posixpath
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Set

from failure_lessons.languages.statements import limit_passed_by

_RELEASE_LINE = re.compile(
    rb"""
    ^ (?P<indent> [ \t]* )
      (?P<declaration>
        (?: (?: export | pub(?:\(\w+\))? | const | let | var | static | final ) \s+ )*
        (?: module\. )? (?: exports\. )?
        (?: ["']? _* (?: (?:app|lib|package|pkg) _? )? (?: version | release )
            (?: _? (?:info|tuple|string|number|date) )? _* ["']?
            (?: \s* : \s* [&'\w\ ]+ | \s+ string )?     # a type
            \s* [=:] \s* )+
      )
      (?P<value> ["'`] v? \d [^"'`\n]* ["'`] | [(\[] \d+ , [^)\]\n]* [)\]] )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_RELEASE_WORD = re.compile(rb"version|release", re.IGNORECASE)
_VERSION_FILE = re.compile(r"(?:^|/)[._]*version_*(?:\.\w+)?$", re.IGNORECASE)
_NUMBER = re.compile(rb"\d[\w.+-]*")
_LOGIC = re.compile(rb"\b(?:if|for|while|def|class|func|fn|function)\b|=>")

_LOCK_FILE = re.compile(r"\.lockb?$|-lock\.(?:json|yaml)$|^npm-shrinkwrap\.json$")
_LIST_OF_REQUIREMENTS = re.compile(
    r"(?:^|/)(?:(?:requirements|constraints)[^/]*\.(?:txt|in)|requirements/[^/]*|go\.mod"
    r"|setup\.(?:py|cfg)|environment\.ya?ml|Gemfile)$"
)
# Such as `a>=1`, `a @ git+https://`, Go's `a v1.2` or Ruby's `~> 1`; but not `if port > 1`.
_REQUIREMENT = re.compile(
    rb"""(?:^|["'])\s*-?\s*[\w.,\[\]-]+\s*(?:[<>]=?|[=~!]=)\s*\d|\bgit\+|\sv\d+\.\d|~>"""
)
#: The manifests that list dependencies in tables.
MANIFESTS = ("pyproject.toml", "Cargo.toml", "Pipfile", "package.json")
_DEPENDENCY_KEY = re.compile(r"dependencies$|^(?:overrides|resolutions|patch|sources)$", re.I)
_FOR_DEVELOPERS = re.compile(r"(?:^|[/_-])(?:dev|test|doc|lint|typing)")


def with_release_of(path: str, old: bytes, new: bytes) -> bytes:
    """Return the old content of a file, with the lines that name the release taken from the new."""
    if limit_passed_by(old) or limit_passed_by(new):
        return old
    # A module called `version` may also compare versions, and have a wrong number in it.
    is_version_file = _VERSION_FILE.search(path) and not _LOGIC.search(new)
    if is_version_file and _NUMBER.sub(b"0", old) == _NUMBER.sub(b"0", new):
        return new
    old_releases, new_releases = _release_lines(old), _release_lines(new)
    if not old_releases:
        return old
    lines = []
    for line in old.splitlines(keepends=True):
        declaration = _release_declared_in(line)
        # Several such lines are a table of versions, and not the project's own.
        if len(old_releases[declaration]) == len(new_releases[declaration]) == 1:
            lines += new_releases[declaration]
        else:
            lines.append(line)
    return b"".join(lines)


def _release_lines(content: bytes) -> defaultdict[bytes, list[bytes]]:
    """Return the lines that name a release, by their starts."""
    found: defaultdict[bytes, list[bytes]] = defaultdict(list)
    if not _RELEASE_WORD.search(content):
        return found
    for line in content.splitlines(keepends=True):
        if declaration := _release_declared_in(line):
            found[declaration].append(line)
    return found


def _release_declared_in(line: bytes) -> bytes:
    """Return the start of a line such as ``__version__ = "1.2"``; empty for any other line."""
    match = _RELEASE_LINE.match(line)
    # Inside a function or a table, `version: "2"` is more likely that of a format.
    if match is None or (match["indent"] and match["value"].count(b".") < 2):
        return b""
    return match["indent"] + match["declaration"]


def lists_dependencies(path: str) -> bool:
    """Return whether a file's name is that of a manifest, a lock file or a list of requirements."""
    name = posixpath.basename(path)
    return bool(name in MANIFESTS or _LOCK_FILE.search(name) or _LIST_OF_REQUIREMENTS.search(path))


def changes_a_dependency(path: str, old: bytes, new: bytes, past_releases: Set[bytes]) -> bool:
    """Return whether an edit to a manifest or a lock file changes what the program runs on.

    A lock file also holds the project's own version, which was one of `past_releases`.
    """
    name = posixpath.basename(path)
    if name in MANIFESTS:
        return _declared_dependencies(name, old) != _declared_dependencies(name, new)
    old_lines, new_lines = set(old.splitlines()), set(new.splitlines())
    if _LOCK_FILE.search(name):
        # Lines that are only added belong to a new package, which the manifest shows too.
        return any(releases_in(line).isdisjoint(past_releases) for line in old_lines - new_lines)
    if _FOR_DEVELOPERS.search(path):
        return False
    return any(map(_REQUIREMENT.search, old_lines ^ new_lines))


def releases_in(manifest: bytes) -> set[bytes]:
    """Return the versions, with their quotes, that a manifest gives to its own package."""
    matches = map(_RELEASE_LINE.match, manifest.splitlines())
    return {match["value"] for match in matches if match}


def _declared_dependencies(name: str, content: bytes) -> object:
    """Return the tables of a manifest that list dependencies; all its text if it does not parse."""
    try:
        if name.endswith(".json"):
            manifest = json.loads(content or b"{}")
        else:
            manifest = tomllib.loads(content.decode())
    except ValueError:
        return content
    return dict(_dependency_tables("", manifest))


def _dependency_tables(key: str, value: object) -> Iterator[tuple[str, object]]:
    """Yield each list of dependencies below a key, but for those that only developers install."""
    if _FOR_DEVELOPERS.search(key):
        return
    is_list = _DEPENDENCY_KEY.search(key.rpartition("/")[2]) or key == "/packages"
    if isinstance(value, dict) and (not is_list or key.endswith("optional-dependencies")):
        for inner_key, inner in value.items():
            yield from _dependency_tables(f"{key}/{inner_key}", inner)
    elif is_list or "optional-dependencies/" in key:
        yield key, value
