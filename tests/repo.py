"""A scratch project, driven through the real command line."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests import forkserver

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")
AA_MA = [sys.executable, "-m", "aa_ma"]
SUFFIXES = {"provenance": "log", "tests": "yaml"}

DRAFT = """\
# Demo

**Objective:** Greet the world.

## Facts
- The greeting lives in `greet.py`.

## Decisions
- Plain print, because nothing else is needed.

## Milestone 1: Build
- Gate: SOFT
- Acceptance Criteria:
  - It greets

### Task 1.1: Write it
- Mode: AFK
- Acceptance Criteria: `greet.py` exists

### Task 1.2: Choose the words
- Mode: HITL
- Dependencies: Task 1.1
- Acceptance Criteria: The user likes the words

## Milestone 2: Review
- Gate: HARD
- Dependencies: Milestone 1
- Acceptance Criteria:
  - The code file is there
  - It reads well

```yaml checks
- name: code is there
  command: test -f code.txt
  covers: [1]
```

### Task 2.1: Polish it
- Mode: AFK
- Acceptance Criteria: No typos

## Milestone 3: Ship
- Dependencies: Milestone 2
- Acceptance Criteria: It is published

### Task 3.1: Publish it
- Mode: AFK
- Acceptance Criteria: It is online
"""


class Repo:
    def __init__(self, root):
        self.root = Path(root)
        self.env = {}  # added to the environment of every call
        self.prefix = []  # a wrapper command for every call of aa-ma
        self.real_process = False  # whether each call starts Python, where a fork would do

    @classmethod
    def create(cls, root):
        repo = cls(root)
        repo.write("code.txt", "one\n")
        repo.git("init", "-q")
        repo.commit("Start")
        return repo

    def _options(self, env=None, cwd=None, stdin=""):
        env = {**os.environ, **self.env, **(env or {})}
        return {"cwd": self.root / (cwd or ""), "env": env, "input": stdin, "timeout": 300}

    def _run(self, argv, **options):
        argv = list(map(str, argv))
        options = self._options(**options)
        return subprocess.run(argv, capture_output=True, encoding="utf-8", **options)

    def git(self, *args):
        done = self._run(["git", *args])
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.rstrip("\n")

    def commit(self, message):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)

    def run(self, *args, prepare=None, **options):
        """Any exit code, but never a traceback or an internal error.

        The call is a fork, unless it has a prefix, no git, or its own Python or locale variables.
        """
        call = self._options(**options)
        if self.real_process or self.prefix or not forkserver.can_run(call["env"]):
            assert not prepare, "only a fork can be prepared"
            done = self._run([*self.prefix, *AA_MA, *args], **options)
        else:
            done = forkserver.run(list(map(str, args)), prepare=prepare, **call)
        assert "Traceback" not in done.stderr and "internal error" not in done.stderr, done.stderr
        return done

    def ok(self, *args, **options):
        done = self.run(*args, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def refused(self, *args, **options):
        done = self.run(*args, **options)
        assert done.returncode == 1, done.stdout + done.stderr
        assert "Fix: " in done.stderr
        return done.stderr

    def json(self, *args, **options):
        return json.loads(self.ok(*args, "--json", **options))

    def next(self, *args):
        """The next action and the id that it is about."""
        found = self.json("next", *args)
        return found["action"], found["step"] or found["milestone"]

    def hook(self, event, *, env=None, **payload):
        """The hook's answer: a dict (empty if it printed nothing), or its plain text."""
        payload = {"hook_event_name": event, "cwd": str(self.root), "session_id": "s1", **payload}
        text = self.ok("hook", env=env, stdin=json.dumps(payload))
        return json.loads(text or "{}") if text[:1] in "{" else text

    def type_command(self, name, arguments="", *, attended=True, **payload):
        """What the host does when the user types one of the plugin's commands."""
        return self.hook(
            "UserPromptExpansion",
            env={"CLAUDE_CODE_SESSION_ATTENDED": str(int(attended))},
            command_name=f"aa-ma:{name}",
            command_args=arguments,
            command_source="plugin",
            **payload,
        )

    def approve(self, arguments):
        answer = self.type_command("aa-ma-approve", arguments)
        assert "aa-ma recorded" in str(answer), answer

    def write(self, path, content):
        target = self.root / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content if isinstance(content, bytes) else content.encode())
        return target

    def new_task(self, name, draft=DRAFT):
        self.write(".aa-ma/.gitignore", "*\n")
        return self.ok("new", name, "--from", self.write(".aa-ma/draft.md", draft))

    def old_task(self, name, roadmap):
        """A folder as a person or aa-ma-forge would have written it."""
        for kind in ("plan", "reference", "context-log", "provenance"):
            self.write(self.path(kind, name), f"# {name} {kind}\n")
        self.write(self.path("tasks", name), roadmap)

    def add_corpus(self):
        for part in ("active", "completed"):
            for source in (SHARED / "corpus" / part).glob("*/*"):
                target = f".claude/dev/{part}/{source.parent.name}/{source.name}"
                self.write(target, source.read_bytes())

    def path(self, kind, task="demo"):
        archived = self.root / ".claude/dev/completed" / task
        folder = archived if archived.is_dir() else self.root / ".claude/dev/active" / task
        return folder / f"{task}-{kind}.{SUFFIXES.get(kind, 'md')}"

    def read(self, kind, task="demo"):
        return self.path(kind, task).read_text("utf-8")

    def edit(self, kind, old, new, task="demo"):
        """A hand edit of the first occurrence."""
        text = self.read(kind, task)
        assert old in text
        self.write(self.path(kind, task), text.replace(old, new, 1))

    def snapshot(self):
        """Every file but git's and aa-ma's private state."""
        files = (path for path in self.root.rglob("*") if path.is_file())
        return {p: p.read_bytes() for p in files if not {".git", ".aa-ma"} & set(p.parts)}

    def copy(self, target):
        shutil.copytree(self.root, target, symlinks=True)
        return Repo(target)

    def reach_gate(self):
        """Take `demo` to its HARD gate."""
        self.ok("done", "1.1", "--result", "written")
        self.ok("done", "1.2", "--result", "chosen", "--answer", "go on")
        self.ok("close", "1")
        self.ok("done", "2.1", "--result", "polished")

    def finish(self):
        """Take `demo` from its start to the point where it can be archived."""
        self.reach_gate()
        self.approve("2")
        self.ok("close", "2")
        self.ok("done", "3.1", "--result", "published")
        self.ok("close", "3")
