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
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_LINE_END = re.compile(r"\r\n|\r|\n")
_CONTROL = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
)
# Latin-1 gives every byte a character; this turns it into cp1252 where that has one.
_CP1252 = {byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 160)}
_CP1252_TABLE = "".join(_CP1252.get(byte, chr(byte)) for byte in range(256))


def _decode(data: bytes, name: str) -> tuple[str, bytes, str]:
    mark, encoding = next((pair for pair in _MARKS if data.startswith(pair[0])), (b"", "utf-8"))
    if not mark and data[1:2] == b"\0" == data[3:4]:
        encoding = "utf-16-le"
    body = data[len(mark) :]
    try:
        text = body.decode(encoding)
    except UnicodeDecodeError:
        if encoding != "utf-8":
            raise AaMaError(f"{name} is not valid {encoding}", "save it again as UTF-8") from None
        text, encoding = _decode_legacy(body)
    if "\0" in text:
        raise AaMaError(f"{name} is not a text file: it holds NUL bytes", "save it again as UTF-8")
    return text, mark, encoding


def _decode_legacy(body: bytes) -> tuple[str, str]:
    if body.decode("utf-8", "ignore").isascii():
        return body.decode("latin-1").translate(_CP1252), "cp1252"
    # UTF-8 with a few stray bytes, which surrogates carry through an edit unchanged.
    return body.decode("utf-8", "surrogateescape"), "utf-8"


def _plain(text: str) -> str:
    if "\r" in text:
        text = _LINE_END.sub("\n", text)
    if text.isascii():
        return text
    text = re.sub("[\udc80-\udcff]", lambda stray: _CP1252_TABLE[ord(stray[0]) - 0xDC00], text)
    return re.sub("[\u00a0\u2007\u202f]", " ", text)


def decode(data: bytes, name: str) -> str:
    """The text, with \\n for line ends and plain spaces. Lines and columns keep their numbers."""
    return _plain(_decode(data, name)[0])


def read_text(path: Path) -> str:
    return decode(files.read_bytes(path), str(path))


def printable(text: str) -> str:
    """Without terminal escapes, control characters and lone surrogates."""
    return _CONTROL.sub("", text).encode("utf-8", "replace").decode()


def shorten(text: str, limit: int) -> str:
    """One line of at most `limit` characters."""
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


class Document:
    """A file's lines, to edit in place. Line numbers count from 1."""

    def __init__(self, data: bytes, name: str) -> None:
        text, self._mark, self._encoding = _decode(data, name)
        self._lines: list[str] = _LINE.findall(text)
        first_end = _LINE_END.search(text)
        self._newline = first_end[0] if first_end else "\n"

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
        text = "".join(self._lines)
        if self._encoding == "cp1252":
            # Markdown and our readers both understand a character reference.
            table = codecs.charmap_build(_CP1252_TABLE)
            return self._mark + codecs.charmap_encode(text, "xmlcharrefreplace", table)[0]
        return self._mark + text.encode(self._encoding, "surrogateescape")
