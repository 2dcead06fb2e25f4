"""Detects edits made in a service. A receipt is a page's digest just after it was written.

Receipts are kept in the service, for every clone. The texts are kept here, for diffs. Digests
ignore how a service spells Markdown, and are stored: their rules must not change.
"""

import html
import re
from collections.abc import Callable
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path

from aa_ma.mirrors import stamp
from aa_ma.mirrors.provider import Address, Provider
from aa_ma.mirrors.stamp import WIDTH, Stamp, short
from aa_ma.system import files
from aa_ma.system.project import Project

_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_BULLET = re.compile(r"^(?:[-*+]|\d{1,9}[.)])\s+")
# A fence, a comment, a tag, a link's target.
_MARKUP = re.compile(
    r"^(?:`{3,}|~{3,}).*|<!--.{0,500}?-->|</?[A-Za-z][^<>\n]{0,500}>|(?<=\])\([^()\s]{0,2000}\)"
)
_AUTOLINK = re.compile(r"<(https?://[^<>\s]{1,2000})>")


def spelling(line: str) -> str:
    """The line without its indent, escapes and choice of bullet and emphasis mark."""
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


FOLDER = "aa-ma sync record"
_INTRO = "With these receipts aa-ma tells an edit from the way that this service stores text."
_RECEIPT = re.compile(rf"receipt([0-9a-f]{{{WIDTH}}})([0-9a-f]{{{2 * WIDTH}}})")


class Receipts:
    """The receipts of one folder."""

    def __init__(self, project: Project, provider: Provider, folder: str) -> None:
        self._project = project
        self._provider = provider
        self._record = Address(FOLDER, folder)
        self._new: dict[str, str] = {}

    def _shared(self, *, fresh: bool = False) -> dict[str, str]:
        return dict(_RECEIPT.findall(self._provider.read(self._record, fresh=fresh) or ""))

    def _copy(self, address: Address) -> Path:
        name = f"{short(self._provider.title, str(address))}.md"
        return self._project.inside(self._project.local / "sync" / "written" / name)

    def written(self, address: Address, mark: Stamp | None) -> str | None:
        """The page as it was, if this work tree saw the write that `mark` belongs to."""
        with suppress(FileNotFoundError):
            text = self._project.read_bytes(self._copy(address)).decode(errors="replace")
            return text if mark in (None, stamp.read(text)) else None
        return None

    def is_untouched(self, address: Address, page: str, mark: Stamp) -> bool:
        shared = self._shared().get(short(address.name), "")
        if shared.startswith(short(mark.code)):
            return shared == _receipt(page, mark)
        if (written := self.written(address, mark)) is not None:
            return _receipt(written, mark) == _receipt(page, mark)
        # The run that wrote it was cut off before it could read it back.
        return wording_digest(page) == mark.words

    def keep(self, address: Address, page: str, mark: Stamp) -> None:
        if self.written(address, mark) is None:
            files.write_atomic(self._copy(address), page.encode(errors="replace"), private=True)
        self._new[short(address.name)] = _receipt(page, mark)

    def share(self) -> None:
        if not self._new or self._new.items() <= self._shared().items():
            return
        receipts = [f"receipt{k}{v}" for k, v in (self._shared(fresh=True) | self._new).items()]
        lines = [" ".join(receipts[n : n + 20]) for n in range(0, len(receipts), 20)]
        self._provider.write(self._record, "\n\n".join([_INTRO, *lines]))


def _receipt(page: str, mark: Stamp) -> str:
    return short(mark.code) + spelling_digest(page)
