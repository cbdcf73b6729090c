"""`lessons siblings`: find other places in today's code with the mistake that a fix mended."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field

from failure_lessons.detectors.proof import try_detector
from failure_lessons.errors import LessonsError
from failure_lessons.fixes.defect import Defect
from failure_lessons.fixes.fix import WORKTREE, Fix, find_fix
from failure_lessons.fixes.fixed_files import FilePair, files_of_fix, files_of_patch, versions_of
from failure_lessons.git.files import WorkingFiles
from failure_lessons.progress import report_step
from failure_lessons.scratch.trees import ScratchTrees, open_trees
from failure_lessons.siblings.code import read_code
from failure_lessons.siblings.proposal import propose_detector
from failure_lessons.siblings.search import Sibling, find_siblings
from failure_lessons.store.defects import fixes_of, is_linked
from failure_lessons.store.lesson import Detector, Lesson
from failure_lessons.store.lesson_store import LessonStore
from failure_lessons.store.project import Project

LIMIT = 5
_LIMIT_IN_LEARN = 3


@dataclass(frozen=True)
class Leads:
    """What `siblings` found."""

    #: The likeliest first.
    siblings: Sequence[Sibling] = ()
    #: How many more there are beyond the limit.
    more: int = 0
    #: A detector that the lesson could have, if it has none.
    proposal: Detector | None = None
    #: Why each file that was left out could not be searched.
    skipped: Mapping[str, str] = field(default_factory=dict)
    #: How many files were searched. None were if the fix changes no code that we can parse.
    searched: int = 0

    def as_json(self) -> dict[str, object]:
        """Return the leads as `--json` shows them."""
        detector = None
        if self.proposal:
            detector = asdict(self.proposal)
        return {
            "siblings": list(map(asdict, self.siblings)),
            "more_siblings": self.more,
            "proposed_detector": detector,
            "not_searched": [{"path": path, "reason": why} for path, why in self.skipped.items()],
        }


def siblings_of_lesson(project: Project, name: str, limit: int = LIMIT) -> tuple[Lesson, Leads]:
    """Search for the mistakes of all of a lesson's fixes, and for what its detectors match."""
    store = LessonStore.on_disk(project)
    lesson = store.find(name)
    fixes = [fix for fix in fixes_of(project, lesson) if is_linked(fix, store.files)]
    if not fixes and not lesson.detectors:
        raise LessonsError(
            f"{lesson.id} has no linked fix. Link one with `lessons link {lesson.id} --fix REV`."
        )
    pairs: list[FilePair] = []
    for fix in fixes:
        pairs += next(versions_of(store, fix), [])
    return lesson, _search(project, pairs, lesson, limit)


def siblings_of_fix(project: Project, revision: str | None, limit: int = LIMIT) -> Leads:
    """Search for the mistakes of a fix: by default this branch, or `WORKTREE` if not committed."""
    if revision != WORKTREE:
        fix = find_fix(project, revision)
        if fix.base is None:
            raise LessonsError(
                f"{fix.label} has no parent here. Name a later commit, or fetch more history."
            )
        return _search(project, files_of_fix(project, fix), None, limit)

    with open_trees(project) as committed:
        trees = committed.with_work_tree()
        if trees.today == committed.today:
            raise LessonsError("the work tree has no uncommitted change. Name the fix: --fix HEAD.")
        return siblings_of_uncommitted_fix(trees, limit)


def siblings_of_uncommitted_fix(trees: ScratchTrees, limit: int = LIMIT) -> Leads:
    """Search for the mistakes that today's tree mends in HEAD."""
    pairs = files_of_fix(trees.project, Fix(trees.head, trees.today), trees.git)
    return _search(trees.project, pairs, None, limit)


def siblings_of_proven_fix(
    project: Project, fix: Fix, defect: Defect | None, lesson: Lesson
) -> Leads:
    """Return the best few leads for `learn`. The defect tells which parts of the fix mattered."""
    git = project.repo.git
    pairs = []
    if defect:
        pairs = files_of_patch(git, WorkingFiles(git), defect.encode())
    return _search(project, pairs or files_of_fix(project, fix), lesson, _LIMIT_IN_LEARN)


def _search(
    project: Project, pairs: Sequence[FilePair], lesson: Lesson | None, limit: int
) -> Leads:
    detectors: Sequence[Detector] = ()
    if lesson:
        detectors = lesson.detectors
    languages = {pair.fixed.grammar.language for pair in pairs}
    languages.update(detector.language for detector in detectors)
    report_step("looking for other places with the same mistake")
    code = read_code(project, languages)

    siblings = find_siblings(pairs, code.files, lesson)
    proposal = None
    if not any(try_detector(detector, pairs).proves for detector in detectors):
        proposal = propose_detector(pairs, code.files)
    return Leads(siblings[:limit], len(siblings[limit:]), proposal, code.skipped, len(code.files))
