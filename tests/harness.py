"""Build real repositories in a few lines, and run the command in them."""

import io
import json
import os
import shutil
import subprocess
import textwrap
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pytest

from failure_lessons.cli.main import run

ROOT = Path(__file__).parent.parent
IN_CI = bool(os.environ.get("CI"))


def require(found, what):
    """Skip a test whose toolchain is absent. In CI, that is a failure."""
    if not found:
        (pytest.fail if IN_CI else pytest.skip)(f"{what} is not installed")


def require_program(name):
    require(shutil.which(name), name)


@dataclass
class Reply:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@dataclass
class Repo:
    path: Path

    @classmethod
    def create(cls, path, *options):
        path.mkdir(parents=True)
        repo = cls(path)
        repo.git("init", "-q", *options)
        return repo

    def clone(self, name, *options):
        self.git("clone", "-q", *options, self.path.as_uri(), str(self.path.parent / name))
        return Repo(self.path.parent / name)

    def run(self, *command, **options):
        done = subprocess.run(
            command, cwd=self.path, capture_output=True, text=True, input="", **options
        )
        return Reply(done.returncode, done.stdout, done.stderr)

    def git(self, *args):
        reply = self.run("git", *args)
        assert reply.code == 0, reply.out + reply.err
        return reply.out.rstrip("\n")

    def read(self, path):
        return (self.path / path).read_text(encoding="utf-8")

    def write(self, files):
        """Text is dedented, bytes are written as they are, and None deletes the file."""
        for name, content in files.items():
            file = self.path / name
            if content is None:
                file.unlink()
                continue
            file.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, str):
                content = textwrap.dedent(content).lstrip("\n").encode()
            file.write_bytes(content)

    def replace(self, path, old, new):
        data = (self.path / path).read_bytes()
        assert old.encode() in data, f"{old!r} is not in {path}"
        (self.path / path).write_bytes(data.replace(old.encode(), new.encode()))

    def commit(self, message, files=None):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.head

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    @property
    def status(self):
        return self.git("status", "--porcelain", "--untracked-files=all")

    def lessons(self, *args, code=0, stdin=""):
        """Run the command in this process. `code` is the exit code to expect; None takes any."""
        out, err = io.StringIO(), io.StringIO()
        given = io.TextIOWrapper(io.BytesIO(stdin.encode()), encoding="utf-8")
        with redirect_stdout(out), redirect_stderr(err), mock.patch("sys.stdin", given):
            exit_code = run(["-C", str(self.path), *map(str, args)])
        reply = Reply(exit_code, out.getvalue(), err.getvalue())
        assert code in (None, exit_code), f"exit {exit_code}\n{reply.out}{reply.err}"
        return reply

    def refuses(self, *args, **options):
        """The one line of a command that must stop on bad input and change nothing."""
        before = self.git("rev-list", "--all"), self.status
        reply = self.lessons(*args, code=2, **options)
        assert (self.git("rev-list", "--all"), self.status) == before
        assert len(reply.err.splitlines()) == 1, reply.err
        return reply.err

    def verify(self, *args):
        """The only result of `lessons verify`."""
        (result,) = self.lessons("verify", "--json", *args, code=None).json["results"]
        return result


def verdict(result):
    """A result in a word or two, such as ``proven head`` or ``inconclusive skipped``."""
    return " ".join(filter(None, (result["verdict"], result["at"], result["reason"])))


def runs(result):
    return {t["id"]: (t["fixed"], t["reverted"], t["restored"]) for t in result["tests"]}
