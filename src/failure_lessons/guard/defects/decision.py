"""Weigh what a change does to each routine of a fix, and say whether the defect is back.

Take a fix that added a guard clause to `mean`, and on its way tidied `size` and added an import:

    The change                                          The defect is
    reverts the whole fix                               certainly back
    reverts `mean`, which the lesson's tests call       certainly back
    reverts only `size`                                 perhaps back
    reverts `mean`, but gives its caller the clause     perhaps back
    removes only the import                             not back

That guesses which routines matter. Where the proof tried the fix's parts, it is known: to undo one
that a test needs brings the defect back, and to undo only those that no test needs does not.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence, Set
from dataclasses import replace

from failure_lessons.fixes.hunks.parts import Guard
from failure_lessons.git.process import decode
from failure_lessons.guard.defects.candidates import ReturnedDefect
from failure_lessons.guard.defects.needed_parts import ProvenParts
from failure_lessons.guard.defects.other_edits import DECISION_TOKENS
from failure_lessons.guard.defects.similarity import (
    ANY_VARIABLE,
    StatementDiff,
    body_of,
    count_shapes,
    count_tokens,
    shapes_in,
    without,
)
from failure_lessons.guard.defects.sites import FixSite, RebuiltFile, find_sites, rebuild_files
from failure_lessons.guard.difference import Difference, RoutineEdit
from failure_lessons.guard.patch_index import DefectPatch
from failure_lessons.languages.statements import Routine, Tokens, is_minified

_WORD = re.compile(r"\w+", re.ASCII)
_NAME = re.compile(r"(?!\d)[\w$#]+")
#: Nearly every routine has one of these, and none is called so. A signature's name reads `_`.
_KEYWORDS = frozenset({"if", "else", "return", ANY_VARIABLE})
#: Each of these is a keyword at the start of a signature, and may be a name in another language.
_DEFINING_WORDS = frozenset({"def", "func", "fn", "function"})


def find_returned_defect(
    difference: Difference, patch: DefectPatch, read_test_words: Callable[[], Collection[str]]
) -> ReturnedDefect | None:
    """Return where the change undoes a fix or a part of it, if it does.

    `read_test_words` gives the identifiers in the lesson's tests. It is slow, and seldom needed.
    """
    files = _without_bundles(rebuild_files(difference, patch), patch)
    all_sites = find_sites(difference, files)
    parts = ProvenParts(files, patch.parts)
    for needed in parts.needed():
        sites = _sites_to_judge(difference, find_sites(difference, needed))
        if sites and _undone_sites(difference, sites, all_sites) == sites:
            return _returned_at(sites[0], is_certain=True)

    returned = _weigh_routines(difference, all_sites, read_test_words)
    spare = [site for site in find_sites(difference, parts.not_needed()) if _is_touched(site)]
    if spare and not any(map(_is_touched, find_sites(difference, parts.maybe_needed()))):
        if returned:
            return replace(returned, is_certain=False)
        return _returned_at(spare[0], is_certain=False)
    return returned


def _without_bundles(files: list[RebuiltFile], patch: DefectPatch) -> list[RebuiltFile]:
    """Leave out the bundles that were only rebuilt with a fix, unless a test needs them."""
    needed = {part.path for part in patch.parts if part.guard is Guard.GUARDED}
    kept = [file for file in files if file.path in needed or not is_minified(file.fixed)]
    return kept or files


def _is_touched(site: FixSite) -> bool:
    """Return whether the change undoes anything of the fix at a site."""
    return site.reversal.is_begun() or site.reversal.is_complete()


def _sites_to_judge(difference: Difference, all_sites: Sequence[FixSite]) -> list[FixSite]:
    """Return the sites at which a fix, or a part of one, can be undone."""
    if main_sites := _main_sites(all_sites):
        # To delete a function is not to bring its bug back.
        return [site for site in main_sites if site.before and site.after]
    return _minor_sites(difference, all_sites)


def _weigh_routines(
    difference: Difference,
    all_sites: Sequence[FixSite],
    read_test_words: Callable[[], Collection[str]],
) -> ReturnedDefect | None:
    """Judge a fix by how many of its routines lose it, and by which of them its tests name."""
    main_sites = _main_sites(all_sites)
    sites = _sites_to_judge(difference, all_sites)
    undone = _undone_sites(difference, sites, all_sites)
    still_fixed = []
    partly_undone = []
    for site in sites:
        if site in undone:
            continue
        if site.reversal.fix_was_present():
            still_fixed.append(site)
        if site in main_sites and site.reversal.is_begun():
            partly_undone.append(site)

    if not undone:
        if partly_undone:
            return _returned_at(partly_undone[0], is_certain=False)
        return None
    if not still_fixed:
        return _returned_at(undone[0], is_certain=True)
    if not main_sites:
        return _returned_at(undone[0], is_certain=False)

    # Some routines lose the fix and others keep it. Those that the tests name are what it was for.
    test_words = read_test_words()
    if _names_any(test_words, undone):
        is_certain = True
    elif _names_any(test_words, still_fixed):
        is_certain = False
    else:
        is_certain = len(undone) >= len(still_fixed) and not partly_undone
    return _returned_at(undone[0], is_certain=is_certain)


def _main_sites(sites: Sequence[FixSite]) -> list[FixSite]:
    """Return the sites where the fix changed the logic of a routine that was already there.

    Imports, signatures, constants and whole functions only come and go with that logic.
    """
    with_logic = []
    with_constants = []
    for site in sites:
        if not (site.broken and site.fixed and site.reversal.fix_changes_logic):
            continue
        if _only_adds_constants(site):
            with_constants.append(site)
        else:
            with_logic.append(site)
    if with_logic:
        return with_logic
    return with_constants


def _only_adds_constants(site: FixSite) -> bool:
    """Return whether the fix only added statements here, outside any function or class."""
    if site.fixed is None or site.fixed.name:
        return False
    return bool(site.reversal.core.added) and not _shape_diff(site.broken, site.fixed).removed


def _minor_sites(difference: Difference, sites: Sequence[FixSite]) -> list[FixSite]:
    """Return the sites to judge for a fix that has no main one, as when it only added a method.

    Deleting that method undoes the fix. Deleting its whole class, or its whole file, does not.
    """
    found = []
    for site in sites:
        if site.after:
            found.append(site)
        elif site.before:
            parent, _, _ = site.before.name.rpartition(".")
            if not _is_deleted(difference, parent):
                found.append(site)
    return found


def _is_deleted(difference: Difference, name: str) -> bool:
    return any(old and not new and old.name == name for old, new in difference.routine_edits())


def _undone_sites(
    difference: Difference, sites: Sequence[FixSite], all_sites: Sequence[FixSite]
) -> list[FixSite]:
    """Return the sites that lose the fix completely, with no other routine taking it over."""
    undone = []
    reverted_names = set()
    for site in sites:
        if site.reversal.is_complete():
            undone.append(site)
            if site.after:
                reverted_names.add((site.after.path, site.after.name))
    if not undone:
        return []

    bug_shapes: Counter[Tokens] = Counter()
    for site in all_sites:
        bug_shapes += _shape_diff(site.broken, site.fixed).removed

    for old, new in _edits_that_may_take_over(difference, undone):
        if new is None or (new.path, new.name) in reverted_names:
            continue
        edit = _shape_diff(old, new)
        # A statement of the bug that comes back over there is no replacement for the fix.
        edit = StatementDiff(added=edit.added - bug_shapes, removed=edit.removed)
        undone = [site for site in undone if not _takes_over(new, edit, site)]
    return undone


def _edits_that_may_take_over(
    difference: Difference, sites: Sequence[FixSite]
) -> Iterator[RoutineEdit]:
    """Yield the edits in the files whose words allow it. Thousands of others are not parsed."""
    for change in difference.preloading(difference.source_changes):
        text = decode(difference.after.read(change.path) or b"")
        words = set(_WORD.findall(text))
        if any(_has_words_to_take_over(words, site) for site in sites):
            yield from difference.routine_edits_in(change)


def _has_words_to_take_over(words: Set[str], site: FixSite) -> bool:
    """Return False only if `_takes_over` cannot hold for any routine of a file with these words."""

    def may_have(token: str) -> bool:
        is_plain_name = token.isascii() and token.isidentifier() and token != ANY_VARIABLE
        return token in words or not is_plain_name

    fix_shapes = count_shapes(site.reversal.core.added, site.reversal.variables)
    absent = [shape for shape in fix_shapes if not all(map(may_have, shape))]
    possible = without(fix_shapes, absent)
    if fix_shapes and 2 * count_tokens(possible).total() >= count_tokens(fix_shapes).total():
        return True
    if site.latest.short_name and may_have(site.latest.short_name):
        return True
    callees = site.latest.words - _KEYWORDS
    for statement in site.latest.body.statements:
        if statement.declares:
            callees -= _DEFINING_WORDS.intersection(statement.tokens[:2])
    return any(may_have(token) for token in callees if _NAME.fullmatch(token))


def _takes_over(routine: Routine, edit: StatementDiff, site: FixSite) -> bool:
    """Return whether the edit to another routine may do the job that the fix did at `site`."""
    reversal = site.reversal
    fix_shapes = count_shapes(reversal.core.added, reversal.variables)
    moved_shapes = fix_shapes & edit.added
    # Half of the fix has moved there, as it does when a helper is extracted.
    if fix_shapes and 2 * count_tokens(moved_shapes).total() >= count_tokens(fix_shapes).total():
        return True

    # Or a caller or a callee gains a condition, or a token that is typical of the fix.
    is_caller = site.latest.short_name in routine.words
    is_callee = routine.short_name in site.latest.words
    if not (is_caller or is_callee):
        return False
    new_tokens = count_tokens(edit.added) - count_tokens(edit.removed)
    return not (DECISION_TOKENS | reversal.telltale_tokens()).isdisjoint(new_tokens)


def _shape_diff(old: Routine | None, new: Routine | None) -> StatementDiff:
    return StatementDiff.between(shapes_in(body_of(old)), shapes_in(body_of(new)))


def _names_any(words: Collection[str], sites: Sequence[FixSite]) -> bool:
    return any(site.before and site.before.short_name in words for site in sites)


def _returned_at(site: FixSite, *, is_certain: bool) -> ReturnedDefect:
    line = site.latest.line
    if site.after:
        line = site.reversal.line()
    return ReturnedDefect(site.latest.path, line, is_certain)
