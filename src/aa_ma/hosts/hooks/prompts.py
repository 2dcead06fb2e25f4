"""Gives a typed command its skill and the current state, which would each cost the model a turn.

A hook does this because the host pastes a command's arguments into inline shell unescaped.
"""

from pathlib import Path

from aa_ma.briefing import layout, openings
from aa_ma.hosts.hooks.event import Event, Reply
from aa_ma.system.errors import AaMaError

_PLUGIN = Path(__file__).parents[4]
_LIMIT = 10_000  # past this the host gives the model a file's path instead
_EXECUTING = ("execute-milestone", *(f"execute-aa-ma-{x}" for x in ("step", "milestone", "full")))


def instructions(event: Event) -> Reply:
    text = opening(event)
    return event.context(text) if text else None


def opening(event: Event, beside: int = 0) -> str:
    """The skill and the state, in the room that `beside` characters of other text leave."""
    if not (_PLUGIN / "skills").is_dir():  # the wheel has none; the command then loads the skill
        return ""
    words = event.text("command_args").split()
    if event.is_our_command("aa-ma-plan"):
        parts = _planning(is_full="--full" in words)
    elif any(map(event.is_our_command, _EXECUTING)):
        parts = [_skill("aa-ma-execution")]
    else:
        return ""
    text = "\n\n".join(parts)
    room = _LIMIT - beside - layout.size(text) - 2
    try:
        if event.is_our_command("aa-ma-plan"):
            state = openings.for_planning(event.project, " ".join(words), room)
        else:
            state = openings.for_work(event.project, event.session, words, room)
    except (AaMaError, OSError):  # the skill then says to ask, and the verb gives the error
        state = ""
    return f"{text}\n\n{state}" if layout.size(state) <= room else text


def _read(path: str) -> str:
    return (_PLUGIN / path).read_text("utf-8").strip()


def _skill(name: str) -> str:
    body = _read(f"skills/{name}/SKILL.md").split("---\n", 2)[2].strip()
    return f"Skill aa-ma:{name}, loaded from {_PLUGIN / 'skills' / name}\n\n{body}"


def _planning(*, is_full: bool) -> list[str]:
    more = [_read("skills/aa-ma-plan-workflow/references/full.md")] if is_full else []
    draft = _read(f"templates/{'draft' if is_full else 'draft-lite'}.md.j2")
    shape = f"The {'full' if is_full else 'lite'} template:\n````\n{draft}\n````"
    return [_skill("aa-ma-plan-workflow"), *more, shape]
