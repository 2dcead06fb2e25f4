"""Recording a fact or a decision between steps. The next commit takes it along."""

from aa_ma.execution import upcoming
from aa_ma.system.errors import AaMaError
from aa_ma.system.text import shorten
from aa_ma.tasks.change import changing
from aa_ma.tasks.reference import Fact
from aa_ma.tasks.task import Task


def _fact_meant(task: Task, wanted: str) -> Fact:
    facts = task.reference.facts
    matches = [fact for fact in facts if wanted in (fact.id, fact.text)]
    matches = matches or [f for f in facts if wanted.lower() in f.text.lower() and not f.superseded]
    if len({fact.id for fact in matches}) == 1:
        return matches[0]
    listed = "".join(f"\n{fact.id} {shorten(fact.text, 100)}" for fact in matches[:8])
    cause = f"{len(matches)} facts in {task.file('reference')} match {wanted!r}{listed}"
    raise AaMaError(cause, "give the id of one, or words that only it holds")


def add_fact(task: Task, text: str, *, supersedes: str = "", valid_until: str = "") -> str:
    with changing(task, "fact") as change:
        upcoming.require_open(change.task)
        old = _fact_meant(change.task, supersedes) if supersedes else None
        fact_id = change.add_fact(text, valid_until)
        if old and not old.superseded and old.id != fact_id:
            change.supersede(old)
        change.save()
    return fact_id


def add_decision(task: Task, text: str, more: dict[str, str]) -> str:
    with changing(task, "decide") as change:
        upcoming.require_open(change.task)
        decision_id = change.add_decision(text, more)
        change.save()
    return decision_id
