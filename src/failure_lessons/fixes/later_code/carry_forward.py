"""Carry the undoing of a fix from the fix commit to later code. Nothing here runs a test."""

from __future__ import annotations

from collections.abc import Collection

from failure_lessons import limits
from failure_lessons.fixes.reverts import TreePair, with_inline_tests
from failure_lessons.git import history
from failure_lessons.git.files import TreeEntry, blob_sizes, read_blobs
from failure_lessons.git.history import FileChange
from failure_lessons.git.process import decode, encode
from failure_lessons.languages import is_supported
from failure_lessons.languages.file_kinds import FileKind
from failure_lessons.languages.imports import imports_of, imports_that_matter, with_imports_mended
from failure_lessons.languages.logical_lines import CodeFile, read_code
from failure_lessons.languages.statements import limit_passed_by
from failure_lessons.matching import SequenceMatcher
from failure_lessons.scratch.trees import ScratchTrees


def revert_onto(
    trees: ScratchTrees,
    at_fix: TreePair,
    onto: str,
    favour: str | None = None,
    *,
    keep_imports: bool = False,
) -> str | None:
    """Return the tree `onto` with a fix undone by a three-way merge that follows renames.

    The result is None on a conflict, unless the revert is forced: to favour ``"theirs"`` takes the
    lines from before the fix, and ``"ours"`` keeps those of `onto`. With `keep_imports`, the
    imports of `onto` stay, and gain what the old code needs.
    """
    present = trees.files(onto).entries
    changes = history.changes(trees.git, at_fix.broken, at_fix.fixed)
    renamed = {}
    if any(change.new and change.path not in present for change in changes):
        for later in history.changes(trees.git, at_fix.fixed, onto, renames=True):
            renamed[later.old_path] = later.path

    entries: dict[str, TreeEntry | None] = {}
    for change in changes:
        path = renamed.get(change.path, change.path)
        current = present.get(path)
        if favour and change.old is None:
            continue  # Later code may have come to rely on a file that the fix added.
        if current in (change.new, change.old):
            entries[path] = change.old
        elif merged := _revert_file(trees, change, current, favour, keep_imports):
            entries[path] = with_inline_tests(trees, path, merged, current)
        elif not favour:
            return None
    return trees.objects.edited(onto, entries)


def _revert_file(
    trees: ScratchTrees,
    change: FileChange,
    current: TreeEntry | None,
    favour: str | None,
    keep_imports: bool,
) -> TreeEntry | None:
    """Undo one change in a file that was edited since. None on a conflict."""
    if not (current and change.new and change.old):
        return None
    oids = {current.oid, change.new.oid, change.old.oid}
    if not all(map(limits.DOCUMENT.allows, blob_sizes(trees.git, oids).values())):
        return None
    blobs = read_blobs(trees.git, oids)
    now = blobs.get(current.oid, b"")
    fixed = blobs.get(change.new.oid, b"")
    broken = blobs.get(change.old.oid, b"")
    # A file whose line ends were converted since would conflict on every line.
    if line_end(now) != line_end(fixed):
        fixed = with_line_end(fixed, line_end(now))
        broken = with_line_end(broken, line_end(now))
    if keep_imports and is_supported(change.path) and not limit_passed_by(now):
        merged = _merged_without_imports(trees, change.path, now, fixed, broken)
    else:
        merged = trees.objects.merged(now, fixed, broken, favour)
    if merged is None:
        return None
    mode = current.mode
    if change.old.mode != change.new.mode:
        mode = change.old.mode
    return TreeEntry(mode, trees.objects.blob(merged))


def _merged_without_imports(
    trees: ScratchTrees, path: str, now: bytes, fixed: bytes, broken: bytes
) -> bytes | None:
    """Merge as if the fix had changed no import, and then add the imports that are missing."""
    today = read_code(path, as_text(now))
    with_fix = read_code(path, as_text(fixed))
    without_fix = read_code(path, as_text(broken))
    if imports_that_matter(with_fix, without_fix):
        return trees.objects.merged(now, fixed, broken, None)
    old_text = _with_imports_of(with_fix, without_fix)
    merged = trees.objects.merged(encode(today.text), encode(with_fix.text), encode(old_text), None)
    if merged is None:
        return None
    mended = with_imports_mended(path, decode(merged), today.text, [without_fix])
    return with_line_end(encode(mended), line_end(now))


def _with_imports_of(fixed: CodeFile, broken: CodeFile) -> str:
    """Return the text of `broken`, with the lines of `fixed` wherever only imports differ."""
    import_rows = {""}
    for imported in (*imports_of(fixed).values(), *imports_of(broken).values()):
        import_rows.update(imported.line.text.split("\n"))
    new_rows, old_rows = fixed.text.split("\n"), broken.text.split("\n")
    rows = []
    for _, start, end, old_start, old_end in SequenceMatcher(new_rows, old_rows).get_opcodes():
        new, old = new_rows[start:end], old_rows[old_start:old_end]
        if import_rows.issuperset(new + old):
            rows += new
        else:
            rows += old
    return "\n".join(rows)


def as_text(source: bytes) -> str:
    """Return a file as text in which every line ends in a line feed."""
    return decode(with_line_end(source, b"\n")).removesuffix("\n") + "\n"


def line_end(text: bytes) -> bytes:
    """Return what ends the lines of a file."""
    if b"\r\n" in text:
        return b"\r\n"
    return b"\n"


def with_line_end(text: bytes, ending: bytes) -> bytes:
    """Return a file with `ending` at the end of each line."""
    return text.replace(b"\r\n", b"\n").replace(b"\n", ending)


def with_todays_tests(trees: ScratchTrees, tree: str, *, except_in: Collection[str] = ()) -> str:
    """Return an old tree with today's tests in place of its own, except in some files."""
    entries = {}
    for change in history.changes(trees.git, tree, trees.today):
        if change.path in except_in:
            continue
        kind = trees.kind_of(change.path)
        if kind is FileKind.TEST:
            entries[change.path] = change.new
        elif kind is FileKind.SOURCE and change.old and change.new:
            entries[change.path] = with_inline_tests(trees, change.path, change.old, change.new)
    return trees.objects.edited(tree, entries)
