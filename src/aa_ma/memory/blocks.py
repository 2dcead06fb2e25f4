"""Our blocks in other people's files. What is outside the markers stays byte for byte."""

from collections.abc import Sequence

from aa_ma.memory import note
from aa_ma.system import text
from aa_ma.system.errors import AaMaError
from aa_ma.tasks import markdown


def markers(kind: str) -> tuple[str, str]:
    return f"<!-- aa-ma:{kind}:start -->", f"<!-- aa-ma:{kind}:end -->"


class BlockFile:
    def __init__(self, data: bytes, name: str, kind: str) -> None:
        self._data, self._name, self._markers = data, name, markers(kind)
        lines = text.decode(data, name).split("\n")
        skipped = note.front_matter_end(lines)
        self._outline = markdown.outline("\n".join([""] * skipped + lines[skipped:]))
        self._span = self._find()

    def _find(self) -> tuple[int, int] | None:
        fences = (block for block in self._outline.blocks if block.kind == "fence")
        fenced = {number for fence in fences for number in range(fence.line, fence.end + 1)}
        found = [
            (number, line.strip())
            for number, line in enumerate(self._outline.raw, 1)
            if line.strip() in self._markers and number not in fenced
        ]
        if found and tuple(marker for _, marker in found) != self._markers:
            fix = "leave one {} line, and one {} line after it".format(*self._markers)
            raise AaMaError(f"{self._name}:{found[0][0]}: aa-ma's markers do not pair up", fix)
        return (found[0][0], found[1][0]) if found else None

    @property
    def exists(self) -> bool:
        return self._span is not None

    @property
    def lines(self) -> list[str]:
        return self._outline.raw[self._span[0] : self._span[1] - 1] if self._span else []

    def with_lines(self, lines: Sequence[str]) -> bytes:
        """The file with these lines in its block. An empty block is not added."""
        document = text.Document(self._data, self._name)
        if self._span:
            document.delete(self._span[0] + 1, self._span[1] - 1)
            document.insert_after(self._span[0], lines)
        elif lines:
            if closer := self._outline.closer:
                cause = f"{self._name} ends inside a code fence or comment"
                raise AaMaError(cause, f"add `{closer}` where it should end")
            gap = [""] if len(document) and document.line(len(document)).strip() else []
            document.append([*gap, self._markers[0], *lines, self._markers[1]])
        return document.to_bytes()
