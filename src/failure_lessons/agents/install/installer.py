"""Write the agents' files, or restore them, in a commit of their own."""

from __future__ import annotations

from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import Protocol

from failure_lessons.agents.install.hook_settings import HookSettings, runs_our_hook
from failure_lessons.agents.install.skill import SKILLS, Skill
from failure_lessons.commands.saving import transaction
from failure_lessons.errors import LessonsError
from failure_lessons.git.atomic import write_file
from failure_lessons.store import journal
from failure_lessons.store.destinations import real_path
from failure_lessons.store.project import Project
from failure_lessons.store.saved import Mode, Saved
from failure_lessons.transcripts.agents import AGENTS
from failure_lessons.transcripts.agents.contract import Agent


class AgentFile(Protocol):
    """A file of an agent that is ours in whole or in part. As its content, None means no file."""

    @property
    def path(self) -> str:
        """The file's path from the top of the repository."""

    def added(self, old: bytes | None) -> bytes | None:
        """Return the file's content with our part in it."""

    def removed(self, old: bytes | None) -> bytes | None:
        """Return the file's content without our part."""


def install(project: Project, agents: Sequence[Agent], mode: Mode, *, undo: bool) -> list[Saved]:
    """Give the agents our hooks and our skill, or with `undo` take them out.

    The files that cannot be committed are only written, so there may be two results.
    """
    verb = "add"
    if undo:
        verb = "remove"
    titles = " and ".join(agent.title for agent in agents)

    files_by_mode: dict[Mode, list[AgentFile]] = {}
    for file in _files_to_change(project, agents, undo=undo):
        files_by_mode.setdefault(_mode_for(project, file, mode), []).append(file)

    results = []
    for file_mode, files in files_by_mode.items():
        with transaction(project, file_mode, of_lessons=False) as tx:
            tx.subject = f"chore: {verb} failure lessons hooks for {titles}"
            for file in files:
                if undo:
                    tx.write(file.path, _uninstalled_content(project, file))
                else:
                    tx.write(file.path, _installed_content(project, file, mode))
        results.append(tx.saved)
    return results


def files_of(agent: Agent) -> list[AgentFile]:
    """Return the files that an agent gets: its settings first, and then the skills."""
    skills = [Skill(agent.skills_folder, name) for name in SKILLS]
    return [HookSettings(agent), *skills]


def _files_to_change(project: Project, agents: Sequence[Agent], *, undo: bool) -> list[AgentFile]:
    """Return the agents' files, each once. Undoing spares those that another agent still uses."""
    files = {}
    for agent in agents:
        for file in files_of(agent):
            files[file.path] = file
    if undo:
        for other in AGENTS.values():
            settings = project.top / other.settings_file
            if other not in agents and settings.is_file() and runs_our_hook(settings.read_bytes()):
                for file in files_of(other):
                    files.pop(file.path, None)
    return list(files.values())


def _mode_for(project: Project, file: AgentFile, mode: Mode) -> Mode:
    """Return `mode`, or `Mode.WRITE` for a file that we must not commit."""
    path = real_path(project, file.path)
    on_disk = project.top / path
    if on_disk.is_dir() or any(parent.is_file() for parent in on_disk.parents):
        raise LessonsError(
            f"{file.path} cannot be written: a file or folder is in its way. Move that."
        )
    if mode is not Mode.COMMIT:
        return mode
    repo = project.repo
    if repo.operation() or repo.uncommitted(path) or repo.git.call("check-ignore", "--", path).ok:
        return Mode.WRITE
    return mode


def _installed_content(project: Project, file: AgentFile, mode: Mode) -> bytes | None:
    """Return a file's content with our part. Keep a backup if undoing could not restore it."""
    old = journal.read(project.top / file.path)
    new = file.added(old)
    if new == old or mode is Mode.DRY_RUN:
        return new
    backup = _backup_file(project, file, new)
    if old is None or file.removed(new) == file.removed(old):
        backup.unlink(missing_ok=True)
    else:
        # Nothing in the new content tells that `"hooks": {}`, or an empty file, was there before.
        write_file(backup, old)
    return new


def _uninstalled_content(project: Project, file: AgentFile) -> bytes | None:
    """Return a file's content without our part."""
    installed = journal.read(project.top / file.path)
    backup = journal.read(_backup_file(project, file, installed))
    if backup is not None:
        return file.removed(backup)
    return file.removed(installed)


def _backup_file(project: Project, file: AgentFile, installed: bytes | None) -> Path:
    """Return the place of a backup. It is named by what we installed, so an edit voids it."""
    name = sha256(file.path.encode() + (installed or b"")).hexdigest()[:32]
    return project.repo.state_dir / "before-install" / name
