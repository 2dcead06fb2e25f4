"""How a run was asked to work: its agents, their models, and its terms."""

import re
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from aa_ma.hosts.agent import Agent
from aa_ma.planning import complexity
from aa_ma.tasks.model import Item, Step
from aa_ma.tasks.task import Task
from aa_ma.work.run_policy import Terms


class Member(NamedTuple):
    agent: Agent
    model: str = ""

    def __str__(self) -> str:
        return self.agent.name + f" ({self.model})" * bool(self.model)


class Roster(NamedTuple):
    """Who works and who reviews. `limited` holds, by an agent's name, when it can work again."""

    workers: Sequence[Member]  # the preferred one first
    reviewers: Sequence[Member] = ()  # default: the workers

    @property
    def agents(self) -> list[Agent]:
        return list({m.agent.name: m.agent for m in (*self.workers, *self.reviewers)}.values())

    def pick(self, role: str, limited: Mapping[str, float]) -> Member:
        """The first that is free, or else the one that will be free first."""
        team, now = self.workers if role == "step" else self.reviewers or self.workers, time.time()
        return min(team, key=lambda member: max(limited.get(member.agent.name, 0), now))

    def model(self, member: Member, planned: str) -> str:
        """A model's name means something to one program only, so the plan's is the first one's."""
        return member.model or (planned if member.agent is self.workers[0].agent else "")

    def labelled(self, texts: Sequence[str]) -> str:
        """One text for each of `agents`, in a line."""
        named = (f"{agent.name}: {text}" for agent, text in zip(self.agents, texts, strict=True))
        return ". ".join(named) if texts[1:] else texts[0]

    def __str__(self) -> str:
        work, review = (", then at a limit ".join(map(str, team)) for team in self)
        return work + f"; reviews by {review}" * bool(review)


class Options(NamedTuple):
    roster: Roster
    terms: Terms
    step_seconds: float
    model: str = ""
    models: Mapping[str, str] = {}  # by class of complexity
    rules: Sequence[str] = ()
    bypass: bool = False
    overage: bool = False
    reserve: float = 0  # the share of an allowance to leave, from 0 to 1
    wait: bool = False
    jobs: int = 1
    setup: str = ""  # a shell command for each new work tree
    push: bool = False

    @property
    def in_work_trees(self) -> bool:
        return self.jobs > 1 or self.push or bool(self.setup)


def model_for(options: Options, task: Task, item: Item) -> str:
    """The plan's choice, then --model, then the one for the work's complexity."""
    milestone = task.roadmap.milestone(item.milestone) if isinstance(item, Step) else None
    items = [item, *filter(None, [milestone])]
    named = (re.match(r"[`*]*(\w[\w.:/@\[\]-]*)[`*]*$", each.text("model")) for each in items)
    rated = next((each for each in items if each.field("complexity")), None)
    by_class = (
        options.models.get(complexity.route(complexity.of(rated))[0].lower()) if rated else ""
    )
    return next((match[1] for match in named if match), "") or options.model or by_class or ""
