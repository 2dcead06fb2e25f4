"""An impact in words, and as JSON."""

from aa_ma.insights.impact import EarlierTask, Impact
from aa_ma.insights.references import Reference

_MOST = 12


def as_json(impact: Impact) -> dict[str, object]:
    lists = ("dependants", "tests", "docs", "tasks")
    return impact._asdict() | {k: [row._asdict() for row in getattr(impact, k)] for k in lists}


def as_text(impact: Impact) -> str:
    lines = [f"{impact.path}: {impact.reach} reach, dependants: {len(impact.dependants)}"]
    lines += [f"  {row}" for row in _capped([f"{_place(r)} {r.text}" for r in impact.dependants])]
    together = [f"{path} {count}/{impact.commits}" for path, count in impact.changes_with.items()]
    for title, parts in (
        ("Tests", list(map(_place, impact.tests)) or ["none names it"]),
        ("Docs", list(map(_place, impact.docs))),
        ("Changes with", together),
        ("Tasks", list(map(_task, impact.tasks))),
    ):
        lines += [f"  {title}: {', '.join(_capped(parts))}"] if parts else []
    return "\n".join(lines)


def _capped(parts: list[str]) -> list[str]:
    return parts[:_MOST] + [f"and {len(parts) - _MOST} more (--json)"] * (len(parts) > _MOST)


def _place(reference: Reference) -> str:
    return f"{reference.path}:{reference.line}"


def _task(task: EarlierTask) -> str:
    commits = f"commits: {task.commits}" if task.commits else ""
    return f"{task.name} ({'; '.join(filter(None, [commits, task.mention]))})"
