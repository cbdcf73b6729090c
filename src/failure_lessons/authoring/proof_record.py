"""Decide what a proof leaves in the repository: new text for its lesson, and the defect patch.

`learn`, `link` and `verify --record` all store a verdict through these functions.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import date

from failure_lessons import limits
from failure_lessons.authoring.proof_sections import confirmation, sections_from_proof
from failure_lessons.authoring.revision import UNCONFIRMED, GeneratedText
from failure_lessons.fixes import reverts
from failure_lessons.fixes.defect import BadDefectError, Defect
from failure_lessons.fixes.later_code.carry_forward import revert_onto
from failure_lessons.git import diffs, history
from failure_lessons.git.files import read_blobs
from failure_lessons.markdown.inline import code
from failure_lessons.proof.cases import Case
from failure_lessons.proof.large_files import defect_without_large_files
from failure_lessons.proof.methods import Method
from failure_lessons.proof.result import Result
from failure_lessons.proof.runner import TestRunner
from failure_lessons.redact import SECRET, has_secret
from failure_lessons.scratch.trees import ScratchTrees
from failure_lessons.store.lesson import Field, Lesson, ProofSite, Section, Verdict, is_blank
from failure_lessons.store.patch_leaks import leaks_in_patch, searchable_text

#: Its group is the blob that a binary patch produces.
_BINARY_PATCH_RESULT = re.compile(rb"(?m)^index \w+\.\.(\w+).*\nGIT binary patch$")
#: What we write after a verdict, as plain text.
_COMMIT_AND_DAY = re.compile(r", as of commit [0-9a-f]+ on \d{4}-\d\d-\d\d")


def from_new_proof(result: Result, lesson: Lesson | None) -> GeneratedText:
    """Return all that a proof shows, for a lesson that is being learned from its fix."""
    sections = sections_from_proof(result)
    # A test that cannot run today does not undo what was once seen of the bug.
    if lesson and result.verdict not in (Verdict.PROVEN, Verdict.VACUOUS):
        del sections[Section.SYMPTOM]
    return GeneratedText(sections, confirmation=confirmation(result) or UNCONFIRMED)


def from_verdict(result: Result, lesson: Lesson) -> GeneratedText:
    """Return only what a later proof overturns in a lesson."""
    if result.verdict is Verdict.INCONCLUSIVE:
        # To have no answer today takes nothing from what was once shown.
        return GeneratedText()
    sections = sections_from_proof(result)
    has_symptom = not is_blank(lesson.sections.get(Section.SYMPTOM, ""))
    if result.verdict is Verdict.PROVEN and not (lesson.proven and has_symptom):
        return GeneratedText(sections, confirmation=confirmation(result))
    # What was once seen of the bug and of its cause stays, even if the test has since gone bad.
    del sections[Section.SYMPTOM]
    return GeneratedText(sections)


def proof_field(
    result: Result, lesson: Lesson | None, head: str, *, is_new_claim: bool
) -> dict[Field, str]:
    """Return the Proof field, with the commit `head` and today's date, unless it can stay.

    To prove the same again changes no line. `is_new_claim` says that the fix, its patch or its
    tests have changed. A person's remark beside a verdict stays as long as that verdict does.
    """
    text = str(result.proof)
    if result.verdict is not Verdict.UNLINKED:
        text += f", as of commit {code(history.abbreviate(head))} on {date.today()}"
    if lesson is None or lesson.proof != result.proof:
        return {Field.PROOF: text}
    remark = lesson.fields[Field.PROOF].removeprefix(str(result.proof))
    if not remark or (is_new_claim and _COMMIT_AND_DAY.fullmatch(remark)):
        return {Field.PROOF: text}
    return {}


def defect_to_store(runner: TestRunner, case: Case, result: Result) -> Defect | None:
    """Return the best patch that is known for a newly linked fix, whatever its verdict."""
    trees = runner.trees
    if result.defect and result.verdict in (Verdict.PROVEN, Verdict.VACUOUS):
        return defect_without_large_files(runner, result)
    if case.fix is None:
        return None
    at_fix = reverts.trees_at_fix(trees, case.fix)
    if at_fix is None or at_fix.fixed == at_fix.broken:
        return None
    broken_today = revert_onto(trees, at_fix, trees.today)
    if broken_today and broken_today != trees.today:
        return Defect(diffs.patch(trees.git, trees.today, broken_today))
    return Defect(diffs.patch(trees.git, at_fix.fixed, at_fix.broken))


def refreshed_defect(runner: TestRunner, case: Case, result: Result) -> Defect | None:
    """Return the patch to store after a later proof; None if the stored one is still the best."""
    if result.verdict is not Verdict.PROVEN or result.defect is None:
        return None
    stored = read_defect(case.patch)
    if stored and result.method is Method.PATCH:
        return replace(result.defect, patch=stored.patch)
    if stored and result.at is ProofSite.FIX and stored.failures:
        return None
    return defect_without_large_files(runner, result)


def private_content(runner: TestRunner, defect: Defect | None) -> str | None:
    """Return what keeps a patch from being stored, such as "a secret"; None if nothing does."""
    if defect is None:
        return None
    if not limits.DOCUMENT.allows(len(defect.encode())):
        return "too many files"
    for leak in leaks_in_patch(defect.patch, runner.trees.files()):
        if leak.code == SECRET:
            return "a secret"
        return f"a private {leak.what}"

    # A binary patch may be a delta, which shows too little of the file that it brings back.
    oids = {oid.decode() for oid in _BINARY_PATCH_RESULT.findall(defect.patch)}
    binary_files = [searchable_text(blob) for blob in read_blobs(runner.trees.git, oids).values()]
    if any(map(has_secret, binary_files)):
        return "a secret"
    for text in (searchable_text(defect.patch), *binary_files):
        if runner.private_values().found_in(text):
            return "a secret or a private path of this machine"
    return None


def defect_file(path: str, defect: Defect | None, present: bytes | None) -> Mapping[str, bytes]:
    """Return the patch file to write, or nothing if it would add nothing to the `present` one."""
    if defect is None:
        return {}
    stored = read_defect(present)
    if stored is None or _changed_lines(stored) != _changed_lines(defect):
        return {path: defect.encode()}
    # The patch is the same, so only its record of how the tests failed can be new.
    as_it_would_be_read = replace(Defect.decode(defect.encode()), patch=stored.patch)
    if defect.failures and as_it_would_be_read != stored:
        return {path: defect.encode()}
    return {}


def rewritten_fix_commit(trees: ScratchTrees, case: Case) -> str | None:
    """Return the commit that stands for a fix which a squash or a rebase took out of history.

    That is the last commit to change the patch's files, up to the one that last wrote the patch.
    """
    if not case.fix_label or not case.patch_path or history.is_shallow(trees.git):
        return None
    if case.fix and history.is_ancestor(trees.git, case.fix.tip, trees.head):
        return None
    stored = read_defect(case.patch)
    if stored is None:
        return None
    patch_commits = history.commits(trees.git, trees.head, paths=[case.patch_path])
    paths = trees.objects.paths_in(stored.patch)
    if not patch_commits or not paths:
        return None
    fix_commits = history.commits(trees.git, "-n1", patch_commits[-1].oid, paths=paths)
    if not fix_commits:
        return None
    return fix_commits[0].short


def read_defect(data: bytes | None) -> Defect | None:
    """Return the defect in a patch file; None if the file is absent or damaged."""
    if data is None:
        return None
    try:
        return Defect.decode(data)
    except BadDefectError:
        return None


def _changed_lines(defect: Defect) -> list[bytes]:
    """Return a patch without the hashes and line numbers that move with every edit to its files."""
    lines = []
    for line in defect.patch.split(b"\n"):
        if not line.startswith((b"index ", b"@@ ")):
            lines.append(line.removeprefix(b" "))
    return lines
