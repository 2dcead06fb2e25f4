"""Text files as people save them, edited without changing how they were saved."""

import codecs
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from aa_ma.system import encoding, files
from aa_ma.system.errors import AaMaError

_SPACES = "\u00a0\u2007\u202f"
_PIECE = 100_000  # bytes
_LINE = r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+"
_CONTROL = r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


def decode(data: bytes, name: str) -> str:
    """The text, with \\n for line ends and plain spaces. Lines and columns keep their numbers."""
    text, _, _, guessed = encoding.decode(data, name)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if guessed:
        text = re.sub(
            "[\udc80-\udcff]", lambda stray: encoding.CP1252[ord(stray[0]) - 0xDC00], text
        )
    for space in _SPACES:
        text = text.replace(space, " ")
    return text


def as_utf8(data: bytes, name: str) -> bytes:
    """What `decode` gives, encoded: a string can take four times the memory."""
    return data if _is_plain(data) else decode(data, name).encode()


def _is_plain(data: bytes) -> bool:
    """Whether `decode` would change nothing. It never holds all of the text."""
    pieces = (data[start : start + _PIECE] for start in range(0, len(data), _PIECE))
    try:
        texts = codecs.iterdecode(pieces, "utf-8")
        return not any(odd in text for text in texts for odd in "\r\0\ufeff" + _SPACES)
    except UnicodeDecodeError:
        return False


def read_text(path: Path) -> str:
    return decode(files.read_bytes(path), str(path))


def printable(text: str) -> str:
    """Without terminal escapes, control characters and lone surrogates."""
    if text.isprintable():
        return text
    return re.sub(_CONTROL, "", text).encode("utf-8", "replace").decode()


def shorten(text: str, limit: int) -> str:
    """One line of at most `limit` characters."""
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


class Document:
    """A file's lines, to edit in place. Line numbers count from 1."""

    def __init__(self, data: bytes, name: str, *, append_only: bool = False) -> None:
        """With `append_only`, all but the last character stays as bytes, and is in no line."""
        text, self._encoding, self._head, self._guessed = encoding.decode(data, name)
        self._name = name
        first_end = re.search(r"\r\n|\r|\n", text)
        self._newline = first_end[0] if first_end else "\n"
        if append_only and text:
            text = text[-1]
            self._head = data[: -len(encoding.encode(text, self._encoding))]
        self._lines: list[str] = re.findall(_LINE, text)

    def __len__(self) -> int:
        return len(self._lines)

    def line(self, number: int) -> str:
        return self._lines[number - 1].rstrip("\r\n")

    def replace(self, number: int, text: str) -> None:
        self._lines[number - 1] = text + self._lines[number - 1][len(self.line(number)) :]

    def delete(self, first: int, last: int) -> None:
        del self._lines[first - 1 : last]

    def insert_after(self, number: int, lines: Iterable[str]) -> None:
        if number and not self._lines[number - 1].endswith(("\r", "\n")):
            self._lines[number - 1] += self._newline
        self._lines[number:number] = [line + self._newline for line in lines]

    def append(self, lines: Iterable[str]) -> None:
        self.insert_after(len(self), lines)

    def to_bytes(self) -> bytes:
        data = self._head + encoding.encode("".join(self._lines), self._encoding)
        if self._guessed and not self._reads_back(data):
            cause = f"{self._name} is not valid UTF-8, and this change would make it unreadable"
            raise encoding.unreadable(cause)
        return data

    def _reads_back(self, data: bytes) -> bool:
        """A guess depends on the content, so an edit could change it."""
        with suppress(AaMaError):
            found = encoding.decode(data, self._name)
            return found.encoding == self._encoding or found.text.isascii()
        return False
