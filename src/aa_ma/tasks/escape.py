"""Keeps text as text: what is stored can add no line, heading, field, entry or HTML."""

import re

from aa_ma.system.text import printable

_BREAK = " ↵ "
# Code spans are left readable. Every other backtick is escaped, so spans pair up as seen here.
_SPAN = r"((?<![`\\])`[^`]{1,500}`(?!`))"
_IN_SPAN = r"&(?=lt;|amp;|#\d+;)|<(?=!--)|↵|\[(?=(?i:valid|superseded):)"
_IN_PROSE = _IN_SPAN + r"|<(?=[A-Za-z/!?])|`"
_PUNCTUATION = r"[!-/:-@\[-`{-~]"
_IN_MARKDOWN = _IN_PROSE + rf"|\\(?={_PUNCTUATION}|↵)"  # a formatter takes it for an escape
_BLOCK_START = r"^[#>=|\[]|^[-+*_~](?=[-+*_~\s]{2}|\s|$)"
_NUMBERED = r"^(\d{1,9})([.)])(?=\s|$)"
_REFERENCE = r"&(lt|amp|#\d{1,7});| ?↵ ?"
_REFORMATTED = r"""(?x)\#.*\n\n(?:
    (?:<!--[ ]id:.*\n\n)?\#\#[ ].*<!--[ ]id:.*\n\n  # the context log
  | \#\#[ ]Facts\n\n(?s:.*?)<!--[ ]id:  # the reference
  | (?<=\(HTP\)\n\n)\#\#[ ].*\n\n[-*][ ]+Status:  # the roadmap
)"""
_TAG = re.compile(r"<!-- id:([a-z0-9]+) -->\s*$")


def _reference(match: re.Match[str]) -> str:
    return {"<": "&lt;", "&": "&amp;"}.get(match[0], f"&#{ord(match[0])};")


def _line(text: str, in_prose: str) -> str:
    pieces = re.split(_SPAN, text)
    return "".join(
        re.sub(_IN_SPAN if number % 2 else in_prose, _reference, piece)
        for number, piece in enumerate(pieces)
    )


def inline(text: str, *, markdown: bool = True) -> str:
    """`text` as one line of Markdown. `plain` gives it back, less blank lines and indents."""
    lines = (printable(line).strip() for line in text.splitlines())
    in_prose = _IN_MARKDOWN if markdown else _IN_PROSE
    stored = _BREAK.join(_line(line, in_prose) for line in lines if line)
    stored = re.sub(_BLOCK_START, _reference, stored)
    return re.sub(_NUMBERED, lambda match: f"{match[1]}&#{ord(match[2])};", stored)


def _character(match: re.Match[str]) -> str:
    name = match[1]
    if name is None:
        return "\n"
    if name[0] != "#":
        return {"lt": "<", "amp": "&"}[name]
    return chr(int(name[1:])) if int(name[1:]) < 0x110000 else match[0]


def plain(stored: str) -> str:
    return re.sub(_REFERENCE, _character, stored) if "&" in stored or "↵" in stored else stored


def is_reformatted(text: str) -> bool:
    """Whether a formatter has been over this file of ours: we put no blank line under a heading."""
    return bool(re.match(_REFORMATTED, text))


def plain_reformatted(stored: str) -> str:
    """`plain` for such a file, in which backslashes may stand in place of our references."""

    def character(match: re.Match[str]) -> str:
        return plain(match[1]) if match[1] else match[2] or plain(match[0])

    return re.sub(rf"{_SPAN}|\\({_PUNCTUATION})|{_REFERENCE}", character, stored)


def tagged(line: str, entry_id: str) -> str:
    """A union merge folds equal lines together, so each line of a log carries its entry's id."""
    return f"{line} <!-- id:{entry_id} -->" if line else f"<!-- id:{entry_id} -->"


def untag(line: str) -> tuple[str, str]:
    """The line without its id, and the id ("" if it has none)."""
    match = _TAG.search(line)
    return (line[: match.start()].rstrip(), match[1]) if match else (line, "")
