"""The one writer of roadmaps. It changes the lines it means to, and no others."""

import re
from collections import defaultdict
from collections.abc import Iterable

from aa_ma.system.text import Document
from aa_ma.tasks import escape, model, spelling
from aa_ma.tasks.model import Field, Item, Step

_BULLET = re.compile(r"\s*[-*+]\s+")
_ANY_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+")
_PLACEHOLDER = re.compile(
    r"(?i)[\W_]*+(?:pending|tbd|todo|none|n/a|empty|not started|(?:to be )?filled[\w ]*+)?[\W_]*"
)


def _bare(item: Item) -> bool:
    return isinstance(item, Step) and item.checkbox


class RoadmapEditor:
    """Edits by the line numbers of one reading; lines move only in `to_bytes`, which ends it."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._inserts: dict[int, list[str]] = defaultdict(list)
        self._spaced: set[int] = set()
        self._deleted: set[int] = set()

    def set_status(self, item: Item, status: str) -> None:
        if _bare(item):
            line = self._document.line(item.line)
            box = "[x]" if status == model.COMPLETE else "[ ]"
            self._document.replace(item.line, re.sub(r"\[[ xX~/>-]\]", box, line, count=1))
            if status in (model.COMPLETE, model.PENDING) and not item.field("status"):
                return
        self.set_word(item, "Status", status, spelling.STATUSES)

    def set_word(self, item: Item, key: str, word: str, meanings: dict[str, str]) -> None:
        """Change the word of a Status, Gate or Mode. Its label and any note stay as spelled."""
        found = [field for field in item.fields if field.key == key.lower()]
        for field in found:
            self._replace_word(field, word, meanings)
        if not found:
            self.add_field(item, key, word)

    def _replace_word(self, field: Field, word: str, meanings: dict[str, str]) -> None:
        for number in range(field.line, field.end + 1):
            line = self._document.line(number)
            column = field.column if number == field.line else 0
            visible = re.sub("<!--.*?-->", lambda comment: " " * len(comment[0]), line)
            if old := spelling.known_word(visible[column:], meanings):
                start, end = column + old.start, column + old.end
                return self._document.replace(number, line[:start] + word + line[end:])
        self._fill(field, word)

    def add_result(self, item: Item, text: str) -> None:
        """Fill an empty Result Log, or add another: an earlier result is never overwritten."""
        field = item.field("result log")
        is_one_line = field and field.bulleted and field.line == field.end
        if field and is_one_line and _PLACEHOLDER.fullmatch(field.value):
            self._fill(field, escape.inline(text))
        else:
            if field and not field.bulleted and not _PLACEHOLDER.fullmatch(field.value):
                self._embolden(field)
            self.add_field(item, "Result Log", text)

    def _embolden(self, field: Field) -> None:
        """Beside a marked field of its name, a plain one would read as prose."""
        line = self._document.line(field.line)
        self._document.replace(field.line, re.sub(r"^( *)(\w[\w -]*:)", r"\1**\2**", line))

    def _fill(self, field: Field, stored: str) -> None:
        line = self._document.line(field.line)
        label = re.sub("<!--.*", "", line[: field.column]).rstrip()
        comments = re.findall("<!--.*", line)
        self._document.replace(field.line, " ".join([label, stored, *comments]))

    def add_field(self, item: Item, key: str, value: str, bullets: Iterable[str] = ()) -> None:
        after, bullet = self._place_for_field(item)
        lines = [f"{bullet}{key}: {escape.inline(value)}".rstrip()]
        lines += [f"{' ' * len(bullet)}- {escape.inline(text)}" for text in bullets]
        self._inserts[after] += lines
        following = self._document.line(after + 1) if after < len(self._document) else ""
        if following.strip() and not re.match(r"\s*(?:[-*+] |#)", following):
            self._spaced.add(after)  # or that line would read as more of our value

    def _place_for_field(self, item: Item) -> tuple[int, str]:
        """The line to write after, and the bullet that the neighbours use."""
        if _bare(item):
            nested = (self._document.line(f.line) for f in item.fields if f.bulleted)
            marker = _ANY_MARKER.match(self._document.line(item.line))
            indent = re.sub(r"\S", " ", marker[0]) if marker else "  "
            return item.end, self._bullet(nested, f"{indent}- ")
        own = self._fields_under_heading(item)
        if not own:
            below = (self._document.line(n) for n in range(item.line + 1, item.end + 1))
            return item.line, self._bullet([next(filter(str.strip, below), "")], "- ")
        return own[-1].end, self._bullet([self._document.line(own[-1].line)], "- ")

    def _fields_under_heading(self, item: Item) -> list[Field]:
        lines = range(item.line + 1, item.end + 1)
        stop = next((n for n in lines if self._document.line(n).startswith("###")), item.end + 1)
        return [field for field in item.fields if field.line < stop]

    @staticmethod
    def _bullet(lines: Iterable[str], default: str) -> str:
        return next((match[0] for line in lines if (match := _BULLET.match(line))), default)

    def drop_field(self, item: Item, key: str) -> None:
        for field in item.fields:
            if field.key == key and field.bulleted:
                self._deleted.update(range(field.line, field.end + 1))

    def replace_line(self, number: int, line: str) -> None:
        """`line` is stored as it is: the caller escapes what is in it."""
        self._document.replace(number, line)

    def insert_after(self, number: int, lines: Iterable[str]) -> None:
        """The lines are stored as they are: the caller escapes what is in them."""
        self._inserts[number] += lines

    def to_bytes(self) -> bytes:
        for number in sorted({*self._inserts, *self._deleted}, reverse=True):
            if lines := self._inserts.get(number):
                self._document.insert_after(number, lines + [""] * (number in self._spaced))
            if number in self._deleted:
                self._document.delete(number, number)
        return self._document.to_bytes()
