"""Whether a change to one routine undoes what a fix did to it.

A fix adds statements, removes statements, does both, or only moves them:

    The fix                            It is undone by a change that
    +  if not values: return 0         removes those statements from that place
    -  cache.clear()                   puts that statement back beside an old neighbour
    -  return items[start:]
    +  return items[max(start, 0):]    does both
    moves `close()` out of a loop      restores the old order

The fix may be years old, and its statements may have drifted: ``items[max(start, 0):]`` may read
``self.items[max(start, 0):]`` by now. Such a statement is followed to its present form.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from functools import cached_property

from failure_lessons.guard.defects.other_edits import FILLER_TOKENS, OtherEdits
from failure_lessons.guard.defects.similarity import (
    ANY_VARIABLE,
    NO_STATEMENT,
    Neighbours,
    StatementDiff,
    blank_messages,
    count_neighbours,
    count_statements,
    count_tokens,
    declarations_in,
    list_statements,
    statement_similarity,
    statements_in,
    token_edits,
    with_names_of,
    without,
)
from failure_lessons.languages.statements import END, Body, Tokens
from failure_lessons.matching import SequenceMatcher

#: How alike two statements must be for one to count as a later form of the other.
_SAME_STATEMENT = 0.7
#: Each drifted statement is compared with each new one. Past so many pairs, none is followed.
_MOST_COMPARISONS = 10_000


class _Version:
    """One of the four versions of the routine, in the forms in which it is compared."""

    def __init__(self, body: Body) -> None:
        self.body = body
        self.sequence = list_statements(body)
        self.statements = count_statements(body)
        self.neighbours = count_neighbours(body)


class Reversal:
    """Compares the step from `before` to `after` with the step from `broken` to `fixed`."""

    def __init__(self, *, broken: Body, fixed: Body, before: Body, after: Body) -> None:
        # All four get the names that the variables have before the change. A variable that only
        # the bug uses may come back under a new name, so `after` also gets the names of `broken`.
        broken = with_names_of(before, with_names_of(fixed, broken))
        fixed = with_names_of(before, fixed)
        after = with_names_of(broken, with_names_of(before, after))
        self._broken = _Version(broken)
        self._fixed = _Version(fixed)
        self._before = _Version(before)
        self._after = _Version(after)
        self.variables = fixed.locals | before.locals | after.locals

        self._change = StatementDiff.between(self._before.statements, self._after.statements)
        self._fix = StatementDiff.between(self._broken.statements, self._fixed.statements)
        self._fix_only_moves = not self._fix.changed
        logic = self._fix.without(declarations_in(fixed) | declarations_in(broken))
        is_reordered = self._fix_only_moves and self._fixed.neighbours != self._broken.neighbours
        #: Whether the fix did more here than change imports and the signature.
        self.fix_changes_logic = bool(logic.changed) or is_reordered
        #: What must be undone for the defect to be back. An unused import may stay behind.
        self.core = self._fix
        if logic.changed:
            self.core = logic

    def fix_was_present(self) -> bool:
        """Return whether the fix can still be seen before the change."""
        if self._fix_only_moves:
            return bool(self._fixed_order_before())
        if self.core.added:
            return bool(self._present_forms)
        return bool(self._absent_bug_statements())

    def is_begun(self) -> bool:
        """Return whether the change undoes any part of the fix."""
        return bool(self._restored or self._taken_out)

    def is_complete(self) -> bool:
        """Return whether the change undoes all of the fix, and puts nothing in its place."""
        if self._after.sequence == self._broken.sequence:
            return self._before.sequence != self._broken.sequence
        return self.fix_was_present() and self._undoes_core() and not self._may_be_replaced()

    def line(self) -> int:
        """Return the line where the old code is back, or else where the fix was."""
        statements = self._after.body.statements
        if not statements:
            return 1
        restored = set(self._restored.values())
        for statement in statements:
            if statement.tokens in restored and not statement.declares:
                return statement.line
        position = min(self._position_of_gap(), len(statements) - 1)
        return statements[position].line

    def telltale_tokens(self) -> set[str]:
        """Return the tokens that the fix introduced, such as ``max`` for ``max(start, 0)``."""
        introduced = count_tokens(self._fix.added) - count_tokens(self._fix.removed)
        tokens = introduced.keys() - FILLER_TOKENS - self.variables - {".", ANY_VARIABLE}
        # Numbers turn up everywhere, so they count only if the fix has nothing else.
        if others := {token for token in tokens if not token[0].isdigit()}:
            return others
        return tokens

    # Where the fix is before the change.

    @cached_property
    def _present_forms(self) -> dict[Tokens, Tokens]:
        """Each statement that the fix added and that is still there, and how it reads by now."""
        written_since = self._before.statements - self._fixed.statements
        candidates = written_since.keys() - self._fix.removed.keys()
        intact = self._before.statements - self._broken.statements
        if len(self._fix.added.keys() - intact.keys()) * len(candidates) > _MOST_COMPARISONS:
            candidates = set()
        forms = {}
        for added in self._fix.added:
            if added in intact:
                forms[added] = added
            elif candidates:
                score, closest = max((statement_similarity(added, new), new) for new in candidates)
                if score >= _SAME_STATEMENT:
                    forms[added] = closest
        return forms

    def _absent_bug_statements(self) -> set[Tokens]:
        """Return the statements that the fix removed, and that no earlier change put back."""
        absent = self._broken.statements - self._before.statements
        return absent.keys() & self.core.removed.keys()

    def _fixed_order_before(self) -> Counter[Neighbours]:
        """Return the pairs of neighbours that the fix made, and that are still there."""
        return (self._fixed.neighbours - self._broken.neighbours) & self._before.neighbours

    # What the change does to it.

    @cached_property
    def _taken_out(self) -> Counter[Tokens]:
        """The statements of the fix that the change removes, in their present form."""
        of_fix: Counter[Tokens] = Counter()
        for added, present_form in self._present_forms.items():
            of_fix[present_form] = self._fix.added[added]
        return of_fix & self._change.removed

    @cached_property
    def _restored(self) -> dict[Tokens, Tokens]:
        """Each statement of the bug that the change puts back, and how it reads now."""
        order = {new: place for place, new in enumerate(self._change.added)}
        by_blanked = {blank_messages(new): new for new in order}
        # If the fix changed only the message, another message is not the old bug.
        for added in self._fix.added:
            by_blanked.pop(blank_messages(added), None)
        same_edits = self._same_edits()

        restored = {}
        for buggy in self._fix.removed:
            retyped = by_blanked.get(blank_messages(buggy), buggy)
            forms = [buggy, retyped, *same_edits[buggy]]
            if found := [form for form in forms if form in order]:
                restored[buggy] = max(found, key=order.__getitem__)
        return restored

    def _same_edits(self) -> defaultdict[Tokens, list[Tokens]]:
        """Return, for each statement of the bug, the new ones that are it in a drifted form.

        The patch turns ``if size <= limit`` into ``if size < limit``, and the change turns
        ``if self.size <= limit`` into ``if self.size < limit``.
        """
        drifted = []
        for added, present_form in self._present_forms.items():
            if present_form != added and present_form in self._change.removed:
                drifted.append((added, present_form))
        found: defaultdict[Tokens, list[Tokens]] = defaultdict(list)
        if len(drifted) * max(len(self._change.added), len(self._fix.removed)) > _MOST_COMPARISONS:
            return found
        for added, present_form in drifted:
            by_edits = defaultdict(list)
            for new in self._change.added:
                by_edits[tuple(token_edits(present_form, new))].append(new)
            for buggy in self._fix.removed:
                found[buggy] += by_edits[tuple(token_edits(added, buggy))]
        return found

    def _undoes_core(self) -> bool:
        """Return whether the change undoes everything that matters in the fix."""
        if self._fix_only_moves:
            return self._restores_order()
        if self._absent_bug_statements() - self._restored.keys():
            return False
        if self.core.added:
            return self._removes_additions()
        # The same statement in another place is another matter, so it must have an old neighbour.
        reunited = self._broken.neighbours & self._new_order()
        return not statements_in(reunited).isdisjoint(self.core.removed)

    def _restores_order(self) -> bool:
        """Return whether the statements that the fix moved are all in their old places."""
        if self._fixed_order_after():
            return False
        old_order = set()
        for pair in self._broken.neighbours - self._fixed.neighbours:
            if set(pair) - {NO_STATEMENT, END}:
                old_order.add(pair)
        return bool(old_order) and old_order <= self._new_order().keys()

    def _removes_additions(self) -> bool:
        """Return whether the change removes all that is left of what the fix added."""
        present = self.core.added.keys() & self._present_forms.keys()
        if 2 * len(present) < len(self.core.added):
            return False  # most of the fix was rewritten earlier
        if self.core.removed and not self._absent_bug_statements():
            return False  # the old code was back already
        if not statements_in(self._fixed_order_after()).isdisjoint(self.core.added):
            return False  # the fix is still in its place, so a twin of it was removed
        for added in present:
            form = self._present_forms[added]
            copies = min(self.core.added[added], self._before.statements[form])
            if self._change.removed[form] < copies:
                return False
        return True

    def _new_order(self) -> Counter[Neighbours]:
        """Return the pairs of neighbours that the change makes."""
        return self._after.neighbours - self._before.neighbours

    def _fixed_order_after(self) -> Counter[Neighbours]:
        """Return the pairs of neighbours that the fix made, and that the change leaves together."""
        parted = self._before.neighbours - self._after.neighbours
        return self._fixed_order_before() - parted

    def _may_be_replaced(self) -> bool:
        """Return whether the rest of the change may make up for the loss of the fix."""
        put_back: Counter[Tokens] = Counter()
        for buggy, new in self._restored.items():
            put_back[new] = self._fix.removed[buggy]
        remainder = StatementDiff(
            added=self._change.added - put_back, removed=self._change.removed - self._taken_out
        )
        other_edits = OtherEdits(remainder, self.variables)

        logic_before = without(self._before.statements, declarations_in(self._before.body))
        plainly_reverted = logic_before - self._taken_out + put_back
        if other_edits.rewrites(plainly_reverted):
            return True
        fix_tokens = set(count_tokens(self._fix.changed + self._taken_out))
        return other_edits.may_replace_fix(fix_tokens, self.telltale_tokens())

    def _position_of_gap(self) -> int:
        """Return the position in `after` at which the first statement of the fix was taken out."""
        first_taken_out = 0
        for position, statement in enumerate(self._before.sequence):
            if statement in self._taken_out:
                first_taken_out = position
                break
        matcher = SequenceMatcher(self._before.sequence, self._after.sequence, autojunk=False)
        for tag, _, end_before, start_after, _ in matcher.get_opcodes():
            if tag != "equal" and end_before > first_taken_out:
                return start_after
        return 0
