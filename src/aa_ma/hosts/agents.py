"""The agent programs that `aa-ma run` can start."""

import os

from aa_ma.hosts.agent import Agent
from aa_ma.hosts.claude import headless
from aa_ma.hosts.codex.headless import Codex
from aa_ma.hosts.gemini import Gemini
from aa_ma.hosts.opencode import OpenCode

BY_NAME: dict[str, Agent] = {
    each.name: each for each in (headless.Claude(), Codex(), Gemini(), OpenCode())
}


def unattended_environment() -> dict[str, str]:
    """This process's environment, less whatever would make a child count as a person."""
    dropped = {*headless.SESSION_VARIABLES, "AA_MA_APPROVE_UNATTENDED", "AA_MA_TASK"}
    return {name: value for name, value in os.environ.items() if name not in dropped}
