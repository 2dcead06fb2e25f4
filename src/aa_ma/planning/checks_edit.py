"""Replaces one item's checks in `tests.yaml`. Comments and all other entries stay."""

from itertools import pairwise

import yaml

from aa_ma.system.errors import AaMaError
from aa_ma.system.text import Document, decode
from aa_ma.tasks import checks_file
from aa_ma.tasks.checks import Check, Checks
from aa_ma.tasks.task import Task


def replace(task: Task, document: Document, label: str, new: list[Check]) -> None:
    file, old = task.file("tests"), task.checks.get(label, [])
    if new == old:
        return
    root = yaml.compose(task.text("tests"), yaml.BaseLoader)
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    groups = [(key, value) for key, value in pairs if _is_key_of(key.value, label)]
    if not groups:
        document.append(["", *_lines(label, new)])
    else:
        _edit_group(document, *groups[0], label, old, new)
    try:
        written = checks_file.read(decode(document.to_bytes(), file), file)
    except AaMaError:
        written = None
    if written is None or _unordered(written) != _unordered(task.checks | {label: new}):
        cause = f"{file} is laid out so that the checks of {label} cannot be changed safely"
        raise AaMaError(cause, "the user lists them under one key, without aliases")


def _is_key_of(key: str, label: str) -> bool:
    return label in checks_file.read(yaml.safe_dump({key: ""}), "")


def _lines(label: str, found: list[Check]) -> list[str]:
    """The key's line, then those of the entries."""
    lines = checks_file.render("", {label: found}).strip("\n").split("\n")
    return lines[lines.index("") + 1 :]


def _edit_group(
    document: Document,
    key: yaml.Node,
    value: yaml.Node,
    label: str,
    old: list[Check],
    new: list[Check],
) -> None:
    first = key.start_mark.line + 1
    if not isinstance(value, yaml.SequenceNode) or value.flow_style:
        document.delete(first, max(first, value.end_mark.line + 1))
        return document.insert_after(first - 1, _lines(label, new))
    starts = [entry.start_mark.line + 1 for entry in value.value]
    at_end = value.end_mark.column > 0  # of a file with no final line end
    starts.append(min(value.end_mark.line + at_end, len(document)) + 1)
    spans = [
        [n for n in range(start, stop) if document.line(n).strip()[:1] not in ("", "#")]
        for start, stop in pairwise(starts)
    ]
    indent = " " * value.start_mark.column
    added = _lines(label, [check for check in new if check not in old])[1:]
    document.insert_after(max(map(max, filter(None, spans))), [indent + line for line in added])
    gone = [n for check, span in zip(old, spans, strict=False) if check not in new for n in span]
    for number in reversed(gone):
        document.delete(number, number)


def _unordered(found: Checks) -> dict[str, set[str]]:
    return {label: set(map(repr, checks)) for label, checks in found.items() if checks}
