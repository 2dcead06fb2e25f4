from typing import NamedTuple

from aa_ma.system.config import Section


class MemorySettings(NamedTuple):
    capture: bool = True  # whether sessions, milestones and archived tasks go to the journal
    orgs: tuple[str, ...] = ()  # the organisations whose notes this project sees; default: all
    block_size: int = 6000  # characters in a block that `disclose` writes
    folder: str = ""  # personal and organisation notes; default: `notes` in the data folder
    commit: bool = False  # whether that folder commits itself to its own git repository
    command: str = ""  # reads a prompt and prints the reply; default: `claude -p`
    model: str = "haiku"  # what the default command uses to consolidate and defrag
    timeout: int = 300  # seconds for one model call


class LearningSettings(NamedTuple):
    enabled: bool = False  # whether agents learn after turns, which calls a model
    messages: int = 15  # how many of the last messages are read
    model: str = "haiku"  # what the default command uses to learn
    interval: int = 10  # minutes for which a session's turns are batched
    daily_calls: int = 20  # model calls a day, over all projects
    max_bullets: int = 30  # in one agent's block
    project_agents: bool = False  # whether the project's .claude/agents/ are written too


MEMORY = Section(
    "memory",
    MemorySettings,
    personal=("folder", "commit", "command", "model", "timeout"),
    limits={"block_size": (500, 100_000), "timeout": (1, 3600)},
)
LEARNING = Section(
    "learning",
    LearningSettings,
    personal=LearningSettings._fields,
    limits={
        "messages": (1, 200),
        "interval": (0, 1440),
        "daily_calls": (0, 1000),
        "max_bullets": (1, 200),
    },
)
