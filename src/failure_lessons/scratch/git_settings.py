"""Tell when something outside a tree has changed the way in which git writes or reads its files."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from failure_lessons.cache import digest, file_stamp
from failure_lessons.git.process import encode, split_fields
from failure_lessons.git.repository import Repository

_SYSTEM_ATTRIBUTES = "/etc/gitattributes"
_SECTIONS = r"^(attr|core|diff|filter|grep)\."


def digest_of_git_settings(repo: Repository) -> bytes:
    """Return a digest of git's version, its settings, and the attributes that are in no tree."""
    settings = repo.git.call("config", "-z", "--get-regexp", _SECTIONS).stdout
    config_home = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    files = [f"{config_home}/git/attributes", _SYSTEM_ATTRIBUTES, shutil.which("git") or ""]
    files.append(str(repo.common_dir / "info" / "attributes"))
    for setting in split_fields(settings):
        name, _, value = setting.partition("\n")
        if name == "core.attributesfile":
            files.append(value)

    parts = [settings]
    for file in files:
        place = Path(repo.top, os.path.expanduser(file))  # noqa: PTH111
        parts.append(file_stamp(os.path.realpath(place)))
    for name in ("GIT_ATTR_NOSYSTEM", "GIT_ATTR_SOURCE"):
        parts.append(encode(os.environ.get(name, "")))
    return digest(parts)
