"""A temporary store of git objects, for building trees without writing to the user's repository.

New objects go to a directory of our own that borrows theirs, and each operation has its own index.
"""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from failure_lessons.git.files import StoredFiles, TreeEntry
from failure_lessons.git.process import Git, decode, encode
from failure_lessons.git.repository import Repository

# Each of these would touch the user's git directory, run their programs or leave files out.
_SETTINGS = (
    "core.splitIndex=false",
    "core.sparseCheckout=false",
    "index.sparse=false",
    "core.fsmonitor=",
    "core.untrackedCache=false",
    "core.safecrlf=false",
    "submodule.recurse=false",
    "apply.ignoreWhitespace=no",
    f"core.hooksPath={os.devnull}",
)
# So many trees have their list of files kept in memory.
_MOST_LISTINGS = 32


class ScratchObjects:
    """The git plumbing that makes blobs and trees in `directory`, and checks them out."""

    def __init__(self, repo: Repository, directory: Path) -> None:
        self._repo = repo
        self.directory = directory
        self._objects = directory / "objects"
        _borrow(self._objects, repo.common_dir / "objects")
        options: list[str] = []
        for setting in _SETTINGS:
            options += ["-c", setting]
        self.git = Git(repo.top, {"GIT_OBJECT_DIRECTORY": str(self._objects)}, tuple(options))
        self._files: dict[str, StoredFiles] = {}
        # A proof applies the same patch twice, and each time git rewrites the whole index.
        self.patched = lru_cache(maxsize=256)(self._patched)

    def copied_to(self, directory: Path) -> ScratchObjects:
        """Return a store with the same objects in another directory, which can outlast this one."""
        shutil.copytree(self._objects, directory / self._objects.name)
        return ScratchObjects(self._repo, directory)

    def files(self, tree: str) -> StoredFiles:
        """Return the files of a tree or a commit."""
        files = self._files.get(tree)
        if files is None:
            if len(self._files) > _MOST_LISTINGS:
                self._files = {}
            files = StoredFiles.of_tree(self.git, tree)
            self._files[tree] = files
        return files

    def blob(self, data: bytes) -> str:
        """Store a file's content, and return its hash."""
        return self.git.text("hash-object", "-w", "--no-filters", "--stdin", stdin=data)

    def edited(self, tree: str, entries: Mapping[str, TreeEntry | None]) -> str:
        """Return `tree` with these files replaced, or removed where the entry is None."""
        if not entries:
            return tree
        removals, additions = [], []
        for path, entry in entries.items():
            if entry is None:
                removals.append(f"0 {'0' * len(tree)}\t{path}\0")
            else:
                additions.append(f"{entry.mode} {entry.oid}\t{path}\0")
        # Removals go first, since a file may take the place of a folder.
        rows = "".join(removals + additions)
        with self._index(tree) as env:
            self.git.run("update-index", "-z", "--index-info", stdin=encode(rows), env=env)
            return self.git.text("write-tree", "--missing-ok", env=env)

    def _patched(self, tree: str, patch: bytes, *options: str) -> str | None:
        """Return `tree` with a patch applied; None if it does not fit."""
        with self._index(tree) as env:
            apply = ("apply", "--cached", "--whitespace=nowarn", *options, "-")
            if not self.git.call(*apply, stdin=patch, env=env).ok:
                return None
            return self.git.text("write-tree", "--missing-ok", env=env)

    @contextmanager
    def fitting(self, tree: str) -> Iterator[Callable[[bytes], bool]]:
        """Yield a function that tells whether a patch applies to `tree`. It suits many patches."""
        with self._index(tree) as env:

            def applies(patch: bytes) -> bool:
                check = ("apply", "--cached", "--check", "--whitespace=nowarn", "-")
                return self.git.call(*check, stdin=patch, env=env).ok

            yield applies

    def paths_in(self, patch: bytes) -> list[str] | None:
        """Return every path that a patch reads or writes; None if it is no patch."""
        found = []
        # Git lists a rename by its target alone, so the patch is read in both directions.
        for direction in ((), ("-R",)):
            reply = self.git.call("apply", "--numstat", "-z", *direction, "-", stdin=patch)
            if not reply.ok:
                return None
            for row in decode(reply.stdout).split("\0"):
                if row:
                    found.append(row.split("\t", 2)[-1])
        return list(dict.fromkeys(found))

    def merged(self, ours: bytes, base: bytes, theirs: bytes, favour: str | None) -> bytes | None:
        """Merge three versions of one file. None on a conflict, unless a side is favoured."""
        with tempfile.TemporaryDirectory(dir=self.directory) as directory:
            files = [Path(directory, name) for name in ("ours", "base", "theirs")]
            for file, data in zip(files, (ours, base, theirs), strict=True):
                file.write_bytes(data)
            command = ["merge-file", "-p"]
            if favour:
                command.append(f"--{favour}")
            reply = self.git.call(*command, *map(str, files))
        if not reply.ok:
            return None
        return reply.stdout

    def snapshot(self, left_alone: Sequence[str] = ()) -> str:
        """Return the tree that `git add --all` would stage, if it passed over some files."""
        with self._index(None) as env:
            index = self._repo.hook_index or self._repo.git_dir / "index"
            if index.exists():
                shutil.copy2(index, env["GIT_INDEX_FILE"])
            excluded = [f":(exclude,literal){path}" for path in left_alone]
            self.git.run("add", "--all", "--", *excluded, env=env)
            return self.git.text("write-tree", "--missing-ok", env=env)

    def start_copy(self, root: Path, head: str) -> Path:
        """Make a git directory at `head`, for tests that ask git about their own project.

        It has the user's branches and tags. It has no remotes, which would be a way back.
        """
        root.mkdir(parents=True)
        algorithm = "sha256" if len(head) == 64 else "sha1"
        env = {"GIT_DEFAULT_REF_FORMAT": "files"}
        Git(root).run("init", "-q", "--template=", f"--object-format={algorithm}", env=env)
        git_dir = root / ".git"
        _borrow(git_dir / "objects", self._objects)
        current = head
        if self._repo.is_at_head and (branch := self._repo.current_branch()):
            current = f"ref: refs/heads/{branch}"
            (git_dir / "refs/heads" / branch).parent.mkdir(parents=True, exist_ok=True)
            (git_dir / "refs/heads" / branch).write_text(head + "\n", newline="\n")
        (git_dir / "HEAD").write_bytes(encode(current + "\n"))
        kinds = ("refs/heads", "refs/remotes", "refs/tags")
        refs = self.git.run("for-each-ref", "--format=%(objectname) %(refname)", *kinds)
        (git_dir / "packed-refs").write_bytes(refs)
        if (self._repo.common_dir / "shallow").exists():
            shutil.copy(self._repo.common_dir / "shallow", git_dir)
        return git_dir

    def check_out(self, tree: str, root: Path, index: Path) -> None:
        """Write `tree` to `root` as the user's own checkout would: same filters, same line ends."""
        self._at(root, index).run("read-tree", "-u", "--reset", tree)

    def _at(self, root: Path, index: Path) -> Git:
        """Return a git with the user's configuration, and another work tree and index."""
        env = {
            **self.git.env,
            "GIT_DIR": str(self._repo.git_dir),
            "GIT_WORK_TREE": str(root),
            "GIT_INDEX_FILE": str(index),
        }
        return Git(root, env, self.git.options)

    @contextmanager
    def _index(self, tree: str | None) -> Iterator[dict[str, str]]:
        """Yield the variable that points git to a temporary index, which holds `tree`."""
        with tempfile.TemporaryDirectory(dir=self.directory) as directory:
            env = {"GIT_INDEX_FILE": str(Path(directory, "index"))}
            if tree:
                self.git.run("read-tree", tree, env=env)
            yield env


def _borrow(objects: Path, lender: Path) -> None:
    """Let git read the objects of `lender` as if they were in `objects`."""
    (objects / "info").mkdir(parents=True, exist_ok=True)
    (objects / "info" / "alternates").write_bytes(os.fsencode(lender) + b"\n")
