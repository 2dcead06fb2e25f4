"""Whether a check passed, and what to show if it did not."""

import json
import re
import subprocess
import sys

from aa_ma.execution.shell import Ran
from aa_ma.system import redact
from aa_ma.system.text import printable, shorten
from aa_ma.tasks.checks import Check

_MATCH_SECONDS = 3
_SEARCH = "import json, re, sys; sys.exit(not re.search(*json.load(sys.stdin), re.M))"
_TELLING = re.compile(r"(?i)\b(?:fail(?:ed|ure)?|error|assert\w*|panic|exception)\b|Error\b|^E ")


def fault(check: Check, ran: Ran) -> str:
    """Why it failed, or ""."""
    if ran.exit_code is None:
        return f"timed out after {ran.seconds:.0f}s"
    if ran.exit_code != check.exit_code:
        return f"exit code {ran.exit_code}, expected {check.exit_code}"
    output = printable(ran.stdout).strip()
    if check.expected is not None and output != check.expected.strip():
        return f"output is not {shorten(check.expected, 100)!r}"
    pattern = (check.expected_pattern or "").rstrip("\n")  # a YAML block ends in a line break
    return _pattern_fault(pattern, output) if pattern else ""


def _pattern_fault(pattern: str, output: str) -> str:
    # In another process, because nothing else can stop a search that never ends.
    command = [sys.executable, "-I", "-S", "-c", _SEARCH]
    given = json.dumps([pattern, output]).encode()
    try:
        done = subprocess.run(command, input=given, capture_output=True, timeout=_MATCH_SECONDS)
    except subprocess.TimeoutExpired:
        return f"expected_pattern took over {_MATCH_SECONDS}s to match; simplify it"
    return f"output does not match /{shorten(pattern, 100)}/" if done.returncode else ""


def excerpt(ran: Ran) -> str:
    """The end of each stream, after the first earlier lines that speak of a failure."""
    shown: list[str] = []
    for stream in (ran.stdout, ran.stderr):
        lines = [line for line in redact.mask(printable(stream)).splitlines() if line.strip()]
        telling = [line for line in lines[:-12] if _TELLING.search(line, 0, 200)][:8]
        shown += telling + ["…"] * (len(lines) > 12) + lines[-12:]
    return "\n".join(line[:200] for line in shown)
