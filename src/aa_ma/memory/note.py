"""A note, and the one reader of note files."""

import hashlib
import re
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from aa_ma.system.errors import AaMaError

ID = r"id__[0-9A-Za-z]{6}(?![0-9A-Za-z])"
TIERS = ("hot", "warm", "cold")
_BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
_MAX_FRONT_MATTER = 16_000
_MAX_BRACKETS, _MAX_ITEMS = 500, 100
_NULLS = ("null", "Null", "NULL", "~")
_CODE = r"^[ \t]*+(?P<fence>`{3,}+|~{3,}+)[^`\n]*+\n(?s:.*?)(?:^[ \t]*(?P=fence)|\Z)|`[^`\n]+`"
_LINK = r"\[\[(?P<target>id__\w{1,40}|pending:[^\]|\n]{1,200})(?:\\?\|(?P<label>[^\]\n]{0,200}))?]]"
_TAG = r"(?<!\S)#(?P<tag>[^\W\d][\w/-]*)"


class Note(NamedTuple):
    id: str
    title: str
    body: str  # without the front matter and the title
    line: int  # where the body starts
    tags: list[str]
    scope: str  # project, module, agent, personal or organisation
    owner: str  # the module's folder, or the agent's or organisation's name
    sources: list[str]
    updated: str  # a date
    tier: str  # "" until defrag assigns one
    pinned: bool
    superseded_by: list[str]
    retired: bool
    covers: str  # a digest of the module as it was when the note was written
    has_id: bool  # False where the id is made from the note's first words
    shared: bool  # whether it is in the project, and so in git
    path: str

    @property
    def superseded(self) -> bool:
        return bool(self.superseded_by)

    @property
    def live(self) -> bool:
        return not self.superseded_by and not self.retired

    @property
    def status(self) -> str:
        return "superseded" if self.superseded else "retired" if self.retired else "live"

    @property
    def place(self) -> tuple[str, str, bool]:
        """Notes in different places have different readers, so they are never merged."""
        return self.scope, self.owner, self.shared

    @property
    def links(self) -> list[str]:
        found = re.finditer(f"(?m){_CODE}|{_LINK}", self.body) if "[[" in self.body else ()
        return list(dict.fromkeys(match["target"] for match in found if match["target"]))


def make_id(seed: str) -> str:
    digest = hashlib.sha256(seed.encode(errors="replace")).digest()
    return "id__" + "".join(_BASE58[byte % 58] for byte in digest[:6])


def relink(body: str, replace: Callable[[str, str], str | None]) -> str:
    """`replace(target, label)` gives the new text of each link outside code, or None."""

    def link(match: re.Match[str]) -> str:
        return (match["target"] and replace(match["target"], match["label"] or "")) or match[0]

    return re.sub(f"(?m){_CODE}|{_LINK}", link, body)


def front_matter_end(lines: list[str]) -> int:
    """The number of the line that closes the front matter, or 0 if there is none."""
    opens = len(lines) > 1 and re.match(r"[^\s:]+ ?:|---|# ", lines[1].lstrip() or "---")
    if opens and lines[0].rstrip() == "---":
        return next((n for n, line in enumerate(lines[1:], 2) if line.rstrip() == "---"), 0)
    return 0


def front_matter(lines: list[str], name: str) -> dict[str, Any]:
    """Every value is text, as written: YAML would turn the tag `no` into False."""
    if not (end := front_matter_end(lines)):
        return {}
    import yaml
    from frontmatter.default_handlers import YAMLHandler

    source = "\n".join(lines[1 : end - 1])
    if len(source) > _MAX_FRONT_MATTER:
        raise AaMaError(f"{name}:1: the front matter is over 16,000 characters", "shorten it")
    # libyaml recurses in C, where deep nesting is slow and can overflow the stack.
    if sum(map(source.count, ("[", "{", "- -", "? "))) > _MAX_BRACKETS:
        raise AaMaError(f"{name}:1: the front matter holds over 500 brackets", "simplify it")
    try:
        found = YAMLHandler().load(source, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError) as error:
        line = getattr(getattr(error, "problem_mark", None), "line", -1) + 2
        fix = "correct it; a value that holds `: ` needs quotes"
        raise AaMaError(f"{name}:{line}: the front matter is not valid YAML", fix) from None
    return {key.lower(): item for key, item in found.items()} if isinstance(found, dict) else {}


def value(fields: dict[str, Any], key: str) -> str:
    """Only plain text: a list can be an alias bomb, which must never be spelled out."""
    return _words(fields.get(key))


def _words(item: object) -> str:
    return " ".join(item.split()) if isinstance(item, str) and item not in _NULLS else ""


def _many(fields: dict[str, Any], key: str) -> list[str]:
    found = fields.get(key)
    items = found if isinstance(found, list) else value(fields, key).split(",")
    return list(dict.fromkeys(filter(None, map(_words, items[:_MAX_ITEMS]))))


def _first_text(lines: list[str], start: int) -> int:
    return next((n for n in range(start, len(lines)) if lines[n].strip()), len(lines))


def _tags(fields: dict[str, Any], body: str) -> list[str]:
    if "tags" in fields:
        return [tag.lstrip("#") for tag in _many(fields, "tags")]
    found = re.finditer(f"(?m){_CODE}|{_TAG}", body) if "#" in body else ()
    return list(dict.fromkeys(match["tag"] for match in found if match["tag"]))[:_MAX_ITEMS]


def _scope(fields: dict[str, Any], shelf: str, org: str) -> tuple[str, str]:
    if agent := value(fields, "agent"):
        return "agent", agent
    if shelf == "project" and (module := value(fields, "module").strip("/")):
        return "module", module
    return shelf, org


def _date(fields: dict[str, Any], fallback: date) -> str:
    try:
        return str(date.fromisoformat((value(fields, "updated") or value(fields, "created"))[:10]))
    except ValueError:
        return str(fallback)


def parse(text: str, path: str, shelf: str, org: str = "", modified: date | None = None) -> Note:
    """`shelf` is project, personal or organisation: the folder says which, never the file."""
    lines = text.split("\n")
    fields = front_matter(lines, path)
    start = _first_text(lines, front_matter_end(lines))
    heading = lines[start][2:].strip() if lines[start:] and lines[start].startswith("# ") else ""
    if heading:
        start = _first_text(lines, start + 1)
    body = "\n".join(lines[start:]).rstrip()
    stem = Path(path).stem
    title = value(fields, "title") or heading
    given = re.fullmatch(ID, value(fields, "id")) or re.search(ID, stem)
    scope, owner = _scope(fields, shelf, org)
    return Note(
        id=given[0] if given else make_id(title + body.partition("\n")[0] or stem),
        title=title or re.sub(ID, "", stem).strip(" -") or stem,
        body=body,
        line=start + 1,
        tags=_tags(fields, body),
        scope=scope,
        owner=owner,
        sources=_many(fields, "source"),
        updated=_date(fields, modified or date.today()),
        tier=tier if (tier := value(fields, "tier").lower()) in TIERS else "",
        pinned=value(fields, "pinned").lower() in ("true", "yes"),
        superseded_by=_many(fields, "superseded_by"),
        retired=value(fields, "retired").lower() not in ("", "false", "no"),
        covers=value(fields, "covers"),
        has_id=bool(given),
        shared=shelf == "project",
        path=path,
    )
