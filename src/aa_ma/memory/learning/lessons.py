"""Passive learning: after a turn, a small model looks for lessons for the user's agents."""

import json
import time
from collections.abc import Sequence
from contextlib import suppress

from aa_ma.memory import storage
from aa_ma.memory.journal import capture
from aa_ma.memory.journal.capture import Said, Session
from aa_ma.memory.learning import agents, llm
from aa_ma.memory.learning.agents import Agent
from aa_ma.memory.learning.llm import Lesson, Lessons
from aa_ma.memory.notes import catalog, operations, scopes, similarity
from aa_ma.memory.notes.notebook import Notebook, editing
from aa_ma.memory.storage import LEARNING, LearningSettings
from aa_ma.system import clock, files, lock, user_folders
from aa_ma.system.errors import AaMaError, from_os_error
from aa_ma.system.project import Project

_KEPT_KEYS, _KEPT_SESSIONS = 5000, 100


class _Ledger:
    """The day's calls, the turns that were read, and when each session last made a call."""

    def __init__(self) -> None:
        self._path = user_folders.state_folder() / "learning.json"
        self.calls, self.seen, self.last = 0, list[str](), dict[str, float]()
        with suppress(OSError, ValueError, TypeError):
            day, calls, seen, last = json.loads(self._path.read_bytes())
            self.calls = int(calls) if day == clock.today() else 0
            self.seen, self.last = list(seen), dict(last)

    def save(self) -> None:
        last = list(self.last.items())[-_KEPT_SESSIONS:]
        data = json.dumps([clock.today(), self.calls, self.seen[-_KEPT_KEYS:], last])
        files.write_atomic(self._path, data.encode(), private=True)


def _is_due(new: Sequence[Said], last_call: float, settings: LearningSettings) -> bool:
    """A batch is sent after the interval, or before its oldest turn leaves the window."""
    return time.time() - last_call >= settings.interval * 60 or len(new) >= settings.messages - 1


def after_turn(project: Project, found: Session, *, ending: bool) -> None:
    if llm.is_nested():
        return
    settings, session = LEARNING.load(project), found.id
    user_folders.state_folder().mkdir(parents=True, exist_ok=True, mode=0o700)
    # A turn that finds a call under way is picked up by the next. The session's end has no next.
    path, patience = user_folders.state_folder() / "learning.lock", 330 if ending else 0
    with suppress(lock.BusyError), lock.exclusive(path, patience):
        ledger = _Ledger()
        new = [t for t in found.said[-settings.messages :] if t.key not in ledger.seen]
        if not any(turn.role == "user" for turn in new):
            return
        if not ending and not _is_due(new, ledger.last.get(session, 0), settings):
            return
        if ledger.calls >= settings.daily_calls:
            return agents.log(f"skipped: {ledger.calls} calls today, which is the cap")
        if not (able := learners(project)):
            return agents.log("skipped: there is no agent file to write to")
        # Counted first: a call that fails or is killed has been paid for too.
        ledger.calls, ledger.last[session] = ledger.calls + 1, time.time()
        ledger.save()
        agents.log(f"call {ledger.calls} of {settings.daily_calls}: {len(new)} messages")
        try:
            learn(project, able, capture.conversation(new), f"{found.harness} {session}")
        except (AaMaError, OSError) as error:
            refusal = from_os_error(error) if isinstance(error, OSError) else error
            return agents.log(f"failed: {refusal.cause}")
        ledger.seen += [turn.key for turn in new]
        ledger.save()


def learners(project: Project) -> list[Agent]:
    with_own = LEARNING.load(project).project_agents and storage.in_use(project)
    return [agent for agent in agents.find(project) if with_own or not agent.shared][:50]


def learn(project: Project, able: Sequence[Agent], conversation: str, source: str) -> None:
    known = [note for note in catalog.load(project).live if note.scope == "agent"]
    prompt = llm.prompt(
        "memory-learn.md.j2",
        agents={agent.name: agent.description for agent in able},
        known=sorted(known, key=lambda note: note.updated)[-100:],
        conversation=conversation,
    )
    reply = llm.ask(project, prompt, Lessons, LEARNING.load(project).model)
    with editing(project, "learn") as book:
        outcomes = [f"{n.agent}: {_keep(book, able, n, source)}: {n.text}" for n in reply.lessons]
        agents.sync(book, project_agents=any(agent.shared for agent in able))
        book.save()
        agents.log(*outcomes or ["nothing to learn"], *book.report)


def _keep(book: Notebook, able: Sequence[Agent], lesson: Lesson, source: str) -> str:
    """Saves the lesson as a note if it passes the checks. Returns the outcome, for the log."""
    homes = {agent.shared for agent in able if agent.name == lesson.agent}
    if not homes:
        return "no such agent"
    general = lesson.general and False in homes
    place = scopes.place_for(book.project, lesson.text, agent=lesson.agent, general=general)
    if place.shared not in homes:
        return "left out, as it is about this project"
    title, body = operations.title_and_body(lesson.text)
    # Retired notes count too: what the user undid is not learned again.
    own = [note for note in book.catalog.notes.values() if note.place == place]
    old = next((note for note in own if note.id == lesson.supersedes and note.live), None)
    among = (note for note in own if not note.superseded and note != old)
    if similarity.wording(body) in (similarity.wording(n.body or n.title) for n in among):
        return "known already"
    note = book.create(place, title, body, (), [source])
    if old:
        operations.supersede(book, old, note)
    return f"kept as {note.id}"
