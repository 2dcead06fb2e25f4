"""Turns a file into Markdown that the services keep, in parts of a size that they accept."""

import re

from aa_ma.tasks.markdown import fences, outline

# Notion takes 1,000 blocks and 500 KB in a request, and JSON may spend 12 bytes on a character.
MAX_LINES, MAX_CHARACTERS = 800, 40_000
_CODE_OR_TAG = re.compile(r"(`+)[^`]{1,2000}\1|\\.|<(?!https?://)(?=[A-Za-z/!?])")
_COMMENT = re.compile(r"<!--(?:(?!-->).){0,500}-->\s*$")
_CHECKBOX = re.compile(r"^(\s*(?:[-*+]|\d{1,9}[.)])\s+)\[([ xX])\](?=\s|$)")


def _with_fences(lines: list[str]) -> list[tuple[str, str]]:
    """Each line, and the marker of the fence that is open after it."""
    markers: dict[int, str] = {}
    for fence in fences("\n".join(lines)):
        # A service may not read a fence after a quote or list marker as code.
        if lines[fence.line - 1].lstrip().startswith(fence.marker):
            markers |= dict.fromkeys(range(fence.line, fence.end + 1 - fence.closed), fence.marker)
    return [(line, markers.get(number, "")) for number, line in enumerate(lines, 1)]


def _prose(line: str) -> str:
    """ClickUp has no checklists in Markdown, and Notion would act on a tag such as <page>."""
    line = _CHECKBOX.sub(lambda box: box[1] + ("☐" if box[2] == " " else "☑"), line)
    return _CODE_OR_TAG.sub(lambda found: r"\<" if found[0] == "<" else found[0], line)


def markdown(text: str) -> str:
    """Comments are left out: they do not show in a rendered file either."""
    lines = text.split("\n")
    if "<!--" in text:
        lines = [
            line if line == raw else line.rstrip()
            for line, raw in zip(outline(text).lines, lines, strict=True)
        ]
    return "\n".join(line if fence else _prose(line) for line, fence in _with_fences(lines))


def log(text: str) -> str:
    """An item for each line, so that they do not run together."""
    lines = filter(None, (_COMMENT.sub("", line).strip() for line in text.split("\n")))
    return "\n".join(_prose(line if line[0] in "#-" else f"- {line}") for line in lines)


def code(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def parts(text: str) -> list[str]:
    """A code block that a cut falls in is closed there and opened again."""
    width = MAX_CHARACTERS // 2
    lines = [
        line[start : start + width]
        for line in text.strip("\n").split("\n")
        for start in range(0, len(line) or 1, width)
    ]
    made: list[list[str]] = [[]]
    size, open_fence = 0, ""
    for line, fence in _with_fences(lines):
        if len(made[-1]) >= MAX_LINES or size + len(line) > MAX_CHARACTERS:
            made[-1].append(open_fence)
            made.append([open_fence])
            size = 0
        made[-1].append(line)
        size, open_fence = size + len(line) + 1, fence
    return ["\n".join(part).strip("\n") for part in made]
