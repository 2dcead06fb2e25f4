"""The text that ships: docs for people, and prompts for the model."""

import re

from tests.repo import ROOT

DOCS = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PROMPTS = [
    p for part in ("commands", "skills", "agents") for p in sorted((ROOT / part).rglob("*.md"))
]
_FENCE = re.compile(r"(?ms)^ *(`{3,})([^\n]*)\n(.*?)^ *\1$")


def name(path):
    return path.relative_to(ROOT).as_posix()


def fences(path, *languages):
    found = _FENCE.findall(path.read_text("utf-8"))
    return [body for _, info, body in found if info.strip() in languages]


def prose(path):
    return _FENCE.sub("", path.read_text("utf-8"))


def spans(path):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(path))]
