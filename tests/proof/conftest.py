import subprocess
import sys
import sysconfig

import pytest


@pytest.fixture
def environment(tmp_path):
    """The project's own .venv, which borrows pytest from ours. Returns its site-packages."""
    home = tmp_path / "project" / ".venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home], check=True)
    (home / ".gitignore").write_text("*\n")
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib") + "\n")
    return packages
