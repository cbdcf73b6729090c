"""`lessons init --hooks`: install a project's commit hook and merge driver, or take them out.

We edit only this clone's own hooks, and husky's script. Where a hook is shared, or a hook manager's
configuration decides what runs, the report tells the user what to add instead.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from failure_lessons.errors import LessonsError
from failure_lessons.git.hooks import managers, merge_driver, script, snippets
from failure_lessons.git.hooks.managers import Manager, Tool
from failure_lessons.git.hooks.script import HOOK
from failure_lessons.git.hooks.shell import HookCommand, Reach, read_lines
from failure_lessons.paths import path_inside, real_path_inside
from failure_lessons.store.project import Project

#: Pre-commit and lefthook move a hook that they find to the last two.
_HOOK_NAMES = (HOOK, f"{HOOK}.legacy", f"{HOOK}.old")
_ACTIVATE = {
    Tool.HUSKY: "npm install",
    Tool.HUSKY_4: "npm install",
    Tool.LEFTHOOK: "lefthook install",
    Tool.PRE_COMMIT: "pre-commit install",
    Tool.PREK: "prek install",
}


@dataclass
class HookReport:
    """What was done, or would be in a dry run, and what is left for the user."""

    #: The script that now runs us. None if that is left to the user.
    hook: str | None = None
    #: The scripts in which our line was added, replaced or removed.
    changed: list[str] = field(default_factory=list)
    #: Whether the merge driver was installed, or taken out.
    merge_driver: bool = False
    #: Whether the hook looks for `lessons` on PATH.
    uses_path: bool = False
    #: Sentences for the user; then the lines that the last of them asks to add.
    notes: list[str] = field(default_factory=list)
    lines_to_add: str | None = None


class GitHooks:
    """One project's hooks in one clone. An instance serves one `install` or `uninstall`."""

    def __init__(self, project: Project, *, dry_run: bool) -> None:
        """Find where git looks for hooks, and who manages them."""
        self._project = project
        self._repo = project.repo
        self._dry_run = dry_run
        self._report = HookReport()
        self._command = HookCommand(project.folder, project.directory, _is_default(project))
        self._folder = project.top / self._repo.git.text("rev-parse", "--git-path", "hooks")
        self._manager = managers.active_manager(self._repo, self._folder)
        if self._manager is None and self._reach(self._folder) is Reach.CLONE:
            self._manager = managers.configured_manager(self._repo, project.folder)

    def install(self) -> HookReport:
        """Add our line where that is ours to do. Anywhere else, say what to add."""
        self._install_merge_driver()
        self._upgrade_lines()
        hook = self._folder / HOOK
        if self._manager is None:
            self._install_plain(hook)
        elif self._manager.tool is Tool.HUSKY:
            self._install_under_husky(self._manager)
        else:
            self._advise_on(self._manager)
        return self._report

    def uninstall(self) -> HookReport:
        """Take out this project's lines and its merge driver, whichever version put them in."""
        report, command = self._report, self._command
        for hook in self._hooks_with_our_line():
            serves_others = self._reach(hook) is Reach.ALL_REPOSITORIES
            if serves_others and not script.has_outdated_line(hook, command):
                report.notes.append(
                    f"The line that you added to {self._shown(hook)} stays, "
                    "since other repositories may use it."
                )
            else:
                self._remove_line(hook)
        manager = self._manager
        if manager and manager.tool is not Tool.HUSKY and snippets.is_configured(manager, command):
            config = self._shown(manager.config)
            report.notes.append(f"{manager.tool} still runs lessons. Remove that from {config}.")
        report.merge_driver = merge_driver.is_installed(self._repo, self._project.directory)
        if not self._dry_run:
            merge_driver.uninstall(self._repo, self._project.directory)
        return report

    def _install_merge_driver(self) -> None:
        """Install the driver, unless the user's attributes choose another."""
        directory = self._project.directory
        if merge_driver.has_another_driver(self._repo, directory):
            self._report.notes.append(
                f"Your git attributes say how {directory}/ is merged, so no driver was added."
            )
            return
        self._report.merge_driver = True
        if not self._dry_run:
            merge_driver.install(self._repo, directory)

    def _upgrade_lines(self) -> None:
        """Bring our lines up to date in this clone's own hooks. Shared ones stay as they are."""
        for hook in self._hooks_with_our_line():
            if self._reach(hook) is Reach.CLONE:
                self._add_line(hook)
                if not self._dry_run:
                    script.restore_name(hook)
            elif script.has_outdated_line(hook, self._command) and not self._is_generated(hook):
                self._report.notes.append(
                    f"The lessons line in {self._shown(hook)} is from an earlier version, and "
                    "refuses every commit where lessons is not installed. To replace it, run "
                    "`lessons init --hooks --undo`, then `lessons init --hooks`."
                )

    def _is_generated(self, hook: Path) -> bool:
        """Tell whether husky writes this hook anew on each install."""
        manager = self._manager
        if manager is None or manager.tool is not Tool.HUSKY or not manager.active:
            return False
        return hook == self._folder / HOOK and hook != manager.config

    def _install_plain(self, hook: Path) -> None:
        """Install where no manager is in use."""
        if script.has_line(hook, self._command):
            self._report.hook = self._shown(hook)
        elif hook.is_symlink():
            self._advise_line(hook, f"{self._shown(hook)} is a link, so it was not changed.")
        elif self._reach(self._folder) is not Reach.CLONE:
            folder = self._shown(self._folder)
            self._advise_line(hook, f"The hooks in {folder} are shared, so none was changed.")
        else:
            takes_a_line = script.is_shell_script(hook) and script.is_executable(hook)
            if takes_a_line or not hook.exists():
                self._add_line(hook)
            else:
                self._wrap(hook)
            self._report.hook = self._shown(hook)

    def _install_under_husky(self, husky: Manager) -> None:
        """Add our line to the script that husky runs, as each install rewrites its own."""
        hook = husky.config
        self._note_if_inactive(husky)
        if not script.has_line(hook, self._command):
            if not self._can_edit_under_husky(hook):
                self._advise_line(hook, "The hooks are husky's, and its script was not changed.")
                return
            self._add_line(hook)
            self._report.notes.append(
                f"The hooks are husky's. Commit {self._shown(hook)} to share the line."
            )
        self._report.hook = self._shown(hook)
        generated = self._folder / HOOK
        if self._is_generated(generated) and script.has_line(generated, self._command):
            self._remove_line(generated)

    def _can_edit_under_husky(self, hook: Path) -> bool:
        """Tell whether the script is this repository's own, and is run by a shell."""
        if hook.is_symlink() or self._reach(hook) is not Reach.TEAM:
            return False
        if not hook.exists():
            return True
        # Before husky 9, git ran the script itself.
        if hook.parent == self._folder and not script.is_executable(hook):
            return False
        has_shebang = read_lines(hook)[0].startswith("#!")
        return script.is_shell_script(hook) or not has_shebang

    def _advise_on(self, manager: Manager) -> None:
        """Say what to add to a manager's configuration, which is the team's to change."""
        report = self._report
        config = self._shown(manager.config)
        self._note_if_inactive(manager)
        if snippets.is_configured(manager, self._command):
            report.notes.append(f"The hooks are {manager.tool}'s, and {config} runs lessons.")
            return
        snippet = snippets.snippet_for(manager, self._command)
        if snippet.after_line is None:
            step = f"merge these lines into {config}"
        else:
            step = f"add these lines to {config}, after line {snippet.after_line}"
        report.notes.append(f"The hooks are {manager.tool}'s. To check every commit, {step}:")
        report.lines_to_add = snippet.text
        report.uses_path = True

    def _advise_line(self, hook: Path, reason: str) -> None:
        """Say what to add to a script that is not ours to change."""
        target = self._shown(hook.resolve())
        line = self._command.line(self._reach(hook))
        if not hook.is_file():
            step = f"put these lines in {target} and make it executable"
            line = f"#!/bin/sh\n{line}"
        elif script.is_shell_script(hook):
            step = f"add this line to {target}, after line 1"
        else:
            step = f"have {target} run this shell command, and fail if it does"
        self._report.notes.append(f"{reason} To check every commit, {step}:")
        self._report.lines_to_add = line
        self._report.uses_path = True

    def _note_if_inactive(self, manager: Manager) -> None:
        """Say how to start a manager that git does not run yet."""
        if not manager.active:
            self._report.notes.append(
                f"{manager.tool} runs no commit hook in this clone yet. "
                f"Run `{_ACTIVATE[manager.tool]}` once it is configured."
            )

    def _add_line(self, hook: Path) -> None:
        """Add our line to a shell script, or replace it."""
        reach = self._reach(hook)
        self._note_change(hook)
        if reach is not Reach.CLONE:
            self._report.uses_path = True
        if not self._dry_run:
            script.add_line(hook, self._command, self._command.line(reach))

    def _wrap(self, hook: Path) -> None:
        """Run our line before a hook that is no shell script."""
        self._note_change(hook)
        if not self._dry_run:
            script.wrap(hook, self._command.line(Reach.CLONE))

    def _remove_line(self, hook: Path) -> None:
        """Take our line out of a script."""
        self._note_change(hook)
        if not self._dry_run:
            script.remove_line(hook, self._command)

    def _note_change(self, hook: Path) -> None:
        """Record that a script is changed."""
        shown = self._shown(hook.resolve())
        if shown not in self._report.changed:
            self._report.changed.append(shown)

    def _hooks_with_our_line(self) -> list[Path]:
        """Return the scripts that run us for this project, also those that git no longer runs."""
        folders = [self._folder, self._repo.common_dir / "hooks"]
        if self._manager and self._manager.tool is Tool.HUSKY:
            folders.append(self._manager.config.parent)
        found: dict[Path, Path] = {}
        for folder in folders:
            for name in _HOOK_NAMES:
                hook = folder / name
                if script.has_line(hook, self._command):
                    found.setdefault(hook.resolve(), hook)
        return list(found.values())

    def _reach(self, path: Path) -> Reach:
        """Return who runs the hook, or the folder of hooks, at this path."""
        if path_inside(self._repo.common_dir, path.resolve().parent) is not None:
            return Reach.CLONE
        if real_path_inside(self._repo.top, path) is not None:
            return Reach.TEAM
        return Reach.ALL_REPOSITORIES

    def _shown(self, path: Path) -> str:
        """Return a path from the top of the work tree, or in full if it lies outside."""
        full = path.parent.resolve() / path.name  # a link is shown under its own name
        inside = path_inside(self._repo.top, full)
        if inside is None:
            return full.as_posix()
        return inside


def _is_default(project: Project) -> bool:
    """Tell whether a hook that names no folder finds this project, or no project at all."""
    try:
        found = Project.containing(project.top)
    except LessonsError:
        return True
    return found.directory == project.directory
