"""Works out what Codex's `apply_patch` would do to each file."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_HEADER = re.compile(r"(?m)^[ \t]*\*\*\* (Add|Update|Delete) File: (.+)\n?")
_MOVE = re.compile(r"\A[ \t]*\*\*\* Move to: (.+)\n?")
_END = re.compile(r"(?m)^[ \t]*\*\*\* End Patch")


class Change(NamedTuple):
    path: str
    kind: str  # "Add", "Update" or "Delete"
    body: str
    moved_to: str = ""

    def applied_to(self, before: str) -> str | None:
        """The file's new text; None if a hunk does not fit."""
        if self.kind == "Update":
            return _updated(before, self.body)
        return "" if self.kind == "Delete" else re.sub(r"(?m)^\+", "", self.body)


def changes(patch: str) -> Iterator[Change]:
    _, *parts = _HEADER.split(_END.split(patch.replace("\r\n", "\n"))[0])
    for kind, path, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        move = _MOVE.match(body)
        yield Change(path.strip(), kind, _MOVE.sub("", body), move[1].strip() if move else "")


def _updated(before: str, body: str) -> str | None:
    lines, position = before.removesuffix("\n").split("\n"), 0
    _, *parts = re.split(r"(?m)^@@ ?(.*)\n", body if body.startswith("@@") else f"@@\n{body}")
    for anchor, hunk in zip(parts[::2], parts[1::2], strict=True):
        if anchor:
            if (found := _find(lines, [anchor], position)) is None:
                return None
            position = found + 1
        rows = hunk.rstrip("\n").split("\n") if hunk.strip() else []
        at_end = rows[-1:] == ["*** End of File"]
        old, new = ([row[1:] for row in rows if row[:1] in ("", " ", sign)] for sign in ("-", "+"))
        if not old:  # with no context, Codex appends
            lines += new
            continue
        found = _find(lines, old, max(len(lines) - len(old), 0) if at_end else position)
        if found is None:
            return None
        lines[found : found + len(old)], position = new, found + len(new)
    return "\n".join(lines) + "\n"


def _find(lines: list[str], wanted: list[str], start: int) -> int | None:
    """As Codex does: exactly, else whatever the spaces at the end of a line, else at both ends."""
    for plain in (str, str.rstrip, str.strip):
        have, want = list(map(plain, lines)), list(map(plain, wanted))
        for index in range(start, len(have) - len(want) + 1):
            if have[index : index + len(want)] == want:
                return index
    return None
