"""Prove lessons, or a fix that has none, and record what was found."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from failure_lessons.api.saving import save
from failure_lessons.api.selection import Selection, select
from failure_lessons.base.change import Change, Mode, Saved, require_ready
from failure_lessons.base.references import Resolver
from failure_lessons.base.store import Base
from failure_lessons.capture import recording
from failure_lessons.capture.answers import Answers
from failure_lessons.capture.revision import revise
from failure_lessons.config.project import Project
from failure_lessons.errors import LessonsError
from failure_lessons.lesson.inline import code
from failure_lessons.lesson.model import At, Field, Lesson, Verdict
from failure_lessons.lesson.splice import apply_edit
from failure_lessons.proof.advice import advice
from failure_lessons.proof.batch import prove_all
from failure_lessons.proof.bench import Bench, Progress, open_bench
from failure_lessons.proof.cases import case_of, named_tests
from failure_lessons.proof.discovery import case_for
from failure_lessons.proof.fix import WORKTREE, Fix, find_fix
from failure_lessons.proof.hunks import Hunk, judge_hunks
from failure_lessons.proof.result import Case, Result
from failure_lessons.redact import redact


@dataclass(frozen=True)
class Manner:
    strict: bool = False
    hunks: bool = False
    jobs: int = 1
    use_cache: bool = True


@dataclass(frozen=True)
class Verified:
    case: Case
    result: Result
    lesson: Lesson | None
    #: Whether it fails the run.
    fails: bool
    accepted: bool = False
    hunks: Sequence[Hunk] | None = None

    @property
    def name(self) -> str:
        return self.lesson.id if self.lesson else self.case.fix.label if self.case.fix else ""

    @property
    def advice(self) -> str | None:
        return advice(self.result, self.lesson.id if self.lesson else None)

    def as_json(self) -> dict[str, object]:
        result = self.result
        tests = [
            {**vars(row), "failure": row.failure and redact(row.failure.headline)}
            for row in result.tests
        ]
        hunks = [{**vars(hunk), "text": redact(hunk.text)} for hunk in self.hunks or ()]
        return {
            "lesson": self.lesson and self.lesson.id,
            "verdict": result.verdict,
            "at": result.at,
            "reason": result.reason,
            "cached": result.cached,
            "tests": tests,
            "method": result.method,
            "detail": redact(result.detail) or None,
            "next": self.advice,
            "accepted": self.accepted,
            **({} if self.hunks is None else {"hunks": hunks}),
        }


@dataclass(frozen=True)
class Verification:
    results: Sequence[Verified]
    #: Files with changes that HEAD, which was judged, does not have.
    uncommitted: Sequence[str] = field(default_factory=list)
    #: The pages whose lessons could not be verified, and why.
    unreadable: Mapping[str, str] = field(default_factory=dict)
    saved: Saved | None = None
    #: Why the verdicts could not be recorded. They are still worth showing.
    unrecorded: LessonsError | None = None


def verify_fix(
    project: Project, revision: str, tests: Sequence[str], manner: Manner, progress: Progress
) -> Verification:
    fix = None if revision == WORKTREE else find_fix(project, revision)
    with open_bench(project, jobs=manner.jobs, progress=progress) as bench:
        case = case_for(bench, fix or _work_in_hand(bench), named_tests(bench, tests))
        (verified,) = _verified(bench, [case], [None], manner, asked=True)
    return Verification([verified], _uncommitted(project) if fix else [])


def verify_lessons(
    project: Project, selection: Selection, manner: Manner, record: Mode | None, progress: Progress
) -> Verification:
    base = Base.on_disk(project)
    project.repo.require_head()
    lessons = select(base, selection)
    if record:
        require_ready(project, record)
    with open_bench(project, jobs=manner.jobs, progress=progress) as bench:
        resolver = Resolver(project, bench.files())
        cases = [case_of(resolver, base, lesson) for lesson in lessons]
        results = _verified(bench, cases, lessons, manner, asked=bool(selection.names))
        fixes = [recording.repointed(bench, case) if record else None for case in cases]
    verification = Verification(results, _uncommitted(project) if results else [], base.unreadable)
    if not (record and results):
        return verification
    try:
        saved = save(project, lambda current: recorded(current, results, fixes), record)
    except LessonsError as error:
        return replace(verification, unrecorded=error)
    return replace(verification, saved=saved)


def _work_in_hand(bench: Bench) -> Fix:
    tree = bench.workshop.snapshot()
    if tree == bench.today:
        raise LessonsError("the work tree has no uncommitted change. Name the fix: --fix HEAD.")
    bench.today = tree
    return Fix(bench.head, tree)


def _uncommitted(project: Project) -> list[str]:
    return sorted(
        p for p in project.repo.uncommitted() if not p.startswith(project.directory + "/")
    )


def _verified(
    bench: Bench,
    cases: Sequence[Case],
    lessons: Sequence[Lesson | None],
    manner: Manner,
    *,
    asked: bool,
) -> list[Verified]:
    results = prove_all(bench, cases, use_cache=manner.use_cache and not manner.hunks)
    found = []
    for case, lesson, result in zip(cases, lessons, results, strict=True):
        fails = {
            Verdict.PROVEN: manner.strict and result.at is At.FIX,
            Verdict.UNLINKED: manner.strict or asked,
        }.get(result.verdict, True)
        excuses = (result.reason, result.verdict) if result.reason else ()
        accepted = bool(lesson and any(map(lesson.accepts, excuses)))
        hunks = judge_hunks(bench, result) if manner.hunks else None
        found.append(Verified(case, result, lesson, fails and not accepted, accepted, hunks))
    return found


def recorded(base: Base, results: Sequence[Verified], fixes: Sequence[str | None]) -> Change:
    """The change that writes verdicts into their lessons, each with the fix to repoint it to."""
    files: dict[str, bytes] = {}
    documents, changed = dict(base.documents), []
    for verified, fix in zip(results, fixes, strict=True):
        assert verified.lesson is not None
        result, path = verified.result, base.find(verified.lesson.id).path
        lesson = next(le for le in documents[path].lessons if le.id == verified.lesson.id)
        if result.verdict is Verdict.UNLINKED and not lesson.proof:
            continue
        generated = recording.from_verdict(result, lesson)
        if fix and result.verdict is Verdict.PROVEN:
            generated = replace(generated, fields={**generated.fields, Field.FIX_COMMIT: code(fix)})
        edited = apply_edit(documents[path], lesson, revise(lesson, generated, Answers()))
        patch = base.project.defect_path(lesson.id)
        defect = recording.refreshed_defect(verified.case, result)
        new = dict(recording.defect_file(patch, defect, base.files.read(patch)))
        if edited.text != documents[path].text:
            documents[path], new[path] = edited, edited.text.encode()
        files.update(new)
        changed += [lesson] if new else []
    what = f'lesson "{changed[0].title}"' if len(changed) == 1 else "lessons"
    return Change(f"docs: record the proof of failure {what}", files)
