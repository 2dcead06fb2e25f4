"""Lets a player answer the pinned Claude Code's API calls, through files; see player.py.

Plugins, hooks and tools are the real ones. The player is not shown the system prompt or the tools'
schemas. Each conversation has a numbered folder, so that each can have a fresh player.
"""

import json
import shutil
import threading
import time
from collections.abc import Callable
from pathlib import Path

import player

from tests.host.api import Json, Turn, say
from tests.host.rig import Rig
from tests.host.session import _strings


class Relay:
    def __init__(self, rig: Rig, folder: Path) -> None:
        self.folder = folder
        self.calls: list[Json] = []
        self.conversation = 0
        self.interrupt: Callable[[], bool] = lambda: False  # asked before each turn
        self._shown, self._lock = 0, threading.Lock()
        shutil.copy(player.__file__, folder)
        rig.env["API_TIMEOUT_MS"] = "3000000"
        rig.api.reply = self._reply

    def end_conversation(self) -> None:
        if self._shown:
            player.put(self.folder / str(self.conversation) / "screen", player.OVER)
        self._shown = 0

    def _reply(self, body: Json) -> Turn:
        if not body.get("tools"):  # the host's own request for a title
            return say('{"title": "Trial"}')
        with self._lock:
            if self.interrupt():
                return say(".")
            messages = body["messages"]
            if all(message["role"] != "assistant" for message in messages):
                self.end_conversation()
                self.conversation += 1
            new = [message for message in messages[self._shown :] if message["role"] != "assistant"]
            self._shown, read = len(messages), "\n\n".join(_strings(new))
            written = self._ask(read)
            sent = len(json.dumps(messages, ensure_ascii=False))
            call = {"conversation": self.conversation, "sent": sent}
            self.calls.append(call | {"read": read, "written": written})
            player.put(self.folder / "calls.json", json.dumps(self.calls, indent=1))
            return player.blocks(written), 100

    def _ask(self, text: str) -> str:
        own = self.folder / str(self.conversation)
        player.put(own / "screen", text)
        while not (own / "reply").exists():
            time.sleep(0.1)
        reply = (own / "reply").read_text("utf-8")
        (own / "reply").unlink()
        return reply
