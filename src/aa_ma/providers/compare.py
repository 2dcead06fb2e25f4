"""Tells what a page says from how a service happens to spell it."""

import html
import re
from collections.abc import Callable
from difflib import SequenceMatcher

from aa_ma.providers import stamp

_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_BULLET = re.compile(r"^(?:[-*+]|\d{1,9}[.)])\s+")
# A fence, a comment, a tag, a link's target.
_MARKUP = re.compile(
    r"^(?:`{3,}|~{3,}).*|<!--.{0,500}?-->|</?[A-Za-z][^<>\n]{0,500}>|(?<=\])\([^()\s]{0,2000}\)"
)
_AUTOLINK = re.compile(r"<(https?://[^<>\s]{1,2000})>")


def spelling(line: str) -> str:
    """The line, less its indent, escapes and choice of bullet and emphasis mark."""
    line = " ".join(html.unescape(_ESCAPE.sub(r"\1", line)).split())
    return _BULLET.sub("- ", line).replace("_", "*")


def wording(line: str) -> str:
    """Only its letters, digits and tick boxes."""
    return re.sub(r"[^\w☐☑]+", "", _MARKUP.sub("", _AUTOLINK.sub(r"\1", spelling(line))))


def spelling_digest(page: str) -> str:
    """For two texts that both came from the service."""
    return stamp.short(list(filter(None, map(spelling, page.split("\n")))))


def wording_digest(page: str) -> str:
    """For a text that was sent and one that came back."""
    return stamp.short("".join(map(wording, stamp.without_code(page).split("\n"))))


def diff(old: str, new: str, key: Callable[[str], str]) -> list[str]:
    """The lines that differ by `key`, each group under the line that comes before it."""
    before, after = (
        [line for line in stamp.without_code(text).split("\n") if key(line)] for text in (old, new)
    )
    matcher = SequenceMatcher(None, list(map(key, before)), list(map(key, after)), autojunk=False)
    lines = []
    for change, old_start, old_end, start, end in matcher.get_opcodes():
        if change != "equal":
            lines.append(f"@@ {after[start - 1][:80] if start else ''}".rstrip())
            lines += [f"- {line}" for line in before[old_start:old_end]]
            lines += [f"+ {line}" for line in after[start:end]]
    return lines
