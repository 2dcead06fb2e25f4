"""Add the pinned Codex, Gemini CLI and OpenCode to a rig, with one scripted API for all three.

    events = others.codex("go on", [shell("aa-ma next"), Reply("done")])
    assert "Next" in others.api.seen("codex")

They share the rig's empty home and project with its Claude Code. Telemetry and update checks are
off, and the API is also their proxy, so nothing leaves the machine.
"""

import json
from collections.abc import Sequence
from pathlib import Path

from tests.host.api import Json
from tests.host.other_api import OtherApi, Refusal, Reply
from tests.host.rig import Rig
from tests.install.plugin import link

PROGRAMS = Path(__file__).parent / "programs"
Script = Sequence[Reply | Refusal]

_CODEX = """\
model = "gpt-5.5"
model_provider = "mock"
model_context_window = 100000
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "MOCK_KEY"
request_max_retries = 0
stream_max_retries = 0
"""
_GEMINI = {
    "model": {"name": "gemini-2.5-pro"},  # or it first asks a model which model to use
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}


def _opencode(url: str) -> Json:
    model = {"limit": {"context": 100_000, "output": 4000}, "cost": {"input": 1000, "output": 1000}}
    options = {"baseURL": f"{url}/v1", "apiKey": "dummy"}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": model}}
    return {
        "model": "mock/m",
        "provider": {"mock": provider},
        "enabled_providers": ["mock"],
        "autoupdate": False,
        "share": "disabled",
    }


def are_installed() -> bool:
    stamp = PROGRAMS / "node_modules/installed.json"
    return stamp.is_file() and stamp.read_bytes() == (PROGRAMS / "package.json").read_bytes()


class Others:
    def __init__(self, rig: Rig, api: OtherApi) -> None:
        self.rig, self.api = rig, api
        names = ("node", "codex", "gemini", "opencode")
        link(rig.bin, **{name: PROGRAMS / "node_modules/.bin" / name for name in names})
        # OpenCode would download ripgrep, and Codex comes with it.
        link(rig.bin, rg=next(PROGRAMS.glob("node_modules/@openai/*/vendor/*/*/rg")))
        self.codex_config = self._write(".codex/config.toml", _CODEX.format(url=api.url))
        self._write(".gemini/settings.json", json.dumps(_GEMINI))
        self._write(".config/opencode/opencode.json", json.dumps(_opencode(api.url)))
        # With these OpenCode does not try to install its package for plugins at every start.
        lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        self._write(".config/opencode/package-lock.json", json.dumps(lock))
        (rig.home / ".config/opencode/node_modules").mkdir()
        rig.env |= {
            "HTTPS_PROXY": api.url,
            "NO_PROXY": "127.0.0.1",
            "MOCK_KEY": "dummy",
            "GEMINI_API_KEY": "dummy",
            "GOOGLE_GEMINI_BASE_URL": api.url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            "npm_config_registry": api.url,  # in case OpenCode tries after all
            "npm_config_fetch_retries": "0",
        }

    def _write(self, name: str, text: str) -> Path:
        path = self.rig.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
        return path

    def play(self, **scripts: Script) -> None:
        """Set what the model says to each program, and forget the earlier requests."""
        for program, script in scripts.items():
            self.api.scripts[program], self.api.requests[program] = list(script), []

    def install_in_codex(self) -> None:
        self.rig.sh("codex", "plugin", "marketplace", "add", self.rig.plugin_dirs[0])
        self.rig.sh("codex", "plugin", "add", "aa-ma@aa-ma")

    def codex(self, prompt: str, script: Script, *args: str, trusted: bool = True) -> list[Json]:
        """One `codex exec`, in the sandbox that an interactive Codex has by default."""
        self.play(codex=script)
        trust = ["--dangerously-bypass-hook-trust"] if trusted else []
        done = self.rig.sh(
            "codex", "exec", "--json", "-s", "workspace-write", *trust, *args, prompt
        )
        return [json.loads(line) for line in done.stdout.splitlines()]
