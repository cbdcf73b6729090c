"""Follow links to the place where a write would land, and keep it inside the work tree."""

from __future__ import annotations

from failure_lessons.errors import LessonsError
from failure_lessons.paths import real_path_inside
from failure_lessons.store.project import Project


def real_path(project: Project, path: str, *, folder: bool = False) -> str:
    """Return where a write to `path` would land. Stop unless that is in the work tree and free."""
    inside = real_path_inside(project.top, path)
    if inside is None or inside == "." or ".git" in inside.lower().split("/"):
        raise LessonsError(f"{path} is a link that leads out of the work tree. Replace the link.")
    target = project.top / inside
    if target.is_symlink():
        raise LessonsError(f"{path} is a link that leads back to itself. Replace the link.")

    existing = target
    while not existing.exists():
        existing = existing.parent
    name = existing.relative_to(project.top).as_posix()
    must_be_folder = folder or existing != target
    if must_be_folder and not existing.is_dir():
        raise LessonsError(f"{name} is a file, not a folder. Move it.")
    if existing.is_dir() and not must_be_folder:
        raise LessonsError(f"{name} is a folder, not a file. Move it.")
    return inside
