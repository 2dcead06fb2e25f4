"""Text files as people save them, edited without changing how they were saved."""

import codecs
import re
from collections.abc import Iterable
from pathlib import Path

from aa_ma.system import files
from aa_ma.system.errors import AaMaError

_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_SPACES = "\u00a0\u2007\u202f"
_PIECE = 100_000  # bytes
_LINE = r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+"
_CONTROL = r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
# Latin-1 gives every byte a character; this turns it into cp1252 where that has one.
_CP1252 = {byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 160)}
_CP1252_TABLE = "".join(_CP1252.get(byte, chr(byte)) for byte in range(256))


def _decode(data: bytes, name: str) -> tuple[str, bytes, str, bool]:
    """The text, the byte order mark, the encoding, and whether some bytes did not fit that."""
    mark, encoding = next((pair for pair in _MARKS if data.startswith(pair[0])), (b"", "utf-8"))
    if not mark and data[1:2] == b"\0" == data[3:4]:
        encoding = "utf-16-le"
    body, has_strays = data[len(mark) :], False
    try:
        text = body.decode(encoding)
    except UnicodeDecodeError:
        if encoding != "utf-8":
            raise AaMaError(f"{name} is not valid {encoding}", "save it again as UTF-8") from None
        text, encoding = _decode_legacy(body)
        has_strays = encoding == "utf-8"
    if "\0" in text:
        raise AaMaError(f"{name} is not a text file: it holds NUL bytes", "save it again as UTF-8")
    return text, mark, encoding, has_strays


def _decode_legacy(body: bytes) -> tuple[str, str]:
    if body.decode("utf-8", "ignore").isascii():
        return body.decode("latin-1").translate(_CP1252), "cp1252"
    # UTF-8 with a few stray bytes, which surrogates carry through an edit unchanged.
    return body.decode("utf-8", "surrogateescape"), "utf-8"


def decode(data: bytes, name: str) -> str:
    """The text, with \\n for line ends and plain spaces. Lines and columns keep their numbers."""
    text, _, _, has_strays = _decode(data, name)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if has_strays:
        text = re.sub("[\udc80-\udcff]", lambda stray: _CP1252_TABLE[ord(stray[0]) - 0xDC00], text)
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
        text, self._head, self._encoding, _ = _decode(data, name)
        first_end = re.search(r"\r\n|\r|\n", text)
        self._newline = first_end[0] if first_end else "\n"
        if append_only and text:
            text = text[-1]
            self._head = data[: -len(self._encode(text))]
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
        return self._head + self._encode("".join(self._lines))

    def _encode(self, text: str) -> bytes:
        if self._encoding == "cp1252":
            # Markdown and our readers both understand a character reference.
            table = codecs.charmap_build(_CP1252_TABLE)
            return codecs.charmap_encode(text, "xmlcharrefreplace", table)[0]
        return text.encode(self._encoding, "surrogateescape")
