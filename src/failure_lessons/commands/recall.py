"""`lessons recall`: find the few lessons that bear on a task, an error or some files."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from failure_lessons import limits
from failure_lessons.errors import LessonsError
from failure_lessons.git.repository import Repository
from failure_lessons.paths import path_inside, real_path_inside
from failure_lessons.progress import report_step
from failure_lessons.recall.former_names import former_names
from failure_lessons.recall.ranking import Ranked, rank
from failure_lessons.recall.search_index import SearchIndex
from failure_lessons.recall.summaries import fit_to_budget, for_display, summary
from failure_lessons.store.lesson import Lesson
from failure_lessons.store.project import Project
from failure_lessons.testid import TestId

if TYPE_CHECKING:
    from failure_lessons.recall.meaning import Meanings
    from failure_lessons.recall.suite import SuiteReport

LIMIT = 5
#: What to do about a query that is too large.
SHORTEN_QUERY = "Give only the part that tells what failed."
#: In characters: about 500 tokens.
BUDGET = 2000
MODEL = "Xenova/all-MiniLM-L6-v2"
_SEMANTIC_LIBRARIES = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")


class Semantic(NamedTuple):
    """A request to rank by meaning too."""

    #: A folder, or a name on Hugging Face.
    model: str = MODEL
    #: Gets a line about a download or a long wait.
    tell: Callable[[str], None] = lambda _line: None


@dataclass(frozen=True, kw_only=True)
class Match:
    """A lesson that bears on the query."""

    id: str
    title: str
    rule: str | None
    #: Higher is better. Scores of different queries cannot be compared.
    score: float
    reason: str
    #: The page that the lesson is on.
    path: str
    proven: bool


@dataclass(frozen=True, kw_only=True)
class Recall:
    """What the Python API's `recall` returns."""

    results: Sequence[Match]
    #: How many more were relevant, but past the limit or the budget.
    dropped: int
    #: The results as text for a prompt; empty if there are none.
    text: str


class SkippedLesson(NamedTuple):
    """A lesson that is not among the results, and why."""

    id: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class RecallResult(Recall):
    """A recall, with what it left out."""

    #: Every other lesson, if an explanation was asked for.
    skipped: Sequence[SkippedLesson] | None
    #: The pages that cannot be read, each with the reason.
    unreadable: Mapping[str, str]

    def as_json(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        results = [asdict(match) for match in self.results]
        reply: dict[str, Any] = {"results": results, "dropped": self.dropped}
        if self.skipped is not None:
            reply["skipped"] = [lesson._asdict() for lesson in self.skipped]
        return reply


class _Options(NamedTuple):
    limit: int
    budget: int
    sensitive: bool = True
    explain: bool = False
    meanings: Meanings | None = None


def recall(
    project: Project,
    query: str = "",
    *,
    paths: Sequence[str] = (),
    changed: bool = False,
    limit: int = LIMIT,
    budget: int = BUDGET,
    sensitive: bool = True,
    explain: bool = False,
    semantic: Semantic | None = None,
) -> RecallResult:
    """Return the best lessons for a query and some files, as many as the limit and budget allow.

    `paths` are files or folders, absolute or relative to the folder that `project` was found from.
    Without `sensitive`, sensitive lessons are left out, and so is every mention of them.
    """
    limits.DOCUMENT.require(len(query), "the query", SHORTEN_QUERY)
    files = [_repository_path(project, project.cwd, path) for path in paths]
    if changed:
        files += _changed_files(project.repo)
    report_step("searching the lessons")
    index = SearchIndex(project)
    meanings = _meanings(index, semantic)
    options = _Options(
        limit=limit, budget=budget, sensitive=sensitive, explain=explain, meanings=meanings
    )
    return _search(index, query, files, options)


def run_suite(
    project: Project,
    data: bytes,
    name: str,
    *,
    limit: int = LIMIT,
    budget: int = BUDGET,
    semantic: Semantic | None = None,
) -> SuiteReport:
    """Try the examples in `data`, which is the content of the file `name`."""
    from failure_lessons.recall.suite import ExampleResult, SuiteReport, read_examples

    index = SearchIndex(project)
    examples = read_examples(data, name, [entry.id for entry in index.entries])
    options = _Options(limit=limit, budget=budget, meanings=_meanings(index, semantic))
    results = []
    for example in examples:
        files = [_repository_path(project, "", path) for path in example.paths]
        found = _search(index, example.task, files, options)
        results.append(ExampleResult(example, [match.id for match in found.results]))
    return SuiteReport(results)


def _meanings(index: SearchIndex, semantic: Semantic | None) -> Meanings | None:
    """Load the model and the lessons' vectors, if they were asked for."""
    if semantic is None:
        return None
    from importlib.util import find_spec

    if not all(map(find_spec, _SEMANTIC_LIBRARIES)):
        raise LessonsError(
            "recall by meaning needs the `semantic` extra. "
            "In a checkout of failure-lessons, run `pip install '.[semantic]'`."
        )
    from failure_lessons.recall.meaning import Meanings

    return Meanings(index, semantic.model, semantic.tell)


def _search(
    index: SearchIndex, query: str, files: Sequence[str], options: _Options
) -> RecallResult:
    """Rank the lessons, and keep the best that fit."""
    if options.limit < 0 or options.budget < 0:
        raise LessonsError("the limit and the budget cannot be negative. Give 0 or more.")
    files = [*files, *former_names(index, files)]
    ranking = rank(index, query, files, sensitive=options.sensitive, meanings=options.meanings)

    lessons = []
    for ranked in ranking:
        if ranked.score:
            lessons.append(for_display(index, ranked.entry, hide_sensitive=not options.sensitive))
    summaries = [summary(lesson) for lesson in lessons]
    fitted = fit_to_budget(summaries, options.limit, options.budget, "({} more left out)")

    # The lessons with a score come first in the ranking, so one position serves all three lists.
    results = [_match(lessons[position], ranking[position]) for position in fitted.positions]
    lines = [summaries[position] for position in fitted.positions]
    skipped = None
    if options.explain:
        skipped = _explain_skipped(index, ranking, fitted.positions, options)
    return RecallResult(
        results=tuple(results),
        dropped=len(lessons) - len(results),
        text="\n".join([*lines, fitted.footer]).rstrip(),
        skipped=skipped,
        unreadable=index.unreadable,
    )


def _match(lesson: Lesson, ranked: Ranked) -> Match:
    return Match(
        id=lesson.id,
        title=lesson.title,
        rule=lesson.rule,
        score=ranked.score,
        reason=ranked.reason,
        path=lesson.path,
        proven=lesson.proven,
    )


def _explain_skipped(
    index: SearchIndex, ranking: Sequence[Ranked], kept: Sequence[int], options: _Options
) -> list[SkippedLesson]:
    """Return the lessons that are not at the `kept` positions, each with the reason."""
    skipped: list[SkippedLesson] = []
    for position, ranked in enumerate(ranking):
        if position in kept:
            continue
        kept_before = position - len(skipped)
        if not ranked.score:
            reason = index.lesson(ranked.entry).why_retired or ranked.reason
        elif kept_before == options.limit:
            reason = f"over the limit of {options.limit} ({ranked.reason})"
        else:
            reason = f"over the budget of {options.budget} ({ranked.reason})"
        skipped.append(SkippedLesson(ranked.entry.id, reason))
    return skipped


def _repository_path(project: Project, folder: str, typed: str) -> str:
    """Return a path or a test id that was typed in `folder` as a path from the top."""
    full = project.top / folder / TestId.parse(typed).path.replace("\\", "/")
    path = path_inside(project.top, full) or real_path_inside(project.top, full)
    if path is None:
        raise LessonsError(f"{typed} is outside the repository. Give a path inside it.")
    if path == ".":
        return ""
    return path


def _changed_files(repo: Repository) -> list[str]:
    """Return the files of uncommitted work, and of this branch since it left the default one."""
    from failure_lessons.git import history

    files = repo.uncommitted()
    head = repo.head()
    default_branch = repo.default_branch()
    if head and default_branch and (fork := history.merge_base(repo.git, default_branch, head)):
        files.update(change.path for change in history.changes(repo.git, fork, head))
    return sorted(files)
