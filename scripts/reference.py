"""Writes the reference pages that are generated from the code. A test fails when they drift."""

import argparse
import inspect
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from aa_ma.cli import catalog
from aa_ma.doctor import all_sections
from aa_ma.system import errors
from aa_ma.system.config import Section
from aa_ma.tasks import events

DOCS = Path(__file__).resolve().parent.parent / "docs"
MARKER = "<!-- The rest of this page is written by scripts/reference.py. -->\n"


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


def _spelling(action: argparse.Action) -> str:
    choices = "|".join(map(str, action.choices)) if action.choices else ""
    value = str(action.metavar or choices or action.dest.upper())
    shapes: dict[object, str] = {0: "", "?": f"[{value}]", "+": f"{value}...", "*": f"[{value}...]"}
    flags = ", ".join(flag for flag in action.option_strings if flag.startswith("--"))
    return " ".join(filter(None, [flags, shapes.get(action.nargs, value)]))


def _verb(parser: argparse.ArgumentParser, summary: str) -> Iterator[str]:
    actions = [a for a in parser._actions if not isinstance(a, argparse._HelpAction)]
    nested = [a for a in actions if isinstance(a, argparse._SubParsersAction)]
    plain = [a for a in actions if a not in nested]
    required = [_spelling(a) for a in plain if a.required or not a.option_strings]
    yield f"\n### `{' '.join([parser.prog, *required])}`\n\n{summary}\n"
    if rows := [
        f"| `{_cell(_spelling(a))}` | {_cell(a.help.replace('%%', '%'))} |\n"
        for a in plain
        if a.help
    ]:
        yield from ("\n| Argument | Meaning |\n|---|---|\n", *rows)
    for group in nested:
        helps = {
            choice.dest: (choice.help or "").replace("%%", "%") for choice in group._choices_actions
        }
        for name, inner in group.choices.items():
            yield from _verb(inner, inner.description or helps.get(name, ""))


def command_line() -> Iterator[str]:
    for group, verbs in catalog.grouped().items():
        yield f"\n## {group.capitalize()}\n"
        for verb in verbs:
            parser = catalog.parser(verb)
            yield from _verb(parser, (parser.description or "").strip())


def _meanings(section: Section[Any]) -> dict[str, str]:
    """The comment on each field's line, or above it."""
    pattern = r"(?m)((?:^    # .*\n)*)^    (\w+):.*?(?:  # (.*))?$"
    found = re.findall(pattern, inspect.getsource(section.shape))
    comments = {key: beside or above.replace("#", "") for above, key, beside in found}
    return {key: re.sub(r"noqa: \w+ +# ", "", comment) for key, comment in comments.items()}


def settings() -> Iterator[str]:
    yield "\n| Setting | Default | Meaning |\n|---|---|---|\n"
    for name, section in all_sections().items():
        meanings = _meanings(section)
        for key, default in section.shape._field_defaults.items():
            limits = " ({} to {})".format(*section.limits[key]) if key in section.limits else ""
            personal = " **personal**" if key in section.personal else ""
            value, meaning = _cell(json.dumps(default)), _cell(meanings[key] + limits)
            yield f"| `{name}.{key}`{personal} | `{value}` | {meaning} |\n"


def provenance() -> Iterator[str]:
    yield "\n| Kind | Fields | Meaning |\n|---|---|---|\n"
    for kind, event in events.KINDS.items():
        yield f"| `{kind}` | {', '.join(event.keys.values())} | {_cell(event.__doc__ or '')} |\n"


def codes() -> Iterator[str]:
    yield "\n| `code` | Meaning |\n|---|---|\n"
    yield from (f"| `{code}` | {meaning} |\n" for code, meaning in errors.CODES.items())


def pages() -> dict[Path, str]:
    parts = {DOCS / "command-line.md": command_line(), DOCS / "configuration.md": settings()}
    parts |= {DOCS / "file-format.md": provenance(), DOCS / "json.md": codes()}
    return {
        path: path.read_text("utf-8").partition(MARKER)[0] + MARKER + "".join(lines)
        for path, lines in parts.items()
    }


if __name__ == "__main__":
    for page, content in pages().items():
        page.write_bytes(content.encode())
