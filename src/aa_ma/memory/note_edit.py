"""Writes note files. An edit changes only the lines it means to."""

import re
from collections.abc import Mapping
from datetime import date

import frontmatter
import yaml

from aa_ma.memory import note as notes
from aa_ma.memory.note import Note
from aa_ma.system.text import Document

Fields = Mapping[str, object]  # an empty value leaves its key out


def file_name(title: str, note_id: str) -> str:
    slug = re.sub(r"[\W_]+", "-", title.lower())[:50].strip("-") or "note"
    return f"{slug}-{note_id}.md"


def new(title: str, body: str, fields: Fields) -> bytes:
    post = frontmatter.Post(f"# {title}\n\n{body}")
    post.metadata = {key: value for key, value in fields.items() if value}
    return (frontmatter.dumps(post, sort_keys=False, width=10_000) + "\n").encode()


def _lines(document: Document) -> list[str]:
    return [document.line(number) for number in range(1, len(document) + 1)]


def set_fields(document: Document, fields: Fields) -> None:
    if not notes.front_matter_end(_lines(document)):
        document.insert_after(0, ["---", "---"])
    for key, value in fields.items():
        lines = _lines(document)
        end = notes.front_matter_end(lines)
        first = next((n for n in range(2, end) if re.match(rf"(?i){key} *:", lines[n - 1])), end)
        if first < end:
            after = (n for n in range(first + 1, end) if not re.match(r"\s|- ", lines[n - 1]))
            document.delete(first, next(after, end) - 1)
        if value or key == "tags":  # with no such key, `#words` in the text are the tags
            flow = yaml.safe_dump([value], default_flow_style=True, allow_unicode=True, width=10**6)
            document.insert_after(first - 1, [f"{key}: {flow.strip()[1:-1]}"])


def stamp(document: Document, note: Note) -> None:
    """Write down what was only implied, before an edit or a rename changes it."""
    written = notes.front_matter(_lines(document), note.path)
    if written.get("id") != note.id:
        set_fields(document, {"id": note.id})
    if not written.get("created") and not written.get("updated"):
        set_fields(document, {"created": date.fromisoformat(note.updated)})


def set_title(document: Document, title: str) -> None:
    lines = _lines(document)
    end = notes.front_matter_end(lines)
    first = next((n for n in range(end, len(lines)) if lines[n].strip()), None)
    has_heading = first is not None and lines[first].startswith("# ")
    if first is not None and has_heading:
        document.replace(first + 1, f"# {title}")
    if not has_heading or "title" in notes.front_matter(lines, "the note"):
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
