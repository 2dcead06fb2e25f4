"""How each page read just after it was written. Any later difference is a person's edit.

Digests are kept in the service, for every clone. The texts are kept here, for diffs.
"""

import re
from contextlib import suppress
from pathlib import Path

from aa_ma.providers import compare, stamp
from aa_ma.providers.provider import Address, Provider
from aa_ma.providers.stamp import WIDTH, Stamp, short
from aa_ma.system import files
from aa_ma.system.project import Project

FOLDER = "aa-ma sync record"
_INTRO = "With these receipts aa-ma tells an edit from the way that this service stores text."
_RECEIPT = re.compile(rf"receipt([0-9a-f]{{{WIDTH}}})([0-9a-f]{{{2 * WIDTH}}})")


class Receipts:
    """Those of one folder."""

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
        return compare.wording_digest(page) == mark.words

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
    return short(mark.code) + compare.spelling_digest(page)
