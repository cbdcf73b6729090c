"""Put a fix's old statements back into later code, wherever that code now stands.

Git can revert only lines that are still as the fix left them. This follows a statement to another
file, class or depth, and through renamed variables and reformatting. `undo_plan.py` says what to
change, `placement.py` changes it, and this module finds the files. Nothing here runs a test.
"""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cache

from unidiff.errors import UnidiffParseError

from failure_lessons import limits
from failure_lessons.fixes.later_code.carry_forward import (
    as_text,
    line_end,
    revert_onto,
    with_line_end,
)
from failure_lessons.fixes.later_code.declarations import stem, top_level_names
from failure_lessons.fixes.later_code.placement import Place, Placement, Splices, fit, indented
from failure_lessons.fixes.later_code.undo_plan import FileVersions, UndoEdit, UndoPlan, plan_undo
from failure_lessons.fixes.patches import parse_patch, read_patch
from failure_lessons.fixes.reverts import TreePair, with_inline_tests
from failure_lessons.git import history
from failure_lessons.git.files import SYMLINK, TreeEntry
from failure_lessons.git.history import FileChange
from failure_lessons.git.process import decode, encode
from failure_lessons.languages import is_supported, language_of, read_outline
from failure_lessons.languages.file_kinds import FileKind
from failure_lessons.languages.imports import code_of, with_imports_mended
from failure_lessons.languages.logical_lines import CodeFile, CodeLine, names_in, read_code
from failure_lessons.languages.statements import is_text
from failure_lessons.scratch.trees import ScratchTrees

#: Moved code is looked for in so many files, and in so many routines: those most like it.
_MOST_FILES = 5
_MOST_ROUTINES = 8
_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class Transplant:
    """A tree with the defect carried into it."""

    tree: str
    #: Each change of the fix was found as it was made, apart from names and formatting.
    is_exact: bool
    #: The definitions that the fix added, and that are still there.
    kept: frozenset[str] = frozenset()
    #: One of them may take effect although the old code does not name it.
    may_keep_fix: bool = False


def transplant_fix(
    trees: ScratchTrees, at_fix: TreePair, onto: str, test_words: Set[str]
) -> Transplant:
    """Undo a fix in the tree `onto`. New names stay if only the fix or `test_words` use them."""
    changes = _changes(trees, at_fix)
    files = []
    named: set[str] = set()
    for change in changes:
        fixed = _read(trees, at_fix.fixed, change.path)
        broken = _read(trees, at_fix.broken, change.old_path)
        if fixed and broken:
            files.append(FileVersions(fixed, broken))
            named |= names_in(code_of(fixed)) - names_in(broken.lines)
    modules = _new_modules(trees, at_fix, changes)
    for home in _new_homes(modules, files):
        files.append(home)
        del modules[home.fixed.path]
    plan = plan_undo(files, test_words)

    # Git undoes the rest: files that the fix added or deleted, and those that are not text.
    done = _keep_new_modules(modules, plan, named, test_words)
    for file in files:
        done |= {file.fixed.path, file.broken.path}
    entries = {}
    for path in done:
        entries[path] = trees.files(at_fix.fixed).entries.get(path)
    rest = trees.objects.edited(at_fix.broken, entries)
    start = revert_onto(trees, TreePair(at_fix.fixed, rest), onto)

    tree, is_exact = _TreeEditor(trees, start or onto, at_fix.fixed).carry_out(plan)
    kept = frozenset(plan.kept)
    return Transplant(tree, is_exact and start is not None, kept, plan.may_keep_fix)


def transplant_patch(trees: ScratchTrees, patch: bytes) -> str | None:
    """Return today's code with a stored patch carried into it, going by its hunks alone."""
    try:
        patched_files = parse_patch(patch)
    except UnidiffParseError:
        return None
    plan = UndoPlan()
    for described, patched in zip(read_patch(patch), patched_files, strict=False):
        for hunk in patched:
            sides = []
            for lines in (hunk.source_lines(), hunk.target_lines()):
                content = "".join(line.value for line in lines).encode("latin-1")
                sides.append(_as_fragment(read_code(described.path, as_text(content))))
            plan.edits += plan_undo([FileVersions(*sides)], frozenset()).edits
    tree, _ = _TreeEditor(trees, trees.today, None).carry_out(plan)
    return tree


def _as_fragment(file: CodeFile) -> CodeFile:
    """Return a hunk as one routine, since its two sides may not parse alike."""
    lines = [replace(line, routine="") for line in file.lines]
    return replace(file, lines=lines)


def _changes(trees: ScratchTrees, at_fix: TreePair) -> list[FileChange]:
    """Return what a fix changed. One file that went and one that came are taken for a rename."""
    changes = history.changes(trees.git, at_fix.broken, at_fix.fixed, renames=True)
    went, came, others = [], [], []
    for change in changes:
        if change.new is None:
            went.append(change)
        elif change.old is None:
            came.append(change)
        else:
            others.append(change)
    if len(went) != 1 or len(came) != 1:
        return changes
    old = read_outline(went[0].path, trees.files(at_fix.broken).read_to_parse(went[0].path))
    new = read_outline(came[0].path, trees.files(at_fix.fixed).read_to_parse(came[0].path))
    if not (old and new and old.symbols.keys() & new.symbols.keys()):
        return changes
    return [*others, replace(came[0], old=went[0].old, old_path=went[0].path)]


def _new_homes(
    modules: Mapping[str, CodeFile], files: Sequence[FileVersions]
) -> list[FileVersions]:
    """Return the new modules to which the fix moved a definition, with empty old versions."""
    departed: set[str] = set()
    for file in files:
        departed |= top_level_names(file.broken) - top_level_names(file.fixed)
    homes = []
    for path, module in modules.items():
        if departed & top_level_names(module):
            homes.append(FileVersions(module, read_code(path, "")))
    return homes


def _new_modules(
    trees: ScratchTrees, at_fix: TreePair, changes: Sequence[FileChange]
) -> dict[str, CodeFile]:
    modules = {}
    for change in changes:
        is_new_code = change.old is None and is_supported(change.path)
        if is_new_code and (module := _read(trees, at_fix.fixed, change.path)):
            modules[change.path] = module
    return modules


def _keep_new_modules(
    modules: Mapping[str, CodeFile], plan: UndoPlan, named: Set[str], test_words: Set[str]
) -> set[str]:
    """Return the new modules that stay, since the fix's code or the tests name them."""
    paths = set()
    for path, module in modules.items():
        own_names = top_level_names(module) | {stem(path)}
        is_named = not own_names.isdisjoint(named)
        is_needed = not own_names.isdisjoint(test_words)
        for other in modules.values():
            is_needed |= other is not module and stem(path) in other.text
        if is_named or is_needed:
            paths.add(path)
            plan.kept |= own_names
        # A module that nothing calls can only work by being there, as a plugin does.
        if is_needed and not is_named:
            plan.may_keep_fix = True
    return paths


def _read(trees: ScratchTrees, tree: str, path: str) -> CodeFile | None:
    """Return a file as code; None if it is absent, a link, or not text."""
    files = trees.files(tree)
    source = files.read_to_parse(path)
    if source is None or not is_text(source) or files.entries[path].mode == SYMLINK:
        return None
    return read_code(path, as_text(source))


class _TreeEditor:
    """Carries out a plan in one tree."""

    def __init__(self, trees: ScratchTrees, onto: str, at_fix: str | None) -> None:
        """`at_fix` is the tree of the fix commit, if this clone has it."""
        self._trees = trees
        self._onto = onto
        self._at_fix = at_fix
        self._file = cache(lambda path: _read(trees, onto, path))
        self._words = cache(self._words_of_changed_files)
        self._splices: dict[CodeFile, Splices] = defaultdict(Splices)
        self._lined_up: dict[CodeLine, list[Place]] = {}
        #: The places that were edited, by the file that their old lines came from.
        self._places: dict[FileVersions, list[Place]] = defaultdict(list)

    def carry_out(self, plan: UndoPlan) -> tuple[str, bool]:
        """Return the new tree, and whether all of the plan was carried out exactly."""
        outcomes = list(map(self._make, plan.edits))
        for origin, lines in plan.deleted:
            outcomes.append(self._restore(origin, lines))
        entries = {}
        for file, splices in self._splices.items():
            entry = self._edited(file, splices)
            outcomes.append(entry is not None)
            if entry:
                entries[file.path] = entry
        return self._trees.objects.edited(self._onto, entries), all(outcomes)

    def _make(self, edit: UndoEdit) -> bool:
        """Make an edit where it fits best. Return whether that was exact, and beyond doubt."""
        if not edit.routine:
            deleted = [step.broken for step in edit.steps if step.broken]
            return self._restore(edit.file, deleted)
        places_by_score = defaultdict(list)
        for place in self._candidates(edit):
            if score := fit(edit, place):
                places_by_score[score].append(place)
        if not places_by_score:
            return False
        place, *rivals = places_by_score[max(places_by_score)]
        self._places[edit.file].append(place)
        is_exact = Placement(edit, place, self._splices[place.file]).make()
        return is_exact and not rivals

    def _candidates(self, edit: UndoEdit) -> list[Place]:
        """Line up an edit's routine with those that it may have become, once for all its edits."""
        first_line = edit.routine[0]
        if first_line not in self._lined_up:
            self._lined_up[first_line] = []
            for file, lines in self._routines_like(edit):
                self._lined_up[first_line].append(Place.of(edit.routine, file, lines))
        return self._lined_up[first_line]

    def _routines_like(self, edit: UndoEdit) -> list[tuple[CodeFile, list[CodeLine]]]:
        """Return what the edit's routine may have become, any routine of the same name first."""
        path, name = edit.file.fixed.path, edit.routine[0].routine
        own_file = self._file(path)
        if own_file and own_file.text == edit.file.fixed.text:
            return [(own_file, own_file.routines()[name])]
        names = names_in(edit.routine)
        ranked = []
        for file in self._files_like(path, names):
            for other_name, lines in file.routines().items():
                has_same_name = (file.path, other_name) == (path, name)
                if lines and (has_same_name or self._is_new(edit, file.path, other_name)):
                    other_names = names_in(lines)
                    shared = len(names & other_names) / (len(names | other_names) or 1)
                    ranked.append((has_same_name + shared, file, lines))
        ranked.sort(key=lambda candidate: candidate[0], reverse=True)
        best = []
        for _, file, lines in ranked[:_MOST_ROUTINES]:
            best.append((file, lines))
        return best

    def _is_new(self, edit: UndoEdit, path: str, name: str) -> bool:
        """Return whether a routine came after the fix. An older one only looks alike."""
        if self._at_fix is None or name == edit.routine[0].routine == "":
            return True
        if name != edit.routine[0].routine and name in edit.file.fixed.routines():
            return False
        outline = read_outline(path, self._trees.files(self._at_fix).read(path))
        return outline is not None and name not in outline.symbols

    def _files_like(self, path: str, names: Set[str]) -> Iterator[CodeFile]:
        """Yield a file as it is today, and the changed files that have most of these names."""
        words = self._words(path)
        others = sorted(words, key=lambda other: len(names & words[other]), reverse=True)
        for other in dict.fromkeys([path, *others[:_MOST_FILES]]):
            if file := self._file(other):
                yield file

    def _words_of_changed_files(self, like: str) -> dict[str, set[str]]:
        """Return the words of each source file in the language of `like` that is new or changed."""
        files = self._trees.files(self._onto)
        before = {}
        if self._at_fix:
            before = dict(self._trees.files(self._at_fix).entries)
        paths = []
        for path, entry in files.entries.items():
            is_alike = _language_name(path) == _language_name(like)
            is_changed = is_alike and entry != before.get(path)
            if is_changed and self._trees.project.kinds.of(path) is FileKind.SOURCE:
                paths.append(path)
        words = {}
        for path, source in files.read_within(limits.CODE, paths).items():
            words[path] = set(_WORD.findall(decode(source)))
        return words

    def _restore(self, origin: FileVersions, lines: Sequence[CodeLine]) -> bool:
        """Put back definitions that the fix deleted, beside the code that called them."""
        places = self._places[origin]
        file = self._file(origin.fixed.path)
        if places:
            file = places[0].file
        if file is None:
            return False
        scope = lines[0].routine.rpartition(".")[0]
        routines = file.routines()
        if lines[0].routine and lines[0].routine in routines:
            return False
        position, level = len(file.text), 0
        if lines[0].level > 0:
            siblings = [name for name in routines if name.startswith(f"{scope}.")]
            if not siblings:
                return False
            first = routines[siblings[0]][0]
            position, level = first.start, first.level
        for line in lines:
            text = indented(line, line.level - lines[0].level + level, file)
            self._splices[file].insert(position, text)
        return True

    def _edited(self, file: CodeFile, splices: Splices) -> TreeEntry | None:
        """Return a file with its splices and the imports that they need; None if it is no code."""
        origins = []
        for origin, places in self._places.items():
            if origin.fixed.path == file.path or any(place.file is file for place in places):
                origins.append(origin.broken)
        text = with_imports_mended(file.path, splices.applied_to(file.text), file.text, origins)
        files = self._trees.files(self._onto)
        today = files.read(file.path) or b""
        source = with_line_end(encode(text), line_end(today))
        if read_outline(file.path, today) and read_outline(file.path, source) is None:
            return None
        entry = files.entries[file.path]
        edited = TreeEntry(entry.mode, self._trees.objects.blob(source))
        return with_inline_tests(self._trees, file.path, edited, entry)


def _language_name(path: str) -> str:
    if language := language_of(path):
        return language.name
    return posixpath.splitext(path)[1]
