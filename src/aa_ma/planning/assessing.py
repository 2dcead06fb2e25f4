"""Records complexity scores and reasoning passes."""

from aa_ma.planning import complexity, editing, reviews
from aa_ma.planning.complexity import Rating
from aa_ma.system.errors import AaMaError
from aa_ma.tasks import find
from aa_ma.tasks.change import Message, changing
from aa_ma.tasks.task import Task

_FEWEST_WORDS = 30


def record_score(task: Task, typed: str, rating: Rating, *, commit: bool) -> None:
    with changing(task, f"complexity {typed}") as change:
        item = editing.open_item(change.task, typed)
        if item.text("complexity") == str(rating):
            return
        editing.set_field(change.roadmap, change.document("tasks"), item, "Complexity", str(rating))
        is_critical = max(rating.score, complexity.of(item)) >= complexity.REVIEW_FROM
        parts = {"Item": item.label, "Score": rating, "Route": complexity.route(rating.score)[1]}
        change.log(reviews.SCORED, parts | {"Review": item.label if is_critical else ""})
        change.save(Message(f"Rate {task.name} {item.label}") if commit else None)


def record_reasoning(task: Task, typed: str, reasoning: str, *, commit: bool) -> str:
    if len(reasoning.split()) < _FEWEST_WORDS:
        fix = "say how it could fail, what the alternative is, how to undo it, and your conclusion"
        raise AaMaError(f"under {_FEWEST_WORDS} words is too short for a reasoning pass", fix)
    with changing(task, f"review {typed}") as change:
        editing.require_unarchived(change.task)
        item = find.item(change.task, typed.removeprefix("review-"))
        if item.label not in reviews.flagged(change.task):
            raise AaMaError(f"{item.label} needs no review", "`aa-ma review` lists those that do")
        about = reviews.subject(change.task, item)
        if not reviews.is_reasoned(change.task, about):
            lines = [line for line in reasoning.splitlines() if line.strip()]
            entry_id = change.note("Reasoning Pass", about.title, {"Reasoning": lines})
            change.log(reviews.REASONED, {"Subject": about.label, "Terms": about.terms}, entry_id)
            change.save(Message(f"Review {task.name} {item.label}") if commit else None)
    return f"Recorded the reasoning pass on {item.label}."
