"""Lets agents learn from the last turns, if the user turned that on. It runs in the background."""

from aa_ma.hooks.event import Event, Reply
from aa_ma.system import user_folders


def handle(event: Event) -> Reply:
    # Only personal settings can turn it on, so without them there is nothing more to import.
    if not (user_folders.config_folder() / "aa-ma.toml").exists():
        return None
    from aa_ma.memory.settings import LEARNING

    if LEARNING.load(event.project).enabled:
        from aa_ma.memory import learning

        learning.after_turn(event.project, event.payload, ending=event.name == "SessionEnd")
    return None
