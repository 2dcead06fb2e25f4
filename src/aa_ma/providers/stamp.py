"""The first line of a mirrored page. It tells any clone what was sent, and from which version.

It is visible letters and digits, as nothing else is sure to survive a service's rewriting.
"""

import re
from typing import NamedTuple

from aa_ma.system import digests

WIDTH = 10
NOTHING = "0" * WIDTH
_NOTICE = "Mirrored by aa-ma. Edits made here are reported to the team. Please keep this line:"
_CODE = re.compile(rf"aama1([0-9a-f]{{{7 * WIDTH}}})")


def short(*values: object) -> str:
    return digests.of_values(*values)[1 : WIDTH + 1]


class Version(NamedTuple):
    change: str  # the last commit that changed the file
    blob: str  # the file's content in that commit; NOTHING if it has been edited since
    time: int
    tree: str  # the work tree that held changes that were not committed; else NOTHING
    user: str  # and its user


class Stamp(NamedTuple):
    source: str  # a digest of all that was sent
    words: str  # a digest of its words alone
    version: Version

    @property
    def code(self) -> str:
        change, blob, time, tree, user = self.version
        return f"aama1{self.source}{self.words}{change}{blob}{time:0{WIDTH}x}{tree}{user}"

    def on(self, text: str) -> str:
        return f"{_NOTICE} {self.code}\n\n{text}\n"


def read(page: str) -> Stamp | None:
    if not (found := _CODE.search(page)):
        return None
    source, words, change, blob, time, tree, user = re.findall("." * WIDTH, found[1])
    return Stamp(source, words, Version(change, blob, int(time, 16), tree, user))


def without_code(page: str) -> str:
    return _CODE.sub("", page, count=1)
