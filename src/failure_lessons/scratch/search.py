"""Search the text files of a tree, reading only those that changed since the last such search.

What a search found is kept in the git directory, with the name of the tree. For another tree, git
says which files differ, and only those are searched.
"""

from __future__ import annotations

from binascii import crc32
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase

from failure_lessons import limits
from failure_lessons.cache import Cache, digest, file_stamp
from failure_lessons.git import history
from failure_lessons.git.process import GitError, decode, encode, literal, split_fields
from failure_lessons.git.repository import Repository
from failure_lessons.scratch.objects import ScratchObjects

#: A smaller tree is searched so quickly that keeping the answer would not pay.
_LEAST_FILES = 1000
#: So many answers are kept. A new question takes the place of an old one.
_MOST_ANSWERS = 256
#: Past so many paths, a command line gets too long, and naming them saves little.
_MOST_NAMED = 200
# These outrank the user's configuration of `git grep`.
_GREP = ("grep", "--no-color", "--no-line-number", "--no-column", "-z", "-I")

#: What was found in each file. A file in which nothing was found is absent.
Found = dict[str, list[str]]
#: Looks in the given files of a tree, or in all of them if none is given.
_Look = Callable[[Sequence[str]], Found]


class TreeSearch:
    """Answers questions about all the files of a tree or a commit, which is named by its hash."""

    def __init__(self, repo: Repository, objects: ScratchObjects) -> None:
        self._repo = repo
        self._objects = objects
        self._cache = Cache.of(repo)
        self._answers: dict[tuple[str, ...], Found] = {}
        #: Whether git could not read a file, as in a partial clone. Such an answer is not kept.
        self._has_gaps = False

    def files_with(self, tree: str, words: Iterable[str], glob: str = "*") -> list[str]:
        """Return the text files that hold any of the words, among those that match `glob`."""
        options = []
        for word in words:
            options += ["-e", word]
        if not options:
            return []
        options = ["--files-with-matches", "--fixed-strings", *options]

        def look(paths: Sequence[str]) -> Found:
            matching = [path for path in paths if fnmatchcase(path, glob)]
            if paths and not matching:
                return {}
            names = split_fields(self._grep(tree, options, literal(matching) or [glob]))
            return {name.partition(":")[2]: [] for name in names}  # each is "<tree>:<path>"

        return list(self._answer(tree, [glob, *options], look))

    def matches(self, tree: str, pattern: str) -> Found:
        """Return the pieces of text that match an extended regular expression."""
        options = ["-o", "-E", "-e", pattern]

        def look(paths: Sequence[str]) -> Found:
            found: Found = {}
            for line in decode(self._grep(tree, options, literal(paths) or ["."])).split("\n"):
                place, _, text = line.partition("\0")
                if text:
                    found.setdefault(place.partition(":")[2], []).append(text)
            return found

        return self._answer(tree, options, look)

    def _grep(self, tree: str, options: Sequence[str], pathspecs: Sequence[str]) -> bytes:
        """Return what `git grep` prints."""
        too_large = list(self._large_files(tree))[:_MOST_NAMED]
        left_out = [f":(exclude,literal){path}" for path in too_large]
        reply = self._objects.git.call(*_GREP, *options, tree, "--", *pathspecs, *left_out)
        if reply.stderr or reply.code not in (0, 1):  # 1 means that nothing was found
            self._has_gaps = True
        return reply.stdout

    def _large_files(self, tree: str) -> Found:
        """Return the files that are too large to search."""

        def look(paths: Sequence[str]) -> Found:
            found: Found = {}
            listing = ("ls-tree", "-r", "-z", "--long", "--full-tree", tree, "--")
            for row in split_fields(self._objects.git.call(*listing, *literal(paths)).stdout):
                details, _, path = row.partition("\t")
                size = details.rpartition(" ")[2]
                if size.isdigit() and not limits.SEARCHED.allows(int(size)):
                    found[path] = []
            return found

        return self._answer(tree, ["sizes"], look)

    def _answer(self, tree: str, question: Sequence[str], look: _Look) -> Found:
        """Return what `look` finds in all the files of a tree, in the order of their paths."""
        asked = (tree, *question)
        if asked not in self._answers:
            if len(self._objects.files(tree).entries) < _LEAST_FILES:
                self._answers[asked] = look([])
            else:
                self._answers[asked] = self._updated_answer(tree, question, look)
        return self._answers[asked]

    def _updated_answer(self, tree: str, question: Sequence[str], look: _Look) -> Found:
        """Bring the last answer to a question up to date, and keep it for the next time."""
        key = digest([self._attributes(tree), *map(encode, question)])
        place = str(crc32(encode("\0".join(question))) % _MOST_ANSWERS)
        found = None
        # The earlier tree may be gone.
        with suppress(KeyError, GitError):
            earlier_tree, earlier = self._cache.read("search", place, key)
            changed = [each.path for each in history.changes(self._objects.git, earlier_tree, tree)]
            if not changed:
                return dict(earlier)
            if len(changed) <= _MOST_NAMED:
                for path in changed:
                    earlier.pop(path, None)
                merged = earlier | look(changed)
                found = {path: merged[path] for path in sorted(merged, key=encode)}
        if found is None:
            found = look([])
        if not self._has_gaps:
            self._cache.write("search", place, key, (tree, found))
        return found

    def _attributes(self, tree: str) -> bytes:
        """Return a digest of what tells git which files are binary. It asks the work tree."""
        paths = {".gitattributes"}
        for path in self._objects.files(tree).entries:
            if path.endswith("/.gitattributes"):
                paths.add(path)
        stamps = [encode(path) + file_stamp(self._repo.top / path) for path in sorted(paths)]
        return digest([self._objects.git_settings, *stamps])
