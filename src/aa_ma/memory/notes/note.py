"""The note file format: its one reader, and edits that change only the lines they must.

SessionStart imports this module, so the YAML libraries are imported on use.
"""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from aa_ma.system.errors import AaMaError
from aa_ma.system.text import Document

ID = r"id__[0-9A-Za-z]{6}(?![0-9A-Za-z])"
TIERS = ("hot", "warm", "cold")
_BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
_MAX_FRONT_MATTER = 16_000
_MAX_BRACKETS, _MAX_ITEMS = 500, 100
_NULLS = ("null", "Null", "NULL", "~")
_LINK = r"\[\[(?P<target>id__\w{1,40}|pending:[^\]|\n]{1,200})(?:\\?\|(?P<label>[^\]\n]{0,200}))?]]"
_TAG = r"(?<!\S)#(?P<tag>[^\W\d][\w/-]*)"


Fields = Mapping[str, object]  # front matter to write; an empty value leaves its key out


class Place(NamedTuple):
    """Where a note is kept. Each place has other readers, so no merge crosses places."""

    scope: str = "project"
    owner: str = ""
    shared: bool = True  # in the project, not in the user's folder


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
    def place(self) -> Place:
        return Place(self.scope, self.owner, self.shared)

    def as_line(self, limit: int) -> str:
        """Its title and text, with enough of the text to be masked and then cut to `limit`."""
        title, body = self.title.rstrip(".…"), " ".join(self.body[: 4 * limit].split())
        return body if body.startswith(title) else f"{self.title}: {body}" if body else self.title

    @property
    def links(self) -> list[str]:
        found = _outside_code(_LINK, self.body) if "[[" in self.body else ()
        return list(dict.fromkeys(match["target"] for match in found))


def _outside_code(pattern: str, body: str) -> Iterator[re.Match[str]]:
    """The matches that are in no code fence or code span. `pattern` has a named group."""
    if "```" in body or "~~~" in body:
        from aa_ma.tasks import markdown

        lines = body.split("\n")
        for fence in markdown.fences(body):
            code = slice(fence.line - 1, fence.end)
            lines[code] = [" " * len(line) for line in lines[code]]  # offsets stay the same
        body = "\n".join(lines)
    return (match for match in re.finditer(f"`[^`\n]+`|{pattern}", body) if match.lastgroup)


def make_id(seed: str) -> str:
    digest = hashlib.sha256(seed.encode(errors="replace")).digest()
    return "id__" + "".join(_BASE58[byte % 58] for byte in digest[:6])


def relink(body: str, replace: Callable[[str, str], str | None]) -> str:
    """`replace(target, label)` gives the new text of each link outside code, or None."""
    for link in reversed(list(_outside_code(_LINK, body))):
        if new := replace(link["target"], link["label"] or ""):
            body = body[: link.start()] + new + body[link.end() :]
    return body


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
    """Only plain text: a list can be a YAML alias bomb, which must not be expanded."""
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
    found = _outside_code(_TAG, body) if "#" in body else ()
    return list(dict.fromkeys(match["tag"] for match in found))[:_MAX_ITEMS]


def _scope(fields: dict[str, Any], store: str, org: str) -> tuple[str, str]:
    if agent := value(fields, "agent"):
        return "agent", agent
    if store == "project" and (module := value(fields, "module").strip("/")):
        return "module", module
    return store, org


def _date(fields: dict[str, Any], fallback: date) -> str:
    try:
        return str(date.fromisoformat((value(fields, "updated") or value(fields, "created"))[:10]))
    except ValueError:
        return str(fallback)


def parse(text: str, path: str, store: str, org: str = "", modified: date | None = None) -> Note:
    """`store` is project, personal or organisation. The folder decides that, not the file."""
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
    scope, owner = _scope(fields, store, org)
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
        shared=store == "project",
        path=path,
    )


def file_name(title: str, note_id: str) -> str:
    slug = re.sub(r"[\W_]+", "-", title.lower())[:50].strip("-") or "note"
    return f"{slug}-{note_id}.md"


def render(title: str, body: str, fields: Fields) -> bytes:
    import frontmatter

    post = frontmatter.Post(f"# {title}\n\n{body}")
    post.metadata = {key: value for key, value in fields.items() if value}
    return (frontmatter.dumps(post, sort_keys=False, width=10_000) + "\n").encode()


def _lines(document: Document) -> list[str]:
    return [document.line(number) for number in range(1, len(document) + 1)]


def set_fields(document: Document, fields: Fields) -> None:
    import yaml

    if not front_matter_end(_lines(document)):
        document.insert_after(0, ["---", "---"])
    for key, value in fields.items():
        lines = _lines(document)
        end = front_matter_end(lines)
        first = next((n for n in range(2, end) if re.match(rf"(?i){key} *:", lines[n - 1])), end)
        if first < end:
            after = (n for n in range(first + 1, end) if not re.match(r"\s|- ", lines[n - 1]))
            document.delete(first, next(after, end) - 1)
        if value or key == "tags":  # with no such key, `#words` in the text are the tags
            flow = yaml.safe_dump([value], default_flow_style=True, allow_unicode=True, width=10**6)
            document.insert_after(first - 1, [f"{key}: {flow.strip()[1:-1]}"])


def stamp(document: Document, note: Note) -> None:
    """Writes the derived id and date into the file, before an edit or a rename changes them."""
    written = front_matter(_lines(document), note.path)
    if written.get("id") != note.id:
        set_fields(document, {"id": note.id})
    if not written.get("created") and not written.get("updated"):
        set_fields(document, {"created": date.fromisoformat(note.updated)})


def set_title(document: Document, title: str) -> None:
    lines = _lines(document)
    end = front_matter_end(lines)
    first = next((n for n in range(end, len(lines)) if lines[n].strip()), None)
    has_heading = first is not None and lines[first].startswith("# ")
    if first is not None and has_heading:
        document.replace(first + 1, f"# {title}")
    if not has_heading or "title" in front_matter(lines, "the note"):
        set_fields(document, {"title": title})


def set_body(document: Document, note: Note, body: str) -> None:
    """`note` is what `document` holds now."""
    old, new_lines = note.body.split("\n"), body.split("\n")
    if note.body and len(old) == len(new_lines):
        for number, (before, after) in enumerate(zip(old, new_lines, strict=True), note.line):
            if before != after:
                document.replace(number, after)
        return
    document.delete(note.line, len(document))
    document.append(new_lines if note.body else ["", *new_lines])
