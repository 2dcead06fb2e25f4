"""Drive the real Claude Code binary, headless, against a scripted API on loopback.

    one = rig.run("/aa-ma-plan x", [tool("Bash", command="ls"), say("done")])
    two = rig.run(["/compact", "go on"], [say("ok")], resume=one.session_id)

    first, second = rig.open(), rig.open()  # side by side, each with its own script
    first.send("hello", [say("hi")])
    crashed, ended = first.kill(), second.close()

Each rig has an empty home, a new git project and an environment built from nothing. The default
permission mode is manual, because Claude Code refuses bypassPermissions to root.
"""

import importlib.metadata
import json
import shutil
import subprocess
import tempfile
import uuid
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from tests.host.api import Json, MockApi, Turn, say, tool
from tests.host.session import Human, Run, Session
from tests.install.plugin import PYTHON, link

__all__ = ["Json", "Rig", "Run", "Session", "Turn", "bundled_claude", "say", "tool"]

SDK_VERSION = "0.2.205"
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
HEADLESS = (
    "-p",
    "--verbose",
    "--input-format=stream-json",
    "--output-format=stream-json",
    "--include-hook-events",
)


def bundled_claude() -> str:
    """The binary in the pinned claude-agent-sdk wheel, and never any other."""
    sdk = importlib.metadata.distribution("claude-agent-sdk")
    if sdk.version != SDK_VERSION:
        raise RuntimeError(f"the tests need claude-agent-sdk=={SDK_VERSION}, not {sdk.version}")
    return str(sdk.locate_file("claude_agent_sdk/_bundled/claude"))


class Rig:
    def __init__(self) -> None:
        self.claude = bundled_claude()
        self.root = Path(tempfile.mkdtemp(prefix="rig-")).resolve()
        self.home, self.project = self.root / "home", self.root / "project"
        self.bin = self.root / "bin"  # first on PATH
        self.plugin_dirs: list[str | Path] = []
        self._cleanup = ExitStack()
        self._cleanup.callback(shutil.rmtree, self.root, ignore_errors=True)
        self.api = self._new_api()
        for folder in (self.home, self.project, self.bin, self.root / "tmp"):
            folder.mkdir()
        link(self.bin, python3=PYTHON, git=shutil.which("git"), claude=self.claude)
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(self.root / "tmp"),
            "LANG": "C.UTF-8",
            "PATH": f"{self.bin}:{SYSTEM_PATH}",
            "SHELL": "/bin/bash",
            "ANTHROPIC_BASE_URL": self.api.url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        }
        (self.home / ".gitconfig").write_text("[user]\nname = Rig\nemail = rig@example.invalid\n")
        self.sh("git", "init", "-q", "-b", "main")

    def __enter__(self) -> "Rig":
        return self

    def __exit__(self, *exc: object) -> None:
        self._cleanup.close()

    def _new_api(self) -> MockApi:
        api = MockApi(self.root)
        self._cleanup.callback(api.stop)
        return api

    def sh(self, *argv: str | Path, check: bool = True) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            argv,
            cwd=self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
            check=False,
        )
        if check and done.returncode:
            raise RuntimeError(f"{argv} exited {done.returncode}: {done.stdout}{done.stderr}")
        return done

    def aa_ma(self, *args: str | Path, check: bool = True) -> subprocess.CompletedProcess[str]:
        """Run the loaded plugin's launcher outside any session, as from the user's terminal."""
        return self.sh(Path(self.plugin_dirs[0], "bin", "aa-ma"), *args, check=check)

    def git_url(self, repo: str | Path) -> str:
        """Serve `repo`'s commits over loopback HTTP (`marketplace add` rejects file:// URLs)."""
        name = f"{uuid.uuid4().hex}.git"
        self.sh("git", "clone", "-q", "--bare", "--no-local", repo, self.root / name)
        return f"{self.api.url}/{name}"

    def install(self, marketplace: str | Path, plugin_id: str = "aa-ma@aa-ma", *args: str) -> None:
        self.sh(self.claude, "plugin", "marketplace", "add", marketplace)
        self.sh(self.claude, "plugin", "install", plugin_id, *args)

    def transcript(self, session_id: str) -> list[Json]:
        path = next(self.home.glob(f".claude/projects/*/{session_id}.jsonl"))
        return [json.loads(line) for line in path.read_bytes().splitlines()]

    def open(
        self,
        *,
        routes: Mapping[str, Sequence[Turn]] | None = None,
        resume: str | None = None,
        mode: str = "manual",
        args: Sequence[str] = (),
        human: Human | None = None,
        timeout: float = 120,
        cwd: Path | None = None,
        api: MockApi | None = None,
    ) -> Session:
        """Start a session with its own API. Without `human`, permission prompts are denied."""
        api = api or self._new_api()
        api.routes = {mark: list(turns) for mark, turns in (routes or {}).items()}
        argv = [self.claude, *HEADLESS, "--permission-mode", mode]
        argv += [f"--plugin-dir={path}" for path in self.plugin_dirs]
        argv += ["--resume", resume] if resume else []
        argv += ["--permission-prompt-tool", "stdio"] if human else []
        session = Session([*argv, *args], cwd or self.project, self.env, api, human, timeout)
        self._cleanup.callback(session.kill)
        return session

    def run(
        self,
        prompts: str | Sequence[str],
        script: Sequence[Turn] = (),
        *,
        linger: float = 0,
        **options,
    ) -> Run:
        """A whole session on `self.api`: each prompt in turn. Takes the options of `open`."""
        self.api.script = list(script)
        session = self.open(api=self.api, **options)
        for prompt in [prompts] if isinstance(prompts, str) else prompts:
            session.send(prompt)
        return session.close(linger)
