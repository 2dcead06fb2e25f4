"""A scripted model on loopback that speaks the protocols of Codex, Gemini CLI and OpenCode."""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

from tests.host.api import Json


class Reply(NamedTuple):
    text: str = ""
    tool: str = ""  # "shell" stands for each program's own
    arguments: Json | str = ""  # a string goes to a free-form tool
    input_tokens: int = 100  # a million provokes compaction


class Refusal(NamedTuple):
    status: int
    body: Json
    headers: tuple[tuple[str, str], ...] = ()


CACHED, OUTPUT, REASONING = 40, 10, 3  # the tokens that every reply reports
SUMMARY = "MOCK SUMMARY"


def shell(command: str, input_tokens: int = 100) -> Reply:
    return Reply(tool="shell", arguments=command, input_tokens=input_tokens)


def _responses(reply: Reply) -> list[Json]:
    key, name, arguments = uuid.uuid4().hex, reply.tool, reply.arguments
    if name == "shell":
        name, arguments = "exec_command", {"cmd": arguments, "yield_time_ms": 30_000}
    if not name:
        content = [{"type": "output_text", "text": reply.text}]
        item = {"type": "message", "id": f"msg_{key}", "role": "assistant", "content": content}
    elif isinstance(arguments, str):
        item = {"type": "custom_tool_call", "call_id": key, "name": name, "input": arguments}
    else:
        item = {"type": "function_call", "call_id": key, "name": name}
        item["arguments"] = json.dumps(arguments)
    usage = {
        "input_tokens": reply.input_tokens,
        "input_tokens_details": {"cached_tokens": CACHED},
        "output_tokens": OUTPUT,
        "output_tokens_details": {"reasoning_tokens": REASONING},
        "total_tokens": reply.input_tokens + OUTPUT,
    }
    return [
        {"type": "response.created", "response": {"id": key}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": key, "usage": usage}},
    ]


def _generated(reply: Reply) -> list[Json]:
    name, arguments = reply.tool, reply.arguments
    if name == "shell":
        name, arguments = "run_shell_command", {"command": arguments}
    part = {"functionCall": {"name": name, "args": arguments}} if name else {"text": reply.text}
    usage = {
        "promptTokenCount": reply.input_tokens,
        "cachedContentTokenCount": CACHED,
        "candidatesTokenCount": OUTPUT - REASONING,
        "thoughtsTokenCount": REASONING,
        "totalTokenCount": reply.input_tokens + OUTPUT,
    }
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": usage}]


def _completions(reply: Reply) -> list[Json | str]:
    name, arguments = reply.tool, reply.arguments
    if name == "shell":
        name, arguments = "bash", {"command": arguments, "description": "A command"}
    delta: Json = {"content": reply.text}
    if name:
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"index": 0, "id": uuid.uuid4().hex, "type": "function", "function": function}
        delta = {"tool_calls": [call]}
    usage = {
        "prompt_tokens": reply.input_tokens,
        "prompt_tokens_details": {"cached_tokens": CACHED},
        "completion_tokens": OUTPUT,
        "completion_tokens_details": {"reasoning_tokens": REASONING},
        "total_tokens": reply.input_tokens + OUTPUT,
    }
    last = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if name else "stop"}
    first = {"index": 0, "delta": {"role": "assistant", **delta}}
    return [{"choices": [first]}, {"choices": [last], "usage": usage}, "[DONE]"]


# By a part of the request's path.
_PROTOCOLS = {
    "/responses": ("codex", _responses),
    ":streamGenerateContent": ("gemini", _generated),
    "/chat/completions": ("opencode", _completions),
}


class OtherApi(ThreadingHTTPServer):
    """Plays each program's script. A request without tools is for a title or a summary."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.scripts: dict[str, list[Reply | Refusal]] = {"codex": [], "gemini": [], "opencode": []}
        self.requests: dict[str, list[Json]] = {name: [] for name in self.scripts}
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def reply(self, program: str, body: Json) -> Reply | Refusal:
        if not body.get("tools"):
            return Reply(SUMMARY)
        self.requests[program].append(body)
        script = self.scripts[program]
        return script.pop(0) if script else Reply("SCRIPT EXHAUSTED")

    def seen(self, program: str, index: int = -1) -> str:
        """All the text in one request of the program."""
        return "\n".join(_strings(self.requests[program][index]))


def _strings(node: Any) -> list[str]:
    if isinstance(node, dict | list):
        children = node.values() if isinstance(node, dict) else node
        return [text for child in children for text in _strings(child)]
    return [node] if isinstance(node, str) else []


class _Handler(BaseHTTPRequestHandler):
    """It is also the programs' proxy, and answers any other method with an error."""

    server: OtherApi

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        known = [protocol for part, protocol in _PROTOCOLS.items() if part in self.path]
        if not known:
            self.send_error(404)
            return
        program, encode = known[0]
        reply = self.server.reply(program, json.loads(raw))
        if isinstance(reply, Refusal):
            status, kind, headers = reply.status, "application/json", reply.headers
            text = json.dumps(reply.body)
        else:
            status, kind, headers = 200, "text/event-stream", ()
            data = (part if isinstance(part, str) else json.dumps(part) for part in encode(reply))
            text = "".join(f"data: {line}\n\n" for line in data)
        self.send_response(status)
        for name, value in (("Content-Type", kind), *headers):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet."""
