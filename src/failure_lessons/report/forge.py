"""The addresses of commits, code and issues on the forge that hosts the repository.

An address is built from the remote's host and path alone, so the user name, the password or the
token in a remote's URL never reaches the report.
"""

from __future__ import annotations

import re
from typing import NamedTuple
from urllib.parse import quote

from failure_lessons.git.files import StoredFiles
from failure_lessons.languages import read_outline, read_routines
from failure_lessons.redact import redact
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.testid import TestId


class _Layout(NamedTuple):
    """What follows the repository's address on one kind of forge."""

    commit: str
    compare: str
    file: str
    line: str
    issue: str


_GITHUB = _Layout("commit/{}", "compare/{}...{}", "blob/{}/{}", "#L{}", "issues/{}")
_GITLAB = _Layout("-/commit/{}", "-/compare/{}...{}", "-/blob/{}/{}", "#L{}", "-/issues/{}")
_GITEA = _Layout("commit/{}", "compare/{}...{}", "src/commit/{}/{}", "#L{}", "issues/{}")
_BITBUCKET = _Layout("commits/{}", "commits/{1}", "src/{}/{}", "#lines-{}", "issues/{}")
#: By a part of the host's name.
_LAYOUTS = {
    "github": _GITHUB,
    "gitlab": _GITLAB,
    "codeberg": _GITEA,
    "forgejo": _GITEA,
    "gitea": _GITEA,
    "bitbucket.org": _BITBUCKET,
}

_REMOTE = re.compile(
    r"""
    (?: (?P<scheme>[a-z+]+) :// )?
    (?: .* @ )?                                    # a user, and perhaps a password
    (?: ssh\. | altssh\. )?                        # the forges' hosts for SSH on port 443
    (?P<host> [a-z0-9.-]+ \. [a-z]+ ) (?: -\w+ )?  # github.com-work is an alias in ~/.ssh/config
    (?(scheme) (?P<port> :\d+ )? / | :/? )
    (?P<path> [\w.~-]+ (?: / [\w.~-]+ )+? ) (?: \.git )? /? (?: [?\#].* )?
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_COMMIT_OR_RANGE = re.compile(r"(?P<first>[0-9a-f]{7,64})(?:\.\.(?P<last>[0-9a-f]{7,64}))?")
#: The lengths of the hashes that we write, and of whole ones.
_HASH_LENGTHS = (12, 40, 64)


class _Site(NamedTuple):
    address: str
    layout: _Layout


def _site_of(remote_url: str) -> _Site | None:
    """Return the repository's page on its forge; None if the remote is on none that we know."""
    remote = _REMOTE.fullmatch(remote_url.strip())
    if remote is None:
        return None
    host = remote["host"].lower()
    origin = f"https://{host}"
    if remote["scheme"] in ("http", "https"):
        origin = f"{remote['scheme']}://{host}{remote['port'] or ''}"
    address = f"{origin}/{remote['path'].removesuffix('.git')}"
    for name, layout in _LAYOUTS.items():
        if name in host and redact(address) == address:
            return _Site(address, layout)
    return None


class Forge:
    """Gives the address of what a lesson names. Code is linked as it is at HEAD."""

    def __init__(self, site: _Site, store: LessonStore, head: str) -> None:
        self._site = site
        self._head = head
        self._files = StoredFiles.of_tree(store.project.repo.git, head)
        #: People may have written these with shorter hashes than ours.
        self._fixes = {lesson.fix for lesson in store.lessons}
        #: By file, the line of each definition and test.
        self._lines: dict[str, dict[str, int]] = {}

    @classmethod
    def of(cls, store: LessonStore) -> Forge | None:
        """Return the forge of the remote `origin`, or else of the first one; None if unknown."""
        repo = store.project.repo
        remotes = repo.git.text("remote").split()
        head = repo.head()
        if not remotes or head is None:
            return None
        remote = remotes[0]
        if "origin" in remotes:
            remote = "origin"
        site = _site_of(repo.git.answer("remote", "get-url", "--", remote) or "")
        if site is None:
            return None
        return cls(site, store, head)

    def address_of(self, code: str) -> str | None:
        """Return the address of a commit, a range, a file or a ``path::name``; else None."""
        layout = self._site.layout
        path, name = TestId.parse(code)
        if path in self._files.entries:
            page = layout.file.format(self._head, quote(path))
            if name and (line := self._lines_in(path).get(name)):
                page += layout.line.format(line)
            return self._address(page)

        named = _COMMIT_OR_RANGE.fullmatch(code)
        if named is None or not (len(named["first"]) in _HASH_LENGTHS or code in self._fixes):
            return None
        if named["last"]:
            return self._address(layout.compare.format(named["first"], named["last"]))
        return self._address(layout.commit.format(code))

    def address_of_issue(self, number: str) -> str:
        """Return the address of an issue, or on GitHub and Gitea of a pull request."""
        return self._address(self._site.layout.issue.format(number))

    def _address(self, page: str) -> str:
        return f"{self._site.address}/{page}"

    def _lines_in(self, path: str) -> dict[str, int]:
        if path not in self._lines:
            source = self._files.read_to_parse(path)
            (routines,) = read_routines((path, source))
            lines = {name: routine.line for name, routine in routines.items()}
            if outline := read_outline(path, source):
                lines.update({name: test.line for name, test in outline.tests.items()})
            self._lines[path] = lines
        return self._lines[path]
