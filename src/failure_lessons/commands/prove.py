"""`lessons prove`: prove the uncommitted change, and say what is left to do before it is done.

It writes nothing to the repository, not even a cached verdict, so it works in an agent's sandbox.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from failure_lessons.commands.siblings import Leads, siblings_of_uncommitted_fix
from failure_lessons.errors import LessonsError
from failure_lessons.fixes.fix import Fix
from failure_lessons.fixes.hunks.parts import guard_summary
from failure_lessons.proof.advice import advice_before_commit
from failure_lessons.proof.cases import named_tests
from failure_lessons.proof.discovery import case_of_fix
from failure_lessons.proof.hunks import with_unguarded_parts
from failure_lessons.proof.prove import prove_all
from failure_lessons.proof.result import Result
from failure_lessons.proof.runner import open_runner
from failure_lessons.redact import redact
from failure_lessons.scratch.trees import open_trees
from failure_lessons.store.project import Project

_LONGEST_FAILURE = 300


@dataclass(frozen=True)
class ProvenChange:
    """The verdict on the uncommitted change, and the other places that may have its mistake."""

    result: Result
    leads: Leads

    @property
    def advice(self) -> str:
        """The next step. There always is one."""
        return advice_before_commit(self.result, has_siblings=bool(self.leads.siblings))

    def as_json(self) -> dict[str, object]:
        """Return the data that `--json`, the Python API and the MCP tool give."""
        result = self.result
        tests = []
        failures = []
        for row in result.tests:
            runs = {"fixed": row.fixed, "reverted": row.reverted, "restored": row.restored}
            tests.append({"id": redact(row.id), **runs})
            if row.failure:
                failures.append(redact(row.failure.headline)[:_LONGEST_FAILURE])
        unguarded = []
        if summary := guard_summary(result.parts):
            unguarded = list(map(asdict, summary.gaps))
        return {
            "verdict": result.verdict,
            "reason": result.reason,
            "detail": redact(result.detail) or None,
            "tests": tests,
            "failures": list(dict.fromkeys(failures)),
            "unguarded": unguarded,
            "siblings": list(map(asdict, self.leads.siblings)),
            "more_siblings": self.leads.more,
            "next": self.advice,
        }


def prove_change(project: Project, tests: Sequence[str]) -> ProvenChange:
    """Prove all that differs from HEAD, with the given tests or else with those that it changes."""
    with open_trees(project) as committed:
        trees = committed.with_work_tree()
        if trees.today == committed.today:
            raise LessonsError(
                "there is no uncommitted change to prove. "
                "For a committed fix, run `lessons verify --fix HEAD`."
            )
        fix = Fix(trees.head, trees.today)
        with open_runner(trees, jobs=1) as runner:
            case = case_of_fix(runner, fix, named_tests(trees, tests))
            (result,) = prove_all(runner, [replace(case, may_run_deleted=True)], use_cache=False)
            result = with_unguarded_parts(runner, result)
        return ProvenChange(result, siblings_of_uncommitted_fix(trees))
