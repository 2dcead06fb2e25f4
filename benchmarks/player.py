"""Play the model in one conversation of a trial: `python3 player.py NUMBER`, from its folder.

With nothing on standard input it prints what is new in the conversation. With a reply there, it
sends that and prints what follows:

    @@say                  text for the user; a reply with no tool call ends the turn
    Looking at the code.
    @@Bash                 a tool call, then its arguments; a reply may hold several calls
    @command
    ls
    @timeout:json
    600000
"""

import json
import re
import sys
import time
from pathlib import Path

OVER = "SESSION OVER"
_CALL = r"(?m)^@@(\w+)[ \t]*\n"
_KEYS = "command|timeout|file_path|content|old_string|new_string|replace_all|skill|args"
_ARGUMENT = rf"(?m)^@((?:{_KEYS}|pattern|path|offset|limit)(?::json)?)[ \t]*\n"


def _sections(pattern: str, text: str) -> list[tuple[str, str]]:
    pieces = re.split(pattern, text)
    return list(zip(pieces[1::2], pieces[2::2], strict=True))


def _value(key: str, text: str) -> object:
    if key.endswith(":json"):
        return json.loads(text)
    return text if key == "content" else text.removesuffix("\n")


def blocks(reply: str) -> list[dict]:
    """The reply as content blocks of the Messages API."""
    found: list[dict] = []
    for name, body in _sections(_CALL, reply):
        if name == "say":
            found.append({"type": "text", "text": body.strip() or "."})
        else:
            given = {k.removesuffix(":json"): _value(k, v) for k, v in _sections(_ARGUMENT, body)}
            found.append({"type": "tool_use", "name": name, "input": given})
    return found


def put(path: Path, text: str) -> None:
    """The other side never sees half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".new").write_text(text, "utf-8")
    path.with_suffix(".new").replace(path)


def exchange(folder: Path, reply: str, patience: float = 540) -> str:
    screen = folder / "screen"
    if reply.strip():
        if not blocks(reply):
            return "not sent: a reply starts with a line such as @@say or @@Bash"
        if not screen.exists():
            return "not sent: it is not your turn; run this again with no reply"
        screen.unlink()
        put(folder / "reply", reply)
    deadline = time.monotonic() + patience
    while not screen.exists():
        if (folder.parent / "result.json").exists():
            return OVER
        if time.monotonic() > deadline:
            return "nothing yet: run this again with no reply"
        time.sleep(0.1)
    return screen.read_text("utf-8")


if __name__ == "__main__":
    typed = "" if sys.stdin.isatty() else sys.stdin.read()
    print(exchange(Path(__file__).parent / sys.argv[1], typed))
