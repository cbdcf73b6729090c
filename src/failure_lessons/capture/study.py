"""All that git and the tests can tell of one fix, and the change that writes it down."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from failure_lessons.base.change import Change
from failure_lessons.base.references import Resolver
from failure_lessons.base.store import Base
from failure_lessons.capture import narrative, placement, recording, recurrence
from failure_lessons.capture.answers import TITLE, Answers
from failure_lessons.capture.revision import is_ours, revise
from failure_lessons.capture.similar import related_lessons
from failure_lessons.capture.story import Story
from failure_lessons.capture.touched import Touched, touched_by
from failure_lessons.errors import LessonsError
from failure_lessons.git import history
from failure_lessons.lesson import relinking
from failure_lessons.lesson.model import Lesson, Section
from failure_lessons.lesson.splice import Edit, apply_edit
from failure_lessons.proof import reverts
from failure_lessons.proof.bench import Bench
from failure_lessons.proof.cases import named_tests
from failure_lessons.proof.defect import Defect
from failure_lessons.proof.discovery import case_for
from failure_lessons.proof.engine import prove
from failure_lessons.proof.fix import Fix
from failure_lessons.proof.outcomes import Outcome
from failure_lessons.proof.result import Result
from failure_lessons.proof.runners import runner_name


@dataclass(frozen=True)
class Study:
    fix: Fix
    story: Story
    touched: Sequence[Touched]
    diff: str
    tests: tuple[str, ...]
    runners: tuple[str, ...]
    result: Result
    defect: Defect | None

    @classmethod
    def of(
        cls, bench: Bench, fix: Fix, story: Story, named: Sequence[str], lesson: Lesson | None
    ) -> Study:
        origin = reverts.origin_of(bench, fix)
        assert origin is not None
        merged = history.is_ancestor(bench.git, fix.tip, bench.head)
        if not merged and reverts.three_way(bench, origin, bench.today, "theirs") == bench.today:
            raise LessonsError(
                f"{fix.label} is not part of HEAD. Check out or merge the fix first."
            )
        if lesson and recurrence.is_second_fix(lesson, fix.label):
            case = case_for(bench, fix, named_tests(bench, named))
            first = Resolver(bench.project, bench.files()).tests(lesson.tests)
            case = replace(case, tests=tuple(dict.fromkeys([*case.tests, *first])))
        else:
            case = case_for(bench, fix, named_tests(bench, named) or _chosen(bench, lesson))
        result = prove(bench, case)
        ran = [row.id for row in result.tests if row.fixed is not Outcome.MISSING]
        runners = (runner_name(runner) for test in ran if (runner := bench.runner(test)))
        diff = history.patch(bench.git, origin.broken, origin.fixed, context=2)
        return cls(
            fix,
            story,
            touched_by(bench, origin),
            diff.decode("utf-8", "replace"),
            tuple(ran) if case.discovered else case.tests,
            tuple(dict.fromkeys(runners)),
            result,
            recording.defect_to_store(bench, case, result),
        )

    @property
    def default_title(self) -> str:
        places = [name for file in self.touched for name in (*file.symbols, file.path)]
        return self.story.title() or (f"Failure in {places[0]}" if places else "Unnamed failure")

    def change(self, base: Base, answers: Answers, lesson_id: str | None) -> tuple[Change, str]:
        """The change that adds the lesson, or updates the one named; and the lesson's ID."""
        lesson = base.find(lesson_id) if lesson_id else None
        if lesson is None:
            answers = Answers({TITLE: self.default_title}) | answers
            code = [file.today for file in self.touched if file.today]
            document, added = placement.add_lesson(
                base, answers, code, lambda path: self._edit(base, answers, None, path)
            )
            title, lesson_id = added.title, added.id
        else:
            title, lesson_id = answers.title or lesson.title, lesson.id
            edit = self._edit(base, answers, lesson, lesson.path)
            document = apply_edit(base.documents[lesson.path], lesson, edit)
            lesson = relinking.again(document, lesson)
            linked = Resolver(base.project, base.files).tests(lesson.tests)
            document = relinking.add_tests(
                document, lesson, [t for t in self.tests if t not in linked]
            )
        patch = base.project.defect_path(lesson_id)
        files = {
            document.path: document.text.encode(),
            **recording.defect_file(patch, self.defect, base.files.read(patch)),
        }
        subject = f'docs: {"update" if lesson else "capture"} failure lesson "{title}"'
        return Change(subject, files), lesson_id

    def _edit(self, base: Base, answers: Answers, lesson: Lesson | None, path: str) -> Edit:
        said = f"{answers.title or (lesson and lesson.title)} {answers.rule or ''}"
        tests = relinking.bullets(self.tests)
        generated = recording.from_verdict(self.result, lesson, self.fix.label)
        sections = {
            **narrative.from_git(self.story, self.touched, self.diff),
            **generated.sections,
            Section.TESTS: tests or "None: the fix has no regression test.",
            Section.LESSONS: related_lessons(base, said, self.touched, self.tests, path, lesson),
        }
        if answers.tests:  # the author's choice, which learning again must keep
            answers = Answers({Section.TESTS: tests}) | answers
        if lesson and recurrence.is_second_fix(lesson, self.fix.label):
            again = recurrence.resolved_again(lesson, self.result, self.fix.label)
            answers = recurrence.beside_the_first(lesson, sections) | again | answers
        return revise(lesson, replace(generated, sections=sections), answers)


def _chosen(bench: Bench, lesson: Lesson | None) -> list[str]:
    """The tests that a person linked, which stand in for those that the diff would suggest."""
    if lesson is None or is_ours(lesson, Section.TESTS):
        return []
    return Resolver(bench.project, bench.files()).tests(lesson.tests)
