"""Passive learning: after a turn, a small model looks for what the user's agents should keep."""

import json
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from aa_ma.memory import capture, harnesses, journal, learning_log, lessons, model
from aa_ma.memory.capture import Said
from aa_ma.memory.settings import LEARNING, LearningSettings
from aa_ma.system import clock, files, lock, user_folders
from aa_ma.system.errors import AaMaError, from_os_error
from aa_ma.system.project import Project

_TAIL_BYTES = 2 * 1024 * 1024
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


def _last_messages(payload: dict[str, Any], count: int) -> list[Said]:
    said = harnesses.claude(payload, _TAIL_BYTES).said
    final = payload.get("last_assistant_message")  # the transcript may not have it yet
    if isinstance(final, str) and final.strip() not in ("", *(turn.text for turn in said[-1:])):
        said.append(Said(journal.key(final), "assistant", final))
    return said[-count:]


def _is_due(new: Sequence[Said], last_call: float, settings: LearningSettings) -> bool:
    """A batch goes when its time is up, or before its oldest turn would leave the window."""
    return time.time() - last_call >= settings.interval * 60 or len(new) >= settings.messages - 1


def after_turn(project: Project, payload: dict[str, Any], *, ending: bool) -> None:
    if model.is_nested():
        return
    settings, session = LEARNING.load(project), str(payload.get("session_id"))
    user_folders.state_folder().mkdir(parents=True, exist_ok=True, mode=0o700)
    # A turn that finds a call under way is picked up by the next. The session's end has no next.
    path, patience = user_folders.state_folder() / "learning.lock", 330 if ending else 0
    with suppress(lock.BusyError), lock.exclusive(path, patience):
        ledger = _Ledger()
        new = [t for t in _last_messages(payload, settings.messages) if t.key not in ledger.seen]
        if not any(turn.role == "user" for turn in new):
            return
        if not ending and not _is_due(new, ledger.last.get(session, 0), settings):
            return
        if ledger.calls >= settings.daily_calls:
            return learning_log.write(f"skipped: {ledger.calls} calls today, which is the cap")
        if not (learners := lessons.learners(project)):
            return learning_log.write("skipped: there is no agent file to write to")
        # Counted first: a call that fails or is killed has been paid for too.
        ledger.calls, ledger.last[session] = ledger.calls + 1, time.time()
        ledger.save()
        learning_log.write(f"call {ledger.calls} of {settings.daily_calls}: {len(new)} messages")
        try:
            lessons.learn(project, learners, capture.conversation(new), f"claude {session}")
        except (AaMaError, OSError) as error:
            refusal = from_os_error(error) if isinstance(error, OSError) else error
            return learning_log.write(f"failed: {refusal.cause}")
        ledger.seen += [turn.key for turn in new]
        ledger.save()
