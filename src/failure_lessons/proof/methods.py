"""The ways in which a defect can be put back."""

from __future__ import annotations

from enum import StrEnum

from failure_lessons.store.lesson import ProofSite


class Method(StrEnum):
    """How the defect was put back, in the order in which these are tried."""

    #: The lesson's stored patch was applied to today's code.
    PATCH = "patch"
    #: The fix was reverted in today's code, with no conflict outside its imports.
    REVERT = "revert"
    #: The same, but the names that the fix added stayed, and no logic that a test reaches.
    NAMES = "names-kept"
    #: The same, but a definition stayed that a test uses, and the fix may live in it.
    DEFINITIONS = "definitions-kept"
    #: Each change of the fix was found in moved or reworded code, and undone there.
    FOLLOWED = "followed"
    #: The defect was made to fit, so the result may be something other than the bug.
    FORCED = "forced"
    #: Today's tests were run on the code of the fix commit, and the fix was reverted there.
    FIX_COMMIT = "fix-commit"
    #: The same, with the tests as they were at the fix commit.
    ORIGINAL_TESTS = "original-tests"

    @property
    def at(self) -> ProofSite:
        """Where this method puts the defect back."""
        if self in (Method.FIX_COMMIT, Method.ORIGINAL_TESTS):
            return ProofSite.FIX
        return ProofSite.HEAD

    @property
    def phrase(self) -> str:
        """The words that follow "the defect was put back"."""
        return {
            Method.PATCH: "by the stored patch",
            Method.REVERT: "by reverting the fix",
            Method.NAMES: "by reverting the fix, except for the names that it added",
            Method.DEFINITIONS: "by reverting the fix, except for definitions that the tests use",
            Method.FOLLOWED: "by undoing the fix where its code is now",
            Method.FORCED: "by a forced revert that fails as the bug did",
            Method.FIX_COMMIT: "at the fix commit, which does not prove today's code",
            Method.ORIGINAL_TESTS: "at the fix commit, with the tests as they were there. "
            "That does not prove today's code or tests",
        }[self]
