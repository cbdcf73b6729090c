"""A temporary store of git objects, for building trees without writing to the user's repository.

New objects go to a directory of our own that borrows theirs, and each operation has its own index.
"""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path

from failure_lessons.git import history
from failure_lessons.git.files import StoredFiles, TreeEntry
from failure_lessons.git.process import Git, decode, encode
from failure_lessons.git.repository import Repository
from failure_lessons.scratch.git_settings import digest_of_git_settings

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
        self._edited = lru_cache(maxsize=256)(self._with_index_rows)
        # Most trees are built from the same few, and reading one takes git far longer than this.
        self._index_of = lru_cache(maxsize=4)(self._read_index)

    @cached_property
    def git_settings(self) -> bytes:
        """A digest of all, outside a tree, that decides how git writes and searches its files."""
        return digest_of_git_settings(self._repo)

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
            files = self._list(tree)
            self._files[tree] = files
        return files

    def _list(self, tree: str) -> StoredFiles:
        """List a tree. Only the first is read whole: the others are that one with some changes."""
        known = next(iter(self._files.copy().items()), None)
        if known is None:
            return StoredFiles.of_tree(self.git, tree)
        known_tree, known_files = known
        entries = dict(known_files.entries)
        is_in_order = True
        for change in history.changes(self.git, known_tree, tree):
            if change.new is None:
                del entries[change.path]
            else:
                is_in_order = is_in_order and change.path in entries
                entries[change.path] = change.new
        if not is_in_order:
            entries = {path: entries[path] for path in sorted(entries, key=encode)}
        return known_files.with_entries(entries)

    def blob(self, data: bytes) -> str:
        """Store a file's content, and return its hash."""
        return self.git.text("hash-object", "-w", "--no-filters", "--stdin", stdin=data)

    def edited(self, tree: str, entries: Mapping[str, TreeEntry | None]) -> str:
        """Return `tree` with these files replaced, or removed where the entry is None."""
        if not entries:
            return tree
        return self._edited(tree, _index_rows(entries, len(tree)))

    def _with_index_rows(self, tree: str, rows: bytes) -> str:
        """Return `tree` with some changes, written as `git update-index` reads them."""
        with self._index(tree) as env:
            self.git.run("update-index", "-z", "--index-info", stdin=rows, env=env)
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

    def check_out_only(self, tree: str, paths: Sequence[str], root: Path, index: Path) -> None:
        """Write some of the files of `tree` to `root`. Git then looks at no other file."""
        entries = self.files(tree).entries
        rows = _index_rows({path: entries[path] for path in paths}, len(tree))
        names = encode("".join(f"{path}\0" for path in paths))
        git = self._at(root, index)
        git.run("update-index", "-z", "--index-info", stdin=rows)
        git.run("checkout-index", "--force", "--index", "-z", "--stdin", stdin=names)

    def differences(self, tree: str, root: Path, index: Path) -> list[str]:
        """Return the paths at which `tree` differs from what was last checked out in `root`."""
        options = ("--cached", "--name-only", "-z", "--no-renames", "--ignore-submodules=none")
        return self._at(root, index).fields("diff-index", *options, tree, "--")

    def filtered(self, root: Path, index: Path) -> list[str]:
        """Return the files in `root` that a program such as Git LFS or git-crypt has written."""
        return self._at(root, index).fields("ls-files", "-z", "--", ".", ":(exclude,attr:!filter)")

    def refresh_index(self, root: Path, index: Path) -> None:
        """Let the index of `root` know the new times of its files."""
        self._at(root, index).run("update-index", "-q", "--really-refresh")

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
            index = Path(directory, "index")
            if tree:
                index.write_bytes(self._index_of(tree))
            yield {"GIT_INDEX_FILE": str(index)}

    def _read_index(self, tree: str) -> bytes:
        """Return the content of an index file that holds `tree`."""
        with self._index(None) as env:
            self.git.run("read-tree", tree, env=env)
            return Path(env["GIT_INDEX_FILE"]).read_bytes()


def _index_rows(entries: Mapping[str, TreeEntry | None], hash_length: int) -> bytes:
    """Return the input of `git update-index -z --index-info`. None removes a file."""
    removals, additions = [], []
    for path, entry in entries.items():
        if entry is None:
            removals.append(f"0 {'0' * hash_length}\t{path}\0")
        else:
            additions.append(f"{entry.mode} {entry.oid}\t{path}\0")
    # Removals go first, since a file may take the place of a folder.
    return encode("".join(removals + additions))


def _borrow(objects: Path, lender: Path) -> None:
    """Let git read the objects of `lender` as if they were in `objects`."""
    (objects / "info").mkdir(parents=True, exist_ok=True)
    (objects / "info" / "alternates").write_bytes(os.fsencode(lender) + b"\n")
