"""Codex's settings: whether it trusts the plugin's hooks, and what its sandbox must allow."""

import json
import os
import shutil
import subprocess
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from aa_ma import __version__
from aa_ma.system import config, files
from aa_ma.system.conversation import at
from aa_ma.system.errors import AaMaError, Finding
from aa_ma.system.project import Project

_TRUST = 'start `codex` and choose "Trust all and continue"; an update of the plugin needs it again'


def with_sandbox_fix(refusal: AaMaError, project: Project) -> AaMaError:
    """By default, Codex's sandbox lets a command write in the project, but not in git's folder."""
    folders = git_folders(project)
    if not any(str(folder) in refusal.cause for folder in folders):
        return refusal
    quoted = [json.dumps(folder.as_posix(), ensure_ascii=False) for folder in folders]
    flags = " ".join(f"--add-dir {folder}" for folder in quoted)
    fix = (
        "Codex's sandbox protects git's folder. Repeat the call with escalated permissions; or the "
        f"user starts Codex with `{flags}`, or puts `writable_roots = [{', '.join(quoted)}]` under "
        f"[sandbox_workspace_write] in {_path()}"
    )
    return AaMaError(refusal.cause, fix, refusal.code)


def git_folders(project: Project) -> list[Path]:
    """What a commit writes to. A linked work tree's own folder is protected separately."""
    return list(dict.fromkeys(filter(None, (project.common_dir, project.git_dir))))


def _path() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "config.toml")


def read() -> dict[str, Any]:
    return config.parse(files.read_bytes(_path()), str(_path())) if _path().is_file() else {}


def _ours(table: object) -> list[object]:
    """The values of a table whose keys begin with a plugin's id."""
    items = table.items() if isinstance(table, dict) else ()
    return [value for key, value in items if key.startswith("aa-ma@")]


def findings(project: Project) -> Iterator[Finding]:
    """`codex exec` skips an untrusted hook without a word."""
    settings = read()
    if all(at(plugin, "enabled") is False for plugin in _ours(settings.get("plugins"))):
        return
    if not _ours(at(settings, "hooks", "state")):
        yield Finding("Codex does not trust the plugin's hooks, so it runs none of them", _TRUST)
    elif (hooks := _listed_hooks(project.root)) is None:
        problem = "`codex app-server` did not say whether Codex still trusts the plugin's hooks"
        yield Finding(problem, "run `aa-ma doctor` in a terminal with `codex` on PATH", advice=True)
    elif skipped := [h for h in hooks if at(h, "trustStatus") not in ("trusted", "managed")]:
        problem = f"Codex does not trust {len(skipped)} of the plugin's hooks, so it skips them"
        yield Finding(problem, _TRUST)


def _listed_hooks(folder: Path) -> list[object] | None:
    """Trust rests on a hash that only Codex can compute."""
    if not (program := shutil.which("codex")):
        return None
    client = {"clientInfo": {"name": "aa-ma", "version": __version__}}
    requests = (
        {"id": 1, "method": "initialize", "params": client},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(folder)]}},
    )
    pipe, null = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen([program, "app-server"], stdin=pipe, stdout=pipe, stderr=null) as server:
        assert server.stdin and server.stdout
        timer = threading.Timer(20, server.terminate)
        timer.start()
        try:  # its input stays open, or it would leave without answering
            os.write(
                server.stdin.fileno(), "".join(f"{json.dumps(r)}\n" for r in requests).encode()
            )
            answer = next((a for a in map(json.loads, server.stdout) if at(a, "id") == 2), None)
        except (ValueError, BrokenPipeError):
            answer = None
        finally:
            timer.cancel()
    hooks = at(answer, "result", "data", 0, "hooks")
    if not isinstance(hooks, list):
        return None
    return [hook for hook in hooks if str(at(hook, "pluginId")).startswith("aa-ma@")]
