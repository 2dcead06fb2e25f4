"""The tests that got weaker between two trees. Nothing from the repository is run."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from aa_ma.proof.weakening import paths
from aa_ma.system import git, text
from aa_ma.system.errors import AaMaError

_RUST_TESTS = re.compile(rb"#!?\[[^\]]*test")
_SIZE_LIMIT = 16_000_000


class Finding(NamedTuple):
    kind: str
    path: str
    test: str  # empty where a whole file is meant
    detail: str


class _Change(NamedTuple):
    path: str
    old: str  # a blob id, or "" where there is no file
    new: str


def between(root: Path, base: str, target: str) -> list[Finding]:
    """What weakens the tests that `base` has under `root`. Paths are relative to `root`."""
    changed = _changed(root, base, target)
    sources = [c for c in changed if paths.may_hold_tests(c.path) and not paths.is_snapshot(c.path)]
    snapshots = [c for c in changed if paths.is_snapshot(c.path)]
    configs = [c for c in changed if paths.is_config(c.path) and c.new]
    if not configs and not any(change.old for change in sources + snapshots):
        return []
    blobs = _blobs(root, sources + snapshots + configs)
    sources = [
        c for c in sources
        if paths.discovery(c.path) or _RUST_TESTS.search(blobs[c.old] + blobs[c.new])
    ]  # fmt: skip
    found = [*_snapshots(snapshots, blobs), *_configs(root, base, configs, blobs)]
    if any(change.old for change in sources):
        found += _sources(sources, blobs, {c.new: c.path for c in changed if c.new})
    return sorted(dict.fromkeys(found), key=lambda finding: finding.path)


def _changed(root: Path, base: str, target: str) -> list[_Change]:
    options = ("-r", "-z", "--relative", "--no-renames", "--end-of-options")
    records = git.records(root, "diff-tree", *options, base, target, "--")
    found = []
    for entry, path in zip(records[::2], records[1::2], strict=True):
        old_mode, new_mode, old, new, _ = entry.lstrip(":").split()
        # Links and submodules hold no tests of their own.
        old, new = old * old_mode.startswith("100"), new * new_mode.startswith("100")
        if old != new:
            found.append(_Change(path, old, new))
    return found


def _blobs(root: Path, changes: list[_Change]) -> dict[str, bytes]:
    ids = sorted({blob for change in changes for blob in (change.old, change.new) if blob})
    output = git.run(root, "cat-file", "--batch", stdin=os.fsencode("\n".join(ids) + "\n"))
    blobs, at = {"": b""}, 0
    for blob in ids:
        start = output.index(b"\n", at) + 1
        size = output[at:start].split()[-1]
        if not size.isdigit():
            raise AaMaError(
                f"git has no object {blob}", "run `git fetch` and repeat the call", "git_failed"
            )
        blobs[blob] = output[start : start + int(size)]
        at = start + int(size) + 1
    return blobs


def _detail(was: str, now: str) -> str:
    was, now = (" ".join(text.printable(side).split()) for side in (was, now))
    # Of two long texts, show the place where they part.
    shared = next((at for at, (a, b) in enumerate(zip(was, now, strict=False)) if a != b), 0)
    start = max(0, shared - 40) if len(was) > 90 else 0
    sides = (("was", was), ("now", now))
    cut = "…" * bool(start)
    return "; ".join(f"{word} `{cut}{text.shorten(s[start:], 90)}`" for word, s in sides if s)


def _sources(changes: list[_Change], blobs: dict[str, bytes], at: dict[str, str]) -> list[Finding]:
    from tree_sitter import Node

    from aa_ma.proof.weakening import comparison, reader, syntax, units

    def parse(path: str, blob: str) -> tuple[Node, list[int]]:
        """The tree, and the lines with a syntax error."""
        if len(blobs[blob]) > _SIZE_LIMIT:
            raise AaMaError("it is larger than 16 MB", code="too_large")
        tree = syntax.parse(text.decode(blobs[blob], path), paths.language(path))
        nodes = syntax.descendants(tree) if tree.has_error else ()
        errors = [node.start_point[0] + 1 for node in nodes if node.is_error or node.is_missing]
        return tree, errors

    old: list[units.Unit] = []
    new: list[units.Unit] = []
    found, helpers = [], set[str]()
    for path, old_blob, new_blob in changes:
        try:
            (was_tree, known), (tree, errors) = parse(path, old_blob), parse(path, new_blob)
            before, after = reader.read(path, [was_tree, tree], helpers)
        except (AaMaError, RecursionError) as error:
            cause = error.cause if isinstance(error, AaMaError) else "it is nested too deeply"
            found += [Finding("unreadable", path, "", cause)] if old_blob else []
            continue
        if old_blob and len(errors) > len(known):
            found.append(Finding("unreadable", path, "", f"syntax error at line {errors[-1]}"))
        old += before if old_blob else []
        new += after if new_blob else []
    renamed = {c.path: at[c.old] for c in changes if not c.new and c.old in at}
    for unit, (kind, was, now) in comparison.losses(old, new):
        if kind == "deleted" and unit.path in renamed:
            kind, was, now = "undiscovered", unit.path, renamed[unit.path]
        found.append(Finding(kind, unit.path, unit.title(), _detail(was, now)))
    return found


def _entries(path: str, data: bytes) -> list[bytes]:
    """The snapshots in a file, without their names: a test may be renamed or moved."""
    data = data.replace(b"\r\n", b"\n")
    if path.endswith((".snap", ".snapshot", ".ambr")):
        data = re.sub(rb"(?s)\A---\n.*?\n---\n", b"", data)  # insta's header
        named = re.split(rb"(?m)^exports\[.*?\] = |^# name: .*", data)
        return [entry.strip() for entry in named[1:] or named]
    return [data]


def _snapshots(changes: list[_Change], blobs: dict[str, bytes]) -> Iterator[Finding]:
    kept = Counter(entry for c in changes if c.new for entry in _entries(c.path, blobs[c.new]))
    lost = []
    for path, old, new in changes:
        own = Counter(_entries(path, blobs[old]) if old else [])
        same = own & Counter(_entries(path, blobs[new]) if new else [])
        kept -= same
        lost.append((path, new, own - same))
    for path, new, entries in lost:
        if gone := entries - kept:
            was = next(iter(gone)).decode(errors="replace").splitlines()
            now = blobs[new].decode(errors="replace").splitlines()
            line = next((line for line in was if line not in now), "")
            detail = f"{'rewritten' if new else 'deleted'}; {_detail(line, '')}".rstrip("; ")
            yield Finding("snapshot-changed", path, "", detail)


def _configs(
    root: Path, base: str, changes: list[_Change], blobs: dict[str, bytes]
) -> Iterator[Finding]:
    if not changes:
        return
    from aa_ma.proof.weakening import selection

    files: list[str] = []
    for path, old, new in changes:
        try:
            after = selection.read(path, text.decode(blobs[new], path))
        except (AaMaError, ValueError):
            yield Finding("unreadable", path, "", "the test runner's settings do not parse")
            continue
        try:
            before = selection.read(path, text.decode(blobs[old], path)) if old else {}
        except (AaMaError, ValueError):
            before = {}
        if before != after:
            files = files or git.records(root, "ls-tree", "-r", "-z", "--name-only", base)
            for was, now in selection.narrowed(path, before, after, files):
                yield Finding("deselected", path, "", _detail(was, now))


def describe(finding: Finding) -> str:
    place = f"{finding.path}, {finding.test}" if finding.test else finding.path
    return f"{place}: {finding.kind}" + (f" ({finding.detail})" if finding.detail else "")
