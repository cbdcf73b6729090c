"""Remember answers about many files, each until that file's content changes.

    answers = cached_by_content(project, "symbols", files, [("cart.py", "total")], look_up)

A thousand lessons name thousands of files, and a commit changes a few. So all the answers of one
kind share one entry of the cache, and only the files that changed are read and asked about again.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import TypeVar

from failure_lessons import limits
from failure_lessons.cache import Cache
from failure_lessons.git.files import Files
from failure_lessons.store.project import Project

_Answer = TypeVar("_Answer")
#: The path of a file, and what is asked about it, such as a name to look for.
Question = tuple[str, str]


def cached_by_content(
    project: Project,
    kind: str,
    files: Files,
    questions: Collection[Question],
    answer: Callable[[str, str], _Answer],
) -> dict[Question, _Answer]:
    """Return `answer(path, asked)` for each question. It may read that one file, and no other."""
    if not questions:
        return {}
    cache = Cache.of(project.repo)
    known: dict[tuple[Question, str | None], _Answer]
    try:
        known = cache.read(kind, project.directory, b"")
    except KeyError:
        known = {}
    ids = files.content_ids({path for path, _ in questions})

    answers = {}
    new_questions = []
    for question in questions:
        key = (question, ids.get(question[0]))
        if key in known:
            answers[question] = known[key]
        else:
            new_questions.append(question)
    new_paths = {path for path, _ in new_questions} & ids.keys()
    files.read_ahead(limits.CODE, new_paths)
    for question in new_questions:
        answers[question] = answer(*question)

    # An answer about a file that was saved meanwhile may be about either of its contents.
    if new_paths and files.content_ids(new_paths) == _only(ids, new_paths):
        by_key = {}
        for question, value in answers.items():
            if content_id := ids.get(question[0]):
                by_key[question, content_id] = value
        cache.write(kind, project.directory, b"", by_key)
    return answers


def _only(ids: dict[str, str], paths: Collection[str]) -> dict[str, str]:
    return {path: ids[path] for path in paths}
