"""A handoff in words."""

from aa_ma.continuity.freshness import ago
from aa_ma.continuity.handoffs import Handoff
from aa_ma.continuity.layout import Part, bullets
from aa_ma.system.text import shorten


def _origin(handoff: Handoff, session_id: str) -> str:
    if handoff.session == session_id:
        return f"this session, {ago(handoff.updated)}"
    state = "ended" if handoff.ended not in ("", "died") else "died"
    return f"a session that {'is live' if handoff.is_live else state}, {ago(handoff.updated)}"


def _fields(handoff: Handoff) -> dict[str, str]:
    changes = ", ".join(str(line).strip() for line in handoff.status) or "clean"
    fields = {
        "Latest request": handoff.request,
        "Task": handoff.task,
        "Files in play": ", ".join(map(str, handoff.files)),
        "Closing message": handoff.closing,
        "Git": f"{handoff.branch}; {changes}" if handoff.branch else "",
        "Compaction summary": handoff.summary,
        "Next action at the last compaction": handoff.snapshot,
    }
    return {key: value for key, value in fields.items() if value}


def _excerpt(text: str, limit: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else f"{shorten(line, limit // 2)} {line[-limit // 2 :]}"


def part(handoff: Handoff, session_id: str, width: int) -> Part:
    """`width` is the most that one field may take. A field cut to it counts as left out."""
    fields = _fields(handoff._replace(snapshot=""))  # the brief has the action as it is now
    lines = [f"{key}: {_excerpt(value, width)}" for key, value in fields.items()]
    cut = sum(len(" ".join(value.split())) > width for value in fields.values())
    heading = f"## Handoff from {_origin(handoff, session_id)} (a hint to check against git)"
    return Part(heading, bullets(lines), "handoff lines, or parts", "aa-ma handoff", 0.22, cut)


def in_full(handoff: Handoff, session_id: str) -> str:
    lines = [f"Handoff {handoff.session}, from {_origin(handoff, session_id)}"]
    fields = _fields(handoff) | {"Uncommitted task files": ", ".join(map(str, handoff.uncommitted))}
    lines += [f"{key}: {value}".replace("\n", "\n  ") for key, value in fields.items() if value]
    return "\n".join([*lines, "Events:", *(f"  {event}" for event in handoff.events)])


def in_short(handoff: Handoff, session_id: str) -> str:
    request = shorten(handoff.request, 80) or "no request"
    return f"{handoff.session}, {_origin(handoff, session_id)}: {request}"
