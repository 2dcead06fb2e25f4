"""Turns the bytes of a user's file into text, and edited text back into the same encoding.

charset-normalizer names an unknown encoding. It often mistakes cp1252, and UTF-8 with a stray
byte, for another code page, so those two are recognised here first.
"""

import codecs
import re
from typing import NamedTuple

from aa_ma.system.errors import AaMaError

_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_DETECTED = ("gb18030", "cp950", "cp932", "cp949", "cp1251")
_ENOUGH_TO_DETECT = 200  # bytes outside ASCII; with fewer, the library guesses
# Python's codec rejects the five bytes that Windows maps to control characters.
CP1252 = "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256))
_PUNCTUATION = "[‘’“”„‹›«»–—…•·\xa0]*"
_LETTERS = "(?:[À-ÖØ-ÞŒŠŽŸ]?[ß-öø-ÿœšž]{0,3}|[À-ÖØ-ߌŠŽŸ]{2,3})"
# A run of characters outside ASCII as Western text has it, with the character on each side.
_WESTERN = (
    rf"[A-Za-z]{_PUNCTUATION}{_LETTERS}{_PUNCTUATION}[®™]?."  # within or ending a word
    rf"|.{_PUNCTUATION}[¿¡‚]?{_LETTERS}{_PUNCTUATION}[A-Za-z]"  # starting one
    rf"|.{_PUNCTUATION}[àáåéèíóöøÀÁÅÉÈÍ€£¥¢§¶©®™°±×÷²³¹¼½¾ºª‰†‡]?{_PUNCTUATION}[^@-~]"
    r"|.(?:[À-ÿ€£°µºª´¿¡\xad‘’“”„«»–—…]|[þÞ][áæóúý]ð?|çà|([Åä])\1+)."
)


class Decoded(NamedTuple):
    text: str  # a stray byte in UTF-8 is a lone surrogate, so an edit keeps it
    encoding: str
    mark: bytes  # the byte order mark
    guessed: bool  # it is not valid Unicode


def decode(data: bytes, name: str) -> Decoded:
    mark, encoding = next((pair for pair in _MARKS if data.startswith(pair[0])), (b"", "utf-8"))
    if not mark and data[1:2] == b"\0" == data[3:4]:
        encoding = "utf-16-le"
    body = data[len(mark) :]
    try:
        found = Decoded(body.decode(encoding), encoding, mark, guessed=False)
    except UnicodeDecodeError:
        if encoding != "utf-8":
            raise unreadable(f"{name} is not valid {encoding}") from None
        found = Decoded(*_guess(body, name, has_mark=bool(mark)), mark, guessed=True)
    if "\0" in found.text:
        raise unreadable(f"{name} is not a text file: it holds NUL bytes")
    return found


def encode(text: str, encoding: str) -> bytes:
    """What the encoding lacks becomes a character reference, which Markdown and we both read."""
    if encoding == "cp1252":
        return codecs.charmap_encode(text, "xmlcharrefreplace", codecs.charmap_build(CP1252))[0]
    is_unicode = encoding.startswith("utf")
    return text.encode(encoding, "surrogateescape" if is_unicode else "xmlcharrefreplace")


def unreadable(cause: str) -> AaMaError:
    return AaMaError(cause, "save it again as UTF-8", "unreadable_file")


def _guess(body: bytes, name: str, *, has_mark: bool) -> tuple[str, str]:
    """The text and the encoding of bytes that are not valid UTF-8."""
    valid = body.decode("utf-8", "ignore")
    strays = len(body) - len(valid.encode())
    outside_ascii = len(body) - len(body.decode("ascii", "ignore"))
    is_mostly_utf8 = has_mark or strays * 5 < outside_ascii
    if is_mostly_utf8 or b"\0" in body or _is_western(body):
        if valid.isascii():
            return _as_cp1252(body), "cp1252"
        return body.decode("utf-8", "surrogateescape"), "utf-8"
    if outside_ascii >= _ENOUGH_TO_DETECT and (encoding := _detect(body)):
        text = body.decode(encoding, "replace")
        if encode(text, encoding) == body:  # or an edit would change other lines
            return text, encoding
    raise unreadable(f"{name} is not UTF-8, and its encoding cannot be told for certain")


def _detect(body: bytes) -> str | None:
    from charset_normalizer import from_bytes

    # Without the ASCII text, so that a change of status cannot change the answer.
    best = from_bytes(b" ".join(re.findall(rb"(?:[\x80-\xff][0-\xff]?)+", body))).best()
    return next((name for name in _DETECTED if best and name in best.could_be_from_charset), None)


def _as_cp1252(data: bytes) -> str:
    return data.decode("latin-1").translate(CP1252)


def _is_western(body: bytes) -> bool:
    """Whether most words that are not UTF-8 make sense with cp1252's accents and signs."""
    balance = 0
    for word in (word for word in body.split() if not word.isascii()):
        found = re.findall(rb"(?=([\0-\x7f][\x80-\xff]+.))", b" %b " % word)
        runs = [_as_cp1252(run) for run in found if run.decode("utf-8", "ignore").encode() != run]
        fits = all(len(run) < 80 and re.fullmatch(_WESTERN, run) for run in runs)
        balance += len(runs) if fits else -sum(len(run) - 2 for run in runs)
    return balance > 0
