"""Snippets that run headless consolidation on a timer. The user installs them; we never do."""

import os
import shlex
import shutil
import sys
from pathlib import Path

from aa_ma.memory import places
from aa_ma.system import user_folders
from aa_ma.system.project import Project

KINDS = ("cron", "systemd", "launchd")
_XDG = ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "CLAUDE_CONFIG_DIR")


def _program(plugin: Path) -> str:
    """For a shell. Each update of a plugin goes to a new folder, so the newest is looked up."""
    launcher = plugin / "bin" / "aa-ma"
    if not launcher.is_file():
        return shlex.join([sys.executable, "-I", "-m", "aa_ma"])
    if plugin.parts[-5:-3] == ("plugins", "cache"):  # then marketplace, plugin and version
        return f'"$(ls -t {shlex.quote(str(plugin.parent))}/*/bin/aa-ma | head -n 1)"'
    return shlex.quote(str(launcher))


def snippet(project: Project, kind: str) -> str:
    """A scheduler has a bare environment, so the snippet carries what matters of this one."""
    from aa_ma.system import templates

    tools = filter(None, map(shutil.which, ("claude", "git", "python3")))
    folders = [*(str(Path(tool).parent) for tool in tools), "/usr/local/bin", "/usr/bin", "/bin"]
    settings = [f"PATH={':'.join(dict.fromkeys(folders))}"]
    settings += [f"{name}={os.environ[name]}" for name in _XDG if os.environ.get(name)]
    call = f"env {shlex.join(settings)} {_program(templates.folder().parent)} consolidate"
    state = shlex.quote(str(user_folders.state_folder()))
    line = f"cd {shlex.quote(str(project.root))} && {call}"
    return templates.render(
        "memory-schedule.j2",
        kind=kind,
        name=f"aa-ma-{places.state_folders(project)[1].name}",
        line=line,
        logged=f"mkdir -p {state} && ({line}) >> {state}/consolidate.log 2>&1",
    ).rstrip()
