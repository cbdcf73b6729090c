"""List the releases that shipped a bug. A release is a tag with a version number in its name."""

from __future__ import annotations

import re
from itertools import filterfalse

from failure_lessons.fixes.fix import Fix
from failure_lessons.fixes.later_code.carry_forward import revert_onto
from failure_lessons.fixes.reverts import TreePair
from failure_lessons.git import history
from failure_lessons.git.blame import tags
from failure_lessons.scratch.trees import ScratchTrees

_VERSION = re.compile(r"(?i)\d\.\d|(?:^|[/@_-])(?:v|r|rel|release)[/_-]?\d|^\d+$")
_PRE_RELEASE = re.compile(r"(?i)\d[._-]?(?:alpha|beta|rc|pre|dev|canary|nightly|[ab]\d)")
#: So many tags beside the fix's own history have their code looked at.
_MOST_SIDE_TAGS = 20


def releases_with_bug(
    trees: ScratchTrees, origin: str, fix: Fix, core: TreePair
) -> tuple[str, ...] | None:
    """Return the releases that hold a commit and not the fix; None if there is no release."""
    git = trees.git
    if not any(map(_VERSION.search, tags(git))):
        return None
    unfixed = tags(git, f"--contains={origin}", f"--no-contains={fix.tip}")
    releases = list(filter(_VERSION.search, unfixed))
    before_fix = set(tags(git, f"--merged={fix.base}"))

    # A release from another branch may have the fix under another hash.
    side_tags = [tag for tag in releases if tag not in before_fix]
    unpatched = set()
    for tag in side_tags[:_MOST_SIDE_TAGS]:
        tree = history.tree_of(git, f"refs/tags/{tag}")
        if revert_onto(trees, core, tree) == tree:
            unpatched.add(tag)
    shipped = tuple(tag for tag in releases if tag in before_fix or tag in unpatched)
    # The betas before a release would swell the count, so they are named only if there is no other.
    return tuple(filterfalse(_PRE_RELEASE.search, shipped)) or shipped
