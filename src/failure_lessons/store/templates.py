"""Render the template of a new page: the project's own if it has one, or else ours."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from failure_lessons import limits
from failure_lessons.errors import LessonsError
from failure_lessons.markdown.text import Text, tidy
from failure_lessons.paths import real_path_inside
from failure_lessons.store.project import Project

if TYPE_CHECKING:
    from jinja2 import Template

_PACKAGE = Path(__file__).resolve().parent.parent


def render(project: Project, name: str, **values: object) -> str:
    """Return the text that the Jinja template `NAME.j2` gives with these values."""
    file = _project_template(project, f"{name}.j2")
    if file is None:
        file = _shipped_templates() / f"{name}.j2"
    size = file.stat().st_size
    limits.SETTINGS.require(
        size, f"the template {file.name}", "Shorten it, or remove it to use the default."
    )
    try:
        source = "\n".join(Text.decode(file.read_bytes()).lines)
        return tidy(_compiled(source).render(values)) + "\n"
    except Exception as error:  # a template can raise whatever Python can
        cause = str(error).rstrip(".")
        raise LessonsError(
            f"the template {file.name} is broken: {cause}. Correct it, or remove it."
        ) from None


@lru_cache(maxsize=8)  # an import renders one template for each of its lessons
def _compiled(source: str) -> Template:
    from jinja2 import StrictUndefined  # slow to import, and needed only for a new page
    from jinja2.sandbox import SandboxedEnvironment

    environment = SandboxedEnvironment(
        undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(source)


def _shipped_templates() -> Path:
    """Return the folder of our templates. A wheel has it in the package; a checkout, at its top."""
    in_package = _PACKAGE / "templates"
    if in_package.is_dir():
        return in_package
    return _PACKAGE.parent.parent / "templates"


def _project_template(project: Project, file_name: str) -> Path | None:
    """Return the project's own template of this name, if it has one."""
    folder = project.top / project.directory / "templates"
    if setting := project.settings.templates:
        folder = project.top / (project.folder + setting)
        if not folder.is_dir():
            raise LessonsError(
                f"the templates folder `{setting}` does not exist. Correct the setting."
            )
    file = folder / file_name
    if not file.is_file():
        return None
    if real_path_inside(project.top, file) is None:
        raise LessonsError(f"the template {file.name} is outside the repository. Copy it in.")
    return file
