"""Save a change together with the exports that follow from the lessons."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from failure_lessons.base import change
from failure_lessons.base.change import Change, Mode, Saved
from failure_lessons.base.store import Base
from failure_lessons.config.project import Project


def save(
    project: Project, plan: Callable[[Base], Change], mode: Mode, *, insist: bool = False
) -> Saved:
    """Unless we `insist`, an export that cannot be made is left for `check` to report."""

    def exports(base: Base) -> Mapping[str, bytes | None]:
        from failure_lessons.share.export.kept import refresh

        return refresh(base).whole().files if insist else refresh(base).files

    return change.save(project, plan, mode, exports if project.settings.exports else None)
