"""Which edits of the files under `.claude/dev/` are not the agent's to make."""

from pathlib import Path

from aa_ma.system import config, session
from aa_ma.system.errors import AaMaError
from aa_ma.tasks import context_log, roadmap
from aa_ma.tasks.model import Roadmap, Step
from aa_ma.tasks.task import FILES

_USER_ONLY = "who may approve, and how strict proof is, are for the user to edit; ask them"
_WRITTEN_BY_VERBS = {
    "provenance": "provenance is written only by `aa-ma done`, `close`, `check` and other verbs",
    "tests": "checks are changed with `aa-ma amend`, which logs the reason",
    "verification": "the verdict is written by `aa-ma verify`; see /verify-plan",
}


def objection(path: Path, before: str, after: str | None) -> str:
    """Why the edit is turned back, with the verb to use; "" if it may go ahead."""
    name = path.name.lower()
    if name == "allowed_signers" or (name == "aa-ma.toml" and _gates(before) != _gates(after)):
        return _USER_ONLY
    if path.parent.parent.name.lower() not in ("active", "completed"):
        return ""
    kind = next((kind for kind, ending in FILES.items() if name.endswith(ending)), "")
    if kind == "context-log":
        return _log_objection(before, after)
    if kind == "tasks":
        return _roadmap_objection(before, after)
    return _WRITTEN_BY_VERBS.get(kind, "")


def _gates(settings: str | None) -> object:
    try:
        tables = config.parse((settings or "").encode(errors="replace"), "")
    except AaMaError:
        tables = {}
    return tables.get("gates"), tables.get("proof")


def _log_objection(before: str, after: str | None) -> str:
    def approvals(text: str) -> list[tuple[str, str]]:
        found = context_log.read(text).entries
        return [(e.title, e.body) for e in found if context_log.is_gate_answer(e)]

    if (
        after is None
        or approvals(before) != approvals(after)
        or after.count("GATE APPROVAL") != before.count("GATE APPROVAL")
    ):
        return (
            f"only the user can approve or reject, by typing {session.approval('ID')}. "
            "`aa-ma close ID` prints what to show them"
        )
    remaining = iter(after.splitlines())
    if not all(line in remaining for line in before.splitlines()):
        return "the context log only grows; add to it with `aa-ma decide TEXT`"
    return ""


def _terms(found: Roadmap) -> list[object]:
    """Gates, the order and modes of work, and the criteria behind HARD gates."""
    hard = {milestone.id for milestone in found.milestones if milestone.gate != "SOFT"}
    terms: list[object] = []
    for item in found.items():
        is_hard = (item.milestone if isinstance(item, Step) else item.id) in hard
        depends = item.depends if hard else []
        terms.append((item.label, item.mode, is_hard, depends, is_hard and item.criteria))
    return terms


def _roadmap_objection(before: str, after: str | None) -> str:
    old, new = roadmap.read(before, ""), roadmap.read(after or "", "")
    if before and any(problem.fatal for problem in old.problems):
        return ""  # it has to be mended by hand, and provenance still knows the gates
    if _terms(old) != _terms(new):
        return "gates, steps and their criteria change with `aa-ma amend`; tasks with `aa-ma new`"
    if [item.status for item in old.items()] != [item.status for item in new.items()]:
        return "a status changes with `aa-ma start`, `done`, `block`, `skip`, `close` or `reopen`"
    return ""
