"""A scripted Messages API on loopback, which also serves git repositories."""

import json
import os
import subprocess
import threading
import uuid
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Turn = tuple[Json | list[Json], int]  # content, and input tokens (980_000 provokes compaction)


def say(text: str, input_tokens: int = 100) -> Turn:
    return {"type": "text", "text": text}, input_tokens


def tool(name: str, /, input_tokens: int = 100, **arguments: Any) -> Turn:
    return {"type": "tool_use", "name": name, "input": arguments}, input_tokens


def _events(turn: Turn, model: str) -> Iterator[Json]:
    block, usage = turn[0], {"input_tokens": turn[1], "output_tokens": 10}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant"}
    message |= {"model": model, "content": [], "stop_reason": None, "usage": usage}
    yield {"type": "message_start", "message": message}
    blocks = block if isinstance(block, list) else [block]
    for index, block in enumerate(blocks):
        if block["type"] == "text":
            start, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            start = {**block, "id": f"toolu_{uuid.uuid4().hex[:24]}", "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "tool_use" if any(each["type"] == "tool_use" for each in blocks) else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


class MockApi(ThreadingHTTPServer):
    """Plays `script`; `routes` maps a marker in a (subagent's) first message to its own script."""

    def __init__(self, root: Path) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.root, self.url = root, f"http://127.0.0.1:{self.server_port}"
        self.script: list[Turn] = []
        self.routes: dict[str, list[Turn]] = {}
        self.requests: list[Json] = []  # {"kind": main|route|compact|side|overrun, "body": ...}
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self) -> None:
        self.shutdown()
        self.server_close()

    def reply(self, body: Json) -> Turn:
        users = [json.dumps(m) for m in body["messages"] if m["role"] == "user"]
        route = next((turns for mark, turns in self.routes.items() if mark in users[0]), None)
        queue = self.script if route is None else route
        if "create a detailed summary of" in users[-1]:
            kind, turn = "compact", say("<summary>MOCK SUMMARY</summary>")
        elif route is None and not body.get("tools"):
            kind, turn = "side", say('{"title": "Mock title"}')
        elif queue:
            kind, turn = "main" if route is None else "route", queue.pop(0)
        else:
            kind, turn = "overrun", say("SCRIPT EXHAUSTED")
        self.requests.append({"kind": kind, "body": body})
        return turn


class _Handler(BaseHTTPRequestHandler):
    server: MockApi

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if ".git/" in self.path:
            answer = self._git(raw)
        elif (body := json.loads(raw or "{}")).get("stream"):
            answer = self._stream(body)
        else:  # token counting and other non-streaming calls are recorded, not served
            self.server.requests.append({"kind": "side", "body": body})
            self.send_error(404)
            return
        self.wfile.write(b"HTTP/1.0 200 OK\r\n" + answer)

    def do_GET(self) -> None:
        self.do_POST()

    def _git(self, raw: bytes) -> bytes:
        path, _, query = self.path.partition("?")
        env = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        return subprocess.check_output(["git", "http-backend"], input=raw, env=env)

    def _stream(self, body: Json) -> bytes:
        events = _events(self.server.reply(body), body["model"])
        text = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
        return b"Content-Type: text/event-stream\r\n\r\n" + text.encode()

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet."""
