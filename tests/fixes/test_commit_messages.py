"""What a commit's message is taken to say."""

import pytest

from failure_lessons.authoring.fix_commits import FixCommits
from failure_lessons.fixes.commits import messages
from failure_lessons.fixes.commits.messages import Claim
from failure_lessons.git.history import Commit


def commit(subject, body=""):
    return Commit("abcdef0123456789", (), subject, body)


@pytest.mark.parametrize(
    ("subject", "claim"),
    [
        ('Revert "Fix the mean"', Claim.CHORE),
        ("docs: fix the example", Claim.CHORE),
        ("feat(cli): add --json", Claim.FEATURE),
        ("Bump the version to fix the build", Claim.CHORE),
        ("Fix a typo", Claim.CHORE),
        ("Fix some whitespace issues", Claim.CHORE),
        ("Lint fixes", Claim.CHORE),
        ("fix(ci): pin the runner", Claim.CHORE),
        ("Fix the default in the readme", Claim.CHORE),
        ("Fix the mean of no values", Claim.FIX),
        ("Fix date formatting", Claim.FIX),
        ("[core] Stop a memory leak", Claim.FIX),
        ("Simplify the parser", Claim.CHORE),
        ("Make the parser faster", Claim.CHORE),
        ("Add an option to reject empty files", Claim.FEATURE),
        ("Handle empty files", Claim.HINT),
        ("Round once (fixes #12)", Claim.HINT),
        ("Add the median", Claim.FEATURE),
        ("Round once", Claim.NONE),
    ],
)
def test_what_a_subject_claims(subject, claim):
    assert messages.claim_of(commit(subject)) is claim
    assert messages.is_fix(commit(subject)) is (claim is Claim.FIX)


def test_a_fixup_is_no_fix_of_its_own():
    assert not messages.is_fix(commit("fixup! Fix the mean"))


@pytest.mark.parametrize(
    "beside", ["Fix lint errors", "Add a test for the crash", "fixup! Fix it", "Update changelog"]
)
def test_the_fix_of_a_branch_sorts_first(beside):
    branch = [commit(beside), commit("Round once"), commit("Bugfix: the total")]
    assert sorted(branch, key=messages.fix_rank) == branch[::-1]


@pytest.mark.parametrize(
    ("subject", "body", "expected"),
    [
        ("Undo that", "This reverts commit abcdef0.", True),
        ('Revert "Round once"', "This reverts commit 0000000.", True),
        ('Revert "Round once" (#12)', "", True),
        ('Revert "Round twice"', "This reverts commit abcdef0999.", False),
        ("Round once", "", False),
    ],
)
def test_a_revert_is_known_by_the_hash_or_the_subject(subject, body, expected):
    assert messages.is_revert_of(commit(subject, body), commit("Round once")) is expected


@pytest.mark.parametrize(
    ("subject", "title", "named"),
    [
        ("SHA-256 receipts disagreed", "SHA-256 receipts disagreed", set()),
        ("fix: UTF-8 names were cut", "UTF-8 names were cut", set()),
        ("SHOP-12 ISO-8601 weeks began late", "ISO-8601 weeks began late", {"SHOP-12"}),
        ("RSA-2048: keys were refused", "RSA-2048: keys were refused", set()),
        ("RSA-12: keys were refused", "Keys were refused", {"RSA-12"}),
    ],
)
def test_the_name_of_a_standard_is_no_ticket(subject, title, named):
    assert FixCommits((commit(subject),), (), ()).title() == title
    assert messages.tickets(commit(subject)) == named


@pytest.mark.parametrize(
    ("subject", "title"),
    [
        ("Fix a crash on empty input", "Crash on empty input"),
        ("Fix #218: Fix and document the timer", "Fix and document the timer"),
    ],
)
def test_a_title_loses_its_verb_only_where_the_rest_names_a_failure(subject, title):
    assert FixCommits((commit(subject),), (), ()).title() == title
