"""Decisions, as entries of the context log."""

from aa_ma.system import redact
from aa_ma.system.text import shorten
from aa_ma.tasks.context_log import Entry

KIND = "Decision"


def decision_id(entry_id: str) -> str:
    return f"AD-{entry_id}"


def entry(
    decision: str, entry_id: str, more: dict[str, str] | None = None
) -> tuple[str, str, dict[str, str]]:
    """The kind, title and fields. The title is the decision itself, where that is short."""
    decision = redact.mask(decision).strip()
    title = shorten(decision, 120)
    fields = {"Id": decision_id(entry_id), "Decision": "" if title == decision else decision}
    return KIND, title, fields | (more or {})


def is_decision(found: Entry) -> bool:
    return found.kind.lower().startswith(("decision", "ad-"))


def text(found: Entry) -> str:
    return (found.fields.get("decision") if found.id else "") or found.title or found.kind
