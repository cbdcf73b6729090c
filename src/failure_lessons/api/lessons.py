"""`Lessons`, the entry to the Python API.

Each method takes its arguments, calls a command, and returns the documented values. It imports its
command only when it is called, so that `recall` starts quickly.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from failure_lessons.api.values import (
    ChangeProof,
    Draft,
    Export,
    Finding,
    Gate,
    Lesson,
    Proof,
    Sibling,
)
from failure_lessons.commands.recall import BUDGET, LIMIT, MODEL, Recall, Semantic, recall
from failure_lessons.commands.recovery import recover
from failure_lessons.errors import LessonsError
from failure_lessons.store.lesson import Lesson as StoredLesson
from failure_lessons.store.project import Project

if TYPE_CHECKING:
    from failure_lessons.api.sensitive_view import NonSensitiveView
    from failure_lessons.authoring.answers import Answers
    from failure_lessons.store.lesson_store import LessonStore

_Value = TypeVar("_Value")


class Lessons:
    """The lessons of the project that holds `directory`. Bad input raises `LessonsError`.

    `python` is the interpreter that runs the project's tests. With ``sensitive=False``, sensitive
    lessons and secrets are kept out of every result and every error.
    """

    def __init__(
        self,
        directory: str | os.PathLike[str] = ".",
        *,
        python: str | None = None,
        sensitive: bool = True,
    ) -> None:
        self._directory = Path(directory).absolute()
        self._python = python
        self._shows_sensitive = sensitive
        Project.containing(self._directory)  # A bad directory is an error now, not at first use.

    def recall(
        self,
        query: str = "",
        *,
        paths: Sequence[str | os.PathLike[str]] = (),
        changed: bool = False,
        limit: int = LIMIT,
        budget: int | None = None,
        semantic: bool = False,
        model: str | os.PathLike[str] = MODEL,
    ) -> Recall:
        """Find the few lessons that bear on a task, an error or some files.

        `changed` adds the files that are changed now. `budget` limits the text, in characters.
        `semantic` ranks by meaning too, with `model`: a folder, or a name on Hugging Face.
        """
        by_meaning = None
        if semantic:
            by_meaning = Semantic(os.fspath(model))
        if isinstance(paths, str):
            paths = [paths]
        if budget is None:
            budget = BUDGET
        found = recall(
            self._project(),
            query,
            paths=[os.fspath(path) for path in paths],
            changed=changed,
            limit=limit,
            budget=budget,
            sensitive=self._shows_sensitive,
            semantic=by_meaning,
        )
        text = found.text
        for path in found.unreadable:
            longer = f"{text}\n({path} cannot be read, so its lessons are left out.)".lstrip()
            if len(longer) <= budget:
                text = longer
        return Recall(results=found.results, dropped=found.dropped, text=text)

    def unreadable(self) -> Mapping[str, str]:
        """Return why each unreadable page cannot be read. `recall` goes on without these pages."""
        from failure_lessons.recall.search_index import SearchIndex

        return SearchIndex(self._project()).unreadable

    def all(self) -> Sequence[Lesson]:
        """Return every lesson."""
        store = self._store()
        store.require_readable()
        lessons = []
        for lesson in store.lessons:
            if self._shows_sensitive or not lesson.sensitive:
                lessons.append(self._lesson_value(store, lesson))
        return lessons

    def show(self, id: str) -> Lesson:
        """Return the lesson with this ID, or the only one whose ID starts so."""
        store = self._store()
        finder = self._view_of(store) or store
        return self._lesson_value(store, finder.find_to_read(id))

    def check(self, *, strict: bool = False) -> Sequence[Finding]:
        """Return what is wrong with the lessons on disk. `strict` ignores the baseline."""
        from failure_lessons.commands.check import check

        with self._filtered_errors() as view:
            checked = check(self._project(), (), staged=False, strict=strict)
        findings = []
        # These are made by hand, because importing msgspec would slow a warm check.
        for found in checked.findings:
            finding = Finding(
                path=found.path,
                line=found.line,
                code=str(found.code),
                severity=str(found.severity),
                message=found.message,
                lesson=found.lesson,
            )
            findings.append(finding)
        if view:
            return view.findings(findings)
        return findings

    def verify(self, *ids: str, fix: str | None = None) -> Sequence[Proof]:
        """Prove these lessons, or all, or each fix in `fix`. This runs the project's tests."""
        from failure_lessons.commands.selection import Selection
        from failure_lessons.commands.verify import VerifyOptions, verify_fix, verify_lessons

        if ids and fix:
            raise LessonsError("both lessons and a fix are named. Give one or the other.")
        project = self._project().testing_with(self._python)
        with self._filtered_errors() as view:
            if fix:
                verified = verify_fix(project, fix, (), VerifyOptions())
            else:
                self._store().require_readable()
                selection = Selection(_resolve_ids(ids, view))
                verified = verify_lessons(project, selection, VerifyOptions(), None)
            if verified.unreadable:
                path, reason = next(iter(verified.unreadable.items()))
                raise LessonsError(f"{path}: {reason}.")
        left_out = [commit.as_json() for commit in verified.left_out]
        proofs = []
        for result in verified.results:
            proofs.append(_from_json({**result.as_json(), "left_out": left_out}, Proof))
        if view:
            return view.proofs(proofs)
        return proofs

    def prove(self, *tests: str) -> ChangeProof:
        """Prove the uncommitted change, with these tests or its own. This runs the tests."""
        from failure_lessons.commands.prove import prove_change

        project = self._project().testing_with(self._python)
        with self._filtered_errors() as view:
            proof = _from_json(prove_change(project, tests).as_json(), ChangeProof)
        if view:
            return view.change_proof(proof)
        return proof

    def gate(
        self,
        range: str | None = None,
        *,
        title: str | None = None,
        all: bool = False,
        strict: bool = False,
    ) -> Gate:
        """Judge a pull request, by default this branch. This runs the project's tests."""
        from failure_lessons.api.sensitive_view import without_sensitive_lessons
        from failure_lessons.commands.gate import GateOptions, gate

        project = Project.containing(self._directory).testing_with(self._python)
        with self._filtered_errors() as view:
            gated = gate(project, range, GateOptions(title, all, strict))
        if view:
            gated = without_sensitive_lessons(gated)
        return _from_json(gated.as_json(), Gate)

    def siblings(
        self, id: str | None = None, *, fix: str | None = None, limit: int = 5
    ) -> Sequence[Sibling]:
        """Find other places with the mistake of a lesson, or of a fix such as ``WORKTREE``."""
        from failure_lessons.commands.siblings import siblings_of_fix, siblings_of_lesson

        if id is not None and fix is not None:
            raise LessonsError("both a lesson and a fix are named. Give one or the other.")
        if limit < 1:
            raise LessonsError("the limit is below 1. Give a larger one.")
        with self._filtered_errors() as view:
            if id is None:
                leads = siblings_of_fix(self._project(), fix, limit)
            else:
                (name,) = _resolve_ids([id], view)
                _, leads = siblings_of_lesson(self._project(), name, limit)
        siblings = []
        for found in leads.siblings:
            sibling = _from_json(asdict(found), Sibling)
            if view:
                sibling = view.sibling(sibling)
            siblings.append(sibling)
        return siblings

    def propose(
        self,
        title: str,
        *,
        rule: str | None = None,
        sections: Mapping[str, str] | None = None,
        fix: str | None = None,
    ) -> Draft:
        """Leave a draft for `lessons review`. Nothing is written to the work tree."""
        from failure_lessons.commands.new_drafts import propose

        with self._filtered_errors() as view:
            draft = propose(self._project(), _answers(title, rule, sections), fix)
        if view:
            return view.draft(draft, title)
        return Draft(id=draft.id, title=draft.title)

    def learn(
        self,
        fix: str | None = None,
        *,
        rule: str,
        title: str | None = None,
        sections: Mapping[str, str] | None = None,
    ) -> Lesson:
        """Prove a fix, by default this branch, and commit its lesson."""
        from failure_lessons.commands.learn import Prompter, learn
        from failure_lessons.store.saved import Mode

        answers = _answers(title, rule, sections)
        if not answers.rule:
            raise LessonsError("the rule is empty. Give one, or leave a draft with `propose`.")
        project = self._project().testing_with(self._python)
        with self._filtered_errors():
            learned = learn(project, fix, answers, Mode.COMMIT, Prompter())
        assert learned.lesson is not None  # With a rule, the result is never a draft.
        return self.show(learned.lesson.id)

    def export(
        self, target: str, *ids: str, topic: str | None = None, write: bool = False
    ) -> Export:
        """Return what `lessons export` would change. With `write`, change it and commit."""
        from failure_lessons.commands.export import export
        from failure_lessons.store.saved import Mode

        mode = Mode.DRY_RUN
        if write:
            mode = Mode.COMMIT
        with self._filtered_errors() as view:
            names = _resolve_ids(ids, view)
            exported = export(self._project(), target, names, topic=topic, mode=mode)
        for sent in exported.sent:
            if not sent.ok:
                raise LessonsError(f"{sent.lesson} was not sent: {sent.message}. Try again.")
        result = Export(
            paths=tuple(sorted(exported.saved.files)),
            diff=exported.saved.diff,
            commit=exported.saved.commit,
            text=exported.text,
            notes=tuple(exported.notes),
        )
        if view:
            return view.export(result)
        return result

    def _project(self) -> Project:
        """Find the project anew, since this object may outlive a change of branch or settings."""
        project = Project.containing(self._directory)
        recover(project.repo)
        return project

    def _store(self) -> LessonStore:
        from failure_lessons.store.lesson_store import LessonStore

        return LessonStore.on_disk(self._project())

    def _view_of(self, store: LessonStore) -> NonSensitiveView | None:
        """Return what hides the sensitive lessons, or None if they may be shown."""
        if self._shows_sensitive:
            return None
        from failure_lessons.api.sensitive_view import NonSensitiveView

        return NonSensitiveView(store)

    @contextmanager
    def _filtered_errors(self) -> Iterator[NonSensitiveView | None]:
        """Yield what `_view_of` returns, and apply it to any error that the block raises."""
        view = self._view_of(self._store())
        try:
            yield view
        except (LessonsError, OSError) as error:
            if view is None:
                raise
            raise LessonsError(view.text(str(error))) from None

    def _lesson_value(self, store: LessonStore, lesson: StoredLesson) -> Lesson:
        from failure_lessons.commands.lesson_json import full_json, redacted_json

        if self._shows_sensitive:
            return _from_json(full_json(store, lesson), Lesson)
        return _from_json(redacted_json(store, lesson), Lesson)


def _from_json(data: Mapping[str, object], kind: type[_Value]) -> _Value:
    """Return a documented value from a command's JSON, with plain strings for our own enums."""
    import msgspec

    return msgspec.convert(msgspec.to_builtins(data), kind)


def _resolve_ids(names: Sequence[str], view: NonSensitiveView | None) -> Sequence[str]:
    """Complete the IDs here if lessons are hidden, since a command would search those too."""
    if view is None:
        return names
    return [view.find(name).id for name in names]


def _answers(title: str | None, rule: str | None, sections: Mapping[str, str] | None) -> Answers:
    """Return what the caller says of a lesson, as the commands take it."""
    from failure_lessons.authoring.answers import Answers

    pairs: list[tuple[str, str | None]] = []
    if sections:
        pairs += sections.items()
    pairs += [("title", title), ("rule", rule)]
    return Answers.given("the Python API", pairs).stated()
