"""Sessions as the hooks see them, without Claude Code."""

import json

from aa_ma.system import user_folders


def context(answer):
    return answer.get("hookSpecificOutput", {}).get("additionalContext", "")


def user(text, **more):
    return {"type": "user", "message": {"role": "user", "content": text}, **more}


def assistant(*blocks, **more):
    content = [{"type": "text", "text": b} if isinstance(b, str) else b for b in blocks]
    return {"type": "assistant", "message": {"role": "assistant", "content": content}, **more}


def call(name, path):
    return {"type": "tool_use", "name": name, "input": {"file_path": str(path)}}


def jsonl(*entries):
    return "".join(json.dumps(entry) + "\n" for entry in entries)


def stored_handoffs():
    return sorted((user_folders.state_folder() / "handoffs").glob("*/*.json"))


class FakeSession:
    """`pid` is that of a process which stands for Claude Code."""

    def __init__(self, repo, name, pid=None):
        self.repo, self.name = repo, name
        self.transcript = repo.root.parent / f"{name}.jsonl"
        self.env = {"CLAUDE_CODE_SESSION_ID": name, **({"CLAUDE_PID": str(pid)} if pid else {})}

    def hook(self, event, *handlers, **payload):
        payload |= {"hook_event_name": event, "cwd": str(self.repo.root), "session_id": self.name}
        payload["transcript_path"] = str(self.transcript)
        text = self.repo.ok("hook", *handlers, env=self.env, stdin=json.dumps(payload))
        return json.loads(text or "{}") if text[:1] in "{" else text

    def start(self, source="startup"):
        answer = self.hook("SessionStart", source=source)
        assert "systemMessage" not in answer, answer
        return context(answer)

    def write(self, *entries):
        with self.transcript.open("a", encoding="utf-8") as file:
            file.write(jsonl(*entries))

    def turn(self, request, closing="done", *calls):
        self.write(user(request), assistant(*calls))
        assert self.hook("Stop", "turn_end", last_assistant_message=closing) == {}

    def end(self, reason="other"):
        assert self.hook("SessionEnd", "session_end", reason=reason) == {}

    def ok(self, *args):
        return self.repo.ok(*args, env=self.env)
