"""Mends what authors write and Markdown would misread. Every line keeps its number."""

import re

_FRONT_MATTER = re.compile(r"\A\s*---\n(?:\s*[\w-]+:.*\n)(?:.*\n){0,60}?---\n")
_FENCE = re.compile(r"(\s*(?:(?:[-*+]|\d+[.)])\s+)?)(`{3,}(?!.*`)|~{3,})\s*(.*)")
_TIGHT_BOX = re.compile(r"^(\s*)(?:[-*+](?=\[[^\]]{0,12}\](?!\())|(?=\[[ xX]\] ))")
# Lines of their own to their author, which Markdown would join to the text above.
_BOLD_STEP = re.compile(r"(?i)^(?:[^\w\s*`>#|-]{1,2}\s*)?\*\*\W{0,3}(?:step|步骤|步驟)\s*\d")
_BOLD_PHASE = re.compile(r"(?i)^\*\*\W{0,3}(?:phase|阶段|階段)\s*[\d一二三四五六七八九十]")
_PHASE_HEADING = re.compile(r"(?im)^#{2,6}\W{1,6}(?:phase|milestone|task|阶段|階段)\s*[^\Ws]\w?\b")
_OWN_STEP = re.compile(r"(?:- \[.\] )?\*\*Step \d|#{2,3} Task \d")
STEP_LEVEL = 6


def repaired(text: str) -> str:
    text = _FRONT_MATTER.sub(lambda match: "\n" * match[0].count("\n"), text)
    lines, number = text.split("\n"), 0
    has_phases = _PHASE_HEADING.search(text)
    while number < len(lines):
        line = lines[number]
        if opening := _FENCE.fullmatch(line):
            number = _mend_fence(lines, number, opening)
        elif _BOLD_STEP.match(line):
            lines[number] = f"{'#' * STEP_LEVEL} {line}"
        elif not has_phases and _BOLD_PHASE.match(line):
            lines[number] = f"##### {line}"
        else:
            lines[number] = _TIGHT_BOX.sub(r"\1- ", line)
        number += 1
    return "\n".join(lines)


def _mend_fence(lines: list[str], first: int, opening: re.Match[str]) -> int:
    """Empty it, so that neither an inner fence nor a lost indent ends it early. Its last line."""
    indent, mark, info = opening.groups()
    # A sample of Markdown often holds fences of the same length as its own.
    last = _closing(lines, first, mark, nests=info.lower() in ("markdown", "md"))
    last = last or _closing(lines, first, mark, nests=False) or len(lines)
    inside = lines[first + 1 : last]
    is_unmatched = last == len(lines) or any(line.startswith(mark) for line in inside)
    if not info and is_unmatched and any(map(_OWN_STEP.match, inside)):
        lines[first] = ""  # it closes a fence that an inner one ended early
        return first
    lines[first + 1 : last] = [""] * (last - first - 1)
    if last < len(lines):
        lines[last] = " " * len(indent.expandtabs(4)) + mark
    return last


def _closing(lines: list[str], first: int, mark: str, *, nests: bool) -> int | None:
    depth, column = 1, lines[first].index(mark)
    for number in range(first + 1, len(lines)):
        bare = lines[number].strip()
        if bare.startswith(mark) and lines[number].index(mark) < column + 4:
            depth += nests if bare.strip(mark[0]) else -1
            if not depth:
                return number
    return None
