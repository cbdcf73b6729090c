"""How a fix is split into parts, which of them its tests guard, and what follows from that."""

import textwrap

import pytest
from stories import ID, PATCH, learn, section

from failure_lessons.fixes.hunks.split import SplitFix
from failure_lessons.fixes.reverts import TreePair
from failure_lessons.git.history import tree_of
from failure_lessons.languages.go.unused_imports import without_unused_imports
from failure_lessons.proof import hunks
from failure_lessons.proof.runner import TestRunner as Runner
from failure_lessons.scratch.trees import open_trees
from failure_lessons.store.project import Project

pytestmark = pytest.mark.slow

#: Each is a file's diff. A line that starts a part ends in `@`, and one that serves a part in `&`.
DIFFS = {
    "cosmetic.py": '''
        +from typing import Sequence
        -def f(a):
        +def f(a: Sequence) -> int:
        +    """Count."""
             x = 1
        -    y = g('a',b)
        +    # Why.
        +    y: int = g("a", b)
             z = 2
        -    return a
        +    return a + 1 @
    ''',
    "helper.py": """
        +import math &
         import os
        +LIMIT = 3 &
        +def clamp(a): &
        +    return math.floor(min(a, LIMIT))
        -def f(a): return a
        +def f(a): return clamp(a) @
         class A(B):
             kind = 1
        +    def clean(self): @
        +        return 1
    """,
    "variable.py": """
         def f(a):
        +    size = len(a) @
             g()
        -    h(1)
        +    h(size)
             g()
        +    close() @
    """,
    "move.py": """
         def f(a):
        +    lock(a) @
             read(a)
             write(a)
        -    lock(a)
    """,
    "rename.py": """
        -def old(a):
        +def new(a): @
             g()
        -    return a
        +    return -a @
         def f():
        -    return old(1)
        +    return new(1)
    """,
    "wrap.js": """
        +const { log } = require("./log"); &
         class A {
           f(a) {
        +    try { @
             g(a);
        +    } catch (e) { log(e); }
           }
        +  toString() { @
        +    return "a";
        +  }
         }
    """,
    "types.ts": """
        +export interface Box { size: number }
        -function f(a) {
        +function f(a: Box): number {
           g();
        -  return a;
        +  return a.size; @
         }
    """,
    "imports.go": """
         package m
         import (
             "fmt"
        +    "strings" &
         )
         func F(a string) string {
        +    a = strings.TrimSpace(a) @
             fmt.Println(a)
        -    return a
        +    return a + "!" @
         }
    """,
    "lib.rs": """
        +use std::cmp::max; &
        +/// Never below zero.
        +fn floor(a: i32) -> i32 { &
        +    max(a, 0)
        +}
         pub fn f(a: i32) -> i32 {
        -    a
        +    floor(a) @
         }
    """,
}


def side(diff, marks):
    lines = textwrap.dedent(diff).strip("\n").split("\n")
    return "".join(line[1:].rstrip("@& ") + "\n" for line in lines if line[0] in marks).encode()


@pytest.mark.parametrize("path", DIFFS)
def test_what_counts_as_a_part(repo, path):
    diff = DIFFS[path]
    broken = repo.commit("Bug", {path: side(diff, " -")})
    fixed = repo.commit("Fix", {path: side(diff, " +")})
    found = []
    with open_trees(Project.containing(repo.path)) as trees:
        pair = TreePair(tree_of(trees.git, fixed), tree_of(trees.git, broken))
        for part in SplitFix(trees, pair).parts:
            piece = part.pieces[0]
            line = piece.file.fixed.text(piece.edits[0].fixed).split("\n")[0]
            found.append(f"{line} {'&' if part.users else '@'}")
    marked = [line.strip()[1:].strip() for line in diff.split("\n") if line.endswith(("@", "&"))]
    assert found == marked


SHOP = """
     class Base:
         def clean(self, data):
             return data

     class Order(Base):
         kind = "order"
    +    def clean(self, data):
    +        return {"count": 1, **data}

     def post(data):
    +    if data is None:
    +        return 0
         data = Order().clean(data)
    +    if data["count"] > 99:
    +        return 99
         return data["count"]

     def label(name):
    -    return name
    +    return name.strip()
"""
SHOP_TEST = """
    from shop import label, post

    def test_post():
        assert post({}) == 1
        assert post(None) == 0
        assert label("a") == "a"
"""


def commit_fix(repo, diff, test):
    diff = diff.replace("\n\n", "\n     \n")
    lines = [line.removeprefix("    ") for line in diff.strip("\n").split("\n")]
    broken, fixed = (
        "".join(line[1:] + "\n" for line in lines if line[0] in marks) for marks in (" -", " +")
    )
    repo.commit("Start", {"shop.py": broken, ".gitignore": "__pycache__/\n"})
    repo.commit("Fix", {"shop.py": fixed, "test_shop.py": test})


@pytest.fixture
def runs(monkeypatch):
    """The trees that tests are run on."""
    trees = []
    run_groups = Runner.run_groups

    def counted(self, tree, *args, **options):
        trees.append(tree)
        return run_groups(self, tree, *args, **options)

    monkeypatch.setattr(Runner, "run_groups", counted)
    return trees


def guard_after(repo, *removals):
    for old, new in removals:
        repo.replace("shop.py", old, new)
    repo.git("add", "--all")
    findings = repo.lessons("guard", "--json", code=None).json["findings"]
    repo.git("reset", "--hard", "-q")
    return [finding["code"] for finding in findings]


def test_a_lesson_knows_which_parts_its_test_needs(repo, runs):
    commit_fix(repo, SHOP, SHOP_TEST)
    summary = str(learn(repo))
    assert "2 of 4 changes guarded" in summary
    assert "Unguarded: shop.py:14-15: if data[" in summary
    verification = section(repo, "Verification")
    assert "2 of 4 changes guarded" in verification
    assert "- Unguarded, in `shop.py`: `return name.strip()`" in verification

    method = ('    def clean(self, data):\n        return {"count": 1, **data}\n', "")
    clause = ("    if data is None:\n        return 0\n", "")
    limit = ('    if data["count"] > 99:\n        return 99\n', "")
    strip = ("name.strip()", "name")
    for needed in ([method], [clause], [clause, limit], [method, strip]):
        assert guard_after(repo, *needed) == ["defect-returned"]
    for spare in ([limit], [strip], [limit, strip]):
        assert guard_after(repo, *spare) == ["related-code"]

    # Neither an unchanged lesson nor one from before parts were recorded costs a further run.
    runs.clear()
    repo.lessons("verify", "--no-cache", "--record")
    assert (len(runs), section(repo, "Verification")) == (3, verification)
    lines = repo.read(PATCH).splitlines(keepends=True)
    old_file = "".join(line for line in lines if not line.startswith("Part: "))
    repo.commit("As it was once stored", {PATCH: old_file.encode()})
    repo.lessons("verify", "--no-cache")
    assert len(runs) == 6

    repo.commit("Test more", {"test_shop.py": SHOP_TEST.replace('label("a")', 'label(" a")')})
    repo.lessons("verify", ID, "--record")
    assert "3 of 4 changes guarded" in section(repo, "Verification")
    assert guard_after(repo, strip) == ["defect-returned"]


MASKED = """
     def size(name):
    -    return len(name)
    +    return len(name.strip())

     def price(name):
    -    return size(name)
    +    return size(name.strip())

     def tax():
    -    return 1
    +    return 2
"""
MASKED_TEST = "import shop\ndef test_price():\n    assert shop.price(' a') == 1\n"


def test_two_changes_that_mask_each_other(repo):
    commit_fix(repo, MASKED, MASKED_TEST)
    assert "0 of 3 changes guarded, 2 guarded only together" in str(learn(repo))
    inner, outer = ("len(name.strip())", "len(name)"), ("size(name.strip())", "size(name)")
    assert guard_after(repo, outer) == ["related-code"]
    assert guard_after(repo, inner, outer) == ["defect-returned"]


def test_parts_past_the_bound_are_not_tried(repo, monkeypatch):
    monkeypatch.setattr(hunks, "MOST_RUNS", 2)
    commit_fix(repo, SHOP, SHOP_TEST)
    assert "`lessons verify --hunks` tries them all" in repo.lessons("verify", "--fix", "HEAD").out
    assert "1 of 4 changes guarded, 3 not tried" in str(learn(repo))


def test_a_renamed_key_is_not_guarded(repo):
    diff = """
     def total(prices):
    -    return sum(round(p) for p in prices)
    +    return round(sum(prices))

     def size(prices):
    -    return 0
    +    return len(prices)

    -COMMANDS = {"sum": total}
    +COMMANDS = {"total": total}
"""
    test = """
        import shop
        def test_total():
            assert shop.size([1]) == 1
            assert shop.COMMANDS["total"]([1, 2]) == 3
    """
    commit_fix(repo, diff, test)
    found = repo.verify("--fix", "HEAD", "--hunks")["hunks"]
    assert [hunk["guard"] for hunk in found] == ["unguarded", "guarded", "name-only"]


def test_a_parameter_and_the_call_that_passes_it_are_tried_at_once(repo):
    diff = """
    -def size(name):
    -    return len(name)
    +def size(name, fill):
    +    return len(name.strip(fill))

     def price(name):
    -    return size(name)
    +    return size(name, " ")

     def tax():
    -    return 1
    +    return 2
"""
    commit_fix(repo, diff, MASKED_TEST)
    found = repo.verify("--fix", "HEAD", "--hunks")["hunks"]
    assert [hunk["guard"] for hunk in found] == ["guarded", "inseparable", "unguarded"]


def test_go_loses_only_the_import_of_the_reverted_part():
    imports = b'import (\n\t_ "embed"\n\t"math"\n\t"net/url"\n)\n'
    fixed = imports + b"var a, b = math.Pi, url.Parse\n"
    reverted = imports + b"var a, b = 3, url.Parse // not math.Pi\n"
    assert without_unused_imports(reverted, fixed) == reverted.replace(b'\t"math"', b"")
