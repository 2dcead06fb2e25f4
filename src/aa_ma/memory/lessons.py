"""Asks a model what a conversation teaches each agent, and keeps what passes our own checks."""

from collections.abc import Sequence

from aa_ma.memory import agents, keeping, learning_log, model, places, similarity, store
from aa_ma.memory.agents import Agent
from aa_ma.memory.notebook import Notebook, editing
from aa_ma.memory.proposals import Lesson, Lessons
from aa_ma.memory.settings import LEARNING
from aa_ma.system import redact, templates
from aa_ma.system.project import Project


def learners(project: Project) -> list[Agent]:
    with_own = LEARNING.load(project).project_agents and places.in_use(project)
    return [agent for agent in agents.find(project) if with_own or not agent.shared][:50]


def learn(project: Project, able: Sequence[Agent], conversation: str, source: str) -> None:
    known = [note for note in store.load(project).live if note.scope == "agent"]
    prompt = templates.render(
        "memory-learn.md.j2",
        {"data": model.as_data},
        agents={agent.name: agent.description for agent in able},
        known=sorted(known, key=lambda note: note.updated)[-100:],
        conversation=conversation,
    )
    reply = model.ask(project, redact.mask(prompt), Lessons, LEARNING.load(project).model)
    with editing(project, "learn") as book:
        outcomes = [f"{n.agent}: {_keep(book, able, n, source)}: {n.text}" for n in reply.lessons]
        agents.sync(book, project_agents=any(agent.shared for agent in able))
        book.save()
        learning_log.write(*outcomes or ["nothing to learn"], *book.report)


def _keep(book: Notebook, able: Sequence[Agent], lesson: Lesson, source: str) -> str:
    """What became of it, for the log."""
    homes = {agent.shared for agent in able if agent.name == lesson.agent}
    if not homes:
        return "no such agent"
    general = lesson.general and False in homes
    place = keeping.place_for(book.project, lesson.text, agent=lesson.agent, general=general)
    if place.shared not in homes:
        return "left out, as it is about this project"
    title, body = keeping.title_and_body(lesson.text)
    # Retired notes count too: what the user undid is not learned again.
    own = [note for note in book.catalog.notes.values() if note.place == place]
    old = next((note for note in own if note.id == lesson.supersedes and note.live), None)
    among = (note for note in own if not note.superseded and note != old)
    if (found := similarity.match(title, body, among)) and found[0] != "contradicts":
        return "known already"
    note = book.create(place, title, body, (), [source])
    if old:
        keeping.supersede(book, old, note)
    return f"kept as {note.id}"
