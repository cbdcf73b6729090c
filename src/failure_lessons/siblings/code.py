"""Today's code: the files of the work tree in which siblings are looked for."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field

from failure_lessons import limits
from failure_lessons.errors import describe
from failure_lessons.git.files import WorkingFiles
from failure_lessons.languages.file_kinds import FileKind
from failure_lessons.languages.statements import is_minified
from failure_lessons.store.project import Project
from failure_lessons.syntax.grammars import Grammar, grammar_of
from failure_lessons.syntax.tree import SourceFile

_OTHER_PEOPLES_CODE = re.compile(r"(?:^|/)(?:node_modules|_?vendor|third_party|site-packages)/")


@dataclass
class Code:
    """The files that were read, and why each of the others was not."""

    files: list[SourceFile] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)


def read_code(project: Project, languages: Collection[str]) -> Code:
    """Read the project's files in some languages, without tests and vendored code."""
    code = Code()
    if not languages:
        return code
    working_files = WorkingFiles(project.repo.git)
    grammars = _files_to_search(project, working_files.paths(), languages)
    sizes = working_files.sizes(grammars)
    for path, grammar in grammars.items():
        if os.path.islink(f"{project.top}/{path}"):  # noqa: PTH114 (a Path for each costs more)
            continue
        if not limits.CODE.allows(size := sizes.get(path, 0)):
            code.skipped[path] = f"It is {limits.CODE.too_large(size)}."
            continue
        try:
            content = working_files.read(path) or b""
        except OSError as error:
            code.skipped[path] = describe(error)
            continue
        if is_minified(content):
            code.skipped[path] = "It is minified."
        else:
            code.files.append(SourceFile.of_bytes(path, content, grammar))
    return code


def _files_to_search(
    project: Project, paths: Collection[str], languages: Collection[str]
) -> dict[str, Grammar]:
    """Return the project's own source files in some languages, each with its grammar."""
    kinds = project.kinds
    grammars = {}
    for path in sorted(paths):
        grammar = grammar_of(path)
        if grammar is None or grammar.language not in languages:
            continue
        is_ours = path.startswith(project.folder) and not _OTHER_PEOPLES_CODE.search(path)
        if is_ours and kinds.of(path) is not FileKind.TEST:
            grammars[path] = grammar
    return grammars
