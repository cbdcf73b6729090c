"""Every test gets its own HOME, git configuration and temporary directory."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import stories
from harness import Repo
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

REAL_HOME = Path.home()


@pytest.fixture(scope="session")
def toolchain_settings(request, tmp_path_factory):
    """The variables that keep the toolchains offline, and quick to start."""
    # Compiling Go's standard library takes half a minute, so it is kept between test runs.
    cache = getattr(request.config, "cache", None)
    go_cache = cache.mkdir("go") if cache else tmp_path_factory.getbasetemp() / "go"
    return {
        "GOCACHE": str(go_cache),
        "GOPROXY": "off",
        "GOTOOLCHAIN": "local",
        "GOFLAGS": "",
        # A build that takes seconds gains nothing from Java's optimising compiler.
        "MAVEN_OPTS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        # rustup finds its toolchains through HOME.
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(REAL_HOME / ".rustup")),
    }


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch, toolchain_settings):
    home, temp = tmp_path / "home", tmp_path / "temp"
    home.mkdir()
    temp.mkdir()
    (home / ".gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
        "[maintenance]\nauto = false\n"  # or each commit would start one more git
    )
    for name in list(os.environ):
        if name.startswith(("GIT_", "GITHUB_", "PRE_COMMIT", "PYTEST_", "XDG_", "LESSONS_")):
            monkeypatch.delenv(name)
    for name in ("VIRTUAL_ENV", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "EDITOR", "VISUAL"):
        monkeypatch.delenv(name, raising=False)
    # A proof of our own lessons sets these, and they would name our environment to every project.
    for name in ("UV_PROJECT_ENVIRONMENT", "UV_NO_SYNC"):
        monkeypatch.delenv(name, raising=False)
    for name, value in toolchain_settings.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("TMPDIR", str(temp))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    monkeypatch.setenv("LESSONS_DEBUG", "1")
    # Or what a command prints would depend on how busy the machine is.
    monkeypatch.setenv("LESSONS_PROGRESS", "never")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    # The plugins of our own environment would only slow the small projects down.
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setattr("tempfile.tempdir", None)


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "project")


@pytest.fixture
def learned(tmp_path, tmp_path_factory):
    """The project of `stories`, with its lesson learned. Built once, then copied."""
    original = tmp_path_factory.getbasetemp() / "learned"
    if not original.exists():
        built = Repo.create(tmp_path / "built")
        stories.learned(built)
        built.path.rename(original)
    return Repo(shutil.copytree(original, tmp_path / "project"))


@pytest.fixture
def environment(tmp_path):
    """The project's own .venv, which borrows pytest from ours. Returns its site-packages."""
    home = tmp_path / "project" / ".venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home], check=True)
    (home / ".gitignore").write_text("*\n")
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(f"{Path(pytest.__file__).parent.parent}\n")
    return packages
